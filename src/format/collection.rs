//! A level file of any format, read one level at a time.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use encoding_rs::Encoding;

use super::decode::{self, Text};
use super::entry::{Draft, Entry, Omitted, Survey};
use super::error::{Fault, NO_LEVEL, ReadError};
use super::source::Source;
use super::{foreign, slc, sok};
use crate::level::{About, Level};

/// What a reader's buffers take.
const BUFFERS: usize = 512 << 10;
/// What an open file takes besides its bytes.
const HANDLE: usize = 512;

/// The levels of a file: a course map, XSB, SOK or SLC. The content decides which.
///
/// Opening it counts the levels. They are then read again one at a time, so a file of any length
/// takes the memory of its largest level.
///
/// ```
/// let text = "; Easy\n#####\n#@$.#\n#####\n\n; Broken\n#####\n# $.#\n#####\n";
/// let collection = sokolean::Collection::from_bytes("two.xsb", text)?;
/// assert_eq!(collection.level_count(), 2);
/// for entry in collection.entries() {
///     match entry.level {
///         Ok(level) => assert_eq!(level.title(), Some("Easy")),
///         Err(fault) => assert_eq!(fault.reason(), "line 7: the level has no player (@ or +)"),
///     }
/// }
/// # Ok::<(), sokolean::ReadError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Collection {
    name: String,
    pub(super) source: Source,
    pub(super) encoding: &'static Encoding,
    pub(super) survey: Survey,
}

impl Collection {
    /// Opens a file. It is an error if it holds no level; a faulty level is not.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let path = path.as_ref();
        Self::new(&path.display().to_string(), Source::open(path))
    }

    /// Reads a stream to its end. Messages call it `name`. Past 1 MiB it is kept in an unnamed
    /// temporary file.
    pub fn from_reader(name: &str, reader: impl Read) -> Result<Self, ReadError> {
        Self::new(name, Source::from_stream(reader))
    }

    /// Reads text or bytes. Messages call them `name`.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, ReadError> {
        Self::new(name, Ok(Source::from_bytes(bytes.into())))
    }

    /// Opens files that lie one after another in `path`, given the name and the length of each.
    pub(crate) fn open_parts<'a>(
        path: &Path,
        parts: impl Iterator<Item = (&'a str, u64)>,
    ) -> Result<Vec<Self>, ReadError> {
        let whole = Source::open(path).map_err(|it| it.within(&path.display().to_string(), None));
        let mut rest = whole?;
        parts.map(|(name, bytes)| Self::new(name, Ok(rest.split_off_front(bytes)))).collect()
    }

    pub(super) fn new(name: &str, source: Result<Source, Fault>) -> Result<Self, ReadError> {
        let surveyed = source.and_then(|source| Ok((survey(&source)?, source)));
        let ((survey, encoding), source) = surveyed.map_err(|fault| fault.within(name, None))?;
        Ok(Self { name: name.to_owned(), source, encoding, survey })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn renamed(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// The file with the boards in its blocks of comments as levels. Release 0.1.0 counted them, and
    /// its work directories know levels by position.
    pub(crate) fn with_boards_in_comments(mut self) -> Result<Self, ReadError> {
        if !self.survey.is_slc {
            let survey = sok::survey(|| Text::new(&self.source, self.encoding), false);
            self.survey = survey.map_err(|fault| fault.within(&self.name, None))?;
        }
        Ok(self)
    }

    /// How many levels it has, faulty ones included. Never 0.
    pub fn level_count(&self) -> usize {
        self.survey.levels
    }

    /// An upper estimate, in bytes, of the memory that it and one entry take while it is read.
    pub fn memory(&self) -> u64 {
        self.memory_at_rest() + (BUFFERS + self.survey.memory) as u64
    }

    /// The part of [`memory`](Self::memory) that it keeps while none of its levels is being read.
    #[doc(hidden)]
    pub fn memory_at_rest(&self) -> u64 {
        (self.source.held() + HANDLE) as u64
    }

    /// The bytes that it was read from, to make a copy of a stream or to tell two files apart.
    pub fn bytes(&self) -> impl Read + use<> {
        self.source.clone()
    }

    /// Reads the collection's own title, author and notes.
    pub fn about(&self) -> Result<About, ReadError> {
        let reader = Reader::new(self);
        Ok(reader.map_err(|fault| fault.within(&self.name, None))?.about().clone())
    }

    /// Every level, in order. Passing over levels with `nth` or `skip` is quicker than reading them.
    pub fn entries(&self) -> Entries {
        let reader = Reader::new(self);
        Entries { name: self.name.clone(), reader, passed: 0, levels: self.survey.levels }
    }

    /// Every level, with the positions that they have after `before` others.
    pub(super) fn entries_after(&self, before: usize) -> Entries {
        Entries { passed: before, levels: before + self.survey.levels, ..self.entries() }
    }

    /// The level at a position, counted from 1. It reads the file up to there.
    pub fn get(&self, position: usize) -> Option<Entry> {
        self.entries().nth(position.checked_sub(1)?)
    }

    fn only_level(&self) -> Result<Level, ReadError> {
        match (self.level_count(), self.get(1)) {
            (1, Some(entry)) => entry.level,
            (count, _) => {
                let cause = format!("holds {count} levels, where one was expected");
                Err(Fault::whole(cause).within(&self.name, None))
            }
        }
    }
}

impl Level {
    /// Reads a file that holds one level, in any format. [`Collection`] reads files with several.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Collection::open(path)?.only_level()
    }
}

