//! Which direction the engine searches next, how far, and when its tables grow.
//!
//! It rests on totals alone, never on a clock or on one thread's share, so it is the same for any
//! thread count. It is stored, so a resumed search goes on exactly as an unbroken one would.

mod aspiration;
mod pace;
mod samples;
mod sweep;
mod trend;

use serde::{Deserialize, Serialize};

pub use aspiration::Aspiration;
pub use samples::Samples;
pub use sweep::Sweep;

use crate::board::Cost;
use crate::board::SearchDirection::{self, Backward, Forward};
use pace::Pace;
use trend::Trend;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turns {
    /// Whether the first states have been stored.
    begun: bool,
    /// The fingerprint of the bounds by which the states were put in buckets.
    #[serde(rename = "filed_by")]
    fingerprint: u32,
    /// The width of the bands is two to this power.
    #[serde(rename = "grain")]
    band_bits: u32,
    window: Option<Window>,
    aspiration: Option<Aspiration>,
    /// A route that has been seen, but not yet traced.
    meeting: Option<Meeting>,
    paces: [Pace; 2],
    trend: Trend,
    #[serde(flatten)]
    due: Due,
    samples: [Samples; 2],
}

/// When the tables grow next.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Due {
    /// The work by then.
    #[serde(rename = "grow_at")]
    pub growth: u64,
    /// Whether the tables were growing when the last run stopped.
    pub growth_was_cut: bool,
    /// What tunings have lately gained, in the mean: the logarithm of how many times less work each has left.
    pub gain: Option<f32>,
}

impl Due {
    pub fn note_gain(&mut self, gain: f32) {
        // The first are too great to say anything of the later ones.
        let gain = gain.clamp(0.0, 2.0);
        self.gain = Some(self.gain.map_or(gain, |earlier| earlier.midpoint(gain)));
    }
}

/// One direction's turn: it expands all its open buckets below a priority, and then looks for their
/// states in the other direction.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Window {
    #[serde(rename = "backward")]
    pub direction: SearchDirection,
    /// The priorities that it covers. `from` falls if a wide band holds states below it.
    pub from: i64,
    pub below: i64,
    /// The cost of the buckets that are being expanded.
    pub cost: Cost,
    /// The other direction's least priority, which holds still meanwhile.
    pub opposite: i64,
    /// This direction's work when the turn began.
    pub work: u64,
    /// The work at which it has taken too long, and is narrowed.
    pub narrow_at: u64,
    /// Whether the expanding is over. Only then does the looking begin.
    #[serde(default, rename = "swept")]
    pub expanded: bool,
    /// The classes below this have been looked for.
    pub met: u32,
}

/// A state that both directions have reached. The least is kept, whichever thread finds it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Meeting {
    pub cost: Cost,
    /// The part of that cost that lies before it.
    pub from_start: Cost,
    pub key: Vec<u64>,
}

/// What one thread or rank has done since it last reported. The order of the reports does not matter.
#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    pub expanded: u64,
    pub work: u64,
    pub meeting: Option<Meeting>,
    pub samples: Samples,
}

impl Tally {
    pub fn plus(mut self, other: Self) -> Self {
        (self.expanded, self.work) = (self.expanded + other.expanded, self.work + other.work);
        self.meeting = self.meeting.into_iter().chain(other.meeting).min();
        self.samples.absorb(other.samples);
        self
    }
}

impl Turns {
    pub fn has_begun(&self) -> bool {
        self.begun
    }

    pub fn mark_begun(&mut self) {
        self.begun = true;
    }

    pub fn aspiration(&self) -> Option<Aspiration> {
        self.aspiration
    }

    /// A lower ceiling is sound at any time, so it does nothing if there is one.
    pub fn set_first_aspiration(&mut self, first: Option<Aspiration>) {
        self.aspiration = self.aspiration.or(first);
    }

    /// The highest lower bound that the buckets have proved.
    pub fn frontier_bound(&self) -> u32 {
        self.trend.bound()
    }

    pub fn note_frontier_bound(&mut self, bound: u32) {
        self.trend.note(bound, self.work());
    }

    /// Like `slope`, but it also sees a priority that takes many turns.
    pub fn steepest_slope(&self) -> f64 {
        self.slope().max(self.trend.slope(self.work()))
    }

    /// Notes that every state has been discarded. Only now may the aspiration rise.
    pub fn restart(&mut self, aspiration: Option<Aspiration>) {
        (self.begun, self.window, self.meeting, self.aspiration) = (false, None, None, aspiration);
        self.paces.iter_mut().for_each(Pace::forget_density);
    }

    /// States expanded and steps tried, in both directions.
    pub fn work(&self) -> u64 {
        self.work_in(Forward) + self.work_in(Backward)
    }

    pub fn work_in(&self, direction: SearchDirection) -> u64 {
        self.paces[direction].work()
    }

    /// By what share the work grows when the proved bound rises by one.
    pub fn slope(&self) -> f64 {
        let [forward, backward] = self.paces.map(Pace::growth);
        if self.work_in(Backward) == 0 { 2.0 * forward } else { forward.midpoint(backward) }
    }

