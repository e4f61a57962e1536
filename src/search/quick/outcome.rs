//! How the quick search ended.

use crate::board::Push;
use crate::control::Halt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Route(Vec<Push>),
    /// A complete search ran dry.
    Unsolvable,
    OutOfStates,
    /// The memory does not hold even one search of this level.
    OutOfMemory,
    Halted(Halt),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub outcome: Outcome,
    /// The states spent. They have been added to the progress.
    pub states: u64,
}
