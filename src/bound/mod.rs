//! Deadlocks and lower bounds.
//!
//! Every bound here is *consistent*: along a step it changes by no more than the step's cost, in
//! the direction that matters. It is also the same for all symmetric images of a state.

mod assignment;
mod census;
mod corridors;
mod few;
mod freeze;
mod grow;
mod judge;
mod matching;
mod outlook;
mod patterns;
mod relaxed;
mod round_trip;
mod spread;
mod subsets;
#[cfg(test)]
mod tests;
mod tour;
mod tune;

use serde::{Deserialize, Serialize};

pub use assignment::{Assignment, Costs};
pub use freeze::Freeze;
pub use judge::Judge;
pub use outlook::Outlook;

use crate::board::{Metric, SearchDirection, State, Terrain};
use corridors::Corridors;
use matching::Matching;
use patterns::Patterns;
use relaxed::Relaxed;
use round_trip::RoundTrip;
use subsets::Subsets;
use tour::Tour;

/// Raise this whenever any bound's value may change, so that stored searches are refiled.
const VERSION: u32 = 1;

/// The bound of a state that no route passes through.
const NEVER: u32 = u32::MAX;

/// Which bounds to use. It is stored with a search, so that a later run builds the same ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    /// Whether to find frozen boxes.
    pub freeze: bool,
    /// Whether bounds towards the start are wanted too.
    pub both_ends: bool,
    pub matching: bool,
    pub corridors: bool,
    /// `None` until the tour bound has been tried.
    pub tour: Option<bool>,
    /// The states that the round-trip bound is tuned for, and for how many rounds.
    pub samples: Vec<State>,
    pub rounds: usize,
    /// If there are any, its bound to the start is tuned for these instead.
    pub backward_samples: Vec<State>,
    /// The boxes in a subset and in a pattern, or 0.
    pub subsets: usize,
    pub patterns: usize,
    /// The bytes that the patterns were allowed. Those that did not fit were left out.
    pub pattern_room: u64,
    /// Whether each end searches a state for patterns before expanding it.
    pub vets: [bool; 2],
    /// The largest subsets that were found not to pay.
    pub subsets_tried: usize,
    /// The work that the search had done when the round-trip bound was last tuned.
    pub tuned_at: u64,
}

/// What building tables may use.
#[derive(Clone, Copy)]
pub struct Means<'a> {
    /// Bytes, for the tables and while they are built.
    pub memory: u64,
    pub parallel: bool,
    /// Asked often. Once it says no, the build is given up.
    pub go_on: &'a (dyn Fn() -> bool + Sync),
}

/// The tables, which all threads share.
pub struct Bounds<'a> {
    terrain: &'a Terrain,
    recipe: Recipe,
    relaxed: Option<[Relaxed; 2]>,
    /// For each end in turn, as far as it is wanted.
    matchings: Vec<Matching>,
    corridors: Option<Corridors>,
    tour: Option<[Tour; 2]>,
    round_trip: Option<RoundTrip>,
    subsets: Option<Subsets>,
    patterns: Option<[Patterns; 2]>,
}

impl<'a> Bounds<'a> {
    /// No bounds: every state is worth 0, and none is dead.
    pub fn none(terrain: &'a Terrain) -> Self {
        Self {
            terrain,
            recipe: Recipe::default(),
            relaxed: None,
            matchings: Vec::new(),
            corridors: None,
            tour: None,
            round_trip: None,
            subsets: None,
            patterns: None,
        }
    }

    /// Builds as much of a recipe as fits in the memory. `None` if it was given up.
    pub fn new(terrain: &'a Terrain, recipe: &Recipe, means: Means) -> Option<Self> {
        let mut bounds = Self::none(terrain);
        bounds.recipe = Recipe {
            freeze: recipe.freeze,
            both_ends: recipe.both_ends,
            vets: recipe.vets,
            subsets_tried: recipe.subsets_tried,
            tuned_at: recipe.tuned_at,
            ..Recipe::default()
        };
        if recipe.matching {
            bounds.add_matching(means);
        }
        if recipe.corridors {
            bounds.corridors = Corridors::new(terrain);
            bounds.recipe.corridors = bounds.corridors.is_some();
        }
        bounds.recipe.tour = recipe.tour.map(|wanted| wanted && bounds.add_tour(means));
        if !recipe.samples.is_empty() {
            bounds.add_round_trip(
                [&recipe.samples, &recipe.backward_samples],
                recipe.rounds,
                means,
            );
        }
        let room = if recipe.pattern_room == 0 { u64::MAX } else { recipe.pattern_room };
        let _ = (2..=recipe.patterns.min(patterns::MAX_SIZE))
            .rev()
            .any(|size| bounds.add_patterns(size, room, means));
        let _ = (1..=recipe.subsets.min(subsets::MAX_SIZE))
            .rev()
            .any(|size| bounds.add_subsets(size, means));
        (means.go_on)().then_some(bounds)
    }

