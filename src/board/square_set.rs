//! A set of squares, a bit each. A hot loop that changes a set square by square uses a byte each
//! instead: the `square set` benchmarks compare the two.

use bitvec::boxed::BitBox;
use bitvec::vec::BitVec;

use super::Square;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SquareSet(BitBox);

impl SquareSet {
    /// A set of these squares, with room for a floor of this size and the wall.
    pub fn new(floor: usize, squares: &[Square]) -> Self {
        let mut set = Self(BitVec::repeat(false, floor + 1).into_boxed_bitslice());
        squares.iter().for_each(|&square| set.insert(square));
        set
    }

    #[inline(always)]
    pub fn contains(&self, square: Square) -> bool {
        self.0[square.index()]
    }

    #[inline(always)]
    pub fn insert(&mut self, square: Square) {
        self.0.set(square.index(), true);
    }

    #[inline(always)]
    pub fn remove(&mut self, square: Square) {
        self.0.set(square.index(), false);
    }
}
