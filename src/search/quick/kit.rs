//! The tools that one search works with, and the count of the work that they have done.

use super::ceiling::Ceiling;
use super::corral::Corrals;
use super::layout::{Layout, split};
use super::pairing::Pairing;
use super::pen::Pens;
use super::ring::Rings;
use super::slide::{Slide, Slider};
use crate::board::SearchDirection::{self, Forward};
use crate::board::{Board, Floor, Push, Square};

/// What all searches of one level share.
pub struct Ground<'a> {
    pub board: &'a Board,
    pub floor: Floor,
    pub rings: Rings,
}

impl<'a> Ground<'a> {
    pub fn new(board: &'a Board) -> Self {
        Self { board, floor: Floor::new(board), rings: Rings::new(board) }
    }

    /// Whether every goal needs a box.
    pub fn is_exact(&self) -> bool {
        self.board.goals().len() == self.board.boxes().len()
    }

    /// Where the boxes begin and end, for a search in this direction.
    pub fn ends(&self, direction: SearchDirection) -> (&'a [Square], &'a [Square]) {
        let (boxes, goals) = (self.board.boxes(), self.board.goals());
        if direction == Forward { (boxes, goals) } else { (goals, boxes) }
    }
}

pub struct Kit<'a> {
    pub ground: &'a Ground<'a>,
    pub layout: Layout<'a>,
    pub slider: Slider<'a>,
    pub corrals: Corrals,
    pub ceiling: Option<Ceiling<'a>>,
    pub pairing: Pairing,
    pub pens: Pens<'a>,
    /// Work that no tool counts. All work is in nanoseconds, as estimated from sizes.
    pub effort: u64,
}

impl<'a> Kit<'a> {
    /// `memory` is for what it learns about deadlocks.
    pub fn new(ground: &'a Ground<'a>, memory: usize) -> Self {
        let board = ground.board;
        Self {
            ground,
            layout: Layout::new(board, &ground.floor),
            slider: Slider::new(board, &ground.rings),
            corrals: Corrals::default(),
            ceiling: None,
            pairing: Pairing::new(board, memory / 2),
            pens: Pens::new(board, &ground.floor, memory / 2),
            effort: 0,
        }
    }

    /// The work done so far, in states.
    pub fn states(&self) -> u64 {
        self.total_effort() / 750
    }

    pub fn total_effort(&self) -> u64 {
        let rules = self.pairing.effort
            + self.pens.effort()
            + self.ceiling.as_ref().map_or(0, |ceiling| ceiling.effort);
        self.effort + self.slider.barriers.effort + self.corrals.effort + rules
    }

    /// Puts the layout in the state that follows `slide`.
    pub fn play(&mut self, before: &[Square], slide: Slide) {
        self.layout.load(split(before).0);
        self.layout.toggle(slide.from);
        if !slide.vanishes {
            self.layout.toggle(slide.to);
        }
        self.layout.walk(self.ground.board.next(slide.to, slide.side.into()));
        self.effort += 100 + self.layout.effort();
    }

    /// Whether the layout is proved dead, now that a box has come to `moved`. If it is not, the
    /// corrals are the layout's.
    pub fn is_dead(&mut self, direction: SearchDirection, moved: Square) -> bool {
        // The rules are for pushes. Their mirror images cut too little to pay.
        let is_push = direction == Forward;
        if is_push && self.pairing.condemn(&self.layout, &mut self.slider) {
            return true;
        }
        self.corrals.survey(&self.layout);
        is_push && self.pens.condemn(&self.layout, &self.corrals, moved)
    }

    /// The pushes of a slide from the state `before`, from the slide's end to its start.
    pub fn steps(
        &mut self,
        direction: SearchDirection,
        before: &[Square],
        slide: Slide,
    ) -> Vec<Push> {
        self.layout.enter(before);
        self.slider.barriers.load(self.layout.boxes());
        self.slider.barriers.lift(slide.from);
        self.slider.spread(direction, &[slide.from], self.layout.sides(slide.from));
        self.slider.steps(direction, slide).collect()
    }
}
