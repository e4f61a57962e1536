//! Cutting a text file into boards and the text between them.

use std::io;

use super::lines::Lines;
use crate::format::board::{self, Board, Size};
use crate::format::line::{self, Kind, is_rule};
use crate::route::runs;

/// A run of rows with no blank line in it: a board, a part of one, or mere ornament.
#[derive(Default)]
struct Block {
    board: Board,
    has_wall: bool,
    has_player: bool,
    has_box: bool,
    has_goal: bool,
    /// Its player is a course map's.
    has_start: bool,
}

impl Block {
    fn push(&mut self, number: usize, row: &str, kind: Kind) {
        self.board.push(number, row);
        self.has_wall |= matches!(kind, Kind::Row | Kind::Damaged);
        // Letters in a line that is not all squares are more likely words than pieces.
        let letters = kind == Kind::Row && row.len() > 2;
        for byte in row.bytes() {
            match byte {
                b'@' | b'+' => self.has_player = true,
                b'$' => self.has_box = true,
                b'p' | b'P' if letters => self.has_player = true,
                b's' | b'S' if letters => (self.has_player, self.has_start) = (true, true),
                b'b' | b'B' if letters => self.has_box = true,
                b'.' | b'*' if kind == Kind::Row => self.has_goal = true,
                _ => {}
            }
        }
    }

    fn append(&mut self, below: &Self) {
        self.board.append(&below.board);
        self.has_wall |= below.has_wall;
        self.has_player |= below.has_player;
        self.has_box |= below.has_box;
        self.has_goal |= below.has_goal;
        self.has_start |= below.has_start;
    }

    /// Whether it was meant as a level, sound or not, and so takes a position.
    fn is_level(&self) -> bool {
        let (text, lines) = (self.board.text(), self.board.line_count());
        let is_coded = text.contains(['|', '(']) && text.contains(|s: char| s.is_ascii_digit());
        let has_piece = self.has_player || self.has_box;
        let is_board = match lines {
            1 if is_coded => has_piece || self.has_goal || text.contains('|'),
            1 => has_piece && text.matches(['#', 'W']).count() > 1,
            _ => has_piece || (self.has_goal && lines > 2),
        };
        let closed_by_boxes = self.has_player && lines > 2 && text.contains('*');
        (self.has_wall && (is_board || self.board.is_too_large())) || closed_by_boxes
    }

    fn is_one_row(&self) -> bool {
        self.board.line_count() == 1
            && !self.board.text().trim_end().trim_end_matches('|').contains('|')
    }
}

/// Where the text between boards goes: each line that is not blank, with its number.
pub trait Sink {
    /// `length` is the line's, even if `text` is only its start.
    fn push(&mut self, number: usize, text: &str, length: usize);
}

/// A board, and how many blank lines followed each of its rows.
pub struct Found {
    pub board: Board,
    pub spacing: usize,
}

/// Reads boards one at a time. It holds at most two.
pub struct Scanner {
    pub lines: Lines,
    /// A block that was read to see if it continues the board before it, and does not.
    ahead: Option<Block>,
    /// Nothing but course maps has come so far.
    only_maps: bool,
    /// A comment was cut off a line of ornament.
    dropped_comment: bool,
}

impl Scanner {
    pub fn new(lines: Lines) -> Self {
        Self { lines, ahead: None, only_maps: true, dropped_comment: false }
    }

    /// Whether, since the last call, a comment between boards has not reached the sink.
    pub fn take_dropped_comment(&mut self) -> bool {
        std::mem::take(&mut self.dropped_comment)
    }

    /// The next board. The text before it goes to `sink`.
    pub fn next_board(&mut self, sink: &mut impl Sink) -> io::Result<Option<Found>> {
        loop {
            let block = match (self.ahead.take(), self.lines.kind) {
                (Some(block), _) => block,
                (None, None) => return Ok(None),
                (None, Some(Kind::Row | Kind::Loose | Kind::Damaged)) => self.block()?,
                (None, Some(Kind::Size(columns, rows))) => {
                    let (size, text) = (
                        Size { line: self.lines.now.number, columns, rows },
                        self.lines.now.text.clone(),
                    );
                    let mut block = self.course_rows(size)?;
                    let board = &mut block.board;
                    let is_cut_short = self.only_maps && self.lines.kind.is_none();
                    let is_map = board.has_course_pieces() || !board.has_xsb_pieces();
                    if is_map && (board.line_count() > 0 || is_cut_short) {
                        board.size = Some(size);
                        board.has_comment |= line::without_comment(&text) != text.trim_end();
                        return Ok(Some(Found { board: block.board, spacing: 0 }));
                    }
                    sink.push(size.line, text.trim_end(), text.len());
                    block
                }
                (None, Some(kind)) => {
                    if kind != Kind::Blank {
                        self.only_maps = false;
                        sink.push(
                            self.lines.now.number,
                            self.lines.now.text.trim_end(),
                            self.lines.now.length,
                        );
                    }
                    self.lines.advance()?;
                    continue;
                }
            };
            self.only_maps = false;
            let (block, spacing) = self.join_across_blanks(block)?;
            if block.is_level() {
                return Ok(Some(Found { board: block.board, spacing }));
            }
            self.dropped_comment |= block.board.has_comment || block.board.is_too_large();
            block.board.lines().for_each(|(number, text)| sink.push(number, text, text.len()));
        }
    }

