//! How the search for penalties is left and taken up again.
//!
//! That search is loops within loops, so it is written as a future. It waits whenever the effort of its
//! turn is spent, and the next turn polls it.

use std::future::poll_fn;
use std::sync::{Mutex, MutexGuard};
use std::task::Poll;

use super::prices::PARTS;
use crate::search::{Findings, NO_ROUTE, Turn};

/// What the search and its turns tell one another.
#[derive(Default)]
pub struct Meter(Mutex<Reading>);

#[derive(Default)]
struct Reading {
    allowed: u64,
    ceiling: i64,
    found: Findings,
}

impl Meter {
    fn read(&self) -> MutexGuard<'_, Reading> {
        self.0.lock().expect("no thread panics")
    }

    pub fn wind(&self, turn: &Turn) {
        let Reading { allowed, ceiling, found } = &mut *self.read();
        (*allowed, *ceiling, found.effort, found.expanded) = (turn.effort, turn.ceiling, 0, 0);
    }

    pub fn is_spent(&self) -> bool {
        let reading = self.read();
        reading.found.effort >= reading.allowed
    }

    pub fn findings(&self) -> Findings {
        Findings { route: None, ..self.read().found }
    }

    /// Counts some effort and states, and waits for the next turn if this one is over.
    pub fn spend(&self, effort: u64, states: u64) -> impl Future<Output = ()> {
        let found = &mut self.read().found;
        (found.effort, found.expanded) = (found.effort + effort, found.expanded + states);
        poll_fn(|_| if self.is_spent() { Poll::Pending } else { Poll::Ready(()) })
    }

    /// Notes a bound in parts of a push. Returns whether it passes the ceiling.
    pub fn raise(&self, parts: i64) -> bool {
        let (Reading { ceiling, found, .. }, parts) = (&mut *self.read(), parts.max(0) as u64);
        found.at_least = found.at_least.max(parts.div_ceil(PARTS as u64) as u32);
        i64::from(found.at_least) > *ceiling
    }

    /// Notes that there is no route, which is final.
    pub fn refute(&self) -> bool {
        self.read().found.at_least = NO_ROUTE;
        true
    }
}
