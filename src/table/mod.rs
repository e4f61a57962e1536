//! Exact sets of states, and the allowance of memory that they grow within.

pub mod snapshot;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::marker::PhantomData;

use ahash::RandomState;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use zerocopy::{Immutable, IntoBytes};

use crate::board::{Square, zobrist};
use crate::table::snapshot::reserved;

/// The allowance is spent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Full;

/// The bytes that a group of vectors may still take.
#[derive(Default, Serialize, Deserialize)]
pub struct Room {
    left: usize,
}

impl Room {
    /// At most 4 GiB is used, so that a `u32` can index any of the vectors.
    pub fn new(bytes: usize) -> Self {
        Self { left: bytes.min(u32::MAX as usize) }
    }

    /// Makes space for `more` items. While a vector moves, its old and its new block both count.
    #[inline]
    pub fn reserve<T>(&mut self, items: &mut Vec<T>, more: usize) -> Result<(), Full> {
        let old = items.capacity();
        if items.len() + more > old {
            let new = self.enlarge::<T>(old, items.len() + more)?;
            items.reserve_exact(new - items.len());
        }
        Ok(())
    }

    /// Pays for a block of at least `needed` items in place of one of `old`, and returns its size.
    pub fn enlarge<T>(&mut self, old: usize, needed: usize) -> Result<usize, Full> {
        let new = (2 * old).max(needed).max(16).min(self.left / size_of::<T>());
        if new < needed {
            return Err(Full);
        }
        self.left -= (new - old) * size_of::<T>();
        Ok(new)
    }

    /// Lengthens `items` to `len`, with defaults.
    pub fn resize<T: Default>(&mut self, items: &mut Vec<T>, len: usize) -> Result<(), Full> {
        self.reserve(items, len - items.len())?;
        items.resize_with(len, T::default);
        Ok(())
    }

    #[inline]
    pub fn push<T>(&mut self, items: &mut Vec<T>, item: T) -> Result<(), Full> {
        self.reserve(items, 1)?;
        items.push(item);
        Ok(())
    }
}

/// A priority queue that yields its least item first, and grows within a [`Room`].
pub struct Queue<T>(BinaryHeap<Reverse<T>>);

impl<T: Ord> Queue<T> {
    pub fn new() -> Self {
        Self(BinaryHeap::new())
    }

    #[inline]
    pub fn push(&mut self, item: T, room: &mut Room) -> Result<(), Full> {
        let len = self.0.len();
        if len == self.0.capacity() {
            self.0.reserve_exact(room.enlarge::<T>(len, len + 1)? - len);
        }
        self.0.push(Reverse(item));
        Ok(())
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop().map(|item| item.0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T: Serialize> Serialize for Queue<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        reserved::serialize_slice(self.0.as_slice(), self.0.capacity(), to)
    }
}

impl<'de, T: Deserialize<'de> + Ord> Deserialize<'de> for Queue<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        reserved::deserialize(from).map(|items| Self(items.into()))
    }
}

/// How a [`Table`] hashes its keys.
pub trait KeyHash<W> {
    fn of(key: &[W]) -> u64;
}

/// For keys that are built afresh each time.
#[derive(Default)]
pub struct ByBytes;

impl<W: IntoBytes + Immutable> KeyHash<W> for ByBytes {
    #[inline]
    fn of(key: &[W]) -> u64 {
        const HASHER: RandomState = RandomState::with_seeds(
            0x243f_6a88_85a3_08d3,
            0x1319_8a2e_0370_7344,
            0xa409_3822_299f_31d0,
            0x082e_fa98_ec4e_6c89,
        );
        HASHER.hash_one(key.as_bytes())
    }
}

/// For states, whose keys are the boxes and then the player.
#[derive(Default)]
pub struct ByZobrist;

impl KeyHash<Square> for ByZobrist {
    #[inline]
    fn of(key: &[Square]) -> u64 {
        key.split_last()
            .map_or(0, |(&player, boxes)| zobrist::boxes(boxes) ^ zobrist::player(player))
    }
}

/// For keys that are hashes themselves.
#[derive(Default)]
pub struct ByFirstWord;

impl KeyHash<u64> for ByFirstWord {
    #[inline]
    fn of(key: &[u64]) -> u64 {
        key[0]
    }
}

/// Numbers distinct keys from 0. Keys are compared in full: the hash only chooses a slot.
#[derive(Default, Serialize, Deserialize)]
#[serde(from = "Unindexed<W>")]
#[serde(bound(serialize = "W: Serialize"))]
#[serde(bound(deserialize = "W: Deserialize<'de> + Copy + IntoBytes + Immutable, H: KeyHash<W>"))]
pub struct Table<W = Square, H = ByBytes> {
    #[serde(with = "reserved")]
    words: Vec<W>,
    /// Where each key ends in `words`.
    #[serde(with = "reserved")]
    ends: Vec<u32>,
    /// A key's hash and its number plus one, or zeros.
    #[serde(serialize_with = "reserved::serialize_length")]
    slots: Vec<(u32, u32)>,
    #[serde(skip)]
    hash: PhantomData<H>,
}

