//! The search that proves: from both ends, bucket by bucket, with delayed duplicate detection.
//!
//! It is BAE* (Sadhukhan) in the manner of External A* (Edelkamp). With no bounds and one direction it
//! is breadth-first search. `docs/proof.md` gives the whole argument, and [`run`] its steps.
//!
//! With several ranks, all take these steps together, each on the states that it owns. They have the
//! same ledger, because whatever it learns from the frontier is first gathered from all.

mod bucket;
mod bucket_writer;
mod exchange;
mod expand;
mod expander;
mod frontier;
mod ledger;
mod maintenance;
mod meet;
mod parted;
mod rebucket;
mod regroup;
mod restart;
mod search;
pub mod setup;
mod successors;
mod table_file;
mod ties;
mod trace;

pub use ledger::Problem;

use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Keys, Shape};
use crate::bound::Bounds;
use crate::build_limits::BuildLimits;
use crate::flow::{Break, Flow};
use crate::record::Record;
use crate::record::report::Progress;
use crate::store::{Directory, Result};
use bucket::List;
use frontier::Frontier;
use ledger::Ledger;
use parted::Parted;
use search::Search;

/// The search may be left at any pause, and goes on from there when this is called again.
fn run<'a, const N: usize>(
    search: &mut Search<'a, N>,
    bounds: &mut Bounds<'a>,
    limits: BuildLimits,
) -> Flow {
    if search.ledger.sweep().is_some() {
        return ties::choose(search, bounds);
    }
    // 0. Try a short A* in memory, and then store the first states of each direction.
    if !search.ledger.scheduler().has_begun() {
        let proof = maintenance::shared_probe(search.problem, &mut search.ledger, bounds)?;
        if search.ledger.is_settled_by(proof) {
            return Ok(());
        }
        expand::first_states(search, bounds)?;
    }
    loop {
        search.save_tables(bounds)?;
        // 1. If the bounds or the bands have changed, move every state to its new bucket.
        rebucket::stale_buckets(search, bounds)?;
        if let Some(window) = search.ledger.scheduler().window() {
            // 2. Expand one direction's open buckets, up to a priority.
            expand::window(search, bounds)?;
            // 3. Look for their states in the other direction. A match is a route.
            meet::window(search)?;
            trace::meeting(search, bounds)?;
            let least_open = search.least_open_priority(window.direction)?;
            search.ledger.scheduler_mut().close_window(least_open);
        }
        // 4. Stop when no route can be cheaper than the best. If only the aspiration has been ruled
        //    out, begin again under a higher one. With a second measure, stop when no other route can
        //    be as cheap, and choose among those that are.
        let least = raise_bound(search)?;
        let is_proved = i64::from(search.ledger.lower_bound()) > search.ledger.dearest_kept();
        if is_proved || least.is_none() && search.ledger.aspired().is_none() {
            return ties::choose(search, bounds);
        }
        let Some(least) = least else {
            restart::under_higher_aspiration(search, bounds)?;
            continue;
        };
        restart::aspire(search.problem, &mut search.ledger);
        discard_hopeless(search, least);
        // 5. Do what maintenance is due. When none is, choose the next window.
        if let Some(task) = maintenance::due(search, search.bucket_count()?) {
            let proof = maintenance::perform(task, search, bounds, limits)?;
            if search.ledger.is_settled_by(proof) {
                return Ok(());
            }
        } else {
            open_window(&mut search.ledger, least);
        }
        search.pause()?;
    }
}

/// Proves what the least open priorities allow. Returns them, or `None` if there is no route left to
/// find under the filter's ceiling.
fn raise_bound<const N: usize>(search: &mut Search<N>) -> Result<Option<[i64; 2]>> {
    let bidirectional = search.ledger.classes().bidirectional;
    let backward = if bidirectional { search.least_open_priority(Backward)? } else { Some(0) };
    let least = search.least_open_priority(Forward)?.zip(backward).map(<[i64; 2]>::from);
    let half = least.map(|[forward, backward]| ((forward + backward + 1) / 2).max(0) as u32);
    // The states of dearer routes than the aspiration were not stored.
    let ledger = &mut search.ledger;
    if let Some(bound) = half.into_iter().chain(ledger.aspired().map(|aspired| aspired + 1)).min() {
        ledger.raise_bound(bound);
        ledger.scheduler_mut().note_frontier_bound(bound);
    }
    let cheapest_left = half.unwrap_or(0).max(ledger.lower_bound());
    Ok(least.filter(|_| i64::from(cheapest_left) <= ledger.filter_by_cost().ceiling))
}

/// Drops the open buckets that cannot give a better route than the best.
fn discard_hopeless<const N: usize>(search: &mut Search<N>, least: [i64; 2]) {
    for direction in SearchDirection::BOTH.into_iter().filter(|_| search.ledger.has_route()) {
        let filter = search.ledger.filter_for(direction, least[direction.opposite()]);
        let open = search.frontier.buckets(direction, List::Open);
        let hopeless: Vec<_> =
            open.filter(|&bucket| filter.classes.priority(bucket) > filter.top).collect();
        hopeless.into_iter().for_each(|bucket| search.frontier.discard(bucket));
    }
}

