//! What a lower bound must provide: shared tables, and a cursor into them for each thread.

use crate::board::{Cost, Metric, Mover, Square, Stance, Terrain};

/// A state's bounds on the cost to the finish and on the cost from the start, indexed by
/// `SearchDirection`. [`Cost::INFINITE`] means that no route passes through the state.
pub type Estimates = [Cost; 2];

/// What tables are built from.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub terrain: &'a Terrain,
    /// Whether the backward bound is used. If not, its tables may be left out.
    pub bidirectional: bool,
    /// The bytes that they may take.
    pub memory: u64,
}

/// The tables of one bound, which all threads share.
///
/// The bound must be zero at its own end of a route, and *consistent*: each single move lowers the
/// forward estimate, and raises the backward one, by no more than its cost. For pushes a walk is free,
/// so the value is the same throughout the player's area. It must also be the same for all symmetric
/// images of a state. Zero is always a valid estimate, in either direction.
pub trait LowerBound: Sized + Sync {
    /// The metrics that it is sound for. It is never built for another.
    const METRICS: &'static [Metric];

    type Cursor<'a>: Cursor
    where
        Self: 'a;

    /// Whether a search begins with it.
    fn suits(terrain: &Terrain) -> bool;

    /// `None` if it does not fit, or is of no use on this board.
    fn build(inputs: Inputs) -> Option<Self>;

    /// The bytes that the tables hold.
    fn bytes(&self) -> u64;

    /// The share that it adds to the time for each state. It is dropped if it saves less than that.
    /// With `None` it stays.
    fn overhead(&self, _: &Terrain) -> Option<f64> {
        None
    }

    /// If two builds for one board can differ, this must tell them apart: stored states are rebucketed
    /// only when it changes.
    fn checksum(&self) -> u32 {
        0
    }

    fn cursor(&self) -> Self::Cursor<'_>;
}

/// One thread's evaluation of a bound. The search calls `enter` for a state, then `stay` for that
/// state or `shift` for each successor, and after either of them `at` for each square of the player.
///
/// A bound that is computed from scratch needs only `at`. Mark the methods `#[inline(always)]`, so
/// that they are compiled into the hot loop with the CPU's best instructions.
pub trait Cursor {
    /// Takes the boxes of the state whose successors come next.
    #[inline(always)]
    fn enter(&mut self, _: &[Stance]) {}

    /// Selects the boxes just entered, which the mover holds.
    #[inline(always)]
    fn stay(&mut self, _: &Mover) {}

    /// Selects the entered boxes with one of them moved, which the mover holds. Shifts do not add
    /// up. Returns `false` if the bound is infinite wherever the player is.
    #[inline(always)]
    fn shift(&mut self, _: &Mover, _from: Stance, _to: Stance) -> bool {
        true
    }

    /// The bounds of the selected boxes with the player on this square.
    fn at(&mut self, mover: &Mover, player: Square) -> Estimates;
}
