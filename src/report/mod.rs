//! What a search tells its caller.

pub mod analysis;
pub mod cause;
pub mod forecast;
pub mod timeline;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::level::{Level, Position};
use crate::options::{Objective, Options};
use crate::report::cause::Cause;
use crate::report::forecast::Forecast;
use crate::report::timeline::Moment;
use crate::route::Route;

/// How a search ended, or that it has not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// The route is proved to be the best.
    Optimal,
    /// The route solves the level, and nothing more is claimed.
    Solved,
    /// It is proved that no route exists.
    Unsolvable,
    /// A limit, the stop flag or a kill ended the run first.
    Stopped,
    /// Another process is searching now.
    Running,
}

/// The limit that stopped a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limit {
    /// [`Options::time_limit`](crate::Options::time_limit).
    Time,
    /// [`Options::memory`](crate::Options::memory). The search needs more to go on.
    Memory,
    /// [`Options::disk`](crate::Options::disk). The search needs more to go on.
    Disk,
    /// The file system's free space, a quota, or a limit on the size of a file.
    FileSystem,
}

/// The result of a search, or its standing so far.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The level's position in its file.
    pub position: usize,
    /// The level's title.
    pub title: Option<String>,
    /// How the search ended.
    pub status: Status,
    /// What it minimised.
    pub objective: Objective,
    /// The best route so far. It has been replayed by the plain rules.
    pub route: Option<Route>,
    /// The moves and pushes of the best route that the caller has given, in this run or an earlier one.
    pub initial: Option<(usize, usize)>,
    /// No route costs less, in the objective's first measure. `None` for `any`, and when unsolvable.
    pub lower_bound: Option<u32>,
    /// Why it is unsolvable or stopped, in words.
    pub reason: Option<String>,
    /// The kind of reason, if it is unsolvable.
    pub cause: Option<Cause>,
    /// The squares at fault for that cause, if it has any. With [`Options::analyze`], a cause that
    /// lies in the boxes has boxes that cannot be solved even without the others. None of them is to
    /// spare, unless `reason` says that the search for them was stopped.
    pub squares: Vec<Position>,
    /// With [`Options::analyze`] and one measure, once it is proved: how many routes have the least
    /// cost, up to 2^53. Two are the same if they make the same pushes in the same order.
    pub optimal_routes: Option<u64>,
    /// The limit that stopped the last run, if one did.
    pub limit: Option<Limit>,
    /// What the proof may still take. `None` if there is no basis yet, or no proof is left to do.
    pub forecast: Option<Forecast>,
    /// States expanded, over all runs of this search.
    pub states_expanded: u64,
    /// Keys held at the end, finished or waiting.
    pub states_stored: u64,
    /// The largest size that the work directory reached.
    pub peak_disk_bytes: u64,
    /// Time spent, over all runs of this search.
    pub elapsed: Duration,
    /// The work directory, if it holds the search.
    pub work_dir: Option<PathBuf>,
}

/// A glimpse of a running search, given to the progress callback a few times a second.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// No route costs less, in the objective's first measure. `None` for `any`.
    pub lower_bound: Option<u32>,
    /// The cost of the best route so far.
    pub best: Option<u32>,
    /// That route, in LURD.
    pub route: Option<Arc<str>>,
    /// States expanded, over all runs of this search.
    pub states_expanded: u64,
    /// Keys held, finished or waiting.
    pub states_stored: u64,
    /// The size of the work directory.
    pub disk_bytes: u64,
    /// The size to which its cap and its file system let it grow, once that is known.
    pub disk_limit: Option<u64>,
    /// What the proof may still take. `None` if there is no basis yet, and for `any`.
    pub forecast: Option<Forecast>,
    /// Time spent, over all runs of this search.
    pub elapsed: Duration,
}

/// A search as its work directory last recorded it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Saved {
    /// The level being solved.
    pub level: Level,
    /// Its standing at the last checkpoint.
    pub report: Report,
    /// Each rise of the lower bound, with the time spent by then.
    pub history: Vec<(Duration, u32)>,
    /// How it has stood over time, up to the last checkpoint: at most 512 moments, in order.
    pub timeline: Vec<Moment>,
    /// The size of the work directory now.
    pub disk_bytes: u64,
    /// The last run's `memory`, `disk`, `threads`, `time_limit` and `checkpoint_every`, to
    /// [`resume`](crate::resume) with. `None` if an earlier release wrote the directory.
    pub options: Option<Options>,
    /// How many ranks wrote the last checkpoint. It is 1 for a search on one machine.
    pub ranks: usize,
    /// Whether it began with [`Options::analyze`].
    pub is_analysis: bool,
    /// Whether it is a search of [`cost_to_go`](crate::cost_to_go), which alone goes on with it.
    pub is_cost_to_go: bool,
}

/// Why a search could not start or go on. Limits that merely stop it give a [`Report`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SearchError {
    /// The level is past a limit of the solver.
    #[error("the level has {found} {what}, and the solver's limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// How many the level has.
        found: usize,
        /// How many it may have.
        limit: usize,
    },
    /// The level cannot be searched within the memory cap.
    #[error("the level needs {} MiB of memory", needed.div_ceil(1 << 20))]
    #[non_exhaustive]
    Memory {
        /// The smallest cap that would do, in bytes.
        needed: u64,
    },
    /// The directory is in use, holds another search or none, or has a newer format. Nothing in
    /// it was touched.
    #[error("{}: {reason}", dir.display())]
    #[non_exhaustive]
    Refused {
        /// The directory.
        dir: PathBuf,
        /// Why, and what to do.
        reason: String,
    },
    /// The route that was given does not solve the level. Nothing was touched.
    #[error("the route does not solve the level")]
    NotASolution,
    /// The ranks of a cluster cannot search together. Nothing was touched.
    #[error("{reason}")]
    #[non_exhaustive]
    Ranks {
        /// Why, and what to do.
        reason: String,
    },
    /// A lower bound and a route contradict each other. That is a fault in the solver, so nothing is
    /// reported as proved.
    #[error("internal error: {reason}; nothing is proved, and the level is worth a bug report")]
    #[non_exhaustive]
    Contradiction {
        /// What was found.
        reason: String,
    },
    /// A stored file is missing, cut or altered.
    #[error("{}: damaged: {reason}", file.display())]
    #[non_exhaustive]
    Damaged {
        /// The file.
        file: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// Reading or writing failed, and not for want of room.
    #[error("{}: {cause}", file.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        file: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}
