//! How far the choice among the routes of least cost has got.

use serde::{Deserialize, Serialize};

/// The sweeps that follow the search for an objective with a second measure, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sweep {
    /// The backward search goes on to the start, through the forward search's closed states.
    Backward,
    /// The forward search begins again, through the backward search's.
    Forward,
    /// Its states are sorted into layers, by cost alone.
    Layers,
    /// The layers are searched for the least second measure.
    Second,
}
