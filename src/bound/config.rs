//! Which bounds and deadlock rules are in use. A manifest stores this in place of their tables.

use serde::{Deserialize, Serialize};

use super::list::{Choices, Listed, for_each_bound};
use super::lower_bound::LowerBound;
use crate::board::Terrain;

/// Many times the ways to fill the goals that a backward search starts from.
const MOST_PLAUSIBLE_ENDINGS: u64 = 1 << 12;

/// The default has no bounds: every state is worth 0, and none is dead.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BoundConfig {
    /// Whether to use the deadlock rules that need no table.
    #[serde(rename = "freeze")]
    pub cheap_rules: bool,
    /// Whether there is a backward search, and so a use for backward bounds.
    #[serde(rename = "both_ends")]
    pub bidirectional: bool,
    /// The most boxes in a deadlock pattern, or 0.
    pub patterns: usize,
    /// The bytes that the patterns were allowed. Those that did not fit were left out.
    pub pattern_room: u64,
    /// Whether each direction checks a state for all patterns before expanding it.
    #[serde(rename = "vets")]
    pub rechecks: [bool; 2],
    #[serde(flatten)]
    pub bounds: Choices,
}

pub(super) fn is_sound<B: LowerBound>(terrain: &Terrain) -> bool {
    B::METRICS.contains(&terrain.metric)
}

impl BoundConfig {
    /// The cheap bounds that a search begins with.
    pub fn initial(terrain: &Terrain, bidirectional: bool) -> Self {
        let mut bounds = Choices::default();
        for_each_bound!(B => if is_sound::<B>(terrain) && B::suits(terrain) {
            *B::choice(&mut bounds) = Some(true);
        });
        Self { cheap_rules: true, bidirectional, bounds, ..Self::default() }
    }

    /// Whether there is nothing to evaluate, as in a plain search.
    pub fn is_empty(&self) -> bool {
        let chosen = for_each_bound!(B => *B::choice(&mut { self.bounds }));
        !self.cheap_rules && self.patterns == 0 && !chosen.contains(&Some(true))
    }

    /// Whether a search of this terrain could have chosen it.
    pub fn is_plausible(&self, terrain: &Terrain) -> bool {
        let is_unsound = for_each_bound!(B => {
            *B::choice(&mut { self.bounds }) == Some(true) && !is_sound::<B>(terrain)
        });
        (terrain.board.endings() <= MOST_PLAUSIBLE_ENDINGS || !self.bidirectional)
            && self.patterns <= terrain.board.boxes().len()
            && !is_unsound.contains(&true)
    }
}
