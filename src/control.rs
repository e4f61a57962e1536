//! What a running search and its caller share: the stop flag, the deadline, the progress and the
//! other ranks.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::clock::Stopwatch;
use crate::ranks::{ALONE, Ranks};
use crate::report::Progress;
use crate::store::StoreError;

/// Why a run must end early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Halt {
    Asked,
    TimeLimit,
}

impl Halt {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Asked => "interrupted",
            Self::TimeLimit => "the time limit was reached",
        }
    }
}

/// Why the search is not going on.
#[derive(Debug)]
pub enum Break {
    Halted(Halt),
    Failed(StoreError),
    /// A bound has passed a route.
    Contradiction(String),
    /// It was to be tried only if it is easy.
    NotEasy,
}

impl From<Halt> for Break {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}

impl From<StoreError> for Break {
    fn from(error: StoreError) -> Self {
        Self::Failed(error)
    }
}

pub type Flow<T = ()> = Result<T, Break>;

pub struct Control<'a> {
    stop: &'a AtomicBool,
    /// Set once the flag has been seen, or another rank's halt. Work is given up then, so clearing the
    /// flag must change nothing.
    halted: OnceLock<Halt>,
    ranks: &'a Ranks,
    began: Stopwatch,
    time_limit: Option<Duration>,
    /// The progress, whose `elapsed` is that of earlier runs.
    progress: Mutex<Progress>,
}

impl<'a> Control<'a> {
    pub fn new(stop: &'a AtomicBool, time_limit: Option<Duration>) -> Self {
        Self {
            stop,
            halted: OnceLock::new(),
            ranks: &ALONE,
            began: Stopwatch::start(),
            time_limit,
            progress: Mutex::default(),
        }
    }

    /// The same, for one of these ranks.
    #[cfg(any(feature = "mpi", test))]
    pub fn among(self, ranks: &'a Ranks) -> Self {
        Self { ranks, ..self }
    }

    pub fn ranks(&self) -> &'a Ranks {
        self.ranks
    }

    /// Whether to go on. It reads the clock, so ask about once a millisecond. Other ranks may get
    /// another answer for a moment.
    pub fn check(&self) -> Result<(), Halt> {
        if let Some(&halt) = self.halted.get() {
            Err(halt)
        } else if self.stop.load(Ordering::Relaxed) {
            Err(*self.halted.get_or_init(|| Halt::Asked))
        } else if self.time_limit.is_some_and(|limit| self.began.elapsed() >= limit) {
            Err(Halt::TimeLimit)
        } else {
            Ok(())
        }
    }

    /// Tells the other ranks of this one's halt, or takes up theirs, so that long work ends on all.
    pub fn relay_halt(&self) {
        if let Err(halt) = self.check() {
            self.ranks.sound_alarm(halt as u8);
        } else if let Some(alarm) = self.ranks.alarm() {
            let is_late = alarm == Halt::TimeLimit as u8;
            self.halted.get_or_init(|| if is_late { Halt::TimeLimit } else { Halt::Asked });
        }
    }

    /// How long this run has taken.
    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// Changes what the progress callback will be told.
    pub fn publish(&self, change: impl FnOnce(&mut Progress)) {
        change(&mut self.progress.lock().expect("no thread panics"));
    }

    pub fn progress(&self) -> Progress {
        let progress = self.progress.lock().expect("no thread panics").clone();
        Progress { elapsed: progress.elapsed + self.elapsed(), ..progress }
    }
}
