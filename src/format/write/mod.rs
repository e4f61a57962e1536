//! Writing levels, one at a time, in each format.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use quick_xml::escape::escape;

use super::board::{self, Board};
use super::collection::Collection;
use super::entry::{Entry, Omitted, StoredRoute};
use super::line::{self, Kind};
use super::sok::gap::{SEPARATOR, title_in};
use super::sok::stored;
use crate::level::{About, Level, Tile, outline, prefix};

/// The width at which routes are wrapped.
const WRAP: usize = 70;

/// A format that levels can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// The course's map, `.in`: one level, and no words.
    Course,
    /// `.xsb`: levels with their titles, authors and notes.
    Xsb,
    /// `.sok`: as XSB, with routes.
    Sok,
    /// `.slc`: XML, with each level's title and author.
    Slc,
}

impl Format {
    /// The format that a file name's extension stands for, in either case.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "in" => Some(Self::Course),
            "xsb" => Some(Self::Xsb),
            "sok" => Some(Self::Sok),
            "slc" => Some(Self::Slc),
            _ => None,
        }
    }
}

/// Why a level was not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// The format cannot hold the level without making another puzzle of it. Never for XSB or SOK.
    #[error("{reason}")]
    #[non_exhaustive]
    Unfit {
        /// What the format lacks.
        reason: String,
    },
    /// The output failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Writes a level file, in UTF-8. It holds nothing back, so give it a buffered output.
///
/// ```
/// use sokolean::{About, Entry, Format, Level, StoredRoute, Writer};
///
/// let mut entry = Entry::from("Nudge\n#####\n#@$.#\n#####".parse::<Level>()?);
/// entry.routes.push(StoredRoute::new(Some("Solution"), "R"));
/// let mut writer = Writer::new(Vec::new(), Format::Sok, &About::default())?;
/// writer.write(&entry)?;
/// assert_eq!(writer.finish()?, b"Nudge\n\n#####\n#@$.#\n#####\n\nSolution\nR\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Writer<W> {
    out: W,
    format: Format,
    /// The collection's author, whom its levels need not repeat.
    author: Option<String>,
    started: bool,
    /// A note follows the last board, and an untitled level must not take it for its title.
    after_text: bool,
    losses: Vec<(&'static str, usize)>,
}

impl<W: Write> Writer<W> {
    /// Starts a file with the collection's own words.
    pub fn new(out: W, format: Format, about: &About) -> io::Result<Self> {
        Self::for_entries(out, format, about, [])
    }

    /// The same, given the entries that will be written. It reads them only for SLC, whose head
    /// then states the greatest width and height, as some readers need.
    pub fn for_entries(
        out: W,
        format: Format,
        about: &About,
        entries: impl IntoIterator<Item = Entry>,
    ) -> io::Result<Self> {
        let author = about.author.clone();
        let mut writer =
            Self { out, format, author, started: false, after_text: false, losses: Vec::new() };
        match format {
            Format::Course => {
                let has_words = about.title.is_some() || !about.notes.is_empty();
                writer.lose(has_words, "the collection's title and notes are left out");
            }
            Format::Xsb | Format::Sok => {
                writer.key("Collection", about.title.as_deref())?;
                writer.key("Author", about.author.as_deref())?;
                writer.notes(&about.notes)?;
                writer.started = *about != About::default();
            }
            Format::Slc => writer.slc_head(about, entries.into_iter())?,
        }
        Ok(writer)
    }

    /// Adds a level. A faulty one is written as it was read, so that the others keep their positions.
    pub fn write(&mut self, entry: &Entry) -> Result<(), WriteError> {
        let notes = match (&entry.level, &entry.faulty) {
            (Ok(level), _) => level.notes(),
            (_, faulty) => faulty.as_ref().map_or("", |faulty| &faulty.1),
        };
        match self.format {
            Format::Course => self.course_map(entry)?,
            Format::Xsb | Format::Sok => self.text_level(entry, notes)?,
            Format::Slc => self.slc_level(entry)?,
        }
        let holds_notes = matches!(self.format, Format::Xsb | Format::Sok);
        self.lose(!holds_notes && !notes.is_empty(), "a level's notes are left out");
        let holds_routes = self.format == Format::Sok;
        self.lose(!holds_routes && !entry.routes.is_empty(), "stored routes are left out");
        let omits = |what| entry.omitted == Some(what);
        self.lose(omits(Omitted::Comment), "a comment beside a row or in XML is left out");
        self.lose(omits(Omitted::Rest), "the text that could not be read is left out");
        self.started = true;
        Ok(())
    }

