//! Buckets of ordered keys, in RAM while they fit and then on disk. It knows nothing of Sokoban.
//!
//! A *bucket* is a bag of keys under a number. New keys go to its *write buffer*. When memory is short,
//! a buffer is sorted and compressed into a *run*, and runs in turn spill into files called *packs*.
//!
//! A checkpoint may fall inside a bucket or a merge, and goes in this order:
//!
//! 1. Append what is in RAM to packs, and copy what is still used out of sparse packs.
//! 2. Sync each pack that has grown.
//! 3. Write and sync the draft of the manifest, then sync the directory.
//! 4. Rename the draft, and sync the directory again. This is the commit.
//! 5. Delete the packs that only the old manifest needed.
//!
//! A resume deletes unlisted packs and any draft, and cuts each listed pack to its listed length.

mod batch;
mod block;
mod buckets;
mod budget;
pub mod checked_file;
mod compressor;
mod contents;
mod directory;
mod disk;
mod duplicates;
mod error;
mod job;
mod key;
pub mod lock;
mod manifest;
mod media;
mod merge;
#[cfg(all(test, target_os = "linux"))]
mod mount_tests;
mod name;
mod pack_writer;
mod packet;
mod packs;
mod part;
mod pool;
mod reader;
mod run;
mod source;
mod space;
mod table;
#[cfg(test)]
mod tests;
mod write_buffer;
mod writer;

use std::ops::RangeBounds;

pub use batch::KeyRange;
#[cfg(feature = "internals")]
pub use block::Codec;
pub use budget::Budget;
pub use directory::{Directory, Draft};
pub use disk::{Disk, RealDisk, if_supported, sync};
#[cfg(feature = "internals")]
pub use duplicates::hash as hash_key;
pub use error::{Result, Shortage, StoreError};
pub use job::Job;
pub use key::{BucketId, Key, Span};
pub use manifest::Manifest;
pub use merge::Merges;
pub use name::Name;
pub use packet::Entry;
pub use part::{Part, Parts};
pub use source::Source;
pub use space::{AT_RESERVE, Space};
pub use table::{listed_bytes, listed_packs};
pub use writer::{Write, Writer};

use contents::Contents;
use packs::Packs;
use pool::WorkerPool;

pub struct Store<const N: usize> {
    contents: Contents<N>,
    pool: WorkerPool<N>,
}

impl<const N: usize> Store<N> {
    /// An empty store. Without a directory it cannot spill. `head` is the manifest's head if a
    /// spill comes before the first checkpoint. The low `tail_bits` of a key, at most 8, are
    /// compressed apart from the rest.
    pub fn new(budget: Budget, dir: Option<Directory>, head: Vec<u8>, tail_bits: u32) -> Self {
        let pool = WorkerPool::new(&budget, tail_bits);
        Self { contents: Contents::new(budget, dir, head), pool }
    }

    /// Loads a manifest's table into an empty store, and removes what was written after it.
    pub fn load(&mut self, table: &[u8]) -> Result<()> {
        let Contents { buckets, media, .. } = &mut self.contents;
        table::load(table, buckets, media.open_packs()?)
    }

    pub fn dir(&self) -> Option<&Directory> {
        self.contents.media.packs.as_ref().map(|packs| &packs.dir)
    }

    pub fn dir_mut(&mut self) -> Option<&mut Directory> {
        self.contents.media.packs.as_mut().map(|packs| &mut packs.dir)
    }

    pub fn into_dir(self) -> Option<Directory> {
        self.contents.media.packs.map(|packs| packs.dir)
    }

    /// The threads that work on it have numbers below this.
    pub fn workers(&self) -> usize {
        self.pool.size()
    }

    /// How many keys it holds, duplicates included.
    pub fn keys(&self) -> u64 {
        self.contents.buckets.buffered_keys() + self.contents.buckets.run_keys()
    }

    pub fn bucket_count(&self) -> usize {
        self.contents.buckets.count()
    }

    /// The memory that listing its buckets and runs takes.
    pub fn list_bytes(&self) -> usize {
        self.contents.buckets.list_bytes()
    }

    /// The buckets in a range of numbers, ascending. None is empty.
    pub fn ids(
        &self,
        range: impl RangeBounds<BucketId>,
    ) -> impl DoubleEndedIterator<Item = BucketId> {
        self.contents.buckets.ids(range)
    }

    /// The least key that may be left in a bucket.
    pub fn cursor(&self, id: BucketId) -> Key<N> {
        self.contents.buckets.cursor(id)
    }

    /// Uses up a bucket's keys below `to`. Until all are used up, none may be added to it.
    pub fn advance(&mut self, id: BucketId, to: Key<N>) {
        self.contents.advance(id, to);
    }

