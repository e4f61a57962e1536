//! Which lines between two boards belong to the one below.

use super::gap::{Gap, is_separator, title_in};
use super::stored;
use crate::format::line::is_ornament;

/// Where the text of the board below a gap begins.
#[derive(Clone, Copy)]
pub enum Start {
    /// At this line of the gap, which is its title.
    Title(usize),
    /// At this line, in a paragraph with a note `Title:`.
    Notes(usize),
}

/// What the file has shown before the gap.
#[derive(Clone, Copy)]
pub struct Context {
    /// `Title:` lines come above their boards.
    pub titles_above: bool,
    /// The board above the gap has a title line.
    pub titled: bool,
    /// That board is a course map.
    pub below_map: bool,
}

/// The last paragraph of a gap, without the ornament that may lie around a title.
struct Paragraph<'a> {
    gap: &'a Gap,
    first: usize,
    last: usize,
    /// A blank line or a rule comes before it.
    is_apart: bool,
    touches_board: bool,
    /// It names the collection.
    is_header: bool,
}

/// `None` if all of the gap belongs to what is above it.
pub fn start(gap: &Gap, context: Context) -> Option<Start> {
    let last = (0..gap.len()).rfind(|&index| !is_ornament(gap.line(index)))?;
    let top = gap.paragraph_start(last);
    // Words with ornament on both sides are a banner, and no title.
    let is_text = |&index: &usize| last + 1 < gap.len() || !is_ornament(gap.line(index));
    let first = (top..last).find(is_text).unwrap_or(last);
    let paragraph = Paragraph {
        gap,
        first,
        last,
        is_apart: gap.is_apart(top) || first > top,
        touches_board: !gap.is_apart(gap.len()),
        is_header: gap.find_key(top..gap.len(), "collection").is_some(),
    };
    paragraph.title_note(context).map(Start::Notes).or_else(|| {
        let is_answer = context.below_map && !context.titled && is_answer(gap.line(last).trim());
        let title = if first == last { paragraph.lone_title(context) } else { paragraph.title() };
        title.filter(|_| !is_answer).map(Start::Title)
    })
}

impl Paragraph<'_> {
    fn as_title(&self, index: usize) -> Option<usize> {
        title_in(self.gap.line(index)).map(|_| index)
    }

    fn is_number(&self, index: usize) -> bool {
        title_in(self.gap.line(index)).is_some_and(is_numbering)
    }

    /// Where the notes begin, if a `Title:` among them is that of the board below.
    fn title_note(&self, context: Context) -> Option<usize> {
        let gap = self.gap;
        let key = gap.find_key(0..gap.len(), "title")?;
        let top = gap.paragraph_start(key);
        let stands_alone = gap.is_apart(top) && !self.is_header;
        let names_file = key < self.first && gap.find_key(0..self.first, "collection").is_some();
        let heads_board =
            key >= self.first && stands_alone && self.touches_board && gap.above.is_some();
        (context.titles_above && !names_file || heads_board).then_some(if stands_alone {
            top
        } else {
            key
        })
    }

    /// A line by itself is a title, unless it is a comment on the board above, or its route.
    fn lone_title(&self, Context { titled, .. }: Context) -> Option<usize> {
        let Self { gap, last, touches_board, .. } = *self;
        let line = gap.line(last).trim();
        let could_be_above = !titled && !touches_board;
        let is_remark = could_be_above && !self.is_apart && is_comment(line);
        // `Dull` and `3D` are titles where titles are, unless a route is announced.
        let announced = last > 0 && stored::is_route_title(gap.line(last - 1));
        let is_route = gap.above.is_some()
            && stored::starts_route(line)
            && (announced || line.len() > 8 || !gap.is_apart(last) || could_be_above);
        self.as_title(last).filter(|_| !is_remark && !is_route)
    }

    /// The title among several lines.
    fn title(&self) -> Option<usize> {
        let Self { gap, first, last, is_apart, touches_board, .. } = *self;
        let has_route = (first..=last).any(|index| stored::starts_route(gap.line(index)));
        // A number ends a longer text as a title, and so does a line between a rule and the board.
        let follows_rule = is_ornament(gap.line(last - 1).trim_start_matches(';'));
        let closing = self.as_title(last).filter(|_| {
            touches_board && follows_rule || self.is_number(last) && (touches_board || is_apart)
        });
        // A short paragraph opens with the title: `; 44`, then `'A name'` or `Author: ...`.
        let is_short = is_apart && !self.is_header && last - first < 4;
        let opens_file = first == 0 && gap.above.is_none();
        let has_title = touches_board || (is_comment(gap.line(first)) && !opens_file);
        if is_short && has_title && !has_route && !is_separator(gap.line(last)) {
            // Above the first board, the upper comments are the collection's.
            let is_head = gap.above.is_none() && (first..=last).all(|it| is_comment(gap.line(it)));
            if is_head && !self.is_number(first) {
                return (first..=last).rev().find_map(|index| self.as_title(index));
            }
            return self
                .as_title(first)
                .filter(|_| !(follows_rule && self.is_number(last)))
                .or(closing);
        }
        // With no blank lines to go by, a comment that touches the board is still its title.
        let comment = self.as_title(last).filter(|_| touches_board && is_comment(gap.line(last)));
        comment.or(closing.filter(|_| !has_route))
    }
}

/// Whether the line is what a solver prints for a course map.
fn is_answer(line: &str) -> bool {
    line.trim_end_matches(['!', '.']).eq_ignore_ascii_case("no solution")
        || !line.is_empty() && line.bytes().all(|sign| b"UDLR".contains(&sign))
}

/// Whether the title is `12`, `#12` or `Level 12`.
fn is_numbering(title: &str) -> bool {
    let word = title.trim_end_matches(|sign: char| sign.is_ascii_digit());
    let is_word = |known: &&str| word.trim_end_matches([' ', '#']).eq_ignore_ascii_case(known);
    word.len() < title.len() && ["", "level", "map", "maze", "puzzle"].iter().any(is_word)
}

pub fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(';')
}
