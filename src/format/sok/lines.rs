//! A text file's lines, one at a time, each with what it looks like.

use std::collections::VecDeque;
use std::io;

use crate::format::board::MAX_TEXT;
use crate::format::decode::Text;
use crate::format::entry::Survey;
use crate::format::line::{self, CommentMark, Kind, Margin};
use crate::level::prefix;

/// How many bytes ahead the end of a block of comments is looked for.
const LONGEST_COMMENT: usize = 64 << 10;

#[derive(Default)]
pub struct Line {
    pub number: usize,
    pub text: String,
    /// Its bytes, even if `text` is only its start.
    pub length: usize,
}

pub struct Lines {
    text: Text,
    margin: Margin,
    has_comment_blocks: bool,
    /// The most bytes that are held of one line, and the most that have been.
    keep: usize,
    pub longest: usize,
    pub now: Line,
    /// What `now` is. `None` past the end.
    pub kind: Option<Kind>,
    /// The lines that were read in search of a comment's end, and the last such end.
    ahead: VecDeque<Line>,
    comment_end: usize,
}

impl Lines {
    /// Lines up to the survey's longest text are held whole. Of a longer line it holds only enough to
    /// tell that it is too long for a row.
    pub fn new(text: Text, survey: &Survey) -> Self {
        let Survey { margin, has_comment_blocks, longest_text, .. } = *survey;
        let (keep, kind) = (longest_text.max(MAX_TEXT + 1), Some(Kind::Blank));
        let (now, ahead) = Default::default();
        Self {
            text,
            margin,
            has_comment_blocks,
            keep,
            longest: 0,
            now,
            kind,
            ahead,
            comment_end: 0,
        }
    }

    pub fn advance(&mut self) -> io::Result<()> {
        let buffer = std::mem::take(&mut self.now.text);
        let next = self.ahead.pop_front().map_or_else(|| self.read(buffer), |it| Ok(Some(it)))?;
        self.kind = next.as_ref().map(|next| match line::classify(&next.text) {
            kind if kind == Kind::Blank || next.number > self.comment_end => kind,
            _ => Kind::Text,
        });
        self.now = next.unwrap_or_default();
        if self.has_comment_blocks && line::comment_mark(&self.now.text) == Some(CommentMark::Start)
        {
            self.find_comment_end()?;
        }
        Ok(())
    }

    pub fn skip_blanks(&mut self) -> io::Result<()> {
        while self.kind == Some(Kind::Blank) {
            self.advance()?;
        }
        Ok(())
    }

    /// The line as a row, without a comment beside it.
    pub fn row(&self) -> &str {
        line::without_comment(prefix(&self.now.text, MAX_TEXT + 1))
    }

    /// Many files have a `Comment:` of one line, so it begins a block only if the next mark ends it.
    fn find_comment_end(&mut self) -> io::Result<()> {
        let (mut held, mut mark) = (0, None);
        while mark.is_none()
            && held < LONGEST_COMMENT
            && let Some(line) = self.read(String::new())?
        {
            (held, mark) = (held + line.length + size_of::<Line>(), line::comment_mark(&line.text));
            if mark == Some(CommentMark::End) {
                self.comment_end = line.number;
            }
            self.ahead.push_back(line);
        }
        Ok(())
    }

    fn read(&mut self, mut text: String) -> io::Result<Option<Line>> {
        let number = self.text.line();
        let length = self.text.next_line(&mut text, self.keep)?;
        self.longest = self.longest.max(text.len());
        text.drain(..self.margin.width(&text));
        Ok(length.map(|length| Line { number, text, length }))
    }
}
