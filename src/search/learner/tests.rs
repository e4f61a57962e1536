use serde_json::Value;

use super::start;
use crate::board::geometry::Geometry;
use crate::board::{Board, Metric, Push, Terrain};
use crate::search::Turn;
use crate::search::quick::{self, Outcome};
use crate::testing::routes::{DEPOT, GO_ON, level, on_threads, rambles, replay, turn, with_search};

/// The best route after so many turns of a millisecond.
fn learn(terrain: &Terrain, mut best: Vec<Push>, turns: u32) -> Vec<Push> {
    let lurd = |pushes: &Vec<Push>| {
        let moves = terrain.board.moves(pushes).unwrap();
        String::from_iter(moves.into_iter().map(|way| b"udlr"[way as usize] as char))
    };
    with_search(start, terrain, &Value::Null, |search, bounds| {
        for _ in 0..turns {
            let text = lurd(&best);
            let turn = Turn {
                best: Some(&text),
                ceiling: text.len() as i64 - 1,
                ..turn(bounds, 1_000_000)
            };
            if let Some(route) = search.advance(&turn).route {
                best = route;
            }
        }
    });
    best
}

#[test]
fn it_finds_the_fewest_moves_of_small_levels() {
    let (mut levels, mut poor, mut shortest) = (0, 0, 0);
    for (level, board, space, ramble) in rambles(300) {
        let optimum = space.costs_to_finish(true)[0].unwrap() as usize;
        let terrain = &Terrain::new(board, Metric::Moves, true);
        poor += usize::from(replay(&level, &terrain.board, &ramble) > optimum);
        levels += 1;
        shortest +=
            usize::from(replay(&level, &terrain.board, &learn(terrain, ramble, 3)) == optimum);
    }
    assert!(poor > 30, "only {poor} of {levels} routes could be shortened");
    assert_eq!(shortest, levels);
}

#[test]
fn learning_meets_a_proved_optimum_and_by_the_same_route_on_any_threads() {
    let level = level(DEPOT);
    let terrain = &Terrain::new(Board::new(&level).unwrap(), Metric::Moves, true);
    let (geometry, rng) = (&Geometry::new(&terrain.board), &mut fastrand::Rng::with_seed(0));
    let (Outcome::Route(first), _) = quick::find(geometry, rng, 1 << 24, 64 << 20, GO_ON) else {
        panic!("no first route")
    };
    assert!(replay(&level, &terrain.board, &first) > 215);
    let [one, three] =
        [1, 3].map(|threads| on_threads(threads, || learn(terrain, first.clone(), 400)));
    assert_eq!(one, three);
    assert_eq!(replay(&level, &terrain.board, &one), 215, "as the engine proves");
}
