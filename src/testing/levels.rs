//! Small random levels. One that fails a test shrinks to a simpler one that still does.

use std::cell::RefCell;
use std::fmt;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};

use super::{WAYS, floor};
use crate::board::{Board, binomial};
use crate::level::{Grid, Level, Position, Tile};

/// A level that a failure prints as a board.
#[derive(Clone)]
pub struct Drawn(pub Level);

impl fmt::Debug for Drawn {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "\n{}", self.0)
    }
}

/// Steps back from a solved board: a way, and whether to pull the box behind the player.
type Pulls = Vec<(usize, bool)>;

fn runner(cases: u32, seed: u64) -> TestRunner {
    TestRunner::new(ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_local_rejects: u32::MAX,
        max_shrink_iters: 2000,
        ..ProptestConfig::default()
    })
}

/// Runs `test` on so many values, the same ones in every run. If it panics, the value is shrunk.
pub fn for_all<S: Strategy>(cases: u32, strategy: S, test: impl FnMut(S::Value)) {
    let test = RefCell::new(test);
    let outcome = runner(cases, 1).run(&strategy, |value| {
        test.borrow_mut()(value);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// One of [`levels`], for a test that takes several together.
pub fn random_level(seed: u64) -> Level {
    levels().new_tree(&mut runner(1, seed)).expect("most levels are small enough").current().0
}

/// Most can be solved. Some have spare goals, some are symmetric, and some are crowded.
pub fn levels() -> impl Strategy<Value = Drawn> {
    prop_oneof![24 => roomy_levels(), 1 => crowded_levels()]
}

fn pulls() -> impl Strategy<Value = Pulls> {
    vec((0..4_usize, any::<bool>()), 0..600)
}

/// The boxes are counted first, so that refusing large levels does not favour few boxes.
fn roomy_levels() -> impl Strategy<Value = Drawn> {
    (1..=4_usize, 0..7_usize, select(&[0, 0, 0, 1, 4][..])).prop_flat_map(
        |(boxes, walls, spare)| {
            let shape = (3..=7_usize, 3..=5_usize, 0..12_u8);
            (shape, vec(any::<Index>(), 36), pulls())
                .prop_map(move |((width, height, form), choices, pulls)| {
                    let counts = [walls * width * height / 24, boxes, spare];
                    Drawn(roomy_level(width, height, form, counts, &choices, &pulls))
                })
                .prop_filter("too many states to search exhaustively", |Drawn(level)| {
                    let tiles = level.tiles();
                    let floor = tiles.positions().filter(|&at| tiles[at] != Tile::Wall).count();
                    binomial(floor, level.boxes().len()) * floor as u64 <= 60_000
                })
        },
    )
}

/// Forms below 7 are symmetric where the shape allows. The others are made by pulling.
fn roomy_level(
    width: usize,
    height: usize,
    form: u8,
    [walls, boxes, spare]: [usize; 3],
    choices: &[Index],
    pulls: &Pulls,
) -> Level {
    let twins = |(x, y): Position| match form {
        0 => vec![(x, y), (width - 1 - x, y)],
        1 => vec![(x, y), (width - 1 - x, height - 1 - y)],
        2 => vec![(x, y), (width - 1 - x, y), (x, height - 1 - y), (width - 1 - x, height - 1 - y)],
        3..=6 if width == height => vec![(x, y), (y, x)],
        _ => vec![(x, y)],
    };
    let mut tiles = Grid::new(width, height, Tile::Floor);
    let mut squares: Vec<_> = tiles.positions().collect();
    let mut choices = choices.iter().cycle();
    let mut take =
        |from: &mut Vec<Position>| from.remove(choices.next().unwrap().index(from.len()));
    let player = take(&mut squares);
    let mut pick = |count: usize, from: &mut Vec<Position>| {
        let mut picked = Vec::new();
        while picked.len() < count && !from.is_empty() {
            let mut family = twins(take(from));
            family.retain(|at| *at != player && !picked.contains(at));
            from.retain(|at| !family.contains(at));
            picked.extend(family);
            picked.sort_by_key(|&(x, y)| (y, x));
            picked.dedup();
        }
        picked
    };
    pick(walls, &mut squares).into_iter().for_each(|at| tiles[at] = Tile::Wall);
    let mut inner = squares.clone();
    inner.retain(|&(x, y)| (1..width - 1).contains(&x) && (1..height - 1).contains(&y));
    let boxes = pick(boxes, &mut inner);
    let goals = pick(boxes.len() + spare, &mut squares);
    goals.iter().for_each(|&at| tiles[at] = Tile::Goal);
    if form >= 7 {
        return pulled_off(tiles, goals.into_iter().take(boxes.len()).collect(), player, pulls);
    }
    Level::from_parts(tiles, boxes, vec![player], None, true)
}

/// Enough boxes for the largest tables, on a floor that can still be searched.
fn crowded_levels() -> impl Strategy<Value = Drawn> {
    let squares = Just(Vec::from_iter(Grid::new(5, 4, Tile::Floor).positions())).prop_shuffle();
    let levels = (5..=6_usize, squares, pulls()).prop_map(|(boxes, squares, pulls)| {
        let (mut tiles, goals) = (Grid::new(5, 4, Tile::Floor), &squares[3..3 + boxes]);
        squares[..2].iter().for_each(|&at| tiles[at] = Tile::Wall);
        goals.iter().for_each(|&at| tiles[at] = Tile::Goal);
        Drawn(pulled_off(tiles, goals.to_vec(), squares[2], &pulls))
    });
    levels.prop_filter("too few boxes can move", |Drawn(level)| {
        Board::new(level).is_ok_and(|board| board.boxes().len() >= 5)
    })
}

/// Pulls the boxes off their goals, so that there is a route.
fn pulled_off(
    tiles: Grid<Tile>,
    mut boxes: Vec<Position>,
    mut player: Position,
    pulls: &Pulls,
) -> Level {
    for &(way, pulls) in pulls {
        let way = WAYS[way];
        let Some(to) = floor(&tiles, player, way).filter(|to| !boxes.contains(to)) else {
            continue;
        };
        let behind = floor(&tiles, player, (-way.0, -way.1)).filter(|_| pulls);
        boxes.iter_mut().filter(|at| Some(**at) == behind).for_each(|at| *at = player);
        player = to;
    }
    boxes.sort_by_key(|&(x, y)| (y, x));
    Level::from_parts(tiles, boxes, vec![player], None, true)
}
