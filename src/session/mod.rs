//! The library's searches as a caller sees them: each opens its work directory, runs, and reports.

#[cfg(any(feature = "mpi", test))]
mod cluster;
pub mod run;
mod saved;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

#[cfg(feature = "mpi")]
pub use cluster::Cluster;
pub use saved::{clean, offer, status};

use crate::control::Control;
use crate::engine::setup::Setup;
use crate::level::Level;
use crate::options::{Objective, Options};
use crate::record;
use crate::record::report::{Progress, Report, SearchError};
use crate::route::Route;
use crate::search::optimize;
use crate::store::RealDisk;
use run::Session;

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
    optimize_routes(level, std::slice::from_ref(route), options, progress, stop)
}

/// Like [`optimize`], but it also merges the best parts of several routes. The result is no worse
/// than any of them.
///
/// It uses the best eight. There must be at least one, and each must solve the level.
pub fn optimize_routes(
    level: &Level,
    routes: &[Route],
    options: &Options,
    progress: &mut dyn FnMut(&Progress),
    stop: &AtomicBool,
) -> Result<Report, SearchError> {
    let control = Control::new(stop, options.time_limit);
    let objective =
        if options.objective == Objective::Any { Objective::Moves } else { options.objective };
    let held = Setup::route_bytes(routes.iter().map(Route::moves).sum());
    let memory = options.memory.saturating_sub(held);
    let options = Options { objective, plain: false, memory, route: None, ..options.clone() };
    let mut session = Session::new(level, &options, &control).map_err(|error| match error {
        SearchError::Memory { needed } => SearchError::Memory { needed: needed + held },
        other => other,
    })?;
    if !routes.iter().all(|route| record::solves(level, &route.to_string())) {
        return Err(SearchError::NotASolution);
    }
    let mut routes: Vec<_> = routes.iter().collect();
    routes.sort_by_cached_key(|route| objective.rank(route));
    routes.truncate(optimize::MOST_ROUTES);
    let (&route, others) = routes.split_first().ok_or(SearchError::NotASolution)?;
    // On a small level the whole search is quicker than widening step by step.
    if let Some(mut report) = solve_if_easy(level, &options, stop) {
        let (given, found) =
            (objective.rank(route), report.route.as_ref().map(|it| objective.rank(it)));
        if found
            .is_some_and(|found| given <= found || given.0 == found.0 && !objective.has_second())
        {
            report.route = Some(route.clone());
        }
        return Ok(report);
    }
    Ok(control.supervise(session.threads(), progress, || session.optimize(route, others))?)
}
