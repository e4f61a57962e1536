//! The optimizer: several ways to shorten a route, which take turns. `docs/optimize.md` explains it.

mod anneal;
mod edits;
mod exact;
mod job;
mod lone;
mod memory;
mod merge;
mod planner;
mod pool;
mod prices;
mod restart;
mod schedule;
#[cfg(test)]
mod tests;
mod vicinity;
mod windows;

use std::cmp::Reverse;

use fastrand::Rng;
use rayon::prelude::*;

use crate::board::geometry::Geometry;
use crate::board::{Board, Push, Reach};
use crate::control::{Control, Halt, Limits};
use crate::options::Objective;
use anneal::{Cooling, anneal};
use job::Job;
use memory::Division;
use merge::merge;
use pool::Pool;
use prices::Prices;
use restart::{restart, solve_afresh};
use windows::Windows;

/// The most routes that it begins from.
pub const MOST_ROUTES: usize = 8;
/// The states of the first annealing, for each push of the route.
const FIRST_ANNEALING: u64 = 10;
/// Later a round of annealing gets the states of all before it, divided by this.
const GROWTH: u64 = 12;
/// A round is split into runs only if each then has this many states for each push.
const SHORTEST_RUN: u64 = 100;
/// The same two for restarts. The shortest run is in states.
const RESTART_GROWTH: u64 = 6;
const SHORTEST_RESTART: u64 = 50_000;
/// A turn that shortens the route counts this many times less against its method's share.
const REWARD: u64 = 4;
/// Restarts begin as if they had spent these states, so that a brief call is all for the given routes.
const RESTART_DELAY: u64 = 100_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Optimized {
    pub route: Vec<Push>,
    /// The states spent. They have been added to the progress.
    pub states: u64,
    pub halted: Option<Halt>,
    /// The route's cost in the first measure, if it was measured.
    pub cost: Option<u32>,
    /// The first route that it had of that cost.
    pub earliest: Vec<Push>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Anneal,
    Windows,
    Restart,
}

/// A method, and its claim on the states.
struct Turn {
    method: Method,
    /// Whether it works on the second measure of the best route.
    breaks_ties: bool,
    share: u64,
    /// Its states so far, weighed against its share. The least goes next.
    due: u64,
    spent: u64,
}

struct Optimizer<'a> {
    /// Its prices are the first measure alone.
    job: Job<'a>,
    division: Division,
    pool: Pool,
    /// No route costs less in the first measure.
    at_least: u64,
    earliest: Vec<Push>,
    /// For the first measure, and for its ties.
    windows: [Windows; 2],
    /// Whether the last turn of restarts was under ceilings, and found no route.
    ceilings_failed: bool,
    rng: Rng,
    states: u64,
}

/// Shortens routes that solve the board, of which the first is the best. For `Any` it counts moves.
/// No route costs less than `at_least` in the first measure. Unless it is halted or meets a late bound,
/// the result depends on the arguments alone.
pub fn optimize(
    board: &Board,
    mut routes: Vec<Vec<Push>>,
    objective: Objective,
    at_least: u32,
    limits: Limits,
    control: &Control,
) -> Optimized {
    let unchanged = |mut routes: Vec<_>| Optimized {
        route: routes.swap_remove(0),
        states: 0,
        halted: control.check().err(),
        cost: None,
        earliest: Vec::new(),
    };
    let Some(division) = Division::new(board, &routes, limits.memory) else {
        return unchanged(routes);
    };
    routes.truncate(division.routes);
    let geometry = Geometry::new(board);
    let job = Job {
        geometry: &geometry,
        control,
        prices: if objective.first() == Objective::Pushes { Prices::PUSHES } else { Prices::MOVES },
        limits: Limits { memory: division.searches, ..limits },
        longest: division.longest,
    };
    let Some(measured) = routes.iter().map(|route| job.measure(route)).collect() else {
        return unchanged(routes);
    };
    drop(routes);
    let mut optimizer = Optimizer {
        job,
        division,
        pool: Pool::new(job.prices, division.routes, measured),
        at_least: at_least.into(),
        earliest: Vec::new(),
        windows: [(); 2].map(|()| Windows::new(board, division.searches)),
        ceilings_failed: false,
        // The proof calls again and again with more states, and should not get the same attempts.
        rng: Rng::with_seed(limits.states),
        states: 0,
    };
    let halted = optimizer.run(objective.first() != objective).err();
    let (route, cost) = (optimizer.best_pushes(), Some(optimizer.cost()));
    Optimized { route, states: optimizer.states, halted, cost, earliest: optimizer.earliest }
}

