//! The subset bound: the exact moves for a few boxes alone on the board, for the worst few.
//!
//! Taking the other boxes away turns every step into moves that are still legal and cost the same,
//! so each subset's cost is consistent, and so is the greatest. "Never" is a deadlock.

use std::sync::atomic::AtomicU16;

use super::few::Few;
use super::spread::{Spread, UNREACHED, copy_to_images};
use super::{Means, NEVER, Patterns};
use crate::board::SearchDirection::{Backward, Forward};
use crate::board::{Board, Ranks, Square, Terrain, binomial};
use crate::cpu;

/// The most boxes in a subset.
pub const MAX_SIZE: usize = Ranks::MAX;
/// How many subsets are worked on at once.
const LANES: usize = 8;

pub struct Subsets {
    size: usize,
    /// What a square in each place of a set adds to the set's first cell.
    terms: Vec<[u32; MAX_SIZE]>,
    /// For each set of squares a *row*, which has for each square of the player the cost to each
    /// end. The two are side by side, so that one cache miss fetches both.
    cells: Vec<[u16; 2]>,
}

/// Where the rows of one box set's subsets begin. Each thread has its own.
#[derive(Default)]
pub struct Rows {
    /// The last lanes are filled up with repeats.
    starts: Vec<u32>,
    count: usize,
    /// The same for subsets of one box fewer, on the way there.
    fewer: Vec<u32>,
    /// For each place and each box that can take it, how many subsets lie below that box.
    prefixes: Vec<Vec<usize>>,
}

impl Subsets {
    pub fn cells(board: &Board, size: usize) -> u64 {
        binomial(board.live(), size).saturating_mul(board.floor() as u64)
    }

    /// The peak while it is built: the table, and a queue for each end.
    pub fn peak(board: &Board, size: usize) -> u64 {
        let cells = Self::cells(board, size);
        if cells > u32::MAX.into() { u64::MAX } else { cells * 4 + 2 * super::spread::bytes(cells) }
    }

    /// `None` if it is given up, or if a queue outgrows its room.
    pub fn new(
        terrain: &Terrain,
        size: usize,
        patterns: Option<&[Patterns; 2]>,
        means: Means,
    ) -> Option<Self> {
        let (board, ranks) = (&terrain.board, &Ranks::new(terrain.board.live()));
        let cells = match size {
            1 => fill(Few::<1> { terrain, ranks }, patterns, means),
            2 => fill(Few::<2> { terrain, ranks }, patterns, means),
            3 => fill(Few::<3> { terrain, ranks }, patterns, means),
            4 => fill(Few::<4> { terrain, ranks }, patterns, means),
            _ => fill(Few::<5> { terrain, ranks }, patterns, means),
        }?;
        let terms = |square| {
            std::array::from_fn(|place| (ranks.term(square, place) * board.floor()) as u32)
        };
        Some(Self { size, terms: board.live_squares().map(terms).collect(), cells })
    }

    pub fn held(&self) -> u64 {
        size_of_val(&self.cells[..]) as u64
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Room for the rows of so many boxes.
    pub fn rows(&self, boxes: usize) -> Rows {
        let count = binomial(boxes, self.size) as usize;
        let room = vec![0; count + LANES];
        let prefixes = |place| {
            (place..boxes)
                .map(|below| binomial(below, place) as usize)
                .take(boxes + 1 - self.size)
                .collect()
        };
        Rows {
            starts: room.clone(),
            count,
            fewer: room,
            prefixes: (0..self.size).map(prefixes).collect(),
        }
    }

    /// Finds the rows of the subsets of `boxes`.
    ///
    /// Subsets are listed by their highest box, so those below any one box are a prefix. Each size
    /// then follows from the one before, by adding that box's term to that prefix. A box that
    /// leaves too few above it is skipped.
    #[inline(always)]
    pub fn locate(&self, boxes: &[Square], rows: &mut Rows) {
        let choices = boxes.len() + 1 - self.size;

        for (start, &square) in rows.starts.iter_mut().zip(&boxes[..choices]) {
            *start = self.terms[square][0];
        }
        for place in 1..self.size {
            std::mem::swap(&mut rows.starts, &mut rows.fewer);
            let (starts, fewer) = (&mut rows.starts[..], rows.fewer.as_chunks::<LANES>().0);
            let mut done = 0;
            for (&square, &prefix) in boxes[place..][..choices].iter().zip(&rows.prefixes[place]) {
                let term = self.terms[square][place];
                let out = starts[done..].as_chunks_mut::<LANES>().0;
                for (out, lanes) in out.iter_mut().zip(fewer).take(prefix.div_ceil(LANES)) {
                    for at in 0..LANES {
                        out[at] = lanes[at].wrapping_add(term);
                    }
                }
                done += prefix;
            }
        }
        let first = rows.starts[0];
        rows.starts[rows.count..][..LANES].fill(first);
    }

    /// The bound towards each end, for the boxes that were located last.
    #[inline(always)]
    pub fn bounds(&self, rows: &Rows, player: Square) -> [u32; 2] {
        let starts = &rows.starts.as_chunks::<LANES>().0[..rows.count.div_ceil(LANES)];
        let cells = &self.cells[player.index()..];
        let mut worst = [[0_u16; 2]; LANES];
        for lanes in starts {
            let mut costs = [[0; 2]; LANES];
            for at in 0..LANES {
                costs[at] = cells[lanes[at] as usize];
            }
            let (worst, costs) = (worst.as_flattened_mut(), costs.as_flattened());
            for at in 0..2 * LANES {
                worst[at] = worst[at].max(costs[at]);
            }
        }
        let mut both = [0; 2];
        for lane in worst {
            both = [both[0].max(lane[0]), both[1].max(lane[1])];
        }
        let bound = |cost: u16| if cost == UNREACHED { NEVER } else { cost.into() };
        [bound(both[0]), bound(both[1])]
    }
}

fn fill<const SIZE: usize>(
    few: Few<SIZE>,
    patterns: Option<&[Patterns; 2]>,
    means: Means,
) -> Option<Vec<[u16; 2]>> {
    let count = Subsets::cells(&few.terrain.board, SIZE) as usize;
    let cells = cpu::table(count, || [UNREACHED; 2].map(AtomicU16::new));
    let spread = |direction| Spread::new(few, &cells, direction, patterns).run(means);
    let (ahead, behind) = if means.parallel {
        rayon::join(|| spread(Forward), || spread(Backward))
    } else {
        (spread(Forward), spread(Backward))
    };
    ahead.and(behind)?;
    // This reuses the allocation.
    let mut cells: Vec<_> = cells.into_iter().map(|cell| cell.map(AtomicU16::into_inner)).collect();
    copy_to_images(few, &mut cells, means)?;
    Some(cells)
}
