//! Applies the bounds to a state, and then to each of its successors.

use super::round_trip::{LANES, Sums};
use super::subsets::Rows;
use super::{Assignment, Bounds, Freeze, NEVER};
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Mover, Push, Reach, Square, Stance};

/// One thread's view of the bounds. Call [`enter`](Self::enter) on a state. Then, for the state
/// itself or after [`shift`](Self::shift) for a successor, [`at`](Self::at) gives the bounds.
pub struct Judge<'a> {
    bounds: &'a Bounds<'a>,
    freeze: Freeze,
    stances: Vec<Stance>,
    assignments: Vec<Assignment<'a>>,
    entered: Sums,
    // What the current box set gives, wherever the player walks.
    sums: Sums,
    matched: [u32; 2],
    rows: Rows,
    /// Scratch space for the corridor bound.
    marks: Vec<[u16; 2]>,
    sides: Vec<Reach>,
}

impl<'a> Judge<'a> {
    pub fn new(bounds: &'a Bounds<'a>) -> Self {
        Self {
            bounds,
            freeze: Freeze::new(&bounds.terrain.board),
            stances: Vec::new(),
            assignments: bounds
                .matchings
                .iter()
                .map(|matching| Assignment::new(&matching.costs))
                .collect(),
            entered: [[0; LANES]; 2],
            sums: [[0; LANES]; 2],
            matched: [0; 2],
            rows: bounds.subsets.as_ref().map_or_else(Rows::default, |subsets| {
                subsets.rows(bounds.terrain.board.boxes().len())
            }),
            marks: Vec::new(),
            sides: Vec::new(),
        }
    }

    /// Takes a state whose successors are to be judged.
    #[inline(always)]
    pub fn enter(&mut self, boxes: &[Square], player: Square) {
        let bounds = self.bounds;
        if !bounds.recipe.freeze {
            return;
        }
        let sides = bounds.terrain.board.sides();
        self.stances.resize(boxes.len(), Stance::default());
        self.stances
            .iter_mut()
            .zip(boxes)
            .for_each(|(stance, &square)| *stance = sides.stance(square, player));
        for (direction, assignment) in self.assignments.iter_mut().enumerate() {
            self.matched[direction] =
                bounds.matchings[direction].bound(assignment.assign(&self.stances));
        }
        if let Some(round_trip) = &bounds.round_trip {
            self.entered = round_trip.sum(&self.stances);
        }
    }

    /// The bounds of the state just entered.
    #[inline(always)]
    pub fn own(&mut self, mover: &Mover, player: Square) -> Option<[u32; 2]> {
        self.sums = self.entered;
        self.locate(mover);
        self.at(mover, player)
    }

    /// The bounds of a state, from scratch.
    #[inline(always)]
    pub fn of(&mut self, mover: &Mover, player: Square) -> Option<[u32; 2]> {
        self.enter(mover.boxes(), player);
        self.own(mover, player)
    }

    /// Whether the mover, having just made `push` or (towards the start) undone it, is in a deadlock.
    #[inline(always)]
    pub fn is_dead(&mut self, mover: &Mover, push: Push, direction: SearchDirection) -> bool {
        let board = &self.bounds.terrain.board;
        if let Some(patterns) = &self.bounds.patterns
            && patterns[direction].forbid(push, mover.boxes())
        {
            return true;
        }
        direction == Forward
            && self.bounds.recipe.freeze
            && self
                .freeze
                .stuck(board, board.target(push), |square| mover.has_box(square))
                .is_some()
    }

    /// Whether the state holds a pattern that any earlier step may have made. That can be so if it
    /// descends from a state that was filed before the pattern was known.
    ///
    /// A pattern is dead with the player on one square, and so on any that is a walk from there.
    #[inline(always)]
    pub fn holds_pattern(
        &mut self,
        mover: &mut Mover,
        player: Square,
        direction: SearchDirection,
    ) -> bool {
        let (board, Some(patterns)) = (&self.bounds.terrain.board, &self.bounds.patterns) else {
            return false;
        };
        mover.touching(player, &mut self.sides);
        for &Reach { push, .. } in &self.sides {
            let from = if direction == Forward { push.from } else { board.target(push) };
            if board.can_push(from, push.way.into())
                && patterns[direction].forbid(Push { from, ..push }, mover.boxes())
            {
                return true;
            }
        }
        false
    }

    /// Takes the successor in which `push` was made or undone. Returns whether it may be alive.
    #[inline(always)]
    pub fn shift(&mut self, mover: &Mover, push: Push, direction: SearchDirection) -> bool {
        let bounds = self.bounds;
        if !bounds.recipe.freeze {
            return true;
        }
        if self.is_dead(mover, push, direction) {
            return false;
        }
        let (before, after) = bounds.terrain.board.stances_of(push);
        let (from, to) = if direction == Forward { (before, after) } else { (after, before) };
        for (direction, assignment) in self.assignments.iter_mut().enumerate() {
            self.matched[direction] = bounds.matchings[direction].bound(assignment.moved(from, to));
            if self.matched[direction] == NEVER {
                return false;
            }
        }
        if let Some(round_trip) = &bounds.round_trip {
            round_trip.shift(&self.entered, from, to, &mut self.sums);
        }
        self.locate(mover);
        true
    }

    #[inline(always)]
    fn locate(&mut self, mover: &Mover) {
        if let Some(subsets) = &self.bounds.subsets {
            subsets.locate(mover.boxes(), &mut self.rows);
        }
    }

    /// The bounds towards each end, or `None` if no route passes through the state.
    #[inline(always)]
    pub fn at(&mut self, mover: &Mover, player: Square) -> Option<[u32; 2]> {
        let bounds = self.bounds;
        let mut best = self.matched;
        let mut raise = |other: [u32; 2]| best = [best[0].max(other[0]), best[1].max(other[1])];
        if let Some(subsets) = &bounds.subsets {
            raise(subsets.bounds(&self.rows, player));
        }
        if let Some(round_trip) = &bounds.round_trip {
            raise(round_trip.bounds(&self.sums, player));
        }
        if let Some([ahead, behind]) = &bounds.tour {
            raise([ahead.bound(mover.boxes(), player), behind.bound(mover.boxes(), player)]);
        }
        if let Some(corridors) = &bounds.corridors {
            let mut bound = |direction| {
                corridors.bound(
                    direction,
                    mover.boxes(),
                    |square| mover.has_box(square),
                    player,
                    &mut self.marks,
                )
            };
            raise([bound(Forward), if bounds.recipe.both_ends { bound(Backward) } else { 0 }]);
        }
        if !bounds.recipe.both_ends {
            best[1] = 0;
        }
        (best[0].max(best[1]) != NEVER).then_some(best)
    }
}
