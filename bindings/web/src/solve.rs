//! Searching. The page stops a search by ending its worker, so each progress has all that is known.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sokolean::{
    Cause, Level, Objective, Options, Position, Progress, Report, Route, Status, analyze, solve,
};

use crate::Result;

/// A gain is told at once, and the count of states this often.
const BETWEEN_NEWS: Duration = Duration::from_millis(200);

/// Asks for a search from where the moves `after` lead.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Solve {
    objective: Objective,
    mebibytes: u64,
    #[serde(default)]
    after: String,
    /// A route to beat.
    route: Option<String>,
    /// WebAssembly has no clock, so these are estimated from the work done.
    seconds: Option<u64>,
    /// Whether to go on and find the boxes at fault, if there is no route.
    #[serde(default)]
    finds_faults: bool,
}

#[derive(Default, Serialize)]
pub struct Standing {
    /// As in the command's JSON. Without a time limit, only a full memory makes it `stopped`.
    status: String,
    route: Option<String>,
    bound: Option<u32>,
    states: u64,
    cause: Option<&'static str>,
    squares: Vec<Position>,
}

impl Solve {
    pub fn answer(&self, level: &Level, tell: &mut dyn FnMut(Standing)) -> Result<Standing> {
        let level = &level.after(&self.after)?;
        let mut options = Options::default();
        options.objective = self.objective;
        options.memory = self.mebibytes << 20;
        options.time_limit = self.seconds.map(Duration::from_secs);
        options.route = self.route.as_ref().map(|text| Route::parse(level, text)).transpose()?;
        let mut told = Progress::default();
        let mut progress = |progress: &Progress| {
            let is_gain =
                (progress.lower_bound, &progress.route) != (told.lower_bound, &told.route);
            if !is_gain && progress.elapsed < told.elapsed + BETWEEN_NEWS {
                return;
            }
            told.clone_from(progress);
            tell(Standing {
                status: "running".to_owned(),
                route: progress.route.as_deref().map(str::to_owned),
                bound: progress.lower_bound,
                states: progress.states_expanded,
                ..Standing::default()
            });
        };
        let never = &AtomicBool::new(false);
        let report = solve(level, &options, &mut progress, never)?;
        if report.status == Status::Unsolvable && self.finds_faults {
            // Asked at first, `analyze` would also count the optimal routes of a level that has any.
            tell(Standing::from(&report));
            options.objective = Objective::Pushes;
            return Ok(Standing::from(&analyze(level, &options, &mut |_| {}, never)?));
        }
        Ok(Standing::from(&report))
    }
}

impl From<&Report> for Standing {
    fn from(report: &Report) -> Self {
        Self {
            status: format!("{:?}", report.status).to_lowercase(),
            route: report.route.as_ref().map(Route::to_string),
            bound: report.lower_bound,
            states: report.states_expanded,
            cause: report.cause.map(Cause::name),
            squares: report.squares.clone(),
        }
    }
}
