//! Boards in XSB's characters, with SOK's letters, run lengths and bars.

use std::borrow::Cow;

use super::lines::{Board, MAX_TEXT};
use super::squares::{self, Piece};
use crate::format::error::Fault;
use crate::format::line;
use crate::level::{Level, MAX_SIDE, MAX_SQUARES, Tile, outline};
use crate::route::runs::{self, RunError};

fn square(symbol: char) -> Option<(Tile, Piece)> {
    Some(match symbol {
        '#' | 'W' => (Tile::Wall, Piece::None),
        ' ' | '-' | '_' | '\u{a0}' => (Tile::Floor, Piece::None),
        '.' => (Tile::Goal, Piece::None),
        '$' | 'b' => (Tile::Floor, Piece::Box),
        '*' | 'B' => (Tile::Goal, Piece::Box),
        '@' | 'p' => (Tile::Floor, Piece::Player),
        '+' | 'P' => (Tile::Goal, Piece::Player),
        _ => return None,
    })
}

/// A level with one player and a closed outline.
pub fn read(board: &Board) -> Result<Level, Fault> {
    let indent = shared_indent(board);
    // On a line with bars, spaces are floor of its first row, unless that leaves no sound level.
    read_after(board, tabs(indent)).or_else(|fault| {
        if board.text().contains('|') && indent.len() > tabs(indent) {
            read_after(board, indent.len()).map_err(|_| fault)
        } else {
            Err(fault)
        }
    })
}

/// Reads the board without the first `indent` bytes of each line.
fn read_after(board: &Board, indent: usize) -> Result<Level, Fault> {
    let (level, lines) = lay_out(board, indent)?;
    match *level.players() {
        [] => return Err(Fault::at(board.first_line(), "the level has no player (@ or +)")),
        [_] => {}
        [(_, first), (_, second), ..] => {
            let (count, first) = (level.players().len(), lines[first]);
            let cause = format!("the level has {count} players, and the first is on line {first}");
            return Err(Fault::at(lines[second], cause));
        }
    }
    match outline::gap(&level, level.players()) {
        Some((column, row)) => Err(Fault::open_wall(lines[row], column, row)),
        None => refuse_other_legend(board, indent).map(|()| level),
    }
}

/// In SOK, `B` and `P` stand on goals, and elsewhere they are any box and the player. A board that
/// has no `b` or `p`, and goals enough without those two, could be meant either way.
fn refuse_other_legend(board: &Board, indent: usize) -> Result<(), Fault> {
    let place = |letter| Some((board.lines().find(|(_, row)| row.contains(letter))?.0, letter));
    let found = place('B').or_else(|| place('P')).filter(|_| !board.text().contains(['b', 'p']));
    let Some((line, letter)) = found else { return Ok(()) };
    let rows = spell_out(board, indent)?;
    let count = |signs: [char; 2]| rows.iter().flat_map(|(_, row)| row.matches(signs)).count();
    if !(1..=count(['.', '+'])).contains(&count(['B', '$'])) {
        return Ok(());
    }
    let advice = "write $ or * for a box, and @ or + for the player";
    Err(Fault::at(line, format!("{letter:?} may or may not stand on a goal here: {advice}")))
}

/// Whether the board has pieces and shuts them all in, as no part of a board cut in two does.
pub fn is_whole(board: &Board) -> bool {
    lay_out(board, tabs(shared_indent(board))).is_ok_and(|(level, _)| {
        let mut pieces = level.players().to_vec();
        pieces.extend(level.boxes().iter().filter(|&&at| level.tiles()[at] != Tile::Goal));
        !pieces.is_empty() && outline::gap(&level, &pieces).is_none()
    })
}

/// The squares, less any margin of bare floor, and the line of each row.
fn lay_out(board: &Board, indent: usize) -> Result<(Level, Vec<usize>), Fault> {
    let lines = spell_out(board, indent)?;
    let mut rows = Vec::new();
    for (number, line) in &lines {
        for row in line.strip_suffix('|').unwrap_or(line).split('|') {
            let row = row.trim_end_matches(is_floor);
            if rows.len() == MAX_SIDE || row.chars().count() > MAX_SIDE {
                return Err(Fault::too_large(*number));
            }
            if !row.is_empty() || !rows.is_empty() {
                rows.push((*number, row));
            }
        }
    }
    rows.truncate(rows.iter().rposition(|(_, row)| !row.is_empty()).map_or(0, |last| last + 1));
    let starts = rows.iter().filter_map(|(_, row)| row.chars().position(|s| !is_floor(s)));
    let margin = starts.min().unwrap_or(0);
    let width = rows.iter().map(|(_, row)| row.chars().count()).max().unwrap_or(0) - margin;
    if width * rows.len() > MAX_SQUARES {
        return Err(Fault::too_large(rows[MAX_SQUARES / width].0));
    }
    let squares = rows.iter().map(|(_, row)| row.chars().skip(margin).filter_map(square));
    let level = squares::level(width, squares, false);
    Ok((level, rows.iter().map(|&(number, _)| number).collect()))
}

fn is_floor(symbol: char) -> bool {
    square(symbol) == Some((Tile::Floor, Piece::None))
}

/// Each line with its run lengths expanded. What remains is squares and bars.
fn spell_out(board: &Board, indent: usize) -> Result<Vec<(usize, Cow<'_, str>)>, Fault> {
    let mut room = MAX_TEXT;
    let mut lines = Vec::with_capacity(board.line_count());
    for (number, line) in board.lines() {
        let line = line.get(indent..).unwrap_or_default();
        let is_code = |symbol| !board.literal && line::is_code(symbol);
        let is_known = |symbol| square(symbol).is_some() || is_code(symbol) || symbol == '…';
        if let Some((index, stray)) = line.chars().enumerate().find(|&(_, s)| !is_known(s)) {
            return Err(not_a_square(number, indent + index + 1, stray));
        }
        let mut plain = runs::expand(line, room).map_err(|error| match error {
            RunError::TooLong => Fault::too_large(number),
            _ => Fault::at(number, format!("the row has {error}")),
        })?;
        room -= plain.len();
        // A word processor turns three goals into an ellipsis.
        if !plain.is_ascii() {
            plain = plain.replace('…', "...").into();
        }
        lines.push((number, plain));
    }
    Ok(lines)
}

/// The tabs and spaces that start every line alike, and so shift no row.
fn shared_indent(board: &Board) -> &str {
    let mut lines = board.lines().map(|(_, line)| line).filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    let indent = first.len() - first.trim_start_matches([' ', '\t']).len();
    let shared = lines.fold(indent, |shared, line| {
        first.bytes().zip(line.bytes()).take(shared).take_while(|(a, b)| a == b).count()
    });
    &first[..shared]
}

/// The length of an indent up to its last tab.
fn tabs(indent: &str) -> usize {
    indent.rfind('\t').map_or(0, |tab| tab + 1)
}

fn not_a_square(line: usize, column: usize, symbol: char) -> Fault {
    let cause = match symbol {
        '\t' => format!("a tab at column {column} has no fixed width; write floor as spaces or -"),
        _ => format!("{symbol:?} at column {column} is not one of the squares # @ + $ * . - _"),
    };
    Fault::at(line, cause)
}
