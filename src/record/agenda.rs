//! How the time has been shared so far, and what the side searches need to go on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// All amounts are effort, in estimated nanoseconds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Agenda {
    /// That of the whole search, on one rank.
    pub age: u64,
    /// The age at which the best route was found.
    pub gained_at: u64,
    /// What the engine may still spend. It is negative after a step that was longer than its turn.
    pub credit: i64,
    /// By the name of the side search.
    pub sides: BTreeMap<String, Account>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Account {
    pub credit: i64,
    pub memo: Value,
}

/// How far a search for any route had got, in formats 2 and 3. Its pack suits only its own release.
#[derive(Clone, Debug, Deserialize)]
pub struct Bookmark {
    attempts: Value,
}

impl From<Bookmark> for Agenda {
    fn from(Bookmark { attempts }: Bookmark) -> Self {
        let sides = [("quick".to_owned(), Account { credit: 0, memo: attempts })].into();
        Self { sides, ..Self::default() }
    }
}
