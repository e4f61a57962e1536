//! The course's maps: a line `columns rows`, then `#` `.` `S` `B` `T` `R`.

use super::lines::{Board, Size};
use super::squares::{self, Piece};
use crate::format::error::Fault;
use crate::format::line;
use crate::level::{Level, MAX_SIDE, MAX_SQUARES, Tile, outline};

fn square(symbol: char) -> Option<(Tile, Piece)> {
    Some(match symbol.to_ascii_uppercase() {
        '#' => (Tile::Wall, Piece::None),
        '.' | ' ' | '\u{a0}' => (Tile::Floor, Piece::None),
        'S' => (Tile::Floor, Piece::Player),
        'B' => (Tile::Floor, Piece::Box),
        'T' => (Tile::Goal, Piece::None),
        'R' => (Tile::Goal, Piece::Box),
        _ => return None,
    })
}

/// A level whose rows agree with its header. It may have any number of players.
pub fn read(board: &Board, warnings: &mut Vec<Fault>) -> Result<Level, Fault> {
    let rows = rows(board, warnings);
    let first_width = rows.first().map_or(0, |(_, row)| row.chars().count());
    let found = Size { line: board.first_line(), columns: first_width, rows: rows.len() };
    let mut size = board.size.unwrap_or(found);
    let is_even = rows.iter().all(|(_, row)| row.chars().count() == first_width);
    if is_even && size != found && (size.rows, size.columns) == (found.columns, found.rows) {
        let Size { columns, rows, .. } = found;
        let cause = format!("the header has rows before columns; read as \"{columns} {rows}\"");
        warnings.push(Fault::at(size.line, cause));
        size = found;
    }
    if size.columns.max(size.rows) > MAX_SIDE || size.columns * size.rows > MAX_SQUARES {
        return Err(Fault::too_large(size.line));
    }
    if size.columns * size.rows == 0 {
        return Err(Fault::at(size.line, "the header gives a size of 0"));
    }
    for (number, row) in &rows {
        check_row(*number, row, size.columns)?;
    }
    if size.rows != found.rows {
        let cause = format!("{} rows expected from the header, {} found", size.rows, found.rows);
        return Err(Fault::at(size.line, cause));
    }

    let squares = rows.iter().map(|(_, row)| row.chars().filter_map(square));
    let level = squares::level(size.columns, squares, true);
    if board.size.is_none() {
        // Only its walls can show that a map without a header is all there.
        let pieces = [level.players(), level.boxes()].concat();
        if let Some((column, row)) = outline::gap(&level, &pieces) {
            let open = Fault::open_wall(rows[row].0, column, row);
            let cause =
                format!("the line \"columns rows\" is missing, and there is an {}", open.cause);
            return Err(Fault { cause, ..open });
        }
        let Size { line, columns, rows } = size;
        warnings.push(Fault::at(line, format!("the header \"{columns} {rows}\" is missing")));
    }
    Ok(level)
}

/// Each row's line and squares. White space is no square, as a judge's `cin` reads a map, unless
/// the rows only come out even with it: then it was typed for floor.
fn rows(board: &Board, warnings: &mut Vec<Fault>) -> Vec<(usize, String)> {
    let typed = board.lines().map(|(number, line)| (number, line.trim().replace('…', "...")));
    let mut rows: Vec<_> = typed.skip_while(|(_, row)| line::is_rule(row)).collect();
    let Some(&(spaced, _)) = rows.iter().find(|(_, row)| row.contains(char::is_whitespace)) else {
        return rows;
    };
    let width = board.size.map_or_else(|| rows[0].1.chars().count(), |size| size.columns);
    let all_spaced = rows.iter().all(|(_, row)| row.contains(char::is_whitespace));
    if rows.iter().all(|(_, row)| row.chars().count() == width) && !all_spaced {
        warnings.push(Fault::at(spaced, "a space inside the map is read as floor (.)"));
    } else {
        rows.iter_mut().for_each(|(_, row)| row.retain(|symbol| !symbol.is_whitespace()));
    }
    rows
}

fn check_row(line: usize, row: &str, columns: usize) -> Result<(), Fault> {
    let stray = row.chars().enumerate().find(|&(_, symbol)| square(symbol).is_none());
    let cause = match (stray, row.chars().count()) {
        (Some((index, '\t')), _) => format!("a tab at column {} has no fixed width", index + 1),
        (Some((index, symbol)), _) => {
            format!("{symbol:?} at column {} is not one of the squares # . S B T R", index + 1)
        }
        (None, found) if found != columns => format!("{columns} columns expected, {found} found"),
        _ => return Ok(()),
    };
    Err(Fault::at(line, cause))
}
