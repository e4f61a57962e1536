//! Who gets how much of the time and of the memory. Every constant of the schedule is here.

use crate::board::Metric::{self, Moves, Pushes};
use crate::engine::Problem;
use crate::search::{self, Starter};

/// Effort is in estimated nanoseconds.
const MILLISECOND: u64 = 1_000_000;
/// A turn lasts this share of the search's age, within these limits.
pub const TURN_SHARE: u64 = 8;
pub const TURNS: (u64, u64) = (MILLISECOND / 20, 100 * MILLISECOND);
/// The age from which it pays to start threads.
pub const THREADS_AGE: u64 = 4 * MILLISECOND;
/// Up to this age a level counts as easy, and only the searches that need little memory run.
pub const EASY_AGE: u64 = 60 * MILLISECOND;
/// With so many boxes, the probe may need all the memory to follow its bound.
const MANY_BOXES: usize = 64;
/// A share that makes the others wait.
pub const FIRST: f64 = f64::MAX;
/// A share that leaves nothing to the others: no time, and no memory.
pub const ALL: f64 = f64::INFINITY;

/// A side search, and its claims.
pub struct Line {
    /// Checkpoints keep its memo under this name.
    pub name: &'static str,
    pub start: Starter,
    /// Its share of the side searches' memory in a proof for moves and in one for pushes, and of all the memory
    /// in any other run. Those that can run at one time add up to 1 at most, so a new claim must come off
    /// another. The quick search never runs with the learner or the optimizer.
    memory: [f64; 3],
    /// Its time for each unit of the engine's. With none it is dropped, and it starts anew when it has some again.
    pub time: fn(&Standing) -> f64,
}

impl Line {
    pub fn memory(&self, now: &Standing) -> f64 {
        match (now.aim, now.metric) {
            (Aim::Proof, Moves) => self.memory[0],
            (Aim::Proof, Pushes) => self.memory[1],
            _ => self.memory[2],
        }
    }
}

/// The order matters only in that a share of [`ALL`] drops the later ones.
#[rustfmt::skip]
pub const SEARCHES: &[Line] = &[
    Line { name: "dijkstra", start: search::dijkstra::start, memory: [0.0, 0.0, 0.0], time: dijkstra },
    Line { name: "probe", start: search::probe::start, memory: [0.1, 0.1, 0.0], time: probe },
    Line { name: "beam", start: search::beam::start, memory: [0.2, 0.0, 0.0], time: beam },
    Line { name: "penalties", start: search::penalty::start, memory: [0.0, 0.6, 0.0], time: penalties },
    Line { name: "quick", start: search::quick::start, memory: [0.7, 0.3, 1.0], time: quick },
    Line { name: "learner", start: search::learner::start, memory: [0.4, 0.0, 0.2], time: learner },
    Line { name: "optimizer", start: search::optimize::start, memory: [0.3, 0.3, 0.8], time: optimizer },
];

/// What a run is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    Proof,
    AnyRoute,
    ShorterRoute,
}

/// What the shares are decided by.
#[derive(Clone, Copy)]
pub struct Standing {
    pub aim: Aim,
    pub metric: Metric,
    pub boxes: usize,
    pub age: u64,
    /// The share of that age which has passed since the best route was found.
    pub staleness: f64,
    pub has_route: bool,
    /// Whether the optimizer has nothing left to try.
    pub is_optimized: bool,
    /// Whether the first measure is proved, so that only the second is left.
    pub is_tied: bool,
    /// Whether the engine has any state yet.
    pub has_buckets: bool,
    /// Roughly the logarithm of how many times more work the engine needs.
    pub distance: f64,
    /// This process's number, and how many there are.
    pub rank: (usize, usize),
    /// What the side search in question said of its last turn. It is true before its first.
    pub is_promising: bool,
}

impl Standing {
    fn seeks_bounds(&self) -> bool {
        self.aim == Aim::Proof && !self.is_tied
    }

    /// A route that has stood for most of the search is less likely to fall.
    fn patience(&self) -> f64 {
        if self.staleness < 0.75 { 1.0 } else { 0.5 }
    }

    /// A proof for moves seems far off until its bound is tuned, so the route waits a little for its share.
    fn maturity(&self) -> f64 {
        (self.age as f64 / (2000 * MILLISECOND) as f64).clamp(0.1, 1.0)
    }

    /// On several ranks, the even ones do a task for the odd ones too, or the other way round.
    fn on_every_other_rank(&self, parity: usize) -> f64 {
        let (rank, ranks) = self.rank;
        if ranks == 1 || self.metric == Moves { 1.0 } else { when(rank % 2 == parity, 2.0) }
    }
}

