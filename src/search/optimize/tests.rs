//! The optimizer, against the exhaustive move-by-move search.

use std::sync::atomic::AtomicBool;

use super::*;
use crate::level::Level;
use crate::search::quick::{Outcome, find};
use crate::search::shared::testing::{AMPLE, DEPOT, control, level, on_threads, rambles, replay};

fn cost(level: &Level, board: &Board, route: &[Push], objective: Objective) -> u32 {
    let moves = replay(level, board, route);
    (if objective == Objective::Moves { moves } else { route.len() }) as u32
}

#[test]
fn a_small_level_gets_its_shortest_route_and_no_more_effort() {
    let mut shortened = 0;
    for (level, board, space, route) in rambles(300) {
        for objective in [Objective::Moves, Objective::Pushes] {
            let result = optimize(&board, route.clone(), objective, 0, AMPLE, &control());
            let [before, after] =
                [&route, &result.route].map(|route| cost(&level, &board, route, objective));
            assert_eq!(
                Some(after),
                space.costs_to_finish(objective == Objective::Moves)[0],
                "{level:?}"
            );
            assert!(result.states < AMPLE.states / 10);
            shortened += u32::from(after < before);
        }
    }
    assert!(shortened > 100, "{shortened} are too few to tell");
}

#[test]
fn any_vicinity_leaves_a_route_whose_walks_are_known() {
    let (mut gains, control) = (0, control());
    for (level, board, _, route) in rambles(300) {
        for prices in [Prices::MOVES, Prices::PUSHES, Prices::BOTH] {
            let mut optimizer = Optimizer::new(&board, prices, AMPLE, &control);
            optimizer.measure(&route).unwrap();
            for (boxes, radius) in [(1, 0), (1, ANYWHERE), (2, 1), (3, 0)] {
                let (before, windows) =
                    (prices.total(&optimizer.route), optimizer.windows(2 * boxes + 1, 4));
                optimizer.improve(Shape { boxes, radius, prices }, &windows, 1000).unwrap();
                let moves = replay(&level, &board, &optimizer.pushes());
                assert_eq!(Prices::MOVES.total(&optimizer.route), moves as u64);
                assert!(prices.total(&optimizer.route) <= before);
                gains += u32::from(prices.total(&optimizer.route) < before);
            }
        }
    }
    assert!(gains > 100, "{gains} are too few to tell");
}

#[test]
fn a_large_level_is_shortened_alike_on_any_number_of_threads() {
    let level = level(DEPOT);
    let board = Board::new(&level).unwrap();
    let Outcome::Route(route) = find(&board, AMPLE, &control()).outcome else { panic!("no route") };
    let limits = Limits { states: 40_000, ..AMPLE };
    let run =
        |control: &Control| optimize(&board, route.clone(), Objective::Moves, 0, limits, control);
    let [one, three] = [1, 3].map(|threads| on_threads(threads, || run(&control())));
    assert_eq!(one, three);
    assert!(replay(&level, &board, &one.route) < replay(&level, &board, &route));

    let stopped = run(&Control::new(&AtomicBool::new(true), None));
    assert_eq!((stopped.route, stopped.halted), (route, Some(Halt::Asked)));
}

#[test]
fn it_stops_at_a_route_that_meets_the_bound() {
    let level = level(DEPOT);
    let board = Board::new(&level).unwrap();
    let Outcome::Route(route) = find(&board, AMPLE, &control()).outcome else { panic!("no route") };
    let (moves, limits) =
        (replay(&level, &board, &route) as u32, Limits { states: 200_000, ..AMPLE });
    let run =
        |at_least| optimize(&board, route.clone(), Objective::Moves, at_least, limits, &control());
    assert!(run(moves).states * 4 < run(0).states);
}
