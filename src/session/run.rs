//! One run of a search, from opening its work directory to leaving it in order.

use std::sync::Arc;
use std::time::Duration;

use super::any;
use super::saved::{adopt, amend, commit_result, refuse_fault, remove_buckets, stored};
use crate::board::{Board, Settled, Shape, Terrain};
use crate::bound::BoundConfig;
use crate::control::{Break, Control, Flow};
use crate::engine::Problem;
use crate::engine::setup::Setup;
use crate::level::Level;
use crate::options::{Objective, Options, WorkDir};
use crate::record::puzzle::Lurd;
use crate::record::{Record, plausible};
use crate::report::{Limit, Progress, Report, SearchError};
use crate::route::Route;
use crate::schedule::{Aim, Schedule, prove};

use crate::store::{Directory, Disk, Manifest, Name, Shortage, StoreError};

pub const EXHAUSTED: &str = "search exhausted: no sequence of pushes puts every box on a target";

pub struct Session<'a> {
    pub level: &'a Level,
    pub control: &'a Control<'a>,
    pub record: Record,
    /// `None` if the level is settled without a search.
    pub plan: Option<(Terrain, Setup)>,
    pub dir: Option<Directory>,
    pub table: Vec<u8>,
}

/// With spare goals the backward search starts from every way to fill them, so they must be few.
fn can_search_backward(board: &Board) -> bool {
    let endings = board.endings();
    endings == 1 || endings <= 256 && board.boxes().len() <= 32
}

impl<'a> Session<'a> {
    /// Checks that the level can be searched. It touches no file.
    pub fn new(
        level: &'a Level,
        options: &Options,
        control: &'a Control<'a>,
    ) -> Result<Self, SearchError> {
        if options.analyze && !control.ranks().is_alone() {
            return Err(SearchError::Ranks { reason: "an analysis runs on one machine".into() });
        }
        let mut record = Record::new(level, options);
        let route_length = options.route.as_ref().map_or(0, Route::moves);
        let plan = match Board::new(level) {
            Ok(board) => {
                let setup = Setup::new(level, &board, options, route_length, control.ranks())?;
                let terrain = Terrain::new(board, options.objective.metric(), !options.plain);
                if !options.plain {
                    record.bound_config =
                        BoundConfig::initial(&terrain, can_search_backward(&terrain.board));
                }
                Some((terrain, setup))
            }
            Err(Settled::TooLarge { what, found, limit }) => {
                return Err(SearchError::TooLarge { what, found, limit });
            }
            Err(Settled::Unsolvable(reason)) => {
                record.finish(&reason, control);
                None
            }
            Err(Settled::Stranded((column, row))) => {
                let reason = format!("the box at column {column}, row {row} can reach no target");
                record.finish(&reason, control);
                None
            }
            Err(Settled::Solved) => {
                record.keep(String::new().into())?;
                record.finish("", control);
                None
            }
        };
        if let Some(route) = &options.route {
            let route = Lurd::solving(level, route).ok_or(SearchError::NotASolution)?;
            record.adopt(route).expect("a level with a route is not settled as having none");
        }
        Ok(Self::of(level, control, record, plan))
    }

    pub fn of(
        level: &'a Level,
        control: &'a Control<'a>,
        mut record: Record,
        plan: Option<(Terrain, Setup)>,
    ) -> Self {
        if let Some((Terrain { board, symmetry, .. }, _)) = &plan {
            let live = board.live_squares().map(|square| board.position(square));
            record.numbering = (live.collect(), symmetry.images().len());
        }
        Self { level, control, record, plan, dir: None, table: Vec::new() }
    }

    /// Does the whole run.
    pub fn run(
        self,
        options: &Options,
        disk: Arc<dyn Disk>,
        progress: &mut dyn FnMut(&Progress),
    ) -> Result<Report, SearchError> {
        self.run_with(options, disk, &mut |session| session.search(progress))
    }

    /// The same, with another search.
    pub fn run_with(
        mut self,
        options: &Options,
        disk: Arc<dyn Disk>,
        search: &mut dyn FnMut(&mut Self) -> Flow,
    ) -> Result<Report, SearchError> {
        let outcome = match self.open_together(options, disk) {
            Ok(Some(report)) => return Ok(report),
            Ok(None) => {
                self.fit_stored(options)?;
                search(&mut self)
            }
            Err(error) => Err(error.into()),
        };
        Ok(self.conclude(outcome)?.expect("only an easy search gives up"))
    }

    /// Does the whole run on this thread, in little memory and with no files, unless it is not easy.
    pub fn run_if_easy(mut self, options: &Options) -> Option<Report> {
        if let Some((_, setup)) = &mut self.plan {
            if options.objective == Objective::Any && !options.plain && options.route.is_none() {
                return None;
            }
            *setup = setup.clone().easy()?;
        }
        self.search(&mut |_| {}).ok()?;
        self.conclude(Ok(())).ok()?
    }

