//! The round-trip bound: pushes, and the walks back that they force, as one sum for each box.
//!
//! Take the bound of [`super::relaxed`], and put a price of 0 or more on each target in place of
//! the matching. A box pays its least charge plus price, and all prices are refunded: no more than
//! a matching would cost. What is left is a table look-up for each box, so many sets of heights and
//! prices run side by side in SIMD lanes, each tuned for another state. The greatest counts.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

use super::lower_bound::{Cursor, Estimates, Growth, Inputs, LowerBound, Trial};
use super::occupancy::Occupancy;
use super::relaxed::Relaxed;
use super::tune::{BATCH, Tuning, tune};
use crate::board::{Board, Cost, Metric, Mover, SearchDirection, Square, Stance, State, Terrain};
use crate::build_limits::BuildLimits;
use crate::parallel;
use crate::slices;

/// How many sets of heights and prices each direction has.
const LANES: usize = 32;
/// Many times the rounds that the largest floor is tuned for.
const MOST_ROUNDS: usize = 1 << 16;

/// One number for each direction and lane, in fractions of a move.
type Sums = [[i16; LANES]; 2];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The states that it is tuned for.
    pub samples: Vec<State>,
    /// If there are any, the backward bound is tuned for these instead.
    pub backward_samples: Vec<State>,
    pub rounds: usize,
    /// The work that the search had done when it was last tuned.
    pub tuned_at: u64,
}

pub struct RoundTrip {
    /// A move is `1 << scale`.
    scale: u32,
    stances: Vec<Sums>,
    /// The player's height, less the top and the prices.
    squares: Vec<Sums>,
}

impl RoundTrip {
    /// How many states it takes to fill the lanes: each comes with its symmetric images.
    pub fn sample_count(terrain: &Terrain) -> usize {
        LANES / terrain.symmetry.images().len()
    }

    /// Tunes the lanes of each direction for its states.
    fn new(
        terrain: &Terrain,
        relaxed: &[Relaxed; 2],
        samples: [&[State]; 2],
        rounds: usize,
        limits: BuildLimits,
    ) -> Self {
        let board = &terrain.board;
        let batches = |direction: usize| {
            let states =
                &samples[direction][..samples[direction].len().min(Self::sample_count(terrain))];
            states.chunks(BATCH).map(move |batch| (direction, batch))
        };
        let jobs: Vec<_> = batches(0).chain(batches(1)).collect();
        let run = |&(direction, batch): &(usize, &[State])| {
            (direction, tune(terrain, &relaxed[direction], batch, rounds, limits.go_on))
        };
        let tuned = parallel::map(&jobs, run);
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
}

impl LowerBound for RoundTrip {
    const NAME: &'static str = "round trip";
    const METRICS: &'static [Metric] = &[Metric::Moves];
    const TRIAL: Trial = Trial::AgainstOld;
    const COVERS_MATCHING: bool = true;
    const YIELDS_TO: Option<&'static str> = Some(Occupancy::NAME);
    type Settings = Settings;
    type Cursor<'a> = Charges<'a>;

    fn is_wanted(settings: &Settings) -> bool {
        !settings.samples.is_empty()
    }

    /// The tables, and what tuning every batch at once takes.
    fn peak_bytes(settings: &Settings, inputs: &Inputs) -> u64 {
        let board = &inputs.terrain.board;
        let batches = settings.samples.len().max(settings.backward_samples.len()).div_ceil(BATCH);
        let rows = board.floor() + board.sides().count(board.live());
        (rows * size_of::<Sums>() + 2 * batches * 750 * board.floor()) as u64
    }

    fn build(settings: &Settings, inputs: &Inputs) -> Option<Self> {
        let Settings { samples, backward_samples, rounds, .. } = settings;
        let backward = if backward_samples.is_empty() { samples } else { backward_samples };
        let relaxed =
            SearchDirection::BOTH.map(|direction| Relaxed::new(inputs.terrain, direction));
        Some(Self::new(inputs.terrain, &relaxed, [samples, backward], *rounds, inputs.limits))
    }

    fn store(&self, out: &mut dyn Write) -> io::Result<()> {
        slices::write(out, &[self.scale])?;
        slices::write(out, &self.stances)?;
        slices::write(out, &self.squares)
    }

    fn load(_: &Settings, _: &Inputs, from: &mut dyn Read) -> Option<Self> {
        let scale = slices::read(from)?.pop()?;
        Some(Self { scale, stances: slices::read(from)?, squares: slices::read(from)? })
    }

