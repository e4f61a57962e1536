//! The bounds of a proof: building them, growing them, storing them, and keeping the ranks' the same.

use std::time::Duration;

use super::shares::effort;
use super::{Schedule, cache};
use crate::board::{Metric, SearchDirection, State};
use crate::bound::{BoundConfig, Bounds, Forecast, Tuner, policy};
use crate::build_limits::BuildLimits;
use crate::control::{Break, Flow};
use crate::engine::setup::Setup;
use crate::engine::{Engine, Ledger, Problem};
use crate::ranks::stream;
use crate::record::Record;
use crate::store::{Name, Result, StoreError};

pub struct Tables<'a> {
    problem: Problem<'a>,
    pub bounds: Bounds<'a>,
    /// Whether they are whole, and not yet in the work directory.
    is_unsaved: bool,
    /// The growth in progress. The engine waits for it.
    growth: Option<policy::Growth>,
    /// When its tuning began or was last stored.
    tuning_saved_at: Duration,
}

fn limits<'a>(schedule: &Schedule<'a>) -> BuildLimits<'a> {
    let Schedule { problem, go_on, .. } = *schedule;
    BuildLimits { memory: problem.setup.table_memory, team: problem.ranks(), go_on }
}

/// Runs a build of any length. Checkpoints go on meanwhile, but for several ranks, whose builds have
/// the network.
fn build<R: Send>(
    schedule: &mut Schedule,
    engine: &mut dyn Engine,
    record: &mut Record,
    build: impl FnOnce() -> R + Send,
) -> Flow<R> {
    let (is_alone, mut paused) = (schedule.problem.ranks().is_alone(), Ok(()));
    let built = schedule.runner.run_beside(build, &mut || {
        if is_alone && paused.is_ok() {
            paused = engine.pause(record);
        }
    });
    paused.and(schedule.problem.check_all()).map(|()| built)
}

/// The search's samples. For moves they are shuffled, so that those held out from a tuning are typical.
fn samples(problem: Problem, record: &Record) -> [Vec<State>; 2] {
    SearchDirection::BOTH.map(|direction| {
        let mut samples = Vec::from_iter(record.turns.samples(direction).states().cloned());
        if problem.terrain.metric == Metric::Moves {
            fastrand::Rng::with_seed(0).shuffle(&mut samples);
        }
        samples
    })
}

/// A table takes as long on many ranks as on one, so it is weighed against one rank's work.
fn forecast<'a>(
    problem: Problem,
    record: &mut Record,
    samples: &'a [Vec<State>; 2],
) -> Forecast<'a> {
    let ledger = Ledger::new(problem, record);
    let (work, distance) =
        (ledger.work(), if ledger.has_route() { ledger.distance() } else { f64::INFINITY });
    Forecast {
        work: problem.per_rank(work),
        effort: effort(problem, work).min(problem.setup.most_effort),
        lower_bound: record.lower_bound,
        slope: record.turns.slope(),
        distance,
        likely_gain: record.turns.due().gain.map_or(f64::INFINITY, f64::from),
        samples: samples.each_ref().map(Vec::as_slice),
    }
}

impl<'a> Tables<'a> {
    /// Loads or builds those that the record names, and gives them to the engine.
    pub fn open(
        schedule: &mut Schedule<'a>,
        engine: &mut dyn Engine,
        record: &mut Record,
    ) -> Flow<Self> {
        let (problem, limits) = (schedule.problem, limits(schedule));
        let config = &record.bound_config.clone();
        let stored = engine.dir().and_then(|dir| cache::load(dir, problem.terrain, config, limits));
        let is_unsaved = problem.ranks().any(stored.is_none())?;
        let bounds = match stored.filter(|_| !is_unsaved) {
            None => {
                build(schedule, engine, record, || Bounds::new(problem.terrain, config, limits))?
            }
            stored => stored,
        };
        let mut tables = Self {
            problem,
            bounds: bounds.expect("only a halt gives the tables up"),
            is_unsaved,
            growth: None,
            tuning_saved_at: Duration::ZERO,
        };
        tables.take_from_first(limits)?;
        let is_changed = tables.bounds.fingerprint() != record.turns.fingerprint();
        schedule.runner.run(|| engine.adopt(record, &tables.bounds, None))?;
        // What was tuned and not stored is tuned again, before any state is rebucketed without it.
        if is_changed && record.turns.has_begun() && record.sweep.is_none() && !record.plain {
            tables.begin_growth(schedule, engine, record)?;
            record.turns.due_mut().growth = 0;
        }
        Ok(tables)
    }

