//! The optimizer: several ways to shorten a route, which take turns. The `README.md` here explains it.

mod anneal;
mod edits;
mod exact;
mod job;
mod legs;
mod lone;
mod memory;
mod merge;
mod planner;
mod pool;
mod prices;
mod restart;
#[cfg(test)]
mod tests;
mod vicinity;
mod windows;

use std::cmp::Reverse;
use std::io::{Read, Write};

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::quick;
use super::{Findings, SideSearch, Snapshot, Start, Turn};
use crate::board::{Metric, Reach};
use crate::parallel;
use crate::table::snapshot::{put, take};
use anneal::{Cooling, anneal};
use job::{Job, Limits};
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
/// Later a round of annealing gets the states of all before it, divided by the first of these. It is split into
/// runs only if each then has the second's states for each push. Moves do better with few long runs.
const ROUNDS_FOR_PUSHES: (u64, u64) = (12, 100);
const ROUNDS_FOR_MOVES: (u64, u64) = (3, 1000);
/// The same two for restarts. The shortest run is in states.
const RESTART_GROWTH: u64 = 6;
const SHORTEST_RESTART: u64 = 50_000;
/// The most states of one turn, since a checkpoint waits for it.
const LONGEST_TURN: u64 = 2_000_000;
/// A turn that shortens the route counts this many times less against its method's share.
const REWARD: u64 = 4;
/// Restarts begin as if they had spent these states, so that a brief call is all for the given routes.
const RESTART_DELAY: u64 = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Method {
    Anneal,
    Windows,
    Restart,
}

/// A method, and its claim on the states.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct MethodTurn {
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
    turns: Vec<MethodTurn>,
    /// For the first measure, and for its ties.
    windows: [Windows; 2],
    /// Whether the last turn of restarts was under ceilings, and found no route.
    ceilings_failed: bool,
    rng: Rng,
    states: u64,
}

/// The states of earlier runs, and what each method and each kind of vicinity has had of them.
type Past = (u64, Vec<MethodTurn>, [Windows; 2]);

/// The optimizer before its first turn, which tells it the best route.
struct Waiting<'a> {
    job: Job<'a>,
    has_ties: bool,
    others: Vec<Vec<Reach>>,
    /// The states of earlier runs, so that this one makes other attempts.
    earlier: u64,
    seed: u32,
    past: Option<Past>,
    optimizer: Option<Optimizer<'a>>,
    /// It is promising while it gains a fiftieth for each half again of its states. These are its gain since
    /// the last such, and its states then.
    gain: u64,
    promised_at: u64,
}

pub fn start<'a>(start: Start<'a, '_>) -> Option<Box<dyn SideSearch + 'a>> {
    let Start { terrain, memory, go_on, seed, .. } = start;
    let prices = if terrain.metric == Metric::Pushes { Prices::PUSHES } else { Prices::MOVES };
    let limits = Limits { states: u64::MAX, memory };
    Some(Box::new(Waiting {
        job: Job { geometry: start.geometry(), go_on, prices, limits, longest: 0 },
        has_ties: start.objective.has_second(),
        others: start.routes.iter().map(|route| terrain.board.steps(route)).collect(),
        earlier: start.recall(),
        seed,
        past: None,
        optimizer: None,
        gain: 0,
        promised_at: 0,
    }))
}

