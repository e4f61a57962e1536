//! How far a search for any route has got. It is part of the manifest's head.

use serde::{Deserialize, Serialize};

use crate::store::blob::Blob;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bookmark {
    /// For each member, the first attempt that it has not begun. Without a snapshot it goes on
    /// there.
    pub attempts: Vec<u32>,
    /// The attempts in hand.
    pub snapshot: Option<Blob>,
    /// Which portfolio can read the snapshot.
    pub fingerprint: String,
}
