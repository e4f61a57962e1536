//! A state's exact identity, as a number of one or more words, the most significant first.
//!
//! ```text
//! | the box set | the player's slot: ceil(log2(4 × boxes)) bits |
//! ```
//!
//! The box set is its rank in the combinatorial number system over the live squares. Where the
//! table for that would be too large, it is the bitboard of the live squares, which sorts alike.
//! The slot is [`Mover::slot`]. Of a state's symmetric images, the least key stands for all.
//! On a [whole](Board::whole) board the slot is the player's square, with as many bits as that needs.
//!
//! Work directories hold these keys, so nothing here may change without a new format version.

use super::few::Bits;
use super::{Board, Mover, Square, Symmetry};

/// The largest table of binomials, in bytes.
const MAX_TABLE: usize = 1 << 20;
/// The word counts that keys come in. The last holds the bitboard of any board.
const WIDTHS: [usize; 4] = [1, 2, 8, 65];

const DIGITS: u32 = 5;
const MAGNITUDES: usize = 64 << DIGITS;

/// How the keys of a board are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub words: usize,
    pub slot_bits: u32,
    pub ranked: bool,
}

impl Shape {
    pub fn of(board: &Board) -> Self {
        let (live, boxes) = (board.live(), board.boxes().len());
        let slots = if board.is_whole { board.floor() } else { 4 * boxes };
        let slot_bits = slots.next_power_of_two().ilog2();
        // One bit is spare, so that no key is all ones.
        let words =
            |bits: usize| WIDTHS.into_iter().find(|words| bits + (slot_bits as usize) < 64 * words);
        let as_bitboard = words(live).expect("the widest key holds every board");
        let as_rank = words(binomial_bits(live, boxes.min(live / 2))).unwrap_or(as_bitboard);
        let ranked = as_rank <= 8 && (live + 1) * boxes * as_rank * 8 <= MAX_TABLE;
        Self { words: if ranked { as_rank } else { as_bitboard }, slot_bits, ranked }
    }
}

/// At least the bit length of C(n, k). It rounds up in whole numbers, to be the same everywhere.
fn binomial_bits(n: usize, k: usize) -> usize {
    let (mut mantissa, mut exponent) = (1_u128, 0);
    for step in 0..k {
        mantissa = (mantissa * (n - step) as u128).div_ceil(step as u128 + 1);
        while mantissa >> 96 != 0 {
            (mantissa, exponent) = (mantissa.div_ceil(2), exponent + 1);
        }
    }
    mantissa.ilog2() as usize + 1 + exponent
}

#[inline(always)]
fn add<const N: usize>(mut sum: [u64; N], other: &[u64; N]) -> [u64; N] {
    let mut carry = 0;
    for at in (0..N).rev() {
        let wide = u128::from(sum[at]) + u128::from(other[at]) + carry;
        (sum[at], carry) = (wide as u64, wide >> 64);
    }
    sum
}

#[inline(always)]
fn subtract<const N: usize>(from: [u64; N], other: &[u64; N]) -> [u64; N] {
    add(from.map(|word| !word), other).map(|word| !word)
}

/// Roughly the logarithm of a number: its length and its first digits.
#[inline(always)]
fn magnitude(number: u64) -> usize {
    let shift = (number | 1 << DIGITS).ilog2() - DIGITS;
    (shift << DIGITS) as usize + (number >> shift) as usize
}

/// Calls a method for keys of the width that `$keys` has.
macro_rules! by_width {
    ($keys:ident.$method:ident($($argument:expr),*)) => {
        match $keys.shape.words {
            1 => $keys.$method::<1>($($argument),*),
            2 => $keys.$method::<2>($($argument),*),
            8 => $keys.$method::<8>($($argument),*),
            _ => $keys.$method::<65>($($argument),*),
        }
    };
}

/// Turns states into keys and back. A key is a slice, so that its users are compiled only once.
pub struct Keys<'a> {
    board: &'a Board,
    symmetry: &'a Symmetry,
    shape: Shape,
    /// Row `i` holds C(square, i + 1), shifted past the slot, for each live square and one more.
    binomials: Vec<u64>,
    /// For keys of one word, for each row and each [`magnitude`], the last square whose binomial has a
    /// smaller one.
    guesses: Vec<Square>,
    /// For each live square, its bit under each image. Empty without symmetry.
    image_bits: Vec<[u128; 8]>,
}

