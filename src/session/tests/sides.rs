//! The side searches beside the engine, and the guard against a bound that passes a route.

use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::board::Metric;
use crate::bound::Bounds;
use crate::build_limits::BuildLimits;
use crate::control::Break;
use crate::options::Objective;
use crate::report::Status;
use crate::route::Route;
use crate::session::{optimize_in, optimize_routes, solve, status};
use crate::testing::routes::{DEPOT, GO_ON, level};

static NO_STOP: AtomicBool = AtomicBool::new(false);

#[test]
fn every_side_search_has_its_turns_alike_on_any_number_of_threads() {
    let level = level(include_str!("../../../fixtures/loading_bay.xsb"));
    let [one, three] = [1, 3].map(|threads| {
        let options = Options { objective: Objective::Pushes, threads, ..Options::default() };
        let report =
            solve_with(&level, &options, Arc::new(Unsynced), &NO_STOP, |setup| setup.haste = 20)
                .unwrap();
        (report.status, report.states_expanded, report.route)
    });
    assert!(one.0 == Status::Optimal && one == three);
}

#[test]
fn a_bound_above_a_route_is_an_error_whichever_comes_first() {
    let (level, control) = (level("######\n#@ $.#\n######"), Control::new(&NO_STOP, None));
    let record = || Session::new(&level, &Options::default(), &control).unwrap().record;
    let (mut bound_first, mut route_first) = (record(), record());
    bound_first.raise(3, &control).unwrap();
    assert!(matches!(bound_first.keep("rR".to_owned().into()), Err(Break::Contradiction(_))));
    route_first.keep("rR".to_owned().into()).unwrap();
    assert!(matches!(route_first.raise(3, &control), Err(Break::Contradiction(_))));

    let mut session = Session::new(&level, &Options::default(), &control).unwrap();
    session.record.raise(4, &control).unwrap();
    let outcome = session.run(&Options::default(), Arc::new(Unsynced), &mut |_| {});
    assert!(matches!(outcome, Err(SearchError::Contradiction { .. })), "{outcome:?}");
}

/// Leaving the walks out makes a route that is cheaper than sound bounds allow.
#[test]
fn bounds_are_checked_along_the_best_route() {
    let level = level("##########\n#.$  @ $.#\n##########");
    let control = Control::new(&NO_STOP, None);
    let session = Session::new(&level, &Options::default(), &control).unwrap();
    let terrain = &session.plan.as_ref().unwrap().0;
    let config = session.record.bound_config.clone();

    let bounds = Bounds::new(terrain, &config, BuildLimits::alone(1 << 26, GO_ON)).unwrap();
    let mut steps = terrain.board.steps("llLrrrrR");
    assert!(terrain.metric == Metric::Moves && steps.len() == 2 && bounds.admit(&steps));
    steps[1].walk = 0;
    assert!(!bounds.admit(&steps));
}

#[test]
fn of_several_routes_each_must_solve_the_level_and_the_best_is_never_lost() {
    let level = level(DEPOT);
    let any = Options { objective: Objective::Any, ..Options::default() };
    let best = solve(&level, &any, &mut |_| {}, &NO_STOP).unwrap().route.unwrap();
    let routes = [Route::parse(&level, &format!("lr{best}")).unwrap(), best];
    let options = Options { time_limit: Some(std::time::Duration::ZERO), ..Options::default() };
    let run = |routes: &[Route]| optimize_routes(&level, routes, &options, &mut |_| {}, &NO_STOP);
    let report = run(&routes).unwrap();
    assert_eq!((report.status, report.route.as_ref()), (Status::Solved, Some(&routes[1])));
    assert!(matches!(run(&[routes[1].clone(), Route::default()]), Err(SearchError::NotASolution)));
}

/// The callback looks at the directory as `status` would, or as a kill would leave it.
#[test]
fn the_optimizer_holds_a_directory_and_saves_its_gains_as_it_goes() {
    let (level, dir) = (level(DEPOT), tempfile::tempdir().unwrap());
    let any = Options { objective: Objective::Any, ..Options::default() };
    let first = solve(&level, &any, &mut |_| {}, &NO_STOP).unwrap().route.unwrap();
    let options = Options { route: Some(first.clone()), ..in_dir(dir.path(), &Options::default()) };
    solve(&level, &options, &mut |_| {}, &AtomicBool::new(true)).unwrap();
    let stop = AtomicBool::new(false);
    let mut look = |_: &crate::Progress| {
        let saved = status(dir.path()).unwrap().unwrap().report;
        assert_eq!(saved.status, Status::Running);
        stop.store(saved.route.unwrap().moves() < first.moves(), Relaxed);
    };
    let options =
        Options { time_limit: Some(std::time::Duration::from_secs(60)), ..Options::default() };
    let report = optimize_in(dir.path(), &[], &options, &mut look, &stop).unwrap();
    assert_eq!(report.status, Status::Stopped);
    assert_eq!(status(dir.path()).unwrap().unwrap().report.route, report.route);
}
