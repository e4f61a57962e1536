//! The layered search: frontier by frontier, from both ends, with delayed duplicate detection.
//!
//! It is BAE* (Sadhukhan) in the manner of External A* (Edelkamp). With no bounds and one end it is
//! breadth-first search. `docs/proof.md` gives the whole argument.

mod drain;
mod layer;
mod meet;
mod refile;
mod schedule;
mod steps;
mod sweep;
mod trace;
mod upkeep;

use std::time::Duration;

pub use schedule::Schedule;

use super::control::{Control, Halt, Limits};
use super::hunt::Hunter;
use super::probe::{Probed, probe};
use super::record::Record;
use super::setup::Setup;
use crate::board::{Keys, Push, Shape, State, Terrain, choices};
use crate::bound::{Bounds, End, Means, Outlook, knob};
use crate::level::Level;
use crate::store::{Crew, Directory, Store, StoreError};
use layer::{Classes, Layer, Stage};
use schedule::{Samples, Window};
use sweep::{Expander, Filter};

/// The work at which a level counts as hard, and a route is sought before the proof.
const HARD: u64 = 4_000_000;
/// Wider bands than this would hold every lean anyway.
const COARSEST: u32 = 12;

/// Why the search is not going on.
pub enum Break {
    Halted(Halt),
    Failed(StoreError),
    /// It was to be tried only if it is easy.
    NotEasy,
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

    saved_at: Duration,
}

impl<'a, const N: usize> Engine<'a, N> {
    fn run(
        Task { level, terrain, setup, control, record, table }: Task,
        dir: &mut Option<Directory>,
    ) -> Flow {
        let keys = &Keys::<N>::new(&terrain.board, &terrain.symmetry);
        let budget = setup.budget;
        let first_head = if dir.as_ref().is_some_and(|dir| !dir.is_locked()) {
            record.head(control, None)
        } else {
            Vec::new()
        };
        let (store, crew) = (
            Store::new(budget, dir.take(), first_head),
            Crew::new(&budget, keys.shape().slot_bits.min(8)),
        );

        let mut engine = Engine {
            level,
            terrain,
            keys,
            setup,
            control,
            record,
            store,
            crew,
            saved_at: control.elapsed(),
        };
        let mut outcome =
            if table.is_empty() { Ok(()) } else { engine.store.load(&table).map_err(Break::from) };
        drop(table);
        outcome = outcome.and_then(|()| engine.search());
        engine.record.states_stored = engine.store.keys();
        if let Err(Break::Halted(halt)) = outcome {
            engine.record.reason = Some(halt.reason().to_owned());
            outcome = engine.checkpoint().map_err(Break::from).and(outcome);
        }
        *dir = engine.store.into_dir();
        outcome
    }

    fn search(&mut self) -> Flow {
        let control = self.control;
        let go_on = || control.check().is_ok();
        let means = Means {
            memory: self.setup.table_memory,
            parallel: self.setup.threads > 1,
            go_on: &go_on,
        };
        let bounds = Bounds::new(self.terrain, &self.record.recipe, means);
        self.control.check()?;
        let mut bounds = bounds.expect("only a halt gives the tables up");
        self.adopt(&bounds);
        loop {
            if self.has_too_many_layers() {
                self.hard()?;
                self.record.schedule.grain += 1;
                self.unfile();
            }
            self.refile(&bounds)?;
            // 1. Expand one end's turn, and 2. look for its states at the other end.
            if self.record.schedule.window.is_some() {
                self.sweep(&bounds)?;
                self.meet()?;
                self.trace_meeting(&bounds)?;
                self.close_window();
            }
            if !self.record.schedule.begun {
                if self.probe(&bounds)? {
                    return Ok(());
                }
                self.begin(&bounds)?;
            }
            // 3. Stop when no route can be cheaper than the best, or when an end has run dry.
            let Some(least) = self.raise_bound() else { return Ok(()) };
            // 4. As the search grows, so do the tables, the probe and the hunt for a route.
            let (work, schedule) = (self.work(), &self.record.schedule);
            if self.record.plain || self.is_nearly_done() { self.open_window(least); } else if work >= schedule.grow_at.max(knob("G0", 600.0) as u64) {
                self.grow(&mut bounds, means)?;
            } else if work >= schedule.probe_at {
                if self.probe(&bounds)? {
                    return Ok(());
                }
            } else if work >= schedule.hunt_at.max(knob("HARD", HARD as f64) as u64) {
                if self.hunt(&bounds)? {
                    return Ok(());
                }
            } else {
                self.open_window(least);
            }
            self.pause()?;
        }
    }

