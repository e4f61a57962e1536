//! The `--level` option.

use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use sokolean::{Collection, Selection};

use crate::cli::system::Failure;

/// `--level`, for the commands that take several levels.
#[derive(clap::Args, Default)]
pub struct LevelsArg {
    /// Only these levels, by position in each file from 1, such as 3 or 1-10,15
    #[arg(long, value_name = "N|A-B[,...]")]
    level: Option<Ranges>,
}

impl LevelsArg {
    /// What it chose, or every level without it. A position past the end is bad usage.
    pub fn select(&self, collection: Collection) -> Result<Selection, Failure> {
        match &self.level {
            Some(Ranges(ranges)) => Ok(collection.select(ranges.clone())?),
            None => Ok(collection.into()),
        }
    }

    /// Refuses a choice of more than the levels that the work directory `dir` holds.
    pub fn refuse_outside(
        &self,
        held: &[RangeInclusive<usize>],
        dir: &Path,
    ) -> Result<(), Failure> {
        // The held ranges do not touch, so what follows the end of one is missing.
        let outside = |chosen: &RangeInclusive<usize>| {
            let around = held.iter().find(|range| range.contains(chosen.start()));
            Some(around.map_or(*chosen.start(), |range| range.end() + 1))
                .filter(|it| chosen.contains(it))
        };
        let chosen = self.level.iter().flat_map(|ranges| &ranges.0);
        let Some(missing) = chosen.filter_map(outside).min() else { return Ok(()) };
        let held = Vec::from_iter(held.iter().map(|it| format!("{}-{}", it.start(), it.end())));
        Err(Failure::at(
            dir,
            format!("level {missing} is not in this search, which has {}", held.join(",")),
        ))
    }

    pub fn is_given(&self) -> bool {
        self.level.is_some()
    }
}

/// Parses one position, for the commands that take one level.
pub fn position(text: &str) -> Result<usize, String> {
    match text.trim().parse() {
        Ok(0) => Err("levels are counted from 1".to_owned()),
        Ok(position) => Ok(position),
        Err(_) => Err(format!("{text:?} is not a level's position, such as 3")),
    }
}

#[derive(Clone)]
struct Ranges(Vec<RangeInclusive<usize>>);

impl FromStr for Ranges {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            match (position(first)?, position(last)?) {
                (first, last) if first > last => {
                    Err(format!("the range {first}-{last} runs backwards"))
                }
                (first, last) => Ok(first..=last),
            }
        };
        text.split(',').map(range).collect::<Result<_, _>>().map(Self)
    }
}
