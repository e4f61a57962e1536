//! One run of `optimize`: shortening a route, and handing each gain to a work directory.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::run::Session;
use super::saved::{self, amend, directory, required};
use super::solve_if_easy;
use crate::bound::Bounds;
use crate::build_limits::BuildLimits;
use crate::control::{Break, Control, Flow, Halt};
use crate::engine::Problem;
use crate::engine::setup::Setup;
use crate::level::Level;
use crate::options::{Objective, Options, WorkDir};
use crate::record::Record;
use crate::record::puzzle::Lurd;
use crate::report::{Progress, Report, SearchError, Status};
use crate::route::Route;
use crate::schedule::{Aim, Schedule, Turned};
use crate::search::optimize::MOST_ROUTES;

/// The least time between two saved gains.
const SAVE_EVERY: Duration = Duration::from_secs(1);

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
/// It uses the best eight, and each must solve the level. If there is none, it first finds one.
pub fn optimize_routes(
    level: &Level,
    routes: &[Route],
    options: &Options,
    progress: &mut dyn FnMut(&Progress),
    stop: &AtomicBool,
) -> Result<Report, SearchError> {
    Shortening { level, routes, options, lower_bound: 0 }.run(progress, stop, &mut |_| Ok(()))
}

/// Like [`optimize_routes`], for the search in `dir` and with its best route too. It holds the directory
/// as a running search does, and hands it each gain within a second or two. That search is finished if
/// the route meets its bound.
pub fn optimize_in(
    dir: &Path,
    routes: &[Route],
    options: &Options,
    progress: &mut dyn FnMut(&Progress),
    stop: &AtomicBool,
) -> Result<Report, SearchError> {
    let mut dir = directory(dir);
    // Look before locking, so that a refusal touches nothing.
    let (_, level, _) = required(&dir)?;
    solutions(&level, routes)?;
    dir.lock()?;
    let (mut search, level, table) = required(&dir)?;
    let routes = Vec::from_iter(routes.iter().cloned().chain(search.route(&level)));
    let is_alike =
        search.objective.first() == options.objective.first() && search.objective != Objective::Any;
    let lower_bound = if is_alike { search.lower_bound } else { 0 };
    let options = &Options { position: search.position(), ..options.clone() };
    let mut save = |route: &Lurd| {
        if saved::adopt(&dir, &mut search, route.clone())? {
            // The time is the optimizer's, and says nothing of the proof's pace.
            let control = &Control::new(stop, None);
            if search.is_answered() {
                search.finish("", control);
            }
            amend(&mut dir, &mut search, table.clone(), control)?;
        }
        Ok(())
    };
    let report = Shortening { level: &level, routes: &routes, options, lower_bound }
        .run(progress, stop, &mut save)?;
    Ok(Report { work_dir: Some(dir.path().to_owned()), ..report })
}

fn solutions(level: &Level, routes: &[Route]) -> Result<Vec<Lurd>, SearchError> {
    routes
        .iter()
        .map(|route| Lurd::solving(level, route).ok_or(SearchError::NotASolution))
        .collect()
}

struct Shortening<'a> {
    level: &'a Level,
    routes: &'a [Route],
    options: &'a Options,
    /// What an earlier search has proved.
    lower_bound: u32,
}

impl Shortening<'_> {
    fn run(
        self,
        progress: &mut dyn FnMut(&Progress),
        stop: &AtomicBool,
        save: &mut dyn FnMut(&Lurd) -> Flow,
    ) -> Result<Report, SearchError> {
        let (Self { level, options, .. }, control) =
            (&self, &Control::new(stop, self.options.time_limit));
        let objective =
            if options.objective == Objective::Any { Objective::Moves } else { options.objective };
        let held = Setup::route_bytes(self.routes.iter().map(Route::moves).sum());
        let (memory, work_dir) = (options.memory.saturating_sub(held), WorkDir::None);
        let options = Options {
            objective,
            plain: false,
            memory,
            route: None,
            work_dir,
            ..(*options).clone()
        };
        let Session { mut record, plan, .. } =
            Session::new(level, &options, control).map_err(|error| match error {
                SearchError::Memory { needed } => SearchError::Memory { needed: needed + held },
                other => other,
            })?;
        let mut routes = solutions(level, self.routes)?;
        routes.sort_by_key(|route| route.rank(objective));
        routes.truncate(MOST_ROUTES);
        routes.iter().try_for_each(|route| record.keep(route.clone()))?;
        // On a small level the whole search is quicker than widening step by step.
        let easy =
            solve_if_easy(level, &options, stop).filter(|report| report.status != Status::Stopped);
        let mut outcome = Ok(());
        if let Some(report) = &easy {
            let found = report.route.iter().map(|route| Lurd::from(route.to_string()));
            found.into_iter().try_for_each(|route| record.keep(route))?;
            record.raise(report.lower_bound.unwrap_or(0), control)?;
        } else if let Some((terrain, setup)) = &plan {
            let (problem, others) =
                (Problem { level, terrain, setup, control }, routes.into_iter().skip(1));
            let others = Vec::from_iter(others.map(String::from));
            record.raise(self.lower_bound, control)?;
            outcome = Schedule::lend(problem, Aim::ShorterRoute, &others, progress, |schedule| {
                take_turns(problem, schedule, &mut record, save)
            });
        }
        record.lurd().map_or(Ok(()), save)?;
        if let Some(report) = easy {
            return Ok(Report { route: record.route(level), ..report });
        }
        let mut report = record.report(level, control.elapsed(), None);
        (report.status, report.reason) = match outcome {
            Err(Break::Halted(halt)) if halt == Halt::Asked || report.route.is_none() => {
                (Status::Stopped, Some(halt.reason().to_owned()))
            }
            Err(error @ (Break::Failed(_) | Break::Contradiction(_))) => return Err(error.into()),
            _ if record.finished => return Ok(report),
            _ if record.is_answered() => (Status::Optimal, None),
            _ if report.route.is_none() => {
                (Status::Stopped, Some("the quick search needs more memory".to_owned()))
            }
            _ => (Status::Solved, None),
        };
        Ok(report)
    }
}

fn take_turns(
    problem: Problem,
    schedule: &mut Schedule,
    record: &mut Record,
    save: &mut dyn FnMut(&Lurd) -> Flow,
) -> Flow {
    let Problem { terrain, setup, control, .. } = problem;
    let limits = BuildLimits::alone(setup.table_memory, schedule.go_on);
    let bounds = Bounds::new(terrain, &record.bound_config, limits);
    control.check()?;
    let bounds = &bounds.expect("only a halt gives the tables up");
    record.raise(bounds.of_start().unwrap_or(0), control)?;
    let mut saved_at = None;
    while !record.is_answered() {
        record.publish(control, None);
        control.check()?;
        if saved_at.is_none_or(|saved_at| control.elapsed() >= saved_at + SAVE_EVERY) {
            record.lurd().map_or(Ok(()), &mut *save)?;
            saved_at = Some(control.elapsed());
        }
        match schedule.turn(record, bounds)? {
            Turned::Settled if record.best().is_none() => {
                record.finish(super::run::EXHAUSTED, control);
                return Ok(());
            }
            Turned::Idle => break,
            _ => {}
        }
    }
    Ok(())
}
