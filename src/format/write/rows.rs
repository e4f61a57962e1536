//! A level's rows in XSB's characters, as XSB, SOK and SLC hold them.

use crate::format::board::{self, Board};
use crate::format::entry::Entry;
use crate::format::line;
use crate::level::{Level, outline};

/// Whether only the grid's edge stops the player. These formats need a wall there.
pub fn is_open(level: &Level) -> bool {
    outline::gap(level, level.players()).is_some()
}

/// The rows of a level, or those of a faulty one as they were. `literal` rows are for SLC, which
/// has no run lengths.
pub fn of(entry: &Entry, literal: bool) -> Vec<String> {
    match (&entry.level, &entry.faulty) {
        (Ok(level), _) if is_open(level) => outline::walled(level).xsb_rows().collect(),
        (Ok(level), _) => level.xsb_rows().collect(),
        (Err(_), Some(faulty)) => of_faulty(&faulty.0, literal),
        (Err(_), None) => Vec::new(),
    }
}

/// The lines of a board that has a fault, so that it reads back as a faulty level.
fn of_faulty(board: &Board, literal: bool) -> Vec<String> {
    let size = board.size.map(|size| format!("{} {}", size.columns, size.rows));
    let lines = board.lines().map(|(_, line)| if line.is_empty() { "-" } else { line });
    let mut rows: Vec<_> = size.into_iter().chain(lines.map(str::to_owned)).collect();
    if literal {
        // The fault may have lain in the XML around the rows, or in the size that was cut off.
        let mut copy = Board::default();
        copy.literal = true;
        rows.iter().for_each(|row| copy.push(0, row));
        if board::read(&copy, &mut Vec::new()).is_ok() {
            rows.push("?".to_owned());
        }
    } else if board.literal {
        // A bar or a digit is a fault in SLC, and would be code in SOK.
        rows.iter_mut().for_each(|row| *row = row.replace(line::is_code, "?"));
    }
    rows
}
