//! The library's searches as a caller sees them: each opens its work directory, runs, and reports.

mod any;
#[cfg(any(feature = "mpi", test))]
mod cluster;
mod cost_to_go;
mod fault;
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
pub use cost_to_go::cost_to_go;
pub use saved::{clean, offer, status};
pub use shorten::{optimize, optimize_in, optimize_routes};

use crate::control::Control;
use crate::level::Level;
use crate::options::Options;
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
    let session = Session::new(level, options, &control)?;
    let mut report = session.run(options, Arc::new(RealDisk), progress)?;
    if fault::is_wanted(&report, options) {
        fault::find(level, options, &control, progress, &mut report);
    }
    Ok(report)
}

/// [`solve`] with [`Options::analyze`]. An [`Analysis`](crate::Analysis) tells more of its report.
pub fn analyze(
    level: &Level,
    options: &Options,
    progress: &mut dyn FnMut(&Progress),
    stop: &AtomicBool,
) -> Result<Report, SearchError> {
    solve(level, &Options { analyze: true, ..options.clone() }, progress, stop)
}

/// What [`solve`] would report, if it can be had in a moment: on the calling thread alone, within
/// [`EASY_MEMORY`](crate::EASY_MEMORY) and without a work directory. Many such calls can run side by side.
pub fn solve_if_easy(level: &Level, options: &Options, stop: &AtomicBool) -> Option<Report> {
    let control = Control::new(stop, options.time_limit);
    let mut report = Session::new(level, options, &control).ok()?.run_if_easy(options)?;
    let is_done = !fault::is_wanted(&report, options)
        || fault::find_if_easy(level, options, &control, &mut report);
    is_done.then_some(report)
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
