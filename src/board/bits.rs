//! A set of squares as a bitboard of `N` words. A [`Grid`](super::grid::Grid) says which bit is which.

use std::array::from_fn;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, Sub, SubAssign};

/// The number of a bit: 64 times its word, and its place there.
pub type Bit = u16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits<const N: usize>(pub [u64; N]);

impl<const N: usize> Bits<N> {
    pub const EMPTY: Self = Self([0; N]);

    /// The first `N` of these words.
    #[inline(always)]
    pub fn read(words: &[u64]) -> Self {
        Self(*words.first_chunk().expect("there are words enough"))
    }

    /// It touches every word, so that they can all stay in registers.
    #[inline(always)]
    pub fn only(bit: Bit) -> Self {
        Self(from_fn(|word| u64::from(usize::from(bit / 64) == word) << (bit % 64)))
    }

    #[inline(always)]
    pub fn has(&self, bit: Bit) -> bool {
        self.0[usize::from(bit / 64)] >> (bit % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.0.into_iter().fold(0, |any, word| any | word) != 0
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        self.0.into_iter().map(u64::count_ones).sum()
    }

    #[inline(always)]
    pub fn first(self) -> Option<Bit> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(64 * word as Bit + self.0[word].trailing_zeros() as Bit)
    }

    /// The bits that are set, ascending.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = Bit> {
        let (mut word, mut rest) = (0, self.0[0]);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                while rest == 0 {
                    word += 1;
                    rest = *self.0.get(word)?;
                }
                let bit = 64 * word as Bit + rest.trailing_zeros() as Bit;
                rest &= rest - 1;
                Some(bit)
            },
        )
    }
}

impl<const N: usize> FromIterator<Bit> for Bits<N> {
    #[inline(always)]
    fn from_iter<I: IntoIterator<Item = Bit>>(bits: I) -> Self {
        let mut words = [0; N];
        bits.into_iter().for_each(|bit| words[usize::from(bit / 64)] |= 1 << (bit % 64));
        Self(words)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $(, $assign:ident $in_place:ident)?: |$a:ident, $b:ident| $word:expr;)*) => {$(
        impl<const N: usize> $name for Bits<N> {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for at in 0..N {
                    let ($a, $b) = (self.0[at], other.0[at]);
                    self.0[at] = $word;
                }
                self
            }
        }

        $(impl<const N: usize> $assign for Bits<N> {
            #[inline(always)]
            fn $in_place(&mut self, other: Self) {
                *self = self.$method(other);
            }
        })?
    )*};
}

operators! {
    BitAnd bitand, BitAndAssign bitand_assign: |a, b| a & b;
    BitOr bitor, BitOrAssign bitor_assign: |a, b| a | b;
    BitXor bitxor: |a, b| a ^ b;
    Sub sub, SubAssign sub_assign: |a, b| a & !b;
}
