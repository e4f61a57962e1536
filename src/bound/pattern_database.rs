//! The pattern database: the exact moves for a few boxes alone on the board, for the worst few.
//!
//! Taking the other boxes away turns every step into moves that are still legal and cost the same,
//! so each subset's cost is consistent, and so is the greatest. "Never" is a deadlock.

use std::io::{self, Read, Write};
use std::sync::atomic::AtomicU16;

use serde::{Deserialize, Serialize};

use super::lower_bound::{Cursor, Estimates, Growth, Inputs, LowerBound, Trial};
use super::retrograde::{self, Retrograde, UNREACHED, copy_to_images};
use crate::board::SearchDirection::{Backward, Forward};
use crate::board::few::Few;
use crate::board::{Board, Cost, Metric, Mover, Ranks, Square, Stance, Terrain, binomial};
use crate::build_limits::BuildLimits;
use crate::cpu;
use crate::deadlock::Patterns;
use crate::parallel;
use crate::slices;

/// The most boxes in a subset.
const MAX_SIZE: usize = Ranks::MAX;
/// How many subsets are worked on at once.
const LANES: usize = 8;
/// The most subsets of a state that are worth looking up.
const MAX_LOOKUPS: u64 = 130;
/// The work that filling one cell takes.
const CELL_COST: f64 = 0.12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The boxes in a subset, or 0.
    #[serde(rename = "subsets")]
    pub size: usize,
    /// The largest size that was found not to pay.
    #[serde(rename = "subsets_tried")]
    pub rejected: usize,
}

pub struct PatternDatabase {
    size: usize,
    /// What a square in each place of a set adds to the set's first cell.
    terms: Vec<[u32; MAX_SIZE]>,
    /// For each set of squares a *row*, which has for each square of the player the cost to each
    /// end. The two are side by side, so that one cache miss fetches both.
    cells: Vec<[u16; 2]>,
}

/// Where the rows of one box set's subsets begin. Each thread has its own.
struct Rows {
    /// The last lanes are filled up with repeats.
    starts: Vec<u32>,
    count: usize,
    /// The same for subsets of one box fewer, on the way there.
    fewer: Vec<u32>,
    /// For each place and each box that can take it, how many subsets lie below that box.
    prefixes: Vec<Vec<usize>>,
}

impl PatternDatabase {
    fn cells(board: &Board, size: usize) -> u64 {
        binomial(board.live(), size).saturating_mul(board.floor() as u64)
    }

    /// `None` if it is given up, or if a queue outgrows its room.
    fn new(
        terrain: &Terrain,
        size: usize,
        patterns: Option<&[Patterns; 2]>,
        limits: BuildLimits,
    ) -> Option<Self> {
        let (board, ranks) = (&terrain.board, &Ranks::new(terrain.board.live()));
        let cells = match size {
            1 => fill(Few::<1> { terrain, ranks }, patterns, limits),
            2 => fill(Few::<2> { terrain, ranks }, patterns, limits),
            3 => fill(Few::<3> { terrain, ranks }, patterns, limits),
            4 => fill(Few::<4> { terrain, ranks }, patterns, limits),
            _ => fill(Few::<5> { terrain, ranks }, patterns, limits),
        }?;
        let terms = |square| {
            std::array::from_fn(|place| (ranks.term(square, place) * board.floor()) as u32)
        };
        Some(Self { size, terms: board.live_squares().map(terms).collect(), cells })
    }

