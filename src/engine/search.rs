//! A search in progress, and what happens between its batches: progress, stops, checkpoints, merges.
//!
//! Ranks work through their batches apart, in *rounds*, and pause together after each. For a rank that
//! is alone, each batch is a round.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::bucket::{Bucket, List};
use super::frontier::{Frontier, Visit};
use super::ledger::{Ledger, Problem};
use super::parted::Sizes;
use crate::board::{Keys, SearchDirection};
use crate::control::{Break, Flow, Halt};
use crate::ranks::Wire;
use crate::record::turns::Tally;
use crate::store::Result;

/// How long a search goes on once it might no longer fit in its work directory.
const AT_RISK: Duration = Duration::from_secs(2);
/// The longest round of several ranks. Each end costs a little waiting, and brings the progress up to date.
const ROUND: Duration = Duration::from_secs(2);

/// What a rank tells the others at a pause.
#[derive(Serialize, Deserialize)]
struct Standing {
    states: u64,
    sizes: Sizes,
    halt: Option<Halt>,
    wants_checkpoint: bool,
    /// Of what all ranks must have decided alike.
    digest: u32,
}

/// The frontier and the ledger, which a checkpoint saves together.
pub struct Search<'a, 'b, const N: usize> {
    pub problem: Problem<'a>,
    pub keys: &'a Keys<'a>,
    pub frontier: &'b mut Frontier<'a, N>,
    pub ledger: Ledger<'b>,
    /// When the last checkpoint was taken, in this run's time.
    pub saved_at: &'b mut Duration,
}

impl<const N: usize> Search<'_, '_, N> {
    /// Over all ranks.
    pub fn least_open_priority(&self, direction: SearchDirection) -> Result<Option<i64>> {
        let (classes, open) = (self.ledger.classes(), self.frontier.buckets(direction, List::Open));
        self.problem.ranks().min(open.map(|bucket| classes.priority(bucket)).min())
    }

    /// That of the rank with the most.
    pub fn bucket_count(&self) -> Result<usize> {
        self.problem.ranks().max(self.frontier.bucket_count())
    }

    /// Uses up these buckets, as the other ranks do theirs. If `within` has a bucket for each, only the
    /// keys that both hold are visited. After each round, `tally` gives what was done in `direction`.
    pub fn drain(
        &mut self,
        buckets: &[Bucket],
        within: &[Bucket],
        visit: &Visit,
        (direction, tally): (SearchDirection, &dyn Fn() -> Tally),
    ) -> Flow {
        let slice = (256 / self.problem.terrain.board.boxes().len().max(1)).clamp(1, 32);
        let mut drain = self.frontier.begin_drain(buckets, within, slice)?;
        let mut is_left = !drain.is_done() || !self.problem.ranks().is_alone();
        while std::mem::take(&mut is_left) {
            self.round(|frontier, pause_at| {
                frontier.drain_batch(&mut drain, visit, pause_at).map(|()| !drain.is_done())
            })?;
            self.end_round((tally(), drain.is_done()), |ledger, (tally, is_done)| {
                ledger.add(direction, tally);
                is_left |= !is_done;
            })?;
        }
        Ok(())
    }

    /// Calls `batch` at least once, with the time by which it should end. It says whether any is left.
    pub fn round(
        &mut self,
        mut batch: impl FnMut(&mut Frontier<N>, Duration) -> Flow<bool>,
    ) -> Flow {
        let (control, due) = (self.problem.control, self.checkpoint_due());
        if control.ranks().is_alone() {
            return batch(self.frontier, due).map(drop);
        }
        let end = due.min(control.elapsed() + ROUND);
        loop {
            let is_left = match batch(self.frontier, end) {
                // A halt counts only once all ranks have heard of it.
                Err(Break::Halted(_)) => return Ok(()),
                outcome => outcome?,
            };
            self.frontier.merge()?;
            let is_late = control.elapsed() >= end || control.check().is_err();
            if !is_left || is_late || self.wants_checkpoint() {
                return Ok(());
            }
        }
    }

    /// Has `note` bring the ledger level with the frontier, by each rank's `report`, and then pauses.
    #[track_caller]
    pub fn end_round<T: Wire>(&mut self, report: T, mut note: impl FnMut(&mut Ledger, T)) -> Flow {
        let all = self.frontier.end_exchange((report, self.standing()))?;
        let (reports, standings): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        reports.into_iter().for_each(|report| note(&mut self.ledger, report));
        self.heed(&standings)?;
        if self.problem.ranks().is_alone()
            && let Some(mut merges) = self.frontier.begin_merges()
        {
            while self.frontier.merge_batch(&mut merges)? {
                self.pause()?;
            }
        }
        Ok(())
    }

    /// Shows the progress, heeds a stop, and takes a checkpoint if one is due. Call it only while the
    /// frontier and the ledger agree.
    pub fn pause(&mut self) -> Flow {
        self.heed(&self.problem.ranks().all_gather(self.standing())?)
    }

    fn standing(&self) -> Standing {
        Standing {
            states: self.frontier.states(),
            sizes: self.frontier.sizes(),
            halt: self.problem.control.check().err(),
            wants_checkpoint: self.wants_checkpoint(),
            digest: if self.problem.ranks().is_alone() { 0 } else { self.ledger.digest() },
        }
    }

    fn heed(&mut self, all: &[Standing]) -> Flow {
        assert!(all.iter().all(|it| it.digest == all[0].digest), "the ranks have come to differ");
        self.frontier.note_sizes(all.iter().map(|it| it.sizes));
        self.ledger.note_stored(all.iter().map(|it| it.states).sum());
        self.ledger.publish(self.frontier.dir());
        all.iter().filter_map(|it| it.halt).min().map_or(Ok(()), Err)?;

        if all.iter().any(|it| it.wants_checkpoint) {
            self.checkpoint()?;
        }
        Ok(self.frontier.delete_unused_files()?)
    }

    fn wants_checkpoint(&self) -> bool {
        // As the disk fills, save ever more often, so that little is lost when it is full.
        let (now, (unsaved, room)) =
            (self.problem.control.elapsed(), self.frontier.unsaved_and_room());
        let at_risk = now > *self.saved_at + AT_RISK;
        let filling = unsaved > room / 2
            && (unsaved <= room && (self.frontier.is_on_disk() || room > 1 << 20) || at_risk);
        now >= self.checkpoint_due() || filling || self.frontier.is_untidy()
    }

    pub fn checkpoint(&mut self) -> Result<()> {
        if self.frontier.dir().is_some() {
            self.frontier.checkpoint(|states, dir, parts| {
                self.ledger.note_stored(states);
                self.ledger.note_parts(parts);
                self.ledger.head(dir)
            })?;
        }
        *self.saved_at = self.problem.control.elapsed();
        Ok(())
    }

    /// When the next checkpoint is due, in this run's time.
    fn checkpoint_due(&self) -> Duration {
        let due = self.saved_at.saturating_add(self.problem.setup.checkpoint_every);
        if self.frontier.dir().is_some() { due } else { Duration::MAX }
    }
}
