//! Deadlock rules, which the proof, the quick search and the optimizer share.
//!
//! A new rule is a file that implements [`DeadlockRule`], and a line in the list below.

pub mod bipartite;
pub mod corral;
pub mod corral_search;
mod freeze;
pub mod on_grid;
mod patterns;
mod rule;

pub use freeze::Freeze;
pub use patterns::{Patterns, find_patterns, search_bytes};
pub use rule::{Sources, Successor};

use crate::board::{Board, Square};
use rule::DeadlockRule;

macro_rules! deadlock_rules {
    ($($field:ident: $rule:ty,)*) => {
        /// One thread's rules. The calls to them are static.
        pub struct Detector<'a> {
            board: &'a Board,
            $($field: Option<$rule>,)*
        }

        impl<'a> Detector<'a> {
            pub fn new(sources: Sources<'a>) -> Self {
                Self { board: sources.board, $($field: DeadlockRule::new(sources),)* }
            }

            /// Whether some rule proves that no route passes through the successor.
            #[inline(always)]
            pub fn is_dead(&mut self, successor: &Successor<impl Fn(Square) -> bool>) -> bool {
                $(if let Some(rule) = &mut self.$field && rule.is_dead(self.board, successor) {
                    return true;
                })*
                false
            }
        }
    };
}

// They are tried in this order.
deadlock_rules! {
    patterns: &'a [Patterns; 2],
    freeze: freeze::Freeze,
}

impl<'a> Detector<'a> {
    /// The rules that need no table.
    pub fn without_tables(board: &'a Board) -> Self {
        Self::new(Sources { board, cheap_rules: true, patterns: None })
    }
}