    /// Room for the rows of so many boxes.
    fn rows(&self, boxes: usize) -> Rows {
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
    fn locate(&self, boxes: &[Square], rows: &mut Rows) {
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

    /// The bound in each direction, for the boxes that were located last.
    #[inline(always)]
    fn bounds(&self, rows: &Rows, player: Square) -> Estimates {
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
        let bound =
            |cost: u16| if cost == UNREACHED { Cost::INFINITE } else { Cost::new(cost.into()) };
        [bound(both[0]), bound(both[1])]
    }
}

impl LowerBound for PatternDatabase {
    const NAME: &'static str = "pattern database";
    const METRICS: &'static [Metric] = &[Metric::Moves];
    const TRIAL: Trial = Trial::AtOnce;
    const READS_PATTERNS: bool = true;
    type Settings = Settings;
    type Cursor<'a> = Lookup<'a>;

    fn is_wanted(settings: &Settings) -> bool {
        settings.size > 0
    }

    /// The table, and a queue for each direction.
    fn peak_bytes(settings: &Settings, inputs: &Inputs) -> u64 {
        let cells = Self::cells(&inputs.terrain.board, settings.size);
        if settings.size > MAX_SIZE || cells > u32::MAX.into() {
            u64::MAX
        } else {
            cells * 4 + 2 * retrograde::bytes(cells)
        }
    }

    fn build(settings: &Settings, inputs: &Inputs) -> Option<Self> {
        Self::new(inputs.terrain, settings.size, inputs.patterns, inputs.limits)
    }

    fn store(&self, out: &mut dyn Write) -> io::Result<()> {
        slices::write(out, &self.terms)?;
        slices::write(out, &self.cells)
    }

    fn load(settings: &Settings, _: &Inputs, from: &mut dyn Read) -> Option<Self> {
        Some(Self { size: settings.size, terms: slices::read(from)?, cells: slices::read(from)? })
    }

    fn bytes(&self) -> u64 {
        size_of_val(&self.cells[..]) as u64
    }

    /// `Bounds::fingerprint` covers the size, and nothing else varies.
    fn fingerprint(&self, _: &mut crc32fast::Hasher) {}

    fn cursor(&self, terrain: &Terrain) -> Lookup<'_> {
        Lookup { database: self, rows: self.rows(terrain.board.boxes().len()) }
    }

    /// Larger subsets are likely to pay if the last ones did.
    fn proposals(current: &Settings, growth: &Growth) -> Vec<Settings> {
        let (board, boxes) = (&growth.terrain.board, growth.terrain.board.boxes().len());
        let paid = current.size > current.rejected.max(1);
        let allowance = growth.work as f64 * if paid { 0.3 } else { 0.08 };
        let each = CELL_COST * growth.terrain.symmetry.share_searched();
        let affordable = |&size: &usize| {
            binomial(boxes, size) <= MAX_LOOKUPS
                && each * Self::cells(board, size) as f64 <= allowance
        };
        let sizes = current.size.max(current.rejected) + 1..=MAX_SIZE.min(boxes - 1);
        sizes.rev().filter(affordable).map(|size| Settings { size, ..*current }).collect()
    }

    fn weaker(settings: &Settings) -> Settings {
        Settings { size: settings.size - 1, ..*settings }
    }

    fn overhead(&self, terrain: &Terrain) -> Option<f64> {
        // A look-up in a table that outgrows the cache takes several times as long.
        let each = (self.bytes() as f64 / f64::from(1 << 21)).sqrt().clamp(1.0, 3.0) / 50.0;
        Some(0.3 + each * binomial(terrain.board.boxes().len(), self.size) as f64)
    }

    fn note_rejection(kept: &mut Settings, tried: &Settings) {
        kept.rejected = kept.rejected.max(tried.size);
    }

    fn is_plausible(settings: &Settings, terrain: &Terrain) -> bool {
        settings.size.max(settings.rejected) <= terrain.board.boxes().len()
    }
}

/// The rows of the selected boxes' subsets.
pub struct Lookup<'a> {
    database: &'a PatternDatabase,
    rows: Rows,
}

impl Cursor for Lookup<'_> {
    #[inline(always)]
    fn stay(&mut self, mover: &Mover) {
        self.database.locate(mover.boxes(), &mut self.rows);
    }

    #[inline(always)]
    fn shift(&mut self, mover: &Mover, _: Stance, _: Stance) -> bool {
        self.stay(mover);
        true
    }

    #[inline(always)]
    fn at(&mut self, _: &Mover, player: Square) -> Estimates {
        self.database.bounds(&self.rows, player)
    }
}

fn fill<const SIZE: usize>(
    few: Few<SIZE>,
    patterns: Option<&[Patterns; 2]>,
    limits: BuildLimits,
) -> Option<Vec<[u16; 2]>> {
    let count = PatternDatabase::cells(&few.terrain.board, SIZE) as usize;
    let cells = cpu::table(count, || [UNREACHED; 2].map(AtomicU16::new));
    let search = |direction| Retrograde::new(few, &cells, direction, patterns).run(limits);
    parallel::map([Forward, Backward], search).into_iter().collect::<Option<()>>()?;
    // This reuses the allocation.
    let mut cells: Vec<_> = cells.into_iter().map(|cell| cell.map(AtomicU16::into_inner)).collect();
    copy_to_images(few, &mut cells, limits)?;
    Some(cells)
}
