//! The search that proves: from both ends, bucket by bucket, with delayed duplicate detection.
//!
//! It is BAE* (Sadhukhan) in the manner of External A* (Edelkamp). With no bounds and one direction it
//! is breadth-first search. `docs/proof.md` gives the whole argument, and [`run`] its steps.
//!
//! With several ranks, all take these steps together, each on the states that it owns. They have the
//! same ledger, because whatever it learns from the frontier is first gathered from all.

mod bucket;
mod bucket_writer;
mod cost_to_go;
mod exchange;
mod expand;
mod expander;
mod frontier;
mod ledger;

mod meet;
mod parted;
mod rebucket;
mod regroup;
mod restart;
mod search;
pub mod setup;
mod successors;

mod ties;
mod trace;

pub use cost_to_go::{Sink, States, in_bitmaps, is_dense};
pub use ledger::{Ledger, Problem};

use std::time::Duration;

use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Keys, Shape};
use crate::bound::Bounds;
use crate::control::{Break, Flow};
use crate::record::Record;
use crate::store::{Directory, Result};
use bucket::List;
use frontier::Frontier;
use parted::Parted;
use search::Search;

/// New bounds that leave this power of e less work are better served by beginning again, unless
/// there is little to rebucket.
const RESTART_GAIN: f64 = 2.0;
const RESTART_WORK: u64 = 80_000;

/// Why the engine has handed back control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The best route is optimal, or there is no route.
    Proved,
    WorkDone,
    TablesDue,
}

/// Searches until the work reaches `until`. It may be left at any pause, and goes on from there.
fn run<const N: usize>(search: &mut Search<N>, bounds: &Bounds, until: u64) -> Flow<Stop> {
    if search.ledger.sweep().is_some() {
        return ties::choose(search, bounds).map(|()| Stop::Proved);
    }
    // 0. Store the first states of each direction.
    if !search.ledger.turns().has_begun() {
        expand::first_states(search, bounds)?;
    }
    loop {
        // 1. If the bounds or the bands have changed, move every state to its new bucket.
        rebucket::stale_buckets(search, bounds)?;
        if let Some(window) = search.ledger.turns().window() {
            // 2. Expand one direction's open buckets, up to a priority.
            if !expand::window(search, bounds, until)? {
                return Ok(Stop::WorkDone);
            }
            // 3. Look for their states in the other direction. A match is a route.
            meet::window(search)?;
            trace::meeting(search, bounds)?;
            let least_open = search.least_open_priority(window.direction)?;
            search.ledger.turns_mut().close_window(least_open);
        }
        // 4. Stop when no route can be cheaper than the best. If only the aspiration has been ruled
        //    out, begin again under a higher one. With a second measure, stop when no other route can
        //    be as cheap, and choose among those that are.
        let least = raise_bound(search)?;
        let is_proved = i64::from(search.ledger.lower_bound()) > search.ledger.dearest_kept();
        if is_proved || least.is_none() && search.ledger.aspired().is_none() {
            return ties::choose(search, bounds).map(|()| Stop::Proved);
        }
        let Some(least) = least else {
            restart::under_higher_aspiration(search, bounds)?;
            continue;
        };
        restart::aspire(search.problem, &mut search.ledger);
        discard_hopeless(search, least);
        // 5. Choose the next window, unless wider bands or stronger tables come first.
        if rebucket::are_too_many(search, search.bucket_count()?) {
            search.problem.give_up_if_easy()?;
            rebucket::widen_bands(search);
        } else if search.ledger.are_tables_due() {
            return Ok(Stop::TablesDue);
        } else {
            open_window(&mut search.ledger, least);
        }
        search.pause()?;
    }
}

/// Proves what the least open priorities allow. Returns them, or `None` if there is no route left to
/// find under the filter's ceiling.
fn raise_bound<const N: usize>(search: &mut Search<N>) -> Flow<Option<[i64; 2]>> {
    let bidirectional = search.ledger.classes().bidirectional;
    let backward = if bidirectional { search.least_open_priority(Backward)? } else { Some(0) };
    let least = search.least_open_priority(Forward)?.zip(backward).map(<[i64; 2]>::from);
    let half = least.map(|[forward, backward]| ((forward + backward + 1) / 2).max(0) as u32);
    // The states of dearer routes than the aspiration were not stored, nor those of routes that
    // cannot beat the best. So the priorities say nothing beyond either.
    let ledger = &mut search.ledger;
    if let Some(bound) = half.into_iter().chain(ledger.aspired().map(|aspired| aspired + 1)).min() {
        ledger.raise_bound(bound.min(ledger.best().unwrap_or(bound)))?;
        ledger.turns_mut().note_frontier_bound(bound);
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
    let turns = ledger.turns();
    let direction =
        if ledger.classes().bidirectional { turns.cheaper_direction() } else { Forward };
    let width = if ledger.is_plain() { 1 } else { turns.width(direction) };
    let below = (least[direction] + width).min(ledger.filter(least[direction.opposite()]).top + 1);
    ledger.turns_mut().open_window(direction, least, below);
}

/// The search, whatever the width of its keys.
pub trait Engine: Send {
    /// See [`run`].
    fn advance(&mut self, record: &mut Record, bounds: &Bounds, until: u64) -> Flow<Stop>;

    /// See [`cost_to_go::search`] and [`cost_to_go::read`].
    fn tabulate(&mut self, record: &mut Record) -> Flow;
    fn read_table(&mut self, record: &mut Record, sink: &mut Sink) -> Flow;

    /// Takes up other bounds. If they have just grown, they leave `gain` powers of e less work.
    fn adopt(&mut self, record: &mut Record, bounds: &Bounds, gain: Option<f64>) -> Flow;

    /// Shows the progress, heeds a stop, and takes a checkpoint if one is due.
    fn pause(&mut self, record: &mut Record) -> Flow;

    fn checkpoint(&mut self, record: &mut Record) -> Result<()>;

    /// The states that this rank holds.
    fn states(&self) -> u64;

    /// The work directory, once it holds the search.
    fn dir(&mut self) -> Option<&mut Directory>;
}

struct Keyed<'a, const N: usize> {
    problem: Problem<'a>,
    keys: &'a Keys<'a>,
    frontier: Frontier<'a, N>,
    saved_at: Duration,
}

