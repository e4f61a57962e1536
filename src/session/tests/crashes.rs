//! A crash at every change to the disk in turn, after which what was not synced is gone.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fs, io};

use super::*;

use crate::report::Status;
use crate::session::saved::status;
use crate::store::RealDisk;
use crate::testing::Space;

pub const LEVEL: &str = "#######\n#  .  #\n# $$$ #\n#.#@  #\n#    .#\n#######";

/// A file's contents, and how much of them has been synced.
#[derive(Default)]
struct Inode {
    bytes: Vec<u8>,
    synced: usize,
}

#[derive(Default)]
struct Journal {
    changes: usize,
    inodes: Vec<Inode>,
    names: BTreeMap<PathBuf, usize>,
    synced_names: BTreeMap<PathBuf, usize>,
    /// What a crash before each change would leave, if names are lost and if they are kept.
    wrecks: Vec<[BTreeMap<PathBuf, Vec<u8>>; 2]>,
}

/// Passes each change on, and first notes what a crash at that point would leave.
#[derive(Default)]
pub struct Watched(Mutex<Journal>);

impl Watched {
    pub fn take_wrecks(&self) -> Vec<BTreeMap<PathBuf, Vec<u8>>> {
        let journal = std::mem::take(&mut *self.0.lock().unwrap());
        assert!(journal.changes > 200, "only {} changes", journal.changes);
        journal.wrecks.into_iter().flatten().collect()
    }

    fn change(&self, apply: impl FnOnce(&mut Journal)) {
        let journal = &mut *self.0.lock().unwrap();
        let wreck = |names: &BTreeMap<PathBuf, usize>| {
            let survivor = |inode: &Inode| inode.bytes[..inode.synced].to_vec();
            names
                .iter()
                .map(|(name, &inode)| (name.clone(), survivor(&journal.inodes[inode])))
                .collect()
        };
        let wrecks = [wreck(&journal.synced_names), wreck(&journal.names)];
        if journal.wrecks.last() != Some(&wrecks) {
            journal.wrecks.push(wrecks);
        }
        journal.changes += 1;
        apply(journal);
    }
}

impl Disk for Watched {
    fn append(&self, file: &Path, bytes: &[u8]) -> io::Result<()> {
        self.change(|journal| {
            let inode = *journal.names.entry(file.to_owned()).or_insert(journal.inodes.len());
            journal.inodes.resize_with(journal.inodes.len().max(inode + 1), Inode::default);
            journal.inodes[inode].bytes.extend(bytes);
        });
        RealDisk.append(file, bytes)
    }

    fn truncate(&self, _: &Path, _: u64) -> io::Result<()> {
        unreachable!("only a resumed search cuts a file")
    }

    fn sync(&self, file: &Path) -> io::Result<()> {
        self.change(|journal| {
            let inode = &mut journal.inodes[journal.names[file]];
            inode.synced = inode.bytes.len();
        });
        Ok(())
    }

    fn sync_names(&self, dir: &Path) -> io::Result<()> {
        self.change(|Journal { names, synced_names, .. }| {
            synced_names.retain(|name, _| name.parent() != Some(dir));
            synced_names.extend(names.clone().into_iter().filter(|it| it.0.parent() == Some(dir)));
        });
        Ok(())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.change(|journal| {
            let inode = journal.names.remove(from).unwrap();
            journal.names.insert(to.to_owned(), inode);
        });
        RealDisk.rename(from, to)
    }

    fn remove(&self, file: &Path) -> io::Result<()> {
        self.change(|journal| _ = journal.names.remove(file));
        RealDisk.remove(file)
    }
}

/// Runs a spilling search with a checkpoint after every batch. Returns its report and its wrecks.
fn wrecks(
    level: &Level,
    options: &Options,
    change: impl FnOnce(&mut Setup),
) -> (Report, Vec<BTreeMap<PathBuf, Vec<u8>>>) {
    let (dir, disk) = (tempfile::tempdir().unwrap(), Arc::new(Watched::default()));
    let options = Options { checkpoint_every: Duration::ZERO, ..in_dir(dir.path(), options) };
    let squeeze = |setup: &mut Setup| {
        (setup.budget, setup.sides) = (TINY, false);
        change(setup);
    };
    let report =
        solve_with(level, &options, disk.clone(), &AtomicBool::new(false), squeeze).unwrap();
    (report, disk.take_wrecks())
}

pub fn restore(wreck: &BTreeMap<PathBuf, Vec<u8>>) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (name, bytes) in wreck {
        let part = name.parent().filter(|folder| folder.extension() == Some("part".as_ref()));
        let folder = dir.path().join(part.and_then(Path::file_name).unwrap_or_default());
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(name.file_name().unwrap()), bytes).unwrap();
    }
    dir
}

fn go_on(
    level: &Level,
    options: &Options,
    dir: &Path,
    change: impl FnOnce(&mut Setup),
) -> Result<Report, SearchError> {
    solve_with(level, &in_dir(dir, options), Arc::new(Unsynced), &AtomicBool::new(false), change)
}