impl<'a> Keys<'a> {
    pub fn new(board: &'a Board, symmetry: &'a Symmetry) -> Self {
        let (shape, images) = (Shape::of(board), symmetry.images());
        let bits = |square| {
            std::array::from_fn(|at| 1 << images[at % images.len()].square(square).index())
        };
        let image_bits = board.live_squares().filter(|_| images.len() > 1).map(bits).collect();
        let (binomials, guesses) = Default::default();
        let mut keys = Self { board, symmetry, shape, binomials, guesses, image_bits };
        keys.binomials = by_width!(keys.pascal());
        for row in keys.binomials.chunks_exact(board.live() + 1).filter(|_| shape.words == 1) {
            let (base, guesses) = (keys.guesses.len(), &mut keys.guesses);
            for (&next, square) in row[1..].iter().zip(board.live_squares()) {
                let end = base + magnitude(next).min(MAGNITUDES - 1) + 1;
                guesses.resize(guesses.len().max(end), square);
            }
            guesses.resize(base + MAGNITUDES, Square::new(board.live() - 1));
        }
        keys
    }

    fn pascal<const N: usize>(&self) -> Vec<u64> {
        let (row, mut one) = (self.board.live() + 1, [0; N]);
        one[N - 1] = 1 << self.shape.slot_bits;
        let rows = if self.shape.ranked { self.board.boxes().len() } else { 0 };
        let mut binomials = vec![[0; N]; rows * row];
        for at in (0..binomials.len()).filter(|at| at % row != 0) {
            let above = if at < row { &one } else { &binomials[at - row - 1] };
            binomials[at] = add(binomials[at - 1], above);
        }
        binomials.into_flattened()
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    #[inline]
    fn write_boxes<const N: usize>(&self, boxes: &[Square], out: &mut [u64]) {
        let mut key = [0; N];
        if self.shape.ranked {
            let rows = self.binomials.as_chunks::<N>().0.chunks_exact(self.board.live() + 1);
            for (row, &square) in rows.zip(boxes) {
                key = add(key, &row[square]);
            }
        } else {
            for bit in boxes.iter().map(|square| square.index() + self.shape.slot_bits as usize) {
                key[N - 1 - bit / 64] |= 1 << (bit % 64);
            }
        }
        out.copy_from_slice(&key);
    }

    /// Writes the part of the key that depends on the boxes alone. [`finish`](Self::finish) completes it.
    #[inline(always)]
    pub fn begin(&self, boxes: &[Square], key: &mut [u64]) -> Stem {
        if self.image_bits.is_empty() {
            by_width!(self.write_boxes(boxes, key));
            return Stem { mask: 0, images: 0 };
        }
        let mut masks = [0_u128; 8];
        for &square in boxes {
            masks.iter_mut().zip(&self.image_bits[square]).for_each(|(mask, bit)| *mask |= bit);
        }
        let mask = masks.into_iter().fold(u128::MAX, u128::min);
        let images = (0..8).fold(0, |least, at| least | u32::from(masks[at] == mask) << at);
        let (mut rest, mut least) = (mask, [Square::default(); u128::BITS as usize]);
        let least = &mut least[..boxes.len()];
        for square in least.iter_mut() {
            *square = Square::new(rest.trailing_zeros() as usize);
            rest &= rest - 1;
        }
        by_width!(self.write_boxes(least, key));
        Stem { mask, images: images & ((1 << self.symmetry.images().len()) - 1) }
    }

    /// The slot of a player on `player`, which is beside one of the mover's boxes.
    #[inline(always)]
    pub fn slot(&self, stem: &Stem, mover: &Mover, player: Square) -> u32 {
        let mut slot = if stem.images == 0 { u32::from(mover.slot(player)) } else { u32::MAX };
        for image in Bits(stem.images) {
            let around = self.board.around(self.symmetry.images()[image].square(player));
            for (way, square) in around.into_iter().enumerate() {
                let bit = 1_u128.checked_shl(square.index() as u32).unwrap_or(0);
                let own = 4 * (stem.mask & bit.wrapping_sub(1)).count_ones() + (way as u32 ^ 1);
                slot = slot.min(if stem.mask & bit != 0 { own } else { u32::MAX });
            }
        }
        debug_assert!((slot as usize) < 4 * mover.boxes().len());
        slot
    }

    /// Puts a slot in a key, in place of the one that it had.
    #[inline(always)]
    pub fn finish(&self, key: &mut [u64], slot: u32) {
        let last = &mut key[key.len() - 1];
        *last = *last & u64::MAX << self.shape.slot_bits | u64::from(slot);
    }

    /// The key of the mover's boxes with the player on `player`, which is beside one of them.
    pub fn of(&self, mover: &Mover, player: Square) -> Vec<u64> {
        let mut key = vec![0; self.shape.words];
        let stem = self.begin(mover.boxes(), &mut key);
        self.finish(&mut key, self.slot(&stem, mover, player));
        key
    }

    /// Whether two keys have the same boxes.
    #[inline(always)]
    pub fn same_boxes(&self, a: &[u64], b: &[u64]) -> bool {
        let last = a.len() - 1;
        (a[last] ^ b[last]) >> self.shape.slot_bits == 0 && a[..last].iter().eq(&b[..last])
    }

    /// Reads a key's boxes, and returns its player. `boxes` holds an earlier answer, which is a good
    /// guess in a sorted run. `None` if it is no key of this board, as one from a file may be.
    pub fn read(&self, key: &[u64], boxes: &mut [Square]) -> Option<Square> {
        self.boxes(key, boxes)?;
        self.player(key, boxes)
    }

    /// The same, for the boxes alone.
    #[inline(always)]
    pub fn boxes(&self, key: &[u64], boxes: &mut [Square]) -> Option<()> {
        by_width!(self.read_boxes(key, boxes))?;
        boxes.last().is_none_or(|last| last.index() < self.board.live()).then_some(())
    }

    #[inline(always)]
    pub fn slot_of(&self, key: &[u64]) -> usize {
        key.last().map_or(0, |last| last & !(u64::MAX << self.shape.slot_bits)) as usize
    }

    #[inline]
    fn read_boxes<const N: usize>(&self, key: &[u64], boxes: &mut [Square]) -> Option<()> {
        let mut rest: [u64; N] = key.try_into().ok()?;
        rest[N - 1] &= u64::MAX << self.shape.slot_bits;
        if !self.shape.ranked {
            let mut word = N - 1;
            for square in boxes {
                while rest[word] == 0 {
                    word = word.checked_sub(1)?;
                }
                *square = Square::new(
                    (N - 1 - word) * 64 + rest[word].trailing_zeros() as usize
                        - self.shape.slot_bits as usize,
                );
                rest[word] &= rest[word] - 1;
            }
            return (rest == [0; N]).then_some(());
        }
        let rows = self.binomials.as_chunks::<N>().0.chunks_exact(self.board.live() + 1);
        if N == 1 {
            let guesses = self.guesses.as_chunks::<MAGNITUDES>().0;
            for ((square, row), guesses) in boxes.iter_mut().zip(rows).zip(guesses).rev() {
                let mut at = guesses[magnitude(rest[0]) % MAGNITUDES].index();
                at += usize::from(row[at + 1] <= rest);
                // Only far down a long row do two binomials share a magnitude.
                while *row.get(at + 1)? <= rest {
                    at += 1;
                }
                (*square, rest[0]) = (Square::new(at), rest[0] - row[at][0]);
            }
            return Some(());
        }
        let mut guessing = true;
        for (square, row) in boxes.iter_mut().zip(rows).rev() {
            guessing = guessing
                && row[*square] <= rest
                && row.get(square.index() + 1).is_some_and(|next| rest < *next);
            if !guessing {
                *square = Square::new(row.partition_point(|binomial| *binomial <= rest) - 1);
            }
            rest = subtract(rest, &row[*square]);
        }
        Some(())
    }

    /// Reads a key's player, given its boxes.
    #[inline(always)]
    pub fn player(&self, key: &[u64], boxes: &[Square]) -> Option<Square> {
        let slot = self.slot_of(key);
        let player = self.board.next(*boxes.get(slot / 4)?, slot % 4);
        let free = boxes
            .iter()
            .fold(player != self.board.wall(), |free, &square| free & (square != player));
        free.then_some(player)
    }
}

/// With symmetry: the least image of a key's boxes, and a bit for each image that gives it.
pub struct Stem {
    mask: u128,
    images: u32,
}
