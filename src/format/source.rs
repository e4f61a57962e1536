//! Bytes that can be read many times over, each reader at its own place.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::error::Fault;
use super::foreign;

const MAX_BYTES: u64 = 1 << 30;
/// A stream longer than this goes to an unnamed temporary file, so it takes no memory.
const MAX_HELD: u64 = 1 << 20;

#[derive(Clone, Debug)]
enum Bytes {
    Held(Arc<Vec<u8>>),
    File(Arc<Mutex<File>>),
}

/// A file's bytes and a place in them. A clone reads on by itself.
#[derive(Clone, Debug)]
pub(super) struct Source {
    bytes: Bytes,
    /// The part that is still to be read.
    unread: Range<u64>,
    /// The lines of a stream that came before these bytes.
    pub lines_before: usize,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            Err(Fault::whole("is a directory, not a level file"))
        } else if metadata.len() <= MAX_HELD || !metadata.is_file() || cfg!(windows) {
            // On Windows a file that is kept open could not be replaced, by `-o` or by an editor.
            Self::from_stream(file)
        } else {
            Self::from_file(file)
        }
    }

    pub fn from_stream(mut stream: impl Read) -> Result<Self, Fault> {
        let mut head = Vec::new();
        stream.by_ref().take(MAX_HELD + 1).read_to_end(&mut head)?;
        // What is not text is refused by its first bytes, however long it runs on.
        if head.len() as u64 <= MAX_HELD || foreign::binary(&head).is_some() {
            return Ok(Self::from_bytes(head));
        }
        let copy = tempfile::tempfile().and_then(|mut file| {
            file.write_all(&head)?;
            io::copy(&mut stream.take(MAX_BYTES), &mut file)?;
            Ok(file)
        });
        Self::from_file(copy.map_err(|error| {
            Fault::whole(format!("cannot be copied to a temporary file: {error}"))
        })?)
    }

    pub fn from_bytes(mut bytes: Vec<u8>) -> Self {
        bytes.shrink_to_fit();
        Self { unread: 0..bytes.len() as u64, bytes: Bytes::Held(Arc::new(bytes)), lines_before: 0 }
    }

    fn from_file(file: File) -> Result<Self, Fault> {
        if file.metadata()?.len() > MAX_BYTES {
            return Err(Fault::whole("is past the size limit of 1 GiB"));
        }
        Ok(Self {
            bytes: Bytes::File(Arc::new(Mutex::new(file))),
            unread: 0..u64::MAX,
            lines_before: 0,
        })
    }

    /// The same bytes, out of reach of an editor that writes the file in place.
    pub fn detached(&self) -> Result<Self, Fault> {
        if self.held() > 0 { Ok(self.clone()) } else { Self::from_stream(self.clone()) }
    }

    /// Takes the first `bytes` as a source of their own.
    pub fn split_off_front(&mut self, bytes: u64) -> Self {
        let end = self.unread.start.saturating_add(bytes).min(self.unread.end);
        let start = std::mem::replace(&mut self.unread.start, end);
        Self { unread: start..end, ..self.clone() }
    }

    /// The first `bytes`, or all if there are fewer.
    pub fn head(&self, bytes: usize) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        self.clone().take(bytes as u64).read_to_end(&mut head).map(|_| head)
    }

    /// The bytes that stay in memory.
    pub fn held(&self) -> usize {
        match &self.bytes {
            Bytes::Held(_) => (self.unread.end - self.unread.start) as usize,
            Bytes::File(_) => 0,
        }
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Range { start, end } = self.unread;
        let count = match &self.bytes {
            Bytes::Held(bytes) => (&bytes[start as usize..end as usize]).read(buffer)?,
            Bytes::File(file) => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(start))?;
                (&mut *file).take(end - start).read(buffer)?
            }
        };
        self.unread.start += count as u64;
        Ok(count)
    }
}
