//! Walking, as a word-parallel flood fill over bitboards.
//!
//! Rows are dealt out to the words in turn. With three words:
//!
//! ```text
//! word 0:  row 0 · row 3 · row 6        "·" is one unused bit
//! word 1:  row 1 · row 4 · row 7
//! word 2:  row 2 · row 5 · row 8
//! ```
//!
//! So a sideways step is a shift with no carry, and a step up or down is the next word as it is.
//! Only the step from the last word to the first needs a shift.

use super::bits::Bits;
use super::{Board, Square};
use crate::cpu;

/// Bits in a distance: a walk is shorter than the 4,096 squares of the largest floor.
const PLANES: usize = 16;
/// Most walks need only this many.
const SHALLOW: usize = 6;
/// The word counts that have a kernel.
const WIDTHS: [usize; 8] = [1, 2, 3, 4, 6, 8, 16, 32];

/// The words of the widest bitboard. Taking an index modulo this spares a bounds check.
const WORDS: usize = 64;

type Bitboard = Bits<WORDS>;

/// Where each square lies in the bitboards of one level.
pub struct Floor {
    /// 0 if the level is too sprawling for a kernel. Its bits are then the squares' numbers.
    pub(super) words: usize,
    stride: u32,
    bits: Vec<u16>,
    mask: Bitboard,
}

impl Floor {
    pub fn new(board: &Board) -> Self {
        let lay = |turned: bool| {
            let places: Vec<_> = board
                .squares()
                .map(|square| board.position(square))
                .map(|(x, y)| if turned { (y, x) } else { (x, y) })
                .collect();
            let (left, top) = places
                .iter()
                .fold((usize::MAX, usize::MAX), |min, at| (min.0.min(at.0), min.1.min(at.1)));
            let (width, height) = places
                .iter()
                .fold((0, 0), |max, at| (max.0.max(at.0 - left + 1), max.1.max(at.1 - top + 1)));
            let stride = width + 1;
            let words =
                WIDTHS.into_iter().find(|words| stride < 64 && words * (65 / stride) >= height)?;
            let bit = |(x, y): (usize, usize)| {
                (y - top) % words * 64 + (y - top) / words * stride + x - left
            };
            Some((
                words,
                stride as u32,
                places.into_iter().map(|at| bit(at) as u16).collect::<Vec<_>>(),
            ))
        };
        let best = [lay(false), lay(true)].into_iter().flatten().min_by_key(|layout| layout.0);
        let (words, stride, bits) =
            best.unwrap_or_else(|| (0, 0, board.squares().map(u16::from).collect()));
        let mask = bits.iter().copied().collect();
        Self { words, stride, bits, mask }
    }
}

/// A box set as a bitboard, and the walks among those boxes. One for each thread.
pub struct Walker<'a> {
    board: &'a Board,
    floor: &'a Floor,
    /// The floor without the boxes.
    open: Bitboard,
    /// The squares that the next walk starts from, and those that it must find.
    sources: Bitboard,
    wanted: Bitboard,
    /// What the last walk did not reach.
    unreached: Bitboard,
    /// The last walk's distances in Gray code: for each word, each bit of its squares' distances.
    planes: Vec<[u64; PLANES]>,
    /// Whether it needed more than the shallow planes.
    deep: bool,
    /// For a level with no kernel.
    queue: Vec<Square>,
    distances: Vec<u16>,
}

impl<'a> Walker<'a> {
    pub fn new(board: &'a Board, floor: &'a Floor) -> Self {
        Self {
            board,
            floor,
            open: floor.mask,
            sources: Bitboard::EMPTY,
            wanted: Bitboard::EMPTY,
            unreached: Bitboard::EMPTY,
            planes: vec![[0; PLANES]; floor.words],
            deep: false,
            queue: Vec::new(),
            distances: vec![0; if floor.words == 0 { board.floor() } else { 0 }],
        }
    }

    #[inline(always)]
    fn locate(&self, square: Square) -> (usize, u32) {
        let bit = self.floor.bits[square];
        (bit as usize / 64 % WORDS, u32::from(bit) % 64)
    }

    /// Puts a box on an empty square, or takes one off.
    #[inline(always)]
    pub fn toggle(&mut self, square: Square) {
        let (word, bit) = self.locate(square);
        self.open.0[word] ^= 1 << bit;
    }

    /// Asks the next walk to go on until it has found `square`.
    #[inline(always)]
    pub fn want(&mut self, square: Square) {
        let (word, bit) = self.locate(square);
        self.wanted.0[word] |= 1 << bit;
    }

