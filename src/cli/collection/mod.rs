//! Solving a collection: easy levels side by side, each hard one alone, and the results in order.

mod folder;
mod journal;
mod keeper;
mod window;

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use sokolean::{Collection, Entry, Level, Options, Progress};

pub use folder::{Folder, clean, is_in};
pub use keeper::Keeper;

use super::failure::{Exit, Failure};
use super::json::Standing;
use super::levels::Levels;
use super::outcome::{Origin, Outcome};
use super::results::Results;
use super::settings::{self, SearchArgs};
use super::{machine, resume, signals};
use journal::Journal;
use window::{Turn, Window};

/// How often results are written out, and the most bytes of them that wait to be printed.
const TICK: Duration = Duration::from_millis(100);
const MOST_WAITING: usize = 64 << 10;

/// The levels to solve, and how.
pub struct Job<'a> {
    source: &'a Collection,
    levels: &'a Levels,
    /// With the memory that is left for searching.
    options: Options,
    args: &'a SearchArgs,
    origin: Origin<'a>,
}

impl<'a> Job<'a> {
    /// Refuses a collection that leaves a search too little memory.
    pub fn new(
        source: &'a Collection,
        levels: &'a Levels,
        mut options: Options,
        args: &'a SearchArgs,
    ) -> Result<Self, Failure> {
        // One level more is in hand while `-o` writes it, and a growing buffer may double.
        let buffers = window::MEMORY + 2 * (keeper::MOST_PENDING + MOST_WAITING);
        let held = 2 * source.memory() + buffers as u64 + Journal::memory(levels);
        let held = settings::set_aside(&mut options, held, source.name())?;
        let origin = Origin { name: source.name(), objective: options.objective, held };
        Ok(Self { source, levels, options, args, origin })
    }
}

/// Solves the levels that `keeper` has no final result for, and gives the result of every level.
pub fn run(job: &Job, keeper: Keeper, results: Results) -> Exit {
    let mut run =
        Run { job, keeper, giver: Giver { results, ticked: Instant::now(), failure: None } };
    let mut entries = job.levels.entries(job.source).fuse();
    let mut window = Window::new(&job.options, job.levels.count());
    signals::stop_flag();
    while !run.giver.results.pipe_is_closed() {
        while window.has_room()
            && let Some(entry) = entries.next()
        {
            let known = run.known(&entry);
            window.push(entry, known);
        }
        if window.is_empty() {
            return run.end();
        }
        if let Some((entry, turn)) = window.pop(TICK) {
            if matches!(turn, Turn::Hard) {
                window.pause();
            }
            run.take_turn(&entry, turn);
        }
        if run.giver.is_due(&run.keeper) {
            run.giver.tick(&mut run.keeper);
            run.giver.results.meter.show_levels();
        }
    }
    let kept = run.keeper.close(false).err().map_or(Exit::Done, Failure::report);
    run.giver.results.abandon().max(kept)
}

struct Run<'a> {
    job: &'a Job<'a>,
    keeper: Keeper<'a>,
    giver: Giver,
}

impl Run<'_> {
    /// The outcome of a level that needs no search, or will get none in this run.
    fn known(&self, entry: &Entry) -> Option<Outcome> {
        let origin = self.job.origin;
        let is_ending = signals::received();
        match (&entry.level, self.keeper.earlier(entry)) {
            (Err(fault), _) => Some(origin.faulty(entry, fault)),
            (_, Some(record)) if record.status.is_final() || is_ending => Some(record.into()),
            _ => is_ending.then(|| origin.unfinished(entry)),
        }
    }

    fn take_turn(&mut self, entry: &Entry, turn: Turn) {
        self.giver.results.warn_of(entry);
        let (outcome, is_new) = match (turn, &entry.level) {
            (Turn::Known(outcome), _) => (outcome, false),
            (Turn::Easy(report), _) => (self.job.origin.searched(entry, Ok(report)), true),
            (Turn::Hard, Ok(level)) if !signals::received() => (self.search(entry, level), true),
            (Turn::Hard, _) => {
                (self.known(entry).unwrap_or_else(|| self.job.origin.unfinished(entry)), false)
            }
        };
        if is_new && (outcome.error.is_none() || outcome.record.status == Standing::Invalid) {
            self.keeper.note(&outcome.record);
        }
        self.giver.results.add(entry, &outcome);
    }

    /// Gives a level all the cores and all the memory.
    fn search(&mut self, entry: &Entry, level: &Level) -> Outcome {
        let Self { job, keeper, giver } = self;
        giver.tick(keeper);
        machine::trim_heap();
        let result = keeper.search(entry.position, |keeper, options| {
            let mut show = |now: &Progress| {
                giver.tick(keeper);
                giver.results.meter.show_search(entry.position, options.objective, now);
            };
            sokolean::solve(level, options, &mut show, signals::stop_flag())
        });
        machine::trim_heap();
        job.origin.searched(entry, result)
    }

    fn end(self) -> Exit {
        let Self { job, keeper, giver: Giver { results, failure, .. } } = self;
        let is_open = results.tally.has(Standing::Stopped);
        let known_dir = keeper.dir();
        let (dir, failure) = match keeper.close(is_open) {
            Ok(dir) => (dir, failure),
            Err(late) => (known_dir, failure.or(Some(late))),
        };
        let with_disk =
            failure.is_none() && (signals::received() || job.options.time_limit.is_some());
        let exit = results.finish().max(failure.map_or(Exit::Done, Failure::report));
        if is_open || exit == Exit::Stopped {
            resume::advise(dir.as_deref(), &job.args.carried_on(with_disk));
        }
        exit
    }
}

/// Writes results out in batches, since a write for each would cost as much as an easy level.
struct Giver {
    results: Results,
    ticked: Instant,
    /// Why results can no longer be kept.
    failure: Option<Failure>,
}

impl Giver {
    fn is_due(&self, keeper: &Keeper) -> bool {
        self.ticked.elapsed() >= TICK || self.results.waiting() >= MOST_WAITING || keeper.is_full()
    }

    /// Keeps the results in hand and then prints them. If either fails, the run stops.
    fn tick(&mut self, keeper: &mut Keeper) {
        self.ticked = Instant::now();
        self.failure = self.failure.take().or(keeper.save().err());
        self.results.flush();
        if self.failure.is_some() || !self.results.is_heard() {
            signals::stop_flag().store(true, Ordering::Relaxed);
        }
    }
}
