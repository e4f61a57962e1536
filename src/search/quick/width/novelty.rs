//! Whether a step shows something that no step of its cell has shown, after Lipovetzky and Geffner's
//! best-first width search.

use serde::{Deserialize, Serialize};

use crate::board::bits::Bits;
use crate::table::snapshot::reserved;
use crate::table::{Full, Room};

#[derive(Default, Serialize, Deserialize)]
pub struct Novelty {
    /// For each cell, where its steps end in `steps`, or 0 if it is new.
    #[serde(with = "reserved")]
    cells: Vec<u32>,
    /// For each step of each cell, where its set ends in `seen`, or 0 if it is new.
    #[serde(with = "reserved")]
    steps: Vec<u32>,
    /// Sets of the squares that have held a box at some step.
    #[serde(with = "reserved")]
    seen: Vec<u64>,
}

impl Novelty {
    /// Notes that `step`, one of `steps`, is made among `boxes`. Returns whether the cell had not seen one of
    /// them together with that step.
    #[inline(always)]
    pub fn note<const N: usize>(
        &mut self,
        cell: usize,
        (step, steps): (usize, usize),
        boxes: Bits<N>,
        room: &mut Room,
    ) -> Result<bool, Full> {
        if cell >= self.cells.len() {
            room.resize(&mut self.cells, cell + 1)?;
        }
        let end = &mut self.cells[cell];
        if *end == 0 {
            *end = (self.steps.len() + steps) as u32;
            room.resize(&mut self.steps, *end as usize)?;
        }
        let end = &mut self.steps[*end as usize - steps + step];
        if *end == 0 {
            *end = (self.seen.len() + N) as u32;
            room.resize(&mut self.seen, *end as usize)?;
        }
        let seen = &mut self.seen[*end as usize - N..][..N];
        let before = Bits::read(seen);
        seen.copy_from_slice(&(before | boxes).0);
        Ok((boxes - before).any())
    }
}
