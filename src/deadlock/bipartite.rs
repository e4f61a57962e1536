//! Bipartite deadlocks: boxes that cannot each have a goal of their own.
//!
//! A frozen box never moves again, so it is a wall to the others. A box can reach a goal in play
//! only if it can when alone with those walls. If the boxes cannot be matched with distinct goals
//! that they reach in that way, the position is dead.

use serde::{Deserialize, Serialize};

use super::Freeze;
use crate::board::SearchDirection::Backward;
use crate::board::layout::Layout;
use crate::board::macro_move::MoveGenerator;
use crate::board::{Board, Square};
use crate::table::snapshot::reserved;
use crate::table::{Full, Room, Table};

/// A set of goals, by their index. On a level with more, only frozen boxes are looked for.
type Goals = u64;

/// Matches boxes with goals. It remembers the reach of a box for each set of frozen boxes.
pub struct BipartiteDeadlocks {
    freeze: Freeze,
    pub reaches: Reaches,
    wishes: Vec<Goals>,
    pub effort: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Reaches {
    memory: usize,
    room: Room,
    known: Table,
    /// For each known set, live square and side of the player: the goals within reach.
    #[serde(with = "reserved")]
    goals: Vec<[Goals; 4]>,
}

impl BipartiteDeadlocks {
    pub fn new(board: &Board, memory: usize) -> Self {
        Self {
            freeze: Freeze::new(board),
            reaches: Reaches::new(memory),
            wishes: Vec::new(),
            effort: 0,
        }
    }

    /// Whether the position is proved dead. It changes the generator's boxes.
    pub fn is_dead(&mut self, layout: &Layout, generator: &mut MoveGenerator) -> bool {
        let board = layout.board;
        self.effort += 15 * layout.boxes().len() as u64;
        let frozen = self.freeze.frozen(board, layout.boxes());
        if frozen.iter().any(|&square| !board.is_goal(square)) {
            return true;
        }
        if board.goals().len() > Goals::BITS as usize {
            return false;
        }
        let Ok(first) = self.reaches.learn(board, frozen, generator) else {
            self.reaches = Reaches::new(self.reaches.memory);
            return false;
        };
        self.wishes.clear();
        for &square in layout.boxes().iter().filter(|at| frozen.binary_search(at).is_err()) {
            let reach = self.reaches.goals[first + square.index()];
            self.wishes.push(match layout.sides(square) {
                0 => reach.into_iter().fold(0, |all, goals| all | goals),
                sides => reach[sides.trailing_zeros() as usize],
            });
        }
        self.effort += 15 * layout.boxes().len() as u64;
        let (mut owners, mut taken) = ([0; Goals::BITS as usize], 0);
        !(0..self.wishes.len()).all(|at| self.seat(at, &mut owners, &mut taken, &mut 0))
    }

    /// Finds the box a goal, moving others on if need be.
    fn seat(&self, at: usize, owners: &mut [u8], taken: &mut Goals, tried: &mut Goals) -> bool {
        loop {
            let (free, untried) = (self.wishes[at] & !*taken, self.wishes[at] & !*tried);
            if untried == 0 {
                return false;
            }
            let goal = if free != 0 { free } else { untried }.trailing_zeros() as usize;
            *tried |= 1 << goal;
            if free != 0 || self.seat(owners[goal].into(), owners, taken, tried) {
                *taken |= 1 << goal;
                owners[goal] = at as u8;
                return true;
            }
        }
    }
}

impl Reaches {
    fn new(memory: usize) -> Self {
        Self { memory, room: Room::new(memory), known: Table::default(), goals: Vec::new() }
    }

    /// Where the table for these frozen boxes starts.
    fn learn(
        &mut self,
        board: &Board,
        frozen: &[Square],
        generator: &mut MoveGenerator,
    ) -> Result<usize, Full> {
        let (id, is_new) = self.known.add(frozen, &mut self.room)?;
        let first = id as usize * board.live();
        if is_new {
            self.room.reserve(&mut self.goals, board.live())?;
            self.goals.resize(first + board.live(), [0; 4]);
            let reach = &mut self.goals[first..];
            generator.barriers.load(frozen);
            for (index, &goal) in board.goals().iter().enumerate() {
                if frozen.binary_search(&goal).is_ok() {
                    continue;
                }
                reach[goal].iter_mut().for_each(|goals| *goals |= 1 << index);
                for stop in generator.spread(Backward, &[goal], 15) {
                    for (side, goals) in reach[stop.square].iter_mut().enumerate() {
                        *goals |= Goals::from(stop.sides >> side & 1) << index;
                    }
                }
            }
        }
        Ok(first)
    }
}
