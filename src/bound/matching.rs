//! The matching bound: each box needs its own target, and so many pushes to get there.
//!
//! A push changes one box's distances by at most one, so the least total falls by at most one.

use super::assignment::Costs;
use super::relaxed::Relaxed;
use crate::board::Terrain;

pub struct Matching {
    pub costs: Costs,
    /// A total of this or more needs a box on a target that it cannot reach.
    never: i32,
}

impl Matching {
    pub fn bytes(relaxed: &Relaxed) -> usize {
        Costs::bytes(relaxed.stances(), relaxed.targets.len())
    }

    pub fn new(terrain: &Terrain, relaxed: &Relaxed) -> Self {
        let mut costs = Costs::new(relaxed.stances(), relaxed.targets.len());
        let (flat, mut longest) = (vec![0; terrain.board.floor()], 0);
        for target in 0..relaxed.targets.len() {
            let distances = relaxed.charges(&flat, 1, [(target, 0)]);
            for (stance, distance) in
                (0_u16..).zip(distances).filter(|entry| entry.1 != Relaxed::UNREACHED)
            {
                costs.set(stance, target, distance as u16);
                longest = longest.max(distance);
            }
        }
        Self {
            costs,
            never: (longest * terrain.board.boxes().len() as i32 + 1).max(Costs::NEVER.into()),
        }
    }

    /// The bound that an assignment's total gives.
    #[inline(always)]
    pub fn bound(&self, total: i32) -> u32 {
        if total >= self.never { super::NEVER } else { total as u32 }
    }
}
