//! Every change that the store makes to the file system, so that a test can crash at each.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

/// Each method makes the real change, unless a test replaces it.
pub trait Disk: Send + Sync {
    /// Adds to the end of a file, which is made if need be.
    fn append(&self, file: &Path, bytes: &[u8]) -> io::Result<()> {
        OpenOptions::new().create(true).append(true).open(file)?.write_all(bytes)
    }

    fn truncate(&self, file: &Path, length: u64) -> io::Result<()> {
        OpenOptions::new().write(true).open(file)?.set_len(length)
    }

    /// Makes a file's contents last.
    fn sync(&self, file: &Path) -> io::Result<()> {
        OpenOptions::new().write(true).open(file)?.sync_data()
    }

    /// Makes a directory's names last.
    fn sync_names(&self, dir: &Path) -> io::Result<()> {
        if !cfg!(unix) {
            return Ok(());
        }
        // Some network file systems cannot sync a directory, and say so.
        let unable = [io::ErrorKind::InvalidInput, io::ErrorKind::Unsupported];
        File::open(dir)?
            .sync_all()
            .or_else(|error| if unable.contains(&error.kind()) { Ok(()) } else { Err(error) })
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, file: &Path) -> io::Result<()> {
        fs::remove_file(file)
    }
}

pub struct RealDisk;

impl Disk for RealDisk {}
