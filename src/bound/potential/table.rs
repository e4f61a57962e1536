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

/// Heights and charges below this cannot overflow in a sum.
const LARGEST: i64 = 1 << 38;

/// One direction's own terms.
#[derive(Default, Serialize, Deserialize)]
pub struct Sums {
    /// By the player's square, and by a box's stance.
    pub heights: Vec<i64>,
    pub charges: Vec<i64>,
    /// What counts as one move.
    pub unit: i64,
}

/// What a potential is the sum of.
#[derive(Serialize, Deserialize)]
pub struct Terms {
    /// All are of one size.
    pub regions: Vec<Vec<Square>>,
    /// By direction. Backward, the tolls count negative.
    pub sums: [Sums; 2],
    /// By region, filling and the player's square.
    #[serde(with = "reserved")]
    pub tolls: Vec<i32>,
}

impl Terms {
    pub fn tolls(&self, region: usize, filling: usize) -> &[i32] {
        &self.tolls[self.row(region, filling)..][..self.floor()]
    }

    pub fn region_size(&self) -> usize {
        self.regions.first().map_or(0, Vec::len)
    }

    /// Whether the regions are single squares. An empty one then has no toll, so it is quicker to go box by box.
    pub fn is_by_box(&self) -> bool {
        self.region_size() == 1
    }

    fn floor(&self) -> usize {
        self.sums[0].heights.len()
    }

    fn row(&self, region: usize, filling: usize) -> usize {
        (region << self.regions[0].len() | filling) * self.floor()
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
    /// For each stance and region, how far a box there moves the region's row of tolls. By box, it is each
    /// stance's row.
    offsets: Vec<u32>,
    /// By direction, the moves in `1 << 40` parts.
    scales: [i64; 2],
    pub lesson: Lesson,
}

impl Potential {
    /// In each direction, the terms must fall by the unit at most along any move, and add up to 0 or less at its end.
    /// `None` if they are too large to add up.
    pub fn new(terrain: &Terrain, mut terms: Terms) -> Option<Self> {
        if terms.is_by_box() {
            // Boxes that no region holds get this row.
            let floor = terms.floor();
            terms.tolls[..floor].fill(0);
        }
        let mut all = terms.sums.iter().flat_map(|sums| sums.heights.iter().chain(&sums.charges));
        all.all(|&term| term.abs() < LARGEST).then_some(())?;
        let (board, sides, mut offsets) = (&terrain.board, terrain.board.sides(), Vec::new());
        for square in
            board.live_squares().flat_map(|square| sides.stances(square).map(move |_| square))
        {
            let rows = terms
                .regions
                .iter()
                .map(|region| terms.row(0, region::filling(region, [square])) as u32);
            if terms.is_by_box() {
                offsets.push(
                    terms
                        .regions
                        .iter()
                        .position(|region| region[0] == square)
                        .map_or(0, |at| terms.row(at, 1) as u32),
                );
            } else {
                offsets.extend(rows);
            }
        }
        let scales = terms.sums.each_ref().map(|sums| (1 << 40) / sums.unit);
        Some(Self { terms, offsets, scales, lesson: Lesson::default() })
    }

    fn bytes(&self) -> u64 {
        let sums = self.terms.sums.iter().map(|it| 8 * (it.heights.len() + it.charges.len()));
        let aims = self.lesson.aims.iter().map(|aim| 48 + 2 * aim.0.boxes.len());
        (4 * (self.terms.tolls.len() + self.offsets.len() + self.lesson.flows.len())
            + sums.chain(aims).sum::<usize>()) as u64
    }

    pub fn has_regions(&self) -> bool {
        self.terms.region_size() > 1
    }

    /// The share that it adds to the time for each state.
    pub fn overhead(&self) -> f64 {
        0.03 + if self.has_regions() { 0.003 * self.terms.regions.len() as f64 } else { 0.02 }
    }
}

/// The last few, each tuned for the states that those before it left. The greatest counts.
#[derive(Default, Serialize, Deserialize)]
pub struct Potentials(pub Vec<Potential>);

impl LowerBound for Potentials {
    const METRICS: &'static [Metric] = &[Metric::Moves];
    type Cursor<'a> = Vec<Rows<'a>>;

    /// It is tuned, and not built.
    fn suits(_: &Terrain) -> bool {
        false
    }

    fn build(_: Inputs) -> Option<Self> {
        None
    }

    fn bytes(&self) -> u64 {
        self.0.iter().map(Potential::bytes).sum()
    }

    fn checksum(&self) -> u32 {
        let mut crc = crc32fast::Hasher::new();
        for Potential { terms: Terms { sums, tolls, .. }, offsets, .. } in &self.0 {
            let sums = sums
                .iter()
                .flat_map(|it| [it.heights.as_bytes(), it.charges.as_bytes(), it.unit.as_bytes()]);
            sums.chain([tolls.as_bytes(), offsets.as_bytes()]).for_each(|bytes| crc.update(bytes));
        }
        crc.finalize()
    }

