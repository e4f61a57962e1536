//! Using up layers of any size, on all threads, in steps short enough to stop between.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::layer::{Layer, Stage};
use super::{Engine, Flow};
use crate::store::{Filing, Job, Key, PileId, Result, Scratch, Sieve, Store};

/// A wave goes on at least this long before it is cut short for a checkpoint.
const SHORTEST_WAVE: Duration = Duration::from_millis(20);

/// Takes one thread's new keys to their layers.
pub struct Post<'a, 'b, const N: usize> {
    filing: &'a Filing<'b, N>,
    scratch: &'a mut Scratch<N>,
}

impl<const N: usize> Post<'_, '_, N> {
    #[inline(always)]
    pub fn send(&mut self, id: PileId, key: Key<N>) -> Result<()> {
        self.filing.send(id, key, self.scratch)
    }
}

/// What a thread does with some of a layer's keys: given its own number, and where to post more.
pub type Work<'a, const N: usize> =
    dyn Fn(usize, Layer, &[Key<N>], &mut Post<N>) -> Result<()> + Sync + 'a;

/// The piles that a layer is checked against. A push cannot be undone, so a repeat may lie in any
/// earlier layer.
fn elders<const N: usize>(store: &Store<N>, layer: Layer) -> impl Iterator<Item = PileId> {
    (layer.stage == Stage::Waiting).then(|| store.ids(layer.elders())).into_iter().flatten()
}

impl<const N: usize> Engine<'_, N> {
    /// Posts keys from this thread alone.
    pub(super) fn post(&mut self, send: impl FnOnce(&mut Post<N>) -> Result<()>) -> Result<()> {
        let (filing, mut scratch) = (Filing::new(&mut self.store), self.crew.scratch(0));
        send(&mut Post { filing: &filing, scratch: &mut scratch })?;
        filing.deliver(&mut scratch)
    }

    /// Hands every distinct key of these layers to `work`, ascending. A waiting key is skipped if it
    /// is finished already, and is finished afterwards. `settle` runs after each wave: a key is
    /// then either untouched, or used up with all that `work` posted for it in the store.
    pub(super) fn drain(
        &mut self,
        layers: &[Layer],
        work: &Work<N>,
        settle: &dyn Fn(&mut Self),
    ) -> Flow {
        let job = |layer: &Layer| Job::new(vec![(layer.id(), 0)], self.store.cursor(layer.id()));
        let mut jobs: Vec<_> = layers.iter().map(job).collect();
        for (&layer, job) in layers.iter().zip(&mut jobs) {
            self.store.prepare(job, |store| elders(store, layer).collect(), &self.crew)?;
        }
        while !jobs.iter().all(Job::is_done) {
            let (store, control) = (&self.store, self.control);
            let parts =
                store.wave(&self.crew, &mut jobs, |job, Scratch { sieve, reader, .. }| {
                    for elder in elders(store, layers[job]) {
                        store.probe(
                            elder,
                            sieve,
                            reader,
                            &|| control.check().is_ok(),
                            &mut |_, mark| *mark = Sieve::<N>::STRUCK,
                        )?;
                    }
                    Ok(sieve.survivors().to_vec())
                })?;
            // A stop may have cut the sifting short.
            control.check()?;
            let size = (256 / self.terrain.board.boxes().len()).clamp(1, 32);
            let slices: Vec<_> = parts
                .iter()
                .flat_map(|part| part.out.chunks(size).map(|keys| (layers[part.job], keys)))
                .collect();
            let mut done = self.share_out(&slices, work)?;
            let mut finished = Vec::new();
            for part in &parts {
                let (layer, count) = (layers[part.job], part.out.len().min(done * size));
                done -= count.div_ceil(size);
                if layer.stage == Stage::Waiting {
                    finished
                        .push((Layer { stage: Stage::Finished, ..layer }.id(), &part.out[..count]));
                }
                jobs[part.job].from = part.out.get(count).copied().unwrap_or(part.to);
                self.store.advance(layer.id(), jobs[part.job].from);
                if count < part.out.len() {
                    break;
                }
            }
            self.store.file_sorted(&finished, &self.crew)?;
            drop(parts);
            settle(self);
            self.upkeep()?;
        }
        Ok(())
    }

    /// Works through the slices in order, and returns how many were done before it had to pause.
    fn share_out(&mut self, slices: &[(Layer, &[Key<N>])], work: &Work<N>) -> Result<usize> {
        let control = self.control;
        let pause_at = self.checkpoint_due().max(control.elapsed() + SHORTEST_WAVE);
        let (filing, done) = (Filing::new(&mut self.store), AtomicUsize::new(0));
        let keys: usize = slices.iter().map(|slice| slice.1.len()).sum();
        self.crew.run(slices.len().min(keys / 24), &|worker, scratch, claim| {
            let mut post = Post { filing: &filing, scratch };
            let mut count = 0;
            while let Some(&(layer, keys)) = slices.get(claim()) {
                work(worker, layer, keys, &mut post)?;
                count += 1;
                if control.check().is_err() || control.elapsed() > pause_at || filing.wants_merges()
                {
                    break;
                }
            }
            done.fetch_add(count, Relaxed);
            filing.deliver(post.scratch)
        })?;
        Ok(done.into_inner())
    }
}
