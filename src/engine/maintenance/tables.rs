//! Stronger tables, and the width of bands that suits them.

use super::sharing;
use crate::board::{Metric, SearchDirection};
use crate::bound::{self, Bounds, Forecast};
use crate::build_limits::BuildLimits;
use crate::engine::ledger::{Ledger, Problem};
use crate::engine::rebucket::MOST_BAND_BITS;
use crate::engine::setup::Setup;
use crate::flow::Flow;

/// Bands are widened until the mean bucket stands for this much work, or the work grows by this
/// share across one band.
const FULL_BUCKET: f64 = 70.0;
const WIDEST_GROWTH: f64 = 0.25;

/// Returns roughly the logarithm of how many times less work the new tables leave. Each rank tunes them
/// for other sample states, and all take the best.
pub fn grow<'a>(
    problem: Problem<'a>,
    ledger: &mut Ledger,
    bounds: &mut Bounds<'a>,
    mut limits: BuildLimits,
) -> Flow<f64> {
    let (work, scheduler) = (ledger.work(), ledger.scheduler_mut());
    if work <= Setup::EASY_WORK {
        limits.memory = limits.memory.min(Setup::EASY_TABLES);
    } else {
        problem.give_up_if_easy()?;
    }
    let ranks = problem.ranks();
    let [forward, backward] = SearchDirection::BOTH.map(|direction| {
        let mut samples = Vec::from_iter(scheduler.samples(direction).states().cloned());
        if !ranks.is_root() && problem.terrain.metric == Metric::Moves {
            fastrand::Rng::with_seed(ranks.rank() as u64).shuffle(&mut samples);
        }
        samples
    });
    // A bound's table takes as long on many ranks as on one, so it is weighed against one rank's work.
    let (slope, samples) = (scheduler.slope(), [&forward[..], &backward]);
    let forecast = Forecast { work: problem.per_rank(work), slope, samples };
    let gain = bound::grow(bounds, forecast, ranks, limits);
    // A growth that is cut short comes first in the next run. If that too is too short for it, the
    // search goes on with the tables that it has.
    let (outcome, due) = (problem.check_all(), scheduler.due_mut());
    due.growth_was_cut = outcome.is_err() && !due.growth_was_cut;
    if !due.growth_was_cut {
        due.growth = 2 * work;
        scheduler.age_samples();
    }
    outcome?;
    let all = ranks.all_gather(gain)?;
    let best = (0..all.len()).fold(0, |best, rank| if all[rank] > all[best] { rank } else { best });
    sharing::tables(problem, bounds, best, limits)?;
    Ok(all[best])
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
    let (scheduler, old) = (ledger.scheduler(), ledger.scheduler().band_bits());
    let buckets_at = |bits: u32| buckets as f64 * 2_f64.powi(old as i32 - bits as i32);
    let suits = |&bits: &u32| {
        buckets_at(bits) * FULL_BUCKET <= problem.per_rank(scheduler.work()) as f64
            || scheduler.slope() * f64::from(2 << bits) > WIDEST_GROWTH
    };
    let mut bits = (0..MOST_BAND_BITS).find(suits).unwrap_or(old);
    if fingerprint == scheduler.fingerprint() {
        return Ok(bits.max(old));
    }
    while bits < old && 2.0 * buckets_at(bits) > most_buckets(problem.setup, ledger) as f64 {
        // More memory might have allowed it.
        problem.give_up_if_easy()?;
        bits += 1;
    }
    Ok(bits)
}

/// A short search keeps to few buckets even in much memory, so that it can go on in little.
pub fn most_buckets(setup: &Setup, ledger: &Ledger) -> usize {
    setup.most_buckets.min(20_000 + ledger.work() as usize / 5000)
}
