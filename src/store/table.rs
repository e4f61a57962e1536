//! The manifest's table, which lists the whole store. It is empty, or:
//!
//! ```text
//! packs: u32 | for each: number: u32 | length: u64
//! for each bucket, to the end:
//!     number: u64 | cursor: key | runs: u32
//!     for each run: first: key | last: key | offset: u64 | pack, bytes, blocks, keys, CRC-32, chain: u32 each
//! ```
//!
//! A bucket's runs may overlap and repeat keys. The keys below its cursor have been used up.

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::buckets::Buckets;
use super::budget::list_bytes;
use super::error::{Result, StoreError};
use super::key::{BucketId, Key, StoredKey};
use super::name::Name;
use super::packs::{Listed, Packs};
use super::run::{Run, RunRecord};

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct PackRecord {
    number: U32,
    length: U64,
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct BucketRecord<const N: usize> {
    id: U64,
    cursor: StoredKey<N>,
    runs: U32,
}

/// The packs that a table lists, ascending, and the rest of the table.
pub fn listed_packs(table: &[u8]) -> Option<(Vec<Listed>, &[u8])> {
    let (count, rest) =
        if table.is_empty() { (U32::ZERO, table) } else { U32::read_from_prefix(table).ok()? };
    let (records, rest) =
        <[PackRecord]>::ref_from_prefix_with_elems(rest, count.get() as usize).ok()?;
    let packs: Vec<_> = records.iter().map(|pack| (pack.number.get(), pack.length.get())).collect();
    let in_order = packs.is_sorted_by(|a, b| a.0 < b.0)
        && packs.iter().all(|pack| (1..1 << 31).contains(&pack.0));
    in_order.then_some((packs, rest))
}

/// The memory that a store takes to list what a table holds, for keys of this many words.
pub fn listed_bytes(table: &[u8], words: usize) -> usize {
    let mut rest = listed_packs(table).map_or(&[][..], |listed| listed.1);
    let (mut buckets, mut runs) = (0, 0);
    let run_bytes = size_of::<RunRecord<0>>() + 2 * 8 * words;
    // A bucket's count of runs follows its number and its cursor.
    while let Some(Ok((count, records))) = rest.get(8 + 8 * words..).map(U32::read_from_prefix) {
        let Some(after) = records.get(count.get() as usize * run_bytes..) else { break };
        (rest, buckets, runs) = (after, buckets + 1, runs + count.get() as usize);
    }
    list_bytes(words, buckets, runs)
}

/// The table of a store whose keys are all in packs.
pub fn write<const N: usize>(buckets: &Buckets<N>, packs: &Packs) -> Vec<u8> {
    let record =
        |(number, length): Listed| PackRecord { number: number.into(), length: length.into() };
    let packs: Vec<_> = packs.in_use().map(record).collect();
    let mut table = Vec::with_capacity(
        size_of::<U32>()
            + packs.as_bytes().len()
            + buckets.count() * size_of::<BucketRecord<N>>()
            + buckets.run_count() * size_of::<RunRecord<N>>(),
    );
    table.extend_from_slice(U32::new(packs.len() as u32).as_bytes());
    table.extend_from_slice(packs.as_bytes());
    for id in buckets.ids(..) {
        let (cursor, runs) = (buckets.cursor(id).map(U64::new), buckets.runs(id));
        let record = BucketRecord { id: id.into(), cursor, runs: (runs.len() as u32).into() };
        table.extend_from_slice(record.as_bytes());
        runs.iter().for_each(|run| table.extend_from_slice(run.to_record().as_bytes()));
    }
    table
}

/// Loads a table into an empty store, and removes what was written after it.
pub fn load<const N: usize>(
    table: &[u8],
    buckets: &mut Buckets<N>,
    packs: &mut Packs,
) -> Result<()> {
    let (listed, rest) = listed_packs(table).ok_or_else(|| malformed(packs))?;
    packs.restore(&listed)?;
    load_buckets(rest, buckets, packs).ok_or_else(|| malformed(packs))?;
    packs.dir.remove_unlisted(&listed)
}

pub fn malformed(packs: &Packs) -> StoreError {
    StoreError::damaged(&packs.dir.file(Name::Manifest), "its list of runs is malformed")
}

/// A run, with the number and the cursor of its bucket.
type ListedRun<const N: usize> = (BucketId, Key<N>, Run<N>);

/// How far a table has been read: the offsets of the last bucket's record and of the next record, and
/// how many of that bucket's runs are left.
pub struct Place {
    bucket: usize,
    next: usize,
    runs_left: u32,
}

impl Place {
    /// Takes up the packs of a table, and gives the place before its first run.
    pub fn first(table: &[u8], packs: &mut Packs) -> Result<Self> {
        let (listed, rest) = listed_packs(table).ok_or_else(|| malformed(packs))?;
        packs.restore(&listed)?;
        Ok(Self { bucket: 0, next: table.len() - rest.len(), runs_left: 0 })
    }

    /// Passes the next run, if there is one.
    pub fn step<const N: usize>(
        &mut self,
        table: &[u8],
        packs: &mut Packs,
    ) -> Result<Option<ListedRun<N>>> {
        let bucket_at = |at| BucketRecord::<N>::ref_from_prefix(&table[at..]).ok().map(|it| it.0);
        let mut step = || {
            while self.runs_left == 0 {
                if self.next == table.len() {
                    return Some(None);
                }
                (self.bucket, self.runs_left) = (self.next, bucket_at(self.next)?.runs.get());
                self.next += size_of::<BucketRecord<N>>();
            }
            let record = RunRecord::<N>::ref_from_prefix(&table[self.next..]).ok()?.0;
            (self.next, self.runs_left) = (self.next + size_of_val(record), self.runs_left - 1);
            let (bucket, run) = (bucket_at(self.bucket)?, restore_run(record, packs)?);
            Some(Some((bucket.id.get(), bucket.cursor.map(U64::get), run)))
        };
        step().ok_or_else(|| malformed(packs))
    }
}

/// `None` if the run cannot lie in the packs.
fn restore_run<const N: usize>(record: &RunRecord<N>, packs: &mut Packs) -> Option<Run<N>> {
    let run = Run::from_record(record)?;
    packs.restore_run(run.pack()?, run.offset(), run.bytes()).map(|()| run)
}

fn load_buckets<const N: usize>(
    mut rest: &[u8],
    buckets: &mut Buckets<N>,
    packs: &mut Packs,
) -> Option<()> {
    while !rest.is_empty() {
        let (bucket, records);
        (bucket, rest) = BucketRecord::<N>::ref_from_prefix(rest).ok()?;
        (records, rest) =
            <[RunRecord<N>]>::ref_from_prefix_with_elems(rest, bucket.runs.get() as usize).ok()?;
        let mut runs = Vec::with_capacity(records.len());
        for record in records {
            runs.push(restore_run(record, packs)?);
        }
        buckets.restore(bucket.id.get(), bucket.cursor.map(U64::get), runs)?;
    }
    Some(())
}
