//! Records a run's results as they come: when its directory is made, written and removed, and how its
//! levels share the disk.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::directory::{self, Directory, size};
use super::event::{Outcome, not_reached};
use super::files::Place;
use super::journal;
use super::line::Line;
use super::plan::Plan;
use super::standing::{is_open, keep};
use super::task::{Limits, Task};
use super::trend::Trend;
use crate::clock::Stopwatch;
use crate::store::Space;
use crate::{Entry, Objective, Options, Report, SearchError, Status, WorkDir};

/// In the default location, a run gets its directory after this long, or when its buffer is full.
const QUICK: Duration = Duration::from_secs(1);

/// What the searches leave of the disk cap for each level's lines of the journal, up to this share of it.
const LINE_BYTES: u64 = 64 << 10;
const JOURNAL_SHARE: u64 = 8;

/// The disk that a level has for one turn.
#[derive(Clone, Copy)]
pub struct Room {
    /// The size of its folder before the turn, and the size that this may reach.
    held: u64,
    pub granted: u64,
    /// What the folder could reach if no other grew.
    pub most: u64,
    /// Whether the levels have used most of what they have together.
    pub is_short: bool,
}

enum Home {
    Nowhere,
    /// The directory in the default location that the run gets if it lasts.
    Later(PathBuf, Task),
    Open(Directory),
}

pub struct Recorder<'a> {
    plan: &'a Plan,
    home: Home,
    /// Whether the caller did not name the directory, and this run makes it.
    pub is_implicit: bool,
    pending: String,
    /// This run's, until it has done work that is worth noting them for.
    limits: Option<Limits>,
    began: Stopwatch,
    synced: Stopwatch,
    /// The size of the levels' folders, and what those that have their turn may add under the disk cap.
    level_bytes: u64,
    lent: u64,
    /// What all levels leave free on the file system. Each by itself would take half of the rest.
    reserve: u64,
}

impl<'a> Recorder<'a> {
    /// Goes on in a directory that is already locked. Without one it finds the place for the run, and
    /// locks that if it is named or an earlier run made it.
    pub fn start(plan: &'a Plan, directory: Option<Directory>) -> Result<Self, SearchError> {
        let Plan { files, options, reserved, .. } = plan;
        let home = match (directory, &options.work_dir) {
            (Some(directory), _) => Home::Open(directory),
            (None, WorkDir::None) => Home::Nowhere,
            (None, WorkDir::At(place) | WorkDir::Under(place)) => {
                let name = Path::new(files.selections()[0].collection().name());
                let task = Task::new(files, options).map_err(directory::failed(name))?;
                let dir = if task.default_location {
                    Directory::find(place, &task)
                } else {
                    place.clone()
                };
                if task.default_location && !directory::is_in(&dir) {
                    Home::Later(dir, task)
                } else {
                    Home::Open(Directory::claim(&dir, &task, files, options.disk)?)
                }
            }
        };
        let reserve = |dir: &Path, held| Space::at(dir).map_or(0, |space| space.reserve(held));
        let (level_bytes, reserve, last_limits) = match &home {
            Home::Nowhere => (0, 0, None),
            Home::Later(dir, _) => (0, reserve(dir, 0), None),
            Home::Open(open) => {
                let level_bytes = directory::level_dirs(open.path()).map(|dir| size(&dir)).sum();
                let reserve = match &options.work_dir {
                    WorkDir::Under(root) if open.task().default_location => {
                        reserve(root, directory::size_of_all(root))
                    }
                    _ => reserve(open.path(), level_bytes + open.own_bytes()),
                };
                (level_bytes, reserve, open.last_limits())
            }
        };
        let limits = Limits {
            memory: options.memory + reserved,
            disk: options.disk,
            threads: options.threads,
        };
        Ok(Self {
            plan,
            is_implicit: matches!(home, Home::Later(..)),
            home,
            pending: String::new(),
            limits: (last_limits != Some(limits) && !plan.is_optimizing).then_some(limits),
            began: Stopwatch::start(),
            synced: Stopwatch::start(),
            level_bytes,
            lent: 0,
            reserve,
        })
    }

