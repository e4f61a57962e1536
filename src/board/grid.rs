//! A level laid out on bitboards, so that a step of every box, or of a flood fill, is a few shifts.
//!
//! Row `r` lies in word `r % N`, so a step up or down mostly renames the words. A spare column
//! parts the rows that share a word. A level that fits only on its side is turned.

use super::SearchDirection::{Backward, Forward};
use super::bits::{Bit, Bits};
use super::{Board, Push, SearchDirection, Square, Way};

/// Calls `$body` with `$way` as each of the four ways, as a constant.
macro_rules! each_way {
    (|$way:ident| $body:expr) => {{
        {
            let $way: usize = 0;
            $body;
        }
        {
            let $way: usize = 1;
            $body;
        }
        {
            let $way: usize = 2;
            $body;
        }
        {
            let $way: usize = 3;
            $body;
        }
    }};
}
pub(crate) use each_way;

/// The grid of a level, with the fewest words that hold it.
pub enum AnyGrid {
    Small(Box<Grid<2>>),
    Medium(Box<Grid<4>>),
    Large(Box<Grid<8>>),
    Huge(Box<Grid<16>>),
}

impl AnyGrid {
    /// `None` if the level is too large.
    pub fn new(board: &Board) -> Option<Self> {
        (Grid::new(board).map(|grid| Self::Small(grid.into())))
            .or_else(|| Grid::new(board).map(|grid| Self::Medium(grid.into())))
            .or_else(|| Grid::new(board).map(|grid| Self::Large(grid.into())))
            .or_else(|| Grid::new(board).map(|grid| Self::Huge(grid.into())))
    }
}

/// Evaluates `$body` with `$grid` as the [`Grid`] in `$any`.
macro_rules! with_grid {
    ($any:expr, |$grid:ident| $body:expr) => {
        match $any {
            AnyGrid::Small($grid) => $body,
            AnyGrid::Medium($grid) => $body,
            AnyGrid::Large($grid) => $body,
            AnyGrid::Huge($grid) => $body,
        }
    };
}
pub(crate) use with_grid;

/// Its ways are up, down, left and right on the bitboard, which may not be the board's.
pub struct Grid<const N: usize> {
    stride: u32,
    /// What turns a way of the board into one of the grid, and back, by XOR.
    turn: Way,
    pub floor: Bits<N>,
    /// How many squares are live.
    pub live: usize,
    targets: [Bits<N>; 2],
    /// For each direction and way, the squares that a box may leave along it.
    exits: [[Bits<N>; 4]; 2],
    bits: Vec<Bit>,
    squares: Vec<Square>,
    next: Vec<[Bit; 4]>,
}

impl<const N: usize> Grid<N> {
    /// `None` if the level does not fit.
    pub fn new(board: &Board) -> Option<Self> {
        let places = || board.squares().map(|square| <[usize; 2]>::from(board.position(square)));
        let least = [0, 1].map(|axis| places().map(|at| at[axis]).min().unwrap_or(0));
        let size = [0, 1].map(|axis| places().map(|at| at[axis] - least[axis] + 1).max());
        let (across, stride) = [0, 1].into_iter().find_map(|across| {
            let (stride, rows) = (size[across]? + 1, size[1 - across]?);
            (stride < 64 && rows.div_ceil(N) * stride <= 65).then_some((across, stride))
        })?;
        let bit = |at: [usize; 2]| {
            let [column, row] = [across, 1 - across].map(|axis| at[axis] - least[axis]);
            (64 * (row % N) + row / N * stride + column) as Bit
        };
        let bits: Vec<_> = places().map(bit).collect();
        let (mut squares, mut next) = (vec![board.wall(); 64 * N], vec![[0; 4]; 64 * N]);
        let mut exits = [[Bits::EMPTY; 4]; 2];
        let turn = |way: Way| way ^ (2 * across);
        for (square, &bit) in board.squares().zip(&bits) {
            squares[usize::from(bit)] = square;
            next[usize::from(bit)] = [0, 1, 2, 3]
                .map(|way| bits.get(board.next(square, turn(way)).index()).copied().unwrap_or(bit));
        }
        for push in board.pushes() {
            let way = turn(push.way.into());
            exits[Forward][way] |= Bits::only(bits[push.from]);
            exits[Backward][way ^ 1] |= Bits::only(bits[board.target(push)]);
        }
        let floor = bits.iter().copied().collect();
        let targets =
            [board.goals(), board.boxes()].map(|ends| ends.iter().map(|&at| bits[at]).collect());
        let (stride, live) = (stride as u32, board.live());
        Some(Self { turn: 2 * across, stride, floor, live, targets, exits, bits, squares, next })
    }

