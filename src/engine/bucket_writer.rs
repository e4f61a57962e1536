//! The one way into the frontier.

use super::bucket::Bucket;
use super::exchange::Sender;
use crate::board::Square;
use crate::store::{Key, Result, Writer};

/// Takes one thread's new states to their buckets, on whichever rank owns them.
pub trait BucketWriter {
    /// With the state's `boxes`, its owner is found without decoding the key.
    fn write(&mut self, bucket: Bucket, key: &[u64], boxes: Option<&[Square]>) -> Result<()>;

    /// For a state with the boxes of one that this rank holds.
    fn keep(&mut self, bucket: Bucket, key: &[u64]) -> Result<()>;
}

/// The writer for keys of `N` words.
pub struct KeyWriter<'a, 'b, 'c, const N: usize> {
    store: &'a mut Writer<'b, 'c, N>,
    sender: Option<Sender<'a, N>>,
}

pub fn sized<const N: usize>(key: &[u64]) -> Key<N> {
    key.try_into().expect("all keys of a search have one width")
}

impl<'a, 'b, 'c, const N: usize> KeyWriter<'a, 'b, 'c, N> {
    /// Lends one to `write`, and then empties it.
    pub fn lend(
        store: &'a mut Writer<'b, 'c, N>,
        sender: Option<Sender<'a, N>>,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut writer = Self { store, sender };
        write(&mut writer)?;
        writer.sender.map_or(Ok(()), |sender| sender.finish(writer.store))
    }

    /// Stores what other ranks have sent meanwhile.
    pub fn receive(&mut self) -> Result<()> {
        self.sender.as_ref().map_or(Ok(()), |sender| sender.receive(self.store))
    }

    /// Whether writing should soon pause for merges.
    pub fn wants_merges(&self) -> bool {
        self.store.wants_merges()
    }
}

impl<const N: usize> BucketWriter for KeyWriter<'_, '_, '_, N> {
    fn write(&mut self, bucket: Bucket, key: &[u64], boxes: Option<&[Square]>) -> Result<()> {
        match &mut self.sender {
            None => self.store.write(bucket.id(), sized(key)),
            Some(sender) => sender.write(self.store, (sized(key), bucket.id()), boxes),
        }
    }

    fn keep(&mut self, bucket: Bucket, key: &[u64]) -> Result<()> {
        self.store.write(bucket.id(), sized(key))
    }
}
