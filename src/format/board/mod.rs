//! Making a level of a board's rows.

mod course;
mod lines;
mod squares;
mod xsb;

pub use lines::{Board, MAX_TEXT, Size};
pub use xsb::is_whole;

use super::error::Fault;
use crate::level::Level;

/// The one place where a board becomes a level.
pub fn read(board: &Board, warnings: &mut Vec<Fault>) -> Result<Level, Fault> {
    if let Some(line) = board.overflow {
        return Err(Fault::too_large(line));
    }
    if let Some(line) = board.blank_inside {
        warnings.push(Fault::at(line, "a blank line inside the board is ignored"));
    }
    if board.is_course_map() { course::read(board, warnings) } else { xsb::read(board) }
}
