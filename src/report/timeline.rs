//! How a search has stood over time. It is part of the manifest's head.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// When there are this many moments, every other one goes.
const MOST_MOMENTS: usize = 512;
/// Moments are at least this many milliseconds apart, and this share of the time so far.
const LEAST_STEP: u64 = 100;
const STEP_SHARE: u64 = 48;

/// How a search stood at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Moment {
    /// Time spent, over all runs of this search.
    pub elapsed: Duration,
    /// No route costs less, in the objective's first measure. `None` for `any`.
    pub lower_bound: Option<u32>,
    /// The cost of the best route.
    pub best: Option<u32>,
    /// The size of the work directory.
    pub disk_bytes: u64,
}

/// Milliseconds, the lower bound, the best route's cost and the disk.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timeline(Vec<(u64, Option<u32>, Option<u32>, u64)>);

impl Timeline {
    /// The last moment is always the latest. It is replaced until it is a step after the one before.
    pub fn note(&mut self, Moment { elapsed, lower_bound, best, disk_bytes }: Moment) {
        if let [.., before, last] = self.0[..]
            && last.0.saturating_sub(before.0) < LEAST_STEP.max(before.0 / STEP_SHARE)
        {
            self.0.pop();
        } else if self.0.len() >= MOST_MOMENTS {
            self.0 = self.0.iter().step_by(2).copied().collect();
        }
        self.0.push((elapsed.as_millis() as u64, lower_bound, best, disk_bytes));
    }

    /// Its moments, after those of `history` that an earlier release recorded before it began.
    pub fn moments(&self, history: &[(Duration, u32)]) -> Vec<Moment> {
        let own = self.0.iter().map(|&(millis, lower_bound, best, disk_bytes)| Moment {
            elapsed: Duration::from_millis(millis),
            lower_bound,
            best,
            disk_bytes,
        });
        let began = own.clone().next().map_or(Duration::MAX, |first| first.elapsed);
        let earlier = history.iter().filter(|rise| rise.0 < began).map(|&(elapsed, bound)| {
            Moment { elapsed, lower_bound: Some(bound), best: None, disk_bytes: 0 }
        });
        let all: Vec<_> = earlier.chain(own).collect();
        let step = all.len().div_ceil(MOST_MOMENTS).max(1);
        all.into_iter().rev().step_by(step).rev().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_of_moments_stays_short_and_ends_with_the_latest() {
        let mut timeline = Timeline::default();
        let mut elapsed = Duration::ZERO;
        while elapsed.as_secs() < 365 * 86_400 {
            elapsed += Duration::from_millis(7) + elapsed / 1000;
            let disk_bytes = elapsed.as_millis() as u64;
            timeline.note(Moment { elapsed, lower_bound: Some(1), best: None, disk_bytes });
            assert!(timeline.0.len() <= MOST_MOMENTS);
            assert_eq!(timeline.0.last().unwrap().3, disk_bytes);
        }
        let moments = timeline.moments(&[]);
        assert!(moments.len() > 200 && moments.is_sorted_by(|a, b| a.elapsed < b.elapsed));
        assert_eq!(moments[0].elapsed, Duration::from_millis(7));
    }
}
