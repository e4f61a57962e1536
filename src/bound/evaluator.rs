//! Applies the deadlock rules and the bounds to a state, and then to each of its successors.

use super::bounds::Bounds;
use super::list::Cursors;
use super::lower_bound::{Cursor, Estimates};
use crate::board::SearchDirection::{
    Forward, {self},
};
use crate::board::{Board, Cost, Mover, Push, Reach, Square, Stance, Terrain};
use crate::deadlock::{Detector, Patterns, Sources, Successor};

impl Bounds<'_> {
    /// What they show of the start. `None` if it is dead.
    pub fn of_start(&self) -> Option<u32> {
        Evaluator::new(self).of_start(self.terrain(), &mut self.terrain().mover())
    }

    /// Whether they allow a route that is known to solve the level. A sound bound always does, so this
    /// guards a proof against a faulty one. On a long route it looks at only some states.
    pub fn admit(&self, route: &[Reach]) -> bool {
        let (terrain, board) = (self.terrain(), &self.terrain().board);
        let (mut evaluator, mut mover) = (Evaluator::new(self), terrain.mover());
        let total = route.iter().fold(Cost::ZERO, |sum, step| sum + terrain.cost(step.walk));
        let (mut cost, stride) = (Cost::ZERO, route.len() * board.boxes().len() / 4096 + 1);
        mover.place(board.boxes());
        for (at, &Reach { push, walk }) in route.iter().enumerate() {
            mover.shift(push.from, board.target(push));
            cost = cost + terrain.cost(walk);
            // What follows a solved board lies on no route that a bound speaks of.
            if mover.boxes().iter().all(|&square| board.is_goal(square)) {
                break;
            }
            let fits = |[ahead, behind]: Estimates| cost + ahead <= total && behind <= cost;
            if at % stride == 0
                && (evaluator.is_dead(&mover, push, Forward)
                    || !evaluator.of(&mover, push.from).is_some_and(fits))
            {
                return false;
            }
        }
        true
    }
}

/// One thread's view of the bounds. Call [`enter`](Self::enter) on a state. Then [`own`](Self::own)
/// gives its bounds, and [`shift`](Self::shift) followed by [`at`](Self::at) those of a successor.
pub struct Evaluator<'a> {
    board: &'a Board,
    /// A plain search has nothing to evaluate, and skips finding the stances.
    is_empty: bool,
    bidirectional: bool,
    deadlocks: Detector<'a>,
    patterns: Option<&'a [Patterns; 2]>,
    cursors: Cursors<'a>,
    stances: Vec<Stance>,
    sides: Vec<Reach>,
}

impl<'a> Evaluator<'a> {
    pub fn new(bounds: &'a Bounds<'a>) -> Self {
        let (board, config, patterns) =
            (&bounds.terrain().board, bounds.config(), bounds.patterns());
        Self {
            board,
            is_empty: config.is_empty(),
            bidirectional: config.bidirectional,
            deadlocks: Detector::new(Sources { board, cheap_rules: config.cheap_rules, patterns }),
            patterns,
            cursors: bounds.cursors(),
            stances: Vec::new(),
            sides: Vec::new(),
        }
    }

    /// Takes a state whose successors are to be evaluated.
    #[inline(always)]
    pub fn enter(&mut self, boxes: &[Square], player: Square) {
        if self.is_empty {
            return;
        }
        let sides = self.board.sides();
        self.stances.resize(boxes.len(), Stance::default());
        for (stance, &square) in self.stances.iter_mut().zip(boxes) {
            *stance = sides.stance(square, player);
        }
        self.cursors.enter(&self.stances);
    }

    /// The bounds of the state just entered.
    #[inline(always)]
    pub fn own(&mut self, mover: &Mover, player: Square) -> Option<Estimates> {
        self.cursors.stay(mover);
        self.at(mover, player)
    }

    /// The bounds of a state, from scratch.
    pub fn of(&mut self, mover: &Mover, player: Square) -> Option<Estimates> {
        self.enter(mover.boxes(), player);
        self.own(mover, player)
    }

    /// See [`Bounds::of_start`]. It leaves the mover there.
    pub fn of_start(&mut self, terrain: &Terrain, mover: &mut Mover) -> Option<u32> {
        mover.place(self.board.boxes());
        Some(terrain.round_up(self.of(mover, self.board.player())?[Forward].get()))
    }

    /// Whether the mover, having just made `push` or (backward) undone it, is in a deadlock.
    #[inline(always)]
    pub fn is_dead(&mut self, mover: &Mover, push: Push, direction: SearchDirection) -> bool {
        let (boxes, has_box) = (mover.boxes(), |square| mover.has_box(square));
        self.deadlocks.is_dead(&Successor { push, direction, boxes, has_box })
    }

    /// Whether the state holds a pattern that any earlier step may have made. That can be so if it
    /// descends from a state that was stored before the pattern was known.
    ///
    /// A pattern is dead with the player on one square, and so on any that is a walk from there.
    #[inline(always)]
    pub fn holds_pattern(
        &mut self,
        mover: &mut Mover,
        player: Square,
        direction: SearchDirection,
    ) -> bool {
        let (board, Some(patterns)) = (self.board, self.patterns) else { return false };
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
        if self.is_empty {
            return true;
        }
        if self.is_dead(mover, push, direction) {
            return false;
        }
        let (before, after) = self.board.stances_of(push);
        let (from, to) = if direction == Forward { (before, after) } else { (after, before) };
        self.cursors.shift(mover, from, to)
    }

    /// The bounds of the last successor, or `None` if no route passes through it.
    #[inline(always)]
    pub fn at(&mut self, mover: &Mover, player: Square) -> Option<Estimates> {
        if self.is_empty {
            return Some([Cost::ZERO; 2]);
        }
        let [forward, backward] = self.cursors.at(mover, player);
        let backward = if self.bidirectional { backward } else { Cost::ZERO };
        (forward != Cost::INFINITE && backward != Cost::INFINITE).then_some([forward, backward])
    }
}
