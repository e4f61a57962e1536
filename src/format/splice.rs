//! Adding routes and levels to a text file's own bytes.
//!
//! The file is copied and not written anew, so neither a wrong guess of its encoding nor a gap in
//! the reader can harm it. The reader only says at which lines the new text goes.

use std::io::{self, BufReader, ErrorKind, Read, Write};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::collection::Collection;
use super::decode::PADDING;
use super::entry::{End, Entry, StoredRoute};
use super::error::{Fault, ReadError};
use super::line::{Margin, is_direction};
use super::sok::gap::SEPARATOR;
use super::source::Source;
use super::write::sok::Layout;

/// Copies an XSB or SOK file with changes. New text has the file's encoding and line ends.
pub struct Splicer<W> {
    out: W,
    lines: Lines,
    /// The bytes that are still to be copied, and how many came before them.
    rest: BufReader<Source>,
    passed: u64,
    layout: Layout,
    /// The end of the last level that was given.
    end: End,
}

impl<W: Write> Splicer<W> {
    /// Refuses a file that could not be read with a route in it.
    pub fn new(file: &Collection, out: W) -> Result<Self, ReadError> {
        let refusal = |cause| Err(Fault::whole(cause).within(file.name(), None));
        if file.survey.is_slc {
            return refusal("it is SLC, which holds no routes");
        } else if file.survey.margin == Margin::Comments {
            return refusal("its boards are in comments");
        }
        let mut layout = Layout::new(&file.about()?, true);
        (layout.started, layout.titles_above) = (true, file.survey.titles_above);
        let (lines, rest) = (Lines::new(file), BufReader::new(file.source.clone()));
        Ok(Self { out, lines, rest, passed: 0, layout, end: End::default() })
    }

    /// Gives a level these routes: its own in their order, and then the new ones. Of its own, one
    /// with other moves is replaced, and one with another title has only that changed. Call it for
    /// each level in order.
    pub fn set_routes(&mut self, entry: &Entry, routes: &[StoredRoute]) -> io::Result<()> {
        self.end = entry.end;
        self.layout.after_text = entry.end.has_text || entry.level.is_err();
        for (old, new) in entry.routes.iter().zip(routes) {
            if old.moves != new.moves {
                self.copy_to(Some(old.lines.start))?;
                self.take_to(old.lines.end)?;
                self.insert(|layout, text| layout.route(text, new))?;
            } else if let (Some(before), Some(after)) = (&old.title, &new.title)
                && before != after
            {
                self.retitle(old.lines.start, before, after)?;
            }
        }
        let added = routes.get(entry.routes.len()..).unwrap_or_default();
        for route in added {
            self.copy_to(entry.end.next_line)?;
            self.end_lines(2)?;
            self.insert(|layout, text| layout.route(text, route))?;
        }
        if let Some(last) = added.last().filter(|_| entry.end.next_line.is_some()) {
            // The `*` of a route of no moves could pass for a rule between a title and its board.
            if !last.moves.contains(is_direction) {
                self.insert(|_, text| writeln!(text, "{SEPARATOR}"))?;
            }
            self.end_lines(2)?;
        }
        Ok(())
    }

    /// Adds a level after the last.
    pub fn append(&mut self, entry: &Entry) -> io::Result<()> {
        self.copy_to(None)?;
        self.end_lines(1)?;
        self.end.spacing = 0;
        self.insert(|layout, text| layout.level(text, entry))
    }

    /// Copies what is left, and returns the output.
    pub fn finish(mut self) -> io::Result<W> {
        io::copy(&mut self.rest, &mut self.out)?;
        Ok(self.out)
    }

    /// Changes the ASCII at the end of a title, whose bytes are the same under any guess.
    fn retitle(&mut self, line: usize, before: &str, after: &str) -> io::Result<()> {
        let kept = before.trim_end_matches(|symbol: char| symbol.is_ascii());
        let Some(after) = after.strip_prefix(kept) else { return Ok(()) };
        let (before, after) = (self.encode(&before[kept.len()..]), self.encode(after));
        self.copy_to(Some(line))?;
        let mut bytes = self.take_to(line + 1)?;
        if let Some(at) = (0..bytes.len()).rfind(|&at| bytes[at..].starts_with(&before)) {
            bytes.splice(at..at + before.len(), after);
        }
        self.out.write_all(&bytes)
    }

