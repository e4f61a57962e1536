//! New routes from the quick search. They may pack in another order, which no small edit reaches.

use fastrand::Rng;

use super::anneal::{Cooling, anneal};
use super::job::{Job, Limits, Yield};
use crate::board::Reach;
use crate::search::quick::{Outcome, find, undercut};

/// The least states of an attempt. Most that succeed do so at once, so few get many more.
const ATTEMPT: u64 = 40_000;
/// The range of a ceiling above the best route, in gaps between that route and the lower bound.
/// A route that is found under a loose ceiling often anneals to below a tight one.
const CEILINGS: (f64, f64) = (-0.1, 1.5);
/// The pushes that a gap is widened by, above the best route.
const LEEWAY: f64 = 8.;
/// The states of annealing that each new route gets, for each push.
const ANNEALING: u64 = 60;

/// Makes attempts until its states are spent, and returns the cheapest route. The best so far has
/// `pushes` pushes, and none has fewer than `at_least`.
pub fn restart(job: Job, pushes: u64, at_least: Option<u64>, mut rng: Rng) -> Yield {
    let gap = at_least.map_or(pushes / 8, |bound| pushes.saturating_sub(bound)) as f64;
    let (mut best, mut spent) = (None::<Vec<Reach>>, 0);
    let limits = |states| Limits { states, ..job.limits };
    while spent < job.limits.states && (job.go_on)() {
        let states = ATTEMPT.max(job.limits.states / 16) as f64 / (1. - rng.f64()).sqrt();
        let states = (states as u64).min(job.limits.states - spent);
        let above = CEILINGS.0 + (CEILINGS.1 - CEILINGS.0) * rng.f64();
        let ceiling = pushes as f64 + above * if above < 0. { gap } else { gap + LEEWAY };
        let seed = rng.u16(..).into();
        let found =
            undercut(job.geometry, ceiling as u32, seed, states, job.limits.memory, job.go_on);
        // An attempt that does not fit is charged in full.
        spent += found.as_ref().map_or(states, |found| found.1 + 100);
        let Some((Outcome::Route(route), _)) = found else { continue };
        let Some(route) = job.measure(&route) else { continue };
        let states = (ANNEALING * pushes).min(job.limits.states);
        let job = Job { limits: limits(states), ..job };
        let cooling = Cooling::draw(job, pushes, &mut rng);
        let (annealed, states) = anneal(job, &route, cooling, rng.fork());
        spent += states;
        let routes = best.into_iter().chain(annealed.or(Some(route)));
        best = routes.min_by_key(|route| job.prices.total(route));
    }
    (best, spent)
}

/// Runs the whole portfolio with no ceiling, for a level that brief attempts do not solve.
pub fn solve_afresh(job: Job, rng: &mut Rng) -> Yield {
    match find(job.geometry, rng, job.limits.states, job.limits.memory, job.go_on) {
        (Outcome::Route(route), states) => (job.measure(&route), states),
        _ => (None, job.limits.states),
    }
}
