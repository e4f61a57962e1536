//! What the search has established besides its states: the best route, the lower bound and the
//! schedule. Nothing here depends on the width of the keys.

use super::bucket::{Classes, Filter};
use super::setup::Setup;
use crate::board::{Metric, Push, SearchDirection, Terrain};
use crate::bound::BoundConfig;
use crate::control::{Break, Control, Flow};
use crate::level::Level;
use crate::options::Objective;
use crate::ranks::Ranks;
use crate::record::Record;
use crate::record::turns::{Sweep, Tally, Turns};
use crate::store::{Directory, Parts};

/// The [distance](Ledger::distance) within which a proof seems about to end.
const NEAR: f64 = 0.8;

/// What holds still throughout one run of a search.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub level: &'a Level,
    pub terrain: &'a Terrain,
    pub setup: &'a Setup,
    pub control: &'a Control<'a>,
}

impl<'a> Problem<'a> {
    pub fn ranks(self) -> &'a Ranks {
        self.control.ranks()
    }

    /// One rank's part of some work. Tables are sized by it, so that they take the same share of the
    /// time on any number of ranks.
    pub fn per_rank(self, work: u64) -> u64 {
        work / self.ranks().size() as u64
    }

    /// Whether to go on, by the word of all ranks.
    #[track_caller]
    pub fn check_all(self) -> Flow {
        Ok(self.ranks().min(self.control.check().err())?.map_or(Ok(()), Err)?)
    }

    /// Call it before a step that an easy search has no memory or time for.
    pub fn give_up_if_easy(self) -> Flow {
        if self.setup.easy_only { Err(Break::NotEasy) } else { Ok(()) }
    }
}

pub struct Ledger<'a> {
    problem: Problem<'a>,
    pub record: &'a mut Record,
}

impl<'a> Ledger<'a> {
    pub fn new(problem: Problem<'a>, record: &'a mut Record) -> Self {
        Self { problem, record }
    }

    pub fn is_plain(&self) -> bool {
        self.record.plain
    }

    pub fn turns(&self) -> &Turns {
        &self.record.turns
    }

    pub fn turns_mut(&mut self) -> &mut Turns {
        &mut self.record.turns
    }

    pub fn objective(&self) -> Objective {
        self.record.objective
    }

    pub fn keeps_ties(&self) -> bool {
        self.record.keeps_ties()
    }

    pub fn sweep(&self) -> Option<Sweep> {
        self.record.sweep
    }

    pub fn begin_sweep(&mut self, sweep: Sweep) {
        self.record.sweep = Some(sweep);
    }

    pub fn bound_config(&self) -> &BoundConfig {
        &self.record.bound_config
    }

    pub fn set_bound_config(&mut self, config: &BoundConfig) {
        self.record.bound_config = config.clone();
    }

    /// The work so far, as it counts towards stronger tables.
    pub fn work(&self) -> u64 {
        self.turns().work() * self.problem.setup.haste
    }

    /// Whether the search has earned stronger tables. That its end is near is only a guess, which puts them off.
    pub fn are_tables_due(&self) -> bool {
        let patience = if self.has_route() && self.distance() < NEAR { 2 } else { 1 };
        let due = self.turns().due().growth.max(self.problem.setup.first_growth);
        !self.is_plain() && self.work() / patience >= due
    }

    pub fn add(&mut self, direction: SearchDirection, tally: Tally) {
        self.count_expanded(tally.expanded);
        self.record.turns.add(direction, tally);
    }

    pub fn count_expanded(&mut self, states: u64) {
        self.record.states_expanded += states;
    }

    pub fn classes(&self) -> Classes {
        let terrain = self.problem.terrain;
        Classes {
            bidirectional: self.bound_config().bidirectional,
            coloured: terrain.metric == Metric::Moves && terrain.keeps_colours,
            band_bits: self.turns().band_bits(),
        }
    }

    /// The cost of the best route.
    pub fn best(&self) -> Option<u32> {
        self.record.best()
    }

    /// That, and its other measure.
    pub fn best_rank(&self) -> Option<(u32, u32)> {
        self.record.best_rank()
    }

