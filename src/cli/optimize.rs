//! `sokolean optimize`.

use std::path::PathBuf;

use clap::ValueHint;
use sokolean::{Entry, Level, Objective, Options, Progress, Route, StoredRoute};

use super::failure::{Exit, Failure};
use super::input::{self, RouteArgs};
use super::levels::Levels;
use super::outcome::{Origin, Outcome};
use super::results::Results;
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
    /// The level file, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Only this level, by position from 1; for stored routes also ranges, such as 1-10,15
    #[arg(long, value_name = "N")]
    level: Option<Levels>,
    #[command(flatten)]
    route: RouteArgs,
    /// What to make fewer
    #[arg(long, default_value = "moves", value_parser = settings::objective(OBJECTIVES))]
    objective: Objective,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    args.route.refuse_shared_stdin(&args.file)?;
    let source = input::open(&args.file)?;
    let levels = Levels::within(args.level.as_ref(), &source)?;
    let given = args.route.text()?;
    if given.is_some() && levels.count() > 1 {
        return Err(Failure::bad_input(format!(
            "{}: a route belongs to one level: choose it with --level",
            source.name()
        )));
    }
    let mut options = args.run.options();
    options.objective = args.objective;
    // A route is held as text, and as steps of two bytes.
    let route_bytes = 3 * given.as_ref().map_or(0, String::len) as u64;
    let held = settings::set_aside(&mut options, source.memory() + route_bytes, source.name())?;
    let origin = Origin { name: source.name(), objective: args.objective, held };
    let mut results = Results::new(&args.run, levels.count(), Some(&source))?;

    for entry in levels.entries(&source) {
        results.warn_of(&entry);
        let outcome = match &entry.level {
            Err(fault) => origin.faulty(&entry, fault),
            Ok(level) => {
                let start = match &given {
                    Some(text) => Ok(args.route.solution(level, text)?),
                    None => stored_start(&entry, args.objective),
                };
                options.position = entry.position;
                match start {
                    Ok(route) => shorten(&entry, level, &route, &options, origin, &mut results),
                    Err((exit, reason)) => origin.invalid(&entry, reason, exit),
                }
            }
        };
        results.add(&entry, &outcome);
        results.flush();
        if levels.count() > 1 && results.pipe_is_closed() {
            return Ok(results.abandon());
        }
    }
    Ok(results.finish())
}

fn shorten(
    entry: &Entry,
    level: &Level,
    route: &Route,
    options: &Options,
    origin: Origin,
    results: &mut Results,
) -> Outcome {
    let mut show =
        |now: &Progress| results.meter.show_search(entry.position, origin.objective, now);
    origin
        .searched(entry, sokolean::optimize(level, route, options, &mut show, signals::stop_flag()))
}

/// The route to start from when none is given.
fn stored_start(entry: &Entry, objective: Objective) -> Result<Route, (Exit, &'static str)> {
    if entry.routes.iter().all(StoredRoute::is_reverse) {
        return Err((Exit::BadInput, "no route is stored: give one with --route or --route-file"));
    }
    input::best_stored(entry, objective)
        .ok_or((Exit::Unsolved, "none of its stored routes solves it"))
}
