//! The matching bound: each box needs its own target, and so many pushes to get there.
//!
//! A push changes one box's distances by at most one, so the least total falls by at most one.

use serde::{Deserialize, Serialize};

use super::lower_bound::{Cursor, Estimates, Inputs, LowerBound};
use super::relaxed::Relaxed;
use crate::board::{
    Assignment, Cost, Costs, Metric, Mover, SearchDirection, Square, Stance, Terrain,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    #[serde(rename = "matching")]
    pub wanted: bool,
}

pub struct Matching {
    /// For each direction that is searched.
    distances: Vec<Distances>,
    bytes: u64,
}

/// The pushes from each stance to each target.
struct Distances {
    costs: Costs,
    /// A total of this or more needs a box on a target that it cannot reach.
    never: i32,
}

impl Distances {
    fn new(terrain: &Terrain, direction: SearchDirection) -> Self {
        let relaxed = Relaxed::new(terrain, direction);
        let mut costs = Costs::new(relaxed.stances(), relaxed.targets.len());
        let (flat, mut longest) = (vec![0; terrain.board.floor()], 0);
        for target in 0..relaxed.targets.len() {
            let distances =
                Stance::first(relaxed.stances()).zip(relaxed.charges(&flat, 1, [(target, 0)]));
            for (stance, distance) in distances.filter(|entry| entry.1 != Relaxed::UNREACHED) {
                costs.set(stance, target, distance as u16);
                longest = longest.max(distance);
            }
        }
        let never = (longest * terrain.board.boxes().len() as i32 + 1).max(Costs::NEVER.into());
        Self { costs, never }
    }
}

fn directions(inputs: &Inputs) -> &'static [SearchDirection] {
    &SearchDirection::BOTH[..1 + usize::from(inputs.bidirectional)]
}

impl LowerBound for Matching {
    const NAME: &'static str = "matching";
    const METRICS: &'static [Metric] = &[Metric::Moves, Metric::Pushes];
    type Settings = Settings;
    type Cursor<'a> = Assignments<'a>;

    fn is_wanted(settings: &Settings) -> bool {
        settings.wanted
    }

    fn peak_bytes(_: &Settings, inputs: &Inputs) -> u64 {
        let board = &inputs.terrain.board;
        let targets = [board.goals().len(), board.boxes().len()];
        let bytes = |&direction: &SearchDirection| {
            Costs::bytes(board.sides().count(board.live()), targets[direction])
        };
        directions(inputs).iter().map(bytes).sum::<usize>() as u64
    }

    fn build(settings: &Settings, inputs: &Inputs) -> Option<Self> {
        let distances = |&direction| Distances::new(inputs.terrain, direction);
        let distances = directions(inputs).iter().map(distances).collect();
        Some(Self { distances, bytes: Self::peak_bytes(settings, inputs) })
    }

    fn bytes(&self) -> u64 {
        self.bytes
    }

    /// `Bounds::fingerprint` covers the settings, and nothing else varies.
    fn fingerprint(&self, _: &mut crc32fast::Hasher) {}

    fn cursor(&self, _: &Terrain) -> Assignments<'_> {
        let assignments = self.distances.iter().map(|own| (Assignment::new(&own.costs), own.never));
        Assignments { assignments: assignments.collect(), totals: [Cost::ZERO; 2] }
    }

    /// With spare goals each assignment is solved afresh, which is too slow for many boxes.
    fn initial(terrain: &Terrain) -> Settings {
        let (boxes, goals) = (terrain.board.boxes().len(), terrain.board.goals().len());
        Settings { wanted: boxes == goals || boxes <= 64 }
    }
}

/// The least assignment of the entered boxes in each direction.
pub struct Assignments<'a> {
    /// Each with its [`Distances::never`].
    assignments: Vec<(Assignment<'a>, i32)>,
    totals: Estimates,
}

#[inline(always)]
fn bound(total: i32, never: i32) -> Cost {
    if total >= never { Cost::INFINITE } else { Cost::new(total as u32) }
}

impl Cursor for Assignments<'_> {
    #[inline(always)]
    fn enter(&mut self, stances: &[Stance]) {
        for (total, (assignment, never)) in self.totals.iter_mut().zip(&mut self.assignments) {
            *total = bound(assignment.assign(stances), *never);
        }
    }

    #[inline(always)]
    fn shift(&mut self, _: &Mover, from: Stance, to: Stance) -> bool {
        for (total, (assignment, never)) in self.totals.iter_mut().zip(&mut self.assignments) {
            *total = bound(assignment.moved(from, to), *never);
            if *total == Cost::INFINITE {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn at(&mut self, _: &Mover, _: Square) -> Estimates {
        self.totals
    }
}
