//! Keys, ranges of them, and their stored form.

use zerocopy::little_endian::U64;

/// Fewer keys than this are sorted more quickly by comparing them.
const RADIX_FROM: usize = 1024;

/// A number of `N` words, the most significant first. All ones is not a key.
pub type Key<const N: usize> = [u64; N];
pub type StoredKey<const N: usize> = [U64; N];
pub type BucketId = u64;

/// The keys from `from`, up to but not including `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span<const N: usize> {
    pub from: Key<N>,
    pub to: Key<N>,
}

impl<const N: usize> Span<N> {
    pub const ALL: Self = Self { from: [0; N], to: [u64::MAX; N] };

    /// The span of one key.
    pub fn only(key: Key<N>) -> Self {
        let mut to = key;
        for word in to.iter_mut().rev() {
            *word = word.wrapping_add(1);
            if *word != 0 {
                break;
            }
        }
        Self { from: key, to }
    }

    #[inline(always)]
    pub fn holds(&self, key: &Key<N>) -> bool {
        (self.from <= *key) & (*key < self.to)
    }
}

/// Comparing whole numbers is quicker than comparing arrays.
pub fn sort<const N: usize>(keys: &mut [Key<N>]) {
    match N {
        1 if keys.len() >= RADIX_FROM => radsort::sort(keys.as_flattened_mut()),
        1 => keys.as_flattened_mut().sort_unstable(),
        2 => keys.sort_unstable_by_key(|key| u128::from(key[0]) << 64 | u128::from(key[N - 1])),
        _ => keys.sort_unstable(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_span_of_one_key_carries_into_the_word_before() {
        let span = Span::only([3, u64::MAX]);
        assert!(span.holds(&[3, u64::MAX]));
        assert!(!span.holds(&[4, 0]) && !span.holds(&[3, u64::MAX - 1]));
    }
}
