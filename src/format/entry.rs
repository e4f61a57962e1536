//! One level of a file, with all that the file says about it.

use std::ops::Range;

use super::board::{self, Board};
use super::error::{Fault, ReadError};
use super::line::Margin;
use crate::level::{About, Level};
use crate::route::{Route, verify};

/// A solution or saved game, as a file holds it. Nothing says that it is legal: give
/// [`moves`](Self::moves) to [`verify`](crate::verify) or [`Route::parse`](crate::Route::parse).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredRoute {
    /// The line above it, such as `Solution 230/97`.
    pub title: Option<String>,
    /// The moves, with their lines joined and their run lengths as written. A list, words or arrows
    /// are given in LURD.
    pub moves: String,
    /// The text below it.
    pub notes: String,
    /// The line on which the moves begin, if they come from a file.
    pub line: Option<usize>,
    /// The lines of its title and its moves.
    pub(super) lines: Range<usize>,
}

impl StoredRoute {
    /// A route to add to an [`Entry`] before it is written.
    pub fn new(title: Option<&str>, moves: impl Into<String>) -> Self {
        let title = title.map(str::to_owned);
        Self { title, moves: moves.into(), notes: String::new(), line: None, lines: 0..0 }
    }

    /// Whether it is a reverse-mode game, which pulls boxes off their goals.
    pub fn is_reverse(&self) -> bool {
        self.moves.trim_start_matches([' ', '*']).starts_with('[')
    }
}

/// A level at its place in a file. A faulty level keeps its place, and its text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Its position in the file, counted from 1.
    pub position: usize,
    /// The title that the file gives it.
    pub title: Option<String>,
    /// Its author, or else the collection's.
    pub author: Option<String>,
    /// The level, or what is wrong with it.
    pub level: Result<Level, ReadError>,
    /// The solutions and saved games stored with it, in file order.
    pub routes: Vec<StoredRoute>,
    /// What was read but looks like a mistake. Each names the file and the place.
    pub warnings: Vec<String>,
    /// The board and the notes of a faulty level, so that writing it loses nothing.
    pub(super) faulty: Option<Box<(Board, String)>>,
    pub(super) omitted: Option<Omitted>,
    pub(super) end: End,
}

/// Where a level's text ends in an XSB or SOK file, which is where a new route goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct End {
    /// The first line of the next level. `None` after the last.
    pub next_line: Option<usize>,
    /// How many blank lines follow each line of the level, and so mean nothing.
    pub spacing: usize,
    /// Its last text could be taken for the title of a board below it.
    pub has_text: bool,
}

/// Text of a file that its reader does not keep, so that a writer can report the loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Omitted {
    /// A comment beside a row, or in XML.
    Comment,
    /// Whatever lies past a size limit, or past a break in the XML.
    Rest,
}

impl Entry {
    fn bare(position: usize, level: Result<Level, ReadError>) -> Self {
        let About { title, author, .. } =
            level.as_ref().map(|it| it.about.clone()).unwrap_or_default();
        let (routes, warnings, end) = Default::default();
        let omitted = level.is_err().then_some(Omitted::Rest);
        Self { position, title, author, level, routes, warnings, faulty: None, omitted, end }
    }

    /// The level's notes, also if it is faulty.
    pub(super) fn notes(&self) -> &str {
        match &self.level {
            Ok(level) => level.notes(),
            Err(_) => self.faulty.as_ref().map_or("", |faulty| &faulty.1),
        }
    }

    /// Its stored routes that solve it, one at a time. Those of more than `most_moves` are passed
    /// over without being spelled out.
    pub fn solutions(&self, most_moves: usize) -> impl Iterator<Item = Route> {
        self.routes.iter().filter_map(move |stored| {
            Route::count_moves(&stored.moves).ok().filter(|&moves| moves <= most_moves)?;
            let verdict = verify(self.level.as_ref().ok()?, &stored.moves).ok()?;
            verdict.is_solved().then_some(verdict.route)
        })
    }
}

impl From<Level> for Entry {
    /// The level as the first of a file, with no routes.
    fn from(level: Level) -> Self {
        Self::bare(1, Ok(level))
    }
}

impl From<ReadError> for Entry {
    /// A faulty level of which nothing could be read.
    fn from(fault: ReadError) -> Self {
        Self::bare(fault.position().unwrap_or(1), Err(fault))
    }
}

/// What a file says about one level, before the board is validated.
#[derive(Default)]
pub(super) struct Draft {
    pub board: Board,
    pub about: About,
    pub routes: Vec<StoredRoute>,
    /// What the reader already found wrong with it.
    pub fault: Option<Fault>,
    pub warnings: Vec<Fault>,
    pub omitted: Option<Omitted>,
    pub end: End,
}

impl Draft {
    pub fn into_entry(self, file: &str, position: usize) -> Entry {
        let Self { board, about, routes, fault, mut warnings, omitted, end } = self;
        let omitted = board.is_too_large().then_some(Omitted::Rest).or(omitted);
        let (title, author) = (about.title.clone(), about.author.clone());
        let (level, faulty) = match fault.map_or_else(|| board::read(&board, &mut warnings), Err) {
            Ok(mut level) => {
                level.about = about;
                (Ok(level), None)
            }
            Err(fault) => {
                warnings.clear();
                (Err(fault.within(file, Some(position))), Some(Box::new((board, about.notes))))
            }
        };
        let placed = |warning: Fault| warning.within(file, Some(position)).to_string();
        let warnings = warnings.into_iter().map(placed).collect();
        Entry { position, title, author, level, routes, warnings, faulty, omitted, end }
    }
}

/// What a first pass over a file learns.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Survey {
    pub levels: usize,
    pub is_slc: bool,
    /// The first board is a course map.
    pub opens_with_map: bool,
    pub margin: Margin,
    /// A board between `Comment:` and `Comment-End:` is a note.
    pub has_comment_blocks: bool,
    /// An upper estimate of the memory that the largest entry takes to read.
    pub memory: usize,
    /// The bytes of the longest line that is no row.
    pub longest_text: usize,
    /// `Title:` lines come above their boards, and not below as SOK has them.
    pub titles_above: bool,
}
