use serde_json::Value;

use super::start;
use crate::board::{Board, Metric, Push, Terrain};
use crate::search::Turn;
use crate::testing::routes::{DEPOT, level, on_threads, rambles, replay, turn, with_search};

/// The best route after so many turns of a millisecond.
fn learn(terrain: &Terrain, mut best: Option<Vec<Push>>, turns: u32) -> Option<Vec<Push>> {
    let lurd = |pushes: &Vec<Push>| {
        let moves = terrain.board.moves(pushes).unwrap();
        String::from_iter(moves.into_iter().map(|way| b"udlr"[way as usize] as char))
    };
    with_search(start, terrain, &Value::Null, |search, bounds| {
        for _ in 0..turns {
            let text = best.as_ref().map(lurd);
            let ceiling = text.as_ref().map_or(u32::MAX.into(), |text| text.len() as i64 - 1);
            let turn = Turn { best: text.as_deref(), ceiling, ..turn(bounds, 1_000_000) };
            best = search.advance(&turn).route.or(best.take());
        }
    });
    best
}

#[test]
fn it_finds_the_fewest_moves_of_small_levels_with_or_without_a_route_to_follow() {
    let (mut levels, mut poor, mut shortest) = (0, 0, [0; 2]);
    for (level, board, space, ramble) in rambles(300) {
        let optimum = space.costs_to_finish(true)[0].unwrap() as usize;
        let terrain = &Terrain::new(board, Metric::Moves, true);
        poor += usize::from(replay(&level, &terrain.board, &ramble) > optimum);
        levels += 1;
        for (count, given) in shortest.iter_mut().zip([Some(ramble), None]) {
            let moves = learn(terrain, given, 3).map(|it| replay(&level, &terrain.board, &it));
            *count += usize::from(moves == Some(optimum));
        }
    }
    assert!(poor > 30, "only {poor} of {levels} routes could be shortened");
    assert_eq!(shortest, [levels; 2]);
}

#[test]
fn learning_meets_a_proved_optimum_and_by_the_same_route_on_any_threads() {
    let level = level(DEPOT);
    let terrain = &Terrain::new(Board::new(&level).unwrap(), Metric::Moves, true);
    let [one, three] = [1, 3].map(|threads| on_threads(threads, || learn(terrain, None, 400)));
    assert_eq!(one, three);
    assert_eq!(replay(&level, &terrain.board, &one.unwrap()), 215, "as the engine proves");
}