    fn bytes(&self) -> u64 {
        ((self.stances.len() + self.squares.len()) * size_of::<Sums>()) as u64
    }

    fn fingerprint(&self, crc: &mut crc32fast::Hasher) {
        let numbers = self.stances.iter().chain(&self.squares).flatten().flatten();
        crc.update(&numbers.flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>());
    }

    fn cursor(&self, _: &Terrain) -> Charges<'_> {
        Charges { tables: self, entered: [[0; LANES]; 2], selected: [[0; LANES]; 2] }
    }

    /// It is tuned afresh once the search has moved on.
    fn proposals(current: &Settings, growth: &Growth) -> Vec<Settings> {
        // A round takes time in step with the floor, and the rounds needed grow with its width.
        let (terrain, floor) = (growth.terrain, growth.terrain.board.floor());
        let (enough, affordable) = (80 * floor.isqrt(), 3 * growth.work as usize / floor);
        let patience = match (growth.rebucketing, Self::is_wanted(current) || current.tuned_at == 0)
        {
            (true, true) => 2,
            (false, true) => 8,
            (_, false) => 32,
        };
        if affordable < enough / 3 || growth.work < current.tuned_at * patience {
            return Vec::new();
        }
        let lanes = ((affordable / enough).max(1) * BATCH).min(Self::sample_count(terrain));
        let [forward, backward] = growth.samples.map(|samples| samples.iter().cloned());
        vec![Settings {
            samples: std::iter::once(terrain.start()).chain(forward).take(lanes).collect(),
            backward_samples: backward.take(lanes).collect(),
            rounds: enough.min(affordable),
            tuned_at: growth.work,
        }]
    }

    fn weaker(settings: &Settings) -> Settings {
        Settings { tuned_at: settings.tuned_at, ..Settings::default() }
    }

    fn overhead(&self, _: &Terrain) -> Option<f64> {
        Some(0.05)
    }

    fn note_rejection(kept: &mut Settings, tried: &Settings) {
        kept.tuned_at = tried.tuned_at;
    }

    fn is_plausible(settings: &Settings, _: &Terrain) -> bool {
        settings.rounds <= MOST_ROUNDS
    }

    fn samples(settings: &Settings) -> Vec<&State> {
        settings.samples.iter().chain(&settings.backward_samples).collect()
    }
}

/// The sums of the boxes' charges.
pub struct Charges<'a> {
    tables: &'a RoundTrip,
    entered: Sums,
    selected: Sums,
}

impl Cursor for Charges<'_> {
    #[inline(always)]
    fn enter(&mut self, stances: &[Stance]) {
        let mut sums = [[0_i16; LANES]; 2];
        for &stance in stances {
            let charges = self.tables.stances[stance].as_flattened();
            for (sum, &charge) in sums.as_flattened_mut().iter_mut().zip(charges) {
                *sum = sum.wrapping_add(charge);
            }
        }
        self.entered = sums;
    }

    #[inline(always)]
    fn stay(&mut self, _: &Mover) {
        self.selected = self.entered;
    }

    #[inline(always)]
    fn shift(&mut self, _: &Mover, from: Stance, to: Stance) -> bool {
        let stances = &self.tables.stances;
        shift(&self.entered, &stances[from], &stances[to], &mut self.selected);
        true
    }

    /// Costs are whole, so the bound is rounded up.
    #[inline(always)]
    fn at(&mut self, _: &Mover, player: Square) -> Estimates {
        let (heights, scale) = (&self.tables.squares[player], self.tables.scale);
        let mut bounds = [Cost::ZERO; 2];
        for direction in 0..2 {
            let mut greatest = 0;
            for (sum, &height) in self.selected[direction].iter().zip(&heights[direction]) {
                greatest = sum.wrapping_add(height).max(greatest);
            }
            bounds[direction] = Cost::new((greatest as u32 + (1 << scale) - 1) >> scale);
        }
        bounds
    }
}

/// As a function of its own, it tells the compiler that the arrays do not overlap.
#[inline(always)]
fn shift(before: &Sums, from: &Sums, to: &Sums, after: &mut Sums) {
    let (before, from, to) = (before.as_flattened(), from.as_flattened(), to.as_flattened());
    for (at, sum) in after.as_flattened_mut().iter_mut().enumerate() {
        *sum = before[at].wrapping_sub(from[at]).wrapping_add(to[at]);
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
