//! The matching bound: each box needs its own target, and so many pushes to get there.
//!
//! A push changes one box's distances by at most one, so the least total falls by at most one.

use std::collections::VecDeque;

use super::lower_bound::{Cursor, Estimates, Inputs, LowerBound};
use crate::board::SearchDirection::Forward;
use crate::board::{
    Assignment, Cost, Costs, Metric, Mover, SearchDirection, Square, Stance, Terrain,
};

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
        let (board, sides) = (&terrain.board, terrain.board.sides());
        let (targets, ends) = if direction == Forward {
            (board.goals(), &terrain.ends[..])
        } else {
            (board.boxes(), terrain.symmetry.starts())
        };
        let mut earlier = vec![Vec::new(); sides.count(board.live())];
        for (before, after) in board.pushes().map(|push| board.stances_of(push)) {
            let (from, to) = if direction == Forward { (before, after) } else { (after, before) };
            earlier[to].push(from);
        }
        let (mut costs, mut longest) = (Costs::new(earlier.len(), targets.len()), 0);
        for (target, &square) in targets.iter().enumerate() {
            let ends = ends.iter().filter(|&&end| end != square);
            let mut pending = VecDeque::from_iter(ends.map(|&end| (sides.stance(square, end), 0)));
            let mut is_reached = vec![false; earlier.len()];
            while let Some((stance, pushes)) = pending.pop_front() {
                if !std::mem::replace(&mut is_reached[stance], true) {
                    costs.set(stance, target, pushes);
                    longest = longest.max(i32::from(pushes));
                    pending.extend(earlier[stance].iter().map(|&from| (from, pushes + 1)));
                }
            }
        }
        Self { costs, never: (longest * board.boxes().len() as i32 + 1).max(Costs::NEVER.into()) }
    }
}

impl LowerBound for Matching {
    const METRICS: &'static [Metric] = &[Metric::Moves, Metric::Pushes];
    type Cursor<'a> = Assignments<'a>;

    /// With spare goals each assignment is solved afresh, which is too slow for many boxes.
    fn suits(terrain: &Terrain) -> bool {
        !terrain.board.has_spare_goals() || terrain.board.boxes().len() <= 64
    }

    fn build(Inputs { terrain, bidirectional, memory }: Inputs) -> Option<Self> {
        let (board, directions) = (&terrain.board, &SearchDirection::BOTH[..=bidirectional.into()]);
        let targets = [board.goals().len(), board.boxes().len()];
        let bytes = |&direction: &SearchDirection| {
            Costs::bytes(board.sides().count(board.live()), targets[direction]) as u64
        };
        let bytes = Some(directions.iter().map(bytes).sum()).filter(|&bytes| bytes <= memory)?;
        let distances = directions.iter().map(|&direction| Distances::new(terrain, direction));
        Some(Self { distances: distances.collect(), bytes })
    }

    fn bytes(&self) -> u64 {
        self.bytes
    }

    fn overhead(&self, _: &Terrain) -> Option<f64> {
        Some(0.3)
    }

    fn cursor(&self) -> Assignments<'_> {
        let assignments = self.distances.iter().map(|own| (Assignment::new(&own.costs), own.never));
        Assignments { assignments: assignments.collect(), totals: [Cost::ZERO; 2] }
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
