//! Moving every state to its new bucket, when the bounds or the width of the bands have changed.
//!
//! What is stored is facts: a state, its direction, its cost, and whether it has been expanded. They
//! hold under any bounds, so the search goes on from them. A checkpoint may fall anywhere in between.

use std::sync::Mutex;

use super::bucket::{Bucket, List};
use super::bucket_writer::BucketWriter;
use super::search::Search;
use super::successors::Stepper;
use crate::bound::Bounds;
use crate::flow::Flow;
use crate::record::turns::{Sweep, Tally};

/// Wider bands than this would hold every difference anyway.
pub const MOST_BAND_BITS: u32 = 12;

/// If the fingerprint of the bounds or the width of the bands is new, every bucket becomes stale.
pub fn adopt<const N: usize>(search: &mut Search<N>, fingerprint: u32, band_bits: u32) {
    // From there on, no bucket is chosen by the bounds.
    if search.ledger.sweep() >= Some(Sweep::Layers) {
        return;
    }
    let scheduler = search.ledger.scheduler();
    if (fingerprint, band_bits) != (scheduler.fingerprint(), scheduler.band_bits()) {
        search.ledger.scheduler_mut().reclassify(fingerprint, band_bits);
        search.frontier.mark_stale();
    }
}

pub fn can_widen_bands<const N: usize>(search: &Search<N>) -> bool {
    search.ledger.scheduler().band_bits() < MOST_BAND_BITS
}

/// Doubles the width of the bands, which makes every bucket stale.
pub fn widen_bands<const N: usize>(search: &mut Search<N>) {
    let scheduler = search.ledger.scheduler_mut();
    scheduler.reclassify(scheduler.fingerprint(), scheduler.band_bits() + 1);
    search.frontier.mark_stale();
}

/// Rebuckets the states of the stale buckets, less those that no better route passes through.
pub fn stale_buckets<const N: usize>(search: &mut Search<N>, bounds: &Bounds) -> Flow {
    let (problem, keys) = (search.problem, search.keys);
    // Stronger bounds spread the states over more buckets, perhaps far more.
    let most_buckets = 2 * problem.setup.most_buckets.max(search.bucket_count()? / 4 * 3);
    let mut steppers = Vec::new();
    for (direction, list, stale) in List::with_stale() {
        // A meeting above the aspiration is traced too, so the closed states on its way must stay.
        let mut filter = search.ledger.filter_by_cost();
        if list == List::Closed {
            filter.ceiling = search.ledger.dearest_kept();
        }
        loop {
            let buckets: Vec<_> = search.frontier.buckets(direction, stale).take(256).collect();
            if !problem.ranks().any(!buckets.is_empty())? {
                break;
            }
            if search.bucket_count()? > most_buckets {
                problem.give_up_if_easy()?;
                if can_widen_bands(search) {
                    widen_bands(search);
                    return stale_buckets(search, bounds);
                }
            }
            steppers.resize_with(search.frontier.workers(), || {
                Mutex::new(Stepper::new(problem.terrain, keys, bounds))
            });
            let visit =
                |worker: usize, old: Bucket, keys: &[u64], writer: &mut dyn BucketWriter| {
                    let mut stepper = steppers[worker].lock().expect("no thread panics");
                    for key in keys.chunks_exact(N) {
                        let colour = problem.terrain.board.colour(stepper.load(key)?);
                        if let Some(bounds) = stepper.bounds()
                            && filter.admits(direction, old.cost, bounds)
                        {
                            let class = filter.classes.of(bounds, colour);
                            writer.keep(Bucket { list, class, ..old }, key)?;
                        }
                    }
                    Ok(())
                };
            search.drain(&buckets, &[], &visit, (direction, &Tally::default))?;
        }
    }
    Ok(())
}
