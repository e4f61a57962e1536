//! A run: an immutable ascending sequence of keys, in RAM or in a pack.
//!
//! ```text
//! block | block | … | for each block: first key | length: u32 | CRC-32 of the block: u32
//! ```
//!
//! The manifest holds the CRC-32 of that index, so every byte is checked before it is used.

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::block::{Codec, block_keys};
use super::key::{Key, StoredKey};

/// The pack number of a run that is in RAM.
const IN_RAM: u32 = 0;
/// The chain of a run that has not been given one.
const NO_CHAIN: u32 = 0;
/// Runs are joined up to this much index, which is read whole at each visit.
const MOST_INDEX: usize = 8 << 10;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct IndexEntry<const N: usize> {
    pub first: StoredKey<N>,
    pub length: U32,
    pub crc: U32,
}

/// A run as the manifest lists it.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct RunRecord<const N: usize> {
    first: StoredKey<N>,
    last: StoredKey<N>,
    offset: U64,
    pack: U32,
    bytes: U32,
    blocks: U32,
    keys: U32,
    crc: U32,
    chain: U32,
}

/// Where a run's bytes lie, and what is known of its keys without reading them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run<const N: usize> {
    first: Key<N>,
    last: Key<N>,
    offset: u64,
    pack: u32,
    bytes: u32,
    blocks: u32,
    keys: u32,
    crc: u32,
    chain: u32,
}

impl<const N: usize> Run<N> {
    const ENTRY: usize = size_of::<IndexEntry<N>>();

    /// Replaces `out` with the run of these keys, which ascend. It has no place and no chain yet.
    pub fn encode(keys: &[Key<N>], codec: &mut Codec, out: &mut Vec<u8>) -> Self {
        debug_assert!(keys.is_sorted_by(|a, b| a < b));
        out.clear();
        let blocks = keys.len().div_ceil(block_keys(N));
        let mut index = Vec::with_capacity(blocks);
        for block in keys.chunks(keys.len().div_ceil(blocks)) {
            let start = out.len();
            codec.encode(block, out);
            let (length, crc) = ((out.len() - start) as u32, crc32fast::hash(&out[start..]));
            index.push(IndexEntry {
                first: block[0].map(U64::new),
                length: length.into(),
                crc: crc.into(),
            });
        }
        out.extend_from_slice(index.as_bytes());
        Self {
            first: keys[0],
            last: keys[keys.len() - 1],
            offset: 0,
            pack: IN_RAM,
            bytes: out.len() as u32,
            blocks: index.len() as u32,
            keys: keys.len() as u32,
            crc: crc32fast::hash(index.as_bytes()),
            chain: NO_CHAIN,
        }
    }

    /// `None` if no run could have these numbers.
    pub fn from_record(record: &RunRecord<N>) -> Option<Self> {
        let run = Self {
            first: record.first.map(U64::get),
            last: record.last.map(U64::get),
            offset: record.offset.get(),
            pack: record.pack.get(),
            bytes: record.bytes.get(),
            blocks: record.blocks.get(),
            keys: record.keys.get(),
            crc: record.crc.get(),
            chain: record.chain.get(),
        };
        let has_body = run.blocks > 0 && run.blocks as usize * Self::ENTRY < run.bytes as usize;
        (has_body && run.chain < 1 << 31).then_some(run)
    }

    pub fn to_record(self) -> RunRecord<N> {
        RunRecord {
            first: self.first.map(U64::new),
            last: self.last.map(U64::new),
            offset: self.offset.into(),
            pack: self.pack.into(),
            bytes: self.bytes.into(),
            blocks: self.blocks.into(),
            keys: self.keys.into(),
            crc: self.crc.into(),
            chain: self.chain.into(),
        }
    }

    pub fn first(&self) -> &Key<N> {
        &self.first
    }

    pub fn last(&self) -> &Key<N> {
        &self.last
    }

    pub fn keys(&self) -> u64 {
        self.keys.into()
    }

    pub fn blocks(&self) -> u64 {
        self.blocks.into()
    }

    /// Its length, with the index.
    pub fn bytes(&self) -> usize {
        self.bytes as usize
    }

