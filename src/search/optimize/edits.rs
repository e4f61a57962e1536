//! Random small changes to an itinerary. Most cannot be played, which the itinerary finds out.

use fastrand::Rng;

use super::legs::Edit;
use super::legs::Itinerary;
use super::planner::{ANY_WAY, Leg};
use crate::board::{Board, Square};

/// The most legs between the two ends of an edit.
const REACH: usize = 128;

pub struct Editor<'a> {
    board: &'a Board,
    pub rng: Rng,
    pub edit: Edit,
}

impl<'a> Editor<'a> {
    pub fn new(board: &'a Board, rng: Rng) -> Self {
        Self { board, rng, edit: Edit::default() }
    }

    /// Drafts an edit that begins at the leg `at`, if there is one of the kind that it draws.
    pub fn propose(&mut self, itinerary: &mut Itinerary, at: usize) -> Option<()> {
        match self.rng.u8(..21) {
            0..4 => self.shift(itinerary.legs(), at),
            4..8 => self.exchange(itinerary.legs(), at),
            8 => self.trade(itinerary.legs(), at),
            9..13 => self.repark(itinerary.legs(), at),
            13..15 => self.join(itinerary.legs(), at),
            15..19 => self.park(itinerary, at),
            19 => self.stop_short(itinerary.legs(), at),
            _ => self.turn(itinerary.legs(), at),
        }
    }

    /// Begins an edit with a copy of these legs.
    fn copy(&mut self, legs: &[Leg], start: usize, end: usize) -> &mut Vec<Leg> {
        (self.edit.start, self.edit.end) = (start, end);
        legs[start..end].clone_into(&mut self.edit.legs);
        &mut self.edit.legs
    }

    /// A number from 1 to `most`. Each doubling is about as likely as any other.
    fn span(&mut self, most: usize) -> Option<usize> {
        let most = most.min(REACH);
        let bits = self.rng.u32(..=most.checked_ilog2()? + 1);
        Some(1 + self.rng.usize(..most.min(1 << bits)))
    }

    /// A square a few steps from this one.
    fn near(&mut self, mut square: Square) -> Option<Square> {
        let (mut bits, board) = (self.rng.u64(..), self.board);
        for _ in 0..=self.rng.u16(1..).trailing_zeros() * 2 {
            let next = board.next(square, bits as usize & 3);
            square = if next == board.wall() { square } else { next };
            bits >>= 2;
        }
        (square.index() < board.live()).then_some(square)
    }

    /// A leg whose last push mostly may go in any way.
    fn leg(&mut self, from: Square, to: Square) -> Leg {
        Leg { way: self.rng.u8(..32).min(ANY_WAY), ..Leg::new(from, to) }
    }

    /// A few legs go later, or earlier.
    fn shift(&mut self, legs: &[Leg], at: usize) -> Option<()> {
        let span = self.span(legs.len() - at - 1)?;
        let count = if self.rng.bool() { 1 } else { self.span(span)? };
        let later = self.rng.bool();
        let new = self.copy(legs, at, at + span + 1);
        if later {
            new.rotate_left(count)
        } else {
            new.rotate_right(count)
        }
        Some(())
    }

    /// Two legs exchange their boxes, their destinations or their times.
    fn exchange(&mut self, legs: &[Leg], at: usize) -> Option<()> {
        let span = self.span(legs.len() - at - 1)?;
        let (one, two, choice) = (legs[at], legs[at + span], self.rng.u8(..5));
        let new = self.copy(legs, at, at + span + 1);
        if choice < 4 {
            (new[0].from, new[span].from) = (two.from, one.from);
        }
        if choice >= 2 {
            new.swap(0, span);
        }
        Some(())
    }

    /// A box is taken later or earlier, and the destinations are filled in their old order.
    fn trade(&mut self, legs: &[Leg], at: usize) -> Option<()> {
        let span = self.span(legs.len() - at - 1)?;
        let (later, board) = (self.rng.bool(), self.board);
        let new = self.copy(legs, at, at + span + 1);
        let is_final = |leg: &&mut Leg| board.is_goal(leg.to) && !board.is_goal(leg.from);
        let pass = |finals: &mut dyn Iterator<Item = &mut Leg>| {
            let mut held = finals.next()?;
            for leg in finals {
                std::mem::swap(&mut held.from, &mut leg.from);
                held = leg;
            }
            Some(())
        };
        let mut finals = new.iter_mut().filter(is_final);
        if later { pass(&mut finals) } else { pass(&mut finals.rev()) }
    }