    /// Whether an earlier run has searched a level.
    pub fn has_tried(&self, place: Place) -> bool {
        self.directory().is_some_and(|directory| directory.has_tried(place.number))
    }

    /// What the journal has of a level. One that an earlier run found past a limit may be within this one's.
    pub fn earlier(&self, place: Place, entry: &Entry) -> (Report, Trend) {
        let objective =
            self.directory().map_or(self.plan.options.objective, |it| it.task().objective);
        match self.directory().map(|directory| directory.recorded(place.number, entry)) {
            Some((Outcome::Report(report), trend)) => (report, trend),
            _ => (not_reached(entry, objective), Trend::default()),
        }
    }

    /// Whether levels with the same board have the same folder, which only one can hold at a time.
    pub fn goes_by_board(&self) -> bool {
        self.directory().is_none_or(|directory| directory.task().default_location)
    }

    /// Queues how a level stands for the journal. Under a disk cap that is nearly reached, the room is
    /// kept for final results.
    pub fn record(&mut self, place: Place, entry: &Entry, report: &Report, trend: &Trend) {
        let of_search = self.of_search(place, entry, report);
        let (report, trend) = of_search.as_ref().map_or((report, trend), |it| (&it.0, &it.1));
        let used = self.own_bytes() + self.shared_bytes() + self.for_journal() / 2;
        let has_room = !is_open(report) || self.plan.options.disk.is_none_or(|cap| used < cap);
        if has_room && !matches!(self.home, Home::Nowhere) {
            self.queue(&Line::new(place.number, report, trend));
        }
    }

    /// The journal tells of searches. Of what the optimizer has found, a search takes only the route,
    /// unless that is the very proof which it seeks.
    fn of_search(&self, place: Place, entry: &Entry, found: &Report) -> Option<(Report, Trend)> {
        let task = self.directory().filter(|_| self.plan.is_optimizing)?.task();
        let is_proof = matches!(found.status, Status::Optimal | Status::Unsolvable);
        if is_proof && task.objective == found.objective && !task.plain && !task.analyze {
            return None;
        }
        let (mut search, trend) = self.earlier(place, entry);
        let objective =
            if task.objective == Objective::Any { found.objective } else { task.objective };
        keep(&mut search, found.route.as_ref(), objective);
        Some((Report { initial: found.initial, ..search }, trend))
    }

    pub fn record_failure(&mut self, place: Place, entry: &Entry, error: &SearchError) {
        let line = Line::of_failure(place.number, entry, self.plan.options.objective, error);
        if let Some(line) = line.filter(|_| !self.plan.is_optimizing) {
            self.queue(&line);
        }
    }

    fn queue(&mut self, line: &Line) {
        self.record_limits();
        self.pending += &journal::encode(line);
    }

    fn record_limits(&mut self) {
        self.pending.extend(self.limits.take().map(|limits| journal::encode(&limits)));
    }

    pub fn is_full(&self) -> bool {
        self.pending.len() >= self.plan.buffer
    }

    /// Writes the results in hand, unless the run may yet turn out too quick to need a directory.
    pub fn flush(&mut self) -> Result<(), SearchError> {
        let every = self.plan.options.checkpoint_every;
        let is_quick = self.began.elapsed() < QUICK.min(every) && !self.is_full();
        if is_quick && self.directory().is_none() {
            return Ok(());
        }
        self.write(self.synced.elapsed() >= every)
    }

    /// The options of a level's turn, in its own folder and with one of so many `parts` of the disk cap
    /// that is left. [Take the room back](Self::take_back) after the turn.
    pub fn lend(&mut self, place: Place, report: &Report, parts: u64) -> (Options, Room) {
        self.record_limits();
        let mut options = Options { disk_reserve: self.reserve, ..self.plan.options.clone() };
        let own = self.directory().and_then(|directory| directory.level_dir(place.number));
        let held = own.as_ref().or(report.work_dir.as_ref()).map_or(0, |dir| size(dir));
        let free = self.free(held);
        let is_shared = own.is_some() && options.disk.is_some();
        let granted = held.saturating_add(if is_shared { free / parts } else { free });
        if is_shared {
            (options.disk, self.lent) = (Some(granted), self.lent + granted - held);
        }
        options.work_dir = own.map_or(options.work_dir, WorkDir::At);
        let is_short = free.saturating_add(self.lent) < self.level_bytes / 3;
        (options, Room { held, granted, most: held.saturating_add(free), is_short })
    }

