//! What is done between turns as a search grows: wider bands, stronger tables, the probe, and the
//! search for a route to prune by. Each is due at a count of work, never at a time.

use super::ledger::{Ledger, Problem};
use super::rebucket::{self, MOST_BAND_BITS};
use super::search::Search;
use crate::board::{Metric, SearchDirection, Terrain};
use crate::bound::{self, Bounds, Forecast};
use crate::build_limits::BuildLimits;
use crate::search::control::{Halt, Limits};
use crate::search::flow::{Flow, Proof};
use crate::search::probe::{self, Probed};
use crate::search::probe_log::ProbeLog;
use crate::search::setup::Setup;

/// The work at which a level counts as hard, and a route is sought before the proof.
const HARD: u64 = 3_000_000;
/// The work that earns one state of the probe, of the quick search and of the optimizer.
const PROBE_SHARE: u64 = 200;
const FIND_SHARE: u64 = 16;
const SHORTEN_SHARE: u64 = 100;
/// The bound on pushes is often exact, and then a route that meets it is the whole proof.
const SHORTEN_PUSHES_SHARE: u64 = 12;
/// Bands are widened until the mean bucket stands for this much work, or the work grows by this
/// share across one band.
const FULL_BUCKET: f64 = 70.0;
const WIDEST_GROWTH: f64 = 0.25;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Maintenance {
    /// The buckets are too many.
    WidenBands,
    GrowTables,
    Probe,
    /// The *incumbent* is the best route so far.
    SeekIncumbent,
}

/// The first task that is due.
pub fn due<const N: usize>(search: &Search<N>) -> Option<Maintenance> {
    let (ledger, problem) = (&search.ledger, search.problem);
    if ledger.is_plain() {
        return None;
    } else if search.frontier.bucket_count() > most_buckets(problem.setup, ledger)
        && rebucket::can_widen_bands(search)
    {
        return Some(Maintenance::WidenBands);
    }
    let due = ledger.scheduler().due();
    let tasks = [
        (Maintenance::GrowTables, due.growth.max(problem.setup.first_growth)),
        (Maintenance::Probe, due.probe),
        (Maintenance::SeekIncumbent, due.incumbent_search.max(HARD / weight(problem.terrain))),
    ];
    // That the end is near is only a guess, so it puts a task off and does not rule it out.
    let patience = if is_nearly_done(ledger) { 2 } else { 1 };
    tasks.into_iter().find_map(|(task, due)| (ledger.work() >= patience * due).then_some(task))
}

pub fn perform<const N: usize>(
    task: Maintenance,
    search: &mut Search<N>,
    bounds: &mut Bounds,
    limits: BuildLimits,
) -> Flow<Proof> {
    let problem = search.problem;
    match task {
        Maintenance::WidenBands => {
            problem.give_up_if_easy()?;
            rebucket::widen_bands(search);
        }
        Maintenance::GrowTables => {
            grow_tables(problem, &mut search.ledger, bounds, limits)?;
            let band_bits =
                choose_band_bits(problem, &search.ledger, bounds, search.frontier.bucket_count())?;
            rebucket::adopt(search, bounds, band_bits);
        }
        Maintenance::Probe => return probe(problem, &mut search.ledger, bounds),
        Maintenance::SeekIncumbent => {
            problem.give_up_if_easy()?;
            // This search cannot be resumed. If it is cut short, the proof gets on a little before
            // the next one, so that runs which are all shorter than it still get somewhere.
            let work = search.ledger.work();
            search.ledger.scheduler_mut().due_mut().incumbent_search = work + work / 4;
            if search.frontier.dir().is_some_and(|dir| dir.is_locked()) {
                search.checkpoint()?;
            }
            return seek_incumbent(problem, &mut search.ledger, bounds);
        }
    }
    Ok(Proof::Incomplete)
}

