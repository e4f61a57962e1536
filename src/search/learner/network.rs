//! A small neural network that gives a number for a state.
//!
//! It has one hidden layer of rectified units, of which every other adds to the output and the rest take
//! from it. Its inputs are the squares of the boxes and of the player, so a push changes three rows of
//! their sum. Every sum has a fixed order, so all processors get the same results.

use std::array::from_fn;

use fastrand::Rng;
use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use serde::{Deserialize, Serialize};

use crate::board::{Board, Square};

/// The hidden units fill so many vectors.
const VECTORS: usize = 3;
const LANES: usize = 16;
const SIGNS: [f32; LANES] =
    [1., -1., 1., -1., 1., -1., 1., -1., 1., -1., 1., -1., 1., -1., 1., -1.];
/// The range of a unit's first input. The two of a pair begin alike, but for this share of it.
const SPREAD: f32 = 10.0;
const UNLIKENESS: f32 = 0.09;
/// The player's row learns as fast as those of this many boxes.
const PLAYER_RATE: f32 = 5.0;

/// A weight for each hidden unit.
#[derive(Serialize, Deserialize)]
#[repr(align(64))]
struct Row([[f32; LANES]; VECTORS]);

/// An input for each hidden unit.
#[derive(Clone, Copy)]
struct Inputs<S: Simd>([f32x16<S>; VECTORS]);

impl<S: Simd> Inputs<S> {
    #[inline(always)]
    fn of(simd: S, rows: &[Row], squares: &[Square]) -> Self {
        let mut sum = Self([f32x16::splat(simd, 0.0); VECTORS]);
        for &square in squares {
            sum = sum.add(simd, 1.0, &rows[square]);
        }
        sum
    }

    #[inline(always)]
    fn add(mut self, simd: S, sign: f32, row: &Row) -> Self {
        for (sum, weights) in self.0.iter_mut().zip(&row.0) {
            let weights = f32x16::load_array_ref(simd, weights);
            *sum = if sign > 0.0 { *sum + weights } else { *sum - weights };
        }
        self
    }

    #[inline(always)]
    fn output(self, simd: S) -> f32 {
        let mut sum = f32x16::splat(simd, 0.0);
        for inputs in self.0 {
            sum += inputs.max(0.0);
        }
        (sum * f32x16::load_array(simd, SIGNS)).reduce_sum()
    }
}

/// A box that moves, and the player's square after it.
pub type Shift = (Square, Square, Square);

#[derive(Serialize, Deserialize)]
pub struct Network {
    #[serde(skip, default = "Level::new")]
    level: Level,
    boxes: Vec<Row>,
    players: Vec<Row>,
}

impl Network {
    pub fn bytes(board: &Board) -> usize {
        (board.live() + board.floor()) * size_of::<Row>()
    }

    /// At first it gives a little noise around 0.
    pub fn new(board: &Board, rng: &mut Rng) -> Self {
        let spread = SPREAD / (board.boxes().len() as f32).sqrt();
        let mut row = |_| {
            let mut row = Row(from_fn(|_| from_fn(|_| spread * (rng.f32() - 0.5))));
            for pair in row.0.as_flattened_mut().chunks_mut(2) {
                pair[1] = pair[0] + UNLIKENESS * pair[1];
            }
            row
        };
        let boxes = board.live_squares().map(&mut row).collect();
        Self { level: Level::new(), boxes, players: board.squares().map(&mut row).collect() }
    }

    /// The output after each shift of one of these boxes.
    pub fn evaluate(&self, boxes: &[Square], shifts: &[Shift], outputs: &mut Vec<f32>) {
        outputs.resize(shifts.len(), 0.0);
        dispatch!(self.level, simd => {
            let inputs = Inputs::of(simd, &self.boxes, boxes);
            for (output, &(from, to, player)) in outputs.iter_mut().zip(shifts) {
                let inputs = inputs.add(simd, -1.0, &self.boxes[from]).add(simd, 1.0, &self.boxes[to]);
                *output = inputs.add(simd, 1.0, &self.players[player]).output(simd);
            }
        });
    }

    /// One step of gradient descent. `change` is told the state's output, and says how far to move it.
    pub fn train(&mut self, boxes: &[Square], player: Square, change: impl FnOnce(f32) -> f32) {
        dispatch!(self.level, simd => {
            let inputs = Inputs::of(simd, &self.boxes, boxes).add(simd, 1.0, &self.players[player]);
            // About half of the units are active.
            let weights = (boxes.len() as f32 + PLAYER_RATE) * (VECTORS * LANES / 2) as f32;
            let step = f32x16::load_array(simd, SIGNS) * (change(inputs.output(simd)) / weights);
            let mut steps = inputs;
            for input in &mut steps.0 {
                *input = input.simd_gt(0.0).select(step, f32x16::splat(simd, 0.0));
            }
            for &square in boxes {
                store(steps.add(simd, 1.0, &self.boxes[square]), &mut self.boxes[square]);
            }
            for step in &mut steps.0 {
                *step *= PLAYER_RATE;
            }
            store(steps.add(simd, 1.0, &self.players[player]), &mut self.players[player]);
        });
    }
}

#[inline(always)]
fn store<S: Simd>(sums: Inputs<S>, row: &mut Row) {
    for (sum, weights) in sums.0.into_iter().zip(&mut row.0) {
        sum.store_array(weights);
    }
}
