//! The search against an exhaustive move-by-move one, on random levels.

use proptest::prelude::any;
use proptest::sample::Index;

use super::*;
use crate::board::grid::Grid;
use crate::board::{Metric, Terrain};
use crate::bound::Bounds;
use crate::level::Level;
use crate::testing::routes::{replay, turn, with_search};
use crate::testing::{Drawn, Space, for_all, levels};

/// A route's measures, in the order in which they count.
fn measures(metric: Metric, has_second: bool, moves: usize, pushes: usize) -> (usize, usize) {
    let (first, second) = if metric == Metric::Moves { (moves, pushes) } else { (pushes, moves) };
    (first, second * usize::from(has_second))
}

/// Searches a state at a time, with patterns of `size` boxes from state `delay` on. Returns the route's
/// measures, the highest bound on the way, and how many open labels the patterns dropped.
fn search<const N: usize>(
    level: &Level,
    graph: Graph<N>,
    (size, delay): (usize, u64),
) -> (Option<(usize, usize)>, u32, u64) {
    let (terrain, has_second, mut dropped) = (graph.terrain, graph.keeps_ties, 0);
    let (mut search, mut highest) = (Search::new(graph), 0);
    if !search.run(delay, usize::MAX).unwrap() && size > 1 {
        let limits = BuildLimits::alone(u64::MAX, &|| true);
        let (room, open) = (Patterns::room(&terrain.board, size) as usize, search.open());
        search.set_patterns(find_patterns(terrain, size, room, limits).unwrap());
        dropped = open - search.open();
    }
    while !search.run(search.expanded() + 1, usize::MAX).unwrap() {
        highest = highest.max(search.bound());
    }
    let found = search.route().map(|pushes| {
        measures(terrain.metric, has_second, replay(level, &terrain.board, &pushes), pushes.len())
    });
    (found, highest, dropped)
}

/// Some state that the level can reach, as a level of its own. Many of these are lost.
fn position(level: &Level, state: Index) -> Level {
    let space = Space::of(level);
    space.position(level, state.index(space.states.len()))
}

#[test]
fn every_objective_agrees_with_exhaustive_search() {
    let cases = std::env::var("SOKOLEAN_SEEDS").map_or(6000, |count| count.parse().unwrap());
    let (mut solvable, mut unsolvable, mut purged, mut parted) = (0, 0, 0, 0);
    for_all(
        cases,
        (levels(), 1..5_usize, 0..30_u64, any::<Option<Index>>()),
        |(Drawn(level), size, delay, state)| {
            let level = state.map_or(level.clone(), |state| position(&level, state));
            let Some(board) = Board::new(&level).ok().filter(suits) else { return };
            let (space, size) = (Space::of(&level), size.min(board.boxes().len()));
            let grid = Grid::<4>::new(&board).unwrap();
            let mut pairs = Vec::new();
            for (metric, walk) in [(Metric::Moves, [1, 0]), (Metric::Pushes, [0, 1])] {
                let least = space.least_route(walk, [1, 1]).map(|route| {
                    let route = crate::Route::parse(&level, &route).unwrap();
                    (route.moves(), route.pushes())
                });
                pairs.push(least);
                let terrain = Terrain::new(board.clone(), metric, true);
                for has_second in [false, true] {
                    let optimum = least.map(|it| measures(metric, has_second, it.0, it.1));
                    let graph = Graph::new(&terrain, &grid, has_second);
                    let (found, bound, dropped) = search(&level, graph, (size, delay));
                    assert_eq!(found, optimum, "{metric:?}, with a second measure: {has_second}");
                    assert!(optimum.is_none_or(|optimum| bound as usize <= optimum.0));
                    purged += usize::from(dropped > 0 && optimum.is_some());
                }
            }
            *if pairs[0].is_some() { &mut solvable } else { &mut unsolvable } += 1;
            parted += usize::from(pairs[0] != pairs[1]);
        },
    );
    assert!(
        solvable > 200 && unsolvable > 50 && purged > 50 && parted > 10,
        "{solvable} solvable, {unsolvable} not, {purged} purged, {parted} where the objectives differ"
    );
}

#[test]
fn it_soon_leaves_a_far_goal_room_to_the_engine() {
    let level = &crate::testing::routes::level(
        "\
##################
#       ##########
# $ $ $ ###   ...#
#  $ $         ..#
# $ $ $ ###   ...#
# @     ##########
#########",
    );
    let terrain = &Terrain::new(Board::new(level).unwrap(), Metric::Pushes, true);
    let found = with_search(start, terrain, &Value::Null, |search, bounds| {
        search.advance(&turn(bounds, 1 << 50))
    })
    .unwrap();
    assert!(found.is_over && !found.settles_ties);
    assert!((LONG_STAGE..2 * LONG_STAGE).contains(&found.expanded));
}

#[test]
fn it_comes_again_after_a_stop_unless_it_got_no_further_than_before() {
    let level = crate::testing::routes::level(include_str!("../../../fixtures/demo.xsb"));
    let terrain = &Terrain::new(Board::new(&level).unwrap(), Metric::Moves, true);
    let attempts = |efforts: &[u64]| {
        let mut memo = Value::Null;
        let attempt = |&&effort: &&u64| {
            let run = |search: &mut dyn SideSearch, bounds: &Bounds| {
                (search.advance(&turn(bounds, effort)), search.memo()).1
            };
            with_search(start, terrain, &memo, run).map(|next| memo = next).is_some()
        };
        efforts.iter().take_while(attempt).count()
    };
    assert_eq!(attempts(&[9000, 9000, 9000, 9000]), 2);
    assert_eq!(attempts(&[1000, 4000, 16_000, 64_000]), 4);
    // Twice the time gives fewer than twice the states.
    assert_eq!(attempts(&[20_000, 36_000, 64_000, 110_000]), 4);
}
