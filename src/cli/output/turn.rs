//! Waiting for other processes that write the same file, and giving up at a signal.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use sokolean::system::Stopwatch;

use crate::cli::system::{Exit, Failure, signals, terminal};

/// How long a writer waits for its turn, when it says so, and how often it looks.
const PATIENCE: Duration = Duration::from_secs(60);
const QUIET: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(10);

/// Tells of a signal that comes during a write. One that came before it has stopped a search, whose
/// results are still wanted. So are those of a run whose time is up.
#[derive(Clone, Copy)]
pub struct Interrupt {
    came_before: bool,
}

impl Interrupt {
    pub fn from_now() -> Self {
        Self { came_before: signals::received() }
    }

    pub fn has_come(self) -> bool {
        signals::received() && !self.came_before && signals::time_is_up().is_none()
    }

    pub fn check(self, path: &Path) -> Result<(), Failure> {
        if self.has_come() { Err(Self::failure(path)) } else { Ok(()) }
    }

    pub fn failure(path: &Path) -> Failure {
        Failure::new(Exit::Stopped, format!("{}: not written: interrupted", path.display()))
    }
}

/// The right to read a file and replace it. The lock is on a hidden file beside it, since the file
/// itself may not exist, and is another after each write. `None` where there are no locks.
pub struct Turn(Option<(File, PathBuf)>);

impl Turn {
    /// `target` is the file itself, and no link to it.
    pub fn wait_for(target: &Path, interrupt: Interrupt) -> Result<Self, Failure> {
        let (start, mut has_told) = (Stopwatch::start(), false);
        while start.elapsed() < PATIENCE {
            if let Some(turn) = Self::if_free(target) {
                return Ok(turn);
            }
            interrupt.check(target)?;
            if start.elapsed() > QUIET && !std::mem::replace(&mut has_told, true) {
                terminal::note(format_args!("{}: waiting for another process", target.display()));
            }
            sleep(POLL);
        }
        Err(Failure::write(target, io::Error::other("another process has held it for a minute")))
    }

    pub fn if_free(target: &Path) -> Option<Self> {
        let name =
            [".sokolean-".as_ref(), target.file_name().unwrap_or_default(), ".lock".as_ref()];
        let path = target.with_file_name(OsString::from_iter(name));
        let file = match OpenOptions::new().write(true).create(true).truncate(false).open(&path) {
            Ok(file) => file,
            // The lock is another user's, or Windows is still removing it.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return None,
            Err(_) => return Some(Self(None)),
        };
        match file.try_lock() {
            Ok(()) if file.metadata().is_ok_and(|it| it.len() == 0) => {
                Some(Self(Some((file, path))))
            }
            Ok(()) | Err(TryLockError::WouldBlock) => None,
            Err(TryLockError::Error(_)) => {
                _ = fs::remove_file(path);
                Some(Self(None))
            }
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // The one byte tells a process that has just opened the file that it is the lock no longer.
        if let Some((file, path)) = &self.0 {
            _ = fs::remove_file(path).and_then(|()| file.set_len(1));
        }
    }
}
