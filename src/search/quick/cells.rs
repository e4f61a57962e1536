//! The feature space: states are filed in cells by their main features, and the cells take turns.
//!
//! So a cell whose states look good but are dead takes only its share of the time.

use serde::{Deserialize, Serialize};

use super::features::{AREAS, Features, STRANDED, TO_GO};
use crate::board::layout::Layout;
use crate::table::snapshot::reserved;
use crate::table::{Full, Queue, Room, Table};

/// The least time between two turns of a cell.
const STRIDE: u64 = 64;
/// How many of the newest cells a cell is compared with.
const RIVALS: usize = 512;

/// The weight and the score of a state's next macro move, and the state.
pub type Entry = (u32, u32, u32);

#[derive(Serialize, Deserialize)]
struct Cell {
    features: [u16; 4],
    entries: Queue<Entry>,
    /// For each live square: a bit if a box has stood there, and one for each side of that box
    /// that the player has had.
    #[serde(with = "reserved")]
    seen: Vec<u8>,
    /// Whether it has a turn, or is due one.
    is_awake: bool,
    turns: u32,
    stride: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Cells {
    numbers: Table<u16>,
    #[serde(with = "reserved")]
    cells: Vec<Cell>,
    /// The cells that are due a turn, by when.
    agenda: Queue<(u64, usize)>,
    clock: u64,
}

impl Default for Cells {
    fn default() -> Self {
        Self { numbers: Table::default(), cells: Vec::new(), agenda: Queue::new(), clock: 1 << 40 }
    }
}

impl Cells {
    /// The cell of these features. `axis` is one more feature that tells cells apart.
    pub fn find(
        &mut self,
        all: &Features,
        axis: Option<usize>,
        room: &mut Room,
    ) -> Result<usize, Full> {
        let features = [all[TO_GO], all[AREAS], all[STRANDED], axis.map_or(0, |at| all[at])]
            .map(|value| value as u16);
        let (number, is_new) = self.numbers.add(&features, room)?;
        if is_new {
            let (entries, seen) = (Queue::new(), Vec::new());
            room.push(
                &mut self.cells,
                Cell { features, entries, seen, is_awake: false, turns: 0, stride: 0 },
            )?;
        }
        Ok(number as usize)
    }

    /// Whether the layout is the cell's first with a box on some square, or the player on some
    /// side of one.
    pub fn is_novel(
        &mut self,
        cell: usize,
        layout: &Layout,
        room: &mut Room,
    ) -> Result<bool, Full> {
        let seen = &mut self.cells[cell].seen;
        if seen.is_empty() {
            room.reserve(seen, layout.board.live())?;
            seen.resize(layout.board.live(), 0);
        }
        let mut news = 0;
        for &square in layout.boxes() {
            let facts = 16 | layout.sides(square);
            news |= facts & !seen[square];
            seen[square] |= facts;
        }
        Ok(news != 0)
    }

    pub fn file(&mut self, cell: usize, entry: Entry, room: &mut Room) -> Result<(), Full> {
        self.cells[cell].entries.push(entry, room)
    }

    /// Gives the very next turn to a cell that was idle, so that progress is followed up at once.
    pub fn wake(&mut self, number: usize, room: &mut Room) -> Result<(), Full> {
        let cell = &mut self.cells[number];
        if cell.is_awake || cell.entries.is_empty() {
            return Ok(());
        }
        cell.is_awake = true;
        self.agenda.push((self.clock.saturating_sub(1), number), room)
    }

    /// Begins a turn: the cell, and its least entry.
    pub fn next(&mut self) -> Option<(usize, Entry)> {
        let cell;
        (self.clock, cell) = self.agenda.pop()?;
        Some((cell, self.cells[cell].entries.pop().expect("a cell that is awake has entries")))
    }

    /// The cell waits the longer for its next turn, the more cells are as good in every way.
    pub fn end_turn(&mut self, number: usize, patience: u64, room: &mut Room) -> Result<(), Full> {
        let own = &self.cells[number];
        if own.turns.is_multiple_of(16) {
            let beats = |other: &&Cell| {
                other.is_awake && (0..4).all(|at| other.features[at] <= own.features[at])
            };
            let rivals = self.cells.iter().rev().take(RIVALS).filter(beats);
            let (all, level) = rivals.fold((0, 0_u64), |(all, level), other| {
                (all + 1, level + u64::from(other.features[0] == own.features[0]))
            });
            self.cells[number].stride = STRIDE + patience * (all + level.saturating_sub(1).pow(2));
        }
        let cell = &mut self.cells[number];
        cell.turns = cell.turns.wrapping_add(1);
        cell.is_awake = !cell.entries.is_empty();
        if cell.is_awake {
            self.agenda.push((self.clock + cell.stride, number), room)
        } else {
            Ok(())
        }
    }
}
