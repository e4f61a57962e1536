//! The quick search: any route, as soon as possible. The `README.md` here explains it.

mod ceiling;
mod cells;
mod features;
mod guide;
mod meeting;
mod member;
mod plan;
mod portfolio;
mod rules;
mod style;
#[cfg(test)]
mod tests;
mod tree;
mod width;
mod workspace;

use fastrand::Rng;
use serde_json::Value;

use super::{Findings, NO_ROUTE, SideSearch, Snapshot, Start, Turn};
use crate::board::Push;
use crate::board::geometry::Geometry;
use crate::build_limits::GoOn;
use portfolio::{MOST_MEMBERS, Portfolio};
use rules::Rules;

/// The effort that the quick search counts as one state.
pub const STATE_EFFORT: u64 = 750;

/// How a search of the portfolio ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Route(Vec<Push>),
    /// A complete search ran dry.
    Unsolvable,
    OutOfStates,
    Halted,
}

pub fn start<'a>(start: Start<'a, '_>) -> Option<Box<dyn SideSearch + 'a>> {
    let rules = Rules { seed: start.seed, ..Rules::default() };
    let mut portfolio = Portfolio::new(start.geometry(), rules, start.memory, start.go_on)?;
    portfolio.skip_to(start.recall());
    Some(Box::new(portfolio))
}

impl SideSearch for Portfolio<'_> {
    /// The rounds do not depend on the turns, so neither does the route.
    fn advance(&mut self, turn: &Turn) -> Findings {
        let (before, mut found) = (self.states(), Findings::default());
        let outcome = loop {
            let outcome = self.play_round(u64::MAX);
            found.expanded = self.states() - before;
            found.effort = found.expanded * STATE_EFFORT;
            if outcome.is_some() || found.effort >= turn.effort {
                break outcome;
            }
        };
        match outcome {
            Some(Outcome::Route(route)) => Findings { route: Some(route), is_over: true, ..found },
            Some(Outcome::Unsolvable) => Findings { at_least: NO_ROUTE, is_over: true, ..found },
            _ => found,
        }
    }

    fn memo(&self) -> Value {
        self.next_attempts().into()
    }

    fn snapshot(&mut self) -> Option<&mut dyn Snapshot> {
        Some(self)
    }
}

/// Looks for a route of fewer than `pushes` pushes, and counts the states. Each `seed` gives other
/// attempts. Here [`Outcome::Unsolvable`] means that there is no such route. `None` if it does not fit.
pub fn undercut(
    geometry: &Geometry,
    pushes: u32,
    seed: u32,
    states: u64,
    memory: usize,
    go_on: GoOn,
) -> Option<(Outcome, u64)> {
    let rules = Rules { ceiling: Some(pushes), first: seed, ..Rules::default() };
    // The first two roles follow a plan, forward and backward. The others seldom pay under a ceiling.
    let role = usize::from(seed % 4 == 3);
    Some(Portfolio::new(geometry, rules, memory, go_on)?.play_alone(role, states))
}

/// Runs a whole portfolio whose members begin with attempts that are drawn by lot, and counts the states.
/// One that does not fit is charged in full, so that it is seldom tried again.
pub fn find(
    geometry: &Geometry,
    rng: &mut Rng,
    states: u64,
    memory: usize,
    go_on: GoOn,
) -> (Outcome, u64) {
    /// Later attempts are slow to give up.
    const FIRST_ATTEMPTS: u32 = 24;
    let rules = Rules { prefers_plans: true, ..Rules::default() };
    let Some(mut portfolio) = Portfolio::new(geometry, rules, memory, go_on) else {
        return (Outcome::OutOfStates, states);
    };
    portfolio.skip_to((0..MOST_MEMBERS).map(|_| rng.u32(..FIRST_ATTEMPTS)).collect());
    portfolio.play(states)
}
