//! How one run divides its memory and threads.

use std::time::Duration;

use crate::board::{Board, Shape};
use crate::level::Level;
use crate::options::{Options, WorkDir};
use crate::ranks::Ranks;
use crate::report::SearchError;
use crate::store::{Budget, Parts, listed_bytes};

/// The most memory that one call of [`solve_if_easy`](crate::solve_if_easy) takes, in bytes.
pub const EASY_MEMORY: u64 = 8 << 20;
/// The program's code, libraries and stacks.
const PROGRAM: u64 = 6 << 20;
/// The least that the store and the tables can do with.
const SMALLEST: u64 = 11 << 20;
const AMPLE_STORE: u64 = 256 << 20;
/// Keys on their way to other ranks get this share of the store's memory, up to so much for each rank.
const EXCHANGE_SHARE: u64 = 8;
const MOST_EXCHANGE: u64 = 32 << 20;

/// When a search sets itself a ceiling below its best route.
#[derive(Clone, Copy, Debug)]
pub struct Aspiring {
    /// A search with less work is too small to gain from one.
    pub first_work: u64,
    /// The logarithm of how many times the work should grow under one ceiling. The share of the work
    /// that is done twice is then about one over that many.
    pub growth: f64,
}

#[derive(Clone, Debug)]
pub struct Setup {
    pub threads: usize,
    pub budget: Budget,
    /// The bytes for keys on their way to and from other ranks.
    pub exchange_memory: usize,
    /// With more buckets than this, their bands are widened.
    pub most_buckets: usize,
    /// The most that the tables may take, and the side searches together.
    pub table_memory: u64,
    pub side_memory: usize,
    /// Whether the level is small enough to be tried as an easy one.
    small: bool,
    store_memory: usize,
    key_words: usize,
    pub checkpoint_every: Duration,
    /// Whether to give up as soon as the search needs more than [`EASY_MEMORY`].
    pub easy_only: bool,
    // The rest lets tests on tiny levels reach every part of the engine.
    /// Whether the side searches run, but for Dijkstra's.
    pub sides: bool,
    /// Whether a small level is searched in memory first: by Dijkstra's search, or in bitmaps.
    pub dijkstra: bool,
    pub aspiring: Aspiring,
    /// How many times over the work counts towards stronger tables.
    pub haste: u64,
    /// The most effort that counts towards a tuning.
    pub most_effort: u64,
    /// The work at which tables first grow. Before that, rebucketing costs more than they save.
    pub first_growth: u64,
    /// Whether to start threads at once, and not only when that pays.
    pub eager_threads: bool,
}

impl Setup {
    /// Up to this much work, the tables keep to this size whatever the cap. So an
    /// easy search goes the same way in little memory.
    pub const EASY_WORK: u64 = 400_000;
    pub const EASY_TABLES: u64 = 3 << 19;
    const EASY_SIDES: u64 = 1 << 20;

    /// The bytes for the copies of a route of so many moves: as text, as steps and as pushes, and a
    /// game that replays it. What is short of a whole MiB fits in the program's own share.
    pub fn route_bytes(moves: usize) -> u64 {
        (12 * moves as u64) >> 20 << 20
    }

    /// `route_length` is that of the longest route that it begins with.
    pub fn new(
        level: &Level,
        board: &Board,
        options: &Options,
        route_length: usize,
        ranks: &Ranks,
    ) -> Result<Self, SearchError> {
        // The grid is copied to replay a route and to write a manifest. The board has a few tables.
        let fixed = PROGRAM
            + ranks.overhead()
            + 6 * squares(level) as u64
            + 600 * board.floor() as u64
            + Self::route_bytes(route_length);
        let Some(memory) = options.memory.checked_sub(fixed).filter(|&memory| memory >= SMALLEST)
        else {
            return Err(SearchError::Memory { needed: fixed + SMALLEST });
        };
        let memory = memory.min(usize::MAX as u64 / 2);
        // A store that can spill has little use for more.
        let most_stored =
            if options.work_dir == WorkDir::None { memory } else { AMPLE_STORE + memory / 5 };
        let shared_memory = if options.plain && !options.analyze {
            0
        } else {
            memory - most_stored.min(memory / 5 * 3)
        };
        let exchange_memory = ((memory - shared_memory) / EXCHANGE_SHARE)
            .min(MOST_EXCHANGE * (ranks.size() as u64 - 1));
        let threads = options.threads.clamp(1, (memory >> 21) as usize);
        let store_memory = (memory - shared_memory - exchange_memory) as usize;
        let key_words = Shape::of(board).words;
        let budget =
            Budget::new(store_memory, key_words, threads, options.work_dir != WorkDir::None, 0);
        Ok(Self {
            threads,
            budget,
            exchange_memory: exchange_memory as usize,
            most_buckets: budget.buckets(key_words),
            table_memory: shared_memory / 2,
            side_memory: (shared_memory / 2) as usize,
            small: squares(level) <= 10_000
                && board.floor() * board.goals().len() <= 20_000
                && Self::route_bytes(route_length) == 0,
            store_memory,
            key_words,
            checkpoint_every: options.checkpoint_every,
            easy_only: false,
            sides: true,
            dijkstra: true,
            aspiring: Aspiring { first_work: 100_000, growth: 2.3 },
            haste: 1,
            most_effort: u64::MAX,
            first_growth: 20_000,
            eager_threads: false,
        })
    }

    /// Makes room for listing what a manifest's table or any of its parts holds, and a quarter more.
    /// While the keys of a former part are moved, its table is held too.
    pub fn fit(
        &mut self,
        table: &[u8],
        parts: &Parts,
        options: &Options,
    ) -> Result<(), SearchError> {
        let lists = parts.all().map(|part| part.lists as usize);
        let lists = lists.max().unwrap_or_else(|| listed_bytes(table, self.key_words)) / 4 * 5;
        let held = parts.former.iter().map(|part| part.lists as usize).max().unwrap_or(0);
        if lists > self.store_memory.saturating_sub(held) / 4 * 3 {
            // The store gets a fifth or more of each further byte.
            let short = (lists / 3 * 4 + held).saturating_sub(self.store_memory) as u64;
            return Err(SearchError::Memory { needed: options.memory + 6 * short + 1024 });
        }
        if lists > self.budget.lists || held > self.budget.lists / 64 {
            let memory = self.store_memory - held;
            self.budget = Budget::new(memory, self.key_words, self.threads, true, lists);
        }
        Ok(())
    }

    /// The same search on one thread and in little memory, if it would begin the same way.
    pub fn easy(self) -> Option<Self> {
        let store_memory =
            (EASY_MEMORY - Self::EASY_TABLES - Self::EASY_SIDES) as usize - (1 << 19);
        let budget = Budget::new(store_memory, self.key_words, 1, false, store_memory / 3);
        let most_buckets = budget.buckets(self.key_words).min(self.most_buckets);
        self.small.then_some(Self {
            threads: 1,
            budget,
            most_buckets,
            side_memory: Self::EASY_SIDES as usize,
            easy_only: true,
            ..self
        })
    }

    /// What a side search may take while there are no buckets, beside tables of this size.
    pub fn whole_memory(&self, tables: u64) -> usize {
        let all = self.store_memory + self.table_memory as usize + self.side_memory;
        if self.easy_only { EASY_MEMORY as usize } else { all }.saturating_sub(tables as usize)
    }
}

fn squares(level: &Level) -> usize {
    level.tiles().width() * level.tiles().height()
}
