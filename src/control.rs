//! What a running search and its caller share: the stop flag, the deadline, the progress and the
//! other ranks.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::ranks::{ALONE, Ranks};
use crate::record::report::Progress;
use crate::store::StoreError;

/// How often the progress callback is called.
const GLIMPSE: Duration = Duration::from_millis(200);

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
    /// Set once the flag has been seen, or another rank's halt. Work is given up then, so clearing the
    /// flag must change nothing.
    halted: OnceLock<Halt>,
    /// Whether the work in hand is no longer needed.
    is_called_off: AtomicBool,
    /// A lower bound that was proved while the optimizer may have been running.
    late_bound: AtomicU32,
    ranks: &'a Ranks,
    began: Instant,
    time_limit: Option<Duration>,
    /// The progress, whose `elapsed` is that of earlier runs.
    progress: Mutex<Progress>,
}

impl<'a> Control<'a> {
    pub fn new(stop: &'a AtomicBool, time_limit: Option<Duration>) -> Self {
        Self {
            stop,
            halted: OnceLock::new(),
            is_called_off: AtomicBool::new(false),
            late_bound: AtomicU32::new(0),
            ranks: &ALONE,
            began: Instant::now(),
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
        self.check_halt()?;
        if self.is_called_off.load(Ordering::Relaxed) { Err(Halt::Asked) } else { Ok(()) }
    }

    /// Runs work that may be [called off](Self::call_off). To the work that looks like a halt, so only
    /// a check afterwards tells whether there was one.
    pub fn until_called_off<R>(&self, work: impl FnOnce() -> R) -> R {
        let result = work();
        self.is_called_off.store(false, Ordering::Relaxed);
        result
    }

    /// Ends the work of [`until_called_off`](Self::until_called_off), and not the search.
    pub fn call_off(&self) {
        self.is_called_off.store(true, Ordering::Relaxed);
    }

    /// Tells a running optimizer that no route costs less.
    pub fn raise_late_bound(&self, bound: u32) {
        self.late_bound.fetch_max(bound, Ordering::Relaxed);
    }

    pub fn late_bound(&self) -> u32 {
        self.late_bound.load(Ordering::Relaxed)
    }

    fn check_halt(&self) -> Result<(), Halt> {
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
    fn relay_halt(&self) {
        if let Err(halt) = self.check_halt() {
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

    /// Runs `work` in a pool of its own, while this thread reports the progress and relays halts.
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
                    self.relay_halt();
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
