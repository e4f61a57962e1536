//! Dijkstra's search from both ends, in memory, for small cramped levels.
//!
//! There the bounds prune little, and a state costs several times less without them and the buckets.
//! It comes before the engine, and goes on only while few of its states are open. `docs/proof.md` has
//! the argument.

mod graph;
mod labels;
mod search;
#[cfg(test)]
mod tests;

use super::{Findings, SideSearch, Start, Turn};
use crate::board::grid::{AnyGrid, Grid};
use crate::board::{Board, Terrain, binomial};
use crate::build_limits::{BuildLimits, GoOn};
use crate::deadlock::{Patterns, find_patterns, search_bytes};
use graph::Graph;
use labels::Label;
use search::Search;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// It works in *stages*. Each doubles the states expanded, from the first of these to the second.
const FIRST_STAGE: u64 = 1 << 8;
const LAST_STAGE: u64 = 1 << 23;
/// The stage after which its bound is compared with the engine's.
const LONG_STAGE: u64 = 1 << 15;
/// It gives up if more than `OPEN × expanded^NARROWING` states are open after a stage. A search that
/// is within reach has an ever smaller share of them open.
const OPEN: f64 = 40.0;
const NARROWING: f64 = 0.65;
/// It also gives up if its bound is under this share of the engine's first one after `LONG_STAGE`. The
/// boxes then have far to go, which the engine's bounds know and this search must find out.
const LEAST_SHARE: f64 = 0.6;
/// Patterns are sought in the stage that has this many states for each set of their boxes.
const PATIENCE: u64 = 3;
/// With so few boxes the potential is soon nearly exact, and wins unless the level has few states.
const FEW_BOXES: usize = Patterns::MAX_SIZE + 1;
const FEW_STATES: u64 = 10_000_000;
/// The most states between two checks for a halt.
const BETWEEN_CHECKS: u64 = 1 << 15;
/// The effort of one state, beside what its boxes add.
const STATE_EFFORT: u64 = 150;

fn suits(board: &Board) -> bool {
    let (live, boxes) = (board.live(), board.boxes().len());
    live <= Label::MOST_SQUARES
        && !board.has_spare_goals()
        && (boxes > FEW_BOXES || binomial(live, boxes) * live as u64 <= FEW_STATES)
}

/// It keeps no checkpoint, so it begins again in each run. It gives up if an attempt got not much
/// further than the one before, so runs that are all too short for it still get somewhere.
#[derive(Default, Serialize, Deserialize)]
struct Attempts {
    is_over: bool,
    /// The states of the last two, the later first.
    expanded: [Option<u64>; 2],
}

pub fn start<'a>(start: Start<'a, '_>) -> Option<Box<dyn SideSearch + 'a>> {
    let Attempts { is_over, expanded: [last, before] } = start.recall();
    let is_stalled = last.zip(before).is_some_and(|(last, before)| last <= before + before / 4);
    if is_over || is_stalled || !suits(&start.terrain.board) {
        return None;
    }
    // A larger grid with so few live squares is mostly dead floor, and each state would be slow.
    match start.geometry().grid.as_ref()? {
        AnyGrid::Small(grid) => Some(attempt(start, grid, last)),
        AnyGrid::Medium(grid) => Some(attempt(start, grid, last)),
        AnyGrid::Large(grid) => Some(attempt(start, grid, last)),
        AnyGrid::Huge(_) => None,
    }
}

fn attempt<'a, const N: usize>(
    start: Start<'a, '_>,
    grid: &'a Grid<N>,
    last: Option<u64>,
) -> Box<dyn SideSearch + 'a> {
    let graph = Graph::new(start.terrain, grid, start.objective.has_second());
    Box::new(Attempt {
        terrain: start.terrain,
        go_on: start.go_on,
        // It can touch every byte that it counts, so the threads' stacks and heaps need a margin.
        memory: (start.memory / 8 * 7).saturating_sub(1 << 20),
        search: Search::new(graph.counting(start.counts_routes)),
        counts_routes: start.counts_routes,
        stage: FIRST_STAGE,
        pattern_size: 1,
        last,
        is_over: false,
    })
}

struct Attempt<'a, const N: usize> {
    terrain: &'a Terrain,
    go_on: GoOn<'a>,
    memory: usize,
    search: Search<'a, N>,
    counts_routes: bool,
    /// The states that will have been expanded when this stage ends.
    stage: u64,
    /// The most boxes in a pattern.
    pattern_size: usize,
    /// The states of the attempt before.
    last: Option<u64>,
    is_over: bool,
}

impl<const N: usize> SideSearch for Attempt<'_, N> {
    fn advance(&mut self, turn: &Turn) -> Findings {
        let (before, mut found) = (self.search.expanded(), Findings::default());
        let each = STATE_EFFORT + 50 * self.terrain.board.boxes().len() as u64;
        let until = before + turn.effort.div_ceil(each);
        while self.search.expanded() < until && !self.is_over && (self.go_on)() {
            found.effort += self.grow_patterns();
            let pause = self.stage.min(until).min(self.search.expanded() + BETWEEN_CHECKS);
            let outcome = self.search.run(pause, self.memory);
            (found.settles_ties, self.is_over) = (outcome == Ok(true), outcome != Ok(false));
            if !self.is_over && self.search.expanded() >= self.stage {
                self.is_over = self.is_hopeless(turn);
                self.stage *= 2;
            }
        }
        found.route = self.search.route();
        found.at_least =
            if found.settles_ties { self.search.best_cost() } else { self.search.bound() };
        (found.expanded, found.stored) = (self.search.expanded() - before, self.search.stored());
        if found.settles_ties && self.counts_routes {
            found.optimal_routes = self.search.count_routes(self.memory, self.go_on);
            found.settles_ties = found.optimal_routes.is_some();
        }
        Findings { effort: found.effort + each * found.expanded, is_over: self.is_over, ..found }
    }

    fn memo(&self) -> Value {
        let expanded = [Some(self.search.expanded()), self.last];
        serde_json::json!(Attempts { is_over: self.is_over, expanded })
    }
}

impl<const N: usize> Attempt<'_, N> {
    /// Whether to leave the level to the engine, now that a stage has ended.
    fn is_hopeless(&self, turn: &Turn) -> bool {
        let is_behind = |first| f64::from(self.search.bound()) < LEAST_SHARE * f64::from(first);
        self.search.open() as f64 > OPEN * (self.stage as f64).powf(NARROWING)
            || self.stage == LONG_STAGE && turn.bounds.of_start().is_none_or(is_behind)
            || self.stage == LAST_STAGE
    }

    /// Finds larger patterns, if this stage has earned them and they fit. Returns the effort.
    fn grow_patterns(&mut self) -> u64 {
        let board = &self.terrain.board;
        let mut sizes = self.pattern_size + 1..=Patterns::MAX_SIZE.min(board.boxes().len() - 1);
        let is_due = |&size: &usize| PATIENCE * binomial(board.live(), size) <= self.stage;
        let Some(size) = sizes.rfind(is_due) else { return 0 };
        let (room, memory) = (Patterns::room(board, size), self.memory as u64);
        let fits = self.search.bytes() as u64 + room + search_bytes(board, size) <= memory;
        let limits = BuildLimits::alone(memory, self.go_on);
        let Some(patterns) =
            fits.then(|| find_patterns(self.terrain, size, room as usize, limits)).flatten()
        else {
            return 0;
        };
        self.search.set_patterns(patterns);
        self.pattern_size = size;
        STATE_EFFORT * binomial(board.live(), size)
    }
}
