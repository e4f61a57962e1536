//! The routes that a level's search begins with.

use super::plan::Plan;
use crate::{Entry, Objective, Options, Route, SearchError};

/// A stored route is taken only if the cap has this many bytes for each of its moves. A few bytes
/// of run lengths can spell millions, and the search can do without them.
const CAP_PER_MOVE: u64 = 256;
/// The most routes that the optimizer merges, and the most moves of any but the best. So short, they
/// fit in the program's own share of the memory.
const MERGED_ROUTES: usize = 8;
const MERGED_MOVES: usize = 10_000;

/// The best solution stored with a level, as a batch gives it to that level's search.
///
/// `None` for [`Objective::Any`], which is asked for a route of its own. A route is passed over if
/// it has more than 4,096 moves for each MiB of [`Options::memory`].
pub fn route_to_beat(entry: &Entry, options: &Options) -> Option<Route> {
    if options.objective == Objective::Any {
        return None;
    }
    entry.solutions(most_moves(options)).min_by_key(|route| options.objective.rank(route))
}

fn most_moves(options: &Options) -> usize {
    usize::try_from(options.memory / CAP_PER_MOVE).unwrap_or(usize::MAX)
}

/// `best` and the best of a level's stored solutions, in their order and each once.
pub fn routes_to_merge(entry: &Entry, best: Option<Route>, objective: Objective) -> Vec<Route> {
    let mut routes = Vec::from_iter(best);
    for route in entry.solutions(MERGED_MOVES) {
        if !routes.contains(&route) {
            routes.push(route);
            routes.sort_by_cached_key(|route| objective.rank(route));
            routes.truncate(MERGED_ROUTES);
        }
    }
    routes
}

/// The best route that the user has stored with a level, or given for it.
pub(super) fn users_best(plan: &Plan, entry: &Entry) -> Option<Route> {
    let (level, options) = (entry.level.as_ref().ok()?, &plan.options);
    let solution = |text: &String| {
        Route::count_moves(text).ok().filter(|&moves| moves <= most_moves(options))?;
        crate::verify(level, text).ok().filter(|it| it.is_solved()).map(|it| it.route)
    };
    let given = plan.routes.iter().flat_map(|file| file.stored_for(level)).filter_map(solution);
    route_to_beat(entry, options)
        .into_iter()
        .chain(given)
        .min_by_key(|it| options.objective.rank(it))
}

/// The optimizer never gives a longer route, so it cannot pass over a level's only ones.
pub(super) fn refuse_too_long(plan: &Plan, entry: &Entry) -> Result<(), SearchError> {
    let lengths = entry.routes.iter().flat_map(|stored| Route::count_moves(&stored.moves));
    match lengths.max().filter(|&moves| moves > most_moves(&plan.options)) {
        Some(moves) if users_best(plan, entry).is_none() => {
            Err(SearchError::Memory { needed: (moves as u64 + 1) * CAP_PER_MOVE / 16 * 17 })
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_stored_solutions_are_merged_and_only_the_first_may_be_long() {
        let moves = |detours: &[usize]| -> Vec<usize> {
            let mut text = "######\n# @$.#\n######\n\nSolution\nlr\n".to_owned();
            text.extend(detours.iter().map(|count| format!("\nSolution\n{count}(lr)R\n")));
            let entry = crate::Collection::from_bytes("test", text).unwrap().get(1).unwrap();
            let best = route_to_beat(&entry, &Options::default());
            routes_to_merge(&entry, best, Objective::Moves).iter().map(Route::moves).collect()
        };
        assert_eq!(moves(&[]), [0; 0]);
        assert_eq!(moves(&[9, 3, 3, 1, 2, 4, 8, 7, 6, 5]), [3, 5, 7, 9, 11, 13, 15, 17]);
        assert_eq!(moves(&[6000, 5000]), [10_001]);
    }
}
