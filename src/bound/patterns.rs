//! Deadlock patterns: a few boxes that, alone on the board, no route can pass through.
//!
//! For each size in turn, every state of that many boxes is searched from both ends. A push that
//! leaves the solvable states is a deadlock, and so is a pull that leaves the reachable ones. More
//! boxes only get in the way, so the same holds in any state that contains the pattern. This covers
//! each corral and each frozen group of up to that many boxes.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::{End, Means};
use crate::board::{Board, Mover, Push, Ranks, Reach, Square, Terrain, binomial, choices, cpu};

/// The most boxes in a pattern.
pub const MAX_SIZE: usize = Ranks::MAX;
const WORDS: usize = 4;
const NO_SQUARE: Square = Square::MAX;
/// How many sets a thread takes at a time.
const STRIDE: usize = 1024;

/// A push or pull, and the other boxes that make it a deadlock.
type Pattern = (usize, [Square; MAX_SIZE - 1]);

fn index(push: Push) -> usize {
    4 * push.from as usize + push.way as usize
}

/// The patterns of one direction. Those of a push lie side by side, a bit each, in *groups*.
pub struct Patterns {
    /// A group has a row for each live square, which marks the patterns with a box on it, and then
    /// two rows that count 4 less the pattern's other boxes.
    rows: Vec<[u64; WORDS]>,
    height: usize,
    first_group: Vec<u32>,
}

impl Patterns {
    /// Keeps the smallest patterns of each push that fit in `room` bytes.
    fn new(board: &Board, patterns: &mut [Pattern], room: usize) -> Self {
        let others =
            |pattern: &Pattern| pattern.1.iter().filter(|&&square| square != NO_SQUARE).count();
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
                        pattern.1.iter().take(others(pattern)).map(|&square| square as usize);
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
                let row = &rows[square as usize];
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

    /// The memory that finding the patterns of one size takes.
    pub fn scratch(board: &Board, size: usize) -> u64 {
        binomial(board.live(), size).saturating_mul(12)
    }

    /// Enough room for the patterns of most levels.
    pub fn room(board: &Board, size: usize) -> u64 {
        (board.live() as u64).pow(2) * 128 * (size as u64).pow(2) + 100_000
    }

    /// The patterns of up to `size` boxes, for a search towards each end. They and their lists
    /// take at most `room` bytes. `None` if it is given up.
    pub fn find(terrain: &Terrain, size: usize, room: usize, means: Means) -> Option<[Self; 2]> {
        let board = &terrain.board;
        let mut lists = [Vec::new(), Vec::new()];
        let mut known = lists.each_mut().map(|list| Self::new(board, list, 0));
        let ranks = Ranks::new(board.live());
        for size in 2..=size {
            let marks = || cpu::table(binomial(board.live(), size) as usize, || AtomicU32::new(0));
            let most = room / 8 / size_of::<Pattern>();
            let found =
                lists.each_ref().map(|list| Mutex::new(Vec::with_capacity(most - list.len())));
            let census = Census {
                terrain,
                ranks: &ranks,
                size,
                known: &known,
                pending: marks(),
                reachable: marks(),
                solvable: marks(),
                found,
                means,
            };
            census.take()?;
            let found = census.found.map(|found| found.into_inner().expect("no thread panics"));
            // Which patterns a full list holds depends on the threads, so it is of no use.
            if found.iter().any(|found| found.len() == found.capacity()) {
                break;
            }
            lists.iter_mut().zip(found).for_each(|(list, found)| list.extend(found));
            lists.iter_mut().for_each(|list| {
                list.sort_unstable();
                list.dedup();
            });
            known.iter_mut().for_each(|table| table.rows = Vec::new());
            known = lists.each_mut().map(|list| Self::new(board, list, room / 8 * 3));
        }
        Some(known)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// Push from the start.
    Reach,
    /// Pull from the goals, among the reachable states.
    Solve,
    /// Push once from each state that is both.
    Check,
}

/// The search of all states of one size. A set of boxes has a mask with a bit for each
/// [`Mover::slot`], so the player's areas are told apart.
struct Census<'a> {
    terrain: &'a Terrain,
    ranks: &'a Ranks,
    size: usize,
    known: &'a [Patterns; 2],
    pending: Vec<AtomicU32>,
    reachable: Vec<AtomicU32>,
    solvable: Vec<AtomicU32>,
    found: [Mutex<Vec<Pattern>>; 2],
    means: Means<'a>,
}

impl Census<'_> {
    fn take(&self) -> Option<()> {
        let (board, mut mover, mut sides) = (&self.terrain.board, self.terrain.mover(), Vec::new());
        choices(board.boxes(), self.size, |set| {
            mover.place(set);
            for &player in self.terrain.symmetry.starts() {
                self.visit(Pass::Reach, &mut mover, self.ranks.of(set), player, &mut sides);
            }
        });
        self.sweep(Pass::Reach)?;
        choices(board.goals(), self.size, |set| {
            let rank = self.ranks.of(set);
            self.pending[rank].store(self.reachable[rank].load(Relaxed), Relaxed);
        });
        self.sweep(Pass::Solve)?;
        self.pending
            .iter()
            .zip(&self.solvable)
            .for_each(|(pending, solvable)| pending.store(solvable.load(Relaxed), Relaxed));
        self.sweep(Pass::Check)
    }

