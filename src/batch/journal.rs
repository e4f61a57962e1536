//! The journal of a collection: what is being solved, then each level's result as it comes.
//!
//! ```text
//! 5d41402a {"version":3,"name":"all.sok","levels":"1-155", ...}    the task
//! 7d793037 {"memory":1073741824,"disk":null,"threads":8}            a run's limits
//! 9e107d9d {"level":1,"title":null,"status":"optimal", ...}        a result
//! └ CRC-32 of the rest of the line, in hexadecimal
//! ```
//!
//! It is only ever appended to, and a level's last line counts. A result that fails its checksum
//! is passed over, so a torn write or a flipped bit costs only solving that level again. A run
//! whose files have other bytes but the same boards adds another task line. Every version keeps this
//! framing and the `version` field.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::ops::RangeInclusive;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::line::Line;
use super::task::{Limits, Task, VERSION};
use crate::SearchError;
use crate::store::checked_file::Checksum;

#[derive(Debug)]
pub struct Journal {
    /// Open for appending, so a read moves no write.
    file: File,
    bytes: u64,
    span: RangeInclusive<usize>,
    /// Where each level's last line began when the journal was opened, or 0 without one.
    offsets: Vec<u64>,
    /// Whether the last line lacks its end.
    torn: bool,
    /// Those of the last run, when the journal was opened.
    pub limits: Option<Limits>,
}

impl Journal {
    /// The memory that the journal of these levels takes at most.
    pub fn memory(levels: &[RangeInclusive<usize>]) -> u64 {
        (span(levels).count() * size_of::<u64>()) as u64
    }

    /// The first line of the journal at `path`, without reading the rest.
    pub fn first_task(path: &Path) -> Option<Task> {
        let mut line = Vec::new();
        BufReader::new(File::open(path).ok()?).read_until(b'\n', &mut line).ok()?;
        decode(&line)
    }

    /// Reads the journal in `file`, which messages call `path`. The task is the last one whose input
    /// is `copied`, or else the first.
    pub fn read(
        file: File,
        path: &Path,
        copied: Option<Checksum>,
    ) -> Result<(Task, Self), SearchError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        #[derive(Deserialize)]
        struct Placed {
            level: usize,
        }

        let unreadable = |error: io::Error| damaged(path, error);
        let mut reader = BufReader::new(&file);
        let mut line = Vec::new();

        let mut bytes = reader.read_until(b'\n', &mut line).map_err(unreadable)? as u64;
        if decode(&line).is_some_and(|found: Versioned| found.version > VERSION) {
            let reason = "it was written by a newer sokolean: upgrade to go on with it";
            return Err(SearchError::Refused { dir: path.to_owned(), reason: reason.to_owned() });
        }
        let no_task = || damaged(path, "its first line fails its checksum");
        let mut task: Task = decode(&line).ok_or_else(no_task)?;
        let span = span(&task.ranges().ok_or_else(no_task)?);
        if *span.end() as u64 > task.input.bytes {
            return Err(no_task());
        }

        let (mut offsets, mut torn) = (vec![0; span.clone().count()], false);
        let mut limits = None;
        loop {
            line.clear();
            if reader.read_until(b'\n', &mut line).map_err(unreadable)? == 0 {
                return Ok((task, Self { file, bytes, span, offsets, torn, limits }));
            }
            if let Some(Placed { level }) = decode(&line)
                && span.contains(&level)
            {
                offsets[level - span.start()] = bytes;
            } else if let Some(later) = decode::<Task>(&line) {
                if Some(later.input) == copied && later.is_like(&task) {
                    task = later;
                }
            } else {
                limits = decode(&line).or(limits);
            }
            bytes += line.len() as u64;
            torn = !line.ends_with(b"\n");
        }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The result that earlier runs left for the level with this number.
    pub fn result(&self, number: usize) -> Option<Line> {
        let offset = *self.offsets.get(number.checked_sub(*self.span.start())?)?;
        if offset == 0 {
            return None;
        }
        let (mut reader, mut line) = (BufReader::with_capacity(512, &self.file), Vec::new());
        reader.seek(SeekFrom::Start(offset)).ok()?;
        reader.read_until(b'\n', &mut line).ok()?;
        decode(&line)
    }

    /// Adds lines made by [`encode`]. They then outlive the process; after a sync, the machine too.
    pub fn append(&mut self, lines: &[u8], sync: bool) -> io::Result<()> {
        if std::mem::replace(&mut self.torn, true) {
            self.file.write_all(b"\n")?;
            self.bytes += 1;
        }
        self.file.write_all(lines)?;
        self.bytes += lines.len() as u64;
        self.torn = false;
        if sync { crate::store::sync(&self.file) } else { Ok(()) }
    }
}

pub fn damaged(file: &Path, reason: impl ToString) -> SearchError {
    SearchError::Damaged { file: file.to_owned(), reason: reason.to_string() }
}

/// From the first position to the last.
fn span(levels: &[RangeInclusive<usize>]) -> RangeInclusive<usize> {
    *levels[0].start()..=*levels[levels.len() - 1].end()
}

/// A value as a line of the journal.
pub fn encode(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("tasks and lines have only plain fields");
    format!("{:08x} {json}\n", crc32fast::hash(json.as_bytes()))
}

fn decode<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    let (crc, json) = str::from_utf8(line).ok()?.strip_suffix('\n')?.split_once(' ')?;
    let is_whole = u32::from_str_radix(crc, 16) == Ok(crc32fast::hash(json.as_bytes()));
    is_whole.then(|| serde_json::from_str(json).ok())?
}
