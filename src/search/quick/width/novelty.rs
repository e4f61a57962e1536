//! Whether a state shows something that no state of its cell has shown.

use serde::{Deserialize, Serialize};

use crate::board::bits::Bits;
use crate::table::snapshot::reserved;
use crate::table::{Full, Room};

#[derive(Default, Serialize, Deserialize)]
struct Cell {
    states: u32,
    /// Where its steps begin in `ends`, once it has a state.
    start: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Novelty {
    #[serde(with = "reserved")]
    cells: Vec<Cell>,
    /// For each step of each cell, where its set ends in `seen`, or 0 if it is new.
    #[serde(with = "reserved")]
    ends: Vec<u32>,
    /// Sets of the squares that have held a box after some step.
    #[serde(with = "reserved")]
    seen: Vec<u64>,
}

impl Novelty {
    /// Notes a state that `step`, one of `steps`, has led to. Returns its staleness, and how many
    /// states the cell has. Staleness is 0 if the step is new to the cell, 1 if some box is new
    /// together with that step, and otherwise 2.
    #[inline(always)]
    pub fn note<const N: usize>(
        &mut self,
        cell: usize,
        (step, steps): (usize, usize),
        boxes: Bits<N>,
        room: &mut Room,
    ) -> Result<(usize, u32), Full> {
        if cell >= self.cells.len() {
            room.resize(&mut self.cells, cell + 1)?;
        }
        let cell = &mut self.cells[cell];
        if cell.states == 0 {
            cell.start = self.ends.len() as u32;
            room.resize(&mut self.ends, cell.start as usize + steps)?;
        }
        cell.states += 1;
        let end = &mut self.ends[cell.start as usize + step];
        let is_new = *end == 0;
        if is_new {
            *end = (self.seen.len() + N) as u32;
            room.resize(&mut self.seen, *end as usize)?;
        }
        let seen = &mut self.seen[*end as usize - N..][..N];
        let before = Bits::read(seen);
        seen.copy_from_slice(&(before | boxes).0);
        Ok((if is_new { 0 } else { 2 - usize::from((boxes - before).any()) }, cell.states))
    }
}
