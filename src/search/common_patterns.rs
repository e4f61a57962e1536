//! Deadlock patterns for a search with no proof beside it. They grow as the search earns them.

use std::io::{Read, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::board::{Board, Metric, Terrain, binomial};
use crate::build_limits::{BuildLimits, GoOn};
use crate::deadlock::{Patterns, find_patterns, search_bytes};
use crate::table::snapshot::{put, take};

/// A build takes about one state for each set of squares. It is due after this many times that.
const PATIENCE: u64 = 4;
/// The states before which none is due.
const EARLIEST: u64 = 30_000;
/// A build of so few sets takes a moment, and is not halted.
const BRIEF: u64 = 300_000;

#[derive(Default, Serialize, Deserialize)]
pub struct CommonPatterns {
    /// For each direction.
    #[serde(skip)]
    pub tables: Option<Arc<[Patterns; 2]>>,
    /// The most boxes in a pattern, or 0.
    size: usize,
    /// The states that the builds have taken.
    pub states: u64,
    /// The search's states before which a build that was halted is not tried again.
    not_before: u64,
}

impl CommonPatterns {
    /// Builds larger patterns, if the search's `states` have earned them and they fit in `memory`.
    /// Returns whether to go on.
    pub fn grow(&mut self, board: &Board, states: u64, memory: usize, go_on: GoOn) -> bool {
        let is_due = |&size: &usize| {
            binomial(board.live(), size) <= states / PATIENCE
                && search_bytes(board, size) <= memory as u64 / 2
        };
        let sizes = (self.size + 1).max(2)..=Patterns::MAX_SIZE.min(board.boxes().len());
        let Some(size) = sizes.rev().find(is_due) else { return true };
        if states < self.not_before.max(EARLIEST) {
            return true;
        }
        let sets = binomial(board.live(), size);
        // The old tables are in use until the new ones are done.
        let room = Patterns::room(board, size).min(memory as u64 / 4) as usize;
        let limits =
            BuildLimits::alone(memory as u64, if sets <= BRIEF { &|| true } else { go_on });
        let terrain = Terrain::new(board.clone(), Metric::Pushes, false);
        let Some(tables) = find_patterns(&terrain, size, room, limits) else {
            self.not_before = 2 * states;
            return go_on();
        };
        (self.tables, self.size) = (Some(Arc::new(tables)), size);
        self.states += sets;
        true
    }

    pub fn save(&self, to: &mut impl Write) -> postcard::Result<()> {
        put(&(self, self.tables.as_deref()), to)
    }

    pub fn load(from: &mut impl Read) -> postcard::Result<Self> {
        let (loaded, tables): (Self, Option<_>) = take(from)?;
        Ok(Self { tables: tables.map(Arc::new), ..loaded })
    }
}