    /// Gives a bucket a number that is not in use.
    pub fn rename(&mut self, id: BucketId, new: BucketId) {
        self.contents.buckets.rename(id, new);
    }

    /// Writes keys from this thread alone.
    pub fn write(&mut self, write: impl FnOnce(&mut Writer<N>) -> Result<()>) -> Result<()> {
        writer::write_alone(&mut self.contents, &self.pool, write)
    }

    /// Runs `write` on each of at most `wanted` threads. Their claims count up from 0 together.
    pub fn write_parallel(&mut self, wanted: usize, write: &Write<N>) -> Result<()> {
        writer::write_parallel(&mut self.contents, &self.pool, wanted, write)
    }

    /// Writes lists of ascending keys, of which those of one bucket follow one another.
    pub fn write_sorted(&mut self, lists: &[(BucketId, &[Key<N>])]) -> Result<()> {
        writer::write_sorted(&mut self.contents, &self.pool, lists)
    }

    pub fn contains(&self, id: BucketId, key: Key<N>) -> Result<bool> {
        let (mut scratch, mut found) = (self.pool.scratch(0), false);
        let mut range = KeyRange::of_key(key, &self.contents, &mut scratch);
        range.for_each_common(id, &|| true, &mut |_, _| found = true)?;
        Ok(found)
    }

    /// Gets a job ready for batches in which it is checked against the buckets that `others` lists.
    pub fn prepare(
        &mut self,
        job: &mut Job<N>,
        others: impl FnOnce(&Self) -> Vec<BucketId>,
    ) -> Result<()> {
        if job.may_be_cut(&self.contents, &self.pool) {
            job.prepare(&others(self), &mut self.contents, &self.pool)?;
        }
        Ok(())
    }

    /// Runs `work` on the next key ranges of the first jobs, with the job's place in `jobs`. The
    /// parts come back in order, and the caller advances the jobs past those that it has used.
    pub fn read_batch<R: Send>(
        &self,
        jobs: &mut [Job<N>],
        work: impl Fn(usize, &mut KeyRange<N>) -> Result<R> + Sync,
    ) -> Result<Vec<batch::Part<N, R>>> {
        batch::read_batch(&self.contents, &self.pool, jobs, work)
    }

    /// The merges that are due.
    pub fn begin_merges(&mut self) -> Option<Merges<N>> {
        Merges::due(&mut self.contents)
    }

    pub fn merge_batch(&mut self, merges: &mut Merges<N>) -> Result<()> {
        merges.merge_batch(&mut self.contents, &self.pool)
    }

    /// At least the bytes that a checkpoint would add, and the room that there is for them.
    pub fn unsaved_and_room(&self) -> (u64, u64) {
        let (buckets, key_bytes) = (&self.contents.buckets, 8 * N as u64);
        let buffers = buckets.buffered_keys() * (key_bytes + 1)
            + buckets.count() as u64 * (4 * key_bytes + 90);
        let room = self.dir().map_or(u64::MAX, Directory::room);
        (self.contents.media.ram_live() as u64 + buffers, room)
    }

    /// Whether a checkpoint is worth its cost just to free or to sync the disk.
    pub fn is_untidy(&self) -> bool {
        self.contents.media.packs.as_ref().is_some_and(Packs::is_untidy)
    }

    pub fn delete_unused_packs(&mut self) -> Result<()> {
        self.contents.media.packs.as_mut().map_or(Ok(()), Packs::delete_unused)
    }

    /// Writes and syncs every key, replaces the manifest, and only then deletes what the old one
    /// needed. `head` is asked for once the keys are written.
    pub fn checkpoint(&mut self, head: impl FnOnce(&Self) -> Vec<u8>) -> Result<()> {
        self.prepare_checkpoint(head).and_then(|draft| self.complete_checkpoint(draft))
    }

    /// The first half of a checkpoint, up to the draft of the manifest. No key may be written or
    /// used up before the second.
    pub fn prepare_checkpoint(&mut self, head: impl FnOnce(&Self) -> Vec<u8>) -> Result<Draft> {
        let all = self.ids(..).collect();
        writer::flush(&mut self.contents, &self.pool, all)?;
        self.contents.compact(&mut self.pool.scratch(0).reader)?;
        self.contents.media.spill(&mut self.contents.buckets)?;
        let packs = self.contents.media.packs.as_ref().expect("a spill needs them");
        let manifest =
            Manifest { head: head(self), table: table::write(&self.contents.buckets, packs) };
        self.contents.media.open_packs()?.prepare(&manifest)
    }

    pub fn complete_checkpoint(&mut self, draft: Draft) -> Result<()> {
        self.contents.media.open_packs()?.complete(draft)
    }
}
