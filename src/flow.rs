//! How a step of a search ends.

use crate::control::Halt;
use crate::store::StoreError;

/// Why the search is not going on.
pub enum Break {
    Halted(Halt),
    Failed(StoreError),
    /// It was to be tried only if it is easy.
    NotEasy,
    /// It has grown too long for the caller's thread. Only the engine sees this.
    NeedsThreads,
}

impl From<Halt> for Break {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}

impl From<StoreError> for Break {
    fn from(error: StoreError) -> Self {
        Self::Failed(error)
    }
}

pub type Flow<T = ()> = Result<T, Break>;

/// Whether a step has settled the search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Proof {
    /// The best route is optimal, or there is no route.
    Complete,
    Incomplete,
}