    fn cursor(&self) -> Vec<Rows<'_>> {
        let blank = |potential: &Potential| (vec![0; potential.terms.regions.len()], [0; 2]);
        self.0
            .iter()
            .map(|potential| Rows {
                potential,
                is_by_box: potential.terms.is_by_box(),
                entered: blank(potential),
                selected: blank(potential),
            })
            .collect()
    }
}

/// Where each region's row of tolls begins, and the sum of the charges.
pub struct Rows<'a> {
    potential: &'a Potential,
    is_by_box: bool,
    entered: (Vec<u32>, [i64; 2]),
    selected: (Vec<u32>, [i64; 2]),
}

impl<'a> Rows<'a> {
    #[inline(always)]
    fn offsets(&self, stance: Stance) -> &'a [u32] {
        &self.potential.offsets[stance.index() * self.entered.0.len()..][..self.entered.0.len()]
    }

    /// Selects the entered boxes with one of them moved, or with none if the two are the same.
    #[inline(always)]
    fn select(&mut self, from: Stance, to: Stance) {
        if self.is_by_box {
            let [from, to] = [from, to].map(|stance| self.potential.offsets[stance]);
            self.selected.0.copy_from_slice(&self.entered.0);
            self.selected
                .0
                .iter_mut()
                .find(|row| **row == from)
                .into_iter()
                .for_each(|row| *row = to);
        } else {
            let offsets = self.offsets(from).iter().zip(self.offsets(to));
            for ((row, entered), (from, to)) in
                self.selected.0.iter_mut().zip(&self.entered.0).zip(offsets)
            {
                *row = entered.wrapping_add(*to).wrapping_sub(*from);
            }
        }
        for (at, Sums { charges, .. }) in self.potential.terms.sums.iter().enumerate() {
            self.selected.1[at] = self.entered.1[at] - charges[from] + charges[to];
        }
    }

    #[inline(always)]
    fn enter(&mut self, stances: &[Stance]) {
        let terms = &self.potential.terms;
        if self.is_by_box {
            self.entered.0.clear();
            self.entered.0.extend(stances.iter().map(|&stance| self.potential.offsets[stance]));
            self.selected.0.resize(stances.len(), 0);
        } else {
            self.entered
                .0
                .iter_mut()
                .enumerate()
                .for_each(|(region, row)| *row = terms.row(region, 0) as u32);
            for &stance in stances {
                let offsets = self.offsets(stance);
                self.entered.0.iter_mut().zip(offsets).for_each(|(row, offset)| *row += offset);
            }
        }
        self.entered.1 = [0; 2];
        for &stance in stances {
            self.entered
                .1
                .iter_mut()
                .zip(&terms.sums)
                .for_each(|(sum, it)| *sum += it.charges[stance]);
        }
    }

    #[inline(always)]
    fn at(&self, player: Square) -> Estimates {
        let (Potential { terms, scales, .. }, mut tolls, mut highest) = (self.potential, 0, 0);
        for &row in &self.selected.0 {
            let toll = terms.tolls[row as usize + player.index()];
            (tolls, highest) = (tolls + i64::from(toll), highest.max(toll));
        }
        let ahead = self.selected.1[0] + terms.sums[0].heights[player] + tolls;
        let behind = self.selected.1[1] + terms.sums[1].heights[player] - tolls;
        if highest == DEAD {
            return [Cost::INFINITE; 2];
        }
        // Costs are whole, so it rounds up.
        let moves = |parts: i64, scale: i64| {
            Cost::new(((parts.clamp(0, 1 << 37) * scale + (1 << 40) - 1) >> 40) as u32)
        };
        [moves(ahead, scales[0]), moves(behind, scales[1])]
    }
}

impl Cursor for Vec<Rows<'_>> {
    #[inline(always)]
    fn enter(&mut self, stances: &[Stance]) {
        for rows in self {
            rows.enter(stances);
        }
    }

    #[inline(always)]
    fn stay(&mut self, mover: &Mover) {
        self.shift(mover, Stance::default(), Stance::default());
    }

    #[inline(always)]
    fn shift(&mut self, _: &Mover, from: Stance, to: Stance) -> bool {
        for rows in self {
            rows.select(from, to);
        }
        true
    }

    #[inline(always)]
    fn at(&mut self, _: &Mover, player: Square) -> Estimates {
        let mut greatest = [Cost::ZERO; 2];
        for rows in self.iter() {
            let [ahead, behind] = rows.at(player);
            greatest = [greatest[0].max(ahead), greatest[1].max(behind)];
        }
        greatest
    }
}