    /// Visits pending states until there is none. The result is a fixed point, so the order of
    /// the visits does not matter.
    fn sweep(&self, pass: Pass) -> Option<()> {
        let strides = self.pending.len().div_ceil(STRIDE);
        for round in 0.. {
            let scratch = || (self.terrain.mover(), Vec::new());
            let run = |scratch: &mut _, stride| {
                let stride = if round % 2 == 0 { stride } else { strides - 1 - stride };
                cpu::tuned(
                    #[inline(always)]
                    || self.sweep_stride(pass, stride, round % 2 == 1, scratch),
                )
            };
            let visits: Option<usize> = if self.means.parallel && strides > 1 {
                (0..strides).into_par_iter().map_init(scratch, run).sum()
            } else {
                let mut scratch = scratch();
                (0..strides).map(|stride| run(&mut scratch, stride)).sum()
            };
            if visits? == 0 {
                break;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn sweep_stride(
        &self,
        pass: Pass,
        stride: usize,
        downward: bool,
        (mover, sides): &mut (Mover, Vec<Reach>),
    ) -> Option<usize> {
        let (first, mut visits) = (stride * STRIDE, 0);
        let count = STRIDE.min(self.pending.len() - first);
        let mut set = [0; MAX_SIZE];
        for rank in (0..count).map(|at| first + if downward { count - 1 - at } else { at }) {
            if self.pending[rank].load(Relaxed) == 0 {
                continue;
            }
            let mut slots = self.pending[rank].swap(0, Relaxed);
            match pass {
                Pass::Reach => slots &= !self.reachable[rank].load(Relaxed),
                Pass::Solve => slots &= !self.solvable[rank].load(Relaxed),
                Pass::Check => {}
            }
            self.ranks.set(rank, &mut set[..self.size]);
            mover.place(&set[..self.size]);
            while slots != 0 {
                let slot = slots.trailing_zeros() as usize;
                slots &= !self.visit(
                    pass,
                    mover,
                    rank,
                    self.terrain.board.next(set[slot / 4], slot % 4),
                    sides,
                );
                visits += 1;
            }
        }
        (visits == 0 || (self.means.go_on)()).then_some(visits)
    }

    /// Marks the player's area, tries each step out of it, and returns its slots.
    #[inline(always)]
    fn visit(
        &self,
        pass: Pass,
        mover: &mut Mover,
        rank: usize,
        player: Square,
        sides: &mut Vec<Reach>,
    ) -> u32 {
        let board = &self.terrain.board;
        mover.touching(player, sides);
        let slots = sides.iter().fold(0, |slots, side| {
            slots | 1 << mover.slot_at(board.target(side.push), side.push.way as usize ^ 1)
        });
        match pass {
            Pass::Reach => self.reachable[rank].fetch_or(slots, Relaxed),
            Pass::Solve => self.solvable[rank].fetch_or(slots, Relaxed),
            Pass::Check => 0,
        };
        let end = if pass == Pass::Solve { End::Start } else { End::Finish };
        for side in sides.iter() {
            // The box, where it goes, and where the player goes.
            let from = board.target(side.push);
            let push =
                if end == End::Finish { Push { from, way: side.push.way } } else { side.push };
            let (to, player) = if end == End::Finish {
                (board.target(push), from)
            } else {
                (push.from, board.stand(push))
            };
            if !board.can_push(push.from, push.way.into())
                || mover.has_box(if end == End::Finish { to } else { player })
            {
                continue;
            }
            mover.shift(from, to);
            if !self.known[end as usize].forbid(push, mover.boxes()) {
                let (rank, slot) = (self.ranks.of(mover.boxes()), 1 << mover.slot(player));
                let marked = |marks: &[AtomicU32]| marks[rank].load(Relaxed) & slot != 0;
                let (deadlock, new) = match pass {
                    Pass::Reach => (false, !marked(&self.reachable)),
                    Pass::Solve => (!marked(&self.reachable), !marked(&self.solvable)),
                    Pass::Check => (!marked(&self.solvable), false),
                };
                if deadlock {
                    self.record(end, push, mover.boxes(), to);
                } else if new && !marked(&self.pending) {
                    self.pending[rank].fetch_or(slot, Relaxed);
                }
            }
            mover.shift(to, from);
        }
        slots
    }

    #[cold]
    fn record(&self, end: End, push: Push, boxes: &[Square], moved: Square) {
        let mut others = boxes.iter().copied().filter(|&square| square != moved);
        let mut found = self.found[end as usize].lock().expect("no thread panics");
        if found.len() < found.capacity() {
            found.push((index(push), std::array::from_fn(|_| others.next().unwrap_or(NO_SQUARE))));
        }
    }
}
