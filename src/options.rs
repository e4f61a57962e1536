//! What a caller asks of a search.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::board::Metric;
use crate::route::Route;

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
    /// The fewest moves, and among those routes the fewest pushes. Both are proved.
    #[serde(rename = "moves/pushes")]
    MovesPushes,
    /// The fewest pushes, and among those routes the fewest moves. Both are proved.
    #[serde(rename = "pushes/moves")]
    PushesMoves,
}

impl Objective {
    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Moves => "moves",
            Self::Pushes => "pushes",
            Self::Any => "any",
            Self::MovesPushes => "moves/pushes",
            Self::PushesMoves => "pushes/moves",
        }
    }

    /// The objective without its second measure. Bounds and costs are in this one's unit.
    pub fn first(self) -> Self {
        match self {
            Self::MovesPushes => Self::Moves,
            Self::PushesMoves => Self::Pushes,
            single => single,
        }
    }

    /// A route's first measure and then its other, so that the better route has the lesser rank.
    /// For `Any` the pushes come first.
    pub fn rank(self, route: &Route) -> (usize, usize) {
        self.order(route.moves(), route.pushes())
    }

    /// The first measure, and the other.
    pub(crate) fn order<T>(self, moves: T, pushes: T) -> (T, T) {
        if self.first() == Self::Moves { (moves, pushes) } else { (pushes, moves) }
    }

    pub(crate) fn metric(self) -> Metric {
        if self.first() == Self::Moves { Metric::Moves } else { Metric::Pushes }
    }

    /// The better of two counts of moves and pushes.
    pub(crate) fn better<T: Copy + Ord>(
        self,
        a: Option<(T, T)>,
        b: Option<(T, T)>,
    ) -> Option<(T, T)> {
        a.into_iter().chain(b).min_by_key(|&(moves, pushes)| self.order(moves, pushes))
    }

    pub(crate) fn has_second(self) -> bool {
        self.first() != self
    }

    /// Its name as part of a folder's.
    pub(crate) fn slug(self) -> String {
        self.name().replace('/', "-")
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
    /// Cap on the size of the work directory, in bytes. Without one, the search leaves a twentieth of
    /// the file system free, or half of what was free when it began if that is less.
    pub disk: Option<u64>,
    /// Without that cap, the least to leave free on the file system, for searches that run as one.
    #[doc(hidden)]
    pub disk_reserve: u64,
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
    /// A known solution, which becomes the best route if it is better. Its copies count against the
    /// memory cap, at 12 bytes for each step.
    pub route: Option<Route>,
    /// Also count the [optimal routes](crate::Report::optimal_routes), or find the boxes at fault if
    /// there is no route. It is a search of its own, with its own work directory.
    pub analyze: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            objective: Objective::default(),
            plain: false,
            memory: 1 << 30,
            disk: None,
            disk_reserve: 0,
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            time_limit: None,
            work_dir: WorkDir::default(),
            checkpoint_every: Duration::from_secs(60),
            position: 1,
            route: None,
            analyze: false,
        }
    }
}

/// The limits of one run, as a manifest holds them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RunLimits {
    memory: u64,
    disk: Option<u64>,
    threads: usize,
    time_limit: Option<Duration>,
    checkpoint_every: Duration,
}

impl RunLimits {
    pub fn of(options: &Options) -> Self {
        let &Options { memory, disk, threads, time_limit, checkpoint_every, .. } = options;
        Self { memory, disk, threads, time_limit, checkpoint_every }
    }

    pub fn options(self) -> Options {
        let Self { memory, disk, threads, time_limit, checkpoint_every } = self;
        Options { memory, disk, threads, time_limit, checkpoint_every, ..Options::default() }
    }
}
