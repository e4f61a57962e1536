//! The searches for a route to prune by. Each rank searches in another way, and all take the best.

use super::bounds::Penalties;
use super::{
    allowance, apart, boost, if_cut_short, is_near, next_due, penalties_due, sharing, weight,
};
use crate::board::Metric;
use crate::board::SearchDirection::{Backward, Forward};
use crate::bound::Bounds;
use crate::control::Limits;
use crate::engine::ledger::{Ledger, Problem};
use crate::flow::{Flow, Proof};
use crate::search::beam::Beam;
use crate::search::quick::{self, Outcome, Portfolio};

/// The work from which beam searches run, and that earns one state in each direction.
const FIRST_BEAM: u64 = 80_000;
const BEAM_SHARE: u64 = 300;
/// With more boxes a beam seldom finds the order to fill the goals in, so it is tried less often.
const FEW_BOXES: usize = 10;
/// The work that earns one state of the quick search and of the optimizer.
const FIND_SHARE: u64 = 16;
const OPTIMIZE_SHARE: u64 = 100;
/// On a gentle slope the buckets often find the route first, so the quick search gets half its share.
/// On a steep one they will not, so once it has failed it gets `URGENCY` times its share.
const GENTLE: f64 = 0.05;
const STEEP: f64 = 0.1;
const URGENCY: u64 = 8;
/// The bound on pushes is often exact, and then a route that meets it is the whole proof.
const OPTIMIZE_PUSHES_SHARE: u64 = 12;

/// Runs a beam search in each direction, if one is due. Ranks take the directions in turn.
pub fn beam(problem: Problem, ledger: &mut Ledger, bounds: &Bounds, parallel: bool) -> Flow {
    let Problem { terrain, setup, control, .. } = problem;
    let (work, ceiling, length) = (ledger.work(), ledger.ceiling(), ledger.lower_bound().max(1));
    let is_due = work >= ledger.scheduler().due().beam.max(FIRST_BEAM) && !ledger.seeks_only_ties();
    let memory = allowance(problem, ledger, bounds, 4 * work)? / 2;
    let width = (work / BEAM_SHARE / u64::from(length)) as usize;
    let width = width.min(Beam::widest(terrain, length, memory));
    let ranks = problem.ranks();
    if !is_due || ranks.any(width == 0)? || terrain.metric != Metric::Moves || !setup.probes {
        return Ok(());
    }
    let due = ledger.scheduler_mut().due_mut();
    (due.beam, due.beams_run) = (if_cut_short(work), due.beams_run.wrapping_add(1));
    // Each pair of ranks has another ranking or another width.
    let (pair, pairs) = (ranks.rank() / 2, (ranks.size() / 2).max(1));
    let width = (width.div_ceil(pairs) + pair / 3).min(Beam::widest(terrain, length, memory));
    let attempt = due.beams_run.wrapping_add(pair as u32);
    let beam = Beam { terrain, bounds, width, attempt, ceiling, memory };
    let has_spare_goals = terrain.board.has_spare_goals();
    let forward = || beam.search(Forward, control);
    let backward = || if has_spare_goals { Ok(None) } else { beam.search(Backward, control) };
    let routes = match (ranks.is_alone(), ranks.rank() % 2) {
        (true, _) if parallel => rayon::join(forward, backward),
        (true, _) => (forward(), backward()),
        (false, 0) => (forward(), Ok(None)),
        (false, _) => (Ok(None), backward()),
    };
    [&routes.0, &routes.1].into_iter().flatten().flatten().for_each(|pushes| ledger.offer(pushes));
    let outcome = routes.0.and(routes.1).map(|_| Proof::Incomplete);
    _ = sharing::results(problem, ledger, outcome.map_err(Into::into))?;
    let is_fruitless = ledger.ceiling() == ceiling;
    if is_fruitless && (!ledger.has_route() || terrain.board.boxes().len() > FEW_BOXES) {
        ledger.scheduler_mut().due_mut().beam = 3 * work;
    }
    Ok(())
}

/// Finds a route if there is none yet, and shortens the best. The penalties are sought meanwhile, if
/// they are nearly due.
pub fn seek_incumbent(
    problem: Problem,
    ledger: &mut Ledger,
    bounds: &Bounds,
    is_first: bool,
    parallel: bool,
) -> Flow<Proof> {
    let (work, memory) = (ledger.work(), problem.setup.spare_memory(bounds.bytes()));
    // A first route is poor, and says little about how far the proof is.
    let (earned, boost) = (work * weight(problem), boost(problem, ledger));
    if !ledger.has_route() {
        let states = match ledger.scheduler().slope() {
            ..GENTLE => earned / FIND_SHARE / 2,
            STEEP.. if !is_first => earned / FIND_SHARE * URGENCY,
            STEEP.. => earned / FIND_SHARE * boost.min(2),
            _ => earned / FIND_SHARE,
        };
        let outcome = find(problem, ledger, Limits { states: problem.per_rank(states), memory });
        if sharing::results(problem, ledger, outcome)? == Proof::Complete {
            return Ok(Proof::Complete);
        }
    }
    let share = match problem.terrain.metric {
        Metric::Moves => OPTIMIZE_SHARE,
        Metric::Pushes => OPTIMIZE_PUSHES_SHARE,
    };
    let joins = ledger.gap() > Some(0) && is_near(penalties_due(problem, ledger), work);
    let penalties = if joins { Penalties::begin(problem, ledger, bounds)? } else { None };
    let proof = apart::run(problem, ledger, bounds, penalties, earned / share * boost, parallel)?;
    ledger.scheduler_mut().due_mut().incumbent_search = next_due(work);
    Ok(proof)
}

/// Runs the quick search. Each rank begins with other attempts, and all end when one succeeds.
fn find(problem: Problem, ledger: &mut Ledger, limits: Limits) -> Flow<Proof> {
    let (ranks, control) = (problem.ranks(), problem.control);
    if ranks.is_alone() {
        return ledger.incumbent_search().find(limits).1;
    }
    let play = |mut portfolio: Portfolio| {
        portfolio.skip_to(vec![ranks.rank() as u32; quick::MOST_MEMBERS]);
        std::iter::repeat_with(|| portfolio.play_round(limits.states, control)).flatten().next()
    };
    let mut settled = None;
    let share = |share_done: &dyn Fn(u32)| {
        let outcome = quick::with_portfolio(&problem.terrain.board, limits.memory, play).flatten();
        settled = outcome.filter(|it| matches!(it, Outcome::Route(_) | Outcome::Unsolvable));
        share_done(0);
        settled.is_some()
    };
    control.until_called_off(|| ranks.race(&drop, &|| control.call_off(), share))?;
    let otherwise = || control.check().map_or_else(Outcome::Halted, |()| Outcome::OutOfStates);
    ledger.incumbent_search().keep(settled.unwrap_or_else(otherwise))
}