    /// Where the boxes end, for a search in this direction.
    #[inline(always)]
    pub fn targets(&self, direction: SearchDirection) -> Bits<N> {
        self.targets[direction]
    }

    #[inline(always)]
    pub fn bit(&self, square: Square) -> Bit {
        self.bits[square]
    }

    #[inline(always)]
    pub fn square(&self, bit: Bit) -> Square {
        self.squares[usize::from(bit)]
    }

    #[inline(always)]
    pub fn set(&self, squares: &[Square]) -> Bits<N> {
        squares.iter().map(|&square| self.bit(square)).collect()
    }

    /// The neighbour of a floor square, or the square itself before a wall.
    #[inline(always)]
    pub fn next(&self, bit: Bit, way: Way) -> Bit {
        self.next[usize::from(bit)][way]
    }

    /// Each square of the set, one step along `way`. Some may land on walls.
    #[inline(always)]
    pub fn shift(&self, Bits(set): Bits<N>, way: Way) -> Bits<N> {
        let mut moved = [0; N];
        for at in 0..N {
            moved[at] = match way {
                0 if at == N - 1 => set[0] >> self.stride,
                0 => set[at + 1],
                1 if at == 0 => set[N - 1] << self.stride,
                1 => set[at - 1],
                2 => set[at] >> 1,
                _ => set[at] << 1,
            };
        }
        Bits(moved)
    }

    /// The squares next to one of the set.
    #[inline(always)]
    pub fn around(&self, set: Bits<N>) -> Bits<N> {
        self.shift(set, 0) | self.shift(set, 1) | self.shift(set, 2) | self.shift(set, 3)
    }

    /// The squares of `free` that are joined to `seeds`, which are among them.
    #[inline(always)]
    pub fn flood(&self, mut seeds: Bits<N>, free: Bits<N>) -> Bits<N> {
        loop {
            let (before, set) = (seeds, &mut seeds.0);
            for (word, free) in set.iter_mut().zip(free.0) {
                // The carry of a sum runs to the end of a row's free stretch.
                *word |= (free.wrapping_add(*word) ^ free | *word >> 1) & free;
                *word |= *word >> 1 & free;
            }
            set[0] |= set[N - 1] << self.stride & free.0[0];
            (1..N).for_each(|at| set[at] |= set[at - 1] & free.0[at]);
            set[N - 1] |= set[0] >> self.stride & free.0[N - 1];
            (1..N).rev().for_each(|at| set[at - 1] |= set[at] & free.0[at - 1]);
            if !(seeds ^ before).any() {
                return seeds;
            }
        }
    }

    /// The squares from which a box could step along `way`, given the player's area and the squares
    /// without a box.
    #[inline(always)]
    pub fn movers(
        &self,
        direction: SearchDirection,
        way: Way,
        area: Bits<N>,
        free: Bits<N>,
    ) -> Bits<N> {
        self.exits[direction][way]
            & match direction {
                Forward => self.shift(area, way) & self.shift(free, way ^ 1),
                Backward => self.shift(area & self.shift(area, way ^ 1), way ^ 1),
            }
    }

