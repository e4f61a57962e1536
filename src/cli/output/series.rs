//! The files that one `-o` names: one for all the results, or with `{stem}` one for each level file.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use sokolean::{Entry, Selection};

use super::kind::Kind;
use super::results::Output;
use crate::cli::args::{files, input};
use crate::cli::report::Record;
use crate::cli::system::{Budget, Failure};

const STEM: &str = "{stem}";

/// `pattern`, with the name of the level file `source` for each `{stem}`.
pub fn expand(pattern: &Path, source: Option<&str>) -> Result<PathBuf, Failure> {
    let Some(text) = with_stem(pattern) else { return Ok(pattern.to_owned()) };
    match source.filter(|&name| name != input::STDIN).and_then(|name| Path::new(name).file_stem()) {
        Some(stem) => Ok(text.replace(STEM, &stem.to_string_lossy()).into()),
        None => Err(Failure::bad_input(format!(
            "{text}: {STEM} stands for a level file's name, and these levels come without one"
        ))),
    }
}

fn with_stem(pattern: &Path) -> Option<&str> {
    pattern.to_str().filter(|text| text.contains(STEM))
}

/// The outputs that are still to be written, in order.
pub struct Series {
    /// Each with the number of results that it lacks. One that has failed is `None`.
    queue: VecDeque<(Option<Output>, usize)>,
    /// How many results have been added.
    added: usize,
}

impl Series {
    /// Prepares for the results of these files. Call it before any search.
    pub fn open(pattern: &Path, files: &[Selection], budget: Budget) -> Result<Self, Failure> {
        if files.len() > 1 && with_stem(pattern).is_none() {
            let advice = format!("put {STEM} in its name, for each level file's");
            refuse_one_level(pattern, &advice)?;
            return Self::single(pattern, files::level_count(files), files, budget);
        }
        let (mut queue, mut owners) = (VecDeque::new(), HashMap::new());
        for file in files {
            let (source, levels) = (file.collection(), file.level_count());
            let path = expand(pattern, Some(source.name()))?;
            if let Some(other) = owners.insert(as_the_system_compares(&path), source.name()) {
                return Err(Failure::bad_input(format!(
                    "{}: both {other} and {} would be written to it: rename one, or run them apart",
                    path.display(),
                    source.name()
                )));
            }
            queue.push_back((
                Some(Output::open(&path, levels, std::slice::from_ref(file), budget)?),
                levels,
            ));
        }
        Ok(Self { queue, added: 0 })
    }

    /// One file, for a level that comes from no level file.
    pub fn of_one(path: &Path, budget: Budget) -> Result<Self, Failure> {
        Self::single(path, 1, &[], budget)
    }

    /// One file, for `levels` levels or fewer that are not all from one level file. `advice` is the
    /// way out of a format that holds one level.
    pub fn of_many(
        path: &Path,
        levels: usize,
        advice: &str,
        budget: Budget,
    ) -> Result<Self, Failure> {
        refuse_one_level(path, advice)?;
        Self::single(path, levels, &[], budget)
    }

    fn single(
        path: &Path,
        levels: usize,
        sources: &[Selection],
        budget: Budget,
    ) -> Result<Self, Failure> {
        let output = Output::open(&expand(path, None)?, levels, sources, budget)?;
        Ok(Self { queue: [(Some(output), levels)].into(), added: 0 })
    }

    /// Sets the speed of a GIF, and refuses one for any other format.
    pub fn at_speed(mut self, speed: Option<u16>) -> Result<Self, Failure> {
        let mut outputs = self.queue.iter_mut().flat_map(|(output, _)| output);
        outputs.try_for_each(|output| output.set_speed(speed)).map(|()| self)
    }

    /// Whether the next result completes a file, and another follows.
    pub fn is_at_end_of_file(&self) -> bool {
        self.queue.len() > 1 && self.queue[0].1 == 1
    }

    /// Adds the next level's result, and puts a file that it completes in its place. After a
    /// failure, the rest of that file's results are passed over.
    pub fn add(&mut self, entry: &Entry, record: &Record) -> Result<(), Failure> {
        let is_last = self.is_at_end_of_file();
        let (output, lacking) = &mut self.queue[0];
        *lacking -= 1;
        let added = output.as_mut().map_or(Ok(()), |output| output.add(entry, record));
        output.take_if(|_| added.is_err());
        let complete = self.queue.pop_front_if(|_| is_last).and_then(|(output, _)| output);
        self.added += 1;
        added.and(complete.map_or(Ok(()), Output::finish))
    }

    /// The failure of a command that a signal stopped before the file in hand was whole.
    pub fn interrupted(&self) -> Option<Failure> {
        self.queue[0].0.as_ref().map(Output::interrupted)
    }

    /// Puts the last file in its place.
    pub fn finish(self) -> Result<(), Failure> {
        self.queue.into_iter().flat_map(|(output, _)| output).try_for_each(Output::finish)
    }

    /// Notes how a level stands whose result is still to come, in any order of levels. `index` counts
    /// the run's levels from 0. In a SOK file its route replaces this run's earlier gain.
    pub fn gain(&mut self, index: usize, entry: &Entry, record: &Record) -> Result<(), Failure> {
        let mut ahead = index - self.added;
        for (output, lacking) in &mut self.queue {
            if ahead < *lacking {
                return output.as_mut().map_or(Ok(()), |output| output.gain(ahead, entry, record));
            }
            ahead -= *lacking;
        }
        Ok(())
    }

    /// Writes the gains and results that are new. Call it as often as you like: each file is written
    /// at most once a second, and for at most a tenth of the time. What fails is tried again.
    pub fn save(&mut self) -> Result<(), Failure> {
        let outputs = self.queue.iter_mut().flat_map(|(output, _)| output);
        outputs.map(Output::save_if_due).fold(Ok(()), Result::and)
    }

    /// The memory to keep from a search, if [`save`](Self::save) is called during it.
    pub fn memory(&self) -> u64 {
        self.queue.iter().flat_map(|(output, _)| output).map(|it| it.memory).max().unwrap_or(0)
    }
}

fn refuse_one_level(path: &Path, advice: &str) -> Result<(), Failure> {
    if Kind::of(path).is_some_and(|kind| !kind.holds_several()) {
        return Err(Failure::bad_input(format!(
            "{}: this format holds one level: write .sok, .json or .csv, or {advice}",
            path.display()
        )));
    }
    Ok(())
}

/// The usual file systems of Windows and macOS ignore letter case.
fn as_the_system_compares(path: &Path) -> String {
    let name = path.to_string_lossy();
    if cfg!(any(windows, target_os = "macos")) { name.to_lowercase() } else { name.into_owned() }
}
