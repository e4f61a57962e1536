//! Between waves: progress, stops, checkpoints and merges.

use std::time::Duration;

use super::{Break, Engine, Flow};
use crate::store::{Name, Result, StoreError};

/// The longest that a search goes before it starts threads.
const ALONE_TIME: Duration = Duration::from_secs(3);
/// How long a search goes on once it might no longer fit in its work directory.
const AT_RISK: Duration = Duration::from_secs(2);

impl<const N: usize> Engine<'_, N> {
    /// When the next checkpoint is due, in this run's time.
    pub(super) fn checkpoint_due(&self) -> Duration {
        self.store
            .dir()
            .map_or(Duration::MAX, |_| self.saved_at.saturating_add(self.setup.checkpoint_every))
    }

    /// Leaves the caller's thread, once the search is long enough to need others or to show progress.
    pub(super) fn outgrow_one_thread(&self) -> Flow {
        let long = self.work() >= self.setup.alone_work || self.control.elapsed() > ALONE_TIME;
        if long && self.crew.is_alone() && !self.setup.easy_only {
            Err(Break::NeedsThreads)
        } else {
            Ok(())
        }
    }

    /// Call it only while the store and the record agree.
    pub(super) fn upkeep(&mut self) -> Flow {
        self.pause()?;
        if let Some(mut merges) = self.store.merges() {
            while self.store.merge(&self.crew, &mut merges)? {
                self.pause()?;
            }
        }
        Ok(())
    }

    pub(super) fn pause(&mut self) -> Flow {
        self.record.states_stored = self.store.keys();
        self.record.publish(self.control, self.store.dir().map_or(0, |dir| dir.used()));
        self.control.check()?;
        self.outgrow_one_thread()?;
        let Some(dir) = self.store.dir() else { return Ok(()) };
        // As the disk fills, save ever more often, so that little is lost when it is full.
        let (now, (unsaved, room)) = (self.control.elapsed(), self.store.unsaved_and_room());
        let at_risk = now > self.saved_at + AT_RISK;
        let filling = unsaved > room / 2
            && (unsaved <= room && (dir.is_locked() || room > 1 << 20) || at_risk);
        if now >= self.checkpoint_due() || filling || self.store.is_untidy() {
            self.checkpoint()?;
        }
        Ok(self.store.reap()?)
    }

    pub(super) fn checkpoint(&mut self) -> Result<()> {
        if self.store.dir().is_some() {
            self.store.checkpoint(&self.crew, |store| {
                self.record.states_stored = store.keys();
                self.record.head(self.control, store.dir())
            })?;
        }
        self.saved_at = self.control.elapsed();
        Ok(())
    }

    /// The error for layers that contradict one another, though each has the right checksum.
    pub(super) fn broken(&self) -> StoreError {
        let dir = self
            .store
            .dir()
            .filter(|dir| dir.is_locked())
            .expect("a route can be traced through layers that never left RAM");
        StoreError::damaged(&dir.file(Name::Manifest), "its layers do not fit together")
    }
}
