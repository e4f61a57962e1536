//! Deadlock patterns: a few boxes that, alone on the board, no route can pass through.
//!
//! For each size in turn, every state of that many boxes is searched in both directions. A push that
//! leaves the solvable states is a deadlock, and so is a pull that leaves the reachable ones. More
//! boxes only get in the way, so the same holds in any state that contains the pattern. This covers
//! each corral and each frozen group of up to that many boxes.

mod division;
mod search;

use serde::{Deserialize, Serialize};

use super::rule::{DeadlockRule, Sources, Successor};
use crate::board::{Board, Push, Ranks, Square};

pub use search::{find_patterns, search_bytes};

const WORDS: usize = 4;

/// A push or pull, and the other boxes that make it a deadlock.
pub type Pattern = (usize, [Square; Patterns::MAX_SIZE - 1]);

pub fn pattern(push: Push, others: impl IntoIterator<Item = Square>) -> Pattern {
    let mut others = others.into_iter();
    (index(push), std::array::from_fn(|_| others.next().unwrap_or(Square::NONE)))
}

#[inline(always)]
fn index(push: Push) -> usize {
    4 * push.from.index() + push.way as usize
}

/// The patterns of one direction. Those of a push lie side by side, a bit each, in *groups*.
#[derive(Serialize, Deserialize)]
pub struct Patterns {
    /// A group has a row for each live square, which marks the patterns with a box on it, and then
    /// two rows that count 4 less the pattern's other boxes.
    #[serde(with = "crate::table::snapshot::reserved")]
    rows: Vec<[u64; WORDS]>,
    height: usize,
    first_group: Vec<u32>,
}

impl Patterns {
    /// The most boxes in a pattern.
    pub const MAX_SIZE: usize = Ranks::MAX;

    /// Keeps the smallest patterns of each push that fit in `room` bytes.
    fn new(board: &Board, patterns: &mut [Pattern], room: usize) -> Self {
        let others =
            |pattern: &Pattern| pattern.1.iter().filter(|&&square| square != Square::NONE).count();
        patterns.sort_unstable_by_key(|pattern| (pattern.0, others(pattern), pattern.1));
        let height = board.live() + 2;
        let by_push = || patterns.chunk_by(|a, b| a.0 == b.0);
        let groups = |most: usize| {
            by_push().map(|same| same.len().div_ceil(64 * WORDS).min(most)).sum::<usize>()
        };
        let fitting = room / (height * 8 * WORDS);
        let most = (1..=16).rfind(|&most| groups(most) <= fitting).unwrap_or(1);
        let mut table = Self {
            rows: Vec::with_capacity(groups(most).min(fitting) * height),
            height,
            first_group: Vec::new(),
        };
        for same in by_push().take(fitting) {
            table.first_group.resize(same[0].0 + 1, (table.rows.len() / height) as u32);
            for group in same.chunks(64 * WORDS).take(most) {
                let base = table.rows.len();
                table.rows.resize(base + height, [0; WORDS]);
                for (bit, pattern) in group.iter().enumerate() {
                    let boxes =
                        pattern.1.iter().take(others(pattern)).map(|&square| square.index());
                    let count = (0..2)
                        .filter(|digit| (4 - others(pattern)) >> digit & 1 == 1)
                        .map(|digit| height - 2 + digit);
                    boxes
                        .chain(count)
                        .for_each(|row| table.rows[base + row][bit / 64] |= 1 << (bit % 64));
                }
            }
        }
        table.first_group.resize(4 * board.live() + 1, (table.rows.len() / height) as u32);
        table
    }

    /// Whether making `push`, or undoing it, has led to a pattern among `boxes`.
    /// A two-bit counter for each pattern overflows when all its boxes are there.
    #[inline(always)]
    pub fn forbid(&self, push: Push, boxes: &[Square]) -> bool {
        let mut found = [0; WORDS];
        for group in self.first_group[index(push)]..self.first_group[index(push) + 1] {
            let rows = &self.rows[group as usize * self.height..][..self.height];
            let (mut ones, mut twos) = (rows[self.height - 2], rows[self.height - 1]);
            for &square in boxes {
                let row = &rows[square];
                for at in 0..WORDS {
                    let carry = ones[at] & row[at];
                    ones[at] ^= row[at];
                    found[at] |= twos[at] & carry;
                    twos[at] ^= carry;
                }
            }
        }
        found.into_iter().fold(0, |any, word| any | word) != 0
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..])
    }

    /// Enough room for the patterns of most levels.
    pub fn room(board: &Board, size: usize) -> u64 {
        (board.live() as u64).pow(2) * 128 * (size as u64).pow(2) + 100_000
    }
}

impl<'a> DeadlockRule<'a> for &'a [Patterns; 2] {
    fn new(sources: Sources<'a>) -> Option<Self> {
        sources.patterns
    }

    #[inline(always)]
    fn is_dead(&mut self, _: &Board, successor: &Successor<impl Fn(Square) -> bool>) -> bool {
        self[successor.direction].forbid(successor.push, successor.boxes)
    }
}
