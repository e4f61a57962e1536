//! A search as its work directory holds it: reading it, and changing it without searching.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::control::Control;
use crate::level::Level;
use crate::options::{Options, RunLimits, WorkDir};
use crate::record::puzzle::Lurd;
use crate::record::{Purpose, Record, plausible};
use crate::report::Report;
use crate::report::Saved;
use crate::report::SearchError;
use crate::report::Status;
use crate::route::Route;
use crate::store::{Directory, Manifest, Name, Parts, RealDisk, StoreError, listed_packs};

/// A search's record, its level and the table of its buckets.
type Stored = (Record, Level, Vec<u8>);

/// Reads the search in `dir`, running or not. `None` if there is no search.
pub fn status(dir: &Path) -> Result<Option<Saved>, SearchError> {
    let dir = directory(dir);
    let Some((mut record, level, _)) = stored(&dir)? else { return Ok(None) };
    let disk_bytes = dir.size_with_parts()?;
    record.peak_disk_bytes = record.peak_disk_bytes.max(disk_bytes);
    let mut report = record.report(&level, Duration::ZERO, Some(&dir));
    if !record.finished && dir.in_use() {
        (report.status, report.reason, report.limit) = (Status::Running, None, None);
    }
    let (history, timeline) = (record.history(), record.timeline());
    let options = record.limits.map(RunLimits::options);
    let ranks = record.parts.current.len().max(1);
    let (is_analysis, is_cost_to_go) =
        (record.purpose == Purpose::Analyze, record.purpose == Purpose::CostToGo);
    Ok(Some(Saved {
        level,
        report,
        history,
        timeline,
        disk_bytes,
        options,
        ranks,
        is_analysis,
        is_cost_to_go,
    }))
}

/// Hands a solution to the search in `dir`, which must not be running, and reports how that then
/// stands. It becomes the best route if it is better, and ends the search if it meets the bound.
pub fn offer(dir: &Path, route: &Route) -> Result<Report, SearchError> {
    let mut dir = directory(dir);
    // Look before locking, so that a refusal touches nothing.
    let (_, level, _) = required(&dir)?;
    let route = Lurd::solving(&level, route).ok_or(SearchError::NotASolution)?;
    dir.lock()?;
    let (mut record, locked_level, table) = required(&dir)?;
    if locked_level != level {
        return Err(StoreError::refused(dir.path(), "another search has taken its place").into());
    }
    if adopt(&dir, &mut record, route)? {
        let stop = AtomicBool::new(false);
        let control = Control::new(&stop, None);
        if record.is_answered() {
            record.finish("", &control);
        }
        amend(&mut dir, &mut record, table, &control)?;
    }
    Ok(record.report(&level, Duration::ZERO, Some(&dir)))
}

/// Removes the files of the search in `dir`, damaged or not, and `dir` itself if that empties it.
/// Returns the bytes freed, or `None` if there is no search.
pub fn clean(dir: &Path) -> Result<Option<u64>, SearchError> {
    let dir = directory(dir);
    // A newer format may have files that this one does not know.
    if let Err(refusal @ StoreError::Refused { .. }) = dir.read() {
        return Err(refusal.into());
    }
    Ok(dir.clean()?)
}

/// The level of the search in `dir`, and these options with its objective, mode and position.
pub fn to_resume(dir: &Path, options: &Options) -> Result<(Level, Options), StoreError> {
    let (record, level, _) = required(&directory(dir))?;
    let (objective, plain, position) = (record.objective, record.plain, record.position());
    let (work_dir, analyze) = (WorkDir::At(dir.to_owned()), record.purpose == Purpose::Analyze);
    Ok((level, Options { objective, plain, position, work_dir, analyze, ..options.clone() }))
}

pub fn directory(path: &Path) -> Directory {
    Directory::new(path, None, Arc::new(RealDisk))
}

/// The search that a directory holds.
pub fn stored(dir: &Directory) -> Result<Option<Stored>, StoreError> {
    let Some(Manifest { head, table }) = dir.read()? else { return Ok(None) };
    let (record, level) = Record::parse(&head, &dir.file(Name::Manifest))?;
    refuse_fault(dir, plausible::fault(&record, &table))?;
    Ok(Some((record, level, table)))
}

/// The same, of a directory that must hold a search for a route.
pub fn required(dir: &Directory) -> Result<Stored, StoreError> {
    let reason = match stored(dir)? {
        Some(stored) if stored.0.purpose != Purpose::CostToGo => return Ok(stored),
        Some(_) => "it holds the search of `cost-to-go`, which has no route",
        None => "it holds no search",
    };
    Err(StoreError::refused(dir.path(), reason))
}

pub fn refuse_fault(dir: &Directory, fault: Option<&str>) -> Result<(), StoreError> {
    fault.map_or(Ok(()), |what| Err(impossible(dir, what)))
}

fn impossible(dir: &Directory, what: &str) -> StoreError {
    StoreError::damaged(&dir.file(Name::Manifest), &format!("its {what} is impossible"))
}

/// Gives a stored record a caller's route. Returns whether that is better than its own.
pub fn adopt(dir: &Directory, record: &mut Record, route: Lurd) -> Result<bool, StoreError> {
    record.adopt(route).ok_or_else(|| impossible(dir, "lower bound"))
}

/// Puts a new head on the checkpoint that has this table, and drops its buckets if the search is
/// finished. What was written after that checkpoint goes. If there is no room, the old head stays.
pub fn amend(
    dir: &mut Directory,
    record: &mut Record,
    table: Vec<u8>,
    control: &Control,
) -> Result<(), StoreError> {
    let malformed =
        || StoreError::damaged(&dir.file(Name::Manifest), "its list of packs is malformed");
    let packs = listed_packs(&table).ok_or_else(malformed)?.0;
    dir.remove_unlisted(&packs)?;
    dir.count_beside(record.parts.bytes());
    let committed = if record.finished {
        commit_result(dir, record, control)
    } else {
        dir.commit(&Manifest { head: record.head(control, Some(dir)), table })
    };
    match committed {
        Err(full @ StoreError::Full(..)) => dir.remove_unlisted(&packs).and(Err(full)),
        committed => committed,
    }
}

/// Commits a finished record, and removes its buckets.
pub fn commit_result(
    dir: &mut Directory,
    record: &mut Record,
    control: &Control,
) -> Result<(), StoreError> {
    record.parts = Parts::default();
    dir.commit(&Manifest { head: record.head(control, Some(dir)), table: Vec::new() })?;
    remove_buckets(dir)
}

pub fn remove_buckets(dir: &mut Directory) -> Result<(), StoreError> {
    Parts::default().remove_unlisted(dir)?;
    dir.count_beside(0);
    dir.remove_snapshots()?;
    dir.remove_unlisted(&[])
}
