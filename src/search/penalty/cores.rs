//! The latest states that lost a box, its *cores*. A state with all of a core's boxes and more is skipped.

use bitvec::vec::BitVec;

use crate::board::Square;
use crate::search::shared::layout::Layout;

const MOST: usize = 1000;

#[derive(Default)]
pub struct Cores {
    /// For each core, a bit for each box. Squares share bits, so it only rules cores out.
    masks: Vec<u128>,
    /// Its boxes, and the player's area.
    cores: Vec<(Vec<Square>, BitVec)>,
    added: usize,
    bytes: usize,
}

fn mask(layout: &Layout) -> u128 {
    layout.boxes().iter().fold(0, |mask, square| mask | 1 << (square.index() % 128))
}

impl Cores {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn add(&mut self, layout: &Layout) {
        let area = layout.board.squares().map(|square| layout.reached(square)).collect();
        let (core, at) = ((layout.boxes().to_vec(), area), self.added % MOST);
        if at == self.cores.len() {
            self.masks.push(mask(layout));
            self.cores.push(core);
            self.bytes += 200 + layout.board.floor() / 4 + 2 * layout.boxes().len();
        } else {
            (self.masks[at], self.cores[at]) = (mask(layout), core);
        }
        self.added += 1;
    }

    /// Whether a core has only some of the layout's boxes, and `player` in its area.
    pub fn cover(&self, layout: &Layout, player: Square) -> bool {
        let lacking = !mask(layout);
        self.masks.iter().zip(&self.cores).any(|(mask, (boxes, area))| {
            mask & lacking == 0
                && boxes.len() < layout.boxes().len()
                && area[player.index()]
                && boxes.iter().all(|&square| layout.has_box(square))
        })
    }
}
