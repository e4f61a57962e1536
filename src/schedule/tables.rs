//! The bounds of a proof: building them, growing them, storing them, and keeping the ranks' the same.

use super::{Schedule, table_file};
use crate::board::{Metric, SearchDirection};
use crate::bound::{self, BoundConfig, Bounds, Forecast};
use crate::build_limits::BuildLimits;
use crate::control::{Break, Flow};
use crate::engine::setup::Setup;
use crate::engine::{Engine, Ledger, Problem};
use crate::ranks::stream;
use crate::record::Record;
use crate::store::{Result, StoreError};

pub struct Tables<'a> {
    problem: Problem<'a>,
    pub bounds: Bounds<'a>,
    /// Whether they are whole, and not yet in the work directory.
    is_unsaved: bool,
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

impl<'a> Tables<'a> {
    /// Loads or builds those that the record names, and gives them to the engine.
    pub fn open(
        schedule: &mut Schedule<'a>,
        engine: &mut dyn Engine,
        record: &mut Record,
    ) -> Flow<Self> {
        let (problem, limits) = (schedule.problem, limits(schedule));
        let config = &record.bound_config.clone();
        let stored =
            engine.dir().and_then(|dir| table_file::load(dir, problem.terrain, config, limits));
        let is_unsaved = problem.ranks().any(stored.is_none())?;
        let bounds = match stored.filter(|_| !is_unsaved) {
            None => {
                build(schedule, engine, record, || Bounds::new(problem.terrain, config, limits))?
            }
            stored => stored,
        };
        let mut tables =
            Self { problem, bounds: bounds.expect("only a halt gives the tables up"), is_unsaved };
        tables.take_from(0, limits)?;
        schedule.runner.run(|| engine.adopt(record, &tables.bounds, None))?;
        Ok(tables)
    }

    /// Builds what the search has earned, and returns the work that this was worth. Each rank tunes the
    /// bounds for other sample states, and all take the best.
    pub fn grow(
        &mut self,
        schedule: &mut Schedule,
        engine: &mut dyn Engine,
        record: &mut Record,
    ) -> Flow<u64> {
        let (problem, ranks, mut limits) = (self.problem, self.problem.ranks(), limits(schedule));
        let work = Ledger::new(problem, record).work();
        if work <= Setup::EASY_WORK {
            limits.memory = limits.memory.min(Setup::EASY_TABLES);
        } else {
            problem.give_up_if_easy()?;
            self.check(record)?;
        }
        let [forward, backward] = SearchDirection::BOTH.map(|direction| {
            let mut samples = Vec::from_iter(record.turns.samples(direction).states().cloned());
            if !ranks.is_root() && problem.terrain.metric == Metric::Moves {
                fastrand::Rng::with_seed(ranks.rank() as u64).shuffle(&mut samples);
            }
            samples
        });
        // A table takes as long on many ranks as on one, so it is weighed against one rank's work.
        let (slope, samples) = (record.turns.slope(), [&forward[..], &backward]);
        let forecast = Forecast { work: problem.per_rank(work), slope, samples };
        // A growth that is cut short leaves tables that must not be stored.
        let was_unsaved = std::mem::take(&mut self.is_unsaved);
        let grown =
            build(schedule, engine, record, || bound::grow(&mut self.bounds, forecast, limits));
        // It then comes first in the next run. If that too is too short for it, the search goes on
        // with the tables that it has.
        let due = record.turns.due_mut();
        due.growth_was_cut = grown.is_err() && !due.growth_was_cut;
        if !due.growth_was_cut {
            due.growth = 2 * work;
            record.turns.age_samples();
        }
        let all = ranks.all_gather(grown.map(|grown| (grown.gain, grown.work))?)?;
        let best = (0..all.len())
            .fold(0, |best, rank| if all[rank].0 > all[best].0 { rank } else { best });
        self.take_from(best, limits)?;
        self.is_unsaved = was_unsaved || *self.bounds.config() != record.bound_config;
        schedule.runner.run(|| engine.adopt(record, &self.bounds, Some(all[best].0)))?;
        Ok(all[best].1 * ranks.size() as u64 / problem.setup.haste)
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

    /// Stores them, if they were dear and the search has begun to use its work directory.
    pub fn save(&mut self, engine: &mut dyn Engine, record: &mut Record) -> Result<()> {
        let is_due = self.is_unsaved && Ledger::new(self.problem, record).work() > Setup::EASY_WORK;
        if let Some(dir) = engine.dir().filter(|dir| is_due && dir.is_locked()) {
            self.is_unsaved = false;
            table_file::save(dir, self.problem.terrain, &self.bounds)?;
        }
        Ok(())
    }

    /// Gives every rank the tables of rank `from`. Two ranks with different bounds would put one state in
    /// different buckets, and even the same configuration can be rounded differently on another CPU.
    fn take_from(&mut self, from: usize, limits: BuildLimits) -> Result<()> {
        let (ranks, terrain, bounds) =
            (self.problem.ranks(), self.problem.terrain, &mut self.bounds);
        if ranks.is_alone() {
            return Ok(());
        }
        let json = serde_json::to_vec(bounds.config()).expect("a configuration is plain data");
        let (json, fingerprint) = ranks.broadcast(from, || (json, bounds.fingerprint()))?;
        let config: BoundConfig = serde_json::from_slice(&json).expect("all ranks have one build");
        let has_them =
            |bounds: &Bounds| (bounds.config(), bounds.fingerprint()) == (&config, fingerprint);
        if !ranks.any(!has_them(bounds))? {
            return Ok(());
        } else if ranks.rank() == from {
            return stream::send(ranks, |out| bounds.store(out));
        }
        // A halt comes after it, since all ranks must see it through.
        let limits = BuildLimits::alone(limits.memory, &|| true);
        *bounds =
            Bounds::new(terrain, &BoundConfig::default(), limits).expect("it is not given up");
        let loaded =
            stream::receive(ranks, from, |input| Bounds::load(terrain, &config, limits, input))?;
        *bounds = loaded.filter(has_them).ok_or_else(|| StoreError::Io {
            file: format!("rank {}", ranks.rank()).into(),
            cause: std::io::Error::other(format!("its tables differ from those of rank {from}")),
        })?;
        Ok(())
    }
}
