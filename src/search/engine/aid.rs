//! What aids the layers as a search grows: stronger tables, the probe, and a route to prune by.
//! Each is due at a count of work, never at a time.

use super::schedule::Samples;
use super::{Break, Engine, Flow};
use crate::board::Metric;
use crate::bound::{Bounds, Means, Outlook};
use crate::search::control::Limits;
use crate::search::hunt::Hunter;
use crate::search::probe::{Probed, probe};
use crate::search::setup::Setup;

/// The work at which a level counts as hard, and a route is sought before the proof.
const HARD: u64 = 3_000_000;
/// The work that earns one state of the probe, of the quick search and of the optimizer.
const PROBE_SHARE: u64 = 200;
const FIND_SHARE: u64 = 16;
const SHORTEN_SHARE: u64 = 100;
/// The bound on pushes is often exact, and then a route that meets it is the whole proof.
const SHORTEN_PUSHES_SHARE: u64 = 12;
/// Wider bands than this would hold every lean anyway.
const COARSEST: u32 = 12;
/// Bands are widened until the mean layer stands for this much work, or the work grows by this share
/// across one band.
const FULL_LAYER: f64 = 70.0;
const WIDEST_GROWTH: f64 = 0.25;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aid {
    /// Wider bands, since the layers are too many.
    Widen,
    Grow,
    Probe,
    Hunt,
}

