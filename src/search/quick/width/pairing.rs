//! Pairings of boxes with targets. Each is its parent's, mended by a swap or two, so it is only
//! nearly the cheapest. That is enough to rank states by.

use serde::{Deserialize, Serialize};

use crate::board::SearchDirection;
use crate::board::bits::{Bit, Bits};
use crate::board::grid::Grid;
use crate::table::snapshot::reserved;
use crate::table::{Full, Room};

/// The most steps that are told apart, and what a target counts that the box cannot reach.
const FAR: u8 = 90;
const UNREACHABLE: u8 = 120;

#[derive(Default, Serialize, Deserialize)]
pub struct Pairings {
    /// For each bit, the steps of a lone box from there to each target.
    steps: Vec<u8>,
    /// The pairing of each state, as the box of each target.
    #[serde(with = "reserved")]
    boxes: Vec<Bit>,
    /// Where the selected pairing starts.
    start: usize,
    /// The steps to each target in that pairing, and their sum.
    costs: Vec<u8>,
    total: u32,
}

impl Pairings {
    /// Pairs the boxes with which a search in `direction` begins.
    pub fn new<const N: usize>(
        grid: &Grid<N>,
        direction: SearchDirection,
        room: &mut Room,
    ) -> Result<Self, Full> {
        let (mut new, count) = (Self::default(), grid.targets(direction).count() as usize);
        room.reserve(&mut new.steps, 64 * N * count)?;
        new.steps.resize(64 * N * count, UNREACHABLE);
        for (target, bit) in grid.targets(direction).iter().enumerate() {
            let (mut seen, mut front, mut steps) = (Bits::EMPTY, Bits::only(bit), 0);
            while front.any() {
                front.iter().for_each(|bit| new.steps[usize::from(bit) * count + target] = steps);
                seen |= front;
                front =
                    grid.step(front, &grid.lone_movers(direction.opposite(), grid.floor)) - seen;
                steps = FAR.min(steps + 1);
            }
        }
        room.reserve(&mut new.boxes, count)?;
        new.boxes.extend(grid.targets(direction.opposite()).iter());
        new.costs = vec![0; count];
        new.select(0);
        let mut before = u32::MAX;
        while new.total < before {
            before = new.total;
            (0..count).for_each(|target| new.mend(target));
        }
        Ok(new)
    }

    /// How many targets there are.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.costs.len()
    }

    /// The steps of the selected pairing.
    #[inline(always)]
    pub fn total(&self) -> i32 {
        self.total as i32
    }

    /// Stores and selects the pairing that follows from another by a box's step. Returns where it starts.
    #[inline(always)]
    pub fn branch(&mut self, start: u32, from: Bit, to: Bit, room: &mut Room) -> Result<u32, Full> {
        let (count, start) = (self.len(), start as usize);
        room.reserve(&mut self.boxes, count)?;
        self.start = self.boxes.len();
        self.boxes.extend_from_within(start..start + count);
        let target = self.target(from);
        self.boxes[self.start + target] = to;
        self.select(self.start as u32);
        self.mend(target);
        self.mend(target);
        Ok(self.start as u32)
    }

    /// The steps in all after a box of the selected pairing has made one.
    #[inline(always)]
    pub fn after(&self, from: Bit, to: Bit) -> i32 {
        self.best_swap(self.target(from), to).1 as i32
    }

    #[inline(always)]
    fn target(&self, of: Bit) -> usize {
        self.boxes[self.start..].iter().position(|&bit| bit == of).expect("each box has a target")
    }

    #[inline(always)]
    pub fn select(&mut self, start: u32) {
        self.start = start as usize;
        let count = self.len();
        let boxes = &self.boxes[self.start..][..count];
        for (target, (cost, &bit)) in self.costs.iter_mut().zip(boxes).enumerate() {
            *cost = self.steps[usize::from(bit) * count + target];
        }
        self.total = self.costs.iter().map(|&cost| u32::from(cost)).sum();
    }

    /// Lets the box of `target` swap with another, if that saves steps.
    #[inline(always)]
    fn mend(&mut self, target: usize) {
        let (count, start) = (self.len(), self.start);
        let other;
        (other, self.total) = self.best_swap(target, self.boxes[start + target]);
        self.boxes.swap(start + target, start + other);
        for target in [target, other] {
            self.costs[target] =
                self.steps[usize::from(self.boxes[start + target]) * count + target];
        }
    }

    /// The best target for the box of `target` once it is on `to`, and the steps in all then.
    #[inline(always)]
    fn best_swap(&self, target: usize, to: Bit) -> (usize, u32) {
        let count = self.len();
        let boxes = &self.boxes[self.start..][..count];
        let row = &self.steps[usize::from(to) * count..][..count];
        let rest = self.total - u32::from(self.costs[target]);
        // A total and its target in one number, so that the loop has no branch.
        let mut best = (rest + u32::from(row[target])) << 10 | target as u32;
        for (other, ((&bit, &cost), &there)) in boxes.iter().zip(&self.costs).zip(row).enumerate() {
            let back = self.steps[usize::from(bit) * count + target];
            let total = rest + u32::from(there) + u32::from(back) - u32::from(cost);
            best = best.min(total << 10 | other as u32);
        }
        (best as usize & 1023, best >> 10)
    }
}
