//! Filing new keys under their piles, from many threads.
//!
//! This is the one way in. A search spread over several machines would send keys to their owners here.

use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use super::run::{IN_RAM, Run};
use super::{Crew, Key, Pile, PileId, Result, Scratch, Store, StoreError};

/// A run on disk with fewer keys ends its chain, so that a merge will soon gather it up.
const SMALL_RUN: u32 = 1 << 14;

/// A store that threads are filing into.
pub struct Filing<'a, const N: usize> {
    store: Mutex<&'a mut Store<N>>,
    pressed: AtomicBool,
}

impl<'a, const N: usize> Filing<'a, N> {
    /// How many keys a thread gathers before it files them.
    const OUTBOX: usize = 512_usize.div_ceil(N);

    pub fn new(store: &'a mut Store<N>) -> Self {
        Self { store: Mutex::new(store), pressed: AtomicBool::new(false) }
    }

    /// Whether the runs have become so many that filing should soon pause for merges.
    pub fn wants_merges(&self) -> bool {
        self.pressed.load(Relaxed)
    }

    fn lock(&self) -> MutexGuard<'_, &'a mut Store<N>> {
        // It is held for microseconds, and a sleeping thread takes far longer to wake.
        for _ in 0..4096 {
            if let Ok(store) = self.store.try_lock() {
                return store;
            }
            std::hint::spin_loop();
        }
        self.store.lock().expect("no thread panics")
    }

    /// Puts a key in the thread's outbox, which must be delivered in the end.
    #[inline(always)]
    pub fn send(&self, id: PileId, key: Key<N>, scratch: &mut Scratch<N>) -> Result<()> {
        scratch.outbox.push((id, key));
        if scratch.outbox.len() < Self::OUTBOX { Ok(()) } else { self.deliver(scratch) }
    }

    /// Empties the outbox. If that needs room, this thread compresses a pile while others go on.
    pub fn deliver(&self, scratch: &mut Scratch<N>) -> Result<()> {
        let mut done = 0;
        while done < scratch.outbox.len() {
            let mut store = self.lock();
            let (count, full) = store.push_all(&scratch.outbox[done..]);
            done += count;
            if store.list_bytes() > store.budget.lists {
                return Err(StoreError::Full(
                    super::Shortage::Memory,
                    "the search has outgrown its memory; go on with a larger cap".to_owned(),
                ));
            }
            if let Some(id) = full {
                self.pressed.store(store.list_bytes() > store.budget.lists / 8 * 7, Relaxed);
                self.compress(store, id, scratch)?;
            }
        }
        scratch.outbox.clear();
        Ok(())
    }

    fn compress(
        &self,
        mut guard: MutexGuard<'_, &'a mut Store<N>>,
        id: PileId,
        scratch: &mut Scratch<N>,
    ) -> Result<()> {
        let store = &mut **guard;
        let Some(pile) = store.piles.get_mut(&id).filter(|pile| pile.loose.len > 0) else {
            return Ok(());
        };
        store.loose_keys -= u64::from(pile.loose.len);
        store.pages.take(&mut pile.loose, &mut scratch.sieve.keys);
        drop(guard);
        let run = scratch.encode();
        self.lock().add_run(id, run, &scratch.encoded)
    }
}

