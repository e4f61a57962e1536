//! The buckets: each is a bag of keys under a number, held as a write buffer and a list of runs.
//!
//! This knows where runs lie, but never touches their bytes.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::ops::RangeBounds;

use ahash::AHashMap;

use super::budget::list_bytes;
use super::error::Result;
use super::key::{BucketId, Key, Span};
use super::run::Run;
use super::write_buffer::{Pages, WriteBuffer};

/// A run on disk with fewer keys ends its chain, so that a merge will soon gather it up.
const SMALL_RUN: u64 = 1 << 14;

#[derive(Default)]
struct Bucket<const N: usize> {
    buffer: WriteBuffer,
    /// By chain, and ascending within a chain.
    runs: Vec<Run<N>>,
    /// The keys below this have been used up.
    cursor: Option<Box<Key<N>>>,
}

pub struct Buckets<const N: usize> {
    all: AHashMap<BucketId, Bucket<N>>,
    ids: BTreeSet<BucketId>,
    pages: Pages<N>,
    /// The most keys in one write buffer, and the most runs of a bucket that is not crowded.
    most_buffered: usize,
    most_runs: usize,
    /// The buckets whose write buffers are the next to be compressed.
    fullest: Vec<BucketId>,
    crowded: BTreeSet<BucketId>,
    buffered_keys: u64,
    run_keys: u64,
    run_count: usize,
    last_chain: u32,
}

impl<const N: usize> Buckets<N> {
    /// All write buffers together take at most `buffer_bytes`.
    pub fn new(buffer_bytes: usize, most_buffered: usize, most_runs: usize) -> Self {
        Self {
            all: AHashMap::new(),
            ids: BTreeSet::new(),
            pages: Pages::new(buffer_bytes),
            most_buffered,
            most_runs,
            fullest: Vec::new(),
            crowded: BTreeSet::new(),
            buffered_keys: 0,
            run_keys: 0,
            run_count: 0,
            last_chain: 0,
        }
    }

    pub fn count(&self) -> usize {
        self.ids.len()
    }

    pub fn run_count(&self) -> usize {
        self.run_count
    }

    pub fn buffered_keys(&self) -> u64 {
        self.buffered_keys
    }

    pub fn run_keys(&self) -> u64 {
        self.run_keys
    }

    /// The memory that listing the buckets and their runs takes.
    pub fn list_bytes(&self) -> usize {
        list_bytes(N, self.count(), self.run_count)
    }

    /// The buckets in a range of numbers, ascending. None is empty.
    pub fn ids(
        &self,
        range: impl RangeBounds<BucketId>,
    ) -> impl DoubleEndedIterator<Item = BucketId> {
        self.ids.range(range).copied()
    }

    /// The least key that may be left in a bucket.
    pub fn cursor(&self, id: BucketId) -> Key<N> {
        self.all.get(&id).and_then(|bucket| bucket.cursor.as_deref().copied()).unwrap_or([0; N])
    }

    pub fn runs(&self, id: BucketId) -> &[Run<N>] {
        self.all.get(&id).map_or(&[], |bucket| &bucket.runs)
    }

    /// How many keys a bucket's write buffer holds.
    pub fn buffered(&self, id: BucketId) -> usize {
        self.all.get(&id).map_or(0, |bucket| bucket.buffer.len())
    }

    /// A bucket's write buffer in pieces, and its runs.
    pub fn read(&self, id: BucketId) -> (impl Iterator<Item = &[Key<N>]>, &[Run<N>]) {
        let bucket = self.all.get(&id);
        let buffer = bucket.map_or_else(WriteBuffer::default, |bucket| bucket.buffer);
        (self.pages.read(buffer), bucket.map_or(&[], |bucket| &bucket.runs))
    }

