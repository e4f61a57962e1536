//! Random levels, and an exhaustive move-by-move search that shares no code with the solver.

pub mod shapes;

use std::collections::{HashMap, VecDeque};
use std::path::Path;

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

/// A small level. Most can be solved; some have spare goals, and some are symmetric.
pub fn random_level(seed: u64) -> Level {
    let mut rng = fastrand::Rng::with_seed(seed);
    if seed % 13 == 12 {
        return crowded_level(&mut rng);
    }
    let small = |level: &Level| {
        let floor = level.tiles().positions().filter(|&at| level.tiles()[at] != Tile::Wall).count();
        crate::board::binomial(floor, level.boxes().len()) * floor as u64 <= 60_000
    };
    std::iter::repeat_with(|| any_level(seed, &mut rng)).find(small).unwrap()
}

fn any_level(seed: u64, rng: &mut fastrand::Rng) -> Level {
    let (width, height) = (rng.usize(3..=7), rng.usize(3..=5));
    let form = rng.u8(..12);
    let twins = |(x, y): Position| match form {
        0 => vec![(x, y), (width - 1 - x, y)],
        1 => vec![(x, y), (width - 1 - x, height - 1 - y)],
        2 => vec![(x, y), (width - 1 - x, y), (x, height - 1 - y), (width - 1 - x, height - 1 - y)],
        3..=6 if width == height => vec![(x, y), (y, x)],
        _ => vec![(x, y)],
    };
    let mut tiles = Grid::new(width, height, Tile::Floor);
    let mut squares: Vec<_> = tiles.positions().collect();
    rng.shuffle(&mut squares);
    let player = squares.pop().unwrap();
    let mut pick = |count: usize, from: &mut Vec<Position>| {
        let mut picked = Vec::new();
        while picked.len() < count && !from.is_empty() {
            let mut family = twins(from.swap_remove(rng.usize(..from.len())));
            family.retain(|at| *at != player && !picked.contains(at));
            from.retain(|at| !family.contains(at));
            picked.extend(family);
            picked.sort_by_key(|&(x, y)| (y, x));
            picked.dedup();
        }
        picked
    };
    pick(seed as usize % 7 * width * height / 24, &mut squares)
        .into_iter()
        .for_each(|at| tiles[at] = Tile::Wall);
    let mut inner = squares.clone();
    inner.retain(|&(x, y)| (1..width - 1).contains(&x) && (1..height - 1).contains(&y));
    let boxes = pick(1 + seed as usize % 4, &mut inner);
    let goals = pick(boxes.len() + [0, 0, 0, 1, 4][seed as usize % 5], &mut squares);
    goals.iter().for_each(|&at| tiles[at] = Tile::Goal);
    if form >= 7 {
        let boxes = goals.into_iter().take(boxes.len()).collect();
        return pulled_off(tiles, boxes, player, rng);
    }
    Level::from_parts(tiles, boxes, vec![player], None, true)
}

/// Enough boxes for the largest tables, on a floor that can still be searched.
fn crowded_level(rng: &mut fastrand::Rng) -> Level {
    let mut tiles = Grid::new(5, 4, Tile::Floor);
    let mut squares: Vec<_> = tiles.positions().collect();
    rng.shuffle(&mut squares);
    squares.drain(..2).for_each(|at| tiles[at] = Tile::Wall);
    let goals = squares[1..rng.usize(6..=7)].to_vec();
    goals.iter().for_each(|&at| tiles[at] = Tile::Goal);
    pulled_off(tiles, goals, squares[0], rng)
}

/// Pulls the boxes off their goals, so that there is a route.
fn pulled_off(
    tiles: Grid<Tile>,
    mut boxes: Vec<Position>,
    mut player: Position,
    rng: &mut fastrand::Rng,
) -> Level {
    for _ in 0..300 {
        let way = WAYS[rng.usize(..4)];
        let Some(to) = floor(&tiles, player, way).filter(|to| !boxes.contains(to)) else {
            continue;
        };
        let behind = floor(&tiles, player, (-way.0, -way.1));
        boxes
            .iter_mut()
            .filter(|at| Some(**at) == behind)
            .take(rng.usize(..2))
            .for_each(|at| *at = player);
        player = to;
    }
    boxes.sort_by_key(|&(x, y)| (y, x));
    Level::from_parts(tiles, boxes, vec![player], None, true)
}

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
        let tiles = level.tiles();
        let mut start = (level.player().unwrap(), level.boxes().to_vec());
        start.1.sort_unstable();
        let mut numbers = HashMap::from([(start.clone(), 0)]);
        let mut space = Self { states: vec![start], moves: Vec::new(), solved: Vec::new() };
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