    /// A box waits on another square, or ends on a spare goal.
    fn repark(&mut self, legs: &[Leg], at: usize) -> Option<()> {
        let Leg { from, to, .. } = legs[at];
        let Some(next) = next_leg(legs, at + 1, to) else {
            let goals = self.board.goals();
            (goals.len() > self.board.boxes().len() && legs.len() - at <= REACH).then_some(())?;
            let goal = goals[self.rng.usize(..goals.len())];
            self.copy(legs, at, legs.len())[0] = self.leg(from, goal);
            return Some(());
        };
        let centre = [to, to, from, legs[next].to][self.rng.usize(..4)];
        let square = self.near(centre).filter(|&square| square != to)?;
        let first = self.leg(from, square);
        let new = self.copy(legs, at, next + 1);
        (new[0], new[next - at].from) = (first, square);
        Some(())
    }

    /// Two legs of a box become one, or none if it comes back.
    fn join(&mut self, legs: &[Leg], at: usize) -> Option<()> {
        let next = next_leg(legs, at + 1, legs[at].to)?;
        let (joined, between) = (Leg { from: legs[at].from, ..legs[next] }, next - at - 1);
        let place = [0, between, self.rng.usize(..=between)][self.rng.usize(..3)];
        let is_needed = joined.from != joined.to || self.rng.u8(..4) == 0;
        let new = self.copy(legs, at + 1, next);
        if is_needed {
            new.insert(place, joined);
        }
        (self.edit.start, self.edit.end) = (at, next + 1);
        Some(())
    }

    /// A box is moved aside now. Its next leg starts from there, or else it is brought back.
    fn park(&mut self, itinerary: &mut Itinerary, at: usize) -> Option<()> {
        let legs = itinerary.legs();
        let other = self.rng.usize(at.saturating_sub(REACH / 4)..legs.len().min(at + REACH));
        let from = if other < at { legs[other].to } else { legs[other].from };
        let from = if self.rng.u8(..8) == 0 {
            self.rng.choice(self.board.boxes()).copied()?
        } else {
            from
        };
        let square = self.near(from)?;
        let boxes = itinerary.seek(at);
        (!boxes.is_free(from) && boxes.is_free(square)).then_some(())?;
        let (legs, first) = (itinerary.legs(), self.leg(from, square));
        let next = next_leg(legs, at, from);
        let new = if let Some(next) = next.filter(|_| self.rng.u8(..4) > 0) {
            let new = self.copy(legs, at, next + 1);
            new[next - at].from = square;
            new
        } else {
            let (span, back) =
                (self.span(next.unwrap_or(legs.len()) - at)?, self.leg(square, from));
            let new = self.copy(legs, at, at + span);
            new.push(back);
            new
        };
        new.insert(0, first);
        Some(())
    }

    /// A box stops short of its destination, and goes on later.
    fn stop_short(&mut self, legs: &[Leg], at: usize) -> Option<()> {
        let Leg { from, to, .. } = legs[at];
        let square = self.near(to).filter(|&square| square != to)?;
        let span = self.span(next_leg(legs, at + 1, to).unwrap_or(legs.len()) - at - 1)?;
        let (first, second) = (self.leg(from, square), self.leg(square, to));
        let new = self.copy(legs, at, at + span + 1);
        new[0] = first;
        new.push(second);
        Some(())
    }

    /// A box arrives from another side.
    fn turn(&mut self, legs: &[Leg], at: usize) -> Option<()> {
        let way = if legs[at].way == ANY_WAY { self.rng.u8(..4) } else { ANY_WAY };
        self.copy(legs, at, at + 1)[0].way = way;
        Some(())
    }
}

/// The first leg from `start` on that moves the box on `square`, if it is within reach.
fn next_leg(legs: &[Leg], start: usize, square: Square) -> Option<usize> {
    legs[start..].iter().take(REACH).position(|leg| leg.from == square).map(|at| start + at)
}
