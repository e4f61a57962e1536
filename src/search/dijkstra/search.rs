//! The search itself: a queue for each direction, and the best meeting so far.

use std::collections::BTreeMap;

use super::graph::{Graph, Successor};
use super::labels::{FIRST, Label, Labels, Rank};
use crate::board::SearchDirection::{
    Backward, Forward, {self},
};
use crate::board::{MOST_ROUTES, Push};
use crate::build_limits::GoOn;
use crate::deadlock::Patterns;
use crate::search::NO_ROUTE;
use crate::table::Full;

/// The labels that are expanded together, so that their successors' slots are fetched side by side.
const BATCH: usize = 24;
/// With no more than this of either measure in two labels, their ranks and a walk's can be added.
const MOST_COST: Rank = 30_000;
/// The most that a state and its count take in a B-tree.
const PENDING_BYTES: usize = 64;

/// One direction's open labels, by their first measure. It keeps those that have since been replaced.
#[derive(Default)]
struct Queue {
    by_cost: Vec<Vec<Label>>,
    /// None costs less.
    least: usize,
    len: usize,
    /// That of all its lists.
    capacity: usize,
}

impl Queue {
    #[inline(always)]
    fn push(&mut self, label: Label) {
        let cost = (label.rank / FIRST) as usize;
        if self.by_cost.len() <= cost {
            self.by_cost.resize(cost + 1, Vec::new());
        }
        let list = &mut self.by_cost[cost];
        self.capacity -= list.capacity();
        list.push(label);
        (self.len, self.capacity) = (self.len + 1, self.capacity + list.capacity());
    }

    /// Raises `least` to the cost of some label. Returns whether there is one.
    fn settle(&mut self) -> bool {
        while self.len > 0 && self.by_cost[self.least].is_empty() {
            self.capacity -= std::mem::take(&mut self.by_cost[self.least]).capacity();
            self.least += 1;
        }
        self.len > 0
    }

    /// A list may be copied at any time.
    fn bytes(&self) -> usize {
        2 * (self.capacity * size_of::<Label>() + self.by_cost.capacity() * size_of::<Vec<Label>>())
    }
}

pub struct Search<'a, const N: usize> {
    graph: Graph<'a, N>,
    labels: Labels,
    open: [Queue; 2],
    /// The rank of the best route, and its two labels that only a walk parts.
    best: Option<(Rank, [Label; 2])>,
    expanded: u64,
}

impl<'a, const N: usize> Search<'a, N> {
    pub fn new(graph: Graph<'a, N>) -> Self {
        let roots: Vec<_> = graph.roots().collect();
        let (labels, open) = (Labels::new(1024), Default::default());
        let mut search = Self { graph, labels, open, best: None, expanded: 0 };
        roots.into_iter().for_each(|root| search.reach(root));
        search
    }

    /// No route costs less in the first measure.
    pub fn bound(&self) -> u32 {
        self.best_cost().min(self.least_unmet())
    }

    /// The first measure of the best route so far.
    pub fn best_cost(&self) -> u32 {
        self.best.map_or(NO_ROUTE, |(rank, _)| rank / FIRST)
    }

    /// The same, for the routes that may be better than the best.
    fn least_unmet(&self) -> u32 {
        self.graph.terrain.round_up((self.open[0].least + self.open[1].least + 1) as u32)
    }

    pub fn expanded(&self) -> u64 {
        self.expanded
    }

    pub fn stored(&self) -> u64 {
        self.labels.len() as u64
    }

    pub fn open(&self) -> u64 {
        (self.open[0].len + self.open[1].len) as u64
    }

    pub fn bytes(&self) -> usize {
        let patterns: usize = self.graph.patterns.iter().flatten().map(Patterns::bytes).sum();
        self.labels.bytes() + self.open[0].bytes() + self.open[1].bytes() + patterns
    }

    /// Prunes by these patterns from now on, and drops the open labels that hold one.
    pub fn set_patterns(&mut self, patterns: [Patterns; 2]) {
        self.graph.patterns = Some(patterns);
        let mut squares = Vec::new();
        for Queue { by_cost, len, .. } in &mut self.open {
            for labels in by_cost.iter_mut() {
                labels.retain(|&label| !self.graph.holds_pattern(label, &mut squares));
            }
            *len = by_cost.iter().map(Vec::len).sum();
        }
    }

    /// Expands labels until it has expanded `until` in all. Returns whether it has ended: then its
    /// route is shortest, or there is none. After an error it cannot go on, but its bound holds.
    pub fn run(&mut self, until: u64, memory: usize) -> Result<bool, Full> {
        let (mut squares, mut successors) = (Vec::new(), Vec::new());
        crate::cpu::tuned(
            #[inline(always)]
            || loop {
                let is_dry = !(self.open[0].settle() && self.open[1].settle());
                // A route that ties with the bound may yet be beaten in the second measure.
                let unbeaten = self.least_unmet() - u32::from(self.graph.keeps_ties);
                if is_dry || self.best.is_some_and(|(rank, _)| rank / FIRST <= unbeaten) {
                    return Ok(true);
                } else if self.expanded >= until {
                    return Ok(false);
                }
                let direction = SearchDirection::from(self.open[1].len < self.open[0].len);
                let (graph, Queue { by_cost, least, len, .. }) =
                    (&self.graph, &mut self.open[direction]);
                let count = by_cost[*least].len().min(BATCH);
                let first = by_cost[*least].len() - count;
                for parent in by_cost[*least].drain(first..) {
                    if (parent.rank / FIRST).max(parent.rank % FIRST) > MOST_COST {
                        return Err(Full);
                    }
                    graph.expand(direction, parent, &mut squares, &mut successors);
                }
                (*len, self.expanded) = (*len - count, self.expanded + count as u64);
                self.make_room(successors.len(), memory)?;
                successors.iter().for_each(|next| self.labels.prefetch(next.label.boxes));
                for successor in successors.drain(..) {
                    self.reach(successor);
                }
            },
        )
    }

