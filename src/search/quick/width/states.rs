//! The states of both directions in one table, so that they meet as soon as they share one.

use serde::{Deserialize, Serialize};

use crate::board::SearchDirection;
use crate::board::bits::{Bit, Bits};
use crate::table::snapshot::reserved;
use crate::table::{Full, Room};

/// The parent of a root.
pub const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct State<const N: usize> {
    pub boxes: Bits<N>,
    /// Any square of the player's area.
    pub player: Bit,
    pub direction: SearchDirection,
    pub parent: u32,
}

/// Only the boxes are hashed, so that the slot can be fetched while the player's area is flooded.
#[inline(always)]
pub fn hash(boxes: &[u64]) -> u32 {
    let mix = |hash: u64, &word: &u64| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    };
    mix(boxes.iter().fold(0x243f_6a88_85a3_08d3, mix), &0) as u32
}

#[derive(Default, Serialize, Deserialize)]
#[serde(from = "Unindexed")]
pub struct States {
    /// For each state, the words of its boxes and one for the rest.
    #[serde(with = "reserved")]
    words: Vec<u64>,
    count: u32,
    /// A state's hash in the high half and its number plus one in the low, or zero.
    #[serde(serialize_with = "reserved::serialize_length")]
    slots: Vec<u64>,
}

/// The states as they are stored.
#[derive(Deserialize)]
struct Unindexed {
    #[serde(with = "reserved")]
    words: Vec<u64>,
    count: u32,
    slots: u32,
}

impl From<Unindexed> for States {
    fn from(Unindexed { words, count, slots }: Unindexed) -> Self {
        let mut states = Self { words, count, slots: crate::cpu::table(slots as usize, || 0) };
        for id in 0..count {
            let stride = states.words.len() / count as usize;
            let hash = hash(&states.words[id as usize * stride..][..stride - 1]);
            states.place(u64::from(hash) << 32 | u64::from(id + 1));
        }
        states
    }
}

impl States {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline(always)]
    pub fn get<const N: usize>(&self, id: u32) -> State<N> {
        let words = &self.words[id as usize * (N + 1)..][..N + 1];
        State {
            boxes: Bits::read(words),
            player: (words[N] >> 32) as Bit,
            direction: (words[N] >> 48 != 0).into(),
            parent: words[N] as u32,
        }
    }

    /// Brings the first slot of this hash into the cache.
    #[inline(always)]
    pub fn prefetch(&self, hash: u32) {
        crate::cpu::prefetch(&self.slots[hash as usize & (self.slots.len() - 1)]);
    }

    /// The state with these boxes and a player that `is_near`.
    #[inline(always)]
    pub fn find<const N: usize>(
        &self,
        hash: u32,
        boxes: Bits<N>,
        is_near: impl Fn(Bit) -> bool,
    ) -> Option<u32> {
        let mut at = hash as usize;
        loop {
            let slot = *self.slots.get(at & self.slots.len().wrapping_sub(1))?;
            let id = (slot as u32).checked_sub(1)?;
            if (slot >> 32) as u32 == hash {
                let state = self.get::<N>(id);
                if !(state.boxes ^ boxes).any() && is_near(state.player) {
                    return Some(id);
                }
            }
            at += 1;
        }
    }

    /// Adds a state that is not there yet.
    #[inline(always)]
    pub fn add<const N: usize>(
        &mut self,
        hash: u32,
        state: State<N>,
        room: &mut Room,
    ) -> Result<u32, Full> {
        if 2 * (self.count as usize + 1) > self.slots.len() {
            self.grow(room)?;
        }
        room.reserve(&mut self.words, N + 1)?;
        self.words.extend_from_slice(&state.boxes.0);
        let rest = (state.direction as u64) << 48 | u64::from(state.player) << 32;
        self.words.push(rest | u64::from(state.parent));
        self.count += 1;
        self.place(u64::from(hash) << 32 | u64::from(self.count));
        Ok(self.count - 1)
    }

    #[cold]
    fn grow(&mut self, room: &mut Room) -> Result<(), Full> {
        let size = room.enlarge::<u64>(self.slots.len(), (2 * self.slots.len()).max(256))?;
        let old = std::mem::replace(&mut self.slots, crate::cpu::table(size, || 0));
        old.into_iter().filter(|&slot| slot != 0).for_each(|slot| self.place(slot));
        Ok(())
    }

    #[inline(always)]
    fn place(&mut self, slot: u64) {
        let (mut at, mask) = ((slot >> 32) as usize, self.slots.len() - 1);
        while self.slots[at & mask] != 0 {
            at += 1;
        }
        self.slots[at & mask] = slot;
    }
}
