//! The rows of a collection that are shown during its run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use console::Term;

use super::json::{Record, Status};
use super::table::Table;

/// No terminal has room for more.
const MOST_ROWS: usize = 200;
/// The lines of the screen that are not for rows.
const OTHER_LINES: usize = 3;

pub struct Live {
    table: Table,
    /// By the level's index, each with the number of its last change and whether it is to have more turns.
    rows: BTreeMap<usize, (u64, Record, bool)>,
    changes: u64,
}

impl Live {
    pub fn new(table: Table) -> Self {
        Self { table, rows: BTreeMap::new(), changes: 0 }
    }

    /// A record from a running search lacks the user's route, so that is kept.
    pub fn set(&mut self, index: usize, record: &Record, goes_on: bool) {
        let initial = record.initial().or_else(|| self.rows.get(&index)?.1.initial());
        let title = record.title.as_ref().map(|title| title.chars().take(MOST_ROWS).collect());
        let record = Record { route: None, title, ..record.clone() }.with_initial(initial);
        self.changes += 1;
        self.rows.insert(index, (self.changes, record, goes_on));
        if self.rows.len() > 2 * MOST_ROWS {
            let kept = self.latest(MOST_ROWS);
            self.rows.retain(|index, _| kept.binary_search(index).is_ok());
        }
    }

    /// For a row that has been printed for good.
    pub fn remove(&mut self, index: usize) {
        self.rows.remove(&index);
    }

    /// The indexes, in order, of at most so many rows: the running levels, then those whose turns were last.
    fn latest(&self, most: usize) -> Vec<usize> {
        let mut indexes = Vec::from_iter(self.rows.keys().copied());
        indexes.sort_by_key(|index| {
            let (change, record, _) = &self.rows[index];
            Reverse((record.status == Status::Running, (record.seconds > 0.0).then_some(change)))
        });
        indexes.truncate(most);
        indexes.sort_unstable();
        indexes
    }

    /// As many lines as the screen holds.
    pub fn text(&self) -> String {
        let height = usize::from(Term::stderr().size().0).saturating_sub(OTHER_LINES);
        let row = |index| self.table.row(&self.rows[&index].1, self.rows[&index].2) + "\n";
        let rows = String::from_iter(self.latest(height).into_iter().map(row));
        if rows.is_empty() { rows } else { format!("{}\n{rows}", self.table.headings()) }
    }
}
