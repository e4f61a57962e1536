//! The states that wait to be expanded: the lowest score first, and among equals the newest.

use serde::{Deserialize, Serialize};

use super::pairing::Change;
use crate::table::snapshot::reserved;
use crate::table::{Full, Room};

/// A state, and how its pairing follows from its parent's.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Entry {
    pub id: u32,
    pub change: Change,
}

#[derive(Default, Serialize, Deserialize)]
struct Stack(#[serde(with = "reserved")] Vec<Entry>);

#[derive(Default, Serialize, Deserialize)]
pub struct Agenda {
    #[serde(with = "reserved")]
    by_score: Vec<Stack>,
    /// No state has a lower score.
    least: usize,
    len: u32,
}

impl Agenda {
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    pub fn push(&mut self, score: usize, entry: Entry, room: &mut Room) -> Result<(), Full> {
        if score >= self.by_score.len() {
            room.resize(&mut self.by_score, score + 1)?;
        }
        room.push(&mut self.by_score[score].0, entry)?;
        (self.least, self.len) = (self.least.min(score), self.len + 1);
        Ok(())
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Entry> {
        self.len = self.len.checked_sub(1)?;
        loop {
            match self.by_score[self.least].0.pop() {
                None => self.least += 1,
                entry => return entry,
            }
        }
    }
}
