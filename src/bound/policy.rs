//! Decides which proposed tables to keep, and drops the bounds that save less time than they take.
//!
//! Costs are estimates in *work*, the search's own count, so that runs repeat. One unit is roughly
//! the time that one successor takes.

use super::bounds::Bounds;
use super::config::is_sound;
use super::evaluator::Evaluator;
use super::forecast::Forecast;
use super::list::{Listed, for_each_bound};
use super::potential::{Order, Potential, Potentials, Tuner, Unfinished, occupancy};
use crate::board::SearchDirection::{self, Forward};
use crate::board::{State, Terrain, binomial};
use crate::build_limits::BuildLimits;
use crate::deadlock::Patterns;
use crate::parallel;

/// The work for each box of each set that patterns are sought in.
const PATTERN_COST: f64 = 1.3;
/// The share of that which does not shrink with more ranks.
const UNDIVIDED: f64 = 0.25;
/// The most effort for a tuning, for each unit that the engine has spent.
const TUNING: f64 = 2.0;
const QUICK_TUNING: f64 = 2.5;
/// Those shares shrink where the slope times the floor is less than this, as on small cramped levels.
const FULL_PROMISE: f64 = 20.0;
/// They also shrink where the tuning is likely to save less than so many times the work so far. Work that
/// lies beyond the horizon, in the same unit, does not count: the search may never get there.
const FULL_SAVING: f64 = 3.0;
const HORIZON: f64 = 16.0;
/// After a quick tuning that gains this much, regions wait for the next growth.
const GREAT_GAIN: f64 = 1.0;
/// The most potentials that count at one time.
const MOST_POTENTIALS: usize = 6;
/// A level is *roomy* with more live squares than this for each box.
const ROOMY: usize = 10;
/// The share of the work that new bounds must save to pay for rebucketing.
const REBUCKETING: f64 = 0.1;
/// The share of states that must hold a pattern to pay for checking each for one.
const RECHECKING: f64 = 0.1;

/// The most bytes of a tuning on a team, whose tolls must fit in one message.
const MOST_SHARED: u64 = 12 << 30;

/// What a growth has in hand: a potential from the quick tuning, or else a tuning of regions.
#[derive(Default)]
pub struct Growth {
    quick: Option<Potential>,
    pub tuner: Option<Tuner>,
    /// How many members of the team its effort was reckoned for.
    members: usize,
    pub effort: u64,
}

impl Growth {
    pub fn has_tried(&self) -> bool {
        self.effort > 0 || self.tuner.is_some()
    }
}

/// The first half of a growth: seeks the patterns that the search can now afford, and begins a tuning if it
/// can afford that too. Returns the work that the patterns were worth. No state's bounds change.
///
/// A team finds the patterns together, and shares a tuning that is large enough.
pub fn begin(
    bounds: &mut Bounds,
    forecast: Forecast,
    unfinished: Option<Unfinished>,
    limits: BuildLimits,
) -> (u64, Growth) {
    let terrain = bounds.terrain();
    let sizes = limits.team.gather(Some(affordable_patterns(bounds, forecast, limits)));
    let mut sizes = sizes.into_iter().flat_map(|mut all| all.swap_remove(0));
    let built = sizes.find(|&size| bounds.build_patterns(size, u64::MAX, limits));
    let work = built.map_or(0, |size| pattern_work(terrain, size, limits) as u64);
    let alive = SearchDirection::BOTH.map(|direction| {
        choose_recheck(bounds, Forecast::split(forecast.samples[direction]).0, direction)
    });
    let samples = alive.each_ref().map(Vec::as_slice);
    let growth = is_sound::<Potentials>(terrain)
        .then(|| tune(bounds, samples, forecast, unfinished, limits));
    let mut growth = growth.unwrap_or_default();
    Tuner::divide(&mut growth.tuner, growth.members, limits.team);
    (work, growth)
}

