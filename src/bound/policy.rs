//! Decides which proposed tables to keep, and drops the bounds that save less time than they take.
//!
//! Costs are estimates in *work*, the search's own count, so that runs repeat. One unit is roughly
//! the time that one successor takes.

use super::bounds::Bounds;
use super::config::is_sound;
use super::evaluator::Evaluator;
use super::forecast::Forecast;
use super::list::{Listed, for_each_bound};
use super::lower_bound::{Growth, LowerBound, Trial};
use super::matching::Matching;
use super::round_trip::RoundTrip;
use crate::board::SearchDirection::{self, Forward};
use crate::board::{State, Terrain, binomial};
use crate::build_limits::BuildLimits;
use crate::deadlock::Patterns;

/// The work for each box of each set that patterns are sought in.
const PATTERN_COST: f64 = 1.3;
/// The share of that which does not shrink with more ranks.
const UNDIVIDED: f64 = 0.25;
/// The share of the work that new bounds must save to pay for rebucketing.
const REBUCKETING: f64 = 0.1;
/// After a gain this large the samples are no longer typical, so nothing more is tuned for them.
const LEAP: f64 = 2.0;
/// The share of states that must hold a pattern to pay for checking each for one.
const RECHECKING: f64 = 0.1;
/// The share that the matching adds to the time for each state.
const MATCHING_OVERHEAD: f64 = 0.3;

/// What came of a growth.
#[derive(Clone, Copy, Default)]
pub struct Grown {
    /// Roughly the logarithm of how many times less work the new tables leave.
    pub gain: f64,
    /// The work that building them was worth.
    pub work: u64,
}

/// Builds what the search can now afford. If the build is given up, the bounds must not be used again.
/// A team finds the patterns together, and each member builds its own bounds.
pub fn grow(bounds: &mut Bounds, forecast: Forecast, limits: BuildLimits) -> Grown {
    let terrain = bounds.terrain();
    let sizes = limits.team.gather(Some(affordable_patterns(bounds, forecast, limits)));
    let mut sizes = sizes.into_iter().flat_map(|mut all| all.swap_remove(0));
    let built = sizes.find(|&size| bounds.build_patterns(size, u64::MAX, limits));
    let mut work = built.map_or(0, |size| pattern_work(terrain, size, limits) as u64);
    let alive = SearchDirection::BOTH
        .map(|direction| choose_recheck(bounds, forecast.samples[direction], direction));
    // The bounds are measured on other states than they are tuned for.
    let halves = alive
        .each_ref()
        .map(|samples| samples.split_at(RoundTrip::sample_count(terrain).min(samples.len() / 2)));
    let samples = halves.map(|half| half.0);
    let mut growth =
        Growth { terrain, work: forecast.work, slope: forecast.slope, samples, rebucketing: false };
    let forecast = Forecast { samples: halves.map(|half| half.1), ..forecast };

    let before = forecast.strength(bounds);
    type Grow = fn(&mut Bounds, &Growth, Forecast, BuildLimits, &mut u64) -> bool;
    for grow in for_each_bound!(B => grow_bound::<B> as Grow).into_iter().rev() {
        let has_grown = grow(bounds, &growth, forecast, limits, &mut work);
        growth.rebucketing |= has_grown;
        if has_grown && forecast.gain(&forecast.strength(bounds), &before) > LEAP {
            break;
        }
    }
    if !growth.rebucketing || !(limits.go_on)() {
        return Grown { gain: 0.0, work };
    }
    for_each_bound!(B => {
        review::<B>(bounds, forecast);
        review_matching_beside::<B>(bounds, forecast);
    });
    Grown { gain: forecast.gain(&forecast.strength(bounds), &before), work }
}

/// Tries a bound's first proposal that fits. Returns whether it is now in use.
fn grow_bound<B: Listed>(
    bounds: &mut Bounds,
    growth: &Growth,
    forecast: Forecast,
    limits: BuildLimits,
    work: &mut u64,
) -> bool {
    let in_use = for_each_bound!(Other => bounds.get::<Other>().map(|_| Other::NAME));
    if !is_sound::<B>(growth.terrain) || B::YIELDS_TO.is_some() && in_use.contains(&B::YIELDS_TO) {
        return false;
    }
    for proposal in B::proposals(bounds.settings::<B>(), growth) {
        let freed = bounds.get::<B>().filter(|_| B::TRIAL != Trial::AgainstOld).map_or(0, B::bytes);
        let peak = bounds.peak_bytes::<B>(&proposal, limits);
        if (bounds.bytes() - freed).saturating_add(peak) > limits.memory {
            continue;
        }
        *work += B::work(&proposal, growth.terrain);
        if B::TRIAL == Trial::AgainstOld {
            let least_gain = if growth.rebucketing { 0.0 } else { REBUCKETING };
            return replace_if_better::<B>(bounds, &proposal, least_gain, forecast, limits);
        }
        if bounds.build::<B>(&proposal, limits) {
            if B::TRIAL == Trial::AtOnce {
                review::<B>(bounds, forecast);
            }
            return bounds.get::<B>().is_some();
        }
    }
    false
}

