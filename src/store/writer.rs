//! Writing new keys to their buckets, from many threads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use super::block::Codec;
use super::contents::Contents;
use super::error::{Result, Shortage, StoreError};
use super::key::{BucketId, Key};
use super::pool::{Scratch, WorkerPool};
use super::run::Run;

/// The contents, while threads write to them.
struct Shared<'a, const N: usize> {
    contents: Mutex<&'a mut Contents<N>>,
    wants_merges: AtomicBool,
}

impl<'a, const N: usize> Shared<'a, N> {
    fn lock(&self) -> MutexGuard<'_, &'a mut Contents<N>> {
        // It is held for microseconds, and a sleeping thread takes far longer to wake.
        for _ in 0..4096 {
            if let Ok(contents) = self.contents.try_lock() {
                return contents;
            }
            std::hint::spin_loop();
        }
        self.contents.lock().expect("no thread panics")
    }
}

/// One thread's way into the store.
pub struct Writer<'a, 'b, const N: usize> {
    shared: &'a Shared<'b, N>,
    scratch: &'a mut Scratch<N>,
}

impl<'b, const N: usize> Writer<'_, 'b, N> {
    /// How many keys a thread gathers before it takes the lock.
    const OUTBOX: usize = 512_usize.div_ceil(N);

    #[inline(always)]
    pub fn write(&mut self, id: BucketId, key: Key<N>) -> Result<()> {
        self.scratch.outbox.push((id, key));
        if self.scratch.outbox.len() < Self::OUTBOX { Ok(()) } else { self.deliver() }
    }

    /// Whether the runs have become so many that writing should soon pause for merges.
    pub fn wants_merges(&self) -> bool {
        self.shared.wants_merges.load(Relaxed)
    }

    pub(super) fn codec(&mut self) -> &mut Codec {
        self.scratch.reader.codec()
    }

    /// Empties the outbox. If that needs room, this thread compresses a buffer while others go on.
    fn deliver(&mut self) -> Result<()> {
        let (shared, mut done) = (self.shared, 0);
        while done < self.scratch.outbox.len() {
            let mut contents = shared.lock();
            let (count, full) = contents.buckets.push_all(&self.scratch.outbox[done..]);
            done += count;
            let (lists, room) = (contents.buckets.list_bytes(), contents.budget.lists);
            if lists > room {
                let reason = "the search has outgrown its memory; go on with a larger cap";
                return Err(StoreError::Full(Shortage::Memory, reason.to_owned()));
            }
            if let Some(id) = full {
                shared.wants_merges.store(lists > room / 8 * 7, Relaxed);
                self.compress(contents, id)?;
            }
        }
        self.scratch.outbox.clear();
        Ok(())
    }

    /// Turns a write buffer into a run, without holding the lock meanwhile.
    fn compress(
        &mut self,
        mut contents: MutexGuard<&'b mut Contents<N>>,
        id: BucketId,
    ) -> Result<()> {
        if !contents.buckets.take_buffer(id, self.scratch.table.spend()) {
            return Ok(());
        }
        drop(contents);
        let run = self.scratch.encode();
        self.shared.lock().add_run(id, run, &self.scratch.encoded)
    }
}

/// What a thread writes, given its number and a way to claim tasks.
pub type Write<'a, const N: usize> =
    dyn Fn(usize, &mut Writer<N>, &dyn Fn() -> usize) -> Result<()> + Sync + 'a;

/// Runs `write` on each of at most `wanted` threads. All that they wrote is then in the store.
pub fn write_parallel<const N: usize>(
    contents: &mut Contents<N>,
    pool: &WorkerPool<N>,
    wanted: usize,
    write: &Write<N>,
) -> Result<()> {
    let shared = &Shared { contents: Mutex::new(contents), wants_merges: AtomicBool::new(false) };
    pool.run(wanted, &|worker, scratch, claim| {
        let mut writer = Writer { shared, scratch };
        write(worker, &mut writer, claim)?;
        writer.deliver()
    })
}

/// The same from this thread alone.
pub fn write_alone<const N: usize>(
    contents: &mut Contents<N>,
    pool: &WorkerPool<N>,
    write: impl FnOnce(&mut Writer<N>) -> Result<()>,
) -> Result<()> {
    let shared = &Shared { contents: Mutex::new(contents), wants_merges: AtomicBool::new(false) };
    let mut writer = Writer { shared, scratch: &mut pool.scratch(0) };
    write(&mut writer)?;
    writer.deliver()
}

/// Turns the write buffers of these buckets into runs.
pub fn flush<const N: usize>(
    contents: &mut Contents<N>,
    pool: &WorkerPool<N>,
    mut ids: Vec<BucketId>,
) -> Result<()> {
    ids.retain(|&id| contents.buckets.buffered(id) > 0);
    write_parallel(contents, pool, ids.len(), &|_, writer, claim| {
        let shared = writer.shared;
        std::iter::from_fn(|| ids.get(claim()))
            .try_for_each(|&id| writer.compress(shared.lock(), id))
    })
}

/// Writes lists of ascending keys, of which those of one bucket follow one another. A long list
/// becomes a run at once, on a thread of its own.
pub fn write_sorted<const N: usize>(
    contents: &mut Contents<N>,
    pool: &WorkerPool<N>,
    lists: &[(BucketId, &[Key<N>])],
) -> Result<()> {
    let (long, short): (Vec<_>, Vec<_>) =
        lists.iter().partition(|list| list.1.len() > contents.budget.chunk / 16);
    let mut chains = Vec::new();
    for same in long.chunk_by(|a: &(BucketId, &[Key<N>]), b| a.0 == b.0) {
        let (id, keys) = same[0];
        chains.resize(chains.len() + same.len(), contents.buckets.chain_for(id, &keys[0]));
    }
    write_parallel(contents, pool, long.len(), &|_, Writer { shared, scratch }, claim| {
        for at in std::iter::repeat_with(claim).take_while(|&at| at < long.len()) {
            let (id, keys) = long[at];
            let run = Run::encode(keys, scratch.reader.codec(), &mut scratch.encoded);
            shared.lock().add_run(id, run.in_chain(chains[at]), &scratch.encoded)?;
        }
        Ok(())
    })?;
    write_alone(contents, pool, |writer| {
        short
            .iter()
            .try_for_each(|&(id, keys)| keys.iter().try_for_each(|&key| writer.write(id, key)))
    })
}
