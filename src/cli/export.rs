//! `sokolean export`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::{Entry, Objective, Route, Saved};

use super::collection::{self, Folder};
use super::failure::{Exit, Failure};
use super::input::{self, RouteArgs};
use super::json::{Record, Standing};
use super::levels::Levels;
use super::outcome::{Origin, Outcome};
use super::output::Output;
use super::progress::Meter;
use super::{resume, settings, signals, terminal};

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
    /// The level, by position from 1; .sok and .json also take several, such as 1-10,15
    #[arg(long, value_name = "N")]
    level: Option<Levels>,
    #[command(flatten)]
    route: RouteArgs,
    /// The file to write; its extension names the format
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    output: PathBuf,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let path = &args.source;
    args.route.refuse_shared_stdin(path)?;
    if path == Path::new("-") || !path.is_dir() {
        let source = input::open(path)?;
        let levels = Levels::within(args.level.as_ref(), &source)?;
        let output = Output::open(&args.output, levels.count(), Some(&source))?;
        let find = |entry: &Entry| stored_or_solved(source.name(), entry);
        write(args, output, levels.count(), levels.entries(&source), find)
    } else if collection::is_in(path) {
        let (folder, source) = Folder::look(path)?;
        let levels = chosen_among(args, folder.levels(&source)?)?;
        let output = Output::open(&args.output, levels.count(), Some(&source))?;
        let find = |entry: &Entry| folder.standing(entry, &source);
        write(args, output.named(folder.name()), levels.count(), levels.entries(&source), find)
    } else {
        let Saved { level, report, .. } = resume::saved(path)?;
        chosen_among(args, report.position.to_string().parse().map_err(Failure::bad_input)?)?;
        let mut entry = Entry::from(level);
        entry.position = report.position;
        let output = Output::open(&args.output, 1, None)?;
        write(args, output, 1, std::iter::once(entry), |_| Record::from(&report).into())
    }
}

/// Writes `count` entries, each with the given route or else with what `find` gives.
fn write(
    args: &Args,
    mut output: Output,
    count: usize,
    entries: impl Iterator<Item = Entry>,
    find: impl Fn(&Entry) -> Outcome,
) -> Result<Exit, Failure> {
    let (name, given) = (args.source.display().to_string(), args.route.text()?);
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
            (Ok(level), Some(text)) => unproved(&entry, &args.route.solution(level, text)?),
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
pub fn stored_or_solved(name: &str, entry: &Entry) -> Outcome {
    let mut options = settings::default_options();
    options.position = entry.position;
    let origin = Origin { name, objective: options.objective, held: 0 };
    let level = match &entry.level {
        Ok(level) => level,
        Err(fault) => return origin.faulty(entry, fault),
    };
    if let Some(route) = input::best_stored(entry, options.objective) {
        return unproved(entry, &route);
    }
    if !entry.routes.is_empty() {
        let position = entry.position;
        terminal::warn(format_args!(
            "{name}: level {position}: no stored route solves it; solving"
        ));
    }
    let mut meter = Meter::new(1);
    let mut progress = |now: &_| meter.show_search(entry.position, origin.objective, now);
    let result = sokolean::solve(level, &options, &mut progress, signals::stop_flag());
    meter.clear();
    origin.searched(entry, result)
}

/// Says why there is no route, or that it is not proved. An unproved route is still a success.
pub fn explain(name: &str, Outcome { record, exit, error }: &Outcome) -> Exit {
    let place = format!("{name}: level {}", record.level);
    let reason = record.reason.as_deref().unwrap_or("the search is running");
    match (error, record.status, record.moves) {
        (Some(error), ..) => terminal::error(error),
        (_, Standing::Optimal | Standing::Solved, _) => {}
        (_, Standing::Unsolvable, _) => {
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

/// What `--level` chose of the levels that a work directory holds, or all of them.
fn chosen_among(args: &Args, held: Levels) -> Result<Levels, Failure> {
    let Some(chosen) = &args.level else { return Ok(held) };
    // Both come in order, so one pass over `held` finds each.
    let mut positions = held.positions();
    match chosen.positions().find(|&wanted| !positions.any(|position| position == wanted)) {
        None => Ok(chosen.clone()),
        Some(missing) => Err(Failure::bad_input(format!(
            "{}: level {missing} is not in this search, which has {held}",
            args.source.display()
        ))),
    }
}

/// A solution of which nothing more is known.
fn unproved(entry: &Entry, route: &Route) -> Outcome {
    let title = entry.title.as_deref();
    Record::new(entry.position, title, Standing::Solved, Objective::Any)
        .with_route(Some(route))
        .into()
}
