//! Who works next, and for how long.
//!
//! The time is shared in *turns*. In each, the engine and every side search earn *credit* by their
//! [shares], and those that have any spend it: the side searches all at once, and then the engine. One
//! that overspends waits until it has earned the difference. All of this counts effort and never reads
//! a clock, so it goes the same way on any number of threads.
//!
//! Each rank runs its own side searches, with its own seed. After a turn all take the best of any.

mod cache;
mod proof;
mod runner;
pub mod shares;
mod snapshots;
mod tables;

use std::sync::OnceLock;
use std::time::Duration;

pub use proof::prove;
pub use runner::Runner;
pub use shares::Aim;

use crate::board::geometry::Geometry;
use crate::bound::Bounds;
use crate::build_limits::GoOn;
use crate::control::{Break, Flow};
use crate::engine::{Ledger, Problem};
use crate::parallel;
use crate::record::Record;
use crate::report::Progress;
use crate::search::{Findings, NO_ROUTE, SideSearch, Start, Turn};
use crate::store::Name;
use shares::{ALL, EASY_AGE, FIRST, Line, SEARCHES, Standing, THREADS_AGE, TURN_SHARE, TURNS};

/// How a turn has left the search.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Turned {
    /// No side search has anything to do.
    Idle,
    Busy,
    /// One had the turn to itself.
    Taken,
    /// The best route is all that was asked for, or there is no route.
    Settled,
}

struct Side<'a> {
    line: &'static Line,
    /// That of its snapshot.
    file: Name,
    search: Option<Box<dyn SideSearch + 'a>>,
    /// Whether it was started with all the memory.
    is_alone: bool,
    is_promising: bool,
    is_over: bool,
}

pub struct Schedule<'a> {
    problem: Problem<'a>,
    aim: Aim,
    pub runner: Runner<'a>,
    sides: Vec<Side<'a>>,
    routes: &'a [String],
    geometry: &'a OnceLock<Geometry<'a>>,
    pub go_on: GoOn<'a>,
    /// How long the snapshots took to load, and when they were last stored.
    loading: Duration,
    saved_at: Duration,
}

impl<'a> Schedule<'a> {
    /// Lends `drive` a schedule. `routes` are for the optimizer, beside the best.
    pub fn lend(
        problem: Problem,
        aim: Aim,
        routes: &[String],
        progress: &mut dyn FnMut(&Progress),
        drive: impl FnOnce(&mut Schedule) -> Flow,
    ) -> Flow {
        let Problem { setup, control, .. } = problem;
        let (geometry, go_on) = (&OnceLock::new(), &|| control.check().is_ok());
        let side = |(line, number)| Side {
            line,
            file: Name::Snapshot(number),
            search: None,
            is_alone: false,
            is_promising: true,
            is_over: false,
        };
        let is_allowed =
            |side: &Side| if side.line.name == "dijkstra" { setup.dijkstra } else { setup.sides };
        let sides = SEARCHES.iter().zip(1..).map(side).filter(is_allowed).collect();
        let (loading, saved_at) = (Duration::ZERO, control.elapsed());
        let runner = Runner::new(control, progress);
        drive(&mut Schedule {
            problem,
            aim,
            runner,
            sides,
            routes,
            geometry,
            go_on,
            loading,
            saved_at,
        })
    }

    /// The length of the next turn.
    fn turn_effort(&self, record: &Record) -> u64 {
        (record.agenda.age / TURN_SHARE).clamp(TURNS.0, TURNS.1)
    }

    /// Starts the threads once that pays. Several ranks need the caller's thread to hear of halts.
    fn start_threads(&mut self, record: &Record) -> Flow {
        let Problem { setup, control, .. } = self.problem;
        let is_long = record.agenda.age >= THREADS_AGE || setup.eager_threads;
        if record.agenda.age > EASY_AGE {
            self.problem.give_up_if_easy()?;
        }
        if !setup.easy_only && (is_long || !control.ranks().is_alone()) {
            self.runner.start_threads(setup.threads)?;
        }
        Ok(())
    }

    fn standing(&self, record: &mut Record) -> Standing {
        let (ledger, ranks) = (Ledger::new(self.problem, record), self.problem.ranks());
        let agenda = &ledger.record.agenda;
        Standing {
            aim: self.aim,
            metric: self.problem.terrain.metric,
            boxes: self.problem.terrain.board.boxes().len(),
            age: agenda.age.saturating_mul(self.problem.setup.haste),
            staleness: 1.0 - agenda.gained_at as f64 / agenda.age.max(1) as f64,
            has_route: ledger.has_route(),
            is_optimized: self
                .sides
                .iter()
                .any(|side| side.line.name == "optimizer" && side.is_over),
            is_tied: ledger.seeks_only_ties(),
            has_buckets: ledger.turns().has_begun(),
            distance: ledger.distance(),
            rank: (ranks.rank(), ranks.size()),
            is_promising: true,
        }
    }

