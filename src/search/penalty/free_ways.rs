//! Finds the boxes that can go home for free while the others stand still. A mistake here could only
//! weaken the bound.

use super::prices::Priced;
use crate::board::layout::Layout;
use crate::board::{Square, Terrain, Walker};

pub struct FreeWays<'a> {
    walker: Walker<'a>,
    /// For each push, the last round that tried it.
    tried: Vec<u64>,
    round: u64,
    /// Squares of the box and the player.
    pending: Vec<(Square, Square)>,
}

impl<'a> FreeWays<'a> {
    pub fn new(terrain: &'a Terrain) -> Self {
        let tried = vec![0; 4 * terrain.board.live()];
        Self { walker: terrain.walker(), tried, round: 0, pending: Vec::new() }
    }

    /// The layout's last walk is from `player`, before and after.
    pub fn take_away(&mut self, priced: &Priced, layout: &mut Layout, player: Square) {
        layout.boxes().iter().for_each(|&square| self.walker.toggle(square));
        // It goes round the boxes until each has failed since the last one left.
        let (mut at, mut failed) = (0, 0);
        while failed < layout.boxes().len() {
            at %= layout.boxes().len();
            let square = layout.boxes()[at];
            self.walker.toggle(square);
            if self.leads_home(priced, layout, square, player) {
                layout.toggle(square);
                layout.walk(player);
                failed = 0;
            } else {
                self.walker.toggle(square);
                (at, failed) = (at + 1, failed + 1);
            }
        }
        layout.boxes().iter().for_each(|&square| self.walker.toggle(square));
    }

    /// The walker holds every box but the one on `first`.
    fn leads_home(
        &mut self,
        priced: &Priced,
        layout: &Layout,
        first: Square,
        player: Square,
    ) -> bool {
        self.round += 1;
        self.pending.clear();
        self.pending.push((first, player));
        let mut has_moved = false;
        while let Some((square, player)) = self.pending.pop() {
            if priced.is_home[layout.board.sides().stance(square, player)] {
                return true;
            }
            let is_clear = |square| square == first || !layout.has_box(square);
            let (mut free, mut walks) = ([None; 4], false);
            for (free, step) in free.iter_mut().zip(&priced.steps[square]) {
                let is_new = step.cost == 0 && self.tried[step.index()] != self.round;
                if is_new && is_clear(step.to) && is_clear(step.stand) && is_clear(step.land) {
                    *free = Some(step);
                    if has_moved && step.stand != player {
                        self.walker.want(step.stand);
                        walks = true;
                    }
                }
            }
            if walks {
                self.walker.toggle(square);
                self.walker.walk(&[player]);
                self.walker.toggle(square);
            }
            let is_reached = |stand| match has_moved {
                true => stand == player || self.walker.reached(stand),
                false => layout.reached(stand),
            };
            for step in free.into_iter().flatten().filter(|step| is_reached(step.stand)) {
                self.tried[step.index()] = self.round;
                self.pending.push((step.to, step.land));
            }
            has_moved = true;
        }
        false
    }
}