    /// The movers along each way for a box alone in `area`, with the player anywhere in it.
    #[inline(always)]
    pub fn lone_movers(&self, direction: SearchDirection, area: Bits<N>) -> [Bits<N>; 4] {
        let mut movers = [Bits::EMPTY; 4];
        each_way!(|way| movers[way] = self.movers(direction, way, area, area));
        movers
    }

    /// Where these boxes can be after one step.
    #[inline(always)]
    pub fn step(&self, boxes: Bits<N>, movers: &[Bits<N>; 4]) -> Bits<N> {
        let mut after = Bits::EMPTY;
        each_way!(|way| after |= self.shift(boxes & movers[way], way));
        after
    }

    /// The squares that a box may be pushed from along `way`, were nothing in the way.
    #[inline(always)]
    pub fn exits(&self, way: Way) -> Bits<N> {
        self.exits[Forward][way]
    }

    /// The push that a step of the box on `from` makes, or undoes.
    #[inline(always)]
    pub fn push_of(&self, direction: SearchDirection, from: Bit, way: Way) -> Push {
        let (from, way) = match direction {
            Forward => (from, way),
            Backward => (self.next(from, way), way ^ 1),
        };
        Push { from: self.square(from), way: (way ^ self.turn) as u8 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::routes::level;

    /// A hall of any shape with scattered walls, boxes and goals.
    fn hall(rng: &mut fastrand::Rng) -> Option<Board> {
        let (width, height) = (rng.usize(3..40), rng.usize(3..30));
        let mut signs: Vec<_> = (0..width * height).map(|_| b"      #*"[rng.usize(..8)]).collect();
        signs[width..width + 3].copy_from_slice(b"@$.");
        let rows = signs.chunks(width).map(|row| format!("#{}#\n", str::from_utf8(row).unwrap()));
        let wall = "#".repeat(width + 2);
        Board::new(&level(&format!("{wall}\n{}{wall}", rows.collect::<String>()))).ok()
    }

    fn compare<const N: usize>(grid: &Grid<N>, board: &Board) {
        let has_box = |square| board.boxes().contains(&square);
        let free = grid.floor - grid.set(board.boxes());
        for player in board.squares().step_by(7).filter(|&square| !has_box(square)) {
            let (area, walks) = (
                grid.flood(Bits::only(grid.bit(player)), free),
                board.distances(&[player], has_box),
            );
            let is_reached = |square: Square| walks[square.index()] != u16::MAX;
            assert_eq!(
                area,
                board.squares().filter(|&at| is_reached(at)).map(|at| grid.bit(at)).collect()
            );
            for direction in SearchDirection::BOTH {
                let is_legal = |&push: &Push| {
                    let (stand, target) = (board.stand(push), board.target(push));
                    match direction {
                        Forward => is_reached(stand) && !has_box(target),
                        Backward => is_reached(stand) && is_reached(push.from),
                    }
                };
                let pair = |push: Push| (push.from, push.way);
                let mut found = Vec::new();
                for way in 0..4 {
                    let movers = grid.movers(direction, way, area, free);
                    found.extend(movers.iter().map(|bit| pair(grid.push_of(direction, bit, way))));
                    assert_eq!(
                        grid.shift(movers, way),
                        movers.iter().map(|bit| grid.next(bit, way)).collect()
                    );
                }
                found.sort_unstable();
                assert_eq!(found, board.pushes().filter(is_legal).map(pair).collect::<Vec<_>>());
            }
        }
    }

    #[test]
    fn a_grid_of_any_shape_walks_and_steps_as_its_board_does() {
        let (mut rng, mut seen) = (fastrand::Rng::with_seed(1), std::collections::BTreeSet::new());
        for board in (0..600).filter_map(|_| hall(&mut rng)) {
            let Some(any) = AnyGrid::new(&board) else { continue };
            with_grid!(&any, |grid| {
                compare(grid, &board);
                seen.insert((grid.floor.0.len(), grid.turn));
            });
        }
        assert_eq!(seen.len(), 8, "each size must be seen upright and turned: {seen:?}");
    }
}