    /// Asks the next walk to find every square that it can.
    pub fn want_all(&mut self) {
        self.wanted.0.fill(u64::MAX);
    }

    /// Walks from the nearest of `players` until every wanted square is found or none can be.
    #[inline(always)]
    pub fn walk(&mut self, players: &[Square]) {
        for &player in players {
            let (word, bit) = self.locate(player);
            self.sources.0[word] |= 1 << bit;
        }
        match self.floor.words {
            1 => self.flood::<1>(),
            2 => self.flood::<2>(),
            3 => self.flood::<3>(),
            4 => self.flood::<4>(),
            6 => self.flood::<6>(),
            8 => self.flood_wide::<8>(),
            16 => self.flood_wide::<16>(),
            32 => self.flood_wide::<32>(),
            _ => self.crawl(players),
        }
    }

    #[inline(never)]
    fn flood<const W: usize>(&mut self) {
        self.spread::<W>();
    }

    #[inline(never)]
    fn flood_wide<const W: usize>(&mut self) {
        cpu::tuned(
            #[inline(always)]
            || self.spread::<W>(),
        );
    }

    /// Each turn of the loop takes one more step, from every square of the ring at once.
    #[inline(always)]
    fn spread<const W: usize>(&mut self) {
        let (mut ring, mut wanted, mut unreached) = ([0; W], [0; W], [0; W]);
        for at in 0..W {
            ring[at] = std::mem::take(&mut self.sources.0[at]);
            wanted[at] = std::mem::take(&mut self.wanted.0[at]);
            unreached[at] = self.open.0[at] & !ring[at];
        }
        let planes = &mut self.planes[..W];
        for word in planes.iter_mut() {
            word[..SHALLOW].fill(0);
            if self.deep {
                word[SHALLOW..].fill(0);
            }
        }
        let (stride, mut steps) = (self.floor.stride, 0_u32);
        loop {
            let (mut moving, mut missing) = (0, 0);
            for at in 0..W {
                moving |= ring[at];
                missing |= wanted[at] & unreached[at];
            }
            if moving.min(missing) == 0 {
                break;
            }
            // Counting in Gray code flips one bit for each step: one XOR records every distance.
            steps += 1;
            let plane = steps.trailing_zeros() as usize % PLANES;
            let old = ring;
            for at in 0..W {
                let above = if at == 0 { old[W - 1] << stride } else { old[at - 1] };
                let below = if at == W - 1 { old[0] >> stride } else { old[at + 1] };
                planes[at][plane] ^= unreached[at];
                ring[at] = (old[at] << 1 | old[at] >> 1 | above | below) & unreached[at];
                unreached[at] ^= ring[at];
            }
        }
        self.deep = steps >> SHALLOW != 0;
        self.unreached.0[..W].copy_from_slice(&unreached);
    }

    /// The fallback, square by square.
    #[inline(never)]
    fn crawl(&mut self, players: &[Square]) {
        for (at, unreached) in self.unreached.0.iter_mut().enumerate() {
            *unreached = self.open.0[at] & !std::mem::take(&mut self.sources.0[at]);
        }
        self.queue.clear();
        self.queue.extend(players);
        players.iter().for_each(|&player| self.distances[player] = 0);
        let mut done = 0;
        while let Some(&at) = self.queue.get(done) {
            done += 1;
            for to in self.board.around(at) {
                if to != self.board.wall() && !self.reached(to) {
                    self.unreached.0[to.index() / 64] ^= 1 << (to.index() % 64);
                    self.distances[to] = self.distances[at] + 1;
                    self.queue.push(to);
                }
            }
        }
    }

    /// Whether the last walk came to `square`, which is wanted floor without a box.
    #[inline(always)]
    pub fn reached(&self, square: Square) -> bool {
        let (word, bit) = self.locate(square);
        self.unreached.0[word] >> bit & 1 == 0
    }

    /// The length of the last walk to a square that it [`reached`](Self::reached).
    #[inline(always)]
    pub fn distance(&self, square: Square) -> u32 {
        if self.floor.words == 0 {
            return self.distances[square].into();
        }
        let (word, bit) = self.locate(square);
        // A binary digit is the XOR of the Gray code's digits from there up.
        let (mut sum, mut distance) = (0, 0);
        let mut read = |planes: &[u64]| {
            for plane in planes.iter().rev() {
                sum ^= plane;
                distance = 2 * distance + (sum >> bit & 1) as u32;
            }
        };
        if self.deep {
            read(&self.planes[word][SHALLOW..]);
        }
        read(&self.planes[word][..SHALLOW]);
        distance
    }
}