    pub fn is_growing(&self) -> bool {
        self.growth.is_some()
    }

    /// Begins to build what the search has earned, and returns the effort so far.
    pub fn begin_growth(
        &mut self,
        schedule: &mut Schedule,
        engine: &mut dyn Engine,
        record: &mut Record,
    ) -> Flow<u64> {
        let (problem, mut limits) = (self.problem, limits(schedule));
        let work = Ledger::new(problem, record).work();
        if work <= Setup::EASY_WORK {
            limits.memory = limits.memory.min(Setup::EASY_TABLES);
        } else {
            problem.give_up_if_easy()?;
            self.check(record)?;
        }
        let samples = samples(problem, record);
        let forecast = forecast(problem, record, &samples);
        let unfinished = engine
            .dir()
            .and_then(|dir| cache::load_tuning(dir, problem.terrain, &self.bounds, limits));
        let begun = build(schedule, engine, record, || {
            policy::begin(&mut self.bounds, forecast, unfinished, limits)
        });
        // One that is cut short comes first in the next run. If that too is too short for it, the search
        // goes on with the tables that it has.
        let due = record.turns.due_mut();
        due.growth_was_cut = begun.is_err() && !due.growth_was_cut;
        if begun.is_err() && !due.growth_was_cut {
            due.growth = 2 * work;
        }
        let (work, growth) = begun?;
        let spent = growth.effort / problem.setup.haste;
        self.tuning_saved_at = problem.control.elapsed();
        self.is_unsaved |= *self.bounds.config() != record.bound_config;
        (self.growth, record.bound_config) = (Some(growth), self.bounds.config().clone());
        let spent = problem.ranks().all_gather(spent)?.into_iter().max().unwrap_or(0);
        Ok(spent + effort(problem, work * problem.ranks().size() as u64 / problem.setup.haste))
    }

    /// Goes on with the growth, and returns the effort. At the end all ranks take the first one's tables.
    pub fn grow(
        &mut self,
        schedule: &mut Schedule,
        engine: &mut dyn Engine,
        record: &mut Record,
        effort: u64,
    ) -> Flow<u64> {
        let (problem, ranks, limits) = (self.problem, self.problem.ranks(), limits(schedule));
        let advance = |tuner: &mut Tuner| {
            (
                tuner.advance(
                    effort.saturating_mul(problem.setup.haste),
                    limits.team,
                    limits.go_on,
                ),
                !tuner.is_done(),
            )
        };
        let tuner = self.growth.as_mut().and_then(|growth| growth.tuner.as_mut());
        let all = ranks.all_gather(schedule.runner.run(|| tuner.map_or((0, false), advance)))?;
        let spent = all.iter().map(|it| it.0).max().unwrap_or(0) / problem.setup.haste;
        if all.iter().any(|it| it.1) {
            return Ok(spent);
        }
        let (samples, growth) = (samples(problem, record), self.growth.take().unwrap_or_default());
        let (forecast, before) = (forecast(problem, record, &samples), self.bounds.fingerprint());
        let has_tried = growth.has_tried();
        // Bounds that only make up for a lost potential are no reason to begin again.
        let was_tuned = self.bounds.config().bounds.potential == Some(true);
        let gain = schedule.runner.run(|| policy::end(&mut self.bounds, growth, forecast, limits));
        let (gain, has_tried) = ranks.broadcast(0, || (gain, has_tried))?;
        if has_tried {
            record.turns.due_mut().note_gain(gain as f32);
        }
        self.take_from_first(limits)?;
        self.is_unsaved |=
            self.bounds.fingerprint() != before || *self.bounds.config() != record.bound_config;
        record.turns.due_mut().growth = 2 * Ledger::new(problem, record).work();
        record.turns.age_samples();
        if let Some(dir) = engine.dir().filter(|dir| dir.is_locked()) {
            cache::remove(dir, Name::Tuning)?;
        }
        let gain = if was_tuned { gain } else { 0.0 };
        schedule.runner.run(|| engine.adopt(record, &self.bounds, Some(gain)))?;
        Ok(spent)
    }

