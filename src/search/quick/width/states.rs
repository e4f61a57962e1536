//! The states of all passes in one table, so that two directions meet as soon as they share one.

use serde::{Deserialize, Serialize};

use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::bits::{Bit, Bits};
use crate::board::grid::Grid;
use crate::board::{Board, Push};
use crate::deadlock::on_grid::count_areas;
use crate::table::snapshot::reserved;
use crate::table::{Full, Room, Table};

/// The parent of a root.
pub const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct State<const N: usize> {
    pub boxes: Bits<N>,
    /// Where the player can walk.
    pub area: Bits<N>,
}

impl<const N: usize> State<N> {
    #[inline(always)]
    pub fn new(grid: &Grid<N>, boxes: Bits<N>, player: Bit) -> Self {
        Self { boxes, area: grid.flood(Bits::only(player), grid.floor - boxes) }
    }

    /// The state that a search in `direction` begins with, if the player is on `player`.
    #[inline(always)]
    pub fn root(grid: &Grid<N>, direction: SearchDirection, player: Bit) -> Self {
        Self::new(grid, grid.targets(direction.opposite()), player)
    }

    /// How many areas are shut off from the player, up to 15.
    #[inline(always)]
    pub fn shut(self, grid: &Grid<N>) -> u8 {
        count_areas(grid, grid.floor - self.boxes - self.area).min(15) as u8
    }

    #[inline(always)]
    pub fn after(self, grid: &Grid<N>, direction: SearchDirection, step: Step) -> Self {
        let to = grid.next(step.from, step.way.into());
        let boxes = self.boxes ^ Bits::only(step.from) ^ Bits::only(to);
        let player = if direction == Forward { step.from } else { grid.next(to, step.way.into()) };
        // Unless the box has come into the player's area, that area has only grown.
        let seeds = if self.area.has(to) { Bits::EMPTY } else { self.area };
        Self { boxes, area: grid.flood(seeds | Bits::only(player), grid.floor - boxes) }
    }
}

/// A push or a pull. The step to a root has the player's square, and no way.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Step {
    pub from: Bit,
    pub way: u8,
}

/// The start, or the finish with the player in each area next to a box.
pub fn roots<const N: usize>(
    board: &Board,
    grid: &Grid<N>,
    direction: SearchDirection,
) -> Vec<Step> {
    let goals = grid.targets(Forward);
    let mut players = match direction {
        Forward => Bits::only(grid.bit(board.player())),
        Backward => (grid.around(goals) & grid.floor) - goals,
    };
    let next = || {
        let from = players.first()?;
        players -= State::root(grid, direction, from).area;
        Some(Step { from, way: 0 })
    };
    std::iter::from_fn(next).collect()
}

/// How the last pass to reach a state came there.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Node {
    pub direction: SearchDirection,
    /// The number of that pass, from 1.
    pub pass: u32,
    pub parent: u32,
    pub step: Step,
    /// The areas that are shut off from the player.
    pub shut: u8,
    /// Where its pairing starts among those of the pass.
    pub pairing: u32,
    /// The score after the last gain on the way here, and the far steps since then.
    pub gain: i32,
    pub jumps: u16,
}

impl Node {
    pub fn root(direction: SearchDirection, step: Step) -> Self {
        let (pass, parent, gain) = (0, NONE, i32::MAX);
        Self { direction, pass, parent, step, shut: 0, pairing: 0, gain, jumps: 0 }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct States {
    room: Room,
    keys: Table<u64>,
    #[serde(with = "reserved")]
    pub nodes: Vec<Node>,
    /// Whether a state has found no room.
    pub is_full: bool,
}

impl States {
    /// It holds the roots of both directions, so no pass overlooks the end that it is bound for.
    pub fn new<const N: usize>(board: &Board, grid: &Grid<N>, memory: usize) -> Result<Self, Full> {
        let mut states = Self { room: Room::new(memory), ..Self::default() };
        for direction in SearchDirection::BOTH {
            for step in roots(board, grid, direction) {
                let root = State::root(grid, direction, step.from);
                let shut = root.shut(grid);
                states.put(root, Node { shut, ..Node::root(direction, step) })?;
            }
        }
        Ok(states)
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    #[inline(always)]
    pub fn get<const N: usize>(&self, id: u32) -> State<N> {
        let key = self.keys.key(id);
        State { boxes: Bits::read(key), area: Bits::read(&key[N..]) }
    }

    #[inline(always)]
    pub fn find<const N: usize>(&self, state: State<N>) -> Option<u32> {
        self.keys.find([state.boxes.0, state.area.0].as_flattened())
    }

    /// Adds a state that is not there yet.
    #[inline(always)]
    pub fn put<const N: usize>(&mut self, state: State<N>, node: Node) -> Result<u32, Full> {
        let key = [state.boxes.0, state.area.0];
        let added = self
            .room
            .reserve(&mut self.nodes, 1)
            .and_then(|()| self.keys.add(key.as_flattened(), &mut self.room));
        let (id, _) = added.inspect_err(|_| self.is_full = true)?;
        self.nodes.push(node);
        Ok(id)
    }

    /// The states from a root to `id`.
    pub fn path(&self, id: u32) -> Vec<u32> {
        let ids = std::iter::successors(Some(id), |&id| Some(self.nodes.get(id as usize)?.parent));
        let mut path = Vec::from_iter(ids.take_while(|&id| id != NONE));
        path.reverse();
        path
    }

    /// The pushes from the start to a state or, for a backward one, from it to the finish.
    pub fn pushes<const N: usize>(&self, grid: &Grid<N>, id: u32) -> Vec<Push> {
        let direction = self.nodes[id as usize].direction;
        let steps = self.path(id).into_iter().skip(1).map(|id| self.nodes[id as usize].step);
        let pushes = steps.map(|step| grid.push_of(direction, step.from, step.way.into()));
        if direction == Forward { pushes.collect() } else { pushes.rev().collect() }
    }
}
