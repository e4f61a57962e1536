//! The distinct keys of one key range, in a hash table that other piles are streamed past.
//!
//! A layer has many runs, and is checked against many more. Hashing costs each key the same
//! however many there are, where merging them would not.

use super::{Key, Span};

/// Bits of the filter for each key. Most keys that are streamed past miss, and stop there.
const FILTER_BITS: usize = 32;
const GROUP: usize = 64;

pub struct Sieve<const N: usize> {
    /// What it covers. The end falls if more keys arrive than fit.
    pub span: Span<N>,
    pub keys: Vec<Key<N>>,
    /// For each key, the mark that it first came with.
    pub marks: Vec<u32>,
    /// A place in `keys` plus one, or 0.
    table: Vec<u32>,
    filter: Vec<u64>,
    capacity: usize,
}

#[inline(always)]
fn hash<const N: usize>(key: &Key<N>) -> u64 {
    let mixed = key.iter().fold(0_u64, |hash, word| {
        (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    });
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// The keys of a group that pass a test. Testing them all first, with no branch, lets their cache
/// misses overlap.
#[inline(always)]
fn select<'a, const N: usize>(
    group: &'a [Key<N>],
    test: &dyn Fn(&Key<N>) -> bool,
) -> impl Iterator<Item = &'a Key<N>> + use<'a, N> {
    let mut passed = 0_u64;
    for (at, key) in group.iter().enumerate() {
        passed |= u64::from(test(key)) << at;
    }
    std::iter::from_fn(move || {
        let key = group.get(passed.trailing_zeros() as usize)?;
        passed &= passed - 1;
        Some(key)
    })
}

impl<const N: usize> Sieve<N> {
    /// The mark of a key that has been struck out.
    pub const STRUCK: u32 = u32::MAX;

    /// `capacity` is a power of two.
    pub fn new(capacity: usize) -> Self {
        let (keys, marks, table, filter) = Default::default();
        Self { span: Span::ALL, keys, marks, table, filter, capacity }
    }

    /// Empties it, for at most `most` keys.
    pub fn reset(&mut self, span: Span<N>, most: u64) {
        self.span = span;
        self.keys.clear();
        self.marks.clear();
        self.filter.clear();
        self.table.clear();
        self.table.resize(
            (3 * most.clamp(4, self.capacity as u64) as usize)
                .next_power_of_two()
                .min(2 * self.capacity),
            0,
        );
    }

    /// Adds the keys that lie in its span, and that it does not hold yet.
    pub fn add(&mut self, keys: &[Key<N>], mark: u32) {
        for group in keys.chunks(GROUP) {
            let (table, held, mask) = (&self.table[..], &self.keys[..], self.table.len() - 1);
            let is_new = |key: &Key<N>| {
                let entry = table[(hash(key) >> 40) as usize & mask] as usize;
                // An empty slot leads to the first key, which is as good a guess as any.
                held.get(entry.saturating_sub(1)) != Some(key)
            };
            for key in select(group, &is_new) {
                if self.keys.len() == self.capacity {
                    self.halve();
                }
                if let (true, Err(slot)) = (self.span.holds(key), self.find(key)) {
                    self.keys.push(*key);
                    self.marks.push(mark);
                    self.table[slot] = self.keys.len() as u32;
                }
            }
        }
    }

    /// The key's place in `keys`, or else the slot that it would take.
    #[inline(always)]
    fn find(&self, key: &Key<N>) -> Result<usize, usize> {
        let mask = self.table.len() - 1;
        let mut slot = (hash(key) >> 40) as usize & mask;
        loop {
            match (self.table[slot] as usize).checked_sub(1) {
                None => return Err(slot),
                Some(at) if self.keys[at] == *key => return Ok(at),
                Some(_) => slot = (slot + 1) & mask,
            }
        }
    }

    /// Ends the span near the median key, and forgets those from there on.
    #[cold]
    fn halve(&mut self) {
        let mut sample: Vec<_> =
            self.keys.iter().step_by(self.capacity.div_ceil(64)).copied().collect();
        sample.sort_unstable();
        self.span.to = sample[sample.len() / 2];
        let mut kept = self.keys.iter().map(|key| *key < self.span.to);
        self.marks.retain(|_| kept.next() == Some(true));
        self.keys.retain(|key| *key < self.span.to);
        self.table.fill(0);
        for at in 0..self.keys.len() {
            let slot = self.find(&self.keys[at]).expect_err("the keys are distinct");
            self.table[slot] = at as u32 + 1;
        }
    }

    /// Calls `found` with each of `keys` that it holds, and that key's mark. Add no more after this.
    pub fn probe(&mut self, keys: &[Key<N>], found: &mut dyn FnMut(&Key<N>, &mut u32)) {
        let words = (self.keys.len() * FILTER_BITS / 64).next_power_of_two();
        let bit = |key: &Key<N>| {
            let hash = hash(key);
            ((hash >> 40) as usize & (words - 1), 1_u64 << (hash >> 34 & 63))
        };
        if self.filter.is_empty() {
            self.filter.resize(words, 0);
            self.keys.iter().map(bit).for_each(|(word, bit)| self.filter[word] |= bit);
        }
        for group in keys.chunks(GROUP) {
            let filter = &self.filter[..words];
            let may_hold = |key: &Key<N>| {
                let (word, bit) = bit(key);
                filter[word] & bit != 0
            };
            for key in select(group, &may_hold) {
                if let Ok(at) = self.find(key) {
                    found(key, &mut self.marks[at]);
                }
            }
        }
    }

    /// The keys that are not struck out, ascending. This spends the sieve.
    pub fn survivors(&mut self) -> &[Key<N>] {
        let mut count = 0;
        for at in 0..self.keys.len() {
            self.keys[count] = self.keys[at];
            count += usize::from(self.marks[at] != Self::STRUCK);
        }
        self.keys.truncate(count);
        sort(&mut self.keys);
        &self.keys
    }
}

/// Comparing whole numbers is quicker than comparing arrays.
pub fn sort<const N: usize>(keys: &mut [Key<N>]) {
    match N {
        1 => keys.as_flattened_mut().sort_unstable(),
        2 => keys.sort_unstable_by_key(|key| u128::from(key[0]) << 64 | u128::from(key[N - 1])),
        _ => keys.sort_unstable(),
    }
}
