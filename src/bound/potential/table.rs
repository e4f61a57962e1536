//! A potential as tables, and looking states up in them.

use serde::{Deserialize, Serialize};
use zerocopy::IntoBytes;

use super::region;
use crate::board::{Cost, Metric, Mover, Square, Stance, State, Terrain};
use crate::bound::lower_bound::{Cursor, Estimates, Inputs, LowerBound};
use crate::table::snapshot::reserved;

/// The parts of a move that a potential counts in. Rounding costs up to one for each region and move.
pub const PARTS: i64 = 1 << 17;
/// The toll of a node that no route passes through.
pub const DEAD: i32 = i32::MAX;

/// What a potential is the sum of.
#[derive(Serialize, Deserialize)]
pub struct Terms {
    /// All are of one size.
    pub regions: Vec<Vec<Square>>,
    /// By the player's square.
    pub heights: Vec<i64>,
    /// By a box's stance.
    pub charges: Vec<i64>,
    /// By region, filling and the player's square.
    #[serde(with = "reserved")]
    pub tolls: Vec<i32>,
}

impl Terms {
    pub fn tolls(&self, region: usize, filling: usize) -> &[i32] {
        &self.tolls[self.row(region, filling)..][..self.heights.len()]
    }

    fn row(&self, region: usize, filling: usize) -> usize {
        (region << self.regions[0].len() | filling) * self.heights.len()
    }
}

/// What a potential was tuned for, which the next tuning builds on.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Lesson {
    /// States, each with the weight of its potential in the objective.
    pub aims: Vec<(State, f32)>,
    /// How often the best flow makes each move.
    pub flows: Vec<f32>,
    /// The fillings of all regions. The next has no fewer.
    pub size: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Potential {
    pub terms: Terms,
    /// For each stance and region, how far a box there moves the region's row of tolls.
    offsets: Vec<u32>,
    /// The start's potential, and the moves in `1 << 40` parts.
    start: i64,
    scale: i64,
    pub lesson: Lesson,
}

impl Potential {
    /// The terms must fall by `unit` at most along any move, and add up to 0 or less on a solved board.
    /// `None` if the start is dead.
    pub fn new(terrain: &Terrain, terms: Terms, unit: i64) -> Option<Self> {
        let (board, sides, mut offsets) = (&terrain.board, terrain.board.sides(), Vec::new());
        for square in
            board.live_squares().flat_map(|square| sides.stances(square).map(move |_| square))
        {
            offsets.extend(
                terms
                    .regions
                    .iter()
                    .map(|region| terms.row(0, region::filling(region, [square])) as u32),
            );
        }
        let mut potential =
            Self { terms, offsets, start: 0, scale: (1 << 40) / unit, lesson: Lesson::default() };
        let mut cursor = potential.cursor();
        cursor.enter(&Vec::from_iter(
            board.boxes().iter().map(|&square| sides.stance(square, board.player())),
        ));
        cursor.select(Stance::default(), Stance::default());
        potential.start = cursor.sum(board.player())?;
        Some(potential)
    }

    /// Costs are whole, so it rounds up.
    #[inline(always)]
    fn moves(&self, parts: i64) -> Cost {
        Cost::new(((parts.clamp(0, 1 << 37) * self.scale + (1 << 40) - 1) >> 40) as u32)
    }
}

impl LowerBound for Potential {
    const METRICS: &'static [Metric] = &[Metric::Moves];
    type Cursor<'a> = Rows<'a>;

    /// It is tuned, and not built.
    fn due(_: &Terrain) -> Option<u64> {
        None
    }

    fn build(_: Inputs) -> Option<Self> {
        None
    }

    fn bytes(&self) -> u64 {
        (size_of_val(&self.terms.tolls[..]) + size_of_val(&self.offsets[..])) as u64
    }

    fn overhead(&self, _: &Terrain) -> f64 {
        0.1
    }

    fn checksum(&self) -> u32 {
        let (mut crc, ends) = (crc32fast::Hasher::new(), [self.start, self.scale]);
        let Terms { heights, charges, tolls, .. } = &self.terms;
        let all = [
            heights.as_bytes(),
            charges.as_bytes(),
            tolls.as_bytes(),
            self.offsets.as_bytes(),
            ends.as_bytes(),
        ];
        all.into_iter().for_each(|bytes| crc.update(bytes));
        crc.finalize()
    }

    fn cursor(&self) -> Rows<'_> {
        let rows = vec![0; self.terms.regions.len()];
        Rows { potential: self, entered: (rows.clone(), 0), selected: (rows, 0) }
    }
}

/// Where each region's row of tolls begins, and the sum of the charges.
pub struct Rows<'a> {
    potential: &'a Potential,
    entered: (Vec<u32>, i64),
    selected: (Vec<u32>, i64),
}

impl<'a> Rows<'a> {
    #[inline(always)]
    fn offsets(&self, stance: Stance) -> &'a [u32] {
        &self.potential.offsets[stance.index() * self.entered.0.len()..][..self.entered.0.len()]
    }

    /// Selects the entered boxes with one of them moved, or with none if the two are the same.
    #[inline(always)]
    fn select(&mut self, from: Stance, to: Stance) {
        let (offsets, charges) =
            (self.offsets(from).iter().zip(self.offsets(to)), &self.potential.terms.charges);
        for ((row, entered), (from, to)) in
            self.selected.0.iter_mut().zip(&self.entered.0).zip(offsets)
        {
            *row = entered.wrapping_add(*to).wrapping_sub(*from);
        }
        self.selected.1 = self.entered.1 - charges[from] + charges[to];
    }

    #[inline(always)]
    fn sum(&self, player: Square) -> Option<i64> {
        let Terms { heights, tolls, .. } = &self.potential.terms;
        let (mut sum, mut highest) = (self.selected.1 + heights[player], 0);
        for &row in &self.selected.0 {
            let toll = tolls[row as usize + player.index()];
            (sum, highest) = (sum + i64::from(toll), highest.max(toll));
        }
        (highest != DEAD).then_some(sum)
    }
}

impl Cursor for Rows<'_> {
    #[inline(always)]
    fn enter(&mut self, stances: &[Stance]) {
        let terms = &self.potential.terms;
        self.entered
            .0
            .iter_mut()
            .enumerate()
            .for_each(|(region, row)| *row = terms.row(region, 0) as u32);
        self.entered.1 = 0;
        for &stance in stances {
            let offsets = self.offsets(stance);
            self.entered.0.iter_mut().zip(offsets).for_each(|(row, offset)| *row += offset);
            self.entered.1 += terms.charges[stance];
        }
    }

    #[inline(always)]
    fn stay(&mut self, _: &Mover) {
        self.select(Stance::default(), Stance::default());
    }

    #[inline(always)]
    fn shift(&mut self, _: &Mover, from: Stance, to: Stance) -> bool {
        self.select(from, to);
        true
    }

    #[inline(always)]
    fn at(&mut self, _: &Mover, player: Square) -> Estimates {
        let Some(sum) = self.sum(player) else { return [Cost::INFINITE; 2] };
        [self.potential.moves(sum), self.potential.moves(self.potential.start - sum)]
    }
}
