//! How the bound that the buckets prove has risen with the work.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Trend {
    bound: u32,
    /// The bound and the work at the last two times that the work had doubled, the earlier first.
    marks: [(u32, u64); 2],
}

impl Trend {
    pub fn bound(self) -> u32 {
        self.bound
    }

    pub fn counts(self) -> [u64; 2] {
        self.marks.map(|mark| mark.1)
    }

    pub fn note(&mut self, bound: u32, work: u64) {
        self.bound = self.bound.max(bound);
        if work >= 2 * self.marks[1].1 {
            self.marks = [self.marks[1], (self.bound, work)];
        }
    }

    /// By what share the work has lately grown with each rise of the bound, or less.
    pub fn slope(self, work: u64) -> f64 {
        let (bound, earlier) = self.marks[0];
        let doublings = work.checked_div(earlier).and_then(u64::checked_ilog2).unwrap_or(0);
        std::f64::consts::LN_2 * f64::from(doublings)
            / (f64::from(self.bound.saturating_sub(bound)) + 1.0)
    }
}
