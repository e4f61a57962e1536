//! The occupancy bound: walking and pushing in one sum.
//!
//! A state's *potential* is a *height* for the player's square, a *charge* for each box's stance, and
//! a *toll* for each box that depends on where the player is. No move lowers it by more than 1,
//! wherever the other boxes stand, so it bounds the cost. [`program`] finds a high one, [`repair`]
//! makes it exact, and a [`lane`] tabulates it. The greatest of a few lanes counts, each tuned for the
//! states that those before it left to be expanded.

mod lane;
mod moves;
mod pdhg;
mod program;
mod repair;
#[cfg(test)]
mod tests;

use std::io::{self, Read, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::lower_bound::{Cursor, Estimates, Growth, Inputs, LowerBound, Trial};
use crate::board::{Cost, Metric, Mover, Square, Stance, State, Terrain};
use lane::{EFFORTS, Lane, Lesson, Pair, add};

const MOST_LANES: usize = 4;
/// Each way to fill the goals is a sink of the program, so a level with more goes without.
const MOST_SINKS: u64 = 40;
/// Most levels are done sooner than a lane would pay.
const FIRST_WORK: u64 = 80_000;
/// The most that the first lane and each later one may cost, as a share of the search's work so far.
const FIRST_SHARE: f64 = 2.5;
const LATER_SHARE: f64 = 1.5;
/// What the bound can add grows with the floor, and what that saves with the slope. Where their
/// product is below this, as on small cramped levels, the shares shrink with it.
const FULL_PROMISE: f64 = 20.0;
/// After a lane that gained less, the next of the same effort waits.
const WORTH_REPEATING: f64 = 0.3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// One for each lane, the oldest first.
    pub lessons: Vec<Lesson>,
    /// The greatest effort that was last affordable, and the work before which it is not made again.
    pub effort_tried: Option<usize>,
    pub next_lesson_at: u64,
}

pub struct Occupancy {
    lanes: Vec<(Lesson, Arc<Lane>)>,
    /// A move is `1 << scale`.
    scale: u32,
}

/// A lane sums over the images, whose number is a power of two.
fn scale(terrain: &Terrain) -> u32 {
    (repair::PARTS as usize * terrain.symmetry.images().len()).ilog2()
}

fn has_few_sinks(terrain: &Terrain) -> bool {
    terrain.board.endings() <= MOST_SINKS
}

impl LowerBound for Occupancy {
    const NAME: &'static str = "occupancy";
    const METRICS: &'static [Metric] = &[Metric::Moves];
    const TRIAL: Trial = Trial::AgainstOld;
    const COVERS_MATCHING: bool = true;
    type Settings = Settings;
    type Cursor<'a> = Charges<'a>;

    fn is_wanted(settings: &Settings) -> bool {
        !settings.lessons.is_empty()
    }

    /// The lanes are tuned one by one, and a finished one takes less than a fifth of that.
    fn peak_bytes(settings: &Settings, inputs: &Inputs) -> u64 {
        let peaks = settings.lessons.iter().map(|lesson| Lane::peak_bytes(inputs.terrain, lesson));
        peaks.max().unwrap_or(0) * (4 + settings.lessons.len() as u64) / 5
    }

    fn build(settings: &Settings, inputs: &Inputs) -> Option<Self> {
        Self { lanes: Vec::new(), scale: scale(inputs.terrain) }.rebuild(settings, inputs)
    }

    fn rebuild(&self, settings: &Settings, inputs: &Inputs) -> Option<Self> {
        let lane = |lesson: &Lesson| {
            self.lanes.iter().find(|lane| lane.0 == *lesson).cloned().or_else(|| {
                let lane = Lane::tune(inputs.terrain, lesson, inputs.limits.go_on)?;
                Some((lesson.clone(), Arc::new(lane)))
            })
        };
        Some(Self { lanes: settings.lessons.iter().map(lane).collect::<Option<_>>()?, ..*self })
    }

    fn store(&self, out: &mut dyn Write) -> io::Result<()> {
        self.lanes.iter().try_for_each(|lane| lane.1.store(out))
    }

    fn load(settings: &Settings, inputs: &Inputs, from: &mut dyn Read) -> Option<Self> {
        let lane = |lesson: &Lesson| {
            Some((lesson.clone(), Arc::new(Lane::load(&inputs.terrain.board, from)?)))
        };
        Some(Self {
            lanes: settings.lessons.iter().map(lane).collect::<Option<_>>()?,
            scale: scale(inputs.terrain),
        })
    }

    fn bytes(&self) -> u64 {
        self.lanes.iter().map(|lane| lane.1.bytes() as u64).sum()
    }

    fn fingerprint(&self, crc: &mut crc32fast::Hasher) {
        self.lanes.iter().for_each(|lane| lane.1.fingerprint(crc));
    }

