//! `sokolean export`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::ValueHint;
use sokolean::{Entry, Objective, Route, Saved, batch};

use super::failure::{Exit, Failure};
use super::json::{Record, Status};
use super::levels::LevelsArg;
use super::memory::Budget;
use super::outcome::{Context, Outcome};
use super::output::Output;
use super::progress::Meter;
use super::route::{self, RouteArgs};
use super::{input, resume, settings, signals, terminal};

const EXAMPLES: &str = "\
Formats:
  .txt    The route alone
  .out    The course's detail file: the route, then the map after each move
  .sok    Levels with their routes
  .json   The result, as solve --json prints it
  .gif    An animation
  .html   A player in one file

Examples:
  sokolean export map.in -o map_detail.out             Solve, then write the detail file
  sokolean export levels.xsb --level 3 -o three.gif
  sokolean export map.in --route-file map.txt -o map.html
  sokolean export night/ -o best.sok                   From a search's work directory";

/// Write a route as text, an animation or a web page
///
/// Without a route option it takes the file's shortest solution, or else solves the level first.
/// From a work directory it takes the best route so far.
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
    /// The file to write; its extension names the format
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// A GIF's moves a second, from 1 to 50 [default: 6 to 33, by the route's length]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=50))]
    speed: Option<u16>,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let (path, budget) = (&args.source, Budget::of_machine());
    args.route.refuse_shared_stdin(path)?;
    if input::is_stdin(path) || !path.is_dir() {
        let (source, budget) = input::open(path, budget)?;
        let selection = args.levels.select(source)?;
        let (source, count) = (selection.collection(), selection.level_count());
        let output = Output::open(&args.output, count, Some(source), budget)?;
        let find = |entry: &Entry| stored_or_solved(source.name(), entry, budget);
        write(args, output, count, selection.entries(), budget, find)
    } else if batch::is_in(path) {
        let saved = batch::status(path)?;
        let mut selection = saved.selections()[0].clone();
        refuse_other_levels(args, selection.ranges())?;
        if args.levels.is_given() {
            selection = args.levels.select(selection.collection().clone())?;
        }
        let (source, count) = (selection.collection(), selection.level_count());
        let budget = budget.with_file(source)?;
        let output = Output::open(&args.output, count, Some(source), budget)?.named(saved.name());
        let context = Context { name: source.name(), objective: saved.objective(), reserved: 0 };
        let find = |entry: &Entry| context.of_batch(entry, saved.outcome(entry));
        write(args, output, count, selection.entries(), budget, find)
    } else {
        let Saved { level, report, .. } = resume::saved(path)?;
        refuse_other_levels(args, &[report.position..=report.position])?;
        let mut entry = Entry::from(level);
        entry.position = report.position;
        let output = Output::open(&args.output, 1, None, budget)?;
        write(args, output, 1, std::iter::once(entry), budget, |_| Record::from(&report).into())
    }
}

/// Writes `count` entries, each with the given route or else with what `find` gives.
fn write(
    args: &Args,
    output: Output,
    count: usize,
    entries: impl Iterator<Item = Entry>,
    budget: Budget,
    find: impl Fn(&Entry) -> Outcome,
) -> Result<Exit, Failure> {
    let mut output = output.at_speed(args.speed)?;
    let (name, given) = (args.source.display().to_string(), args.route.text(budget)?);
    if given.is_some() && count > 1 {
        return Err(Failure::bad_input(format!(
            "{name}: a route belongs to one level: choose one of the {count} with --level"
        )));
    }
    signals::stop_flag();
    let mut exit = Exit::Done;
    for entry in entries {
        entry.warnings.iter().for_each(terminal::warn);
        let outcome = match (&entry.level, &given) {
            (Ok(level), Some((text, _))) => unproved(&entry, &args.route.solution(level, text)?),
            _ => find(&entry),
        };
        exit = exit.max(explain(&name, &outcome));
        if signals::received() {
            return Err(output.interrupted());
        }
        if count == 1 && outcome.error.is_some() {
            return Ok(exit);
        }
        output.add(&entry, &outcome.record)?;
    }
    output.finish()?;
    Ok(exit)
}

/// The entry's shortest stored solution, or else the solver's result. `name` is its file's.
pub fn stored_or_solved(name: &str, entry: &Entry, budget: Budget) -> Outcome {
    let mut options = settings::default_options();
    options.position = entry.position;
    let context = Context { name, objective: options.objective, reserved: 0 };
    let level = match &entry.level {
        Ok(level) => level,
        Err(fault) => return context.faulty(entry, fault),
    };
    if let Err(shortfall) = route::with_stored(budget, entry) {
        return context.too_large(entry, "stored route", shortfall);
    }
    if let Some(route) = route::best_stored(entry, options.objective) {
        return unproved(entry, &route);
    }
    if !entry.routes.is_empty() {
        let position = entry.position;
        terminal::warn(format_args!(
            "{name}: level {position}: no stored route solves it; solving"
        ));
    }
    let mut meter = Meter::new(1);
    let mut progress = |now: &_| meter.show_search(entry.position, context.objective, now);
    let result = sokolean::solve(level, &options, &mut progress, signals::stop_flag());
    meter.clear();
    context.searched(entry, result)
}

/// Says why there is no route, or that it is not proved. An unproved route is still a success.
pub fn explain(name: &str, Outcome { record, exit, error, .. }: &Outcome) -> Exit {
    let place = format!("{name}: level {}", record.level);
    let reason = record.reason.as_deref().unwrap_or("the search is running");
    match (error, record.status, record.moves) {
        (Some(error), ..) => terminal::error(error),
        (_, Status::Optimal | Status::Solved, _) => {}
        (_, Status::Unsolvable, _) => {
            terminal::note(format_args!("{place}: No solution! ({reason})"));
        }
        (_, _, None) => terminal::note(format_args!("{place}: no route yet ({reason})")),
        (_, _, Some(moves)) => {
            terminal::warn(format_args!(
                "{place}: the best route so far, {moves} moves, is unproved"
            ));
            return Exit::Done;
        }
    }
    *exit
}

/// Refuses a `--level` that chooses more than the levels that a work directory holds.
fn refuse_other_levels(args: &Args, held: &[RangeInclusive<usize>]) -> Result<(), Failure> {
    let Some(missing) = args.levels.first_outside(held) else { return Ok(()) };
    let held: Vec<_> =
        held.iter().map(|range| format!("{}-{}", range.start(), range.end())).collect();
    Err(Failure::bad_input(format!(
        "{}: level {missing} is not in this search, which has {}",
        args.source.display(),
        held.join(",")
    )))
}

/// A solution of which nothing more is known.
fn unproved(entry: &Entry, route: &Route) -> Outcome {
    let title = entry.title.as_deref();
    Record::new(entry.position, title, Status::Solved, Objective::Any)
        .with_route(Some(route))
        .into()
}
