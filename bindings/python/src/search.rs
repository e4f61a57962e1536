//! The searches for a route, and their reports as the fields of the command's JSON.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use pyo3::prelude::*;
use sokolean::batch::route_to_beat;
use sokolean::system::{machine_memory, parse_duration, parse_size};
use sokolean::{
    Analysis, EASY_MEMORY, Entry, Level, Options, Position, Report, Route, Status, StoredRoute,
    WorkDir,
};

use crate::board::Board;
use crate::wait::{bad_input, exception, wait};

pub const LEAST_MEMORY: u64 = 32 << 20;

#[pyclass(frozen, module = "sokolean._native")]
pub struct Settings(pub Options);

#[pymethods]
impl Settings {
    /// Sizes and durations are text, as the command takes them. `spare` is the address space that the
    /// process has left.
    #[new]
    fn new(
        objective: &str,
        time_limit: Option<&str>,
        memory: Option<&str>,
        threads: Option<NonZeroUsize>,
        spare: u64,
    ) -> PyResult<Self> {
        let (mut options, named) =
            (Options::default(), |name, why| bad_input(format!("{name}: {why}")));
        options.objective = serde_json::from_value(objective.into())
            .map_err(|error| named("objective", error.to_string()))?;
        options.time_limit =
            time_limit.map(parse_duration).transpose().map_err(|why| named("time_limit", why))?;
        options.memory =
            match memory.map(parse_size).transpose().map_err(|why| named("memory", why))? {
                Some(..LEAST_MEMORY) => return Err(named("memory", "the least is 32 MiB".into())),
                Some(bytes) => bytes.min(machine_memory()),
                None => options.memory.min(machine_memory() / 2).max(LEAST_MEMORY),
            }
            .min(spare / 2);
        options.threads = threads.map_or(options.threads, usize::from);
        Ok(Self(options))
    }

    #[getter]
    fn threads(&self) -> usize {
        self.0.threads
    }
}

/// The attributes of a `sokolean.Level` that a search reads.
#[derive(FromPyObject)]
pub struct Task {
    #[pyo3(attribute("_board"))]
    board: Py<Board>,
    position: Option<usize>,
    #[pyo3(attribute("_stored"))]
    stored: Vec<String>,
}

impl Task {
    fn level(&self) -> &Level {
        &self.board.get().0
    }

    /// It begins with the given route, or else with the level's best stored one.
    fn options(&self, settings: &Settings, route: Option<&str>) -> PyResult<Options> {
        let mut options = settings.0.clone();
        options.position = self.position.unwrap_or(1);
        options.route = route.map(|route| solution(self.level(), route)).transpose()?;
        if route.is_none() && !self.stored.is_empty() {
            let mut entry = Entry::from(self.level().clone());
            entry.routes = self.stored.iter().map(|moves| StoredRoute::new(None, moves)).collect();
            options.route = route_to_beat(&entry, &options);
        }
        Ok(options)
    }
}

fn solution(level: &Level, route: &str) -> PyResult<Route> {
    let verdict = sokolean::verify(level, route).map_err(bad_input)?;
    match verdict.reason {
        Some(reason) => Err(bad_input(format!("the route does not solve the level: {reason}"))),
        None => Ok(verdict.route),
    }
}

#[derive(IntoPyObject)]
pub struct Fields {
    level: usize,
    title: Option<String>,
    status: &'static str,
    objective: &'static str,
    route: Option<String>,
    moves: Option<usize>,
    pushes: Option<usize>,
    initial_moves: Option<usize>,
    initial_pushes: Option<usize>,
    lower_bound: Option<u32>,
    reason: Option<String>,
    cause: Option<&'static str>,
    squares: Option<Vec<Position>>,
    states_expanded: u64,
    states_stored: u64,
    peak_disk_bytes: u64,
    seconds: f64,
    work_dir: Option<OsString>,
    forecast_seconds: Option<f64>,
    forecast_disk_bytes: Option<u64>,
}

impl Fields {
    fn new(report: Report, options: &Options) -> Self {
        let given = options.route.as_ref().map(|route| (route.moves(), route.pushes()));
        let (initial_moves, initial_pushes) = report.initial.or(given).unzip();
        let route = report.route.as_ref();
        let forecast = report.forecast.and_then(sokolean::Forecast::foretold);
        Self {
            level: report.position,
            status: match report.status {
                Status::Optimal => "optimal",
                Status::Solved => "solved",
                Status::Unsolvable => "unsolvable",
                _ => "stopped",
            },
            objective: report.objective.name(),
            route: route.map(Route::to_string),
            moves: route.map(Route::moves),
            pushes: route.map(Route::pushes),
            initial_moves,
            initial_pushes,
            lower_bound: report.lower_bound,
            cause: report.cause.map(|cause| cause.name()),
            squares: report.cause.map(|_| report.squares),
            states_expanded: report.states_expanded,
            states_stored: report.states_stored,
            peak_disk_bytes: report.peak_disk_bytes,
            seconds: report.elapsed.as_secs_f64(),
            work_dir: report.work_dir.map(PathBuf::into_os_string),
            forecast_seconds: forecast.map(|it| it.time.as_secs_f64()),
            forecast_disk_bytes: forecast.map(|it| it.disk_bytes),
            title: report.title,
            reason: report.reason,
        }
    }
}

