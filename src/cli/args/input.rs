//! The level file that a command is given, and its choice of levels.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::{Collection, Entry, Selection};

use super::levels::{self, LevelsArg};
use crate::cli::system::{Budget, Failure, terminal};

/// What messages call the file `-`.
pub const STDIN: &str = "standard input";

#[derive(clap::Args)]
pub struct FileArg {
    /// The level file, or - for standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    file: PathBuf,
}

/// FILE and `--level`, for the commands that take several levels.
#[derive(clap::Args)]
pub struct SelectionArgs {
    #[command(flatten)]
    pub file: FileArg,
    #[command(flatten)]
    levels: LevelsArg,
}

/// FILE and `--level`, for the commands that take one level.
#[derive(clap::Args)]
pub struct OneLevelArgs {
    #[command(flatten)]
    pub file: FileArg,
    /// The level, by position from 1
    #[arg(long, value_name = "N", value_parser = levels::position)]
    pub level: Option<usize>,
}

impl FileArg {
    pub fn path(&self) -> &Path {
        &self.file
    }

    pub fn open(&self, budget: Budget) -> Result<(Collection, Budget), Failure> {
        open(&self.file, budget)
    }
}

impl SelectionArgs {
    pub fn open(&self, budget: Budget) -> Result<(Selection, Budget), Failure> {
        let (collection, budget) = self.file.open(budget)?;
        Ok((self.levels.select(collection)?, budget))
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// Standard input, to be read to its end. Someone who types it is told how to end it.
pub fn stdin() -> io::Stdin {
    if io::stdin().is_terminal() {
        let keys = if cfg!(windows) { "Ctrl-Z and Enter" } else { "Ctrl-D" };
        terminal::note(format_args!("Reading {STDIN}. To end it, press {keys} on an empty line."));
    }
    io::stdin()
}

/// What messages call a level file.
pub fn name(path: &Path) -> String {
    if is_stdin(path) { STDIN.to_owned() } else { path.display().to_string() }
}

/// Opens a level file, and counts it against `budget` before any of its levels is read.
pub fn open(path: &Path, budget: Budget) -> Result<(Collection, Budget), Failure> {
    let collection = if is_stdin(path) {
        Collection::from_reader(STDIN, stdin().lock())?
    } else {
        Collection::open(path)?
    };
    let budget = budget.with_file(&collection)?;
    Ok((collection, budget))
}

/// The level at `position`. Without one, the file must hold one level only. Prints its warnings.
pub fn one_entry(collection: &Collection, position: Option<usize>) -> Result<Entry, Failure> {
    match position {
        Some(position) => only_entry(&collection.select([position..=position])?),
        None => only_entry(&collection.clone().into()),
    }
}

/// The one level of a selection. Prints its warnings.
pub fn only_entry(selection: &Selection) -> Result<Entry, Failure> {
    let (name, count) = (selection.collection().name(), selection.collection().level_count());
    if selection.level_count() > 1 {
        return Err(Failure::bad_input(format!(
            "{name} has {count} levels: choose one with --level"
        )));
    }
    let entry = selection.entries().next().expect("a selection has a level");
    entry.warnings.iter().for_each(terminal::warn);
    Ok(entry)
}
