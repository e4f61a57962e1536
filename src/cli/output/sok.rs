//! Results in a SOK file. If the file exists, its bytes stay and the results are spliced in.
//!
//! Each of its levels gains the routes of the result with the same board. Other levels go after its
//! last, so that none changes its position.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use sokolean::{About, Collection, Entry, Objective, Selection, Splicer, StoredRoute};

use super::existing;
use super::file::{self, OutputFile};
use super::levels::{Index, Levels, board_key};
use super::routes::{self, hash};
use super::turn::{Interrupt, Turn};
use crate::cli::args::files;
use crate::cli::report::Record;
use crate::cli::system::{Budget, Failure, terminal};

pub struct SokOutput {
    target: Target,
    about: About,
    results: Levels,
    /// The offset in `results` up to which they are in the file.
    saved: u64,
    /// The routes of unfinished levels that are not in the file yet, and the offset of each level's latest.
    gains: Levels,
    latest: BTreeMap<usize, u64>,
    /// The levels of the run, until the first save has put them into the file in their order.
    to_lay_out: Option<Vec<Selection>>,
    /// The same for a run of one level, which comes with its first gain.
    lone: Option<Entry>,
}

/// The file, and what this run has done to it.
struct Target {
    path: PathBuf,
    budget: Budget,
    objective: Objective,
    /// The keys of the gains that this run has put there. Nothing else is ever taken out.
    gains: HashSet<u64>,
    has_changed: bool,
    has_new_levels: bool,
}

impl SokOutput {
    /// `sources` are the levels of the run, if they are known.
    pub fn new(path: &Path, about: About, sources: &[Selection], budget: Budget) -> Self {
        let target = Target {
            path: path.to_owned(),
            budget,
            objective: Objective::Any,
            gains: HashSet::new(),
            has_changed: false,
            has_new_levels: false,
        };
        // One level is laid out from its gain, so its file need not stay in memory.
        let sources = if files::level_count(sources) > 1 { sources.to_vec() } else { Vec::new() };
        let (results, gains) = (Levels::new(path, &about), Levels::new(path, &about));
        let (saved, latest, lone) = Default::default();
        Self { target, about, results, saved, gains, latest, to_lay_out: Some(sources), lone }
    }

    pub fn is_empty(&self) -> bool {
        self.results.end() == 0 && self.latest.is_empty()
    }

    pub fn add(&mut self, entry: &Entry, record: &Record) -> io::Result<()> {
        self.target.objective = record.objective;
        let (mut entry, found) = (entry.clone(), Vec::from_iter(routes::stored(record)));
        if entry.routes.is_empty() {
            entry.routes = found;
        } else {
            routes::add(&mut entry, found, record.objective, |_| false);
        }
        self.latest.remove(&self.results.count());
        self.results.push(&entry)
    }

    /// `ahead` is how many results are to come before this level's.
    pub fn gain(&mut self, ahead: usize, entry: &Entry, record: &Record) -> io::Result<()> {
        self.target.objective = record.objective;
        let Some(route) = routes::stored(record) else { return Ok(()) };
        if self.to_lay_out.as_ref().is_some_and(Vec::is_empty) {
            self.lone = Some(entry.clone());
        }
        let (mut entry, offset) = (entry.clone(), self.gains.end());
        entry.routes = vec![route];
        self.gains.push(&entry)?;
        self.latest.insert(self.results.count() + ahead, offset);
        Ok(())
    }

    /// Writes what is new since the last call, unless another process has its turn at the file.
    pub fn save(&mut self) -> Result<(), Failure> {
        let is_new = self.saved < self.results.end() || !self.latest.is_empty();
        let turn = is_new.then(|| Turn::if_free(&file::target(&self.target.path))).flatten();
        turn.map_or(Ok(()), |_turn| self.write(self.saved, Interrupt::from_now()))
    }

    /// Writes every result. If they cannot go into the file, they are kept beside it. Returns
    /// whether that changed the file.
    pub fn finish(&mut self) -> Result<bool, Failure> {
        let (path, interrupt) = (self.target.path.clone(), Interrupt::from_now());
        self.to_lay_out.take_if(|_| self.latest.is_empty());
        let is_file = !file::is_stream(&path);
        let turn = is_file.then(|| Turn::wait_for(&file::target(&path), interrupt)).transpose();
        // Results that were saved go in again, since the file may have been edited or removed.
        if let Err(failure) = turn.and_then(|_turn| self.write(0, interrupt)) {
            let has_results = is_file && self.results.end() > 0;
            let kept = has_results.then(|| whole(&path, &mut self.results).ok()).flatten();
            let Some(kept) = kept else { return Err(failure) };
            return kept.commit_or_keep(Err(failure)).map(|()| false);
        }
        for loss in self.results.losses().iter().filter(|_| self.target.has_new_levels) {
            terminal::warn(format_args!("{}: {loss}", path.display()));
        }
        Ok(self.target.has_changed)
    }

