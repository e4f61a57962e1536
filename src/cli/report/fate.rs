//! What has become of the user's best route.

use std::fmt;

use sokolean::Objective;

use super::json::{Record, Status};
use crate::cli::system::units;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Beaten,
    ProvedBest,
    NotBeaten,
}

/// What the objective makes least of these moves and pushes.
pub fn cost(objective: Objective, (moves, pushes): (usize, usize)) -> (usize, usize) {
    match objective {
        Objective::Pushes => (pushes, 0),
        Objective::MovesPushes => (moves, pushes),
        Objective::PushesMoves => (pushes, moves),
        _ => (moves, 0),
    }
}

impl Fate {
    /// `None` without both routes.
    pub fn of(record: &Record) -> Option<Self> {
        let cost = |counts| cost(record.objective, counts);
        Some(match record.status {
            _ if cost(record.counts()?) < cost(record.initial()?) => Self::Beaten,
            Status::Optimal => Self::ProvedBest,
            _ => Self::NotBeaten,
        })
    }

    /// A sentence with what was gained and what was paid for it. `origin` is a word for where the route
    /// came from.
    pub fn describe(record: &Record, origin: &str) -> Option<String> {
        let (fate, old, new) = (Self::of(record)?, record.initial()?, record.counts()?);
        let [began, now] = [old, new].map(|(moves, pushes)| units::moves_and_pushes(moves, pushes));
        let text = format!("the {origin} route of {began} is {fate}");
        let (moves, pushes) = (new.0 as i64 - old.0 as i64, new.1 as i64 - old.1 as i64);
        Some(if new == old { text } else { format!("{text}; now {now} ({moves:+}/{pushes:+})") })
    }
}

impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Beaten => "beaten",
            Self::ProvedBest => "proved best",
            Self::NotBeaten => "not beaten",
        })
    }
}
