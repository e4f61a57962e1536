//! One run of `--objective any`: the quick search, with checkpoints between its turns.

use std::time::Duration;

use crate::bound::{BoundConfig, Bounds};
use crate::build_limits::BuildLimits;
use crate::control::{Control, Flow, Halt};
use crate::engine::Problem;
use crate::record::Record;
use crate::schedule::{Schedule, Turned};
use crate::store::blob::Blob;
use crate::store::{Directory, Manifest, Name, Result, Shortage, StoreError};

/// Searches until the record has a route, or it is proved that there is none. If it is halted,
/// it first takes a checkpoint.
pub fn run(
    problem: Problem,
    schedule: &mut Schedule,
    record: &mut Record,
    mut dir: Option<&mut Directory>,
) -> Flow {
    let Problem { terrain, setup, control, .. } = problem;
    let none = Bounds::new(terrain, &BoundConfig::default(), BuildLimits::alone(0, &|| true));
    let bounds = &none.expect("it is not given up");
    schedule.muster(record, bounds);
    if let Some((snapshot, dir)) = record.agenda.snapshot.zip(dir.as_deref_mut()) {
        dir.remove_unlisted(&[snapshot.listed()])?;
        let mut bytes = snapshot.open(dir)?;
        schedule.searches().try_for_each(|search| search.load(&mut bytes)).map_err(|_| {
            let file = dir.file(Name::Pack(snapshot.listed().0));
            StoreError::damaged(&file, "it does not describe a search")
        })?;
    }
    let (loaded_at, mut saved_at) = (control.elapsed(), control.elapsed());
    loop {
        match schedule.turn(record, bounds)? {
            Turned::Settled => return Ok(()),
            Turned::Idle => {
                let reason = "the quick search needs more memory".to_owned();
                return Err(StoreError::Full(Shortage::Memory, reason).into());
            }
            _ => record.publish(control, dir.as_deref()),
        }
        let outcome = control.check().inspect_err(|&halt| record.note_halt(halt));
        let is_due = outcome.is_err() || control.elapsed() - saved_at >= setup.checkpoint_every;
        if let Some(dir) = dir.as_deref_mut().filter(|_| is_due) {
            let is_stalled =
                outcome == Err(Halt::TimeLimit) && is_mostly_loading(loaded_at, control);
            checkpoint(dir, record, control, (!is_stalled).then_some(schedule))?;
            saved_at = control.elapsed();
        }
        outcome?;
    }
}

/// Stores a snapshot of the schedule's searches too. They need no disk, so one that does not fit is left out.
fn checkpoint(
    dir: &mut Directory,
    record: &mut Record,
    control: &Control,
    schedule: Option<&mut Schedule>,
) -> Result<()> {
    if !dir.is_locked() {
        // A pack without a manifest would be damage.
        dir.claim()?;
        commit(dir, record, control, None)?;
    }
    let Some(schedule) = schedule else { return commit(dir, record, control, None) };
    let mut old = record.agenda.snapshot;
    loop {
        let written =
            Blob::write(dir, old, |out| schedule.searches().try_for_each(|it| it.save(out)));
        match written.and_then(|new| commit(dir, record, control, Some(new))) {
            Err(StoreError::Full(..)) => dir.remove_unlisted(old.map(Blob::listed).as_slice())?,
            other => return other,
        }
        commit(dir, record, control, None)?;
        // Without the old one, it may fit.
        if old.take().is_none() {
            return Ok(());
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

    snapshot: Option<Blob>,
) -> Result<()> {
    record.agenda.snapshot = snapshot;
    let table = snapshot.map(Blob::table).unwrap_or_default();
    dir.commit(&Manifest { head: record.head(control, Some(dir)), table })?;
    dir.remove_unlisted(snapshot.map(Blob::listed).as_slice())?;
    Ok(())
}
