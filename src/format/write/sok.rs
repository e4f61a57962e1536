//! Writing XSB and SOK, so that other programs find the same titles, notes and routes as ours does.

use std::io::{self, Write};

use super::rows;
use crate::format::collection::Collection;
use crate::format::entry::{Entry, StoredRoute};
use crate::format::line::{self, CommentMark, Kind, one_line};
use crate::format::sok::gap::{SEPARATOR, title_in};
use crate::format::sok::stored;
use crate::level::{About, prefix};

/// The width at which routes are wrapped.
const WRAP: usize = 70;

/// What the text so far means for the next level.
#[derive(Debug, Default)]
pub struct Layout {
    /// The collection's author, whom its levels need not repeat.
    author: Option<String>,
    is_sok: bool,
    /// A note of this level has begun a block of comments.
    in_comment: bool,
    pub started: bool,
    /// Text follows the last board, and an untitled level must not take it for its title.
    pub after_text: bool,
    /// The file has a `Title:` line above each board. One board without it would move them all.
    pub titles_above: bool,
}

impl Layout {
    pub fn new(about: &About, is_sok: bool) -> Self {
        Self { author: about.author.clone(), is_sok, ..Self::default() }
    }

    pub fn own_author<'a>(&self, entry: &'a Entry) -> Option<&'a str> {
        entry.author.as_deref().filter(|_| entry.author != self.author)
    }

    pub fn head(&mut self, out: &mut dyn Write, about: &About) -> io::Result<()> {
        self.started = *about != About::default();
        self.key(out, "Collection", about.title.as_deref())?;
        self.key(out, "Author", about.author.as_deref())?;
        self.notes(out, &about.notes)
    }

    pub fn level(&mut self, out: &mut dyn Write, entry: &Entry) -> io::Result<()> {
        let is_faulty = !entry.level.as_ref().is_ok_and(|level| level.player().is_some());
        let (title, notes) = (entry.title.as_deref().map(one_line), entry.notes());
        let has_key = |key| notes.lines().any(|note| line::value_of(note, key).is_some());
        let title_line = match &title {
            None if self.titles_above => Some("Title:".to_owned()),
            Some(title) if self.titles_above => Some(format!("Title: {title}")),
            title => title.as_deref().and_then(|title| self.title_line(title)),
        };
        if self.started {
            writeln!(out)?;
        }
        match &title_line {
            Some(line) => writeln!(out, "{line}\n")?,
            None if self.after_text || (self.started && is_faulty) => {
                writeln!(out, "{SEPARATOR}\n")?
            }
            None => {}
        }
        let mut rows = rows::of(entry, false);
        if rows.first().is_some_and(|row| line::classify(row) == Kind::Doubtful) {
            rows.insert(0, "-".to_owned());
        }
        if is_faulty {
            keep_faulty(&mut rows);
        }
        rows.iter().try_for_each(|row| writeln!(out, "{row}"))?;
        (self.started, self.after_text, self.in_comment) = (true, false, false);
        // A note `Title: ...` would outrank the title line.
        self.key(
            out,
            "Title",
            title.as_deref().filter(|_| title_line.is_none() || has_key("title")),
        )?;
        let author =
            if has_key("author") { entry.author.as_deref() } else { self.own_author(entry) };
        self.key(out, "Author", author)?;
        if title.is_none() && !notes.is_empty() {
            // Just below the board, a comment would be taken for its title.
            writeln!(out)?;
        }
        self.notes(out, notes)?;
        for route in if self.is_sok { &entry.routes[..] } else { &[] } {
            writeln!(out)?;
            self.route(out, route)?;
        }
        Ok(())
    }

    /// The line above a board that gives it this title, if any line does.
    fn title_line(&self, title: &str) -> Option<String> {
        // Above the first board, YASC takes a bare line with `=` for a macro.
        let is_bare = self.is_sok && is_plain_text(title) && !title.contains('=');
        let line = if is_bare { title.to_owned() } else { format!("; {title}") };
        // Other programs take a line with a colon for a note.
        (title_in(&line) == Some(title) && !line.contains(':')).then_some(line)
    }

    pub fn route(&mut self, out: &mut dyn Write, route: &StoredRoute) -> io::Result<()> {
        let title = route.title.as_deref().map(one_line);
        match title.as_deref().filter(|title| title_in(title).is_some()).unwrap_or("Route") {
            title if is_plain_text(title) => writeln!(out, "{title}")?,
            title => writeln!(out, "; {title}")?,
        }
        // Joined to a move, the route's length would become a count.
        let mut words = route.moves.split_whitespace().peekable();
        let length = words.next_if(|word| word.parse::<usize>().is_ok());
        let moves: String = length.into_iter().flat_map(|it| [it, " "]).chain(words).collect();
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
            writeln!(out, "{line}")?;
            rest = &rest[line.len()..];
            self.after_text = after_notes || !stored::starts_route(line);
        }
        if moves.is_empty() {
            // No moves, and the mark of the current position.
            writeln!(out, "*")?;
        }
        if !route.notes.is_empty() {
            writeln!(out)?;
        }
        self.notes(out, &route.notes)
    }

    /// By the text of SOK, even a line with a key is a title if it stands alone above a board.
    fn key(&mut self, out: &mut dyn Write, key: &str, value: Option<&str>) -> io::Result<()> {
        self.after_text |= value.is_some();
        value.map_or(Ok(()), |value| writeln!(out, "{key}: {}", one_line(value)))
    }

    /// Writes notes, and makes a comment of any that would be read back as a row or a route.
    fn notes(&mut self, out: &mut dyn Write, notes: &str) -> io::Result<()> {
        for note in notes.lines() {
            // The end of a block that began at another level would hide the boards between them.
            let block = line::comment_mark(note);
            let is_plain =
                is_plain_text(note) && (self.in_comment || block != Some(CommentMark::End));
            self.in_comment |= is_plain && block == Some(CommentMark::Start);
            let mark = if note.trim().is_empty() || is_plain { "" } else { "; " };
            writeln!(out, "{mark}{}", note.trim_end())?;
            self.after_text = true;
        }
        Ok(())
    }
}

/// Makes sure that the rows read back as one faulty level, and not as none, two or a sound one.
fn keep_faulty(rows: &mut Vec<String>) {
    // They follow a sound level, since a file with no other board has its comments read as boards.
    let text = format!("#####\n#@$.#\n#####\n\n{SEPARATOR}\n{}\n", rows.join("\n"));
    let reread = Collection::from_bytes("", text);
    let is_faulty =
        |entry: Entry| entry.level.is_err() && entry.title.is_none() && entry.routes.is_empty();
    let is_one =
        |file: Collection| file.level_count() == 2 && file.entries().skip(1).all(is_faulty);
    // At the top of a file, a row with a tag would make all of it XML.
    if !reread.is_ok_and(is_one) || rows.iter().any(|row| row.trim_start().starts_with('<')) {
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
        && !line::is_moves(text)
        && !is_moves_elsewhere(text.trim())
}

/// Whether YASC takes the line for moves, as it does `[1]` and `L2`.
fn is_moves_elsewhere(text: &str) -> bool {
    let is_count = |symbol: char| symbol.is_ascii_digit() || "() \t".contains(symbol);
    text.chars().all(line::is_move_symbol) && !text.chars().all(is_count)
}
