//! `sokolean resume`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::batch::{self, Batch};
use sokolean::{Entry, Level, Report, Saved};

use super::advice::Advice;
use super::failure::{Exit, Failure};
use super::known::Known;
use super::memory::Budget;
use super::outcome::Context;
use super::results::Results;
use super::route::RouteArgs;
use super::searcher::{MpiArg, NO_STDIN, ONE_LEVEL, Searcher, Task, launcher};
use super::settings::SearchArgs;
use super::shell;
use super::{collection, solve};

const EXAMPLES: &str = "\
Examples:
  sokolean resume night
  sokolean resume night --memory 8GiB --time-limit 8h   With more memory, for one more night
  sokolean resume night --route-file better.txt         With a better route to beat
  sokolean resume all -o all.sok                        The unfinished levels of a collection";

/// Go on with a search that was stopped or killed
///
/// The directory holds the level, the objective and the mode, and may have been moved or copied.
/// Give --memory and --disk again: `status` prints the command with the last run's. A finished search
/// prints its result.
#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n  {} sokolean resume night --mpi", launcher(8)))]
pub struct Args {
    /// The work directory of a level or a collection
    #[arg(value_hint = ValueHint::DirPath)]
    dir: PathBuf,
    #[command(flatten)]
    route: RouteArgs,
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    mpi: MpiArg,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    Searcher::lend(&args.mpi, |searcher| resume(args, searcher))
}

fn resume(
    Args { dir, route, search, .. }: &Args,
    searcher: &mut Searcher,
) -> Result<Exit, Failure> {
    searcher.refuse(route.is_on_stdin(), NO_STDIN)?;
    let (mut options, name) = (search.options(searcher.neighbours), dir.display().to_string());
    let (advice, budget) = (Advice::new(search, options.memory), Budget::new(options.memory));
    if !searcher.prints() && !route.is_given() {
        // Rank 0 checks the rest. It lists the files of all parts, which all ranks should not do at once.
        _ = searcher.search(Task::Resume(dir), &options, &mut |_| {});
        return Ok(Exit::Done);
    }
    if batch::is_in(dir) {
        if searcher.ranks.is_some() {
            return Err(not_one_level(dir, &format!("--mpi {ONE_LEVEL}")));
        }
        if route.is_given() {
            return Err(not_one_level(dir, "a route belongs to one level"));
        }
        let batch = Batch::resume(dir, &options);
        let batch = batch.map_err(|error| collection::refusal(&name, error))?;
        let (files, is_named) = (batch.selections(), batch.selections().len() > 1);
        let results = Results::new(&search.run, files, budget.with_files(files, &name)?)?;
        return collection::run(batch, results, advice, is_named);
    }

    let Saved { level, report, .. } = saved(dir)?;
    let (given, budget) = route.to_beat(&level, with_level(budget, &level, &name)?)?;
    let known = given.as_ref().map(|route| Known::new("given", route));
    (options.memory, options.route) = (budget.for_search(), given);
    let entry = entry(level, &report);
    let context = Context { reserved: budget.reserved(), ..Context::new(&name, report.objective) };
    drop(report);
    let mut run = search.run.clone();
    run.output.take_if(|_| !searcher.prints());
    let results = Results::of_one(&run, budget)?;
    Ok(solve::one_search(
        &entry,
        context,
        known,
        results,
        advice,
        searcher,
        (Task::Resume(dir), &options),
    ))
}

/// Counts the level of the search `name` against `budget`. The library counts only its own copy.
pub fn with_level(budget: Budget, level: &Level, name: &str) -> Result<Budget, Failure> {
    let squares = level.tiles().width() * level.tiles().height();
    budget.with(squares as u64).map_err(|short| short.of(name, "level"))
}

/// The level of a search, at the position that it had in its file.
pub fn entry(level: Level, report: &Report) -> Entry {
    let mut entry = Entry::from(level);
    entry.position = report.position;
    entry
}

/// The refusal of a collection's directory, for this reason.
pub fn not_one_level(dir: &Path, reason: &str) -> Failure {
    Failure::bad_input(format!(
        "{}: it holds a collection, and {reason}: name that level's own directory, which \
         `sokolean status {}` shows",
        dir.display(),
        shell::word(dir)
    ))
}

/// The search of one level in `dir`.
pub fn saved(dir: &Path) -> Result<Saved, Failure> {
    sokolean::status(dir)?.ok_or_else(|| no_search(dir))
}

pub fn no_search(dir: &Path) -> Failure {
    let what = if dir.exists() { "it holds no search" } else { "no such directory" };
    Failure::bad_input(format!(
        "{}: {what}; `sokolean status` lists the searches in the default location",
        dir.display()
    ))
}