    #[inline(always)]
    fn make_room(&mut self, more: usize, memory: usize) -> Result<(), Full> {
        loop {
            let is_crowded = self.labels.is_crowded(more);
            if self.bytes() + usize::from(is_crowded) * 2 * self.labels.bytes() > memory {
                return Err(Full);
            } else if !is_crowded {
                return Ok(());
            }
            self.labels.grow();
        }
    }

    /// Stores a label, unless another *covers* it: the player can walk from there at no greater rank.
    #[inline(always)]
    fn reach(&mut self, Successor { label, boxes, .. }: Successor<N>) {
        let (graph, mut covered, mut is_shared) = (&self.graph, None, false);
        let cover = self.labels.scan(
            label.boxes,
            #[inline(always)]
            |slot, other| {
                if other.direction != label.direction {
                    is_shared = true;
                    return false;
                }
                let difference = label.rank.abs_diff(other.rank);
                let is_near = graph.walk(boxes, label.player, other.player, difference);
                if is_near.is_some() && other.rank > label.rank {
                    covered = Some(slot);
                }
                is_near.is_some() && other.rank <= label.rank
            },
        );
        let Err(free) = cover else { return };
        self.labels.put(covered.unwrap_or(free), label);
        self.open[label.direction].push(label);
        if is_shared {
            self.meet(label);
        }
    }

    /// Notes the routes through a label and one of the other direction.
    fn meet(&mut self, label: Label) {
        let boxes = self.graph.boxes(label);
        _ = self.labels.scan(label.boxes, |_, other| {
            if other.direction != label.direction
                && let Some(walk) = self.graph.walk(boxes, label.player, other.player, Rank::MAX)
            {
                let rank = label.rank + walk + other.rank;
                if self.best.is_none_or(|(best, _)| rank < best) {
                    self.best = Some((rank, [label, other]));
                }
            }
            false
        });
    }

    /// Counts the routes of least cost, once it has ended with its ties kept. `None` if it was halted or
    /// its memory is full. It cannot go on afterwards.
    pub fn count_routes(&mut self, memory: usize, go_on: GoOn) -> Option<u64> {
        let (mut squares, mut successors) = (Vec::new(), Vec::new());
        let least = self.best?.0;
        // 1. The backward search goes on to the start, but only along those routes.
        while self.open[Backward].settle() {
            let Queue { by_cost, least: cost, len, .. } = &mut self.open[Backward];
            let label = by_cost[*cost].pop().inspect(|_| *len -= 1)?;
            if self.completes(label, least) {
                self.graph.expand(Backward, label, &mut squares, &mut successors);
                self.make_room(successors.len(), memory).ok().filter(|()| go_on())?;
                successors.drain(..).for_each(|successor| self.reach(successor));
            }
        }
        // 2. Each state of those routes hands its count on to the next ones, from the start.
        let start = self.graph.roots().last()?.label;
        let (mut pending, mut routes) = (BTreeMap::from([((0, start.boxes, start.player), 1)]), 0);
        while let Some(((rank, boxes, player), count)) = pending.pop_first() {
            if rank == least || count >= MOST_ROUTES {
                routes += count;
                if routes >= MOST_ROUTES {
                    return Some(MOST_ROUTES);
                }
                continue;
            }
            let parent = Label { rank, boxes, player, ..start };
            self.graph.expand(Forward, parent, &mut squares, &mut successors);
            for Successor { label, .. } in successors.drain(..) {
                if self.completes(label, least) {
                    *pending.entry((label.rank, label.boxes, label.player)).or_default() += count;
                }
            }
            (self.bytes() + PENDING_BYTES * pending.len() <= memory && go_on()).then_some(())?;
        }
        Some(routes)
    }

    /// Whether a label of the other direction makes a route of this one, within a rank.
    fn completes(&self, label: Label, most: Rank) -> bool {
        let is_near = |_, other: Label| {
            let walk =
                |most| self.graph.walk(self.graph.boxes(label), label.player, other.player, most);
            other.direction != label.direction
                && most.checked_sub(label.rank + other.rank).and_then(walk).is_some()
        };
        self.labels.scan(label.boxes, is_near).is_ok()
    }

    /// The best route so far. No parents are stored: each is a label that covers the undone step.
    pub fn route(&self) -> Option<Vec<Push>> {
        let mut halves = [Vec::new(), Vec::new()];
        for mut label in self.best?.1 {
            while label.rank > 0 {
                let (push, before) = self.graph.undo(label);
                halves[label.direction].push(push);
                let boxes = self.graph.boxes(before);
                let parent = self.labels.scan(before.boxes, |_, other| {
                    let walk = |most| self.graph.walk(boxes, other.player, before.player, most);
                    other.direction == before.direction
                        && before.rank.checked_sub(other.rank).and_then(walk).is_some()
                });
                label = parent.expect("an expanded label stays covered");
            }
        }
        halves[Forward].reverse();
        Some(halves.concat())
    }
}
