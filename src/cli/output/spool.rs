//! Results that wait to be written. They are held in an unnamed file, which no kill leaves behind.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use tempfile::SpooledTempFile;

use super::file;

/// The most bytes that stay in memory.
const HELD: usize = 32 << 10;
const HEADER: usize = 16;

/// Pieces of text, each stored as `key: u64, length: u64, text`.
pub struct Spool {
    file: SpooledTempFile,
    /// The offset after the last piece, and how many there are.
    end: u64,
    count: usize,
}

pub struct Piece {
    pub key: u64,
    pub text: Vec<u8>,
    /// The offset of the next piece.
    pub next: u64,
}

impl Spool {
    /// It takes its room where the output `path` will.
    pub fn new(path: &Path) -> Self {
        Self { file: tempfile::spooled_tempfile_in(HELD, file::folder(path)), end: 0, count: 0 }
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn push(&mut self, key: u64, text: &[u8]) -> io::Result<()> {
        let piece = [&key.to_le_bytes(), &(text.len() as u64).to_le_bytes(), text].concat();
        self.file.seek(SeekFrom::Start(self.end))?;
        self.file.write_all(&piece)?;
        (self.end, self.count) = (self.end + piece.len() as u64, self.count + 1);
        Ok(())
    }

    pub fn get(&mut self, offset: u64) -> io::Result<Piece> {
        let mut header = [[0; 8]; 2];
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(header.as_flattened_mut())?;
        let [key, length] = header.map(u64::from_le_bytes);
        let mut text = vec![0; length as usize];
        self.file.read_exact(&mut text)?;
        Ok(Piece { key, text, next: offset + HEADER as u64 + length })
    }

    /// Writes the text of every piece.
    pub fn copy_to(&mut self, out: &mut impl Write) -> io::Result<()> {
        let mut offset = 0;
        while offset < self.end {
            let piece = self.get(offset)?;
            out.write_all(&piece.text)?;
            offset = piece.next;
        }
        Ok(())
    }
}
