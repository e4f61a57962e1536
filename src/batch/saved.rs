//! Reading a batch's work directory, running or not.

use std::path::Path;

use super::directory::Directory;
use super::event::{Outcome, not_reached};
use crate::{Entry, Objective, Report, SearchError, Selection, Status};

/// A batch as its work directory last recorded it.
#[derive(Debug)]
pub struct Saved {
    directory: Directory,
    selection: Selection,
    is_running: bool,
}

/// Reads the batch in `dir`, without disturbing it.
pub fn status(dir: &Path) -> Result<Saved, SearchError> {
    let (directory, selection, is_running) = Directory::inspect(dir)?;
    Ok(Saved { directory, selection, is_running })
}

impl Saved {
    /// The name that its level file had.
    pub fn name(&self) -> &str {
        &self.directory.task().name
    }

    /// What it minimises.
    pub fn objective(&self) -> Objective {
        self.directory.task().objective
    }

    /// Whether a process is working on it now.
    pub fn is_running(&self) -> bool {
        self.is_running
    }

    /// Its levels, file by file.
    pub fn selections(&self) -> &[Selection] {
        std::slice::from_ref(&self.selection)
    }

    /// How one of its levels stands, by the journal and by the level's own last checkpoint. A level
    /// that has not been reached has the batch's directory as its `work_dir`.
    pub fn outcome(&self, entry: &Entry) -> Outcome {
        let stopped = match (&entry.level, self.directory.outcome(entry)) {
            (Err(fault), _) => return Outcome::Invalid(fault.reason()),
            (_, Some(Outcome::Report(report))) if report.status == Status::Stopped => Some(report),
            (_, Some(outcome)) => return outcome,
            (_, None) => None,
        };
        let own = self.directory.level_dir(entry.position);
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
