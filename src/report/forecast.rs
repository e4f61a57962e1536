//! An estimate of what a proof will still take. `docs/forecast.md` gives the method and its accuracy.

use std::time::Duration;

use super::timeline::Moment;

/// At first the bound rises mostly by new tables, which says little of what follows. So there is no forecast
/// before the first of these times, and no end is foretold before the second.
pub const EARLIEST: Duration = Duration::from_secs(4);
const EARLIEST_RANGE: Duration = Duration::from_secs(8);
/// The pace is that since the time was so many times less: the first for the likely end, and the quicker
/// of the two for the earliest.
const WINDOWS: (u32, u32) = (3, 20);
/// From further away than this, no end is foretold. That goes for the pace in the latest half of the time too,
/// since an earlier rise may have been one leap.
const FURTHEST: f64 = 1.5;
/// The pace slackens, so a distance counts this much more towards the likely end, and this much
/// towards the earliest.
const SLACKENING: f64 = 1.2;
const QUICKENING: f64 = 0.6;
/// A shorter route, or a tuning for which the bound stands still, may at once close this share of the gap,
/// and this share of the best route.
const LEAP: (f64, f64) = (0.25, 0.06);
/// Over a long way, the pace may well be this share of the bound.
const LONG_PACE: f64 = 0.02;
/// The range is this many times less and more time.
const SPREAD: f64 = 8.0;
/// The disk grows as this power of the time.
const DISK_POWER: f64 = 0.9;
/// What a stored state takes, until the work directory shows more.
const KEY_BYTES: u64 = 3;
/// A proof is out of reach if even the least time is longer than this.
const REACH: Duration = Duration::from_secs(30 * 86_400);
/// No figure passes this, so that every reader of JSON takes it exactly.
const MOST: f64 = 1e15;

/// What a proof is likely to take yet, judged by how its bound has risen towards the best route.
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
    /// Whether the end is too far off to foretell. Then only the least of each range can be trusted.
    pub is_open_ended: bool,
    /// Whether even the least time is too long to wait for.
    pub out_of_reach: bool,
}

impl Forecast {
    /// Itself, if its likely time and disk can be trusted.
    pub fn foretold(self) -> Option<Self> {
        (!self.is_open_ended).then_some(self)
    }
}

/// What a forecast is made from.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    /// How the search has stood, and how it stands now.
    pub past: &'a [Moment],
    pub now: Moment,
    pub states_stored: u64,
    /// The work directory's peak so far, if there is one.
    pub peak_disk_bytes: Option<u64>,
}