impl<'a> Optimizer<'a> {
    /// The methods that suit the objective and fit in memory.
    fn turns(&self, has_ties: bool) -> Vec<Turn> {
        let shares = [
            (Method::Anneal, false, 20),
            (Method::Windows, false, 7),
            (Method::Restart, false, 13),
            (Method::Anneal, true, 12),
            (Method::Windows, true, 4),
        ];
        let suits = |&(method, breaks_ties, _): &(Method, bool, u64)| {
            (has_ties || !breaks_ties) && (method == Method::Windows || self.division.runs > 0)
        };
        let turn = |(method, breaks_ties, share)| {
            let due = if method == Method::Restart { RESTART_DELAY * 1000 / share } else { 0 };
            Turn { method, breaks_ties, share, due, spent: 0 }
        };
        shares.into_iter().filter(suits).map(turn).collect()
    }

    fn best_pushes(&self) -> Vec<Push> {
        self.pool.best().iter().map(|step| step.push).collect()
    }

    fn cost(&self) -> u32 {
        u32::try_from(self.pool.rank().0).unwrap_or(u32::MAX)
    }

    fn run(&mut self, has_ties: bool) -> Result<(), Halt> {
        let (mut turns, mut least) = (self.turns(has_ties), None);
        self.earliest = self.best_pushes();
        self.job.control.check()?;
        if self.pool.lines().len() > 1 {
            let prices = if has_ties { self.job.prices.with_ties() } else { self.job.prices };
            self.merge(prices, 1000 * self.pool.best().len() as u64, &[]);
        }
        loop {
            let before = (self.states, self.pool.rank());
            let cost = self.cost();
            if least.replace(cost) != Some(cost) {
                self.earliest = self.best_pushes();
            }
            self.job.control.publish(|progress| progress.best = Some(cost));
            self.job.control.check()?;
            if !has_ties && cost <= self.job.control.late_bound() {
                return Ok(());
            } else if before.1.0 <= self.at_least {
                turns.retain(|turn| turn.breaks_ties);
            }
            let has_work = self.states < self.job.limits.states && !self.pool.best().is_empty();
            let Some(turn) = turns.iter_mut().min_by_key(|turn| turn.due).filter(|_| has_work)
            else {
                return Ok(());
            };
            let is_last = match turn.method {
                Method::Anneal => self.anneal(turn),
                Method::Windows => self.search_windows(turn),
                Method::Restart => self.restart(turn),
            };
            let (spent, rank) = (self.states - before.0, self.pool.rank());
            let paid = if turn.breaks_ties { rank < before.1 } else { rank.0 < before.1.0 };
            turn.due += spent.max(1) * 1000 / turn.share / if paid { REWARD } else { 1 };
            turn.spent += spent;
            if is_last {
                let breaks_ties = turn.breaks_ties;
                turns.retain(|turn| turn.breaks_ties != breaks_ties);
            }
        }
    }

