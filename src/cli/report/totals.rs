//! How the levels of a collection stand, taken together.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use super::fate::Fate;
use super::json::{Record, Status};
use crate::cli::system::units;

#[derive(Default)]
pub struct Totals {
    statuses: BTreeMap<Status, u64>,
    fates: BTreeMap<Fate, u64>,
    /// The unfinished levels that have no route.
    routeless: u64,
    pub states_expanded: u64,
    seconds: f64,
}

impl Totals {
    pub fn add(&mut self, record: &Record) {
        *self.statuses.entry(record.status).or_default() += 1;
        Fate::of(record).into_iter().for_each(|fate| *self.fates.entry(fate).or_default() += 1);
        self.routeless += u64::from(record.is_open() && record.moves.is_none());
        self.states_expanded = self.states_expanded.saturating_add(record.states_expanded);
        self.seconds += record.seconds;
    }

    pub fn levels(&self) -> u64 {
        self.statuses.values().sum()
    }

    pub fn has(&self, status: Status) -> bool {
        self.statuses.contains_key(&status)
    }

    /// The time of all their searches, which may have run side by side.
    pub fn time(&self) -> String {
        units::duration(Duration::try_from_secs_f64(self.seconds).unwrap_or_default())
    }

    /// Such as `150 optimal, 5 stopped`.
    pub fn counts(&self) -> String {
        list(&self.statuses)
    }

    /// A line for the levels, with the time that they took, and one each for what else is worth telling.
    pub fn describe(&self, time: &str) -> String {
        let (levels, counts) = (self.levels(), self.counts());
        let noun = if levels == 1 { "level" } else { "levels" };
        let lines = [
            Some(format!("{} {noun}: {counts}, in {time}", units::count(levels))),
            (self.routeless > 0).then(|| format!("no route yet: {}", units::count(self.routeless))),
            (!self.fates.is_empty()).then(|| format!("their stored routes: {}", list(&self.fates))),
        ];
        Vec::from_iter(lines.into_iter().flatten()).join("\n")
    }
}

fn list(counts: &BTreeMap<impl Display, u64>) -> String {
    Vec::from_iter(counts.iter().map(|(kind, &n)| format!("{} {kind}", units::count(n)))).join(", ")
}
