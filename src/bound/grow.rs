//! Decides when stronger tables will repay their cost, and drops the bounds that add nothing.
//!
//! Costs are estimates in *work*, the search's own count, so that runs repeat. One unit is roughly
//! the time that one successor takes.

use super::{Bounds, Judge, Means, RoundTrip, Subsets, patterns, subsets};
use crate::board::{State, binomial};

/// The most subsets of a state that are worth looking up.
const MAX_LOOKUPS: u64 = 130;

pub fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().map_or(default, |text| text.parse().unwrap())
}

impl Bounds<'_> {
    /// Builds what a search that has done this much work can afford. `samples` are typical of the
    /// states that it expands. If the build is given up, the bounds must not be used again.
    pub fn grow(&mut self, work: u64, samples: &[State], means: Means) {
        let (terrain, board) = (self.terrain, &self.terrain.board);
        let boxes = board.boxes().len();

        let pattern_cost = |size| {
            binomial(board.live(), size).saturating_mul(size as u64) as f64 * knob("PC", 1.0)
        };
        let sizes = (self.recipe.patterns + 1).max(2)..=patterns::MAX_SIZE.min(boxes - 1);
        let _ = sizes
            .rev()
            .filter(|&size| pattern_cost(size) <= work as f64)
            .any(|size| self.add_patterns(size, means));

        if terrain.walks {
            // A round takes time in step with the floor, and the rounds needed grow with its width.
            let batches = RoundTrip::samples(terrain).div_ceil(8) as u64;
            let enough = (knob("RN", 100.0) as usize) * board.floor().isqrt();
            let rounds = enough.min(
                (work as f64 * knob("RC", 1.0) / (batches * board.floor() as u64) as f64) as usize,
            );
            if rounds >= 60 {
                let mut states = vec![terrain.start()];
                states.extend(samples.iter().take(RoundTrip::samples(terrain) - 1).cloned());
                self.add_round_trip(&states, rounds, means);
            }
            let sizes = self.recipe.subsets.max(self.recipe.subsets_tried) + 1
                ..=subsets::MAX_SIZE.min(boxes - 1);
            let pays = |&size: &usize| {
                binomial(boxes, size) <= MAX_LOOKUPS
                    && Subsets::cells(board, size) as f64 * knob("SC", 0.3) <= work as f64
            };
            let _ = sizes.rev().filter(pays).any(|size| self.add_subsets(size, means));
        }
        if (means.go_on)() {
            self.weed(samples);
        }
    }

    /// The sum of all bounds over the samples. A dead sample counts as a little more than a live one.
    fn strength(&self, samples: &[State]) -> Vec<Option<u32>> {
        let (mut judge, mut mover) = (Judge::new(self), self.terrain.mover());
        let judge = |state: &State| {
            mover.place(&state.boxes);
            judge.of(&mover, state.player).map(|bounds| bounds[0] + bounds[1])
        };
        samples.iter().map(judge).collect()
    }

    /// Drops each costly bound without which the samples lose little.
    fn weed(&mut self, samples: &[State]) {
        let full = self.strength(samples);
        let loss = |bounds: &Self| {
            let losses = full.iter().zip(bounds.strength(samples)).map(|(with, without)| {
                match (with, without) {
                    (Some(with), Some(without)) => with - without,
                    (None, Some(_)) => 4,
                    _ => 0,
                }
            });
            f64::from(losses.sum::<u32>()) / samples.len().max(1) as f64
        };
        let trace = knob("TRACE", 0.0) > 0.0;
        let corridors = self.corridors.take();
        if trace {
            eprintln!(
                "mean {} corr {}",
                full.iter().flatten().sum::<u32>() as f64 / full.iter().flatten().count() as f64,
                loss(self)
            );
        }
        if loss(self) >= knob("WC", 2.0) {
            self.corridors = corridors;
        }
        self.recipe.corridors = self.corridors.is_some();

        let (before, subsets) = (loss(self), self.subsets.take());
        if trace {
            eprintln!("subsets {} {}", self.recipe.subsets, loss(self) - before);
        }
        if loss(self) - before >= knob("WS", 0.5) {
            self.subsets = subsets;
        } else {
            self.recipe.subsets_tried =
                self.recipe.subsets_tried.max(std::mem::take(&mut self.recipe.subsets));
        }

        if self.round_trip.is_some() {
            let (before, matchings) = (loss(self), std::mem::take(&mut self.matchings));
            if trace {
                eprintln!(
                    "matching {} rounds {} patterns {} bytes {}",
                    loss(self) - before,
                    self.recipe.rounds,
                    self.recipe.patterns,
                    self.bytes()
                );
            }
            if loss(self) - before >= knob("WM", 0.5) {
                self.matchings = matchings;
            }
            self.recipe.matching = !self.matchings.is_empty();
        }
    }
}
