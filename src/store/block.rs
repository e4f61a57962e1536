//! A block: a few thousand ascending keys, delta-coded and compressed on their own.
//!
//! ```text
//! keys: u32 | a: u32 | b: u32 | tokens: a bytes of zstd | tails: b bytes of zstd | extra bits
//! ```
//!
//! A key's last word is split into its *tail*, the low bits, and its *stem*. Tails have a skewed
//! distribution of their own, so they are a byte each, apart. The stem's rise since the key before
//! is one token: the rise itself below 64, else its length and second bit, with the rest in the
//! extra bits, lowest first. When an earlier word changes, a token 255 comes first, the XOR of
//! those words is added after the tails, and the stem rises from 0. The key before the first is
//! the first itself, which the run's index holds.

use std::hint::select_unpredictable;

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, IntoBytes};

use super::compressor::Compressor;
use crate::cpu;

const ESCAPE: u8 = 255;
/// The most bits that one word holds, wherever in a byte they begin.
const AT_ONCE: u32 = 56;

/// The most keys in a block.
pub const fn block_keys(words: usize) -> usize {
    if words <= 2 { 4096 } else { 4096 / words }
}

/// For each token, the least rise and the number of extra bits.
static TOKENS: [(u64, u32); 256] = {
    let mut tokens = [(0, 0); 256];
    let mut token = 0;
    while token < 180 {
        let bits = if token < 64 { 0 } else { (token as u32 - 54) / 2 };
        tokens[token] =
            (if token < 64 { token as u64 } else { (2 + token as u64 % 2) << bits }, bits);
        token += 1;
    }
    tokens
};

/// The compression contexts and buffers of one thread. They are made on first use.
pub struct Codec {
    tail_bits: u32,
    compressor: Compressor,
    tokens: Vec<u8>,
    tails: Vec<u8>,
    bits: Vec<u8>,
}

impl Codec {
    /// The low `tail_bits` of a key, at most 8, are coded apart.
    pub fn new(tail_bits: u32) -> Self {
        let (compressor, tokens, tails, bits) = Default::default();
        Self { tail_bits, compressor, tokens, tails, bits }
    }

    pub(super) fn tail_bits(&self) -> u32 {
        self.tail_bits
    }

    /// Appends the block of these keys to `out`.
    pub fn encode<const N: usize>(&mut self, keys: &[[u64; N]], out: &mut Vec<u8>) {
        let shift = self.tail_bits;
        self.tails.clear();
        self.tails.extend(keys.iter().map(|key| (key[N - 1] & !(u64::MAX << shift)) as u8));
        self.tokens.resize(2 * keys.len(), 0);
        self.bits.resize(8 * keys.len() + 16, 0);
        let (tokens, bits, changes) = (&mut self.tokens[..], &mut self.bits[..], &mut self.tails);
        let (count, length) = cpu::tuned(
            #[inline(always)]
            || write_stems(keys, shift, tokens, bits, changes),
        );
        let start = out.len();
        out.extend_from_slice([keys.len() as u32, 0, 0].map(U32::new).as_bytes());
        for (at, stream) in [(4, &self.tokens[..count]), (8, &self.tails[..])] {
            let frame = self.compressor.compress(stream);
            out[start + at..][..4].copy_from_slice(U32::new(frame.len() as u32).as_bytes());
            out.extend_from_slice(frame);
        }
        out.extend_from_slice(&self.bits[..length]);
    }

    /// Compresses bytes that are no keys.
    pub fn compress(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.compressor.compress(bytes).to_vec()
    }

    /// `None` unless the frame holds at most so many bytes.
    pub fn decompress(&mut self, frame: &[u8], most: usize) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.compressor.decompress(frame, most, &mut bytes).map(|()| bytes)
    }

    /// Replaces `keys` with those of a block that begins with `first`. `None` if it is malformed.
    pub fn decode<const N: usize>(
        &mut self,
        block: &[u8],
        first: [u64; N],
        keys: &mut Vec<[u64; N]>,
    ) -> Option<()> {
        let (header, rest) = <[U32; 3]>::read_from_prefix(block).ok()?;
        let [count, a, b] = header.map(|number| number.get() as usize);
        let (tokens, rest) = rest.split_at_checked(a).filter(|_| count <= block_keys(N))?;
        let (tails, bits) = rest.split_at_checked(b)?;
        self.compressor.decompress(tokens, 2 * count, &mut self.tokens)?;
        self.compressor.decompress(tails, count * (8 * N - 7), &mut self.tails)?;
        self.bits.clear();
        self.bits.extend_from_slice(bits);
        self.bits.extend([0; 16]);

        let (tails, changes) = self.tails.split_at_checked(count)?;
        let streams = Streams { tokens: &self.tokens, tails, changes, bits: &self.bits };
        let shift = self.tail_bits;
        keys.resize(count, first);
        cpu::tuned(
            #[inline(always)]
            || streams.read(first, shift, keys),
        )
    }
}

