//! The width search: short *passes* of single steps, from each end in turn, on bitboards.
//!
//! Each pass is drawn to where the other end's passes have been, until two of them share a state. A pass
//! plays every step in the end, so one that runs dry has shown that there is no route.

mod novelty;
mod pairing;
mod pass;
mod states;
#[cfg(test)]
mod tests;
mod trails;
mod weights;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::grid::{AnyGrid, Grid, with_grid};
use crate::board::layout::split;
use crate::board::{Board, Push, Square};
use crate::deadlock::Patterns;
use crate::table::Full;
use pass::{Pass, Scene};
use states::{State, States, Step};
use trails::Trails;
use weights::Weights;

/// The entries that a pass takes from its agenda in a turn.
const TURN: u64 = 32;
/// The expansions of a shortest pass. Half as many passes are twice as long, and so on.
const SHORTEST_PASS: u64 = 3000;
/// A pass's best path leaves this share of its trail.
const PATH_SHARE: f32 = 0.3;

/// Why the search cannot go on.
pub enum End {
    Route(Vec<Push>),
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
    memory: usize,
    seed: u64,
    pub shortest_pass: u64,
    states: States,
    trails: Trails,
    pass: Option<Pass>,
    /// How many passes have begun.
    pub passes: u32,
    /// For each direction, the steps to the best state of its last pass.
    best: [Vec<Step>; 2],
}

impl WidthSearch {
    /// The level must have a goal for each box, and no more.
    pub fn new(seed: u64, memory: usize) -> Self {
        let (states, trails, best) = Default::default();
        Self {
            memory,
            seed,
            shortest_pass: SHORTEST_PASS,
            states,
            trails,
            pass: None,
            passes: 0,
            best,
        }
    }

    /// Expands a few states, and adds the nanoseconds that this should take to `effort`. It is
    /// [`Full`](End::Full) only if no pass can begin.
    pub fn turn(
        &mut self,
        board: &Board,
        grid: &AnyGrid,
        patterns: Option<&[Patterns; 2]>,
        effort: &mut u64,
    ) -> Result<(), End> {
        with_grid!(grid, |grid| {
            let Self { states, trails, pass: Some(pass), .. } = self else {
                *effort += 3000 + 12 * (board.floor() * board.boxes().len()) as u64;
                return Ok(self.begin(board, grid)?);
            };
            let patterns = patterns.map(|patterns| &patterns[pass.direction]);
            let scene = &mut Scene { grid, patterns, states, trails, effort, squares: Vec::new() };
            let end = crate::cpu::tuned(
                #[inline(always)]
                || {
                    for _ in 0..pass.left.min(TURN) {
                        pass.advance(scene)?;
                    }
                    Ok(())
                },
            );
            match end {
                Ok(()) if pass.left > 0 => {}
                Ok(()) | Err(End::Full) => *effort += self.finish(board, grid),
                Err(end) => return Err(end),
            }
            Ok(())
        })
    }

    /// Most passes first go some of the way that the last of their direction found best.
    fn begin<const N: usize>(&mut self, board: &Board, grid: &Grid<N>) -> Result<(), Full> {
        if self.states.is_empty() {
            self.states = States::new(board, grid, self.memory / 2)?;
        }
        let direction = SearchDirection::from(self.passes % 2 == 1);
        let length = self.shortest_pass << (self.passes / 2 + 1).trailing_zeros();
        self.passes += 1;
        let mut rng = Rng::with_seed(self.seed ^ u64::from(self.passes));
        let mut guide = std::mem::take(&mut self.best[direction]);
        guide.truncate([0, rng.usize(..=guide.len()), usize::MAX][rng.usize(..3)]);
        let weights = Weights::by_lot(&mut rng);
        let pass = Pass::new(grid, direction, self.passes, weights, self.memory / 3)?;
        self.pass = Some(pass.plant(states::roots(board, grid, direction), guide, length)?);
        Ok(())
    }

    /// Lays the pass's trail, and returns the effort of that. The trails outlast a full memory.
    fn finish<const N: usize>(&mut self, board: &Board, grid: &Grid<N>) -> u64 {
        let Pass { direction, samples, best, .. } = self.pass.take().expect("a pass is in hand");
        let mut effort = 0;
        if self.passes == 1 {
            self.trails = Trails::new(board, grid, self.memory / 6, &mut Rng::with_seed(self.seed));
            effort += 100_000 + 30 * (self.trails.windows() * board.floor()) as u64;
        }
        let path = self.states.path(best.1);
        let visits = (pass::SAMPLING * samples.len()) as f32;
        for (states, visits) in [(&samples, visits), (&path, PATH_SHARE * visits)] {
            for &state in states {
                self.trails.go_to(self.states.get::<N>(state).boxes);
                self.trails.visit(direction, visits / states.len() as f32);
            }
            effort += (states.len() * (100 + 5 * self.trails.windows())) as u64;
        }
        self.best[direction] =
            path.iter().map(|&state| self.states.nodes[state as usize].step).collect();
        if self.states.is_full {
            self.states = States::default();
        }
        effort
    }

    /// The rest of a route through the state with this key, if a pass in `direction` has reached it.
    pub fn half(
        &self,
        grid: &AnyGrid,
        direction: SearchDirection,
        key: &[Square],
    ) -> Option<Vec<Push>> {
        with_grid!(grid, |grid| {
            let (boxes, player) = split(key);
            let state = self.states.find(State::new(grid, grid.set(boxes), grid.bit(player)))?;
            let is_wanted = self.states.nodes[state as usize].direction == direction;
            is_wanted.then(|| self.states.pushes(grid, state))
        })
    }
}

/// Joins the halves of a route, the first of which was found in `direction`.
pub fn join(direction: SearchDirection, own: Vec<Push>, other: Vec<Push>) -> Vec<Push> {
    match direction {
        Forward => [own, other].concat(),
        Backward => [other, own].concat(),
    }
}
