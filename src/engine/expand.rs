//! Expanding a window: all of one direction's open buckets below a priority, cheapest first.
//!
//! Every step raises the cost and never lowers the priority. So each state of the window has its
//! best predecessor in an earlier window or at a lower cost, and is expanded at its least cost.
//! All buckets of one cost can then be expanded at once.

use std::sync::Mutex;

use super::bucket::{Bucket, Classes, List};
use super::bucket_writer::BucketWriter;
use super::expander::Expander;
use super::search::Search;
use super::successors::Stepper;
use super::{rebucket, trace};
use crate::board::SearchDirection::{Backward, Forward};
use crate::board::{Cost, State, Terrain, choices};
use crate::bound::Bounds;
use crate::control::Flow;
use crate::record::turns::{Tally, Window};
use crate::store::Result;

/// Stores the first states of each direction. The start follows no push, so it is expanded here: the
/// backward search could never meet it.
pub fn first_states<const N: usize>(search: &mut Search<N>, bounds: &Bounds) -> Flow {
    let (terrain, keys, filter) =
        (search.problem.terrain, search.keys, search.ledger.filter_by_cost());
    let mut expander = Expander::new(search, bounds);
    search.frontier.write(|writer| {
        expander.expand_start(&filter, writer)?;
        if filter.classes.bidirectional {
            write_solved_states(
                terrain,
                Stepper::new(terrain, keys, bounds),
                filter.classes,
                writer,
            )?;
        }
        Ok(())
    })?;
    search.ledger.add(Forward, expander.take_tally());
    search.ledger.count_expanded(1);
    search.ledger.turns_mut().mark_begun();
    trace::meeting(search, bounds)
}

/// Each way to fill the goals, with the player on each square where the last push could end.
fn write_solved_states(
    terrain: &Terrain,
    mut stepper: Stepper,
    classes: Classes,
    writer: &mut dyn BucketWriter,
) -> Result<()> {
    let (mut mover, mut arrivals, mut written) = (terrain.mover(), Vec::new(), Ok(()));
    choices(terrain.board.goals(), terrain.board.boxes().len(), |boxes| {
        mover.place(boxes);
        for &player in &terrain.ends {
            mover.arrivals(player, &mut arrivals);
            if !arrivals.is_empty() && written.is_ok() {
                stepper.place(&State { boxes: boxes.to_vec(), player });
                let Some(bounds) = stepper.bounds() else { continue };
                let class = classes.of(bounds, terrain.board.colour(player));
                let bucket =
                    Bucket { direction: Backward, list: List::Open, cost: Cost::ZERO, class };
                written = writer.write(bucket, stepper.key(), None);
            }
        }
    });
    written
}

/// Expands what is left of the window, or until the work reaches `until`. Returns whether it is all expanded.
pub fn window<const N: usize>(search: &mut Search<N>, bounds: &Bounds, until: u64) -> Flow<bool> {
    let expanders: Vec<_> =
        (0..search.frontier.workers()).map(|_| Mutex::new(Expander::new(search, bounds))).collect();
    let expander = |worker: usize| expanders[worker].lock().expect("no thread panics");
    let workers = || (0..expanders.len()).map(expander);
    let tally = || workers().map(|mut it| it.take_tally()).reduce(Tally::plus).unwrap_or_default();
    let Some(window) = search.ledger.turns().window() else { return Ok(true) };
    // The least priority among the buckets of the window's cost, on any rank.
    let mut least = search.problem.ranks().min(least_at(search, window, window.cost))?;
    while let Some(window) = search.ledger.turns().window().filter(|window| !window.expanded) {
        if search.ledger.turns().work() >= until {
            return Ok(false);
        }
        if let Some(least) = least {
            let buckets: Vec<_> = buckets_at(search, window, window.cost).collect();
            let filter = search.ledger.filter_for(window.direction, window.opposite);
            let turns = search.ledger.turns_mut();
            turns.cover(least);
            workers().for_each(|mut it| it.sample_for(turns.samples(window.direction)));
            search.drain(
                &buckets,
                &[],
                &|worker, bucket, keys, writer| {
                    expander(worker).expand(bucket, keys, &filter, writer)
                },
                (window.direction, &tally),
            )?;
        }
        trace::meeting(search, bounds)?;
        let top = search.ledger.filter(window.opposite).top;
        search.ledger.turns_mut().limit_window(top + 1);
        search.ledger.turns_mut().narrow_if_slow();
        let next;
        (next, least) = next_cost(search)?.unzip();
        search.ledger.turns_mut().advance_window(next);
    }
    Ok(true)
}

/// The window's open buckets of one cost, by priority.
fn buckets_at<const N: usize>(
    search: &Search<N>,
    window: Window,
    cost: Cost,
) -> impl Iterator<Item = Bucket> {
    let (open, classes) =
        (search.frontier.open_at(window.direction, cost), search.ledger.classes());
    open.take_while(move |&bucket| classes.priority(bucket) < window.below)
}

fn least_at<const N: usize>(search: &Search<N>, window: Window, cost: Cost) -> Option<i64> {
    buckets_at(search, window, cost).next().map(|first| search.ledger.classes().priority(first))
}

/// The window's next cost that has buckets on any rank, and their least priority. `None` ends the turn,
/// which gives way to wider bands, and to stronger tables if it is overdue.
fn next_cost<const N: usize>(search: &Search<N>) -> Result<Option<(Cost, i64)>> {
    let turns = search.ledger.turns();
    let Some(window) = turns.window() else { return Ok(None) };
    let after = |&cost: &Cost| search.frontier.open_cost_after(window.direction, cost);
    let next = std::iter::successors(after(&window.cost), after)
        .find_map(|cost| Some((cost, least_at(search, window, cost)?)));
    let all = search.problem.ranks().all_gather((next, search.frontier.bucket_count()))?;
    let buckets = all.iter().map(|rank| rank.1).max().unwrap_or(0);
    let gives_way = rebucket::are_too_many(search, buckets)
        || turns.is_overdue() && search.ledger.are_tables_due();
    let next = all.into_iter().filter_map(|rank| rank.0).min();
    Ok(next.filter(|_| !gives_way))
}
