//! The formats with a row for each level: lines of JSON, and CSV with the same fields.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use serde_json::Value;

use super::kind::Kind;
use super::spool::Spool;
use crate::cli::report::Record;
use crate::cli::system::terminal;

pub struct Rows {
    kind: Kind,
    /// The CSV's first line.
    header: Vec<u8>,
    is_ascii: bool,
    results: Spool,
    /// The rows of levels whose results are still to come, and the offset of each level's latest.
    gains: Spool,
    latest: BTreeMap<usize, u64>,
}

impl Rows {
    pub fn new(kind: Kind, path: &Path) -> Self {
        let (results, gains, (header, latest)) =
            (Spool::new(path), Spool::new(path), Default::default());
        Self { kind, header, is_ascii: true, results, gains, latest }
    }

    pub fn is_empty(&self) -> bool {
        self.results.count() == 0 && self.latest.is_empty()
    }

    pub fn add(&mut self, record: &Record) -> io::Result<()> {
        let row = self.row(record)?;
        self.latest.remove(&self.results.count());
        self.results.push(0, &row)
    }

    /// `ahead` is how many results are to come before this level's.
    pub fn gain(&mut self, ahead: usize, record: &Record) -> io::Result<()> {
        let (row, offset) = (self.row(record)?, self.gains.end());
        self.gains.push(0, &row)?;
        self.latest.insert(self.results.count() + ahead, offset);
        Ok(())
    }

    pub fn copy_to(&mut self, out: &mut impl Write) -> io::Result<()> {
        // Without a byte order mark, Excel would read the file in the system's own encoding.
        if self.kind == Kind::Csv && !self.is_ascii {
            out.write_all("\u{feff}".as_bytes())?;
        }
        out.write_all(&self.header)?;
        self.results.copy_to(out)?;
        self.latest.values().try_for_each(|&offset| out.write_all(&self.gains.get(offset)?.text))
    }

    fn row(&mut self, record: &Record) -> io::Result<Vec<u8>> {
        let mut row = Vec::new();
        if self.kind == Kind::Json {
            return terminal::json_line(&mut row, record).map(|()| row);
        }
        let fields: serde_json::Map<_, _> = serde_json::from_value(serde_json::to_value(record)?)?;
        if self.header.is_empty() {
            csv::Writer::from_writer(&mut self.header).write_record(fields.keys())?;
        }
        csv::Writer::from_writer(&mut row).write_record(fields.values().map(cell))?;
        self.is_ascii &= row.is_ascii();
        Ok(row)
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => {
            // A spreadsheet would run such text as a formula.
            let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
            format!("{}{}", if is_formula { "'" } else { "" }, terminal::safe(text))
        }
        other => other.to_string(),
    }
}
