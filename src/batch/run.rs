//! The scheduler: one pass over the levels, in file order.

use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::event::{Event, Outcome, Summary, not_reached};
use super::files::Place;
use super::pool::{Attempt, Pool};
use super::recorder::{Recorder, WriteFailure};
use super::{Batch, route_to_beat};
use crate::{Entry, Level, Limit, Options, Progress, Route, SearchError, Status};

/// Results are written in lots this far apart, since a write for each would cost as much as an
/// easy level.
const FLUSH_EVERY: Duration = Duration::from_millis(100);

pub fn run(
    batch: &Batch,
    recorder: Recorder,
    callback: &mut dyn FnMut(Event) -> ControlFlow<()>,
    stop: &AtomicBool,
) -> Summary {
    let &Batch { ref files, ref options, reserved, .. } = batch;
    let observer =
        Observer { callback, stop, has_left: false, flushed: Instant::now(), error: None };
    let mut run = Run { options, reserved, stop, recorder, observer, is_unfinished: false };
    let (mut entries, mut places) = (files.entries().fuse(), files.places());
    thread::scope(|scope| {
        let mut pool = Pool::new(scope, batch, stop);
        while !run.observer.has_left {
            // 1. Read ahead, and try each level as an easy one.
            while pool.has_room()
                && let Some((place, entry)) = entries.next()
            {
                let known = run.known(place, &entry);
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
                run.finish_level(place, &entry, attempt);
            }
            // 3. Now and then, write the results so far.
            if run.observer.flushed.elapsed() >= FLUSH_EVERY || run.recorder.is_full() {
                run.observer.flush(&mut run.recorder);
            }
        }
    });
    run.end()
}

struct Run<'a, 'r, 'c> {
    options: &'a Options,
    reserved: u64,
    stop: &'a AtomicBool,
    recorder: Recorder<'r>,
    observer: Observer<'a, 'c>,
    /// Whether a later run may get further with some level.
    is_unfinished: bool,
}

impl Run<'_, '_, '_> {
    fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// The outcome of a level that needs no search, or will get none in this run.
    fn known(&self, place: Place, entry: &Entry) -> Option<Outcome> {
        match &entry.level {
            Err(fault) => Some(Outcome::Invalid(fault.reason())),
            Ok(_) if self.is_stopping() => Some(self.as_it_stands(place, entry)),
            Ok(_) => {
                let earlier = self.recorder.earlier(place, entry);
                earlier.filter(|report| report.status != Status::Stopped).map(Outcome::Report)
            }
        }
    }

    fn as_it_stands(&self, place: Place, entry: &Entry) -> Outcome {
        let earlier = self.recorder.earlier(place, entry);
        Outcome::Report(earlier.unwrap_or_else(|| not_reached(entry, self.options.objective)))
    }

    fn finish_level(&mut self, place: Place, entry: &Entry, attempt: Attempt) {
        self.observer.tell(Event::Started { file: place.file, entry });
        let known = route_to_beat(entry, self.options);
        let (outcome, is_new) = match (attempt, &entry.level) {
            (Attempt::Known(outcome), _) => (outcome, false),
            (Attempt::Easy(report), _) => (Outcome::searched(entry, Ok(report)), true),
            (Attempt::Hard, Ok(level)) if !self.is_stopping() => {
                (self.search(place, entry, level, known.clone()), true)
            }
            (Attempt::Hard, _) => (self.as_it_stands(place, entry), false),
        };
        if is_new {
            self.recorder.record(place, entry, &outcome);
        }
        self.is_unfinished |= outcome.is_unfinished();
        self.observer.tell(Event::Finished {
            file: place.file,
            entry,
            outcome,
            known: known.as_ref(),
        });
    }

    fn search(
        &mut self,
        place: Place,
        entry: &Entry,
        level: &Level,
        route: Option<Route>,
    ) -> Outcome {
        let Self { reserved, stop, recorder, observer, .. } = self;
        observer.flush(recorder);
        crate::cpu::trim_heap();
        let result = recorder.search(place, entry.position, |recorder, options| {
            let mut watch = |progress: &Progress| {
                observer.flush(recorder);
                observer.tell(Event::Searching { file: place.file, entry, progress });
            };
            crate::solve(level, &Options { route, ..options.clone() }, &mut watch, stop)
        });
        crate::cpu::trim_heap();
        let result = result.map_err(|error| match error {
            SearchError::Memory { needed } => SearchError::Memory { needed: needed + *reserved },
            other => other,
        });
        Outcome::searched(entry, result)
    }

    fn end(mut self) -> Summary {
        let closed = self.recorder.close(self.is_unfinished && !self.observer.has_left);
        self.observer.check(closed);
        let error = self.observer.error;
        Summary { work_dir: self.recorder.dir(), limit: error.as_ref().and_then(limit), error }
    }
}

/// The caller's end of a run.
struct Observer<'a, 'c> {
    callback: &'c mut dyn FnMut(Event) -> ControlFlow<()>,
    stop: &'a AtomicBool,
    has_left: bool,
    flushed: Instant,
    /// Why results can no longer be recorded.
    error: Option<SearchError>,
}

impl Observer<'_, '_> {
    fn tell(&mut self, event: Event) {
        if !self.has_left && (self.callback)(event).is_break() {
            self.has_left = true;
            self.stop.store(true, Ordering::Relaxed);
        }
    }

    /// Writes the journal first, so that what the caller prints is not solved again.
    fn flush(&mut self, recorder: &mut Recorder) {
        self.flushed = Instant::now();
        self.check(recorder.flush());
        self.tell(Event::Flush);
    }

    fn check(&mut self, written: Result<(), WriteFailure>) {
        match written {
            Ok(()) => {}
            Err(WriteFailure::Tolerated(error)) => self.tell(Event::JournalLost { error }),
            Err(WriteFailure::Fatal(error)) => {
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
