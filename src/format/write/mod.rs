//! Writing levels, one at a time, in each format.

pub mod rows;
mod slc;
pub mod sok;

use std::io::{self, Write};
use std::path::Path;

use super::entry::{Entry, Omitted};
use crate::level::{About, Tile};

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
    layout: sok::Layout,
    has_level: bool,
    losses: Vec<(&'static str, usize)>,
}

impl<W: Write> Writer<W> {
    /// Starts a file with the collection's own words.
    pub fn new(out: W, format: Format, about: &About) -> io::Result<Self> {
        Self::for_entries(out, format, about, [])
    }

    /// The same, given the entries that will be written. It reads them only for SLC, whose head
    /// then states the greatest width and height, as some readers need.
    #[doc(hidden)]
    pub fn for_entries(
        out: W,
        format: Format,
        about: &About,
        entries: impl IntoIterator<Item = Entry>,
    ) -> io::Result<Self> {
        let layout = sok::Layout::new(about, format == Format::Sok);
        let mut writer = Self { out, format, layout, has_level: false, losses: Vec::new() };
        match format {
            Format::Course => {
                let has_words = about.title.is_some() || !about.notes.is_empty();
                writer.lose(has_words, "the collection's title and notes are left out");
            }
            Format::Xsb | Format::Sok => writer.layout.head(&mut writer.out, about)?,
            Format::Slc => slc::head(&mut writer.out, about, entries.into_iter())?,
        }
        Ok(writer)
    }

    /// Adds a level. A faulty one is written as it was read, so that the others keep their positions.
    pub fn write(&mut self, entry: &Entry) -> Result<(), WriteError> {
        match self.format {
            Format::Course => self.course_map(entry)?,
            Format::Xsb | Format::Sok => self.layout.level(&mut self.out, entry)?,
            Format::Slc => slc::level(&mut self.out, entry, self.layout.own_author(entry))?,
        }
        if let Some(level) = entry.level.as_ref().ok().filter(|_| self.format != Format::Course) {
            self.lose(rows::is_open(level), "a wall is added around the map, whose edge was open");
            let is_faulty = level.player().is_none();
            self.lose(is_faulty, "without exactly one player, the level is faulty in this format");
        }
        let holds_notes = matches!(self.format, Format::Xsb | Format::Sok);
        self.lose(!holds_notes && !entry.notes().is_empty(), "a level's notes are left out");
        let holds_routes = self.format == Format::Sok;
        self.lose(!holds_routes && !entry.routes.is_empty(), "stored routes are left out");
        let omits = |what| entry.omitted == Some(what);
        self.lose(omits(Omitted::Comment), "a comment beside a row or in XML is left out");
        self.lose(omits(Omitted::Rest), "the text that could not be read is left out");
        self.has_level = true;
        Ok(())
    }

    /// The output, with all that has been written so far.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.out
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
            slc::end(&mut self.out)?;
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
        if self.has_level {
            return Err(unfit("a course map holds one level"));
        }
        if level.players().iter().any(|&at| level.tiles()[at] == Tile::Goal) {
            return Err(unfit("a course map would lose the goal that the player starts on"));
        }
        self.lose(entry.title.is_some(), "the level's title is left out");
        self.lose(entry.author.is_some(), "the author is left out");
        Ok(self.out.write_all(level.to_course_map().as_bytes())?)
    }
}
