//! The probe: a forward A* in memory, deepest first among equals.
//!
//! Where the bound is exact, the buckets would fill with ties, and this walks straight to the end.
//! A successor waits under its parent's estimate, and is evaluated only when its turn comes.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Findings, NO_ROUTE, SideSearch, Start, Turn};
use crate::board::SearchDirection::Forward;
use crate::board::{Metric, Mover, Push, Reach, Square, Terrain};
use crate::bound::Evaluator;
use crate::build_limits::GoOn;
use crate::table::{ByZobrist, Full, Queue, Room, Table};

/// Raise it with any change to the order in which the probe takes its steps.
const VERSION: u32 = 2;
/// So the log takes a few hundred kilobytes at most.
const LONGEST_LOG: usize = 1 << 16;
/// With fewer boxes, taking the steps again is as quick as reading a log.
const LOGGED_BOXES: usize = 64;

/// The bound of each step in turn, or `None` for a dead one.
///
/// The steps follow from the bounds alone, and with many boxes evaluating them is most of the time. So
/// a later run catches up by taking them again, with the answers from here.
#[derive(Default, Serialize, Deserialize)]
struct Log {
    /// The probe's version, and the fingerprint of the bounds.
    source: (u32, u32),
    answers: Vec<Option<u32>>,
}

/// A waiting step. The least is taken first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Open {
    estimate: u32,
    depth: Reverse<u32>,
    parent: Reverse<u32>,
    walk: u16,
    push: Reverse<(Square, u8)>,
}

struct Node {
    parent: u32,
    push: Push,
    cost: u32,
}

/// The search under one set of bounds.
struct Tree {
    room: Room,
    /// The boxes, and then a square that stands for the player's place.
    states: Table<Square, ByZobrist>,
    nodes: Vec<Node>,
    open: Queue<Open>,
    /// The least estimate that is open.
    estimate: u32,
    /// The steps taken, and as many as following an exact bound to its end would take.
    taken: usize,
    enough: usize,
}

struct Probe<'a> {
    terrain: &'a Terrain,
    memory: usize,
    go_on: GoOn<'a>,
    log: Log,
    mover: Mover<'a>,
    reaches: Vec<Reach>,
    /// `None` before the first turn, and once its memory is full.
    tree: Option<Tree>,
    has_begun: bool,
}

pub fn start<'a>(start: Start<'a, '_>) -> Option<Box<dyn SideSearch + 'a>> {
    let Start { terrain, memory, go_on, .. } = start;
    let (log, mover, reaches) = (start.recall(), terrain.mover(), Vec::new());
    Some(Box::new(Probe {
        terrain,
        memory,
        go_on,
        log,
        mover,
        reaches,
        tree: None,
        has_begun: false,
    }))
}

impl SideSearch for Probe<'_> {
    fn advance(&mut self, turn: &Turn) -> Findings {
        let is_stale = self.log.source != (VERSION, turn.fingerprint);
        if is_stale {
            self.log = Log { source: (VERSION, turn.fingerprint), answers: Vec::new() };
        }
        let mut found = Findings::default();
        let is_new = is_stale | !std::mem::replace(&mut self.has_begun, true);
        if !is_new && self.tree.is_none() || self.search(turn, is_new, &mut found).is_err() {
            // It waits for other bounds.
            (self.tree, found.effort, found.is_promising) = (None, turn.effort, false);
        }
        found
    }

    fn memo(&self) -> Value {
        serde_json::json!(self.log)
    }
}

