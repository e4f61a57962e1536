//! The corridor bound: crossing the bridges that lead to work.
//!
//! Bridges cut the floor into *rooms* that form a tree. The player must stand on each square that a
//! box has to leave, and beside each square that a box has to enter. The bound is the fewest
//! bridges that a tour of those rooms crosses: each twice, but for those on the way to the last.
//! A step crosses no more bridges than it costs, and gets work done only in the room where it ends,
//! so the bound is consistent. Backward, the work is what must have been done.

use super::lower_bound::{Cursor, Estimates, Inputs, LowerBound};
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Board, Cost, Metric, Mover, Square, Terrain};

const NOWHERE: u16 = u16::MAX;

pub struct Corridors {
    /// Each square's room. Room 0 holds the start, and a room's parent has a lower number.
    rooms: Vec<u16>,
    parents: Vec<u16>,
    /// For each direction and live square, the room of the work if it holds a box, and if it does not.
    filled: [Vec<u16>; 2],
    empty: [Vec<(Square, u16)>; 2],
    /// Whether there is a backward bound. It needs one known square for the start.
    backward: bool,
}

impl Corridors {
    /// `None` if the floor has no bridge.
    fn new(terrain: &Terrain, bidirectional: bool) -> Option<Self> {
        let board = &terrain.board;
        let (rooms, parents) = rooms(board);
        // The room in which the player stands after any push onto a square, if there is just one.
        let mut entered = vec![None; board.live()];
        for push in board.pushes() {
            let (entry, room) = (&mut entered[board.target(push)], rooms[push.from]);
            *entry = Some(if entry.is_none_or(|other| other == room) { room } else { NOWHERE });
        }
        let enter = |square: Square| entered[square].unwrap_or(NOWHERE);
        let leave = |square: Square| rooms[square];
        let misplaced = |homes: &[Square], room: &dyn Fn(Square) -> u16| {
            board
                .live_squares()
                .map(
                    |square| {
                        if homes.binary_search(&square).is_ok() { NOWHERE } else { room(square) }
                    },
                )
                .collect()
        };
        let filled = [misplaced(board.goals(), &leave), misplaced(board.boxes(), &enter)];
        let needed = if board.has_spare_goals() { &[] } else { board.goals() };
        let empty = [
            needed.iter().map(|&goal| (goal, enter(goal))).collect(),
            board.boxes().iter().map(|&home| (home, leave(home))).collect(),
        ];
        let backward = bidirectional && terrain.symmetry.starts().len() == 1;
        (parents.len() > 1).then_some(Self { rooms, parents, filled, empty, backward })
    }

    /// The bound in `direction`. `marks` is scratch space.
    fn bound(
        &self,
        direction: SearchDirection,
        boxes: &[Square],
        has_box: impl Fn(Square) -> bool,
        player: Square,
        marks: &mut Vec<[u16; 2]>,
    ) -> u32 {
        if direction == Backward && !self.backward {
            return 0;
        }
        // For each room: the stops at or below it, and the bridges from the player to it.
        marks.clear();
        marks.resize(self.parents.len(), [0, NOWHERE]);
        let here = self.rooms[player];
        let last = if direction == Backward { 0 } else { here };
        let filled = boxes.iter().map(|&square| self.filled[direction][square]);
        let empty = self.empty[direction].iter().filter(|work| !has_box(work.0)).map(|work| work.1);
        let stops = filled.chain(empty).filter(|&room| room != NOWHERE).chain([here, last]);
        let total = stops.clone().map(|room| marks[room as usize][0] += 1).count() as u16;
        let mut bridges = 0;
        for room in (1..marks.len()).rev() {
            let below = marks[room][0];
            bridges += u32::from(below != 0 && below != total);
            marks[self.parents[room] as usize][0] += below;
        }
        let upward = std::iter::successors(Some(here), |&room| {
            (room != 0).then(|| self.parents[room as usize])
        });
        upward.zip(0..).for_each(|(room, far)| marks[room as usize][1] = far);
        if direction == Backward {
            return 2 * bridges - u32::from(marks[0][1]);
        }
        for room in 1..marks.len() {
            marks[room][1] = marks[room][1].min(marks[self.parents[room] as usize][1] + 1);
        }
        2 * bridges - stops.map(|room| u32::from(marks[room as usize][1])).max().unwrap_or(0)
    }
}

impl LowerBound for Corridors {
    const METRICS: &'static [Metric] = &[Metric::Moves];
    type Cursor<'a> = Crossings<'a>;

    /// It is slow to evaluate, so it is used only where corridors make up much of the floor. One box has too
    /// few states to need it.
    fn suits(terrain: &Terrain) -> bool {
        terrain.board.boxes().len() > 1
            && 2 * terrain.board.sides().bridges().len() >= terrain.board.floor()
    }

    fn build(inputs: Inputs) -> Option<Self> {
        Self::new(inputs.terrain, inputs.bidirectional)
    }

    /// Its few bytes for each square are within the program's share of the memory.
    fn bytes(&self) -> u64 {
        0
    }

    fn overhead(&self, terrain: &Terrain) -> Option<f64> {
        let steps = terrain.board.sides().bridges().len() + terrain.board.boxes().len();
        Some(0.3 + steps as f64 / 100.0)
    }

    fn cursor(&self) -> Crossings<'_> {
        Crossings { corridors: self, marks: Vec::new() }
    }
}

/// One thread's scratch space for counting the bridges.
pub struct Crossings<'a> {
    corridors: &'a Corridors,
    marks: Vec<[u16; 2]>,
}

impl Cursor for Crossings<'_> {
    #[inline(always)]
    fn at(&mut self, mover: &Mover, player: Square) -> Estimates {
        let has_box = |square| mover.has_box(square);
        let mut bound = |direction| {
            Cost::new(self.corridors.bound(
                direction,
                mover.boxes(),
                has_box,
                player,
                &mut self.marks,
            ))
        };
        [bound(Forward), bound(Backward)]
    }
}

/// Each square's room, and each room's parent.
fn rooms(board: &Board) -> (Vec<u16>, Vec<u16>) {
    let mut bridges: Vec<_> =
        board.sides().bridges().iter().map(|&(a, b)| (a.min(b), a.max(b))).collect();
    bridges.sort_unstable();
    let (mut rooms, mut parents) = (vec![NOWHERE; board.floor()], vec![0]);
    rooms[board.player()] = 0;
    let mut pending = vec![board.player()];
    while let Some(at) = pending.pop() {
        for next in board.around(at) {
            if rooms.get(next.index()) == Some(&NOWHERE) {
                rooms[next] = rooms[at];
                if bridges.binary_search(&(at.min(next), at.max(next))).is_ok() {
                    rooms[next] = parents.len() as u16;
                    parents.push(rooms[at]);
                }
                pending.push(next);
            }
        }
    }
    (rooms, parents)
}
