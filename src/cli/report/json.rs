//! A level's result: the object that `solve`, `resume`, `status` and `optimize` print with `--json`.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use sokolean::{Analysis, Forecast, Objective, Position, Report, Route};

use crate::cli::system::{terminal, units};

/// The `status` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Optimal,
    Solved,
    Unsolvable,
    #[default]
    Stopped,
    Running,
    Invalid,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One level's result. Print it with [`json_line`](crate::cli::system::terminal::json_line).
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Record {
    /// Only with several files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub level: usize,
    pub title: Option<String>,
    pub status: Status,
    pub objective: Objective,
    /// In LURD.
    pub route: Option<String>,
    pub moves: Option<usize>,
    pub pushes: Option<usize>,
    /// The counts of the user's best route.
    pub initial_moves: Option<usize>,
    pub initial_pushes: Option<usize>,
    pub lower_bound: Option<u32>,
    pub reason: Option<String>,
    pub cause: Option<&'static str>,
    pub squares: Option<Vec<Position>>,
    #[serde(skip)]
    pub optimal_routes: Option<u64>,
    /// Only from `analyze`.
    #[serde(flatten)]
    pub findings: Option<Findings>,
    pub states_expanded: u64,
    pub states_stored: u64,
    pub peak_disk_bytes: u64,
    pub seconds: f64,
    #[serde(serialize_with = "path_as_text")]
    pub work_dir: Option<PathBuf>,
    #[serde(flatten, serialize_with = "forecast_fields")]
    pub forecast: Option<Forecast>,
    /// Only with `--mpi`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranks: Vec<Rank>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Findings {
    pub optimal_routes: Option<u64>,
    #[serde(flatten)]
    pub analysis: Analysis,
}

/// What one rank did in this run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rank {
    pub states_stored: u64,
    pub keys_sent: u64,
    pub bytes_sent: u64,
    pub collectives: u64,
    pub seconds_waited: f64,
}

#[cfg(feature = "mpi")]
impl From<&sokolean::RankFigures> for Rank {
    fn from(figures: &sokolean::RankFigures) -> Self {
        let &sokolean::RankFigures {
            states_stored,
            keys_sent,
            bytes_sent,
            collectives,
            waited,
            ..
        } = figures;
        Self { states_stored, keys_sent, bytes_sent, collectives, seconds_waited: seconds(waited) }
    }
}

fn path_as_text<S: Serializer>(path: &Option<PathBuf>, out: S) -> Result<S::Ok, S::Error> {
    path.as_ref().map(|path| path.to_string_lossy()).serialize(out)
}

fn forecast_fields<S: Serializer>(forecast: &Option<Forecast>, out: S) -> Result<S::Ok, S::Error> {
    let (mut fields, forecast) =
        (out.serialize_map(Some(2))?, forecast.and_then(Forecast::foretold));
    fields.serialize_entry("forecast_seconds", &forecast.map(|it| seconds(it.time)))?;
    fields.serialize_entry("forecast_disk_bytes", &forecast.map(|it| it.disk_bytes))?;
    fields.end()
}

pub fn seconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e6
}

impl Record {
    /// The result of a level on which no search has run.
    pub fn new(level: usize, title: Option<&str>, status: Status, objective: Objective) -> Self {
        Self { level, title: title.map(str::to_owned), status, objective, ..Self::default() }
    }

    pub fn with_route(self, route: Option<&Route>) -> Self {
        let (moves, pushes) = route.map(|route| (route.moves(), route.pushes())).unzip();
        Self { route: route.map(Route::to_string), moves, pushes, ..self }
    }

    pub fn with_initial(self, counts: Option<(usize, usize)>) -> Self {
        let (initial_moves, initial_pushes) = counts.unzip();
        Self { initial_moves, initial_pushes, ..self }
    }

    pub fn with_reason(self, reason: impl fmt::Display) -> Self {
        Self { reason: Some(reason.to_string()), ..self }
    }

    /// The moves and pushes of its route.
    pub fn counts(&self) -> Option<(usize, usize)> {
        self.moves.zip(self.pushes)
    }

    /// Those of the user's best route.
    pub fn initial(&self) -> Option<(usize, usize)> {
        self.initial_moves.zip(self.initial_pushes)
    }

    /// What is known of the best route, in words.
    pub fn describe_route(&self) -> String {
        let unit = units::cost_unit(self.objective);
        let second = self.objective.name().split_once('/').map(|(_, second)| second);
        let route = match (self.status, self.counts()) {
            (Status::Unsolvable | Status::Invalid, _) => return "no route".to_owned(),
            (_, Some((moves, pushes))) => {
                format!("a route of {}", units::moves_and_pushes(moves, pushes))
            }
            (_, None) => "no route yet".to_owned(),
        };
        let cost =
            if self.objective.first() == Objective::Pushes { self.pushes } else { self.moves };
        let none_has = match (self.status, self.lower_bound.filter(|&bound| bound > 0), second) {
            (Status::Optimal, _, None) => unit.to_owned(),
            (Status::Optimal, _, Some(second)) => format!("{unit}, or as many and fewer {second}"),
            (_, None, _) => return route,
            (_, Some(bound), Some(second)) if cost == Some(bound as usize) => {
                format!("{unit}, and its {second} are unproved")
            }
            (_, Some(bound), _) => format!("than {bound} {unit}"),
        };
        format!("{route}; none has fewer {none_has}")
    }

    /// Its position, and its title if it has one.
    pub fn name(&self) -> String {
        let title = self.title.as_deref().map(|title| format!(" \"{}\"", terminal::safe(title)));
        format!("{}{}", self.level, title.unwrap_or_default())
    }

    /// Whether a later run may get further.
    pub fn is_open(&self) -> bool {
        matches!(self.status, Status::Stopped | Status::Running)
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
            seconds: seconds(report.elapsed),
            cause: report.cause.map(|cause| cause.name()),
            squares: report.cause.map(|_| report.squares.clone()),
            optimal_routes: report.optimal_routes,
            forecast: report.forecast,
            work_dir: report.work_dir.clone(),
            ..Self::new(report.position, report.title.as_deref(), status, report.objective)
        }
        .with_route(report.route.as_ref())
        .with_initial(report.initial)
    }
}
