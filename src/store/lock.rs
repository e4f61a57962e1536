//! The lock that keeps a second search out of a work directory. It ends with the process.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use super::disk::{Disk, is_unsupported};
use super::error::{Result, StoreError};
use super::name::Name;

/// [`is_held`] holds the lock for an instant, and a killed process may take a moment to let go.
const TRIES: usize = 25;
const PAUSE: Duration = Duration::from_millis(10);

/// Locks `dir`, and makes it if need be. The lock lasts until the result is dropped.
///
/// If the file system cannot lock, the directory is refused, since two searches in one directory
/// would destroy each other's packs.
pub fn acquire(disk: &dyn Disk, dir: &Path) -> Result<File> {
    let file = &dir.join(Name::Lock.text());
    let (had_dir, had_file) = (dir.exists(), file.exists());
    for _ in 0..TRIES {
        fs::create_dir_all(dir).map_err(StoreError::io(dir))?;
        // Windows cannot lock a file that is open only for appending.
        let open = OpenOptions::new().create(true).read(true).append(true).open(file);
        let open = open.map_err(StoreError::io(file))?;
        match try_lock(disk, &open) {
            // `clean` may have removed the file meanwhile, and a lock on that keeps nobody out.
            Ok(()) if is_named(&open, file) => return Ok(open),
            Ok(()) | Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(cause)) if cause.kind() == ErrorKind::Interrupted => {}
            Err(TryLockError::Error(cause)) => {
                drop(open);
                // A refusal leaves nothing behind, and a failure to tidy up must not hide it.
                if !had_file {
                    let _ = disk.remove(file);
                }
                if !had_dir {
                    let _ = disk.remove_dir(dir);
                }
                return Err(cannot_lock(dir, &cause));
            }
        }
        drop(open);
        std::thread::sleep(PAUSE);
    }
    Err(StoreError::refused(dir, "it is in use by another sokolean"))
}

/// Takes both kinds of lock, since a file system may tell other machines of only one: GPFS shares
/// `fcntl` locks and not `flock`, and NFS can be mounted either way.
fn try_lock(disk: &dyn Disk, open: &File) -> std::result::Result<(), TryLockError> {
    disk.try_lock(open)?;
    match disk.try_record_lock(open, false) {
        // On SMB the two kinds are one lock, so the first may be what is in the way.
        Err(TryLockError::WouldBlock) => {
            open.unlock().map_err(TryLockError::Error)?;
            disk.try_record_lock(open, false)
        }
        Err(TryLockError::Error(cause)) if is_unsupported(&cause) => Ok(()),
        locked => locked,
    }
}

/// Whether some process holds the lock.
pub fn is_held(disk: &dyn Disk, dir: &Path) -> bool {
    File::open(dir.join(Name::Lock.text())).is_ok_and(|open| {
        let shared = disk.try_lock_shared(&open).and_then(|()| disk.try_record_lock(&open, true));
        matches!(shared, Err(TryLockError::WouldBlock))
    })
}

fn cannot_lock(dir: &Path, cause: &io::Error) -> StoreError {
    let advice = "mount it with locks, or name a work directory on another";
    StoreError::refused(dir, format!("its file system cannot lock files ({cause}); {advice}"))
}

/// Whether `path` still leads to the file that is open.
#[cfg(unix)]
fn is_named(open: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    match (open.metadata(), fs::metadata(path)) {
        (Ok(open), Ok(named)) => (open.dev(), open.ino()) == (named.dev(), named.ino()),
        _ => false,
    }
}

#[cfg(not(unix))]
fn is_named(_: &File, path: &Path) -> bool {
    path.exists()
}
