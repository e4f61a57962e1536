//! `sokolean clean`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::batch;

use crate::cli::args::work_dir;
use crate::cli::system::{Exit, Failure, terminal, units};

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
    match &args.dir {
        Some(dir) => remove(dir)?.ok_or_else(|| work_dir::no_search(dir)),
        None => work_dir::each_default(remove),
    }
}

/// Removes the search in `dir`. `None` if there is none.
fn remove(dir: &Path) -> Result<Option<Exit>, Failure> {
    let freed = if batch::is_in(dir) { Some(batch::clean(dir)?) } else { sokolean::clean(dir)? };
    if let Some(bytes) = freed {
        let left = if dir.exists() { ", and left the files that are not sokolean's" } else { "" };
        terminal::note(format_args!("{}: freed {}{left}", dir.display(), units::size(bytes)));
    }
    Ok(freed.map(|_| Exit::Done))
}
