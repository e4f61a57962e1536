//! Filing every state again, when the bounds or the width of the bands have changed.
//!
//! What is stored is facts: a state, its end, its cost, and whether it has been expanded. They hold
//! under any bounds, so the search goes on from them. A checkpoint may fall anywhere in between.

use std::sync::Mutex;

use super::drain::Post;
use super::layer::{Layer, Stage};
use super::steps::Stepper;
use super::{Engine, Flow};
use crate::board::SearchDirection;
use crate::bound::Bounds;
use crate::cpu;
use crate::store::Key;

const STAGES: [(Stage, Stage); 2] =
    [(Stage::Waiting, Stage::StaleWaiting), (Stage::Finished, Stage::StaleFinished)];

impl<const N: usize> Engine<'_, N> {
    /// Marks every layer as stale.
    pub(super) fn unfile(&mut self) {
        for (direction, (stage, stale)) in SearchDirection::BOTH
            .into_iter()
            .flat_map(|direction| STAGES.map(|stages| (direction, stages)))
        {
            for id in self.store.ids(Layer::all(direction, stage)).collect::<Vec<_>>() {
                let layer = Layer { stage: stale, ..Layer::of(id) };
                let class = self
                    .store
                    .ids(layer.peers())
                    .next_back()
                    .map_or(0, |last| Layer::of(last).class + 1);
                self.store.rename(id, Layer { class, ..layer }.id());
            }
        }
        self.record.schedule.paces.iter_mut().for_each(|pace| pace.density = 0);
        // The old priorities mean nothing now: end the turn, and look for all its end's states.
        if let Some(window) = &mut self.record.schedule.window {
            (window.from, window.below, window.met) = (i64::MIN, i64::MIN, 0);
        }
    }

    /// Files the states of the stale layers, less those that no better route passes through.
    pub(super) fn refile(&mut self, bounds: &Bounds) -> Flow {
        let (terrain, keys, filter) = (self.terrain, self.keys, self.filter(i64::from(i32::MIN)));
        let (mut steppers, stale_before) = (Vec::new(), self.store.pile_count() / 4 * 3);
        for (direction, (stage, stale)) in SearchDirection::BOTH
            .into_iter()
            .flat_map(|direction| STAGES.map(|stages| (direction, stages)))
        {
            loop {
                let layers: Vec<_> =
                    self.store.ids(Layer::all(direction, stale)).take(256).map(Layer::of).collect();
                if layers.is_empty() {
                    break;
                }
                // Stronger bounds spread the states over more layers, perhaps far more.
                if self.store.pile_count() > 2 * self.setup.most_layers.max(stale_before)
                    && self.widen()?
                {
                    return self.refile(bounds);
                }
                steppers.resize_with(self.crew.size(), || {
                    Mutex::new(Stepper::new(terrain, keys, bounds))
                });
                let work = |worker: usize, layer: Layer, keys: &[Key<N>], post: &mut Post<N>| {
                    let mut stepper = steppers[worker].lock().expect("no thread panics");
                    cpu::tuned(
                        #[inline(always)]
                        || {
                            for key in keys {
                                let colour = terrain.board.colour(stepper.load(key)?);
                                if let Some(bounds) = stepper
                                    .bounds()
                                    .filter(|&bounds| filter.admits(direction, layer.cost, bounds))
                                {
                                    post.send(
                                        filter
                                            .layer(direction, stage, layer.cost, bounds, colour)
                                            .id(),
                                        *key,
                                    )?;
                                }
                            }
                            Ok(())
                        },
                    )
                };
                self.drain(&layers, &work, &|_| {})?;
            }
        }
        Ok(())
    }
}
