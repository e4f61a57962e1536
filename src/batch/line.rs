//! A level's result as the journal holds it. These fields are the stored format: a new one needs a
//! default.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::event::{Outcome, is_past_a_limit, not_reached};
use crate::{Cause, Entry, Objective, Position, Report, Route, Status};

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
    lower_bound: Option<u32>,
    reason: Option<String>,
    states_expanded: u64,
    states_stored: u64,
    peak_disk_bytes: u64,
    seconds: f64,
    work_dir: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    optimal_routes: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    squares: Vec<Position>,
}

impl Line {
    /// The line for what a search gave. A failure of its work directory says nothing of the level.
    pub fn new(
        number: usize,
        entry: &Entry,
        objective: Objective,
        outcome: &Outcome,
    ) -> Option<Self> {
        match outcome {
            Outcome::Report(report) => Some(Self { level: number, ..report.into() }),
            Outcome::Failed(error) if is_past_a_limit(error) => Some(Self {
                level: number,
                status: LineStatus::Invalid,
                reason: Some(error.to_string()),
                ..(&not_reached(entry, objective)).into()
            }),
            _ => None,
        }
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
            lower_bound: report.lower_bound,
            reason: report.reason.clone(),
            states_expanded: report.states_expanded,
            states_stored: report.states_stored,
            peak_disk_bytes: report.peak_disk_bytes,
            seconds: report.elapsed.as_micros() as f64 / 1e6,
            work_dir: report.work_dir.as_ref().map(|dir| dir.display().to_string()),
            optimal_routes: report.optimal_routes,
            squares: report.squares.clone(),
        }
    }
}
