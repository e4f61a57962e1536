//! An estimate of what a proof will still take. `docs/forecast.md` gives the method and its accuracy.

use std::time::Duration;

/// With less work, the tables still change too much to judge by.
const LEAST_WORK: u64 = 200_000;
/// Up to this work, a search beside the buckets that leads them is likely to end the proof itself.
const SIDE_SEARCH_WORK: u64 = 1 << 25;

// These three are fitted.
/// The share of the lower bound by which the optimum tends to exceed it, for each pair of boxes: the
/// bounds miss how boxes get in one another's way.
const PAIR_GAP: f64 = 0.0022;
/// The disk grows as this power of the time.
const DISK_POWER: f64 = 0.9;
/// The range is this many times less and more time.
const SPREAD: f64 = 4.0;

/// The range also allows for a distance that is off by this share, so it widens with the distance.
const DISTANCE_ERROR: f64 = 0.2;
/// What a stored state takes, until the work directory shows more.
const KEY_BYTES: u64 = 3;
/// A proof is out of reach if even the least time is longer than this.
const REACH: Duration = Duration::from_secs(30 * 86_400);
/// No figure passes this, so that every reader of JSON takes it exactly.
const MOST: f64 = 1e15;

/// What a proof is likely to take yet, judged by how its work has grown with its bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Forecast {
    /// The further time, at the pace so far.
    pub time: Duration,
    /// The least and the most further time that are likely.
    pub time_range: (Duration, Duration),
    /// The peak size of the work directory.
    pub disk_bytes: u64,
    /// The least and the most peak size that are likely.
    pub disk_range: (u64, u64),
    /// Whether the proof is too far off to wait for. The figures then say little more than that.
    pub out_of_reach: bool,
}

/// What a forecast is made from.
#[derive(Clone, Copy)]
pub struct Basis {
    pub boxes: usize,
    pub spent: Duration,
    pub work: u64,
    /// By what share the work grows when the buckets' bound rises by one.
    pub slope: f64,
    /// What the buckets have proved, and what has been proved in any way.
    pub frontier_bound: u32,
    pub lower_bound: u32,
    pub best: Option<u32>,
    /// Whether the search has no bounds, so that its lower bound says nothing of the optimum.
    pub plain: bool,
    pub states_stored: u64,
    /// The work directory's peak so far, if there is one.
    pub peak_disk_bytes: Option<u64>,
}

impl Basis {
    /// `None` if it is too thin.
    pub fn forecast(self) -> Option<Forecast> {
        let distance = self.slope * self.rise()?;
        let (least, most) = (distance * (1.0 - DISTANCE_ERROR), distance * (1.0 + DISTANCE_ERROR));
        let growths = [growth(least) / SPREAD, growth(distance), growth(most) * SPREAD];
        let [soonest, time, latest] = growths
            .map(|growth| Duration::from_secs_f64((self.spent.as_secs_f64() * growth).min(MOST)));
        let keys = KEY_BYTES.saturating_mul(self.states_stored);
        let size = self.peak_disk_bytes.map_or(0, |peak| peak.max(keys)) as f64;
        let [smallest, disk_bytes, largest] =
            growths.map(|growth| (size * (1.0 + growth).powf(DISK_POWER)).min(MOST) as u64);
        Some(Forecast {
            time,
            time_range: (soonest, latest),
            disk_bytes,
            disk_range: (smallest, largest),
            out_of_reach: soonest > REACH,
        })
    }

    /// By how much the buckets' bound is likely to rise yet.
    fn rise(self) -> Option<f64> {
        // Rounding to the routes' parity alone puts the lower bound one ahead.
        let lag = self.lower_bound.saturating_sub(self.frontier_bound.saturating_add(1));
        let least_work = if lag > 1 { SIDE_SEARCH_WORK } else { LEAST_WORK };
        if self.work < least_work || self.frontier_bound == 0 || self.slope <= 0.0 {
            return None;
        }
        let gap = self.best.map(|best| f64::from(best.saturating_sub(self.lower_bound)) + 1.0);
        // A route near the bound is probably the optimum, and one far above it probably poor.
        let pairs = (self.boxes as f64).powi(2) / 2.0;
        let usual = PAIR_GAP * pairs * f64::from(self.lower_bound);
        let likely = 1.0 / (1.0 / usual + gap.map_or(0.0, f64::recip));
        Some(f64::from(lag) + if self.plain { gap? } else { likely })
    }
}

/// The further time, as a multiple of the time so far. `distance` is the logarithm of how many times
/// the work grows.
fn growth(distance: f64) -> f64 {
    distance.exp_m1().min(MOST)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A search of a minute whose work doubles with every second rise of its bound.
    const BASIS: Basis = Basis {
        boxes: 11,
        spent: Duration::from_secs(60),
        work: 100_000_000,
        slope: std::f64::consts::LN_2 / 2.0,
        frontier_bound: 300,
        lower_bound: 300,
        best: Some(308),
        plain: false,
        states_stored: 20_000_000,
        peak_disk_bytes: Some(70_000_000),
    };

    #[test]
    fn the_range_holds_the_end_of_a_steady_growth() {
        for doublings in 1..8 {
            let forecast = Basis { best: Some(300 + 2 * doublings), ..BASIS }.forecast().unwrap();
            let (times, sizes) = (forecast.time_range, forecast.disk_range);
            assert!((times.0..times.1).contains(&(BASIS.spent * ((1 << doublings) - 1))));
            assert!((sizes.0..sizes.1).contains(&(70_000_000 << doublings)), "{doublings}");
            assert!(!forecast.out_of_reach);
        }
    }

    #[test]
    fn a_wide_gap_on_a_steep_slope_is_out_of_reach() {
        for best in [Some(600), Some(u32::MAX), None] {
            for slope in [0.6, 1e9] {
                let forecast = Basis { best, slope, ..BASIS }.forecast().unwrap();
                assert!(forecast.out_of_reach && forecast.disk_bytes > 1 << 40, "{best:?}");
            }
        }
    }

    #[test]
    fn a_thin_basis_gives_no_forecast() {
        for (what, basis) in [
            ("little work", Basis { work: 1000, ..BASIS }),
            ("no growth seen", Basis { slope: 0.0, ..BASIS }),
            ("a head of format 1", Basis { frontier_bound: 0, ..BASIS }),
            ("neither bounds nor a route", Basis { plain: true, best: None, ..BASIS }),
            ("penalties lead", Basis { work: 1_000_000, frontier_bound: 280, ..BASIS }),
        ] {
            assert_eq!(basis.forecast(), None, "{what}");
        }
    }

    #[test]
    fn a_search_in_memory_needs_no_disk() {
        let forecast = Basis { peak_disk_bytes: None, ..BASIS }.forecast().unwrap();
        assert_eq!((forecast.disk_bytes, forecast.disk_range), (0, (0, 0)));
    }
}
