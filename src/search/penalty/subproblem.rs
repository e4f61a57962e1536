//! The least reduced cost of taking some boxes home, with the others left out.
//!
//! Leaving a box out never raises that cost. So a box leaves the board as soon as it could go home
//! for free, and a state is skipped if one with only some of its boxes was reached as cheaply. What
//! is left to search is the boxes that block each other.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ahash::AHashSet;

use super::cores::Cores;
use super::free_ways::FreeWays;
use super::prices::{Priced, Step};
use crate::board::SearchDirection::Forward;
use crate::board::layout::Layout;
use crate::board::{Board, Square, Terrain};
use crate::bound::{Bounds, Evaluator};
use crate::control::{Control, Halt};
use crate::deadlock::corral::Corrals;

/// What one search has shown.
#[derive(Clone, Copy)]
pub struct Penalty {
    /// No solution costs less.
    pub penalty: i32,
    /// Whether the search ran to its end.
    pub is_final: bool,
}

/// A step that waits to be taken. The cheapest comes first, then that with the fewest boxes, then
/// the latest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Open {
    cost: Reverse<i32>,
    count: Reverse<u16>,
    /// Where the parent's boxes begin in the list of all that were expanded.
    parent: u32,
    from: Square,
    to: Square,
    player: Square,
}

pub struct Subproblems<'a> {
    board: &'a Board,
    priced: &'a Priced,
    memory: usize,
    control: &'a Control<'a>,
    evaluator: Evaluator<'a>,
    layout: Layout<'a>,
    corrals: Corrals,
    free_ways: FreeWays<'a>,
    states: u64,
    needed: Vec<i32>,
}

impl<'a> Subproblems<'a> {
    pub fn new(
        terrain: &'a Terrain,
        bounds: &'a Bounds<'a>,
        priced: &'a Priced,
        memory: usize,
        control: &'a Control<'a>,
    ) -> Self {
        let board = &terrain.board;
        let free_ways = FreeWays::new(terrain);
        let (evaluator, layout) = (Evaluator::new(bounds), Layout::new(board, terrain.floor()));
        let (corrals, needed) = (Corrals::default(), vec![0; 4 * board.live()]);
        Self {
            board,
            priced,
            memory,
            control,
            evaluator,
            layout,
            corrals,
            free_ways,
            states: 0,
            needed,
        }
    }

    /// The states that all its searches have expanded.
    pub fn states(&self) -> u64 {
        self.states
    }

    /// For each push, a part of its reduced cost under which every penalty so far would still hold.
    /// That is so only backward, where no push is pruned for another's sake.
    pub fn needed(&self) -> &[i32] {
        &self.needed
    }

    /// Searches, cheapest first, for at most `states` states and until the penalty is `enough`. The
    /// boxes ascend. `None` if they cannot be taken home.
    pub fn solve(
        &mut self,
        group: &[Square],
        states: u64,
        enough: i32,
    ) -> Result<Option<Penalty>, Halt> {
        let (Priced { direction, steps, players, .. }, last) = (self.priced, self.states + states);
        let root = |&player| {
            let (cost, count) = (Reverse(0), Reverse(group.len() as u16));
            Open { cost, count, parent: 0, from: group[0], to: group[0], player }
        };
        let mut open: BinaryHeap<_> = players.iter().map(root).collect();
        let (mut expanded, mut boxes) = (group.to_vec(), Vec::new());
        let (mut closed, mut key) = (AHashSet::<Box<[Square]>>::new(), Vec::new());
        let mut cores = Cores::default();
        // The least cost at which each push was open to some state.
        let mut first_open = vec![i32::MAX; 4 * self.board.live()];

        let (penalty, is_final) = loop {
            let Some(next) = open.pop() else { return Ok(None) };
            let (Reverse(cost), count) = (next.cost, usize::from(next.count.0));
            // Each list may be copied into one twice its size.
            let lists =
                3 * (open.len() * size_of::<Open>() + 2 * expanded.len() + 20 * closed.len());
            let held = closed.len() * (2 * group.len() + 24) + cores.bytes();
            let is_full = lists + held > self.memory.min(u32::MAX as usize);
            if self.states >= last || is_full || cost >= enough {
                break (cost, false);
            }
            self.control.check()?;
            let layout = &mut self.layout;
            layout.load(&expanded[next.parent as usize..][..count]);
            layout.shift(next.from, next.to);
            layout.walk(next.player);
            layout.key(&mut key);
            if closed.contains(&key[..]) || cores.cover(layout, next.player) {
                continue;
            }
            closed.insert(key[..].into());
            self.states += 1;

            self.free_ways.take_away(self.priced, layout, next.player);
            if layout.boxes().is_empty() {
                break (cost, true);
            } else if layout.boxes().len() < count {
                layout.key(&mut key);
                if !closed.insert(key[..].into()) {
                    continue;
                }
                cores.add(layout);
            }

            let (parent, count) = (expanded.len() as u32, Reverse(layout.boxes().len() as u16));
            expanded.extend_from_slice(layout.boxes());
            let urgent = if *direction == Forward {
                self.corrals.survey(layout);
                self.corrals.urgent(layout, false)
            } else {
                layout.boxes()
            };
            for &from in urgent {
                let is_open = |step: &&Step| {
                    let is_clear = |square| square == from || !layout.has_box(square);
                    layout.reached(step.stand) && is_clear(step.to) && is_clear(step.land)
                };
                for step in steps[from].iter().filter(is_open) {
                    boxes.clear();
                    boxes.extend(
                        layout.boxes().iter().map(|&at| if at == from { step.to } else { at }),
                    );
                    let has_box =
                        |square| square == step.to || square != from && layout.has_box(square);
                    if !self.evaluator.is_dead_among(&boxes, has_box, step.push, *direction) {
                        first_open[step.index()] = first_open[step.index()].min(cost);
                        let cost = Reverse(cost + step.cost);
                        open.push(Open {
                            cost,
                            count,
                            parent,
                            from,
                            to: step.to,
                            player: step.land,
                        });
                    }
                }
            }
        };
        // A step that would take the total past the penalty needs to cost only as much as reaches it.
        for step in steps.iter().flatten() {
            let needed = &mut self.needed[step.index()];
            *needed = (penalty - first_open[step.index()]).clamp(*needed, step.cost);
        }
        Ok(Some(Penalty { penalty, is_final }))
    }
}
