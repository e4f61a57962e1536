//! What an unfinished probe has evaluated. It is part of the manifest's head.

use serde::{Deserialize, Serialize};

/// Raise it with any change to the order in which the probe takes its steps.
const VERSION: u32 = 1;
/// So the log takes a few hundred kilobytes at most.
const LONGEST: usize = 1 << 16;

/// The bound of each step in turn, or `None` for a dead one.
///
/// The steps follow from the bounds alone, and evaluating them is most of a probe's time. So
/// a probe that was cut short catches up by taking them again, with the answers from here.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProbeLog {
    version: u32,
    fingerprint: u32,
    answers: Vec<Option<u32>>,
}

impl ProbeLog {
    /// Forgets the answers, unless they are from the bounds with this fingerprint.
    pub fn begin(&mut self, fingerprint: u32) {
        if (self.version, self.fingerprint) != (VERSION, fingerprint) {
            *self = Self { version: VERSION, fingerprint, answers: Vec::new() };
        }
    }

    /// The answer for step `index`. Ask for the steps in order, from 0.
    pub fn answer(&mut self, index: usize, evaluate: impl FnOnce() -> Option<u32>) -> Option<u32> {
        self.answers.get(index).copied().unwrap_or_else(|| {
            let answer = evaluate();
            self.answers.extend((!self.is_full()).then_some(answer));
            answer
        })
    }

    pub fn is_empty(&self) -> bool {
        self.answers.is_empty()
    }

    pub fn len(&self) -> usize {
        self.answers.len()
    }

    pub fn is_full(&self) -> bool {
        self.answers.len() >= LONGEST
    }

    pub fn greatest(&self) -> u32 {
        self.answers.iter().flatten().copied().max().unwrap_or(0)
    }
}
