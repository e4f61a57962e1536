//! The results on their way to one file.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sokolean::system::Stopwatch;
use sokolean::{Collection, Entry, Selection};

use super::existing;
use super::file::{self, OutputFile};
use super::kind::Kind;
use super::levels::Index;
use super::one::OneOutput;
use super::rows::Rows;
use super::sok::SokOutput;
use super::turn::Interrupt;
use crate::cli::args::input;
use crate::cli::report::Record;
use crate::cli::system::{Budget, Exit, Failure, terminal};

/// Saves lie at least this far apart, and this many times as long as the last one took.
const SAVE_EVERY: Duration = Duration::from_secs(1);
const REST_FACTOR: u32 = 10;
/// The memory that finds a level's latest gain.
const GAIN_BYTES: u64 = 40;

enum Sink {
    One(Box<OneOutput>),
    Rows(Box<Rows>),
    Sok(Box<SokOutput>),
}

/// The file is untouched until [`save`](Self::save) or [`finish`](Self::finish).
pub struct Output {
    path: PathBuf,
    kind: Kind,
    sink: Sink,
    /// The file held levels before the run, and they are not the run's own.
    held_others: bool,
    is_unsaved: bool,
    /// When the last save began, and how long after that the next is due.
    saved: Stopwatch,
    rest: Duration,
    /// An upper estimate of the memory that a save takes.
    pub memory: u64,
}

impl Output {
    /// Prepares for the results of `levels` levels, which are those of `sources` if they come from
    /// files. Call it before any search: it refuses whatever it can foresee.
    pub fn open(
        path: &Path,
        levels: usize,
        sources: &[Selection],
        budget: Budget,
    ) -> Result<Self, Failure> {
        let refuse = |reason: &str| Failure::bad_input(format!("{}: {reason}", path.display()));
        let kind = Kind::of(path).ok_or_else(|| {
            refuse("the name must end in .txt, .out, .sok, .json, .csv, .gif or .html")
        })?;
        if levels > 1 && !kind.holds_several() {
            return Err(refuse(&format!(
                "this format holds one level: choose one of the {levels} with --level, \
                 or write .sok, .json or .csv"
            )));
        }
        let files = || sources.iter().map(Selection::collection);
        let is_source = files().any(|file| is_same_file(path, Path::new(file.name())));
        if is_source && kind != Kind::Sok {
            return Err(refuse("this is the level file, and writing it would lose levels"));
        }
        OutputFile::check(path)?;
        let source = files().next().filter(|_| sources.len() == 1);
        let (sink, old) = if kind == Kind::Sok {
            let about = source.map(Collection::about).transpose()?.unwrap_or_default();
            let output = SokOutput::new(path, about, sources, budget);
            (Sink::Sok(Box::new(output)), existing::sok_file(path, budget)?)
        } else if kind.holds_several() {
            (Sink::Rows(Box::new(Rows::new(kind, path))), None)
        } else {
            let name = source.map(Collection::name).filter(|&name| name != input::STDIN);
            let stem = name.and_then(|name| Path::new(name).file_stem());
            let source = stem.map(|stem| stem.to_string_lossy().into_owned());
            (Sink::One(Box::new(OneOutput { source, ..OneOutput::default() })), None)
        };
        // A save reads the old file and the new, and indexes the levels.
        let reading = files().chain(&old).map(Collection::memory).max().unwrap_or(0);
        let indexed: usize = sources.iter().map(Selection::level_count).sum();
        let output = Self {
            path: path.to_owned(),
            kind,
            sink,
            held_others: old.is_some() && !is_source,
            is_unsaved: false,
            saved: Stopwatch::start(),
            rest: Duration::ZERO,
            memory: 2 * reading + (Index::BYTES + GAIN_BYTES) * indexed as u64,
        };
        output.may_replace().map(|()| output)
    }

    pub fn set_speed(&mut self, speed: Option<u16>) -> Result<(), Failure> {
        match &mut self.sink {
            Sink::One(one) if self.kind == Kind::Gif => one.speed = speed,
            _ if speed.is_none() => {}
            _ => {
                let path = self.path.display();
                return Err(Failure::bad_input(format!("{path}: --speed is for a .gif")));
            }
        }
        Ok(())
    }