impl Probe<'_> {
    fn search(&mut self, turn: &Turn, is_new: bool, found: &mut Findings) -> Result<(), Full> {
        let (terrain, board) = (self.terrain, &self.terrain.board);
        let (mut evaluator, count) = (Evaluator::new(turn.bounds), board.boxes().len());
        let step_effort = (150 + count * (20 + count / 2)) as u64;
        found.effort = 8 * step_effort;
        if is_new {
            self.tree = None;
            let Some(estimate) = evaluator.of_start(terrain, &mut self.mover) else {
                found.at_least = NO_ROUTE;
                return Ok(());
            };
            let (states, nodes, open) = (Table::default(), Vec::new(), Queue::new());
            let (room, enough) = (Room::new(self.memory), 2 * estimate as usize + 4 * count);
            self.tree = Some(Tree { room, states, nodes, open, estimate, taken: 0, enough });
            let root = Node { parent: 0, push: Push { from: board.player(), way: 0 }, cost: 0 };
            self.expand(root, board.wall(), found)?;
        }
        let mut until = turn.effort + found.effort;
        while found.effort < until && (self.go_on)() {
            let tree = self.tree.as_mut().expect("it has begun");
            let Some(step) = tree.open.pop().filter(|it| i64::from(it.estimate) <= turn.ceiling)
            else {
                found.at_least = (turn.ceiling + 1).min(NO_ROUTE.into()) as u32;
                found.is_over = true;
                return Ok(());
            };
            (tree.estimate, found.at_least) = (step.estimate, step.estimate);
            let (Reverse(parent), Reverse((from, way))) = (step.parent, step.push);
            let push = Push { from, way };
            let cost = tree.nodes[parent as usize].cost + terrain.cost(step.walk.into()).get();
            self.mover.place(&tree.states.key(parent)[..count]);
            self.mover.shift(from, board.target(push));
            let answer = self.log.answers.get(tree.taken).copied().unwrap_or_else(|| {
                let is_live = !evaluator.is_dead(&self.mover, push, Forward);
                let bounds = is_live.then(|| evaluator.of(&self.mover, from)).flatten();
                let answer = bounds.map(|[ahead, _]| ahead.get());
                let is_logged = count >= LOGGED_BOXES && tree.taken < LONGEST_LOG;
                self.log.answers.extend(is_logged.then_some(answer));
                found.effort += step_effort;
                answer
            });
            tree.taken += 1;
            found.is_promising = tree.taken < tree.enough;
            if tree.taken == tree.enough {
                until = 0;
            }
            let Some(estimate) = answer.map(|ahead| cost.saturating_add(ahead)) else { continue };
            if estimate > step.estimate {
                tree.open.push(Open { estimate, depth: Reverse(cost), ..step }, &mut tree.room)?;
            } else if self.mover.boxes().iter().all(|&square| board.is_goal(square)) {
                let parents =
                    std::iter::successors(Some(parent), |&id| Some(tree.nodes[id as usize].parent));
                let earlier =
                    parents.take_while(|&id| id != 0).map(|id| tree.nodes[id as usize].push);
                let mut route = Vec::from_iter(std::iter::once(push).chain(earlier));
                route.reverse();
                (found.route, found.is_over) = (Some(route), true);
                return Ok(());
            } else {
                let mut player = from;
                if terrain.metric == Metric::Pushes {
                    self.mover.touching(from, &mut self.reaches);
                    player =
                        self.reaches.iter().fold(from, |least, side| least.min(side.push.from));
                }
                self.expand(Node { parent, push, cost }, player, found)?;
            }
        }
        Ok(())
    }

    /// Opens the steps from the mover's boxes, unless that state has been expanded.
    fn expand(&mut self, node: Node, player: Square, found: &mut Findings) -> Result<(), Full> {
        let Tree { room, states, nodes, open, estimate, .. } =
            self.tree.as_mut().expect("it has begun");
        let (id, is_new) = states.add(&[self.mover.boxes(), &[player]].concat(), room)?;
        if is_new {
            self.mover.pushes(&[node.push.from], &mut self.reaches);
            for &Reach { push, walk } in &self.reaches {
                let estimate = (node.cost + self.terrain.cost(walk).get()).max(*estimate);
                let (depth, parent, push) =
                    (Reverse(node.cost), Reverse(id), Reverse((push.from, push.way)));
                open.push(Open { estimate, depth, parent, walk: walk as u16, push }, room)?;
            }
            room.push(nodes, node)?;
            found.effort += 200 + 30 * self.reaches.len() as u64;
            found.expanded += 1;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Board;
    use crate::testing::routes::{level, turn, with_search};

    #[test]
    fn runs_that_are_each_too_short_add_up_to_a_route() {
        let row = |cell: &str| format!("#{}#\n", cell.repeat(LOGGED_BOXES));
        let hall = format!("#@{:1$}#\n", "", 2 * LOGGED_BOXES - 1);
        let slots = [row("##"), hall, row("$#"), row(" #"), row(".#"), row("##")].concat();
        let terrain = Terrain::new(Board::new(&level(&slots)).unwrap(), Metric::Pushes, false);
        let run = |memo: &Value, effort| {
            with_search(start, &terrain, memo, |probe, bounds| {
                (probe.advance(&turn(bounds, effort)), probe.memo())
            })
            .unwrap()
        };
        let (whole, mut memo) = (run(&Value::Null, 1 << 40).0, Value::Null);
        let slices = (1..40).find(|_| {
            let found;
            (found, memo) = run(&memo, whole.effort / 2);
            assert!(found.at_least > 0);
            found.route.is_some()
        });
        assert!(whole.route.is_some() && slices > Some(1), "{slices:?}");
    }
}
