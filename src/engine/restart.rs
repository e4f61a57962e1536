//! Discarding every state and beginning again. The best route and the lower bound stay.

use super::expand;
use super::ledger::{Ledger, Problem};
use super::search::Search;
use super::setup::Aspiring;
use crate::board::SearchDirection;
use crate::bound::Bounds;
use crate::control::Flow;
use crate::record::turns::Aspiration;

/// Sets an aspiration if the best route is far off. Without a route there is none, since a search under
/// one could not show that a level has no route.
pub fn aspire(problem: Problem, ledger: &mut Ledger) {
    if !ledger.is_plain() {
        let first = next_aspiration(problem, ledger);
        ledger.turns_mut().set_first_aspiration(first);
    }
}

fn next_aspiration(problem: Problem, ledger: &Ledger) -> Option<Aspiration> {
    let (turns, Aspiring { first_work, growth }) = (ledger.turns(), problem.setup.aspiring);
    let gap = ledger.gap().filter(|_| ledger.work() >= first_work)?;
    let margin = (growth / turns.steepest_slope()).ceil() as u32;
    Aspiration::next(turns.aspiration(), ledger.lower_bound(), gap, margin, turns.work())
}

pub fn under_higher_aspiration<const N: usize>(search: &mut Search<N>, bounds: &Bounds) -> Flow {
    let next = next_aspiration(search.problem, &search.ledger);
    restart(search, bounds, next)
}

/// For bounds so much stronger that few of the stored states would be expanded under them.
pub fn under_new_bounds<const N: usize>(search: &mut Search<N>, bounds: &Bounds) -> Flow {
    restart(search, bounds, None)
}

/// Nothing pauses in here, so no checkpoint sees a search without its first states.
fn restart<const N: usize>(
    search: &mut Search<N>,
    bounds: &Bounds,
    aspiration: Option<Aspiration>,
) -> Flow {
    SearchDirection::BOTH.into_iter().for_each(|direction| search.frontier.clear(direction));
    search.ledger.turns_mut().restart(aspiration);
    expand::first_states(search, bounds)
}