    /// What the format has not been able to hold so far, a sentence for each kind of loss.
    pub fn losses(&self) -> Vec<String> {
        let describe = |&(what, count): &(&str, usize)| match count {
            1 => what.to_owned(),
            _ => format!("{what} ({count} levels)"),
        };
        self.losses.iter().map(describe).collect()
    }

    /// Ends the file, and returns the output.
    pub fn finish(mut self) -> io::Result<W> {
        if self.format == Format::Slc {
            writeln!(self.out, "  </LevelCollection>\n</SokobanLevels>")?;
        }
        self.out.flush()?;
        Ok(self.out)
    }

    fn lose(&mut self, happened: bool, what: &'static str) {
        match self.losses.iter_mut().find(|(known, _)| *known == what) {
            Some((_, count)) => *count += usize::from(happened),
            None if happened => self.losses.push((what, 1)),
            None => {}
        }
    }

    fn course_map(&mut self, entry: &Entry) -> Result<(), WriteError> {
        let unfit = |reason: &str| WriteError::Unfit { reason: reason.to_owned() };
        let level = entry.level.as_ref().map_err(|fault| unfit(&fault.reason()))?;
        if self.started {
            return Err(unfit("a course map holds one level"));
        }
        if level.players().iter().any(|&at| level.tiles()[at] == Tile::Goal) {
            return Err(unfit("a course map would lose the goal that the player starts on"));
        }
        self.lose(entry.title.is_some(), "the level's title is left out");
        self.lose(entry.author.is_some(), "the author is left out");
        Ok(self.out.write_all(level.to_course_map().as_bytes())?)
    }

    /// The rows of a board in XSB, or those of a faulty one as they were.
    fn rows(&mut self, entry: &Entry) -> Vec<String> {
        let Ok(level) = &entry.level else {
            let board = entry.faulty.as_ref().map(|faulty| &faulty.0);
            return board
                .map_or_else(Vec::new, |board| faulty_rows(board, self.format == Format::Slc));
        };
        let mut level = Cow::Borrowed(level);
        if outline::gap(&level, level.players()).is_some() {
            self.lose(true, "a wall is added around the map, whose edge was open");
            level = Cow::<Level>::Owned(outline::walled(&level));
        }
        let one_player = level.players().len() == 1;
        self.lose(!one_player, "without exactly one player, the level is faulty in this format");
        level.xsb_rows().collect()
    }

