//! Judging a route by the plain rules.

use super::notation::{self, Readings};
use super::{Route, RouteError};
use crate::game::Game;
use crate::level::{Level, Tile};

/// How many stray boxes a verdict names.
const BOXES_NAMED: usize = 10;

/// What came of playing a route.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The steps before the first illegal one, or all of them.
    pub route: Route,
    /// Why it is no solution: the first illegal step, or the boxes left off goals.
    pub reason: Option<String>,
}

impl Verdict {
    /// Whether every step is legal, and every box ends on a goal.
    pub fn is_solved(&self) -> bool {
        self.reason.is_none()
    }
}

/// Plays a route, written as for [`Route::parse`]. Only text that is no route at all is an error.
///
/// ```
/// let level = "######\n#@$ .#\n######".parse()?;
/// assert!(sokolean::verify(&level, "RR")?.is_solved());
/// let verdict = sokolean::verify(&level, "Ru")?;
/// assert_eq!(verdict.reason.unwrap(), "step 2 (up) is illegal: a wall is in the way");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn verify(level: &Level, text: &str) -> Result<Verdict, RouteError> {
    match replay(level, text) {
        Ok((game, refusal)) => Ok(Verdict {
            reason: refusal.map(|refusal| refusal.to_string()).or_else(|| stray_boxes(&game)),
            route: Route { steps: game.into_steps() },
        }),
        Err(error @ RouteError::NoPlayer) => {
            Ok(Verdict { route: Route::default(), reason: Some(error.to_string()) })
        }
        Err(error) => Err(error),
    }
}

/// A game up to its first illegal step, and that step.
type Played = (Game, Option<RouteError>);

/// Of two readings it plays the one that solves the level, or else the only one that is legal.
pub(super) fn replay(level: &Level, text: &str) -> Result<Played, RouteError> {
    let Readings { usual, without_length } = Readings::of(text)?;
    let Some(without_length) = without_length else { return play(level, usual) };
    let second = play(level, without_length)?;
    match play(level, usual) {
        Ok((first, None)) if first.is_solved() || second.1.is_some() => Ok((first, None)),
        Ok((_, None)) if !second.0.is_solved() => Err(notation::unreadable(
            "the route's first number may be its length or a count: leave it out, or join it to its move".into(),
        )),
        _ => Ok(second),
    }
}

fn play(level: &Level, reading: String) -> Result<Played, RouteError> {
    let directions = notation::directions(reading)?;
    let mut game = Game::new(level).map_err(|_| RouteError::NoPlayer)?;
    let refusal = (1..).zip(directions).find_map(|(step, direction)| {
        game.step(direction).err().map(|cause| RouteError::Illegal { step, direction, cause })
    });
    Ok((game, refusal))
}

fn stray_boxes(game: &Game) -> Option<String> {
    if game.is_solved() {
        return None;
    }
    let tiles = game.tiles();
    let mut strays = tiles.positions().filter(|&at| game.has_box(at) && tiles[at] != Tile::Goal);
    let named: Vec<_> = strays.by_ref().take(BOXES_NAMED).map(|at| format!("{at:?}")).collect();
    let unnamed = strays.count();
    let what = match named.len() + unnamed {
        1 => "1 box is left off a goal".to_owned(),
        count => format!("{count} boxes are left off goals"),
    };
    let more = if unnamed > 0 { format!(" and {unnamed} more") } else { String::new() };
    Some(format!("{what}, at (column, row) {}{more}", named.join(", ")))
}