    /// The bytes before the index.
    pub fn body(&self) -> usize {
        self.bytes() - self.blocks as usize * Self::ENTRY
    }

    /// The CRC-32 of the index.
    pub fn crc(&self) -> u32 {
        self.crc
    }

    /// `None` if it is in RAM.
    pub fn pack(&self) -> Option<u32> {
        (self.pack != IN_RAM).then_some(self.pack)
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn move_to(&mut self, pack: Option<u32>, offset: u64) {
        (self.pack, self.offset) = (pack.unwrap_or(IN_RAM), offset);
    }

    /// Runs of one *chain* do not overlap, so a key range touches few of them.
    pub fn chain(&self) -> u32 {
        self.chain
    }

    pub fn has_chain(&self) -> bool {
        self.chain != NO_CHAIN
    }

    pub fn in_chain(self, chain: u32) -> Self {
        Self { chain, ..self }
    }
}

/// Makes one run of neighbours in a chain: their blocks follow one another, and then one index.
pub struct Joiner<const N: usize> {
    run: Run<N>,
    index: Vec<u8>,
}

impl<const N: usize> Joiner<N> {
    /// `first` must be the first run that is added.
    pub fn new(first: Run<N>) -> Self {
        Self { run: Run { bytes: 0, blocks: 0, keys: 0, ..first }, index: Vec::new() }
    }

    /// Adds a run, and returns its blocks for the caller to write. `None` if it cannot follow.
    pub fn add<'a>(&mut self, part: &Run<N>, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let ((body, entries), run) = (bytes.split_at(part.body()), &mut self.run);
        // A checkpoint within a merge can leave neighbours that overlap.
        let follows = part.chain == run.chain && part.first > run.last;
        if !(self.index.is_empty() || follows && self.index.len() + entries.len() <= MOST_INDEX) {
            return None;
        }
        self.index.extend_from_slice(entries);
        run.last = part.last;
        run.bytes += part.bytes;
        run.blocks += part.blocks;
        run.keys += part.keys;
        Some(body)
    }

    /// The joined run, and the index that ends it.
    pub fn finish(self) -> (Run<N>, Vec<u8>) {
        (Run { crc: crc32fast::hash(&self.index), ..self.run }, self.index)
    }
}

#[cfg(test)]
impl Run<1> {
    /// A run of consecutive keys, and its bytes.
    pub fn of(keys: std::ops::Range<u64>) -> (Self, Vec<u8>) {
        let (keys, mut bytes) = (Vec::from_iter(keys.map(|key| [key])), Vec::new());
        (Self::encode(&keys, &mut Codec::new(2), &mut bytes), bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_has_the_released_layout() {
        let run = Run {
            first: [1],
            last: [2],
            offset: 3,
            pack: 4,
            bytes: 500,
            blocks: 6,
            keys: 7,
            crc: 8,
            chain: 9,
        };
        let words = [1_u64, 2, 3].map(u64::to_le_bytes).concat();
        let counts = [4_u32, 500, 6, 7, 8, 9].map(u32::to_le_bytes).concat();
        assert_eq!(run.to_record().as_bytes(), [words, counts].concat());
        assert_eq!(Run::from_record(&run.to_record()), Some(run));
        for impossible in
            [Run { blocks: 0, ..run }, Run { bytes: 96, ..run }, run.in_chain(1 << 31)]
        {
            assert_eq!(Run::from_record(&impossible.to_record()), None);
        }
    }

    #[test]
    fn only_a_later_run_of_the_same_chain_is_joined() {
        let [first, overlapping, later] = [0..5000, 4999..6000, 5000..6000].map(Run::of);
        let mut joiner = Joiner::new(first.0);
        assert!(joiner.add(&first.0, &first.1).is_some());
        assert!(joiner.add(&overlapping.0, &overlapping.1).is_none());
        assert!(joiner.add(&later.0.in_chain(2), &later.1).is_none());
        assert!(joiner.add(&later.0, &later.1).is_some());
        let (run, index) = joiner.finish();
        assert_eq!((run.first, run.last, run.keys, run.blocks), ([0], [5999], 6000, 3));
        assert_eq!(run.body() + index.len(), first.1.len() + later.1.len());
    }
}