    fn block(&mut self) -> io::Result<Block> {
        let mut block = Block::default();
        let mut last_width = 0;
        while let Some(kind) = self.lines.kind {
            let row = self.lines.row();
            match kind {
                // A course map has no square `-`, `_` or `*`.
                Kind::Loose if block.has_start && !row.contains(['$', '@']) => {
                    self.lines.kind = Some(Kind::Text);
                    break;
                }
                Kind::Loose if block.has_player && is_rule(row) => break,
                Kind::Row | Kind::Loose | Kind::Doubtful | Kind::Damaged => {}
                Kind::Text if line::is_mistyped_row(row, last_width) => {}
                _ => break,
            }
            block.push(self.lines.now.number, row, kind);
            block.board.has_comment |= row.len() < self.lines.now.text.trim_end().len();
            last_width = row.len();
            self.lines.advance()?;
        }
        Ok(block)
    }

    /// Adds to `block` the blocks below it that blank lines, or a rule, have cut off from it.
    fn join_across_blanks(&mut self, mut block: Block) -> io::Result<(Block, usize)> {
        let mut spacing = None;
        let mut row_by_row = block.is_one_row();
        while matches!(self.lines.kind, Some(Kind::Blank | Kind::Loose))
            && block.board.line_count() > 0
        {
            self.lines.skip_blanks()?;
            if !matches!(self.lines.kind, Some(Kind::Row | Kind::Loose | Kind::Damaged)) {
                break;
            }
            let blanks = self.lines.now.number - block.board.last_line() - 1;
            let below = self.block()?;
            row_by_row &= below.is_one_row() && spacing.is_none_or(|spacing| spacing == blanks);
            let continues = !(block.has_player && below.has_player)
                && (row_by_row || blanks == 0 || is_cut(&block, &below));
            if !continues {
                self.ahead = Some(below);
                break;
            }
            if row_by_row {
                spacing = Some(blanks);
            } else if blanks > 0 {
                block.board.blank_inside.get_or_insert(block.board.last_line() + 1);
            }
            block.append(&below);
        }
        let double_spaced = block.board.line_count() > 2 && block.board.blank_inside.is_none();
        Ok((block, spacing.filter(|_| double_spaced).unwrap_or(0)))
    }

    /// The rows below a line of two numbers. Blank lines among them mean nothing.
    fn course_rows(&mut self, size: Size) -> io::Result<Block> {
        let mut block = Block::default();
        let mut expected = size.rows;
        let mut width = size.columns;
        self.lines.advance()?;
        loop {
            let after_blank = self.lines.kind == Some(Kind::Blank);
            // The two numbers were the title of an XSB board, which a blank line ends.
            if after_blank && block.has_player && !block.board.has_course_pieces() {
                return Ok(block);
            }
            self.lines.skip_blanks()?;
            let (Some(kind), row) = (self.lines.kind, self.lines.row()) else { return Ok(block) };
            let squares = row.chars().filter(|&s| line::is_course_square(s) || s == '…').count();
            let length = row.chars().filter(|symbol| !symbol.is_whitespace()).count();
            if block.board.line_count() == 0 && length == size.rows {
                (width, expected) = (size.rows, size.columns);
            }
            let is_row = if block.board.line_count() < expected {
                matches!(kind, Kind::Row | Kind::Damaged)
                    || (kind == Kind::Loose && block.board.has_xsb_pieces())
                    || (squares > 0 && squares == length)
                    || (length == width && squares * 2 > length)
            } else {
                let fits = squares == width && length == width && !line::is_moves(row);
                (kind == Kind::Row && !after_blank) || fits
            };
            if !is_row || length == 0 {
                return Ok(block);
            }
            block.push(self.lines.now.number, row, kind);
            block.board.has_comment |= row.len() < self.lines.now.text.trim_end().len();
            self.lines.advance()?;
        }
    }
}

/// Whether a stray blank line has cut one board in two: neither part stands alone, and they do not
/// meet wall to wall.
fn is_cut(above: &Block, below: &Block) -> bool {
    /// Checking takes time in step with the board, so this bounds the time that a file can take.
    const MAX_LINES: usize = 200;
    /// It also lays each part out, before the caller can know how much memory the file needs.
    const MAX_MEMORY: usize = 8 << 20;
    let is_solid = |row: Option<&str>| {
        row.is_some_and(|row| row.trim_matches([' ', '\t', '-', '_']).bytes().all(|s| s == b'#'))
    };
    let (top, bottom) = (&above.board, &below.board);
    let is_plain = |board: &Board| !runs::is_coded(board.text()) && board.memory() <= MAX_MEMORY;
    top.line_count() < MAX_LINES
        && !(is_solid(top.text().lines().next_back()) && is_solid(bottom.text().lines().next()))
        && [top, bottom].iter().all(|part| is_plain(part) && !board::is_whole(part))
}
