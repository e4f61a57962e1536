//! The tools that one search works with, and the count of the work that they have done.

use std::sync::Arc;

use super::STATE_EFFORT;
use super::ceiling::Ceiling;
use crate::board::SearchDirection::{self, Forward};
use crate::board::bits::Bits;
use crate::board::geometry::Geometry;
use crate::board::grid::{AnyGrid, with_grid};
use crate::board::layout::{Layout, split};
use crate::board::macro_move::{MacroMove, MoveGenerator};
use crate::board::{Push, Square};
use crate::deadlock::Patterns;
use crate::deadlock::bipartite::BipartiteDeadlocks;
use crate::deadlock::corral::Corrals;
use crate::deadlock::corral_search::CorralDeadlocks;
use crate::deadlock::on_grid::nearest_steps;

pub struct Workspace<'a> {
    pub geometry: &'a Geometry<'a>,
    pub layout: Layout<'a>,
    pub generator: MoveGenerator<'a>,
    pub corrals: Corrals,
    pub ceiling: Option<Ceiling<'a>>,
    pub bipartite: BipartiteDeadlocks,
    pub corral_deadlocks: CorralDeadlocks<'a>,
    /// The portfolio's, for each direction.
    pub patterns: Option<Arc<[Patterns; 2]>>,
    /// Work that no tool counts. All work is in nanoseconds, as estimated from sizes.
    pub effort: u64,
}

impl<'a> Workspace<'a> {
    /// `memory` is for what it learns about deadlocks.
    pub fn new(geometry: &'a Geometry<'a>, memory: usize) -> Self {
        let board = geometry.board;
        Self {
            geometry,
            layout: Layout::new(board, &geometry.floor),
            generator: MoveGenerator::new(board, &geometry.rings),
            corrals: Corrals::default(),
            ceiling: None,
            bipartite: BipartiteDeadlocks::new(board, memory / 2),
            corral_deadlocks: CorralDeadlocks::new(board, &geometry.floor, memory / 2),
            patterns: None,
            effort: 0,
        }
    }

    /// The work done so far, in states.
    pub fn states(&self) -> u64 {
        self.total_effort() / STATE_EFFORT
    }

    pub fn total_effort(&self) -> u64 {
        let rules = self.bipartite.effort
            + self.corral_deadlocks.effort()
            + self.ceiling.as_ref().map_or(0, |ceiling| ceiling.effort);
        self.effort + self.generator.barriers.effort + self.corrals.effort + rules
    }

    /// Puts the layout in the state that follows `macro_move`.
    pub fn play(&mut self, before: &[Square], macro_move: MacroMove) {
        self.layout.load(split(before).0);
        self.layout.toggle(macro_move.from);
        if !macro_move.vanishes {
            self.layout.toggle(macro_move.to);
        }
        self.layout.walk(self.geometry.board.next(macro_move.to, macro_move.side.into()));
        self.effort += 100 + self.layout.effort();
    }

    /// Whether the layout is proved dead, now that `macro_move` has led to it. If it is not, the
    /// corrals are the layout's.
    pub fn is_dead(&mut self, direction: SearchDirection, macro_move: MacroMove) -> bool {
        if self.has_pattern(direction, macro_move) || self.is_dead_on_grid(direction) {
            return true;
        }
        // These rules are for pushes. Their mirror images cut too little to pay.
        let is_push = direction == Forward;
        if is_push && self.bipartite.is_dead(&self.layout, &mut self.generator) {
            return true;
        }
        self.corrals.survey(&self.layout);
        is_push && self.corral_deadlocks.is_dead(&self.layout, &self.corrals, macro_move.to)
    }

    /// Whether the last step of `macro_move` has completed a deadlock pattern.
    fn has_pattern(&mut self, direction: SearchDirection, macro_move: MacroMove) -> bool {
        let Some(patterns) = self.patterns.as_ref().filter(|_| !macro_move.vanishes) else {
            return false;
        };
        let MacroMove { to, side, .. } = macro_move;
        let from = if direction == Forward { self.layout.board.next(to, side.into()) } else { to };
        self.effort += 4 * self.layout.boxes().len() as u64;
        patterns[direction].forbid(Push { from, way: side ^ 1 }, self.layout.boxes())
    }

    pub fn is_dead_on_grid(&mut self, direction: SearchDirection) -> bool {
        let (Some(grid), layout) = (&self.geometry.grid, &self.layout) else { return false };
        self.effort += layout.effort();
        with_grid!(grid, |grid| crate::cpu::tuned(
            #[inline(always)]
            || {
                let boxes = grid.set(layout.boxes());
                let area = grid.flood(Bits::only(grid.bit(layout.player())), grid.floor - boxes);
                nearest_steps(grid, direction, boxes, area).is_none()
            }
        ))
    }

    /// The pushes of a macro move from the state `before`, from the macro move's end to its start.
    pub fn steps(
        &mut self,
        direction: SearchDirection,
        before: &[Square],
        macro_move: MacroMove,
    ) -> Vec<Push> {
        self.layout.enter(before);
        self.generator.barriers.load(self.layout.boxes());
        self.generator.barriers.lift(macro_move.from);
        self.generator.spread(direction, &[macro_move.from], self.layout.sides(macro_move.from));
        self.generator.steps(direction, macro_move).collect()
    }
}
