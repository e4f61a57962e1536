//! A ceiling on the pushes of a route, which turns the quick search into a way to shorten one.
//!
//! Each box needs a target of its own, and at least as many pushes to get there as on an empty
//! board. A macro move is dropped if the pushes so far and the cheapest such matching reach the
//! ceiling.

use crate::board::SearchDirection::{self};
use crate::board::geometry::PushDistances;
use crate::board::layout::Layout;
use crate::board::macro_move::Stop;
use crate::board::{Assignment, Board, Square, Stance};

/// Bounds the pushes of the routes through a state and its macro moves.
pub struct Ceiling<'a> {
    /// Only routes with fewer pushes are wanted.
    pub pushes: i32,
    assignments: [Assignment<'a>; 2],
    stances: Vec<Stance>,
    /// The pushes that led to the current state.
    spent: i32,
    /// For each stop of the last box, the least pushes of a route through it.
    pub least: Vec<i32>,
    pub effort: u64,
}

impl<'a> Ceiling<'a> {
    pub fn new(distances: &'a PushDistances, pushes: u32) -> Self {
        let assignments = distances.0.each_ref().map(Assignment::new);
        Self {
            pushes: pushes as i32,
            assignments,
            stances: Vec::new(),
            spent: 0,
            least: Vec::new(),
            effort: 0,
        }
    }

    /// The least pushes of a route that has spent `spent` to reach the layout.
    pub fn enter(&mut self, direction: SearchDirection, layout: &Layout, spent: u32) -> i32 {
        let stance = |&square: &Square| layout.board.sides().stance(square, layout.player());
        self.stances.clear();
        self.stances.extend(layout.boxes().iter().map(stance));
        self.spent = spent as i32;
        self.effort += 100 * self.stances.len() as u64;
        self.spent + self.assignments[direction].assign(&self.stances)
    }

    /// Fills in `least` for the stops of one of the layout's boxes. The first is where it stands.
    pub fn follow(&mut self, direction: SearchDirection, board: &Board, stops: &[Stop]) {
        let (assignment, from) = (&mut self.assignments[direction], stops[0].stance(board));
        let spare = board.goals().len() > board.boxes().len();
        self.least.clear();
        self.least.push(0);
        for stop in &stops[1..] {
            // A step never lowers the sum, so what follows a stop that is too dear is too.
            let mut least = self.least[stop.before as usize];
            if least < self.pushes {
                least =
                    self.spent + i32::from(stop.steps) + assignment.moved(from, stop.stance(board));
                self.effort += self.stances.len() as u64 * if spare { 60 } else { 12 };
            }
            self.least.push(least);
        }
    }
}
