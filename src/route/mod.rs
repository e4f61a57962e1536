//! Routes: their notations, replay and metrics.

use std::fmt::{self, Write};

use crate::game::Step;

/// A sequence of moves. It prints in LURD: a small letter walks, and a capital pushes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Route {
    steps: Vec<Step>,
}

impl Route {
    /// The moves, in order.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The number of moves, pushes included.
    pub fn moves(&self) -> usize {
        self.steps.len()
    }

    /// The number of moves that push a box.
    pub fn pushes(&self) -> usize {
        self.steps.iter().filter(|step| step.push).count()
    }
}

impl FromIterator<Step> for Route {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self { steps: steps.into_iter().collect() }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().try_for_each(|step| {
            let letters = if step.push { b"UDLR" } else { b"udlr" };
            f.write_char(letters[step.direction as usize].into())
        })
    }
}