    fn own_author<'a>(&self, entry: &'a Entry) -> Option<&'a str> {
        entry.author.as_deref().filter(|_| entry.author != self.author)
    }

    fn text_level(&mut self, entry: &Entry, notes: &str) -> io::Result<()> {
        let is_faulty = !entry.level.as_ref().is_ok_and(|level| level.player().is_some());
        let title = entry.title.as_deref().map(one_line);
        let title_line = title.as_ref().map(|title| match self.format {
            // Above the first board, YASC takes a bare line with `=` for a macro.
            Format::Sok if is_plain_text(title) && !title.contains('=') => title.clone(),
            _ => format!("; {title}"),
        });
        // Other programs take a line with a colon for a note.
        let title_line =
            title_line.filter(|line| title_in(line) == title.as_deref() && !line.contains(':'));
        if self.started {
            writeln!(self.out)?;
        }
        match &title_line {
            Some(line) => writeln!(self.out, "{line}\n")?,
            None if self.after_text || (self.started && is_faulty) => {
                writeln!(self.out, "{SEPARATOR}\n")?
            }
            None => {}
        }
        let mut rows = self.rows(entry);
        if rows.first().is_some_and(|row| line::classify(row) == Kind::Doubtful) {
            rows.insert(0, "-".to_owned());
        }
        if is_faulty {
            keep_faulty(&mut rows);
        }
        rows.iter().try_for_each(|row| writeln!(self.out, "{row}"))?;
        self.after_text = false;
        // A note `Title: ...` would outrank the title line.
        let is_outranked = notes.lines().any(|note| line::value_of(note, "title").is_some());
        self.key("Title", title.as_deref().filter(|_| title_line.is_none() || is_outranked))?;
        let has_other = notes.lines().any(|note| line::value_of(note, "author").is_some());
        self.key(
            "Author",
            if has_other { entry.author.as_deref() } else { self.own_author(entry) },
        )?;
        if title.is_none() && !notes.is_empty() {
            // Just below the board, a comment would be taken for its title.
            writeln!(self.out)?;
        }
        self.notes(notes)?;
        if self.format == Format::Sok {
            entry.routes.iter().try_for_each(|route| self.route(route))?;
        }
        Ok(())
    }

    fn route(&mut self, route: &StoredRoute) -> io::Result<()> {
        let title = route.title.as_deref().map(one_line);
        let title = title.filter(|title| title_in(title).is_some());
        match title.as_deref().unwrap_or("Route") {
            title if is_plain_text(title) => writeln!(self.out, "\n{title}")?,
            title => writeln!(self.out, "\n; {title}")?,
        }
        let moves: String = route.moves.split_whitespace().collect();
        let mut rest = moves.as_str();
        // JSoko looks for a title as if the solutions were not there.
        let after_notes = std::mem::replace(&mut self.after_text, true);
        while !rest.is_empty() {
            // A count stays on the line of what it repeats.
            let full = prefix(rest, WRAP);
            let whole =
                full.trim_end_matches(|symbol: char| symbol.is_ascii_digit() || symbol == '(');
            let line = if whole.is_empty() || full.len() == rest.len() { full } else { whole };
            // Brackets alone are no line of moves to YASC, so they stay with their group.
            let line = &rest[..rest.len() - rest[line.len()..].trim_start_matches(')').len()];
            writeln!(self.out, "{line}")?;
            rest = &rest[line.len()..];
            self.after_text = after_notes || !stored::starts_route(line);
        }
        if moves.is_empty() {
            // No moves, and the mark of the current position.
            writeln!(self.out, "*")?;
        }
        if !route.notes.is_empty() {
            writeln!(self.out)?;
        }
        self.notes(&route.notes)
    }

    fn key(&mut self, key: &str, value: Option<&str>) -> io::Result<()> {
        value.map_or(Ok(()), |value| writeln!(self.out, "{key}: {}", one_line(value)))
    }

    /// Writes notes, and makes a comment of any that would be read back as a row or a route.
    fn notes(&mut self, notes: &str) -> io::Result<()> {
        for note in notes.lines() {
            let mark = if note.trim().is_empty() || is_plain_text(note) { "" } else { "; " };
            writeln!(self.out, "{mark}{}", note.trim_end())?;
            self.after_text = true;
        }
        Ok(())
    }

    fn slc_head(&mut self, about: &About, entries: impl Iterator<Item = Entry>) -> io::Result<()> {
        let sizes = entries.map(|entry| size(&self.slc_rows(&entry)));
        let largest = sizes.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)));
        // Each loss is counted when its level is written.
        self.losses.clear();
        let largest = largest.map_or(String::new(), |(width, height)| {
            format!(" MaxWidth=\"{width}\" MaxHeight=\"{height}\"")
        });
        writeln!(self.out, "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<SokobanLevels>")?;
        writeln!(self.out, "  <Title>{}</Title>", xml(about.title.as_deref().unwrap_or_default()))?;
        writeln!(self.out, "  <Description>{}</Description>", xml(&about.notes))?;
        let author = attribute("Copyright", Some(about.author.as_deref().unwrap_or_default()));
        writeln!(self.out, "  <LevelCollection{author}{largest}>")
    }

    fn slc_rows(&mut self, entry: &Entry) -> Vec<String> {
        let mut rows = self.rows(entry);
        // The schema allows neither `-` nor a row of no squares.
        rows.iter_mut().filter(|row| *row == "-").for_each(|row| *row = " ".to_owned());
        rows
    }

    fn slc_level(&mut self, entry: &Entry) -> io::Result<()> {
        let rows = self.slc_rows(entry);
        let (width, height) = size(&rows);
        let id = attribute("Id", Some(entry.title.as_deref().unwrap_or_default()));
        let author = attribute("Copyright", self.own_author(entry));
        writeln!(self.out, "    <Level{id} Width=\"{width}\" Height=\"{height}\"{author}>")?;
        rows.iter().try_for_each(|row| writeln!(self.out, "      <L>{}</L>", xml(row)))?;
        writeln!(self.out, "    </Level>")
    }
}

