//! `--objective any` in slices.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fs, io};

use tempfile::TempDir;

use super::*;
use crate::options::Objective;
use crate::report::Status;
use crate::session::saved::{directory, status, stored};
use crate::testing::routes::CRAMPED;

/// Acts once each checkpoint is committed.
struct AtCommit<F>(F);

impl<F: Fn(&Path) + Send + Sync> Disk for AtCommit<F> {
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to).map(|()| self.0(to.parent().unwrap()))
    }

    fn sync(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }
}

/// A checkpoint follows each round.
fn options(dir: &Path) -> Options {
    let (objective, checkpoint_every) = (Objective::Any, Duration::ZERO);
    in_dir(dir, &Options { objective, checkpoint_every, memory: 64 << 20, ..Options::default() })
}

fn run(
    options: &Options,
    disk: impl Disk + 'static,
    stop: &AtomicBool,
) -> Result<Report, SearchError> {
    solve_with(&CRAMPED.parse().unwrap(), options, Arc::new(disk), stop, |_| {})
}

fn run_to_end(options: &Options) -> Report {
    run(options, Unsynced, &AtomicBool::new(false)).unwrap()
}

/// Runs until a checkpoint has this many more states than the last.
fn slice(options: &Options, dir: &Path, states: u64) -> Result<Report, SearchError> {
    let expanded = |dir: &Path| status(dir).unwrap().map_or(0, |it| it.report.states_expanded);
    let (stop, until) = (Arc::new(AtomicBool::new(false)), expanded(dir) + states);
    let flag = stop.clone();
    run(options, AtCommit(move |dir: &Path| flag.store(expanded(dir) >= until, Relaxed)), &stop)
}

fn packs(dir: &Path) -> Vec<std::path::PathBuf> {
    let files = fs::read_dir(dir).unwrap().map(|file| file.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|it| it == "pack")).collect()
}

fn facts(report: Report) -> (Status, u64, Option<crate::Route>) {
    (report.status, report.states_expanded, report.route)
}

#[test]
fn slices_expand_the_states_of_one_run_and_find_its_route() {
    let [whole, sliced] = [(); 2].map(|()| TempDir::new().unwrap());
    let unbroken = run_to_end(&options(whole.path()));
    let next = || slice(&options(sliced.path()), sliced.path(), 1).unwrap();
    let mut slices = std::iter::repeat_with(next).take(50).enumerate();
    let (stops, last) = slices.find(|(_, report)| report.status != Status::Stopped).unwrap();
    assert_eq!(facts(last), facts(unbroken));
    assert!(stops > 8 && packs(sliced.path()).is_empty(), "{stops} stops");
}

#[test]
fn a_killed_run_goes_on_from_its_last_checkpoint() {
    let (dir, wrecks) = (TempDir::new().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let copies = wrecks.clone();
    let copy = move |dir: &Path| {
        let wreck = TempDir::new().unwrap();
        for file in fs::read_dir(dir).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), wreck.path().join(file.file_name())).unwrap();
        }
        // The next snapshot was being written.
        let next = format!("sokolean-{:06}.pack", copies.lock().unwrap().len() + 1);
        fs::write(wreck.path().join(next), "a beginning").unwrap();
        copies.lock().unwrap().push(wreck);
    };
    let unbroken = run(&options(dir.path()), AtCommit(copy), &AtomicBool::new(false)).unwrap();
    let wrecks = wrecks.lock().unwrap();
    let wreck = wrecks[wrecks.len() - 3].path();
    assert!(status(wreck).unwrap().unwrap().report.states_expanded > unbroken.states_expanded / 8);
    assert_eq!(facts(run_to_end(&options(wreck))), facts(unbroken));
}

#[test]
fn without_its_snapshot_a_search_goes_on_with_other_attempts() {
    let attempts = |dir: &Path| -> Vec<u32> {
        let record = stored(&directory(dir)).unwrap().unwrap().0;
        serde_json::from_value(record.agenda.sides["quick"].memo.clone()).unwrap()
    };
    for (disk, memory) in [(Some(40 << 10), 64 << 20), (None, 63 << 20)] {
        let dir = TempDir::new().unwrap();
        let first = Options { disk, ..options(dir.path()) };
        let stopped = slice(&first, dir.path(), 40_000).unwrap();
        assert_eq!(packs(dir.path()).is_empty(), disk.is_some());
        assert!(stopped.peak_disk_bytes <= disk.unwrap_or(u64::MAX));
        let before = attempts(dir.path());
        slice(&Options { memory, ..first }, dir.path(), 1).unwrap();
        let after = attempts(dir.path());
        let none_repeats = after.iter().zip(&before).all(|(after, before)| after >= before);
        assert!(
            after[0] > before[0] && after.len() >= before.len() && none_repeats,
            "{before:?}, then {after:?}"
        );
    }
}

#[test]
fn a_damaged_snapshot_is_named() {
    let dir = TempDir::new().unwrap();
    slice(&options(dir.path()), dir.path(), 10_000).unwrap();
    let pack = packs(dir.path()).remove(0);
    let mut flipped = fs::read(&pack).unwrap();
    flipped[1000] ^= 1;
    for (bytes, cause) in [(&flipped[..], "checksum"), (&flipped[..900], "cut short")] {
        fs::write(&pack, bytes).unwrap();
        let error = slice(&options(dir.path()), dir.path(), 1).unwrap_err();
        let SearchError::Damaged { file, reason } = &error else { panic!("{error}") };
        assert!(*file == pack && reason.contains(cause), "{error}");
    }
}
