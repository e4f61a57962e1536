//! What a run was asked to do: the first line of its journal. These fields are the stored format.

use std::io;
use std::ops::RangeInclusive;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::files::Files;
use crate::store::checked_file::Checksum;
use crate::{Collection, Objective, Options, ReadError, Selection, WorkDir};

/// Version 2 added several files and two measures. Version 3 added `boards`, and later task lines.
pub const VERSION: u32 = 3;

/// What a collection's run was asked to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    version: u32,
    /// The name of the first level file. It is shown, and never opened.
    pub name: String,
    /// The levels' numbers, such as `1-10,15-15`.
    levels: String,
    pub objective: Objective,
    pub plain: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub analyze: bool,
    pub input: Checksum,
    /// The [hash of the boards](Files::boards).
    pub boards: Option<u64>,
    /// Whether the levels' folders are in the default location, and not beside the journal.
    pub default_location: bool,
    /// With several files, the parts of the input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    files: Vec<Part>,
}

/// The limits of a run, which get a line of the journal so that the next can be given the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub memory: u64,
    pub disk: Option<u64>,
    pub threads: usize,
}

/// One of several level files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Part {
    name: String,
    /// The positions that are chosen in it.
    levels: String,
    bytes: u64,
}

impl Task {
    pub fn new(files: &Files, options: &Options) -> io::Result<Self> {
        let (mut input, name) =
            (Checksum::default(), |file: &Selection| file.collection().name().to_owned());
        let part = |(file, bytes): (&Selection, u64)| Part {
            name: name(file),
            levels: spell(file.ranges()),
            bytes,
        };
        let parts =
            Vec::from_iter(files.selections().iter().zip(files.copy_to(&mut input)?).map(part));
        Ok(Self {
            version: VERSION,
            name: parts[0].name.clone(),
            levels: spell(&files.numbers()),
            objective: options.objective,
            plain: options.plain,
            analyze: options.analyze,
            input,
            boards: Some(files.boards()),
            default_location: !matches!(options.work_dir, WorkDir::At(_)),
            files: if parts.len() > 1 { parts } else { Vec::new() },
        })
    }

    /// Whether the two are the same search, if their boards are the same.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.levels, self.objective, self.plain) == (&other.levels, other.objective, other.plain)
            && self.analyze == other.analyze
    }

    /// A name for its folder. The same search gets the same name.
    pub fn folder(&self) -> String {
        let (boards, mode) =
            (self.boards.unwrap_or_default(), if self.plain { "-plain" } else { "" });
        let purpose = if self.analyze { "-analyze" } else { "" };
        format!("collection-{boards:016x}-{}{mode}{purpose}", self.objective.slug())
    }

    /// The levels in the copy of its input, under the names that their files had.
    pub fn open(&self, copy: &Path) -> Result<Vec<Selection>, ReadError> {
        let select = |file: Collection, levels| {
            let file = if self.boards.is_some() { file } else { file.with_boards_in_comments()? };
            file.select(parse(levels).unwrap_or_default())
        };
        if self.files.is_empty() {
            return Ok(vec![select(Collection::open(copy)?.renamed(&self.name), &self.levels)?]);
        }
        let files =
            Collection::open_parts(copy, self.files.iter().map(|it| (&*it.name, it.bytes)))?;
        files.into_iter().zip(&self.files).map(|(file, part)| select(file, &part.levels)).collect()
    }

    pub fn ranges(&self) -> Option<Vec<RangeInclusive<usize>>> {
        parse(&self.levels)
    }
}

fn spell(ranges: &[RangeInclusive<usize>]) -> String {
    let spell = |range: &RangeInclusive<usize>| format!("{}-{}", range.start(), range.end());
    Vec::from_iter(ranges.iter().map(spell)).join(",")
}

fn parse(ranges: &str) -> Option<Vec<RangeInclusive<usize>>> {
    let parse = |range: &str| {
        let (first, last) = range.split_once('-')?;
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    ranges.split(',').map(parse).collect()
}
