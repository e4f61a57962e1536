//! How a box divides the floor, read from the eight squares around it.
//!
//! The player walks along edges, so walls and boxes that touch even by a corner form one barrier.
//! A box separates two of its sides exactly when one barrier touches it on both ways round from
//! the one side to the other: it then closes a loop. So no flood fill is needed.

use ahash::AHashMap;

use super::{Board, Square};

/// A floor square, or an island of wall. The islands are numbered after [`Board::wall`].
type Cell = u16;
const FREE: Cell = Cell::MAX;

/// Clockwise from the square above.
const OFFSETS: [(isize, isize); 8] =
    [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)];
/// The way to each even place of the ring.
const WAYS: [u8; 4] = [0, 3, 1, 2];

/// The eight cells around each square of a level.
pub struct Rings {
    around: Vec<[Cell; 8]>,
    cells: usize,
    arcs: Vec<Arcs>,
}

/// The runs of free sides in a ring, and a place in the obstacle that follows each.
#[derive(Clone, Copy, Default)]
struct Arcs {
    count: u8,
    sides: [u8; 4],
    after: [u8; 4],
}

impl Arcs {
    fn of(blocked: u8) -> Self {
        let is_blocked = |place: usize| blocked >> (place % 8) & 1 == 1;
        let Some(first) = (0..8).find(|&place| is_blocked(place)) else {
            return Self { count: 1, sides: [15, 0, 0, 0], after: [0; 4] };
        };
        let (mut arcs, mut sides) = (Self::default(), 0);
        for place in first + 1..=first + 8 {
            if !is_blocked(place) && place % 2 == 0 {
                sides |= 1 << WAYS[place % 8 / 2];
            } else if is_blocked(place) && sides != 0 {
                arcs.sides[arcs.count as usize] = std::mem::take(&mut sides);
                arcs.after[arcs.count as usize] = place as u8 % 8;
                arcs.count += 1;
            }
        }
        arcs
    }
}

impl Rings {
    pub fn new(board: &Board) -> Self {
        type Place = (isize, isize);
        let place = |square| (board.position(square).0 as isize, board.position(square).1 as isize);
        let ring = |(x, y): Place| OFFSETS.map(|(right, down)| (x + right, y + down));
        let mut cell_at: AHashMap<Place, Cell> =
            board.squares().map(|square| (place(square), square.into())).collect();
        let rims = || board.squares().flat_map(|square| ring(place(square)));
        rims().for_each(|at| _ = cell_at.entry(at).or_insert(FREE));
        let mut island = Cell::from(board.wall());
        for first in rims() {
            island += Cell::from(cell_at[&first] == FREE);
            let mut pending = vec![first];
            while let Some(at) = pending.pop() {
                if let Some(cell) = cell_at.get_mut(&at).filter(|cell| **cell == FREE) {
                    *cell = island;
                    pending.extend(ring(at));
                }
            }
        }
        Self {
            around: board.squares().map(|at| ring(place(at)).map(|at| cell_at[&at])).collect(),
            cells: usize::from(island) + 1,
            arcs: (0..=u8::MAX).map(Arcs::of).collect(),
        }
    }
}

/// What a box on some square does to the floor around it.
#[derive(Clone, Copy, Default)]
pub struct Split {
    /// For each way, the sides that the player can walk to from that side. 0 if it is blocked.
    pub sides: [u8; 4],
    /// How many areas the box touches.
    pub areas: u8,
    /// How many circuits round an island of wall it cuts.
    pub circuits: u8,
}

/// The barriers that a set of boxes forms with the walls.
pub struct Barriers<'a> {
    rings: &'a Rings,
    /// Each obstacle's barrier, named after its greatest cell: an island, if it has one.
    names: Vec<Cell>,
    boxes: Vec<Square>,
    /// The box that is left out, and its name if the others' names hold with it too.
    lifted: Option<(Square, Option<Cell>)>,
    pub effort: u64,
}

impl<'a> Barriers<'a> {
    pub fn new(rings: &'a Rings) -> Self {
        let mut names: Vec<_> = (0..rings.cells as Cell).collect();
        names[..rings.around.len()].fill(FREE);
        Self { rings, names, boxes: Vec::new(), lifted: None, effort: 0 }
    }

    /// Replaces the boxes. Returns how many circuits they cut.
    pub fn load(&mut self, boxes: &[Square]) -> u32 {
        self.boxes.iter().for_each(|&square| self.names[square] = FREE);
        self.boxes.clear();
        self.boxes.extend_from_slice(boxes);
        self.lifted = None;
        self.rename(Square::NONE)
    }

