//! The work directory of a collection.
//!
//! ```text
//! sokolean.journal    the task and the results; a running process holds a lock on it
//! sokolean.input      a copy of the level files, one after another, so that a resume needs no other
//! level-12/           the work directory of a hard level
//! ```

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Outcome;
use super::files::Files;
use super::journal::{self, Journal, damaged};
use super::lock::{is_held, try_lock};
use super::task::{Fingerprint, Limits, Part, Task};
use crate::store::sync;
use crate::{Collection, Entry, ReadError, SearchError, Selection};

const JOURNAL: &str = "sokolean.journal";
const INPUT: &str = "sokolean.input";
const LEVEL: &str = "level-";
const CHUNK: u64 = 64 << 10;

/// Whether `dir` is the work directory of a batch, and not of one level.
pub fn is_in(dir: &Path) -> bool {
    dir.join(JOURNAL).exists() || dir.join(INPUT).exists()
}

#[derive(Debug)]
pub(super) struct Directory {
    path: PathBuf,
    task: Task,
    journal: Journal,
}

impl Directory {
    /// Locks `dir` for a run of `task`, and makes it if this is the first.
    pub fn claim(
        dir: &Path,
        task: &Task,
        source: &Files,
        cap: Option<u64>,
    ) -> Result<Self, SearchError> {
        let (path, copy) = (dir.join(JOURNAL), dir.join(INPUT));
        let another =
            || refused(dir, "it belongs to another search: choose another, or `clean` it");
        let is_copied = || File::open(&copy).and_then(|copy| same_bytes(copy, source.bytes()));
        let first_line = journal::encode(task);
        if fs::metadata(&path).map_or(true, |found| found.len() == 0) {
            if is_copied().is_ok_and(|same| !same) || crate::status(dir)?.is_some() {
                return Err(another());
            }
            if cap.is_some_and(|cap| cap < task.input.bytes + first_line.len() as u64) {
                return Err(over_cap(dir));
            }
            fs::create_dir_all(dir).map_err(failed(dir))?;
        }

        let opened = OpenOptions::new().read(true).append(true).create(true).open(&path);
        let mut file = opened.map_err(failed(&path))?;
        lock(&file, dir)?;
        if file.metadata().is_ok_and(|found| found.len() == 0) {
            let written = file.write_all(first_line.as_bytes()).and_then(|()| sync(&file));
            // Half a line would look like damage to the next run.
            written.inspect_err(|_| drop(fs::remove_file(&path))).map_err(failed(&path))?;
        }
        let (stored, journal) = Journal::read(file, &path)?;
        if !stored.is_same(task) {
            return Err(another());
        }
        if !is_copied().unwrap_or(false) {
            // A whole copy that differs is another file with the same checksum.
            if File::open(&copy).and_then(Fingerprint::of).is_ok_and(|it| it == stored.input) {
                return Err(another());
            }
            write_copy(source, &copy, dir).map_err(failed(&copy))?;
        }
        Ok(Self { path: dir.to_owned(), task: stored, journal })
    }

    /// Locks `dir` to go on with its run, and opens its levels.
    pub fn lock(dir: &Path) -> Result<(Self, Vec<Selection>), SearchError> {
        let file = open_journal(dir, OpenOptions::new().read(true).append(true))?;
        lock(&file, dir)?;
        Self::read(dir, file)
    }

    /// Reads `dir` without locking it, and opens its levels. Also tells whether a run holds it.
    pub fn inspect(dir: &Path) -> Result<(Self, Vec<Selection>, bool), SearchError> {
        let file = open_journal(dir, OpenOptions::new().read(true))?;
        let is_held = is_held(&file);
        let (directory, selections) = Self::read(dir, file)?;
        Ok((directory, selections, is_held))
    }

