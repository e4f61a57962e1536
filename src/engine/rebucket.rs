//! Moving every state to its new bucket, when the bounds or the width of the bands have changed.
//!
//! What is stored is facts: a state, its direction, its cost, and whether it has been expanded. They
//! hold under any bounds, so the search goes on from them. A checkpoint may fall anywhere in between.

use std::sync::Mutex;

use super::bucket::{Bucket, List};
use super::bucket_writer::BucketWriter;
use super::ledger::{Ledger, Problem};
use super::search::Search;
use super::successors::Stepper;
use crate::bound::Bounds;
use crate::control::Flow;
use crate::record::turns::{Sweep, Tally};

/// Wider bands than this would hold every difference anyway.
const MOST_BAND_BITS: u32 = 12;

/// Bands are widened until the mean bucket stands for this much work, or the work grows by this
/// share across one band.
const FULL_BUCKET: f64 = 70.0;
const WIDEST_GROWTH: f64 = 0.25;

/// If the fingerprint of the bounds or the width of the bands is new, every bucket becomes stale.
pub fn adopt<const N: usize>(search: &mut Search<N>, fingerprint: u32, band_bits: u32) {
    // From there on, no bucket is chosen by the bounds.
    if search.ledger.sweep() >= Some(Sweep::Layers) {
        return;
    }
    let turns = search.ledger.turns();
    if (fingerprint, band_bits) != (turns.fingerprint(), turns.band_bits()) {
        search.ledger.turns_mut().reclassify(fingerprint, band_bits);
        search.frontier.mark_stale();
    }
}

/// The width of the bands. They narrow only when new bounds make every bucket stale anyway. Tiny
/// buckets cost more to keep than to search, but a wide band hides a share of the work that grows with
/// the slope.
pub fn choose_band_bits(
    problem: Problem,
    ledger: &Ledger,
    fingerprint: u32,
    buckets: usize,
) -> Flow<u32> {
    let (turns, old) = (ledger.turns(), ledger.turns().band_bits());
    let buckets_at = |bits: u32| buckets as f64 * 2_f64.powi(old as i32 - bits as i32);
    let suits = |&bits: &u32| {
        buckets_at(bits) * FULL_BUCKET <= problem.per_rank(turns.work()) as f64
            || turns.slope() * f64::from(2 << bits) > WIDEST_GROWTH
    };
    let mut bits = (0..MOST_BAND_BITS).find(suits).unwrap_or(old);
    if fingerprint == turns.fingerprint() {
        return Ok(bits.max(old));
    }
    while bits < old && 2.0 * buckets_at(bits) > most_buckets(problem, ledger) as f64 {
        // More memory might have allowed it.
        problem.give_up_if_easy()?;
        bits += 1;
    }
    Ok(bits)
}

/// A short search keeps to few buckets even in much memory, so that it can go on in little.
fn most_buckets(problem: Problem, ledger: &Ledger) -> usize {
    problem.setup.most_buckets.min(20_000 + ledger.work() as usize / 5000)
}

/// Whether the bands should be widened, when the fullest rank has so many buckets.
pub fn are_too_many<const N: usize>(search: &Search<N>, buckets: usize) -> bool {
    !search.ledger.is_plain()
        && buckets > most_buckets(search.problem, &search.ledger)
        && can_widen_bands(search)
}

fn can_widen_bands<const N: usize>(search: &Search<N>) -> bool {
    search.ledger.turns().band_bits() < MOST_BAND_BITS
}

/// Doubles the width of the bands, which makes every bucket stale.
pub fn widen_bands<const N: usize>(search: &mut Search<N>) {
    let turns = search.ledger.turns_mut();
    turns.reclassify(turns.fingerprint(), turns.band_bits() + 1);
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
