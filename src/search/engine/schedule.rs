//! What the engine does next. It rests on counts alone, so it is the same for any thread count,
//! and it is stored, so a resumed search goes on exactly as an unbroken one would.

use serde::{Deserialize, Serialize};

use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::State;

/// How many typical states are kept from each end: many, unless they are large.
fn wanted(boxes: usize) -> usize {
    (2048 / boxes).clamp(40, 256)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Schedule {
    /// Whether the first states have been filed.
    pub begun: bool,
    /// The fingerprint of the bounds that filed the layers, and the width of their bands.
    pub filed_by: u32,
    pub grain: u32,
    pub window: Option<Window>,
    /// A route that has been seen, but not yet traced.
    pub meeting: Option<Meeting>,
    pub paces: [Pace; 2],
    /// The work at which tables next grow, the probe next runs, and a route is next sought.
    pub grow_at: u64,
    pub probe_at: u64,
    pub hunt_at: u64,
    pub samples: [Samples; 2],
}

/// One end's turn: it expands all its layers below a priority, and then looks for the other end.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Window {
    pub backward: bool,
    /// The priorities that it covers. `from` falls if a wide band holds states below it.
    pub from: i64,
    pub below: i64,
    /// The cost of the layers that are being expanded.
    pub cost: u32,
    /// The other end's least priority, which holds still meanwhile.
    pub opposite: i64,
    /// This end's work when the turn began.
    pub work: u64,
    /// The work at which it has taken too long, and is narrowed.
    pub narrow_at: u64,
    /// Whether the expanding is over. Only then does the looking begin.
    #[serde(default)]
    pub swept: bool,
    /// The classes below this have been looked for.
    pub met: u32,
}

impl Window {
    pub fn direction(&self) -> SearchDirection {
        SearchDirection::BOTH[usize::from(self.backward)]
    }
}

/// A state that both ends have reached. The least is kept, whichever thread finds it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Meeting {
    pub cost: u32,
    /// The part of that cost that lies before it.
    pub from_start: u32,
    pub key: Vec<u64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Pace {
    /// States expanded and steps tried, in all.
    pub work: u64,
    /// The last turn's width in priorities, and its work for each.
    pub width: u64,
    pub density: u64,
    /// By how many millionths its work has lately grown with each priority.
    #[serde(default)]
    pub growth: u64,
}

impl Pace {
    /// A manifest may have no `growth`. Then the last turn stands for it.
    fn known_growth(&self) -> u64 {
        if self.growth == 0 { self.growth_at(self.density) } else { self.growth }
    }

    pub fn growth_at(&self, density: u64) -> u64 {
        (1e6 * density as f64 / self.work.max(1) as f64) as u64
    }
}

impl Schedule {
    pub fn work(&self) -> u64 {
        self.paces[0].work + self.paces[1].work
    }

    /// The end at which the bound rises more cheaply. Neither is starved, since that may change.
    pub fn cheaper_end(&self) -> SearchDirection {
        let [forward, backward] = self.paces;
        let starved = |one: Pace, other: Pace| one.work < other.work / 8;
        if starved(forward, backward)
            || !starved(backward, forward) && forward.density <= backward.density
        {
            Forward
        } else {
            Backward
        }
    }

    /// The work that a turn should take. Long turns have few, large batches, but the last overshoots.
    pub fn turn(&self) -> u64 {
        self.work() / 10 + 200
    }

    /// The width in priorities that is likely to take that much work.
    pub fn width(&self, direction: SearchDirection) -> u64 {
        let pace = self.paces[direction];
        (self.turn() / pace.density.max(1)).clamp(2, 2 * pace.width.max(1))
    }

    /// By what share the work grows when the proved bound rises by one.
    pub fn slope(&self) -> f64 {
        let [forward, backward] = self.paces.map(|pace| pace.known_growth() as f64 / 1e6);
        if self.paces[1].work == 0 { 2.0 * forward } else { forward.midpoint(backward) }
    }

    pub fn note_meeting(&mut self, meeting: Option<Meeting>) {
        self.meeting = self.meeting.take().into_iter().chain(meeting).min();
    }
}

/// The states of least hash among those offered: a fair sample that does not depend on their order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Samples(pub Vec<(u64, State)>);

impl Samples {
    /// The greatest hash that could still get in.
    pub fn threshold(&self) -> u64 {
        self.0
            .last()
            .filter(|last| self.0.len() >= wanted(last.1.boxes.len()))
            .map_or(u64::MAX, |last| last.0)
    }

    pub fn offer(&mut self, hash: u64, state: State) {
        let (most, sample) = (wanted(state.boxes.len()), (hash, state));
        if let Err(at) = self.0.binary_search(&sample) {
            self.0.insert(at, sample);
            self.0.truncate(most);
        }
    }

    /// Empties `other` into this.
    pub fn absorb(&mut self, other: &mut Self) {
        other.0.drain(..).for_each(|(hash, state)| self.offer(hash, state));
    }

    /// Lets any new state take the place of these.
    pub fn age(&mut self) {
        let first = u64::MAX - self.0.len() as u64;
        self.0.iter_mut().zip(first..u64::MAX).for_each(|(sample, hash)| sample.0 = hash);
    }

    pub fn states(&self) -> Vec<State> {
        self.0.iter().map(|sample| sample.1.clone()).collect()
    }
}
