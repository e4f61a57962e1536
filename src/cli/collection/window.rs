//! The levels in hand: tried side by side as easy ones, and given back in order.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use sokolean::{EASY_MEMORY, Entry, Options, Report, Status};

use crate::cli::outcome::Outcome;
use crate::cli::signals;
use crate::cli::units::MIB;

/// The window takes another level while those in it weigh less than this.
pub const MEMORY: usize = 1 << 20;
/// What `Options::memory` leaves for the program itself.
const PROGRAM: u64 = 6 * MIB;
/// Levels queued for each worker: enough that none waits for the reader, and few enough that a
/// hard level soon has the machine to itself.
const QUEUED: usize = 4;

/// What is known of a level when its turn comes.
pub enum Turn {
    /// It needed no search in this run.
    Known(Outcome),
    Easy(Report),
    Hard,
}

/// A level, and its number among those that have entered the window.
type Ticket = (usize, Entry);
type Tried = (Ticket, thread::Result<Turn>);

struct Workers {
    queue: Sender<Ticket>,
    tried: Receiver<Tried>,
    threads: Vec<JoinHandle<()>>,
}

pub struct Window {
    options: Options,
    /// How many levels are tried at once. With one, the calling thread tries it.
    width: usize,
    workers: Option<Workers>,
    /// `None` while a worker has the level.
    slots: VecDeque<Option<(Entry, Turn)>>,
    /// The ticket number of the first slot.
    first: usize,
    out: usize,
    weight: usize,
}

impl Window {
    pub fn new(options: &Options, levels: usize) -> Self {
        let fit = options.memory.saturating_sub(PROGRAM) / EASY_MEMORY;
        let width = options.threads.min(levels).min(fit as usize).max(1);
        let (options, slots) = (options.clone(), VecDeque::new());
        Self { options, width, workers: None, slots, first: 0, out: 0, weight: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.is_empty()
            || (self.width > 1 && self.weight < MEMORY && self.out < QUEUED * self.width)
    }

    /// Takes a level, and has it tried unless its outcome is `known`.
    pub fn push(&mut self, entry: Entry, known: Option<Outcome>) {
        self.weight += weight(&entry);
        if known.is_none() && self.width > 1 && self.workers.is_none() {
            self.workers = Some(Workers::start(self.width, &self.options));
        }
        let workers = self.workers.as_ref().filter(|workers| !workers.threads.is_empty());
        let slot = match (known, workers) {
            (Some(outcome), _) => Some((entry, Turn::Known(outcome))),
            (None, None) => {
                let turn = try_level(&entry, &self.options);
                Some((entry, turn))
            }
            (None, Some(workers)) => {
                let ticket = (self.first + self.slots.len(), entry);
                workers.queue.send(ticket).expect("the workers outlive their queue");
                self.out += 1;
                None
            }
        };
        self.slots.push_back(slot);
    }

    /// The first level, if it has been tried. Else waits for any level, at most for `patience`.
    pub fn pop(&mut self, patience: Duration) -> Option<(Entry, Turn)> {
        if self.slots.front()?.is_none() {
            let tried = self.workers.as_ref()?.tried.recv_timeout(patience).ok()?;
            self.file(tried);
        }
        let (entry, turn) = self.slots.front_mut()?.take()?;
        self.slots.pop_front();
        self.first += 1;
        self.weight -= weight(&entry);
        Some((entry, turn))
    }

    /// Lets the workers finish what is queued, and ends them, so that they hold no memory.
    pub fn pause(&mut self) {
        let Some(Workers { queue, tried, threads }) = self.workers.take() else { return };
        drop(queue);
        tried.into_iter().for_each(|tried| self.file(tried));
        threads.into_iter().for_each(|thread| thread.join().expect("workers catch their panics"));
    }

    fn file(&mut self, ((number, entry), turn): Tried) {
        let turn = turn.unwrap_or_else(|cause| panic::resume_unwind(cause));
        self.slots[number - self.first] = Some((entry, turn));
        self.out -= 1;
    }
}

impl Workers {
    /// Starts `count` threads, or as many as the system gives.
    fn start(count: usize, options: &Options) -> Self {
        let ((queue, queued), (done, tried)) = (mpsc::channel::<Ticket>(), mpsc::channel());
        let queued = Arc::new(Mutex::new(queued));
        let spawn = |_| {
            let (queued, done, options) = (Arc::clone(&queued), done.clone(), options.clone());
            let work = move || {
                while let Some(ticket) = queued.lock().ok().and_then(|queued| queued.recv().ok()) {
                    let turn =
                        panic::catch_unwind(AssertUnwindSafe(|| try_level(&ticket.1, &options)));
                    // Nobody listens once the run has ended.
                    let _ = done.send((ticket, turn));
                }
            };
            thread::Builder::new().spawn(work).ok()
        };
        Self { queue, tried, threads: (0..count).map_while(spawn).collect() }
    }
}

fn try_level(entry: &Entry, options: &Options) -> Turn {
    let level = entry.level.as_ref().ok();
    let report =
        level.and_then(|level| sokolean::solve_if_easy(level, options, signals::stop_flag()));
    // A report that a signal cut short says less than an earlier run's may.
    report.filter(|report| report.status != Status::Stopped).map_or(Turn::Hard, Turn::Easy)
}

/// An upper estimate of the memory that a level and its result take in the window. The size of a
/// faulty level cannot be seen, so it fills the window.
fn weight(entry: &Entry) -> usize {
    let Ok(level) = &entry.level else { return MEMORY };
    let words = [level.title(), level.author(), Some(level.notes())].into_iter().flatten();
    let routes = entry.routes.iter().map(|route| 256 + route.moves.len() + route.notes.len());
    let board = level.tiles().width() * level.tiles().height() + size_of_val(level.boxes());
    2048 + 4 * (board + words.map(str::len).sum::<usize>()) + 2 * routes.sum::<usize>()
}
