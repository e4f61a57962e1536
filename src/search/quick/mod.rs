//! The quick search: any route, as soon as possible. `docs/quick.md` explains it.

mod ceiling;
mod cells;
mod corral;
mod guide;
mod kit;
mod lane;
pub(super) mod layout;
mod pairing;
mod pen;
mod plan;
pub(super) mod ring;
pub(super) mod slide;
mod style;
pub(super) mod table;
#[cfg(test)]
pub(super) mod tests;
mod tree;

use rayon::prelude::*;

use super::control::{Control, Halt, Limits};
use crate::board::SearchDirection::{Backward, Forward};
use crate::board::{Board, Push};
use ceiling::Tolls;
pub(super) use kit::Ground;
use kit::Kit;
use lane::{LARGEST_TABLE, Lane, Rules};
use style::ROLES;

/// The most searches that run side by side. Their number never depends on the threads.
const LANES: usize = 32;
/// The bytes that each lane must have, for there to be one for each role, and for there to be more.
const LANE_MEMORY: (usize, usize) = (4 << 20, 128 << 20);
/// A further lane joins once the search has spent this many states for each lane.
const JOIN: u64 = 3_000_000;
/// The states that a lane gets in the first round, and in the longest.
const ROUNDS: (u64, u64) = (250, 20_000);

/// How the quick search ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Route(Vec<Push>),
    /// A complete search ran dry.
    Unsolvable,
    OutOfStates,
    /// The memory does not hold even one search of this level.
    OutOfMemory,
    Halted(Halt),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub outcome: Outcome,
    /// The states spent. They have been added to the progress.
    pub states: u64,
}

/// Looks for any route. Each `seed` gives other attempts. Unless it is halted, the result depends
/// on the board, the seed and the limits alone.
pub fn find(board: &Board, seed: u32, limits: Limits, control: &Control) -> Found {
    // The ground is largest while it is built. An eighth is left for the allocator's own waste.
    match (limits.memory / 8 * 7).checked_sub(200 * board.floor()) {
        Some(memory) => race(
            &Ground::new(board),
            Rules { first: seed, ..Rules::default() },
            Limits { memory, ..limits },
            control,
        ),
        None => Found { outcome: Outcome::OutOfMemory, states: 0 },
    }
}

/// Looks for a route of fewer than `pushes` pushes. Each `seed` gives other attempts. Here
/// [`Outcome::Unsolvable`] means that there is no such route.
pub fn undercut(
    ground: &Ground,
    pushes: u32,
    seed: u32,
    limits: Limits,
    control: &Control,
) -> Found {
    race(ground, Rules { ceiling: Some(pushes), first: seed, ..Rules::default() }, limits, control)
}

/// Shares out the memory, and runs the lanes.
fn race(ground: &Ground, rules: Rules, limits: Limits, control: &Control) -> Found {
    let board = ground.board;
    let has_tolls = board.goals().len() * board.live() <= LARGEST_TABLE
        && Tolls::bytes(board) <= limits.memory / 8;
    let memory = limits.memory - if has_tolls { Tolls::bytes(board) } else { 0 };
    let overhead = Lane::overhead(board);
    let lanes = (memory / (overhead + LANE_MEMORY.0)).clamp(1, ROLES.len());
    let lanes = lanes.max(LANES.min(memory / LANE_MEMORY.1));
    let memory = (memory / lanes).saturating_sub(overhead);
    if memory < 64 << 10 || rules.ceiling.is_some() && !has_tolls {
        return Found { outcome: Outcome::OutOfMemory, states: 0 };
    }
    let tolls = has_tolls.then(|| Tolls::new(ground));
    run(ground, Rules { lanes, memory, tolls: tolls.as_ref(), ..rules }, limits.states, control)
}

/// Advances the lanes in rounds, until one has an answer.
fn run(ground: &Ground, rules: Rules, budget: u64, control: &Control) -> Found {
    // Each lane, and the count of states that it has been told to reach.
    let mut lanes: Vec<(Lane, u64)> = Vec::new();
    let (mut states, mut round) = (0, ROUNDS.0);
    while states < budget {
        if let Err(halt) = control.check() {
            return Found { outcome: Outcome::Halted(halt), states };
        }
        // Lanes join one by one, so that an easy level pays for few.
        if lanes.len() < rules.lanes
            && (lanes.len() < ROLES.len() || states / JOIN >= lanes.len() as u64)
        {
            lanes.push((Lane::new(ground, lanes.len(), rules), 0));
        }
        let allowance = round.min((budget - states).div_ceil(lanes.len() as u64));
        round = (round + round / 2).min(ROUNDS.1);
        let outcomes: Vec<_> = (lanes.par_iter_mut().with_max_len(1))
            .map(|(lane, until)| {
                *until += allowance;
                lane.advance(*until, control)
            })
            .collect();
        let spent = lanes.iter().map(|(lane, _)| lane.kit.states()).sum::<u64>() - states;
        control.publish(|progress| progress.states_expanded += spent);
        states += spent;
        let rank = |outcome: &Outcome| match outcome {
            Outcome::Route(pushes) => pushes.len(),
            Outcome::Unsolvable => 0,
            _ => usize::MAX,
        };
        let outcome = outcomes.into_iter().flatten().min_by_key(rank);
        let is_wanted =
            |route: &Vec<Push>| rules.ceiling.is_none_or(|pushes| route.len() < pushes as usize);
        let meeting = || meet(ground, &mut lanes).filter(is_wanted).map(Outcome::Route);
        if let Some(outcome) = outcome.or_else(meeting) {
            return Found { outcome, states };
        }
    }
    Found { outcome: Outcome::OutOfStates, states }
}

/// A route through a state that one lane has just reached, and a lane of the other direction holds.
fn meet(ground: &Ground, lanes: &mut [(Lane, u64)]) -> Option<Vec<Push>> {
    let trees = |direction| {
        lanes.iter().filter_map(move |(lane, _)| Some((lane.tree(direction)?, lane.compared)))
    };
    let pairs: Vec<_> = trees(Forward)
        .flat_map(|ahead| trees(Backward).flat_map(move |back| [(ahead, back.0), (back, ahead.0)]))
        .collect();
    let meeting = pairs.par_iter().find_map_first(|&((tree, compared), other)| {
        (compared..tree.states.len())
            .find_map(|id| Some([(tree, id), (other, other.states.find(tree.states.key(id))?)]))
    });
    let route = meeting.map(|mut halves| {
        halves.sort_by_key(|(tree, _)| tree.guide.direction == Backward);
        let mut kit = Kit::new(ground, 0);
        halves.iter().flat_map(|(tree, id)| tree.pushes(&mut kit, *id)).collect()
    });
    for (lane, _) in lanes {
        let tree = lane.tree(Forward).or(lane.tree(Backward));
        lane.compared = tree.map_or(0, |tree| tree.states.len());
    }
    route
}
