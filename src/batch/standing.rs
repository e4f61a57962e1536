//! How a level stands, put together from its line of the journal, its own folder and the user's routes.

use super::event::not_reached;
use crate::{Entry, Level, Objective, Report, Route, SearchError, Status};

/// A longer stored route is not replayed just for its counts.
const COUNTED_MOVES: usize = 1 << 17;

fn counts(route: &Route) -> (usize, usize) {
    (route.moves(), route.pushes())
}

/// The first measure of its route.
pub fn cost(report: &Report) -> Option<u32> {
    report.route.as_ref().map(|route| report.objective.rank(route).0 as u32)
}

/// Whether a turn may get further.
pub fn is_open(report: &Report) -> bool {
    matches!(report.status, Status::Stopped | Status::Running)
}

pub fn is_same_board(entry: &Entry, other: &Level) -> bool {
    entry.level.as_ref().is_ok_and(|it| {
        (it.tiles(), it.boxes(), it.players()) == (other.tiles(), other.boxes(), other.players())
    })
}

/// The moves and pushes of the best solution that is stored with a level.
pub fn stored_counts(entry: &Entry, objective: Objective) -> Option<(usize, usize)> {
    let solutions = entry.solutions(COUNTED_MOVES).filter(|_| objective != Objective::Any);
    solutions.fold(None, |best, route| objective.better(best, Some(counts(&route))))
}

/// Keeps a route if it is better than the report's by this objective. Returns whether it is.
pub fn keep(report: &mut Report, route: Option<&Route>, objective: Objective) -> bool {
    let beats =
        |new| report.route.as_ref().is_none_or(|old| objective.rank(new) < objective.rank(old));
    let is_better = report.status != Status::Unsolvable && route.is_some_and(beats);
    if is_better {
        report.route = route.cloned();
    }
    is_better
}

/// Notes the user's best route, unless it is the search's own that has come back by way of the file.
/// Returns whether that changes the report.
pub fn give(report: &mut Report, given: Option<&Route>) -> bool {
    let (objective, before) = (report.objective, report.initial);
    let given = given.filter(|&given| Some(given) != report.route.as_ref());
    report.initial = objective.better(before, given.map(counts));
    report.status == Status::Stopped && keep(report, given, objective) || report.initial != before
}

/// A search's report, with what was known before and it lacks: a kill or a full disk takes a search back
/// to its last checkpoint, and one without a folder begins anew.
pub fn merge(before: &Report, mut later: Report) -> Report {
    (later.position, later.title, later.initial) =
        (before.position, before.title.clone(), before.initial);
    if is_open(&later) {
        keep(&mut later, before.route.as_ref(), before.objective);
        later.lower_bound = later.lower_bound.max(before.lower_bound);
    }
    if later.work_dir.is_none() {
        later.elapsed += before.elapsed;
        later.states_expanded += before.states_expanded;
    }
    later
}

/// The same with the last checkpoint in an unfinished level's `work_dir`, if that holds its search.
pub fn with_folder(entry: &Entry, report: Report) -> Result<Report, SearchError> {
    if report.status != Status::Stopped {
        return Ok(report);
    }
    let saved = report.work_dir.as_deref().map(crate::status).transpose()?.flatten();
    let saved = saved
        .filter(|it| is_same_board(entry, &it.level) && it.report.objective == report.objective);
    Ok(match saved {
        Some(saved) => merge(&report, saved.report),
        None => Report { work_dir: None, ..report },
    })
}

/// Where the optimizer begins, with a level whose search stands so.
pub fn to_optimize(entry: &Entry, search: Report, objective: Objective) -> Report {
    let is_proved = search.status == Status::Optimal && search.objective == objective;
    if is_proved || search.status == Status::Unsolvable {
        return Report { objective, ..search };
    }
    let lower_bound = search.lower_bound.filter(|_| search.objective.first() == objective.first());
    let Report { route, initial, work_dir, .. } = search;
    Report { route, initial, lower_bound, work_dir, ..not_reached(entry, objective) }
}