impl SideSearch for Waiting<'_> {
    fn advance(&mut self, turn: &Turn) -> Findings {
        let (best, is_first) = (turn.best.unwrap_or_default(), self.optimizer.is_none());
        if is_first {
            let mut routes = self.others.clone();
            routes.insert(0, self.job.geometry.board.steps(best));
            let rng = Rng::with_seed(self.earlier ^ u64::from(self.seed) << 48);
            self.optimizer = Optimizer::new(self.job, routes, self.has_ties, rng);
        }
        let Some(optimizer) = &mut self.optimizer else {
            return Findings { is_over: (self.job.go_on)(), ..Findings::default() };
        };
        self.others = Vec::new();
        self.past.take().into_iter().for_each(|past| optimizer.follow(past));
        let (before, rank) = (optimizer.states, optimizer.pool.rank());
        if turn.ceiling + 2 < rank.0 as i64 {
            optimizer.adopt(self.job.geometry.board.steps(best));
        }
        let cost = optimizer.pool.rank().0;
        optimizer.at_least = turn.lower_bound.into();
        let is_over = optimizer.run(before + turn.effort.div_ceil(quick::STATE_EFFORT));
        let pushes = || optimizer.pool.best().iter().map(|step| step.push).collect();
        let route = (is_first || optimizer.pool.rank() < rank).then(pushes);
        let expanded = optimizer.states - before;
        self.gain += cost - optimizer.pool.rank().0;
        if self.gain * 50 >= cost {
            (self.gain, self.promised_at) = (0, optimizer.states);
        }
        let is_promising = optimizer.states < self.promised_at / 2 * 3 + 50 * cost;
        Findings {
            route,
            effort: quick::STATE_EFFORT * expanded,
            expanded,
            is_promising,
            is_over,
            ..Findings::default()
        }
    }

    fn memo(&self) -> Value {
        self.earlier.wrapping_add(self.optimizer.as_ref().map_or(0, |it| it.states)).into()
    }

    fn snapshot(&mut self) -> Option<&mut dyn Snapshot> {
        Some(self)
    }
}

/// The pool but for its first route, whose place the best takes, and the past.
impl Snapshot for Waiting<'_> {
    fn save(&self, mut to: &mut dyn Write) -> postcard::Result<()> {
        let promise = (self.gain, self.promised_at);
        let Some(Optimizer { pool, states, turns, windows, .. }) = &self.optimizer else {
            return put(&(promise, &self.others, &self.past), &mut to);
        };
        let others = Vec::from_iter(pool.lines()[1..].iter().map(|line| &line.route));
        put(&(promise, others, Some((states, turns, windows))), &mut to)
    }

    fn load(&mut self, mut from: &mut dyn Read) -> postcard::Result<()> {
        ((self.gain, self.promised_at), self.others, self.past) = take(&mut from)?;
        Ok(())
    }
}

impl<'a> Optimizer<'a> {
    /// The first of the routes is the best. `None` if it does not fit in the job's memory, or is halted.
    fn new(job: Job<'a>, mut routes: Vec<Vec<Reach>>, has_ties: bool, rng: Rng) -> Option<Self> {
        let board = job.geometry.board;
        let division = Division::new(board, &routes, job.limits.memory)?;
        let limits = Limits { memory: division.searches, ..job.limits };
        let job = Job { limits, longest: division.longest, ..job };
        routes.truncate(division.routes);
        let pushes = |route: Vec<Reach>| Vec::from_iter(route.iter().map(|step| step.push));
        let routes = routes.into_iter().map(|route| job.measure(&pushes(route)));
        let mut optimizer = Self {
            job,
            division,
            pool: Pool::new(job.prices, division.routes, routes.collect::<Option<_>>()?),
            at_least: 0,
            turns: Vec::new(),
            windows: [(); 2].map(|()| Windows::new(board, division.searches)),
            ceilings_failed: false,
            rng,
            states: 0,
        };
        optimizer.turns = optimizer.turns(has_ties);
        if optimizer.pool.lines().len() > 1 {
            let prices = if has_ties { job.prices.with_ties() } else { job.prices };
            optimizer.merge(prices, 1000 * optimizer.pool.best().len() as u64, &[]);
        }
        Some(optimizer)
    }

    /// Goes on from earlier runs, whose shares count if the same methods fit.
    fn follow(&mut self, (states, turns, windows): Past) {
        let kind = |turn: &MethodTurn| (turn.method, turn.breaks_ties);
        if turns.iter().map(kind).eq(self.turns.iter().map(kind)) {
            self.turns = turns;
        }
        self.states += states;
        self.windows.iter_mut().zip(windows).for_each(|(own, earlier)| own.follow(earlier));
    }

