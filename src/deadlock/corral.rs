//! Corrals, the areas that boxes shut off from the player, and the pruning that they allow.
//!
//! Take some corrals and a *boundary*: a set of boxes that holds all the boxes around them. Suppose
//! that each push of a boundary box either must wait for another boundary box to move, or can be
//! made now and goes into the corrals; and that some boundary box has to move. Until the first
//! does, the player stays outside and other boxes do too, so that push can be made first of all,
//! and then the rest as before. It is enough to try the boundary's pushes. This is PI-corral
//! pruning.

use crate::board::Square;
use crate::board::layout::Layout;

/// How many corrals are tried as the seed of a PI-corral.
const SEEDS: usize = 12;

/// The corrals of one position.
#[derive(Default)]
pub struct Corrals {
    /// For each square, its corral's number from 1, or 0.
    numbers: Vec<u16>,
    squares: Vec<Square>,
    /// The boxes around each corral, with repeats. Those of one end at its entry in `ends`.
    rims: Vec<Square>,
    ends: Vec<usize>,
    has_goal: Vec<bool>,
    /// The boundary that is being built, and which squares and corrals are in it.
    boundary: Vec<Square>,
    on_boundary: Vec<bool>,
    enclosed: Vec<bool>,
    best: Vec<Square>,
    pub effort: u64,
}

impl Corrals {
    /// Numbers the corrals that the layout's last walk left.
    pub fn survey(&mut self, layout: &Layout) {
        let board = layout.board;
        self.numbers.resize(board.floor() + 1, 0);
        self.squares.drain(..).for_each(|square| self.numbers[square] = 0);
        self.rims.clear();
        self.ends.clear();
        self.has_goal.clear();
        for first in layout.boxes().iter().flat_map(|&square| board.around(square)) {
            if self.numbers[first] != 0 || !layout.is_shut(first) {
                continue;
            }
            let (number, mut done) = (self.ends.len() as u16 + 1, self.squares.len());
            let mut has_goal = false;
            self.numbers[first] = number;
            self.squares.push(first);
            while let Some(&at) = self.squares.get(done) {
                done += 1;
                has_goal |= board.is_goal(at);
                for next in board.around(at) {
                    if layout.has_box(next) {
                        self.rims.push(next);
                    } else if next != board.wall() && self.numbers[next] == 0 {
                        self.numbers[next] = number;
                        self.squares.push(next);
                    }
                }
            }
            self.ends.push(self.rims.len());
            self.has_goal.push(has_goal);
        }
        self.effort += (15 * layout.boxes().len() + 12 * self.squares.len()) as u64;
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// The corral that `square` lies in.
    pub fn at(&self, square: Square) -> Option<usize> {
        usize::from(self.numbers[square]).checked_sub(1)
    }

    /// The boxes around a corral, with repeats.
    pub fn rim(&self, corral: usize) -> &[Square] {
        &self.rims[corral.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[corral]]
    }

    /// The boxes that it is enough to push next: those of the boundary with the fewest pushes, or
    /// else all. With `fill`, every goal needs a box.
    pub fn urgent<'s>(&'s mut self, layout: &'s Layout, fill: bool) -> &'s [Square] {
        self.on_boundary.resize(self.numbers.len(), false);
        let mut fewest = usize::MAX;
        for seed in 0..self.count().min(SEEDS) {
            let pushes = self.grow_pi_corral(layout, seed);
            let is_open = |corral: usize| self.enclosed[corral] && self.has_goal[corral];
            let must_move = || {
                self.boundary.iter().any(|&square| !layout.board.is_goal(square))
                    || fill && (0..self.count()).any(is_open)
            };
            if let Some(pushes) = pushes.filter(|&pushes| pushes < fewest && must_move()) {
                fewest = pushes;
                self.best.clone_from(&self.boundary);
            }
            self.effort += 20 + 20 * self.boundary.len() as u64;
            self.boundary.drain(..).for_each(|square| self.on_boundary[square] = false);
        }
        if fewest == usize::MAX { layout.boxes() } else { &self.best }
    }

    /// Grows a boundary from one corral, taking in whatever stands in a push's way. Returns how
    /// many pushes it has, unless one of them stays outside.
    fn grow_pi_corral(&mut self, layout: &Layout, seed: usize) -> Option<usize> {
        let board = layout.board;
        self.enclosed.clear();
        self.enclosed.resize(self.count(), false);
        self.enclose(seed);
        let (mut done, mut pushes) = (0, 0);
        while let Some(&square) = self.boundary.get(done) {
            done += 1;
            for way in (0..4).filter(|&way| board.can_push(square, way)) {
                let (stand, target) = (board.next(square, way ^ 1), board.next(square, way));
                if self.on_boundary[stand] || self.on_boundary[target] {
                    continue;
                }
                let obstacle = if layout.reached(stand) { target } else { stand };
                match self.at(obstacle) {
                    Some(corral) => {
                        self.enclose(corral);
                        pushes += usize::from(obstacle == target);
                    }
                    None if layout.has_box(obstacle) => self.add(obstacle),
                    None => return None,
                }
            }
        }
        Some(pushes)
    }

    fn enclose(&mut self, corral: usize) {
        if !std::mem::replace(&mut self.enclosed[corral], true) {
            (0..self.rim(corral).len()).for_each(|at| self.add(self.rim(corral)[at]));
        }
    }

    fn add(&mut self, square: Square) {
        if !std::mem::replace(&mut self.on_boundary[square], true) {
            self.boundary.push(square);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Floor;
    use crate::testing::Space;
    use crate::testing::routes::boards;

    /// In every state that has a route, some push that is kept begins one with the fewest pushes.
    #[test]
    fn pruning_keeps_a_route_of_fewest_pushes() {
        let mut pruned = 0;
        for (level, board) in boards(500) {
            let (space, floor) = (Space::of(&level), Floor::new(&board));
            let (costs, fill) =
                (space.costs_to_finish(false), board.goals().len() == board.boxes().len());
            let (mut layout, mut corrals) = (Layout::new(&board, &floor), Corrals::default());
            let square = |at| board.squares().find(|&square| board.position(square) == at);
            let moves_from = |state: usize| {
                let moves = &space.moves[space.moves.partition_point(|step| step.0 < state)..];
                moves.iter().take_while(move |step| step.0 == state)
            };
            for (state, (player, boxes)) in space.states.iter().enumerate() {
                let Some(cost @ 1..) = costs[state] else { continue };
                let mut boxes: Vec<_> = boxes.iter().filter_map(|&at| square(at)).collect();
                boxes.sort_unstable();
                layout.load(&boxes);
                layout.walk(square(*player).unwrap());
                corrals.survey(&layout);
                let urgent = corrals.urgent(&layout, fill);
                if urgent.len() == boxes.len() {
                    continue;
                }
                let (mut area, mut best) = (vec![state], Vec::new());
                for at in 0.. {
                    let Some(&here) = area.get(at) else { break };
                    for &(_, to, is_push) in moves_from(here) {
                        if is_push && costs[to] == Some(cost - 1) {
                            best.push(square(space.states[to].0).unwrap());
                        } else if !is_push && !area.contains(&to) {
                            area.push(to);
                        }
                    }
                }
                assert!(
                    best.iter().any(|from| urgent.contains(from)),
                    "{boxes:?}, {player:?}\n{level}"
                );
                pruned += usize::from(best.iter().any(|from| !urgent.contains(from)));
            }
        }
        assert!(pruned > 100, "it pruned a best push in only {pruned} states");
    }
}
