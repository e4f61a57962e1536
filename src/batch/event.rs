//! What a run tells its caller.

use std::path::PathBuf;
use std::time::Duration;

use crate::{Entry, Limit, Objective, Progress, Report, Route, SearchError, Status};

/// What happens in a run.
#[derive(Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a box would change the released API")]
pub enum Event<'a> {
    /// The run takes up a level, in their order. Hard ones before it may still be open.
    #[non_exhaustive]
    Started {
        /// The index of its file in [`selections`](super::Batch::selections).
        file: usize,
        /// The level.
        entry: &'a Entry,
    },
    /// The search of a hard level stands so. Several may run at once.
    #[non_exhaustive]
    Searching {
        /// How many levels of the run come before it.
        index: usize,
        /// The index of its file in [`selections`](super::Batch::selections).
        file: usize,
        /// The level.
        entry: &'a Entry,
        /// Its search.
        progress: &'a Progress,
    },
    /// A level has a new route or has had a turn, or is done and waits for those before it.
    #[non_exhaustive]
    Standing {
        /// How many levels of the run come before it.
        index: usize,
        /// The index of its file in [`selections`](super::Batch::selections).
        file: usize,
        /// The level.
        entry: &'a Entry,
        /// How it stands.
        report: &'a Report,
        /// Whether the run is done with it.
        is_settled: bool,
    },
    /// The run is done with a level, and with each one before it.
    #[non_exhaustive]
    Finished {
        /// The index of its file in [`selections`](super::Batch::selections).
        file: usize,
        /// The level.
        entry: &'a Entry,
        /// What came of it.
        outcome: Outcome,
        /// The stored or given route that it had to beat.
        known: Option<&'a Route>,
    },
    /// The time to flush buffered output. It comes a few times a second.
    Flush,
    /// The run goes on without a journal, because a folder that the caller did not name cannot be
    /// written.
    #[non_exhaustive]
    JournalLost {
        /// Why.
        error: SearchError,
    },
}

/// What came of one level.
#[derive(Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a box would change the released API")]
pub enum Outcome {
    /// Its result, from this run or an earlier one. A level that was not reached is
    /// [`Status::Stopped`].
    Report(Report),
    /// It is faulty, or an earlier run found it past a limit, for this reason.
    Invalid(String),
    /// Its search could not start or go on.
    Failed(SearchError),
}

/// How a run ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The directory to [resume](super::Batch::resume), if one is left.
    pub work_dir: Option<PathBuf>,
    /// Why the journal could not be written, which stopped the run.
    pub error: Option<SearchError>,
    /// The limit behind that error, if it was for want of room.
    pub limit: Option<Limit>,
}

impl Outcome {
    /// Whether a later run may get further.
    pub(super) fn is_unfinished(&self) -> bool {
        match self {
            Self::Report(report) => super::standing::is_open(report),
            Self::Invalid(_) => false,
            Self::Failed(error) => !is_past_a_limit(error),
        }
    }
}

/// Whether the level is at fault, and not its work directory.
pub(super) fn is_past_a_limit(error: &SearchError) -> bool {
    matches!(error, SearchError::TooLarge { .. } | SearchError::Memory { .. })
}

/// The report of a level that no run has reached.
pub(super) fn not_reached(entry: &Entry, objective: Objective) -> Report {
    Report {
        position: entry.position,
        title: entry.title.clone(),
        status: Status::Stopped,
        objective,
        route: None,
        initial: None,
        lower_bound: None,
        reason: Some("the run ended before this level".to_owned()),
        cause: None,
        squares: Vec::new(),
        optimal_routes: None,
        limit: None,
        forecast: None,
        states_expanded: 0,
        states_stored: 0,
        peak_disk_bytes: 0,
        elapsed: Duration::ZERO,
        work_dir: None,
    }
}
