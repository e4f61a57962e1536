//! A board as a file spells it, before it is validated.

use crate::level::{MAX_SIDE, MAX_SQUARES, prefix};
use crate::route::runs;

/// No board within the size limit takes more text than this.
pub const MAX_TEXT: usize = MAX_SQUARES + (1 << 20);

/// A course map's first line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub line: usize,
    pub columns: usize,
    pub rows: usize,
}

/// The lines of one board. It stops growing at the size limit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Board {
    text: String,
    /// The number in the file of each line of `text`.
    numbers: Vec<usize>,
    /// The line at which it passed the size limit.
    pub overflow: Option<usize>,
    last_line: usize,
    pub size: Option<Size>,
    /// Each line is one row of XSB, with no run lengths or bars.
    pub literal: bool,
    /// A blank line that was taken to lie inside the board.
    pub blank_inside: Option<usize>,
    /// A comment was cut off one of its lines.
    pub has_comment: bool,
}

impl Board {
    pub fn push(&mut self, number: usize, line: &str) {
        self.last_line = number;
        if self.overflow.is_some() {
            return;
        }
        let fits = self.text.len() + line.len() <= MAX_TEXT && self.numbers.len() <= MAX_SIDE;
        if !fits {
            self.overflow = Some(number);
        }
        self.text.push_str(if fits { line } else { prefix(line, MAX_SIDE + 1) });
        self.text.push('\n');
        self.numbers.push(number);
    }

    pub fn append(&mut self, below: &Self) {
        below.lines().for_each(|(number, line)| self.push(number, line));
        self.overflow = self.overflow.or(below.overflow);
        self.last_line = below.last_line;
        self.has_comment |= below.has_comment;
    }

    /// Each line, with its number in the file.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> + Clone {
        self.numbers.iter().copied().zip(self.text.split('\n'))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line_count(&self) -> usize {
        self.numbers.len()
    }

    pub fn first_line(&self) -> usize {
        self.size.map(|size| size.line).or(self.numbers.first().copied()).unwrap_or_default()
    }

    pub fn last_line(&self) -> usize {
        self.last_line
    }

    pub fn is_too_large(&self) -> bool {
        self.overflow.is_some()
    }

    /// Whether its pieces are XSB's or SOK's. `B` and `.` tell nothing: both formats have them.
    pub fn has_xsb_pieces(&self) -> bool {
        self.text.bytes().any(|byte| matches!(byte, b'@' | b'$' | b'*' | b'+' | b'p' | b'P'))
    }

    pub fn has_course_pieces(&self) -> bool {
        self.text.bytes().any(|byte| matches!(byte.to_ascii_uppercase(), b'S' | b'T' | b'R'))
    }

    pub fn is_course_map(&self) -> bool {
        self.size.is_some() || !self.literal && self.has_course_pieces() && !self.has_xsb_pieces()
    }

    /// An upper estimate of the memory that reading it takes.
    pub fn memory(&self) -> usize {
        let (mut squares, mut widest, mut rows) = (0, 0, 0);
        for (_, line) in self.lines() {
            let coded = runs::is_coded(line);
            let length =
                if coded { runs::measure(line, MAX_TEXT).unwrap_or(0) } else { line.len() };
            squares += length;
            if line.contains('|') && squares <= MAX_TEXT {
                // Each of its rows is padded to the widest, so the length says too little.
                for row in runs::expand(line, MAX_TEXT).unwrap_or_default().split('|') {
                    (widest, rows) = (widest.max(row.len()), rows + 1);
                }
            } else {
                (widest, rows) = (widest.max(length), rows + 1);
            }
        }
        let area = widest.saturating_mul(rows).min(MAX_SQUARES);
        let is_box = |byte: &u8| b"$*bBrR".contains(byte);
        let boxes = self.text.bytes().filter(is_box).count();
        let repeats = squares.min(MAX_TEXT).div_ceil(self.text.len().max(1));
        2 * self.text.len() + 4 * area + 32 * (boxes * repeats).min(area)
    }
}
