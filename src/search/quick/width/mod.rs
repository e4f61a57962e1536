//! The width search: single steps from both ends, on bitboards.
//!
//! It is best-first, but a state that shows nothing new waits far behind one that does, after
//! Lipovetzky and Geffner's best-first width search. Every state is expanded in the end, so a side
//! that runs dry has shown that there is no route.

mod agenda;
mod novelty;
mod pairing;
mod side;
mod states;
mod weights;

use serde::{Deserialize, Serialize};

use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::bits::Bits;
use crate::board::grid::{AnyGrid, Grid, with_grid};
use crate::board::layout::split;
use crate::board::{Board, Push, Square};
use crate::deadlock::Patterns;
use crate::table::{Full, Room};
use side::{Scratch, Side};
use states::{NONE, State, States};
pub use weights::Weights;

/// The states that one side expands in a turn.
const TURN: usize = 16;

/// Why the search cannot go on.
pub enum End {
    /// These two states, one of each side, are one step apart.
    Met(u32, u32),
    Dry,
    Full,
}

impl From<Full> for End {
    fn from(_: Full) -> Self {
        Self::Full
    }
}

#[derive(Serialize, Deserialize)]
pub struct WidthSearch {
    room: Room,
    states: States,
    sides: [Side; 2],
}

impl WidthSearch {
    /// The level must have a goal for each box, and no more.
    pub fn new(weights: Weights, memory: usize) -> Self {
        let sides = SearchDirection::BOTH.map(|direction| Side::new(direction, weights));
        Self { room: Room::new(memory), states: States::default(), sides }
    }

    /// Expands a few states, and adds the nanoseconds that this should take to `effort`.
    pub fn turn(
        &mut self,
        board: &Board,
        grid: &AnyGrid,
        patterns: Option<&[Patterns; 2]>,
        effort: &mut u64,
    ) -> Result<(), End> {
        let direction = SearchDirection::from(self.sides[1].load() < self.sides[0].load());
        with_grid!(grid, |grid| {
            if self.states.is_empty() {
                *effort += 20 * (board.floor() * board.boxes().len()) as u64;
                return Ok(self.plant(board, grid)?);
            }
            let Self { room, states, sides } = self;
            let (side, mut scratch) = (&mut sides[direction], Scratch::default());
            let patterns = patterns.map(|patterns| &patterns[direction]);
            let before = side.effort;
            let end = crate::cpu::tuned(
                #[inline(always)]
                || {
                    for _ in 0..TURN {
                        side.expand(grid, patterns, states, &mut scratch, room)?;
                    }
                    Ok(())
                },
            );
            *effort += side.effort - before;
            end
        })
    }

    /// Adds the start, and the finish with the player in each area next to a box.
    fn plant<const N: usize>(&mut self, board: &Board, grid: &Grid<N>) -> Result<(), Full> {
        for side in &mut self.sides {
            let (direction, boxes) = (side.direction, grid.targets(side.direction.opposite()));
            side.prepare(grid, &mut self.room)?;
            let mut players = match direction {
                Forward => Bits::only(grid.bit(board.player())),
                Backward => (grid.around(boxes) & grid.floor) - boxes,
            };
            while let Some(player) = players.first() {
                players -= grid.flood(Bits::only(player), grid.floor - boxes);
                let root = State { boxes, player, direction, parent: NONE };
                let id = self.states.add(states::hash(&boxes.0), root, &mut self.room)?;
                side.plant(id, &mut self.room)?;
            }
        }
        Ok(())
    }

    /// The number of the state with this key, if the side of `direction` has reached it.
    pub fn find(&self, grid: &AnyGrid, direction: SearchDirection, key: &[Square]) -> Option<u32> {
        fn find<const N: usize>(
            states: &States,
            grid: &Grid<N>,
            key: &[Square],
        ) -> Option<(u32, SearchDirection)> {
            let (boxes, player) = (grid.set(split(key).0), grid.bit(split(key).1));
            let is_near = |other| grid.flood(Bits::only(player), grid.floor - boxes).has(other);
            let id = states.find(states::hash(&boxes.0), boxes, is_near)?;
            Some((id, states.get::<N>(id).direction))
        }
        let (id, side) = with_grid!(grid, |grid| find(&self.states, grid, key))?;
        (side == direction).then_some(id)
    }

    /// The pushes from the start to the forward state among `ids`, and on from the backward one to
    /// the finish. If there are both, they are one push apart.
    pub fn pushes(&self, board: &Board, grid: &AnyGrid, ids: &[u32]) -> Vec<Push> {
        with_grid!(grid, |grid| {
            let mut paths = [Vec::new(), Vec::new()];
            for &id in ids {
                let parent = |state: &State<_>| {
                    (state.parent != NONE).then(|| self.states.get(state.parent))
                };
                for state in std::iter::successors(Some(self.states.get(id)), parent) {
                    paths[state.direction].push(state.boxes);
                }
            }
            paths[Forward].reverse();
            paths.concat().windows(2).map(|pair| grid.push(board, pair[0], pair[1])).collect()
        })
    }
}
