//! A run: an immutable ascending sequence of keys, in RAM or in a pack.
//!
//! ```text
//! block | block | … | for each block: first key | length: u32 | CRC-32 of the block: u32
//! ```
//!
//! The manifest holds the CRC-32 of that index, so every byte is checked before it is used.

use super::block::{Codec, block_keys};
use super::directory::Name;
use super::manifest::{Fields, put_counts, put_words};
use super::packs::{Bytes, Packs};
use super::{Key, Result, Span, StoreError};

/// The pack number of a run that is in RAM.
pub const IN_RAM: u32 = 0;
/// The most bytes that are mapped or copied at a time, unless one block is larger.
pub const WINDOW: usize = 192 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Run<const N: usize> {
    pub first: Key<N>,
    pub last: Key<N>,
    pub offset: u64,
    pub pack: u32,
    /// With the index.
    pub bytes: u32,
    pub blocks: u32,
    pub keys: u32,
    pub crc: u32,
    /// Runs of one chain do not overlap, so a key range touches few of them.
    pub chain: u32,
}

impl<const N: usize> Run<N> {
    pub const ENTRY: usize = 8 * N + 8;

    /// Replaces `out` with the run of these keys, which ascend. It has no place yet.
    pub fn encode(keys: &[Key<N>], codec: &mut Codec, out: &mut Vec<u8>) -> Self {
        debug_assert!(keys.is_sorted_by(|a, b| a < b));
        out.clear();
        let blocks = keys.len().div_ceil(block_keys(N));
        let mut index = Vec::with_capacity(blocks * Self::ENTRY);
        for block in keys.chunks(keys.len().div_ceil(blocks)) {
            let start = out.len();
            codec.encode(block, out);
            put_words(&mut index, &block[0]);
            put_counts(&mut index, &[(out.len() - start) as u32, crc32fast::hash(&out[start..])]);
        }
        out.extend_from_slice(&index);
        Self {
            first: keys[0],
            last: keys[keys.len() - 1],
            offset: 0,
            pack: IN_RAM,
            bytes: out.len() as u32,
            blocks: (index.len() / Self::ENTRY) as u32,
            keys: keys.len() as u32,
            crc: crc32fast::hash(&index),
            chain: 0,
        }
    }

    /// The bytes before the index.
    pub fn body(&self) -> usize {
        self.bytes as usize - self.blocks as usize * Self::ENTRY
    }
}

/// Where runs lie.
#[derive(Clone, Copy)]
pub struct Media<'a> {
    pub ram: &'a [u8],
    pub packs: Option<&'a Packs>,
}

impl<'a> Media<'a> {
    fn read<const N: usize>(
        self,
        run: &Run<N>,
        at: usize,
        length: usize,
        buffer: &'a mut Vec<u8>,
    ) -> Result<Bytes<'a>> {
        match self.packs.filter(|_| run.pack != IN_RAM) {
            Some(packs) => packs.read(run.pack, run.offset + at as u64, length, buffer),
            None => Ok(Bytes::Borrowed(&self.ram[run.offset as usize + at..][..length])),
        }
    }

    fn damaged<const N: usize>(self, run: &Run<N>) -> StoreError {
        let file = self
            .packs
            .filter(|_| run.pack != IN_RAM)
            .map_or("RAM".into(), |packs| packs.dir.file(Name::Pack(run.pack)));
        StoreError::damaged(
            &file,
            &format!("a checksum does not match in the run at byte {}", run.offset),
        )
    }
}

#[derive(Clone, Copy)]
pub struct Entry<const N: usize> {
    pub first: Key<N>,
    start: usize,
    end: usize,
    crc: u32,
}

/// The buffers with which one thread reads runs: an index and one block, whatever their size.
pub struct Reader<const N: usize> {
    pub codec: Codec,
    index: Vec<Entry<N>>,
    buffer: Vec<u8>,
    keys: Vec<Key<N>>,
}

impl<const N: usize> Reader<N> {
    pub fn new(tail_bits: u32) -> Self {
        Self {
            codec: Codec::new(tail_bits),
            index: Vec::new(),
            buffer: Vec::new(),
            keys: Vec::new(),
        }
    }

    pub fn index(&mut self, media: Media, run: &Run<N>) -> Result<&[Entry<N>]> {
        let bytes =
            media.read(run, run.body(), run.bytes as usize - run.body(), &mut self.buffer)?;
        self.index.clear();
        let (mut fields, mut start) = (Fields(&bytes), 0);
        while let (Some(first), Some(length), Some(crc)) =
            (fields.key(), fields.u32(), fields.u32())
        {
            self.index.push(Entry { first, start, end: start + length as usize, crc });
            start += length as usize;
        }
        if crc32fast::hash(&bytes) != run.crc || start != run.body() {
            return Err(media.damaged(run));
        }
        Ok(&self.index)
    }

    /// Checks every byte of a run, without decoding it.
    pub fn check(&mut self, media: Media, run: &Run<N>) -> Result<()> {
        self.index(media, run)?;
        for entry in &self.index {
            let block = media.read(run, entry.start, entry.end - entry.start, &mut self.buffer)?;
            if crc32fast::hash(&block) != entry.crc {
                return Err(media.damaged(run));
            }
        }
        Ok(())
    }

    /// Visits the keys of `run` that lie in `span`, a block at a time, until `visit` says no more.
    pub fn scan(
        &mut self,
        media: Media,
        run: &Run<N>,
        span: Span<N>,
        visit: &mut dyn FnMut(&[Key<N>]) -> bool,
    ) -> Result<()> {
        if run.last < span.from || run.first >= span.to {
            return Ok(());
        }
        let index = self.index(media, run)?;
        let begin = index.partition_point(|entry| entry.first <= span.from).saturating_sub(1);
        let end = index.partition_point(|entry| entry.first < span.to);
        let mut entries = &self.index[begin..end.max(begin)];
        while let Some(base) = entries.first().map(|entry| entry.start) {
            let window;
            (window, entries) = entries
                .split_at(entries.partition_point(|entry| entry.end - base <= WINDOW).max(1));
            let bytes =
                media.read(run, base, window[window.len() - 1].end - base, &mut self.buffer)?;
            for entry in window {
                let block = Some(&bytes[entry.start - base..entry.end - base])
                    .filter(|block| crc32fast::hash(block) == entry.crc);
                block
                    .and_then(|block| self.codec.decode(block, entry.first, &mut self.keys))
                    .ok_or_else(|| media.damaged(run))?;
                let keys = &self.keys[..self.keys.partition_point(|key| *key < span.to)];
                if !visit(&keys[keys.partition_point(|key| *key < span.from)..]) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