    /// Fails if the bounds would have pruned the best route.
    pub fn check(&self, record: &Record) -> Flow {
        let steps = record.lurd().map(|route| self.problem.terrain.board.steps(route.text()));
        if steps.is_some_and(|steps| !self.bounds.admit(&steps)) {
            return Err(Break::Contradiction(
                "a lower bound rules out a route that solves the level".into(),
            ));
        }
        Ok(())
    }

    /// Stores them, if they were dear and the search has begun to use its work directory. A tuning is stored
    /// as often as a checkpoint, and at a halt.
    pub fn save(
        &mut self,
        engine: &mut dyn Engine,
        record: &mut Record,
        is_halt: bool,
    ) -> Result<()> {
        let Problem { terrain, control, setup, .. } = self.problem;
        let is_dear = Ledger::new(self.problem, record).work() > Setup::EASY_WORK;
        let Some(dir) = engine.dir().filter(|dir| is_dear && dir.is_locked()) else {
            return Ok(());
        };
        if std::mem::take(&mut self.is_unsaved) {
            cache::save(dir, terrain, &self.bounds)?;
        }
        if let Some(tuner) = self.growth.as_ref().and_then(|growth| growth.tuner.as_ref())
            && (is_halt || control.elapsed() - self.tuning_saved_at >= setup.checkpoint_every)
        {
            cache::save_tuning(dir, terrain, &self.bounds, tuner)?;
            self.tuning_saved_at = control.elapsed();
        }
        Ok(())
    }

    /// Gives every rank the tables of rank 0. Two ranks with different bounds would put one state in
    /// different buckets, and even the same configuration can be rounded differently on another CPU.
    fn take_from_first(&mut self, limits: BuildLimits) -> Result<()> {
        let (ranks, terrain, bounds) =
            (self.problem.ranks(), self.problem.terrain, &mut self.bounds);
        if ranks.is_alone() {
            return Ok(());
        }
        let json = serde_json::to_vec(bounds.config()).expect("a configuration is plain data");
        let (json, fingerprint) = ranks.broadcast(0, || (json, bounds.fingerprint()))?;
        let config: BoundConfig = serde_json::from_slice(&json).expect("all ranks have one build");
        let has_them =
            |bounds: &Bounds| (bounds.config(), bounds.fingerprint()) == (&config, fingerprint);
        if !ranks.any(!has_them(bounds))? {
            return Ok(());
        } else if ranks.rank() == 0 {
            return stream::send(ranks, |out| bounds.store(out));
        }
        // A halt comes after it, since all ranks must see it through.
        let limits = BuildLimits::alone(limits.memory, &|| true);
        *bounds =
            Bounds::new(terrain, &BoundConfig::default(), limits).expect("it is not given up");
        let loaded = stream::receive(ranks, 0, |input| Bounds::load(terrain, &config, input))?;
        *bounds = loaded.filter(has_them).ok_or_else(|| StoreError::Io {
            file: format!("rank {}", ranks.rank()).into(),
            cause: std::io::Error::other("its tables differ from those of rank 0"),
        })?;
        Ok(())
    }
}
