//! Simulated annealing of a route's itinerary.

use fastrand::Rng;

use super::edits::Editor;
use super::job::{Job, Yield};
use super::legs::Itinerary;
use super::planner::Planner;
use crate::board::Reach;

/// The temperature that a run ends at, and the range that it begins in. They are in pushes, and
/// twice as many moves.
const COLD: f64 = 0.3;
const HOT: (f64, f64) = (0.5, 4.);
/// A run may begin one degree hotter for so many states to a push, as it has the time to cool.
const STATES_TO_A_DEGREE: f64 = 30.;
const MOST_BONUS: f64 = 2.5;
/// The edits that are tried at one leg before the next. Moving along the route keeps each cheap.
const TRIES: u64 = 8;
/// The nanoseconds of drafting an edit.
const DRAFT_EFFORT: u64 = 60;
/// The most answers that the planner remembers. More would miss the processor's cache.
const ANSWERS: usize = 1 << 16;

/// The temperatures of one run.
#[derive(Clone, Copy)]
pub struct Cooling {
    hot: f64,
    cold: f64,
    /// What each leg earns, for each degree above `cold`. An edit that takes a leg out is far more
    /// likely to be drawn than the one that put it in, so without this few boxes are ever parked.
    bonus: f64,
}

impl Cooling {
    /// No one temperature suits every level, so each run draws its own.
    pub fn draw(job: Job, pushes: u64, rng: &mut Rng) -> Self {
        let unit = if job.prices.step == 1 { 2. } else { 1. };
        let range = ((job.limits.states / pushes) as f64 / STATES_TO_A_DEGREE).min(HOT.1 - HOT.0);
        let hot = unit * (HOT.0 + range * rng.f64());
        Self { hot, cold: unit * COLD, bonus: MOST_BONUS * rng.f64() }
    }
}

/// Returns the last of the cheapest itinerarys that it meets, as a route.
pub fn anneal(job: Job, route: &[Reach], cooling: Cooling, rng: Rng) -> Yield {
    let states = job.limits.states;
    let planner = Planner::new(job, job.limits.memory, (states / 2).min(ANSWERS as u64) as usize);
    let Some(mut itinerary) = Itinerary::new(job, planner, route) else { return (None, states) };
    let mut editor = Editor::new(job.geometry.board, rng);
    let (mut best, mut least) = (itinerary.legs().to_vec(), itinerary.cost());
    let (mut at, mut tries) = (editor.rng.usize(..best.len()), 0_u64);
    let fall = (cooling.hot - cooling.cold) / 1000. / states as f64;
    while !itinerary.legs().is_empty() && !itinerary.planner().is_over() {
        tries += 1;
        at += usize::from(tries.is_multiple_of(TRIES));
        if at >= itinerary.legs().len() {
            at = 0;
        }
        itinerary.planner().charge(DRAFT_EFFORT);
        if editor.propose(&mut itinerary, at).is_none() {
            continue;
        }
        // Drawing the allowance first lets a dear edit be dropped before it is planned in full.
        let temperature = cooling.hot - fall * itinerary.planner().effort() as f64;
        let allowance = -temperature * f64::from(1. - editor.rng.f32()).ln();
        let edit = &mut editor.edit;
        let added = edit.legs.len() as f64 - (edit.end - edit.start) as f64;
        let bonus = cooling.bonus * (temperature - cooling.cold);
        let allowance = (allowance + bonus * added).floor() as i64;
        if itinerary.apply(edit, allowance) && itinerary.cost() <= least {
            least = itinerary.cost();
            itinerary.legs().clone_into(&mut best);
        }
    }
    (itinerary.route_of(&best), itinerary.planner().effort().div_ceil(1000))
}
