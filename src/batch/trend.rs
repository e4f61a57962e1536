//! Which level's turn comes next, and how long it lasts. Every constant of the rounds is here.
//!
//! Each turn doubles a level's time, so that little of it is lost to stopping and going on. A level's
//! *promise* is what that turn is likely to bring, counted in proofs. Its turn is due in the round whose
//! number is the logarithm of time over promise, so the levels' times stay in proportion to their promise.
//! Only the level's own past counts, so a later run goes on as this one would have.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::standing::cost;
use crate::Report;

/// The seconds of a first turn.
const FIRST_TURN: f32 = 1.0;
/// How many rounds it takes for the time to double.
const ROUNDS_TO_DOUBLE: f32 = 4.0;
/// The promise of any level, so that none starves.
const LEAST: f32 = 0.2;
/// That of a level with no route. More finds no more routes, and leaves the others longer.
const NO_ROUTE: f32 = 0.8;
/// That of a route for the square of the share by which the bound lies below it, and the most. The gap foretells
/// gains better than past gains do, since a route in a poor order stands still and then leaps.
const SHORTENING: (f32, f32) = (10.0, 2.0);
/// That of a proof which is at hand, and the doublings of the time at which it has half.
const PROOF: (f32, f32) = (1.2, 2.5);
/// A bound stands still while it is tuned, so it is taken to rise by at least this share in a doubling.
const LEAST_RISE: f32 = 0.01;
/// So many marks are kept, each at least this many times later than the one before.
const MARKS: usize = 5;
const MARK_STEP: f32 = 1.5;

/// The seconds spent, the lower bound and the cost of the best route.
type Mark = (f32, Option<u32>, Option<u32>);

/// How a level has lately got on. The journal holds it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trend(Vec<Mark>);

impl Trend {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The seconds of all its turns.
    pub fn spent(&self) -> f32 {
        self.0.last().map_or(0.0, |mark| mark.0)
    }

    /// The last mark is always the latest. It is replaced until it is a step after the one before.
    pub fn note(&mut self, seconds: f32, lower_bound: Option<u32>, best: Option<u32>) {
        if let [.., before, last] = self.0[..]
            && last.0 < MARK_STEP * before.0
        {
            self.0.pop();
        } else if self.0.len() >= MARKS {
            self.0.remove(0);
        }
        self.0.push((seconds, lower_bound, best));
    }

    /// Notes how the level stands after so many seconds, or after the report's own if they are more.
    pub fn note_report(&mut self, seconds: f32, report: &Report) {
        let seconds = seconds.max(report.elapsed.as_secs_f32());
        if seconds > 0.0 {
            self.note(seconds, report.lower_bound, cost(report));
        }
    }

    /// The length of its next turn: twice the last, since a search in memory that was cut short goes again
    /// only while its attempts get further.
    pub fn turn(&self) -> Duration {
        Duration::try_from_secs_f32(self.spent() + FIRST_TURN).unwrap_or(Duration::MAX)
    }

    /// The round of its next turn. A level that has had none comes before all that have.
    pub fn round(&self) -> u8 {
        let Some(promise) = self.promise() else { return 1 };
        let time = (self.spent() + self.turn().as_secs_f32()) / FIRST_TURN;
        (ROUNDS_TO_DOUBLE * (time / promise).log2()).clamp(2.0, 200.0) as u8
    }

    fn promise(&self) -> Option<f32> {
        let &(now, bound, best) = self.0.last()?;
        let Some(best) = best else { return Some(LEAST + NO_ROUTE) };
        let bound = bound.unwrap_or(0);
        let gap = best.saturating_sub(bound) as f32;
        let first = self.0.iter().find_map(|mark| Some((mark.0, mark.1.filter(|&it| it > 0)?)));
        let proof = first.map_or(0.0, |(since, lower)| {
            let rise = bound.saturating_sub(lower) as f32 / (now / since).log2().max(1.0);
            let distance = gap / rise.max(LEAST_RISE * lower as f32);
            PROOF.0 / (1.0 + (distance / PROOF.1).powi(4))
        });
        let shortening = SHORTENING.0 * (gap / best.max(1) as f32).powi(2);
        Some(LEAST + shortening.min(SHORTENING.1) + proof)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A level's bound and route after so many doublings of its time.
    type Level = fn(f32) -> (f32, Option<f32>);

    /// The seconds that each level has after an hour of turns, taken in the order of their rounds.
    fn shares(levels: &[Level]) -> Vec<f32> {
        let mut trends = vec![Trend::default(); levels.len()];
        while trends.iter().map(Trend::spent).sum::<f32>() < 3600.0 {
            let due = trends.iter_mut().zip(levels).min_by_key(|(trend, _)| trend.round());
            let (trend, level) = due.unwrap();
            let (spent, turn) = (trend.spent(), trend.turn().as_secs_f32());
            for seconds in (1..=5).map(|step| spent + turn * step as f32 / 5.0) {
                let (bound, best) = level(seconds.log2());
                trend.note(seconds, Some(bound as u32), best.map(|best| best as u32));
            }
        }
        trends.iter().map(Trend::spent).collect()
    }

    #[test]
    fn each_turn_is_twice_as_long_as_the_last() {
        let mut trend = Trend::default();
        for seconds in [1, 2, 4, 8] {
            assert_eq!(trend.turn(), Duration::from_secs(seconds));
            trend.note(trend.spent() + seconds as f32, None, None);
        }
    }

    #[test]
    fn the_time_goes_to_near_proofs_wide_gaps_and_missing_routes_and_no_level_starves() {
        let stale = |doublings| (360.0 + doublings, Some(400.0));
        let others: [Level; 4] = [
            |_| (200.0, Some(204.0)),
            |doublings| (200.0 + 5.0 * doublings, Some(262.0)),
            |_| (200.0, Some(400.0)),
            |_| (200.0, None),
        ];
        for other in others {
            let seconds = shares(&[stale, other, stale]);
            assert!(seconds[1] >= 2.0 * seconds[0].max(seconds[2]), "{seconds:?}");
            assert!(seconds[0].min(seconds[2]) >= 60.0, "{seconds:?}");
        }
    }
}
