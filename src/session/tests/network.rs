//! Work directories on file systems that act as NFS and Lustre may, by flock(2), close(2), fsync(2),
//! mmap(2), rename(2) and nfs(5).

use std::fs::{
    File, TryLockError, {self},
};
use std::io::{
    Read, Write, {self},
};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use memmap2::Mmap;

use super::*;
use crate::report::Status;
use crate::session::saved::status;
use crate::store::{Directory, RealDisk, StoreError};
use crate::testing::Space;

const LEVEL: &str = "#######\n#  .  #\n# $$$ #\n#.#@  #\n#    .#\n#######";

/// A way in which a mount differs from a local disk. A number is the error that it gives.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Quirk {
    None,
    CannotLock(i32),
    FirstLockIsInterrupted,
    /// `clean` removes the lock file between its opening and its locking.
    LockFileIsRemoved,
    CannotSyncNames(i32),
    CannotSyncFiles(i32),
    CannotMap,
    /// After so many writes, the server keeps none, and `close` says so.
    QuotaEndsAfter(usize),
    /// Each rename and removal is made, and then fails when it is repeated.
    RepeatsCalls,
    FirstReadIsStale,
}

/// Whatever its quirk, a lock needs a file that is open in the right mode, and a removed file stays
/// under a hidden name until it is closed.
struct Mount {
    quirk: Quirk,
    /// How many calls the quirk has seen.
    calls: AtomicUsize,
}

impl Mount {
    fn new(quirk: Quirk) -> Arc<Self> {
        Arc::new(Self { quirk, calls: AtomicUsize::new(0) })
    }

    fn count(&self) -> usize {
        self.calls.fetch_add(1, Relaxed)
    }

    fn fail<T>(&self, number: i32) -> io::Result<T> {
        self.count();
        Err(io::Error::from_raw_os_error(number))
    }

    fn repeat(&self, first_call: io::Result<()>) -> io::Result<()> {
        first_call?;
        if self.quirk == Quirk::RepeatsCalls { self.fail(libc::ENOENT) } else { Ok(()) }
    }
}

fn is_open(file: &Path) -> bool {
    let mut descriptors = fs::read_dir("/proc/self/fd").unwrap().flatten();
    descriptors.any(|descriptor| fs::read_link(descriptor.path()).is_ok_and(|path| path == file))
}

fn path_of(file: &File) -> std::path::PathBuf {
    fs::read_link(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file))).unwrap()
}

impl Disk for Mount {
    fn close(&self, file: File) -> io::Result<()> {
        match self.quirk {
            Quirk::QuotaEndsAfter(writes) if self.count() >= writes => {
                file.set_len(file.metadata()?.len().saturating_sub(1))?;
                self.fail(libc::EDQUOT)
            }
            _ => RealDisk.close(file),
        }
    }

    fn sync(&self, _: &Path) -> io::Result<()> {
        if let Quirk::CannotSyncFiles(number) = self.quirk { self.fail(number) } else { Ok(()) }
    }

    fn sync_names(&self, _: &Path) -> io::Result<()> {
        if let Quirk::CannotSyncNames(number) = self.quirk { self.fail(number) } else { Ok(()) }
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.repeat(fs::rename(from, to))
    }

    fn remove(&self, file: &Path) -> io::Result<()> {
        if is_open(&file.canonicalize()?) {
            return fs::rename(file, file.with_file_name(".nfs0001"));
        }
        self.repeat(fs::remove_file(file))
    }

    fn remove_dir(&self, dir: &Path) -> io::Result<()> {
        if let Ok(hidden) = dir.join(".nfs0001").canonicalize()
            && !is_open(&hidden)
        {
            fs::remove_file(hidden)?;
        }
        fs::remove_dir(dir)
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        if self.quirk == Quirk::FirstReadIsStale && self.count() == 0 {
            return self.fail(libc::ESTALE);
        }
        fs::read(file)
    }

    fn map(&self, pack: &File, offset: u64, length: usize) -> io::Result<Mmap> {
        match self.quirk {
            Quirk::CannotMap => self.fail(libc::ENODEV),
            _ => RealDisk.map(pack, offset, length),
        }
    }

    fn try_lock(&self, mut file: &File) -> Result<(), TryLockError> {
        let allowed = match self.quirk {
            Quirk::CannotLock(number) => self.fail(number),
            Quirk::FirstLockIsInterrupted if self.count() == 0 => self.fail(libc::EINTR),
            Quirk::LockFileIsRemoved if self.count() == 0 => fs::remove_file(path_of(file)),
            _ => file.write(&[]).map(drop),
        };
        allowed.map_err(TryLockError::Error).and_then(|()| file.try_lock())
    }

    fn try_lock_shared(&self, mut file: &File) -> Result<(), TryLockError> {
        file.read(&mut []).map_err(TryLockError::Error).and_then(|_| file.try_lock_shared())
    }
}

/// A search that spills, with a checkpoint after every batch.
fn solve_on(mount: &Arc<Mount>, dir: &Path) -> Result<Report, SearchError> {
    let checkpoint_every = Duration::ZERO;
    let options = Options { plain: true, threads: 1, checkpoint_every, ..Options::default() };
    let (level, stop) = (LEVEL.parse().unwrap(), AtomicBool::new(false));
    solve_with(&level, &in_dir(dir, &options), mount.clone(), &stop, |setup| setup.budget = TINY)
}