/// The quick tuning comes first, until regions have paid.
fn tune(
    bounds: &mut Bounds,
    samples: [&[State]; 2],
    forecast: Forecast,
    unfinished: Option<Unfinished>,
    limits: BuildLimits,
) -> Growth {
    // Members may have other numbers of threads, and after a crash may have stored a tuning at other points.
    let own = (unfinished.as_ref().map(Unfinished::done), parallel::threads());
    let all = limits.team.gather(Some(own)).unwrap_or_default();
    let unfinished = unfinished.filter(|_| all.iter().all(|it| it.0 == own.0));
    let threads = all.iter().map(|it| it.1).max().unwrap_or(1);
    // A better bound saves little where the work grows slowly with it.
    let promise =
        (forecast.slope * bounds.terrain().board.floor() as f64 / FULL_PROMISE).clamp(0.25, 1.0);
    let saving = forecast.distance.exp_m1().min(HORIZON) * -(-forecast.likely_gain).exp_m1();
    let left = (saving / FULL_SAVING).clamp(0.15, 1.0);
    let effort = |share: f64| (forecast.effort as f64 * share * promise) as u64;
    let mut growth = Growth::default();
    if unfinished.is_none() && !bounds.potential().is_some_and(Potential::has_regions) {
        let order = order(bounds, samples, forecast, effort(QUICK_TUNING * left.max(0.4)), limits);
        if let Some((quick, effort)) = occupancy::tune(order) {
            let (forecast, choice) = (forecast.held_out(), *bounds.choice::<Potentials>());
            let before = forecast.strength(bounds);
            bounds.change_potentials(|all| all.push(quick));
            let gain = forecast.gain(&forecast.strength(bounds), &before);
            let quick = bounds.change_potentials(Vec::pop).filter(|_| gain > REBUCKETING);
            (*bounds.choice::<Potentials>(), growth) = (choice, Growth { quick, effort, ..growth });
            if gain > GREAT_GAIN {
                return growth;
            }
        }
    }
    let members = Tuner::members(bounds.terrain(), (threads, effort(TUNING * left)), limits.team);
    let order = order(bounds, samples, forecast, effort(TUNING * left) * members as u64, limits);
    let tuner = unfinished.and_then(|it| Tuner::resume(order, it)).or_else(|| Tuner::new(order));
    Growth { tuner, members, ..growth }
}

fn order<'a>(
    bounds: &'a Bounds,
    samples: [&'a [State]; 2],
    forecast: Forecast,
    effort: u64,
    limits: BuildLimits<'a>,
) -> Order<'a> {
    Order {
        terrain: bounds.terrain(),
        patterns: bounds.patterns(),
        former: bounds.potential(),
        samples,
        length: forecast.lower_bound,
        effort,
        memory: limits.memory.saturating_sub(bounds.bytes()).min(if limits.team.size() > 1 {
            MOST_SHARED
        } else {
            u64::MAX
        }),
        go_on: limits.go_on,
    }
}

/// The second half: tries the tuning's result, and drops the bounds that do not pay.
/// Returns roughly the logarithm of how many times less work that leaves.
pub fn end(bounds: &mut Bounds, growth: Growth, forecast: Forecast, limits: BuildLimits) -> f64 {
    let (terrain, forecast) = (bounds.terrain(), forecast.held_out());
    let before = forecast.strength(bounds);
    let is_roomy = terrain.board.live() > ROOMY * terrain.board.boxes().len();
    let tuned = growth.tuner.and_then(|tuner| tuner.finish(terrain, limits.team));
    for potential in growth.quick.into_iter().chain(tuned) {
        if admit(bounds, potential, forecast, is_roomy) {
            for_each_bound!(B => review::<B>(bounds, forecast));
        }
    }
    forecast.gain(&forecast.strength(bounds), &before)
}

