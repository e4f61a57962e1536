//! What a running search and its caller share: the stop flag, the deadline and the progress.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use super::Progress;
use crate::store::StoreError;

/// How often the progress callback is called.
const GLIMPSE: Duration = Duration::from_millis(200);

/// Why a run must end early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// What the quick search or the optimizer may spend.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Work, in states of about a microsecond each. The last round may go a little past it.
    pub states: u64,
    /// Bytes of heap.
    pub memory: usize,
}

pub struct Control<'a> {
    stop: &'a AtomicBool,
    /// Whether the flag has been seen. Work is given up then, so clearing it must change nothing.
    stopped: AtomicBool,
    began: Instant,
    time_limit: Option<Duration>,
    /// The progress, whose `elapsed` is that of earlier runs.
    progress: Mutex<Progress>,
}

impl<'a> Control<'a> {
    pub fn new(stop: &'a AtomicBool, time_limit: Option<Duration>) -> Self {
        Self {
            stop,
            stopped: AtomicBool::new(false),
            began: Instant::now(),
            time_limit,
            progress: Mutex::default(),
        }
    }

    /// Whether to go on. It reads the clock, so ask about once a millisecond.
    pub fn check(&self) -> Result<(), Halt> {
        if self.stop.load(Ordering::Relaxed) || self.stopped.load(Ordering::Relaxed) {
            self.stopped.store(true, Ordering::Relaxed);
            Err(Halt::Asked)
        } else if self.time_limit.is_some_and(|limit| self.began.elapsed() >= limit) {
            Err(Halt::TimeLimit)
        } else {
            Ok(())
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

    /// Runs `work` in a pool of its own, while this thread reports the progress.
    pub fn supervise<R: Send>(
        &self,
        threads: usize,
        callback: &mut dyn FnMut(&Progress),
        work: impl FnOnce() -> R + Send,
    ) -> Result<R, StoreError> {
        let mut result = None;
        let (running, ended) = channel::<()>();
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads.max(1));
        let watch = |pool: &rayon::ThreadPool| {
            pool.in_place_scope(|scope| {
                scope.spawn(|_| {
                    let _running = running;
                    result = Some(work());
                });
                while ended.recv_timeout(GLIMPSE) == Err(RecvTimeoutError::Timeout) {
                    let mut progress = self.progress.lock().expect("no thread panics").clone();
                    progress.elapsed += self.elapsed();
                    callback(&progress);
                }
            });
        };
        builder.build_scoped(rayon::ThreadBuilder::run, watch).map_err(|error| StoreError::Io {
            file: "starting threads".into(),
            cause: std::io::Error::other(error),
        })?;
        Ok(result.expect("the scope ends after its work"))
    }
}
