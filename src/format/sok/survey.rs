//! A first pass over a text file.

use super::lines::Lines;
use super::scan::{Scanner, Sink};
use crate::format::decode::Text;
use crate::format::entry::Survey;
use crate::format::error::Fault;
use crate::format::line::{Margin, value_of};

/// Counts the levels, and learns how the file lays them out. `text` gives the file from its start.
/// Boards in comments count only where there are no others.
pub fn survey(text: impl Fn() -> Text, has_comment_blocks: bool) -> Result<Survey, Fault> {
    let blank = Survey { has_comment_blocks, ..Survey::default() };
    let (plain, has_quoted_board) = survey_with(text(), blank)?;
    let margin = match plain.levels {
        _ if has_quoted_board => Margin::Quotes,
        0 => Margin::Comments,
        _ => return Ok(plain),
    };
    Ok(survey_with(text(), Survey { margin, ..blank })?.0)
}

/// One pass, which holds no text. It also tells whether a board is quoted with `>`.
fn survey_with(text: Text, mut survey: Survey) -> Result<(Survey, bool), Fault> {
    #[derive(Default)]
    struct Tally {
        memory: usize,
        longest: usize,
        /// The first `Title:` line, and the last line.
        title: Option<usize>,
        last: usize,
    }
    impl Sink for Tally {
        fn push(&mut self, number: usize, text: &str, length: usize) {
            // The line as read, in the gap, in the entry, and the room that each leaves to grow.
            self.memory += 4 * length + 64;
            self.longest = self.longest.max(length);
            self.title = self.title.or(value_of(text, "title").map(|_| number));
            self.last = number;
        }
    }

    let mut scanner = Scanner::new(Lines::new(text, &survey));
    let mut has_quoted_board = false;
    let (mut title_first, mut title_between, mut title_below) = (false, false, false);
    let (mut header, mut board, mut board_end) = (0, 0, 0);
    loop {
        let mut gap = Tally::default();
        let found = scanner.next_board(&mut gap)?;
        survey.memory = survey.memory.max(header + board + gap.memory);
        survey.longest_text = survey.longest_text.max(gap.longest);
        let Some(found) = found else {
            survey.memory += scanner.lines.longest;
            survey.titles_above = title_first
                && !title_below
                && gap.title.is_none()
                && (title_between || survey.levels == 1);
            return Ok((survey, has_quoted_board));
        };
        if survey.levels == 0 {
            survey.opens_with_map = found.board.is_course_map();
            (title_first, header) = (gap.title.is_some(), gap.memory);
        } else {
            title_between |= gap.title.is_some();
            title_below |=
                gap.title == Some(board_end + 1) && gap.last + 1 < found.board.first_line();
        }
        (board, board_end) = (found.board.memory(), found.board.last_line());
        has_quoted_board |= found.board.lines().all(|(_, row)| Margin::Quotes.width(row) > 0)
            && found.board.line_count() > 1;
        survey.levels += 1;
    }
}
