//! What estimates the moves from a state to one end of the route: a first guess, and a network that learns
//! its error.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::network::Network;
use crate::board::geometry::Geometry;
use crate::board::macro_move::MoveGenerator;
use crate::board::{SearchDirection, Square};

/// A box is first taken to need so many moves for each push to its nearest target, and so many more.
const MOVES_FOR_A_PUSH: u32 = 3;
const MOVES_FOR_A_BOX: u32 = 6;
/// The most moves of an error that count.
const GREATEST_ERROR: f32 = 6.0;

#[derive(Serialize, Deserialize)]
pub struct Judge {
    pub direction: SearchDirection,
    /// For each live square, what a box on it adds to the guess. Only on a target is that 0.
    pub guesses: Vec<u32>,
    pub network: Network,
}

impl Judge {
    pub fn new(geometry: &Geometry, direction: SearchDirection, rng: &mut Rng) -> Self {
        let (board, targets) = (geometry.board, geometry.ends(direction).1);
        let pushes =
            MoveGenerator::new(board, &geometry.rings).distances(direction.opposite(), targets);
        let guess = |pushes: u16| {
            let pushes = u32::from(pushes).min(board.live() as u32);
            pushes.min(1) * MOVES_FOR_A_BOX + pushes * MOVES_FOR_A_PUSH
        };
        let guesses = pushes.into_iter().map(guess).collect();
        Self { direction, guesses, network: Network::new(board, rng) }
    }

    pub fn guess(&self, boxes: &[Square]) -> u32 {
        boxes.iter().map(|&square| self.guesses[square]).sum()
    }

    /// Moves a state's estimate towards `moves`: by one share of the error if that is down, and by the
    /// other if it is up.
    pub fn learn(&mut self, boxes: &[Square], player: Square, moves: f32, [down, up]: [f32; 2]) {
        let wanted = moves - self.guess(boxes) as f32;
        self.network.train(boxes, player, |output| {
            let error = (wanted - output).clamp(-GREATEST_ERROR, GREATEST_ERROR);
            error * if error < 0.0 { down } else { up }
        });
    }
}
