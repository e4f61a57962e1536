//! A Sokoban solver that proves the shortest route in very little memory.

pub mod batch;
#[allow(missing_docs, reason = "only `internals` makes it public")]
mod board;
#[allow(missing_docs, reason = "only `internals` makes it public")]
mod bound;
#[allow(missing_docs, reason = "only `internals` makes it public")]
mod build_limits;
mod cpu;
#[allow(missing_docs, reason = "only `internals` makes it public")]
mod deadlock;
mod format;
mod game;
mod level;
#[cfg_attr(not(feature = "mpi"), allow(dead_code, reason = "only `mpi` makes several ranks"))]
mod ranks;
mod render;
mod route;
mod search;
mod slices;
mod store;
#[cfg(test)]
mod testing;

/// Private modules, opened to benchmarks. Nothing here carries a promise.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::board::{
        Board, Keys, Metric, SearchDirection, Square, SquareSet, State, Terrain, zobrist,
    };
    pub use crate::bound::{BoundConfig, Bounds, Evaluator};
    pub use crate::build_limits::BuildLimits;
    pub use crate::store::{Codec, hash_key};
}

#[doc(hidden)]
pub mod system;

pub use game::{Game, MoveError, Step};

pub use format::{Collection, Entries, Entry, Format, Selection, StoredRoute, Writer};
pub use format::{Paragraph, ReadError, Stream, WriteError};
pub use level::{About, Direction, Grid, Level, LevelError, Position, Tile};

#[cfg(feature = "mpi")]
pub use {ranks::RankFigures, search::Cluster};

pub use render::{Animation, RenderError};

pub use route::{Metrics, Route, RouteError, Verdict, verify};

pub use search::{
    Cause, Forecast, Limit, Moment, Objective, Options, Progress, Report, Saved, SearchError,
    Status, WorkDir,
};
pub use search::{
    EASY_MEMORY, clean, offer, optimize, optimize_routes, resume, solve, solve_if_easy, status,
    stuck_box,
};

/// Runs the manual's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
