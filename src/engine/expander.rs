//! The hot loop: one thread expands states, and writes their successors to the open buckets.

use super::bucket::{Bucket, Filter, List};
use super::bucket_writer::BucketWriter;
use super::search::Search;
use super::successors::Stepper;
use crate::board::SearchDirection::{
    Backward, Forward, {self},
};
use crate::board::layout::Layout;
use crate::board::{Cost, Keys, Metric, State, Terrain, zobrist};
use crate::bound::Bounds;
use crate::deadlock::corral::Corrals;
use crate::record::turns::{Meeting, Samples, Tally};
use crate::store::Result;

/// It is aligned so that no two threads share a cache line.
#[repr(align(128))]
pub struct Expander<'a> {
    terrain: &'a Terrain,
    keys: &'a Keys<'a>,
    plain: bool,
    /// What it takes to prune by PI-corrals. They keep a route of fewest pushes, but not every one.
    corrals: Option<Box<(Layout<'a>, Corrals)>>,
    /// Whether a state that solves the level is stored too.
    keeps_ties: bool,
    /// Whether each direction checks a state for all deadlock patterns before expanding it.
    rechecks: [bool; 2],
    stepper: Stepper<'a>,
    tally: Tally,
    /// The greatest hash of a state that may belong in the search's sample.
    threshold: u64,
}

impl<'a> Expander<'a> {
    pub fn new<'s: 'a, const N: usize>(search: &Search<'s, '_, N>, bounds: &'a Bounds<'a>) -> Self {
        let (terrain, keys) = (search.problem.terrain, search.keys);
        let keeps_ties = search.ledger.keeps_ties();
        Self {
            terrain,
            keys,
            plain: search.ledger.is_plain(),
            corrals: (terrain.metric == Metric::Pushes && !keeps_ties).then(|| {
                Box::new((Layout::new(&terrain.board, terrain.floor()), Corrals::default()))
            }),
            keeps_ties,
            rechecks: bounds.config().rechecks,
            stepper: Stepper::new(terrain, keys, bounds),
            tally: Tally::default(),
            threshold: u64::MAX,
        }
    }

    /// Expands the start, which has no key because it follows no push.
    pub fn expand_start(&mut self, filter: &Filter, writer: &mut dyn BucketWriter) -> Result<()> {
        self.stepper.place(&self.terrain.start());
        self.write_successors(Forward, Cost::ZERO, filter, writer)
    }

    /// Its counts, its best meeting and its samples since the last call.
    pub fn take_tally(&mut self) -> Tally {
        let (mut tally, tried) = (std::mem::take(&mut self.tally), self.stepper.take_tried());
        // A plain search's steps depend on how keys were grouped, so they are not counted.
        tally.work = if self.plain { tally.expanded } else { 2 * tally.expanded + tried };
        tally
    }

    /// From now on it keeps only the states that could get into this sample.
    pub fn sample_for(&mut self, samples: &Samples) {
        self.threshold = samples.threshold();
    }

    /// Expands some of an open bucket's states.
    pub fn expand(
        &mut self,
        Bucket { direction, cost, .. }: Bucket,
        keys: &[u64],
        filter: &Filter,
        writer: &mut dyn BucketWriter,
    ) -> Result<()> {
        let mut keys = keys.chunks_exact(self.keys.shape().words).peekable();
        while let Some(key) = keys.next() {
            let player = self.stepper.load(key)?;
            if self.plain {
                while let Some(twin) = keys.next_if(|next| self.keys.same_boxes(key, next)) {
                    self.stepper.join(twin)?;
                    self.tally.expanded += 1;
                }
            } else {
                // It may have been stored before the best route was known.
                if filter.ceiling < i64::from(u32::MAX)
                    && !self
                        .stepper
                        .bounds()
                        .is_some_and(|bounds| filter.admits(direction, cost, bounds))
                {
                    continue;
                }

                let hash = zobrist::boxes(self.stepper.boxes()) ^ zobrist::player(player);
                if hash <= self.threshold {
                    self.tally
                        .samples
                        .offer(hash, State { boxes: self.stepper.boxes().to_vec(), player });
                    self.threshold = self.threshold.min(self.tally.samples.threshold());
                }
                if self.rechecks[direction] && self.stepper.holds_pattern(direction) {
                    continue;
                }
                if direction == Forward
                    && let Some((layout, corrals)) = self.corrals.as_deref_mut()
                {
                    self.stepper.keep_to_corral(layout, corrals);
                }
            }
            self.tally.expanded += 1;
            self.write_successors(direction, cost, filter, writer)?;
        }
        Ok(())
    }

    /// Writes the successors of the stepper's state, which was reached at `cost`. One that solves the
    /// level is a meeting instead.
    fn write_successors(
        &mut self,
        direction: SearchDirection,
        cost: Cost,
        filter: &Filter,
        writer: &mut dyn BucketWriter,
    ) -> Result<()> {
        let (board, best, keeps_ties) =
            (&self.terrain.board, &mut self.tally.meeting, self.keeps_ties);
        self.stepper.successors(direction, cost, filter, &mut |step, key, boxes| {
            let cost = cost + step.cost;
            let class = filter.classes.of(step.bounds, board.colour(step.player));
            let bucket = Bucket { direction, list: List::Open, cost, class };
            if direction == Forward
                && step.bounds[Forward] == Cost::ZERO
                && board.is_goal(boxes[0])
                && boxes.iter().all(|&square| board.is_goal(square))
            {
                let meeting = Meeting { cost, from_start: cost, key: key.to_vec() };
                *best = best.take().into_iter().chain([meeting]).min();
                if !keeps_ties {
                    return Ok(());
                } else if !filter.classes.bidirectional {
                    // The sweep for ties begins there.
                    let first = Bucket { direction: Backward, cost: Cost::ZERO, ..bucket };
                    writer.write(first, key, None)?;
                }
            }
            writer.write(bucket, key, Some(boxes))
        })
    }
}
