//! Foretells how much work other bounds would leave, from states that the search has expanded.
//!
//! The search ends when its two priorities add up to twice the cost of the route, and the states
//! below a priority grow by a steady share with it. So a state whose priority rises by `d` stands
//! for `exp(−share × d)` times as many as before. A bound that rises only towards the end that a
//! state came from lowers its priority, and does harm. This only chooses among sound bounds.

use super::bounds::Bounds;
use super::evaluator::Evaluator;
use crate::board::{SearchDirection, State};

/// No one sample counts for more than this power of e, since a few would swamp the rest.
const MOST_HARM: f64 = 2.0;

/// How a search stands.
#[derive(Clone, Copy)]
pub struct Forecast<'a> {
    /// Its work so far, and the estimated nanoseconds of that.
    pub work: u64,
    pub effort: u64,
    pub lower_bound: u32,
    /// By what share the work grows when the proved bound rises by one.
    pub slope: f64,
    /// Roughly the logarithm of how many times more work it needs.
    pub distance: f64,
    /// The same for how many times less work the next tuning is likely to leave.
    pub likely_gain: f64,
    /// States typical of those that it expands in each direction.
    pub samples: [&'a [State]; 2],
}

/// What some bounds add to the priority of each sample. `None` for a dead one.
pub struct Strength([Vec<Option<f64>>; 2]);

impl Forecast<'_> {
    /// A direction's samples: those that tunings see, and those that they do not.
    pub(super) fn split(samples: &[State]) -> (&[State], &[State]) {
        samples.split_at(samples.len() / 4 * 3)
    }

    /// With the samples that nothing is tuned for, on which bounds are measured.
    pub(super) fn held_out(self) -> Self {
        Self { samples: self.samples.map(|samples| Self::split(samples).1), ..self }
    }

    pub(super) fn strength(&self, bounds: &Bounds) -> Strength {
        let (mut evaluator, mut mover) = (Evaluator::new(bounds), bounds.terrain().mover());
        Strength(SearchDirection::BOTH.map(|direction| {
            let rise = |state: &State| {
                mover.place(&state.boxes);
                let both = evaluator.of(&mover, state.player)?.map(|bound| f64::from(bound.get()));
                Some(both[direction] - both[direction.opposite()])
            };
            self.samples[direction].iter().map(rise).collect()
        }))
    }

    /// Roughly the logarithm of how many times less work the `strong` bounds leave.
    pub(super) fn gain(&self, strong: &Strength, weak: &Strength) -> f64 {
        let slope = self.slope.min(1.0);
        let gain = |(strong, weak): (&Vec<Option<f64>>, &Vec<Option<f64>>)| {
            let left = strong.iter().zip(weak).map(|pair| match pair {
                (Some(strong), Some(weak)) => (slope * (weak - strong)).min(MOST_HARM).exp(),
                (None, Some(_)) => 0.0,
                _ => 1.0,
            });
            let count = strong.len() as f64;
            (count > 0.0).then(|| ((count + 0.5) / (left.sum::<f64>() + 0.5)).ln())
        };
        let gains: Vec<_> = strong.0.iter().zip(&weak.0).filter_map(gain).collect();
        gains.iter().sum::<f64>() / gains.len().max(1) as f64
    }
}
