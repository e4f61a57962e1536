//! The scheduler: one pass over the levels, in file order.

use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::event::{Event, Outcome, Summary, not_reached};
use super::files::Place;
use super::known::route_to_beat;
use super::plan::Plan;
use super::pool::{Attempt, Pool};
use super::recorder::Recorder;
use crate::{Entry, Limit, Options, Progress, Route, SearchError, Status};

/// Results are written in lots this far apart, since a write for each would cost as much as an
/// easy level.
const FLUSH_EVERY: Duration = Duration::from_millis(100);

pub fn run(
    plan: &Plan,
    mut recorder: Recorder,
    callback: &mut dyn FnMut(Event) -> ControlFlow<()>,
    stop: &AtomicBool,
) -> Summary {
    let (has_left, is_unfinished, error) = (false, false, None);
    let mut run =
        Run { plan, callback, stop, has_left, is_unfinished, flushed: Instant::now(), error };
    let (mut entries, mut places) = (plan.files.entries().fuse(), plan.files.places());
    thread::scope(|scope| {
        let mut pool = Pool::new(scope, plan, stop);
        while !run.has_left {
            // 1. Read ahead, and try each level as an easy one.
            while pool.has_room()
                && let Some((place, entry)) = entries.next()
            {
                let known = run.known(&recorder, place, &entry);
                pool.push(entry, known);
            }
            if pool.is_empty() {
                break;
            }
            // 2. Finish the first level. A hard one gets all the cores and all the memory, and
            // the observer gets the memory at the end of a file, to write that file's results.
            if let Some((entry, attempt)) = pool.pop(FLUSH_EVERY) {
                let place = places.next().expect("each entry has a place");
                if matches!(attempt, Attempt::Hard) || place.ends_file {
                    pool.pause();
                }
                run.finish_level(&mut recorder, place, &entry, attempt);
            }
            // 3. Now and then, write the results so far.
            if run.flushed.elapsed() >= FLUSH_EVERY || recorder.is_full() {
                run.flush(&mut recorder);
            }
        }
    });
    let closed = recorder.close(run.is_unfinished && !run.has_left);
    run.check(&recorder, closed);
    Summary {
        work_dir: recorder.dir(),
        limit: run.error.as_ref().and_then(limit),
        error: run.error,
    }
}

struct Run<'a, 'c> {
    plan: &'a Plan,
    callback: &'c mut dyn FnMut(Event) -> ControlFlow<()>,
    stop: &'a AtomicBool,
    /// Whether the caller wants to be told no more.
    has_left: bool,
    /// Whether a later run may get further with some level.
    is_unfinished: bool,
    flushed: Instant,
    /// Why results can no longer be recorded.
    error: Option<SearchError>,
}

impl Run<'_, '_> {
    /// The outcome of a level that needs no search, or will get none in this run.
    fn known(&self, recorder: &Recorder, place: Place, entry: &Entry) -> Option<Outcome> {
        if let Err(fault) = &entry.level {
            return Some(Outcome::Invalid(fault.reason()));
        }
        let is_stopping = self.stop.load(Ordering::Relaxed);
        let earlier =
            recorder.earlier(place, entry).filter(|it| is_stopping || it.status != Status::Stopped);
        let untouched = || is_stopping.then(|| not_reached(entry, self.plan.options.objective));
        earlier.or_else(untouched).map(Outcome::Report)
    }

    fn finish_level(
        &mut self,
        recorder: &mut Recorder,
        place: Place,
        entry: &Entry,
        attempt: Attempt,
    ) {
        self.tell(Event::Started { file: place.file, entry });
        let known = route_to_beat(entry, &self.plan.options);
        let (outcome, is_new) = match attempt {
            Attempt::Known(outcome) => (outcome, false),
            Attempt::Easy(report) => (Outcome::searched(entry, Ok(report)), true),
            // The run may have been stopped while the level waited.
            Attempt::Hard => match self.known(recorder, place, entry) {
                Some(outcome) => (outcome, false),
                None => (self.search(recorder, place, entry, known.clone()), true),
            },
        };
        if is_new {
            recorder.record(place, entry, &outcome);
        }
        self.is_unfinished |= outcome.is_unfinished();
        self.tell(Event::Finished { file: place.file, entry, outcome, known: known.as_ref() });
    }

    fn search(
        &mut self,
        recorder: &mut Recorder,
        place: Place,
        entry: &Entry,
        route: Option<Route>,
    ) -> Outcome {
        let level = entry.level.as_ref().expect("a faulty level is known");
        let (reserved, stop) = (self.plan.reserved, self.stop);
        self.flush(recorder);
        crate::cpu::trim_heap();
        let result = recorder.search(place, entry.position, |recorder, options| {
            let mut watch = |progress: &Progress| {
                self.flush(recorder);
                self.tell(Event::Searching { file: place.file, entry, progress });
            };
            crate::solve(level, &Options { route, ..options.clone() }, &mut watch, stop)
        });
        crate::cpu::trim_heap();
        let result = result.map_err(|error| match error {
            SearchError::Memory { needed } => SearchError::Memory { needed: needed + reserved },
            other => other,
        });
        Outcome::searched(entry, result)
    }

    fn tell(&mut self, event: Event) {
        if !self.has_left && (self.callback)(event).is_break() {
            self.has_left = true;
            self.stop.store(true, Ordering::Relaxed);
        }
    }

    /// Writes the journal first, so that what the caller prints is not solved again.
    fn flush(&mut self, recorder: &mut Recorder) {
        self.flushed = Instant::now();
        let written = recorder.flush();
        self.check(recorder, written);
        self.tell(Event::Flush);
    }

    /// Easy levels need no disk, so the run goes on without a directory that the caller did not name.
    fn check(&mut self, recorder: &Recorder, written: Result<(), SearchError>) {
        match written {
            Ok(()) => {}
            Err(error) if recorder.is_implicit => self.tell(Event::JournalLost { error }),
            Err(error) => {
                self.error.get_or_insert(error);
                self.stop.store(true, Ordering::Relaxed);
            }
        }
    }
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
