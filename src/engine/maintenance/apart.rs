//! The optimizer and the search for penalties. Neither divides well, and neither needs the other's
//! result, so they run side by side: on two threads, or each on half of the ranks.

use super::bounds::Penalties;
use super::sharing;
use crate::board::Push;
use crate::bound::Bounds;
use crate::control::Limits;
use crate::engine::ledger::{Ledger, Problem};
use crate::flow::{Flow, Proof};
use crate::search::optimize::{Optimized, optimize};
use crate::search::penalty::Penalised;

/// The optimizer needs this much memory to run beside the penalties on one machine.
const OPTIMIZER_BYTES: usize = 48 << 20;
/// It tries new routes only after some states, so no rank gets fewer than these unless all do.
const LEAST_STATES: u64 = 400_000;
/// More states than any run of it has the time for.
const ENDLESS: u64 = 1 << 50;

/// Runs the penalties, the optimizer with so many states, or both.
pub fn run(
    problem: Problem,
    ledger: &mut Ledger,
    bounds: &Bounds,
    penalties: Option<Penalties>,
    states: u64,
    parallel: bool,
) -> Flow<Proof> {
    let route = ledger.incumbent_search().best_pushes();
    let memory = problem.setup.spare_memory(bounds.bytes());
    let tasks = Tasks { problem, ledger, bounds, penalties, route, memory };
    let (penalised, optimized) = if problem.ranks().is_alone() {
        tasks.alone(states, parallel)
    } else {
        tasks.race(states)?
    };
    optimized.iter().for_each(|optimized| ledger.offer(&optimized.route));
    let proof = penalised.map_or(Proof::Incomplete, |found| Penalties::keep(ledger, &found));
    let outcome = if proof == Proof::Complete { Ok(()) } else { problem.control.check() };
    sharing::results(problem, ledger, outcome.map(|()| proof).map_err(Into::into))
}

struct Tasks<'a> {
    problem: Problem<'a>,
    ledger: &'a Ledger<'a>,
    bounds: &'a Bounds<'a>,
    penalties: Option<Penalties>,
    route: Option<Vec<Push>>,
    /// For both together.
    memory: usize,
}

type Results = (Option<Penalised>, Option<Optimized>);

impl Tasks<'_> {
    /// The result does not depend on which ends first. If one closes the gap alone, the other's result is
    /// dropped. If they close it together, all that the optimizer found after that is.
    fn alone(&self, states: u64, parallel: bool) -> Results {
        let (control, old) = (self.problem.control, self.ledger.lower_bound());
        // Side by side, the penalties get at most three quarters of the memory.
        let part =
            self.penalties.map(|it| Penalties { memory: it.memory.min(self.memory / 4 * 3), ..it });
        let rest = self.memory - part.map_or(0, |it| it.memory);
        let both_fit = part.is_some() && rest >= OPTIMIZER_BYTES;
        let (penalties, memory) =
            if both_fit { (part, rest) } else { (self.penalties, self.memory) };
        let penalise = || {
            let penalised = self.penalise(penalties, 1);
            self.proves(penalised.as_ref()).then(|| control.call_off());
            penalised
        };
        let optimize = || {
            let optimized = self.optimize(None, Limits { states, memory });
            meets(optimized.as_ref(), old).then(|| control.call_off());
            optimized
        };
        let (penalised, optimized) = control.until_called_off(|| {
            if both_fit && parallel {
                rayon::join(penalise, optimize)
            } else if penalties.is_some_and(|it| it.is_first) {
                (penalise(), optimize())
            } else {
                let optimized = optimize();
                (penalise(), optimized)
            }
        });
        if self.proves(penalised.as_ref()) {
            (penalised, None)
        } else if meets(optimized.as_ref(), old) {
            (None, optimized)
        } else if meets(optimized.as_ref(), control.late_bound()) && !self.ledger.keeps_ties() {
            (penalised, optimized.map(|it| Optimized { route: it.earliest.clone(), ..it }))
        } else {
            (penalised, optimized)
        }
    }

    /// A rank that has done its share optimizes until all have.
    fn race(&self, states: u64) -> Flow<Results> {
        let (ranks, control, memory) = (self.problem.ranks(), self.problem.control, self.memory);
        let (rank, size) = (ranks.rank() as u64, ranks.size() as u64);
        let (mut penalised, mut optimized) = (None, None);
        let optimizers = if self.penalties.is_some() { size / 2 } else { size };
        let share = |share_done: &dyn Fn(u32)| {
            if self.penalties.is_some() && (rank % 2 == 0 || self.route.is_none()) {
                penalised = self.penalise(self.penalties, size / 2);
            } else if states > 0 {
                // The count of states is also the optimizer's seed.
                let states = (states / optimizers).max(states.min(LEAST_STATES)) + rank;
                optimized = self.optimize(None, Limits { states, memory });
            }
            share_done(control.late_bound());
            let wins = |optimized: Option<&Optimized>| {
                let bound = self.ledger.lower_bound().max(control.late_bound());
                self.proves(penalised.as_ref()) || meets(optimized, bound)
            };
            if !wins(optimized.as_ref()) {
                let states = ENDLESS + self.ledger.work() * size + rank;
                optimized = self.optimize(optimized.as_ref(), Limits { states, memory });
            }
            wins(optimized.as_ref())
        };
        let (hear, call_off) = (|bound| control.raise_late_bound(bound), || control.call_off());
        control.until_called_off(|| ranks.race(&hear, &call_off, share))?;
        Ok((penalised, optimized))
    }

    /// Searches for penalties with one part of their states. `None` if that is cut short.
    fn penalise(&self, penalties: Option<Penalties>, parts: u64) -> Option<Penalised> {
        let Problem { terrain, control, .. } = self.problem;
        let found = penalties?.search(self.problem, self.ledger, self.bounds, parts).ok()?;
        found.at_least.inspect(|&bound| control.raise_late_bound(terrain.round_up(bound)));
        Some(found)
    }

    /// Begins with the best route, or with an earlier result.
    fn optimize(&self, earlier: Option<&Optimized>, limits: Limits) -> Option<Optimized> {
        let route =
            earlier.map(|it| &it.route).or(self.route.as_ref()).filter(|_| limits.states > 0);
        let (Problem { terrain, control, .. }, ledger) = (self.problem, self.ledger);
        let (objective, at_least) = (ledger.objective(), ledger.lower_bound());
        Some(optimize(&terrain.board, vec![route?.clone()], objective, at_least, limits, control))
    }

    fn proves(&self, penalised: Option<&Penalised>) -> bool {
        let passes = |at_least| i64::from(at_least) > self.ledger.ceiling();
        penalised.is_some_and(|found| found.at_least.is_none_or(passes))
    }
}

fn meets(optimized: Option<&Optimized>, bound: u32) -> bool {
    optimized.and_then(|optimized| optimized.cost).is_some_and(|cost| cost <= bound)
}
