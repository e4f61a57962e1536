//! What `-o` does: results, in the format that the file's extension names.

mod file;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sokolean::{About, Animation, Collection, Entry, Format, Level, Objective, Route};
use sokolean::{RenderError, StoredRoute, WriteError, Writer};

pub use file::OutputFile;

use super::failure::{Exit, Failure};
use super::json::{Record, Standing};
use super::{signals, terminal};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Text,
    Detail,
    Gif,
    Html,
    Sok,
    Json,
}

impl Kind {
    fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "txt" => Self::Text,
            "out" => Self::Detail,
            "gif" => Self::Gif,
            "html" | "htm" => Self::Html,
            "sok" => Self::Sok,
            "json" => Self::Json,
            _ => return None,
        })
    }
}

enum Sink {
    Plain(OutputFile),
    Sok(Writer<OutputFile>),
}

/// The results on their way to a file. It holds one level at a time, and the file is untouched
/// until [`finish`](Self::finish).
pub struct Output {
    path: PathBuf,
    kind: Kind,
    about: About,
    /// What to call a level that has no title.
    source: Option<String>,
    /// The levels that must yet be added, because the output replaces their own file.
    owed: usize,
    /// Made for the first result, so that a killed search leaves no temporary file.
    sink: Option<Sink>,
}

impl Output {
    /// Prepares for the results of `levels` levels, taken from `source` if they come from a file.
    /// Call it before any search: it refuses whatever it can foresee.
    pub fn open(path: &Path, levels: usize, source: Option<&Collection>) -> Result<Self, Failure> {
        let refuse = |reason: &str| Failure::bad_input(format!("{}: {reason}", path.display()));
        let kind = Kind::of(path)
            .ok_or_else(|| refuse("the name must end in .txt, .out, .sok, .json, .gif or .html"))?;
        if levels > 1 && !matches!(kind, Kind::Sok | Kind::Json) {
            return Err(refuse(&format!(
                "this format holds one level: choose one of the {levels} with --level, \
                 or write .sok or .json"
            )));
        }
        let replaced = source.filter(|source| is_same_file(path, Path::new(source.name())));
        if replaced.is_some_and(|source| kind != Kind::Sok || levels < source.level_count()) {
            return Err(refuse("this is the level file, and writing it would lose levels"));
        }
        OutputFile::check(path)?;
        let about = source.filter(|_| kind == Kind::Sok).map(Collection::about).transpose()?;
        let output = Self {
            path: path.to_owned(),
            kind,
            about: about.unwrap_or_default(),
            source: None,
            owed: replaced.map_or(0, Collection::level_count),
            sink: None,
        };
        Ok(output.named(source.map_or("", Collection::name)))
    }

    /// Names untitled levels after this file.
    pub fn named(self, file: &str) -> Self {
        let stem = Path::new(file).file_stem().filter(|&stem| stem != "standard input");
        Self { source: stem.map(|stem| stem.to_string_lossy().into_owned()), ..self }
    }

    /// Adds a level's result. Give it every level in order, the faulty and unsolved ones too.
    pub fn add(&mut self, entry: &Entry, record: &Record) -> Result<(), Failure> {
        self.owed = self.owed.saturating_sub(1);
        let path = self.path.clone();
        let failed = |error| Failure::write(&path, error);
        let found = entry.level.as_ref().ok().zip(record.route.as_deref());
        if found.is_none() && !matches!(self.kind, Kind::Sok | Kind::Json) {
            return Ok(());
        }
        let mut sink = match self.sink.take() {
            Some(sink) => sink,
            None if self.kind == Kind::Sok => {
                let file = OutputFile::create(&path)?;
                Sink::Sok(Writer::new(file, Format::Sok, &self.about).map_err(failed)?)
            }
            None => Sink::Plain(OutputFile::create(&path)?),
        };
        match (&mut sink, found) {
            (Sink::Sok(writer), _) => {
                writer.write(&with_route(entry, record)).map_err(|error| match error {
                    WriteError::Io(error) => failed(error),
                    other => failed(io::Error::other(other)),
                })?;
            }
            (Sink::Plain(file), Some((level, route))) if self.kind != Kind::Json => {
                self.write_route(file, level, route, record)?;
            }
            (Sink::Plain(file), _) => terminal::json_line(file, record).map_err(failed)?,
        }
        self.sink = Some(sink);
        Ok(())
    }

