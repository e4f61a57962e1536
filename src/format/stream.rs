//! Levels that arrive one by one, from a program that waits for each answer.

use std::io::{self, BufRead, Read};

use super::collection::Collection;
use super::entry::Entry;
use super::error::{Fault, NO_LEVEL, ReadError};
use super::line::{self, Kind};
use super::source::Source;

/// The most bytes of a paragraph that can be the heading of the level below it.
const LONGEST_HEADING: usize = 4096;

/// Reads paragraphs that hold levels, each up to the blank line that ends it and no further.
///
/// A paragraph of words is the heading of the level below it, and any other that holds no level is a
/// faulty one. Positions and lines are counted from the start of the stream.
///
/// ```
/// let text = "Nudge\n\n#####\n#@$.#\n#####\n\n#####\n# $.#\n#####\n";
/// let stream = sokolean::Stream::new("pipe", text.as_bytes());
/// let entries = Vec::from_iter(stream.flat_map(|paragraph| paragraph.unwrap().entries()));
/// assert_eq!(entries[0].title.as_deref(), Some("Nudge"));
/// assert_eq!(entries[1].level.as_ref().unwrap_err().line(), Some(7));
/// ```
#[derive(Debug)]
pub struct Stream<R> {
    name: String,
    input: Input<R>,
    levels: usize,
}

/// The levels between two blank lines of a [`Stream`]. Mostly there is one.
#[derive(Debug)]
pub struct Paragraph {
    name: String,
    /// Its levels, or why a board that was meant as one is none.
    levels: Result<Collection, ReadError>,
    before: usize,
}

impl<R: BufRead> Stream<R> {
    /// Messages call the stream `name`.
    pub fn new(name: &str, reader: R) -> Self {
        let input = Input { reader, lines: 0, line_is_blank: true, state: State::Between };
        Self { name: name.to_owned(), input, levels: 0 }
    }

    fn read(&mut self) -> Result<Option<Paragraph>, Fault> {
        let (mut heading, mut has_text) = (Vec::new(), false);
        while self.input.begin() {
            let (line, before) = (self.input.lines + 1, self.levels);
            let mut source = Source::from_stream(heading.as_slice().chain(&mut self.input))?;
            // What is not text is not read to its end.
            io::copy(&mut self.input, &mut io::sink())?;
            source.lines_before = line - 1 - heading.iter().filter(|&&byte| byte == b'\n').count();
            let start = source.head(heading.len() + LONGEST_HEADING)?.split_off(heading.len());
            if start.trim_ascii().is_empty() && start.len() < LONGEST_HEADING {
                // A further blank line keeps the heading above it, and the count of its lines.
                heading.extend(start);
                if heading.len() > LONGEST_HEADING {
                    heading.clear();
                }
                continue;
            }
            let levels = match Collection::new(&self.name, Ok(source)) {
                Err(error) if error.is_plain_text() && is_heading(&start) => {
                    let is_whole = start.len() < LONGEST_HEADING;
                    (heading, has_text) = (if is_whole { start } else { Vec::new() }, true);
                    continue;
                }
                Err(error) => {
                    let cause = format!("the paragraph {}", error.reason());
                    Err(Fault::at(line, cause).within(&self.name, Some(before + 1)))
                }
                levels => levels,
            };
            self.levels += levels.as_ref().map_or(1, Collection::level_count);
            return Ok(Some(Paragraph { name: self.name.clone(), levels, before }));
        }
        if has_text && self.levels == 0 { Err(Fault::whole(NO_LEVEL)) } else { Ok(None) }
    }
}

/// Whether each line is a comment, a rule or words. Whoever sent anything else waits for an answer.
fn is_heading(text: &[u8]) -> bool {
    String::from_utf8_lossy(text).lines().map(str::trim).all(|text| {
        let is_words = matches!(line::classify(text), Kind::Text | Kind::Doubtful)
            && text.contains(|symbol: char| symbol.is_alphanumeric() || !symbol.is_ascii())
            && !line::is_mistyped_row(text, 0);
        is_words
            || text.starts_with([';', ':'])
            || text.bytes().all(|sign| b"=-~`_* ".contains(&sign))
    })
}

impl<R: BufRead> Iterator for Stream<R> {
    type Item = Result<Paragraph, ReadError>;

    /// An error ends the stream: it cannot be read, or it held text and no level.
    fn next(&mut self) -> Option<Self::Item> {
        let read = self.read().inspect_err(|_| self.input.state = State::Ended);
        read.map_err(|fault| fault.within(&self.name, None)).transpose()
    }
}

impl Paragraph {
    /// An upper estimate, in bytes, of the memory that it and one entry take.
    pub fn memory(&self) -> u64 {
        self.levels.as_ref().map_or(0, Collection::memory)
    }

    /// Its levels as faulty ones, for a caller that cannot spare the memory. Nothing is read.
    pub fn refused(&self, cause: &str) -> impl Iterator<Item = Entry> {
        let count = self.levels.as_ref().map_or(1, Collection::level_count);
        let fault = move |position| Fault::whole(cause).within(&self.name, Some(position));
        (self.before + 1..=self.before + count).map(move |position| fault(position).into())
    }

    /// Its levels, faulty ones included.
    pub fn entries(&self) -> impl Iterator<Item = Entry> + use<> {
        let read = self.levels.as_ref().ok().map(|it| it.entries_after(self.before));
        let fault = self.levels.as_ref().err().cloned();
        read.into_iter().flatten().chain(fault.map(Entry::from))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Between,
    InParagraph,
    Ended,
}

/// A reader that reports an end after each blank line.
#[derive(Debug)]
struct Input<R> {
    reader: R,
    /// The line ends that have been read.
    lines: usize,
    line_is_blank: bool,
    state: State,
}

impl<R> Input<R> {
    /// Goes on past a blank line. `false` at the end of the stream.
    fn begin(&mut self) -> bool {
        if self.state == State::Between {
            self.state = State::InParagraph;
        }
        self.state == State::InParagraph
    }
}

impl<R: BufRead> Read for Input<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.state != State::InParagraph {
            return Ok(0);
        }
        let ready = self.reader.fill_buf()?;
        let ready = &ready[..ready.len().min(buffer.len())];
        let line = ready.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        buffer[..line.len()].copy_from_slice(line);
        self.line_is_blank &= line.trim_ascii().is_empty();
        if line.ends_with(b"\n") {
            self.lines += 1;
            if std::mem::replace(&mut self.line_is_blank, true) {
                self.state = State::Between;
            }
        } else if line.is_empty() && !buffer.is_empty() {
            self.state = State::Ended;
        }
        let count = line.len();
        self.reader.consume(count);
        Ok(count)
    }
}