    /// The cheap bounds that a search begins with.
    pub fn first_recipe(terrain: &Terrain, both_ends: bool) -> Recipe {
        // Corridors are slow to evaluate, so they begin only where they make up much of the floor.
        let corridors = terrain.metric == Metric::Moves
            && 2 * terrain.board.sides().bridges().len() >= terrain.board.floor();
        // With spare goals each assignment is solved afresh, which is too slow for many boxes.
        let (boxes, goals) = (terrain.board.boxes().len(), terrain.board.goals().len());
        let matching = boxes == goals || boxes <= 64;
        Recipe { freeze: true, both_ends, matching, corridors, ..Recipe::default() }
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// Equal fingerprints mean equal bounds on every state that both find alive.
    pub fn fingerprint(&self) -> u32 {
        let recipe = &self.recipe;
        let mut crc = crc32fast::Hasher::new_with_initial(VERSION);
        crc.update(&[
            recipe.both_ends.into(),
            recipe.matching.into(),
            recipe.corridors.into(),
            recipe.subsets as u8,
        ]);
        self.tour.iter().for_each(|_| crc.update(b"tour"));
        self.round_trip.iter().for_each(|bound| bound.digest(&mut crc));
        crc.finalize()
    }

    /// The memory that the tables hold.
    pub fn bytes(&self) -> u64 {
        let board = &self.terrain.board;
        let matchings: usize =
            self.relaxed.iter().flatten().take(self.matchings.len()).map(Matching::bytes).sum();
        let round_trip = self.round_trip.as_ref().map_or(0, |_| RoundTrip::bytes(board));
        let patterns: usize = self.patterns.iter().flatten().map(Patterns::bytes).sum();
        let tour = self.tour.as_ref().and_then(|_| Tour::bytes(board)).unwrap_or(0);
        (matchings + round_trip + patterns) as u64
            + tour
            + self.subsets.as_ref().map_or(0, Subsets::held)
    }

    fn relax(&mut self) -> &[Relaxed; 2] {
        self.relaxed.get_or_insert_with(|| {
            SearchDirection::BOTH.map(|direction| Relaxed::new(self.terrain, direction))
        })
    }

    fn add_matching(&mut self, means: Means) {
        let (terrain, ends) = (self.terrain, 1 + usize::from(self.recipe.both_ends));
        let relaxed = &self.relax()[..ends];
        if relaxed.iter().map(Matching::bytes).sum::<usize>() as u64 <= means.memory {
            self.matchings =
                relaxed.iter().map(|relaxed| Matching::new(terrain, relaxed)).collect();
            self.recipe.matching = true;
        }
    }

    /// Returns whether it fits.
    fn add_tour(&mut self, means: Means) -> bool {
        let fits = Tour::bytes(&self.terrain.board)
            .is_some_and(|bytes| self.bytes() + bytes <= means.memory);
        self.tour =
            fits.then(|| SearchDirection::BOTH.map(|direction| Tour::new(self.terrain, direction)));
        fits
    }

    fn add_round_trip(&mut self, samples: [&[State]; 2], rounds: usize, means: Means) {
        let terrain = self.terrain;
        self.round_trip = None;
        (self.recipe.samples, self.recipe.backward_samples) = Default::default();
        let both = samples.map(|own| if own.is_empty() { samples[0] } else { own });
        let lanes = both[0].len().max(both[1].len());
        if self.bytes() + RoundTrip::peak(&terrain.board, lanes) <= means.memory {
            self.round_trip = Some(RoundTrip::new(terrain, self.relax(), both, rounds, means));
            [self.recipe.samples, self.recipe.backward_samples] = samples.map(<[_]>::to_vec);
            self.recipe.rounds = rounds;
        }
    }

    fn pattern_room(&self, size: usize, means: Means) -> u64 {
        Patterns::room(&self.terrain.board, size).min(means.memory / 2)
    }

    /// Replaces the patterns, if the larger ones fit. Returns whether it did.
    fn add_patterns(&mut self, size: usize, room: u64, means: Means) -> bool {
        let scratch = Patterns::scratch(&self.terrain.board, size);
        let room = room.min(self.pattern_room(size, means));
        let old: usize = self.patterns.iter().flatten().map(Patterns::bytes).sum();
        if (self.bytes() - old as u64 + room).saturating_add(scratch) > means.memory {
            return false;
        }
        self.patterns = None;
        self.patterns = Patterns::find(self.terrain, size, room as usize, means);
        (self.recipe.patterns, self.recipe.pattern_room) = (size, room);
        true
    }

    /// Replaces the subsets, if the larger ones fit. Returns whether it did.
    fn add_subsets(&mut self, size: usize, means: Means) -> bool {
        let old = self.subsets.as_ref().map_or(0, Subsets::held);
        if (self.bytes() - old).saturating_add(Subsets::peak(&self.terrain.board, size))
            > means.memory
        {
            return false;
        }
        self.subsets = None;
        self.subsets = Subsets::new(self.terrain, size, self.patterns.as_ref(), means);
        self.recipe.subsets = self.subsets.as_ref().map_or(0, Subsets::size);
        self.subsets.is_some()
    }
}
