//! Exact searches in vicinities of a route, of kinds that take turns.

use std::ops::Range;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::exact::{
    Finding, TARGETS, {self},
};
use super::job::{Job, Limits};
use super::vicinity::{Shape, Vicinity};
use crate::board::{Board, Costs, Reach};
use crate::parallel;

/// The most vicinities that are searched side by side. Their number never depends on the threads.
const BATCH: usize = 8;
/// A batch gets one more search only if each then has this many bytes.
const SEARCH_MEMORY: usize = 4 << 20;
/// The most pushes in a window.
const LONGEST: usize = 2000;
/// The states of one search at first. They double after `PATIENCE` batches without a gain.
const FIRST_SIZE: u64 = 500;
const PATIENCE: u32 = 12;
pub const ANYWHERE: u16 = u16::MAX;
/// The free boxes and the radius of each kind of vicinity.
const KINDS: [(usize, u16); 10] = [
    (1, ANYWHERE),
    (2, 0),
    (2, ANYWHERE),
    (3, 1),
    (3, ANYWHERE),
    (4, 0),
    (4, 2),
    (6, 1),
    (6, ANYWHERE),
    (12, 0),
];

/// The bytes that one search takes beyond its states.
pub fn overhead(board: &Board) -> usize {
    Costs::bytes(board.live(), TARGETS) + 120 * board.floor() + 64 * LONGEST
}

/// A kind of vicinity, with the length of window that suits it so far.
#[derive(Serialize, Deserialize)]
struct Kind {
    shape: Shape,
    length: usize,
    /// The work that it has had, counted lightly where it paid. The least goes next.
    due: u64,
}

/// What a batch of searches did.
pub struct Tally {
    pub states: u64,
    /// How many got to their end, and how many gains were lost to better ones.
    complete: usize,
    clashes: usize,
    /// Whether the whole route was searched with every box free, to the end.
    pub is_shortest: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Windows {
    kinds: Vec<Kind>,
    batch: usize,
    /// The states of one search, and the size at which the whole route was last searched.
    size: u64,
    whole_size: u64,
    /// The batches since the last gain or doubling.
    fruitless: u32,
}

impl Windows {
    pub fn new(board: &Board, memory: usize) -> Self {
        let kind = |(boxes, radius)| Kind { shape: Shape { boxes, radius }, length: 16, due: 0 };
        let batch = (memory / (overhead(board) + SEARCH_MEMORY)).clamp(1, BATCH);
        Self { kinds: KINDS.map(kind).into(), batch, size: FIRST_SIZE, whole_size: 0, fruitless: 0 }
    }

    /// Goes on as those of an earlier run, which may have had other batches.
    pub fn follow(&mut self, earlier: Self) {
        *self = Self { batch: self.batch, ..earlier };
    }

    /// Whether a search has grown too large for this memory.
    pub fn is_spent(&self, memory: usize) -> bool {
        self.size > (memory / self.batch / 8) as u64
    }

    /// Runs one batch. When they stop paying, each search may be twice as large.
    pub fn turn(&mut self, job: Job, route: &mut Vec<Reach>, rng: &mut Rng) -> Tally {
        let board = job.geometry.board;
        if self.whole_size < self.size && board.goals().len() <= TARGETS && route.len() <= LONGEST {
            self.whole_size = self.size;
            let (boxes, all) = (board.boxes().len(), 0..route.len());
            let size = self.size * if boxes <= 8 { 32 } else { 4 };
            let tally = improve(job, route, Shape { boxes, radius: ANYWHERE }, &[all], size, 0);
            return Tally { is_shortest: tally.complete == 1, ..tally };
        }
        let kind = self.kinds.iter_mut().min_by_key(|kind| kind.due).expect("there are kinds");
        let windows = spread(route.len(), kind.length, self.batch, rng);
        let cost = job.prices.total(route);
        let tally = improve(job, route, kind.shape, &windows, self.size, rng.u64(..));
        let paid = job.prices.total(route) < cost;
        if 4 * tally.complete < 3 * self.batch || tally.clashes > 1 {
            kind.length = (kind.length * 3 / 4).max(4);
        } else if tally.complete == self.batch {
            kind.length = (kind.length * 3 / 2).min(route.len()).clamp(4, LONGEST);
        }
        kind.due += tally.states.max(self.size) / if paid { 8 } else { 1 };
        self.fruitless = if paid { 0 } else { self.fruitless + 1 };
        if self.fruitless == PATIENCE {
            (self.size, self.fruitless) = (2 * self.size, 0);
        }
        tally
    }
}

/// `count` windows of about `length` pushes among `all`, spread evenly from a random place.
pub fn spread(all: usize, length: usize, count: usize, rng: &mut Rng) -> Vec<Range<usize>> {
    // A window may hang over either end, so that the ends are covered as often as the middle.
    let length = length.min(all);
    let span = all + length / 2;
    let first = rng.usize(..span);
    let start = |at: usize| {
        ((first + at * span / count) % span).saturating_sub(length * 3 / 4).min(all - length)
    };
    (0..count).map(|at| start(at)..start(at) + length).collect()
}

/// Searches a vicinity in each window, and takes the best gains that do not touch one another.
pub fn improve(
    job: Job,
    route: &mut Vec<Reach>,
    shape: Shape,
    windows: &[Range<usize>],
    size: u64,
    seed: u64,
) -> Tally {
    let (board, prices) = (job.geometry.board, job.prices);
    let limits = Limits {
        states: size.min(job.limits.states.div_ceil(windows.len() as u64)),
        memory: job.limits.memory / windows.len() - overhead(board),
    };
    let search = |(at, window): (usize, &Range<usize>)| {
        let exit = route.get(window.end).map_or(0, |step| step.walk);
        let cost = prices.total(&route[window.clone()]) + prices.of(0, exit);
        let vicinity = Vicinity::new(board, route, window.clone(), shape.boxes, seed ^ at as u64);
        (cost, exact::search(Job { limits, ..job }, &vicinity, shape.radius, cost))
    };
    let findings: Vec<(u64, Finding)> = parallel::map(windows.iter().enumerate(), search);
    let states =
        findings.iter().map(|(_, finding)| finding.states + route.len() as u64 / 100).sum();
    let complete = findings.iter().filter(|(_, finding)| finding.is_complete).count();

    let mut gains = Vec::new();
    for (window, (cost, finding)) in windows.iter().zip(findings) {
        let Some((steps, exit)) = finding.better else { continue };
        gains.push((cost - prices.total(&steps) - prices.of(0, exit), window, steps, exit));
    }
    gains.sort_by_key(|gain| !gain.0);
    let (offered, mut taken) = (gains.len(), Vec::<(_, &Range<usize>, _, _)>::new());
    for gain in gains {
        if taken.iter().all(|other| other.1.end < gain.1.start || gain.1.end < other.1.start) {
            taken.push(gain);
        }
    }
    let clashes = offered - taken.len();
    taken.sort_by_key(|gain| !gain.1.start);
    for (_, window, steps, exit) in taken {
        if route.len() - window.len() + steps.len() <= job.longest {
            route.get_mut(window.end).into_iter().for_each(|next| next.walk = exit);
            route.splice(window.clone(), steps);
        }
    }
    Tally { states, complete, clashes, is_shortest: false }
}
