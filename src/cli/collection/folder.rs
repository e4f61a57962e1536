//! The work directory of a collection.
//!
//! ```text
//! sokolean.journal    the task and the results; a running process holds a lock on it
//! sokolean.input      a copy of the level file, so that `resume` needs no other
//! level-12/           the work directory of a level that needed a real search
//! ```

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sokolean::{Collection, Entry, Options};

use super::journal::{self, Fingerprint, Journal, Task};
use crate::cli::failure::{Exit, Failure};
use crate::cli::json::{Record, Standing};
use crate::cli::levels::Levels;
use crate::cli::outcome::{Origin, Outcome};

const JOURNAL: &str = "sokolean.journal";
const INPUT: &str = "sokolean.input";
const LEVEL: &str = "level-";
const CHUNK: usize = 64 << 10;

/// Whether `dir` is the work directory of a collection.
pub fn is_in(dir: &Path) -> bool {
    dir.join(JOURNAL).exists() || dir.join(INPUT).exists()
}

pub struct Folder {
    dir: PathBuf,
    task: Task,
    journal: Journal,
    /// Whether another process holds the lock.
    running: bool,
}

impl Folder {
    /// Locks `dir` for a run of `task`, and makes it if this is the first.
    pub fn claim(
        dir: &Path,
        task: &Task,
        source: &Collection,
        cap: Option<u64>,
    ) -> Result<Self, Failure> {
        let (path, copy) = (dir.join(JOURNAL), dir.join(INPUT));
        let another =
            || refused(dir, "it belongs to another search: choose another, or `clean` it");
        let is_copied = || File::open(&copy).and_then(|copy| same_bytes(copy, source.bytes()));
        let first_line = journal::encode(task);
        if fs::metadata(&path).map_or(true, |found| found.len() == 0) {
            if is_copied().is_ok_and(|same| !same) || sokolean::status(dir)?.is_some() {
                return Err(another());
            }
            if cap.is_some_and(|cap| cap < task.input.bytes + first_line.len() as u64) {
                return Err(failed(
                    &copy,
                    &io::Error::new(ErrorKind::StorageFull, "--disk is too small"),
                ));
            }
            fs::create_dir_all(dir).map_err(|error| failed(dir, &error))?;
        }

        let opened = OpenOptions::new().read(true).append(true).create(true).open(&path);
        let mut file = opened.map_err(|error| failed(&path, &error))?;
        lock(&file, dir)?;
        if file.metadata().is_ok_and(|found| found.len() == 0) {
            file.write_all(first_line.as_bytes()).and_then(|()| file.sync_all()).map_err(
                |error| {
                    // Half a line would look like damage to the next run.
                    let _ = fs::remove_file(&path);
                    failed(&path, &error)
                },
            )?;
        }
        let (stored, journal) = Journal::read(file, &path)?;
        let default_location = stored.default_location;
        if stored != (Task { name: stored.name.clone(), default_location, ..task.clone() }) {
            return Err(another());
        }
        if !is_copied().unwrap_or(false) {
            // A whole copy that differs is another file with the same checksum.
            if File::open(&copy).and_then(fingerprint).is_ok_and(|found| found == stored.input) {
                return Err(another());
            }
            write_copy(source, &copy, dir).map_err(|error| failed(&copy, &error))?;
        }
        Ok(Self { dir: dir.to_owned(), task: stored, journal, running: false })
    }

    /// Locks `dir` to go on with its run, and opens its copy of the level file.
    pub fn take(dir: &Path) -> Result<(Self, Collection), Failure> {
        let file = open_journal(dir, OpenOptions::new().read(true).append(true))?;
        lock(&file, dir)?;
        Self::read(dir, file, false)
    }

    /// Reads `dir`, running or not, and opens its copy of the level file.
    pub fn look(dir: &Path) -> Result<(Self, Collection), Failure> {
        let file = open_journal(dir, OpenOptions::new().read(true))?;
        let tried = file.try_lock_shared().map(|()| file.unlock());
        Self::read(dir, file, matches!(tried, Err(TryLockError::WouldBlock)))
    }

