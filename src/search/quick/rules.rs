//! What all members of one portfolio are told.

use crate::board::geometry::PushDistances;

#[derive(Clone, Copy, Default)]
pub struct Rules<'a> {
    pub members: usize,
    /// The bytes for each member, on top of its overhead.
    pub memory: usize,
    /// `None` if the level is too large for them.
    pub distances: Option<&'a PushDistances>,
    /// Only routes with fewer pushes are wanted. It needs the distances.
    pub ceiling: Option<u32>,
    /// The number of each member's first attempt.
    pub first: u32,
    /// Portfolios with different seeds make different attempts.
    pub seed: u32,
    /// Whether plans go first on any level. Their routes are far shorter than a width search's.
    pub prefers_plans: bool,
}
