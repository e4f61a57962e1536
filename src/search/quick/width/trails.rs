//! Where the passes of each direction have been, as seen through *windows*: groups of nearby squares.
//!
//! Every state that pulls reach has a route, so boxes that the backward passes have often left in a window
//! are likely to be good for a forward pass. Boxes that only forward passes leave there are likely to be a
//! deadlock. The same holds the other way round. Trails only rank states, and drop none.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::board::bits::{Bit, Bits};
use crate::board::grid::Grid;
use crate::board::{Board, SearchDirection, Square};

/// The live squares in a window of each size, and how many such windows a square lies in.
const WINDOWS: [(usize, usize); 3] = [(8, 3), (18, 3), (40, 2)];
const MOST_SLOTS: usize = 1 << 18;
/// What is added to the visits of one's own direction and of the other, before their logarithms are taken.
const UNSEEN: [f32; 2] = [1.0, 0.05];
/// The weights of those logarithms. The second is the greater, so what both have seen is attractive.
const REPULSION: i32 = 13;
const ATTRACTION: i32 = 16;

#[derive(Default, Serialize, Deserialize)]
pub struct Trails {
    /// For each bit, the windows that it lies in, and its Zobrist key in each.
    keys: Vec<Vec<(u32, u32)>>,
    /// The boxes that it stands on, and for each window the slot of those within it.
    boxes: Vec<u64>,
    slots: Vec<u32>,
    /// For each slot and direction. Some windows share a slot, which only misleads a little.
    visits: Vec<[f32; 2]>,
}

impl Trails {
    /// Each window lies around a square that is in the fewest so far.
    pub fn new<const N: usize>(
        board: &Board,
        grid: &Grid<N>,
        memory: usize,
        rng: &mut Rng,
    ) -> Self {
        let size = 1 << (memory / size_of::<[f32; 2]>()).clamp(1, MOST_SLOTS).ilog2();
        let (mut keys, mut slots) = (vec![Vec::new(); 64 * N], Vec::new());
        let mut squares = Vec::from_iter(board.live_squares());
        for (count, cover) in WINDOWS.map(|(count, cover)| (count.min(board.live()), cover)) {
            let mut covers = vec![0; board.live()];
            for _ in 0..(cover * board.live()).div_ceil(count) {
                rng.shuffle(&mut squares);
                let centre = *squares.iter().min_by_key(|&&at| covers[at]).expect("a goal is live");
                let (walks, middle) =
                    (board.distances(&[centre], |_| false), board.position(centre));
                let distance = |&square: &Square| {
                    let at = board.position(square);
                    (walks[square], at.0.abs_diff(middle.0).max(at.1.abs_diff(middle.1)))
                };
                squares.sort_by_key(distance);
                for &square in &squares[..count] {
                    covers[square] += 1;
                    keys[usize::from(grid.bit(square))].push((slots.len() as u32, rng.u32(..size)));
                }
                slots.push(rng.u32(..size));
            }
        }
        Self { keys, boxes: vec![0; N], slots, visits: vec![[0.0; 2]; size as usize] }
    }

    pub fn windows(&self) -> usize {
        self.slots.len()
    }

    #[inline(always)]
    pub fn go_to<const N: usize>(&mut self, boxes: Bits<N>) {
        if !self.boxes.is_empty() {
            for bit in (boxes ^ Bits::read(&self.boxes)).iter() {
                self.toggle(bit);
            }
        }
    }

    /// Puts a box on an empty square, or takes one off.
    #[inline(always)]
    pub fn toggle(&mut self, bit: Bit) {
        if let Some(keys) = self.keys.get(usize::from(bit)) {
            keys.iter().for_each(|&(window, key)| self.slots[window as usize] ^= key);
            self.boxes[usize::from(bit / 64)] ^= 1 << (bit % 64);
        }
    }

    pub fn visit(&mut self, direction: SearchDirection, visits: f32) {
        self.slots.iter().for_each(|&slot| self.visits[slot as usize][direction] += visits);
    }

    /// How little the boxes promise to a pass in `direction`. Twice the other's visits in one window are 256 less.
    #[inline(always)]
    pub fn score(&self, direction: SearchDirection) -> i32 {
        let mut sum = 0;
        for &slot in &self.slots {
            sum += self.slot_score(direction, slot);
        }
        sum
    }

    /// What toggling a box would add to the score.
    #[inline(always)]
    pub fn change(&self, direction: SearchDirection, bit: Bit) -> i32 {
        let mut sum = 0;
        for &(window, key) in self.keys.get(usize::from(bit)).map_or(&[][..], |keys| keys) {
            let slot = self.slots[window as usize];
            sum += self.slot_score(direction, slot ^ key) - self.slot_score(direction, slot);
        }
        sum
    }

    #[inline(always)]
    fn slot_score(&self, direction: SearchDirection, slot: u32) -> i32 {
        // The high bits of a float are its logarithm, near enough, and alike on every processor.
        let log = |visits: f32| (visits.to_bits() >> 19) as i32;
        let visits = &self.visits[slot as usize];
        REPULSION * log(visits[direction] + UNSEEN[0])
            - ATTRACTION * log(visits[direction.opposite()] + UNSEEN[1])
    }
}
