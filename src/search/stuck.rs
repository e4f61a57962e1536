//! Telling a player that a position is lost.

use crate::board::{Board, Settled};
use crate::deadlock::Freeze;
use crate::game::Game;
use crate::level::Position;

/// A box that can never get to a goal: it is on a dead square, or frozen with others.
///
/// `None` does not mean that the level can still be solved.
///
/// ```
/// let level = "######\n#@$  #\n# .  #\n######".parse()?;
/// let game = sokolean::Game::new(&level)?;
/// assert_eq!(sokolean::stuck_box(&game), Some((2, 1)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn stuck_box(game: &Game) -> Option<Position> {
    let board = match Board::new(&game.to_level()) {
        Ok(board) => board,
        Err(Settled::Stranded(position)) => return Some(position),
        Err(_) => return None,
    };
    let (mut freeze, boxes) = (Freeze::new(&board), board.boxes());
    let stuck = boxes
        .iter()
        .find_map(|&square| freeze.stuck(&board, square, |at| boxes.binary_search(&at).is_ok()));
    stuck.map(|square| board.position(square))
}
