//! `sokolean resume`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::batch::{self, Batch};
use sokolean::{Entry, Saved};

use super::advice::Advice;
use super::failure::{Exit, Failure};
use super::memory::Budget;
use super::outcome::Context;
use super::results::Results;
use super::settings::SearchArgs;
use super::{collection, signals, solve};

const EXAMPLES: &str = "\
Examples:
  sokolean resume night
  sokolean resume night --memory 8GiB --time-limit 8h   With more memory, for one more night
  sokolean resume all -o all.sok                        The unfinished levels of a collection";

/// Go on with a search that was stopped or killed
///
/// The directory holds the level, the objective and the mode, and may have been moved or copied.
/// Limits are not remembered: give --memory and --disk again. A finished search prints its result.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The work directory of a level or a collection
    #[arg(value_hint = ValueHint::DirPath)]
    dir: PathBuf,
    #[command(flatten)]
    search: SearchArgs,
}

pub fn run(Args { dir, search }: &Args) -> Result<Exit, Failure> {
    let (mut options, name) = (search.options(), dir.display().to_string());
    let (advice, budget) = (Advice::new(search, options.memory), Budget::new(options.memory));
    if batch::is_in(dir) {
        let batch = Batch::resume(dir, &options);
        let batch = batch.map_err(|error| collection::refusal(&name, error))?;
        let (source, levels) =
            (batch.selections()[0].collection(), batch.selections()[0].level_count());
        let results = Results::new(&search.run, levels, Some(source), budget.with_file(source)?)?;
        return collection::run(batch, results, advice);
    }

    let Saved { level, report, .. } = saved(dir)?;
    // The library reads the level again, and counts only its own copy.
    let squares = level.tiles().width() * level.tiles().height();
    let budget = budget.with(squares as u64).map_err(|short| short.of(&name, "level"))?;
    options.memory = budget.for_search();
    let mut entry = Entry::from(level);
    entry.position = report.position;
    let context = Context { name: &name, objective: report.objective, reserved: budget.reserved() };
    drop(report);
    let results = Results::new(&search.run, 1, None, budget)?;
    Ok(solve::one_search(&entry, context, results, advice, |progress| {
        sokolean::resume(dir, &options, progress, signals::stop_flag())
    }))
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
