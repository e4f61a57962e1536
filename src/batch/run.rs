//! A run: a pass over the levels that settles the easy ones, then the rounds, and the results in order.

use std::io::{self, ErrorKind};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use super::event::{Event, Outcome, Summary, not_reached};
use super::files::{Cursor, Place};
use super::known::{refuse_too_long, users_best};
use super::plan::Plan;
use super::pool::Pool;
use super::recorder::Recorder;
use super::standing::{give, is_open, to_optimize, with_folder};
use super::trend::Trend;
use super::waiting::Waiting;
use super::work::{State, Tried};
use super::{directory, rounds};
use crate::clock::Stopwatch;
use crate::{Entry, Limit, Report, SearchError};

/// Results are written in lots this far apart, since a write for each would cost as much as an
/// easy level.
const FLUSH_EVERY: Duration = Duration::from_millis(100);

pub fn run(
    plan: &Plan,
    recorder: Recorder,
    callback: &mut dyn FnMut(Event) -> ControlFlow<()>,
    stop: &AtomicBool,
) -> Summary {
    let mut run = Run {
        plan,
        recorder,
        waiting: Waiting::new(plan.files.level_count(), plan.buffer / 2),
        to_tell: Cursor::new(&plan.files),
        callback,
        stop,
        has_left: false,
        is_unfinished: false,
        flushed: Stopwatch::start(),
        error: None,
    };
    run.take_up_all();
    rounds::play(&mut run);
    run.tell_waiting(true);
    let closed = run.recorder.close(run.is_unfinished && !run.has_left);
    run.check(closed);
    let limit = run.error.as_ref().and_then(limit);
    Summary { work_dir: run.recorder.dir(), limit, error: run.error }
}

pub struct Run<'a> {
    pub plan: &'a Plan,
    pub recorder: Recorder<'a>,
    pub waiting: Waiting,
    to_tell: Cursor<'a>,
    callback: &'a mut dyn FnMut(Event) -> ControlFlow<()>,
    stop: &'a AtomicBool,
    /// Whether the caller wants to be told no more.
    has_left: bool,
    /// Whether a later run may get further with some level.
    is_unfinished: bool,
    flushed: Stopwatch,
    /// Why results can no longer be recorded.
    error: Option<SearchError>,
}

