//! The text around the boards of an XSB or SOK file: titles, notes and stored routes.

pub mod gap;
mod scan;
pub mod stored;

use gap::{Gap, is_separator, title_in};
use scan::{Found, Scanner, Sink};

use super::decode::Text;
use super::entry::{Draft, End, Omitted, StoredRoute, Survey};
use super::error::Fault;
use super::line::{Margin, value_of};
use crate::level::About;

/// Counts the levels, and learns how the file lays them out. `text` gives the file from its start.
/// Boards in comments count only where there are no others.
pub fn survey(text: impl Fn() -> Text) -> Result<Survey, Fault> {
    let (plain, has_quoted_board) = survey_with(text(), Margin::None)?;
    let margin = match plain.levels {
        _ if has_quoted_board => Margin::Quotes,
        0 => Margin::Comments,
        _ => return Ok(plain),
    };
    Ok(survey_with(text(), margin)?.0)
}

/// One pass, which holds no text. It also tells whether a board is quoted with `>`.
fn survey_with(text: Text, margin: Margin) -> Result<(Survey, bool), Fault> {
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

    let mut scanner = Scanner::new(text, margin, 0);
    let (mut survey, mut has_quoted_board) = (Survey { margin, ..Survey::default() }, false);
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
            return Ok((survey, has_quoted_board));
        };
        if survey.levels == 0 {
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
        let scanner = Scanner::new(text, survey.margin, survey.longest_text);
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
            let titled = above.is_some_and(|(_, heading)| heading.title_line.is_some());
            let below_map = above.is_some_and(|(found, _)| found.board.is_course_map());
            let start;
            (start, heading.title_line) = self.heading_start(&gap, titled, below_map);
            let rest = start + usize::from(heading.title_line.is_some());
            gap.describe(rest..gap.len(), &["title"], &mut heading.about);
            end = start;
            (found, heading)
        });
        Ok((gap, end))
    }

    /// Where the next board's text starts, and its title line if it starts with one. `titled` says
    /// whether the board above had a title line, and `below_map` whether it is a course map.
    fn heading_start(&self, gap: &Gap, titled: bool, below_map: bool) -> (usize, Option<String>) {
        let none = (gap.len(), None);
        // A rule, a code fence or some ornament may lie between a title and its board.
        let is_rule = |line: &str| line.bytes().all(|s| b"=-~`_#* ".contains(&s));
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
        if below_map && !titled && is_answer(gap.line(last).trim()) {
            return none;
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
        // A number ends a longer text as a title, and so does a line between a rule and the board.
        let follows_rule = is_rule(gap.line(last - 1).trim_start_matches(';'));
        let is_number = title_in(gap.line(last)).is_some_and(is_numbering);
        let closing = titled_at(last).filter(|_| {
            touches_below && follows_rule || is_number && (touches_below || gap.is_apart(start))
        });
        if is_set_off && opens_with_title && !has_route && !is_separator(gap.line(last)) {
            let opening = titled_at(start).filter(|_| !(follows_rule && is_number));
            return opening.or(closing).unwrap_or(none);
        }
        // With no blank lines to go by, a comment that touches the board is still its title.
        let comment = titled_at(last).filter(|_| touches_below && is_comment(gap.line(last)));
        comment.or(closing.filter(|_| !has_route)).unwrap_or(none)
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

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(';')
}
