//! The quick search: any route, as soon as possible. `docs/quick.md` explains it.

mod ceiling;
mod cells;
mod common_patterns;
mod features;
mod guide;
mod meeting;
mod member;
mod outcome;
mod plan;
mod portfolio;
mod style;
#[cfg(test)]
mod tests;
mod tree;
mod width;
mod workspace;

pub use outcome::{Found, Outcome};
pub use portfolio::{MOST_MEMBERS, Portfolio};

use crate::board::Board;
use crate::board::geometry::Geometry;
use crate::control::{Control, Limits};
use member::Rules;

const NO_MEMORY: Found = Found { outcome: Outcome::OutOfMemory, states: 0 };

/// Looks for any route. Unless it is halted, the result depends on the board and the limits alone.
pub fn find(board: &Board, limits: Limits, control: &Control) -> Found {
    let work = |portfolio: Portfolio| run(portfolio, limits.states, control);
    with_portfolio(board, limits.memory, work).unwrap_or(NO_MEMORY)
}

/// Lends the search of [`find`] to a caller that plays its rounds. `None` if `memory` is too
/// little.
pub fn with_portfolio<R>(
    board: &Board,
    memory: usize,
    work: impl FnOnce(Portfolio) -> R,
) -> Option<R> {
    // The geometry is largest while it is built. An eighth is left for the allocator's own waste.
    let memory = (memory / 8 * 7).checked_sub(200 * board.floor())?;
    Portfolio::lend(&Geometry::new(board), Rules::default(), memory, work)
}

/// Looks for a route of fewer than `pushes` pushes. Each `seed` gives other attempts. Here
/// [`Outcome::Unsolvable`] means that there is no such route.
pub fn undercut(
    geometry: &Geometry,
    pushes: u32,
    seed: u32,
    limits: Limits,
    control: &Control,
) -> Found {
    let rules = Rules { ceiling: Some(pushes), first: seed, ..Rules::default() };
    // The first two roles follow a plan, forward and backward. The others seldom pay under a ceiling.
    let role = usize::from(seed % 4 == 3);
    let work = |portfolio: Portfolio| portfolio.play_alone(role, limits.states, control);
    Portfolio::lend(geometry, rules, limits.memory, work).unwrap_or(NO_MEMORY)
}

fn run(mut portfolio: Portfolio, budget: u64, control: &Control) -> Found {
    loop {
        if let Some(outcome) = portfolio.play_round(budget, control) {
            return Found { outcome, states: portfolio.states() };
        }
    }
}
