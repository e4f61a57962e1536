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
mod portfolio;
pub(super) mod ring;
pub(super) mod slide;
mod snapshot;
mod style;
pub(super) mod table;
#[cfg(test)]
pub(super) mod tests;
mod tree;

use super::control::{Control, Halt, Limits};
use crate::board::{Board, Push};
pub(super) use kit::Ground;
use lane::Rules;
pub(super) use portfolio::{LANES, Portfolio};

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

const NO_MEMORY: Found = Found { outcome: Outcome::OutOfMemory, states: 0 };

/// Looks for any route. Each `seed` gives other attempts. Unless it is halted, the result depends
/// on the board, the seed and the limits alone.
pub fn find(board: &Board, seed: u32, limits: Limits, control: &Control) -> Found {
    let work = |mut portfolio: Portfolio| {
        portfolio.skip_to(vec![seed; LANES]);
        run(portfolio, limits.states, control)
    };
    with_portfolio(board, limits.memory, work).unwrap_or(NO_MEMORY)
}

/// Lends the search of [`find`] to a caller that plays its rounds. `None` if `memory` is too little.
pub fn with_portfolio<R>(
    board: &Board,
    memory: usize,
    work: impl FnOnce(Portfolio) -> R,
) -> Option<R> {
    // The ground is largest while it is built. An eighth is left for the allocator's own waste.
    let memory = (memory / 8 * 7).checked_sub(200 * board.floor())?;
    Portfolio::lend(&Ground::new(board), Rules::default(), memory, work)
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
    let rules = Rules { ceiling: Some(pushes), first: seed, ..Rules::default() };
    let work = |portfolio: Portfolio| run(portfolio, limits.states, control);
    Portfolio::lend(ground, rules, limits.memory, work).unwrap_or(NO_MEMORY)
}

fn run(mut portfolio: Portfolio, budget: u64, control: &Control) -> Found {
    loop {
        if let Some(outcome) = portfolio.play_round(budget, control) {
            return Found { outcome, states: portfolio.states() };
        }
    }
}