    fn read(dir: &Path, file: File, running: bool) -> Result<(Self, Collection), Failure> {
        let (task, journal) = Journal::read(file, &dir.join(JOURNAL))?;
        let copy = dir.join(INPUT);
        let reason = match File::open(&copy).and_then(fingerprint) {
            Ok(found) if found == task.input => {
                let folder = Self { dir: dir.to_owned(), task, journal, running };
                return Ok((folder, Collection::open(copy)?));
            }
            Ok(_) => "it fails its checksum".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(Failure::damaged(&copy, &format!("{reason}; the first `solve` command restores it")))
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The name that the level file had.
    pub fn name(&self) -> &str {
        &self.task.name
    }

    pub fn is_running(&self) -> bool {
        self.running
    }

    pub fn levels(&self, source: &Collection) -> Result<Levels, Failure> {
        Levels::within(self.task.levels.parse().ok().as_ref(), source)
    }

    /// Sets the objective and the mode to the stored ones.
    pub fn restore(&self, options: &mut Options) {
        (options.objective, options.plain) = (self.task.objective, self.task.plain);
    }

    /// The folder of the level at `position`, unless the levels work in the default location.
    pub fn level_dir(&self, position: usize) -> Option<PathBuf> {
        (!self.task.default_location).then(|| self.dir.join(format!("{LEVEL}{position}")))
    }

    /// The bytes of the journal and the copy.
    pub fn own_bytes(&self) -> u64 {
        self.journal.bytes() + self.task.input.bytes
    }

    /// The result that an earlier run left for a level. Its route has been replayed.
    pub fn result(&self, entry: &Entry) -> Option<Record> {
        let mut record = self.journal.result(entry.position)?;
        if let Some(route) = &record.route {
            sokolean::verify(entry.level.as_ref().ok()?, route).ok()?.is_solved().then_some(())?;
        }
        // The directory may have been moved since.
        if record.work_dir.is_some()
            && let Some(dir) = self.level_dir(entry.position)
        {
            record.work_dir = Some(dir.display().to_string());
        }
        Some(record)
    }

    /// How a level stands now, by the journal and by the level's own last checkpoint.
    pub fn standing(&self, entry: &Entry, source: &Collection) -> Outcome {
        let origin = Origin { name: source.name(), objective: self.task.objective, held: 0 };
        let noted = match (&entry.level, self.result(entry)) {
            (Err(fault), _) => return origin.faulty(entry, fault),
            (_, Some(record)) if record.status != Standing::Stopped => return record.into(),
            (_, noted) => noted,
        };
        let own = self.level_dir(entry.position);
        let own = own.or_else(|| Some(noted.as_ref()?.work_dir.as_ref()?.into()));
        if let Some(saved) = own.and_then(|dir| sokolean::status(&dir).transpose()) {
            return origin.searched(entry, saved.map(|saved| saved.report));
        }
        noted.map(Outcome::from).unwrap_or_else(|| {
            let mut record = origin.unfinished(entry).record;
            record.work_dir = Some(self.dir.display().to_string());
            if self.running {
                (record.status, record.reason) = (Standing::Running, None);
            }
            record.into()
        })
    }

    /// Adds lines to the journal, and with `sync` waits until they are on the disk.
    pub fn append(&mut self, lines: &[u8], sync: bool) -> Result<(), Failure> {
        let done = self
            .journal
            .append(lines)
            .and_then(|()| if sync { self.journal.sync() } else { Ok(()) });
        done.map_err(|error| failed(&self.dir.join(JOURNAL), &error))
    }
}

/// Removes the collection in `dir`, damaged or not, and returns the bytes freed.
pub fn clean(dir: &Path) -> Result<u64, Failure> {
    let (path, journal) = (dir.join(JOURNAL), File::open(dir.join(JOURNAL)).ok());
    if let Some(file) = &journal {
        lock(file, dir)?;
        let copy = file.try_clone().map_err(|error| failed(&path, &error))?;
        // A newer format may have files that this release does not know.
        if let Err(newer @ Failure { exit: Exit::BadInput, .. }) = Journal::read(copy, &path) {
            return Err(newer);
        }
    }
    let mut freed = 0;
    for level in level_dirs(dir) {
        freed += sokolean::clean(&level)?.unwrap_or_default();
    }
    for file in [dir.join(INPUT), path] {
        let Ok(found) = fs::symlink_metadata(&file) else { continue };
        fs::remove_file(&file).map_err(|error| failed(&file, &error))?;
        freed += found.len();
    }
    // This fails if other files are left, and they must stay.
    let _ = fs::remove_dir(dir);
    Ok(freed)
}

/// The levels' folders in `dir`.
pub fn level_dirs(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_level =
        |name: &str| name.strip_prefix(LEVEL).is_some_and(|n| n.parse::<usize>().is_ok());
    let found = fs::read_dir(dir).into_iter().flatten().flatten();
    found
        .filter(move |found| found.file_name().to_str().is_some_and(is_level))
        .filter(|found| found.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|found| found.path())
}

pub fn fingerprint(mut input: impl Read) -> io::Result<Fingerprint> {
    let (mut hasher, mut bytes, mut chunk) = (crc32fast::Hasher::new(), 0, Vec::new());
    while next_chunk(&mut input, &mut chunk)? {
        hasher.update(&chunk);
        bytes += chunk.len() as u64;
    }
    Ok(Fingerprint { bytes, crc: hasher.finalize() })
}

/// A failure in a work directory. Want of room only stops the run.
pub fn failed(path: &Path, error: &io::Error) -> Failure {
    let no_room = [ErrorKind::StorageFull, ErrorKind::QuotaExceeded, ErrorKind::FileTooLarge];
    let exit = if no_room.contains(&error.kind()) { Exit::Stopped } else { Exit::WriteFailed };
    Failure::new(exit, format!("{}: cannot be written: {error}", path.display()))
}

fn refused(dir: &Path, reason: &str) -> Failure {
    Failure::bad_input(format!("{}: {reason}", dir.display()))
}

fn open_journal(dir: &Path, options: &OpenOptions) -> Result<File, Failure> {
    let path = dir.join(JOURNAL);
    options.open(&path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => Failure::damaged(&path, "it is missing"),
        _ => Failure::new(Exit::WriteFailed, format!("{}: {error}", path.display())),
    })
}

fn lock(file: &File, dir: &Path) -> Result<(), Failure> {
    // `status` holds the lock for an instant, to see whether anybody else does.
    for _ in 0..10 {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
            Err(TryLockError::Error(error)) => return Err(failed(&dir.join(JOURNAL), &error)),
        }
    }
    Err(refused(dir, "it is in use by another process"))
}

fn write_copy(source: &Collection, copy: &Path, dir: &Path) -> io::Result<()> {
    let mut file = File::create(copy)?;
    io::copy(&mut source.bytes(), &mut file)?;
    file.sync_all()?;
    File::open(dir)?.sync_all()
}

fn same_bytes(mut a: impl Read, mut b: impl Read) -> io::Result<bool> {
    let (mut left, mut right) = (Vec::new(), Vec::new());
    while (next_chunk(&mut a, &mut left)? | next_chunk(&mut b, &mut right)?) && left == right {}
    Ok(left == right)
}

fn next_chunk(input: &mut impl Read, chunk: &mut Vec<u8>) -> io::Result<bool> {
    chunk.clear();
    Ok(input.take(CHUNK as u64).read_to_end(chunk)? > 0)
}
