//! Beginning from what is known, and what a morning's view needs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use sokolean::{
    Cause, Level, Objective, Options, Report, Route, SearchError, Status, WorkDir, offer, status,
};

use crate::{copy_of, resume};

fn solve(level: &Level, options: &Options, stop: bool) -> Result<Report, SearchError> {
    sokolean::solve(level, options, &mut |_| {}, &AtomicBool::new(stop))
}

fn contents(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(dir).unwrap().map(|file| file.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn knowing(level: &Level, route: &str) -> Options {
    let mut options = Options::default();
    options.route = Some(Route::parse(level, route).unwrap());
    options
}

#[test]
fn a_route_that_ends_with_a_walk_is_not_taken_for_the_best() {
    let level: Level = "######\n#@ $.#\n######".parse().unwrap();
    for plain in [false, true] {
        let mut options = knowing(&level, "rRl");
        options.plain = plain;
        let report = solve(&level, &options, false).unwrap();
        assert_eq!(
            (report.status, report.route.unwrap().to_string()),
            (Status::Optimal, "rR".into())
        );
    }
}

#[test]
fn a_known_route_stays_unless_it_is_beaten() {
    let level: Level = "######\n#@   #\n#  $.#\n######".parse().unwrap();
    for (objective, route, status) in [
        (Objective::Moves, "drR", Status::Optimal),
        (Objective::Moves, "rdR", Status::Optimal),
        (Objective::Pushes, "rlrdR", Status::Optimal),
        (Objective::Any, "rlrdR", Status::Solved),
    ] {
        let mut options = knowing(&level, route);
        options.objective = objective;
        let easy = sokolean::solve_if_easy(&level, &options, &AtomicBool::new(false));
        for report in [solve(&level, &options, false).unwrap(), easy.unwrap()] {
            assert_eq!((report.status, report.route), (status, options.route.clone()));
        }
    }
}

#[test]
fn a_stored_search_takes_a_solution_and_refuses_any_other_route() {
    let best = resume(&copy_of("v1-moves"), false).unwrap().route.unwrap();
    let stop = AtomicBool::new(true);
    for by_resuming in [false, true] {
        let dir = copy_of("v1-plain");
        let other = (copy_of("v1-plain"), status(dir.path()).unwrap().unwrap());
        let hand = |route: &Route| {
            let mut options = Options::default();
            options.route = Some(route.clone());
            match by_resuming {
                true => sokolean::resume(dir.path(), &options, &mut |_| {}, &stop),
                false => offer(dir.path(), route),
            }
        };
        let optimal = resume(&other.0, false).unwrap().route.unwrap();
        let before = contents(dir.path());
        let short = optimal.steps()[..optimal.moves() - 1].iter().copied().collect();
        for wrong in [&best, &short] {
            assert!(matches!(hand(wrong), Err(SearchError::NotASolution)));
            assert_eq!(contents(dir.path()), before);
        }

        assert_eq!(hand(&optimal).unwrap().status, Status::Stopped);
        let saved = status(dir.path()).unwrap().unwrap().report;
        assert_eq!(saved.route.as_ref(), Some(&optimal));
        assert!(saved.states_expanded >= other.1.report.states_expanded);
        let report = resume(&dir, false).unwrap();
        assert_eq!((report.status, report.route), (Status::Optimal, Some(optimal)));
    }
}

#[test]
fn a_route_that_meets_the_stored_bound_ends_the_search() {
    let optimal = resume(&copy_of("v1-pushes"), false).unwrap().route.unwrap();
    let dir = copy_of("v1-pushes");
    assert_eq!(offer(dir.path(), &optimal).unwrap().status, Status::Optimal);
    assert_eq!(status(dir.path()).unwrap().unwrap().report.status, Status::Optimal);
    assert!(!dir.path().join("sokolean-000001.pack").exists());
}

#[test]
fn a_directory_keeps_the_last_limits_and_a_timeline() {
    let dir = copy_of("v1-moves");
    let old = status(dir.path()).unwrap().unwrap();
    assert_eq!((old.options, old.timeline.len()), (None, old.history.len()));

    let mut options = Options::default();
    (options.memory, options.disk, options.threads) = (48 << 20, Some(1 << 30), 1);
    (options.time_limit, options.checkpoint_every) = (Some(Duration::MAX), Duration::from_secs(7));
    sokolean::resume(dir.path(), &options, &mut |_| {}, &AtomicBool::new(false)).unwrap();
    let saved = status(dir.path()).unwrap().unwrap();
    assert_eq!(saved.options, Some(options));
    let last = saved.timeline.last().unwrap();
    assert_eq!((last.lower_bound, last.best), (Some(43), Some(43)));
    assert!(saved.timeline.is_sorted_by_key(|moment| (moment.elapsed, moment.lower_bound)));
    assert!(saved.timeline.iter().any(|moment| moment.disk_bytes > 0));
}

#[test]
fn each_objective_has_a_folder_of_its_own() {
    let (level, parent) =
        (Level::open("fixtures/levels/spill.xsb").unwrap(), tempfile::tempdir().unwrap());
    for objective in [Objective::Moves, Objective::MovesPushes, Objective::PushesMoves] {
        let mut options = Options::default();
        (options.objective, options.work_dir) = (objective, WorkDir::Under(parent.path().into()));
        let dir = solve(&level, &options, true).unwrap().work_dir.unwrap();
        assert_eq!(dir.parent(), Some(parent.path()));
        assert_eq!(status(&dir).unwrap().unwrap().report.objective, objective);
    }
}

#[test]
fn an_unsolvable_level_has_a_cause_and_its_squares() {
    for (text, cause, squares) in [
        ("######\n#@$$.#\n######", Cause::TooFewTargets, &[][..]),
        ("#######\n#@$ $.#\n#.    #\n#######", Cause::TooFewTargets, &[(1, 2)]),
        ("######\n#@ . #\n#$   #\n######", Cause::StrandedBox, &[(1, 2)]),
        ("#####\n#@  #\n# $ #\n# * #\n# . #\n#####", Cause::FrozenBox, &[(2, 2)]),
        ("########\n#@$ $..#\n########", Cause::Exhausted, &[]),
    ] {
        let report = solve(&text.parse().unwrap(), &Options::default(), false).unwrap();
        assert_eq!((report.cause, &report.squares[..]), (Some(cause), squares), "{text}");
    }
}
