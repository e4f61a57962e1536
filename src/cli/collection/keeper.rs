//! Keeps a collection's results as they come: when its folder is made, written and dropped.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sokolean::{Entry, Options, Report, SearchError, WorkDir};

use super::Job;
use super::folder::{self, Folder};
use super::journal::{self, Task};
use crate::cli::failure::Failure;
use crate::cli::json::Record;
use crate::cli::terminal;

/// In the default location, a run gets its folder after this long, or with this many bytes of
/// results in hand.
const QUICK: Duration = Duration::from_secs(1);
pub const MOST_PENDING: usize = 512 << 10;
/// What a level's search leaves of `--disk` for each line of the journal.
const LINE_BYTES: u64 = 512;

enum Place {
    Nowhere,
    /// The folder in the default location that the run gets if it lasts.
    Later(PathBuf, Task),
    Open(Folder),
}

pub struct Keeper<'a> {
    job: &'a Job<'a>,
    place: Place,
    /// Whether the user did not ask for this folder, and this run made it.
    is_casual: bool,
    pending: String,
    began: Instant,
    synced: Instant,
    /// The size of the levels' folders. It is kept up only under `--disk`.
    level_bytes: u64,
}

impl<'a> Keeper<'a> {
    /// Finds the place for a `solve`, and takes it if it is named or an earlier run made it.
    pub fn start(job: &'a Job) -> Result<Self, Failure> {
        let Job { source, levels, options, .. } = job;
        let input = folder::fingerprint(source.bytes())
            .map_err(|error| Failure::bad_input(format!("{}: {error}", source.name())))?;
        let task = Task {
            version: journal::VERSION,
            name: source.name().to_owned(),
            levels: levels.to_string(),
            objective: options.objective,
            plain: options.plain,
            input,
            default_location: !matches!(options.work_dir, WorkDir::At(_)),
        };
        let dir = match &options.work_dir {
            WorkDir::At(dir) => dir.clone(),
            WorkDir::Under(root) => root.join(folder_name(&task)),
            _ => return Ok(Self::new(job, Place::Nowhere)),
        };
        if task.default_location && !folder::is_in(&dir) {
            return Ok(Self { is_casual: true, ..Self::new(job, Place::Later(dir, task)) });
        }
        Ok(Self::with(Folder::claim(&dir, &task, source, options.disk)?, job))
    }

    /// Goes on in a folder that is already locked.
    pub fn with(folder: Folder, job: &'a Job) -> Self {
        let measure = |_| folder::level_dirs(folder.dir()).map(|dir| size(&dir)).sum();
        let level_bytes = job.options.disk.map_or(0, measure);
        Self { level_bytes, ..Self::new(job, Place::Open(folder)) }
    }

    fn new(job: &'a Job, place: Place) -> Self {
        let (began, pending) = (Instant::now(), String::new());
        Self { job, place, is_casual: false, pending, began, synced: began, level_bytes: 0 }
    }

    /// The result that an earlier run left for a level.
    pub fn earlier(&self, entry: &Entry) -> Option<Record> {
        self.folder()?.result(entry)
    }

    pub fn note(&mut self, record: &Record) {
        if !matches!(self.place, Place::Nowhere) {
            self.pending += &journal::encode(record);
        }
    }

    pub fn is_full(&self) -> bool {
        self.pending.len() >= MOST_PENDING
    }

    /// Writes the results in hand, unless the run may yet turn out too quick to need a folder.
    pub fn save(&mut self) -> Result<(), Failure> {
        let every = self.job.options.checkpoint_every;
        let is_quick = self.began.elapsed() < QUICK.min(every) && !self.is_full();
        if is_quick && self.folder().is_none() {
            return Ok(());
        }
        self.write(self.synced.elapsed() >= every)
    }

    /// Runs the search of one level in its own folder, with what is left of `--disk`.
    pub fn search(
        &mut self,
        position: usize,
        search: impl FnOnce(&mut Self, &Options) -> Result<Report, SearchError>,
    ) -> Result<Report, SearchError> {
        let mut options = self.job.options.clone();
        options.position = position;
        let Some(dir) = self.folder().and_then(|folder| folder.level_dir(position)) else {
            return search(self, &options);
        };
        options.work_dir = WorkDir::At(dir.clone());
        let Some(cap) = options.disk else { return search(self, &options) };
        let others = self.level_bytes.saturating_sub(size(&dir));
        let for_journal = (LINE_BYTES * self.job.levels.count() as u64).min(cap / 8);
        options.disk = Some(cap.saturating_sub(others + self.own_bytes() + for_journal));
        let result = search(self, &options);
        self.level_bytes = others + size(&dir);
        result
    }

    /// Ends the run, and gives the folder that is left. A casual one stays only if it is `wanted`
    /// for going on, or holds more work than a checkpoint interval.
    pub fn close(mut self, wanted: bool) -> Result<Option<PathBuf>, Failure> {
        if wanted || !self.is_casual || self.began.elapsed() >= self.job.options.checkpoint_every {
            self.write(true)?;
            return Ok(self.dir());
        }
        let dir = self.dir();
        drop(self);
        // A process that has just taken the folder up may keep it.
        let _ = dir.map(|dir| folder::clean(&dir));
        Ok(None)
    }

    pub fn dir(&self) -> Option<PathBuf> {
        self.folder().map(|folder| folder.dir().to_owned())
    }

    fn folder(&self) -> Option<&Folder> {
        if let Place::Open(folder) = &self.place { Some(folder) } else { None }
    }

    fn own_bytes(&self) -> u64 {
        self.folder().map_or(0, Folder::own_bytes) + self.pending.len() as u64
    }

    /// Easy levels need no disk, so a folder that nobody asked for never fails the run.
    fn write(&mut self, sync: bool) -> Result<(), Failure> {
        let written = self.try_write(sync);
        self.pending.clear();
        match written {
            Err(failure) if self.is_casual => {
                let message = failure.message.unwrap_or_default();
                terminal::warn(format_args!("{message}; this run's results are not being kept"));
                self.place = Place::Nowhere;
                Ok(())
            }
            written => written,
        }
    }

    fn try_write(&mut self, sync: bool) -> Result<(), Failure> {
        let cap = self.job.options.disk;
        if let Place::Later(dir, task) = &self.place {
            self.place = Place::Open(Folder::claim(dir, task, self.job.source, cap)?);
        }
        let size = self.own_bytes() + self.level_bytes;
        let Place::Open(folder) = &mut self.place else { return Ok(()) };
        if self.pending.is_empty() && !sync {
            return Ok(());
        }
        // One byte more may go to end a torn line.
        if !self.pending.is_empty() && cap.is_some_and(|cap| size >= cap) {
            let error = io::Error::new(ErrorKind::StorageFull, "it has reached --disk");
            return Err(folder::failed(folder.dir(), &error));
        }
        if sync {
            self.synced = Instant::now();
        }
        folder.append(self.pending.as_bytes(), sync)
    }
}

/// The same file, levels, objective and mode give the same name, wherever the file is.
fn folder_name(task: &Task) -> String {
    let rest = crc32fast::hash(format!("{} {}", task.input.bytes, task.levels).as_bytes());
    let mode = if task.plain { "-plain" } else { "" };
    format!("collection-{:08x}{rest:08x}-{}{mode}", task.input.crc, task.objective.name())
}

/// The bytes of the files in a level's folder.
fn size(dir: &Path) -> u64 {
    let files = fs::read_dir(dir).into_iter().flatten().flatten();
    files.filter_map(|file| file.metadata().ok()).map(|found| found.len()).sum()
}
