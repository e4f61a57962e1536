//! Foretells how much work other bounds would leave, from states that the search has expanded.
//!
//! The work grows by a steady share with each move that the bounds fall short. So the estimate is
//! that share, times how far new bounds rise on typical states. It only chooses among sound bounds.

use super::{Bounds, End, Judge};
use crate::board::State;

/// How much the bound to the end that a state came from counts, beside that to the end it heads for.
const NEAR_WEIGHT: f64 = 1.0 / 3.0;

/// How a search stands.
#[derive(Clone, Copy)]
pub struct Outlook<'a> {
    pub work: u64,
    /// By what share the work grows when the proved bound rises by one.
    pub slope: f64,
    /// States typical of those that it expands on its way to each end.
    pub samples: [&'a [State]; 2],
}

/// The weighted mean of each sample's two bounds. `None` for a dead one.
pub struct Strength([Vec<Option<f64>>; 2]);

impl Outlook<'_> {
    pub(super) fn strength(&self, bounds: &Bounds) -> Strength {
        let weight = if bounds.recipe.both_ends { NEAR_WEIGHT } else { 0.0 };
        let (mut judge, mut mover) = (Judge::new(bounds), bounds.terrain.mover());
        Strength(End::BOTH.map(|end| {
            let judge = |state: &State| {
                mover.place(&state.boxes);
                let both = judge.of(&mover, state.player)?.map(f64::from);
                let (far, near) = (both[end as usize], both[end.other() as usize]);
                Some(far + weight * (near - far))
            };
            self.samples[end as usize].iter().map(judge).collect()
        }))
    }

    /// Roughly the logarithm of how many times less work the `strong` bounds leave.
    pub(super) fn gain(&self, strong: &Strength, weak: &Strength) -> f64 {
        let slope = self.slope.min(1.0);
        let gain = |(strong, weak): (&Vec<Option<f64>>, &Vec<Option<f64>>)| {
            let rises = strong.iter().zip(weak).map(|pair| match pair {
                (Some(strong), Some(weak)) => slope * (strong - weak),
                (None, Some(_)) => 1.0,
                _ => 0.0,
            });
            (!strong.is_empty()).then(|| rises.sum::<f64>() / strong.len() as f64)
        };
        let gains: Vec<_> = strong.0.iter().zip(&weak.0).filter_map(gain).collect();
        gains.iter().sum::<f64>() / gains.len().max(1) as f64
    }
}
