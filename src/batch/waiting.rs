//! The levels from the first unfinished one on, which wait for their turn or for those before them.
//!
//! How each stands is kept in a temporary file, so that any number of them fit in the memory cap.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};

use tempfile::SpooledTempFile;

use super::event::Outcome;
use super::line::Line;
use super::work::{State, Tried};
use crate::{Entry, Forecast, Limit, Report, SearchError};

/// In place of a round: the level has its turn now, or gets no more in this run.
const BUSY: u8 = u8::MAX - 1;
const SETTLED: u8 = u8::MAX;
/// In place of an offset: nothing is stored.
const NOWHERE: u64 = u64::MAX;

/// A journal's line lacks the limit and the forecast.
type Stored = (Line, Option<Limit>, Option<Forecast>, Tried);

pub struct Waiting {
    /// The index of the first level that it has ever held. The two lists begin there.
    first: usize,
    rounds: Vec<u8>,
    offsets: Vec<u64>,
    /// How many of them have left.
    left: usize,
    /// How many are not settled.
    open: usize,
    /// The round in hand, and how far through the levels it has got.
    round: (u8, usize),
    file: SpooledTempFile,
    end: u64,
    failures: BTreeMap<usize, SearchError>,
}

impl Waiting {
    /// The memory that the lists of so many levels take.
    pub fn memory(levels: usize) -> u64 {
        (levels * (size_of::<u8>() + size_of::<u64>())) as u64
    }

    /// For so many levels. The file stays in memory up to `held` bytes.
    pub fn new(levels: usize, held: usize) -> Self {
        let (rounds, offsets) = (Vec::with_capacity(levels), Vec::with_capacity(levels));
        let (first, left, open, round, end, failures) = Default::default();
        let file = tempfile::spooled_tempfile(held);
        Self { first, rounds, offsets, left, open, round, file, end, failures }
    }

    pub fn is_empty(&self) -> bool {
        self.left == self.rounds.len()
    }

    pub fn open(&self) -> usize {
        self.open
    }

    /// Adds the next level, as a settled one of which nothing is known.
    pub fn push(&mut self, index: usize) {
        self.first = index - self.rounds.len();
        self.rounds.push(SETTLED);
        self.offsets.push(NOWHERE);
    }

    /// Stores how a level stands, and the round of its next turn if it is to have one.
    pub fn set(&mut self, index: usize, state: &State, round: Option<u8>) -> io::Result<()> {
        let State { report, trend, tried } = state;
        let stored: Stored = (Line::new(0, report, trend), report.limit, report.forecast, *tried);
        let line = serde_json::to_string(&stored)? + "\n";
        self.set_round(index, SETTLED);
        self.file.seek(SeekFrom::Start(self.end))?;
        self.file.write_all(line.as_bytes())?;
        self.offsets[index - self.first] = self.end;
        self.end += line.len() as u64;
        self.set_round(index, round.unwrap_or(SETTLED));
        Ok(())
    }

    pub fn fail(&mut self, index: usize, error: SearchError) {
        self.set_round(index, SETTLED);
        self.failures.insert(index, error);
    }

    fn set_round(&mut self, index: usize, round: u8) {
        let before = std::mem::replace(&mut self.rounds[index - self.first], round);
        self.open = self.open + usize::from(round != SETTLED) - usize::from(before != SETTLED);
        // A level that has fallen behind the round in hand comes next.
        if round < self.round.0 {
            self.round = (round, index - self.first);
        }
    }

    pub fn get(&mut self, index: usize, entry: &Entry) -> io::Result<State> {
        let mut text = Vec::new();
        self.file.seek(SeekFrom::Start(self.offsets[index - self.first]))?;
        BufReader::with_capacity(1024, &mut self.file).read_until(b'\n', &mut text)?;
        let (mut line, limit, forecast, tried): Stored = serde_json::from_slice(&text)?;
        let trend = std::mem::take(&mut line.trend);
        match line.outcome(entry) {
            Some(Outcome::Report(it)) => {
                Ok(State { report: Report { limit, forecast, ..it }, trend, tried })
            }
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    /// The index of the level whose turn is next. It is busy until it is [set](Self::set) again.
    pub fn take_due(&mut self) -> Option<usize> {
        let find = |rounds: &[u8], (round, from): (u8, usize)| {
            Some(from + rounds[from..].iter().position(|&it| it <= round)?)
        };
        let at = find(&self.rounds, self.round).or_else(|| {
            self.round.0 = self.rounds.iter().copied().min().filter(|&round| round < BUSY)?;
            find(&self.rounds, (self.round.0, 0))
        })?;
        (self.rounds[at], self.round.1) = (BUSY, at);
        Some(self.first + at)
    }

    /// The index of the first level, which leaves, if it is settled or the run `is_over`.
    pub fn pop(&mut self, is_over: bool) -> Option<usize> {
        self.rounds.get(self.left).filter(|&&round| round == SETTLED || is_over)?;
        self.left += 1;
        Some(self.first + self.left - 1)
    }

    /// What has come of a level, if anything is stored.
    pub fn outcome(&mut self, index: usize, entry: &Entry) -> Option<Outcome> {
        let failure = self.failures.remove(&index).map(Outcome::Failed);
        failure.or_else(|| Some(Outcome::Report(self.get(index, entry).ok()?.report)))
    }
}
