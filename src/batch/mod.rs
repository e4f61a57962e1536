//! Solving many levels: first the easy ones, then the others in rounds, and the results in order.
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
mod plan;
mod pool;
mod recorder;
mod rounds;
mod run;
mod saved;
mod standing;
mod task;
mod trend;
mod turn;
mod waiting;
mod work;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::AtomicBool;

pub use directory::{clean, is_in};
pub use event::{Event, Outcome, Summary};
pub use known::route_to_beat;
#[doc(hidden)]
pub use known::routes_to_merge;
pub use saved::{Saved, status};

use crate::{Objective, Options, RouteFile, SearchError, Selection};
use directory::Directory;
use files::Files;
use plan::Plan;
use recorder::Recorder;

/// Levels to solve, and how.
///
/// Each level begins with its [stored route](route_to_beat), and [`Options::route`] is not used.
/// Hard levels take turns until they are done, several at once. With [`Options::time_limit`], each
/// gets one turn of that length, by itself. [`Options::memory`] is for the whole run. With
/// [`WorkDir::At`](crate::WorkDir::At), the journal and each hard level's folder are in that
/// directory, and [`Options::disk`] caps them together. With
/// [`WorkDir::Under`](crate::WorkDir::Under), a hard level works where it would by itself, and the
/// journal gets a folder beside them unless the run is quick.
#[derive(Debug)]
pub struct Batch {
    plan: Plan,
    /// The locked directory of a run that is being resumed.
    directory: Option<Directory>,
}

impl Batch {
    /// Prepares to solve a [`Collection`](crate::Collection), or a [`Selection`] of its levels. It
    /// changes no file, and refuses levels that would leave a search too little memory.
    pub fn new(levels: impl Into<Selection>, options: &Options) -> Result<Self, SearchError> {
        Self::of_files(vec![levels.into()], options)
    }

    /// The same for the levels of several files, which run as one collection.
    ///
    /// # Panics
    ///
    /// If there is no file.
    pub fn of_files(files: Vec<Selection>, options: &Options) -> Result<Self, SearchError> {
        let files = Files::new(files.into_iter().map(Selection::detached).collect());
        Ok(Self { plan: Plan::new(files, options)?, directory: None })
    }

    /// Locks `dir` to go on with its run. The levels, objective and mode are the stored ones.
    pub fn resume(dir: &Path, options: &Options) -> Result<Self, SearchError> {
        let directory = Directory::lock(dir)?;
        let &task::Task { objective, plain, analyze, .. } = directory.task();
        let options = Options { objective, plain, analyze, ..options.clone() };
        Ok(Self { plan: Plan::new(directory.levels()?, &options)?, directory: Some(directory) })
    }

    /// Has the run [`optimize`](crate::optimize) each level's routes by this objective, and prove
    /// nothing that is not easy. A resumed run hands each gain to its level's search, and any other keeps
    /// no directory.
    pub fn optimizing(mut self, objective: Objective) -> Self {
        let options = &mut self.plan.options;
        (options.objective, options.plain, options.analyze) = (objective, false, false);
        (options.work_dir, self.plan.is_optimizing) = (crate::WorkDir::None, true);
        self
    }

    /// Gives each level the routes that this file stores with its board, beside its own.
    #[doc(hidden)]
    pub fn with_routes(mut self, routes: Option<RouteFile>) -> Self {
        self.plan.routes = routes;
        self
    }

    /// Leaves so many more bytes of [`Options::memory`] to the observer.
    pub fn leaving(mut self, bytes: u64) -> Result<Self, SearchError> {
        self.plan.reserve(bytes).map(|()| self)
    }

    /// The levels of the run, file by file.
    pub fn selections(&self) -> &[Selection] {
        self.plan.files.selections()
    }

    /// What the run minimises.
    pub fn objective(&self) -> Objective {
        self.plan.options.objective
    }

    /// Whether it has [`Options::analyze`].
    pub fn is_analysis(&self) -> bool {
        self.plan.options.analyze
    }

    /// Solves the levels that have no final result yet, and tells `observer` the outcome of every
    /// level, in order and on the calling thread. An error means that the run could not start.
    ///
    /// Setting `stop` ends the searches in hand with a checkpoint, and the remaining levels are told
    /// as they stand. The run sets it itself if its journal cannot be written. If the observer
    /// breaks, the run also sets it, and tells no more.
    pub fn run(
        self,
        observer: &mut dyn FnMut(Event) -> ControlFlow<()>,
        stop: &AtomicBool,
    ) -> Result<Summary, SearchError> {
        let recorder = Recorder::start(&self.plan, self.directory)?;
        Ok(run::run(&self.plan, recorder, observer, stop))
    }
}