#[test]
fn resume_after_a_crash_at_every_change() {
    let level: Level = LEVEL.parse().unwrap();
    let optimum = Space::of(&level).costs_to_finish(true)[0];
    for (plain, haste, most_effort) in [(true, 1, 0), (false, 30, 0), (false, 30, u64::MAX)] {
        let options = Options { plain, threads: 1, ..Options::default() };
        let change = |setup: &mut Setup| {
            (setup.sides, setup.haste, setup.most_effort) = (false, haste, most_effort)
        };
        let (unbroken, wrecks) = wrecks(&level, &options, change);
        let mut recorded = (0, Some(0));
        for (at, wreck) in wrecks.iter().enumerate() {
            let dir = restore(wreck);
            if let Some(saved) = status(dir.path()).unwrap().filter(|_| at % 2 == 0) {
                assert!(
                    saved.report.states_expanded >= recorded.0
                        && saved.report.lower_bound >= recorded.1,
                    "wreck {at}"
                );
                recorded = (saved.report.states_expanded, saved.report.lower_bound);
            }
            let report = go_on(&level, &options, dir.path(), change).unwrap();
            assert_eq!(
                (report.status, report.lower_bound),
                (Status::Optimal, optimum),
                "wreck {at}"
            );
            // A potential that was not stored is tuned anew, for other samples.
            if most_effort == 0 {
                assert_eq!(
                    (report.states_expanded, report.route),
                    (unbroken.states_expanded, unbroken.route.clone()),
                    "wreck {at}"
                );
            }
            assert!(
                fs::read_dir(dir.path()).unwrap().count() <= 2,
                "wreck {at} keeps more than a manifest and a lock"
            );
        }
    }
}

#[test]
fn a_search_filed_under_other_bounds_is_refiled() {
    let level: Level = LEVEL.parse().unwrap();
    let optimum = Space::of(&level).costs_to_finish(true)[0];
    let options = Options { threads: 1, ..Options::default() };
    for (at, wreck) in
        wrecks(&level, &options, |setup| setup.haste = 300).1.iter().enumerate().step_by(3)
    {
        // With no memory for tables, every bound that chose the buckets is gone.
        let report = go_on(&level, &options, restore(wreck).path(), |setup| {
            (setup.sides, setup.table_memory) = (false, 0)
        });
        assert_eq!(report.unwrap().lower_bound, optimum, "wreck {at}");
    }
}

#[test]
fn a_turn_cut_short_in_little_memory_is_not_taken_up_again_in_more() {
    let level: Level = LEVEL.parse().unwrap();
    let optimum = Space::of(&level).costs_to_finish(true)[0];
    let options = Options { threads: 1, ..Options::default() };
    for (at, wreck) in
        wrecks(&level, &options, |setup| setup.most_buckets = 12).1.iter().enumerate().step_by(3)
    {
        let report = go_on(&level, &options, restore(wreck).path(), |setup| setup.sides = false);
        assert_eq!(report.unwrap().lower_bound, optimum, "wreck {at}");
    }
}

/// A disk that is full after so many writes.
pub struct Filling(pub AtomicUsize);

impl Disk for Filling {
    fn append(&self, file: &Path, bytes: &[u8]) -> io::Result<()> {
        match self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) {
            Ok(_) => RealDisk.append(file, bytes),
            Err(_) => Err(io::ErrorKind::StorageFull.into()),
        }
    }

    fn sync(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    fn sync_names(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_disk_that_fills_at_any_write_stops_every_thread_cleanly() {
    let level: Level =
        "#########\n#   .   #\n# $ $ $ #\n#.  @   #\n#      .#\n#########".parse().unwrap();
    let optimum = Space::of(&level).costs_to_finish(true)[0];
    for writes in (0..150).step_by(3) {
        let dir = tempfile::tempdir().unwrap();
        let options =
            in_dir(dir.path(), &Options { plain: true, threads: 3, ..Options::default() });
        let squeeze = |setup: &mut Setup| {
            (setup.budget, setup.eager_threads) = (Budget { workers: 3, chunk: 64, ..TINY }, true);
        };
        let disk = Arc::new(Filling(writes.into()));
        let report = solve_with(&level, &options, disk, &AtomicBool::new(false), squeeze).unwrap();
        assert_eq!(report.status, Status::Stopped, "after {writes} writes");
        assert_eq!(go_on(&level, &options, dir.path(), |_| {}).unwrap().lower_bound, optimum);
    }
}

#[test]
fn every_flipped_bit_is_found_or_harmless() {
    let level: Level = LEVEL.parse().unwrap();
    let options = Options { plain: true, threads: 1, ..Options::default() };
    let (unbroken, wrecks) = wrecks(&level, &options, |_| {});
    let wreck = &wrecks[wrecks.len() / 8 * 2];
    let (mut rng, mut found) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..600 {
        let mut damaged = wreck.clone();
        let (name, bytes) = rng
            .choice(damaged.iter_mut().filter(|file| !file.1.is_empty()).collect::<Vec<_>>())
            .unwrap();
        let (name, at) = (name.file_name().unwrap().to_owned(), rng.usize(..bytes.len()));
        if rng.u8(..8) == 0 {
            bytes.truncate(at)
        } else {
            bytes[at] ^= 1 << rng.u8(..8)
        }
        match go_on(&level, &options, restore(&damaged).path(), |_| {}) {
            Ok(report) => assert_eq!(
                (report.route, report.states_expanded),
                (unbroken.route.clone(), unbroken.states_expanded)
            ),
            Err(SearchError::Damaged { file, .. }) if file.file_name() == Some(&name) => found += 1,
            Err(error) => panic!("byte {at} of {name:?}: {error}"),
        }
    }
    assert!(found > 200, "only {found} were found");
}
