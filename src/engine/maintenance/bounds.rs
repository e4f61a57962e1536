//! The searches in memory that can raise the lower bound past the buckets'.

use super::{allowance, boost, if_cut_short, next_due, weight};
use crate::bound::Bounds;
use crate::control::{Halt, Limits};
use crate::engine::ledger::{Ledger, Problem};
use crate::flow::{Flow, Proof};
use crate::record::turns::Due;
use crate::search::penalty::{self, Penalised};
use crate::search::probe::{self, Probed};
use crate::search::probe_log::ProbeLog;

/// The work that earns one state of the probe, and of the search for penalties.
const PROBE_SHARE: u64 = 200;
const PENALTY_SHARE: u64 = 100;
/// What one of the latter's states takes, roughly.
const PENALTY_BYTES: u64 = 250;

/// Runs a short A* in memory, unless that is not due. If it is halted, the next run goes on with it.
pub fn probe(problem: Problem, ledger: &mut Ledger, bounds: &Bounds) -> Flow<Proof> {
    let Problem { terrain, setup, control, .. } = problem;
    let (work, mut outcome) = (ledger.work(), Ok(Proof::Incomplete));
    if !ledger.is_plain() && setup.probes && work >= ledger.scheduler().due().probe {
        let (extra, ceiling) = (problem.per_rank(work / PROBE_SHARE), ledger.ceiling());
        let memory = setup.probe_memory(bounds.bytes(), work);
        let logged = ledger.probe_log().len();
        let Probed { route, at_least, expanded, halted } =
            probe::probe(terrain, bounds, extra, ceiling, memory, ledger.probe_log(), control);
        route.inspect(|pushes| ledger.offer(pushes));
        at_least.inspect(|&bound| ledger.raise_bound(bound));
        // More runs like this one would get no further than the log, so then the probe is over.
        let log = ledger.probe_log();
        let is_behind = halted == Some(Halt::TimeLimit) && logged > 0 && log.len() == logged;
        outcome = match (halted, at_least) {
            (Some(halt), _) if !log.is_full() && !is_behind => return Err(halt.into()),
            (Some(halt), _) => Err(halt.into()),
            (None, Some(_)) => Ok(Proof::Incomplete),
            (None, None) => Ok(Proof::Complete),
        };
        ledger.count_expanded(expanded);
        *ledger.probe_log() = ProbeLog::default();
    }
    // It comes again just after the tables have next grown.
    let due = ledger.scheduler_mut().due_mut();
    due.probe = due.growth.max(setup.first_growth).max(work) + 1;
    outcome
}

/// A search of groups of boxes that raises the bound on pushes, and what it may spend.
#[derive(Clone, Copy)]
pub struct Penalties {
    /// For all ranks together.
    pub states: u64,
    /// On each rank.
    pub memory: usize,
    /// Whether it goes before the optimizer, if they take turns. Runs that are too short for it would
    /// otherwise never get to that.
    pub is_first: bool,
}

impl Penalties {
    /// The search that the work so far has earned, if any.
    pub fn begin(problem: Problem, ledger: &mut Ledger, bounds: &Bounds) -> Flow<Option<Self>> {
        let (work, least) = (ledger.work(), penalty::least_work(&problem.terrain.board));
        ledger.scheduler_mut().due_mut().penalties =
            if work < least { least } else { if_cut_short(work) };
        if work < least {
            return Ok(None);
        }
        let states = work / PENALTY_SHARE * weight(problem) * boost(problem, ledger);
        let memory = allowance(problem, ledger, bounds, PENALTY_BYTES.saturating_mul(states))?;
        let were_cut = &mut ledger.scheduler_mut().due_mut().penalties_were_cut;
        *were_cut = !*were_cut;
        Ok(Some(Self { states, memory, is_first: *were_cut }))
    }

    /// Searches with one of so many parts of the states. Each rank groups the boxes in other ways.
    pub fn search(
        self,
        problem: Problem,
        ledger: &Ledger,
        bounds: &Bounds,
        parts: u64,
    ) -> Result<Penalised, Halt> {
        let limits = Limits { states: self.states / parts, memory: self.memory };
        let seed = ledger.work() + problem.ranks().rank() as u64;
        penalty::bound(problem.terrain, bounds, ledger.ceiling(), limits, seed, problem.control)
    }

    /// Raises the bound, and sets when the next search is due.
    pub fn keep(ledger: &mut Ledger, found: &Penalised) -> Proof {
        ledger.count_expanded(found.states);
        let best = ledger.best();
        assert!(
            best.is_none() || found.at_least.is_some() && found.at_least <= best,
            "a bound passes a route"
        );
        let Some(at_least) = found.at_least else { return Proof::Complete };
        ledger.raise_bound(at_least);
        let keeps_up = at_least >= ledger.scheduler().frontier_bound();
        let next = if keeps_up { next_due(ledger.work()) } else { 8 * ledger.work() };
        let due = ledger.scheduler_mut().due_mut();
        (due.penalties, due.penalties_were_cut) =
            (if found.is_final { Due::NEVER } else { next }, false);
        Proof::Incomplete
    }
}
