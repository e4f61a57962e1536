//! The lock that keeps a second search out of a work directory. It ends with the process.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use super::disk::Disk;
use super::error::{Result, StoreError};

/// [`is_held`] holds the lock for an instant, and a killed process may take a moment to let go.
const TRIES: usize = 25;
const PAUSE: Duration = Duration::from_millis(10);

/// Locks `file` in `dir`, and makes both if need be. The lock lasts until the result is dropped.
///
/// If the file system cannot lock, the directory is refused, since two searches in one directory
/// would destroy each other's packs.
pub fn acquire(disk: &dyn Disk, dir: &Path, file: &Path) -> Result<File> {
    let (had_dir, had_file) = (dir.exists(), file.exists());
    for _ in 0..TRIES {
        fs::create_dir_all(dir).map_err(StoreError::io(dir))?;
        // Windows cannot lock a file that is open only for appending.
        let open = OpenOptions::new().create(true).read(true).append(true).open(file);
        let open = open.map_err(StoreError::io(file))?;
        match disk.try_lock(&open) {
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

/// Whether some process holds the lock.
pub fn is_held(disk: &dyn Disk, file: &Path) -> bool {
    File::open(file)
        .is_ok_and(|open| matches!(disk.try_lock_shared(&open), Err(TryLockError::WouldBlock)))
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
