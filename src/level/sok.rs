//! The text around the boards of an XSB or SOK file: titles, notes and stored routes.

use super::decode::Text;
use super::entry::{About, Draft, Omitted, Survey};
use super::error::Fault;
use super::gap::{Gap, NO_TITLE, title_in};
use super::line::value_of;
use super::scan::{Found, Scanner, Sink};
use super::stored;

/// Counts the levels, and learns how the file places its `Title:` lines, holding no text.
pub(super) fn survey(text: Text) -> Result<Survey, Fault> {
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

    let mut scanner = Scanner::new(text, 0);
    let mut survey = Survey::default();
    let (mut title_first, mut title_between, mut title_below) = (false, false, false);
    let (mut header, mut board, mut board_end) = (0, 0, 0);
    loop {
        let mut gap = Tally::default();
        let found = scanner.next_board(&mut gap)?;
        survey.memory = survey.memory.max(header + board + gap.memory);
        survey.longest_text = survey.longest_text.max(gap.longest);
        let Some(found) = found else {
            survey.memory += scanner.longest_line();
            survey.titles_above = title_first
                && !title_below
                && gap.title.is_none()
                && (title_between || survey.levels == 1);
            return Ok(survey);
        };
        if survey.levels == 0 {
            (title_first, header) = (gap.title.is_some(), gap.memory);
        } else {
            title_between |= gap.title.is_some();
            title_below |=
                gap.title == Some(board_end + 1) && gap.last + 1 < found.board.first_line();
        }
        (board, board_end) = (found.board.memory(), found.board.last_line());
        survey.levels += 1;
    }
}

/// The part of a gap that belongs to the board below it.
#[derive(Default)]
struct Heading {
    title_line: Option<String>,
    about: About,
}

/// Reads a text file's levels in order. It holds two boards and the text between them.
pub(super) struct Reader {
    scanner: Scanner,
    titles_above: bool,
    next: Option<(Found, Heading)>,
    pub about: About,
}

impl Reader {
    pub fn new(text: Text, survey: &Survey) -> Result<Self, Fault> {
        let scanner = Scanner::new(text, survey.longest_text);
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
            (None, None) if end == 1 && first_route == 1 && !gap.is_apart(0) => {
                if let Some(title) = title_in(gap.line(0)).filter(|_| is_comment(gap.line(0))) {
                    (about.title, about.notes) = (Some(title.to_owned()), String::new());
                }
            }
            _ => {}
        }
        let has_comment = self.scanner.take_dropped_comment() || found.board.has_comment;
        let omitted = has_comment.then_some(Omitted::Comment);
        Ok(Some(Draft { board: found.board, about, routes, omitted, ..Draft::default() }))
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
            let titled = above.is_some_and(|(_, heading)| heading.title_line.is_some());
            let start;
            (start, heading.title_line) = self.heading_start(&gap, titled);
            let rest = start + usize::from(heading.title_line.is_some());
            gap.describe(rest..gap.len(), &["title"], &mut heading.about);
            end = start;
            (found, heading)
        });
        Ok((gap, end))
    }

    /// Where the next board's text starts, and its title line if it starts with one. `titled` says
    /// whether the board above had a title line.
    fn heading_start(&self, gap: &Gap, titled: bool) -> (usize, Option<String>) {
        let none = (gap.len(), None);
        // A rule, a code fence or some ornament may lie between a title and its board.
        let is_rule =
            |line: &str| line != NO_TITLE && line.bytes().all(|s| b"=-~`_#* ".contains(&s));
        let Some(last) = (0..gap.len()).rfind(|&index| !is_rule(gap.line(index))) else {
            return none;
        };
        let start = gap.paragraph_start(last);
        let touches_below = !gap.is_apart(gap.len());
        let is_header = gap.find_key(start..gap.len(), "collection").is_some();
        let titled_at = |index| {
            let line = gap.line(index);
            title_in(line).map(|_| (index, Some(line.trim().to_owned())))
        };

        if let Some(key) = gap.find_key(0..gap.len(), "title") {
            let first = gap.paragraph_start(key);
            let stands_alone = gap.is_apart(first) && !is_header;
            let names_file = key < start && gap.find_key(0..start, "collection").is_some();
            if (self.titles_above && !names_file)
                || (key >= start && stands_alone && touches_below && gap.above.is_some())
            {
                return (if stands_alone { first } else { key }, None);
            }
        }
        if start == last {
            let line = gap.line(last).trim();
            let hangs_from_above =
                !gap.is_apart(last) && !touches_below && !titled && is_comment(line);
            // `Dull` and `3D` are titles where titles are, unless a route is announced.
            let announced = last > 0 && stored::is_route_title(gap.line(last - 1));
            let is_route = gap.above.is_some()
                && stored::starts_route(line)
                && (announced
                    || line.len() > 8
                    || !gap.is_apart(last)
                    || !(titled || touches_below));
            return titled_at(last).filter(|_| !hangs_from_above && !is_route).unwrap_or(none);
        }
        // A short paragraph that opens with the title: `; 44`, then `'A name'` or `Author: ...`.
        let is_set_off = gap.is_apart(start) && !is_header && last - start < 4;
        let opens_file = start == 0 && gap.above.is_none();
        let has_route = (start..=last).any(|index| stored::starts_route(gap.line(index)));
        let opens_with_title = touches_below || (is_comment(gap.line(start)) && !opens_file);
        if is_set_off && opens_with_title && !has_route && gap.line(last) != NO_TITLE {
            return titled_at(start).unwrap_or(none);
        }
        // With no blank lines to go by, a comment that touches the board is still its title.
        titled_at(last).filter(|_| touches_below && is_comment(gap.line(last))).unwrap_or(none)
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(';')
}
