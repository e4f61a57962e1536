//! The worker pool: levels are tried side by side as easy ones, and given back in order.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::Duration;

use super::known::users_best;
use super::plan::{BUFFER, MIB, Plan};
use crate::clock::Stopwatch;
use crate::{EASY_MEMORY, Entry, Options, Report, Route, Status, solve_if_easy};

/// What `Options::memory` leaves for the program itself.
const PROGRAM: u64 = 6 * MIB;
/// Lots queued for each worker: enough that none waits for the reader, and few enough that a
/// pause is short.
const QUEUED: usize = 4;
/// Waking a thread takes longer than a trivial level, so a lot holds the levels of about this time, up to so many.
const LOT: (Duration, usize) = (Duration::from_millis(1), 32);
/// A level with a longer stored route is not tried beside others, for the memory that it takes.
const LONGEST_STORED: usize = 32 << 10;

/// The result of a level that was tried, and turned out easy.
type Attempt = Option<Report>;

/// A level, and its number among those that have entered the pool.
type Job = (usize, Entry);
/// A lot, and the time that each of its levels took in the mean.
type Done = (Vec<(Job, thread::Result<Attempt>)>, Duration);

struct Workers<'scope> {
    queue: Sender<Vec<Job>>,
    done: Receiver<Done>,
    threads: Vec<ScopedJoinHandle<'scope, ()>>,
}

pub struct Pool<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    plan: &'env Plan,
    stop: &'env AtomicBool,
    /// How many levels are tried at once. With one, the calling thread tries it.
    width: usize,
    workers: Option<Workers<'scope>>,
    /// The reorder buffer. A slot is `None` while a worker has its level.
    slots: VecDeque<Option<(Entry, Attempt)>>,
    /// The number of the first slot's level.
    first: usize,
    /// The levels that go to a worker together, once there are `lot_size`.
    lot: Vec<Job>,
    lot_size: usize,
    /// How many lots the workers have.
    in_flight: usize,
    /// It takes another level while those in it take fewer `bytes` than `room`.
    bytes: usize,
    room: usize,
}