    /// Takes a better route that another search has found.
    fn adopt(&mut self, route: Vec<Reach>) {
        if route.len() <= self.job.longest {
            self.pool.advance(0, &route);
        }
    }

    /// The methods that suit the objective and fit in memory.
    fn turns(&self, has_ties: bool) -> Vec<MethodTurn> {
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
            MethodTurn { method, breaks_ties, share, due, spent: 0 }
        };
        shares.into_iter().filter(suits).map(turn).collect()
    }

    /// Works until its count of states is `until`. Returns whether it has nothing left to try.
    fn run(&mut self, until: u64) -> bool {
        while self.states < until && (self.job.go_on)() {
            let before = (self.states, self.pool.rank());
            if before.1.0 <= self.at_least {
                self.turns.retain(|turn| turn.breaks_ties);
            }
            let next = (0..self.turns.len()).min_by_key(|&at| self.turns[at].due);
            let Some(next) = next.filter(|_| !self.pool.best().is_empty()) else { return true };
            let turn = self.turns[next];
            let is_last = match turn.method {
                Method::Anneal => self.anneal(turn),
                Method::Windows => self.search_windows(turn),
                Method::Restart => self.restart(turn),
            };
            let (spent, rank) = (self.states - before.0, self.pool.rank());
            let paid = if turn.breaks_ties { rank < before.1 } else { rank.0 < before.1.0 };
            self.turns[next].due +=
                spent.max(1) * 1000 / turn.share / if paid { REWARD } else { 1 };
            self.turns[next].spent += spent;
            if is_last {
                self.turns.retain(|other| other.breaks_ties != turn.breaks_ties);
            }
        }
        false
    }

    /// A job for a turn, with at most these states.
    fn job(&self, breaks_ties: bool, states: u64) -> Job<'a> {
        let prices = if breaks_ties { self.job.prices.with_ties() } else { self.job.prices };
        let states = states.min(LONGEST_TURN);
        Job { prices, limits: Limits { states, ..self.job.limits }, ..self.job }
    }

    // Each method returns whether its turn is the last for its measure.

    /// Anneals routes of the pool side by side, and merges all that comes of it.
    fn anneal(&mut self, turn: MethodTurn) -> bool {
        let pushes = self.pool.best().len() as u64;
        let (growth, shortest) =
            if self.job.prices == Prices::PUSHES { ROUNDS_FOR_PUSHES } else { ROUNDS_FOR_MOVES };
        let states = (FIRST_ANNEALING * pushes).max(turn.spent / growth);
        let mut job = self.job(turn.breaks_ties, states);
        let runs = (job.limits.states / pushes / shortest).clamp(1, self.division.runs as u64);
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
        let results: Vec<_> = parallel::map(tasks, run);

        let mut annealed = Vec::new();
        for (line, (route, states)) in results {
            self.states += states;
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
        self.states += states;
        self.pool.sort();
        route.inspect(|route| self.pool.advance(0, route));
    }

    fn search_windows(&mut self, turn: MethodTurn) -> bool {
        let job = self.job(turn.breaks_ties, u64::MAX);
        let windows = &mut self.windows[usize::from(turn.breaks_ties)];
        let mut route = Vec::with_capacity(job.longest);
        route.extend(if turn.breaks_ties { self.pool.best() } else { &self.pool.lines()[0].route });
        let tally = windows.turn(job, &mut route, &mut self.rng);
        let is_last = tally.is_shortest || windows.is_spent(job.limits.memory);
        self.states += tally.states;
        self.pool.advance(0, &route);
        is_last
    }

    /// Adds routes that owe nothing to the others.
    fn restart(&mut self, turn: MethodTurn) -> bool {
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
        let results: Vec<_> = parallel::map(tasks, run);

        let mut routes = Vec::new();
        for (route, states) in results {
            self.states += states;
            routes.extend(route);
        }
        self.ceilings_failed = routes.is_empty();
        // A full pool keeps only the last.
        routes.sort_by_cached_key(|route| Reverse(job.prices.total(route)));
        routes.into_iter().for_each(|route| self.pool.add(route));
        false
    }
}
