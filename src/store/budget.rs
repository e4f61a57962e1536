//! How the store divides its memory.

use super::block::block_keys;
use super::packs::IO_BYTES;

/// A thread's zstd contexts, block buffers, mapped bytes, outbox and stack.
const THREAD_BYTES: usize = (700 << 10) + IO_BYTES;
/// More buffered keys or compressed runs than this could not be saved within seconds of a stop.
/// Beyond it, the operating system's cache of the packs does the same job.
const MOST_BUFFERED: usize = 128 << 20;
const MOST_RUNS: usize = 384 << 20;

/// The runs that a thread may write before it can pause.
const LAST_RUNS: usize = 512;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The threads that there is memory for.
    pub workers: usize,
    /// The most keys that a thread sorts or checks for duplicates at once.
    pub chunk: usize,
    /// Bytes for write buffers, for runs in RAM, and for the lists of buckets and runs.
    pub buffers: usize,
    pub runs: usize,
    pub lists: usize,
    /// A bucket with more chains than this has some merged.
    pub chains: usize,
}

/// The memory that listing buckets and runs takes, with their share of a manifest being written.
pub fn list_bytes(words: usize, buckets: usize, runs: usize) -> usize {
    buckets * (160 + 8 * words) + runs * (80 + 40 * words)
}

impl Budget {
    /// How many buckets the memory for lists suits, at a few runs each.
    pub fn buckets(&self, words: usize) -> usize {
        self.lists / list_bytes(words, 1, 4)
    }

    /// Divides `bytes`, for keys of this many words. `lists` does not depend on `threads`.
    pub fn new(
        bytes: usize,
        words: usize,
        threads: usize,
        can_spill: bool,
        least_lists: usize,
    ) -> Self {
        let lists = least_lists.max(bytes / 5);
        let for_threads = (bytes - lists) / 2;
        // A duplicate table, room to sort it, two spans of survivors, and a run that does not compress.
        let worker = |chunk: usize| THREAD_BYTES + chunk * (4 * 8 * words + 26);
        let smallest = (4 * block_keys(words)).next_power_of_two();
        // Merges are called for when an eighth of the lists is left, and each thread then finishes its slice.
        let listed = lists / 8 / list_bytes(words, 0, LAST_RUNS);
        let workers = threads.min(for_threads / worker(smallest)).min(listed).max(1);
        let chunks = (0..=4).map(|doublings| smallest << doublings);
        let chunk =
            chunks.rev().find(|&chunk| workers * worker(chunk) <= for_threads).unwrap_or(smallest);
        let rest = bytes.saturating_sub(lists + workers * worker(chunk));
        let buffers = (rest / 5 * 3).min(MOST_BUFFERED);
        let runs = if can_spill { (rest - buffers).min(MOST_RUNS) } else { rest - buffers };
        let chains = (8 * chunk / block_keys(words)).clamp(16, 256);
        Self { workers, chunk, buffers, runs: runs.max(chunk * (8 * words + 4)), lists, chains }
    }
}
