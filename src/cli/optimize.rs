//! `sokolean optimize`.

use sokolean::{Entry, Level, Objective, Options, Progress, Route, SearchError, StoredRoute};

use super::failure::{Exit, Failure};
use super::input::SelectionArgs;
use super::memory::{Budget, Shortfall};
use super::outcome::{Context, Outcome};
use super::results::Results;
use super::route::{self, RouteArgs};
use super::settings::{self, RunArgs};
use super::signals;

const EXAMPLES: &str = "\
Examples:
  sokolean optimize map.in --route-file mine.txt --time-limit 1m
  sokolean optimize levels.sok --level 3 --objective pushes     From its best stored route
  sokolean optimize levels.sok --time-limit 10s -o better.sok   Every level, 10 s for each";

const OBJECTIVES: &[Objective] = &[Objective::Moves, Objective::Pushes];

/// Shorten a route by searching the positions near it
///
/// It ends at --time-limit, or when it can search no wider within --memory, and never gives a
/// longer route. A signal gives the best route so far. Without a route option it starts from the
/// best solution stored in the file.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    input: SelectionArgs,
    #[command(flatten)]
    route: RouteArgs,
    /// What to make fewer
    #[arg(long, default_value = "moves", value_parser = settings::objective(OBJECTIVES))]
    objective: Objective,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    args.route.refuse_shared_stdin(args.input.file.path())?;
    let mut options = args.run.options();
    options.objective = args.objective;
    let (selection, budget) = args.input.open(Budget::new(options.memory))?;
    let (source, levels) = (selection.collection(), selection.level_count());
    let given = args.route.text(budget)?;
    if given.is_some() && levels > 1 {
        return Err(Failure::bad_input(format!(
            "{}: a route belongs to one level: choose it with --level",
            source.name()
        )));
    }
    let context = Context { name: source.name(), objective: args.objective, reserved: 0 };
    let budget = given.as_ref().map_or(budget, |given| given.1);
    let mut results = Results::new(&args.run, levels, Some(source), budget)?;

    for entry in selection.entries() {
        results.warn_of(&entry);
        let mut run = Run { entry: &entry, options: &options, context, results: &mut results };
        let outcome = match (&entry.level, &given) {
            (Err(fault), _) => context.faulty(&entry, fault),
            (Ok(level), Some((text, _))) => {
                run.shorten(level, &args.route.solution(level, text)?, budget)
            }
            (Ok(level), None) => run.shorten_stored(level, budget),
        };
        results.add(&entry, &outcome);
        results.flush();
        if levels > 1 && results.pipe_is_closed() {
            return Ok(results.abandon());
        }
    }
    Ok(results.finish())
}

/// The work on one level.
struct Run<'a> {
    entry: &'a Entry,
    options: &'a Options,
    context: Context<'a>,
    results: &'a mut Results,
}

impl Run<'_> {
    fn shorten_stored(&mut self, level: &Level, budget: Budget) -> Outcome {
        let Self { entry, context, .. } = *self;
        if entry.routes.iter().all(StoredRoute::is_reverse) {
            let reason = "no route is stored: give one with --route or --route-file";
            return context.invalid(entry, reason, Exit::BadInput);
        }
        let budget = match route::with_stored(budget, entry) {
            Ok(budget) => budget,
            Err(shortfall) => return context.too_large(entry, "stored route", shortfall),
        };
        match route::best_stored(entry, context.objective) {
            Some(route) => self.shorten(level, &route, budget),
            None => context.invalid(entry, "none of its stored routes solves it", Exit::Unsolved),
        }
    }

    fn shorten(&mut self, level: &Level, route: &Route, budget: Budget) -> Outcome {
        let (entry, context) = (self.entry, self.context);
        let mut options = self.options.clone();
        (options.position, options.memory) = (entry.position, budget.for_search());
        let meter = &mut self.results.meter;
        let mut show = |now: &Progress| meter.show_search(entry.position, context.objective, now);
        match sokolean::optimize(level, route, &options, &mut show, signals::stop_flag()) {
            Err(SearchError::Memory { needed, .. }) => context.too_large(
                entry,
                "level with its route",
                Shortfall(needed + budget.reserved()),
            ),
            result => context.searched(entry, result),
        }
    }
}