/// Writes the keys' tokens, extra bits and changes of earlier words. Returns the bytes of the first two.
#[inline(always)]
fn write_stems<const N: usize>(
    keys: &[[u64; N]],
    shift: u32,
    tokens: &mut [u8],
    bits: &mut [u8],
    changes: &mut Vec<u8>,
) -> (usize, usize) {
    let (mut before, mut count) = (keys[0], 0);
    let (mut pending, mut filled, mut written) = (0_u64, 0, 0);
    let mut put = |value: u64, width: u32| {
        pending |= value << filled;
        bits[written..written + 8].copy_from_slice(&pending.to_le_bytes());
        filled += width;
        (pending, written) = (pending >> (filled & 0x38), written + filled as usize / 8);
        filled &= 7;
    };
    for key in keys {
        if key[..N - 1] != before[..N - 1] {
            (tokens[count], count) = (ESCAPE, count + 1);
            (0..N - 1).for_each(|at| {
                changes.extend_from_slice(U64::new(key[at] ^ before[at]).as_bytes())
            });
            before[N - 1] = 0;
        }
        let rise = (key[N - 1] >> shift) - (before[N - 1] >> shift);
        let long = (rise | 2).ilog2() - 1;
        let token =
            select_unpredictable(rise < 64, rise, 52 + 2 * u64::from(long) + (rise >> long));
        let (least, extra) = TOKENS[token as u8 as usize];
        (tokens[count], count) = (token as u8, count + 1);
        if extra <= AT_ONCE {
            put(rise - least, extra);
        } else {
            put((rise - least) & u64::from(u32::MAX), 32);
            put((rise - least) >> 32, extra - 32);
        }
        before = *key;
    }
    (count, written + usize::from(filled != 0))
}

/// A block's parts, decompressed. The bits are padded.
struct Streams<'a> {
    tokens: &'a [u8],
    tails: &'a [u8],
    changes: &'a [u8],
    bits: &'a [u8],
}

impl Streams<'_> {
    #[inline(always)]
    fn read<const N: usize>(
        self,
        first: [u64; N],
        shift: u32,
        keys: &mut [[u64; N]],
    ) -> Option<()> {
        let (mut changes, mut tokens) = (self.changes, self.tokens.iter());
        let (mut key, mut stem, mut position) = (first, first[N - 1] >> shift, 0);
        let mut take = |width: u32| {
            let bytes = self.bits.get(position / 8..position / 8 + 8)?;
            let window = u64::from_le_bytes(bytes.try_into().ok()?) >> (position % 8);
            position += width as usize;
            Some(window & !(u64::MAX << width))
        };
        for (out, &tail) in keys.iter_mut().zip(self.tails) {
            let mut token = *tokens.next()?;
            if N > 1 && token == ESCAPE {
                for word in &mut key[..N - 1] {
                    let (change, rest) = U64::read_from_prefix(changes).ok()?;
                    (*word, changes) = (*word ^ change.get(), rest);
                }
                (token, stem) = (*tokens.next()?, 0);
            }
            let (least, extra) = TOKENS[token as usize];
            let rest =
                if extra <= AT_ONCE { take(extra)? } else { take(32)? | take(extra - 32)? << 32 };
            stem = stem.wrapping_add(least + rest);
            key[N - 1] = stem << shift | u64::from(tail);
            *out = key;
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round_trips<const N: usize>() {
        let mut rng = fastrand::Rng::with_seed(N as u64);
        for tail_bits in 2..=8 {
            let (mut codec, mut decoded) = (Codec::new(tail_bits), Vec::new());
            for count in [1, 2, 50, block_keys(N)] {
                let mut word = |at| {
                    if at + 1 < N && rng.u8(..8) > 0 { 0 } else { rng.u64(..) >> rng.u32(..64) }
                };
                let mut keys: Vec<[u64; N]> =
                    (0..count).map(|_| std::array::from_fn(&mut word)).collect();
                keys.sort_unstable();
                keys.dedup();
                let mut block = Vec::new();
                codec.encode(&keys, &mut block);
                codec.decode(&block, keys[0], &mut decoded).unwrap();
                assert_eq!(decoded, keys);
            }
        }
    }

    #[test]
    fn keys_of_each_width_come_back() {
        round_trips::<1>();
        round_trips::<2>();
        round_trips::<8>();
        round_trips::<65>();
    }
}
