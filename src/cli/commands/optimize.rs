//! `sokolean optimize`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::{
    Entry, Level, Objective, Options, Progress, Route, Saved, SearchError, StoredRoute, batch,
};

use crate::cli::args::{LevelsArg, RouteArgs, RunArgs, input, route, settings, work_dir};
use crate::cli::report::{Context, Initial, Known, Outcome};
use crate::cli::run::Results;
use crate::cli::system::{Budget, Exit, Failure, Shortfall, signals};

const EXAMPLES: &str = "\
Examples:
  sokolean optimize map.in --route-file mine.txt --time-limit 1m
  sokolean optimize levels.sok --level 3 --objective pushes     From its stored routes
  sokolean optimize levels.sok --time-limit 10s -o better.sok   Every level, 10 s for each
  sokolean optimize night --time-limit 5m                       A stopped search's best route";

const OBJECTIVES: &[Objective] =
    &[Objective::Moves, Objective::Pushes, Objective::MovesPushes, Objective::PushesMoves];

/// The most stored routes that are merged, and the most moves of any but the best. So short, they
/// fit in the program's own share of the memory.
const MERGED_ROUTES: usize = 8;
const MERGED_MOVES: usize = 10_000;

/// Shorten a route by searching the positions near it
///
/// It ends at --time-limit, or when it can search no wider within --memory, and never gives a
/// longer route. A signal gives the best route so far. Without a route option it merges the
/// solutions stored in the file, and a level without one gets one. Each gain is saved as it comes,
/// to a work directory and to -o.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The level file, - for standard input, or a work directory
    #[arg(value_name = "FILE|DIR", value_hint = ValueHint::AnyPath)]
    source: PathBuf,
    #[command(flatten)]
    levels: LevelsArg,
    #[command(flatten)]
    route: RouteArgs,
    /// What to make fewer [default: moves, or a work directory's own objective]
    #[arg(long, value_parser = settings::objective(OBJECTIVES))]
    objective: Option<Objective>,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    args.route.refuse_shared_stdin(&args.source)?;
    let options = args.run.options();
    if !input::is_stdin(&args.source) && args.source.is_dir() {
        in_directory(args, &args.source, options)
    } else {
        in_file(args, options)
    }
}

fn in_file(args: &Args, mut options: Options) -> Result<Exit, Failure> {
    options.objective = args.objective.unwrap_or_default();
    let (source, budget) = input::open(&args.source, Budget::new(options.memory))?;
    let selection = args.levels.select(source)?;
    let (name, levels) = (selection.collection().name(), selection.level_count());
    args.route.refuse_several(name, levels)?;
    let given = args.route.text(budget)?;
    let context = Context::new(name, options.objective);
    let budget = given.as_ref().map_or(budget, |given| given.1);
    let mut results = Results::new(&args.run, std::slice::from_ref(&selection), budget)?;

    for (index, entry) in selection.entries().enumerate() {
        results.warn_of(&entry);
        let mut run = Run {
            index,
            entry: &entry,
            dir: None,
            options: &options,
            context,
            results: &mut results,
        };
        let outcome = match (&entry.level, &given) {
            (Err(fault), _) => context.faulty(&entry, fault),
            (Ok(level), Some((text, _))) => {
                run.shorten(level, "given", &[args.route.solution(level, text)?], budget)
            }
            (Ok(level), None) => run.shorten_stored(level, budget),
        };
        results.add(&entry, &with_initial(outcome));
        results.flush();
        if levels > 1 && results.pipe_is_closed() {
            return Ok(results.abandon());
        }
    }
    Ok(results.finish())
}

