//! The latest states that lost a box, its *cores*. A state with all of a core's boxes and more is skipped.

use bitvec::vec::BitVec;

use crate::board::layout::Layout;
use crate::board::{Board, Square};

const MOST: usize = 1000;

#[derive(Default)]
pub struct Cores {
    /// For each core, a bit for each box. Squares share bits, so it only rules cores out.
    masks: Vec<u128>,
    /// Its boxes, and the player's area.
    cores: Vec<(Vec<Square>, BitVec)>,
    added: usize,
}

fn mask(layout: &Layout) -> u128 {
    layout.boxes().iter().fold(0, |mask, square| mask | 1 << (square.index() % 128))
}

impl Cores {
    /// The most that they take.
    pub fn bytes(board: &Board) -> usize {
        MOST * (200 + board.floor() / 4 + 2 * board.boxes().len())
    }

    pub fn add(&mut self, layout: &Layout) {
        let area = layout.board.squares().map(|square| layout.reached(square)).collect();
        let (core, at) = ((layout.boxes().to_vec(), area), self.added % MOST);
        if at == self.cores.len() {
            self.masks.push(mask(layout));
            self.cores.push(core);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Floor;
    use crate::testing::routes::boards;

    #[test]
    fn a_core_covers_just_the_states_with_more_boxes_and_the_player_in_its_area() {
        let (mut rng, mut covered, mut shut_out) = (fastrand::Rng::with_seed(1), 0, 0);
        for (level, board) in boards(300) {
            let (floor, mut cores) = (Floor::new(&board), Cores::default());
            let (mut layout, mut added) = (Layout::new(&board, &floor), Vec::new());
            for turn in 0..30 {
                let mut boxes = rng.choose_multiple(board.live_squares(), 1 + turn % 4);
                boxes.sort_unstable();
                let free = Vec::from_iter(board.squares().filter(|it| !boxes.contains(it)));
                let Some(player) = rng.choice(free) else { continue };
                layout.load(&boxes);
                layout.walk(player);
                let is_part = |core: &[Square]| {
                    core.len() < boxes.len() && core.iter().all(|it| boxes.contains(it))
                };
                let parts = || added.iter().filter(|core: &&(Vec<_>, _)| is_part(&core.0));
                let expected = parts().any(|(core, from)| {
                    board.distances(&[*from], |square| core.contains(&square))[player] < u16::MAX
                });
                assert_eq!(cores.cover(&layout, player), expected, "{boxes:?}\n{level}");
                covered += usize::from(expected);
                shut_out += usize::from(!expected && parts().count() > 0);
                cores.add(&layout);
                added.push((boxes, player));
            }
        }
        assert!(covered > 100 && shut_out > 20, "{covered} covered, {shut_out} shut out");
    }
}
