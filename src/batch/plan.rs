//! The levels of a run, and how it divides its memory between them and its buffers.

use super::files::Files;
use super::journal::Journal;
use super::waiting::Waiting;
use crate::{Options, RouteFile, SearchError};

pub const MIB: u64 = 1 << 20;
/// The smallest cap that a level's search is given.
const LEAST_FOR_SEARCH: u64 = 18 * MIB;
/// The bytes of results that wait for the journal. The levels that are read ahead take twice as many.
pub const BUFFER: usize = 512 << 10;
/// Under this cap, which a `ulimit` can force, a search needs nearly all of it. The buffers shrink then.
const SMALL_CAP: u64 = 32 * MIB;
/// What is left for the results that the observer has in hand.
const OBSERVER_MEMORY: usize = 128 << 10;

#[derive(Debug)]
pub struct Plan {
    pub files: Files,
    /// With the memory that is left for searching.
    pub options: Options,
    /// The memory that was taken off the cap.
    pub reserved: u64,
    /// [`BUFFER`], or less under a small cap.
    pub buffer: usize,
    /// Whether it shortens routes, in place of proving them.
    pub is_optimizing: bool,
    /// Routes that are given beside the stored ones.
    pub routes: Option<RouteFile>,
}

impl Plan {
    pub fn new(files: Files, options: &Options) -> Result<Self, SearchError> {
        // The observer may copy the level in hand, and a growing buffer may double.
        let levels = 2 * files.memory();
        // It depends on the input alone, since a search's decisions depend on its memory.
        let reserved = |buffer: usize| {
            let buffers = (4 * buffer + OBSERVER_MEMORY) as u64;
            let lists = Journal::memory(&files.numbers()) + Waiting::memory(files.level_count());
            (levels + buffers + lists) / MIB * MIB
        };
        let buffer = if options.memory < SMALL_CAP { BUFFER / 16 } else { BUFFER };
        if options.memory < reserved(buffer) + LEAST_FOR_SEARCH {
            // A large level's search holds copies of the grid too, and tables for each square.
            let needed = reserved(BUFFER) + LEAST_FOR_SEARCH + levels + 2 * MIB;
            return Err(SearchError::Memory { needed });
        }
        let reserved = reserved(buffer);
        let options = Options { memory: options.memory - reserved, route: None, ..options.clone() };
        Ok(Self { files, options, reserved, buffer, is_optimizing: false, routes: None })
    }

    /// Takes so many more bytes off the cap.
    pub fn reserve(&mut self, bytes: u64) -> Result<(), SearchError> {
        self.reserved += bytes;
        let left = self.options.memory.checked_sub(bytes).filter(|&left| left >= LEAST_FOR_SEARCH);
        let needed = self.reserved + LEAST_FOR_SEARCH + 2 * MIB;
        left.map(|left| self.options.memory = left).ok_or(SearchError::Memory { needed })
    }
}
