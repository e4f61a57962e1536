//! The `--level` option.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use sokolean::{Collection, Entry};

use super::failure::Failure;

/// Positions in a file, such as `3` or `1-10,15`. Each counts once, in file order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Levels {
    /// In order, and apart.
    ranges: Vec<RangeInclusive<usize>>,
}

impl Levels {
    /// What `--level` chose, or every level without it. A position past the end is bad usage.
    pub fn within(chosen: Option<&Self>, collection: &Collection) -> Result<Self, Failure> {
        let count = collection.level_count();
        let levels = chosen.cloned().unwrap_or(Self { ranges: vec![1..=count] });
        match levels.ranges.last() {
            Some(last) if *last.end() > count => Err(no_such_level(collection, *last.end())),
            _ => Ok(levels),
        }
    }

    pub fn count(&self) -> usize {
        self.ranges.iter().map(|range| range.end() - range.start() + 1).sum()
    }

    /// From the first position to the last.
    pub fn span(&self) -> RangeInclusive<usize> {
        *self.ranges[0].start()..=*self.ranges[self.ranges.len() - 1].end()
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> + Send + use<> {
        self.ranges.clone().into_iter().flatten()
    }

    /// Reads the chosen levels, one at a time.
    pub fn entries(&self, collection: &Collection) -> impl Iterator<Item = Entry> + Send + use<> {
        let mut entries = collection.entries();
        let mut passed = 0;
        self.positions().map_while(move |position| {
            entries.nth(position - std::mem::replace(&mut passed, position) - 1)
        })
    }
}

pub fn no_such_level(collection: &Collection, position: usize) -> Failure {
    let (name, count) = (collection.name(), collection.level_count());
    let plural = if count == 1 { "" } else { "s" };
    Failure::bad_input(format!(
        "{name}: there is no level {position}: it has {count} level{plural}"
    ))
}

/// Parses one position, for the commands that take one level.
pub fn position(text: &str) -> Result<usize, String> {
    match text.trim().parse() {
        Ok(0) => Err("levels are counted from 1".to_owned()),
        Ok(position) => Ok(position),
        Err(_) => Err(format!("{text:?} is not a level's position, such as 3")),
    }
}

impl fmt::Display for Levels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.ranges.iter().map(|range| format!("{}-{}", range.start(), range.end()));
        f.write_str(&parts.collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Levels {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut given = Vec::new();
        for part in text.split(',') {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let (first, last) = (position(first)?, position(last)?);
            if first > last {
                return Err(format!("the range {first}-{last} runs backwards"));
            }
            given.push((first, last));
        }
        given.sort_unstable();
        let mut ranges: Vec<RangeInclusive<usize>> = Vec::new();
        for (first, last) in given {
            match ranges.last_mut() {
                Some(open) if first - 1 <= *open.end() => {
                    *open = *open.start()..=last.max(*open.end())
                }
                _ => ranges.push(first..=last),
            }
        }
        Ok(Self { ranges })
    }
}
