//! `sokolean export`.

use std::path::PathBuf;

use clap::ValueHint;
use sokolean::{Entry, Saved, Selection, batch};

use crate::cli::args::{LevelsArg, RouteArgs, files, input, work_dir};
use crate::cli::output::{self, Series, plot};
use crate::cli::report::{Context, Outcome, Record};
use crate::cli::run::{FindArgs, find};
use crate::cli::system::{Budget, Exit, Failure, signals, terminal};

const EXAMPLES: &str = "\
Formats:
  .txt    The route alone
  .out    The course's detail file: the route, then the map after each move
  .sok    Levels with their routes
  .json   The result, as solve --json prints it
  .csv    The same fields, as a table
  .gif    An animation
  .html   A player in one file
  .svg    A plot of a search against time, or of a collection's levels

Examples:
  sokolean export map.in -o map_detail.out             Solve, then write the detail file
  sokolean export levels.xsb --level 3 -o three.gif
  sokolean export map.in --route-file map.txt -o map.html
  sokolean export night/ -o best.sok                   From a search's work directory
  sokolean export night/ -o night.svg";

/// Write a route as text, an animation or a web page, or plot a search
///
/// Without a route option it takes the file's shortest solution, or else solves the level first.
/// If that search is stopped, it writes the best route so far and exits 3. From a work directory
/// it takes the best route so far.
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
    #[command(flatten)]
    search: FindArgs,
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
    let is_dir = !input::is_stdin(path) && path.is_dir();
    if plot::is_plot(&args.output) {
        return export_plot(args, is_dir).map(|()| Exit::Done);
    }
    if !is_dir {
        let (source, budget) = input::open(path, budget)?;
        let files = [args.levels.select(source)?];
        let (name, count) = (files[0].collection().name(), files[0].level_count());
        let output = Series::open(&args.output, &files, budget)?;
        let find = |_, entry: &Entry| args.search.find(name, entry, budget, None);
        write(args, output, count, files::entries(&files), budget, find)
    } else if batch::is_in(path) {
        let saved = batch::status(path)?;
        let files = chosen(args, &saved)?;
        let budget = budget.with_files(&files, &path.to_string_lossy())?;
        let output = Series::open(&args.output, &files, budget)?;
        let find = |file, entry: &Entry| find::settle(stored(&saved, &files, file, entry));
        write(args, output, files::level_count(&files), files::entries(&files), budget, find)
    } else {
        let Saved { level, report, .. } = one_search(args)?;
        let entries = std::iter::once((0, work_dir::entry(level, &report)));
        let output = Series::of_one(&args.output, budget)?;
        write(args, output, 1, entries, budget, |_, _| find::settle(Record::from(&report).into()))
    }
}

fn one_search(args: &Args) -> Result<Saved, Failure> {
    let saved = work_dir::saved(&args.source)?;
    let position = saved.report.position;
    args.levels.refuse_outside(&[position..=position], &args.source).map(|()| saved)
}

/// The levels of a collection's directory that `--level` chooses.
fn chosen(args: &Args, saved: &batch::Saved) -> Result<Vec<Selection>, Failure> {
    let choose = |held: &Selection| {
        args.levels.refuse_outside(held.ranges(), &args.source)?;
        if args.levels.is_given() {
            args.levels.select(held.collection().clone())
        } else {
            Ok(held.clone())
        }
    };
    saved.selections().iter().map(choose).collect()
}

fn export_plot(args: &Args, is_dir: bool) -> Result<(), Failure> {
    let refusal = |reason| Failure::at(&args.output, reason);
    if !is_dir {
        return Err(refusal("a plot shows a search: name its work directory"));
    } else if args.route.is_given() || args.speed.is_some() {
        return Err(refusal("a plot takes no route and no --speed"));
    }
    let path = output::expand(&args.output, None)?;
    if !batch::is_in(&args.source) {
        return plot::search::write(&one_search(args)?, &path);
    }
    let saved = batch::status(&args.source)?;
    let files = chosen(args, &saved)?;
    let records =
        files::entries(&files).map(|(file, entry)| stored(&saved, &files, file, &entry).record);
    plot::collection::write(&files::name(&files), records, &path)
}

fn stored(saved: &batch::Saved, files: &[Selection], file: usize, entry: &Entry) -> Outcome {
    Context::among(files, file, saved.objective()).of_batch(entry, saved.outcome_in(file, entry))
}

/// Writes `count` entries, each with the given route or else with what `find` gives.
fn write(
    args: &Args,
    output: Series,
    count: usize,
    entries: impl Iterator<Item = (usize, Entry)>,
    budget: Budget,
    find: impl Fn(usize, &Entry) -> Outcome,
) -> Result<Exit, Failure> {
    let mut output = output.at_speed(args.speed)?;
    let name = args.source.display().to_string();
    if args.route.is_given() && count > 1 {
        return Err(RouteArgs::not_for_several(&name, count));
    }
    let given = args.route.text(budget)?;
    signals::stop_flag();
    let (mut exit, mut has_searched, is_dir) = (Exit::Done, false, args.source.is_dir());
    for (file, entry) in entries {
        entry.warnings.iter().for_each(terminal::warn);
        let outcome = match (&entry.level, &given) {
            (Ok(level), Some((text, _))) => {
                find::unproved(&entry, &args.route.solution(level, text)?)
            }
            _ => find(file, &entry),
        };
        find::explain(&name, &outcome);
        exit = exit.max(outcome.exit);
        // What a search has found is written even after a signal. Anything else is still where it was.
        has_searched |= !is_dir && outcome.record.seconds > 0.0;
        if let Some(interrupted) =
            output.interrupted().filter(|_| signals::received() && !has_searched)
        {
            return Err(interrupted);
        }
        if count == 1 && outcome.error.is_some() {
            return Ok(exit);
        }
        output.add(&entry, &outcome.record)?;
    }
    output.finish()?;
    Ok(exit)
}
