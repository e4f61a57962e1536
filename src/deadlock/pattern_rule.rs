//! The rule that looks a step up in the table of [`super::patterns`].

use super::patterns::Patterns;
use super::rule::{DeadlockRule, Sources, Successor};
use crate::board::{Board, Square};

pub struct PatternRule<'a>(&'a [Patterns; 2]);

impl<'a> DeadlockRule<'a> for PatternRule<'a> {
    fn new(sources: Sources<'a>) -> Option<Self> {
        sources.patterns.map(Self)
    }

    #[inline(always)]
    fn is_dead(&mut self, _: &Board, successor: &Successor<impl Fn(Square) -> bool>) -> bool {
        self.0[successor.direction].forbid(successor.push, successor.boxes)
    }
}