impl<const N: usize> Store<N> {
    /// Adds keys until a pile must be compressed. Returns how many, and that pile.
    fn push_all(&mut self, entries: &[(PileId, Key<N>)]) -> (usize, Option<PileId>) {
        let mut full = None;
        let mut count = 0;
        for &(id, key) in entries {
            let pile = match self.piles.entry(id) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    self.ids.insert(id);
                    entry.insert(Pile::default())
                }
            };
            if pile.loose.len as usize == self.budget.chunk {
                full = Some(id);
                break;
            }
            if !self.pages.push(&mut pile.loose, key) {
                full = self.next_fullest();
                break;
            }
            count += 1;
        }
        self.loose_keys += count as u64;
        (count, full)
    }

    /// The largest piles go first, since long runs compress best and need the fewest merges.
    fn next_fullest(&mut self) -> Option<PileId> {
        if self.fullest.is_empty() {
            let mut sizes: Vec<_> =
                self.piles.iter().map(|(&id, pile)| (pile.loose.len, id)).collect();
            sizes.sort_unstable();
            let mut wanted = self.loose_keys / 8 + 1;
            while let Some((len, id)) = sizes.pop().filter(|_| wanted > 0) {
                wanted = wanted.saturating_sub(len.into());
                self.fullest.push(id);
            }
            self.fullest.reverse();
        }
        self.fullest.pop()
    }

    /// Compresses the loose keys of these piles.
    pub fn flush(&mut self, ids: impl IntoIterator<Item = PileId>, crew: &Crew<N>) -> Result<()> {
        let ids: Vec<_> = ids
            .into_iter()
            .filter(|id| self.piles.get(id).is_some_and(|pile| pile.loose.len > 0))
            .collect();
        let filing = Filing::new(self);
        crew.run(ids.len(), &|_, scratch, claim| {
            std::iter::from_fn(|| ids.get(claim()))
                .try_for_each(|&id| filing.compress(filing.lock(), id, scratch))
        })
    }

    /// Files lists of ascending keys, of which those of one pile follow one another. A long list
    /// becomes a run at once, on a thread of its own.
    pub fn file_sorted(&mut self, lists: &[(PileId, &[Key<N>])], crew: &Crew<N>) -> Result<()> {
        let (long, short): (Vec<_>, Vec<_>) =
            lists.iter().partition(|list| list.1.len() > self.budget.chunk / 16);
        let mut chains = Vec::new();
        for same in long.chunk_by(|a: &(PileId, &[Key<N>]), b| a.0 == b.0) {
            let (id, keys) = same[0];
            self.ids.insert(id);
            self.piles.entry(id).or_default();
            chains.resize(chains.len() + same.len(), self.chain_for(id, &keys[0]));
        }
        let filing = Filing::new(self);
        crew.run(long.len(), &|_, scratch, claim| {
            for at in std::iter::repeat_with(claim).take_while(|&at| at < long.len()) {
                let (id, keys) = long[at];
                let run = Run::encode(keys, &mut scratch.reader.codec, &mut scratch.encoded);
                filing.lock().add_run(id, Run { chain: chains[at], ..run }, &scratch.encoded)?;
            }
            Ok(())
        })?;
        let mut scratch = crew.scratch(0);
        for (id, keys) in short {
            keys.iter().try_for_each(|&key| filing.send(id, key, &mut scratch))?;
        }
        filing.deliver(&mut scratch)
    }

    /// The pile's last chain if a run that begins with `first` continues it, or else a new one.
    fn chain_for(&mut self, id: PileId, first: &Key<N>) -> u32 {
        let follows = self.piles[&id]
            .runs
            .last()
            .filter(|last| last.last < *first && (last.pack == IN_RAM || last.keys >= SMALL_RUN));
        self.last_chain += u32::from(follows.is_none());
        follows.map_or(self.last_chain, |last| last.chain)
    }

    /// Takes in a run, and finds it a chain if it has none.
    pub(super) fn add_run(&mut self, id: PileId, mut run: Run<N>, bytes: &[u8]) -> Result<()> {
        if self.wrecked {
            return Ok(());
        }
        run.offset = self.place(bytes).inspect_err(|_| self.wrecked = true)?;
        if run.chain == 0 {
            run.chain = self.chain_for(id, &run.first);
        }
        let runs = &mut self.piles.get_mut(&id).expect("the pile is in use").runs;
        runs.reserve_exact(1);
        runs.insert(
            runs.partition_point(|other| (other.chain, other.first) < (run.chain, run.first)),
            run,
        );
        self.runs += 1;
        self.run_keys += u64::from(run.keys);
        if runs.len() > self.budget.chains {
            self.crowded.insert(id);
        }
        Ok(())
    }
}