    pub fn add(&mut self, direction: SearchDirection, tally: Tally) {
        self.paces[direction].add_work(tally.work);
        self.note_meeting(tally.meeting);
        self.samples[direction].absorb(tally.samples);
    }

    /// Every count of work that it holds.
    pub fn counts(&self) -> impl Iterator<Item = u64> {
        self.paces
            .into_iter()
            .flat_map(Pace::counts)
            .chain([self.due.growth])
            .chain(self.trend.counts())
            .chain(self.aspiration.map(|it| it.work))
    }

    pub fn meeting(&self) -> Option<&Meeting> {
        self.meeting.as_ref()
    }

    pub fn note_meeting(&mut self, meeting: Option<Meeting>) {
        self.meeting = self.meeting.take().into_iter().chain(meeting).min();
    }

    pub fn take_meeting(&mut self) -> Option<Meeting> {
        self.meeting.take()
    }

    pub fn samples(&self, direction: SearchDirection) -> &Samples {
        &self.samples[direction]
    }

    pub fn age_samples(&mut self) {
        self.samples.iter_mut().for_each(Samples::age);
    }

    pub fn due(&self) -> Due {
        self.due
    }

    pub fn due_mut(&mut self) -> &mut Due {
        &mut self.due
    }

    pub fn fingerprint(&self) -> u32 {
        self.fingerprint
    }

    pub fn band_bits(&self) -> u32 {
        self.band_bits
    }

    /// Notes that states get other classes from now on. The old priorities mean nothing then, so the
    /// turn ends, and all of its direction's states are looked for.
    pub fn reclassify(&mut self, fingerprint: u32, band_bits: u32) {
        (self.fingerprint, self.band_bits) = (fingerprint, band_bits);
        self.paces.iter_mut().for_each(Pace::forget_density);
        if let Some(window) = &mut self.window {
            (window.from, window.below, window.met) = (i64::MIN, i64::MIN, 0);
        }
    }

    /// The direction in which the bound rises more cheaply. Neither is starved, since that may change.
    pub fn cheaper_direction(&self) -> SearchDirection {
        let [forward, backward] = self.paces;
        let starved = |one: Pace, other: Pace| one.work() < other.work() / 8;
        let cheaper = !starved(backward, forward) && forward.density() <= backward.density();
        if starved(forward, backward) || cheaper { Forward } else { Backward }
    }

    /// The width in priorities that suits a direction's next turn.
    pub fn width(&self, direction: SearchDirection) -> i64 {
        self.paces[direction].width_for(self.turn()) as i64
    }

    /// The work that a turn should take. Long turns have few, large batches, but the last overshoots.
    fn turn(&self) -> u64 {
        self.work() / 10 + 200
    }

    /// The turn in progress.
    pub fn window(&self) -> Option<Window> {
        self.window
    }

    /// Begins a turn, given the least open priority of each direction.
    pub fn open_window(&mut self, direction: SearchDirection, least: [i64; 2], below: i64) {
        let work = self.work_in(direction);
        self.window = Some(Window {
            direction,
            from: least[direction],
            below,
            cost: Cost::ZERO,
            opposite: least[direction.opposite()],
            work,
            narrow_at: work + self.turn() / 2 * 3,
            expanded: false,
            met: 0,
        });
    }

    /// Notes that the turn expands a bucket of this priority.
    pub fn cover(&mut self, priority: i64) {
        self.window.iter_mut().for_each(|window| window.from = window.from.min(priority));
    }

    /// Leaves the priorities from `below` on out of the turn.
    pub fn limit_window(&mut self, below: i64) {
        self.window.iter_mut().for_each(|window| window.below = window.below.min(below));
    }

    /// Halves the window if its width was a bad guess. What has been expanded beyond the narrower one
    /// was merely early.
    pub fn narrow_if_slow(&mut self) {
        let turn = self.turn();
        let Some(window) = &mut self.window else { return };
        let work = self.paces[window.direction].work();
        if work > window.narrow_at {
            window.below -= (window.below - window.from).max(0) / 2;
            window.narrow_at = work + turn / 3;
        }
    }

    /// Whether the turn has taken far longer than it should. One priority can hold most of a search.
    pub fn is_overdue(&self) -> bool {
        self.window
            .is_some_and(|window| self.work_in(window.direction) - window.work > 3 * self.turn())
    }

    /// Goes on to the buckets of this cost, or with `None` ends the expanding.
    pub fn advance_window(&mut self, next: Option<Cost>) {
        if let Some(window) = &mut self.window {
            (window.cost, window.expanded) = (next.unwrap_or(window.cost), next.is_none());
        }
    }

    /// Notes that the classes below this have been looked for in the other direction.
    pub fn note_met(&mut self, class: u32) {
        self.window.iter_mut().for_each(|window| window.met = class);
    }

    /// Ends the turn, given the least priority that is still open in its direction.
    pub fn close_window(&mut self, least_open: Option<i64>) {
        if let Some(window) = self.window.take().filter(|window| window.from < window.below) {
            let width = least_open.unwrap_or(window.below) - window.from;
            self.paces[window.direction].end_turn(window.work, width.max(1) as u64);
        }
    }
}
