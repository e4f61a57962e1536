//! Layers, and the pile numbers under which the store holds them.
//!
//! ```text
//! waiting, stale:  | end: 1 | stage: 2 | cost: 30 | class: 31 |
//! finished:        | end: 1 | stage: 2 | class: 31 | cost: 30 |
//! class:           | band + 2^29: 30 | colour: 1 |
//! ```
//!
//! So waiting layers are listed by cost, as they are expanded, and finished ones by class, as they
//! are searched for repeats. A stale layer was filed by other bounds: its class means nothing.

use std::ops::RangeInclusive;

use crate::board::SearchDirection::{self, Forward};
use crate::store::PileId;

const COSTS: u32 = 1 << 30;
const CLASSES: u32 = 1 << 31;
const BIAS: i64 = 1 << 29;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Waiting,
    Finished,
    StaleWaiting,
    StaleFinished,
}

/// The states that head for one end, were reached at one cost and have one class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layer {
    pub direction: SearchDirection,
    pub stage: Stage,
    pub cost: u32,
    pub class: u32,
}

impl Layer {
    #[inline(always)]
    pub fn id(self) -> PileId {
        let (cost, class) = (u64::from(self.cost), u64::from(self.class));
        let rest =
            if self.stage == Stage::Finished { class << 30 | cost } else { cost << 31 | class };
        (self.direction as u64) << 63 | (self.stage as u64) << 61 | rest
    }

    pub fn of(id: PileId) -> Self {
        let stage = [Stage::Waiting, Stage::Finished, Stage::StaleWaiting, Stage::StaleFinished]
            [(id >> 61) as usize % 4];
        let (cost, class) = if stage == Stage::Finished { (id, id >> 30) } else { (id >> 31, id) };
        Self {
            direction: SearchDirection::BOTH[(id >> 63) as usize],
            stage,
            cost: cost as u32 % COSTS,
            class: class as u32 % CLASSES,
        }
    }

    /// The numbers of all layers of one end and stage.
    pub fn all(direction: SearchDirection, stage: Stage) -> RangeInclusive<PileId> {
        Self { direction, stage, cost: 0, class: 0 }.id()..=Self {
            direction,
            stage,
            cost: COSTS - 1,
            class: CLASSES - 1,
        }
        .id()
    }

    /// The numbers of the layers like this one, of any class.
    pub fn peers(self) -> RangeInclusive<PileId> {
        Self { class: 0, ..self }.id()..=Self { class: CLASSES - 1, ..self }.id()
    }

    /// The numbers of the finished layers that could hold one of its states, as cheaply or more so.
    pub fn elders(self) -> RangeInclusive<PileId> {
        let finished = Self { stage: Stage::Finished, ..self };
        Self { cost: 0, ..finished }.id()..=finished.id()
    }
}

/// How states are sorted into classes. All copies of a state get the same one.
///
/// A state's *lean* is its bound to the finish less its bound to the start, or twice the first if
/// there is no backward search. Its *priority* is twice its cost, plus its lean when it heads for
/// the finish and minus it otherwise. Priorities never fall along a step, and a state's two
/// priorities add up to twice the cost of the route through it.
#[derive(Clone, Copy)]
pub struct Classes {
    pub both_ends: bool,
    /// Whether the class has the colour of the player's square.
    pub coloured: bool,
    /// A *band* is `1 << grain` leans wide. Wider bands make fewer layers.
    pub grain: u32,
}

impl Classes {
    #[inline(always)]
    pub fn lean(self, bounds: [u32; 2]) -> i64 {
        i64::from(bounds[0])
            - if self.both_ends { i64::from(bounds[1]) } else { -i64::from(bounds[0]) }
    }

    #[inline(always)]
    pub fn class(self, lean: i64, colour: u8) -> u32 {
        (((lean >> self.grain) + BIAS) as u32) << 1 | u32::from(colour & u8::from(self.coloured))
    }

    /// The least priority that a state of this layer can have.
    pub fn priority(self, layer: Layer) -> i64 {
        let least = (i64::from(layer.class >> 1) - BIAS) << self.grain;
        priority(
            layer.direction,
            layer.cost,
            if layer.direction == Forward { least } else { least + (1 << self.grain) - 1 },
        )
    }
}

#[inline(always)]
pub fn priority(direction: SearchDirection, cost: u32, lean: i64) -> i64 {
    2 * i64::from(cost) + if direction == Forward { lean } else { -lean }
}
