//! Decides when stronger tables will repay their cost, and drops the bounds that add too little.
//!
//! Costs are estimates in *work*, the search's own count, so that runs repeat. One unit is roughly
//! the time that one successor takes.

use super::{Bounds, End, Judge, Means, RoundTrip, Subsets, Tour, patterns, subsets, tune};
use crate::board::{State, binomial};

/// The most subsets of a state that are worth looking up.
const MAX_LOOKUPS: u64 = 130;
/// The work for each box of each set that patterns are sought in, and for each cell of a subset table.
const PATTERN_COST: f64 = 1.5;
const CELL_COST: f64 = 0.12;
/// The share of the work that new bounds must save to pay for refiling.
const REFILING: f64 = 0.1;

/// How a search stands.
#[derive(Clone, Copy)]
pub struct Outlook<'a> {
    pub work: u64,
    /// By what share the work grows when the proved bound rises by one.
    pub slope: f64,
    /// States typical of those that it expands.
    pub samples: &'a [State],
}

/// Each sample's two bounds, added up. `None` for a dead one.
type Strength = Vec<Option<u32>>;

impl Outlook<'_> {
    /// Roughly the share of the work that the stronger bounds save.
    fn gain(&self, strong: &Strength, weak: &Strength, both_ends: bool) -> f64 {
        let slope = self.slope.min(1.0) / if both_ends { 2.0 } else { 1.0 };
        let gains = strong.iter().zip(weak).map(|pair| match pair {
            (Some(strong), Some(weak)) => slope * (f64::from(*strong) - f64::from(*weak)),
            (None, Some(_)) => 1.0,
            _ => 0.0,
        });
        gains.sum::<f64>() / strong.len().max(1) as f64
    }
}

