//! What a lower bound must provide: shared tables, and a cursor into them for each thread.

use std::fmt::Debug;
use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::board::{Cost, Metric, Mover, Square, Stance, State, Terrain};
use crate::build_limits::BuildLimits;
use crate::deadlock::Patterns;

/// A state's bounds on the cost to the finish and on the cost from the start, indexed by
/// `SearchDirection`. [`Cost::INFINITE`] means that no route passes through the state.
pub type Estimates = [Cost; 2];

/// What tables are built from.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub terrain: &'a Terrain,
    /// Whether the backward bound is used. If not, its tables may be left out.
    pub bidirectional: bool,
    pub patterns: Option<&'a [Patterns; 2]>,
    pub limits: BuildLimits<'a>,
}

/// How the search stands when it asks for stronger tables.
#[derive(Clone, Copy)]
pub struct Growth<'a> {
    pub terrain: &'a Terrain,
    /// States expanded and steps tried so far. One unit is roughly the time of one successor.
    pub work: u64,
    /// By what share the work grows when the proved bound rises by one.
    pub slope: f64,
    /// Typical states of each direction, to tune for. The result is measured on others.
    pub samples: [&'a [State]; 2],
    /// Whether another table has just changed, so that every state will be rebucketed anyway.
    pub rebucketing: bool,
}

/// How the policy decides whether to keep a proposed table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    /// It is kept until all bounds have grown, and then measured against its overhead.
    AfterAll,
    /// The old table is freed first. The new one is measured against its overhead at once.
    AtOnce,
    /// The old table is held meanwhile, and comes back unless the new one is clearly better.
    AgainstOld,
}

/// The tables of one bound, which all threads share.
///
/// The bound must be zero at its own end of a route, and *consistent*: each single move lowers the
/// forward estimate, and raises the backward one, by no more than its cost. For pushes a walk is free,
/// so the value is the same throughout the player's area. It must also be the same for all symmetric
/// images of a state. Zero is always a valid estimate, in either direction.
pub trait LowerBound: Sized + Sync {
    const NAME: &'static str;
    /// The metrics that it is sound for. It is never built for another.
    const METRICS: &'static [Metric];

    /// All that it takes to build the same tables again. The default means no tables.
    ///
    /// The fields of all bounds' settings share one JSON object in the manifest, so each needs a
    /// name of its own, and the struct needs `#[serde(default)]`.
    type Settings: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned;
    type Cursor<'a>: Cursor
    where
        Self: 'a;

    /// Whether these settings ask for tables.
    fn is_wanted(settings: &Self::Settings) -> bool;

    /// The most bytes that are held while the tables are built.
    fn peak_bytes(settings: &Self::Settings, inputs: &Inputs) -> u64;

    /// `None` if it is given up, or if the bound is of no use on this board.
    fn build(settings: &Self::Settings, inputs: &Inputs) -> Option<Self>;

    /// The same as `build`, but it may reuse these tables. Only for [`Trial::AgainstOld`].
    fn rebuild(&self, settings: &Self::Settings, inputs: &Inputs) -> Option<Self> {
        Self::build(settings, inputs)
    }

    /// Writes what is dear to build again. A cheap bound leaves this and `load` as they are.
    fn store(&self, _: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }

    /// The same as `build`, from what `store` wrote for these settings.
    fn load(settings: &Self::Settings, inputs: &Inputs, _: &mut dyn Read) -> Option<Self> {
        Self::build(settings, inputs)
    }

    /// The bytes that the tables hold.
    fn bytes(&self) -> u64;

    /// Feeds the checksum whatever the bound's values depend on, besides the board. If two builds
    /// can differ, it must tell them apart: stored states are rebucketed only when it changes.
    fn fingerprint(&self, crc: &mut crc32fast::Hasher) {
        crc.update(Self::NAME.as_bytes());
    }

    fn cursor<'a>(&'a self, terrain: &Terrain) -> Self::Cursor<'a>;

    // The rest informs the policy. Nothing in it can make a result wrong.

    const TRIAL: Trial = Trial::AfterAll;
    /// Whether its build reads the deadlock patterns, and so comes after theirs.
    const READS_PATTERNS: bool = false;
    /// Whether it counts every box's pushes, so that the matching may be dropped beside it.
    const COVERS_MATCHING: bool = false;
    /// The name of a bound that does its job better. While that is in use, this one does not grow.
    const YIELDS_TO: Option<&'static str> = None;

    /// The settings that a search begins with.
    fn initial(_: &Terrain) -> Self::Settings {
        Self::Settings::default()
    }

    /// Settings that the search can now afford, the best first. It is asked each time the work
    /// doubles, and the first that fits in the memory is tried.
    fn proposals(_current: &Self::Settings, _: &Growth) -> Vec<Self::Settings> {
        Vec::new()
    }

    /// The work that building a proposal is worth, if that is much.
    fn work(_: &Self::Settings, _: &Terrain) -> u64 {
        0
    }

    /// What to try if these settings do not fit. Repeating it must lead to no tables.
    fn weaker(_: &Self::Settings) -> Self::Settings {
        Self::Settings::default()
    }

    /// The share that it adds to the time for each state. It is dropped if it saves less than that.
    /// `None` if it is never dropped.
    fn overhead(&self, _: &Terrain) -> Option<f64> {
        None
    }

    /// Notes in the settings that stay in use that `tried` did not pay.
    fn note_rejection(_kept: &mut Self::Settings, _tried: &Self::Settings) {}

    /// Notes in the settings that replaced others how much they gained, as a logarithm.
    fn note_gain(_: &mut Self::Settings, _gain: f64) {}

    /// Whether settings from a manifest are within the range that `build` can take.
    fn is_plausible(_: &Self::Settings, _: &Terrain) -> bool {
        true
    }

    /// The states in the settings, so that those from a manifest can be checked.
    fn samples(_: &Self::Settings) -> Vec<&State> {
        Vec::new()
    }
}

/// One thread's evaluation of a bound. The search calls `enter` for a state, then `stay` for that
/// state or `shift` for each successor, and after either of them `at` for each square of the player.
///
/// A bound that is computed from scratch needs only `at`. Mark the methods `#[inline(always)]`, so
/// that they are compiled into the hot loop with the CPU's best instructions.
pub trait Cursor {
    /// Takes the boxes of the state whose successors come next.
    #[inline(always)]
    fn enter(&mut self, _: &[Stance]) {}

    /// Selects the boxes just entered, which the mover holds.
    #[inline(always)]
    fn stay(&mut self, _: &Mover) {}

    /// Selects the entered boxes with one of them moved, which the mover holds. Shifts do not add
    /// up. Returns `false` if the bound is infinite wherever the player is.
    #[inline(always)]
    fn shift(&mut self, _: &Mover, _from: Stance, _to: Stance) -> bool {
        true
    }

    /// The bounds of the selected boxes with the player on this square.
    fn at(&mut self, mover: &Mover, player: Square) -> Estimates;
}
