//! Reading a batch's work directory, running or not.

use std::path::Path;

use super::directory::Directory;
use super::event::Outcome;
use super::files::Files;
use super::standing::{stored_counts, with_folder};
use super::task::Limits;
use crate::store::{RealDisk, lock};
use crate::{Entry, Objective, Options, SearchError, Selection, Status};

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
    /// with no folder of its own, if it is unfinished, has the batch's directory as its `work_dir`.
    pub fn outcome(&self, entry: &Entry) -> Outcome {
        self.outcome_in(0, entry)
    }

    /// The same among several files. `file` is an index in [`selections`](Self::selections).
    pub fn outcome_in(&self, file: usize, entry: &Entry) -> Outcome {
        if let Err(fault) = &entry.level {
            return Outcome::Invalid(fault.reason());
        }
        let outcome =
            match self.directory.recorded(self.files.number(file, entry.position), entry).0 {
                Outcome::Report(report) => {
                    with_folder(entry, report).map_or_else(Outcome::Failed, Outcome::Report)
                }
                other => other,
            };
        match outcome {
            Outcome::Report(mut report) if report.status == Status::Stopped => {
                if report.route.is_none() {
                    report.initial = stored_counts(entry, report.objective);
                }
                if report.work_dir.is_none() {
                    report.work_dir = Some(self.directory.path().to_owned());
                    if self.is_running {
                        (report.status, report.reason) = (Status::Running, None);
                    }
                }
                Outcome::Report(report)
            }
            other => other,
        }
    }
}
