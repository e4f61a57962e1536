//! One search on all the ranks of an MPI job.

#![cfg_attr(not(feature = "mpi"), allow(dead_code, reason = "tests use threads for ranks"))]

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use super::run::Session;
use super::saved;
use crate::control::Control;
use crate::level::Level;
use crate::options::{Objective, Options, WorkDir};
use crate::ranks::{RankFigures, Ranks};
use crate::record::Record;
use crate::report::Progress;
use crate::report::Report;
use crate::report::SearchError;
use crate::store::{RealDisk, checked_file};

/// What the ranks must have in common, in the order of their words.
const SHARED: [&str; 5] = ["build", "level", "objective", "mode", "route to beat"];

/// The release, and the checksum of the program's file.
static BUILD: LazyLock<String> = LazyLock::new(|| {
    let file = std::env::current_exe().and_then(|path| checked_file::open(&path, 1 << 16));
    format!("{} {:08x}", env!("CARGO_PKG_VERSION"), file.map_or(0, |(_, checksum)| checksum.crc))
});

/// The processes that `mpirun` or `srun` has started, as one of them sees them.
///
/// All ranks make the same calls in the same order. Rank 0's result is the search's. If a rank panics,
/// the whole job is ended, and the search keeps its last checkpoint.
pub struct Cluster {
    ranks: Ranks,
    figures: Vec<RankFigures>,
}

impl Cluster {
    /// Starts MPI, which ends when the result is dropped. A process can do that only once.
    #[cfg(feature = "mpi")]
    pub fn start() -> Result<Self, SearchError> {
        let ranks = Ranks::of_mpi().map_err(refusal)?;
        Ok(Self { ranks, figures: Vec::new() })
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.ranks.rank()
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.ranks.size()
    }

    /// How many ranks share this one's machine, and how many its cores. All ranks must call it, or none.
    #[cfg(feature = "mpi")]
    pub fn neighbours(&self) -> Result<(usize, usize), SearchError> {
        let other_build = |rank| refusal(format!("rank {rank} has another build than rank 0"));
        self.ranks.neighbours(&BUILD, crate::ranks::place())?.map_err(other_build)
    }

    /// [`solve`](crate::solve), on all ranks together.
    ///
    /// It needs [`WorkDir::At`] a directory that all ranks see, and an objective that proves. The
    /// options' `memory`, `disk` and `threads` are for each rank, and all keep to the least `memory`.
    /// A limit or `stop` on any rank stops all.
    pub fn solve(
        &mut self,
        level: &Level,
        options: &Options,
        progress: &mut dyn FnMut(&Progress),
        stop: &AtomicBool,
    ) -> Result<Report, SearchError> {
        self.figures.clear();
        let control = Control::new(stop, options.time_limit).among(&self.ranks);
        let options = agree(&self.ranks, level, options)?;
        let report = Session::new(level, &options, &control)
            .and_then(|session| session.run(&options, Arc::new(RealDisk), progress));
        self.figures = self.ranks.all_gather(self.ranks.take_figures())?;
        report
    }

    /// [`resume`](crate::resume), on all ranks together. Any number of ranks may have left the search.
    pub fn resume(
        &mut self,
        dir: &Path,
        options: &Options,
        progress: &mut dyn FnMut(&Progress),
        stop: &AtomicBool,
    ) -> Result<Report, SearchError> {
        match saved::to_resume(dir, options).map_err(SearchError::from) {
            Ok((level, options)) => self.solve(&level, &options, progress, stop),
            Err(error) => {
                self.withdraw(&error.to_string());
                Err(error)
            }
        }
    }

    /// Call it in place of [`solve`](Self::solve) if this rank cannot take part. The other ranks then
    /// get [`SearchError::Ranks`] with this reason, and do not wait for it.
    pub fn withdraw(&mut self, reason: &str) {
        self.figures.clear();
        withdraw(&self.ranks, reason);
    }

    /// What each rank did in the last search. It is empty if they were refused.
    pub fn figures(&self) -> &[RankFigures] {
        &self.figures
    }
}

fn refusal(reason: impl Into<String>) -> SearchError {
    SearchError::Ranks { reason: reason.into() }
}

/// A rank that takes part has more than one word.
fn withdraw(ranks: &Ranks, reason: &str) {
    // Nothing fails before the ranks have met.
    let _ = ranks.introduce(&[reason.to_owned()]);
}

/// Checks that all ranks can do the same search. Returns the options that this one does it with.
pub fn agree(ranks: &Ranks, level: &Level, options: &Options) -> Result<Options, SearchError> {
    let obstacle = if !matches!(options.work_dir, WorkDir::At(_)) {
        Some("a search on several ranks needs a named work directory that all of them share")
    } else if options.objective == Objective::Any && !options.plain {
        Some("the objective `any` runs on one machine; the ranks take the objectives that prove")
    } else {
        None
    };
    if let Some(reason) = obstacle {
        withdraw(ranks, reason);
        return Err(refusal(reason));
    }
    let route = options.route.as_ref().map(|route| crc32fast::hash(route.to_string().as_bytes()));
    let own: [_; SHARED.len()] = [
        BUILD.clone(),
        format!("{:016x}", Record::new(level, options).level_hash()),
        options.objective.name().to_owned(),
        options.plain.to_string(),
        format!("{route:?}"),
    ];
    let all = ranks.introduce(&own)?;
    for (rank, words) in all.iter().enumerate() {
        if let [reason] = &words[..] {
            return Err(refusal(format!("rank {rank}: {reason}")));
        }
        if let Some(at) = (0..SHARED.len()).find(|&at| words.get(at) != all[0].get(at)) {
            return Err(refusal(format!("rank {rank} has another {} than rank 0", SHARED[at])));
        }
    }
    // The tables and the width of the bands depend on the memory, and all ranks have the same.
    let memory = ranks.min(Some(options.memory))?.unwrap_or(options.memory);
    Ok(Options { memory, ..options.clone() })
}
