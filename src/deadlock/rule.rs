//! What a deadlock rule must provide.

use super::patterns::Patterns;
use crate::board::{Board, Push, SearchDirection, Square};

/// What the rules are made from.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub board: &'a Board,
    /// Whether to use the rules that need no table. Only a plain search goes without.
    pub cheap_rules: bool,
    pub patterns: Option<&'a [Patterns; 2]>,
}

/// The boxes just after a push was made, or undone by a backward search.
pub struct Successor<'a, F: Fn(Square) -> bool> {
    pub push: Push,
    pub direction: SearchDirection,
    /// Some or all of the boxes. Leaving one out can only hide a deadlock.
    pub boxes: &'a [Square],
    /// It is asked about the wall too.
    pub has_box: F,
}

/// A test that proves a state dead. It may hold scratch space, since each thread has its own.
pub trait DeadlockRule<'a>: Sized {
    /// `None` if the rule is not in use.
    fn new(sources: Sources<'a>) -> Option<Self>;

    /// Whether no route passes through the successor. It may miss a deadlock, but never invent one.
    fn is_dead(&mut self, board: &Board, successor: &Successor<impl Fn(Square) -> bool>) -> bool;
}
