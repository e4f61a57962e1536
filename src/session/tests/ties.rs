//! The objectives with a second measure, against an exhaustive move-by-move search.

use std::collections::BTreeSet;
use std::io;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::*;
use crate::bound::BoundConfig;
use crate::engine::setup::Aspiring;
use crate::options::Objective;
use crate::record::turns::Aspiration;
use crate::report::Status;
use crate::route::Route;
use crate::session::saved::{directory, required};
use crate::store::RealDisk;
use crate::testing::routes::rambles;
use crate::testing::{Drawn, Space, for_all, levels};

const OBJECTIVES: [Objective; 2] = [Objective::MovesPushes, Objective::PushesMoves];

pub fn least_rank(level: &Level, space: &Space, objective: Objective) -> Option<(usize, usize)> {
    let walk = if objective == Objective::MovesPushes { [1, 0] } else { [0, 1] };
    Some(objective.rank(&Route::parse(level, &space.least_route(walk, [1, 1])?).unwrap()))
}

/// A route that is least in the first measure. It has the most pushes, or whatever moves come.
fn poor_tie(level: &Level, space: &Space, objective: Objective) -> Option<Route> {
    if objective == Objective::MovesPushes {
        return Some(Route::parse(level, &space.least_route([1, 1], [1, 0])?).unwrap());
    }
    let options = Options { objective: objective.first(), threads: 1, ..Options::default() };
    solve_with(level, &options, Arc::new(Unsynced), &false.into(), |_| {}).unwrap().route
}

pub fn proved_rank(report: &Report) -> Option<(usize, usize)> {
    let rank = report.route.as_ref().map(|route| report.objective.rank(route));
    assert_eq!(report.status, if rank.is_some() { Status::Optimal } else { Status::Unsolvable });
    assert_eq!(report.lower_bound, rank.map(|rank| rank.0 as u32));
    rank
}

#[test]
fn both_measures_agree_with_exhaustive_search() {
    let (mut decided, stop) = ([0; 2], AtomicBool::new(false));
    for_all(cases(), (levels(), 3..23_usize), |(Drawn(level), most_buckets)| {
        let space = Space::of(&level);
        for (objective, decided) in OBJECTIVES.into_iter().zip(&mut decided) {
            let solve = |route, plain, change: &dyn Fn(&mut Setup)| {
                let options = Options { objective, route, plain, threads: 1, ..Options::default() };
                solve_with(&level, &options, Arc::new(Unsynced), &stop, change).unwrap()
            };
            let tie = poor_tie(&level, &space, objective);
            let reports = [
                ("from a poor tie", solve(tie.clone(), false, &|_| {})),
                ("as users run it", solve(None, false, &|_| {})),
                ("plain", solve(None, true, &|_| {})),
                ("every table", solve(None, false, &|setup| setup.haste = 2000)),
                (
                    "wide bands and no probe",
                    solve(None, false, &|setup| {
                        (setup.sides, setup.most_buckets) = (false, most_buckets);
                    }),
                ),
            ];
            let least = least_rank(&level, &space, objective);
            for (how, report) in reports {
                assert_eq!(proved_rank(&report), least, "{objective:?}, {how}");
            }
            *decided += usize::from(tie.map(|route| objective.rank(&route)) != least);
        }
    });
    assert!(decided[0] > 10 && decided[1] > 20, "the second measure decided only {decided:?}");
}

/// The narrowest margin makes the search begin again as often as it can.
#[test]
fn aspirations_lose_no_tie() {
    for (level, board, space, route) in rambles(cases().into()) {
        for objective in OBJECTIVES {
            let options = Options { objective, threads: 1, ..Options::default() };
            let stop = AtomicBool::new(false);
            let control = Control::new(&stop, None);
            let mut session = Session::new(&level, &options, &control).unwrap();
            let setup = &mut session.plan.as_mut().unwrap().1;
            (setup.sides, setup.aspiring) = (false, Aspiring { first_work: 0, growth: 1e-9 });
            session.record.offer(&level, &board, &route).unwrap();
            let report = session.run(&options, Arc::new(Unsynced), &mut |_| {}).unwrap();
            assert_eq!(
                proved_rank(&report),
                least_rank(&level, &space, objective),
                "{objective:?}\n{level}"
            );
        }
    }
}

