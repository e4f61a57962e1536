//! A Sokoban solver that proves the shortest route in very little memory.

pub mod batch;
#[allow(missing_docs, reason = "only `internals` makes it public")]
mod board;
#[allow(missing_docs, reason = "only `internals` makes it public")]
mod bound;
#[allow(missing_docs, reason = "only `internals` makes it public")]
mod build_limits;
mod clock;
mod control;
mod cpu;
#[allow(missing_docs, reason = "only `internals` makes it public")]
mod deadlock;
mod engine;
mod format;
mod game;
mod level;
mod options;
mod parallel;
#[cfg(feature = "cli")]
mod quantity;
#[cfg_attr(not(feature = "mpi"), allow(dead_code, reason = "only `mpi` makes several ranks"))]
mod ranks;
mod record;
mod render;
mod report;
mod route;
mod schedule;
mod search;
mod session;
mod store;
mod table;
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
pub use format::{ReadError, WriteError};
// Only the command needs these, and they carry no promise.
#[doc(hidden)]
pub use format::{Paragraph, RouteFile, Splicer, Stream};
pub use level::{About, Direction, Grid, Level, LevelError, Position, Tile};

#[cfg(feature = "mpi")]
pub use {ranks::RankFigures, session::Cluster};

pub use render::{Animation, Mark, Note, Picture, RenderError};

pub use route::{Metrics, Route, RouteError, Verdict, verify};

pub use engine::States;
pub use engine::setup::EASY_MEMORY;
pub use options::{Objective, Options, WorkDir};
pub use report::analysis::Analysis;
pub use report::cause::{Cause, stuck_box};
pub use report::forecast::Forecast;
pub use report::timeline::Moment;
pub use report::{Limit, Progress, Report, Saved, SearchError, Status};
pub use session::{
    analyze, clean, cost_to_go, offer, optimize, optimize_in, optimize_routes, resume, solve,
    solve_if_easy, status,
};

/// Runs the manual's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
