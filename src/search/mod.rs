//! Finding and proving routes.

mod any;
mod beam;
mod blob;
mod bookmark;
mod control;
mod engine;
mod flow;
mod incumbent;
mod optimize;
mod options;
mod penalty;
mod plausible;
mod probe;
mod probe_log;
mod quick;
mod record;
mod report;
mod scheduler;
mod session;
mod setup;
mod shared;
mod stuck;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub use options::{Objective, Options, WorkDir};
pub use report::{Limit, Progress, Report, Saved, SearchError, Status};

pub use stuck::stuck_box;

use crate::level::Level;
use crate::route::Route;
use crate::store::{Directory, RealDisk, StoreError};
use control::Control;
use session::{Session, stored};

/// The most memory that one call of [`solve_if_easy`] takes, in bytes.
pub const EASY_MEMORY: u64 = 8 << 20;
/// The bytes that [`optimize()`] holds for each step of a route, at most: the route as text, as
/// steps and as pushes, and a game that replays it.
const OPTIMIZE_STEP_BYTES: u64 = 12;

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
    let control = Control::new(stop, options.time_limit);
    Session::new(level, options, &control)?.run(options, Arc::new(RealDisk), progress)
}

/// What [`solve`] would report, if it can be had in a moment: on the calling thread alone, within
/// [`EASY_MEMORY`] and without a work directory. Many such calls can run side by side.
pub fn solve_if_easy(level: &Level, options: &Options, stop: &AtomicBool) -> Option<Report> {
    let control = Control::new(stop, options.time_limit);
    let mut session = Session::new(level, options, &control).ok()?;
    if options.objective == Objective::Any && !options.plain && session.plan.is_some() {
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
    let Some((record, level, _)) = stored(&directory(dir))? else {
        return Err(SearchError::Refused {
            dir: dir.to_owned(),
            reason: "it holds no search".to_owned(),
        });
    };
    let (objective, plain, position) = (record.objective, record.plain, record.position());
    drop(record);
    let options = Options {
        objective,
        plain,
        position,
        work_dir: WorkDir::At(dir.to_owned()),
        ..options.clone()
    };
    solve(&level, &options, progress, stop)
}

/// Reads the search in `dir`, running or not. `None` if there is no search.
pub fn status(dir: &Path) -> Result<Option<Saved>, SearchError> {
    let dir = directory(dir);
    let Some((record, level, _)) = stored(&dir)? else { return Ok(None) };
    let mut report = record.report(&level, Duration::ZERO, Some(&dir));
    if !record.finished && dir.in_use() {
        (report.status, report.reason) = (Status::Running, None);
    }
    let disk_bytes = dir.files()?.iter().map(|file| file.1).sum();
    report.peak_disk_bytes = report.peak_disk_bytes.max(disk_bytes);
    Ok(Some(Saved { level, report, history: record.history(), disk_bytes }))
}

/// Removes the files of the search in `dir`, damaged or not, and `dir` itself if that empties it.
/// Returns the bytes freed, or `None` if there is no search.
pub fn clean(dir: &Path) -> Result<Option<u64>, SearchError> {
    let dir = directory(dir);
    // A newer format may have files that this one does not know.
    if let Err(refusal @ StoreError::Refused { .. }) = dir.read() {
        return Err(refusal.into());
    }
    Ok(dir.clean()?)
}

fn directory(path: &Path) -> Directory {
    Directory::new(path, None, Arc::new(RealDisk))
}

/// Shortens a route that solves the level. The report is [`Status::Stopped`] only if `stop` was set.
///
/// Its copies of the route count against the memory cap, at 12 bytes for each step.
pub fn optimize(
    level: &Level,
    route: &Route,
    options: &Options,
    progress: &mut dyn FnMut(&Progress),
    stop: &AtomicBool,
) -> Result<Report, SearchError> {
    let control = Control::new(stop, options.time_limit);
    let objective =
        if options.objective == Objective::Pushes { Objective::Pushes } else { Objective::Moves };
    // What is short of a whole MiB fits in the program's own share.
    let held = (OPTIMIZE_STEP_BYTES * route.moves() as u64) >> 20 << 20;
    let memory = options.memory.saturating_sub(held);
    let options = Options { objective, plain: false, memory, ..options.clone() };
    let mut session = Session::new(level, &options, &control).map_err(|error| match error {
        SearchError::Memory { needed } => SearchError::Memory { needed: needed + held },
        other => other,
    })?;
    if !record::solves(level, &route.to_string()) {
        return Err(SearchError::NotASolution);
    }
    // On a small level the whole search is quicker than widening step by step.
    if let Some(mut report) = solve_if_easy(level, &options, stop) {
        let cost = if objective == Objective::Pushes { route.pushes() } else { route.moves() };
        if report.lower_bound == Some(cost as u32) {
            report.route = Some(route.clone());
        }
        return Ok(report);
    }
    Ok(control.supervise(session.threads(), progress, || session.optimize(route))?)
}
