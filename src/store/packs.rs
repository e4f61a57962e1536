//! Pack files: where runs go when RAM is full. A pack only grows, and is deleted whole.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use memmap2::Mmap;

use super::directory::{Directory, Name};
use super::{Result, StoreError};

/// How many packs stay open for reading.
const OPEN_FILES: usize = 48;
/// A shorter range is copied: that is cheaper than to map and unmap it.
const MAP_FROM: usize = 64 << 10;

#[derive(Clone, Copy, Default)]
pub struct Pack {
    pub length: u64,
    /// The bytes of runs that are still in use.
    pub live: u64,
    /// Its length in the last manifest. While that lists it, it must stay.
    pub committed: u64,
}

/// Part of a run. A mapped part stops counting as resident memory when it is dropped.
pub enum Bytes<'a> {
    Borrowed(&'a [u8]),
    Mapped(Mmap),
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

pub struct Packs {
    pub dir: Directory,
    /// By number, from 1.
    pub all: BTreeMap<u32, Pack>,
    pub last: u32,
    /// The most recently opened is last.
    open: Mutex<Vec<(u32, Arc<File>)>>,
}

impl Packs {
    pub fn new(dir: Directory) -> Self {
        Self { dir, all: BTreeMap::new(), last: 0, open: Mutex::default() }
    }

    /// Numbers a new pack. Its file is made by the first append.
    pub fn begin(&mut self) -> u32 {
        self.last += 1;
        self.all.insert(self.last, Pack::default());
        self.last
    }

    pub fn append(&mut self, number: u32, bytes: &[u8]) -> Result<()> {
        self.dir.append(Name::Pack(number), bytes)?;
        let pack = self.all.entry(number).or_default();
        pack.length += bytes.len() as u64;
        pack.live += bytes.len() as u64;
        Ok(())
    }

    /// Notes that a run is no longer used.
    pub fn release(&mut self, number: u32, bytes: u32) {
        self.all.entry(number).or_default().live -= u64::from(bytes);
    }

    /// Deletes the packs that neither the search nor the last manifest needs.
    pub fn reap(&mut self) -> Result<()> {
        let dead: Vec<_> = self
            .all
            .iter()
            .filter(|(_, pack)| pack.live == 0 && pack.committed == 0)
            .map(|(&number, pack)| (number, pack.length))
            .collect();
        for (number, length) in dead {
            self.open.get_mut().expect("no thread panics").retain(|open| open.0 != number);
            self.dir.remove(Name::Pack(number), length)?;
            self.all.remove(&number);
        }
        Ok(())
    }

    fn file(&self, number: u32) -> io::Result<Arc<File>> {
        let mut open = self.open.lock().expect("no thread panics");
        if let Some((_, file)) = open.iter().rfind(|open| open.0 == number) {
            return Ok(file.clone());
        }
        if open.len() == OPEN_FILES {
            open.remove(0);
        }
        let file = Arc::new(File::open(self.dir.file(Name::Pack(number)))?);
        open.push((number, file.clone()));
        Ok(file)
    }

    /// Reads a range, through a memory map of just that range or else into `buffer`.
    pub fn read<'a>(
        &self,
        number: u32,
        offset: u64,
        length: usize,
        buffer: &'a mut Vec<u8>,
    ) -> Result<Bytes<'a>> {
        let read = || {
            let buffer = buffer;
            let file = self.file(number)?;
            // Some file systems cannot map a file. A copy then does, or reports the real fault.
            if length >= MAP_FROM
                && let Ok(map) = self.dir.disk().map(&file, offset, length)
            {
                return Ok(Bytes::Mapped(map));
            }
            buffer.resize(length.max(buffer.len()), 0);
            read_at(&file, &mut buffer[..length], offset)?;
            Ok(Bytes::Borrowed(&buffer[..length]))
        };
        read().map_err(|error| StoreError::reading(&self.dir.file(Name::Pack(number)))(error))
    }
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    let read = std::os::windows::fs::FileExt::seek_read(file, buffer, offset)?;
    if read == buffer.len() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
