//! Random levels, and an exhaustive move-by-move search that shares no code with the solver.

mod levels;
pub mod routes;
pub mod shapes;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::path::Path;

pub use levels::{Drawn, for_all, levels, random_level};

use ahash::AHashMap;

use crate::level::{Grid, Level, Position, Tile};
use crate::store::{Budget, Disk};

/// A store so small that a few dozen keys spill, merge and overflow a duplicate table.
pub const TINY: Budget =
    Budget { workers: 1, chunk: 8, buffers: 1024, runs: 512, lists: 1 << 20, chains: 2 };

/// The real file system, without the wait for syncs.
pub struct Unsynced;

impl Disk for Unsynced {
    fn sync(&self, _: &Path) -> std::io::Result<()> {
        Ok(())
    }

    fn sync_names(&self, _: &Path) -> std::io::Result<()> {
        Ok(())
    }
}

/// The player and the sorted boxes.
pub type State = (Position, Vec<Position>);

const WAYS: [(isize, isize); 4] = [(0, -1), (0, 1), (-1, 0), (1, 0)];

fn floor(tiles: &Grid<Tile>, (x, y): Position, way: (isize, isize)) -> Option<Position> {
    let to = (x.checked_add_signed(way.0)?, y.checked_add_signed(way.1)?);
    (*tiles.get(to)? != Tile::Wall).then_some(to)
}

/// Every state that a level can reach, and every move between them. State 0 is the start.
pub struct Space {
    pub states: Vec<State>,
    /// From, to, and whether it pushes.
    pub moves: Vec<(usize, usize, bool)>,
    pub solved: Vec<usize>,
}

impl Space {
    pub fn of(level: &Level) -> Self {
        Self::from(level.tiles(), [(level.player().unwrap(), level.boxes().to_vec())])
    }

    /// The same for several starts, which differ.
    pub fn from(tiles: &Grid<Tile>, starts: impl IntoIterator<Item = State>) -> Self {
        let mut states = Vec::from_iter(starts);
        states.iter_mut().for_each(|state| state.1.sort_unstable());
        let mut numbers = AHashMap::<_, _>::from_iter(states.iter().cloned().zip(0..));
        let mut space = Self { states, moves: Vec::new(), solved: Vec::new() };
        let mut from = 0;
        while let Some((player, boxes)) = space.states.get(from).cloned() {
            if boxes.iter().all(|&at| tiles[at] == Tile::Goal) {
                space.solved.push(from);
            }
            for way in WAYS {
                let Some(next) = floor(tiles, player, way) else { continue };
                let mut after = boxes.clone();
                if let Some(at) = boxes.iter().position(|&at| at == next) {
                    let Some(beyond) = floor(tiles, next, way).filter(|at| !boxes.contains(at))
                    else {
                        continue;
                    };
                    after[at] = beyond;
                    after.sort_unstable();
                }
                let to = *numbers.entry((next, after)).or_insert_with_key(|state| {
                    space.states.push(state.clone());
                    space.states.len() - 1
                });
                space.moves.push((from, to, boxes.contains(&next)));
            }
            from += 1;
        }
        space
    }

    /// One of its states, as a level of its own.
    pub fn position(&self, level: &Level, state: usize) -> Level {
        let (player, mut boxes) = self.states[state].clone();
        boxes.sort_by_key(|&(x, y)| (y, x));
        Level::from_parts(level.tiles().clone(), boxes, vec![player], None, true)
    }

    /// A least route, in `udlr`, if a walk and a push cost these pairs. A pair's first part counts first.
    pub fn least_route(&self, walk: [usize; 2], push: [usize; 2]) -> Option<String> {
        let mut parents = vec![None; self.states.len()];
        let mut pending = BinaryHeap::from([Reverse(([0, 0], 0, 0))]);
        while let Some(Reverse((cost, state, parent))) = pending.pop() {
            if parents[state].is_some() {
                continue;
            }
            parents[state] = Some(parent);
            if self.solved.binary_search(&state).is_ok() {
                let back = std::iter::successors(Some(state), |&at| parents[at].filter(|_| at > 0));
                let path = Vec::from_iter(back.map(|at| self.states[at].0));
                let letter = |step: &[Position]| {
                    let way = |&(x, y): &(isize, isize)| {
                        step[0]
                            == (step[1].0.wrapping_add_signed(x), step[1].1.wrapping_add_signed(y))
                    };
                    char::from(b"udlr"[WAYS.iter().position(way).unwrap()])
                };
                return Some(path.windows(2).rev().map(letter).collect());
            }
            let own = &self.moves[self.moves.partition_point(|step| step.0 < state)..];
            for &(_, to, pushes) in own.iter().take_while(|step| step.0 == state) {
                let step = if pushes { push } else { walk };
                pending.push(Reverse(([cost[0] + step[0], cost[1] + step[1]], to, state)));
            }
        }
        None
    }

    /// For each state, the least cost of finishing, in moves or else in pushes.
    pub fn costs_to_finish(&self, count_walks: bool) -> Vec<Option<u32>> {
        let mut incoming = vec![Vec::new(); self.states.len()];
        for &(from, to, push) in &self.moves {
            incoming[to].push((from, u32::from(push || count_walks)));
        }
        let mut costs = vec![None; self.states.len()];
        let mut pending: VecDeque<_> = self.solved.iter().map(|&state| (state, 0)).collect();
        while let Some((state, cost)) = pending.pop_front() {
            if costs[state].is_none() {
                costs[state] = Some(cost);
                for &(from, step) in &incoming[state] {
                    if step == 0 {
                        pending.push_front((from, cost))
                    } else {
                        pending.push_back((from, cost + 1))
                    }
                }
            }
        }
        costs
    }
}
