//! The work directory of a collection.
//!
//! ```text
//! sokolean.journal    the task and the results
//! sokolean.input      a copy of the level files, one after another, so that a resume needs no other
//! sokolean.lock       a running process holds a lock on it
//! level-12/           the work directory of a hard level
//! ```

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::event::{Outcome, not_reached};
use super::files::Files;
use super::journal::{self, Journal, damaged};
use super::task::{Limits, Task};
use super::trend::Trend;
use crate::store::checked_file::{self, Checksum};
use crate::store::{self, AT_RESERVE, Disk, Name, RealDisk, Space, lock};
use crate::{Entry, SearchError, Status};

const JOURNAL: &str = "sokolean.journal";
const INPUT: &str = "sokolean.input";
const INPUT_DRAFT: &str = "sokolean.input.new";
const LEVEL: &str = "level-";

/// Whether `dir` is the work directory of a batch, and not of one level.
pub fn is_in(dir: &Path) -> bool {
    dir.join(JOURNAL).exists() || dir.join(INPUT).exists()
}

#[derive(Debug)]
pub(super) struct Directory {
    path: PathBuf,
    task: Task,
    /// That of the copy as it is on disk, which is the task's unless the copy is damaged.
    copied: Option<Checksum>,
    journal: Journal,
    _lock: Option<File>,
}

impl Directory {
    /// Locks `dir` for a run of `task`, and makes it if this is the first. The run may have other
    /// titles and routes than the last had, and its files then replace the copy.
    pub fn claim(
        dir: &Path,
        task: &Task,
        source: &Files,
        cap: Option<u64>,
    ) -> Result<Self, SearchError> {
        let (path, copy) = (dir.join(JOURNAL), dir.join(INPUT));
        let advice = "`resume` goes on with that one, and this one needs another directory";
        let another = || refused(dir, &format!("it belongs to another search: {advice}"));
        let is_new = || fs::metadata(&path).map_or(true, |found| found.len() == 0);
        let (line, needed) = (journal::encode(task), task.input.bytes);
        if is_new() {
            let has_other_copy = checksum(&copy).is_some_and(|it| it != task.input);
            if has_other_copy || crate::status(dir)?.is_some() {
                return Err(another());
            }
            check_room(dir, cap, needed + line.len() as u64)?;
            fs::create_dir_all(dir).map_err(failed(dir))?;
        }
        let lock = lock::acquire(&RealDisk, dir)?;
        if is_new() {
            let write =
                |mut file: File| file.write_all(line.as_bytes()).and_then(|()| store::sync(&file));
            // Half a line would look like damage to the next run.
            let written = File::create(&path).and_then(write);
            written.inspect_err(|_| drop(fs::remove_file(&path))).map_err(failed(&path))?;
        }
        let mut directory = Self::open(dir, Some(lock))?;
        if !directory.holds(task) {
            return Err(another());
        }
        let mut task = task.clone();
        task.default_location = directory.task.default_location;
        let is_whole = directory.copied == Some(directory.task.input);
        if !is_whole {
            let _ = fs::remove_file(&copy);
        }
        // A whole copy has the same boards, so it will do if there is no room for a second.
        let has_room = || check_room(dir, cap, needed + line.len() as u64).is_ok();
        if !is_whole || directory.task.input != task.input && has_room() {
            directory.replace_copy(task, source)?;
        }
        Ok(directory)
    }

    /// The journal tells of the new copy first, and a reader takes the task that fits the copy. So
    /// the directory is whole at every step.
    fn replace_copy(&mut self, task: Task, source: &Files) -> Result<(), SearchError> {
        if self.task.input != task.input {
            self.append(journal::encode(&task).as_bytes(), true)?;
        }
        let (draft, copy) = (self.path.join(INPUT_DRAFT), self.path.join(INPUT));
        let write = |mut file: File| source.copy_to(&mut file).and_then(|_| store::sync(&file));
        let written =
            File::create(&draft).and_then(write).and_then(|()| RealDisk.rename(&draft, &copy));
        written.inspect_err(|_| drop(fs::remove_file(&draft))).map_err(failed(&copy))?;
        (self.copied, self.task) = (Some(task.input), task);
        store::if_supported(RealDisk.sync_names(&self.path)).map_err(failed(&self.path))
    }

