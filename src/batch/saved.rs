//! Reading a batch's work directory, running or not.

use std::path::Path;

use super::directory::Directory;
use super::event::{Outcome, not_reached};
use super::files::Files;
use super::task::Limits;
use crate::store::{RealDisk, lock};
use crate::{Entry, Objective, Options, Report, SearchError, Selection, Status};

/// A batch as its work directory last recorded it.
#[derive(Debug)]
pub struct Saved {
    directory: Directory,
    files: Files,
    is_running: bool,
}

/// Reads the batch in `dir`, without disturbing it.
pub fn status(dir: &Path) -> Result<Saved, SearchError> {
    let is_running = lock::is_held(&RealDisk, dir);
    let directory = Directory::open(dir, None)?;
    Ok(Saved { files: directory.levels()?, directory, is_running })
}

impl Saved {
    /// The name that its level file had, or the first of several.
    pub fn name(&self) -> &str {
        &self.directory.task().name
    }

    /// What it minimises.
    pub fn objective(&self) -> Objective {
        self.directory.task().objective
    }

    /// The memory, disk and threads of its last run. `None` if the journal does not have them.
    pub fn options(&self) -> Option<Options> {
        let Limits { memory, disk, threads } = self.directory.last_limits()?;
        Some(Options { memory, disk, threads, ..Options::default() })
    }

    /// Whether a process is working on it now.
    pub fn is_running(&self) -> bool {
        self.is_running
    }

    /// Its levels, file by file, under the names that the files had.
    pub fn selections(&self) -> &[Selection] {
        self.files.selections()
    }

    /// How one of its levels stands, by the journal and by the level's own last checkpoint. A level
    /// that has not been reached has the batch's directory as its `work_dir`.
    pub fn outcome(&self, entry: &Entry) -> Outcome {
        self.outcome_in(0, entry)
    }

    /// The same among several files. `file` is an index in [`selections`](Self::selections).
    pub fn outcome_in(&self, file: usize, entry: &Entry) -> Outcome {
        let number = self.files.place(file, entry.position).number;
        let stopped = match (&entry.level, self.directory.outcome(number, entry)) {
            (Err(fault), _) => return Outcome::Invalid(fault.reason()),
            (_, Some(Outcome::Report(report))) if report.status == Status::Stopped => Some(report),
            (_, Some(outcome)) => return outcome,
            (_, None) => None,
        };
        let own = self.directory.level_dir(number);
        let own = own.or_else(|| stopped.as_ref()?.work_dir.clone());
        if let Some(saved) = own.and_then(|dir| crate::status(&dir).transpose()) {
            return Outcome::searched(entry, saved.map(|saved| saved.report));
        }
        Outcome::Report(stopped.unwrap_or_else(|| {
            let work_dir = Some(self.directory.path().to_owned());
            let report = Report { work_dir, ..not_reached(entry, self.objective()) };
            if self.is_running {
                Report { status: Status::Running, reason: None, ..report }
            } else {
                report
            }
        }))
    }
}
