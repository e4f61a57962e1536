//! Boxes that can never move again.
//!
//! A push along an axis needs both neighbours on that axis to be empty. Take a set of boxes in
//! which each has, on each axis, a neighbour in the set or no useful push at all. None of them
//! can be the first to move, so none ever moves, and one that is off its goal is a deadlock.

use super::rule::{DeadlockRule, Sources, Successor};
use crate::board::{Board, SearchDirection, Square};

/// Finds frozen boxes. It holds scratch space, so each thread has its own.
pub struct Freeze {
    held: Vec<bool>,
    cluster: Vec<Square>,
}

impl Freeze {
    pub fn new(board: &Board) -> Self {
        Self { held: vec![false; board.floor() + 1], cluster: Vec::new() }
    }

    /// A frozen box that is off its goal, if the box on `square` is frozen with one.
    /// `has_box` is asked about the wall too.
    #[inline(always)]
    pub fn stuck(
        &mut self,
        board: &Board,
        square: Square,
        has_box: impl Fn(Square) -> bool,
    ) -> Option<Square> {
        if !pinned(board, square, &has_box) {
            return None;
        }
        self.gather(board, square, has_box)
    }

    /// Collects the pinned boxes that touch the one on `square`, directly or not.
    #[inline(never)]
    fn gather(
        &mut self,
        board: &Board,
        square: Square,
        has_box: impl Fn(Square) -> bool,
    ) -> Option<Square> {
        self.cluster.clear();
        self.cluster.push(square);
        self.held[square] = true;
        let mut done = 0;
        while let Some(&at) = self.cluster.get(done) {
            done += 1;
            for next in board.around(at) {
                if has_box(next) && !self.held[next] && pinned(board, next, &has_box) {
                    self.held[next] = true;
                    self.cluster.push(next);
                }
            }
        }
        self.thaw(board, square)
    }

    /// Every frozen box among `boxes`, on a goal or not, in their order.
    pub fn frozen(&mut self, board: &Board, boxes: &[Square]) -> &[Square] {
        self.cluster.clear();
        self.cluster.extend_from_slice(boxes);
        boxes.iter().for_each(|&at| self.held[at] = true);
        while self.loosen(board) {}
        self.cluster.iter().for_each(|&at| self.held[at] = false);
        &self.cluster
    }

    /// One pass that lets go of the boxes that are not pinned. Returns whether there were any.
    #[inline(always)]
    fn loosen(&mut self, board: &Board) -> bool {
        let (held, before) = (&mut self.held, self.cluster.len());
        self.cluster.retain(|&at| {
            held[at] = pinned(board, at, |next| held[next]);
            held[at]
        });
        self.cluster.len() < before
    }

    /// Lets go of each box that the others do not pin, until the rest pin one another.
    fn thaw(&mut self, board: &Board, square: Square) -> Option<Square> {
        while self.held[square] && self.loosen(board) {}
        let held = &mut self.held;
        let stuck = self.cluster.iter().copied().find(|&at| held[square] && !board.is_goal(at));
        self.cluster.iter().for_each(|&at| held[at] = false);
        stuck
    }
}

impl DeadlockRule<'_> for Freeze {
    fn new(sources: Sources) -> Option<Self> {
        sources.cheap_rules.then(|| Self::new(sources.board))
    }

    #[inline(always)]
    fn is_dead(&mut self, board: &Board, successor: &Successor<impl Fn(Square) -> bool>) -> bool {
        successor.direction == SearchDirection::Forward
            && self.stuck(board, board.target(successor.push), &successor.has_box).is_some()
    }
}

#[inline(always)]
fn pinned(board: &Board, square: Square, has_box: impl Fn(Square) -> bool) -> bool {
    let around = board.around(square);
    let axis = |way: usize| {
        !(board.can_push(square, way) | board.can_push(square, way + 1))
            | has_box(around[way])
            | has_box(around[way + 1])
    };
    axis(0) & axis(2)
}
