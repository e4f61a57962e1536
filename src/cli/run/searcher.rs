//! Who searches one level: this process, or with `--mpi` all ranks.

use std::path::Path;

#[cfg(feature = "mpi")]
use sokolean::Cluster;
use sokolean::{Level, Options, Progress, Report, SearchError};

use crate::cli::args::settings;
use crate::cli::report::Rank;
use crate::cli::system::{Exit, Failure, signals};

/// Reasons for [`Searcher::refuse`].
pub const NO_STDIN: &str = "cannot read standard input, which only one rank gets: name a file";
pub const ONE_LEVEL: &str = "searches one level";

#[derive(clap::Args, Default)]
pub struct MpiArg {
    /// Run one search across all ranks of mpirun or srun, in a work directory that they share;
    /// --memory, --disk and --threads are then for each rank
    #[arg(long)]
    mpi: bool,
}

#[derive(Clone, Copy)]
pub enum Task<'a> {
    Solve(&'a Level),
    Resume(&'a Path),
}

#[derive(Default)]
pub struct Searcher {
    /// With `--mpi`, until the search takes it.
    #[cfg(feature = "mpi")]
    cluster: Option<Cluster>,
    /// The cluster once the other ranks have heard from this one. MPI ends when it is dropped.
    #[cfg(feature = "mpi")]
    joined: Option<Cluster>,
    rank: usize,
    /// How many there are, with `--mpi`.
    pub ranks: Option<usize>,
    /// How many share this one's machine, and how many its cores.
    pub neighbours: (usize, usize),
    /// What each did in the search.
    pub figures: Vec<Rank>,
}

impl Searcher {
    /// Runs a command that searches at most once.
    pub fn lend(
        arg: &MpiArg,
        command: impl FnOnce(&mut Self) -> Result<Exit, Failure>,
    ) -> Result<Exit, Failure> {
        let mut searcher = Self { neighbours: settings::ALONE, ..Self::default() };
        if arg.mpi { searcher.on_ranks(command) } else { command(&mut searcher) }
    }

    #[cfg(not(feature = "mpi"))]
    fn on_ranks(self, _: impl FnOnce(&mut Self) -> Result<Exit, Failure>) -> Result<Exit, Failure> {
        Err(Failure::bad_input(
            "this sokolean was built without MPI\n\
             Install an MPI library and libclang (on Debian: libopenmpi-dev, openmpi-bin and \
             libclang-dev), and build it with `cargo build --release --features mpi`.",
        ))
    }

    /// If the command ends before its search, the other ranks are told why. All but rank 0 exit with 0.
    /// A launcher would kill rank 0 at the first other code, and add a message of its own for each.
    #[cfg(feature = "mpi")]
    fn on_ranks(
        mut self,
        command: impl FnOnce(&mut Self) -> Result<Exit, Failure>,
    ) -> Result<Exit, Failure> {
        let cluster = Cluster::start()?;
        (self.rank, self.ranks) = (cluster.rank(), Some(cluster.size()));
        if !self.prints() {
            crate::cli::system::terminal::mute();
        }
        let outcome = cluster.neighbours().map_err(Failure::from).and_then(|neighbours| {
            (self.cluster, self.neighbours) = (Some(cluster), neighbours);
            command(&mut self)
        });
        if let Some(cluster) = &mut self.cluster {
            let message = outcome.as_ref().err().and_then(|failure| failure.message.as_deref());
            cluster.withdraw(message.unwrap_or("it has no level to search"));
        }
        if self.prints() { outcome } else { Ok(Exit::Done) }
    }

    /// Whether this process gives the result.
    pub fn prints(&self) -> bool {
        self.rank == 0
    }

    /// Refuses `--mpi` if something that it cannot take is given.
    pub fn refuse(&self, is_given: bool, reason: &str) -> Result<(), Failure> {
        match self.ranks {
            Some(_) if is_given => Err(Failure::bad_input(format!("--mpi {reason}"))),
            _ => Ok(()),
        }
    }

    pub fn search(
        &mut self,
        task: Task,
        options: &Options,
        progress: &mut dyn FnMut(&Progress),
    ) -> Result<Report, SearchError> {
        let stop = signals::stop_flag();
        #[cfg(feature = "mpi")]
        if let Some(cluster) = self.cluster.take() {
            #[cfg(unix)]
            signals::stop_on_usr1();
            let cluster = self.joined.insert(cluster);
            let report = match task {
                Task::Solve(level) => cluster.solve(level, options, progress, stop),
                Task::Resume(dir) => cluster.resume(dir, options, progress, stop),
            };
            self.figures = cluster.figures().iter().map(Rank::from).collect();
            return report;
        }
        match task {
            Task::Solve(level) => sokolean::solve(level, options, progress, stop),
            Task::Resume(dir) => sokolean::resume(dir, options, progress, stop),
        }
    }
}
