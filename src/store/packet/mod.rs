//! A packet: keys of many buckets, compressed for their way to another store.
//!
//! The keys ascend whatever their buckets, which makes them far denser than those of one bucket. Each
//! key's bucket is a *place* in the packet's list of buckets. The first byte tells a [`small`] packet
//! from a [`large`] one. Packets are never stored.

mod large;
mod small;

use ahash::AHashMap;

use super::error::Result;
use super::key::{BucketId, Key, sort};
use super::writer::Writer;

/// The most keys of a small packet.
const SMALL: usize = 1024;
/// The numbers of a packet's buckets tend to differ by a few *strides* of this power of two, and a
/// little more or less.
const STRIDE_BITS: u32 = 31;
const WHOLE: &str = "a packet arrives as it was sent";

/// A key on its way to a bucket.
pub type Entry<const N: usize> = (Key<N>, BucketId);

/// From one bucket's number to the next.
struct Rise {
    strides: u64,
    rest: i64,
}

impl Rise {
    fn of(ascending: &[BucketId]) -> impl Iterator<Item = Self> {
        ascending.iter().scan(0, |before, &id| {
            let rise = id - std::mem::replace(before, id);
            let strides = (rise >> STRIDE_BITS) + (rise >> (STRIDE_BITS - 1) & 1);
            Some(Self { strides, rest: rise.wrapping_sub(strides << STRIDE_BITS) as i64 })
        })
    }

    fn ids(rises: impl Iterator<Item = Self>) -> Vec<BucketId> {
        let next = |id: &mut BucketId, Self { strides, rest }| {
            *id = id.wrapping_add(strides << STRIDE_BITS).wrapping_add_signed(rest);
            Some(*id)
        };
        rises.scan(0, next).collect()
    }
}

/// Sorts the entries, and puts in each the place of its bucket. Returns the buckets, ascending.
fn arrange<const N: usize>(entries: &mut [Entry<N>], words: &mut Vec<Key<1>>) -> Vec<BucketId> {
    let (mut numbers, mut all_keys) = (AHashMap::new(), 0);
    for (key, id) in &mut *entries {
        let next = numbers.len() as u64;
        (*id, all_keys) = (*numbers.entry(*id).or_insert(next), all_keys | key[0]);
    }
    let (mut places, mut ids) = (vec![0; numbers.len()], Vec::from_iter(numbers));
    ids.sort_unstable();
    ids.iter().zip(0..).for_each(|(id, place)| places[id.1 as usize] = place);
    let bits = ids.len().next_power_of_two().ilog2();
    if N == 1 && all_keys.leading_zeros() >= bits {
        // Single words are sorted far more quickly than pairs.
        words.clear();
        words.extend(entries.iter().map(|&(key, number)| [key[0] << bits | number]));
        sort(words);
        for (entry, &[word]) in entries.iter_mut().zip(&*words) {
            *entry = ([word >> bits; N], places[word as usize & ((1 << bits) - 1)]);
        }
    } else {
        entries.iter_mut().for_each(|entry| entry.1 = places[entry.1 as usize]);
        entries.sort_unstable();
    }
    ids.into_iter().map(|id| id.0).collect()
}

impl<const N: usize> Writer<'_, '_, N> {
    /// Empties a list of at most 65,536 entries into a packet. `words` is scratch space.
    pub fn pack(&mut self, entries: &mut Vec<Entry<N>>, words: &mut Vec<Key<1>>) -> Vec<u8> {
        assert!(entries.len() <= 1 << 16);
        let ids = arrange(entries, words);
        let (codec, is_small) = (self.codec(), entries.len() <= SMALL);
        let packet = match vec![u8::from(is_small)] {
            head if is_small => small::encode(entries, &ids, codec.tail_bits() as usize, head),
            head => large::encode(entries, &ids, codec, head),
        };
        entries.clear();
        packet
    }

    /// Writes the keys of a packet to their buckets.
    pub fn unpack(&mut self, packet: &[u8]) -> Result<()> {
        let entries = match packet.split_first().expect(WHOLE) {
            (0, packet) => large::decode(packet, self.codec()),
            (_, packet) => small::decode(packet, self.codec().tail_bits() as usize),
        };
        entries.into_iter().try_for_each(|(key, id)| self.write(id, key))
    }
}
