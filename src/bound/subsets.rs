//! The subset bound: the exact moves for a few boxes alone on the board, for the worst few.
//!
//! Taking the other boxes away turns every step into moves that are still legal and cost the same,
//! so each subset's cost is consistent, and so is the greatest. "Never" is a deadlock.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use super::{End, Means, NEVER};
use crate::board::{Board, Push, Ranks, Square, Terrain, binomial, choices};

/// The most boxes in a subset.
pub const MAX_SIZE: usize = 4;
const UNREACHED: u16 = u16::MAX;

type Set = [Square; MAX_SIZE];

pub struct Subsets {
    size: usize,
    floor: usize,
    /// What a square in each place of a set adds to the set's first cell.
    terms: Vec<[u32; MAX_SIZE]>,
    /// For each set of squares and each square of the player, the cost to each end. The two are
    /// side by side, so that one cache miss fetches both.
    cells: Vec<[u16; 2]>,
}

impl Subsets {
    pub fn cells(board: &Board, size: usize) -> u64 {
        binomial(board.live(), size).saturating_mul(board.floor() as u64)
    }

    /// The peak while it is built: the table, and two frontiers for each end.
    pub fn peak(board: &Board, size: usize) -> u64 {
        let cells = Self::cells(board, size);
        if cells > u32::MAX.into() {
            return u64::MAX;
        }
        cells * 4 + 4 * Self::frontier(cells) * size_of::<(Set, Square)>() as u64
    }

    fn frontier(cells: u64) -> u64 {
        cells / 16 + 4096
    }

    /// `None` if it is given up, or if a frontier outgrows its room.
    pub fn new(terrain: &Terrain, size: usize, means: Means) -> Option<Self> {
        let Means { parallel, go_on, .. } = means;
        let board = &terrain.board;
        let ranks = Ranks::new(board.live());
        let terms = |square| {
            std::array::from_fn(|place| (ranks.term(square, place) * board.floor()) as u32)
        };
        let cells: Vec<_> =
            (0..Self::cells(board, size)).map(|_| [UNREACHED; 2].map(AtomicU16::new)).collect();
        let terms = (0..board.live() as Square).map(terms).collect();
        let table = Self { size, floor: board.floor(), terms, cells: Vec::new() };
        let fill = |end| match size {
            1 => table.fill::<1>(&cells, terrain, end, go_on),
            2 => table.fill::<2>(&cells, terrain, end, go_on),
            3 => table.fill::<3>(&cells, terrain, end, go_on),
            _ => table.fill::<4>(&cells, terrain, end, go_on),
        };
        let (ahead, behind) = if parallel {
            rayon::join(|| fill(End::Finish), || fill(End::Start))
        } else {
            (fill(End::Finish), fill(End::Start))
        };
        // This reuses the allocation.
        let cells = cells.into_iter().map(|cell| cell.map(AtomicU16::into_inner)).collect();
        (ahead && behind).then_some(Self { cells, ..table })
    }

    /// A breadth-first search away from one end, move by move.
    fn fill<const SIZE: usize>(
        &self,
        cells: &[[AtomicU16; 2]],
        terrain: &Terrain,
        end: End,
        go_on: &dyn Fn() -> bool,
    ) -> bool {
        let board = &terrain.board;
        let room = Self::frontier(cells.len() as u64) as usize;
        let (mut frontier, mut next) = (Vec::with_capacity(room), Vec::with_capacity(room));
        let mut fits = true;
        let mut reach =
            |next: &mut Vec<_>, row: usize, set: [Square; SIZE], player: Square, cost: u16| {
                let cell = &cells[row + player as usize][end as usize];
                if cell.load(Relaxed) == UNREACHED {
                    cell.store(cost, Relaxed);
                    fits &= next.len() < room;
                    if fits {
                        next.push((set, player));
                    }
                }
            };
        let (homes, players) = match end {
            End::Finish => (board.goals(), &terrain.ends[..]),
            End::Start => (board.boxes(), terrain.symmetry.starts()),
        };
        choices(homes, SIZE, |set| {
            for &player in players.iter().filter(|player| !set.contains(player)) {
                reach(&mut next, self.row(set), std::array::from_fn(|at| set[at]), player, 0);
            }
        });
        let mut cost = 0;
        while !next.is_empty() && go_on() {
            std::mem::swap(&mut frontier, &mut next);
            // Capping a cost keeps it consistent.
            cost = (cost + 1).min(UNREACHED - 1);
            for (set, player) in frontier.drain(..) {
                let row = self.row(&set);
                let holds = |square: Square| {
                    set.iter().fold(false, |found, &other| found | (other == square))
                };
                let mut shift =
                    |next: &mut Vec<_>, moved: Option<(Square, Square)>, player: Square| {
                        let Some((from, to)) = moved else {
                            return reach(next, row, set, player, cost);
                        };
                        let mut set = set.map(|square| if square == from { to } else { square });
                        set.sort_unstable();
                        reach(next, self.row(&set), set, player, cost);
                    };
                for (way, to) in board
                    .around(player)
                    .into_iter()
                    .enumerate()
                    .filter(|step| step.1 != board.wall())
                {
                    if !holds(to) {
                        shift(&mut next, None, to);
                        let pulled = board.next(player, way ^ 1);
                        if end == End::Finish && holds(pulled) && board.can_push(player, way ^ 1) {
                            shift(&mut next, Some((pulled, player)), to);
                        }
                    } else if end == End::Start && board.can_push(to, way) {
                        let target = board.target(Push { from: to, way: way as u8 });
                        if !holds(target) {
                            shift(&mut next, Some((to, target)), to);
                        }
                    }
                }
            }
        }
        next.is_empty() && fits
    }

    #[inline(always)]
    fn row(&self, set: &[Square]) -> usize {
        let mut row = 0;
        for (place, &square) in set.iter().enumerate() {
            row += self.terms[square as usize][place] as usize;
        }
        row
    }

    pub fn held(&self) -> u64 {
        size_of_val(&self.cells[..]) as u64
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The bound towards each end.
    #[inline(always)]
    pub fn bounds(&self, boxes: &[Square], player: Square) -> [u32; 2] {
        let cells = &self.cells[player as usize..];
        let mut worst = [0; 2];
        let term = |at: usize, place: usize| self.terms[boxes[at] as usize][place] as usize;
        // Each loop picks a lower box than the one around it, and a size skips the outer loops.
        let places = |place: usize, below: usize| {
            if place < self.size { place..below } else { below..below + 1 }
        };
        let offset = |at: usize, place: usize| if place < self.size { term(at, place) } else { 0 };
        for fourth in places(3, boxes.len()) {
            let base = offset(fourth, 3);
            for third in places(2, fourth) {
                let base = base + offset(third, 2);
                for second in places(1, third) {
                    let base = base + offset(second, 1);
                    for &first in &boxes[..second] {
                        let cell = cells[base + first as usize * self.floor];
                        worst = [worst[0].max(cell[0]), worst[1].max(cell[1])];
                    }
                }
            }
        }
        let bound = |cost: u16| if cost == UNREACHED { NEVER } else { cost.into() };
        [bound(worst[0]), bound(worst[1])]
    }
}
