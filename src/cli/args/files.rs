//! The level files of a command that takes several.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::{Entry, Selection};

use super::input;
use super::levels::LevelsArg;
use crate::cli::system::terminal::safe;
use crate::cli::system::{Budget, Exit, Failure, Held};

#[derive(clap::Args)]
pub struct FilesArg {
    /// The level files, or - for standard input
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
}

/// The files that could be opened: at least one.
pub struct Opened {
    pub selections: Vec<Selection>,
    pub budget: Budget,
    /// What the others make the exit code.
    pub exit: Exit,
}

impl Default for FilesArg {
    fn default() -> Self {
        Self { files: vec!["-".into()] }
    }
}

impl FilesArg {
    pub fn paths(&self) -> &[PathBuf] {
        &self.files
    }

    pub fn is_several(&self) -> bool {
        self.files.len() > 1
    }

    /// Refuses several files for an option that applies to one.
    pub fn refuse_several(&self, option: &str) -> Result<(), Failure> {
        match self.files.len() {
            1 => Ok(()),
            count => {
                Err(Failure::bad_input(format!("{option} takes one file, and {count} are given")))
            }
        }
    }

    /// Visits each file. One that is bad input is reported, and spoils no other.
    pub fn for_each(
        &self,
        mut visit: impl FnMut(&Path) -> Result<Exit, Failure>,
    ) -> Result<Exit, Failure> {
        self.files.iter().try_fold(Exit::Done, |exit, path| match visit(path) {
            Err(failure) if failure.exit == Exit::BadInput && self.is_several() => {
                Ok(exit.max(failure.report()))
            }
            visited => visited.map(|own| exit.max(own)),
        })
    }

    /// Opens them all, to be read one after another, and counts them together against `budget`.
    pub fn open(&self, levels: &LevelsArg, budget: Budget) -> Result<Opened, Failure> {
        let (mut selections, mut held) = (Vec::new(), Held::default());
        let exit = self.for_each(|path| {
            let selection = levels.select(input::open(path, budget)?.0)?;
            held.add(selection.collection());
            // Past the cap it only counts on, to name a cap that is enough.
            selections.extend(budget.with(held.bytes()).is_ok().then_some(selection));
            Ok(Exit::Done)
        })?;
        let name = format!("{} files", self.files.len());
        let budget = budget.with(held.bytes()).map_err(|short| short.of(&name, "input"))?;
        if selections.is_empty() {
            return Err(Failure { exit, message: None });
        }
        Ok(Opened { selections, budget, exit })
    }
}

/// A level's place as the first field of its line: its position, after its file if that is named.
pub fn place(file: Option<&str>, position: usize) -> String {
    match file {
        Some(file) => format!("{}:{position}", safe(file)),
        None => position.to_string(),
    }
}

/// The same in a sentence.
pub fn label(file: Option<&str>, position: usize) -> String {
    format!("{}level {position}", file.map(|file| format!("{}: ", safe(file))).unwrap_or_default())
}

/// What messages call these files together.
pub fn name(files: &[Selection]) -> String {
    match files {
        [file] => file.collection().name().to_owned(),
        files => format!("{} files", files.len()),
    }
}

/// Each level, with the index of its file.
pub fn entries(files: &[Selection]) -> impl Iterator<Item = (usize, Entry)> {
    files.iter().enumerate().flat_map(|(file, it)| it.entries().map(move |entry| (file, entry)))
}

pub fn level_count(files: &[Selection]) -> usize {
    files.iter().map(Selection::level_count).sum()
}
