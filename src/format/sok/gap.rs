//! The text between two boards.

use std::ops::Range;

use super::scan::Sink;
use crate::format::line::{self, value_of};
use crate::level::About;

/// It stands where a title would, so that the note above it is not taken for one. It has two lines,
/// since by SOK's rules any line that stands alone above a board is its title.
pub const SEPARATOR: &str = ":::\n:::";

/// Whether the line is of a separator. Release 0.1.0 wrote `::`.
pub fn is_separator(line: &str) -> bool {
    matches!(line, "::" | ":::")
}

/// Keys of notes that are never a title line.
const KEYS: &str = "title,author,authors,collection,comment,comment-end,comment_end,copyright,date,\
                    date created,date of last change,description,difficulty,email,e-mail,mail,url,\
                    homepage,time,solver,optimizer,optimality,moves,pushes,note,notes,solution";

/// The lines between two boards, but for the blank ones.
#[derive(Default)]
pub struct Gap {
    text: String,
    /// Each line's number, and where it ends in `text`.
    lines: Vec<(usize, usize)>,
    /// The last line of the board above, and the first of the board below.
    pub above: Option<usize>,
    pub below: Option<usize>,
    /// How many blank lines follow every line of this file, and so mean nothing.
    pub spacing: usize,
}

impl Sink for Gap {
    fn push(&mut self, number: usize, text: &str, _: usize) {
        self.text.push_str(text);
        self.lines.push((number, self.text.len()));
    }
}

impl Gap {
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn line(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.lines[before].1);
        &self.text[start..self.lines[index].1]
    }

    pub fn number(&self, index: usize) -> usize {
        self.lines[index].0
    }

    /// Whether a blank line comes before line `index`, or before the board below if that is `len`.
    pub fn is_apart(&self, index: usize) -> bool {
        let before = index.checked_sub(1).map(|before| self.lines[before].0).or(self.above);
        let number = self.lines.get(index).map(|line| line.0).or(self.below);
        before.zip(number).is_none_or(|(before, number)| number - before > self.spacing + 1)
    }

    pub fn paragraph_start(&self, index: usize) -> usize {
        (0..=index).rev().find(|&index| self.is_apart(index)).unwrap_or(0)
    }

    pub fn find_key(&self, mut lines: Range<usize>, key: &str) -> Option<usize> {
        lines.rfind(|&index| value_of(self.line(index), key).is_some())
    }

    pub fn add_note(&self, index: usize, notes: &mut String) {
        if is_separator(self.line(index)) {
            return;
        }
        if !notes.is_empty() {
            notes.push_str(if self.is_apart(index) { "\n\n" } else { "\n" });
        }
        notes.push_str(self.line(index));
    }

    /// Files each line as a title, an author or a note. The first of `title_keys` found is the title.
    pub fn describe(&self, lines: Range<usize>, title_keys: &[&str], about: &mut About) {
        let first = |key: &str| {
            lines.clone().find_map(|index| Some((index, value_of(self.line(index), key)?)))
        };
        let filled = |&(_, value): &(usize, &str)| !value.is_empty();
        let title = title_keys.iter().find_map(|key| first(key).filter(filled));
        let title = title.filter(|_| about.title.is_none());
        let author = first("author").filter(filled).filter(|_| about.author.is_none());
        for index in lines.clone() {
            match (title, author) {
                (Some((at, value)), _) if at == index => about.title = Some(value.to_owned()),
                (_, Some((at, value))) if at == index => about.author = Some(value.to_owned()),
                _ => self.add_note(index, &mut about.notes),
            }
        }
    }
}

fn has_key(line: &str) -> bool {
    let key = line::uncommented(line).split_once(':').map(|(key, _)| key.trim());
    key.is_some_and(|key| KEYS.split(',').any(|known| known.eq_ignore_ascii_case(key)))
}

/// The title that a line gives, if it could stand above a board or a route as one.
pub fn title_in(line: &str) -> Option<&str> {
    let title = line::uncommented(line);
    let title = title.strip_prefix("//").map_or(title, str::trim);
    let heading = title.trim_matches('#');
    let title = if heading.starts_with(' ') { heading.trim() } else { title };
    let has_words = title.chars().any(|symbol| symbol.is_alphanumeric() || !symbol.is_ascii());
    (has_words && !has_key(line) && !title.starts_with("::")).then_some(title)
}