impl Run<'_> {
    pub fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Tries each new level as an easy one, side by side.
    fn take_up_all(&mut self) {
        let (plan, stop) = (self.plan, self.stop);
        let (mut entries, mut places) = (plan.files.entries().fuse(), plan.files.places());
        thread::scope(|scope| {
            let mut pool = Pool::new(scope, plan, stop);
            while !self.has_left {
                while pool.has_room()
                    && let Some((place, entry)) = entries.next()
                {
                    let is_new = !self.is_stopping() && !self.recorder.has_tried(place);
                    pool.push(entry, is_new);
                }
                if pool.is_empty() {
                    break;
                }
                if let Some((entry, easy)) = pool.pop(FLUSH_EVERY) {
                    let place = places.next().expect("each entry has a place");
                    // The observer gets the memory at the end of a file, to write that file's results.
                    if place.ends_file {
                        pool.pause();
                    }
                    self.take_up(place, &entry, easy);
                }
                self.flush_if_due();
            }
        });
    }

    /// Tells a level's result, or has it wait.
    fn take_up(&mut self, place: Place, entry: &Entry, easy: Option<Report>) {
        self.tell(Event::Started { file: place.file, entry });
        let state = entry.level.is_ok().then(|| self.state(place, entry, easy));
        let is_open = matches!(&state, Some(Ok(it)) if is_open(&it.report));
        if !is_open && self.waiting.is_empty() {
            let outcome =
                state.map(|it| it.map_or_else(Outcome::Failed, |it| Outcome::Report(it.report)));
            return self.finish(place, entry, outcome);
        }
        self.waiting.push(place.index);
        match state {
            Some(Ok(state)) => self.park(place, entry, &state, is_open),
            Some(Err(error)) => self.waiting.fail(place.index, error),
            None => {}
        }
    }

    /// How a level stands at the start of this run. What is new of that goes to the journal.
    fn state(
        &mut self,
        place: Place,
        entry: &Entry,
        easy: Option<Report>,
    ) -> Result<State, SearchError> {
        let (Plan { options, is_optimizing, .. }, tried) = (self.plan, Tried::default());
        if let Some(easy) = easy {
            let report = Report { position: entry.position, title: entry.title.clone(), ..easy };
            self.recorder.record(place, entry, &report, &Trend::default());
            return Ok(State { report, trend: Trend::default(), tried });
        }
        let (report, mut trend) = self.recorder.earlier(place, entry);
        let mut report = with_folder(entry, report)?;
        if *is_optimizing {
            refuse_too_long(self.plan, entry)?;
            (report, trend) = (to_optimize(entry, report, options.objective), Trend::default());
        }
        if give(&mut report, users_best(self.plan, entry).as_ref()) {
            // If the search cannot take the route now, its next turn brings it.
            let folder = report.work_dir.as_deref().filter(|_| is_open(&report));
            let _ = folder.zip(report.route.as_ref()).map(|(dir, route)| crate::offer(dir, route));
            self.recorder.record(place, entry, &report, &trend);
        }
        // A search of an earlier release, or one that was killed, may have got further than its trend.
        if report.work_dir.is_some() {
            trend.note_report(trend.spent(), &report);
        }
        Ok(State { report, trend, tried })
    }

    /// Has a level wait, for another turn if it `is_open`.
    pub fn park(&mut self, place: Place, entry: &Entry, state: &State, is_open: bool) {
        if let Err(error) =
            self.waiting.set(place.index, state, is_open.then(|| state.round(self.plan)))
        {
            self.give_up(temporary(error));
        }
        let (Place { index, file, .. }, report) = (place, &state.report);
        self.tell(Event::Standing { index, file, entry, report, is_settled: !is_open });
    }

    /// Tells the results that no longer wait for any before them, or all if the run `is_over`.
    pub fn tell_waiting(&mut self, is_over: bool) {
        while let Some(index) = self.waiting.pop(is_over).filter(|_| !self.has_left) {
            let (place, entry) = self.to_tell.get(index);
            let outcome = self.waiting.outcome(index, &entry);
            self.finish(place, &entry, outcome);
            self.flush_if_due();
        }
    }

    fn finish(&mut self, place: Place, entry: &Entry, outcome: Option<Outcome>) {
        let outcome = outcome.unwrap_or_else(|| match &entry.level {
            Err(fault) => Outcome::Invalid(fault.reason()),
            Ok(_) => Outcome::Report(not_reached(entry, self.plan.options.objective)),
        });
        self.is_unfinished |= outcome.is_unfinished();
        let known = users_best(self.plan, entry);
        self.tell(Event::Finished { file: place.file, entry, outcome, known: known.as_ref() });
    }

    pub fn tell(&mut self, event: Event) {
        if !self.has_left && (self.callback)(event).is_break() {
            self.has_left = true;
            self.stop.store(true, Ordering::Relaxed);
        }
    }

    /// Writes the journal first, so that what the caller prints is not solved again.
    pub fn flush_if_due(&mut self) {
        if self.flushed.elapsed() >= FLUSH_EVERY || self.recorder.is_full() {
            let written = self.recorder.flush();
            self.check(written);
            self.tell(Event::Flush);
            self.flushed = Stopwatch::start();
        }
    }

    /// Easy levels need no disk, so the run goes on without a directory that the caller did not name.
    fn check(&mut self, written: Result<(), SearchError>) {
        match written {
            Ok(()) => {}
            Err(error) if self.recorder.is_implicit => self.tell(Event::JournalLost { error }),
            Err(error) => self.give_up(error),
        }
    }

    fn give_up(&mut self, error: SearchError) {
        self.error.get_or_insert(error);
        self.stop.store(true, Ordering::Relaxed);
    }
}

/// The failure of the file in which levels wait.
pub fn temporary(error: io::Error) -> SearchError {
    directory::failed(&std::env::temp_dir())(error)
}

/// The limit that a failed write has met.
fn limit(error: &SearchError) -> Option<Limit> {
    let SearchError::Io { cause, .. } = error else { return None };
    match (cause.kind(), cause.raw_os_error()) {
        (ErrorKind::StorageFull, None) => Some(Limit::Disk),
        (ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge, _) => {
            Some(Limit::FileSystem)
        }
        _ => None,
    }
}
