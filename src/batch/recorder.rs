//! Records a run's results as they come: when its directory is made, written and removed.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::directory::{self, Directory, size};
use super::event::Outcome;
use super::files::Place;
use super::journal;
use super::line::Line;
use super::plan::Plan;
use super::task::{Limits, Task};
use crate::store::Space;
use crate::{Entry, Options, Report, SearchError, WorkDir};

/// In the default location, a run gets its directory after this long, or when its buffer is full.
const QUICK: Duration = Duration::from_secs(1);

/// What a level's search leaves of the disk cap for each line of the journal.
const LINE_BYTES: u64 = 512;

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
    began: Instant,
    synced: Instant,
    /// The size of the levels' folders. It is kept up only under a disk cap.
    level_bytes: u64,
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
            limits: (last_limits != Some(limits)).then_some(limits),
            began: Instant::now(),
            synced: Instant::now(),
            level_bytes,
            reserve,
        })
    }

    fn record_limits(&mut self) {
        if let Some(limits) = self.limits.take().filter(|_| !matches!(self.home, Home::Nowhere)) {
            self.pending += &journal::encode(&limits);
        }
    }

    /// The report that an earlier run left for a level.
    pub fn earlier(&self, place: Place, entry: &Entry) -> Option<Report> {
        let Outcome::Report(report) = self.directory()?.outcome(place.number, entry)? else {
            return None;
        };
        Some(report)
    }

    /// Queues what a search gave for the journal.
    pub fn record(&mut self, place: Place, entry: &Entry, outcome: &Outcome) {
        self.record_limits();
        if !matches!(self.home, Home::Nowhere)
            && let Some(line) = Line::new(place.number, entry, self.plan.options.objective, outcome)
        {
            self.pending += &journal::encode(&line);
        }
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

    /// Runs the search of one level in its own folder, with what is left of the disk cap.
    pub fn search<R>(
        &mut self,
        place: Place,
        position: usize,
        search: impl FnOnce(&mut Self, &Options) -> R,
    ) -> R {
        self.record_limits();
        let mut options =
            Options { position, disk_reserve: self.reserve, ..self.plan.options.clone() };
        let Some(dir) = self.directory().and_then(|directory| directory.level_dir(place.number))
        else {
            return search(self, &options);
        };
        options.work_dir = WorkDir::At(dir.clone());
        let Some(cap) = options.disk else { return search(self, &options) };
        let others = self.level_bytes.saturating_sub(size(&dir));
        let for_journal = (LINE_BYTES * self.plan.files.level_count() as u64).min(cap / 8);
        options.disk = Some(cap.saturating_sub(others + self.own_bytes() + for_journal));
        let result = search(self, &options);
        self.level_bytes = others + size(&dir);
        result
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
        let size = self.own_bytes() + self.level_bytes;
        let Home::Open(directory) = &mut self.home else { return Ok(()) };
        if self.pending.is_empty() && !sync {
            return Ok(());
        }
        // One byte more may go to end a torn line.
        if !self.pending.is_empty() && cap.is_some_and(|cap| size >= cap) {
            return Err(directory::over_cap(directory.path()));
        }
        if sync {
            self.synced = Instant::now();
        }
        directory.append(self.pending.as_bytes(), sync)
    }
}
