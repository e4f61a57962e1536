//! How a pass ranks its states. Many settings solve about as many levels, but not the same ones, so each
//! pass draws its own.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

/// What is measured of a state. Less is better.
#[derive(Clone, Copy)]
pub struct Measures {
    /// Boxes off their targets.
    pub to_go: i32,
    /// Areas that are shut off from the player.
    pub shut: i32,
    /// The steps of the pairing of boxes with targets.
    pub paired: i32,
    /// The score of the trails.
    pub trails: i32,
}

/// What each measure adds to a state's score.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Weights {
    to_go: i32,
    pub shut: i32,
    paired: i32,
    trails: i32,
    /// For a step that shows nothing new.
    pub stale: i32,
    /// For each far step since the last gain, and how many squares from the last step one begins.
    pub jump: i32,
    pub radius: i32,
}

impl Weights {
    pub fn by_lot(rng: &mut Rng) -> Self {
        let mut draw = |lots: &[i32]| lots[rng.usize(..lots.len())];
        Self {
            to_go: draw(&[0, 2, 4, 4, 8]),
            shut: draw(&[0, 1, 3, 3, 5, 10, 20]),
            paired: draw(&[1, 2, 2, 2]),
            trails: draw(&[6, 8, 11, 16, 23, 32, 45]),
            stale: draw(&[40, 60, 100, 200]),
            jump: draw(&[30, 50, 80, 130, 200]),
            radius: draw(&[1, 2, 2, 3]),
        }
    }

    #[inline(always)]
    pub fn score(&self, measures: Measures) -> i32 {
        self.to_go * measures.to_go
            + self.shut * measures.shut
            + self.paired * measures.paired
            + ((self.trails * measures.trails) >> 12)
    }
}
