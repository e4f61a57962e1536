//! The work directory that a command is given, or those of the default location.

use std::fs;
use std::path::{Path, PathBuf};

use sokolean::{Entry, Level, Report, Saved};

use crate::cli::system::{Budget, Exit, Failure, machine, shell, terminal};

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
    let advice = format!(
        "name that level's own directory, which `sokolean status {} --json` shows",
        shell::word(dir)
    );
    Failure::at(dir, format!("it holds a collection, and {reason}: {advice}"))
}

/// The search of one level in `dir`.
pub fn saved(dir: &Path) -> Result<Saved, Failure> {
    sokolean::status(dir)?.ok_or_else(|| no_search(dir))
}

pub fn no_search(dir: &Path) -> Failure {
    let what = if dir.exists() { "it holds no search" } else { "no such directory" };
    Failure::at(
        dir,
        format!("{what}; `sokolean status` lists the searches in the default location"),
    )
}

/// Visits each folder in the default location, by name. `visit` gives `None` if one holds no search.
pub fn each_default(
    mut visit: impl FnMut(&Path) -> Result<Option<Exit>, Failure>,
) -> Result<Exit, Failure> {
    let mut folders = Vec::new();
    if let Some(root) = machine::state_dir().filter(|root| root.exists()) {
        let unreadable = |error| Failure::at(&root, error);
        folders.extend(fs::read_dir(&root).map_err(unreadable)?.flatten().map(|it| it.path()));
    }
    folders.retain(|path| path.is_dir());
    folders.sort();
    let mut is_empty = true;
    let exit = each(&folders, |dir| {
        let visited = visit(dir);
        is_empty &= matches!(visited, Ok(None));
        Ok(visited?.unwrap_or(Exit::Done))
    });
    if is_empty {
        terminal::note("there is no search in the default location");
    }
    exit
}

/// Visits each directory. One that cannot be read is reported, and spoils no other.
pub fn each(
    dirs: &[PathBuf],
    mut visit: impl FnMut(&Path) -> Result<Exit, Failure>,
) -> Result<Exit, Failure> {
    dirs.iter().try_fold(Exit::Done, |exit, dir| match visit(dir) {
        Err(closed_pipe @ Failure { message: None, .. }) => Err(closed_pipe),
        visited => Ok(exit.max(visited.unwrap_or_else(Failure::report))),
    })
}