/// Shortens the best route of the search in `dir`, or a given one, and hands it to that search.
fn in_directory(args: &Args, dir: &Path, mut options: Options) -> Result<Exit, Failure> {
    if batch::is_in(dir) {
        return Err(work_dir::not_one_level(dir, "a route goes back to one level's search"));
    }
    let (Saved { level, report, .. }, name) = (work_dir::saved(dir)?, dir.display().to_string());
    let refusal = |reason: &str| Failure::bad_input(format!("{name}: {reason}"));
    args.levels.refuse_outside(&[report.position..=report.position], dir)?;
    if report.status == sokolean::Status::Running {
        return Err(refusal("it is in use by another process: stop that search first"));
    }
    let own = Some(report.objective).filter(|&objective| objective != Objective::Any);
    options.objective = args.objective.or(own).unwrap_or_default();
    let budget = work_dir::with_level(Budget::new(options.memory), &level, &name)?;
    let (given, budget) = args.route.to_beat(&level, budget)?;
    let moves = report.route.as_ref().map_or(0, Route::moves);
    let budget = budget.with_moves(moves).map_err(|it| it.of(&name, "route"))?;
    if report.status == sokolean::Status::Unsolvable {
        return Err(Failure { exit: Exit::Unsolved, ..refusal("its level is unsolvable") });
    }
    let origin = if given.is_some() { "given" } else { "search's" };
    let known = given.as_ref().or(report.route.as_ref()).map(|route| Known::new(origin, route));
    let mut results = Results::of_one(&args.run, budget)?;
    let (entry, context) =
        (work_dir::entry(level.clone(), &report), Context::new(&name, options.objective));
    let outcome = if report.status == sokolean::Status::Optimal && own == Some(options.objective) {
        // Nothing is shorter than what the search has proved.
        context.searched(&entry, given.map_or(Ok(report), |given| sokolean::offer(dir, &given)))
    } else {
        let (dir, results) = (Some(dir), &mut results);
        let mut run = Run { index: 0, entry: &entry, dir, options: &options, context, results };
        run.shorten(&level, origin, given.as_slice(), budget)
    };
    results.add(&entry, &with_initial(Outcome { known, ..outcome }));
    Ok(results.finish())
}

fn with_initial(mut outcome: Outcome) -> Outcome {
    let (initial_moves, initial_pushes) = outcome.known.map(|it| (it.moves, it.pushes)).unzip();
    outcome.record.initial = Some(Initial { initial_moves, initial_pushes });
    outcome
}

/// The best of a level's stored solutions in their order, each once.
fn to_merge(entry: &Entry, objective: Objective) -> Vec<Route> {
    let mut routes = Vec::from_iter(route::best_stored(entry, objective));
    for route in entry.solutions(MERGED_MOVES) {
        if !routes.contains(&route) {
            routes.push(route);
            routes.sort_by_cached_key(|route| objective.rank(route));
            routes.truncate(MERGED_ROUTES);
        }
    }
    routes
}

/// The work on one level.
struct Run<'a> {
    index: usize,
    entry: &'a Entry,
    /// The work directory that gets each gain.
    dir: Option<&'a Path>,
    options: &'a Options,
    context: Context<'a>,
    results: &'a mut Results,
}

impl Run<'_> {
    fn shorten_stored(&mut self, level: &Level, budget: Budget) -> Outcome {
        let Self { entry, context, .. } = *self;
        let budget = match route::with_stored(budget, entry) {
            Ok(budget) => budget,
            Err(shortfall) => return context.too_large(entry, "stored route", shortfall),
        };
        let routes = to_merge(entry, context.objective);
        if routes.is_empty() && !entry.routes.iter().all(StoredRoute::is_reverse) {
            return context.invalid(entry, "none of its stored routes solves it", Exit::Unsolved);
        }
        self.shorten(level, "stored", &routes, budget)
    }

    /// The first of the routes is the best.
    fn shorten(
        &mut self,
        level: &Level,
        origin: &'static str,
        routes: &[Route],
        budget: Budget,
    ) -> Outcome {
        let (entry, context) = (self.entry, self.context);
        let mut options = self.options.clone();
        let reserved = budget.reserved() + self.results.save_gains(budget);
        (options.position, options.memory) = (entry.position, options.memory - reserved);
        let (results, mut saved, stop) = (&mut *self.results, None, signals::stop_flag());
        let mut watch = |now: &Progress| {
            results.meter.show_search(entry.position, context, now);
            if now.route != saved && now.route.as_ref().is_some_and(|it| results.saves(it.len())) {
                results.gain(self.index, entry, &context.running(entry, now));
                saved = now.route.clone();
            }
            results.save();
        };
        let result = match self.dir {
            Some(dir) => sokolean::optimize_in(dir, routes, &options, &mut watch, stop),
            None => sokolean::optimize_routes(level, routes, &options, &mut watch, stop),
        };
        let outcome = match result {
            Err(SearchError::Memory { needed, .. }) => {
                context.too_large(entry, "level with its route", Shortfall(needed + reserved))
            }
            result => context.searched(entry, result),
        };
        Outcome { known: routes.first().map(|route| Known::new(origin, route)), ..outcome }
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
            let entry = sokolean::Collection::from_bytes("test", text).unwrap().get(1).unwrap();
            to_merge(&entry, Objective::Moves).iter().map(Route::moves).collect()
        };
        assert_eq!(moves(&[]), [0; 0]);
        assert_eq!(moves(&[9, 3, 3, 1, 2, 4, 8, 7, 6, 5]), [3, 5, 7, 9, 11, 13, 15, 17]);
        assert_eq!(moves(&[6000, 5000]), [10_001]);
    }
}
