//! What is done between turns as a search grows: wider bands, stronger tables, other ways to raise the
//! bound, and the search for a route to prune by. Each is due at a count of work, never at a time.

mod apart;
mod bounds;
mod routes;
pub mod sharing;
mod tables;
#[cfg(test)]
mod tests;

use super::ledger::{Ledger, Problem};
use super::search::Search;
use super::setup::Setup;
use super::{rebucket, restart};
use crate::board::Metric;
use crate::bound::Bounds;
use crate::build_limits::BuildLimits;
use crate::flow::{Flow, Proof};
use crate::record::turns::Due;
use bounds::Penalties;

/// The work at which a level counts as hard, and a route is sought before the proof.
const HARD: u64 = 3_000_000;
/// New bounds that leave this power of e less work are better served by beginning again, unless
/// there is little to rebucket.
const RESTART_GAIN: f64 = 2.0;
const RESTART_WORK: u64 = 80_000;
/// While the buckets would need this power of e more work to matter, the other searches get `BOOST`
/// times their share. That ends at a work of some minutes, by when they have had their chance.
const HOPELESS_MOVES: f64 = 8.0;
const HOPELESS_PUSHES: f64 = 3.0;
const BOOST: u64 = 6;
const BOOSTED_WORK: u64 = 1 << 25;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Maintenance {
    /// The buckets are too many.
    WidenBands,
    /// A beam search follows it.
    GrowTables,
    Probe,
    Penalties,
    /// The *incumbent* is the best route so far.
    SeekIncumbent,
}

/// The first task that is due, when the fullest rank has so many buckets.
pub fn due<const N: usize>(search: &Search<N>, buckets: usize) -> Option<Maintenance> {
    let (ledger, problem) = (&search.ledger, search.problem);
    if ledger.is_plain() {
        return None;
    } else if buckets > tables::most_buckets(problem.setup, ledger)
        && rebucket::can_widen_bands(search)
    {
        return Some(Maintenance::WidenBands);
    }
    let (due, first) = (ledger.scheduler().due(), problem.setup.first_growth);
    let hard = HARD / weight(problem) / if penalises(problem) { boost(problem, ledger) } else { 1 };
    let incumbent_search = due.incumbent_search.max(hard);
    // The search for an incumbent takes the penalties along.
    let joins = ledger.has_route() && is_near(incumbent_search, ledger.work());
    let tasks = [
        (Maintenance::GrowTables, due.growth.max(first)),
        (Maintenance::Probe, if ledger.seeks_only_ties() { Due::NEVER } else { due.probe }),
        (
            if joins { Maintenance::SeekIncumbent } else { Maintenance::Penalties },
            penalties_due(problem, ledger),
        ),
        (Maintenance::SeekIncumbent, incumbent_search),
    ];
    // That the end is near is only a guess, so it puts a task off and does not rule it out.
    let patience = if ledger.has_route() && ledger.distance() < 0.8 { 2 } else { 1 };
    tasks.into_iter().find_map(|(task, due)| {
        (due < Due::NEVER && ledger.work() >= patience * due).then_some(task)
    })
}

fn penalises(problem: Problem) -> bool {
    problem.terrain.metric == Metric::Pushes && problem.setup.probes
}

/// The work at which the penalties are due. Like the probe, they only raise the lower bound.
fn penalties_due(problem: Problem, ledger: &Ledger) -> u64 {
    let due = ledger.scheduler().due().penalties.max(problem.setup.first_growth);
    if penalises(problem) && !ledger.seeks_only_ties() { due } else { Due::NEVER }
}

/// When the penalties and the search for an incumbent come again. Both keep this pace, to stay together.
fn next_due(work: u64) -> u64 {
    work / 2 * 5
}

/// Whether a task is due within half of that step.
fn is_near(due: u64, work: u64) -> bool {
    due <= work / 5 * 8
}

/// Runs the probe, and shares what it has shown.
pub fn shared_probe(problem: Problem, ledger: &mut Ledger, bounds: &Bounds) -> Flow<Proof> {
    let outcome = bounds::probe(problem, ledger, bounds);
    sharing::results(problem, ledger, outcome)
}

pub fn perform<'a, const N: usize>(
    task: Maintenance,
    search: &mut Search<'a, N>,
    bounds: &mut Bounds<'a>,
    limits: BuildLimits,
) -> Flow<Proof> {
    let problem = search.problem;
    match task {
        Maintenance::WidenBands => {
            problem.give_up_if_easy()?;
            rebucket::widen_bands(search);
        }
        Maintenance::GrowTables => {
            // A growth that is cut short leaves tables that must not be stored.
            let was_unsaved = std::mem::take(&mut search.has_unsaved_tables);
            let gain = tables::grow(problem, &mut search.ledger, bounds, limits)?;
            search.has_unsaved_tables =
                was_unsaved || bounds.config() != search.ledger.bound_config();
            let (buckets, fingerprint) = (search.bucket_count()?, bounds.fingerprint());
            let band_bits =
                tables::choose_band_bits(problem, &search.ledger, fingerprint, buckets)?;
            search.ledger.set_bound_config(bounds.config());
            rebucket::adopt(search, fingerprint, band_bits);
            if gain > RESTART_GAIN && search.ledger.work() >= RESTART_WORK {
                restart::under_new_bounds(search, bounds)?;
            }
            // A better route spares the rebucketing many states.
            routes::beam(problem, &mut search.ledger, bounds, limits.parallel)?;
        }
        Maintenance::Probe => return shared_probe(problem, &mut search.ledger, bounds),
        Maintenance::Penalties => {
            let penalties = Penalties::begin(problem, &mut search.ledger, bounds)?;
            return apart::run(problem, &mut search.ledger, bounds, penalties, 0, false);
        }
        Maintenance::SeekIncumbent => {
            problem.give_up_if_easy()?;
            let work = search.ledger.work();
            let due = &mut search.ledger.scheduler_mut().due_mut().incumbent_search;
            let is_first = std::mem::replace(due, if_cut_short(work)) == 0;
            if search.frontier.is_on_disk() {
                search.checkpoint()?;
            }
            return routes::seek_incumbent(
                problem,
                &mut search.ledger,
                bounds,
                is_first,
                limits.parallel,
            );
        }
    }
    Ok(Proof::Incomplete)
}

/// When a task that cannot be resumed is next due, should it be cut short now. The proof gets on a
/// little first, so that runs which are all shorter than the task still get somewhere.
fn if_cut_short(work: u64) -> u64 {
    work + work / 4
}

/// The memory for a search that wants so many bytes. Early on it gets no more than an easy search has,
/// so that it goes the same way in one.
fn allowance(problem: Problem, ledger: &Ledger, bounds: &Bounds, wanted: u64) -> Flow<usize> {
    let is_early = ledger.work() <= Setup::EASY_WORK;
    if !is_early {
        problem.give_up_if_easy()?;
    }
    Ok(problem.setup.probe_memory(bounds.bytes(), if is_early { 0 } else { wanted }))
}

/// How many times longer than usual a unit of work takes, roughly: each box adds to it.
fn weight(problem: Problem) -> u64 {
    (problem.terrain.board.boxes().len() as u64 / 4).clamp(1, 5)
}

fn boost(problem: Problem, ledger: &Ledger) -> u64 {
    let far =
        if problem.terrain.metric == Metric::Moves { HOPELESS_MOVES } else { HOPELESS_PUSHES };
    let hopeless = ledger.distance() > far && ledger.work() < BOOSTED_WORK;
    if hopeless { BOOST } else { 1 }
}
