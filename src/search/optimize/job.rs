//! What each of the optimizer's searches is given, and what it hands back.

use super::prices::Prices;
use crate::board::geometry::Geometry;
use crate::board::{Board, Push, Reach, Walker};
use crate::build_limits::GoOn;

/// The nanoseconds that a pass over a route may take after a halt.
const GRACE: u64 = 5_000_000;

/// What one search may spend.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// In microseconds of effort.
    pub states: u64,
    pub memory: usize,
}

/// The level, and what one search may spend on it.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub geometry: &'a Geometry<'a>,
    pub go_on: GoOn<'a>,
    pub prices: Prices,
    pub limits: Limits,
    /// The most pushes of a route that there is memory for.
    pub longest: usize,
}

/// A route, if the search has one to show, and the states that it spent.
pub type Yield = (Option<Vec<Reach>>, u64);

impl Job<'_> {
    /// Finds the walk to each push. `None` if the route is too long, or the search is halted first.
    pub fn measure(&self, pushes: &[Push]) -> Option<Vec<Reach>> {
        (pushes.len() <= self.longest).then_some(())?;
        let board = self.geometry.board;
        let (mut walker, mut player) = (Walker::new(board, &self.geometry.floor), board.player());
        board.boxes().iter().for_each(|&square| walker.toggle(square));
        let (mut route, mut effort) = (Vec::with_capacity(pushes.len()), 0);
        for &push in pushes {
            let mut walk = 0;
            if player != board.stand(push) {
                walker.want(board.stand(push));
                walker.walk(&[player]);
                walk = walker.distance(board.stand(push));
                effort += walk_effort(board);
                self.may_finish(effort)?;
            }
            route.push(Reach { push, walk });
            walker.toggle(push.from);
            walker.toggle(board.target(push));
            player = push.from;
        }
        Some(route)
    }

    /// Whether to go on with a pass over a route, after this effort on it. A brief pass is finished
    /// even after a halt, so that the last gains are not lost.
    pub fn may_finish(&self, effort: u64) -> Option<()> {
        (effort < GRACE || (self.go_on)()).then_some(())
    }
}

/// A walk's nanoseconds. A larger floor has both more words to a step and more steps to a walk.
pub fn walk_effort(board: &Board) -> u64 {
    let floor = board.floor() as u64;
    40 + floor / 2 + floor * floor / 1500
}

/// The runs of pushes of one box.
pub fn runs<'a>(board: &'a Board, route: &'a [Reach]) -> impl Iterator<Item = &'a [Reach]> {
    route.chunk_by(|last, next| board.target(last.push) == next.push.from)
}
