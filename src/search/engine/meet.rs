//! Looking for a window's states among the other end's waiting ones.
//!
//! On a shortest route, take the last state that the other end has not finished. It is waiting at
//! its true cost, and stays so while this end has its turn. So the route is seen when this end
//! finishes that state, at the latest.

use std::collections::BTreeMap;

use super::layer::{Layer, Stage};
use super::schedule::Meeting;
use super::{Engine, Flow};
use crate::board::SearchDirection::Forward;
use crate::store::{Job, PileId, Scratch, Span};

/// The finished and the opposite waiting layers of one class, each with its cost.
type Pairing = [Vec<(PileId, u32)>; 2];

impl<const N: usize> Engine<'_, N> {
    /// Notes the best meeting of the open window in the schedule.
    pub(super) fn meet(&mut self) -> Flow {
        let Some(window) = self.record.schedule.window else { return Ok(()) };
        let (direction, classes, ceiling) = (window.direction(), self.classes(), self.ceiling());
        let layers = |direction, stage| self.store.ids(Layer::all(direction, stage)).map(Layer::of);
        let mut pairings = BTreeMap::<u32, Pairing>::new();
        for layer in layers(direction, Stage::Finished)
            .filter(|&layer| layer.class >= window.met && classes.priority(layer) >= window.from)
        {
            pairings.entry(layer.class).or_default()[0].push((layer.id(), layer.cost));
        }
        for layer in layers(direction.opposite(), Stage::Waiting) {
            if let Some([ours, theirs]) = pairings.get_mut(&layer.class)
                && i64::from(ours[0].1 + layer.cost) <= ceiling
            {
                theirs.push((layer.id(), layer.cost));
            }
        }
        let (mut jobs, mut rivals) = (Vec::new(), Vec::new());
        for (class, [ours, theirs]) in
            pairings.into_iter().filter(|pairing| !pairing.1[1].is_empty())
        {
            jobs.push(Job::new(ours, Span::ALL.from));
            rivals.push((class, theirs));
        }
        for (job, (_, theirs)) in jobs.iter_mut().zip(&rivals) {
            self.store.prepare(job, |_| theirs.iter().map(|pile| pile.0).collect(), &self.crew)?;
        }

        while let Some(first) = jobs.iter().position(|job| !job.is_done()) {
            self.record.schedule.window.iter_mut().for_each(|window| window.met = rivals[first].0);
            self.upkeep()?;
            let (store, control) = (&self.store, self.control);
            let parts =
                store.wave(&self.crew, &mut jobs, |job, Scratch { sieve, reader, .. }| {
                    let mut best = None;
                    for &(id, theirs) in &rivals[job].1 {
                        store.probe(
                            id,
                            sieve,
                            reader,
                            &|| control.check().is_ok(),
                            &mut |key, &mut ours| {
                                let meeting = (
                                    ours + theirs,
                                    if direction == Forward { ours } else { theirs },
                                    *key,
                                );
                                best = best.into_iter().chain([meeting]).min();
                            },
                        )?;
                    }
                    Ok(best.map(|(cost, from_start, key)| Meeting {
                        cost,
                        from_start,
                        key: key.to_vec(),
                    }))
                })?;
            self.control.check()?;
            for part in parts {
                jobs[part.job].from = part.to;
                self.record.schedule.note_meeting(part.out);
            }
        }
        Ok(())
    }
}
