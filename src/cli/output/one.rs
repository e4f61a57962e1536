//! The formats that hold one level's result.

use std::io::{self, Write};
use std::path::Path;

use sokolean::{Animation, Entry, Level, Picture, RenderError, Route};

use super::file::OutputFile;
use super::kind::Kind;
use super::routes;
use super::turn::Interrupt;
use crate::cli::report::{Record, Status, analysis};
use crate::cli::system::Failure;

#[derive(Default)]
pub struct OneOutput {
    /// What to call a level that has no title.
    pub source: Option<String>,
    /// A GIF's moves a second.
    pub speed: Option<u16>,
    /// The latest result that the format can hold.
    pub latest: Option<(Option<Level>, Record)>,
}

impl OneOutput {
    /// Keeps the result, if the format can hold it.
    pub fn set(&mut self, kind: Kind, entry: &Entry, record: &Record) {
        let needs_no_route = kind == Kind::Svg && entry.level.is_ok()
            || kind == Kind::Detail && record.status == Status::Unsolvable;
        if record.route.is_some() || needs_no_route {
            self.latest = Some((entry.level.clone().ok(), record.clone()));
        }
    }

    /// The latest result as a file, which has yet to be put in its place.
    pub fn write(&self, kind: Kind, path: &Path) -> Result<OutputFile, Failure> {
        let mut file = OutputFile::create(path)?;
        let Some((level, record)) = &self.latest else { return Ok(file) };
        let written = match (kind, level.as_ref().zip(record.route.as_deref())) {
            (Kind::Svg, _) => level.iter().try_for_each(|level| {
                let (title, notes) = (analysis::heading(record), analysis::notes(record));
                Picture::new(level).title(&title).notes(&notes).write_svg(&mut file)
            }),
            (_, None) => writeln!(file, "No solution!"),
            (Kind::Text, Some((level, route))) if level.is_course_map() => {
                writeln!(file, "{}", route.to_ascii_uppercase())
            }
            (Kind::Text, Some((_, route))) => writeln!(file, "{route}"),
            (_, Some((level, route))) => {
                let unfit = |reason| Failure::bad_input(format!("{}: {reason}", path.display()));
                let route = Route::parse(level, route).map_err(|it| unfit(it.to_string()))?;
                let out = Interruptible { file: &mut file, interrupt: Interrupt::from_now() };
                match self.animate(kind, level, &route, record, out) {
                    Ok(()) => Ok(()),
                    Err(RenderError::Io(error)) if error.kind() == INTERRUPTED => {
                        return Err(Interrupt::failure(path));
                    }
                    Err(RenderError::Io(error)) => Err(error),
                    Err(other) => return Err(unfit(other.to_string())),
                }
            }
        };
        written.map(|()| file).map_err(|error| Failure::write(path, error))
    }

    fn animate(
        &self,
        kind: Kind,
        level: &Level,
        route: &Route,
        record: &Record,
        out: impl Write,
    ) -> Result<(), RenderError> {
        let title = match (level.title(), &self.source) {
            // Many collections only number their levels.
            (Some(title), Some(file)) if title.parse::<u32>().is_ok() => format!("{file} {title}"),
            (Some(title), _) => title.to_owned(),
            (None, Some(file)) if record.level == 1 => file.clone(),
            (None, _) => format!("Level {}", record.level),
        };
        let author = level.author().map(|author| format!("Level by {author}"));
        let caption: Vec<_> = routes::proof(record).into_iter().chain(author.as_deref()).collect();
        let caption = caption.join(" · ");
        let animation = Animation::new(level, route)?.title(&title).caption(&caption);
        match kind {
            Kind::Gif => self.speed.map_or(animation, |it| animation.speed(it)).write_gif(out),
            Kind::Html => animation.write_html(out),
            _ => animation.write_detail(out),
        }
    }
}

/// Ends a long write at a signal, so that the temporary file is removed.
struct Interruptible<'a> {
    file: &'a mut OutputFile,
    interrupt: Interrupt,
}

/// Not `Interrupted`, which `write_all` would retry for ever.
const INTERRUPTED: io::ErrorKind = io::ErrorKind::ConnectionAborted;

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.interrupt.has_come() { Err(INTERRUPTED.into()) } else { self.file.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
