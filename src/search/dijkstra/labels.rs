//! The states that either direction has reached, in a hash table whose slots are the states.

use crate::board::bits::Bit;
use crate::board::{SearchDirection, Square};

/// The first measure in the high half and the second, if there is one, in the low. So one comparison
/// ranks by both.
pub type Rank = u32;
pub const FIRST: Rank = 1 << 16;

/// A state, the direction that has reached it, and how.
#[derive(Clone, Copy, Debug)]
pub struct Label {
    /// A bit for each live square.
    pub boxes: u64,
    pub rank: Rank,
    pub player: Bit,
    pub direction: SearchDirection,
    /// The way in which a box moved last.
    pub way: u8,
}

impl Label {
    pub const MOST_SQUARES: usize = u64::BITS as usize;
    const NONE: Self =
        Self { boxes: 0, rank: 0, player: 0, direction: SearchDirection::Forward, way: 0 };

    #[inline(always)]
    pub fn squares(self) -> impl ExactSizeIterator<Item = Square> {
        let mut rest = self.boxes;
        (0..rest.count_ones()).map(
            #[inline(always)]
            move |_| {
                let square = Square::new(rest.trailing_zeros() as usize);
                rest &= rest - 1;
                square
            },
        )
    }
}

/// Only the boxes are hashed, so all labels with the same boxes lie close together.
pub struct Labels {
    slots: Vec<Label>,
    len: usize,
}

impl Labels {
    pub fn new(slots: usize) -> Self {
        Self { slots: crate::cpu::table(slots, || Label::NONE), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.slots[..])
    }

    /// Whether it must grow before it takes so many more.
    pub fn is_crowded(&self, more: usize) -> bool {
        2 * (self.len + more) > self.slots.len()
    }

    /// Doubles its size.
    #[cold]
    pub fn grow(&mut self) {
        let old = std::mem::replace(self, Self::new(2 * self.slots.len()));
        for label in old.slots.into_iter().filter(|label| label.boxes != 0) {
            let free = self.scan(label.boxes, |_, _| false).unwrap_err();
            self.put(free, label);
        }
    }

    /// The high bits choose the slot, so that growing writes the new table from end to end.
    #[inline(always)]
    fn home(&self, boxes: u64) -> usize {
        let mixed = boxes.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        (hash >> (64 - self.slots.len().ilog2())) as usize
    }

    #[inline(always)]
    pub fn prefetch(&self, boxes: u64) {
        let home = self.home(boxes);
        crate::cpu::prefetch(&self.slots[home]);
        crate::cpu::prefetch(&self.slots[(home + 4) & (self.slots.len() - 1)]);
    }

    /// The first label with these boxes that `is_wanted`, given its slot. Or else a free slot for one.
    #[inline(always)]
    pub fn scan(
        &self,
        boxes: u64,
        mut is_wanted: impl FnMut(usize, Label) -> bool,
    ) -> Result<Label, usize> {
        let mut slot = self.home(boxes);
        loop {
            let label = self.slots[slot];
            if label.boxes == 0 {
                return Err(slot);
            } else if label.boxes == boxes && is_wanted(slot, label) {
                return Ok(label);
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
    }

    /// The slot comes from a scan for the label's boxes.
    #[inline(always)]
    pub fn put(&mut self, slot: usize, label: Label) {
        self.len += usize::from(self.slots[slot].boxes == 0);
        self.slots[slot] = label;
    }
}