    /// Leaves one box out, and puts back the one that was left out before.
    pub fn lift(&mut self, square: Square) {
        if let Some((before, name)) = self.lifted {
            self.names[before] = name.unwrap_or(before.into());
        }
        let named = !matches!(self.lifted, Some((_, None)));
        if self.arcs(square).count > 1 {
            self.rename(square);
            self.lifted = Some((square, None));
        } else {
            // It links nothing, so the other names stand without it.
            if !named {
                self.rename(Square::NONE);
            }
            let name = std::mem::replace(&mut self.names[square], FREE);
            self.lifted = Some((square, Some(name)));
        }
    }

    /// Union-find over the boxes but `except`, and the islands.
    fn rename(&mut self, except: Square) -> u32 {
        let (names, wall) = (&mut self.names[..], self.rings.around.len());
        let root = |names: &[Cell], mut cell: Cell| {
            while names[cell as usize] != cell {
                cell = names[cell as usize];
            }
            cell
        };
        (wall..names.len()).for_each(|island| names[island] = island as Cell);
        for &square in &self.boxes {
            names[square] = if square == except { FREE } else { square.into() };
        }
        let boxes = || self.boxes.iter().copied().filter(|&square| square != except);
        let mut circuits = 0;
        for square in boxes() {
            let mut own = root(names, square.into());
            for cell in self.rings.around[square] {
                if names[cell as usize] != FREE && names[cell as usize] != own {
                    let other = root(names, cell);
                    circuits += u32::from(other != own && other.min(own) as usize > wall);
                    names[other.min(own) as usize] = other.max(own);
                    own = other.max(own);
                    names[cell as usize] = own;
                }
            }
        }
        // Links lead upward, so from the top down each takes one step.
        for cell in boxes().map(Cell::from).chain(wall as Cell..names.len() as Cell).rev() {
            names[cell as usize] = root(names, cell);
        }
        self.effort += (20 * self.boxes.len() + 2 * (names.len() - wall)) as u64;
        circuits
    }

    #[inline(always)]
    pub fn is_free(&self, square: Square) -> bool {
        self.names[square] == FREE
    }

    #[inline(always)]
    fn arcs(&self, square: Square) -> Arcs {
        let ring = &self.rings.around[square];
        let blocked = (0..8)
            .fold(0, |bits, at| bits | usize::from(self.names[ring[at] as usize] != FREE) << at);
        self.rings.arcs[blocked]
    }

    /// What one more box would do, on the free square `square`.
    #[inline(always)]
    pub fn split(&self, square: Square) -> Split {
        let arcs = self.arcs(square);
        let spread = |sides: u8| {
            let bits = (u32::from(sides) * 0x0020_4081) & 0x0101_0101;
            bits * u32::from(sides)
        };
        let count = arcs.count as usize;
        if count <= 1 {
            let sides = spread(arcs.sides[0]).to_le_bytes();
            return Split { sides, areas: arcs.count, circuits: 0 };
        }
        let ring = &self.rings.around[square];
        let name = |arc: usize| self.names[ring[arcs.after[arc] as usize] as usize];
        let is_wall = |name: Cell| name as usize > self.rings.around.len();
        if count == 2 {
            let ([one, two, ..], closes) = (arcs.sides, name(0) == name(1));
            let sides = if closes { spread(one) | spread(two) } else { spread(one | two) };
            let circuits = u8::from(!closes && is_wall(name(0).min(name(1))));
            return Split { sides: sides.to_le_bytes(), areas: 1 + u8::from(closes), circuits };
        }
        let mut joined = [arcs.sides.into_iter().fold(0, |all, sides| all | sides); 4];
        let (mut areas, mut walls) = (1, 0_u8);
        for arc in 0..count {
            let Some(same) = (0..arc).rfind(|&before| name(before) == name(arc)) else {
                walls += u8::from(is_wall(name(arc)));
                continue;
            };
            areas += 1;
            let inside = (same + 1..=arc).fold(0, |inside, run| inside | arcs.sides[run]);
            for (joined, own) in joined.iter_mut().zip(arcs.sides) {
                *joined &= if own & inside != 0 { inside } else { !inside };
            }
        }
        let sides = (0..count).fold(0, |sides, run| sides | spread(joined[run]));
        Split { sides: sides.to_le_bytes(), areas, circuits: walls.saturating_sub(1) }
    }
}
