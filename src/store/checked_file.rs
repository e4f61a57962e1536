//! Streams of bytes in a work directory, with their checksums.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Seek, Write};
use std::path::Path;

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::{Directory, Name, Result, Shortage, StoreError};

/// How long a stream is, and its CRC-32. Journals store it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum {
    pub bytes: u64,
    pub crc: u32,
}

impl Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut hasher = Hasher::new_with_initial(self.crc);
        hasher.update(bytes);
        *self = Self { bytes: self.bytes + bytes.len() as u64, crc: hasher.finalize() };
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads a whole file for its checksum, and gives a reader at its start.
pub fn open(path: &Path, buffer: usize) -> io::Result<(BufReader<File>, Checksum)> {
    let mut file = BufReader::with_capacity(buffer, File::open(path)?);
    let mut checksum = Checksum::default();
    io::copy(&mut file, &mut checksum)?;
    file.rewind().map(|()| (file, checksum))
}

/// Appends up to so many bytes to a file, and keeps the error that an encoder would hide.
pub struct Appender<'a> {
    dir: &'a mut Directory,
    name: Name,
    most: u64,
    checksum: Checksum,
    error: Option<StoreError>,
}

impl<'a> Appender<'a> {
    pub fn new(dir: &'a mut Directory, name: Name, most: u64) -> Self {
        Self { dir, name, most, checksum: Checksum::default(), error: None }
    }

    /// The checksum of all that it has been given, unless a write failed.
    pub fn finish(self) -> Result<Checksum> {
        self.error.map_or(Ok(self.checksum), Err)
    }
}

impl Write for Appender<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.checksum.write_all(bytes)?;
        if self.checksum.bytes > self.most {
            self.error = Some(StoreError::Full(Shortage::Disk, "the file is too long".to_owned()));
        } else if self.error.is_none() {
            self.error = self.dir.append(self.name, bytes).err();
        }
        if self.error.is_none() { Ok(bytes.len()) } else { Err(ErrorKind::Other.into()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
