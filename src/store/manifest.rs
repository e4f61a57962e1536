//! The manifest: the one file whose replacement commits a checkpoint. Numbers are little-endian.
//!
//! ```text
//! "sokolean" | version: u32 | head length: u32 | head | table | CRC-32 of all before: u32
//! ```
//!
//! The name, the version and the last checksum keep their places in every format, so that a newer
//! format is never taken for damage, nor damage for a newer format. The head is the search's own.
//! The table is drawn in [`super::checkpoint`].

use std::path::Path;

use super::{Result, StoreError};

const MAGIC: &[u8; 8] = b"sokolean";
const VERSION: u32 = 1;

#[derive(Default)]
pub struct Manifest {
    pub head: Vec<u8>,
    pub table: Vec<u8>,
}

impl Manifest {
    /// The file's contents, in pieces.
    pub fn frame(&self) -> (Vec<u8>, &[u8], [u8; 4]) {
        let front = [
            MAGIC,
            &VERSION.to_le_bytes()[..],
            &(self.head.len() as u32).to_le_bytes(),
            &self.head,
        ]
        .concat();
        let mut crc = crc32fast::Hasher::new();
        crc.update(&front);
        crc.update(&self.table);
        (front, &self.table, crc.finalize().to_le_bytes())
    }

    pub fn parse(mut bytes: Vec<u8>, file: &Path) -> Result<Self> {
        let damaged = || StoreError::damaged(file, "its checksum does not match");
        let (body, crc) = bytes.split_last_chunk().ok_or_else(damaged)?;
        if crc32fast::hash(body) != u32::from_le_bytes(*crc) {
            return Err(damaged());
        }
        let mut fields = Fields(body.strip_prefix(MAGIC).ok_or_else(damaged)?);
        let version = fields.u32().ok_or_else(damaged)?;
        if version != VERSION {
            let reason = format!(
                "it has format {version}, and this sokolean reads format {VERSION}; use a newer sokolean"
            );
            return Err(StoreError::refused(file.parent().unwrap_or(file), reason));
        }
        let length = fields.u32().ok_or_else(damaged)? as usize;
        let head = fields.0.get(..length).ok_or_else(damaged)?.to_vec();
        bytes.truncate(bytes.len() - 4);
        bytes.drain(..16 + length);
        Ok(Self { head, table: bytes })
    }
}

/// Reads numbers off the front of some bytes.
pub struct Fields<'a>(pub &'a [u8]);

impl Fields<'_> {
    #[inline]
    fn take<const SIZE: usize>(&mut self) -> Option<[u8; SIZE]> {
        let (front, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*front)
    }

    #[inline]
    pub fn u32(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Option<u64> {
        self.take().map(u64::from_le_bytes)
    }

    #[inline]
    pub fn key<const N: usize>(&mut self) -> Option<[u64; N]> {
        let mut key = [0; N];
        for word in &mut key {
            *word = self.u64()?;
        }
        Some(key)
    }
}

pub fn put_words(out: &mut Vec<u8>, words: &[u64]) {
    out.extend(words.iter().flat_map(|word| word.to_le_bytes()));
}

pub fn put_counts(out: &mut Vec<u8>, counts: &[u32]) {
    out.extend(counts.iter().flat_map(|count| count.to_le_bytes()));
}