fn grow_tables(
    problem: Problem,
    ledger: &mut Ledger,
    bounds: &mut Bounds,
    mut limits: BuildLimits,
) -> Flow {
    let (work, scheduler) = (ledger.work(), ledger.scheduler_mut());
    if work <= Setup::EASY_WORK {
        limits.memory = limits.memory.min(Setup::EASY_TABLES);
    } else {
        problem.give_up_if_easy()?;
    }
    let [forward, backward]: [Vec<_>; 2] = SearchDirection::BOTH
        .map(|direction| scheduler.samples(direction).states().cloned().collect());
    let forecast = Forecast { work, slope: scheduler.slope(), samples: [&forward, &backward] };
    bound::grow(bounds, forecast, limits);
    problem.control.check()?;
    scheduler.due_mut().growth = 2 * work;
    scheduler.age_samples();
    Ok(())
}

/// The width of the bands, which can change when new bounds make every bucket stale anyway. Tiny
/// buckets cost more to keep than to search, but a wide band hides a share of the work that grows with
/// the slope.
fn choose_band_bits(
    problem: Problem,
    ledger: &Ledger,
    bounds: &Bounds,
    buckets: usize,
) -> Flow<u32> {
    let (scheduler, old) = (ledger.scheduler(), ledger.scheduler().band_bits());
    if bounds.fingerprint() == scheduler.fingerprint() {
        return Ok(old);
    }
    let buckets_at = |bits: u32| buckets as f64 * 2_f64.powi(old as i32 - bits as i32);
    let suits = |&bits: &u32| {
        buckets_at(bits) * FULL_BUCKET <= scheduler.work() as f64
            || scheduler.slope() * f64::from(2 << bits) > WIDEST_GROWTH
    };
    let mut bits = (0..MOST_BAND_BITS).find(suits).unwrap_or(old);
    while bits < old && 2.0 * buckets_at(bits) > most_buckets(problem.setup, ledger) as f64 {
        // More memory might have allowed it.
        problem.give_up_if_easy()?;
        bits += 1;
    }
    Ok(bits)
}

/// Runs a short A* in memory, unless that is not due. If it is halted, the next run goes on with it.
pub fn probe(problem: Problem, ledger: &mut Ledger, bounds: &Bounds) -> Flow<Proof> {
    let Problem { terrain, setup, control, .. } = problem;
    let (work, mut outcome) = (ledger.work(), Ok(Proof::Incomplete));
    if !ledger.is_plain() && setup.probes && work >= ledger.scheduler().due().probe {
        let (extra, ceiling) = (work / PROBE_SHARE, ledger.ceiling());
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

/// Finds a route if there is none yet, and shortens the best.
fn seek_incumbent(problem: Problem, ledger: &mut Ledger, bounds: &Bounds) -> Flow<Proof> {
    let (work, memory) = (ledger.work(), problem.setup.spare_memory(bounds.bytes()));
    let earned = work * weight(problem.terrain);
    if !ledger.has_route()
        && ledger.incumbent_search().find(Limits { states: earned / FIND_SHARE, memory }).1?
            == Proof::Complete
    {
        return Ok(Proof::Complete);
    }
    let share = match problem.terrain.metric {
        Metric::Moves => SHORTEN_SHARE,
        Metric::Pushes => SHORTEN_PUSHES_SHARE,
    };
    ledger.incumbent_search().optimize(Limits { states: earned / share, memory }).1?;
    ledger.scheduler_mut().due_mut().incumbent_search = work / 2 * 5;
    Ok(Proof::Incomplete)
}

/// How many times longer than usual a unit of work takes, roughly: each box adds to it.
fn weight(terrain: &Terrain) -> u64 {
    (terrain.board.boxes().len() as u64 / 4).clamp(1, 5)
}

/// A short search keeps to few buckets even in much memory, so that it can go on in little.
fn most_buckets(setup: &Setup, ledger: &Ledger) -> usize {
    setup.most_buckets.min(20_000 + ledger.work() as usize / 5000)
}

/// Whether the work that is left looks too small to repay anything but searching.
fn is_nearly_done(ledger: &Ledger) -> bool {
    ledger.gap().is_some_and(|gap| f64::from(gap) * ledger.scheduler().slope() < 0.8)
}
