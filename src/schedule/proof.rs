//! The turns of a proof: the side searches, the engine, and the growth of its tables.

use super::shares::effort;
use super::tables::Tables;
use super::{Aim, Schedule, Turned, age};
use crate::control::{Break, Flow};
use crate::engine::{self, Engine, Problem, Stop};
use crate::record::Record;
use crate::report::Progress;
use crate::store::Directory;

/// Searches until the record's route is proved, or it is proved that there is none. `table` lists the
/// stored buckets. If it is halted, it first takes a checkpoint.
pub fn prove(
    problem: Problem,
    record: &mut Record,
    dir: &mut Option<Directory>,
    table: Vec<u8>,
    progress: &mut dyn FnMut(&Progress),
) -> Flow {
    // A search of an earlier format has no age.
    record.agenda.age = record.agenda.age.max(effort(problem, record.turns.work()));
    engine::lend(problem, record, dir, table, &mut |engine, record| {
        Schedule::lend(problem, Aim::Proof, &[], progress, |schedule| {
            if record.plain {
                schedule.sides.clear();
            }
            let mut tables = None;
            let outcome = take_turns(schedule, engine, record, &mut tables);
            if let Err(Break::Halted(halt)) = outcome {
                record.note_halt(halt);
                // A search that has all the memory leaves none for the checkpoint.
                schedule.sides.retain(|side| !side.is_alone);
                schedule.runner.run(|| engine.checkpoint(record))?;
                tables.iter_mut().try_for_each(|tables| tables.save(engine, record, true))?;
                if tables.is_some() {
                    schedule.save_snapshots(engine.dir(), Some(halt))?;
                }
            }
            let (ranks, states) = (problem.ranks(), engine.states());
            ranks.count(|figures| figures.states_stored = states);
            if !matches!(outcome, Err(Break::Failed(_))) && record.turns.has_begun() {
                record.states_stored = ranks.all_gather(states)?.into_iter().sum();
            }
            outcome
        })
    })
}

fn take_turns<'a>(
    schedule: &mut Schedule<'a>,
    engine: &mut dyn Engine,
    record: &mut Record,
    tables: &mut Option<Tables<'a>>,
) -> Flow {
    let problem = schedule.problem;
    schedule.start_threads(record)?;
    let tables = tables.insert(Tables::open(schedule, engine, record)?);
    schedule.load_snapshots(record, &tables.bounds, engine.dir().as_deref());
    // A search that goes on begins with its buckets, so that damage to them shows at once.
    let mut is_resuming = record.turns.has_begun();
    loop {
        let turned = if std::mem::take(&mut is_resuming) {
            Turned::Busy
        } else {
            schedule.turn(record, &tables.bounds)?
        };
        if turned == Turned::Settled {
            return tables.check(record);
        } else if turned != Turned::Taken {
            record.agenda.credit += schedule.turn_effort(record) as i64;
        }
        let (before, credit) = (record.turns.work(), record.agenda.credit.max(0) as u64);
        let until = before + (credit << 10).div_ceil(effort(problem, 1 << 10).max(1));
        let stop = schedule.runner.run(|| {
            engine.pause(record)?;
            (credit > 0 && !tables.is_growing())
                .then(|| engine.advance(record, &tables.bounds, until))
                .transpose()
        });
        let mut spent = effort(problem, record.turns.work() - before);
        match stop? {
            Some(Stop::Proved) => return tables.check(record),
            Some(Stop::TablesDue) => spent += tables.begin_growth(schedule, engine, record)?,
            _ => {}
        }
        if tables.is_growing() {
            spent += tables.grow(schedule, engine, record, credit.saturating_sub(spent))?;
        }
        record.agenda.credit -= spent as i64;
        age(record, spent);
        tables.save(engine, record, false)?;
        if schedule.are_snapshots_due() {
            schedule.save_snapshots(engine.dir(), None)?;
        }
    }
}