impl Basis<'_> {
    /// `None` if it is too thin.
    pub fn forecast(self) -> Option<Forecast> {
        let Moment { elapsed, lower_bound, best, .. } = self.now;
        let (bound, best) = (f64::from(lower_bound?), f64::from(best?));
        // The rise of the bound while the time grows by e. One that has stood still may be about to rise.
        let pace = |window: u32| {
            let then = self.past.iter().rfind(|it| it.elapsed <= elapsed / window)?.lower_bound?;
            Some((bound - f64::from(then) + 1.0).max(1.0) / f64::from(window).ln())
        };
        // A distance is the logarithm of how many times the time grows.
        let (lately, earlier) = (pace(WINDOWS.0)?, pace(WINDOWS.1).unwrap_or(0.0));
        let gap = (best - bound).max(1.0);
        let is_open_ended = gap / lately.min(pace(2)?) > FURTHEST || elapsed < EARLIEST_RANGE;
        let growth = |distance: f64| distance.exp_m1().min(MOST);
        let growths = if is_open_ended {
            let (pace, left) = (lately.max(LONG_PACE * bound), gap - LEAP.0 * gap - LEAP.1 * best);
            let least = growth(QUICKENING * left / pace.max(earlier)) / 2.0;
            [(least > 0.1).then_some(least)?, growth(SLACKENING * gap / pace), MOST]
        } else {
            let likely = growth(SLACKENING * gap / lately);
            [likely / SPREAD, likely, likely * SPREAD]
        };
        let [soonest, time, latest] = growths
            .map(|growth| Duration::from_secs_f64((elapsed.as_secs_f64() * growth).min(MOST)));
        let keys = KEY_BYTES.saturating_mul(self.states_stored);
        let size = self.peak_disk_bytes.map_or(0, |peak| peak.max(keys)) as f64;
        let [smallest, disk_bytes, largest] =
            growths.map(|growth| (size * (1.0 + growth).powf(DISK_POWER)).min(MOST) as u64);
        Some(Forecast {
            time,
            time_range: (soonest, latest),
            disk_bytes,
            disk_range: (smallest, largest),
            is_open_ended,
            out_of_reach: soonest > REACH,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The forecast after so many seconds, for a bound that rises by ten whenever the time doubles and is
    /// 300 after a minute.
    fn after(seconds: u64, best: Option<u32>, peak_disk_bytes: Option<u64>) -> Option<Forecast> {
        let moment = |seconds: u64| Moment {
            elapsed: Duration::from_secs(seconds),
            lower_bound: Some((300.0 + 10.0 * (seconds as f64 / 60.0).log2()) as u32),
            best,
            disk_bytes: 0,
        };
        let past = &Vec::from_iter((1..seconds).map(moment));
        Basis { past, now: moment(seconds), states_stored: 1000, peak_disk_bytes }.forecast()
    }

    #[test]
    fn no_end_is_foretold_from_one_leap_after_which_the_bound_stood_still() {
        let moment = |seconds| Moment {
            elapsed: Duration::from_secs(seconds),
            lower_bound: Some(if seconds < 25 { 280 } else { 300 }),
            best: Some(310),
            disk_bytes: 0,
        };
        let past = &Vec::from_iter((1..60).map(moment));
        let basis = Basis { past, now: moment(60), states_stored: 1000, peak_disk_bytes: None };
        assert_eq!(basis.forecast().and_then(Forecast::foretold), None);
    }

    #[test]
    fn the_range_holds_a_near_end_and_a_far_one_gets_only_a_time_that_it_exceeds() {
        for doublings in [1, 2, 4, 8, 16] {
            let forecast = after(60, Some(300 + 10 * doublings), Some(70_000_000)).unwrap();
            let (time, size) =
                (Duration::from_secs(60) * ((1 << doublings) - 1), 70_000_000 << doublings);
            assert_eq!(forecast.is_open_ended, doublings > 2);
            assert!(forecast.time_range.0 < time && forecast.disk_range.0 < size, "{doublings}");
            assert!(time < forecast.time_range.1 && size < forecast.disk_range.1, "{doublings}");
            assert_eq!(forecast.time_range.1 < 100 * forecast.time_range.0, doublings <= 2);
            assert!(!forecast.out_of_reach);
        }
    }

    #[test]
    fn a_wide_gap_is_out_of_reach() {
        for best in [900, u32::MAX] {
            let forecast = after(60, Some(best), Some(70_000_000)).unwrap();
            assert!(forecast.out_of_reach && forecast.disk_bytes > 1 << 40, "{best}");
        }
    }

    /// The figures are of a proof that ended after 164 s.
    #[test]
    fn a_bound_that_stands_still_for_a_tuning_does_not_put_the_end_far_off() {
        let moment = |seconds| Moment {
            elapsed: Duration::from_secs(seconds),
            lower_bound: Some(343),
            best: Some(377),
            disk_bytes: 0,
        };
        let (past, peak_disk_bytes) = (&[moment(3)], Some(10_000_000));
        let basis = Basis { past, now: moment(15), states_stored: 0, peak_disk_bytes };
        let forecast = basis.forecast().unwrap();
        assert!(forecast.is_open_ended && forecast.time_range.0.as_secs() < 149);
        assert!(forecast.disk_bytes < 10 << 30);
    }

    #[test]
    fn the_first_seconds_promise_no_end_and_a_search_without_a_route_has_no_forecast() {
        assert_eq!(after(6, Some(270), None), None);
        assert!(after(6, Some(700), None).unwrap().is_open_ended);
        assert_eq!(after(60, None, None), None);
    }

    #[test]
    fn a_search_in_memory_needs_no_disk() {
        let forecast = after(60, Some(310), None).unwrap();
        assert_eq!((forecast.disk_bytes, forecast.disk_range), (0, (0, 0)));
    }
}
