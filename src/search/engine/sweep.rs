//! Expanding a window: all of one end's layers below a priority, cheapest first.
//!
//! Every step raises the cost and never lowers the priority. So each state of the window has its
//! best predecessor in an earlier window or at a lower cost, and is expanded at its least cost.
//! All layers of one cost can then be expanded at once.

use std::sync::Mutex;

use super::aid::Aid;
use super::drain::Post;
use super::layer::{Classes, Layer, Stage, priority};
use super::schedule::{Meeting, Samples, Window};
use super::steps::{Step, Stepper};
use super::{Engine, Flow};
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Keys, State, Terrain};
use crate::bound::Bounds;
use crate::cpu;
use crate::store::{Key, Result};

/// What decides whether a successor is filed, and where.
#[derive(Clone, Copy)]
pub struct Filter {
    pub classes: Classes,
    /// The dearest route that is still worth finding, and the priority that it allows at this end.
    pub ceiling: i64,
    pub top: i64,
}

impl Filter {
    #[inline(always)]
    pub fn admits(&self, direction: SearchDirection, cost: u32, bounds: [u32; 2]) -> bool {
        (i64::from(cost + bounds[direction]) <= self.ceiling)
            & (priority(direction, cost, self.classes.lean(bounds)) <= self.top)
    }

    #[inline(always)]
    pub fn layer(
        &self,
        direction: SearchDirection,
        stage: Stage,
        cost: u32,
        bounds: [u32; 2],
        colour: u8,
    ) -> Layer {
        Layer {
            direction,
            stage,
            cost,
            class: self.classes.class(self.classes.lean(bounds), colour),
        }
    }
}

/// One thread's share of the expanding. It is aligned so that no two share a cache line.
#[repr(align(128))]
pub struct Expander<'a, const N: usize> {
    terrain: &'a Terrain,
    keys: &'a Keys<'a, N>,
    plain: bool,
    vets: [bool; 2],
    pub stepper: Stepper<'a, N>,
    expanded: u64,
    meeting: Option<Meeting>,
    /// The states that may belong in the engine's sample, and the greatest hash that does.
    samples: Samples,
    threshold: u64,
}

impl<'a, const N: usize> Expander<'a, N> {
    pub fn new(engine: &Engine<'a, N>, bounds: &'a Bounds<'a>) -> Self {
        let (terrain, keys) = (engine.terrain, engine.keys);
        let stepper = Stepper::new(terrain, keys, bounds);
        let schedule = &engine.record.schedule;
        let samples = schedule.window.map(|window| &schedule.samples[window.direction() as usize]);
        Self {
            terrain,
            keys,
            plain: engine.record.plain,
            vets: bounds.recipe().vets,
            stepper,
            expanded: 0,
            meeting: None,
            samples: Samples::default(),
            threshold: samples.map_or(u64::MAX, Samples::threshold),
        }
    }

    /// Files the successors of the stepper's state, which was reached at `cost`.
    #[inline(always)]
    pub fn file_successors(
        &mut self,
        direction: SearchDirection,
        cost: u32,
        filter: &Filter,
        post: &mut Post<N>,
    ) -> Result<()> {
        let (board, meeting) = (&self.terrain.board, &mut self.meeting);
        self.stepper.successors(
            direction,
            #[inline(always)]
            |step: &Step| filter.admits(direction, cost + step.cost, step.bounds),
            #[inline(always)]
            |step, key, boxes| {
                let cost = cost + step.cost;
                if direction == Forward
                    && step.bounds[0] == 0
                    && board.is_goal(boxes[0])
                    && boxes.iter().all(|&square| board.is_goal(square))
                {
                    *meeting = meeting
                        .take()
                        .into_iter()
                        .chain([Meeting { cost, from_start: cost, key: key.to_vec() }])
                        .min();
                    return Ok(());
                }
                post.send(
                    filter
                        .layer(
                            direction,
                            Stage::Waiting,
                            cost,
                            step.bounds,
                            board.colour(step.player),
                        )
                        .id(),
                    key,
                )
            },
        )
    }

    #[inline(always)]
    fn expand(
        &mut self,
        direction: SearchDirection,
        cost: u32,
        mut keys: &[Key<N>],
        filter: &Filter,
        post: &mut Post<N>,
    ) -> Result<()> {
        while let Some((key, rest)) = keys.split_first() {
            keys = rest;
            let player = self.stepper.load(key)?;
            if self.plain {
                while let Some((twin, rest)) =
                    keys.split_first().filter(|next| self.keys.same_boxes(key, next.0))
                {
                    self.stepper.join(twin)?;
                    (keys, self.expanded) = (rest, self.expanded + 1);
                }
            } else {
                // It may have been filed before the best route was known.
                if filter.ceiling < i64::from(u32::MAX)
                    && !self
                        .stepper
                        .bounds()
                        .is_some_and(|bounds| filter.admits(direction, cost, bounds))
                {
                    continue;
                }
                let zobrist = &self.terrain.zobrist;
                let hash = zobrist.boxes(self.stepper.boxes()) ^ zobrist.player(player);
                if hash <= self.threshold {
                    self.samples
                        .offer(hash, State { boxes: self.stepper.boxes().to_vec(), player });
                    self.threshold = self.threshold.min(self.samples.threshold());
                }
                if self.vets[direction] && self.stepper.holds_pattern(direction) {
                    continue;
                }
            }
            self.expanded += 1;
            self.file_successors(direction, cost, filter, post)?;
        }
        Ok(())
    }

