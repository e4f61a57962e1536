//! A packet of many keys. They are in [blocks](crate::store::block), and the low bytes and high bytes of
//! their places are compressed apart.

use serde::{Deserialize, Serialize};
use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, IntoBytes};

use super::{Entry, Rise, WHOLE};
use crate::store::block::{Codec, block_keys};
use crate::store::key::{BucketId, StoredKey};

#[derive(Serialize, Deserialize)]
struct Packet<'a> {
    keys: usize,
    /// Each rise is its rest times four, plus its strides. From three on, those follow as a number.
    buckets: Vec<i64>,
    /// The high bytes are left out if they are all 0.
    #[serde(borrow)]
    places: Vec<&'a [u8]>,
    /// Each begins with its first key.
    #[serde(borrow)]
    blocks: Vec<&'a [u8]>,
}

/// Appends it to `out`.
pub fn encode<const N: usize>(
    entries: &[Entry<N>],
    ids: &[BucketId],
    codec: &mut Codec,
    out: Vec<u8>,
) -> Vec<u8> {
    let plane = |byte: usize| {
        let bytes = Vec::from_iter(entries.iter().map(|entry| (entry.1 >> (8 * byte)) as u8));
        codec.compress(&bytes)
    };
    let planes = Vec::from_iter((0..=usize::from(ids.len() > 256)).map(plane));
    let block = |entries: &[Entry<N>]| {
        let keys = Vec::from_iter(entries.iter().map(|entry| entry.0));
        let mut block = keys[0].map(U64::new).as_bytes().to_vec();
        codec.encode(&keys, &mut block);
        block
    };
    let blocks = Vec::from_iter(entries.chunks(block_keys(N)).map(block));
    let codes = |Rise { strides, rest }| {
        let more = (strides >= 3).then_some(strides as i64);
        [4 * rest + strides.min(3) as i64].into_iter().chain(more)
    };
    let packet = Packet {
        keys: entries.len(),
        buckets: Rise::of(ids).flat_map(codes).collect(),
        places: planes.iter().map(Vec::as_slice).collect(),
        blocks: blocks.iter().map(Vec::as_slice).collect(),
    };
    postcard::to_extend(&packet, out).expect("a packet is plain data")
}

pub fn decode<const N: usize>(packet: &[u8], codec: &mut Codec) -> Vec<Entry<N>> {
    let Packet { keys: count, buckets, places, blocks } =
        postcard::from_bytes(packet).expect(WHOLE);
    let [low, high] = [0, 1].map(|byte| match places.get(byte) {
        Some(frame) => codec.decompress(frame, count).expect(WHOLE),
        None => vec![0; count],
    });
    let mut codes = buckets.into_iter();
    let ids = Rise::ids(std::iter::from_fn(|| {
        let code = codes.next()?;
        let strides = if code & 3 == 3 { codes.next()? } else { code & 3 };
        Some(Rise { strides: strides as u64, rest: code >> 2 })
    }));
    let id = |(&low, &high)| ids[usize::from(u16::from_le_bytes([low, high]))];
    let mut buckets = low.iter().zip(&high).map(id);
    let (mut entries, mut keys) = (Vec::with_capacity(count), Vec::new());
    for block in blocks {
        let (first, block) = StoredKey::<N>::read_from_prefix(block).expect(WHOLE);
        codec.decode(block, first.map(U64::get), &mut keys).expect(WHOLE);
        entries.extend(keys.iter().copied().zip(&mut buckets));
    }
    entries
}
