//! A ceiling below the best route, for as long as that route is out of reach.
//!
//! A search that is far from its proof would store many successors that it will never expand. So it
//! asks only whether there is a route within a lower ceiling, and begins again under a higher one if
//! there is none (breadth-first iterative deepening; Zhou and Hansen, 2006).

use serde::{Deserialize, Serialize};

/// A ceiling that lasted for less than this many times the work so far was too low.
const LEAST_GROWTH: u64 = 3;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Aspiration {
    /// No state is stored unless a route of this cost or less could pass through it.
    pub ceiling: u32,
    /// How far that was above the lower bound, and the work, when it was set.
    pub margin: u32,
    pub work: u64,
}

impl Aspiration {
    /// The one to follow `last`, unless it would come near the best route, which is `gap` above the
    /// lower bound.
    pub fn next(
        last: Option<Self>,
        lower_bound: u32,
        gap: u32,
        margin: u32,
        work: u64,
    ) -> Option<Self> {
        let too_low = last.filter(|last| work < LEAST_GROWTH * last.work);
        let margin = margin.max(too_low.map_or(1, |last| last.margin.saturating_mul(2)));
        (margin <= gap * 2 / 3).then(|| Self { ceiling: lower_bound + margin - 1, margin, work })
    }
}
