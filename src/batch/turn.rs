//! One turn of a hard level, as the run's own thread sees it: its start, its gains and its end.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::event::Event;
use super::files::Place;
use super::recorder::Room;
use super::run::Run;
use super::standing::{keep, merge};
use super::work::{End, Searched, State, Work};
use crate::clock::Stopwatch;
use crate::{Entry, Limit, Progress, Report, Route, SearchError, Status};

/// Gains are recorded at least this far apart, and once more for each so many moves of the route.
const GAIN_EVERY: Duration = Duration::from_secs(1);
const LONG_ROUTE: usize = 10_000;

/// What a turn may use. It gets one of `disk_parts` of what is left of the disk cap.
#[derive(Clone, Copy)]
pub struct Share {
    pub threads: usize,
    pub memory: u64,
    pub disk_parts: u64,
}

/// What a turn's thread shares with the run's.
#[derive(Default)]
struct Link {
    stop: AtomicBool,
    progress: Mutex<Option<Progress>>,
}

pub struct Turn {
    pub place: Place,
    pub entry: Entry,
    pub share: Share,
    /// Its report follows the turn's route and bound, but keeps the time from before the turn.
    state: State,
    room: Room,
    work: Work,
    link: Arc<Link>,
    began: Stopwatch,
    /// The trend's seconds before the turn.
    spent: f32,
    length: Duration,
    next_gain: Duration,
}

impl Turn {
    /// Also returns the search, for another thread to run.
    pub fn begin(
        run: &mut Run,
        place: Place,
        entry: Entry,
        state: State,
        share: Share,
    ) -> (Self, impl FnOnce() -> Searched + Send + use<>) {
        let (mut options, room) = run.recorder.lend(place, &state.report, share.disk_parts);
        (options.threads, options.memory, options.position) =
            (share.threads, share.memory, entry.position);
        let length = if options.time_limit.is_some() { Duration::MAX } else { state.trend.turn() };
        let work = state.work(run.plan, room, share.disk_parts > 1);
        let (search, link) = (work.search(&entry, &state.report, options), Arc::<Link>::default());
        let shared = link.clone();
        let search = move || {
            let tell = |now| *shared.progress.lock().expect("no thread panics") = Some(now);
            search(&mut |now| tell(now.clone()), &shared.stop)
        };
        let (began, spent, next_gain) = (Stopwatch::start(), state.trend.spent(), Duration::ZERO);
        (
            Self { place, entry, share, state, room, work, link, began, spent, length, next_gain },
            search,
        )
    }

    /// Passes on its progress and its gains. Ends it if the run stops, or if it is over and its place
    /// `is_wanted`.
    pub fn look_after(&mut self, run: &mut Run, is_wanted: bool) {
        let elapsed = self.began.elapsed();
        if run.is_stopping()
            || elapsed >= self.length && (is_wanted || self.work == Work::FirstRoute)
            || self.work == Work::ShorterRoute && self.state.meets_bound()
        {
            self.link.stop.store(true, Ordering::Relaxed);
        }
        let progress = self.link.progress.lock().expect("no thread panics").take();
        let Some(mut now) = progress else { return };
        let (Place { index, file, .. }, entry) = (self.place, &self.entry);
        let State { report, trend, .. } = &mut self.state;
        report.lower_bound = report.lower_bound.max(now.lower_bound);
        (now.lower_bound, now.elapsed) =
            (report.lower_bound, now.elapsed.max(report.elapsed + elapsed));
        if self.work != Work::FirstRoute {
            trend.note(self.spent + elapsed.as_secs_f32(), now.lower_bound, now.best);
        }
        run.tell(Event::Searching { index, file, entry, progress: &now });

        let text = now.route.filter(|_| elapsed >= self.next_gain);
        let route = text.and_then(|text| Route::parse(entry.level.as_ref().ok()?, &text).ok());
        if let Some(route) = route.filter(|route| keep(report, Some(route), report.objective)) {
            self.next_gain = elapsed + GAIN_EVERY * (1 + route.moves() / LONG_ROUTE) as u32;
            let (reason, elapsed) = (Some("the run was killed".to_owned()), now.elapsed);
            let mut report = Report { reason, elapsed, ..report.clone() };
            run.recorder.record(self.place, entry, &report, trend);
            (report.status, report.reason) = (Status::Running, None);
            run.tell(Event::Standing { index, file, entry, report: &report, is_settled: false });
        }
    }

    /// Records what has come of it, and has the level wait.
    pub fn end(mut self, run: &mut Run, result: Searched) {
        let (place, options) = (self.place, &run.plan.options);
        let folder = result.as_ref().ok().and_then(|it| it.work_dir.as_ref());
        let folder = folder.or(self.state.report.work_dir.as_ref()).map(|it| it.as_path());
        let end = End {
            was_cut: self.link.stop.load(Ordering::Relaxed),
            shared_memory: self.share.memory < options.memory,
            disk: run.recorder.take_back(place, folder, self.room),
        };
        let goes_on = match result {
            Ok(later) => {
                self.take_in(later, options.disk.is_some());
                run.recorder.record(place, &self.entry, &self.state.report, &self.state.trend);
                self.state.goes_on(self.work, end, options)
            }
            Err(SearchError::Memory { .. }) if end.shared_memory => {
                self.state.tried.memory_share = true;
                true
            }
            Err(mut error) => {
                if let SearchError::Memory { needed } = &mut error {
                    *needed += run.plan.reserved;
                }
                run.recorder.record_failure(place, &self.entry, &error);
                return run.waiting.fail(place.index, error);
            }
        };
        run.park(place, &self.entry, &self.state, goes_on);
    }

    /// Brings the level's state up to its search's report.
    fn take_in(&mut self, mut later: Report, has_disk_cap: bool) {
        let (State { report, trend, .. }, elapsed) = (&mut self.state, self.began.elapsed());
        match self.work {
            // The proof stands as it did, with another route.
            Work::FirstRoute | Work::ShorterRoute => {
                keep(report, later.route.as_ref(), report.objective);
                report.lower_bound = report.lower_bound.max(later.lower_bound);
                report.elapsed += elapsed;
            }
            // The optimizer's figures are those of one turn, as if it had no folder.
            Work::Optimizing => {
                let work_dir = later.work_dir.take();
                *report = Report { work_dir, ..merge(report, later) };
            }
            Work::ProofInMemory if later.limit == Some(Limit::Memory) => {
                let limit = Some(if has_disk_cap { Limit::Disk } else { Limit::FileSystem });
                let reason = Some("the disk has no room for it, and the memory is full".to_owned());
                *report = merge(report, Report { limit, reason, ..later });
            }
            Work::Proof | Work::ProofInMemory => *report = merge(report, later),
        }
        if self.work != Work::FirstRoute {
            trend.note_report(self.spent + elapsed.as_secs_f32(), report);
        } else {
            report.reason = Some("its proof has had no turn yet".to_owned());
        }
    }
}

/// The search must end before its thread can be joined, also if the run panics.
impl Drop for Turn {
    fn drop(&mut self) {
        self.link.stop.store(true, Ordering::Relaxed);
    }
}
