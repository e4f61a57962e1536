//! Exit codes, and the error that carries one.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::ExitCode;

use sokolean::{ReadError, SearchError};

use super::{shell, terminal};

const NO_ROOM: [ErrorKind; 3] =
    [ErrorKind::StorageFull, ErrorKind::QuotaExceeded, ErrorKind::FileTooLarge];

/// How a command ends. A collection ends with the greatest of its levels'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done = 0,
    /// The level is unsolvable, or the route does not solve it.
    Unsolved = 1,
    /// Bad usage or bad input, or a work directory that is refused.
    BadInput = 2,
    /// Stopped by a limit or a signal, and can be resumed.
    Stopped = 3,
    /// A write failed, or a checkpoint is damaged.
    WriteFailed = 4,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// What ends a command early.
#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    /// `None` ends it quietly.
    pub message: Option<String>,
}

impl Failure {
    pub fn new(exit: Exit, message: impl Display) -> Self {
        Self { exit, message: Some(message.to_string()) }
    }

    pub fn bad_input(message: impl Display) -> Self {
        Self::new(Exit::BadInput, message)
    }

    /// The refusal of a file or a directory.
    pub fn at(path: &Path, reason: impl Display) -> Self {
        Self::bad_input(format!("{}: {reason}", path.display()))
    }

    /// Writing to `path` failed. A closed pipe is no failure: the reader has all that it wants.
    pub fn write(path: &Path, error: io::Error) -> Self {
        if error.kind() == ErrorKind::BrokenPipe {
            return Self { exit: Exit::Done, message: None };
        }
        Self::new(Exit::WriteFailed, format!("{}: cannot be written: {error}", path.display()))
    }

    /// Writing to standard output failed.
    pub fn stdout(error: io::Error) -> Self {
        Self::write(Path::new("standard output"), error)
    }

    /// A file of a work directory is missing, cut or altered.
    fn damaged(file: &Path, reason: &str) -> Self {
        let is_part = |dir: &Path| {
            let name = dir.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with("sokolean-") && name.ends_with(".part")
        };
        let dir = file.ancestors().skip(1).find(|dir| !is_part(dir));
        let dir = shell::word(dir.unwrap_or(file));
        // The levels of a collection keep their own searches, which `clean` would throw away.
        let advice = match file.file_name().and_then(|name| name.to_str()) {
            Some("sokolean.input") => "Run the first `solve` command again, which restores it.".into(),
            Some("sokolean.journal") => "Remove it and sokolean.input, and run the first `solve` command again. Each level's own search then goes on.".into(),
            _ => format!("Restore the directory from a copy, or run `sokolean clean {dir}` and solve afresh."),
        };
        Self::new(Exit::WriteFailed, format!("{}: damaged: {reason}\n{advice}", file.display()))
    }

    /// Prints the message, and gives the exit code.
    pub fn report(self) -> Exit {
        if let Some(message) = self.message {
            terminal::error(message);
        }
        self.exit
    }
}

impl From<SearchError> for Failure {
    fn from(error: SearchError) -> Self {
        match &error {
            SearchError::Damaged { file, reason, .. } => Self::damaged(file, reason),
            // Want of room in a work directory only stops the run.
            SearchError::Io { cause, .. } if NO_ROOM.contains(&cause.kind()) => {
                Self::new(Exit::Stopped, error)
            }
            SearchError::Io { .. } | SearchError::Contradiction { .. } => {
                Self::new(Exit::WriteFailed, error)
            }
            SearchError::NotASolution => Self::new(Exit::Unsolved, error),
            _ => Self::bad_input(error),
        }
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        Self::bad_input(error)
    }
}