    /// A job for a turn, with at most these states.
    fn job(&self, breaks_ties: bool, states: u64) -> Job<'a> {
        let prices = if breaks_ties { self.job.prices.with_ties() } else { self.job.prices };
        let states = states.min(self.job.limits.states.saturating_sub(self.states));
        Job { prices, limits: Limits { states, ..self.job.limits }, ..self.job }
    }

    fn spend(&mut self, states: u64) {
        self.states += states;
        self.job.control.publish(|progress| progress.states_expanded += states);
    }

    // Each method returns whether its turn is the last for its measure.

    /// Anneals routes of the pool side by side, and merges all that comes of it.
    fn anneal(&mut self, turn: &Turn) -> bool {
        let pushes = self.pool.best().len() as u64;
        let states = (FIRST_ANNEALING * pushes).max(turn.spent / GROWTH);
        let mut job = self.job(turn.breaks_ties, states);
        let runs = (job.limits.states / pushes / SHORTEST_RUN).clamp(1, self.division.runs as u64);
        job.limits.states = job.limits.states.div_ceil(runs);
        job.limits.memory = self.division.tables(runs as usize);
        let mut task = |run: u64| {
            let line = (!turn.breaks_ties).then(|| self.pool.choose(run == 0, &mut self.rng));
            let cooling = Cooling::draw(job, pushes, &mut self.rng);
            (line, cooling, self.rng.fork())
        };
        let tasks: Vec<_> = (0..runs).map(&mut task).collect();
        let pool = &self.pool;
        let run = |(line, cooling, rng): (Option<usize>, _, _)| {
            let route = line.map_or(pool.best(), |line| &pool.lines()[line].route);
            (line.unwrap_or(0), anneal(job, route, cooling, rng))
        };
        let results: Vec<_> = tasks.into_par_iter().with_max_len(1).map(run).collect();

        let mut annealed = Vec::new();
        for (line, (route, states)) in results {
            self.spend(states);
            self.pool.charge(line, states);
            route.iter().for_each(|route| self.pool.advance(line, route));
            annealed.extend(route);
        }
        self.merge(job.prices, states / 2, &annealed);
        false
    }

    /// Looks for a better route through the pool's routes and `others`.
    fn merge(&mut self, prices: Prices, states: u64, others: &[Vec<Reach>]) {
        let mut job = Job { prices, ..self.job(false, states) };
        job.limits.memory = self.division.tables(1);
        let lines = self.pool.lines().iter().map(|line| &line.route[..]);
        let routes: Vec<_> =
            lines.chain([self.pool.best()]).chain(others.iter().map(Vec::as_slice)).collect();
        let (route, states) = merge(job, &routes);
        self.spend(states);
        self.pool.sort();
        route.inspect(|route| self.pool.advance(0, route));
    }

    fn search_windows(&mut self, turn: &Turn) -> bool {
        let job = self.job(turn.breaks_ties, u64::MAX);
        let windows = &mut self.windows[usize::from(turn.breaks_ties)];
        let mut route = Vec::with_capacity(job.longest);
        route.extend(if turn.breaks_ties { self.pool.best() } else { &self.pool.lines()[0].route });
        let tally = windows.turn(job, &mut route, &mut self.rng);
        let is_last = tally.is_shortest || windows.is_spent(job.limits.memory);
        self.spend(tally.states);
        self.pool.advance(0, &route);
        is_last
    }

    /// Adds routes that owe nothing to the others.
    fn restart(&mut self, turn: &Turn) -> bool {
        let states = (turn.spent / RESTART_GROWTH).max(2 * SHORTEST_RESTART);
        if std::mem::take(&mut self.ceilings_failed) {
            let (route, states) = solve_afresh(self.job(false, 4 * states), &mut self.rng);
            self.states += states;
            route.into_iter().for_each(|route| self.pool.add(route));
            return false;
        }
        let mut job = self.job(false, states);
        let most = (job.limits.states / SHORTEST_RESTART).clamp(1, self.division.runs as u64);
        let runs = self.rng.u64(most.min(2)..=most);
        job.limits.states = job.limits.states.div_ceil(runs);
        job.limits.memory = self.division.tables(runs as usize);
        let counts_pushes = job.prices == Prices::PUSHES;
        let at_least = counts_pushes.then_some(self.at_least).filter(|&bound| bound > 0);
        let pushes = self.pool.best().len() as u64;
        let tasks: Vec<_> = (0..runs).map(|_| self.rng.fork()).collect();
        let run = |rng| restart(job, pushes, at_least, rng);
        let results: Vec<_> = tasks.into_par_iter().with_max_len(1).map(run).collect();

        let mut routes = Vec::new();
        for (route, states) in results {
            self.spend(states);
            routes.extend(route);
        }
        self.ceilings_failed = routes.is_empty();
        // A full pool keeps only the last.
        routes.sort_by_cached_key(|route| Reverse(job.prices.total(route)));
        routes.into_iter().for_each(|route| self.pool.add(route));
        false
    }
}
