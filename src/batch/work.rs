//! What a level's turn is spent on, and whether the level gets another.

use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};

use super::known::routes_to_merge;
use super::plan::Plan;
use super::recorder::Room;
use super::standing::{cost, is_open};
use super::trend::Trend;
use crate::{Entry, Limit, Objective, Options, Progress, Report, SearchError, WorkDir};

/// With less disk, not even a search's first checkpoint fits.
const LEAST_DISK: u64 = 48 << 10;

pub type Searched = Result<Report, SearchError>;

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// The quick search alone, so that every level soon has a route.
    FirstRoute,
    Proof,
    /// A proof that begins anew each time, for want of disk.
    ProofInMemory,
    /// The optimizer, in place of a proof that has no room.
    ShorterRoute,
    /// The optimizer, in a run that is for nothing else.
    Optimizing,
}

/// A level as this run knows it.
pub struct State {
    pub report: Report,
    pub trend: Trend,
    pub tried: Tried,
}

/// What this run has tried for a level, and need not try again.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tried {
    /// A share of the memory was too little.
    pub memory_share: bool,
    /// So much disk was too little for its proof.
    disk: Option<u64>,
    /// The optimizer can do no more for it.
    optimizer: bool,
}

/// How a turn has ended.
pub struct End {
    /// Whether the run has ended it, and not the search itself.
    pub was_cut: bool,
    /// Whether other levels had a part of the memory.
    pub shared_memory: bool,
    /// The disk that it had.
    pub disk: u64,
}

impl State {
    /// The round of its next turn.
    pub fn round(&self, plan: &Plan) -> u8 {
        if self.wants_first_route(plan) { 0 } else { self.trend.round() }
    }

    fn wants_first_route(&self, plan: &Plan) -> bool {
        let is_new = self.report.route.is_none() && self.report.elapsed.is_zero();
        is_new
            && seeks_routes(&plan.options)
            && !plan.is_optimizing
            && plan.options.time_limit.is_none()
    }

    /// Whether the optimizer can stand in for a proof that has no room.
    fn can_optimize(&self, options: &Options) -> bool {
        seeks_routes(options) && !self.tried.optimizer && !self.meets_bound()
    }

    pub fn meets_bound(&self) -> bool {
        cost(&self.report).is_some_and(|cost| Some(cost) == self.report.lower_bound)
    }

    /// The work of its next turn. `has_rivals` is whether other levels are to have turns too.
    pub fn work(&self, plan: &Plan, room: Room, has_rivals: bool) -> Work {
        // A proof that cannot end on this disk leaves the last of it to those that can.
        let is_too_large = self.report.forecast.is_some_and(|it| it.disk_range.0 > room.most);
        let is_cramped = is_too_large && room.is_short && has_rivals
            || self.tried.disk.is_some_and(|failed| !is_more(room.granted, failed));
        if plan.is_optimizing {
            Work::Optimizing
        } else if has_rivals && self.wants_first_route(plan) {
            Work::FirstRoute
        } else if is_cramped && self.can_optimize(&plan.options) {
            Work::ShorterRoute
        } else if room.granted < LEAST_DISK && self.report.work_dir.is_none() {
            Work::ProofInMemory
        } else {
            Work::Proof
        }
    }

    /// Notes what a turn has tried, once its result is in the report. Returns whether another may get further.
    pub fn goes_on(&mut self, work: Work, end: End, options: &Options) -> bool {
        self.tried.optimizer |= work == Work::ShorterRoute && !end.was_cut;
        let has_hope = match (work, self.report.limit) {
            // A checkpoint that does not fit at the end of a turn only makes the next begin earlier.
            _ if end.was_cut => true,
            (Work::FirstRoute | Work::ShorterRoute, _) => true,
            (Work::Optimizing, _) => false,
            (_, Some(Limit::Memory)) => {
                self.tried.memory_share = true;
                end.shared_memory
            }
            (_, Some(Limit::Disk | Limit::FileSystem)) => {
                let before = self.tried.disk.replace(end.disk);
                before.is_none_or(|failed| is_more(end.disk, failed)) || self.can_optimize(options)
            }
            _ => false,
        };
        has_hope && is_open(&self.report) && options.time_limit.is_none()
    }
}

impl Work {
    /// The search that does it, for another thread to run. `options` are those of a proof.
    pub fn search(
        self,
        entry: &Entry,
        report: &Report,
        mut options: Options,
    ) -> impl FnOnce(&mut dyn FnMut(&Progress), &AtomicBool) -> Searched + use<> {
        let level = entry.level.clone().expect("a faulty level has no turn");
        let (dir, mut routes) = (report.work_dir.clone(), Vec::new());
        match self {
            Self::FirstRoute => {
                (options.objective, options.analyze) = (Objective::Any, false);
                options.work_dir = WorkDir::None;
            }
            Self::Proof => options.route = report.route.clone(),
            Self::ProofInMemory => {
                (options.route, options.work_dir) = (report.route.clone(), WorkDir::None)
            }
            Self::ShorterRoute | Self::Optimizing => {
                routes = routes_to_merge(entry, report.route.clone(), options.objective);
            }
        }
        move |watch, stop| match (self, dir) {
            (Self::Optimizing, Some(dir)) => {
                crate::optimize_in(&dir, &routes, &options, watch, stop)
            }
            (Self::Optimizing | Self::ShorterRoute, _) => {
                crate::optimize_routes(&level, &routes, &options, watch, stop)
            }
            _ => crate::solve(&level, &options, watch, stop),
        }
    }
}

/// Whether a run wants routes that are found beside its search.
fn seeks_routes(options: &Options) -> bool {
    !options.plain && options.objective != Objective::Any
}

/// Whether so much disk is worth another try, after `failed` was too little.
fn is_more(disk: u64, failed: u64) -> bool {
    disk / 9 > failed / 8
}
