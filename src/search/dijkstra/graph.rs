//! The steps between states, on bitboards. Here a step is a shortest walk, and then a push or a pull.

use super::labels::{FIRST, Label, Rank};
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::bits::{Bit, Bits};
use crate::board::grid::{Grid, each_way};
use crate::board::{Metric, Push, Square, Terrain};
use crate::deadlock::Patterns;
use crate::deadlock::on_grid::urgent;

/// A label, with its boxes as a bitboard.
#[derive(Clone, Copy)]
pub struct Successor<const N: usize> {
    pub label: Label,
    pub boxes: Bits<N>,
    /// Where the player stood to move the box.
    stand: Bit,
}

pub struct Graph<'a, const N: usize> {
    pub terrain: &'a Terrain,
    grid: &'a Grid<N>,
    pub patterns: Option<[Patterns; 2]>,
    /// Whether every route of the least first measure must be kept.
    pub keeps_ties: bool,
    /// What a move adds to a rank, if it only walks and if it pushes.
    walking: Rank,
    pushing: Rank,
    /// For each live square, the bitboard of that square alone.
    singles: Vec<Bits<N>>,
}

impl<'a, const N: usize> Graph<'a, N> {
    /// The level must have a goal for each box and no more, and its live squares must fit a label.
    pub fn new(terrain: &'a Terrain, grid: &'a Grid<N>, has_second: bool) -> Self {
        let singles = terrain.board.live_squares().map(|at| Bits::only(grid.bit(at))).collect();
        let second = Rank::from(has_second);
        let walking = if terrain.metric == Metric::Moves { FIRST } else { second };
        Self {
            terrain,
            grid,
            patterns: None,
            keeps_ties: has_second,
            walking,
            pushing: FIRST + second,
            singles,
        }
    }

    /// The same, for a search whose routes of least cost may be counted.
    pub fn counting(self, counts_routes: bool) -> Self {
        Self { keeps_ties: self.keeps_ties || counts_routes, ..self }
    }

    /// The bit of a live square among a label's boxes.
    #[inline(always)]
    fn mask(&self, bit: Bit) -> u64 {
        1 << self.grid.square(bit).index()
    }

    #[inline(always)]
    pub fn boxes(&self, label: Label) -> Bits<N> {
        let mut boxes = Bits::EMPTY;
        for square in label.squares() {
            boxes |= self.singles[square];
        }
        boxes
    }

    /// The start, and the finish with the player on each square where the last push could end.
    pub fn roots(&self) -> impl Iterator<Item = Successor<N>> {
        let ends = self.terrain.ends.iter().map(|&end| (Backward, end));
        ends.chain([(Forward, self.terrain.board.player())]).map(|(direction, player)| {
            let (boxes, player) = (self.grid.targets(direction.opposite()), self.grid.bit(player));
            let mask = boxes.iter().map(|bit| self.mask(bit)).sum();
            let label = Label { boxes: mask, rank: 0, player, direction, way: 0 };
            Successor { label, boxes, stand: player }
        })
    }

    /// What the shortest walk between two squares adds to a rank, if there is one that adds at most `most`.
    #[inline(always)]
    pub fn walk(&self, boxes: Bits<N>, from: Bit, to: Bit, most: Rank) -> Option<Rank> {
        if from == to {
            return Some(0);
        }
        let (mut seen, to, free) = (Bits::only(from), Bits::only(to), self.grid.floor - boxes);
        if self.walking == 0 {
            return (self.grid.flood(seen, free) & to).any().then_some(0);
        }
        let mut rank = self.walking;
        while rank <= most {
            let new = (self.grid.around(seen) & free) - seen;
            if (new & to).any() || !new.any() {
                return new.any().then_some(rank);
            }
            (seen, rank) = (seen | new, rank + self.walking);
        }
        None
    }

    /// Appends the successors of a label of this direction.
    #[inline(always)]
    pub fn expand(
        &self,
        direction: SearchDirection,
        parent: Label,
        squares: &mut Vec<Square>,
        successors: &mut Vec<Successor<N>>,
    ) {
        let (grid, mut boxes) = (self.grid, Bits::EMPTY);
        squares.clear();
        for square in parent.squares() {
            boxes |= self.singles[square];
            squares.push(square);
        }
        let (mut seen, free) = (Bits::only(parent.player), grid.floor - boxes);
        let area = grid.flood(seen, free);
        let heeds_corrals = direction == Forward && self.walking == 0 && !self.keeps_ties;
        let movable = if heeds_corrals { urgent(grid, boxes, area) } else { boxes };
        let (first, mut stands) = (successors.len(), Bits::EMPTY);
        each_way!(|way| {
            for from in (movable & grid.movers(direction, way, area, free)).iter() {
                if let Some(patterns) = &self.patterns
                    && patterns[direction].forbid(grid.push_of(direction, from, way), squares)
                {
                    continue;
                }
                let to = grid.next(from, way);
                let (stand, player) = match direction {
                    Forward => (grid.next(from, way ^ 1), from),
                    Backward => (to, grid.next(to, way)),
                };
                let label = Label {
                    boxes: parent.boxes ^ self.mask(from) ^ self.mask(to),
                    rank: parent.rank + self.pushing,
                    player,
                    direction,
                    way: way as u8,
                };
                let boxes = boxes ^ Bits::only(from) ^ Bits::only(to);
                successors.push(Successor { label, boxes, stand });
                stands |= Bits::only(stand);
            }
        });
        while self.walking > 0 && (stands - seen).any() {
            for Successor { label, stand, .. } in &mut successors[first..] {
                label.rank += self.walking * Rank::from(!(seen & Bits::only(*stand)).any());
            }
            seen |= grid.around(seen) & free;
        }
    }

    /// Whether the player can walk to where some step would have completed a pattern.
    pub fn holds_pattern(&self, label: Label, squares: &mut Vec<Square>) -> bool {
        let Some(patterns) = &self.patterns else { return false };
        let (grid, boxes, back) = (self.grid, self.boxes(label), label.direction.opposite());
        let area = grid.flood(Bits::only(label.player), grid.floor - boxes);
        squares.clear();
        squares.extend(label.squares());
        (0..4).any(|way| {
            let mut moved = (boxes & grid.movers(back, way, area, grid.floor - boxes)).iter();
            moved.any(|at| patterns[label.direction].forbid(grid.push_of(back, at, way), squares))
        })
    }

    /// Takes back the last push or pull of a label. Returns its push, and the label just before it.
    pub fn undo(&self, label: Label) -> (Push, Label) {
        let (grid, way) = (self.grid, usize::from(label.way));
        let player = grid.next(label.player, way ^ 1);
        let from =
            if label.direction == Forward { label.player } else { grid.next(player, way ^ 1) };
        let boxes = label.boxes ^ self.mask(from) ^ self.mask(grid.next(from, way));
        let before = Label { boxes, player, rank: label.rank - self.pushing, ..label };
        (grid.push_of(label.direction, from, way), before)
    }
}