impl<'a, const N: usize> Keyed<'a, N> {
    fn search<'b>(&'b mut self, record: &'b mut Record) -> Search<'a, 'b, N> {
        let Self { problem, keys, frontier, saved_at } = self;
        Search {
            problem: *problem,
            keys,
            frontier,
            ledger: Ledger::new(*problem, record),
            saved_at,
        }
    }
}

impl<const N: usize> Engine for Keyed<'_, N> {
    fn advance(&mut self, record: &mut Record, bounds: &Bounds, until: u64) -> Flow<Stop> {
        run(&mut self.search(record), bounds, until)
    }

    fn tabulate(&mut self, record: &mut Record) -> Flow {
        cost_to_go::search(&mut self.search(record))
    }

    fn read_table(&mut self, record: &mut Record, sink: &mut Sink) -> Flow {
        cost_to_go::read(&mut self.search(record), sink)
    }

    fn adopt(&mut self, record: &mut Record, bounds: &Bounds, gain: Option<f64>) -> Flow {
        let (search, fingerprint) = (&mut self.search(record), bounds.fingerprint());
        regroup::former_parts(search)?;
        let band_bits = match gain {
            None => search.ledger.turns().band_bits(),
            Some(_) => rebucket::choose_band_bits(
                search.problem,
                &search.ledger,
                fingerprint,
                search.bucket_count()?,
            )?,
        };
        search.ledger.set_bound_config(bounds.config());
        rebucket::adopt(search, fingerprint, band_bits);
        assert!(
            gain.is_none() || search.ledger.record.sweep.is_none(),
            "no bound grows during a sweep"
        );
        if gain > Some(RESTART_GAIN) && search.ledger.work() >= RESTART_WORK {
            restart::under_new_bounds(search, bounds)?;
        }
        Ok(())
    }

    fn pause(&mut self, record: &mut Record) -> Flow {
        self.search(record).pause()
    }

    fn checkpoint(&mut self, record: &mut Record) -> Result<()> {
        self.search(record).checkpoint()
    }

    fn states(&self) -> u64 {
        self.frontier.states()
    }

    fn dir(&mut self) -> Option<&mut Directory> {
        self.frontier.is_on_disk().then(|| self.frontier.dir_mut())?
    }
}

/// What is done with an engine while it is lent.
pub type Drive<'a> = dyn FnMut(&mut dyn Engine, &mut Record) -> Flow + 'a;

/// Lends `drive` the engine for a record, with the stored buckets that `table` lists.
pub fn lend(
    problem: Problem,
    record: &mut Record,
    dir: &mut Option<Directory>,
    table: Vec<u8>,
    drive: &mut Drive,
) -> Flow {
    match Shape::of(&problem.terrain.board).words {
        1 => lend_keyed::<1>(problem, record, dir, table, drive),
        2 => lend_keyed::<2>(problem, record, dir, table, drive),
        8 => lend_keyed::<8>(problem, record, dir, table, drive),
        _ => lend_keyed::<65>(problem, record, dir, table, drive),
    }
}

fn lend_keyed<const N: usize>(
    problem: Problem,
    record: &mut Record,
    dir: &mut Option<Directory>,
    table: Vec<u8>,
    drive: &mut Drive,
) -> Flow {
    let (Problem { terrain, control, .. }, ranks) = (problem, problem.ranks());
    let (keys, is_parted) = (
        &Keys::new(&terrain.board, &terrain.symmetry),
        !ranks.is_alone() || !record.parts.is_empty(),
    );
    let (frontier, table) = if is_parted {
        let root = dir.as_mut().expect("ranks and parts have a work directory");
        let (parted, part, table) = Parted::open(ranks, root, table, record.parts.clone())?;
        (Frontier::<N>::new(problem, keys, Some(part), Some(parted), Vec::new()), table)
    } else {
        let is_unwritten = dir.as_ref().is_some_and(|dir| !dir.is_locked());
        let first_head = if is_unwritten { record.head(control, None) } else { Vec::new() };
        (Frontier::new(problem, keys, dir.take(), None, first_head), table)
    };
    let mut engine = Keyed { problem, keys, frontier, saved_at: control.elapsed() };
    let outcome =
        engine.frontier.load(table).map_err(Break::from).and_then(|()| drive(&mut engine, record));
    let own = engine.frontier.into_dir();
    if !is_parted {
        *dir = own;
    }
    outcome
}