    /// Starts the side searches that have a share, and drops those that have none. Returns each one's share.
    fn muster(&mut self, record: &mut Record, bounds: &Bounds) -> Vec<f64> {
        let (Problem { terrain, setup, .. }, standing) = (self.problem, self.standing(record));
        let (mut shares, whole) = (Vec::new(), setup.whole_memory(bounds.bytes()));
        let shared = if self.aim == Aim::Proof { setup.side_memory } else { whole };
        let counts_routes = record.counts_routes();
        for side in &mut self.sides {
            let share = (side.line.time)(&Standing { is_promising: side.is_promising, ..standing });
            let is_alone = share == ALL;
            if std::mem::replace(&mut side.is_alone, is_alone) != is_alone {
                side.search = None;
            }
            if share == 0.0 || side.is_over || shares.contains(&ALL) {
                side.search = None;
            } else if side.search.is_none() {
                let account = record.agenda.sides.entry(side.line.name.to_owned()).or_default();
                side.search = (side.line.start)(Start {
                    terrain,
                    objective: record.objective,
                    counts_routes,
                    memory: if is_alone {
                        whole
                    } else {
                        (side.line.memory(&standing) * shared as f64) as usize
                    },
                    seed: standing.rank.0 as u32,
                    go_on: self.go_on,
                    routes: self.routes,
                    memo: &account.memo,
                    geometry: self.geometry,
                });
                side.is_over = side.search.is_none();
            }
            shares.push(if side.search.is_some() { share } else { 0.0 });
        }
        shares
    }

    /// Gives the side searches one turn, and notes what they have found.
    pub fn turn(&mut self, record: &mut Record, bounds: &Bounds) -> Flow<Turned> {
        self.start_threads(record)?;
        let (problem, shares) = (self.problem, self.muster(record, bounds));
        let (best, effort) = (record.lurd().cloned(), self.turn_effort(record) as f64);
        let turn = Turn {
            effort: 0,
            bounds,
            fingerprint: record.turns.fingerprint(),
            lower_bound: record.lower_bound,
            ceiling: Ledger::new(problem, record).ceiling(),
            best: best.as_ref().map(|route| route.text()),
        };
        let is_taken = shares.iter().any(|&share| share >= FIRST);
        let (mut due, mut turned) = (Vec::new(), Turned::Idle);
        let may_run = |share: f64| if is_taken { share >= FIRST } else { share > 0.0 };
        for (side, share) in self.sides.iter_mut().zip(shares).filter(|it| may_run(it.1)) {
            let account = record.agenda.sides.entry(side.line.name.to_owned()).or_default();
            account.credit += (effort * if is_taken { TURN_SHARE as f64 } else { share }) as i64;
            turned = if is_taken { Turned::Taken } else { Turned::Busy };
            due.extend((account.credit > 0).then_some((side, account.credit as u64)));
        }
        let advance = |(side, effort): &mut (&mut Side, u64)| {
            side.search.as_mut().expect("it has a share").advance(&Turn { effort: *effort, ..turn })
        };
        let all = if due.is_empty() {
            Vec::new()
        } else {
            self.runner.run(|| parallel::map(&mut due, advance))
        };
        let mut sum = Findings::default();
        for ((side, _), found) in due.into_iter().zip(all) {
            let account = record.agenda.sides.entry(side.line.name.to_owned()).or_default();
            account.credit = (account.credit - found.effort as i64).min(0);
            if !problem.setup.easy_only {
                account.memo = side.search.as_ref().expect("it has a share").memo();
            }
            (side.is_promising, side.is_over) = (found.is_promising, found.is_over);
            side.search.take_if(|_| found.is_over);
            found.route.map_or(Ok(()), |pushes| Ledger::new(problem, record).offer(&pushes))?;
            (sum.effort, sum.expanded) = (sum.effort + found.effort, sum.expanded + found.expanded);
            (sum.at_least, sum.stored) =
                (sum.at_least.max(found.at_least), sum.stored + found.stored);
            sum.settles_ties |= found.settles_ties;
            record.optimal_routes = record.optimal_routes.or(found.optimal_routes);
        }
        self.share(record, sum, turned)
    }

    /// Brings the record level with what the side searches of all ranks have found.
    fn share(&self, record: &mut Record, own: Findings, turned: Turned) -> Flow<Turned> {
        let ranks = self.problem.ranks();
        let has_second = u32::from(record.objective.has_second());
        let rank = record.best_rank().map(|(first, second)| (first, second * has_second));
        let all = ranks.all_gather((rank, own.at_least, own.effort, own.expanded, turned))?;
        let best = all.iter().enumerate().filter_map(|(rank, it)| Some((it.0?, rank))).min();
        if let Some((_, from)) = best.filter(|best| all.iter().any(|it| it.0 != Some(best.0))) {
            let route = ranks.broadcast(from, || record.lurd().cloned())?;
            record.keep(route.expect("that rank has a route"))?;
        }
        age(record, all.iter().map(|it| it.2).max().unwrap_or(0));
        record.states_expanded += all.iter().map(|it| it.3).sum::<u64>();
        record.states_stored = record.states_stored.max(own.stored);
        match all.iter().map(|it| it.1).max().unwrap_or(0) {
            NO_ROUTE if best.is_none() => return Ok(Turned::Settled),
            NO_ROUTE => {
                return Err(Break::Contradiction(
                    "a level with a route is found to have none".into(),
                ));
            }
            0 => {}
            bound => Ledger::new(self.problem, record).raise_bound(bound)?,
        }
        let is_settled = record.is_answered() || own.settles_ties;
        Ok(if is_settled {
            Turned::Settled
        } else {
            all.iter().map(|it| it.4).fold(turned, Turned::max)
        })
    }
}

/// Adds effort to the search's age.
fn age(record: &mut Record, effort: u64) {
    record.agenda.age += effort;
    #[cfg(target_family = "wasm")]
    crate::clock::NANOSECONDS.fetch_add(effort, std::sync::atomic::Ordering::Relaxed);
}
