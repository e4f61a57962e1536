//! The library's searches as a caller sees them: each opens its work directory, runs, and reports.

mod any;
#[cfg(any(feature = "mpi", test))]
mod cluster;
mod run;
mod saved;
mod shorten;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

#[cfg(feature = "mpi")]
pub use cluster::Cluster;
pub use saved::{clean, offer, status};
pub use shorten::{optimize, optimize_in, optimize_routes};

use crate::control::Control;
use crate::level::Level;
use crate::options::{Objective, Options};
use crate::report::{Progress, Report, SearchError};
use crate::store::RealDisk;
use run::Session;

/// Solves a level, or goes on with its search if the work directory holds one.
///
/// `progress` is called a few times a second, on the calling thread. Setting `stop` ends the run
/// within moments, with a checkpoint and [`Status::Stopped`](crate::Status::Stopped).
pub fn solve(
    level: &Level,
    options: &Options,
    progress: &mut dyn FnMut(&Progress),
    stop: &AtomicBool,
) -> Result<Report, SearchError> {
    let control = Control::new(stop, options.time_limit);
    Session::new(level, options, &control)?.run(options, Arc::new(RealDisk), progress)
}

/// What [`solve`] would report, if it can be had in a moment: on the calling thread alone, within
/// [`EASY_MEMORY`](crate::EASY_MEMORY) and without a work directory. Many such calls can run side by side.
pub fn solve_if_easy(level: &Level, options: &Options, stop: &AtomicBool) -> Option<Report> {
    let control = Control::new(stop, options.time_limit);
    let mut session = Session::new(level, options, &control).ok()?;
    if options.objective == Objective::Any
        && !options.plain
        && session.plan.is_some()
        && options.route.is_none()
    {
        return None;
    }
    if let Some((_, setup)) = &mut session.plan {
        *setup = setup.clone().easy()?;
    }
    session.search(&mut |_| {}).ok()?;
    session.conclude(Ok(())).ok()?
}

/// Goes on with the search in `dir`. The level, objective, mode and position are the stored ones.
pub fn resume(
    dir: &Path,
    options: &Options,
    progress: &mut dyn FnMut(&Progress),
    stop: &AtomicBool,
) -> Result<Report, SearchError> {
    let (level, options) = saved::to_resume(dir, options)?;
    solve(&level, &options, progress, stop)
}
