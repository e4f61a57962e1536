//! Hashes that follow a state push by push. They choose slots and samples, never identity.
//!
//! They depend only on the squares' numbers, so they are the same in every build and on every machine.

use super::Square;
use super::outline::MAX_FLOOR;

/// The largest floor, and the wall.
const SQUARES: usize = MAX_FLOOR + 1;

/// A fixed random word for a box on each square, and one for the player.
static BOXES: [u64; SQUARES] = words(0);
static PLAYER: [u64; SQUARES] = words(1);

/// Every second output of SplitMix64, from the `first` on.
const fn words(first: u64) -> [u64; SQUARES] {
    let (mut words, mut square) = ([0; SQUARES], 0);
    while square < SQUARES {
        let mut x = (2 * square as u64 + first + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        words[square] = x ^ x >> 31;
        square += 1;
    }
    words
}

/// The hash of a box set, from scratch.
#[inline(always)]
pub fn boxes(boxes: &[Square]) -> u64 {
    boxes.iter().fold(0, |hash, &square| hash ^ toggle(square))
}

/// What to XOR in when a box comes to a square or leaves it.
#[inline(always)]
pub fn toggle(square: Square) -> u64 {
    BOXES[square]
}

/// What to XOR in for the player.
#[inline(always)]
pub fn player(square: Square) -> u64 {
    PLAYER[square]
}
