//! What goes wrong in reading.

use std::{fmt, io};

pub(super) const NO_LEVEL: &str = "holds no level";

/// A cause and its line, before it is known which file and level they belong to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Fault {
    pub line: Option<usize>,
    pub cause: String,
}

impl Fault {
    pub fn at(line: usize, cause: impl Into<String>) -> Self {
        Self { line: Some(line), cause: cause.into() }
    }

    pub fn whole(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into() }
    }

    pub fn too_large(line: usize) -> Self {
        let limits = "10,000 columns, 10,000 rows and 5,000,000 squares";
        Self::at(line, format!("the board is past the size limit of {limits}"))
    }

    pub fn open_wall(line: usize, column: usize, row: usize) -> Self {
        let place = format!("row {}, column {}", row + 1, column + 1);
        Self::at(line, format!("open wall at {place}: the player can walk out of the level"))
    }

    pub fn within(self, file: &str, position: Option<usize>) -> ReadError {
        ReadError { file: file.to_owned(), position, fault: self }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::whole(format!("cannot be read: {error}"))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.cause)
    }
}

/// Why a file, or one level in it, cannot be read. It prints as the file, the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    file: String,
    position: Option<usize>,
    fault: Fault,
}

impl ReadError {
    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.fault.line
    }

    pub(super) fn position(&self) -> Option<usize> {
        self.position
    }

    /// Whether the file could be read, and is no level file.
    pub fn holds_no_level(&self) -> bool {
        self.fault.cause.starts_with(NO_LEVEL)
    }

    /// Whether the file is text with no sign of a level, in any format or legend.
    #[doc(hidden)]
    pub fn is_plain_text(&self) -> bool {
        self.fault.cause == NO_LEVEL
    }

    /// The line and the cause, without the file's name and the level's position.
    pub fn reason(&self) -> String {
        self.fault.to_string()
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.file)?;
        if let Some(position) = self.position {
            write!(f, "level {position}: ")?;
        }
        self.fault.fmt(f)
    }
}

impl std::error::Error for ReadError {}
