//! The layered search: frontier by frontier, from both ends, with delayed duplicate detection.
//!
//! It is BAE* (Sadhukhan) in the manner of External A* (Edelkamp). With no bounds and one end it is
//! breadth-first search. `docs/proof.md` gives the whole argument.

mod aid;
mod begin;
mod drain;
mod layer;
mod meet;
mod refile;
mod schedule;
mod steps;
mod sweep;
mod trace;
mod turn;
mod upkeep;

use std::time::Duration;

pub use schedule::{Meeting, Schedule, Window};

use super::Progress;
use super::control::{Control, Halt};
use super::record::Record;
use super::setup::Setup;
use crate::board::{Keys, Metric, Push, Shape, Terrain};
use crate::bound::{Bounds, Means};
use crate::level::Level;
use crate::store::{Crew, Directory, Store, StoreError};

use layer::Classes;
use sweep::Filter;

/// Why the search is not going on.
pub enum Break {
    Halted(Halt),
    Failed(StoreError),
    /// It was to be tried only if it is easy.
    NotEasy,
    /// It has grown too long for the caller's thread. Only the engine sees this.
    NeedsThreads,
}

impl From<Halt> for Break {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}

impl From<StoreError> for Break {
    fn from(error: StoreError) -> Self {
        Self::Failed(error)
    }
}

pub type Flow<T = ()> = Result<T, Break>;

/// One run of a search.
pub struct Task<'a> {
    pub level: &'a Level,
    pub terrain: &'a Terrain,
    pub setup: &'a Setup,
    pub control: &'a Control<'a>,
    pub record: &'a mut Record,
    /// The stored layers, as the manifest lists them.
    pub table: Vec<u8>,
    pub progress: &'a mut dyn FnMut(&Progress),
}

/// Searches until the record's route is proved, or it is proved that there is none. If it is
/// halted, it first takes a checkpoint.
pub fn prove(task: Task, dir: &mut Option<Directory>) -> Flow {
    match Shape::of(&task.terrain.board).words {
        1 => Engine::<1>::run(task, dir),
        2 => Engine::<2>::run(task, dir),
        8 => Engine::<8>::run(task, dir),
        _ => Engine::<65>::run(task, dir),
    }
}

struct Engine<'a, const N: usize> {
    level: &'a Level,
    terrain: &'a Terrain,
    keys: &'a Keys<'a, N>,
    setup: &'a Setup,
    control: &'a Control<'a>,
    record: &'a mut Record,
    store: Store<N>,
    crew: Crew<N>,
    /// When the last checkpoint was taken, in this run's time.
    saved_at: Duration,
}

impl<'a, const N: usize> Engine<'a, N> {
    fn run(task: Task, dir: &mut Option<Directory>) -> Flow {
        let Task { level, terrain, setup, control, record, table, progress } = task;
        let keys = &Keys::<N>::new(&terrain.board, &terrain.symmetry);
        let unwritten = dir.as_ref().is_some_and(|dir| !dir.is_locked());
        let first_head = if unwritten { record.head(control, None) } else { Vec::new() };
        let store = Store::new(setup.budget, dir.take(), first_head);
        let crew = Crew::new(&setup.budget, keys.shape().slot_bits.min(8));
        let saved_at = control.elapsed();
        let mut engine =
            Engine { level, terrain, keys, setup, control, record, store, crew, saved_at };
        let outcome = engine.run_to_end(table, progress);
        *dir = engine.store.into_dir();
        outcome
    }

    fn run_to_end(&mut self, table: Vec<u8>, progress: &mut dyn FnMut(&Progress)) -> Flow {
        if !table.is_empty() {
            self.store.load(&table)?;
        }
        drop(table);
        // Most levels are done before it would pay to start threads.
        let (control, mut bounds) = (self.control, None);
        let mut outcome = self.search_or_save(&mut bounds);
        if let Err(Break::NeedsThreads) = outcome {
            self.crew.call_in();
            outcome = control
                .supervise(self.setup.threads, progress, || self.search_or_save(&mut bounds))?;
        }
        self.record.states_stored = self.store.keys();
        outcome
    }

    fn search_or_save(&mut self, bounds: &mut Option<Bounds<'a>>) -> Flow {
        let outcome = self.search(bounds);
        if let Err(Break::Halted(halt)) = outcome {
            self.record.reason = Some(halt.reason().to_owned());
            self.checkpoint()?;
        }
        outcome
    }

    /// It may be left at any pause, and goes on from there when it is called again.
    fn search(&mut self, bounds: &mut Option<Bounds<'a>>) -> Flow {
        self.outgrow_one_thread()?;
        let control = self.control;
        let go_on = || control.check().is_ok();
        let parallel = !self.crew.is_alone() && self.setup.threads > 1;
        let means = Means { memory: self.setup.table_memory, parallel, go_on: &go_on };
        if bounds.is_none() {
            *bounds = Bounds::new(self.terrain, &self.record.recipe, means);
        }
        self.control.check()?;
        let bounds = bounds.as_mut().expect("only a halt gives the tables up");
        self.adopt(bounds);
        if !self.record.schedule.begun {
            if self.probe(bounds)? {
                return Ok(());
            }
            self.begin(bounds)?;
        }
        loop {
            self.refile(bounds)?;
            if self.record.schedule.window.is_some() {
                // 1. Expand one end's layers, up to a priority.
                self.sweep(bounds)?;
                // 2. Look for their states at the other end. A match is a route.
                self.meet()?;
                self.trace_meeting(bounds)?;
                self.close_window();
            }
            // 3. Stop when no route can be cheaper than the best, or when an end has run dry.
            let Some(least) = self.raise_bound() else { return Ok(()) };
            // 4. As the search grows, so does what aids it. Else the next turn begins.
            match self.due_aid() {
                Some(aid) if self.give(aid, bounds, means)? => return Ok(()),
                Some(_) => {}
                None => self.open_window(least),
            }
            self.pause()?;
        }
    }

    fn work(&self) -> u64 {
        self.record.schedule.work() * self.setup.haste
    }

    fn classes(&self) -> Classes {
        let coloured = self.terrain.metric == Metric::Moves && self.terrain.keeps_colours;
        Classes {
            both_ends: self.record.recipe.both_ends,
            coloured,
            grain: self.record.schedule.grain,
        }
    }

    /// The dearest route that is still worth finding.
    fn ceiling(&self) -> i64 {
        self.record.best().map_or(u32::MAX.into(), |best| {
            i64::from(best) - if self.terrain.parity.is_some() { 2 } else { 1 }
        })
    }

    /// The filter for one end, given the least priority at the other.
    fn filter(&self, opposite: i64) -> Filter {
        Filter {
            classes: self.classes(),
            ceiling: self.ceiling(),
            top: 2 * self.ceiling() - opposite,
        }
    }

    fn offer(&mut self, pushes: &[Push]) {
        self.record.offer(self.level, &self.terrain.board, pushes);
    }

    /// Notes which bounds are in use, and has the layers refiled if others filed them.
    fn adopt(&mut self, bounds: &Bounds) {
        self.record.recipe = bounds.recipe().clone();
        let fingerprint = bounds.fingerprint();
        if std::mem::replace(&mut self.record.schedule.filed_by, fingerprint) != fingerprint {
            self.unfile();
        }
    }
}
