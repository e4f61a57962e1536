//! Counting what a command holds of its input against the memory cap.
//!
//! The counts come from the input alone. A search's decisions depend on its memory, so a measured
//! figure or the thread count would keep runs from repeating.

use std::fmt;

use sokolean::{Collection, Route, Selection};

use super::failure::Failure;
use super::machine;
use super::units::MIB;

/// The smallest `--memory`.
pub const LEAST_MEMORY: u64 = 32 * MIB;
/// The smallest cap that the library is given, once what the command holds is taken off.
pub const LEAST_FOR_SEARCH: u64 = 20 * MIB;
/// What the program takes when it is not searching.
const PROGRAM: u64 = 8 * MIB;
/// Printing and writing a result take up to this many times what its input took to read.
const COPIES: u64 = 3;
/// What a route takes for each move: as text, spelled out, and as steps beside another route's.
const MOVE_BYTES: u64 = 6;

/// A memory cap, and how much of it the command's input takes.
#[derive(Clone, Copy)]
pub struct Budget {
    cap: u64,
    held: u64,
}

/// The memory of files that are open together, and read one after another.
#[derive(Default)]
pub struct Held {
    at_rest: u64,
    reading: u64,
}

impl Held {
    pub fn add(&mut self, file: &Collection) {
        self.at_rest += file.memory_at_rest();
        self.reading = self.reading.max(file.memory() - file.memory_at_rest());
    }

    pub fn bytes(&self) -> u64 {
        self.at_rest + self.reading
    }
}

/// An input does not fit. This many bytes would be enough.
#[derive(Clone, Copy, Debug)]
pub struct Shortfall(pub u64);

impl Budget {
    pub fn new(cap: u64) -> Self {
        Self { cap, held: 0 }
    }

    /// The budget of a command that has no `--memory`.
    pub fn of_machine() -> Self {
        Self::new(most())
    }

    /// The same budget with `bytes` more held.
    pub fn with(self, bytes: u64) -> Result<Self, Shortfall> {
        let budget = Self { held: self.held + bytes, ..self };
        let reserved = budget.reserved();
        let fits = self.cap >= (reserved + LEAST_FOR_SEARCH).max(COPIES * reserved + PROGRAM);
        if fits { Ok(budget) } else { Err(budget.shortfall()) }
    }

    pub fn with_file(self, file: &Collection) -> Result<Self, Failure> {
        self.with(file.memory()).map_err(|short| short.of(file.name(), "file"))
    }

    /// The same with files that are open together, and read one after another.
    pub fn with_files(self, files: &[Selection], name: &str) -> Result<Self, Failure> {
        let mut held = Held::default();
        files.iter().for_each(|file| held.add(file.collection()));
        self.with(held.bytes()).map_err(|short| short.of(name, "input"))
    }

    /// The same cap with nothing held.
    pub fn emptied(self) -> Self {
        Self::new(self.cap)
    }

    /// Text that is no route takes nothing, since it is refused before it is expanded.
    pub fn with_route(self, text: &str) -> Result<Self, Shortfall> {
        self.with_moves(Route::count_moves(text).unwrap_or(0))
    }

    pub fn with_moves(self, moves: usize) -> Result<Self, Shortfall> {
        self.with(MOVE_BYTES * moves as u64)
    }

    /// The moves of the longest route that still fits.
    pub fn most_moves(self) -> usize {
        let spare = self.cap.saturating_sub(LEAST_FOR_SEARCH);
        let room = spare.min(self.cap.saturating_sub(PROGRAM) / COPIES).saturating_sub(self.held);
        usize::try_from(room / MOVE_BYTES).unwrap_or(usize::MAX)
    }

    /// What is held, rounded down to whole MiB: the library leaves the program enough for the rest,
    /// and an ordinary map gets the whole cap, as it does from `resume`.
    pub fn reserved(self) -> u64 {
        self.held / MIB * MIB
    }

    /// The cap for the library.
    pub fn for_search(self) -> u64 {
        self.cap - self.reserved()
    }

    /// A cap that also covers the library's own copies of the level and the route.
    pub fn shortfall(self) -> Shortfall {
        Shortfall(COPIES * self.reserved() + LEAST_FOR_SEARCH)
    }
}

impl Shortfall {
    /// The refusal of the input `name`, which is a `what`.
    pub fn of(self, name: &str, what: &str) -> Failure {
        Failure::bad_input(format!("{name}: the {what} {self}"))
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "needs {} MiB of memory", self.0.div_ceil(MIB))?;
        match most() {
            most if most >= self.0 => write!(f, ": raise --memory"),
            most => write!(f, ", and the limits on this process leave {} MiB", most / MIB),
        }
    }
}

/// The largest cap that this process can have.
pub fn most() -> u64 {
    machine::memory_allowed(1).min(machine::largest_cap()).max(LEAST_FOR_SEARCH)
}