impl Bounds<'_> {
    /// Builds what the search can now afford. If the build is given up, the bounds must not be used again.
    pub fn grow(&mut self, outlook: Outlook, means: Means) {
        self.grow_patterns(outlook, means);
        if !self.terrain.walks {
            return;
        }
        // The bounds are judged on other states than they are tuned for.
        let (lessons, samples) = outlook
            .samples
            .split_at((RoundTrip::samples(self.terrain) - 1).min(outlook.samples.len() / 2));
        let outlook = Outlook { samples, ..outlook };
        let larger = self.grow_subsets(outlook, means);
        let tuned = self.retune(lessons, larger, outlook, means);
        let toured = self.try_tour(outlook, means);
        if (larger || tuned || toured) && (means.go_on)() {
            self.weed(outlook);
        }
    }

    /// Larger patterns pay where deadlocks are common.
    fn grow_patterns(&mut self, outlook: Outlook, means: Means) {
        let board = &self.terrain.board;
        // Patterns that were short of room are sought again once there is more.
        let cramped = 2 * self.recipe.pattern_room < self.pattern_room(self.recipe.patterns, means);
        let sizes = (self.recipe.patterns + usize::from(!cramped)).max(2)
            ..=patterns::MAX_SIZE.min(board.boxes().len() - 1);
        let cost =
            |size| binomial(board.live(), size).saturating_mul(size as u64) as f64 * PATTERN_COST;
        if sizes.is_empty() || cost(*sizes.start()) > outlook.work as f64 {
            return;
        }
        let (mut judge, mut mover, mut pushes) =
            (Judge::new(self), self.terrain.mover(), Vec::new());
        let (mut tried, mut dead) = (1.0, 0.0);
        for state in outlook.samples {
            mover.place(&state.boxes);
            mover.pushes(&[state.player], &mut pushes);
            for push in pushes.iter().map(|reach| reach.push) {
                mover.shift(push.from, board.target(push));
                (tried, dead) =
                    (tried + 1.0, dead + f64::from(judge.is_dead(&mover, push, End::Finish)));
                mover.shift(board.target(push), push.from);
            }
        }
        let allowance = outlook.work as f64 * f64::clamp(5.0 * dead / tried, 0.02, 1.0);
        let _ = sizes
            .rev()
            .filter(|&size| cost(size) <= allowance)
            .any(|size| self.add_patterns(size, u64::MAX, means));
    }

    /// Larger subsets are likely to pay if the last ones did. Returns whether it built any.
    fn grow_subsets(&mut self, outlook: Outlook, means: Means) -> bool {
        let (board, boxes) = (&self.terrain.board, self.terrain.board.boxes().len());
        let paid = self.recipe.subsets > self.recipe.subsets_tried.max(1);
        let allowance = outlook.work as f64 * if paid { 1.0 } else { 0.15 };
        let sizes = self.recipe.subsets.max(self.recipe.subsets_tried) + 1
            ..=subsets::MAX_SIZE.min(boxes - 1);
        let affordable = |&size: &usize| {
            binomial(boxes, size) <= MAX_LOOKUPS
                && CELL_COST * Subsets::cells(board, size) as f64 <= allowance
        };
        sizes.rev().filter(affordable).any(|size| self.add_subsets(size, means))
    }

    /// Builds the tour bound once, when it is cheap beside the search. Returns whether it did.
    fn try_tour(&mut self, outlook: Outlook, means: Means) -> bool {
        let affordable = Tour::bytes(&self.terrain.board)
            .is_some_and(|bytes| bytes / 16 + 20_000 <= outlook.work);
        self.recipe.tour.is_none() && affordable && self.add_tour(means)
    }

    /// Tunes the round-trip bound afresh, once the search has moved on. The result is kept if it
    /// pays for refiling, or if that is `due` anyway. Returns whether it was.
    fn retune(&mut self, lessons: &[State], due: bool, outlook: Outlook, means: Means) -> bool {
        // A round takes time in step with the floor, and the rounds needed grow with its width.
        let floor = self.terrain.board.floor();
        let enough = 80 * floor.isqrt();
        let affordable = 2 * outlook.work as usize / floor;
        if affordable < enough / 3 || outlook.work < self.recipe.tuned_at * if due { 2 } else { 8 }
        {
            return false;
        }
        let lanes = (affordable / enough).max(1) * tune::BATCH;
        let states: Vec<_> =
            [self.terrain.start()].into_iter().chain(lessons.iter().cloned()).take(lanes).collect();
        if self.bytes() + RoundTrip::peak(&self.terrain.board, states.len()) > means.memory {
            return false;
        }
        let (weak, old, recipe) =
            (self.strength(outlook), self.round_trip.take(), self.recipe.clone());

        self.add_round_trip(&states, enough.min(affordable), means);
        let gain = outlook.gain(&self.strength(outlook), &weak, recipe.both_ends);
        let pays = self.round_trip.is_some() && gain > if due { 0.0 } else { REFILING };
        if !pays {
            (self.round_trip, self.recipe) = (old, recipe);
        }
        self.recipe.tuned_at = outlook.work;
        pays
    }

    fn strength(&self, outlook: Outlook) -> Strength {
        let (mut judge, mut mover) = (Judge::new(self), self.terrain.mover());
        let judge = |state: &State| {
            mover.place(&state.boxes);
            judge.of(&mover, state.player).map(|bounds| bounds[0] + bounds[1])
        };
        outlook.samples.iter().map(judge).collect()
    }

    /// Drops each bound that saves less time than it takes.
    fn weed(&mut self, outlook: Outlook) {
        let board = &self.terrain.board;
        let bridges = board.sides().bridges().len() + board.boxes().len();
        self.recipe.corridors = self.keep_if_it_pays(
            |bounds| &mut bounds.corridors,
            0.3 + bridges as f64 / 100.0,
            outlook,
        );
        if self.tour.is_some() {
            self.recipe.tour = Some(self.keep_if_it_pays(|bounds| &mut bounds.tour, 0.2, outlook));
        }
        if self.round_trip.is_some() {
            self.recipe.matching =
                self.keep_if_it_pays(|bounds| &mut bounds.matchings, 0.3, outlook);
        }
        let lookups = binomial(board.boxes().len(), self.recipe.subsets) as f64;
        if !self.keep_if_it_pays(|bounds| &mut bounds.subsets, 0.05 + lookups / 200.0, outlook) {
            self.recipe.subsets_tried =
                self.recipe.subsets_tried.max(std::mem::take(&mut self.recipe.subsets));
        }
    }

    /// `cost` is the share that the bound adds to the time for each state.
    fn keep_if_it_pays<T: Default>(
        &mut self,
        bound: impl Fn(&mut Self) -> &mut T,
        cost: f64,
        outlook: Outlook,
    ) -> bool {
        let strong = self.strength(outlook);
        let taken = std::mem::take(bound(self));
        let gain = outlook.gain(&strong, &self.strength(outlook), self.recipe.both_ends);
        if gain > cost {
            *bound(self) = taken;
        }
        gain > cost
    }
}
