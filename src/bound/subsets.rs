//! The subset bound: the exact moves for a few boxes alone on the board, for the worst few.
//!
//! Taking the other boxes away turns every step into moves that are still legal and cost the same,
//! so each subset's cost is consistent, and so is the greatest. "Never" is a deadlock.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use super::{End, Means, NEVER, Patterns};
use crate::board::{Board, Push, Ranks, Square, Terrain, binomial, choices, cpu};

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

    /// The peak while it is built: the table, and a bitmap and two frontiers for each end.
    pub fn peak(board: &Board, size: usize) -> u64 {
        let cells = Self::cells(board, size);
        if cells > u32::MAX.into() {
            return u64::MAX;
        }
        cells * 4 + cells / 4 + 4 * Self::frontier(cells) * size_of::<(Set, Square)>() as u64
    }

    fn frontier(cells: u64) -> u64 {
        cells / 32 + 4096
    }

    /// `None` if it is given up, or if a frontier outgrows its room.
    pub fn new(
        terrain: &Terrain,
        size: usize,
        patterns: Option<&[Patterns; 2]>,
        means: Means,
    ) -> Option<Self> {
        let Means { parallel, go_on, .. } = means;
        let board = &terrain.board;
        let ranks = Ranks::new(board.live());
        let terms = |square| {
            std::array::from_fn(|place| (ranks.term(square, place) * board.floor()) as u32)
        };
        let cells =
            cpu::table(Self::cells(board, size) as usize, || [UNREACHED; 2].map(AtomicU16::new));
        let terms = (0..board.live() as Square).map(terms).collect();
        let table = Self { size, floor: board.floor(), terms, cells: Vec::new() };
        // The search away from one end heads for the other.
        let patterns = |end: End| patterns.map(|both| &both[end.other() as usize]);
        let fill = |end| match size {
            1 => table.fill::<1>(&cells, terrain, end, patterns(end), go_on),
            2 => table.fill::<2>(&cells, terrain, end, patterns(end), go_on),
            3 => table.fill::<3>(&cells, terrain, end, patterns(end), go_on),
            _ => table.fill::<4>(&cells, terrain, end, patterns(end), go_on),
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

    /// A breadth-first search away from one end, move by move. It skips what `patterns` forbid,
    /// which lies on no route and so changes no other cost.
    #[inline(never)]
    fn fill<const SIZE: usize>(
        &self,
        cells: &[[AtomicU16; 2]],
        terrain: &Terrain,
        end: End,
        patterns: Option<&Patterns>,
        go_on: &dyn Fn() -> bool,
    ) -> bool {
        let board = &terrain.board;
        let room = Self::frontier(cells.len() as u64) as usize;
        let (mut frontier, mut next) = (
            Vec::with_capacity(room),
            Frontier {
                states: Vec::with_capacity(room),
                len: 0,
                seen: vec![0; cells.len().div_ceil(64)],
            },
        );
        let (homes, players) = match end {
            End::Finish => (board.goals(), &terrain.ends[..]),
            End::Start => (board.boxes(), terrain.symmetry.starts()),
        };
        choices(homes, SIZE, |set| {
            for &player in players.iter().filter(|player| !set.contains(player)) {
                if next.make_room(room) {
                    next.reach(
                        self.row(set),
                        std::array::from_fn::<_, SIZE, _>(|at| set[at]),
                        player,
                    );
                }
            }
        });
        let mut cost = 0;
        while next.len > 0 {
            if !next.make_room(room) {
                return false;
            }
            std::mem::swap(&mut frontier, &mut next.states);
            for (at, &(set, player)) in frontier[..std::mem::take(&mut next.len)].iter().enumerate()
            {
                if !next.make_room(room) || at % 65_536 == 0 && !go_on() {
                    return false;
                }
                let row = self.row(&set);
                cells[row + player as usize][end as usize].store(cost, Relaxed);
                let holds = |square: Square| {
                    set.iter().fold(false, |found, &other| found | (other == square))
                };
                let mut boxes_beside = 0_u32;
                for (way, to) in board.around(player).into_iter().enumerate() {
                    boxes_beside |= u32::from(holds(to)) << way;
                    next.reach(
                        row,
                        set,
                        select_unpredictable(holds(to) | (to == board.wall()), player, to),
                    );
                }
                while boxes_beside != 0 {
                    let way = boxes_beside.trailing_zeros() as usize;
                    boxes_beside &= boxes_beside - 1;
                    let from = board.next(player, way);
                    let push = Push {
                        from: if end == End::Start { from } else { player },
                        way: way as u8,
                    };
                    let (to, player) = if end == End::Start {
                        (board.target(push), from)
                    } else {
                        (player, board.stand(push))
                    };
                    if !board.can_push(push.from, way)
                        | holds(if end == End::Start { to } else { player })
                    {
                        continue;
                    }
                    let mut set = set;
                    set.iter_mut()
                        .for_each(|square| *square = if *square == from { to } else { *square });
                    // One pass each way carries the moved box to its place.
                    for at in (1..SIZE).chain((1..SIZE - 1).rev()) {
                        (set[at - 1], set[at]) =
                            (set[at - 1].min(set[at]), set[at - 1].max(set[at]));
                    }
                    if patterns.is_none_or(|patterns| !patterns.forbid(push, &set)) {
                        next.reach(self.row(&set), set, player);
                    }
                }
            }
            // Capping a cost keeps it consistent.
            cost = (cost + 1).min(UNREACHED - 1);
        }
        true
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

/// The next ring of a search, and a bit for each cell that any ring has held.
struct Frontier<const SIZE: usize> {
    states: Vec<([Square; SIZE], Square)>,
    len: usize,
    seen: Vec<u64>,
}

impl<const SIZE: usize> Frontier<SIZE> {
    /// Returns whether one state's successors fit within `room`.
    #[inline(always)]
    fn make_room(&mut self, room: usize) -> bool {
        if self.len + 8 > self.states.len() {
            self.states.resize(room.min(self.len + 1024), ([0; SIZE], 0));
        }
        self.len + 8 <= self.states.len()
    }

    /// Adds a state if it is new. There is no branch, since that is too random to predict.
    #[inline(always)]
    fn reach(&mut self, row: usize, set: [Square; SIZE], player: Square) {
        let cell = row + player as usize;
        let (word, bit) = (&mut self.seen[cell / 64], 1 << (cell % 64));
        self.states[self.len] = (set, player);
        self.len += usize::from(*word & bit == 0);
        *word |= bit;
    }
}
