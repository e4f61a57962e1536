//! The tables in use, built from a configuration within a limit on memory.

use std::io::{self, Read, Write};
use std::sync::Arc;

use super::config::{BoundConfig, is_sound};
use super::list::{Cursors, Listed, Tables, for_each_bound};
use super::lower_bound::{Inputs, LowerBound};
use super::potential::{Potential, Potentials};
use crate::board::{SearchDirection, Terrain};
use crate::build_limits::BuildLimits;
use crate::deadlock::{Patterns, find_patterns, search_bytes};
use crate::table::snapshot::{put, take};

/// Raise this whenever any bound's value may change, so that stored searches are rebucketed.
const VERSION: u32 = 2;

/// The tables, which all threads share, and the configuration that would build them again.
pub struct Bounds<'a> {
    terrain: &'a Terrain,
    config: BoundConfig,
    tables: Tables,
    patterns: Option<Arc<[Patterns; 2]>>,
}

impl<'a> Bounds<'a> {
    /// Builds as much of a configuration as fits in the memory, but for the potential, which only
    /// [tuning](super::Tuner) gives. `None` if it was given up.
    pub fn new(terrain: &'a Terrain, config: &BoundConfig, limits: BuildLimits) -> Option<Self> {
        let unbuilt = BoundConfig { patterns: 0, pattern_room: 0, ..config.clone() };
        let mut bounds = Self::cheap(terrain, unbuilt, limits.memory);
        let room = if config.pattern_room == 0 { u64::MAX } else { config.pattern_room };
        let mut sizes = (2..=config.patterns.min(Patterns::MAX_SIZE)).rev();
        sizes.any(|size| bounds.build_patterns(size, room, limits));
        (limits.go_on)().then_some(bounds)
    }

    fn cheap(terrain: &'a Terrain, config: BoundConfig, memory: u64) -> Self {
        let mut bounds = Self { terrain, config, tables: Tables::default(), patterns: None };
        for_each_bound!(B => if *bounds.choice::<B>() == Some(true) {
            bounds.build::<B>(memory);
        });
        bounds
    }

    /// Writes the tables that are dear to build.
    pub fn store(&self, mut out: &mut dyn Write) -> io::Result<()> {
        put(&(self.patterns(), self.get::<Potentials>()), &mut out).map_err(io::Error::other)
    }

    /// The bounds of a configuration, from what `store` wrote for it.
    pub fn load(
        terrain: &'a Terrain,
        config: &BoundConfig,
        mut from: &mut dyn Read,
    ) -> Option<Self> {
        let (patterns, potential) = take(&mut from).ok()?;
        let mut bounds = Self::cheap(terrain, config.clone(), u64::MAX);
        (bounds.config, bounds.patterns) = (config.clone(), Option::map(patterns, Arc::new));
        *Potentials::tables_mut(&mut bounds.tables) = potential;
        Some(bounds)
    }

    pub fn config(&self) -> &BoundConfig {
        &self.config
    }

    /// Equal fingerprints mean equal bounds on every state that both find alive.
    pub fn fingerprint(&self) -> u32 {
        let checksums = for_each_bound!(B => self.get::<B>().map(B::checksum));
        let facts = (VERSION, self.config.bidirectional, checksums);
        crc32fast::hash(&postcard::to_stdvec(&facts).expect("these are plain data"))
    }

    /// The memory that the tables hold.
    pub fn bytes(&self) -> u64 {
        let bounds = for_each_bound!(B => self.get::<B>().map_or(0, B::bytes));
        bounds.iter().sum::<u64>() + self.pattern_bytes()
    }

    pub(super) fn terrain(&self) -> &'a Terrain {
        self.terrain
    }

    pub(super) fn patterns(&self) -> Option<&[Patterns; 2]> {
        self.patterns.as_deref()
    }

    /// The deadlock patterns, for a search that keeps them beyond its turn.
    pub fn share_patterns(&self) -> Option<Arc<[Patterns; 2]>> {
        self.patterns.clone()
    }

    pub(super) fn cursors(&self) -> Cursors<'_> {
        Cursors::new(&self.tables)
    }

    pub(super) fn get<B: Listed>(&self) -> Option<&B> {
        B::tables(&self.tables).as_ref()
    }

    pub(super) fn choice<B: Listed>(&mut self) -> &mut Option<bool> {
        B::choice(&mut self.config.bounds)
    }

    /// Puts a bound in use, if it is sound and fits beside the others. Returns whether it did.
    pub(super) fn build<B: Listed>(&mut self, memory: u64) -> bool {
        let (terrain, bidirectional) = (self.terrain, self.config.bidirectional);
        let inputs = Inputs { terrain, bidirectional, memory: memory.saturating_sub(self.bytes()) };
        self.replace(is_sound::<B>(terrain).then(|| B::build(inputs)).flatten());
        self.get::<B>().is_some()
    }

    /// Changes a bound's tables, and returns those that it had.
    pub(super) fn replace<B: Listed>(&mut self, tables: Option<B>) -> Option<B> {
        *self.choice::<B>() = Some(tables.is_some());
        std::mem::replace(B::tables_mut(&mut self.tables), tables)
    }

    /// The potential that the next tuning builds on.
    pub(super) fn potential(&self) -> Option<&Potential> {
        let all = &self.get::<Potentials>()?.0;
        all.iter().rfind(|it| it.has_regions()).or(all.last())
    }

    pub(super) fn change_potentials<R>(
        &mut self,
        change: impl FnOnce(&mut Vec<Potential>) -> R,
    ) -> R {
        let mut all = self.replace::<Potentials>(None).unwrap_or_default();
        let result = change(&mut all.0);
        self.replace(Some(all).filter(|all| !all.0.is_empty()));
        result
    }

    pub(super) fn set_recheck(&mut self, direction: SearchDirection, wanted: bool) {
        self.config.rechecks[direction] = wanted;
    }

    /// The bytes that patterns of this size are allowed.
    pub(super) fn pattern_room(&self, size: usize, limits: BuildLimits) -> u64 {
        Patterns::room(&self.terrain.board, size).min(limits.memory / 2)
    }

    /// Replaces the patterns, if the larger ones fit on the whole team. Returns whether it did.
    pub(super) fn build_patterns(&mut self, size: usize, room: u64, limits: BuildLimits) -> bool {
        let scratch =
            search_bytes(&self.terrain.board, size).saturating_add(limits.team.pool_bytes());
        let room = room.min(self.pattern_room(size, limits));
        let peak = (self.bytes() - self.pattern_bytes() + room).saturating_add(scratch);
        let agreed = limits.team.gather((peak <= limits.memory).then_some(room));
        let Some(room) = agreed.and_then(|rooms| rooms.into_iter().min()) else { return false };
        self.patterns = None;
        self.patterns = find_patterns(self.terrain, size, room as usize, limits).map(Arc::new);
        (self.config.patterns, self.config.pattern_room) = (size, room);
        true
    }

    fn pattern_bytes(&self) -> u64 {
        self.patterns().into_iter().flatten().map(Patterns::bytes).sum::<usize>() as u64
    }
}
