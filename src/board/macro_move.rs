//! Macro moves: everywhere that one box can go while the others stand still.

use serde::{Deserialize, Serialize};

use super::SearchDirection::Forward;
use super::Stance;
use super::ring::{Barriers, Rings, Split};
use super::{Board, Push, SearchDirection, Square, Way};

/// One box goes from `from` to `to`, and the player ends next to it, along `side`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MacroMove {
    pub from: Square,
    pub to: Square,
    pub side: u8,
    /// The box then leaves the board. Only a plan's search does that.
    pub vanishes: bool,
}

/// A place that the box can be brought to.
#[derive(Clone, Copy)]
pub struct Stop {
    pub square: Square,
    /// The fewest pushes or pulls that bring it here.
    pub steps: u16,
    /// The stop before. A start has none, and `steps` is 0.
    pub before: u16,
    /// The side that the player arrives on, and a bit for each that they can walk to.
    pub side: u8,
    pub sides: u8,
    pub areas: u8,
    pub circuits: u8,
}

impl Stop {
    pub fn stance(&self, board: &Board) -> Stance {
        board.sides().stance(self.square, board.next(self.square, self.side.into()))
    }
}

/// Breadth-first search for one box, among the boxes of its [`Barriers`].
pub struct MoveGenerator<'a> {
    board: &'a Board,
    pub barriers: Barriers<'a>,
    /// For each square of a stop: the sides covered so far, and its split.
    seen: Vec<(u8, Split)>,
    stops: Vec<Stop>,
}

impl<'a> MoveGenerator<'a> {
    pub fn new(board: &'a Board, rings: &'a Rings) -> Self {
        let seen = vec![Default::default(); board.floor()];
        Self { board, barriers: Barriers::new(rings), seen, stops: Vec::new() }
    }

    /// Every stop of a box that starts on any of the free squares `starts`, with the player on any
    /// of `sides`. The starts come first.
    pub fn spread(&mut self, direction: SearchDirection, starts: &[Square], sides: u8) -> &[Stop] {
        self.spread_within(direction, starts, sides, u16::MAX)
    }

    /// Likewise, for at most `reach` steps.
    pub fn spread_within(
        &mut self,
        direction: SearchDirection,
        starts: &[Square],
        sides: u8,
        reach: u16,
    ) -> &[Stop] {
        self.stops.drain(..).for_each(|stop| self.seen[stop.square].0 = 0);
        for &square in starts {
            for side in (0..4).filter(|side| sides >> side & 1 == 1) {
                if self.barriers.is_free(self.board.next(square, side)) {
                    self.arrive(square, side, 0, 0);
                }
            }
        }
        let (board, mut done) = (self.board, 0);
        while let Some(&stop) = self.stops.get(done).filter(|stop| stop.steps < reach) {
            let mut sides = stop.sides;
            while sides != 0 {
                let side = sides.trailing_zeros() as Way & 3;
                sides &= sides - 1;
                if let Some((to, other)) = board.box_step(direction, stop.square, side)
                    && self.barriers.is_free(to) & self.barriers.is_free(other)
                {
                    self.arrive(to, side, stop.steps + 1, done as u16);
                }
            }
            done += 1;
        }
        self.barriers.effort += 30 + 25 * self.stops.len() as u64;
        &self.stops
    }

    #[inline(always)]
    fn arrive(&mut self, square: Square, side: Way, steps: u16, before: u16) {
        let (covered, split) = &mut self.seen[square];
        if *covered >> side & 1 == 1 {
            return;
        }
        if *covered == 0 {
            *split = self.barriers.split(square);
        }
        let (sides, areas, circuits) = (split.sides[side], split.areas, split.circuits);
        *covered |= sides;
        self.stops.push(Stop { square, steps, before, side: side as u8, sides, areas, circuits });
    }

    /// For each square, the fewest steps to it from `starts`, or `u16::MAX`.
    pub fn distances(&mut self, direction: SearchDirection, starts: &[Square]) -> Vec<u16> {
        let mut distances = vec![u16::MAX; self.board.live()];
        for stop in self.spread(direction, starts, 15).iter().rev() {
            distances[stop.square] = stop.steps;
        }
        starts.iter().for_each(|&square| distances[square] = 0);
        distances
    }

    /// The single steps of a macro move that the last search found, last first. A pull is given as
    /// the push that undoes it.
    pub fn steps(
        &self,
        direction: SearchDirection,
        macro_move: MacroMove,
    ) -> impl Iterator<Item = Push> {
        let is_end =
            |stop: &&Stop| stop.square == macro_move.to && stop.sides >> macro_move.side & 1 == 1;
        let before = |stop: &Stop| &self.stops[stop.before as usize];
        std::iter::successors(self.stops.iter().find(is_end), move |stop| Some(before(stop)))
            .take_while(|stop| stop.steps > 0)
            .map(move |stop| {
                let from = if direction == Forward { before(stop).square } else { stop.square };
                Push { from, way: stop.side ^ 1 }
            })
    }
}
