//! What came of one level: its record, and what that means for the exit code.

use sokolean::{Entry, Objective, ReadError, Report, SearchError};

use super::failure::{Exit, Failure};
use super::json::{Record, Standing};
use super::units::MIB;

pub struct Outcome {
    pub record: Record,
    pub exit: Exit,
    /// What to tell the user, if the level could not be searched.
    pub error: Option<String>,
}

impl From<Record> for Outcome {
    fn from(record: Record) -> Self {
        let exit = match record.status {
            Standing::Optimal | Standing::Solved => Exit::Done,
            Standing::Unsolvable => Exit::Unsolved,
            Standing::Invalid => Exit::BadInput,
            Standing::Stopped | Standing::Running => Exit::Stopped,
        };
        Self { record, exit, error: None }
    }
}

/// What all the levels of a run have in common.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    /// What messages call their file.
    pub name: &'a str,
    pub objective: Objective,
    /// The memory that the command took off the search's cap.
    pub held: u64,
}

impl Origin<'_> {
    pub fn faulty(&self, entry: &Entry, fault: &ReadError) -> Outcome {
        self.invalid(entry, &fault.reason(), Exit::BadInput)
    }

    pub fn invalid(&self, entry: &Entry, reason: &str, exit: Exit) -> Outcome {
        let error = Some(format!("{}: level {}: {reason}", self.name, entry.position));
        Outcome { record: self.blank(entry, Standing::Invalid).with_reason(reason), exit, error }
    }

    /// The outcome of a level that the run did not get to the end of, and knows nothing about.
    pub fn unfinished(&self, entry: &Entry) -> Outcome {
        self.blank(entry, Standing::Stopped).with_reason("the run ended before this level").into()
    }

    pub fn searched(&self, entry: &Entry, result: Result<Report, SearchError>) -> Outcome {
        match result {
            // The search may have begun for the same level at another place, or in another file.
            Ok(report) => {
                Record { level: entry.position, title: entry.title.clone(), ..(&report).into() }
                    .into()
            }
            Err(SearchError::Memory { needed, .. }) => {
                let needed = (needed + self.held).div_ceil(MIB);
                let reason = format!("the level needs {needed} MiB of memory: raise --memory");
                self.invalid(entry, &reason, Exit::BadInput)
            }
            Err(error @ SearchError::TooLarge { .. }) => {
                self.invalid(entry, &error.to_string(), Exit::BadInput)
            }
            Err(error) => {
                let record = self.blank(entry, Standing::Stopped).with_reason(&error);
                let Failure { exit, message } = error.into();
                Outcome { record, exit, error: message }
            }
        }
    }

    fn blank(&self, entry: &Entry, status: Standing) -> Record {
        Record::new(entry.position, entry.title.as_deref(), status, self.objective)
    }
}
