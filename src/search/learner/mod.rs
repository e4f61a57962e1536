//! The learner: beam searches from both ends, which teach one another how many moves a state is worth.
//! The `README.md` here explains it.

mod judge;
mod line;
mod network;
mod pass;
#[cfg(test)]
mod tests;

use std::io::{Read, Write};

use fastrand::Rng;
use serde_json::Value;

use super::common_patterns::CommonPatterns;
use super::quick::{self, Outcome, STATE_EFFORT};
use super::{Findings, SideSearch, Snapshot, Start, Turn};
use crate::board::Terrain;
use crate::board::geometry::Geometry;
use crate::build_limits::GoOn;
use crate::parallel;
use crate::table::snapshot::{put, take};
use line::Line;
use network::Network;
use pass::{Incumbent, Task};

/// The most lines side by side, and the bytes that each must have. Their number never depends on the threads.
const LINES: usize = 4;
const LINE_MEMORY: usize = 8 << 20;
/// A further line joins whenever the widest has grown by this much.
const JOINING: f64 = 8.0;
/// Any line but the first is given up once it is this many times wider than at its last gain.
const STALE: f64 = 1.5;
/// The most states that the quick search gets for a new line's route.
const FINDING: u64 = 2_000_000;

struct Learner<'a> {
    terrain: &'a Terrain,
    geometry: &'a Geometry<'a>,
    go_on: GoOn<'a>,
    /// The bytes for the passes. An eighth as many are for `patterns`, which serve where no proof has any.
    memory: usize,
    patterns: CommonPatterns,
    /// The first follows the best route. The others have begun from routes of their own.
    lines: Vec<Line>,
    /// The greatest width so far, and all the effort.
    widest: f64,
    effort: u64,
    rng: Rng,
}

pub fn start<'a>(start: Start<'a, '_>) -> Option<Box<dyn SideSearch + 'a>> {
    let Start { terrain, memory, go_on, seed, .. } = start;
    // Each direction of each line has a network, and the tools of a pass.
    let fixed = 2 * LINES * (Network::bytes(&terrain.board) + 100 * terrain.board.floor());
    Some(Box::new(Learner {
        terrain,
        memory: memory.checked_sub(fixed)? / 4 * 3,
        geometry: start.geometry(),
        go_on,
        patterns: CommonPatterns::default(),
        lines: Vec::new(),
        widest: 0.0,
        effort: 0,
        rng: Rng::with_seed(start.recall::<u64>() ^ u64::from(seed) << 48),
    }))
}

impl Learner<'_> {
    /// Hands the best route to the first line, and adds a line if one is due. Returns the effort of that.
    fn muster(&mut self, best: &str) -> u64 {
        let board = &self.terrain.board;
        let given = || {
            let pushes = board.steps(best).iter().map(|step| step.push).collect();
            Incumbent { moves: best.len() as u32, pushes }
        };
        self.lines.sort_by_key(|line| line.route.moves);
        match self.lines.first_mut() {
            None => self.lines.push(Line::new(self.geometry, given(), self.rng.fork())),
            Some(first) if best.len() < first.route.moves as usize => first.route = given(),
            Some(_) => {}
        }
        self.widest = self.widest.max(self.lines[0].width);
        let count =
            (1 + (self.widest / JOINING) as usize).min(LINES).min(self.memory / LINE_MEMORY);
        if self.lines.len() >= count {
            return 0;
        }
        let (outcome, states) =
            quick::find(self.geometry, &mut self.rng, FINDING, self.memory / 2, self.go_on);
        let found = match outcome {
            Outcome::Route(pushes) => {
                board.moves(&pushes).map(|moves| Incumbent { moves: moves.len() as u32, pushes })
            }
            _ => None,
        };
        self.lines.push(Line::new(self.geometry, found.unwrap_or_else(given), self.rng.fork()));
        states * STATE_EFFORT
    }
}

impl SideSearch for Learner<'_> {
    fn advance(&mut self, turn: &Turn) -> Findings {
        let best = turn.best.expect("it has a share only while there is a route");
        let (terrain, go_on, mut effort) = (self.terrain, self.go_on, self.muster(best));
        let patterns = turn.bounds.share_patterns().or_else(|| {
            let before = self.patterns.states;
            self.patterns.grow(&terrain.board, self.effort / STATE_EFFORT, self.memory / 8, go_on);
            effort += (self.patterns.states - before) * STATE_EFFORT;
            self.patterns.tables.clone()
        });
        // A line holds the last pass of each direction while it makes the next.
        let (share, memory) =
            (turn.effort / self.lines.len() as u64, self.memory / self.lines.len() / 4);
        let first_walks = &terrain.board.first_walks();
        let task = &Task { terrain, first_walks, patterns: patterns.as_deref(), memory, go_on };
        let work = |(at, line): (usize, &mut Line)| {
            let (mut effort, mut states) = (0, 0);
            while effort <= share && go_on() {
                let Ok(step) = line.step(task) else { return (effort.max(share), states, false) };
                (effort, states) = (effort + step.0, states + step.1);
            }
            (effort, states, at == 0 || line.width < STALE * line.gained_at)
        };
        let results = parallel::map(self.lines.iter_mut().enumerate(), work);
        let effort = effort + results.iter().map(|result| result.0).sum::<u64>();
        let expanded = results.iter().map(|result| result.1).sum();
        self.effort += effort;
        // Even the narrowest passes may not fit.
        let is_over = !results[0].2 && self.lines[0].is_new();
        let best = self.lines.iter().map(|line| &line.route).min_by_key(|route| route.moves);
        let route = best
            .filter(|best| i64::from(best.moves) <= turn.ceiling)
            .map(|best| best.pushes.clone());
        let mut goes_on = results.into_iter().map(|result| result.2);
        self.lines.retain(|_| goes_on.next() == Some(true));
        Findings { route, effort, expanded, is_over, ..Findings::default() }
    }

    fn memo(&self) -> Value {
        self.rng.get_seed().into()
    }

    fn snapshot(&mut self) -> Option<&mut dyn Snapshot> {
        Some(self)
    }
}

/// The lines, without their last passes.
impl Snapshot for Learner<'_> {
    fn save(&self, mut to: &mut dyn Write) -> postcard::Result<()> {
        put(&(self.widest, self.effort, &self.lines), &mut to)
    }

    fn load(&mut self, mut from: &mut dyn Read) -> postcard::Result<()> {
        (self.widest, self.effort, self.lines) = take(&mut from)?;
        self.lines.truncate((self.memory / LINE_MEMORY).max(1));
        self.lines.iter_mut().for_each(|line| line.rng = self.rng.fork());
        Ok(())
    }
}