fn open_window(ledger: &mut Ledger, least: [i64; 2]) {
    let scheduler = ledger.scheduler();
    let direction =
        if ledger.classes().bidirectional { scheduler.cheaper_direction() } else { Forward };
    let width = if ledger.is_plain() { 1 } else { scheduler.width(direction) };
    let below = (least[direction] + width).min(ledger.filter(least[direction.opposite()]).top + 1);
    ledger.scheduler_mut().open_window(direction, least, below);
}

/// One run of a search.
pub struct Task<'a> {
    pub problem: Problem<'a>,
    pub record: &'a mut Record,
    /// The stored buckets, as the manifest lists them.
    pub table: Vec<u8>,
    pub progress: &'a mut dyn FnMut(&Progress),
}

/// Searches until the record's route is proved, or it is proved that there is none. If it is
/// halted, it first takes a checkpoint.
pub fn prove(task: Task, dir: &mut Option<Directory>) -> Flow {
    match Shape::of(&task.problem.terrain.board).words {
        1 => prove_with_keys::<1>(task, dir),
        2 => prove_with_keys::<2>(task, dir),
        8 => prove_with_keys::<8>(task, dir),
        _ => prove_with_keys::<65>(task, dir),
    }
}

fn prove_with_keys<const N: usize>(task: Task, dir: &mut Option<Directory>) -> Flow {
    let Task { problem, record, table, progress } = task;
    let (terrain, ranks, parts) = (problem.terrain, problem.ranks(), record.parts.clone());
    let (keys, mut ledger) =
        (Keys::new(&terrain.board, &terrain.symmetry), Ledger::new(problem, record));
    if !ranks.is_alone() || !parts.is_empty() {
        let root = dir.as_mut().expect("ranks and parts have a work directory");
        let (parted, part, table) = Parted::open(ranks, root, table, parts)?;
        let frontier = Frontier::<N>::new(problem, &keys, Some(part), Some(parted), Vec::new());
        return run_to_end(&mut Search::new(problem, &keys, frontier, ledger), table, progress);
    }
    let unwritten = dir.as_ref().is_some_and(|dir| !dir.is_locked());
    let first_head = if unwritten { ledger.head(None) } else { Vec::new() };
    let frontier = Frontier::<N>::new(problem, &keys, dir.take(), None, first_head);
    let mut search = Search::new(problem, &keys, frontier, ledger);
    let outcome = run_to_end(&mut search, table, progress);
    *dir = search.frontier.into_dir();
    outcome
}

/// Most levels are done before it would pay to start threads, so a rank that is alone begins on the
/// caller's. Several need that thread to hear of one another's halts.
fn run_to_end<const N: usize>(
    search: &mut Search<N>,
    table: Vec<u8>,
    progress: &mut dyn FnMut(&Progress),
) -> Flow {
    search.frontier.load(table)?;
    let (Problem { setup, control, .. }, ranks) = (search.problem, search.problem.ranks());
    let (mut bounds, mut outcome) = (None, Err(Break::NeedsThreads));
    if ranks.is_alone() {
        outcome = run_or_save(search, &mut bounds);
    }
    if let Err(Break::NeedsThreads) = outcome {
        search.frontier.use_threads();
        outcome =
            control.supervise(setup.threads, progress, || run_or_save(search, &mut bounds))?;
    }
    let states = search.frontier.states();
    ranks.count(|figures| figures.states_stored = states);
    if !matches!(outcome, Err(Break::Failed(_))) {
        search.ledger.note_stored(ranks.all_gather(states)?.into_iter().sum());
    }
    outcome
}

fn run_or_save<'a, const N: usize>(
    search: &mut Search<'a, N>,
    bounds: &mut Option<Bounds<'a>>,
) -> Flow {
    let outcome = build_and_run(search, bounds);
    if let Err(Break::Halted(halt)) = outcome {
        search.ledger.note_halt(halt);
        search.checkpoint()?;
        bounds.iter().try_for_each(|bounds| search.save_tables(bounds))?;
    }
    outcome
}

/// Builds the tables, unless an earlier call did, and runs the search.
fn build_and_run<'a, const N: usize>(
    search: &mut Search<'a, N>,
    bounds: &mut Option<Bounds<'a>>,
) -> Flow {
    search.ask_for_threads()?;
    regroup::former_parts(search)?;
    let Problem { terrain, setup, control, .. } = search.problem;
    let parallel = search.frontier.uses_threads() && setup.threads > 1;
    let limits =
        BuildLimits { memory: setup.table_memory, parallel, go_on: &|| control.check().is_ok() };
    if bounds.is_none() {
        let config = search.ledger.bound_config();
        let stored = search.frontier.dir().filter(|_| search.frontier.is_on_disk());
        let stored = stored.and_then(|dir| table_file::load(dir, terrain, config, limits));
        search.has_unsaved_tables = stored.is_none();
        *bounds = stored.or_else(|| Bounds::new(terrain, config, limits));
    }
    search.problem.check_all()?;
    let bounds = bounds.as_mut().expect("only a halt gives the tables up");
    maintenance::sharing::tables(search.problem, bounds, 0, limits)?;
    search.ledger.set_bound_config(bounds.config());
    rebucket::adopt(search, bounds.fingerprint(), search.ledger.scheduler().band_bits());
    run(search, bounds, limits)
}
