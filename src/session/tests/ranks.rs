//! Searches on several ranks, which are threads here, against an exhaustive move-by-move search.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{fs, io};

use fastrand::Rng;

use super::crashes::{Filling, LEVEL, Watched, restore};
use super::ties::{Stopping, least_rank, proved_rank};
use super::*;
use crate::engine::setup::Aspiring;
use crate::options::Objective;
use crate::ranks::{Ranks, threads};
use crate::report::Limit;
use crate::report::Status;
use crate::route::Route;
use crate::session::cluster;
use crate::session::saved::{clean, directory, offer, required, status};
use crate::store::{Parts, RealDisk};
use crate::testing::routes::{DEPOT, level, rambles};
use crate::testing::shapes::Hall;
use crate::testing::{Drawn, Space, for_all, levels};

const OBJECTIVES: [Objective; 4] =
    [Objective::Moves, Objective::Pushes, Objective::MovesPushes, Objective::PushesMoves];
static NO_STOP: AtomicBool = AtomicBool::new(false);

/// A run in which every rank spills, and sends packets of a few keys.
struct Run<'a> {
    level: &'a Level,
    options: Options,
    /// One rank has this disk and this flag. With `None`, all have.
    odd_rank: Option<usize>,
    disk: Arc<dyn Disk>,
    stop: &'a AtomicBool,
    change: &'a (dyn Fn(&mut Setup) + Sync),
}

impl<'a> Run<'a> {
    fn new(level: &'a Level, dir: &Path, objective: Objective, plain: bool) -> Self {
        let options = in_dir(dir, &Options { objective, plain, threads: 1, ..Options::default() });
        let change = &|setup: &mut Setup| setup.sides = false;
        Self { level, options, odd_rank: None, disk: Arc::new(Unsynced), stop: &NO_STOP, change }
    }

    fn saving_always(mut self) -> Self {
        self.options.checkpoint_every = Duration::ZERO;
        self
    }

    fn as_rank(&self, ranks: &Ranks) -> Result<Report, SearchError> {
        let is_odd = self.odd_rank.is_none_or(|odd| odd == ranks.rank());
        let control = Control::new(if is_odd { self.stop } else { &NO_STOP }, None).among(ranks);
        let mut session = Session::new(self.level, &self.options, &control)?;
        if let Some((_, setup)) = &mut session.plan {
            setup.budget = Budget { workers: self.options.threads, ..TINY };
            (setup.exchange_memory, setup.first_growth) = (4000, 600);
            (self.change)(setup);
        }
        let disk = if is_odd { self.disk.clone() } else { Arc::new(Unsynced) };
        session.run(&self.options, disk, &mut |_| {})
    }

    /// Rank 0's outcome. All ranks must fail if one does.
    fn on(&self, ranks: usize) -> Result<Report, SearchError> {
        let mut all = threads::run(ranks, |ranks| self.as_rank(ranks));
        assert!(all[0].is_err() || all.iter().all(Result::is_ok), "{all:?}");
        all.swap_remove(0)
    }
}

/// The first measure, and the second if the objective has one.
fn optimum(level: &Level, space: &Space, objective: Objective) -> Option<(usize, usize)> {
    if objective.has_second() {
        return least_rank(level, space, objective);
    }
    space.costs_to_finish(objective == Objective::Moves)[0].map(|cost| (cost as usize, 0))
}

fn proved(report: &Report) -> Option<(usize, usize)> {
    let has_second = usize::from(report.objective.has_second());
    proved_rank(report).map(|(first, second)| (first, second * has_second))
}

fn stored_parts(dir: &Path) -> Parts {
    required(&directory(dir)).unwrap().0.parts
}

#[test]
fn any_number_of_ranks_finds_the_optimum_and_expands_the_same_plain_states() {
    let (mut rng, mut solvable) = (Rng::with_seed(1), 0);
    for_all(cases() / 4, levels(), |Drawn(level)| {
        let (space, objective) = (Space::of(&level), rng.choice(OBJECTIVES).unwrap());
        let expected = optimum(&level, &space, objective);
        solvable += usize::from(expected.is_some());
        let (ranks, threads) = (rng.choice([2, 3, 5]).unwrap(), rng.usize(1..=2));
        let solve = |ranks, plain, change: &(dyn Fn(&mut Setup) + Sync)| {
            let dir = tempfile::tempdir().unwrap();
            let mut run = Run { change, ..Run::new(&level, dir.path(), objective, plain) };
            run.options.threads = threads;
            let report = run.on(ranks).unwrap();
            assert_eq!(proved(&report), expected, "{objective:?}, plain {plain}, {ranks} ranks");
            assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 2, "a manifest and a lock");
            report.states_expanded
        };
        assert_eq!(solve(ranks, true, &|_| {}), solve(1, true, &|_| {}));
        solve(ranks, false, &|setup| (setup.sides, setup.most_buckets) = (false, 8));
        solve(ranks, false, &|setup| (setup.sides, setup.haste) = (false, 2000));
        solve(ranks, false, &|setup| setup.haste = 2000);
    });
    assert!(solvable > 30, "only {solvable} are solvable");
}