    /// Writes the gains, and the results from the one at `offset` on.
    fn write(&mut self, offset: u64, interrupt: Interrupt) -> Result<(), Failure> {
        let path = self.target.path.clone();
        let spooled = |entries: &mut dyn Iterator<Item = io::Result<Entry>>| {
            let mut levels = Levels::new(&path, &self.about);
            for entry in entries {
                entry.and_then(|it| levels.push(&it)).map_err(|it| Failure::write(&path, it))?;
            }
            Ok::<_, Failure>(levels)
        };
        if let Some(sources) = &self.to_lay_out {
            let entries = sources.iter().flat_map(Selection::entries).chain(self.lone.clone());
            self.target.merge(&mut spooled(&mut entries.map(Ok))?, 0, false, interrupt)?;
            (self.to_lay_out, self.lone) = (None, None);
        }
        let mut gains = spooled(&mut self.latest.values().map(|&offset| self.gains.get(offset)))?;
        self.target.merge(&mut gains, 0, true, interrupt)?;
        (self.gains, self.latest) = (Levels::new(&path, &self.about), BTreeMap::new());
        self.target.merge(&mut self.results, offset, false, interrupt)?;
        self.saved = self.results.end();
        Ok(())
    }
}

impl Target {
    /// Puts the levels from the one at `offset` on into the file. It must be this process's turn.
    fn merge(
        &mut self,
        levels: &mut Levels,
        mut offset: u64,
        are_gains: bool,
        interrupt: Interrupt,
    ) -> Result<(), Failure> {
        let path = &self.path.clone();
        let stamp = || path.metadata().ok().map(|found| (found.len(), found.modified().ok()));
        // One pass takes them all, unless their index would fill a quarter of the memory.
        let most =
            usize::try_from(self.budget.for_search() / 4 / Index::BYTES).unwrap_or(usize::MAX);
        while offset < levels.end() {
            let before = stamp();
            let (new, end) = match existing::sok_file(path, self.budget)? {
                Some(old) => {
                    let index =
                        levels.index(offset, most).map_err(|it| Failure::write(path, it))?;
                    let end = index.end;
                    (self.splice(&old, levels, index, are_gains, interrupt)?, end)
                }
                None => {
                    self.has_new_levels = true;
                    (Some(whole(path, levels)?), levels.end())
                }
            };
            // An editor takes no turn, so a file that it has saved meanwhile is read again.
            if stamp() == before || file::is_stream(path) {
                self.has_changed |= new.is_some();
                new.map_or(Ok(()), OutputFile::commit)?;
                offset = end;
            }
        }
        Ok(())
    }

    /// The file that replaces `old`, or `None` if there is nothing to add.
    fn splice(
        &mut self,
        old: &Collection,
        levels: &mut Levels,
        mut index: Index,
        are_gains: bool,
        interrupt: Interrupt,
    ) -> Result<Option<OutputFile>, Failure> {
        let Self { path, objective, gains, has_new_levels, .. } = self;
        let failed = |error| Failure::write(path, error);
        let mut splicer = Splicer::new(old, OutputFile::create(path)?)?;
        let (mut expected, mut has_changed) = (0, false);
        for mut entry in old.entries() {
            interrupt.check(path)?;
            let (key, before) = (board_key(&entry), entry.clone());
            let gain_key = |route: &StoredRoute| hash((key, &route.title, &route.moves));
            if let Some(offset) = index.place(key) {
                let new = levels.get(offset).map_err(failed)?.routes;
                routes::add(&mut entry, new, *objective, |route| gains.contains(&gain_key(route)));
            }
            for (at, route) in entry.routes.iter().enumerate() {
                match before.routes.get(at).filter(|old| old.moves == route.moves) {
                    Some(old) if routes::has_lost_claim(old, route) => {
                        let place = files::label(Some(&path.to_string_lossy()), entry.position);
                        let title = route.title.as_deref().unwrap_or_default();
                        terminal::warn(format_args!(
                            "{place}: {title} is no longer called optimal"
                        ));
                    }
                    None if are_gains => _ = gains.insert(gain_key(route)),
                    _ => {}
                }
            }
            has_changed |= entry.routes != before.routes;
            splicer.set_routes(&before, &entry.routes).map_err(failed)?;
            expected = digest(expected, entry);
        }
        for offset in index.unplaced() {
            interrupt.check(path)?;
            let entry = levels.get(offset).map_err(failed)?;
            splicer.append(&entry).map_err(failed)?;
            (expected, has_changed, *has_new_levels) = (digest(expected, entry), true, true);
        }
        if !has_changed {
            return Ok(None);
        }
        // The old bytes are safe whatever the reader makes of them, but a new route might be hidden.
        let mut new = splicer.finish().map_err(failed)?;
        let read = new.written()?.and_then(|written| Collection::open(written).ok());
        let entries =
            read.iter().flat_map(Collection::entries).take_while(|_| !interrupt.has_come());
        if entries.fold(0, digest) != expected {
            interrupt.check(path)?;
            return Err(existing::refusal(
                path,
                "new routes could not be told from its other text",
            ));
        }
        Ok(Some(new))
    }
}

/// The levels as a file of their own.
fn whole(path: &Path, levels: &mut Levels) -> Result<OutputFile, Failure> {
    let mut file = OutputFile::create(path)?;
    levels.copy_to(&mut file).map(|()| file).map_err(|error| Failure::write(path, error))
}

/// Adds a level's board and routes to a hash of those before it.
fn digest(before: u64, entry: Entry) -> u64 {
    hash((before, board_key(&entry), Vec::from_iter(entry.routes.iter().map(routes::moves_key))))
}