fn replace_if_better<B: Listed>(
    bounds: &mut Bounds,
    proposal: &B::Settings,
    least_gain: f64,
    forecast: Forecast,
    limits: BuildLimits,
) -> bool {
    let (weak, old) = (forecast.strength(bounds), bounds.remove::<B>());
    let is_built = bounds.rebuild::<B>(&old, proposal, limits);
    let gain = if is_built { forecast.gain(&forecast.strength(bounds), &weak) } else { 0.0 };
    if gain > least_gain {
        bounds.note_gain::<B>(gain);
    } else {
        bounds.restore(old);
        bounds.note_rejection::<B>(proposal);
    }
    gain > least_gain
}

/// Drops a bound if it saves less time than it takes.
fn review<B: Listed>(bounds: &mut Bounds, forecast: Forecast) {
    if let Some(overhead) = bounds.get::<B>().and_then(|bound| bound.overhead(bounds.terrain())) {
        drop_unless_it_pays::<B>(bounds, overhead, forecast);
    }
}

/// The matching stays unless another bound does its job.
fn review_matching_beside<B: Listed>(bounds: &mut Bounds, forecast: Forecast) {
    if B::COVERS_MATCHING && bounds.get::<B>().is_some() && bounds.get::<Matching>().is_some() {
        drop_unless_it_pays::<Matching>(bounds, MATCHING_OVERHEAD, forecast);
    }
}

fn drop_unless_it_pays<B: Listed>(bounds: &mut Bounds, overhead: f64, forecast: Forecast) {
    let (strong, settings) = (forecast.strength(bounds), bounds.settings::<B>().clone());
    let removed = bounds.remove::<B>();
    if forecast.gain(&strong, &forecast.strength(bounds)) > overhead.ln_1p() {
        bounds.restore(removed);
    } else {
        bounds.note_rejection::<B>(&settings);
    }
}

/// The sizes of patterns that are worth seeking, the largest first. They pay where deadlocks are common.
fn affordable_patterns(bounds: &Bounds, forecast: Forecast, limits: BuildLimits) -> Vec<usize> {
    let (terrain, config) = (bounds.terrain(), bounds.config());
    // Patterns that were short of room are sought again once there is more.
    let cramped = 2 * config.pattern_room < bounds.pattern_room(config.patterns, limits);
    let sizes = (config.patterns + usize::from(!cramped)).max(2)
        ..=Patterns::MAX_SIZE.min(terrain.board.boxes().len() - 1);
    let cost = |size| pattern_work(terrain, size, limits);
    if sizes.is_empty() || cost(*sizes.start()) > forecast.work as f64 {
        return Vec::new();
    }
    let (dead, tried) = count_deadlocks(bounds, forecast);
    let allowance = forecast.work as f64 * f64::clamp(5.0 * dead / (tried + 1.0), 0.02, 1.0);
    sizes.rev().filter(|&size| cost(size) <= allowance).collect()
}

/// How many of the first samples' pushes lead to a known deadlock, and how many there are.
fn count_deadlocks(bounds: &Bounds, forecast: Forecast) -> (f64, f64) {
    let board = &bounds.terrain().board;
    let (mut evaluator, mut mover) = (Evaluator::new(bounds), bounds.terrain().mover());
    let (mut dead, mut tried, mut pushes) = (0.0, 0.0, Vec::new());
    for state in forecast.samples.into_iter().flat_map(|samples| samples.iter().take(40)) {
        mover.place(&state.boxes);
        mover.pushes(&[state.player], &mut pushes);
        for push in pushes.iter().map(|reach| reach.push) {
            mover.shift(push.from, board.target(push));
            dead += f64::from(evaluator.is_dead(&mover, push, Forward));
            tried += 1.0;
            mover.shift(board.target(push), push.from);
        }
    }
    (dead, tried)
}

/// Has a direction recheck its states if enough hold a pattern. Returns the samples that do not.
fn choose_recheck(
    bounds: &mut Bounds,
    samples: &[State],
    direction: SearchDirection,
) -> Vec<State> {
    let (mut evaluator, mut mover) = (Evaluator::new(bounds), bounds.terrain().mover());
    let mut alive = samples.to_vec();
    alive.retain(|state| {
        mover.place(&state.boxes);
        !evaluator.holds_pattern(&mut mover, state.player, direction)
    });
    drop(evaluator);
    let dead = (samples.len() - alive.len()) as f64;
    bounds.set_recheck(direction, dead > RECHECKING * samples.len() as f64);
    alive
}

fn pattern_work(terrain: &Terrain, size: usize, limits: BuildLimits) -> f64 {
    let share = UNDIVIDED + (1.0 - UNDIVIDED) / limits.team.size() as f64;
    let each = PATTERN_COST * terrain.symmetry.share_searched() * share;
    binomial(terrain.board.live(), size).saturating_mul(size as u64) as f64 * each
}