fn when(condition: bool, share: f64) -> f64 {
    if condition { share } else { 0.0 }
}

/// The probe has the first turn, which ends a trivial level.
fn dijkstra(now: &Standing) -> f64 {
    when(
        now.aim == Aim::Proof
            && (now.age > 0 || now.is_tied)
            && !now.has_buckets
            && now.rank.1 == 1,
        ALL,
    )
}

/// It is promising for about as many steps as following an exact bound to its end would take.
fn probe(now: &Standing) -> f64 {
    let first = if now.boxes >= MANY_BOXES && !now.has_buckets { ALL } else { FIRST };
    when(now.seeks_bounds(), if now.is_promising { first } else { 0.01 })
}

/// Its routes come early or not at all.
fn beam(now: &Standing) -> f64 {
    let share = 0.2 * ((4000 * MILLISECOND) as f64 / now.age as f64).min(1.0);
    when(now.seeks_bounds() && now.metric == Moves && now.age > 8 * MILLISECOND, share)
}

/// The bound on pushes is often exact, and then a route that meets it is the whole proof.
fn penalties(now: &Standing) -> f64 {
    let share = match now.distance {
        _ if !now.is_promising => 0.1,
        ..3.0 => 0.4,
        _ => 2.0,
    };
    let is_due = now.seeks_bounds() && now.metric == Pushes && now.age > 2 * MILLISECOND;
    when(is_due, share * if now.has_route { now.on_every_other_rank(0) } else { 1.0 })
}

/// A level that it cannot solve in seconds is seldom proved, so its share grows to nine tenths.
fn quick(now: &Standing) -> f64 {
    let share = 2.0 + 7.0 * now.maturity().powi(2);
    when(!now.has_route && (now.aim != Aim::Proof || now.age > EASY_AGE), share)
}

/// It has most of the time while a proof is far off. With many boxes it is slow to learn, so it waits.
fn learner(now: &Standing) -> f64 {
    let share = match (now.aim, now.metric, now.distance) {
        (_, Pushes, _) => 0.0,
        (Aim::Proof, _, ..2.0) => 0.05 * now.patience(),
        (Aim::Proof, _, ..8.0) => 0.25 * now.patience() * now.maturity(),
        (Aim::Proof, ..) => 1.4 * now.maturity(),
        _ => when(!now.is_optimized, 2.0),
    };
    let due = EASY_AGE.max((now.boxes as u64).pow(3) * MILLISECOND / 100);
    when(now.has_route && !now.is_tied && now.age > due, share)
}

/// For moves it is the quicker at first, and then the learner is.
fn optimizer(now: &Standing) -> f64 {
    let share = match (now.metric, now.distance) {
        _ if now.aim != Aim::Proof => {
            return when(now.has_route, if now.is_promising { 3.0 } else { 0.5 });
        }
        (Moves, ..2.0) => 0.02,
        (Moves, ..8.0) => 0.08,
        (Moves, _) if !now.is_promising => 0.25 * now.maturity(),
        (Moves, _) => 3.0 * now.maturity(),
        (Pushes, ..3.0) => 0.5,
        _ => 3.0,
    };
    when(now.has_route && now.age > EASY_AGE, share * now.patience() * now.on_every_other_rank(1))
}

/// What some of the engine's work takes, on each rank.
pub fn effort(problem: Problem, work: u64) -> u64 {
    let boxes = problem.terrain.board.boxes().len() as u64;
    let each = if problem.terrain.metric == Moves { 60 + 8 * boxes } else { 90 + 28 * boxes };
    problem.per_rank(work.saturating_mul(each).min(1 << 60))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_searches_that_run_at_one_time_claim_no_more_than_all_the_memory() {
        for aim in [Aim::Proof, Aim::AnyRoute, Aim::ShorterRoute] {
            for (metric, has_route) in
                [(Moves, false), (Moves, true), (Pushes, false), (Pushes, true)]
            {
                let now = &Standing {
                    aim,
                    metric,
                    has_route,
                    boxes: 10,
                    age: u64::MAX / 2,
                    staleness: 0.0,
                    is_optimized: false,
                    is_tied: false,
                    has_buckets: true,
                    distance: 10.0,
                    rank: (0, 1),
                    is_promising: false,
                };
                let running = SEARCHES.iter().filter(|line| (line.time)(now) > 0.0);
                let all: f64 = running.map(|line| line.memory(now)).sum();
                assert!(all < 1.001, "{all} for {metric:?}, with a route: {has_route}");
            }
        }
    }
}
