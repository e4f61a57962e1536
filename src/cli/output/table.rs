//! The table of `cost-to-go`, as CSV.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use sokolean::{Level, Position, States};

use super::existing::refuse_levels;
use super::file::{OutputFile, is_stream};
use super::kind::Kind;
use crate::cli::system::Failure;

const HEADER: &[u8] = b"player,boxes,cost\n";
const BUFFER: usize = 64 << 10;

pub struct TableOutput {
    /// `None` for standard output.
    path: Option<PathBuf>,
    /// It is made with the first rows, so that a kill during the search leaves nothing behind.
    file: Option<OutputFile>,
    /// Whole rows that are yet to be written, and the part of a row after its player.
    rows: Vec<u8>,
    rest: Vec<u8>,
    /// The text of each column and row.
    numbers: Vec<String>,
}

impl TableOutput {
    /// Call it before the search: it refuses whatever it can foresee.
    pub fn open(path: &Path, level: &Level) -> Result<Self, Failure> {
        let path = (path != "-").then(|| path.to_owned());
        if let Some(path) = &path {
            if Kind::of(path) != Some(Kind::Csv) && !is_stream(path) {
                return Err(Failure::at(
                    path,
                    "the name must end in .csv, or be - to print the table",
                ));
            }
            OutputFile::check(path).and_then(|()| may_replace(path))?;
        }
        let side = level.tiles().width().max(level.tiles().height());
        let numbers = (0..side).map(|number| number.to_string()).collect();
        Ok(Self { path, file: None, rows: HEADER.into(), rest: Vec::new(), numbers })
    }

    pub fn add(&mut self, states: States) -> Result<(), Failure> {
        let Self { rows, rest, numbers, .. } = self;
        let square = |out: &mut Vec<u8>, (column, row): Position| {
            out.extend_from_slice(numbers[column].as_bytes());
            out.push(b':');
            out.extend_from_slice(numbers[row].as_bytes());
        };
        rest.clear();
        rest.push(b',');
        for (index, &at) in states.boxes.iter().enumerate() {
            rest.extend((index > 0).then_some(b' '));
            square(rest, at);
        }
        writeln!(rest, ",{}", states.cost).expect("writing to memory cannot fail");
        for &player in states.players {
            square(rows, player);
            rows.extend_from_slice(rest);
        }
        if rows.len() >= BUFFER { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), Failure> {
        let written = match (&self.path, &mut self.file) {
            (None, _) => io::stdout().write_all(&self.rows).map_err(Failure::stdout),
            (Some(path), Some(file)) => {
                file.write_all(&self.rows).map_err(|it| Failure::write(path, it))
            }
            (Some(path), file) => {
                *file = Some(OutputFile::create(path)?);
                return self.flush();
            }
        };
        self.rows.clear();
        written
    }

    /// Puts the file in its place.
    pub fn finish(mut self) -> Result<(), Failure> {
        self.flush()?;
        self.file
            .zip(self.path)
            .map_or(Ok(()), |(file, path)| file.commit_or_keep(may_replace(&path)))
    }
}

/// An earlier table may be too large to be read as a level file, so it is known by its first line.
fn may_replace(path: &Path) -> Result<(), Failure> {
    let mut head = [0; HEADER.len()];
    let is_read =
        !is_stream(path) && File::open(path).and_then(|mut it| it.read_exact(&mut head)).is_ok();
    if is_read && head == HEADER { Ok(()) } else { refuse_levels(path, false) }
}
