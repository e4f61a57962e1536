//! The text around the boards of an XSB or SOK file: titles, notes and stored routes.

pub mod gap;
mod heading;
mod lines;
mod scan;
pub mod stored;
mod survey;

use gap::{Gap, title_in};
use heading::{Context, Start, is_comment};
use lines::Lines;
use scan::{Found, Scanner};
pub use survey::survey;

use super::decode::Text;
use super::entry::{Draft, End, Omitted, StoredRoute, Survey};
use super::error::Fault;
use super::line::value_of;
use crate::level::About;

/// The part of a gap that belongs to the board below it.
#[derive(Default)]
struct Heading {
    title_line: Option<String>,
    about: About,
}

/// Reads a text file's levels in order. It holds two boards and the text between them.
pub struct Reader {
    scanner: Scanner,
    titles_above: bool,
    next: Option<(Found, Heading)>,
    pub about: About,
}

impl Reader {
    pub fn new(text: Text, survey: &Survey) -> Result<Self, Fault> {
        let scanner = Scanner::new(Lines::new(text, survey));
        let titles_above = survey.titles_above;
        let mut reader = Self { scanner, titles_above, next: None, about: About::default() };
        let (gap, end) = reader.read_gap(None)?;
        gap.describe(0..end, &["collection", "title"], &mut reader.about);
        Ok(reader)
    }

    pub fn next(&mut self) -> Result<Option<Draft>, Fault> {
        let Some((found, heading)) = self.next.take() else { return Ok(None) };
        let (gap, end) = self.read_gap(Some((&found, &heading)))?;
        let Heading { title_line, mut about } = heading;
        let (routes, first_route) = stored::routes(&gap, end);
        gap.describe(0..first_route, &["title"], &mut about);
        if about.title.is_none() && title_line.is_none() {
            let late = gap.find_key(first_route..end, "title");
            let late = late.and_then(|index| value_of(gap.line(index), "title"));
            about.title = late.filter(|title| !title.is_empty()).map(str::to_owned);
        }
        match (title_line, &about.title) {
            (Some(line), None) => about.title = title_in(&line).map(str::to_owned),
            // `Title:` outranks the title line, which is kept as a note.
            (Some(line), Some(title)) if title_in(&line) != Some(title) => {
                about.notes = format!("{line}\n{}", about.notes).trim_end().to_owned();
            }
            // Some collections put each title just below its board.
            (None, None) if first_route == 1 && !gap.is_apart(0) => {
                if let Some(title) = title_in(gap.line(0)).filter(|_| is_comment(gap.line(0))) {
                    (about.title, about.notes) = (Some(title.to_owned()), String::new());
                }
            }
            _ => {}
        }
        let has_comment = self.scanner.take_dropped_comment() || found.board.has_comment;
        let omitted = has_comment.then_some(Omitted::Comment);
        let is_bare = |route: &StoredRoute| route.title.is_some() && route.notes.is_empty();
        let end = End {
            next_line: if end < gap.len() { Some(gap.number(end)) } else { gap.below },
            spacing: gap.spacing,
            has_text: first_route > 0
                || !routes.iter().all(is_bare)
                || end > 0 && !stored::starts_route(gap.line(end - 1)),
        };
        Ok(Some(Draft { board: found.board, about, routes, omitted, end, ..Draft::default() }))
    }

    /// Reads on to the next board. Returns the gap, and how many of its lines are not that board's.
    fn read_gap(&mut self, above: Option<(&Found, &Heading)>) -> Result<(Gap, usize), Fault> {
        let mut gap = Gap::default();
        let below = self.scanner.next_board(&mut gap)?;
        gap.above = above.map(|(found, _)| found.board.last_line());
        gap.below = below.as_ref().map(|found| found.board.first_line());
        gap.spacing = above.map(|(found, _)| found).or(below.as_ref()).map_or(0, |f| f.spacing);
        let mut end = gap.len();
        self.next = below.map(|found| {
            let mut heading = Heading::default();
            let context = Context {
                titles_above: self.titles_above,
                titled: above.is_some_and(|(_, heading)| heading.title_line.is_some()),
                below_map: above.is_some_and(|(found, _)| found.board.is_course_map()),
            };
            (end, heading.title_line) = match heading::start(&gap, context) {
                Some(Start::Title(index)) => (index, Some(gap.line(index).trim().to_owned())),
                Some(Start::Notes(index)) => (index, None),
                None => (gap.len(), None),
            };
            let notes = end + usize::from(heading.title_line.is_some());
            gap.describe(notes..gap.len(), &["title"], &mut heading.about);
            (found, heading)
        });
        Ok((gap, end))
    }
}
