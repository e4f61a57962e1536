//! A packet of so few keys that a compressor's tables would outweigh its gain. It is a stream of bits in
//! fixed codes.
//!
//! ```text
//! buckets | their rises | keys | mean length | spread | for each key: its place, and its gap
//! ```
//!
//! A key's *gap* is how far it lies above the one before. A gap shorter than a
//! [tail](crate::store::block) is a 0 and its code. Any other is a 1, how far its length in bits is
//! from the mean, and its bits but the highest.

use dsi_bitstream::prelude::*;
use zerocopy::IntoBytes;

use super::{Entry, Rise};
use crate::store::key::{BucketId, Key};

/// The bits that a number has, without its leading zeros.
fn length<const N: usize>(number: &Key<N>) -> usize {
    let first = number.iter().position(|&word| word != 0);
    first.map_or(0, |at| 64 * (N - at) - number[at].leading_zeros() as usize)
}

/// Adds or subtracts, by the operation for one word and its carry.
fn combine<const N: usize>(
    mut left: Key<N>,
    right: &Key<N>,
    operation: fn(u64, u64, bool) -> (u64, bool),
) -> Key<N> {
    let mut carry = false;
    for (word, &other) in left.iter_mut().zip(right).rev() {
        (*word, carry) = operation(*word, other, carry);
    }
    left
}

/// Appends it to `out`.
pub fn encode<const N: usize>(
    entries: &[Entry<N>],
    ids: &[BucketId],
    tail_bits: usize,
    mut out: Vec<u8>,
) -> Vec<u8> {
    let mut before = [0; N];
    let gap = |entry: &Entry<N>| {
        combine(entry.0, &std::mem::replace(&mut before, entry.0), u64::borrowing_sub)
    };
    let gaps = Vec::from_iter(entries.iter().map(gap));
    let long = || gaps.iter().map(length).filter(|&length| length > tail_bits);
    let count = long().count().max(1);
    let mean = long().sum::<usize>() / count;
    let spread =
        (3 * long().map(|it| it.abs_diff(mean)).sum::<usize>() / (2 * count)).max(1).ilog2();

    let mut bits = BufBitWriter::<LE, _>::new(MemWordWriterVec::new(Vec::<u64>::new()));
    let Ok(_) = bits.write_gamma(ids.len() as u64);
    for Rise { strides, rest } in Rise::of(ids) {
        let Ok(_) = bits.write_delta(strides);
        let Ok(_) = if strides == 0 {
            bits.write_gamma(rest as u64)
        } else {
            bits.write_delta(rest.to_nat())
        };
    }
    for number in [entries.len() as u64, mean as u64, spread.into()] {
        let Ok(_) = bits.write_gamma(number);
    }
    for (gap, entry) in gaps.iter().zip(entries) {
        let length = length(gap);
        let Ok(_) = bits.write_minimal_binary(entry.1, ids.len() as u64);
        let Ok(_) = bits.write_bits(u64::from(length > tail_bits), 1);
        if length <= tail_bits {
            let Ok(_) = bits.write_exp_golomb(gap[N - 1], tail_bits / 2);
            continue;
        }
        let Ok(_) = bits.write_rice((length as i64 - mean as i64).to_nat(), spread as usize);
        for (&word, from) in gap.iter().rev().zip((0..length - 1).step_by(64)) {
            let Ok(_) = bits.write_bits(word, (length - 1 - from).min(64));
        }
    }
    let Ok(words) = bits.into_inner();
    out.extend_from_slice(words.into_inner().as_bytes());
    // The reader takes the stream to go on with zeros.
    out.truncate(out.iter().rposition(|&byte| byte != 0).map_or(1, |last| last + 1));
    out
}

pub fn decode<const N: usize>(packet: &[u8], tail_bits: usize) -> Vec<Entry<N>> {
    let mut words = vec![0_u32; packet.len().div_ceil(4)];
    words.as_mut_bytes()[..packet.len()].copy_from_slice(packet);
    let mut bits = BufBitReader::<LE, _>::new(MemWordReader::new_inf(words));
    let Ok(buckets) = bits.read_gamma();
    let ids = Rise::ids((0..buckets).map(|_| {
        let Ok(strides) = bits.read_delta();
        let Ok(rest) = match strides {
            0 => bits.read_gamma().map(|rest| rest as i64),
            _ => bits.read_delta().map(ToInt::to_int),
        };
        Rise { strides, rest }
    }));
    let [Ok(keys), Ok(mean), Ok(spread)] = [(); 3].map(|()| bits.read_gamma());
    let mut key = [0; N];
    let entry = |_| {
        let (Ok(place), Ok(is_long)) = (bits.read_minimal_binary(buckets), bits.read_bits(1));
        let mut gap = [0; N];
        if is_long == 0 {
            Ok(gap[N - 1]) = bits.read_exp_golomb(tail_bits / 2);
        } else {
            let Ok(offset) = bits.read_rice(spread as usize);
            let highest = (mean as i64 + offset.to_int()) as usize - 1;
            for (word, from) in gap.iter_mut().rev().zip((0..highest).step_by(64)) {
                Ok(*word) = bits.read_bits((highest - from).min(64));
            }
            gap[N - 1 - highest / 64] |= 1 << (highest % 64);
        }
        key = combine(key, &gap, u64::carrying_add);
        (key, ids[place as usize])
    };
    (0..keys).map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round_trips<const N: usize>() {
        let mut rng = fastrand::Rng::with_seed(N as u64);
        for (tail_bits, count) in (2..=8).flat_map(|bits| [1, 2, 9, 200].map(|it| (bits, it))) {
            let mut ids = Vec::from_iter((0..count).map(|_| rng.u64(..) >> rng.u32(..64)));
            ids.sort_unstable();
            ids.dedup();
            // Keys share their first words, their stems or all, and gaps borrow across words.
            let (mut key, mut entries) = ([0; N], Vec::new());
            for _ in 0..count {
                let words = [0, 1, u64::MAX, rng.u64(..), rng.u64(..) >> rng.u32(..64)];
                key[rng.usize(..N)] = rng.choice(words).unwrap();
                for _ in 0..rng.u8(1..3) {
                    key[N - 1] ^= rng.u64(..1 << tail_bits);
                    entries.push((key, rng.u64(..ids.len() as u64)));
                }
            }
            entries.sort_unstable();
            let packet = encode(&entries, &ids, tail_bits, vec![1]);
            let expected = entries.iter().map(|&(key, place)| (key, ids[place as usize]));
            assert_eq!(decode(&packet[1..], tail_bits), Vec::from_iter(expected));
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
