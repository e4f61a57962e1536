//! A level from its squares, in whichever legend they were written.

use crate::level::{Grid, Level, Tile};

/// What stands on a square.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    None,
    Box,
    Player,
}

/// The level with these rows. One that is shorter than `width` ends in bare floor.
pub fn level(
    width: usize,
    rows: impl ExactSizeIterator<Item = impl Iterator<Item = (Tile, Piece)>>,
    course_map: bool,
) -> Level {
    let mut tiles = Grid::new(width, rows.len(), Tile::Floor);
    let (mut boxes, mut players) = (Vec::new(), Vec::new());
    for (row, squares) in rows.enumerate() {
        for (column, (tile, piece)) in squares.enumerate() {
            tiles[(column, row)] = tile;
            match piece {
                Piece::None => {}
                Piece::Box => boxes.push((column, row)),
                Piece::Player => players.push((column, row)),
            }
        }
    }
    Level::from_parts(tiles, boxes, players, None, course_map)
}