    /// Adds a level's result. Give it every level in order, the faulty and unsolved ones too.
    pub fn add(&mut self, entry: &Entry, record: &Record) -> Result<(), Failure> {
        self.is_unsaved = true;
        let added = match &mut self.sink {
            Sink::One(one) => {
                one.set(self.kind, entry, record);
                Ok(())
            }
            Sink::Rows(rows) => rows.add(record),
            Sink::Sok(sok) => sok.add(entry, record),
        };
        added.map_err(|error| Failure::write(&self.path, error))
    }

    /// Notes how a level stands whose result is to come after `ahead` others.
    pub fn gain(&mut self, ahead: usize, entry: &Entry, record: &Record) -> Result<(), Failure> {
        self.is_unsaved = true;
        let noted = match &mut self.sink {
            Sink::One(one) => {
                one.set(self.kind, entry, record);
                Ok(())
            }
            Sink::Rows(rows) => rows.gain(ahead, record),
            Sink::Sok(sok) => sok.gain(ahead, entry, record),
        };
        noted.map_err(|error| Failure::write(&self.path, error))
    }

    /// [Saves](Self::save), unless the last save was too short a time ago.
    pub fn save_if_due(&mut self) -> Result<(), Failure> {
        if self.saved.elapsed() < self.rest {
            return Ok(());
        }
        self.saved = Stopwatch::start();
        let saved = self.save();
        self.rest = SAVE_EVERY.max(REST_FACTOR * self.saved.elapsed());
        saved
    }

    /// Writes what is new. A pipe can be written only once, and a GIF takes too much memory to be
    /// made beside a search.
    pub fn save(&mut self) -> Result<(), Failure> {
        let saved = match &mut self.sink {
            _ if file::is_stream(&self.path) => Ok(()),
            Sink::Sok(sok) => sok.save(),
            _ if !self.is_unsaved || self.kind == Kind::Gif => Ok(()),
            _ => self.written().and_then(|file| {
                file.map_or(Ok(()), |file| self.may_replace().and_then(|()| file.commit()))
            }),
        };
        self.is_unsaved &= saved.is_err();
        // After a signal the run ends, and `finish` writes it all.
        saved.or_else(|failure| if failure.exit == Exit::Stopped { Ok(()) } else { Err(failure) })
    }

    /// Puts the file in its place. With nothing to put in it, warns and leaves what was there.
    pub fn finish(mut self) -> Result<(), Failure> {
        let name = self.path.display().to_string();
        match (self.written()?, &mut self.sink) {
            // It is looked at again, since a level file may have taken the name during the search.
            (Some(file), _) => file.commit_or_keep(self.may_replace())?,
            (_, Sink::Sok(sok)) if !sok.is_empty() => {
                if sok.finish()? && self.held_others {
                    terminal::note(format_args!("{name}: added to what it held"));
                }
            }
            _ => terminal::warn(format_args!("{name}: not written, since there is no route")),
        }
        Ok(())
    }

    /// What it holds as a file that has yet to be put in its place, unless that is nothing or SOK.
    fn written(&mut self) -> Result<Option<OutputFile>, Failure> {
        let path = &self.path;
        match &mut self.sink {
            Sink::One(one) if one.latest.is_some() => one.write(self.kind, path).map(Some),
            Sink::Rows(rows) if !rows.is_empty() => {
                let mut file = OutputFile::create(path)?;
                rows.copy_to(&mut file).map(|()| Some(file)).map_err(|it| Failure::write(path, it))
            }
            _ => Ok(None),
        }
    }

    /// Refuses a level file, unless the output is SOK, which keeps what the file holds.
    fn may_replace(&self) -> Result<(), Failure> {
        match self.kind {
            Kind::Sok => Ok(()),
            Kind::Detail if existing::is_detail_file(&self.path) => Ok(()),
            kind => existing::refuse_levels(&self.path, matches!(kind, Kind::Text | Kind::Detail)),
        }
    }

    /// The failure of a command that a signal stopped before the file was whole.
    pub fn interrupted(&self) -> Failure {
        Interrupt::failure(&self.path)
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((fs::canonicalize(a), fs::canonicalize(b)), (Ok(a), Ok(b)) if a == b)
}
