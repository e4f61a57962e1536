//! Reading runs, a block at a time, with every checksum checked.

use zerocopy::FromBytes;
use zerocopy::little_endian::U64;

use super::block::Codec;
use super::error::Result;
use super::key::{Key, Span};
use super::media::Media;
use super::packs::IO_BYTES;
use super::run::{IndexEntry, Run};

/// A block's first key, and its place in the run.
#[derive(Clone, Copy)]
struct Block<const N: usize> {
    first: Key<N>,
    start: usize,
    end: usize,
    crc: u32,
}

/// The buffers with which one thread reads runs: an index and one block, whatever their size.
pub struct Reader<const N: usize> {
    codec: Codec,
    index: Vec<Block<N>>,
    buffer: Vec<u8>,
    keys: Vec<Key<N>>,
}

impl<const N: usize> Reader<N> {
    pub fn new(tail_bits: u32) -> Self {
        let (index, buffer, keys) = Default::default();
        Self { codec: Codec::new(tail_bits), index, buffer, keys }
    }

    /// The thread writes with the same codec, since its contexts are large.
    pub fn codec(&mut self) -> &mut Codec {
        &mut self.codec
    }

    /// The first key of each block.
    pub fn firsts(&mut self, media: &Media, run: &Run<N>) -> Result<impl Iterator<Item = Key<N>>> {
        self.read_index(media, run)?;
        Ok(self.index.iter().map(|block| block.first))
    }

    fn read_index(&mut self, media: &Media, run: &Run<N>) -> Result<()> {
        let bytes = media.read(run, run.body()..run.bytes(), &mut self.buffer)?;
        let entries = <[IndexEntry<N>]>::ref_from_bytes(&bytes).map_err(|_| media.damaged(run))?;
        let mut start = 0;
        self.index.clear();
        self.index.extend(entries.iter().map(|entry| {
            let (first, end) = (entry.first.map(U64::get), start + entry.length.get() as usize);
            Block { first, start: std::mem::replace(&mut start, end), end, crc: entry.crc.get() }
        }));
        if crc32fast::hash(&bytes) != run.crc() || start != run.body() {
            return Err(media.damaged(run));
        }
        Ok(())
    }

    /// Checks every byte of a run, without decoding it.
    pub fn check(&mut self, media: &Media, run: &Run<N>) -> Result<()> {
        self.read_index(media, run)?;
        for block in &self.index {
            let bytes = media.read(run, block.start..block.end, &mut self.buffer)?;
            if crc32fast::hash(&bytes) != block.crc {
                return Err(media.damaged(run));
            }
        }
        Ok(())
    }

    /// Visits the keys of `run` that lie in `span`, a block at a time, until `visit` says no more.
    pub fn scan(
        &mut self,
        media: &Media,
        run: &Run<N>,
        span: Span<N>,
        visit: &mut dyn FnMut(&[Key<N>]) -> bool,
    ) -> Result<()> {
        if *run.last() < span.from || *run.first() >= span.to {
            return Ok(());
        }
        self.read_index(media, run)?;
        let begin = self.index.partition_point(|block| block.first <= span.from).saturating_sub(1);
        let end = self.index.partition_point(|block| block.first < span.to);
        let mut rest = &self.index[begin..end.max(begin)];
        while let Some(base) = rest.first().map(|block| block.start) {
            let blocks;
            (blocks, rest) =
                rest.split_at(rest.partition_point(|block| block.end - base <= IO_BYTES).max(1));
            let bytes = media.read(run, base..blocks[blocks.len() - 1].end, &mut self.buffer)?;
            for block in blocks {
                Some(&bytes[block.start - base..block.end - base])
                    .filter(|bytes| crc32fast::hash(bytes) == block.crc)
                    .and_then(|bytes| self.codec.decode(bytes, block.first, &mut self.keys))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::buckets::Buckets;

    fn scan(run: &Run<1>, bytes: &[u8], span: Span<1>) -> Result<Vec<u64>> {
        let (mut media, mut keys) = (Media::new(1 << 20, None, Vec::new()), Vec::new());
        media.place(bytes, &mut Buckets::<1>::new(0, 8, 2))?;
        Reader::new(2).scan(&media, run, span, &mut |block| {
            keys.extend(block.as_flattened());
            true
        })?;
        Ok(keys)
    }

    #[test]
    fn a_scan_gives_just_the_keys_of_its_span() {
        let (run, bytes) = Run::of(100..12_100);
        for (from, to) in [(0, 100), (0, 101), (4099, 4101), (4100, 8100), (12_099, 20_000)] {
            let keys = scan(&run, &bytes, Span { from: [from], to: [to] }).unwrap();
            assert_eq!(keys, Vec::from_iter(from.max(100)..to.min(12_100)));
        }
    }

    #[test]
    fn a_flipped_bit_anywhere_in_a_run_is_damage() {
        let (run, bytes) = Run::of(0..5000);
        for at in 0..bytes.len() {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1 << (at % 8);
            assert!(scan(&run, &flipped, Span::ALL).is_err(), "byte {at}");
        }
    }
}