    /// Rank 0 opens the work directory, and the other ranks take its record.
    fn open_together(
        &mut self,
        options: &Options,
        disk: Arc<dyn Disk>,
    ) -> Result<Option<Report>, StoreError> {
        let ranks = self.control.ranks();
        let opened = if ranks.is_root() { self.open(options, disk.clone()) } else { Ok(None) };
        let mut report = ranks.settle(opened)?;
        if let Some((terrain, _)) = self.plan.as_ref().filter(|_| !self.record.finished) {
            self.record.parts.regroup(ranks.size(), &self.table, Shape::of(&terrain.board).words);
        }
        if let WorkDir::At(path) = &options.work_dir
            && !ranks.is_alone()
        {
            let new = || Directory::for_ranks(path, options.disk, ranks.size(), disk);
            let dir = self.dir.get_or_insert_with(new);
            let json = || serde_json::to_vec(&self.record).expect("a record is plain data");
            let (head, is_over) = ranks.broadcast(0, || (json(), report.is_some()))?;
            if !ranks.is_root() {
                self.record = serde_json::from_slice(&head).expect("all ranks have one build");
                report = is_over.then(|| self.record.report(self.level, Duration::ZERO, Some(dir)));
            }
            let reason = format!(
                "rank {} does not see the files or the lock of rank 0 there; name a directory that all ranks share, on a mount whose locks hold across machines (Lustre: flock; BeeGFS: tuneUseGlobalFileLocks; NFS: no nolock or local_lock=all)",
                ranks.rank()
            );
            // A copy on a local disk has a manifest too, but not the lock that rank 0 holds.
            let is_locked = is_over || ranks.is_root() || dir.in_use();
            let is_seen = is_locked && dir.file(Name::Manifest).exists();
            ranks.settle(is_seen.then_some(()).ok_or_else(|| StoreError::refused(path, reason)))?;
        }
        Ok(report)
    }

    /// Takes up the search in the work directory, or begins one there. Returns the report if the
    /// directory holds a finished search.
    fn open(
        &mut self,
        options: &Options,
        disk: Arc<dyn Disk>,
    ) -> Result<Option<Report>, StoreError> {
        let (path, named) = match &options.work_dir {
            WorkDir::None => return Ok(None),
            WorkDir::At(path) => (path.clone(), true),
            WorkDir::Under(parent) => (parent.join(self.record.folder()), false),
        };
        let ranks = self.control.ranks().size();
        let dir = Directory::for_ranks(&path, options.disk, ranks, disk);
        let dir = self.dir.insert(dir.with_reserve(options.disk_reserve));
        let terrain = self.plan.as_ref().map(|plan| &plan.0);
        // It gives the stored table, and whether the caller's route is better than the stored one.
        let take_up = |dir: &Directory, record: &mut Record| {
            let Some((stored, _, table)) = stored(dir)? else { return Ok(None) };
            if let Some(what) = record.difference(&stored) {
                let reason = format!(
                    "it belongs to another search, with another {what}: `resume` goes on with that one, and this one needs another directory"
                );
                return Err(StoreError::refused(dir.path(), reason));
            }
            if !stored.finished {
                refuse_fault(dir, plausible::misfit(&stored, record, terrain))?;
            }
            let known = record.continue_from(stored);
            Ok(Some((table, known.map_or(Ok(false), |route| adopt(dir, record, route))?)))
        };
        // Look before locking, so that a refusal touches nothing.
        let found = take_up(dir, &mut self.record)?.map(|(_, is_beaten)| is_beaten);
        if found == Some(false) && self.record.finished {
            // A crash may have come between the result and the removal of the buckets.
            if dir.files()?.iter().any(|file| !matches!(file.0, Name::Manifest | Name::Lock))
                || !dir.parts()?.is_empty()
            {
                dir.lock().and_then(|()| remove_buckets(dir))?;
            }
            return Ok(Some(self.record.report(self.level, Duration::ZERO, Some(dir))));
        }
        if found.is_some() || named {
            dir.lock()?;
            let (table, is_beaten) = take_up(dir, &mut self.record)?.unzip();
            if !self.record.finished {
                self.record.note_start();
            }
            self.record.parts.remove_unlisted(dir)?;
            if table.as_ref().is_none_or(Vec::is_empty) {
                dir.remove_unlisted(&[])?;
            }
            if let Some(table) = table {
                if is_beaten == Some(true) {
                    if_room(amend(dir, &mut self.record, table.clone(), self.control))?;
                }
                self.table = table;
            } else {
                dir.commit(&Manifest {
                    head: self.record.head(self.control, None),
                    table: Vec::new(),
                })?;
            }
        }
        Ok(None)
    }