fn size(rows: &[String]) -> (usize, usize) {
    (rows.iter().map(|row| row.chars().count()).max().unwrap_or(0), rows.len())
}

/// The lines to write for a board that has a fault, so that it reads back as one faulty level.
fn faulty_rows(board: &Board, literal: bool) -> Vec<String> {
    let size = board.size.map(|size| format!("{} {}", size.columns, size.rows));
    let lines = board.lines().map(|(_, line)| if line.is_empty() { "-" } else { line });
    let mut rows: Vec<_> = size.into_iter().chain(lines.map(str::to_owned)).collect();
    if literal {
        // The fault may have lain in the XML around the rows, or in the size that was cut off.
        let mut copy = Board::default();
        copy.literal = true;
        rows.iter().for_each(|row| copy.push(0, row));
        if board::read(&copy, &mut Vec::new()).is_ok() {
            rows.push("?".to_owned());
        }
    } else if board.literal {
        // A bar or a digit is a fault in SLC, and would be code in SOK.
        rows.iter_mut().for_each(|row| *row = row.replace(line::is_code, "?"));
    }
    rows
}

/// Makes sure that the rows read back as one faulty level, and not as none, two or a sound one.
fn keep_faulty(rows: &mut Vec<String>) {
    // They follow a sound level, since a file with no other board has its comments read as boards.
    let text = format!("#####\n#@$.#\n#####\n\n{SEPARATOR}\n{}", rows.join("\n"));
    let reread = Collection::from_bytes("", text);
    let is_faulty =
        |entry: Entry| entry.level.is_err() && entry.title.is_none() && entry.routes.is_empty();
    if !reread.is_ok_and(|file| file.level_count() == 2 && file.entries().skip(1).all(is_faulty)) {
        rows.iter_mut().for_each(|row| *row = format!("; {}", one_line(row)));
        rows.insert(0, "#@?#".to_owned());
    }
    // Whatever rows it lacks, it must not take them from the next level.
    rows.push(SEPARATOR.to_owned());
}

fn is_plain_text(text: &str) -> bool {
    line::classify(text) == Kind::Text
        && !line::is_mistyped_row(text, text.len())
        && !text.trim_start().starts_with(['#', '<'])
        && !is_moves_elsewhere(text.trim())
}

/// Whether YASC takes the line for moves, as it does `[1]` and `L2`. So it does all that we do.
fn is_moves_elsewhere(text: &str) -> bool {
    let is_count = |symbol: char| symbol.is_ascii_digit() || "() \t".contains(symbol);
    text.chars().all(line::is_move_symbol) && !text.chars().all(is_count)
}

fn one_line(text: &str) -> String {
    text.trim().replace(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'], " ")
}

/// Text as XML holds it. XML has no way to write most control characters.
fn xml(text: &str) -> String {
    let is_barred = |s| matches!(s, '\0'..'\t' | '\x0b'..' ' | '\u{fffe}' | '\u{ffff}');
    escape(text).replace(is_barred, "\u{fffd}")
}

fn attribute(name: &str, value: Option<&str>) -> String {
    value.map(|value| format!(" {name}=\"{}\"", xml(&one_line(value)))).unwrap_or_default()
}
