//! How one run divides its memory and threads.

use std::time::Duration;

use super::control::Limits;
use super::{EASY_MEMORY, Options, SearchError, WorkDir};
use crate::board::{Board, Shape};
use crate::level::Level;
use crate::store::Budget;

/// The program's code, libraries and stacks.
const PROGRAM: u64 = 6 << 20;
/// The least that the store and the tables can do with.
const SMALLEST: u64 = 11 << 20;

#[derive(Clone, Debug)]
pub struct Setup {
    pub threads: usize,
    pub budget: Budget,
    store_memory: usize,
    /// With more layers than this, their bands are widened.
    pub most_layers: usize,
    /// The most that tables may take, of `shared_memory`. The probe and the hunt get the rest.
    pub table_memory: u64,
    shared_memory: u64,
    pub checkpoint_every: Duration,
    /// Whether to give up as soon as the search needs more than [`EASY_MEMORY`].
    pub easy_only: bool,
    /// What lets tests on tiny levels reach every part of the engine: whether the probe runs, and
    /// how many times over the work counts towards stronger tables.
    pub probes: bool,
    pub haste: u64,
}

impl Setup {
    /// The most work at which an easy search grows its tables.
    pub const EASY_WORK: u64 = 200_000;

    pub fn new(level: &Level, board: &Board, options: &Options) -> Result<Self, SearchError> {
        // The grid is copied to replay a route and to write a manifest. The board has a few tables.
        let fixed = PROGRAM
            + 6 * (level.tiles().width() * level.tiles().height()) as u64
            + 600 * board.floor() as u64;
        let Some(memory) = options.memory.checked_sub(fixed).filter(|&memory| memory >= SMALLEST)
        else {
            return Err(SearchError::Memory { needed: fixed + SMALLEST });
        };
        let memory = memory.min(usize::MAX as u64 / 2);
        let shared_memory = if options.plain { 0 } else { memory / 5 * 2 };
        let (threads, store_memory) =
            (options.threads.clamp(1, (memory >> 21) as usize), (memory - shared_memory) as usize);
        let budget = Budget::new(
            store_memory,
            Shape::of(board).words,
            threads,
            options.work_dir != WorkDir::None,
        );
        Ok(Self {
            threads,
            budget,
            most_layers: budget.piles(Shape::of(board).words),
            store_memory,
            table_memory: shared_memory - (shared_memory / 4).max(shared_memory.min(2 << 20)),
            shared_memory,
            checkpoint_every: options.checkpoint_every,
            easy_only: false,
            probes: true,
            haste: 1,
        })
    }

    /// The same search on one thread and in little memory, if it would begin the same way.
    pub fn easy(self, level: &Level, board: &Board) -> Option<Self> {
        let small = level.tiles().width() * level.tiles().height() <= 10_000
            && board.floor() * board.goals().len() <= 20_000;
        let store_memory =
            (EASY_MEMORY - Self::table_allowance(Self::EASY_WORK) / 2 * 3) as usize - (1 << 20);
        let budget = Budget::new(store_memory, Shape::of(board).words, 1, false);
        let most_layers = budget.piles(Shape::of(board).words);
        small.then_some(Self { threads: 1, budget, most_layers, easy_only: true, ..self })
    }

    /// The most that tables may take after this much work, so that an easy level stays small.
    pub fn table_allowance(work: u64) -> u64 {
        if work <= Self::EASY_WORK { 8 * Self::EASY_WORK } else { u64::MAX }
    }

    /// What is left beside tables of this size.
    pub fn spare_memory(&self, tables: u64) -> usize {
        self.shared_memory.saturating_sub(tables) as usize
    }

    /// What the quick search may spend when it is the whole search.
    pub fn quick_limits(&self) -> Limits {
        Limits { states: u64::MAX, memory: self.whole_memory() }
    }

    /// All the memory, for a search that has no layers.
    pub fn whole_memory(&self) -> usize {
        self.store_memory + self.shared_memory as usize
    }
}