    /// Gives up here if the level was to be tried only if it is easy.
    fn hard(&self) -> Flow {
        if self.setup.easy_only { Err(Break::NotEasy) } else { Ok(()) }
    }

    fn work(&self) -> u64 {
        self.record.schedule.work() * self.setup.haste
    }

    fn classes(&self) -> Classes {
        let coloured = self.terrain.walks && self.terrain.keeps_colours;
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

    /// Whether the work that is left looks too small to repay anything but searching.
fn is_nearly_done(&self) -> bool {
 let gap = self.record.best().map(|best| f64::from(best - self.record.lower_bound));
 gap.is_some_and(|gap| gap * self.record.schedule.slope() < knob("ND", 0.8))
}

fn has_too_many_layers(&self) -> bool {
        self.store.pile_count() > self.setup.most_layers
            && self.record.schedule.grain < COARSEST
            && !self.record.plain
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

    /// Files the first states of each end. The start follows no push, so it is expanded here: the
    /// other end could never meet it.
    fn begin(&mut self, bounds: &Bounds) -> Flow {
        let (terrain, filter) = (self.terrain, self.filter(i32::MIN.into()));
        let mut expander = Expander::new(self, bounds);
        self.post(|post| {
            expander.stepper.place(&terrain.start());
            expander.file_successors(End::Finish, 0, &filter, post)?;
            let (mut sent, stepper) = (Ok(()), &mut expander.stepper);
            let (mut mover, mut arrivals) = (terrain.mover(), Vec::new());
            let mut seed = |boxes: &[_]| {
                mover.place(boxes);
                for &player in &terrain.ends {
                    mover.arrivals(player, &mut arrivals);
                    if !arrivals.is_empty() && sent.is_ok() {
                        stepper.place(&State { boxes: boxes.to_vec(), player });
                        let Some(bounds) = stepper.bounds() else { continue };
                        let layer = filter.layer(
                            End::Start,
                            Stage::Waiting,
                            0,
                            bounds,
                            terrain.board.colour(player),
                        );
                        sent = post.send(layer.id(), stepper.key());
                    }
                }
            };
            if filter.classes.both_ends {
                choices(terrain.board.goals(), terrain.board.boxes().len(), &mut seed);
            }
            sent
        })?;
        expander.settle(self, End::Finish);
        self.record.states_expanded += 1;
        self.record.schedule.begun = true;
        self.trace_meeting(bounds).map(drop)
    }

    fn waiting(&self, end: End) -> impl Iterator<Item = (Layer, i64)> {
        let classes = self.classes();
        self.store
            .ids(Layer::all(end, Stage::Waiting))
            .map(Layer::of)
            .map(move |layer| (layer, classes.priority(layer)))
    }

    /// Proves what the least priorities allow, and drops the layers that cannot give a better
    /// route. Returns those priorities, or `None` if the search is over.
    fn raise_bound(&mut self) -> Option<[i64; 2]> {
        let least = |end| self.waiting(end).map(|layer| layer.1).min();
        let least =
            [least(End::Finish)?, if self.classes().both_ends { least(End::Start)? } else { 0 }];
        self.record.raise(
            self.terrain.round_up(((least[0] + least[1] + 1) / 2).max(0) as u32),
            self.control,
        );
        if i64::from(self.record.lower_bound) > self.ceiling() {
            return None;
        }
        for end in
            End::BOTH.into_iter().filter(|_| self.record.best().is_some()).collect::<Vec<_>>()
        {
            let top = self.filter(least[end.other() as usize]).top;
            for (layer, _) in self.waiting(end).filter(|layer| layer.1 > top).collect::<Vec<_>>() {
                self.store.advance(layer.id(), crate::store::Span::ALL.to);
            }
        }
        Some(least)
    }

    fn open_window(&mut self, least: [i64; 2]) {
        let schedule = &self.record.schedule;
        let end = if self.classes().both_ends { schedule.cheaper_end() } else { End::Finish };
        let (from, opposite) = (least[end as usize], least[end.other() as usize]);
        let width = if self.record.plain { 1 } else { schedule.width(end) as i64 };
        let below = (from + width).min(self.filter(opposite).top + 1);
        let work = schedule.paces[end as usize].work;
        let narrow_at = work + (schedule.turn() as f64 * knob("NA", 1.5)) as u64;
        self.record.schedule.window = Some(Window {
            backward: end == End::Start,
            from,
            below,
            opposite,
            work,
            narrow_at,
            met: 0,
        });
    }

    fn close_window(&mut self) {
        let Some(window) =
            self.record.schedule.window.take().filter(|window| window.from < window.below)
        else {
            return;
        };
        let reached = self.waiting(window.end()).map(|layer| layer.1).min().unwrap_or(window.below);
        let pace = &mut self.record.schedule.paces[window.end() as usize];
        pace.width = (reached - window.from).max(1) as u64;
        // Odd and even priorities can differ much, so one light turn is not trusted.
let density = (pace.work - window.work) / pace.width;
pace.density = density.max(density.midpoint(pace.density));
        if knob("TRACE", 0.0) > 1.0 {
            eprintln!(
                "{:?} {:?} {:?} piles {} lb {} best {:?}",
                self.control.elapsed(),
                window,
                pace.clone(),
                self.store.pile_count(),
                self.record.lower_bound,
                self.record.best()
            );
        }
    }

    fn grow(&mut self, bounds: &mut Bounds, means: Means) -> Flow {
        let work = self.work();
        if self.setup.easy_only && work > Setup::EASY_WORK {
            return Err(Break::NotEasy);
        }
        if knob("TRACE", 0.0) > 0.0 {
            eprintln!(
                "{:?} grow at work {work} states {} stored {} piles {} lb {}",
                self.control.elapsed(),
                self.record.states_expanded,
                self.store.keys(),
                self.store.pile_count(),
                self.record.lower_bound
            );
        }
        let memory = means.memory.min(Setup::table_allowance(work));
        let schedule = &self.record.schedule;
        let outlook =
            Outlook { work, slope: schedule.slope(), samples: &Samples::mixed(&schedule.samples) };
        bounds.grow(outlook, Means { memory, ..means });
        self.control.check()?;
        self.adopt(bounds);
        let schedule = &mut self.record.schedule;
        (schedule.grow_at, schedule.samples) =
            ((work as f64 * knob("GF", 2.0)) as u64, Default::default());
        if knob("TRACE", 0.0) > 0.0 {
            eprintln!("{:?} grown", self.control.elapsed());
        }
        Ok(())
    }

    /// Returns whether it settled the search.
    fn probe(&mut self, bounds: &Bounds) -> Flow<bool> {
        let work = self.work();
        self.record.schedule.probe_at = self.record.schedule.grow_at.max(work + 1000) + 1;
        if self.record.plain || !self.setup.probes {
            return Ok(false);
        }
        let memory = self
            .setup
            .spare_memory(bounds.bytes())
            .min((work as usize).max(Setup::table_allowance(0) as usize / 2));
        let Probed { route, at_least, expanded } = probe(
            self.terrain,
            bounds,
            work / knob("PB", 200.0) as u64,
            self.ceiling(),
            memory,
            self.control,
        )?;
        route.inspect(|pushes| self.offer(pushes));
        self.record.states_expanded += expanded;
        at_least.inspect(|&bound| self.record.raise(self.terrain.round_up(bound), self.control));
        Ok(at_least.is_none())
    }

    /// Returns whether it settled the search.
    fn hunt(&mut self, bounds: &Bounds) -> Flow<bool> {
        self.hard()?;
        let work = self.work();
        let memory = self.setup.spare_memory(bounds.bytes());

        let mut hunter = Hunter {
            level: self.level,
            board: &self.terrain.board,
            record: self.record,
            control: self.control,
        };
        if hunter.record.best().is_none()
            && !hunter.find(Limits { states: work / knob("HF", 25.0) as u64, memory }).1?
        {
            return Ok(true);
        }
        hunter.shorten(Limits { states: work / knob("HS", 100.0) as u64, memory }).1?;
        self.record.schedule.hunt_at = 3 * work;
        Ok(false)
    }
}