impl<const N: usize> Engine<'_, N> {
    /// The first aid that is due.
    pub(super) fn due_aid(&self) -> Option<Aid> {
        let (work, schedule) = (self.work(), &self.record.schedule);
        if self.has_too_many_layers() {
            return Some(Aid::Widen);
        } else if self.record.plain {
            return None;
        }
        let times = [
            (Aid::Grow, schedule.grow_at.max(self.setup.first_growth)),
            (Aid::Probe, schedule.probe_at),
            (Aid::Hunt, schedule.hunt_at.max(HARD / self.weight())),
        ];
        // That the end is near is only a guess, so it puts an aid off and does not rule it out.
        let patience = if self.is_nearly_done() { 2 } else { 1 };
        times.into_iter().find_map(|(aid, due)| (work >= patience * due).then_some(aid))
    }

    /// Returns whether it proved the best route, or that there is none.
    pub(super) fn give(&mut self, aid: Aid, bounds: &mut Bounds, means: Means) -> Flow<bool> {
        match aid {
            Aid::Widen => self.widen().map(|_| false),
            Aid::Grow => self.grow(bounds, means).map(|()| false),
            Aid::Probe => self.probe(bounds),
            Aid::Hunt => self.hunt(bounds),
        }
    }

    /// Doubles the width of the bands, unless they are as wide as can be. Returns whether it did.
    pub(super) fn widen(&mut self) -> Flow<bool> {
        self.give_up_if_easy()?;
        let narrow = self.record.schedule.grain < COARSEST;
        if narrow {
            self.record.schedule.grain += 1;
            self.unfile();
        }
        Ok(narrow)
    }

    /// Sets the width of the bands, when all is to be refiled anyway. Tiny layers cost more to keep
    /// than to search, but a wide band hides a share of the work that grows with the slope.
    fn choose_grain(&mut self) -> Flow {
        let schedule = &self.record.schedule;
        let (piles, old) = (self.store.pile_count() as f64, schedule.grain);
        let piles_at = |grain: u32| piles * 2_f64.powi(old as i32 - grain as i32);
        let suits = |&grain: &u32| {
            piles_at(grain) * FULL_LAYER <= schedule.work() as f64
                || schedule.slope() * f64::from(2 << grain) > WIDEST_GROWTH
        };
        let mut grain = (0..COARSEST).find(suits).unwrap_or(old);
        while grain < old && 2.0 * piles_at(grain) > self.most_layers() as f64 {
            // More memory might have allowed it.
            self.give_up_if_easy()?;
            grain += 1;
        }
        self.record.schedule.grain = grain;
        Ok(())
    }

    /// How many times longer than usual a unit of work takes, roughly: each box adds to it.
    fn weight(&self) -> u64 {
        (self.terrain.board.boxes().len() as u64 / 4).clamp(1, 5)
    }

    fn give_up_if_easy(&self) -> Flow {
        if self.setup.easy_only { Err(Break::NotEasy) } else { Ok(()) }
    }

    /// A short search keeps to few layers even in much memory, so that it can go on in little.
    fn most_layers(&self) -> usize {
        self.setup.most_layers.min(20_000 + self.work() as usize / 5000)
    }

    fn has_too_many_layers(&self) -> bool {
        self.store.pile_count() > self.most_layers()
            && self.record.schedule.grain < COARSEST
            && !self.record.plain
    }

    /// Whether the work that is left looks too small to repay anything but searching.
    fn is_nearly_done(&self) -> bool {
        let gap = self.record.best().map(|best| f64::from(best - self.record.lower_bound));
        gap.is_some_and(|gap| gap * self.record.schedule.slope() < 0.8)
    }

    fn grow(&mut self, bounds: &mut Bounds, means: Means) -> Flow {
        let (work, schedule) = (self.work(), &self.record.schedule);
        let memory = if work <= Setup::EASY_WORK {
            means.memory.min(Setup::EASY_TABLES)
        } else {
            self.give_up_if_easy()?;
            means.memory
        };
        let [forward, backward] = &schedule.samples.each_ref().map(Samples::states);
        let samples = [&forward[..], backward];
        bounds.grow(Outlook { work, slope: schedule.slope(), samples }, Means { memory, ..means });
        self.control.check()?;
        if bounds.fingerprint() != self.record.schedule.filed_by {
            self.choose_grain()?;
        }
        self.adopt(bounds);
        let schedule = &mut self.record.schedule;
        schedule.grow_at = 2 * work;
        schedule.samples.iter_mut().for_each(Samples::age);
        Ok(())
    }

    /// Returns whether it settled the search.
    pub(super) fn probe(&mut self, bounds: &Bounds) -> Flow<bool> {
        let work = self.work();
        let mut settled = false;
        if !self.record.plain && self.setup.probes {
            let memory = self.setup.probe_memory(bounds.bytes(), work);
            let Probed { route, at_least, expanded } = probe(
                self.terrain,
                bounds,
                work / PROBE_SHARE,
                self.ceiling(),
                memory,
                self.control,
            )?;
            route.inspect(|pushes| self.offer(pushes));
            self.record.states_expanded += expanded;
            at_least
                .inspect(|&bound| self.record.raise(self.terrain.round_up(bound), self.control));
            settled = at_least.is_none();
        }
        // It comes again just after the tables have next grown.
        self.record.schedule.probe_at =
            self.record.schedule.grow_at.max(self.setup.first_growth).max(work) + 1;
        Ok(settled)
    }

    /// Returns whether it settled the search.
    fn hunt(&mut self, bounds: &Bounds) -> Flow<bool> {
        self.give_up_if_easy()?;
        let (work, memory) = (self.work(), self.setup.spare_memory(bounds.bytes()));
        // A hunt cannot be resumed. If it is cut short, the proof gets on a little before the next
        // one, so that runs which are all shorter than a hunt still get somewhere.
        self.record.schedule.hunt_at = work + work / 4;
        if self.store.dir().is_some_and(|dir| dir.is_locked()) {
            self.checkpoint()?;
        }
        let earned = work * self.weight();
        let share =
            if self.terrain.metric == Metric::Moves { SHORTEN_SHARE } else { SHORTEN_PUSHES_SHARE };
        let (level, board, control) = (self.level, &self.terrain.board, self.control);
        let mut hunter = Hunter { level, board, record: self.record, control };
        if hunter.record.best().is_none()
            && !hunter.find(0, Limits { states: earned / FIND_SHARE, memory }).1?
        {
            return Ok(true);
        }
        hunter.shorten(Limits { states: earned / share, memory }).1?;
        self.record.schedule.hunt_at = work / 2 * 5;
        Ok(false)
    }
}
