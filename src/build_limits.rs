//! What building a table of deadlocks or bounds may use.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The small items that all members together give to one piece of a [pool](Team::pool), and the least
/// that each gives.
const ITEMS: usize = 8 << 10;
const LEAST_ITEMS: usize = 512;
/// What such an item takes at most: as it travels, as it arrives, and decoded.
const ITEM_BYTES: usize = 48;

/// Long work asks it about once a millisecond, and gives up once it says no.
pub type GoOn<'a> = &'a (dyn Fn() -> bool + Sync);

#[derive(Clone, Copy)]
pub struct BuildLimits<'a> {
    /// Bytes, for all tables together, including what building one takes.
    pub memory: u64,
    pub team: &'a dyn Team,
    pub go_on: GoOn<'a>,
}

impl<'a> BuildLimits<'a> {
    pub const fn alone(memory: u64, go_on: GoOn<'a>) -> Self {
        Self { memory, team: ALONE, go_on }
    }
}

/// Processes that build the same table together. All make the same calls in the same order.
pub trait Team: Sync {
    /// This one's number, from 0.
    fn member(&self) -> usize;

    fn size(&self) -> usize;

    /// The bytes of each member. `None` on all, if one has failed or has given none.
    fn share(&self, bytes: Option<Vec<u8>>) -> Option<Vec<Vec<u8>>>;
}

/// The team of one process.
pub const ALONE: &dyn Team = &Alone;

struct Alone;

impl Team for Alone {
    fn member(&self) -> usize {
        0
    }

    fn size(&self) -> usize {
        1
    }

    fn share(&self, bytes: Option<Vec<u8>>) -> Option<Vec<Vec<u8>>> {
        bytes.map(|bytes| vec![bytes])
    }
}

impl dyn Team + '_ {
    /// The value of each member, as [`share`](Team::share) gives them.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, value: Option<T>) -> Option<Vec<T>> {
        let all = self.share(value.and_then(|value| postcard::to_stdvec(&value).ok()))?;
        all.iter().map(|bytes| postcard::from_bytes(bytes).ok()).collect()
    }

    /// Hands the items of every other member to `take`, a piece at a time.
    pub fn pool<T: Serialize + DeserializeOwned>(
        &self,
        go_on: GoOn,
        mut items: impl Iterator<Item = T>,
        mut take: impl FnMut(T),
    ) -> Option<()> {
        let mut is_left = self.size() > 1;
        while is_left {
            let piece = go_on().then(|| Vec::from_iter(items.by_ref().take(self.piece())));
            let mut pieces = self.gather(piece)?;
            is_left = pieces.iter().any(|piece| piece.len() == self.piece());
            pieces.swap_remove(self.member());
            pieces.into_iter().flatten().for_each(&mut take);
        }
        Some(())
    }

    /// The memory that a pool takes.
    pub fn pool_bytes(&self) -> u64 {
        u64::from(self.size() > 1) * (self.size() * self.piece() * ITEM_BYTES) as u64
    }

    fn piece(&self) -> usize {
        ITEMS.div_ceil(self.size()).max(LEAST_ITEMS)
    }
}
