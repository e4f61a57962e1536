//! One run of `--objective any`: the quick search, with checkpoints between its rounds.

use std::time::Duration;

use super::bookmark::Bookmark;
use super::quick::{self, MOST_MEMBERS, Outcome, Portfolio};
use crate::board::Board;
use crate::control::{Control, Halt};
use crate::engine::setup::Setup;
use crate::flow::Flow;
use crate::level::Level;
use crate::record::Record;
use crate::store::blob::Blob;
use crate::store::{Directory, Manifest, Name, Result, Shortage, StoreError};

pub struct AnyRoute<'a> {
    pub level: &'a Level,
    pub board: &'a Board,
    pub setup: &'a Setup,
    pub control: &'a Control<'a>,
    pub record: &'a mut Record,
    pub dir: Option<&'a mut Directory>,
}

impl AnyRoute<'_> {
    /// Searches until the record has a route, or it is proved that there is none. If it is halted,
    /// it first takes a checkpoint.
    pub fn run(mut self) -> Flow {
        let (board, memory) = (self.board, self.setup.whole_limits().memory);
        quick::with_portfolio(board, memory, |portfolio| self.search(portfolio)).unwrap_or_else(
            || {
                let reason = "the quick search needs more memory".to_owned();
                Err(StoreError::Full(Shortage::Memory, reason).into())
            },
        )
    }

    fn search(&mut self, mut portfolio: Portfolio) -> Flow {
        self.restore(&mut portfolio)?;
        let loaded_at = self.control.elapsed();
        let mut saved_at = loaded_at;
        loop {
            let before = portfolio.states();
            let outcome = portfolio.play_round(u64::MAX, self.control);
            self.record.states_expanded += portfolio.states() - before;
            match outcome {
                None if self.control.elapsed() - saved_at < self.setup.checkpoint_every => {}
                None => {
                    self.checkpoint(&portfolio, true)?;
                    saved_at = self.control.elapsed();
                }
                Some(Outcome::Halted(halt)) => {
                    self.record.note_halt(halt);
                    let is_stalled =
                        halt == Halt::TimeLimit && is_mostly_loading(loaded_at, self.control);
                    self.checkpoint(&portfolio, !is_stalled)?;
                    return Err(halt.into());
                }
                Some(Outcome::Route(pushes)) => {
                    self.record.offer(self.level, self.board, &pushes);
                    return Ok(());
                }
                Some(Outcome::Unsolvable) => return Ok(()),
                Some(other) => unreachable!("a round without a budget gave {other:?}"),
            }
        }
    }

    /// Goes on with the attempts that were in hand, or with the next ones if their snapshot does not
    /// suit this release or this memory cap.
    fn restore(&mut self, portfolio: &mut Portfolio) -> Result<()> {
        let Some(bookmark) = &self.record.bookmark else {
            // Release 0.1.0 kept only a count of states, and chose its attempts by that.
            portfolio.skip_to(vec![
                (self.record.states_expanded >> 24) as u32 % (1 << 20);
                MOST_MEMBERS
            ]);
            return Ok(());
        };
        portfolio.skip_to(bookmark.attempts.clone());
        let Some((snapshot, dir)) = bookmark.snapshot.zip(self.dir.as_deref_mut()) else {
            return Ok(());
        };
        dir.remove_unlisted(&[snapshot.listed()])?;
        if bookmark.fingerprint != portfolio.fingerprint() {
            return Ok(());
        }
        portfolio.load(&mut snapshot.open(dir)?).map_err(|_| {
            let file = dir.file(Name::Pack(snapshot.listed().0));
            StoreError::damaged(&file, "it does not describe a search")
        })
    }

    /// The search needs no disk, so a snapshot that does not fit is left out.
    fn checkpoint(&mut self, portfolio: &Portfolio, with_snapshot: bool) -> Result<()> {
        let Some(dir) = self.dir.as_deref_mut() else { return Ok(()) };
        let (record, control) = (&mut *self.record, self.control);
        if !dir.is_locked() {
            // A pack without a manifest would be damage.
            dir.claim()?;
            commit(dir, record, control, portfolio, None)?;
        }
        if !with_snapshot {
            return commit(dir, record, control, portfolio, None);
        }
        let mut old = record.bookmark.as_ref().and_then(|bookmark| bookmark.snapshot);
        loop {
            let written = Blob::write(dir, old, |out| portfolio.save(out));
            match written.and_then(|new| commit(dir, record, control, portfolio, Some(new))) {
                Err(StoreError::Full(..)) => {
                    dir.remove_unlisted(old.map(Blob::listed).as_slice())?
                }
                other => return other,
            }
            commit(dir, record, control, portfolio, None)?;
            // Without the old one, it may fit.
            if old.take().is_none() {
                return Ok(());
            }
        }
    }
}

/// Whether reading the snapshot took most of this run. More such runs would get nowhere with it.
fn is_mostly_loading(loaded_at: Duration, control: &Control) -> bool {
    /// What takes less is mostly the start of the process.
    const NOTICEABLE: Duration = Duration::from_millis(100);
    loaded_at > NOTICEABLE.max(control.elapsed() / 2)
}

/// Replaces the manifest, and then deletes the snapshot before.
fn commit(
    dir: &mut Directory,
    record: &mut Record,
    control: &Control,
    portfolio: &Portfolio,
    snapshot: Option<Blob>,
) -> Result<()> {
    let (attempts, fingerprint) = (portfolio.next_attempts(), portfolio.fingerprint());
    record.bookmark = Some(Bookmark { attempts, snapshot, fingerprint });
    let table = snapshot.map(Blob::table).unwrap_or_default();
    dir.commit(&Manifest { head: record.head(control, Some(dir)), table })?;
    dir.remove_unlisted(snapshot.map(Blob::listed).as_slice())?;
    record.publish(control, Some(dir));
    Ok(())
}
