//! The side searches in slices: `--objective any`, and those beside a proof.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fs, io};

use tempfile::TempDir;

use super::*;
use crate::board::Reach;
use crate::options::Objective;
use crate::report::{Limit, Status};
use crate::session::saved::{directory, status, stored};
use crate::store::Name;
use crate::table::snapshot::take;
use crate::testing::routes::CRAMPED;

const LOADING_BAY: &str = include_str!("../../../fixtures/loading_bay.xsb");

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

fn proof(dir: &Path) -> Options {
    let checkpoint_every = Duration::from_millis(50);
    Options { objective: Objective::Moves, checkpoint_every, ..options(dir) }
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
    slice_of(&CRAMPED.parse().unwrap(), options, dir, states)
}

fn slice_of(
    level: &Level,
    options: &Options,
    dir: &Path,
    states: u64,
) -> Result<Report, SearchError> {
    let expanded = |dir: &Path| status(dir).unwrap().map_or(0, |it| it.report.states_expanded);
    let (stop, until) = (Arc::new(AtomicBool::new(false)), expanded(dir) + states);
    let flag = stop.clone();
    let disk = AtCommit(move |dir: &Path| flag.store(expanded(dir) >= until, Relaxed));
    solve_with(level, options, Arc::new(disk), &stop, |_| {})
}

fn snapshots(dir: &Path) -> Vec<std::path::PathBuf> {
    let files = fs::read_dir(dir).unwrap().map(|file| file.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|it| it == "snapshot")).collect()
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
    assert!(stops > 8 && snapshots(sliced.path()).is_empty(), "{stops} stops");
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
        copies.lock().unwrap().push(wreck);
    };
    let unbroken = run(&options(dir.path()), AtCommit(copy), &AtomicBool::new(false)).unwrap();
    let wrecks = wrecks.lock().unwrap();
    let wreck = wrecks[wrecks.len() - 3].path();
    assert!(status(wreck).unwrap().unwrap().report.states_expanded > unbroken.states_expanded / 8);
    // The snapshot follows the commit, so the last round is played again.
    let resumed = run_to_end(&options(wreck));
    assert!(resumed.states_expanded < unbroken.states_expanded / 2 * 3);
    assert_eq!(resumed.route, unbroken.route);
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
        assert_eq!(snapshots(dir.path()).is_empty(), disk.is_some());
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
fn a_full_disk_takes_the_room_of_the_snapshots() {
    let (level, dir) = (LOADING_BAY.parse().unwrap(), TempDir::new().unwrap());
    let options = proof(dir.path());
    let stopped = slice_of(&level, &options, dir.path(), 200_000).unwrap();
    assert!(!snapshots(dir.path()).is_empty());
    let options = Options { disk: Some(stopped.peak_disk_bytes / 8), ..options };
    let full = slice_of(&level, &options, dir.path(), 200_000).unwrap();
    assert!(full.limit == Some(Limit::Disk) && snapshots(dir.path()).is_empty(), "{full:?}");
}

#[test]
fn a_torn_or_damaged_snapshot_is_passed_over() {
    let faults: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes.clear(), |bytes| bytes.truncate(900), |bytes| bytes[1000] ^= 1];
    let [lost, torn, flipped] = faults.map(|fault| {
        let dir = TempDir::new().unwrap();
        slice(&options(dir.path()), dir.path(), 10_000).unwrap();
        let file = snapshots(dir.path()).remove(0);
        let mut bytes = fs::read(&file).unwrap();
        fault(&mut bytes);
        fs::write(&file, bytes).unwrap();
        facts(run_to_end(&options(dir.path())))
    });
    assert!(lost.2.is_some() && torn == lost && flipped == lost);
}

#[test]
fn a_proof_goes_on_with_what_the_learner_and_the_optimizer_have_learned() {
    let (level, dir) = (LOADING_BAY.parse().unwrap(), TempDir::new().unwrap());
    let options = proof(dir.path());
    let content = |number| {
        let bytes = fs::read(dir.path().join(Name::Snapshot(number).text())).unwrap();
        io::Cursor::new(bytes[12..].to_vec())
    };
    let [first, second] = [500_000, 1].map(|states| {
        slice_of(&level, &options, dir.path(), states).unwrap();
        let (_, learning): (f64, u64) = take(&mut content(6)).unwrap();
        let (_, _, optimizing): ([u64; 2], Vec<Vec<Reach>>, Option<u64>) =
            take(&mut content(7)).unwrap();
        (learning, optimizing.unwrap_or(0))
    });
    assert!(first.0 > 0 && first.1 > 0, "{first:?}");
    assert!(second.0 >= first.0 && second.1 >= first.1, "{first:?}, then {second:?}");
}