    /// Hands its counts and its best meeting to the engine.
    pub fn settle(&mut self, engine: &mut Engine<N>, direction: SearchDirection) {
        let (expanded, tried) =
            (std::mem::take(&mut self.expanded), std::mem::take(&mut self.stepper.tried));
        let schedule = &mut engine.record.schedule;
        // A plain search's steps depend on how keys were grouped, so they are not counted.
        schedule.paces[direction].work += if self.plain { expanded } else { 2 * expanded + tried };
        schedule.note_meeting(self.meeting.take());
        schedule.samples[direction].absorb(&mut self.samples);
        self.threshold = schedule.samples[direction].threshold();
        engine.record.states_expanded += expanded;
    }
}

impl<const N: usize> Engine<'_, N> {
    /// The window's waiting layers of one cost.
    fn batch(&self, window: &Window, cost: u32) -> impl Iterator<Item = Layer> {
        let (direction, classes, below) = (window.direction(), self.classes(), window.below);
        let mut peers =
            self.store.ids(Layer { direction, stage: Stage::Waiting, cost, class: 0 }.peers());
        let by_priority =
            std::iter::from_fn(
                move || if direction == Forward { peers.next() } else { peers.next_back() },
            );
        by_priority.map(Layer::of).take_while(move |&layer| classes.priority(layer) < below)
    }

    /// Moves the window on to its next cost that has layers, or marks it as swept.
    fn next_cost(&mut self, mut window: Window, bounds: &Bounds) -> Flow {
        let direction = window.direction();
        if self.trace_meeting(bounds)? {
            window.below = window.below.min(self.filter(window.opposite).top + 1);
        }
        // The width was a guess. What has been expanded beyond a narrower one was merely early.
        let schedule = &self.record.schedule;
        if schedule.paces[direction].work > window.narrow_at {
            window.below -= (window.below - window.from).max(0) / 2;
            window.narrow_at = schedule.paces[direction].work + schedule.turn() / 3;
        }
        let last = *Layer::all(direction, Stage::Waiting).end();
        let after = |cost: &u32| {
            let first = Layer { direction, stage: Stage::Waiting, cost: cost + 1, class: 0 }.id();
            self.store.ids(first..=last).next().map(|id| Layer::of(id).cost)
        };
        let next = std::iter::successors(after(&window.cost), after)
            .find(|&cost| self.batch(&window, cost).next().is_some());
        // One priority alone can hold most of a search, so a long turn gives way to an aid.
        let long = schedule.paces[direction].work - window.work > 3 * schedule.turn();
        let next = next.filter(|_| !self.due_aid().is_some_and(|aid| long || aid == Aid::Widen));
        (window.cost, window.swept) = (next.unwrap_or(window.cost), next.is_none());
        self.record.schedule.window = Some(window);
        Ok(())
    }

    /// Expands the open window.
    pub(super) fn sweep(&mut self, bounds: &Bounds) -> Flow {
        let expanders: Vec<_> =
            (0..self.crew.size()).map(|_| Mutex::new(Expander::new(self, bounds))).collect();
        let expander = |worker: usize| expanders[worker].lock().expect("no thread panics");
        while let Some(mut window) = self.record.schedule.window.filter(|window| !window.swept) {
            let (direction, classes) = (window.direction(), self.classes());
            let batch: Vec<_> = self.batch(&window, window.cost).collect();
            if let Some(&first) = batch.first() {
                window.from = window.from.min(classes.priority(first));
                self.record.schedule.window = Some(window);
                let filter = self.filter(window.opposite);
                let work = |worker: usize, layer: Layer, keys: &[Key<N>], post: &mut Post<N>| {
                    let mut expander = expander(worker);
                    cpu::tuned(
                        #[inline(always)]
                        || match direction {
                            Forward => expander.expand(Forward, layer.cost, keys, &filter, post),
                            Backward => expander.expand(Backward, layer.cost, keys, &filter, post),
                        },
                    )
                };
                self.drain(&batch, &work, &|engine| {
                    (0..expanders.len())
                        .for_each(|worker| expander(worker).settle(engine, direction))
                })?;
            }
            self.next_cost(window, bounds)?;
        }
        Ok(())
    }
}