impl FromStr for Level {
    type Err = ReadError;

    /// Reads text that holds one level, in any format.
    fn from_str(text: &str) -> Result<Self, ReadError> {
        // The byte order mark says that it is UTF-8, whatever its XML declares.
        Collection::from_bytes("text", format!("\u{feff}{text}"))?.only_level()
    }
}

fn survey(source: &Source) -> Result<(Survey, &'static Encoding), Fault> {
    let no_level = |clue: Option<String>| {
        Fault::whole(clue.map_or(NO_LEVEL.to_owned(), |clue| format!("{NO_LEVEL}: {clue}")))
    };
    if let Some(clue) = foreign::binary(&source.head(foreign::HEAD)?) {
        return Err(no_level(Some(clue)));
    }
    let encoding = decode::encoding(source)?;
    let text = || Text::new(source, encoding);
    let survey =
        if slc::is_slc(text().peek()?) { slc::survey(text())? } else { sok::survey(text, true)? };
    if survey.levels == 0 {
        return Err(no_level(foreign::text(text().peek()?)));
    }
    Ok((survey, encoding))
}

enum Reader {
    Sok(Box<sok::Reader>),
    Slc(Box<slc::Reader>),
}

impl Reader {
    fn new(Collection { source, encoding, survey, .. }: &Collection) -> Result<Self, Fault> {
        let text = Text::new(source, encoding);
        Ok(if survey.is_slc {
            Self::Slc(Box::new(slc::Reader::new(text)?))
        } else {
            Self::Sok(Box::new(sok::Reader::new(text, survey)?))
        })
    }

    fn about(&self) -> &About {
        match self {
            Self::Sok(reader) => &reader.about,
            Self::Slc(reader) => &reader.about,
        }
    }

    fn next(&mut self) -> Result<Draft, Fault> {
        let draft = match self {
            Self::Sok(reader) => reader.next()?,
            Self::Slc(reader) => reader.next(),
        };
        let mut draft = draft.ok_or_else(|| Fault::whole("the file changed while it was read"))?;
        draft.about.author = draft.about.author.or_else(|| self.about().author.clone());
        Ok(draft)
    }
}

/// The levels of a [`Collection`], read as they are asked for. If the file can no longer be read,
/// the levels that remain come as faulty ones.
pub struct Entries {
    name: String,
    reader: Result<Reader, Fault>,
    passed: usize,
    levels: usize,
}

impl Entries {
    fn next_draft(&mut self) -> Option<Draft> {
        if self.passed == self.levels {
            return None;
        }
        self.passed += 1;
        let draft = self.reader.as_mut().map_err(|fault| fault.clone()).and_then(Reader::next);
        Some(draft.unwrap_or_else(|fault| {
            self.reader = Err(fault.clone());
            Draft { fault: Some(fault), omitted: Some(Omitted::Rest), ..Draft::default() }
        }))
    }
}

impl Iterator for Entries {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        Some(self.next_draft()?.into_entry(&self.name, self.passed))
    }

    fn nth(&mut self, skipped: usize) -> Option<Entry> {
        for _ in 0..skipped {
            self.next_draft()?;
        }
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.levels - self.passed, Some(self.levels - self.passed))
    }
}

impl ExactSizeIterator for Entries {}

impl fmt::Debug for Entries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, passed, .. } = self;
        f.debug_struct("Entries")
            .field("name", name)
            .field("passed", passed)
            .finish_non_exhaustive()
    }
}
