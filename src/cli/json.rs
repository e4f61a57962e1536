//! A level's result: the object that `solve`, `resume`, `status` and `optimize` print with `--json`.

use std::fmt;
use std::time::Duration;

use serde::Serialize;
use sokolean::{Objective, Report, Route};

use super::units;

/// The `status` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Optimal,
    Solved,
    Unsolvable,
    Stopped,
    Running,
    Invalid,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One level's result. Print it with [`json_line`](super::terminal::json_line).
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Record {
    pub level: usize,
    pub title: Option<String>,
    pub status: Status,
    pub objective: Objective,
    /// In LURD.
    pub route: Option<String>,
    pub moves: Option<usize>,
    pub pushes: Option<usize>,
    pub lower_bound: Option<u32>,
    pub reason: Option<String>,
    pub states_expanded: u64,
    pub states_stored: u64,
    pub peak_disk_bytes: u64,
    pub seconds: f64,
    pub work_dir: Option<String>,
}

impl Record {
    /// The result of a level on which no search has run.
    pub fn new(level: usize, title: Option<&str>, status: Status, objective: Objective) -> Self {
        Self {
            level,
            title: title.map(str::to_owned),
            status,
            objective,
            route: None,
            moves: None,
            pushes: None,
            lower_bound: None,
            reason: None,
            states_expanded: 0,
            states_stored: 0,
            peak_disk_bytes: 0,
            seconds: 0.0,
            work_dir: None,
        }
    }

    pub fn with_route(self, route: Option<&Route>) -> Self {
        let (moves, pushes) = route.map(|route| (route.moves(), route.pushes())).unzip();
        Self { route: route.map(Route::to_string), moves, pushes, ..self }
    }

    pub fn with_reason(self, reason: impl fmt::Display) -> Self {
        Self { reason: Some(reason.to_string()), ..self }
    }

    /// What is known of the best route, in words.
    pub fn describe_route(&self) -> String {
        let route = self.moves.zip(self.pushes).map(|(moves, pushes)| {
            let (s, es) = (if moves == 1 { "" } else { "s" }, if pushes == 1 { "" } else { "es" });
            format!("a route of {moves} move{s} and {pushes} push{es}")
        });
        let unit = units::cost_unit(self.objective);
        match (self.status, route, self.lower_bound.filter(|&bound| bound > 0)) {
            (Status::Unsolvable | Status::Invalid, ..) => "no route".to_owned(),
            (Status::Optimal, Some(route), _) => format!("{route}; none has fewer {unit}"),
            (_, Some(route), Some(bound)) => format!("{route}; none has fewer than {bound} {unit}"),
            (_, Some(route), None) => route,
            (_, None, Some(bound)) => format!("no route yet; none has fewer than {bound} {unit}"),
            (_, None, None) => "no route yet".to_owned(),
        }
    }

    pub fn elapsed(&self) -> Duration {
        Duration::try_from_secs_f64(self.seconds).unwrap_or_default()
    }
}

impl From<&Report> for Record {
    fn from(report: &Report) -> Self {
        let status = match report.status {
            sokolean::Status::Optimal => Status::Optimal,
            sokolean::Status::Solved => Status::Solved,
            sokolean::Status::Unsolvable => Status::Unsolvable,
            sokolean::Status::Running => Status::Running,
            _ => Status::Stopped,
        };
        Self {
            lower_bound: report.lower_bound,
            reason: report.reason.clone(),
            states_expanded: report.states_expanded,
            states_stored: report.states_stored,
            peak_disk_bytes: report.peak_disk_bytes,
            seconds: report.elapsed.as_micros() as f64 / 1e6,
            work_dir: report.work_dir.as_ref().map(|dir| dir.display().to_string()),
            ..Self::new(report.position, report.title.as_deref(), status, report.objective)
        }
        .with_route(report.route.as_ref())
    }
}
