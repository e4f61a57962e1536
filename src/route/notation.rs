//! Reading a route: LURD with run lengths, and the lists, words and arrows that people paste.

use super::runs::{self, RunError};
use crate::game::MoveError;
use crate::level::Direction;

/// The most steps of a route that is read.
const MAX_STEPS: usize = 10_000_000;

/// Words for moves, and words that may stand between them. Where one begins another, the longer is first.
const WORDS: [(&str, &str); 15] = [
    ("up", "u"),
    ("down", "d"),
    ("left", "l"),
    ("right", "r"),
    ("north", "u"),
    ("south", "d"),
    ("west", "l"),
    ("east", "r"),
    ("moves", ""),
    ("move", ""),
    ("steps", ""),
    ("push", ""),
    ("go", ""),
    ("then", ""),
    ("and", ""),
];
const ARROWS: [(&str, char); 4] = [("↑⬆^", 'u'), ("↓⬇vV", 'd'), ("←⬅<", 'l'), ("→➡>", 'r')];
/// What may part moves. Among letters and words, an arrow to the right does too.
const SEPARATORS: &str = ",;:.|'\"`-=>→";

/// Why text is not a route on a level.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RouteError {
    /// The text is no route, or is past a limit.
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

/// A route in letters, counts and brackets. In `2 R R` the number may be a count or the route's
/// length, and then it has two readings.
pub(super) struct Readings {
    pub usual: String,
    pub without_length: Option<String>,
}

impl Readings {
    pub fn of(text: &str) -> Result<Self, RouteError> {
        let compact = compact(text)?;
        let Some((number, rest)) = compact.split_once(' ') else {
            return Ok(Self { usual: compact, without_length: None });
        };
        let without_length = (is_length(number, rest) && number != "1").then(|| rest.to_owned());
        Ok(Self { usual: [number, rest].concat(), without_length })
    }
}

fn is_length(number: &str, moves: &str) -> bool {
    number.parse().is_ok_and(|number| runs::measure(moves, MAX_STEPS) == Ok(number))
}

/// The steps of a reading. They are held at a byte each.
pub(super) fn directions(reading: String) -> Result<impl Iterator<Item = Direction>, RouteError> {
    let letters = match reading {
        coded if runs::is_coded(&coded) => {
            runs::expand(&coded, MAX_STEPS).map_err(bad_runs)?.into_owned()
        }
        plain if plain.len() > MAX_STEPS => return Err(bad_runs(RunError::TooLong)),
        plain => plain,
    };
    Ok(letters.into_bytes().into_iter().filter_map(|letter| direction(letter.into())))
}

/// How many steps `text` spells at most, found without spelling them out.
pub(super) fn count(text: &str) -> Result<usize, RouteError> {
    let Readings { usual, without_length } = Readings::of(text)?;
    let measure = |reading: &str| runs::measure(reading, MAX_STEPS);
    measure(&usual)
        .or_else(|it| without_length.map_or(Err(it), |it| measure(&it)))
        .map_err(bad_runs)
}

/// The letters, counts and brackets of `text`. A space stays after a number that begins it.
pub(crate) fn compact(text: &str) -> Result<String, RouteError> {
    let is_digit = |symbol: char| symbol.is_ascii_digit();
    let trimmed = text.trim();
    let is_list =
        trimmed.starts_with('[') && trimmed.ends_with(']') && text.contains([',', '\'', '"']);
    let is_arrows = !text.contains(|symbol: char| symbol.is_alphabetic() && !"vV".contains(symbol));
    let mut compact = String::with_capacity(text.len());
    // Whether all so far is one number, and whether a sign has shown that it is no count.
    let (mut is_number, mut is_no_count) = (true, false);
    let mut rest = text;
    while let Some(symbol) = rest.chars().next() {
        let at = text.len() - rest.len();
        let mut length = symbol.len_utf8();
        let arrow = ARROWS.iter().find(|(signs, _)| is_arrows && signs.contains(symbol));
        let (written, has_count) = (compact.len(), compact.ends_with(is_digit));
        match symbol {
            '0'..='9' | '(' | ')' => compact.push(symbol),
            _ if arrow.is_some() => compact.extend(arrow.map(|(_, letter)| letter)),
            'a'..='z' | 'A'..='Z' => {
                length = rest.find(|it: char| !it.is_ascii_alphabetic()).unwrap_or(rest.len());
                letters(&rest[..length], &mut compact)
                    .map_err(|stray| not_a_move(text, at + stray))?;
            }
            // The number of an item in a list.
            '.' if has_count => compact.truncate(compact.trim_end_matches(is_digit).len()),
            _ if symbol.is_whitespace() && is_number && has_count => compact.push(' '),
            // A saved game marks with `*` how far it was being viewed.
            _ if symbol.is_whitespace() || matches!(symbol, '*' | '\u{feff}' | '\u{fe0f}') => {}
            '[' | ']' if is_list => {}
            _ if !SEPARATORS.contains(symbol) => return Err(not_a_move(text, at)),
            _ if is_number && !compact.is_empty() => {
                is_no_count = true;
                compact.extend(has_count.then_some(' '));
            }
            _ if has_count => return Err(bad_runs(RunError::LoneCount)),
            _ => {}
        }
        is_number &= compact.len() <= written
            || compact.ends_with(' ')
            || is_digit(symbol) && (has_count || written == 0);
        rest = &rest[length..];
    }
    match compact.split_once(' ').filter(|_| is_no_count) {
        Some((number, moves)) if is_length(number, moves) => Ok(moves.to_owned()),
        Some(_) => Err(unreadable("the route begins with a number that is not its length".into())),
        None => Ok(compact),
    }
}

/// Adds the moves of a run of letters: LURD, or words. The error is the offset of its first stray letter.
fn letters(mut run: &str, compact: &mut String) -> Result<(), usize> {
    let Some(stray) = run.find(|letter| direction(letter).is_none()) else {
        compact.push_str(run);
        return Ok(());
    };
    while !run.is_empty() {
        let begins =
            |word: &str| run.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
        let (word, letter) = WORDS.iter().find(|(word, _)| begins(word)).ok_or(stray)?;
        compact.push_str(letter);
        run = &run[word.len()..];
    }
    Ok(())
}

fn not_a_move(text: &str, at: usize) -> RouteError {
    let (number, symbol) =
        (text[..at].chars().count() + 1, text[at..].chars().next().unwrap_or(' '));
    let cause = match symbol {
        '[' | ']' => "a jump, which only a reverse-mode game has",
        '{' | '}' => "a change of player, and levels here have one player",
        _ => "not one of the moves u, d, l and r",
    };
    unreadable(format!("character {number} of the route, {symbol:?}, is {cause}"))
}

pub(super) fn unreadable(reason: String) -> RouteError {
    RouteError::Unreadable { reason }
}

fn bad_runs(error: RunError) -> RouteError {
    unreadable(match error {
        RunError::TooLong => "the route is past the limit of 10,000,000 steps".to_owned(),
        _ => format!("the route has {error}"),
    })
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
