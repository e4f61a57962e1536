//! What came of one level: its record, and what that means for the exit code.

use sokolean::{
    Entry, Limit, Objective, Progress, ReadError, Report, SearchError, Selection, batch,
};

use super::json::{Record, Status, seconds};
use crate::cli::system::{Exit, Failure, Shortfall};

pub struct Outcome {
    pub record: Record,
    pub exit: Exit,
    /// What to tell the user, if the level could not be searched.
    pub error: Option<String>,
    /// The limit that stopped its search.
    pub limit: Option<Limit>,
}

impl From<Record> for Outcome {
    fn from(record: Record) -> Self {
        let exit = match record.status {
            Status::Optimal | Status::Solved => Exit::Done,
            Status::Unsolvable => Exit::Unsolved,
            Status::Invalid => Exit::BadInput,
            Status::Stopped | Status::Running => Exit::Stopped,
        };
        Self { record, exit, error: None, limit: None }
    }
}

/// What all the levels of a file have in common.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// What messages call their file.
    pub name: &'a str,
    pub objective: Objective,
    /// The memory that the command took off the search's cap.
    pub reserved: u64,
    /// Whether it is one of several files, so that its results name it.
    pub is_named: bool,
}

impl<'a> Context<'a> {
    pub fn new(name: &'a str, objective: Objective) -> Self {
        Self { name, objective, reserved: 0, is_named: false }
    }

    /// That of the file at `index` among the files of a run.
    pub fn among(files: &'a [Selection], index: usize, objective: Objective) -> Self {
        Self { is_named: files.len() > 1, ..Self::new(files[index].collection().name(), objective) }
    }

    pub fn file(&self) -> Option<&'a str> {
        self.is_named.then_some(self.name)
    }

    pub fn faulty(&self, entry: &Entry, fault: &ReadError) -> Outcome {
        self.invalid(entry, &fault.reason(), Exit::BadInput)
    }

    pub fn invalid(&self, entry: &Entry, reason: &str, exit: Exit) -> Outcome {
        let error = Some(format!("{}: level {}: {reason}", self.name, entry.position));
        Outcome { exit, error, ..self.blank(entry, Status::Invalid).with_reason(reason).into() }
    }

    /// The outcome of a level that does not fit in memory, or whose route does not.
    pub fn too_large(&self, entry: &Entry, what: &str, shortfall: Shortfall) -> Outcome {
        self.invalid(entry, &format!("the {what} {shortfall}"), Exit::BadInput)
    }

    pub fn of_batch(&self, entry: &Entry, outcome: batch::Outcome) -> Outcome {
        match outcome {
            batch::Outcome::Report(report) => self.searched(entry, Ok(report)),
            batch::Outcome::Invalid(reason) => self.invalid(entry, &reason, Exit::BadInput),
            batch::Outcome::Failed(error) => self.searched(entry, Err(error)),
            _ => unreachable!("the command is built with its library"),
        }
    }

    pub fn searched(&self, entry: &Entry, result: Result<Report, SearchError>) -> Outcome {
        match result {
            Ok(report) => Outcome { limit: report.limit, ..self.record(entry, &report).into() },
            Err(SearchError::Memory { needed, .. }) => {
                self.too_large(entry, "level", Shortfall(needed + self.reserved))
            }
            Err(error @ SearchError::TooLarge { .. }) => {
                self.invalid(entry, &error.to_string(), Exit::BadInput)
            }
            Err(error) => {
                let record = self.blank(entry, Status::Stopped).with_reason(&error);
                let Failure { exit, message } = error.into();
                Outcome { exit, error: message, ..record.into() }
            }
        }
    }

    /// The search may have begun for the same level at another place, or in another file.
    pub fn record(&self, entry: &Entry, report: &Report) -> Record {
        let (file, title) = (self.file().map(str::to_owned), entry.title.clone());
        Record { file, level: entry.position, title, ..report.into() }
    }

    /// How the search of a level stands now.
    pub fn running(&self, entry: &Entry, now: &Progress) -> Record {
        let route = now.route.as_deref();
        Record {
            route: route.map(str::to_owned),
            moves: route.map(str::len),
            pushes: route.map(|route| route.bytes().filter(u8::is_ascii_uppercase).count()),
            lower_bound: now.lower_bound,
            seconds: seconds(now.elapsed),
            ..self.blank(entry, Status::Running)
        }
    }

    pub fn blank(&self, entry: &Entry, status: Status) -> Record {
        let record = Record::new(entry.position, entry.title.as_deref(), status, self.objective);
        Record { file: self.file().map(str::to_owned), ..record }
    }
}