    /// Puts the file in its place. With nothing to put in it, warns and leaves what was there.
    pub fn finish(self) -> Result<(), Failure> {
        let warn = |text: &str| terminal::warn(format_args!("{}: {text}", self.path.display()));
        match self.sink {
            _ if self.owed > 0 => warn("not written, since it would lose levels"),
            None => warn("not written, since there is no route"),
            Some(Sink::Plain(file)) => file.commit()?,
            Some(Sink::Sok(writer)) => {
                writer.losses().iter().for_each(|loss| warn(loss));
                writer.finish().map_err(|error| Failure::write(&self.path, error))?.commit()?;
            }
        }
        Ok(())
    }

    /// The failure of a command that a signal stopped before the file was whole.
    pub fn interrupted(&self) -> Failure {
        Failure::new(Exit::Stopped, format!("{}: not written: interrupted", self.path.display()))
    }

    fn write_route(
        &self,
        file: &mut OutputFile,
        level: &Level,
        text: &str,
        record: &Record,
    ) -> Result<(), Failure> {
        let failed = |error| Failure::write(&self.path, error);
        let unfit = |reason| Failure::bad_input(format!("{}: {reason}", self.path.display()));
        if self.kind == Kind::Text {
            let capitals = level.is_course_map().then(|| text.to_ascii_uppercase());
            return writeln!(file, "{}", capitals.as_deref().unwrap_or(text)).map_err(failed);
        }
        let route = Route::parse(level, text).map_err(|error| unfit(error.to_string()))?;
        let title = match (level.title(), &self.source) {
            // Many collections only number their levels.
            (Some(title), Some(file)) if title.parse::<u32>().is_ok() => format!("{file} {title}"),
            (Some(title), _) => title.to_owned(),
            (None, Some(file)) if record.level == 1 => file.clone(),
            (None, _) => format!("Level {}", record.level),
        };
        let author = level.author().map(|author| format!("Level by {author}"));
        let caption: Vec<_> = proof(record).into_iter().chain(author.as_deref()).collect();
        let caption = caption.join(" · ");
        let written = Animation::new(level, &route).and_then(|animation| {
            let animation = animation.title(&title).caption(&caption);
            let file = Interruptible { file, signalled_before: signals::received() };
            match self.kind {
                Kind::Gif => animation.write_gif(file),
                Kind::Html => animation.write_html(file),
                _ => animation.write_detail(file),
            }
        });
        written.map_err(|error| match error {
            RenderError::Io(error) if error.kind() == INTERRUPTED => self.interrupted(),
            RenderError::Io(error) => failed(error),
            other => unfit(other.to_string()),
        })
    }
}

/// Ends a long write at a signal, so that the temporary file is removed. A signal that came before
/// it has stopped a search, whose best route is still wanted.
struct Interruptible<'a> {
    file: &'a mut OutputFile,
    signalled_before: bool,
}

/// Not `Interrupted`, which `write_all` would retry for ever.
const INTERRUPTED: io::ErrorKind = io::ErrorKind::ConnectionAborted;

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if signals::received() && !self.signalled_before {
            return Err(INTERRUPTED.into());
        }
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// What has been proved of the route, in words.
fn proof(record: &Record) -> Option<&'static str> {
    match (record.status, record.objective) {
        (Standing::Optimal, Objective::Moves) => Some("Proved optimal in moves"),
        (Standing::Optimal, Objective::Pushes) => Some("Proved optimal in pushes"),
        _ => None,
    }
}

/// The entry with the record's route after its own, unless it has that route already.
fn with_route(entry: &Entry, record: &Record) -> Entry {
    let mut entry = entry.clone();
    let (Ok(level), Some(route)) = (&entry.level, &record.route) else { return entry };
    let is_same = |stored: &StoredRoute| {
        Route::parse(level, &stored.moves).is_ok_and(|stored| stored.to_string() == *route)
    };
    if !entry.routes.iter().any(is_same) {
        let (moves, pushes) = (route.len(), record.pushes.unwrap_or_default());
        let proof = proof(record).map(|proof| format!(" ({} by sokolean)", proof.to_lowercase()));
        let title = format!("Solution {moves}/{pushes}{}", proof.unwrap_or_default());
        entry.routes.push(StoredRoute::new(Some(&title), route));
    }
    entry
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((fs::canonicalize(a), fs::canonicalize(b)), (Ok(a), Ok(b)) if a == b)
}
