//! How the optimizer divides its memory.

use super::planner::{Leg, Planner};
use super::{MOST_ROUTES, windows};
use crate::board::{Board, Push, Reach};

/// The routes that the pool holds, unless more are given.
const POOL: usize = 4;
/// The most runs of annealing side by side. Their number never depends on the threads.
const RUNS: usize = 8;
/// The least that the tables of a run can do with, and what each must have for there to be several.
const TABLES: (usize, usize) = (256 << 10, 4 << 20);
/// The pushes that any route may grow by.
const SLACK: usize = 1000;

#[derive(Clone, Copy)]
pub struct Division {
    /// How many routes the pool may hold, and how many pushes each may have.
    pub routes: usize,
    pub longest: usize,
    /// The most runs of annealing at a time. With none, there is room for the windows alone.
    pub runs: usize,
    /// The bytes for the searches of one turn, and what a run takes of them beyond its tables.
    pub searches: usize,
    overhead: usize,
}

impl Division {
    /// The first route is the best. `None` if not even the search of a window fits.
    pub fn new(board: &Board, routes: &[Vec<Reach>], memory: usize) -> Option<Self> {
        // An eighth is left for the allocator's own waste.
        let memory = (memory / 8 * 7).checked_sub(200 * board.floor())?;
        let least = 2 * windows::overhead(board);
        let with_annealing = |routes: &[Vec<Reach>]| {
            let longest = routes.iter().map(Vec::len).fold(2 * routes[0].len(), usize::max) + SLACK;
            let routes = routes.len().clamp(POOL, MOST_ROUTES);
            // Beside the pool: the best route, a copy to report, a new one, and what
            // the runs leave for merging. A run of restarts holds three.
            let searches =
                memory.checked_sub((routes + 3 + 3 * RUNS) * longest * size_of::<Reach>())?;
            // Two lists of legs and one of pushes, each of which may be moving to a block of twice
            // its size.
            let lists = 3 * longest * (2 * size_of::<Leg>() + size_of::<Push>());
            let overhead = Planner::overhead(board) + lists;
            let runs = (searches / (overhead + TABLES.1)).clamp(1, RUNS);
            let fits = searches >= least.max(overhead + TABLES.0);
            fits.then_some(Self { routes, longest, runs, searches, overhead })
        };
        with_annealing(routes).or_else(|| with_annealing(&routes[..1])).or_else(|| {
            let longest = routes[0].len() + SLACK;
            let searches = memory.checked_sub(5 * longest * size_of::<Reach>())?;
            (searches >= least).then_some(Self {
                routes: 1,
                longest,
                runs: 0,
                searches,
                overhead: 0,
            })
        })
    }

    /// The bytes for the tables of each of so many runs.
    pub fn tables(&self, runs: usize) -> usize {
        self.searches / runs - self.overhead
    }
}
