//! A level's result as the journal holds it. These fields are the stored format: a new one needs a
//! default.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

use super::event::{Outcome, is_past_a_limit, not_reached};
use super::standing::stored_counts;
use super::trend::Trend;
use crate::{Cause, Entry, Objective, Position, Report, Route, SearchError, Status};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LineStatus {
    Optimal,
    Solved,
    Unsolvable,
    Stopped,
    Invalid,
}

#[derive(Serialize, Deserialize)]
pub struct Line {
    /// The level's number in the run.
    level: usize,
    title: Option<String>,
    status: LineStatus,
    objective: Objective,
    /// In LURD.
    route: Option<String>,
    moves: Option<usize>,
    pushes: Option<usize>,
    /// The counts of the user's best route. Versions 1 and 2 do not have the field.
    #[serde(default, deserialize_with = "present")]
    initial: Option<Option<(usize, usize)>>,
    lower_bound: Option<u32>,
    reason: Option<String>,
    states_expanded: u64,
    states_stored: u64,
    peak_disk_bytes: u64,
    seconds: f64,
    work_dir: Option<String>,
    #[serde(default, skip_serializing_if = "Trend::is_empty")]
    pub trend: Trend,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    optimal_routes: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    squares: Vec<Position>,
}

fn present<'a, D: Deserializer<'a>, T: Deserialize<'a>>(input: D) -> Result<Option<T>, D::Error> {
    T::deserialize(input).map(Some)
}

impl Line {
    pub fn new(number: usize, report: &Report, trend: &Trend) -> Self {
        Self { level: number, trend: trend.clone(), ..report.into() }
    }

    /// The line for a search that failed, unless that says nothing of the level.
    pub fn of_failure(
        number: usize,
        entry: &Entry,
        objective: Objective,
        error: &SearchError,
    ) -> Option<Self> {
        is_past_a_limit(error).then(|| Self {
            level: number,
            status: LineStatus::Invalid,
            reason: Some(error.to_string()),
            ..(&not_reached(entry, objective)).into()
        })
    }

    /// Whether it holds more than a user's route.
    pub fn is_of_a_search(&self) -> bool {
        self.seconds > 0.0 || !matches!(self.status, LineStatus::Stopped | LineStatus::Invalid)
    }

    /// The outcome that it records, unless its route does not solve the level.
    pub fn outcome(self, entry: &Entry) -> Option<Outcome> {
        let status = match self.status {
            LineStatus::Optimal => Status::Optimal,
            LineStatus::Solved => Status::Solved,
            LineStatus::Unsolvable => Status::Unsolvable,
            LineStatus::Stopped => Status::Stopped,
            LineStatus::Invalid => return Some(Outcome::Invalid(self.reason?)),
        };
        let replay = |moves: &str| {
            let verdict = crate::verify(entry.level.as_ref().ok()?, moves).ok()?;
            verdict.is_solved().then_some(verdict.route)
        };
        let unsolvable = entry.level.as_ref().ok().filter(|_| status == Status::Unsolvable);
        let (cause, squares) = unsolvable.map(Cause::of).unzip();
        Some(Outcome::Report(Report {
            status,
            cause,
            squares: squares.filter(|_| self.squares.is_empty()).unwrap_or(self.squares),
            optimal_routes: self.optimal_routes,
            route: self.route.as_deref().map_or(Some(None), |moves| replay(moves).map(Some))?,
            initial: self.initial.unwrap_or_else(|| stored_counts(entry, self.objective)),
            lower_bound: self.lower_bound,
            reason: self.reason,
            states_expanded: self.states_expanded,
            states_stored: self.states_stored,
            peak_disk_bytes: self.peak_disk_bytes,
            elapsed: Duration::from_micros((self.seconds * 1e6).round() as u64),
            work_dir: self.work_dir.map(Into::into),
            ..not_reached(entry, self.objective)
        }))
    }
}

impl From<&Report> for Line {
    fn from(report: &Report) -> Self {
        let route = report.route.as_ref();
        Self {
            level: report.position,
            title: report.title.clone(),
            status: match report.status {
                Status::Optimal => LineStatus::Optimal,
                Status::Solved => LineStatus::Solved,
                Status::Unsolvable => LineStatus::Unsolvable,
                Status::Stopped | Status::Running => LineStatus::Stopped,
            },
            objective: report.objective,
            route: route.map(Route::to_string),
            moves: route.map(Route::moves),
            pushes: route.map(Route::pushes),
            initial: Some(report.initial),
            lower_bound: report.lower_bound,
            reason: report.reason.clone(),
            states_expanded: report.states_expanded,
            states_stored: report.states_stored,
            peak_disk_bytes: report.peak_disk_bytes,
            seconds: report.elapsed.as_micros() as f64 / 1e6,
            work_dir: report.work_dir.as_ref().map(|dir| dir.display().to_string()),
            trend: Trend::default(),
            optimal_routes: report.optimal_routes,
            squares: report.squares.clone(),
        }
    }
}