/// A level with many spare goals has bounds, but no backward search.
#[test]
fn a_forward_search_loses_no_tie() {
    for_all(cases(), levels(), |Drawn(level)| {
        let space = Space::of(&level);
        for objective in OBJECTIVES {
            let options = Options { objective, threads: 1, ..Options::default() };
            let stop = AtomicBool::new(false);
            let control = Control::new(&stop, None);
            let mut session = Session::new(&level, &options, &control).unwrap();
            if let Some((terrain, setup)) = &mut session.plan {
                (setup.sides, setup.haste, setup.first_growth) = (false, 100, 600);
                session.record.bound_config = BoundConfig::initial(terrain, false);
            }
            let report = session.run(&options, Arc::new(Unsynced), &mut |_| {}).unwrap();
            assert_eq!(
                proved_rank(&report),
                least_rank(&level, &space, objective),
                "{objective:?}"
            );
        }
    });
}

/// A disk that sets its flag at a given commit.
pub struct Stopping {
    pub commits_left: AtomicUsize,
    pub stop: AtomicBool,
}

impl Disk for Stopping {
    fn sync(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    fn sync_names(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.stop.fetch_or(self.commits_left.fetch_sub(1, Relaxed) == 1, Relaxed);
        RealDisk.rename(from, to)
    }
}

/// Each run spills, and some have other threads or other bounds than the run before.
#[test]
fn stops_and_resumes_lose_no_tie() {
    let (mut stopped_in, mut rng) = (BTreeSet::new(), fastrand::Rng::with_seed(1));
    for (level, _, space, _) in rambles((cases() / 10).into()) {
        for objective in OBJECTIVES {
            let dir = tempfile::tempdir().unwrap();
            let options =
                Options { objective, checkpoint_every: Duration::ZERO, ..Options::default() };
            let mut has_tables = true;
            let report = (2..).find_map(|run| {
                let workers = rng.usize(1..=2);
                let options = Options { threads: workers, ..in_dir(dir.path(), &options) };
                let commits_left = rng.usize(2..=2 + run / 2).into();
                let disk = Arc::new(Stopping { commits_left, stop: false.into() });
                has_tables ^= rng.u8(..4) == 0;
                let report = solve_with(&level, &options, disk.clone(), &disk.stop, |setup| {
                    (setup.budget, setup.eager_threads) = (Budget { workers, ..TINY }, true);
                    setup.table_memory *= u64::from(has_tables);
                    setup.haste = 30;
                });
                stopped_in.insert(required(&directory(dir.path())).unwrap().0.sweep);
                Some(report.unwrap()).filter(|report| report.status != Status::Stopped)
            });
            let rank = proved_rank(&report.unwrap());
            assert_eq!(rank, least_rank(&level, &space, objective), "{objective:?}\n{level}");
        }
    }
    assert_eq!(stopped_in.len(), 5, "it stopped only in {stopped_in:?}");
}

/// Such a ceiling is high enough to prove the first measure, but has dropped the ties.
#[test]
fn a_route_given_just_above_the_aspiration_loses_no_tie() {
    for (level, board, space, ramble) in rambles(cases().into()) {
        for objective in OBJECTIVES {
            let dir = tempfile::tempdir().unwrap();
            let options = Options {
                objective,
                threads: 1,
                checkpoint_every: Duration::ZERO,
                ..in_dir(dir.path(), &Options::default())
            };
            let least = least_rank(&level, &space, objective);
            let disk = Arc::new(Stopping { commits_left: 3.into(), stop: false.into() });
            let control = Control::new(&disk.stop, None);
            let mut session = Session::new(&level, &options, &control).unwrap();
            session.plan.as_mut().unwrap().1.sides = false;
            session.record.offer(&level, &board, &ramble).unwrap();
            let aspiration =
                Aspiration { ceiling: least.unwrap().0 as u32 - 1, margin: 1, work: 0 };
            session.record.turns.set_first_aspiration(Some(aspiration));
            session.run(&options, disk.clone(), &mut |_| {}).unwrap();

            let route = poor_tie(&level, &space, objective);
            let options = Options { route, checkpoint_every: Duration::from_secs(60), ..options };
            let report = solve_with(&level, &options, Arc::new(Unsynced), &false.into(), |_| {});
            assert_eq!(proved_rank(&report.unwrap()), least, "{objective:?}\n{level}");
        }
    }
}