    /// Locks `dir` to go on with its run.
    pub fn lock(dir: &Path) -> Result<Self, SearchError> {
        let lock = is_in(dir).then(|| lock::acquire(&RealDisk, dir));
        Self::open(dir, lock.transpose()?)
    }

    /// Reads `dir`. Without its lock, nothing can be added.
    pub fn open(dir: &Path, lock: Option<File>) -> Result<Self, SearchError> {
        let path = dir.join(JOURNAL);
        let file = OpenOptions::new().read(true).append(lock.is_some()).open(&path);
        let file = file.map_err(|error| match error.kind() {
            ErrorKind::NotFound if !is_in(dir) => refused(dir, "it holds no collection"),
            ErrorKind::NotFound => damaged(&path, "it is missing"),
            _ => failed(&path)(error),
        })?;
        let copied = checksum(&dir.join(INPUT));
        let (task, journal) = Journal::read(file, &path, copied)?;
        Ok(Self { path: dir.to_owned(), task, copied, journal, _lock: lock })
    }

    /// The folder of `task` in the default location, which need not exist.
    pub fn find(root: &Path, task: &Task) -> PathBuf {
        // Up to journal version 2, the name came from the files' bytes, which may have changed since.
        let is_older = |dir: &PathBuf| {
            Journal::first_task(&dir.join(JOURNAL))
                .is_some_and(|it| it.boards.is_none() && it.is_like(task))
                && Self::open(dir, None).is_ok_and(|directory| directory.holds(task))
        };
        let named = root.join(task.folder());
        let older = || folders(root, |name| name.starts_with("collection-")).find(is_older);
        (!is_in(&named)).then(older).flatten().unwrap_or(named)
    }

    /// Whether it is the same search: of the same boards, whatever else the files say about them.
    fn holds(&self, task: &Task) -> bool {
        // An older journal has no hash of the boards, and without its copy only the bytes can tell.
        let copy_fits = || match self.levels() {
            Ok(files) => Some(files.boards()) == task.boards,
            Err(_) => self.task.input == task.input,
        };
        self.task.is_like(task) && (self.task.boards == task.boards || copy_fits())
    }

