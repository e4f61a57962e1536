//! Counting the routes of least cost, once only their states are closed forward.
//!
//! A state has as many ways to finish as its successors have together. So the buckets are read from the
//! dearest, and only those within one step are held in memory. All images of a state have one count.

use std::collections::BTreeMap;

use crate::board::SearchDirection::Forward;
use crate::board::{Cost, MOST_ROUTES};
use crate::bound::Bounds;
use crate::control::Flow;
use crate::engine::bucket::List;
use crate::engine::bucket_writer::sized;
use crate::engine::ledger::Problem;
use crate::engine::search::Search;
use crate::engine::successors::Stepper;
use crate::store::{Key, Shortage, StoreError};

/// For each cost and class, its states in ascending order, each with its ways to finish.
type Counts<const N: usize> = BTreeMap<(Cost, u32), Vec<(Key<N>, u64)>>;

/// It takes no checkpoint, so after a stop it begins again.
pub fn routes<const N: usize>(search: &mut Search<N>, bounds: &Bounds, least: Cost) -> Flow<u64> {
    let Problem { terrain, setup, control, .. } = search.problem;
    let (mut stepper, filter) =
        (Stepper::new(terrain, search.keys, bounds), search.ledger.filter_by_cost());
    let ways = |stepper: &mut Stepper, cost: Cost, counts: &Counts<N>| {
        let mut ways = u64::from(cost == least);
        let listed = stepper.successors(Forward, cost, &filter, &mut |step, key, _| {
            let class = filter.classes.of(step.bounds, terrain.board.colour(step.player));
            let states = counts.get(&(cost + step.cost, class)).map_or(&[][..], Vec::as_slice);
            let found = states.binary_search_by_key(&sized(key), |state| state.0);
            ways = MOST_ROUTES.min(ways + found.map_or(0, |at| states[at].1));
            Ok(())
        });
        listed.map(|()| ways)
    };
    let mut buckets = Vec::from_iter(search.frontier.buckets(Forward, List::Closed));
    buckets.sort_by_key(|bucket| bucket.cost);
    let longest_step = terrain.cost(terrain.board.floor() as u32);
    // A vector may be twice as long as its states, and move.
    let (mut counts, mut room) =
        (Counts::new(), setup.side_memory / 3 / size_of::<(Key<N>, u64)>());
    for &bucket in buckets.iter().rev() {
        while let Some(far) =
            counts.last_entry().filter(|it| it.key().0 > bucket.cost + longest_step)
        {
            room += far.remove().len();
        }
        let (mut states, mut most) = (Vec::new(), 0);
        search.frontier.read(bucket, &mut |keys| {
            room = room.checked_sub(keys.len()).ok_or_else(|| {
                let reason = "counting the routes needs more memory".to_owned();
                StoreError::Full(Shortage::Memory, reason)
            })?;
            for key in keys {
                control.check()?;
                stepper.load(key)?;
                let ways = ways(&mut stepper, bucket.cost, &counts)?;
                most = most.max(ways);
                states.push((*key, ways));
            }
            Ok(())
        })?;
        // The start leads to each of these states, so it has no fewer ways.
        if most == MOST_ROUTES {
            return Ok(most);
        }
        counts.insert((bucket.cost, bucket.class), states);
    }
    stepper.place(&terrain.start());
    Ok(ways(&mut stepper, Cost::ZERO, &counts)?)
}
