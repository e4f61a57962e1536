//! The route that a search or the optimizer began with, and what became of it.

use std::fmt;

use sokolean::{Objective, Route};

use super::json::{Record, Status};
use crate::cli::system::units;

#[derive(Clone, Copy)]
pub struct Known {
    /// A word for where it came from.
    origin: &'static str,
    pub moves: usize,
    pub pushes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Beaten,
    ProvedBest,
    NotBeaten,
}

impl Known {
    pub fn new(origin: &'static str, route: &Route) -> Self {
        Self { origin, moves: route.moves(), pushes: route.pushes() }
    }

    /// `None` if the result has no route to compare it with.
    pub fn fate(self, record: &Record) -> Option<Fate> {
        let cost = |moves, pushes| match record.objective {
            Objective::Moves => (moves, 0),
            Objective::Pushes => (pushes, 0),
            Objective::PushesMoves => (pushes, moves),
            _ => (moves, pushes),
        };
        let is_beaten = cost(record.moves?, record.pushes?) < cost(self.moves, self.pushes);
        let unbeaten =
            if record.status == Status::Optimal { Fate::ProvedBest } else { Fate::NotBeaten };
        Some(if is_beaten { Fate::Beaten } else { unbeaten })
    }

    /// A sentence on its fate, with what was gained and what was paid for it.
    pub fn describe(self, record: &Record) -> Option<String> {
        let (fate, moves, pushes) = (self.fate(record)?, record.moves?, record.pushes?);
        let began = units::moves_and_pushes(self.moves, self.pushes);
        let text = format!("the {} route of {began} is {fate}", self.origin);
        if (moves, pushes) == (self.moves, self.pushes) {
            return Some(text);
        }
        let now = units::moves_and_pushes(moves, pushes);
        let (moves, pushes) =
            (moves as i64 - self.moves as i64, pushes as i64 - self.pushes as i64);
        Some(format!("{text}; now {now} ({moves:+}/{pushes:+})"))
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