/// A table as it is stored. The hashes differ between processors, so they are computed again.
#[derive(Deserialize)]
#[serde(bound = "W: Deserialize<'de>")]
struct Unindexed<W> {
    #[serde(with = "reserved")]
    words: Vec<W>,
    #[serde(with = "reserved")]
    ends: Vec<u32>,
    slots: u32,
}

impl<W: Copy + IntoBytes + Immutable, H: KeyHash<W>> From<Unindexed<W>> for Table<W, H> {
    fn from(Unindexed { words, ends, slots }: Unindexed<W>) -> Self {
        let mut table =
            Self { words, ends, slots: vec![(0, 0); slots as usize], hash: PhantomData };
        for id in 0..table.len() {
            table.place((H::of(table.key(id)) as u32, id + 1));
        }
        table
    }
}

impl<W: Copy + IntoBytes + Immutable, H: KeyHash<W>> Table<W, H> {
    pub fn len(&self) -> u32 {
        self.ends.len() as u32
    }

    #[inline]
    pub fn key(&self, id: u32) -> &[W] {
        let start = id.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.words[start as usize..self.ends[id as usize] as usize]
    }

    /// Forgets the keys, and keeps their memory.
    pub fn clear(&mut self) {
        self.words.clear();
        self.ends.clear();
        self.slots.fill((0, 0));
    }

    #[inline]
    pub fn find(&self, key: &[W]) -> Option<u32> {
        self.find_hashed(key, H::of(key))
    }

    /// The same, for a caller that has kept the key's hash up to date.
    #[inline]
    pub fn find_hashed(&self, key: &[W], hash: u64) -> Option<u32> {
        debug_assert_eq!(hash, H::of(key));
        if self.slots.is_empty() { None } else { self.probe(key, hash as u32).ok() }
    }

    /// The key's number, and whether it is new.
    #[inline]
    pub fn add(&mut self, key: &[W], room: &mut Room) -> Result<(u32, bool), Full> {
        self.add_hashed(key, H::of(key), room)
    }

    /// The same, for a caller that has kept the key's hash up to date.
    #[inline]
    pub fn add_hashed(
        &mut self,
        key: &[W],
        hash: u64,
        room: &mut Room,
    ) -> Result<(u32, bool), Full> {
        debug_assert_eq!(hash, H::of(key));
        if 3 * self.ends.len() >= 2 * self.slots.len() {
            self.rehash(room)?;
        }
        let hash = hash as u32;
        let slot = match self.probe(key, hash) {
            Ok(id) => return Ok((id, false)),
            Err(slot) => slot,
        };
        room.reserve(&mut self.words, key.len())?;
        room.push(&mut self.ends, (self.words.len() + key.len()) as u32)?;
        self.words.extend_from_slice(key);
        self.slots[slot] = (hash, self.len());
        Ok((self.len() - 1, true))
    }

    /// The key's number, or the empty slot where it belongs.
    #[inline]
    fn probe(&self, key: &[W], hash: u32) -> Result<u32, usize> {
        let mask = self.slots.len() - 1;
        let mut at = hash as usize & mask;
        loop {
            match self.slots[at] {
                (_, 0) => return Err(at),
                (found, id) if found == hash && self.key(id - 1).as_bytes() == key.as_bytes() => {
                    return Ok(id - 1);
                }
                _ => at = (at + 1) & mask,
            }
        }
    }

    fn rehash(&mut self, room: &mut Room) -> Result<(), Full> {
        let old = self.slots.len();
        let size = room.enlarge::<(u32, u32)>(old, (2 * old).max(64))?;
        for slot in std::mem::replace(&mut self.slots, vec![(0, 0); size]) {
            if slot.1 != 0 {
                self.place(slot);
            }
        }
        Ok(())
    }

    /// Indexes a key that has no slot yet.
    #[inline]
    fn place(&mut self, slot: (u32, u32)) {
        let mask = self.slots.len() - 1;
        let mut at = slot.0 as usize & mask;
        while self.slots[at].1 != 0 {
            at = (at + 1) & mask;
        }
        self.slots[at] = slot;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_fills_its_room_and_then_keeps_what_it_has() {
        let (mut table, mut room) = (Table::<u16>::default(), Room::new(100_000));
        let key = |id: u32| vec![id as u16; 1 + id as usize % 5];
        let count = (0..).find(|&id| table.add(&key(id), &mut room) != Ok((id, true))).unwrap();
        let bytes =
            2 * table.words.capacity() + 4 * table.ends.capacity() + 8 * table.slots.capacity();
        assert!((40_000..=100_000).contains(&bytes), "{bytes}");
        assert!((0..count).all(|id| table.find(&key(id)) == Some(id)));
        assert_eq!(table.find(&key(count)), None);
    }
}
