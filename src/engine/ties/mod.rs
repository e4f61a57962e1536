//! The routes of least cost: counting them, or choosing among them by a second measure.
//!
//! The search has kept ties, so each such route is closed forward up to some state, and closed backward
//! from the next on. Two sweeps single out the states of those routes, and only they are counted, or
//! searched for the second measure. The sweeps are in buckets, so they spill and resume as the search does.
//! `docs/proof.md` gives the argument.

mod count;
mod second;

use std::sync::Mutex;

use super::bucket::{Bucket, Filter, List};
use super::bucket_writer::BucketWriter;
use super::rebucket;
use super::search::Search;
use super::successors::Stepper;
use crate::board::SearchDirection::{
    Backward, Forward, {self},
};
use crate::board::{Board, Cost, Metric};
use crate::bound::Bounds;
use crate::control::Flow;
use crate::record::turns::{Sweep, Tally};
use crate::store::Result;

/// Makes the best route the best in the second measure too, if the objective has one, or counts its ties.
/// Its cost must be the least. It may be left at any pause, and goes on from there. Nothing pauses between two sweeps.
pub fn choose<const N: usize>(search: &mut Search<N>, bounds: &Bounds) -> Flow {
    let Some(best) = search.ledger.best().filter(|_| search.ledger.keeps_ties()) else {
        return Ok(());
    };
    search.ledger.raise_bound(best)?;
    let (least, terrain) = (Cost::new(best), search.problem.terrain);
    if search.ledger.sweep().is_none() {
        search.ledger.begin_sweep(Sweep::Backward);
    }
    rebucket::stale_buckets(search, bounds)?;
    if search.ledger.sweep() == Some(Sweep::Backward) {
        confined(search, bounds, Backward, least)?;
        search.frontier.clear(Forward);
        let (mut stepper, filter) =
            (Stepper::new(terrain, search.keys, bounds), search.ledger.filter_by_cost());
        stepper.place(&terrain.start());
        search.frontier.write(|writer| {
            write_successors(&terrain.board, &mut stepper, Forward, Cost::ZERO, filter, writer)
        })?;
        search.ledger.begin_sweep(Sweep::Forward);
    }
    if search.ledger.sweep() == Some(Sweep::Forward) {
        confined(search, bounds, Forward, least)?;
        search.frontier.clear(Backward);
        if search.ledger.record.counts_routes() {
            search.ledger.record.optimal_routes = Some(count::routes(search, bounds, least)?);
            return Ok(());
        }
        search.ledger.begin_sweep(Sweep::Layers);
    }
    if search.ledger.sweep() == Some(Sweep::Layers) {
        sort_into_layers(search, bounds)?;
        second::first_states(search, bounds)?;
        search.ledger.begin_sweep(Sweep::Second);
    }
    second::search(search, bounds)
}

/// The bucket of the states that a route of least cost reaches at `cost`, each with the player's
/// exact square. The backward search is over by then, so its list is free.
fn layer(cost: Cost) -> Bucket {
    Bucket { direction: Backward, list: List::Open, cost, class: 0 }
}

/// Expands one direction to its end, through only the states that the other has closed at the rest of
/// the `least` cost.
fn confined<const N: usize>(
    search: &mut Search<N>,
    bounds: &Bounds,
    direction: SearchDirection,
    least: Cost,
) -> Flow {
    let (terrain, filter) = (search.problem.terrain, search.ledger.filter_by_cost());
    let workers = Workers::new(search, bounds, terrain.metric);
    let opposite = |bucket: Bucket| {
        let cost = Cost::new(least.get().checked_sub(bucket.cost.get())?);
        Some(Bucket { direction: direction.opposite(), list: List::Closed, cost, ..bucket })
    };
    while let Some(cost) = cheapest_open(search, direction)? {
        workers.drain_within(search, direction, cost, &opposite, &|worker, _, _, writer| {
            write_successors(&terrain.board, &mut worker.stepper, direction, cost, filter, writer)
        })?;
    }
    Ok(())
}

