//! The round-trip bound: pushes, and the walks back that they force, as one sum for each box.
//!
//! Take the bound of [`super::relaxed`], and put a price of 0 or more on each target in place of
//! the matching. A box pays its least charge plus price, and all prices are refunded: no more than
//! a matching would cost. What is left is a table look-up for each box, so many sets of heights and
//! prices run side by side in SIMD lanes, each tuned for another state. The greatest counts.

use rayon::prelude::*;

use super::Means;
use super::relaxed::Relaxed;
use super::tune::{BATCH, Tuning, tune};
use crate::board::{Board, Square, Stance, State, Terrain};

/// How many sets of heights and prices each end has.
pub const LANES: usize = 32;

/// One number for each end and lane, in fractions of a move.
pub type Sums = [[i16; LANES]; 2];

pub struct RoundTrip {
    /// A move is `1 << scale`.
    scale: u32,
    stances: Vec<Sums>,
    /// The player's height, less the top and the prices.
    squares: Vec<Sums>,
}

impl RoundTrip {
    pub fn bytes(board: &Board) -> usize {
        (board.floor() + board.sides().count(board.live())) * size_of::<Sums>()
    }

    /// The same with the memory that tuning every batch at once takes.
    pub fn peak(board: &Board, samples: usize) -> u64 {
        (Self::bytes(board) + 2 * samples.div_ceil(BATCH) * 750 * board.floor()) as u64
    }

    /// How many states it takes to fill the lanes: each comes with its symmetric images.
    pub fn samples(terrain: &Terrain) -> usize {
        LANES / terrain.symmetry.images().len()
    }

    /// Tunes the lanes of each end for its states.
    pub fn new(
        terrain: &Terrain,
        relaxed: &[Relaxed; 2],
        samples: [&[State]; 2],
        rounds: usize,
        means: Means,
    ) -> Self {
        let board = &terrain.board;
        let batches = |direction: usize| {
            let states =
                &samples[direction][..samples[direction].len().min(Self::samples(terrain))];
            states.chunks(BATCH).map(move |batch| (direction, batch))
        };
        let jobs: Vec<_> = batches(0).chain(batches(1)).collect();
        let run = |&(direction, batch): &(usize, &[State])| {
            (direction, tune(terrain, &relaxed[direction], batch, rounds, means.go_on))
        };
        let tuned: Vec<_> = if means.parallel {
            jobs.par_iter().map(run).collect()
        } else {
            jobs.iter().map(run).collect()
        };

        // Fractions as fine as leave room for each box to cross the board and back.
        let across = board
            .distances(&[Square::new(0)], |_| false)
            .into_iter()
            .take(board.floor())
            .max()
            .unwrap_or(0);
        let scale = (i16::MAX as usize / (4 * (across as usize + 1) * (board.goals().len() + 1)))
            .clamp(1, 16)
            .ilog2();
        let blank = |count| vec![[[0; LANES]; 2]; count];
        let mut bound =
            Self { scale, stances: blank(relaxed[0].stances()), squares: blank(board.floor()) };
        let mut filled = [0, 0];
        for (direction, tunings) in tuned {
            for tuning in tunings {
                bound.fill(terrain, &relaxed[direction], &tuning, direction, filled[direction]);
                filled[direction] += terrain.symmetry.images().len();
            }
        }
        bound
    }

    /// Rounds a tuning to a valid bound, and writes it and its images from lane `first` on.
    fn fill(
        &mut self,
        terrain: &Terrain,
        relaxed: &Relaxed,
        tuning: &Tuning,
        direction: usize,
        first: usize,
    ) {
        let (board, unit) = (&terrain.board, 1 << self.scale);
        let round = |values: &[f32]| {
            values
                .iter()
                .map(|value| i32::from((value * unit as f32).round() as i16))
                .collect::<Vec<_>>()
        };
        let (mut heights, prices) = (round(&tuning.heights), round(&tuning.prices));
        flatten(board, &mut heights, unit);
        let cheapest = prices.iter().copied().min().unwrap_or(0);
        let charges = relaxed.charges(
            &heights,
            unit,
            prices.iter().map(|price| price - cheapest).enumerate(),
        );
        let refund =
            relaxed.top(&heights) + prices.iter().map(|price| price - cheapest).sum::<i32>();
        heights.iter_mut().for_each(|height| *height -= refund);
        // Capping the charges keeps the bound consistent, and every sum within 16 bits.
        let highest = heights.iter().copied().fold(0, i32::max);
        let cap = (i32::from(i16::MAX) - highest) / board.boxes().len() as i32;
        if cap < 0 || heights.iter().any(|&height| height < i16::MIN.into()) {
            return;
        }
        for (lane, image) in (first..).zip(terrain.symmetry.images()) {
            for square in board.squares() {
                self.squares[image.square(square)][direction][lane] = heights[square] as i16;
            }
            for square in board.live_squares() {
                for player in
                    board.around(square).into_iter().filter(|&player| player != board.wall())
                {
                    let charge = charges[board.sides().stance(square, player).index()].min(cap);
                    let stance = board.sides().stance(image.square(square), image.square(player));
                    self.stances[stance][direction][lane] = charge as i16;
                }
            }
        }
    }

    /// The charges of boxes in these stances.
    #[inline(always)]
    pub fn sum(&self, stances: &[Stance]) -> Sums {
        let mut sums = [[0_i16; LANES]; 2];
        for &stance in stances {
            let charges = self.stances[stance].as_flattened();
            sums.as_flattened_mut()
                .iter_mut()
                .zip(charges)
                .for_each(|(sum, &charge)| *sum = sum.wrapping_add(charge));
        }
        sums
    }

    /// The same after one box has moved.
    #[inline(always)]
    pub fn shift(&self, before: &Sums, from: Stance, to: Stance, after: &mut Sums) {
        let (from, to) = (self.stances[from].as_flattened(), self.stances[to].as_flattened());
        let before = before.as_flattened();
        for (at, sum) in after.as_flattened_mut().iter_mut().enumerate() {
            *sum = before[at].wrapping_sub(from[at]).wrapping_add(to[at]);
        }
    }

    /// The bound towards each end. Costs are whole, so it is rounded up.
    #[inline(always)]
    pub fn bounds(&self, sums: &Sums, player: Square) -> [u32; 2] {
        let heights = &self.squares[player];
        let mut bounds = [0; 2];
        for direction in 0..2 {
            let mut greatest = 0;
            for at in 0..LANES {
                greatest = sums[direction][at].wrapping_add(heights[direction][at]).max(greatest);
            }
            bounds[direction] = (greatest as u32 + (1 << self.scale) - 1) >> self.scale;
        }
        bounds
    }

    /// Feeds every number to a checksum.
    pub fn digest(&self, crc: &mut crc32fast::Hasher) {
        let numbers = self.stances.iter().chain(&self.squares).flatten().flatten();
        crc.update(&numbers.flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>());
    }
}

/// Lowers heights until no neighbours differ by more than `unit`.
fn flatten(board: &Board, heights: &mut [i32], unit: i32) {
    let mut pending: std::collections::VecDeque<_> = board.squares().collect();
    while let Some(at) = pending.pop_front() {
        let most = heights[at] + unit;
        for next in board.around(at) {
            if let Some(height) = heights.get_mut(next.index()).filter(|height| **height > most) {
                *height = most;
                pending.push_back(next);
            }
        }
    }
}