    /// By how much the best route exceeds the lower bound. `None` until there is a route.
    pub fn gap(&self) -> Option<u32> {
        self.record.best().map(|best| best - self.record.lower_bound)
    }

    /// Roughly the logarithm of how many times more work the buckets need to reach the best route, or
    /// without one the lower bound.
    pub fn distance(&self) -> f64 {
        let (turns, aim) = (self.turns(), self.record.best().unwrap_or(self.lower_bound()));
        f64::from(aim.saturating_sub(turns.frontier_bound())) * turns.slope()
    }

    pub fn lower_bound(&self) -> u32 {
        self.record.lower_bound
    }

    pub fn has_route(&self) -> bool {
        self.record.best().is_some()
    }

    /// The dearest route that is still worth finding.
    pub fn ceiling(&self) -> i64 {
        // A caller's route may end with a walk, and so have the other parity.
        let least_saving = |best: u32| 1 + i64::from(self.problem.terrain.parity == Some(best % 2));
        self.record.best().map_or(u32::MAX.into(), |best| i64::from(best) - least_saving(best))
    }

    /// The dearest route whose states are kept, but for the aspiration.
    pub fn dearest_kept(&self) -> i64 {
        self.best().filter(|_| self.keeps_ties()).map_or_else(|| self.ceiling(), i64::from)
    }

    /// Whether the cost is proved, and the search goes on only for the routes that tie with the best.
    pub fn seeks_only_ties(&self) -> bool {
        self.keeps_ties() && self.gap() == Some(0)
    }

    /// The aspiration's ceiling, while it is the lower one.
    pub fn aspired(&self) -> Option<u32> {
        let aspired = self.turns().aspiration().map(|aspiration| aspiration.ceiling);
        aspired.filter(|&aspired| i64::from(aspired) < self.dearest_kept())
    }

    /// The filter for the states that one direction stores. The sweep for ties begins at the
    /// backward search's open states, so those stay even where the directions have crossed.
    pub fn filter_for(&self, direction: SearchDirection, opposite: i64) -> Filter {
        let keeps_crossed = self.keeps_ties() && direction == SearchDirection::Backward;
        if keeps_crossed { self.filter_by_cost() } else { self.filter(opposite) }
    }

    /// The filter for one direction, given the least open priority of the other.
    pub fn filter(&self, opposite: i64) -> Filter {
        let ceiling = self.aspired().map_or(self.dearest_kept(), i64::from);
        Filter { classes: self.classes(), ceiling, top: 2 * ceiling - opposite }
    }

    /// The filter when the other direction's least priority is not known.
    pub fn filter_by_cost(&self) -> Filter {
        self.filter(i32::MIN.into())
    }

    /// Keeps the route of these pushes, if it is the best so far.
    pub fn offer(&mut self, pushes: &[Push]) -> Flow {
        self.record.offer(self.problem.level, &self.problem.terrain.board, pushes)
    }

    /// Notes that no route costs less than `bound`.
    pub fn raise_bound(&mut self, bound: u32) -> Flow {
        self.record.raise(self.problem.terrain.round_up(bound), self.problem.control)
    }

    /// A checksum of all that decides which states are stored and expanded.
    pub fn digest(&self) -> u32 {
        let (turns, ceiling) = (self.turns(), self.filter_by_cost().ceiling);
        let buckets = (turns.fingerprint(), turns.band_bits(), self.sweep());
        let facts = (buckets, turns.window(), turns.work(), ceiling, self.lower_bound());
        crc32fast::hash(&postcard::to_stdvec(&facts).expect("these are plain data"))
    }

    pub fn note_stored(&mut self, states: u64) {
        self.record.states_stored = states;
    }

    pub fn note_parts(&mut self, parts: &Parts) {
        self.record.parts.clone_from(parts);
    }

    /// Tells the progress callback how things stand.
    pub fn publish(&mut self, dir: Option<&Directory>) {
        self.record.publish(self.problem.control, dir);
    }

    /// The head of a manifest, as of now.
    pub fn head(&mut self, dir: Option<&Directory>) -> Vec<u8> {
        self.record.head(self.problem.control, dir)
    }
}