fn assert_optimal(report: &Report) {
    let optimum = Space::of(&LEVEL.parse().unwrap()).costs_to_finish(true)[0];
    assert_eq!((report.status, report.lower_bound), (Status::Optimal, optimum));
}

fn names_in(dir: &Path) -> Vec<String> {
    let entries = fs::read_dir(dir).unwrap().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_search_works_despite_each_harmless_quirk() {
    let no_directory_sync = [libc::EINVAL, libc::ENOSYS, libc::EOPNOTSUPP, libc::EBADF];
    let others = [Quirk::RepeatsCalls, Quirk::FirstReadIsStale];
    for quirk in no_directory_sync.map(Quirk::CannotSyncNames).into_iter().chain(others) {
        let (mount, dir) = (Mount::new(quirk), tempfile::tempdir().unwrap());
        assert_optimal(&solve_on(&mount, dir.path()).unwrap_or_else(|e| panic!("{quirk:?}: {e}")));
        assert!(mount.count() > 1, "{quirk:?} never showed");
        assert_eq!(names_in(dir.path()), ["sokolean.lock", "sokolean.manifest"], "{quirk:?}");
    }
}

#[test]
fn a_mount_without_locks_is_refused_and_left_as_it_was() {
    for number in [libc::ENOLCK, libc::ENOSYS, libc::EOPNOTSUPP] {
        let parent = tempfile::tempdir().unwrap();
        let outcome =
            solve_on(&Mount::new(Quirk::CannotLock(number)), &parent.path().join("night"));
        let Err(SearchError::Refused { reason, .. }) = outcome else { panic!("{outcome:?}") };
        assert!(reason.starts_with("its file system cannot lock files"), "{reason}");
        assert!(names_in(parent.path()).is_empty());
    }
}

#[test]
fn a_lock_that_was_taken_keeps_a_second_search_out() {
    for quirk in [Quirk::None, Quirk::FirstLockIsInterrupted, Quirk::LockFileIsRemoved] {
        let dir = tempfile::tempdir().unwrap();
        let mut first = Directory::new(dir.path(), None, Mount::new(quirk));
        let mut second = Directory::new(dir.path(), None, Mount::new(Quirk::None));
        first.lock().unwrap();
        assert!(second.in_use(), "{quirk:?}");
        let Err(StoreError::Refused { reason, .. }) = second.lock() else { panic!("{quirk:?}") };
        assert_eq!(reason, "it is in use by another sokolean");
        drop(first);
        second.lock().unwrap();
    }
}

#[test]
fn clean_removes_a_directory_that_an_open_file_would_keep() {
    let (mount, parent) = (Mount::new(Quirk::None), tempfile::tempdir().unwrap());
    let dir = parent.path().join("night");
    assert_optimal(&solve_on(&mount, &dir).unwrap());
    Directory::new(&dir, None, mount).clean().unwrap();
    assert!(names_in(parent.path()).is_empty());
}

#[test]
fn a_mount_that_cannot_sync_files_is_refused_before_the_search() {
    let dir = tempfile::tempdir().unwrap();
    let outcome = solve_on(&Mount::new(Quirk::CannotSyncFiles(libc::EINVAL)), dir.path());
    let Err(SearchError::Refused { reason, .. }) = outcome else { panic!("{outcome:?}") };
    assert!(reason.starts_with("its file system cannot sync files"), "{reason}");
    assert_eq!(status(dir.path()).unwrap(), None);
}

#[test]
fn a_sync_that_fails_commits_nothing() {
    for quirk in [Quirk::CannotSyncFiles(libc::EIO), Quirk::CannotSyncNames(libc::EIO)] {
        let dir = tempfile::tempdir().unwrap();
        let outcome = solve_on(&Mount::new(quirk), dir.path());
        assert!(matches!(outcome, Err(SearchError::Io { .. })), "{quirk:?}: {outcome:?}");
        assert_eq!(status(dir.path()).unwrap(), None);
    }
}

#[test]
fn a_write_that_fails_only_at_close_stops_at_the_last_checkpoint() {
    for writes in 3..30 {
        let dir = tempfile::tempdir().unwrap();
        let stopped = solve_on(&Mount::new(Quirk::QuotaEndsAfter(writes)), dir.path()).unwrap();
        assert_eq!(stopped.status, Status::Stopped, "after {writes} writes");
        assert!(stopped.reason.unwrap().starts_with("no room to write"));
        let stop = AtomicBool::new(false);
        assert_optimal(
            &crate::resume(dir.path(), &Options::default(), &mut |_| {}, &stop).unwrap(),
        );
    }
}

#[test]
fn packs_that_cannot_be_mapped_are_copied() {
    use crate::store::{Job, Store};
    let (mount, dir) = (Mount::new(Quirk::CannotMap), tempfile::tempdir().unwrap());
    let budget = Budget::new(64 << 20, 1, 1, true, 0);

    let mut store =
        Store::new(budget, Some(Directory::new(dir.path(), None, mount.clone())), vec![], 0);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut keys: Vec<_> = (0..30_000).map(|_| [rng.u64(..u64::MAX)]).collect();
    store.write(|writer| keys.iter().try_for_each(|&key| writer.write(7, key))).unwrap();
    store.checkpoint(|_| Vec::new()).unwrap();
    let mut jobs = [Job::new(vec![(7, 0)], [0])];
    let parts = store.read_batch(&mut jobs, |_, range| Ok(range.survivors().to_vec()));
    keys.sort_unstable();
    assert!(parts.unwrap()[0].out == keys && mount.count() > 0);
}