    /// Buffers keys until a bucket must be compressed. Returns how many, and that bucket.
    pub fn push_all(&mut self, entries: &[(BucketId, Key<N>)]) -> (usize, Option<BucketId>) {
        let (mut count, mut full) = (0, None);
        for &(id, key) in entries {
            let bucket = match self.all.entry(id) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    self.ids.insert(id);
                    entry.insert(Bucket::default())
                }
            };
            if bucket.buffer.len() == self.most_buffered {
                full = Some(id);
                break;
            }
            if !self.pages.push(&mut bucket.buffer, key) {
                full = self.next_fullest();
                break;
            }
            count += 1;
        }
        self.buffered_keys += count as u64;
        (count, full)
    }

    /// The largest buffers go first, since long runs compress best and need the fewest merges.
    fn next_fullest(&mut self) -> Option<BucketId> {
        if self.fullest.is_empty() {
            let mut sizes: Vec<_> =
                self.all.iter().map(|(&id, bucket)| (bucket.buffer.len(), id)).collect();
            sizes.sort_unstable();
            let mut wanted = self.buffered_keys / 8 + 1;
            while let Some((len, id)) = sizes.pop().filter(|_| wanted > 0) {
                wanted = wanted.saturating_sub(len as u64);
                self.fullest.push(id);
            }
            self.fullest.reverse();
        }
        self.fullest.pop()
    }

    /// Empties a write buffer into `out`, for the caller to add as a run. Returns whether it had keys.
    pub fn take_buffer(&mut self, id: BucketId, out: &mut Vec<Key<N>>) -> bool {
        let Some(bucket) = self.all.get_mut(&id).filter(|bucket| bucket.buffer.len() > 0) else {
            return false;
        };
        self.buffered_keys -= bucket.buffer.len() as u64;
        self.pages.take(&mut bucket.buffer, out);
        true
    }

    /// The bucket's last chain if a run that begins with `first` continues it, or else a new one.
    pub fn chain_for(&mut self, id: BucketId, first: &Key<N>) -> u32 {
        let continued = self.runs(id).last().filter(|last| {
            last.last() < first && (last.pack().is_none() || last.keys() >= SMALL_RUN)
        });
        continued.map(Run::chain).unwrap_or_else(|| self.new_chain())
    }

    pub fn new_chain(&mut self) -> u32 {
        self.last_chain += 1;
        self.last_chain
    }

    /// Lists a run, and finds it a chain if it has none.
    pub fn add_run(&mut self, id: BucketId, mut run: Run<N>) {
        if !run.has_chain() {
            run = run.in_chain(self.chain_for(id, run.first()));
        }
        self.ids.insert(id);
        let runs = &mut self.all.entry(id).or_default().runs;
        let place = runs
            .partition_point(|other| (other.chain(), other.first()) < (run.chain(), run.first()));
        runs.reserve_exact(1);
        runs.insert(place, run);
        self.run_count += 1;
        self.run_keys += run.keys();
        if runs.len() > self.most_runs {
            self.crowded.insert(id);
        }
    }

    /// Lists a bucket from a manifest. `None` if its number is taken.
    pub fn restore(&mut self, id: BucketId, cursor: Key<N>, runs: Vec<Run<N>>) -> Option<()> {
        self.ids.insert(id).then_some(())?;
        self.run_count += runs.len();
        self.run_keys += runs.iter().map(Run::keys).sum::<u64>();
        self.last_chain = runs.iter().map(Run::chain).fold(self.last_chain, u32::max);
        let cursor = (cursor != [0; N]).then(|| Box::new(cursor));
        self.all.insert(id, Bucket { buffer: WriteBuffer::default(), runs, cursor });
        Some(())
    }

    /// The buckets that have come to have too many runs since the last call.
    pub fn take_crowded(&mut self) -> BTreeSet<BucketId> {
        std::mem::take(&mut self.crowded)
    }

    /// Forgets some of a bucket's runs, and hands each to `release`.
    pub fn drop_runs(
        &mut self,
        id: BucketId,
        unwanted: impl Fn(&Run<N>) -> bool,
        mut release: impl FnMut(&Run<N>),
    ) {
        let Some(bucket) = self.all.get_mut(&id) else { return };
        for run in bucket.runs.extract_if(.., |run| unwanted(run)) {
            self.run_count -= 1;
            self.run_keys -= run.keys();
            release(&run);
        }
        if bucket.runs.capacity() > 2 * bucket.runs.len() {
            bucket.runs.shrink_to_fit();
        }
    }

    /// Uses up a bucket's keys below `to`. Returns whether that removed the bucket.
    pub fn advance(&mut self, id: BucketId, to: Key<N>, release: impl FnMut(&Run<N>)) -> bool {
        self.drop_runs(id, |run| *run.last() < to, release);
        let Some(bucket) = self.all.get_mut(&id) else { return false };
        if to != Span::ALL.to && (!bucket.runs.is_empty() || bucket.buffer.len() > 0) {
            bucket.cursor = Some(Box::new(to));
            return false;
        }
        self.buffered_keys -= bucket.buffer.len() as u64;
        self.pages.clear(&mut bucket.buffer);
        self.all.remove(&id);
        self.ids.remove(&id)
    }

    /// Gives a bucket a number that is not in use.
    pub fn rename(&mut self, id: BucketId, new: BucketId) {
        if let Some(bucket) = self.all.remove(&id) {
            self.ids.remove(&id);
            assert!(self.ids.insert(new));
            self.all.insert(new, bucket);
        }
    }

    /// Every run, in no order, for moving its bytes.
    pub fn all_runs_mut(&mut self) -> impl Iterator<Item = &mut Run<N>> {
        self.all.values_mut().flat_map(|bucket| &mut bucket.runs)
    }

    /// Lets `rewrite` move or join each bucket's runs in turn, ascending. The keys must stay.
    pub fn rewrite_runs(
        &mut self,
        mut rewrite: impl FnMut(BucketId, &mut Vec<Run<N>>) -> Result<()>,
    ) -> Result<()> {
        for id in &self.ids {
            let runs = &mut self.all.get_mut(id).expect("both list the same buckets").runs;
            let before = runs.len();
            rewrite(*id, runs)?;
            self.run_count -= before - runs.len();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(id: BucketId, count: u64) -> Vec<(BucketId, Key<1>)> {
        (0..count).map(|key| (id, [key])).collect()
    }

    #[test]
    fn a_full_write_buffer_asks_to_be_compressed() {
        let (mut buckets, mut keys) = (Buckets::new(1 << 16, 8, 2), Vec::new());
        assert_eq!(buckets.push_all(&entries(5, 10)), (8, Some(5)));
        assert!(buckets.take_buffer(5, &mut keys) && !buckets.take_buffer(5, &mut keys));
        assert_eq!((keys.len(), buckets.buffered_keys()), (8, 0));
    }

    #[test]
    fn when_the_pages_run_out_the_largest_buffer_goes_first() {
        // Three pages of 32 keys.
        let mut buckets = Buckets::new(800, 1000, 2);
        assert_eq!(buckets.push_all(&[entries(1, 3), entries(2, 40)].concat()), (43, None));
        assert_eq!(buckets.push_all(&entries(3, 1)), (0, Some(2)));
    }

    #[test]
    fn a_run_continues_a_chain_unless_it_overlaps() {
        let mut buckets = Buckets::new(0, 8, 2);
        [0..10, 10..20].into_iter().for_each(|keys| buckets.add_run(1, Run::of(keys).0));
        assert!(buckets.take_crowded().is_empty());
        buckets.add_run(1, Run::of(19..30).0);
        assert_eq!(Vec::from_iter(buckets.runs(1).iter().map(Run::chain)), [1, 1, 2]);
        assert_eq!(buckets.take_crowded(), BTreeSet::from([1]));
    }

    #[test]
    fn advancing_releases_the_runs_that_are_used_up_and_then_the_bucket() {
        let (mut buckets, mut released) = (Buckets::new(0, 8, 2), 0);
        [0..10, 10..30].into_iter().for_each(|keys| buckets.add_run(1, Run::of(keys).0));
        assert!(!buckets.advance(1, [29], |run| released += run.keys()));
        assert_eq!((released, buckets.run_keys(), buckets.cursor(1)), (10, 20, [29]));
        assert!(buckets.advance(1, [30], |run| released += run.keys()));
        assert_eq!((released, buckets.count(), buckets.run_count()), (30, 0, 0));
    }
}
