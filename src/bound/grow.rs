//! Decides when stronger tables will repay their cost, and drops the bounds that add too little.
//!
//! Costs are estimates in *work*, the search's own count, so that runs repeat. One unit is roughly
//! the time that one successor takes.

use super::{Bounds, Judge, Means, Outlook, RoundTrip, Subsets, Tour, patterns, subsets, tune};
use crate::board::SearchDirection::{self, Forward};
use crate::board::{Metric, State, binomial};

/// The most subsets of a state that are worth looking up.
const MAX_LOOKUPS: u64 = 130;
/// The work for each box of each set that patterns are sought in, and for each cell of a subset table.
const PATTERN_COST: f64 = 1.3;
const CELL_COST: f64 = 0.12;
/// The share of the work that new bounds must save to pay for refiling.
const REFILING: f64 = 0.1;
/// The share of states that must hold a pattern to pay for searching each for one.
const VETTING: f64 = 0.1;

impl Bounds<'_> {
    /// Builds what the search can now afford. If the build is given up, the bounds must not be used again.
    pub fn grow(&mut self, outlook: Outlook, means: Means) {
        self.grow_patterns(outlook, means);
        let alive =
            SearchDirection::BOTH.map(|direction| self.vet(outlook.samples[direction], direction));
        if self.terrain.metric == Metric::Pushes {
            return;
        }
        // The bounds are judged on other states than they are tuned for.
        let halves = alive.each_ref().map(|samples| {
            samples.split_at(RoundTrip::samples(self.terrain).min(samples.len() / 2))
        });
        let (lessons, outlook) =
            (halves.map(|half| half.0), Outlook { samples: halves.map(|half| half.1), ..outlook });
        let larger = self.grow_subsets(outlook, means) && self.weed_subsets(outlook);
        let tuned = self.retune(lessons, larger, outlook, means);
        let toured = self.try_tour(outlook, means);
        if (larger || tuned || toured) && (means.go_on)() {
            self.weed(outlook);
        }
    }

    /// What is left of a table's cost, when only one of each set's images is searched.
    fn share_searched(&self) -> f64 {
        0.3 + 0.7 / self.terrain.symmetry.images().len() as f64
    }

    /// Larger patterns pay where deadlocks are common.
    fn grow_patterns(&mut self, outlook: Outlook, means: Means) {
        let board = &self.terrain.board;
        // Patterns that were short of room are sought again once there is more.
        let cramped = 2 * self.recipe.pattern_room < self.pattern_room(self.recipe.patterns, means);
        let sizes = (self.recipe.patterns + usize::from(!cramped)).max(2)
            ..=patterns::MAX_SIZE.min(board.boxes().len() - 1);
        let each = PATTERN_COST * self.share_searched();
        let cost = |size| binomial(board.live(), size).saturating_mul(size as u64) as f64 * each;
        if sizes.is_empty() || cost(*sizes.start()) > outlook.work as f64 {
            return;
        }
        let (mut judge, mut mover, mut pushes) =
            (Judge::new(self), self.terrain.mover(), Vec::new());
        let (mut tried, mut dead) = (1.0, 0.0);
        for state in outlook.samples.into_iter().flat_map(|samples| samples.iter().take(40)) {
            mover.place(&state.boxes);
            mover.pushes(&[state.player], &mut pushes);
            for push in pushes.iter().map(|reach| reach.push) {
                mover.shift(push.from, board.target(push));
                (tried, dead) =
                    (tried + 1.0, dead + f64::from(judge.is_dead(&mover, push, Forward)));
                mover.shift(board.target(push), push.from);
            }
        }
        let allowance = outlook.work as f64 * f64::clamp(5.0 * dead / tried, 0.02, 1.0);
        let _ = sizes
            .rev()
            .filter(|&size| cost(size) <= allowance)
            .any(|size| self.add_patterns(size, u64::MAX, means));
    }

    /// Has an end vet its states if enough of them hold a pattern. Returns the samples that do not.
    fn vet(&mut self, samples: &[State], direction: SearchDirection) -> Vec<State> {
        let (mut judge, mut mover) = (Judge::new(self), self.terrain.mover());
        let mut alive = samples.to_vec();
        alive.retain(|state| {
            mover.place(&state.boxes);
            !judge.holds_pattern(&mut mover, state.player, direction)
        });
        let dead = (samples.len() - alive.len()) as f64;
        self.recipe.vets[direction] = dead > VETTING * samples.len() as f64;
        alive
    }

    /// Larger subsets are likely to pay if the last ones did. Returns whether it built any.
    fn grow_subsets(&mut self, outlook: Outlook, means: Means) -> bool {
        let (board, boxes) = (&self.terrain.board, self.terrain.board.boxes().len());
        let paid = self.recipe.subsets > self.recipe.subsets_tried.max(1);
        let allowance = outlook.work as f64 * if paid { 0.3 } else { 0.08 };
        let sizes = self.recipe.subsets.max(self.recipe.subsets_tried) + 1
            ..=subsets::MAX_SIZE.min(boxes - 1);
        let each = CELL_COST * self.share_searched();
        let affordable = |&size: &usize| {
            binomial(boxes, size) <= MAX_LOOKUPS
                && each * Subsets::cells(board, size) as f64 <= allowance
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
    fn retune(
        &mut self,
        lessons: [&[State]; 2],
        due: bool,
        outlook: Outlook,
        means: Means,
    ) -> bool {
        // A round takes time in step with the floor, and the rounds needed grow with its width.
        let floor = self.terrain.board.floor();
        let enough = 80 * floor.isqrt();
        let affordable = 3 * outlook.work as usize / floor;
        if affordable < enough / 3 || outlook.work < self.recipe.tuned_at * if due { 2 } else { 8 }
        {
            return false;
        }
        let lanes =
            ((affordable / enough).max(1) * tune::BATCH).min(RoundTrip::samples(self.terrain));
        let states = [0, 1].map(|direction| {
            let first = (direction == 0).then(|| self.terrain.start());
            let own = lessons[direction].iter();
            first.into_iter().chain(own.cloned()).take(lanes).collect::<Vec<_>>()
        });
        if self.bytes() + RoundTrip::peak(&self.terrain.board, lanes) > means.memory {
            return false;
        }
        let (weak, old, recipe) =
            (outlook.strength(self), self.round_trip.take(), self.recipe.clone());
        self.add_round_trip([&states[0], &states[1]], enough.min(affordable), means);
        let gain = outlook.gain(&outlook.strength(self), &weak);
        let pays = self.round_trip.is_some() && gain > if due { 0.0 } else { REFILING };
        if !pays {
            (self.round_trip, self.recipe) = (old, recipe);
        }
        self.recipe.tuned_at = outlook.work;
        pays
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
        self.weed_subsets(outlook);
    }

    /// Returns whether there are subsets left.
    fn weed_subsets(&mut self, outlook: Outlook) -> bool {
        let Some(subsets) = &self.subsets else { return false };
        // A look-up in a table that outgrows the cache takes several times as long.
        let each = (subsets.held() as f64 / f64::from(1 << 21)).sqrt().clamp(1.0, 3.0) / 50.0;
        let lookups = binomial(self.terrain.board.boxes().len(), subsets.size()) as f64;
        let kept =
            self.keep_if_it_pays(|bounds| &mut bounds.subsets, 0.3 + each * lookups, outlook);
        if !kept {
            self.recipe.subsets_tried =
                self.recipe.subsets_tried.max(std::mem::take(&mut self.recipe.subsets));
        }
        kept
    }

    /// `cost` is the share that the bound adds to the time for each state.
    fn keep_if_it_pays<T: Default>(
        &mut self,
        bound: impl Fn(&mut Self) -> &mut T,
        cost: f64,
        outlook: Outlook,
    ) -> bool {
        let strong = outlook.strength(self);
        let taken = std::mem::take(bound(self));
        let pays = outlook.gain(&strong, &outlook.strength(self)) > cost.ln_1p();
        if pays {
            *bound(self) = taken;
        }
        pays
    }
}
