//! The puzzle in which boxes pass through one another, seen from one end.
//!
//! Give each square a *height* that changes by at most one move's cost between neighbours. Charge
//! a push its cost, less the player's descent; a walking step is then charged nothing or more. The
//! charges along a route add up to its cost less its whole descent. So
//!
//! ```text
//! cost ≥ Σ charges of each box's path + height(player) − the greatest height of an end
//! ```
//!
//! and the right side falls by no more than a step's cost along any step, whatever the heights.
//! Seen from the start, every step is reversed and the start's squares are the targets.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Square, Stance, Terrain};

/// A push, in the direction that leads to the end.
#[derive(Clone, Copy)]
pub struct Edge {
    pub from: Stance,
    pub to: Stance,
    /// The player's squares.
    pub stand: Square,
    pub land: Square,
}

pub struct Relaxed {
    /// Sorted by `to`.
    pub edges: Vec<Edge>,
    first_into: Vec<usize>,
    /// For each target, the stances in which a box may end on it.
    pub targets: Vec<Vec<Stance>>,
    /// Where the player may end.
    pub ends: Vec<Square>,
}

impl Relaxed {
    pub const UNREACHED: i32 = i32::MAX;

    pub fn new(terrain: &Terrain, direction: SearchDirection) -> Self {
        let (board, sides) = (&terrain.board, terrain.board.sides());
        let edge = |push| {
            let ((before, after), stand) = (board.stances_of(push), board.stand(push));
            match direction {
                Forward => Edge { from: before, to: after, stand, land: push.from },
                Backward => Edge { from: after, to: before, stand: push.from, land: stand },
            }
        };
        let mut edges: Vec<_> = board.pushes().map(edge).collect();
        edges.sort_by_key(|edge| edge.to);
        let first_into = (0..=sides.count(board.live()))
            .map(|to| edges.partition_point(|edge| edge.to.index() < to))
            .collect();
        let (squares, ends) = match direction {
            Forward => (board.goals(), terrain.ends.clone()),
            Backward => (board.boxes(), terrain.symmetry.starts().to_vec()),
        };
        let stances = |&square: &Square| {
            let possible = |&stance: &Stance| {
                ends.iter().any(|&end| end != square && sides.stance(square, end) == stance)
            };
            sides.stances(square).filter(possible).collect()
        };
        Self { targets: squares.iter().map(stances).collect(), edges, first_into, ends }
    }

    pub fn stances(&self) -> usize {
        self.first_into.len() - 1
    }

    /// The greatest height at which the player may end.
    pub fn top(&self, heights: &[i32]) -> i32 {
        self.ends.iter().map(|&end| heights[end]).max().unwrap_or(0)
    }

    /// For each stance, the least charge of a path to one of these targets, plus that one's price.
    /// A move costs `unit`.
    pub fn charges(
        &self,
        heights: &[i32],
        unit: i32,
        prices: impl IntoIterator<Item = (usize, i32)>,
    ) -> Vec<i32> {
        let mut charges = vec![Self::UNREACHED; self.stances()];
        let mut pending = BinaryHeap::new();
        for (target, price) in prices {
            for &stance in &self.targets[target] {
                charges[stance] = price;
                pending.push(Reverse((price, stance.index())));
            }
        }
        while let Some(Reverse((charge, to))) = pending.pop() {
            if charge > charges[to] {
                continue;
            }
            for edge in &self.edges[self.first_into[to]..self.first_into[to + 1]] {
                let via = charge + unit - (heights[edge.stand] - heights[edge.land]);
                if via < charges[edge.from] {
                    charges[edge.from] = via;
                    pending.push(Reverse((via, edge.from.index())));
                }
            }
        }
        charges
    }
}