    /// Makes room for the stored route and the list of the stored buckets, which a run with more
    /// memory may have left.
    fn fit_stored(&mut self, options: &Options) -> Result<(), SearchError> {
        let Some((terrain, setup)) = &mut self.plan else { return Ok(()) };
        let length = self.record.route_length();
        if Setup::route_bytes(length) > 0 {
            let length = length.max(options.route.as_ref().map_or(0, Route::moves));
            *setup = Setup::new(self.level, &terrain.board, options, length, self.control.ranks())?;
        }
        setup.fit(&self.table, &self.record.parts, options)
    }

    /// Searches, and records the end or the stop.
    pub fn search(&mut self, progress: &mut dyn FnMut(&Progress)) -> Flow {
        let Some((terrain, setup)) = self.plan.as_ref().filter(|_| !self.record.finished) else {
            return Ok(());
        };
        let (level, control, record) = (self.level, self.control, &mut self.record);
        record.publish(control, self.dir.as_ref());
        let problem = Problem { level, terrain, setup, control };
        if record.is_answered() {
            // The caller's route has settled it.
        } else if record.objective == Objective::Any && !record.plain {
            let dir = self.dir.as_mut();
            Schedule::lend(problem, Aim::AnyRoute, &[], progress, |schedule| {
                any::run(problem, schedule, record, dir)
            })?;
        } else {
            let table = std::mem::take(&mut self.table);
            control.ranks().settle(
                match prove(problem, record, &mut self.dir, table, progress) {
                    Err(Break::Failed(error)) => Err(error),
                    outcome => Ok(outcome),
                },
            )??;
        }
        self.record.finish(EXHAUSTED, self.control);
        match &mut self.dir {
            Some(dir) if dir.is_locked() => Ok(commit_result(dir, &mut self.record, control)?),
            _ => Ok(()),
        }
    }

    /// The report of a run that ended so. `None` if it was not easy.
    pub fn conclude(mut self, outcome: Flow) -> Result<Option<Report>, SearchError> {
        match outcome {
            Ok(()) => {}
            Err(Break::Halted(halt)) => self.record.note_halt(halt),
            Err(Break::NotEasy) => return Ok(None),
            Err(Break::Failed(StoreError::Full(shortage, reason))) => {
                self.fall_back(shortage.into(), reason)?;
            }
            Err(error) => return Err(error.into()),
        }
        let dir = self.dir.as_ref().filter(|dir| dir.is_locked());
        Ok(Some(self.record.report(self.level, self.control.elapsed(), dir)))
    }

    /// There is no room: go back to the last checkpoint, and add to it what can still be kept.
    fn fall_back(&mut self, limit: Limit, reason: String) -> Result<(), StoreError> {
        if !self.record.finished {
            self.record.note_shortage(limit, reason);
        }
        let Some(dir) = self.dir.as_mut().filter(|dir| dir.is_locked()) else { return Ok(()) };
        dir.remove_snapshots()?;
        let Some((mut saved, _, table)) = stored(dir)? else {
            // Not even the first checkpoint fitted, so there is nothing to resume.
            dir.remove_unlisted(&[])?;
            self.dir = None;
            return Ok(());
        };
        saved.parts.roll_back(dir)?;
        if self.record.finished {
            self.record.parts = saved.parts;
        } else {
            saved.learn_from(&self.record);
            self.record = saved;
        }
        if_room(amend(dir, &mut self.record, table, self.control))
    }
}

/// For a change that the search can do without.
fn if_room(outcome: Result<(), StoreError>) -> Result<(), StoreError> {
    match outcome {
        Err(StoreError::Full(..)) => Ok(()),
        other => other,
    }
}

impl From<Shortage> for Limit {
    fn from(shortage: Shortage) -> Self {
        match shortage {
            Shortage::Memory => Self::Memory,
            Shortage::Disk => Self::Disk,
            Shortage::FileSystem => Self::FileSystem,
        }
    }
}

impl From<StoreError> for SearchError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Full(_, reason) => {
                Self::Io { file: "the work directory".into(), cause: std::io::Error::other(reason) }
            }
            StoreError::Refused { dir, reason } => Self::Refused { dir, reason },
            StoreError::Damaged { file, reason } => Self::Damaged { file, reason },
            StoreError::Io { file, cause } => Self::Io { file, cause },
        }
    }
}

impl From<Break> for SearchError {
    fn from(outcome: Break) -> Self {
        match outcome {
            Break::Failed(error) => error.into(),
            Break::Contradiction(reason) => Self::Contradiction { reason },
            Break::Halted(_) | Break::NotEasy => unreachable!("{outcome:?} is no error"),
        }
    }
}
