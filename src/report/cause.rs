//! Why a position is lost.

use crate::board::{Board, Settled};
use crate::deadlock::Freeze;
use crate::game::Game;
use crate::level::{Level, Position};

/// The kind of reason why a level has no route.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The map has no player.
    NoPlayer,
    /// The map has more than one. The squares are theirs.
    SeveralPlayers,
    /// There are fewer goals than boxes, or fewer that a box can reach. The squares are the goals that
    /// no box can reach.
    TooFewTargets,
    /// A box could reach no goal even if it were alone. The square is its own.
    StrandedBox,
    /// A box is off its goal, and other boxes hold it there for good. The square is its own.
    FrozenBox,
    /// The search has tried everything.
    Exhausted,
}

impl Cause {
    /// Its fixed word in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoPlayer => "no_player",
            Self::SeveralPlayers => "several_players",
            Self::TooFewTargets => "too_few_targets",
            Self::StrandedBox => "stranded_box",
            Self::FrozenBox => "frozen_box",
            Self::Exhausted => "exhausted",
        }
    }

    /// The cause and its squares, for a level that is proved to have no route.
    pub(crate) fn of(level: &Level) -> (Self, Vec<Position>) {
        match (level.players(), Board::new(level)) {
            ([], _) => (Self::NoPlayer, Vec::new()),
            (players @ [_, _, ..], _) => (Self::SeveralPlayers, players.to_vec()),
            (_, Err(Settled::Stranded(position))) => (Self::StrandedBox, vec![position]),
            (_, Err(Settled::Unsolvable(_))) => {
                (Self::TooFewTargets, Board::unreached_goals(level))
            }
            (_, board) => match board.ok().as_ref().and_then(frozen_box) {
                Some(position) => (Self::FrozenBox, vec![position]),
                None => (Self::Exhausted, Vec::new()),
            },
        }
    }
}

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
    match Board::new(&game.to_level()) {
        Ok(board) => frozen_box(&board),
        Err(Settled::Stranded(position)) => Some(position),
        Err(_) => None,
    }
}

fn frozen_box(board: &Board) -> Option<Position> {
    let (mut freeze, boxes) = (Freeze::new(board), board.boxes());
    let stuck = boxes
        .iter()
        .find_map(|&square| freeze.stuck(board, square, |at| boxes.binary_search(&at).is_ok()));
    stuck.map(|square| board.position(square))
}
