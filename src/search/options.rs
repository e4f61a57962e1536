//! What a caller asks of a search.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What a search minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Objective {
    /// The fewest moves, proved.
    #[default]
    Moves,
    /// The fewest pushes, proved.
    Pushes,
    /// Any route, as soon as possible.
    Any,
}

impl Objective {
    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Moves => "moves",
            Self::Pushes => "pushes",
            Self::Any => "any",
        }
    }
}

/// Where a search spills and checkpoints.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WorkDir {
    /// Nowhere: the search stops when its memory is full, and cannot be resumed.
    #[default]
    None,
    /// This directory. It can be resumed from the moment the search starts.
    At(PathBuf),
    /// A folder in this directory, named after the level, the objective and the mode. It is made
    /// only when the search first spills, checkpoints or stops.
    Under(PathBuf),
}

/// The settings of a search. Start from the default and change what you need.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// What to minimise. Default: moves.
    pub objective: Objective,
    /// Search breadth-first and forward only, pruning nothing but dead squares.
    pub plain: bool,
    /// Cap on the peak resident memory of the whole process, in bytes. 6 MiB of it is left for
    /// the program itself; a caller that holds more subtracts the excess. Default: 1 GiB.
    pub memory: u64,
    /// Cap on the size of the work directory, in bytes.
    pub disk: Option<u64>,
    /// The number of threads. It changes neither the optimum nor the states expanded, but may
    /// change which optimal route is found. Default: all cores.
    pub threads: usize,
    /// How long this run may take.
    pub time_limit: Option<Duration>,
    /// Where to spill and checkpoint. Default: nowhere.
    pub work_dir: WorkDir,
    /// The time between checkpoints. Default: one minute.
    pub checkpoint_every: Duration,
    /// The level's position in its file, for the report. Default: 1.
    pub position: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            objective: Objective::default(),
            plain: false,
            memory: 1 << 30,
            disk: None,
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            time_limit: None,
            work_dir: WorkDir::default(),
            checkpoint_every: Duration::from_secs(60),
            position: 1,
        }
    }
}
