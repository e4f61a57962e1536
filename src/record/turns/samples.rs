//! Typical states, for tuning bounds and for measuring them.

use serde::{Deserialize, Serialize};

use crate::board::State;

/// How many states are kept for each direction: many, unless they are large.
fn wanted(boxes: usize) -> usize {
    (2048 / boxes).clamp(40, 256)
}

/// The states of least hash among those offered: a fair sample that does not depend on their order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Samples(Vec<(u64, State)>);

impl Samples {
    /// The greatest hash that could still get in.
    pub fn threshold(&self) -> u64 {
        self.0
            .last()
            .filter(|last| self.0.len() >= wanted(last.1.boxes.len()))
            .map_or(u64::MAX, |last| last.0)
    }

    pub fn offer(&mut self, hash: u64, state: State) {
        let (most, sample) = (wanted(state.boxes.len()), (hash, state));
        if let Err(at) = self.0.binary_search(&sample) {
            self.0.insert(at, sample);
            self.0.truncate(most);
        }
    }

    pub fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(hash, state)| self.offer(hash, state));
    }

    /// Lets any new state take the place of these.
    pub fn age(&mut self) {
        let first = u64::MAX - self.0.len() as u64;
        self.0.iter_mut().zip(first..u64::MAX).for_each(|(sample, hash)| sample.0 = hash);
    }

    pub fn states(&self) -> impl Iterator<Item = &State> {
        self.0.iter().map(|sample| &sample.1)
    }
}