    /// Returns the size that the level's folder could reach now, within its last grant.
    pub fn take_back(&mut self, place: Place, folder: Option<&Path>, room: Room) -> u64 {
        let own = self.directory().and_then(|directory| directory.level_dir(place.number));
        if own.is_some() && self.plan.options.disk.is_some() {
            self.lent -= room.granted - room.held;
        }
        let held = own.as_deref().or(folder).map_or(0, size);
        self.level_bytes = self.level_bytes.saturating_sub(room.held) + held;
        room.granted.min(held.saturating_add(self.free(held)))
    }

    /// What a level whose folder has `held` bytes could add. In the default location, the cap is for each.
    fn free(&self, held: u64) -> u64 {
        let shared = self.directory().filter(|it| !it.task().default_location).map(Directory::path);
        let root = match &self.plan.options.work_dir {
            WorkDir::Under(root) => Some(shared.unwrap_or(root)),
            _ => shared,
        };
        match self.plan.options.disk {
            Some(cap) if shared.is_some() => {
                cap.saturating_sub(self.own_bytes() + self.shared_bytes() + self.for_journal())
            }
            Some(cap) => cap.saturating_sub(held),
            None => root.and_then(Space::at).map_or(u64::MAX, |space| space.above(self.reserve)),
        }
    }

    /// What the levels' folders take of the disk cap.
    fn shared_bytes(&self) -> u64 {
        let is_shared = self.directory().is_some_and(|it| !it.task().default_location);
        if is_shared { self.level_bytes + self.lent } else { 0 }
    }

    fn for_journal(&self) -> u64 {
        let most = LINE_BYTES * self.plan.files.level_count() as u64;
        self.plan.options.disk.map_or(0, |cap| most.min(cap / JOURNAL_SHARE))
    }

    /// Ends the run. An implicit directory stays only if it is `wanted` for going on, or holds more
    /// work than a checkpoint interval.
    pub fn close(&mut self, wanted: bool) -> Result<(), SearchError> {
        if wanted || !self.is_implicit || self.began.elapsed() >= self.plan.options.checkpoint_every
        {
            return self.write(true);
        }
        let dir = self.dir();
        self.home = Home::Nowhere;
        // A process that has just taken the directory up may keep it.
        let _ = dir.map(|dir| directory::clean(&dir));
        Ok(())
    }

    pub fn dir(&self) -> Option<PathBuf> {
        self.directory().map(|directory| directory.path().to_owned())
    }

    fn directory(&self) -> Option<&Directory> {
        if let Home::Open(directory) = &self.home { Some(directory) } else { None }
    }

    fn own_bytes(&self) -> u64 {
        self.directory().map_or(0, Directory::own_bytes) + self.pending.len() as u64
    }

    fn write(&mut self, sync: bool) -> Result<(), SearchError> {
        let written = self.try_write(sync);
        self.pending.clear();
        if written.is_err() && self.is_implicit {
            self.home = Home::Nowhere;
        }
        written
    }

    fn try_write(&mut self, sync: bool) -> Result<(), SearchError> {
        let cap = self.plan.options.disk;
        if let Home::Later(dir, task) = &self.home {
            self.home = Home::Open(Directory::claim(dir, task, &self.plan.files, cap)?);
        }
        let size = self.own_bytes() + self.shared_bytes();
        let Home::Open(directory) = &mut self.home else { return Ok(()) };
        if self.pending.is_empty() && !sync {
            return Ok(());
        }
        // One byte more may go to end a torn line.
        if !self.pending.is_empty() && cap.is_some_and(|cap| size >= cap) {
            return Err(directory::over_cap(directory.path()));
        }
        if sync {
            self.synced = Stopwatch::start();
        }
        directory.append(self.pending.as_bytes(), sync)
    }
}
