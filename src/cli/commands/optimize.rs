//! `sokolean optimize`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::batch::{self, Batch};
use sokolean::{
    Entry, Objective, Options, Progress, Route, Saved, SearchError, Status, StoredRoute,
};

use crate::cli::args::{LevelsArg, RouteArgs, RunArgs, input, route, settings, work_dir};
use crate::cli::report::{Context, Outcome};
use crate::cli::run::{Collection, Results, collection};
use crate::cli::system::{Budget, Exit, Failure, Shortfall, signals};

const EXAMPLES: &str = "\
Examples:
  sokolean optimize map.in --route-file mine.txt --time-limit 1m
  sokolean optimize levels.sok --level 3 --objective pushes     From its stored routes
  sokolean optimize levels.sok --time-limit 10s -o better.sok   Every level, 10 s for each
  sokolean optimize night --time-limit 5m                       A stopped search's best route
  sokolean optimize all --total-time 1h -o pack.sok             A collection's, in rounds";

const OBJECTIVES: &[Objective] =
    &[Objective::Moves, Objective::Pushes, Objective::MovesPushes, Objective::PushesMoves];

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
    let mut options = args.run.options();
    options.objective = args.objective.unwrap_or_default();
    match &args.source {
        file if input::is_stdin(file) || !file.is_dir() => in_file(args, options),
        dir if !batch::is_in(dir) => in_directory(args, dir, options),
        dir if args.levels.is_given() => Err(work_dir::not_one_level(dir, "takes no --level")),
        dir => {
            let mut all = Collection::resume(dir, &options, &args.run, &args.route)?;
            let objective = args.objective_for(all.batch.objective());
            all.batch = all.batch.optimizing(objective);
            all.run(None)
        }
    }
}

impl Args {
    fn objective_for(&self, search: Objective) -> Objective {
        self.objective.or((search != Objective::Any).then_some(search)).unwrap_or_default()
    }
}

fn in_file(args: &Args, options: Options) -> Result<Exit, Failure> {
    let (source, budget) = input::open(&args.source, Budget::new(options.memory))?;
    let (name, selection) = (source.name().to_owned(), args.levels.select(source)?);
    if selection.level_count() > 1 {
        let batch = Batch::new(selection, &options).map_err(|it| collection::refusal(&name, it))?;
        let (batch, route) = (batch.optimizing(options.objective), &args.route);
        return Collection { batch, args: &args.run, route, budget, is_named: false }.run(None);
    }
    let given = args.route.text(budget)?;
    let budget = given.as_ref().map_or(budget, |given| given.1);
    let mut results = Results::new(&args.run, std::slice::from_ref(&selection), budget)?;
    let (entry, context) =
        (&input::only_entry(&selection)?, Context::new(&name, options.objective));
    let mut run = Run { entry, dir: None, options, context, results: &mut results };
    let outcome = match (&entry.level, &given) {
        (Err(fault), _) => context.faulty(entry, fault),
        (Ok(level), Some((text, _))) => {
            run.results.origin = "given";
            run.shorten(&[args.route.solution(level, text)?], budget)
        }
        (Ok(_), None) => run.shorten_stored(budget),
    };
    results.add(entry, &outcome);
    Ok(results.finish())
}

/// Shortens the best route of the search in `dir`, or a given one, and hands that search each gain.
fn in_directory(args: &Args, dir: &Path, mut options: Options) -> Result<Exit, Failure> {
    let (Saved { level, report, .. }, name) = (work_dir::saved(dir)?, dir.display().to_string());
    args.levels.refuse_outside(&[report.position..=report.position], dir)?;
    if report.status == Status::Running {
        return Err(Failure::at(dir, "it is in use by another process: stop that search first"));
    }
    options.objective = args.objective_for(report.objective);
    let budget = work_dir::with_level(Budget::new(options.memory), &level, &name)?;
    let (given, budget) = args.route.to_beat(&level, budget)?;
    let moves = report.route.as_ref().map_or(0, Route::moves);
    let budget = budget.with_moves(moves).map_err(|it| it.of(&name, "route"))?;
    if report.status == Status::Unsolvable {
        return Err(Failure {
            exit: Exit::Unsolved,
            ..Failure::at(dir, "its level is unsolvable")
        });
    }
    let mut results = Results::of_one(&args.run, budget)?;
    results.origin = if given.is_some() { "given" } else { "search's" };
    let initial = given.as_ref().or(report.route.as_ref()).map(counts);
    let (entry, context) =
        (&work_dir::entry(level, &report), Context::new(&name, options.objective));
    let mut outcome = if (report.status, report.objective) == (Status::Optimal, options.objective) {
        // Nothing is shorter than what the search has proved.
        context.searched(entry, given.map_or(Ok(report), |given| sokolean::offer(dir, &given)))
    } else {
        let mut run = Run { entry, dir: Some(dir), options, context, results: &mut results };
        run.shorten(given.as_slice(), budget)
    };
    outcome.record = outcome.record.with_initial(initial);
    results.add(entry, &outcome);
    Ok(results.finish())
}

fn counts(route: &Route) -> (usize, usize) {
    (route.moves(), route.pushes())
}

/// The work on one sound level.
struct Run<'a> {
    entry: &'a Entry,
    /// The work directory that gets each gain.
    dir: Option<&'a Path>,
    options: Options,
    context: Context<'a>,
    results: &'a mut Results,
}

impl Run<'_> {
    fn shorten_stored(&mut self, budget: Budget) -> Outcome {
        let Self { entry, context, .. } = *self;
        let budget = match route::with_stored(budget, entry) {
            Ok(budget) => budget,
            Err(shortfall) => return context.too_large(entry, "stored route", shortfall),
        };
        let best = route::best_stored(entry, context.objective);
        if best.is_none() && !entry.routes.iter().all(StoredRoute::is_reverse) {
            return context.invalid(entry, "none of its stored routes solves it", Exit::Unsolved);
        }
        self.shorten(&batch::routes_to_merge(entry, best, context.objective), budget)
    }

    /// The first of the routes is the best.
    fn shorten(&mut self, routes: &[Route], budget: Budget) -> Outcome {
        let (entry, context, initial) = (self.entry, self.context, routes.first().map(counts));
        let (options, results) = (&mut self.options, &mut *self.results);
        let reserved = budget.reserved() + results.save_gains(budget);
        (options.position, options.memory) = (entry.position, options.memory - reserved);
        let (mut saved, stop) = (None, signals::stop_flag());
        let mut watch = |now: &Progress| {
            results.meter.show_search(entry.position, context, now);
            if now.route != saved && now.route.as_ref().is_some_and(|it| results.saves(it.len())) {
                results.gain(0, entry, &context.running(entry, now).with_initial(initial));
                saved = now.route.clone();
            }
            results.save();
        };
        let level = entry.level.as_ref().expect("it is sound");
        let result = match self.dir {
            Some(dir) => sokolean::optimize_in(dir, routes, options, &mut watch, stop),
            None => sokolean::optimize_routes(level, routes, options, &mut watch, stop),
        };
        let mut outcome = match result {
            Err(SearchError::Memory { needed, .. }) => {
                context.too_large(entry, "level with its route", Shortfall(needed + reserved))
            }
            result => context.searched(entry, result),
        };
        outcome.record = outcome.record.with_initial(initial);
        outcome
    }
}
