//! Asks the solver for a way on, in the background.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::Duration;

use sokolean::{Game, Level, Objective, Route, Status, WorkDir};

use crate::cli::args::settings;

/// The shortest route if it comes at once, and else any.
const ATTEMPTS: [(Objective, Duration); 2] =
    [(Objective::Moves, Duration::from_secs(2)), (Objective::Any, Duration::from_secs(30))];

pub enum Hint {
    Route {
        route: Route,
        shortest: bool,
    },
    /// It is proved that the position cannot be solved.
    Lost,
    /// There is no answer, for this reason.
    Unknown(String),
}

/// A search in progress. Dropping it stops the search.
pub struct HintSearch {
    answer: Receiver<Hint>,
    stop: Arc<AtomicBool>,
}

impl HintSearch {
    pub fn start(game: &Game) -> Self {
        let (level, stop) = (game.to_level(), Arc::new(AtomicBool::new(false)));
        let (sender, answer) = mpsc::channel();
        let flag = Arc::clone(&stop);
        thread::spawn(move || sender.send(think(&level, &flag)));
        Self { answer, stop }
    }

    /// The hint, once it is ready. Never waits.
    pub fn poll(&self) -> Option<Hint> {
        match self.answer.try_recv() {
            Ok(hint) => Some(hint),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Hint::Unknown("the solver failed".into())),
        }
    }
}

impl Drop for HintSearch {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

fn think(level: &Level, stop: &AtomicBool) -> Hint {
    let mut options = settings::default_options();
    // A hint is not worth a checkpoint.
    options.work_dir = WorkDir::None;
    let mut reason = String::from("the solver found no route in time");
    for (objective, time) in ATTEMPTS {
        (options.objective, options.time_limit) = (objective, Some(time));
        match sokolean::solve(level, &options, &mut |_| {}, stop) {
            Ok(report) if report.status == Status::Unsolvable => return Hint::Lost,
            Ok(report) => {
                if let Some(route) = report.route {
                    return Hint::Route { route, shortest: report.status == Status::Optimal };
                }
            }
            Err(error) => reason = error.to_string(),
        }
        if stop.load(Ordering::Relaxed) {
            break;
        }
    }
    Hint::Unknown(reason)
}