    /// The levels in the copy.
    pub fn levels(&self) -> Result<Files, SearchError> {
        let copy = self.path.join(INPUT);
        if self.copied != Some(self.task.input) {
            return Err(damaged(&copy, "it is missing, or fails its checksum"));
        }
        self.task.open(&copy).map(Files::new).map_err(|error| damaged(&copy, error.reason()))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn task(&self) -> &Task {
        &self.task
    }

    /// The folder of the level with this number, unless the levels work in the default location.
    pub fn level_dir(&self, number: usize) -> Option<PathBuf> {
        (!self.task.default_location).then(|| self.path.join(format!("{LEVEL}{number}")))
    }

    pub fn last_limits(&self) -> Option<Limits> {
        self.journal.limits
    }

    /// The bytes of the journal and the copy.
    pub fn own_bytes(&self) -> u64 {
        self.journal.bytes() + self.task.input.bytes
    }

    /// Whether an earlier run has searched a level.
    pub fn has_tried(&self, number: usize) -> bool {
        self.journal.result(number).is_some_and(|line| line.is_of_a_search())
    }

    /// What the journal has of a level from earlier runs. Its route has been replayed.
    pub fn recorded(&self, number: usize, entry: &Entry) -> (Outcome, Trend) {
        let mut line = self.journal.result(number);
        let trend = line.as_mut().map(|line| std::mem::take(&mut line.trend)).unwrap_or_default();
        let blank = || Outcome::Report(not_reached(entry, self.task.objective));
        let mut outcome = line.and_then(|line| line.outcome(entry)).unwrap_or_else(blank);
        // The directory may have been moved since, and a killed run may not have told of the folder.
        if let Outcome::Report(report) = &mut outcome
            && (report.status == Status::Stopped || report.work_dir.is_some())
        {
            report.work_dir = self.level_dir(number).or(report.work_dir.take());
        }
        (outcome, trend)
    }

    /// Adds lines to the journal, and with `sync` waits until they are on the disk.
    pub fn append(&mut self, lines: &[u8], sync: bool) -> Result<(), SearchError> {
        self.journal.append(lines, sync).map_err(failed(&self.path.join(JOURNAL)))
    }
}

/// Removes the files of the batch in `dir`, damaged or not, and `dir` itself if that empties it.
/// Returns the bytes freed.
pub fn clean(dir: &Path) -> Result<u64, SearchError> {
    if !is_in(dir) {
        return Ok(0);
    }
    // A newer format may have files that this release does not know.
    if let Err(newer @ SearchError::Refused { .. }) = Directory::open(dir, None) {
        return Err(newer);
    }
    let lock = lock::acquire(&RealDisk, dir)?;
    let mut freed = 0;
    for level in level_dirs(dir) {
        freed += crate::clean(&level)?.unwrap_or_default();
    }
    for file in [INPUT_DRAFT, INPUT, JOURNAL, &Name::Lock.text()].map(|name| dir.join(name)) {
        let Ok(found) = fs::symlink_metadata(&file) else { continue };
        fs::remove_file(&file).map_err(failed(&file))?;
        freed += found.len();
    }
    // On NFS a removed file stays in its directory until it is closed.
    drop(lock);
    // This fails if other files are left, and they must stay.
    let _ = fs::remove_dir(dir);
    Ok(freed)
}

fn checksum(file: &Path) -> Option<Checksum> {
    checked_file::open(file, 64 << 10).ok().map(|(_, checksum)| checksum)
}

/// The levels' folders in `dir`.
pub(super) fn level_dirs(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folders(dir, |name| name.strip_prefix(LEVEL).is_some_and(|n| n.parse::<usize>().is_ok()))
}

fn folders(dir: &Path, is_wanted: fn(&str) -> bool) -> impl Iterator<Item = PathBuf> + use<> {
    let found = fs::read_dir(dir).into_iter().flatten().flatten();
    found
        .filter(move |found| found.file_name().to_str().is_some_and(is_wanted))
        .filter(|found| found.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|found| found.path())
}

/// The bytes of sokolean's files in `dir` and in the folders that it makes there.
pub(super) fn size(dir: &Path) -> u64 {
    let own = |found: fs::DirEntry| {
        let (name, data) = (found.file_name().into_string().ok()?, found.metadata().ok()?);
        let is_own = name.starts_with("sokolean") || data.is_dir() && name.starts_with(LEVEL);
        is_own.then(|| if data.is_dir() { size(&found.path()) } else { data.len() })
    };
    fs::read_dir(dir).into_iter().flatten().flatten().filter_map(own).sum()
}

/// The same for all the searches in the default location.
pub(super) fn size_of_all(root: &Path) -> u64 {
    folders(root, |_| true).map(|dir| size(&dir)).sum()
}

/// Refuses so many more bytes in `dir` if they would pass the cap, or without one enter the reserve.
fn check_room(dir: &Path, cap: Option<u64>, bytes: u64) -> Result<(), SearchError> {
    let held = size(dir);
    match (cap, Space::at(dir)) {
        (Some(cap), _) if held + bytes > cap => Err(over_cap(dir)),
        (None, Some(space)) if bytes > space.above(space.reserve(held)) => {
            Err(failed(dir)(io::Error::new(ErrorKind::QuotaExceeded, AT_RESERVE)))
        }
        _ => Ok(()),
    }
}

/// The error for a write that would pass the cap on the directory.
pub(super) fn over_cap(dir: &Path) -> SearchError {
    let reason = "the work directory would pass its size limit";
    failed(dir)(io::Error::new(ErrorKind::StorageFull, reason))
}

pub(super) fn failed(file: &Path) -> impl FnOnce(io::Error) -> SearchError {
    move |cause| SearchError::Io { file: file.to_owned(), cause }
}

fn refused(dir: &Path, reason: &str) -> SearchError {
    SearchError::Refused { dir: dir.to_owned(), reason: reason.to_owned() }
}