#[test]
fn ranks_begin_again_together_under_a_higher_aspiration() {
    for (level, _, space, _) in rambles((cases() / 10).into()) {
        let dir = tempfile::tempdir().unwrap();
        let mut run = Run::new(&level, dir.path(), Objective::Moves, false);
        let least = space.least_route([1, 0], [1, 0]).unwrap();
        let step = least.chars().next().filter(char::is_ascii_lowercase);
        let Some(at) = step.and_then(|step| "ludr".find(step)) else { continue };
        let detour = format!("{}{}", &"ludr"[at..=at], &"rdul"[at..=at]).repeat(30);
        run.options.route = Some(Route::parse(&level, &(detour + &least)).unwrap());
        run.change = &|setup| {
            (setup.sides, setup.aspiring) = (false, Aspiring { first_work: 0, growth: 1e-9 });
        };
        assert_eq!(proved(&run.on(3).unwrap()), Some((least.len(), 0)), "{level}");
    }
}

#[test]
fn keys_of_every_layout_travel() {
    for (hall, words, _) in Hall::LAYOUTS {
        let (level, dir) = (hall.level(), tempfile::tempdir().unwrap());
        let change = &|setup: &mut Setup| {
            (setup.budget.buffers, setup.budget.lists) = (TINY.buffers * words, 1 << 26);
            (setup.sides, setup.exchange_memory) = (false, 4000 * words);
        };
        let run = Run { change, ..Run::new(&level, dir.path(), Objective::Moves, true) };
        assert_eq!(proved(&run.on(2).unwrap()), Some((hall.moves(), 0)));
    }
}