    fn cursor(&self, _: &Terrain) -> Charges<'_> {
        let lanes = self.lanes.iter().map(|lane| Summed {
            lane: &lane.1,
            entered: [0; 2],
            selected: [0; 2],
        });
        Charges { lanes: lanes.collect(), scale: self.scale }
    }

    /// Each new lane gets the most effort that the search has earned, and pushes out the oldest.
    fn proposals(current: &Settings, growth: &Growth) -> Vec<Settings> {
        let board = &growth.terrain.board;
        let promise = growth.slope * board.floor() as f64 / FULL_PROMISE;
        let share = match current.effort_tried {
            None if growth.work < FIRST_WORK => 0.0,
            None => FIRST_SHARE * promise.clamp(0.25, 1.0),
            Some(_) => LATER_SHARE * promise.min(1.0),
        };
        let is_due =
            |effort| Some(effort) > current.effort_tried || growth.work >= current.next_lesson_at;
        let affordable =
            |&effort: &usize| EFFORTS[effort].work(board) as f64 <= growth.work as f64 * share;
        let best = (0..EFFORTS.len()).rfind(affordable);
        let Some(best) = best.filter(|&best| is_due(best) && has_few_sinks(growth.terrain)) else {
            return Vec::new();
        };
        let kept = &current.lessons[current.lessons.len().saturating_sub(MOST_LANES - 1)..];
        let propose = |effort| {
            let lesson = Lesson { effort, samples: growth.samples.map(<[_]>::to_vec) };
            let lessons = [kept, &[lesson]].concat();
            Settings { lessons, effort_tried: Some(best), next_lesson_at: growth.work }
        };
        (0..=best).rev().map(propose).collect()
    }

    fn work(settings: &Settings, terrain: &Terrain) -> u64 {
        settings.lessons.last().map_or(0, |lesson| EFFORTS[lesson.effort].work(&terrain.board))
    }

    fn weaker(settings: &Settings) -> Settings {
        Settings { lessons: settings.lessons.iter().skip(1).cloned().collect(), ..*settings }
    }

    /// The samples are the states that it rates lowest, so they understate it. Once a second lane has
    /// paid, it stays.
    fn overhead(&self, _: &Terrain) -> Option<f64> {
        (self.lanes.len() == 1).then_some(0.05)
    }

    fn note_rejection(kept: &mut Settings, tried: &Settings) {
        kept.effort_tried = tried.effort_tried;
        kept.next_lesson_at = tried.next_lesson_at.saturating_mul(8);
    }

    fn note_gain(settings: &mut Settings, gain: f64) {
        let patience = if gain > WORTH_REPEATING { 1 } else { 4 };
        settings.next_lesson_at = settings.next_lesson_at.saturating_mul(patience);
    }

    fn is_plausible(settings: &Settings, terrain: &Terrain) -> bool {
        settings.lessons.len() <= MOST_LANES
            && settings.lessons.iter().all(|lesson| lesson.effort < EFFORTS.len())
            && (settings.lessons.is_empty() || has_few_sinks(terrain))
    }

    fn samples(settings: &Settings) -> Vec<&State> {
        settings.lessons.iter().flat_map(|lesson| lesson.samples.iter().flatten()).collect()
    }
}

/// A lane, with the charges of the boxes that were entered and of those that are selected.
struct Summed<'a> {
    lane: &'a Lane,
    entered: Pair,
    selected: Pair,
}

pub struct Charges<'a> {
    lanes: Vec<Summed<'a>>,
    scale: u32,
}

impl Cursor for Charges<'_> {
    #[inline(always)]
    fn enter(&mut self, stances: &[Stance]) {
        self.lanes.iter_mut().for_each(|summed| summed.entered = summed.lane.charge(stances));
    }

    #[inline(always)]
    fn stay(&mut self, _: &Mover) {
        self.lanes.iter_mut().for_each(|summed| summed.selected = summed.entered);
    }

    #[inline(always)]
    fn shift(&mut self, _: &Mover, from: Stance, to: Stance) -> bool {
        for Summed { lane, entered, selected } in &mut self.lanes {
            let ([ahead, behind], gained) = (lane.charges[from], lane.charges[to]);
            *selected = add(add(*entered, [-ahead, -behind]), gained);
        }
        true
    }

    /// Costs are whole, so the bound is rounded up.
    #[inline(always)]
    fn at(&mut self, mover: &Mover, player: Square) -> Estimates {
        let mut greatest = [0; 2];
        for Summed { lane, selected, .. } in &self.lanes {
            let [ahead, behind] = add(*selected, lane.rest(mover.boxes(), player));
            greatest = [greatest[0].max(ahead), greatest[1].max(behind)];
        }
        let round_up = |parts: i32| Cost::new((parts as u32 + (1 << self.scale) - 1) >> self.scale);
        [round_up(greatest[0]), round_up(greatest[1])]
    }
}
