//! Finding and proving routes.
#![allow(unused_variables)]

#[allow(dead_code)]
mod control;
mod options;
#[allow(dead_code)]
mod quick;
mod report;
#[allow(dead_code)]
mod shorten;

use std::path::Path;
use std::sync::atomic::AtomicBool;

pub use options::{Objective, Options, WorkDir};
pub use report::{Progress, Report, Saved, SearchError, Status};

use crate::level::Level;
use crate::route::Route;

/// The most memory that one call of [`solve_if_easy`] takes, in bytes.
pub const EASY_MEMORY: u64 = 8 << 20;

/// Solves a level, or goes on with its search if the work directory holds one.
///
/// `progress` is called a few times a second, on the calling thread. Setting `stop` ends the run
/// within moments, with a checkpoint and [`Status::Stopped`].
pub fn solve(
    level: &Level,
    options: &Options,
    progress: &mut dyn FnMut(&Progress),
    stop: &AtomicBool,
) -> Result<Report, SearchError> {
    todo!()
}

/// What [`solve`] would report, if it can be had in a moment: on the calling thread alone, within
/// [`EASY_MEMORY`] and without a work directory. Many such calls can run side by side.
pub fn solve_if_easy(level: &Level, options: &Options, stop: &AtomicBool) -> Option<Report> {
    todo!()
}

/// Goes on with the search in `dir`. The level, objective, mode and position are the stored ones.
pub fn resume(
    dir: &Path,
    options: &Options,
    progress: &mut dyn FnMut(&Progress),
    stop: &AtomicBool,
) -> Result<Report, SearchError> {
    todo!()
}

/// Reads the search in `dir`, running or not. `None` if there is no search.
pub fn status(dir: &Path) -> Result<Option<Saved>, SearchError> {
    todo!()
}

/// Removes the files of the search in `dir`, damaged or not, and `dir` itself if that empties it.
/// Returns the bytes freed, or `None` if there is no search.
pub fn clean(dir: &Path) -> Result<Option<u64>, SearchError> {
    todo!()
}

/// Shortens a route that solves the level. The report is [`Status::Stopped`] only if `stop` was set.
pub fn optimize(
    level: &Level,
    route: &Route,
    options: &Options,
    progress: &mut dyn FnMut(&Progress),
    stop: &AtomicBool,
) -> Result<Report, SearchError> {
    todo!()
}