/// One rank is stopped at a random checkpoint, which may fall while keys move to their new owners.
#[test]
fn a_search_goes_on_with_another_number_of_ranks() {
    let (mut rng, mut seen) = (Rng::with_seed(1), BTreeSet::new());
    for (level, _, space, _) in rambles((cases() / 8).into()) {
        let (objective, plain) = (rng.choice(OBJECTIVES).unwrap(), rng.bool());
        let [dir, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let report = (2..).find_map(|count| {
            let ranks = rng.choice([1, 2, 3, 5]).unwrap();
            let commits_left = rng.usize(1..=count * count).into();
            let disk = Arc::new(Stopping { commits_left, stop: false.into() });
            let run = Run {
                odd_rank: Some(rng.usize(..ranks)),
                disk: disk.clone(),
                stop: &disk.stop,
                change: &|setup| (setup.sides, setup.haste) = (false, 30),
                ..Run::new(&level, dir.path(), objective, plain).saving_always()
            };
            let report = run.on(ranks).unwrap();
            let Parts { current, former } = stored_parts(dir.path());
            seen.insert((current.len().min(2), former.first().map(|first| first.number.min(1))));
            Some(report).filter(|report| report.status != Status::Stopped)
        });
        let report = report.unwrap();
        assert_eq!(proved(&report), optimum(&level, &space, objective), "{objective:?}\n{level}");
        if plain {
            let unbroken = Run::new(&level, other.path(), objective, true).on(1).unwrap();
            assert_eq!(report.states_expanded, unbroken.states_expanded, "{objective:?}\n{level}");
        }
    }
    for stop in [(1, None), (1, Some(1)), (2, None), (2, Some(0)), (2, Some(1))] {
        assert!(seen.contains(&stop), "it stopped only in {seen:?}");
    }
}

#[test]
fn resume_after_a_power_cut_at_every_change_of_any_rank() {
    let (level, dir) = (level(LEVEL), tempfile::tempdir().unwrap());
    let (expected, disk) =
        (optimum(&level, &Space::of(&level), Objective::Moves), Arc::new(Watched::default()));
    let plain = |dir: &Path| Run::new(&level, dir, Objective::Moves, true);
    let unbroken = Run { disk: disk.clone(), ..plain(dir.path()).saving_always() }.on(2).unwrap();
    let wrecks = disk.take_wrecks();
    // The commits are all alike, so the first and the last few stand for the rest.
    let middle = wrecks.len() / 2;
    for at in (0..60).chain(middle..middle + 60).chain(wrecks.len() - 60..wrecks.len()) {
        let dir = restore(&wrecks[at]);
        let report = plain(dir.path()).on(1 + at / 2 % 3).unwrap();
        assert_eq!((proved(&report), report.states_expanded), (expected, unbroken.states_expanded));
        assert!(fs::read_dir(dir.path()).unwrap().count() <= 2, "wreck {at} keeps a part");
    }
}

/// A disk on which every change fails after so many, as if its rank had died.
struct Dying(AtomicUsize);

impl Dying {
    fn change(&self) -> io::Result<()> {
        let left = self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        left.map(drop).map_err(|_| io::Error::other("dead"))
    }
}

impl Disk for Dying {
    fn append(&self, file: &Path, bytes: &[u8]) -> io::Result<()> {
        self.change().and_then(|()| RealDisk.append(file, bytes))
    }

    fn sync(&self, _: &Path) -> io::Result<()> {
        self.change()
    }

    fn sync_names(&self, _: &Path) -> io::Result<()> {
        self.change()
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.change().and_then(|()| RealDisk.rename(from, to))
    }

    fn remove(&self, file: &Path) -> io::Result<()> {
        self.change().and_then(|()| RealDisk.remove(file))
    }
}

#[test]
fn ranks_die_one_after_another_and_no_checkpoint_is_lost() {
    let (level, mut rng, mut deaths) = (level(LEVEL), Rng::with_seed(1), 0);
    let plain = |dir: &Path| Run::new(&level, dir, Objective::Moves, true).saving_always();
    let unbroken = plain(tempfile::tempdir().unwrap().path()).on(1).unwrap();
    while deaths < 150 {
        let (dir, mut saved) = (tempfile::tempdir().unwrap(), 0);
        let report = (0..).find_map(|count| {
            let ranks = rng.usize(1..=3);
            let disk = Arc::new(Dying(rng.usize(..80 + 10 * count).into()));
            let run = Run { odd_rank: Some(rng.usize(..ranks)), disk, ..plain(dir.path()) };
            match run.on(ranks) {
                Ok(report) => return Some(report),
                Err(error) => assert!(error.to_string().ends_with(": dead"), "{error}"),
            }
            let now = status(dir.path()).unwrap().map_or(0, |it| it.report.states_expanded);
            assert!(now >= std::mem::replace(&mut saved, now));
            deaths += 1;
            None
        });
        let report = report.unwrap();
        assert_eq!(proved(&report), optimum(&level, &Space::of(&level), Objective::Moves));
        assert_eq!(report.states_expanded, unbroken.states_expanded);
    }
}

#[test]
fn a_disk_that_fills_on_one_rank_stops_all_at_the_last_checkpoint() {
    let level = level(LEVEL);
    for writes in (0..90).step_by(2) {
        let dir = tempfile::tempdir().unwrap();
        let plain = || Run::new(&level, dir.path(), Objective::Moves, true);
        let (odd_rank, disk) = (Some(writes / 2 % 3), Arc::new(Filling(writes.into())));
        let report = Run { odd_rank, disk, ..plain().saving_always() }.on(3).unwrap();
        assert_eq!((report.status, report.limit), (Status::Stopped, Some(Limit::FileSystem)));
        assert!(report.reason.unwrap().starts_with(&format!("rank {}: ", writes / 2 % 3)));
        let report = plain().on(2).unwrap();
        assert_eq!(proved(&report), optimum(&level, &Space::of(&level), Objective::Moves));
    }
}

/// Leaves a search of three ranks in `dir`, half done.
fn stopped(level: &Level, dir: &Path) {
    let disk = Arc::new(Stopping { commits_left: 30.into(), stop: false.into() });
    let run = Run::new(level, dir, Objective::Moves, true).saving_always();
    let report = Run { odd_rank: Some(1), disk: disk.clone(), stop: &disk.stop, ..run }.on(3);
    assert_eq!(report.unwrap().status, Status::Stopped);
}

#[test]
fn status_and_clean_count_the_parts_and_an_offered_route_keeps_them() {
    let (level, dir) = (level(LEVEL), tempfile::tempdir().unwrap());
    stopped(&level, dir.path());
    let route = Space::of(&level).least_route([1, 0], [1, 0]).unwrap();
    offer(dir.path(), &Route::parse(&level, &route).unwrap()).unwrap();
    assert_eq!(stored_parts(dir.path()).current.len(), 3);
    fn size(path: &Path) -> u64 {
        let Ok(entries) = fs::read_dir(path) else { return path.metadata().unwrap().len() };
        entries.map(|entry| size(&entry.unwrap().path())).sum()
    }
    let (saved, bytes) = (status(dir.path()).unwrap().unwrap(), size(dir.path()));
    assert_eq!((saved.ranks, saved.disk_bytes), (3, bytes));
    assert_eq!((clean(dir.path()).unwrap(), dir.path().exists()), (Some(bytes), false));
}

#[test]
fn a_part_that_is_lost_or_older_than_the_checkpoint_is_damage() {
    let level = level(LEVEL);
    for (is_lost, ranks) in [(true, 3), (false, 3), (true, 1), (false, 2)] {
        let dir = tempfile::tempdir().unwrap();
        let part = dir.path().join("sokolean-000002.part");
        stopped(&level, dir.path());
        let older = fs::read(part.join("sokolean.manifest")).unwrap();
        let stop = &AtomicBool::new(true);
        Run { stop, ..Run::new(&level, dir.path(), Objective::Moves, true) }.on(3).unwrap();
        fs::write(part.join("sokolean.manifest"), older).unwrap();
        is_lost.then(|| fs::remove_dir_all(&part).unwrap());
        let outcome = Run::new(&level, dir.path(), Objective::Moves, true).on(ranks);
        let names_it = |file: &Path| file.starts_with(&part);
        assert!(matches!(&outcome, Err(SearchError::Damaged { file, .. }) if names_it(file)));
    }
}

#[test]
fn a_rank_that_cannot_see_the_work_directory_is_refused() {
    let (level, dirs) = (level(LEVEL), [(); 2].map(|()| tempfile::tempdir().unwrap()));
    // The second time, rank 1 finds the manifest that the first time left on its own disk.
    for turn in 0..2 {
        let outcomes = threads::run(2, |ranks| {
            let dir = dirs[ranks.rank() ^ turn].path();
            Run::new(&level, dir, Objective::Moves, true).as_rank(ranks)
        });
        for outcome in outcomes {
            assert!(outcome.unwrap_err().to_string().contains("rank 1 does not see"));
        }
    }
}

/// Rank 0 is given hours of building tables, and must hear of rank 1's time limit.
#[test]
fn a_halt_on_one_rank_cuts_short_the_long_work_of_another() {
    let (level, dir, began) = (level(DEPOT), tempfile::tempdir().unwrap(), Instant::now());
    let options = in_dir(dir.path(), &Options { threads: 1, ..Options::default() });
    let reports = threads::run(2, |ranks| {
        let limit = (ranks.rank() == 1).then_some(Duration::from_millis(300));
        let control = Control::new(&NO_STOP, limit).among(ranks);
        let mut session = Session::new(&level, &options, &control).unwrap();
        let setup = &mut session.plan.as_mut().unwrap().1;
        (setup.haste, setup.first_growth) = (1 << 35, 0);
        session.run(&options, Arc::new(Unsynced), &mut |_| {}).unwrap()
    });
    assert_eq!((reports[0].status, reports[0].limit), (Status::Stopped, Some(Limit::Time)));
    assert!(began.elapsed() < Duration::from_secs(60));
}

#[test]
fn ranks_with_different_searches_are_refused_and_all_keep_to_the_least_memory() {
    let (same, other) = (level(LEVEL), level(DEPOT));
    let options = in_dir("night".as_ref(), &Options::default());
    let agree = |level: &Level, odd: Options| {
        threads::run(3, |ranks| match ranks.rank() {
            2 => cluster::agree(ranks, level, &odd),
            _ => cluster::agree(ranks, &same, &options),
        })
    };
    for (level, odd, reason) in [
        (&other, options.clone(), "rank 2 has another level than rank 0"),
        (&same, Options { objective: Objective::Pushes, ..options.clone() }, "another objective"),
        (&same, Options { plain: true, ..options.clone() }, "another mode"),
        (&same, Options { objective: Objective::Any, ..options.clone() }, "runs on one machine"),
        (&same, Options::default(), "needs a named work directory"),
    ] {
        for outcome in agree(level, odd) {
            assert!(outcome.unwrap_err().to_string().contains(reason));
        }
    }
    for outcome in agree(&same, Options { memory: 50 << 20, ..options.clone() }) {
        assert_eq!(outcome.unwrap().memory, 50 << 20);
    }
}
