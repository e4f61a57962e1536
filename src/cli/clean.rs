//! `sokolean clean`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::batch;

use super::failure::{Exit, Failure};
use super::{resume, status, terminal, units};

const EXAMPLES: &str = "\
Examples:
  sokolean clean night     One search
  sokolean clean           Every search that `sokolean status` lists, finished or not";

/// Remove a search, with its progress and its result
///
/// It removes only files that sokolean made, and the directory if that empties it. A running
/// search is left alone.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A work directory [default: every search in the default location]
    #[arg(value_hint = ValueHint::DirPath)]
    dir: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    if let Some(dir) = &args.dir {
        return if remove(dir)? { Ok(Exit::Done) } else { Err(resume::no_search(dir)) };
    }
    let (mut exit, mut found) = (Exit::Done, false);
    for dir in status::default_folders()? {
        found |= remove(&dir).unwrap_or_else(|failure| {
            exit = exit.max(failure.report());
            true
        });
    }
    if !found {
        terminal::note(status::NO_SEARCHES);
    }
    Ok(exit)
}

/// Removes the search in `dir`, and says whether there was one.
fn remove(dir: &Path) -> Result<bool, Failure> {
    let freed = if batch::is_in(dir) { Some(batch::clean(dir)?) } else { sokolean::clean(dir)? };
    if let Some(bytes) = freed {
        let left = if dir.exists() { ", and left the files that are not sokolean's" } else { "" };
        terminal::note(format_args!("{}: freed {}{left}", dir.display(), units::size(bytes)));
    }
    Ok(freed.is_some())
}
