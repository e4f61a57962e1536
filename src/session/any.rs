//! One run of `--objective any`: the quick search, with checkpoints between its turns.

use crate::bound::{BoundConfig, Bounds};
use crate::build_limits::BuildLimits;
use crate::control::Flow;
use crate::engine::Problem;
use crate::record::Record;
use crate::schedule::{Schedule, Turned};
use crate::store::{Directory, Manifest, Shortage, StoreError};

/// Searches until the record has a route, or it is proved that there is none. If it is halted,
/// it first takes a checkpoint.
pub fn run(
    problem: Problem,
    schedule: &mut Schedule,
    record: &mut Record,
    mut dir: Option<&mut Directory>,
) -> Flow {
    let Problem { terrain, control, .. } = problem;
    let none = Bounds::new(terrain, &BoundConfig::default(), BuildLimits::alone(0, &|| true));
    let bounds = &none.expect("it is not given up");
    schedule.load_snapshots(record, bounds, dir.as_deref());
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
        let is_due = outcome.is_err() || schedule.are_snapshots_due();
        if let Some(dir) = dir.as_deref_mut().filter(|_| is_due) {
            if !dir.is_locked() {
                dir.claim()?;
            }
            dir.commit(&Manifest { head: record.head(control, Some(dir)), table: Vec::new() })?;
            dir.remove_unlisted(&[])?;
            schedule.save_snapshots(Some(dir), outcome.err())?;
        }
        outcome?;
    }
}