    /// Copies the bytes up to the start of a line, or with `None` up to the end of the text.
    fn copy_to(&mut self, line: Option<usize>) -> io::Result<()> {
        let count = self.advance(line.unwrap_or(usize::MAX))?;
        io::copy(&mut self.rest.by_ref().take(count), &mut self.out).map(drop)
    }

    fn take_to(&mut self, line: usize) -> io::Result<Vec<u8>> {
        let (count, mut bytes) = (self.advance(line)?, Vec::new());
        self.rest.by_ref().take(count).read_to_end(&mut bytes).map(|_| bytes)
    }

    /// How many bytes are left before a line.
    fn advance(&mut self, line: usize) -> io::Result<u64> {
        let count = self.lines.start_of(line)?.saturating_sub(self.passed);
        self.passed += count;
        Ok(count)
    }

    /// Makes the output end in so many line ends, and in more if the file is double-spaced.
    fn end_lines(&mut self, count: usize) -> io::Result<()> {
        let lacking = (count + self.end.spacing).saturating_sub(self.lines.ends_passed);
        self.lines.ends_passed += lacking;
        self.out.write_all(&self.encode(&"\n".repeat(lacking)))
    }

    fn insert(
        &mut self,
        write: impl FnOnce(&mut Layout, &mut Vec<u8>) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut text = Vec::new();
        write(&mut self.layout, &mut text)?;
        self.lines.ends_passed = 1;
        self.out.write_all(&self.encode(&String::from_utf8_lossy(&text)))
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let text = text.replace('\n', self.lines.line_end);
        match self.lines.encoding {
            it if it == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            it if it == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            other => other.encode(&text).0.into_owned(),
        }
    }
}

/// Finds lines in a file's bytes. Only in UTF-16 can the byte of CR or LF be part of another character.
struct Lines {
    bytes: BufReader<Source>,
    encoding: &'static Encoding,
    /// The code unit at `offset` if it has been read, and the one before it.
    ahead: Option<u16>,
    behind: u16,
    offset: u64,
    number: usize,
    /// The offset after the last code unit that is no padding.
    text_end: u64,
    /// The last line end, and how many have been passed since any other character.
    line_end: &'static str,
    ends_passed: usize,
}

impl Lines {
    fn new(file: &Collection) -> Self {
        Self {
            bytes: BufReader::new(file.source.clone()),
            encoding: file.encoding,
            ahead: None,
            behind: 0,
            offset: 0,
            number: 1,
            text_end: 0,
            line_end: "\n",
            ends_passed: 0,
        }
    }

    /// The offset at which a line starts. Past the last line, that at which the text ends.
    fn start_of(&mut self, line: usize) -> io::Result<u64> {
        const CR: u16 = b'\r' as u16;
        const LF: u16 = b'\n' as u16;
        let width = if self.encoding == UTF_16LE || self.encoding == UTF_16BE { 2 } else { 1 };
        while let Some(unit) =
            self.ahead.take().map_or_else(|| self.read(width), |it| Ok(Some(it)))?
        {
            let ends_pair = (self.behind, unit) == (CR, LF);
            if self.number >= line && !ends_pair {
                self.ahead = Some(unit);
                return Ok(self.offset);
            }
            (self.behind, self.offset) = (unit, self.offset + width as u64);
            match unit {
                LF if ends_pair => self.line_end = "\r\n",
                CR | LF => {
                    self.line_end = if unit == CR { "\r" } else { "\n" };
                    (self.number, self.ends_passed) = (self.number + 1, self.ends_passed + 1);
                }
                _ if PADDING.iter().any(|&padding| padding as u16 == unit) => continue,
                _ => self.ends_passed = 0,
            }
            self.text_end = self.offset;
        }
        Ok(self.text_end)
    }

    fn read(&mut self, width: usize) -> io::Result<Option<u16>> {
        let mut unit = [0; 2];
        match self.bytes.read_exact(&mut unit[..width]) {
            Ok(()) if self.encoding == UTF_16BE => Ok(Some(u16::from_be_bytes(unit))),
            Ok(()) => Ok(Some(u16::from_le_bytes(unit))),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
            Err(error) => Err(error),
        }
    }
}
