//! Stored searches go on to their optima, which a move-by-move breadth-first search gave.

use sokolean::{Objective, Route, SearchError, Status};

use crate::{copy_of, resume};

fn goes_on(
    fixture: &str,
    objective: Objective,
    (bound, expanded): (u32, u64),
    optimum: u32,
) -> Route {
    let dir = copy_of(fixture);
    let saved = sokolean::status(dir.path()).unwrap().unwrap();
    let standing = saved.report;
    assert_eq!((standing.status, standing.objective), (Status::Stopped, objective));
    assert_eq!((standing.lower_bound, standing.states_expanded), (Some(bound), expanded));

    let report = resume(&dir, false).unwrap();
    assert_eq!((report.status, report.lower_bound), (Status::Optimal, Some(optimum)));
    let route = report.route.unwrap();
    assert_eq!(objective.rank(&route).0, optimum as usize);
    assert_eq!(sokolean::verify(&saved.level, &route.to_string()).unwrap().reason, None);

    // It did not merely begin again: it needs the stored layers.
    let dir = copy_of(fixture);
    let files = std::fs::read_dir(&dir).unwrap().map(|file| file.unwrap().path());
    for pack in files.filter(|file| file.extension().is_some_and(|it| it == "pack")) {
        std::fs::write(&pack, vec![0; pack.metadata().unwrap().len() as usize]).unwrap();
    }
    assert!(matches!(resume(&dir, false), Err(SearchError::Damaged { .. })));
    route
}

#[test]
fn a_symmetric_search_with_grown_tables_goes_on() {
    goes_on("v1-moves", Objective::Moves, (33, 578), 43);
}

#[test]
fn a_plain_search_goes_on() {
    goes_on("v1-plain", Objective::Moves, (21, 4449), 39);
}

#[test]
fn a_search_for_the_fewest_pushes_goes_on() {
    goes_on("v1-pushes", Objective::Pushes, (16, 809), 16);
}

/// These two optima are from release 0.1.0, which has neither aspirations nor the occupancy bound.
#[test]
fn a_search_under_an_aspiration_below_the_optimum_goes_on() {
    goes_on("v2-aspiration", Objective::Moves, (115, 23_770), 125);
}

#[test]
fn a_search_with_the_occupancy_bound_goes_on() {
    goes_on("v2-occupancy", Objective::Moves, (189, 17_274), 190);
}

/// The level of `v2-aspiration`. It has lost its potential, and tunes another.
#[test]
fn a_search_with_a_potential_goes_on() {
    goes_on("v4-potential", Objective::Moves, (111, 11_943), 125);
}

/// Its route has 11 pushes.
#[test]
fn a_backward_sweep_goes_on_to_fewer_pushes() {
    assert_eq!(goes_on("v3-moves-pushes", Objective::MovesPushes, (42, 236), 42).pushes(), 9);
}

/// Its route has 21 moves.
#[test]
fn a_last_sweep_goes_on_to_fewer_moves() {
    assert_eq!(goes_on("v3-pushes-moves", Objective::PushesMoves, (5, 50), 5).moves(), 20);
}
