//! The least reduced cost of taking some boxes home, with the others left out.
//!
//! Leaving a box out never raises that cost. So a box leaves the board as soon as it could go home
//! for free, and a state is skipped if one with only some of its boxes was reached as cheaply. What
//! is left to search is the boxes that block each other.

use std::cmp::Reverse;

use super::cores::Cores;
use super::free_ways::FreeWays;
use super::meter::Meter;
use super::prices::{Priced, Step};
use crate::board::SearchDirection::Forward;
use crate::board::layout::Layout;
use crate::board::{Board, Square, Terrain};
use crate::deadlock::corral::Corrals;
use crate::deadlock::{Detector, Sources, Successor};
use crate::table::{Full, Queue, Room, Table};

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
    cost: i32,
    count: u16,
    /// The number of the expanded state, and the box's squares before and after with the player's.
    step: Reverse<(u32, Square, Square, Square)>,
}

/// What one search holds.
struct Lists {
    room: Room,
    closed: Table,
    open: Queue<Open>,
    cores: Cores,
    /// The least cost at which each push was open to some state.
    first_open: Vec<i32>,
    key: Vec<Square>,
}

pub struct Subproblems<'a> {
    board: &'a Board,
    priced: &'a Priced,
    memory: usize,
    meter: &'a Meter,
    /// What the groups' penalties add to, in the search that goes last.
    base: Option<i64>,
    deadlocks: Detector<'a>,
    layout: Layout<'a>,
    corrals: Corrals,
    free_ways: FreeWays<'a>,
    states: u64,
    needed: Vec<i32>,
}

impl<'a> Subproblems<'a> {
    pub fn new(
        terrain: &'a Terrain,
        sources: Sources<'a>,
        priced: &'a Priced,
        base: Option<i64>,
        memory: usize,
        meter: &'a Meter,
    ) -> Self {
        let board = &terrain.board;
        let free_ways = FreeWays::new(terrain);
        let (deadlocks, layout) = (Detector::new(sources), Layout::new(board, terrain.floor()));
        let (corrals, needed) = (Corrals::default(), vec![0; 4 * board.live()]);
        Self {
            board,
            priced,
            memory,
            meter,
            base,
            deadlocks,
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

    /// Tells the meter of a sum of penalties. Returns whether that passes the ceiling.
    pub fn is_enough(&self, sum: i32) -> bool {
        self.base.is_some_and(|base| self.meter.raise(base + i64::from(sum)))
    }

    /// Searches, cheapest first, for at most `states` states and until the penalty is enough beside the
    /// `rest`, which is that of other groups. The boxes ascend. `None` if they cannot be taken home.
    pub async fn solve(&mut self, group: &[Square], states: u64, rest: i32) -> Option<Penalty> {
        let (Priced { steps, players, .. }, last) = (self.priced, self.states + states);
        let (closed, open, cores, key) =
            (Table::default(), Queue::new(), Cores::default(), Vec::new());
        let (room, first_open) = (
            Room::new(self.memory.saturating_sub(Cores::bytes(self.board))),
            vec![i32::MAX; 4 * self.board.live()],
        );
        let mut lists = Lists { room, closed, open, cores, first_open, key };
        let root = |&player| Open {
            cost: 0,
            count: group.len() as u16,
            step: Reverse((0, group[0], group[0], player)),
        };
        let mut outcome = lists
            .closed
            .add(&[group, &[Square::NONE]].concat(), &mut lists.room)
            .and_then(|_| {
                players.iter().try_for_each(|it| lists.open.push(root(it), &mut lists.room))
            })
            .map(|()| false);
        let mut penalty = 0;
        while outcome == Ok(false) {
            let (next, before) = (lists.open.pop()?, self.states);
            penalty = next.cost;
            if self.states >= last || self.is_enough(rest + penalty) {
                break;
            }
            outcome = self.expand(next, &mut lists);
            let (states, boxes) = (self.states - before, self.layout.boxes().len() as u64);
            let effort = self.layout.effort() * (2 + states * (2 + boxes)) / 2;
            self.meter.spend(effort, states).await;
        }
        let (first_open, is_final) = (lists.first_open, outcome == Ok(true));
        // A step that would take the total past the penalty needs to cost only as much as reaches it.
        for step in steps.iter().flatten() {
            let needed = &mut self.needed[step.index()];
            *needed = (penalty - first_open[step.index()]).clamp(*needed, step.cost);
        }
        Some(Penalty { penalty, is_final })
    }

    /// Takes a step, and opens those that follow it. Returns whether it leaves no box.
    fn expand(
        &mut self,
        Open { cost, count, step }: Open,
        lists: &mut Lists,
    ) -> Result<bool, Full> {
        let Lists { room, closed, open, cores, first_open, key } = lists;
        let (Priced { direction, steps, .. }, layout) = (self.priced, &mut self.layout);
        let Reverse((parent, from, to, player)) = step;
        layout.load(&closed.key(parent)[..count.into()]);
        layout.shift(from, to);
        layout.walk(player);
        layout.key(key);
        if closed.find(key).is_some() || cores.cover(layout, player) {
            return Ok(false);
        }
        let mut id = closed.add(key, room)?.0;
        self.states += 1;
        self.free_ways.take_away(self.priced, layout, player);
        if layout.boxes().is_empty() {
            return Ok(true);
        } else if layout.boxes().len() < count.into() {
            layout.key(key);
            let (core, true) = closed.add(key, room)? else { return Ok(false) };
            cores.add(layout);
            id = core;
        }
        let urgent = if *direction == Forward {
            self.corrals.survey(layout);
            self.corrals.urgent(layout, false)
        } else {
            layout.boxes()
        };
        for &from in urgent {
            let is_clear = |square| square == from || !layout.has_box(square);
            let is_open = |step: &&Step| {
                layout.reached(step.stand) && is_clear(step.to) && is_clear(step.land)
            };
            for step @ &Step { push, to, .. } in steps[from].iter().filter(is_open) {
                key.clear();
                key.extend(layout.boxes().iter().map(|&at| if at == from { to } else { at }));
                let has_box = |square| square == to || !is_clear(square);
                if !self.deadlocks.is_dead(&Successor {
                    push,
                    direction: *direction,
                    boxes: key,
                    has_box,
                }) {
                    first_open[step.index()] = first_open[step.index()].min(cost);
                    let (cost, count) = (cost + step.cost, layout.boxes().len() as u16);
                    open.push(
                        Open { cost, count, step: Reverse((id, from, to, step.land)) },
                        room,
                    )?;
                }
            }
        }
        Ok(false)
    }
}
