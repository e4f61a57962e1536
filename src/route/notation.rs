//! Reading LURD, with run lengths.

use super::runs::{self, RunError};
use crate::game::MoveError;
use crate::level::Direction;

/// The most steps of a route that is read.
const MAX_STEPS: usize = 10_000_000;

/// Why text is not a route on a level.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RouteError {
    /// The text is not in LURD, or is past a limit.
    #[error("{reason}")]
    #[non_exhaustive]
    Unreadable {
        /// The place and the cause.
        reason: String,
    },
    /// A step breaks the rules.
    #[error("step {step} ({}) is illegal: {cause}", format!("{direction:?}").to_lowercase())]
    #[non_exhaustive]
    Illegal {
        /// Its number, counted from 1.
        step: usize,
        /// Where it tried to go.
        direction: Direction,
        /// The rule that it breaks.
        cause: MoveError,
    },
    /// The level is a course map with no `S`, or with several.
    #[error("{}", MoveError::NoPlayer)]
    NoPlayer,
}

/// The steps that `text` spells. They are held at a byte each.
pub(super) fn directions(text: &str) -> Result<impl Iterator<Item = Direction>, RouteError> {
    let letters = match compact(text)? {
        compact if runs::is_coded(&compact) => {
            runs::expand(&compact, MAX_STEPS).map_err(bad_runs)?.into_owned()
        }
        plain if plain.len() > MAX_STEPS => return Err(bad_runs(RunError::TooLong)),
        plain => plain,
    };
    Ok(letters.into_bytes().into_iter().filter_map(|letter| direction(letter.into())))
}

/// How many steps `text` spells, found without spelling them out.
pub(super) fn count(text: &str) -> Result<usize, RouteError> {
    runs::measure(&compact(text)?, MAX_STEPS).map_err(bad_runs)
}

/// The letters, counts and brackets of `text`.
fn compact(text: &str) -> Result<String, RouteError> {
    let mut compact = String::with_capacity(text.len());
    for (index, symbol) in text.chars().enumerate() {
        let cause = match symbol {
            '0'..='9' | '(' | ')' => None,
            _ if direction(symbol).is_some() => None,
            // A saved game marks with `*` how far it was being viewed.
            _ if symbol.is_whitespace() || matches!(symbol, '*' | '\u{feff}') => continue,
            '[' | ']' => Some("a jump, which only a reverse-mode game has"),
            '{' | '}' => Some("a change of player, and levels here have one player"),
            _ => Some("not one of the moves u, d, l and r"),
        };
        if let Some(cause) = cause {
            let reason = format!("character {} of the route, {symbol:?}, is {cause}", index + 1);
            return Err(RouteError::Unreadable { reason });
        }
        compact.push(symbol);
    }
    Ok(compact)
}

fn bad_runs(error: RunError) -> RouteError {
    let reason = match error {
        RunError::TooLong => "the route is past the limit of 10,000,000 steps".to_owned(),
        _ => format!("the route has {error}"),
    };
    RouteError::Unreadable { reason }
}

fn direction(letter: char) -> Option<Direction> {
    match letter.to_ascii_lowercase() {
        'u' => Some(Direction::Up),
        'd' => Some(Direction::Down),
        'l' => Some(Direction::Left),
        'r' => Some(Direction::Right),
        _ => None,
    }
}