/// Writes the successors of the stepper's state, which was reached at `cost`.
fn write_successors(
    board: &Board,
    stepper: &mut Stepper,
    direction: SearchDirection,
    cost: Cost,
    filter: Filter,
    writer: &mut dyn BucketWriter,
) -> Result<()> {
    stepper.successors(direction, cost, &filter, &mut |step, key, boxes| {
        let class = filter.classes.of(step.bounds, board.colour(step.player));
        let bucket = Bucket { direction, list: List::Open, cost: cost + step.cost, class };
        writer.write(bucket, key, Some(boxes))
    })
}

/// Moves the forward search's closed states to their layers.
fn sort_into_layers<const N: usize>(search: &mut Search<N>, bounds: &Bounds) -> Flow {
    let metric = search.problem.terrain.metric;
    let workers = Workers::new(search, bounds, metric);
    loop {
        let buckets: Vec<_> = search.frontier.buckets(Forward, List::Closed).take(256).collect();
        if !search.problem.ranks().any(!buckets.is_empty())? {
            return Ok(());
        }
        workers.drain(search, &buckets, &[], &|worker, bucket, key, writer| match metric {
            Metric::Moves => writer.keep(layer(bucket.cost), key),
            Metric::Pushes => worker
                .stepper
                .landing_keys()
                .try_for_each(|key| writer.keep(layer(bucket.cost), &key)),
        })?;
    }
}

/// Over all ranks.
fn cheapest_open<const N: usize>(
    search: &Search<N>,
    direction: SearchDirection,
) -> Result<Option<Cost>> {
    let first = search.frontier.buckets(direction, List::Open).next();
    search.problem.ranks().min(first.map(|bucket| bucket.cost))
}

/// What one thread has for a sweep. It is aligned so that no two share a cache line.
#[repr(align(128))]
struct Worker<'a> {
    stepper: Stepper<'a>,
    tally: Tally,
}

/// What a worker does with a state of a bucket, which its stepper has entered.
type VisitState<'a> =
    dyn Fn(&mut Worker, Bucket, &[u64], &mut dyn BucketWriter) -> Result<()> + Sync + 'a;

struct Workers<'a>(Vec<Mutex<Worker<'a>>>);

impl<'a> Workers<'a> {
    fn new<'s: 'a, const N: usize>(
        search: &Search<'s, '_, N>,
        bounds: &'a Bounds<'a>,
        metric: Metric,
    ) -> Self {
        let worker = |_| {
            let stepper =
                Stepper::new(search.problem.terrain, search.keys, bounds).counting(metric);
            Mutex::new(Worker { stepper, tally: Tally::default() })
        };
        Self((0..search.frontier.workers()).map(worker).collect())
    }

    /// Uses up the open buckets of one cost. A state is visited and closed only if the bucket that
    /// `within` gives for its own has it too.
    fn drain_within<const N: usize>(
        &self,
        search: &mut Search<N>,
        direction: SearchDirection,
        cost: Cost,
        within: &dyn Fn(Bucket) -> Option<Bucket>,
        visit: &VisitState,
    ) -> Flow {
        let (mut buckets, mut others) = (Vec::new(), Vec::new());
        for bucket in search.frontier.open_at(direction, cost).collect::<Vec<_>>() {
            match within(bucket).filter(|&other| !search.frontier.is_empty(other)) {
                Some(other) => {
                    buckets.push(bucket);
                    others.push(other);
                }
                None => search.frontier.discard(bucket),
            }
        }
        self.drain(search, &buckets, &others, visit)
    }

    fn drain<const N: usize>(
        &self,
        search: &mut Search<N>,
        buckets: &[Bucket],
        within: &[Bucket],
        visit: &VisitState,
    ) -> Flow {
        let worker = |number: usize| self.0[number].lock().expect("no thread panics");
        let take_tally = |number| {
            let worker = &mut *worker(number);
            let tally = std::mem::take(&mut worker.tally);
            Tally { work: 2 * tally.expanded + worker.stepper.take_tried(), ..tally }
        };
        search.drain(
            buckets,
            within,
            &|number, bucket, keys, writer| {
                let worker = &mut *worker(number);
                worker.tally.expanded += (keys.len() / N) as u64;
                keys.chunks_exact(N).try_for_each(|key| {
                    worker.stepper.load(key)?;
                    visit(worker, bucket, key, writer)
                })
            },
            (Forward, &|| (0..self.0.len()).map(take_tally).fold(Tally::default(), Tally::plus)),
        )
    }
}
