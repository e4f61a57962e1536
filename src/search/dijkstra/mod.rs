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
mod turn;

pub use turn::Turn;

use crate::board::grid::{AnyGrid, with_grid};
use crate::board::{Board, binomial};
use crate::bound::first_bound;
use crate::build_limits::BuildLimits;
use crate::deadlock::{Patterns, find_patterns, search_bytes};
use crate::engine::Problem;
use crate::engine::setup::EASY_MEMORY;
use crate::flow::{Flow, Proof};
use crate::record::Record;
use crate::record::report::Progress;
use graph::Graph;
use labels::Label;
use search::Search;

/// It works in *stages*. Each doubles the states expanded, from the first of these to the second.
const FIRST_STAGE: u64 = 1 << 8;
const LAST_STAGE: u64 = 1 << 23;
/// The stage from which it pays to start threads, and to show the progress.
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
/// With so few boxes the pattern database is nearly exact, and wins unless the level has few states.
const FEW_BOXES: usize = Patterns::MAX_SIZE + 1;
const FEW_STATES: u64 = 10_000_000;
/// The states between two looks at the clock.
const SLICE: u64 = 2048;

fn suits(board: &Board) -> bool {
    let (live, boxes) = (board.live(), board.boxes().len());
    live <= Label::MOST_SQUARES
        && !board.has_spare_goals()
        && (boxes > FEW_BOXES || binomial(live, boxes) * live as u64 <= FEW_STATES)
}

/// Tries a level that suits it, unless the engine has begun. It keeps no checkpoint. After a halt it
/// returns `Incomplete`, and leaves it to the engine to save the record.
pub fn attempt(
    problem: Problem,
    record: &mut Record,
    progress: &mut dyn FnMut(&Progress),
) -> Flow<Proof> {
    let Problem { terrain, setup, control, .. } = problem;
    let is_first = record.dijkstra.is_due() && record.scheduler.work() == 0;
    let is_allowed = setup.dijkstra && !record.plain && control.ranks().is_alone();
    let is_wanted = is_first && is_allowed && suits(&terrain.board);
    let Some(grid) = is_wanted.then(|| AnyGrid::new(&terrain.board)).flatten() else {
        return Ok(Proof::Incomplete);
    };
    let (began, before) = (control.elapsed(), record.states_expanded);
    let proof = with_grid!(&grid, |grid| {
        let search = Search::new(Graph::new(terrain, grid, record.objective.has_second()));
        Attempt { problem, record, search, stage: FIRST_STAGE, pattern_size: 1 }.run(progress)
    })?;
    let states = record.states_expanded - before;
    record.dijkstra.note_attempt(states, control.elapsed() - began, control.check().is_err());
    if proof == Proof::Incomplete && states >= LONG_STAGE {
        crate::cpu::trim_heap();
    }
    Ok(proof)
}

struct Attempt<'a, const N: usize> {
    problem: Problem<'a>,
    record: &'a mut Record,
    search: Search<'a, N>,
    /// The states that will have been expanded when this stage ends.
    stage: u64,
    /// The most boxes in a pattern.
    pattern_size: usize,
}

impl<const N: usize> Attempt<'_, N> {
    fn run(mut self, progress: &mut dyn FnMut(&Progress)) -> Flow<Proof> {
        let Problem { setup, control, .. } = self.problem;
        let mut proof =
            self.stages(if setup.easy_only { LAST_STAGE } else { LONG_STAGE }, false)?;
        if proof.is_none() {
            let rest = || self.stages(LAST_STAGE, setup.threads > 1);
            proof = control.supervise(setup.threads, progress, rest)??;
        }
        self.offer_route();
        if proof == Some(Proof::Complete) {
            return Ok(Proof::Complete);
        }
        self.record.raise(self.search.bound(), control);
        self.record.states_stored = 0;
        Ok(Proof::Incomplete)
    }

    fn offer_route(&mut self) {
        let Problem { level, terrain, .. } = self.problem;
        self.search.route().inspect(|pushes| self.record.offer(level, &terrain.board, pushes));
    }

    /// What the search and its patterns may take. An easy one gives up where a larger cap could matter.
    fn memory(&self) -> usize {
        let setup = self.problem.setup;
        let all = if setup.easy_only { EASY_MEMORY as usize } else { setup.whole_limits().memory };
        // It can touch every byte that it counts, so the threads' stacks and heaps need a margin.
        all / 8 * 7 - (1 << 20)
    }

    /// Goes on to the end of stage `last`. `None` if it is still worth going on then.
    fn stages(&mut self, last: u64, parallel: bool) -> Flow<Option<Proof>> {
        let control = self.problem.control;
        while self.stage <= last {
            self.grow_patterns(parallel)?;
            while self.search.expanded() < self.stage {
                if control.check().is_err() {
                    return Ok(Some(Proof::Incomplete));
                }
                let before = self.search.expanded();
                let outcome = self.search.run(self.stage.min(before + SLICE), self.memory());
                self.record.states_expanded += self.search.expanded() - before;
                self.record.states_stored = self.search.stored();
                match outcome {
                    Ok(false) => {}
                    Ok(true) => return Ok(Some(Proof::Complete)),
                    Err(_) => {
                        return self.problem.give_up_if_easy().map(|()| Some(Proof::Incomplete));
                    }
                }
                if self.stage > LONG_STAGE {
                    self.record.raise(self.search.bound(), control);
                    self.record.publish(control, None);
                }
            }
            let is_wide = self.search.open() as f64 > OPEN * (self.stage as f64).powf(NARROWING);
            if is_wide || self.stage == LONG_STAGE && self.is_far_behind() {
                return Ok(Some(Proof::Incomplete));
            }
            self.offer_route();
            self.stage *= 2;
        }
        Ok(None)
    }

    /// Whether the engine would begin with a far higher bound, or see at once that the start is dead.
    fn is_far_behind(&mut self) -> bool {
        let Problem { terrain, setup, control, .. } = self.problem;
        let first = first_bound(terrain, &self.record.bound_config, setup.table_memory);
        first.inspect(|&first| self.record.raise(first, control));
        first.is_none_or(|first| f64::from(self.search.bound()) < LEAST_SHARE * f64::from(first))
    }

    /// Finds larger patterns, if this stage has earned them and they fit.
    fn grow_patterns(&mut self, parallel: bool) -> Flow {
        let Problem { terrain, control, .. } = self.problem;
        let board = &terrain.board;
        let mut sizes = self.pattern_size + 1..=Patterns::MAX_SIZE.min(board.boxes().len() - 1);
        let is_due = |&size: &usize| PATIENCE * binomial(board.live(), size) <= self.stage;
        let Some(size) = sizes.rfind(is_due) else { return Ok(()) };
        let (room, memory) = (Patterns::room(board, size), self.memory() as u64);
        if self.search.bytes() as u64 + room + search_bytes(board, size) > memory {
            return self.problem.give_up_if_easy();
        }
        let limits = BuildLimits { memory, parallel, go_on: &|| control.check().is_ok() };
        if let Some(patterns) = find_patterns(terrain, size, room as usize, limits) {
            self.search.set_patterns(patterns);
            self.pattern_size = size;
        }
        Ok(())
    }
}
