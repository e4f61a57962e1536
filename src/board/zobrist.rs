//! Hashes that follow a state push by push. They choose slots and samples, never identity.

use super::{Board, Square};

/// A fixed random word for a box, and one for the player, on each square.
pub struct Zobrist {
    words: Vec<[u64; 2]>,
}

impl Zobrist {
    pub fn new(board: &Board) -> Self {
        // SplitMix64, so that the words are the same in every build.
        let word = |index: u64| {
            let mut x = (index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            x ^ x >> 31
        };
        Self {
            words: (0..=board.floor() as u64).map(|at| [word(2 * at), word(2 * at + 1)]).collect(),
        }
    }

    /// The hash of a box set, from scratch.
    #[inline(always)]
    pub fn boxes(&self, boxes: &[Square]) -> u64 {
        boxes.iter().fold(0, |hash, &square| hash ^ self.words[square][0])
    }

    /// What to XOR in when a box moves.
    #[inline(always)]
    pub fn shift(&self, from: Square, to: Square) -> u64 {
        self.words[from][0] ^ self.words[to][0]
    }

    /// What to XOR in for the player.
    #[inline(always)]
    pub fn player(&self, square: Square) -> u64 {
        self.words[square][1]
    }
}
