//! Solving many levels: easy ones side by side, each hard one alone, and the results in order.
//!
//! Results go to a journal as they come, so a run that is stopped or killed goes on where it was.
//!
//! ```
//! use std::ops::ControlFlow;
//! use std::sync::atomic::AtomicBool;
//!
//! use sokolean::batch::{Batch, Event, Outcome};
//! use sokolean::{Collection, Options};
//!
//! let file = Collection::from_bytes("two", "#####\n#@$.#\n#####\n\n#####\n#.$@#\n#####")?;
//! let mut routes = Vec::new();
//! let mut observe = |event: Event| {
//!     if let Event::Finished { outcome: Outcome::Report(report), .. } = event {
//!         routes.extend(report.route.map(|route| route.to_string()));
//!     }
//!     ControlFlow::Continue(())
//! };
//! Batch::new(file, &Options::default())?.run(&mut observe, &AtomicBool::new(false))?;
//! assert_eq!(routes, ["R", "L"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod directory;
mod event;
mod files;
mod journal;
mod known;
mod line;

mod pool;
mod recorder;
mod run;
mod saved;
mod task;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::AtomicBool;

pub use directory::{clean, is_in};
pub use event::{Event, Outcome, Summary};
pub use known::route_to_beat;
pub use saved::{Saved, status};

use crate::{Options, SearchError, Selection};
use directory::Directory;
use files::Files;
use journal::Journal;
use recorder::Recorder;

const MIB: u64 = 1 << 20;
/// The smallest cap that a level's search is given.
const LEAST_FOR_SEARCH: u64 = 18 * MIB;
/// The bytes of results that wait for the journal. The levels that are read ahead take twice as many.
const BUFFER: usize = 512 << 10;
/// Under this cap, which a `ulimit` can force, a search needs nearly all of it. The buffers shrink then.
const SMALL_CAP: u64 = 32 * MIB;
/// What is left for the results that the observer has in hand.
const OBSERVER_MEMORY: usize = 128 << 10;

/// Levels to solve, and how.
///
/// Each level begins with its [stored route](route_to_beat), and [`Options::route`] is not used.
/// [`Options::time_limit`] is for each level, and [`Options::memory`] for the whole run. With
/// [`WorkDir::At`](crate::WorkDir::At), the journal and each hard level's folder are in that
/// directory, and [`Options::disk`] caps them together. With
/// [`WorkDir::Under`](crate::WorkDir::Under), a hard level works where it would by itself, and the
/// journal gets a folder beside them unless the run is quick.
#[derive(Debug)]
pub struct Batch {
    files: Files,
    /// With the memory that is left for searching.
    options: Options,
    /// The memory that was taken off the cap.
    reserved: u64,
    buffer: usize,
    /// The locked directory of a run that is being resumed.
    directory: Option<Directory>,
}

impl Batch {
    /// Prepares to solve a [`Collection`](crate::Collection), or a [`Selection`] of its levels. It
    /// touches no file, and refuses levels that would leave a search too little memory.
    pub fn new(levels: impl Into<Selection>, options: &Options) -> Result<Self, SearchError> {
        Self::of_files(vec![levels.into()], options)
    }

    /// The same for the levels of several files, which run as one collection.
    ///
    /// # Panics
    ///
    /// If there is no file.
    pub fn of_files(files: Vec<Selection>, options: &Options) -> Result<Self, SearchError> {
        Self::with(Files::new(files), options, None)
    }

    fn with(
        files: Files,
        options: &Options,
        directory: Option<Directory>,
    ) -> Result<Self, SearchError> {
        // The observer may copy the level in hand, and a growing buffer may double.
        let levels = 2 * files.memory();
        // It depends on the input alone, since a search's decisions depend on its memory.
        let reserved = |buffer: usize| {
            let buffers = (4 * buffer + OBSERVER_MEMORY) as u64;
            (levels + buffers + Journal::memory(&files.numbers())) / MIB * MIB
        };
        let buffer = if options.memory < SMALL_CAP { BUFFER / 16 } else { BUFFER };
        if options.memory < reserved(buffer) + LEAST_FOR_SEARCH {
            // A large level's search holds copies of the grid too, and tables for each square.
            let needed = reserved(BUFFER) + LEAST_FOR_SEARCH + levels + 2 * MIB;
            return Err(SearchError::Memory { needed });
        }
        let reserved = reserved(buffer);
        let options = Options { memory: options.memory - reserved, route: None, ..options.clone() };
        Ok(Self { files, options, reserved, buffer, directory })
    }

    /// Locks `dir` to go on with its run. The levels, objective and mode are the stored ones.
    pub fn resume(dir: &Path, options: &Options) -> Result<Self, SearchError> {
        let directory = Directory::lock(dir)?;
        let (objective, plain) = (directory.task().objective, directory.task().plain);
        Self::with(
            directory.levels()?,
            &Options { objective, plain, ..options.clone() },
            Some(directory),
        )
    }

    /// The levels of the run, file by file.
    pub fn selections(&self) -> &[Selection] {
        self.files.selections()
    }

    /// What the run minimises.
    pub fn objective(&self) -> crate::Objective {
        self.options.objective
    }

    /// Solves the levels that have no final result yet, and tells `observer` the outcome of every
    /// level, in order and on the calling thread. An error means that the run could not start.
    ///
    /// Setting `stop` ends the search in hand with a checkpoint, and the remaining levels are told
    /// as they stand. The run sets it itself if its journal cannot be written. If the observer
    /// breaks, the run also sets it, and tells no more.
    pub fn run(
        mut self,
        observer: &mut dyn FnMut(Event) -> ControlFlow<()>,
        stop: &AtomicBool,
    ) -> Result<Summary, SearchError> {
        let directory = self.directory.take();
        let recorder = Recorder::start(&self, directory)?;
        Ok(run::run(&self, recorder, observer, stop))
    }
}
