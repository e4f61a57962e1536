//! Piles of ordered keys, in RAM while they fit and then on disk. It knows nothing of Sokoban.
//!
//! A *pile* is a bag of keys under a number. New keys are *loose*. When memory is short, a pile's
//! loose keys are sorted and compressed into a *run*, and runs in turn spill into *packs*.

mod block;
mod budget;
mod checkpoint;
mod crew;
mod directory;
mod disk;
mod error;
mod file;
mod job;
mod lock;
mod look;
mod manifest;
mod merge;
mod packs;
mod pages;
mod run;
mod sieve;
mod spill;
mod wave;

use std::collections::BTreeSet;
use std::ops::RangeBounds;

use ahash::AHashMap;

#[cfg(feature = "internals")]
pub use block::Codec;
pub use budget::Budget;
pub use checkpoint::{listed_bytes, listed_packs};
pub use crew::{Crew, Scratch};
pub use directory::{Directory, Name};
pub use disk::{Disk, RealDisk};
pub use error::{Result, Shortage, StoreError};
pub use file::Filing;
pub use job::Job;
pub use manifest::Manifest;
pub use merge::Merges;
pub use sieve::Sieve;

use packs::Packs;
use pages::{Loose, Pages};
use run::{IN_RAM, Media, Run};

/// A number of `N` words, the most significant first. All ones is not a key.
pub type Key<const N: usize> = [u64; N];
pub type PileId = u64;

/// The keys from `from`, up to but not including `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span<const N: usize> {
    pub from: Key<N>,
    pub to: Key<N>,
}

impl<const N: usize> Span<N> {
    pub const ALL: Self = Self { from: [0; N], to: [u64::MAX; N] };

    /// The span of one key.
    fn only(key: Key<N>) -> Self {
        let mut to = key;
        for word in to.iter_mut().rev() {
            *word = word.wrapping_add(1);
            if *word != 0 {
                break;
            }
        }
        Self { from: key, to }
    }

    #[inline(always)]
    fn holds(&self, key: &Key<N>) -> bool {
        (self.from <= *key) & (*key < self.to)
    }
}

#[derive(Default)]
struct Pile<const N: usize> {
    loose: Loose,
    /// By chain, and ascending within a chain.
    runs: Vec<Run<N>>,
    /// The keys below this have been used up.
    cursor: Option<Box<Key<N>>>,
}

pub struct Store<const N: usize> {
    budget: Budget,
    piles: AHashMap<PileId, Pile<N>>,
    ids: BTreeSet<PileId>,
    pages: Pages<N>,
    /// The runs that are in RAM, and the bytes in it of those that are still used.
    ram: Vec<u8>,
    ram_live: usize,
    packs: Option<Packs>,
    /// The head of the manifest to write if a spill comes before the first checkpoint.
    first_head: Vec<u8>,
    /// The pack that each large pile, and all small ones, now add to.
    tails: AHashMap<Option<PileId>, u32>,
    /// Piles whose loose keys are the next to be compressed, and piles with too many chains.
    fullest: Vec<PileId>,
    crowded: BTreeSet<PileId>,
    loose_keys: u64,
    run_keys: u64,
    runs: usize,
    last_chain: u32,
    /// Whether a spill has failed half way. The thread that saw it reports it, and the others must
    /// leave the store alone: only the last checkpoint can be trusted.
    wrecked: bool,
}

impl<const N: usize> Store<N> {
    /// An empty store. Without a directory it cannot spill.
    pub fn new(budget: Budget, dir: Option<Directory>, first_head: Vec<u8>) -> Self {
        Self {
            budget,
            piles: AHashMap::new(),
            ids: BTreeSet::new(),
            pages: Pages::new(budget.loose),
            ram: Vec::new(),
            ram_live: 0,
            packs: dir.map(Packs::new),
            first_head,
            tails: AHashMap::new(),
            fullest: Vec::new(),
            crowded: BTreeSet::new(),
            loose_keys: 0,
            run_keys: 0,
            runs: 0,
            last_chain: 0,
            wrecked: false,
        }
    }

    pub fn dir(&self) -> Option<&Directory> {
        self.packs.as_ref().map(|packs| &packs.dir)
    }

    pub fn into_dir(self) -> Option<Directory> {
        self.packs.map(|packs| packs.dir)
    }

    /// How many keys it holds, repeats included.
    pub fn keys(&self) -> u64 {
        self.loose_keys + self.run_keys
    }

    pub fn pile_count(&self) -> usize {
        self.ids.len()
    }

    fn list_bytes(&self) -> usize {
        budget::list_bytes(N, self.ids.len(), self.runs)
    }

    /// The piles in a range of numbers, ascending. None is empty.
    pub fn ids(&self, range: impl RangeBounds<PileId>) -> impl DoubleEndedIterator<Item = PileId> {
        self.ids.range(range).copied()
    }

    /// The least key that may be left in a pile.
    pub fn cursor(&self, id: PileId) -> Key<N> {
        self.piles.get(&id).and_then(|pile| pile.cursor.as_deref().copied()).unwrap_or([0; N])
    }

    /// Uses up a pile's keys below `to`. Until all are used up, none may be added to it.
    pub fn advance(&mut self, id: PileId, to: Key<N>) {
        self.drop_runs(id, |run| run.last < to);
        let Some(pile) = self.piles.get_mut(&id) else { return };
        if to == Span::ALL.to || pile.runs.is_empty() && pile.loose.len == 0 {
            self.loose_keys -= u64::from(pile.loose.len);
            self.pages.clear(&mut pile.loose);
            self.piles.remove(&id);
            self.ids.remove(&id);
            self.tails.remove(&Some(id));
        } else {
            pile.cursor = Some(Box::new(to));
        }
    }

    /// Gives a pile a number that is not in use.
    pub fn rename(&mut self, id: PileId, new: PileId) {
        if let Some(pile) = self.piles.remove(&id) {
            self.ids.remove(&id);
            assert!(self.ids.insert(new));
            self.piles.insert(new, pile);
        }
    }

    fn drop_runs(&mut self, id: PileId, unwanted: impl Fn(&Run<N>) -> bool) {
        let Some(pile) = self.piles.get_mut(&id) else { return };
        for run in pile.runs.extract_if(.., |run| unwanted(run)) {
            self.runs -= 1;
            self.run_keys -= u64::from(run.keys);
            match &mut self.packs {
                Some(packs) if run.pack != IN_RAM => packs.release(run.pack, run.bytes),
                _ => self.ram_live -= run.bytes as usize,
            }
        }
        if pile.runs.capacity() > 2 * pile.runs.len() {
            pile.runs.shrink_to_fit();
        }
    }

    fn media(&self) -> Media<'_> {
        Media { ram: &self.ram, packs: self.packs.as_ref() }
    }
}
