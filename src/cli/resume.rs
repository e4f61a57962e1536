//! `sokolean resume`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::{Entry, Saved};

use super::collection::{self, Folder, Keeper};
use super::failure::{Exit, Failure};
use super::outcome::Origin;
use super::results::Results;
use super::settings::SearchArgs;
use super::{signals, solve, terminal};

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
    let mut options = search.options();
    if collection::is_in(dir) {
        let (folder, source) = Folder::take(dir)?;
        let levels = folder.levels(&source)?;
        folder.restore(&mut options);
        let results = Results::new(&search.run, levels.count(), Some(&source))?;
        let job = collection::Job::new(&source, &levels, options, search)?;
        return Ok(collection::run(&job, Keeper::with(folder, &job), results));
    }

    let Saved { level, report, .. } = saved(dir)?;
    let mut entry = Entry::from(level);
    entry.position = report.position;
    let name = dir.display().to_string();
    let origin = Origin { name: &name, objective: report.objective, held: 0 };
    let results = Results::new(&search.run, 1, None)?;
    Ok(solve::one_search(&entry, origin, &options, search, results, |progress| {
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

/// The command that goes on with the search in `dir`.
pub fn command(dir: &Path) -> String {
    format!("sokolean resume {}", terminal::shell_word(dir))
}

/// Tells the user how to go on after a stop. `options` are words to put after the command.
pub fn advise(dir: Option<&Path>, options: &str) {
    match dir {
        Some(dir) => terminal::note(format_args!("to go on: {}{options}", command(dir))),
        None => terminal::note("no progress was kept: give a --work-dir that has room"),
    }
}