/// What an analysis adds to the fields.
#[derive(IntoPyObject)]
pub struct Findings {
    optimal_routes: Option<u64>,
    unmoved_boxes: Option<Vec<Position>>,
    unused_squares: Option<Vec<Position>>,
    dead_squares: Option<Vec<Position>>,
}

type Answer = (Fields, Option<Findings>);

fn answer(level: &Level, report: Report, options: &Options) -> Answer {
    let findings = options.analyze.then(|| {
        let Analysis { unmoved_boxes, unused_squares, dead_squares, .. } =
            Analysis::new(level, report.route.as_ref());
        Findings {
            optimal_routes: report.optimal_routes,
            unmoved_boxes,
            unused_squares,
            dead_squares,
        }
    });
    (Fields::new(report, options), findings)
}

/// `work_dir` comes with whether it is shared, so that the level gets a folder in it.
#[pyfunction]
pub fn solve(
    py: Python,
    task: Task,
    settings: &Settings,
    route: Option<&str>,
    work_dir: Option<(PathBuf, bool)>,
    analyze: bool,
    progress: Option<Py<PyAny>>,
) -> PyResult<Answer> {
    wait(py, progress, |watch, stop| {
        let mut options = task.options(settings, route)?;
        options.analyze = analyze;
        options.work_dir = match work_dir {
            Some((dir, true)) => WorkDir::Under(dir),
            Some((dir, false)) => WorkDir::At(dir),
            None => WorkDir::None,
        };
        let report = sokolean::solve(task.level(), &options, watch, stop).map_err(exception)?;
        Ok(answer(task.level(), report, &options))
    })?
}

#[pyfunction]
pub fn resume(
    py: Python,
    dir: PathBuf,
    settings: &Settings,
    route: Option<&str>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Board, Answer)> {
    wait(py, progress, |watch, stop| {
        let none = || bad_input(format!("{}: it holds no search of one level", dir.display()));
        let saved = sokolean::status(&dir).map_err(exception)?.ok_or_else(none)?;
        let mut options = settings.0.clone();
        options.route = route.map(|route| solution(&saved.level, route)).transpose()?;
        options.analyze = saved.is_analysis;
        let report = sokolean::resume(&dir, &options, watch, stop).map_err(exception)?;
        let answer = answer(&saved.level, report, &options);
        Ok((Board(saved.level), answer))
    })?
}

#[pyfunction]
pub fn optimize(
    py: Python,
    task: Task,
    settings: &Settings,
    route: Option<&str>,
    progress: Option<Py<PyAny>>,
) -> PyResult<Answer> {
    wait(py, progress, |watch, stop| {
        let options = task.options(settings, route)?;
        let report = sokolean::optimize_routes(
            task.level(),
            options.route.as_slice(),
            &options,
            watch,
            stop,
        );
        Ok(answer(task.level(), report.map_err(exception)?, &options))
    })?
}

/// Tries the levels side by side, and gives `None` for each that needs a search of its own.
#[pyfunction]
pub fn solve_easy(
    py: Python,
    tasks: Vec<Task>,
    settings: &Settings,
) -> PyResult<Vec<Option<Answer>>> {
    let Options { threads, memory, .. } = settings.0;
    let width = threads.min(tasks.len()).min((memory / EASY_MEMORY) as usize);
    wait(py, None, |_, stop| {
        let (next, mut answers) = (AtomicUsize::new(0), Vec::from_iter(tasks.iter().map(|_| None)));
        let attempt = |at: usize| {
            let (task, options) = (&tasks[at], tasks[at].options(settings, None).ok()?);
            let report = sokolean::solve_if_easy(task.level(), &options, stop)?;
            Some((at, answer(task.level(), report, &options)))
        };
        let work = || {
            let claims = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            let claims = claims.take_while(|&at| at < tasks.len() && !stop.load(Relaxed));
            Vec::from_iter(claims.filter_map(attempt))
        };
        thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let others = Vec::from_iter((1..width).map_while(spawn));
            let others = others.into_iter().flat_map(|it| it.join().expect("no search panics"));
            work().into_iter().chain(others).for_each(|(at, answer)| answers[at] = Some(answer));
        });
        answers
    })
}