    fn read(dir: &Path, file: File) -> Result<(Self, Vec<Selection>), SearchError> {
        let (task, journal) = Journal::read(file, &dir.join(JOURNAL))?;
        let copy = dir.join(INPUT);
        let restorable =
            |reason| damaged(&copy, format!("{reason}; the first `solve` command restores it"));
        let found = File::open(&copy).and_then(Fingerprint::of);
        if found.map_err(|error| restorable(error.to_string()))? != task.input {
            return Err(restorable("it fails its checksum".to_owned()));
        }
        let selections = open_copy(&task, &copy).map_err(|it| damaged(&copy, it.reason()))?;
        Ok((Self { path: dir.to_owned(), task, journal }, selections))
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

    /// The outcome that an earlier run left for a level. Its route has been replayed.
    pub fn outcome(&self, number: usize, entry: &Entry) -> Option<Outcome> {
        let mut outcome = self.journal.result(number)?.outcome(entry)?;
        // The directory may have been moved since.
        if let Outcome::Report(report) = &mut outcome {
            let moved = |stored| self.level_dir(number).unwrap_or(stored);
            report.work_dir = report.work_dir.take().map(moved);
        }
        Some(outcome)
    }

    /// Adds lines to the journal, and with `sync` waits until they are on the disk.
    pub fn append(&mut self, lines: &[u8], sync: bool) -> Result<(), SearchError> {
        let journal = &mut self.journal;
        let done = journal.append(lines).and_then(|()| if sync { journal.sync() } else { Ok(()) });
        done.map_err(failed(&self.path.join(JOURNAL)))
    }
}

/// Removes the files of the batch in `dir`, damaged or not, and `dir` itself if that empties it.
/// Returns the bytes freed.
pub fn clean(dir: &Path) -> Result<u64, SearchError> {
    let path = dir.join(JOURNAL);
    // NFS gives an exclusive lock only on a file that is open for writing.
    let journal = match OpenOptions::new().read(true).append(true).open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        opened => Some(opened.map_err(failed(&path))?),
    };
    if let Some(file) = &journal {
        lock(file, dir)?;
        let read = Journal::read(file.try_clone().map_err(failed(&path))?, &path);
        // A newer format may have files that this release does not know.
        if let Err(newer @ SearchError::Refused { .. }) = read {
            return Err(newer);
        }
    }
    let mut freed = 0;
    for level in level_dirs(dir) {
        freed += crate::clean(&level)?.unwrap_or_default();
    }
    for file in [dir.join(INPUT), path] {
        let Ok(found) = fs::symlink_metadata(&file) else { continue };
        fs::remove_file(&file).map_err(failed(&file))?;
        freed += found.len();
    }
    // On NFS a removed file stays in its directory until it is closed.
    drop(journal);
    // This fails if other files are left, and they must stay.
    let _ = fs::remove_dir(dir);
    Ok(freed)
}

/// The levels' folders in `dir`.
pub(super) fn level_dirs(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_level =
        |name: &str| name.strip_prefix(LEVEL).is_some_and(|n| n.parse::<usize>().is_ok());
    let found = fs::read_dir(dir).into_iter().flatten().flatten();
    found
        .filter(move |found| found.file_name().to_str().is_some_and(is_level))
        .filter(|found| found.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|found| found.path())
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

fn open_journal(dir: &Path, options: &OpenOptions) -> Result<File, SearchError> {
    let path = dir.join(JOURNAL);
    options.open(&path).map_err(|error| match error.kind() {
        ErrorKind::NotFound if !is_in(dir) => refused(dir, "it holds no collection"),
        ErrorKind::NotFound => damaged(&path, "it is missing"),
        _ => failed(&path)(error),
    })
}

fn lock(file: &File, dir: &Path) -> Result<(), SearchError> {
    // `inspect` holds the lock for an instant, to see whether anybody else does.
    for _ in 0..10 {
        match try_lock(file) {
            Ok(()) => return Ok(()),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
            Err(TryLockError::Error(error)) => {
                let advice = "choose a file system that supports flock";
                return Err(refused(dir, &format!("it cannot be locked: {error}; {advice}")));
            }
        }
    }
    Err(refused(dir, "it is in use by another process"))
}

/// The levels in the copy, under the names that their files had.
fn open_copy(task: &Task, copy: &Path) -> Result<Vec<Selection>, ReadError> {
    if task.files.is_empty() {
        let whole = Collection::open(copy)?.renamed(&task.name);
        return Ok(vec![whole.select(task.ranges().unwrap_or_default())?]);
    }
    let files = Collection::open_parts(copy, task.files.iter().map(|it| (&*it.name, it.bytes)))?;
    let select =
        |(file, part): (&Collection, &Part)| file.select(part.ranges().unwrap_or_default());
    files.iter().zip(&task.files).map(select).collect()
}

fn write_copy(source: &Files, copy: &Path, dir: &Path) -> io::Result<()> {
    let mut file = File::create(copy)?;
    io::copy(&mut source.bytes(), &mut file)?;
    sync(&file)?;
    if cfg!(unix) { sync(&File::open(dir)?) } else { Ok(()) }
}

fn same_bytes(mut a: impl Read, mut b: impl Read) -> io::Result<bool> {
    let (mut left, mut right) = (Vec::new(), Vec::new());
    while (next_chunk(&mut a, &mut left)? | next_chunk(&mut b, &mut right)?) && left == right {}
    Ok(left == right)
}

fn next_chunk(input: &mut impl Read, chunk: &mut Vec<u8>) -> io::Result<bool> {
    chunk.clear();
    Ok(input.take(CHUNK).read_to_end(chunk)? > 0)
}
