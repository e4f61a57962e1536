//! The *side searches*: those in memory, which find routes and bounds beside the engine.
//!
//! One is a file, declared here, that implements [`SideSearch`], and a line in the table of
//! [`schedule::shares`](crate::schedule::shares). It knows nothing of threads, ranks, files or clocks.
//! It counts its memory with a [`Room`](crate::table::Room), and its time as *effort*: nanoseconds as
//! estimated from sizes, so that every run repeats.

pub mod beam;
mod common_patterns;
pub mod dijkstra;
pub mod learner;
pub mod optimize;
pub mod penalty;
pub mod probe;
pub mod quick;

use std::io::{Read, Write};
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::board::geometry::Geometry;
use crate::board::{Push, Terrain};
use crate::bound::Bounds;
use crate::build_limits::GoOn;
use crate::options::Objective;

/// A search that works in turns, and keeps its place between them.
pub trait SideSearch: Send {
    /// Works until it has spent the turn's effort, or a little more.
    fn advance(&mut self, turn: &Turn) -> Findings;

    /// What a later run needs so as not to repeat it. Every checkpoint holds this, so keep it small.
    fn memo(&self) -> Value {
        Value::Null
    }

    /// Itself, if it learns more than a memo can hold.
    fn snapshot(&mut self) -> Option<&mut dyn Snapshot> {
        None
    }
}

/// A side search that a later run can go on with. That run may have another amount of memory, or may not
/// find the snapshot.
pub trait Snapshot {
    fn save(&self, to: &mut dyn Write) -> postcard::Result<()>;

    /// It comes before the first turn. An error leaves the search new.
    fn load(&mut self, from: &mut dyn Read) -> postcard::Result<()>;
}

/// Starts a side search. `None` if it does not suit the level or does not fit, and then this run asks no more.
pub type Starter = for<'a> fn(Start<'a, '_>) -> Option<Box<dyn SideSearch + 'a>>;

/// What a side search begins with.
#[derive(Clone, Copy)]
pub struct Start<'a, 'b> {
    /// The board, and what the search counts.
    pub terrain: &'a Terrain,
    pub objective: Objective,
    /// Whether the routes of least cost are to be counted.
    pub counts_routes: bool,
    /// The bytes of heap that it may hold.
    pub memory: usize,
    /// Copies of a search that run side by side have different seeds. The first has 0.
    pub seed: u32,
    pub go_on: GoOn<'a>,
    /// Routes in LURD that the caller gave beside the best.
    pub routes: &'b [String],
    pub memo: &'b Value,
    pub geometry: &'a OnceLock<Geometry<'a>>,
}

impl<'a> Start<'a, '_> {
    pub fn geometry(&self) -> &'a Geometry<'a> {
        self.geometry.get_or_init(|| Geometry::new(&self.terrain.board))
    }

    /// The last run's memo, or the default.
    pub fn recall<T: DeserializeOwned + Default>(&self) -> T {
        T::deserialize(self.memo).unwrap_or_default()
    }
}

/// How the whole search stands when a side search has its turn.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub effort: u64,
    pub bounds: &'a Bounds<'a>,
    /// Equal fingerprints mean equal bounds.
    pub fingerprint: u32,
    /// No route costs less.
    pub lower_bound: u32,
    /// The dearest route that is worth finding. It is `u32::MAX` while there is no route.
    pub ceiling: i64,
    /// The best route, in LURD.
    pub best: Option<&'a str>,
}

/// What came of a turn.
#[derive(Debug, Default)]
pub struct Findings {
    /// The pushes of a route, from the start. The walks are filled in, and it is replayed and kept if it is the best.
    pub route: Option<Vec<Push>>,
    /// No route costs less, in the first measure. [`NO_ROUTE`] proves that there is none.
    pub at_least: u32,
    /// Whether it has also proved that no route beats its own in the second measure.
    pub settles_ties: bool,
    /// How many routes have the least cost, if it has counted them.
    pub optimal_routes: Option<u64>,
    /// What it spent in this turn, which is taken off its credit.
    pub effort: u64,
    /// The states that it expanded in this turn, and those that it holds.
    pub expanded: u64,
    pub stored: u64,
    /// Whether it may well end the whole search soon. Its share may depend on that.
    pub is_promising: bool,
    /// Whether it has nothing more to do. It is then dropped.
    pub is_over: bool,
}

pub const NO_ROUTE: u32 = u32::MAX;
