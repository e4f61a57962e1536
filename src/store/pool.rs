//! The threads that work on a store, and each one's scratch space.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use super::budget::Budget;
use super::duplicates::DuplicateTable;
use super::error::Result;
use super::key::{BucketId, Key, sort};
use super::reader::Reader;
use super::run::Run;
use crate::parallel;

pub struct Scratch<const N: usize> {
    pub table: DuplicateTable<N>,
    pub reader: Reader<N>,
    /// Keys on their way to their buckets.
    pub outbox: Vec<(BucketId, Key<N>)>,
    pub encoded: Vec<u8>,
}

impl<const N: usize> Scratch<N> {
    /// Sorts the table's keys and makes a run of them, whose bytes are in `encoded`.
    pub fn encode(&mut self) -> Run<N> {
        let keys = self.table.spend();
        sort(keys);
        keys.dedup();
        Run::encode(keys, self.reader.codec(), &mut self.encoded)
    }
}

/// What a worker does, given its number, its scratch space and a way to claim tasks.
type Work<'a, const N: usize> =
    dyn Fn(usize, &mut Scratch<N>, &dyn Fn() -> usize) -> Result<()> + Sync + 'a;

pub struct WorkerPool<const N: usize> {
    scratch: Vec<Mutex<Scratch<N>>>,
}

impl<const N: usize> WorkerPool<N> {
    /// The low `tail_bits` of a key, at most 8, are compressed apart from the rest.
    pub fn new(budget: &Budget, tail_bits: u32) -> Self {
        let scratch = |_| Scratch {
            table: DuplicateTable::new(budget.chunk),
            reader: Reader::new(tail_bits),
            outbox: Vec::new(),
            encoded: Vec::new(),
        };
        Self { scratch: (0..budget.workers).map(scratch).map(Mutex::new).collect() }
    }

    pub fn size(&self) -> usize {
        self.scratch.len().min(parallel::threads())
    }

    pub fn scratch(&self, worker: usize) -> MutexGuard<'_, Scratch<N>> {
        self.scratch[worker].lock().expect("no thread panics")
    }

    /// Runs `work` on each of at most `wanted` workers. Their claims count up from 0 together.
    pub fn run(&self, wanted: usize, work: &Work<N>) -> Result<()> {
        let next = AtomicUsize::new(0);
        let failure = Mutex::new(Ok(()));
        parallel::each(wanted.clamp(1, self.size()), &|worker| {
            if let Err(error) =
                work(worker, &mut self.scratch(worker), &|| next.fetch_add(1, Relaxed))
            {
                *failure.lock().expect("no thread panics") = Err(error);
            }
        });
        failure.into_inner().expect("no thread panics")
    }
}
