//! Random levels, routes and words. A failure shrinks to a small case.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use sokolean::{Direction, Game, Level, Route};

/// Words that could be taken for something else.
const WORDS: &[&str] = &[
    "Attic",
    "1",
    "10 20",
    "#####",
    "#@$.#",
    "# 3",
    "Dull",
    "rrDD",
    "Solution",
    "Title: X",
    "Author: Y",
    "; so",
    "::",
    "...",
    "-",
    "***",
    "<L>",
    "<?xml",
    "a & b \"c\"",
    "Café 关",
    "3D",
    "Collection: Z",
    "// x",
    "b",
];

/// The same cases in every run, so that a failure is the change's own.
pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

pub fn words() -> impl Strategy<Value = Option<String>> {
    proptest::option::of(select(WORDS).prop_map(str::to_owned))
}

/// A walled board of random squares, as plain XSB, with up to so many inside its walls.
pub fn board(columns: usize, rows: usize) -> impl Strategy<Value = String> {
    let square = || select(&[' ', ' ', ' ', '#', '#', '$', '.', '*'][..]);
    let inside = (1..=columns).prop_flat_map(move |width| vec(vec(square(), width), 1..=rows));
    (inside, any::<Index>(), select(&['@', '+'][..])).prop_map(|(mut inside, at, player)| {
        let width = inside[0].len();
        let at = at.index(width * inside.len());
        inside[at / width][at % width] = player;
        let wall = "#".repeat(width + 2) + "\n";
        let rows = inside.iter().map(|row| format!("#{}#\n", String::from_iter(row)));
        format!("{wall}{}{wall}", String::from_iter(rows))
    })
}

/// Up to `most` steps to try.
pub fn directions(most: usize) -> impl Strategy<Value = Vec<Direction>> {
    vec(select(&Direction::ALL[..]), 0..most)
}

/// The route of those steps that are legal.
pub fn play(level: &Level, directions: &[Direction]) -> Route {
    let mut game = Game::new(level).unwrap();
    directions.iter().filter_map(|&direction| game.step(direction).ok()).collect()
}
