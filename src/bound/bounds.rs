//! The tables in use, built from a configuration within a limit on memory.

use std::io::{self, Read, Write};
use std::sync::Arc;

use super::config::{BoundConfig, is_sound};
use super::list::{Cursors, Listed, Tables, for_each_bound};
use super::lower_bound::{Inputs, LowerBound};
use crate::board::{SearchDirection, Terrain};
use crate::build_limits::BuildLimits;
use crate::deadlock::{Patterns, find_patterns, search_bytes};

/// Raise this whenever any bound's value may change, so that stored searches are rebucketed.
const VERSION: u32 = 1;

/// The tables, which all threads share, and the configuration that would build them again.
pub struct Bounds<'a> {
    terrain: &'a Terrain,
    config: BoundConfig,
    tables: Tables,
    patterns: Option<Arc<[Patterns; 2]>>,
}

/// A bound that has been taken out of use, and can be put back.
pub(super) struct Removed<B: Listed> {
    tables: Option<B>,
    settings: B::Settings,
}

impl<'a> Bounds<'a> {
    /// Builds as much of a configuration as fits in the memory. `None` if it was given up.
    pub fn new(terrain: &'a Terrain, config: &BoundConfig, limits: BuildLimits) -> Option<Self> {
        let mut bounds = Self {
            terrain,
            config: BoundConfig { patterns: 0, pattern_room: 0, ..config.clone() },
            tables: Tables::default(),
            patterns: None,
        };
        for_each_bound!(B => if !B::READS_PATTERNS {
            bounds.build_what_fits::<B>(limits);
        });
        let room = if config.pattern_room == 0 { u64::MAX } else { config.pattern_room };
        let mut sizes = (2..=config.patterns.min(Patterns::MAX_SIZE)).rev();
        sizes.any(|size| bounds.build_patterns(size, room, limits));
        for_each_bound!(B => if B::READS_PATTERNS {
            bounds.build_what_fits::<B>(limits);
        });
        (limits.go_on)().then_some(bounds)
    }

    /// Writes the tables that are dear to build.
    pub fn store(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&[self.patterns.is_some().into()])?;
        self.patterns().into_iter().flatten().try_for_each(|patterns| patterns.store(out))?;
        for_each_bound!(B => if let Some(bound) = self.get::<B>() {
            bound.store(out)?;
        });
        Ok(())
    }

    /// The bounds of a configuration, from what `store` wrote for it.
    pub fn load(
        terrain: &'a Terrain,
        config: &BoundConfig,
        limits: BuildLimits,
        from: &mut dyn Read,
    ) -> Option<Self> {
        let (board, mut has_patterns) = (&terrain.board, [0]);
        let mut bounds =
            Self { terrain, config: config.clone(), tables: Tables::default(), patterns: None };
        from.read_exact(&mut has_patterns).ok()?;
        if has_patterns != [0] {
            bounds.patterns =
                Some(Arc::new([Patterns::load(board, from)?, Patterns::load(board, from)?]));
        }
        for_each_bound!(B => if B::is_wanted(bounds.settings::<B>()) {
            let tables = B::load(bounds.settings::<B>(), &bounds.inputs(limits), from)?;
            *B::tables_mut(&mut bounds.tables) = Some(tables);
        });
        Some(bounds)
    }

    pub fn config(&self) -> &BoundConfig {
        &self.config
    }

    /// Equal fingerprints mean equal bounds on every state that both find alive.
    pub fn fingerprint(&self) -> u32 {
        let (config, mut crc) = (&self.config, crc32fast::Hasher::new_with_initial(VERSION));
        // Released work directories begin with these bytes, which stand for three of the bounds.
        crc.update(&[
            config.bidirectional.into(),
            config.bounds.matching.wanted.into(),
            config.bounds.corridors.wanted.into(),
            config.bounds.pattern_database.size as u8,
        ]);
        for_each_bound!(B => if let Some(bound) = self.get::<B>() {
            bound.fingerprint(&mut crc);
        });
        crc.finalize()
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

    /// Whether there is nothing to evaluate, as in a plain search.
    pub(super) fn is_empty(&self) -> bool {
        let built = for_each_bound!(B => self.get::<B>().is_some());
        !self.config.cheap_rules && self.patterns.is_none() && !built.contains(&true)
    }

    pub(super) fn cursors(&self) -> Cursors<'_> {
        Cursors::new(&self.tables, self.terrain)
    }

    pub(super) fn get<B: Listed>(&self) -> Option<&B> {
        B::tables(&self.tables).as_ref()
    }

    pub(super) fn settings<B: Listed>(&self) -> &B::Settings {
        B::settings(&self.config.bounds)
    }

    /// The most memory that building a bound takes, beside the tables that there are.
    pub(super) fn peak_bytes<B: Listed>(&self, settings: &B::Settings, limits: BuildLimits) -> u64 {
        B::peak_bytes(settings, &self.inputs(limits))
    }

    /// Frees a bound's tables and builds others, whatever the memory. Returns whether it succeeded.
    pub(super) fn build<B: Listed>(&mut self, settings: &B::Settings, limits: BuildLimits) -> bool {
        drop(self.remove::<B>());
        let Some(tables) = B::build(settings, &self.inputs(limits)) else { return false };
        self.restore(Removed { tables: Some(tables), settings: settings.clone() });
        true
    }

    /// Builds tables in place of those that were removed. Returns whether it succeeded.
    pub(super) fn rebuild<B: Listed>(
        &mut self,
        old: &Removed<B>,
        settings: &B::Settings,
        limits: BuildLimits,
    ) -> bool {
        let Some(old) = &old.tables else { return self.build::<B>(settings, limits) };
        let Some(tables) = old.rebuild(settings, &self.inputs(limits)) else { return false };
        self.restore(Removed { tables: Some(tables), settings: settings.clone() });
        true
    }

    pub(super) fn remove<B: Listed>(&mut self) -> Removed<B> {
        let settings = B::settings_mut(&mut self.config.bounds);
        let removed =
            Removed { tables: B::tables_mut(&mut self.tables).take(), settings: settings.clone() };
        while B::is_wanted(settings) {
            *settings = B::weaker(settings);
        }
        removed
    }

    pub(super) fn restore<B: Listed>(&mut self, removed: Removed<B>) {
        *B::tables_mut(&mut self.tables) = removed.tables;
        *B::settings_mut(&mut self.config.bounds) = removed.settings;
    }

    pub(super) fn note_rejection<B: Listed>(&mut self, tried: &B::Settings) {
        B::note_rejection(B::settings_mut(&mut self.config.bounds), tried);
    }

    pub(super) fn note_gain<B: Listed>(&mut self, gain: f64) {
        B::note_gain(B::settings_mut(&mut self.config.bounds), gain);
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

    fn inputs<'b>(&'b self, limits: BuildLimits<'b>) -> Inputs<'b> {
        let (terrain, bidirectional) = (self.terrain, self.config.bidirectional);
        Inputs { terrain, bidirectional, patterns: self.patterns(), limits }
    }

    /// Builds a bound by its settings, or by weaker ones if those do not fit.
    fn build_what_fits<B: Listed>(&mut self, limits: BuildLimits) {
        let mut settings = self.remove::<B>().settings;
        while B::is_wanted(&settings) && is_sound::<B>(self.terrain) {
            let peak = self.bytes().saturating_add(self.peak_bytes::<B>(&settings, limits));
            if peak <= limits.memory && self.build::<B>(&settings, limits) {
                return;
            }
            settings = B::weaker(&settings);
        }
    }
}
