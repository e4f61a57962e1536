//! Buckets, their numbers in the store, and which bucket a state belongs in.
//!
//! ```text
//! open, stale:  | direction: 1 | list: 2 | cost: 30 | class: 31 |
//! closed:       | direction: 1 | list: 2 | class: 31 | cost: 30 |
//! class:        | band + 2^29: 30 | colour: 1 |
//! ```
//!
//! So open buckets are listed by cost, as they are expanded, and closed ones by class, as they are
//! searched for duplicates.

use std::ops::RangeInclusive;

use crate::board::Cost;
use crate::board::SearchDirection::{self, Forward};
use crate::bound::Estimates;
use crate::store::BucketId;

const COSTS: u32 = 1 << 30;
const CLASSES: u32 = 1 << 31;
const BIAS: i64 = 1 << 29;

/// A state is open until it has been expanded, and then closed. A stale bucket was filled under
/// other bounds or bands, so its class means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum List {
    Open,
    Closed,
    StaleOpen,
    StaleClosed,
}

impl List {
    pub const ALL: [Self; 4] = [Self::Open, Self::Closed, Self::StaleOpen, Self::StaleClosed];

    /// Each current list with its stale twin, in each direction.
    pub fn with_stale() -> impl Iterator<Item = (SearchDirection, Self, Self)> {
        SearchDirection::BOTH.into_iter().flat_map(|direction| {
            [(direction, Self::Open, Self::StaleOpen), (direction, Self::Closed, Self::StaleClosed)]
        })
    }
}

/// The states of one direction and list that were reached at one cost and have one class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bucket {
    pub direction: SearchDirection,
    pub list: List,
    pub cost: Cost,
    pub class: u32,
}

impl Bucket {
    #[inline(always)]
    pub fn id(self) -> BucketId {
        let (cost, class) = (u64::from(self.cost.get()), u64::from(self.class));
        let rest = if self.list == List::Closed { class << 30 | cost } else { cost << 31 | class };
        (self.direction as u64) << 63 | (self.list as u64) << 61 | rest
    }

    pub fn of(id: BucketId) -> Self {
        let list = List::ALL[(id >> 61) as usize % 4];
        let (cost, class) = if list == List::Closed { (id, id >> 30) } else { (id >> 31, id) };
        Self {
            direction: SearchDirection::BOTH[(id >> 63) as usize],
            list,
            cost: Cost::new(cost as u32 % COSTS),
            class: class as u32 % CLASSES,
        }
    }

    /// The numbers of all buckets of one direction and list.
    pub fn all(direction: SearchDirection, list: List) -> RangeInclusive<BucketId> {
        let first = Self { direction, list, cost: Cost::ZERO, class: 0 };
        first.id()..=Self { cost: Cost::new(COSTS - 1), class: CLASSES - 1, ..first }.id()
    }

    /// The numbers of the open or stale buckets like this one, of any class.
    pub fn of_any_class(self) -> RangeInclusive<BucketId> {
        Self { class: 0, ..self }.id()..=Self { class: CLASSES - 1, ..self }.id()
    }

    /// The numbers of the closed buckets that could hold one of its states at no greater cost.
    pub fn earlier_closed(self) -> RangeInclusive<BucketId> {
        let closed = Self { list: List::Closed, ..self };
        Self { cost: Cost::ZERO, ..closed }.id()..=closed.id()
    }
}

/// How states are sorted into classes. All copies of a state get the same one.
///
/// A state's *difference* is its forward bound less its backward bound, or twice the first if there
/// is no backward search. Its *priority* is twice its cost, plus its difference in the forward search
/// and minus it in the backward one. Priorities never fall along a step, and a state's two priorities
/// add up to twice the cost of the route through it.
#[derive(Clone, Copy)]
pub struct Classes {
    pub bidirectional: bool,
    /// Whether the class has the colour of the player's square.
    pub coloured: bool,
    /// A *band* is `1 << band_bits` differences wide. Wider bands make fewer buckets.
    pub band_bits: u32,
}

impl Classes {
    #[inline(always)]
    fn difference(self, [forward, backward]: Estimates) -> i64 {
        i64::from(forward) - if self.bidirectional { backward.into() } else { -i64::from(forward) }
    }

    #[inline(always)]
    pub fn of(self, bounds: Estimates, colour: u8) -> u32 {
        let band = (self.difference(bounds) >> self.band_bits) + BIAS;
        (band as u32) << 1 | u32::from(colour & u8::from(self.coloured))
    }

    /// The least priority that a state of this bucket can have.
    pub fn priority(self, bucket: Bucket) -> i64 {
        let least = (i64::from(bucket.class >> 1) - BIAS) << self.band_bits;
        let greatest = least + (1 << self.band_bits) - 1;
        priority(bucket.direction, bucket.cost, [least, greatest][bucket.direction])
    }
}

#[inline(always)]
fn priority(direction: SearchDirection, cost: Cost, difference: i64) -> i64 {
    2 * i64::from(cost) + if direction == Forward { difference } else { -difference }
}

/// Decides whether a state can lie on a better route than the best.
#[derive(Clone, Copy)]
pub struct Filter {
    pub classes: Classes,
    /// The dearest route that is still worth finding, and the greatest priority that it allows.
    pub ceiling: i64,
    pub top: i64,
}

impl Filter {
    /// It admits every state.
    pub const OPEN: Self = Self {
        classes: Classes { bidirectional: true, coloured: false, band_bits: 0 },
        ceiling: i64::MAX,
        top: i64::MAX,
    };

    #[inline(always)]
    pub fn admits(&self, direction: SearchDirection, cost: Cost, bounds: Estimates) -> bool {
        (i64::from(cost + bounds[direction]) <= self.ceiling)
            & (priority(direction, cost, self.classes.difference(bounds)) <= self.top)
    }
}
