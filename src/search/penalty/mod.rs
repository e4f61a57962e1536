//! A lower bound on the pushes of a whole level: the matching, plus penalties for boxes that get in
//! each other's way.
//!
//! Under the matching's prices, a push on a shortest way to a goal is free and any other has a
//! *reduced cost*. A route's pushes are the matching's total plus its reduced costs. [`subproblem`]
//! finds the least reduced cost for a group of boxes alone, and the groups' penalties add up.
//!
//! The backward search goes first, and sees what filling the goals costs. It keeps only the part of
//! each push's cost that it needed, and the forward search gets the rest, so the two add up too
//! (saturated cost partitioning; Seipp and Helmert, 2014). `docs/proof.md` has the argument.

mod cores;
mod free_ways;
mod groups;
mod meter;
mod prices;
mod subproblem;
#[cfg(test)]
mod tests;

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use super::{Findings, SideSearch, Start, Turn};
use crate::board::SearchDirection::{Backward, Forward};
use crate::board::Terrain;
use crate::deadlock::{Patterns, Sources};
use meter::Meter;
use prices::{PARTS, Priced};
use serde_json::Value;
use subproblem::Subproblems;

/// Prices take memory in the square of the goals, and time in the cube.
const MOST_GOALS: usize = 200;

/// The states of the first search. Each later one has `GROWTH` times as many.
const FIRST_STATES: u64 = 200;
const GROWTH: f64 = 2.5;

struct Penalties<'a> {
    terrain: &'a Terrain,
    memory: usize,
    seed: u64,
    meter: Arc<Meter>,
    /// The states of the search in hand, or `None` once more would not raise the bound.
    states: Option<u64>,
    search: Option<Pin<Box<dyn Future<Output = bool> + Send + 'a>>>,
}

pub fn start<'a>(start: Start<'a, '_>) -> Option<Box<dyn SideSearch + 'a>> {
    let (terrain, memory, seed) = (start.terrain, start.memory, u64::from(start.seed));
    // The last run was cut short in its search, and this one may be no longer.
    let states = (*start.memo != Value::Bool(false)).then(|| start.recall::<u64>() / 3)?;
    let (states, meter) = (Some(states.max(FIRST_STATES)), Arc::default());
    (terrain.board.goals().len() <= MOST_GOALS).then(|| {
        Box::new(Penalties { terrain, memory, seed, meter, states, search: None }) as Box<_>
    })
}

impl SideSearch for Penalties<'_> {
    fn advance(&mut self, turn: &Turn) -> Findings {
        self.meter.wind(turn);
        while let Some(states) = self.states.filter(|_| !self.meter.is_spent()) {
            let search = self.search.get_or_insert_with(|| {
                let (patterns, meter) = (turn.bounds.share_patterns(), self.meter.clone());
                Box::pin(bound(
                    self.terrain,
                    patterns,
                    meter,
                    states,
                    self.memory,
                    self.seed + states,
                ))
            });
            if let Poll::Ready(is_final) =
                search.as_mut().poll(&mut Context::from_waker(Waker::noop()))
            {
                self.states = (!is_final).then_some((states as f64 * GROWTH) as u64);
                self.search = None;
            }
        }
        let found = self.meter.findings();
        Findings {
            is_over: self.states.is_none(),
            is_promising: found.at_least == 0 || found.at_least >= turn.lower_bound,
            ..found
        }
    }

    fn memo(&self) -> Value {
        self.states.map_or(Value::Bool(false), Value::from)
    }
}

/// Bounds the pushes from the start, and tells the meter. The seed varies how the boxes are grouped.
/// Returns whether more states would not raise the bound, or it has passed the ceiling.
async fn bound(
    terrain: &Terrain,
    patterns: Option<Arc<[Patterns; 2]>>,
    meter: Arc<Meter>,
    mut states: u64,
    memory: usize,
    seed: u64,
) -> bool {
    let (board, goals) = (&terrain.board, terrain.board.goals().len());
    // It may be the last to hold these patterns.
    let memory = memory
        .saturating_sub(patterns.iter().flat_map(|both| both.iter()).map(Patterns::bytes).sum());
    let sources = Sources { board, cheap_rules: true, patterns: patterns.as_deref() };
    let (mut costs, mut total, mut is_final) = (vec![PARTS; 4 * board.live()], 0, true);
    for direction in [Backward, Forward].into_iter().skip(board.has_spare_goals().into()) {
        meter.spend((goals * (goals * goals + 40 * board.live())) as u64, 0).await;
        let Some(priced) = Priced::new(terrain, direction, &costs) else { return meter.refute() };
        let base = (direction == Forward).then_some(total + priced.base);
        let mut subproblems = Subproblems::new(terrain, sources, &priced, base, memory, &meter);
        let own = if direction == Backward { states / 3 } else { states };
        let sum = groups::best_sum(board, &mut subproblems, &priced.firsts, own, seed).await;
        let Some(sum) = sum else { return meter.refute() };
        if subproblems.is_enough(sum.penalty) {
            return true;
        }
        states = states.saturating_sub(subproblems.states());
        (total, is_final) = (total + i64::from(sum.penalty), is_final & sum.is_final);
        costs.iter_mut().zip(subproblems.needed()).for_each(|(cost, needed)| *cost -= needed);
    }
    is_final
}