/// Adds a potential in place of the earlier ones that no longer pay, unless all that gains too little.
///
/// The samples are the states that the earlier ones rate lowest, so they say nothing of the states that those
/// keep out. On a roomy level a potential of single squares is weak on many of these, so beside it the last few
/// stay unmeasured. On a cramped level that costs more than it saves.
fn admit(bounds: &mut Bounds, potential: Potential, forecast: Forecast, is_roomy: bool) -> bool {
    let (before, keeps_singles) =
        (forecast.strength(bounds), is_roomy && potential.terms.is_by_box());
    let earlier = bounds.get::<Potentials>().map_or(0, |all| all.0.len());
    bounds.change_potentials(|all| all.push(potential));
    let (mut dropped, mut strong) = (Vec::new(), forecast.strength(bounds));
    for at in (0..earlier).rev() {
        let removed = bounds.change_potentials(|all| all.remove(at));
        let weak =
            (!keeps_singles || !removed.terms.is_by_box()).then(|| forecast.strength(bounds));
        let stays = weak.as_ref().is_none_or(|it| forecast.gain(&strong, it) > removed.overhead());
        if stays && earlier - at - dropped.len() < MOST_POTENTIALS {
            bounds.change_potentials(|all| all.insert(at, removed));
        } else {
            dropped.push((at, removed));
            strong = weak.unwrap_or_else(|| forecast.strength(bounds));
        }
    }
    let pays = forecast.gain(&strong, &before) > REBUCKETING;
    if !pays {
        bounds.change_potentials(|all| {
            all.pop();
            dropped.into_iter().rev().for_each(|(at, removed)| all.insert(at, removed));
        });
    }
    pays
}

/// Drops a bound if it saves less time than it takes.
fn review<B: Listed>(bounds: &mut Bounds, forecast: Forecast) {
    if let Some(overhead) = bounds.get::<B>().and_then(|bound| bound.overhead(bounds.terrain())) {
        let (strong, removed) = (forecast.strength(bounds), bounds.replace::<B>(None));
        if forecast.gain(&strong, &forecast.strength(bounds)) > overhead.ln_1p() {
            bounds.replace(removed);
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Metric::Moves;
    use crate::bound::tests::{for_levels, no_bounds, with_order};

    /// The second is tuned for the samples, so on those the first looks useless.
    #[test]
    fn with_room_a_quick_tuning_lowers_no_bound_and_one_that_does_not_pay_changes_nothing() {
        let mut outcomes = [0; 2];
        for_levels(Moves, 300, |terrain, _, states, context| {
            let mut bounds = no_bounds(terrain);
            let all = Vec::from_iter(states.iter().flatten().cloned());
            let values = |bounds: &Bounds| {
                let (mut evaluator, mut mover) = (Evaluator::new(bounds), terrain.mover());
                Vec::from_iter(all.iter().map(|state| {
                    mover.place(&state.boxes);
                    evaluator.of(&mover, state.player).map_or(u32::MAX, |both| both[0].get())
                }))
            };
            let tune = |bounds: &Bounds, own| with_order(bounds, own, 3_000_000, occupancy::tune);
            let Some((first, _)) = tune(&bounds, &[]) else { return };
            bounds.change_potentials(|all| all.push(first));
            let later = &states[states.len() / 2..];
            let Some((second, _)) = tune(&bounds, later) else { return };
            let samples = Vec::from_iter(later.iter().flatten().step_by(5).take(8).cloned());
            let forecast = Forecast {
                work: 0,
                effort: 0,
                lower_bound: 0,
                slope: 0.3,
                distance: 1.0,
                likely_gain: 1.0,
                samples: [&samples, &[]],
            };
            let (before, fingerprint) = (values(&bounds), bounds.fingerprint());
            let pays = admit(&mut bounds, second, forecast.held_out(), true);
            assert!(values(&bounds).iter().zip(before).all(|it| *it.0 >= it.1), "{context}");
            assert_eq!(pays, bounds.fingerprint() != fingerprint, "{context}");
            outcomes[usize::from(pays)] += 1;
        });
        assert!(outcomes.iter().all(|&count| count >= 10), "{outcomes:?}");
    }
}
