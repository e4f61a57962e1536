//! Levels and helpers for the tests of the searches that prove nothing.

use std::sync::atomic::AtomicBool;

use crate::board::{Board, Push};
use crate::game::Game;
use crate::level::{Collection, Level};
use crate::search::control::{Control, Limits};
use crate::testing::random_level;

/// Three rooms and a store.
pub const DEPOT: &str = "
################
#...  #    #   #
#...    $$ $ $ #
#...  # $ #  # #
##### #$  $  $ #
#     #  # $ # #
#   @    #     #
################";

/// A level that takes the quick search about 200,000 states.
pub const CRAMPED: &str = include_str!("../../../fixtures/cramped.xsb");

pub const AMPLE: Limits = Limits { states: 10_000_000, memory: 64 << 20 };
pub static GO_ON: AtomicBool = AtomicBool::new(false);

pub fn control() -> Control<'static> {
    Control::new(&GO_ON, None)
}

pub fn level(text: &str) -> Level {
    Collection::from_bytes("test", text).unwrap().get(1).unwrap().level.unwrap()
}

/// Replays the pushes by the plain rules, and returns the count of moves.
pub fn replay(level: &Level, board: &Board, pushes: &[Push]) -> usize {
    let mut game = Game::new(level).unwrap();
    board.moves(pushes).unwrap().into_iter().for_each(|way| _ = game.step(way).unwrap());
    assert!(game.is_solved(), "{level:?}");
    game.steps().len()
}

pub fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// The random levels that need a search.
pub fn boards(count: u64) -> impl Iterator<Item = (Level, Board)> {
    (0..count)
        .map(random_level)
        .filter_map(|level| Board::new(&level).ok().map(|board| (level, board)))
}
