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
mod prices;
mod subproblem;
#[cfg(test)]
mod tests;

use crate::board::SearchDirection::{Backward, Forward};
use crate::board::{Board, Terrain};
use crate::bound::Bounds;
use crate::control::{Control, Halt, Limits};
use crate::record::turns::Due;
use prices::{PARTS, Priced};
use subproblem::Subproblems;

/// Prices take memory in the square of the goals, and time in the cube.
const MOST_GOALS: usize = 200;

/// The search's work that is worth as much as setting the prices.
pub fn least_work(board: &Board) -> u64 {
    let goals = board.goals().len();
    if goals > MOST_GOALS {
        Due::NEVER
    } else {
        (goals * (goals * goals + 8 * board.live()) / 40) as u64
    }
}

#[derive(Debug)]
pub struct Penalised {
    /// No route has fewer pushes. `None` if there is no route.
    pub at_least: Option<u32>,
    /// Whether every search ran to its end, so that more states would not raise the bound.
    pub is_final: bool,
    pub states: u64,
}

/// Bounds the pushes from the start, and stops once that passes `ceiling`. The seed varies how the
/// boxes are grouped.
pub fn bound(
    terrain: &Terrain,
    bounds: &Bounds,
    ceiling: i64,
    limits: Limits,
    seed: u64,
    control: &Control,
) -> Result<Penalised, Halt> {
    let board = &terrain.board;
    let (mut costs, mut total) = (vec![PARTS; 4 * board.live()], 0);
    let mut result = Penalised { at_least: None, is_final: true, states: 0 };
    for direction in [Backward, Forward] {
        if direction == Backward && board.goals().len() > board.boxes().len() {
            continue;
        }
        let Some(priced) = Priced::new(terrain, direction, &costs) else { return Ok(result) };
        let mut subproblems = Subproblems::new(terrain, bounds, &priced, limits.memory, control);
        let left = limits.states.saturating_sub(result.states);
        let states = if direction == Backward { left / 3 } else { left };
        let enough = match direction {
            Backward => i32::MAX,
            Forward => (ceiling * i64::from(PARTS) + 1 - total - priced.base)
                .clamp(0, i32::MAX.into()) as i32,
        };
        let sum = groups::best_sum(board, &mut subproblems, &priced.firsts, states, enough, seed)?;
        result.states += subproblems.states();
        let Some(sum) = sum else { return Ok(result) };
        result.is_final &= sum.is_final;
        total += i64::from(sum.penalty);
        match direction {
            Backward => costs
                .iter_mut()
                .zip(subproblems.needed())
                .for_each(|(cost, needed)| *cost -= needed),
            Forward => total += priced.base,
        }
    }
    result.at_least = Some((total.max(0) as u64).div_ceil(PARTS as u64) as u32);
    Ok(result)
}