impl<'scope, 'env> Pool<'scope, 'env> {
    pub fn new(
        scope: &'scope Scope<'scope, 'env>,
        plan: &'env Plan,
        stop: &'env AtomicBool,
    ) -> Self {
        let (options, room) = (&plan.options, 2 * plan.buffer);
        let fit = options.memory.saturating_sub(PROGRAM) / EASY_MEMORY;
        let width = options.threads.min(plan.files.level_count()).min(fit as usize).max(1);
        let (slots, workers, first, lot, lot_size, in_flight, bytes) = Default::default();
        Self {
            scope,
            plan,
            stop,
            width,
            workers,
            slots,
            first,
            lot,
            lot_size,
            in_flight,
            bytes,
            room,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.is_empty()
            || (self.width > 1 && self.bytes < self.room && self.in_flight < QUEUED * self.width)
    }

    /// Takes a level, and has it tried if it `is_new`.
    pub fn push(&mut self, entry: Entry, is_new: bool) {
        self.bytes += entry_bytes(&entry);
        if is_new && self.width > 1 && self.workers.is_none() {
            self.workers = Some(self.start_workers());
        }
        let number = self.first + self.slots.len();
        self.slots.push_back(None);
        match (is_new, self.workers.as_ref().filter(|workers| !workers.threads.is_empty())) {
            (false, _) => self.fill(number, entry, None),
            (true, None) => {
                let attempt = attempt(&entry, self.plan, self.stop);
                self.fill(number, entry, attempt);
            }
            (true, Some(_)) => self.lot.push((number, entry)),
        }
        if self.lot.len() >= self.lot_size {
            self.send_lot();
        }
    }

    fn send_lot(&mut self) {
        if let Some(workers) = self.workers.as_ref().filter(|_| !self.lot.is_empty()) {
            let lot = std::mem::take(&mut self.lot);
            workers.queue.send(lot).expect("the workers outlive their queue");
            self.in_flight += 1;
        }
    }

    /// The first level, if it has been tried. Else waits for any level, at most for `timeout`.
    pub fn pop(&mut self, timeout: Duration) -> Option<(Entry, Attempt)> {
        if self.slots.front()?.is_none() {
            self.send_lot();
            let done = self.workers.as_ref()?.done.recv_timeout(timeout).ok()?;
            self.receive(done);
        }
        let (entry, attempt) = self.slots.front_mut()?.take()?;
        self.slots.pop_front();
        self.first += 1;
        self.bytes -= entry_bytes(&entry) + route_bytes(&attempt);
        Some((entry, attempt))
    }

    /// Lets the workers finish what is queued, and ends them, so that they hold no memory.
    pub fn pause(&mut self) {
        self.send_lot();
        let Some(Workers { queue, done, threads }) = self.workers.take() else { return };
        drop(queue);
        done.into_iter().for_each(|done| self.receive(done));
        threads.into_iter().for_each(|thread| thread.join().expect("workers catch their panics"));
    }

    fn receive(&mut self, (lot, each): Done) {
        for ((number, entry), attempt) in lot {
            self.fill(number, entry, attempt.unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        self.lot_size = (LOT.0.div_duration_f32(each) as usize).min(LOT.1);
        self.in_flight -= 1;
    }

    fn fill(&mut self, number: usize, entry: Entry, attempt: Attempt) {
        self.bytes += route_bytes(&attempt);
        self.slots[number - self.first] = Some((entry, attempt));
    }

    /// Starts `width` threads, or as many as the system gives.
    fn start_workers(&self) -> Workers<'scope> {
        let ((queue, queued), (finish, done)) = (mpsc::channel::<Vec<Job>>(), mpsc::channel());
        let (queued, plan, stop) = (Arc::new(Mutex::new(queued)), self.plan, self.stop);
        let spawn = |_| {
            let (queued, finish) = (Arc::clone(&queued), finish.clone());
            let work = move || {
                let try_one = |job: Job| {
                    let tried =
                        panic::catch_unwind(AssertUnwindSafe(|| attempt(&job.1, plan, stop)));
                    (job, tried)
                };
                while let Some(lot) = queued.lock().ok().and_then(|queued| queued.recv().ok()) {
                    let (began, count) = (Stopwatch::start(), lot.len() as u32);
                    let lot = Vec::from_iter(lot.into_iter().map(try_one));
                    // Nobody listens once the run has ended.
                    let _ = finish.send((lot, began.elapsed() / count));
                }
            };
            thread::Builder::new().spawn_scoped(self.scope, work).ok()
        };
        Workers { queue, done, threads: (0..self.width).map_while(spawn).collect() }
    }
}

fn attempt(entry: &Entry, plan: &Plan, stop: &AtomicBool) -> Attempt {
    let mut lengths = entry.routes.iter().flat_map(|stored| Route::count_moves(&stored.moves));
    if lengths.any(|moves| moves > LONGEST_STORED) {
        return None;
    }
    let options = Options { route: users_best(plan, entry), ..plan.options.clone() };
    let report = entry.level.as_ref().ok().and_then(|level| solve_if_easy(level, &options, stop));
    // A report that was cut short says less than an earlier run's may.
    report.filter(|report| report.status != Status::Stopped)
}

/// An upper estimate of the memory that a level takes in the pool. The size of a faulty level
/// cannot be seen, so it fills the pool.
fn entry_bytes(entry: &Entry) -> usize {
    let Ok(level) = &entry.level else { return 2 * BUFFER };
    let words = [level.title(), level.author(), Some(level.notes())].into_iter().flatten();
    let routes = entry.routes.iter().map(|route| 256 + route.moves.len() + route.notes.len());
    let board = level.tiles().width() * level.tiles().height() + size_of_val(level.boxes());
    2048 + 4 * (board + words.map(str::len).sum::<usize>()) + 2 * routes.sum::<usize>()
}

fn route_bytes(attempt: &Attempt) -> usize {
    attempt.iter().flat_map(|report| &report.route).map(|route| size_of_val(route.steps())).sum()
}
