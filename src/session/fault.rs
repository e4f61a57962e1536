//! The boxes at fault in an unsolvable level: those that cannot be solved even without the others.
//!
//! Taking a box away never makes a level harder. So a box is to spare if the rest have no route, and
//! one that is not to spare never becomes so. Each trial is a search of its own, in memory.

use std::sync::Arc;

use super::run::Session;
use crate::board::{Square, binomial, choices};
use crate::control::Control;
use crate::level::{Level, Position};
use crate::options::{Objective, Options, WorkDir};
use crate::report::cause::Cause;
use crate::report::{Progress, Report, Status};
use crate::store::RealDisk;

/// Every smaller set of boxes is tried too, as long as there are no more than this of its size.
const MOST_SETS: u64 = 1000;

pub fn is_wanted(report: &Report, options: &Options) -> bool {
    options.analyze
        && report.cause.is_some_and(|cause| is_stuck(cause) || cause == Cause::Exhausted)
}

/// Whether the cause is a box that shows without a search.
fn is_stuck(cause: Cause) -> bool {
    matches!(cause, Cause::StrandedBox | Cause::FrozenBox)
}

/// Puts them in the report. Returns whether easy searches were enough to show that none is to spare.
pub fn find_if_easy(
    level: &Level,
    options: &Options,
    control: &Control,
    report: &mut Report,
) -> bool {
    let mut suspects = Suspects::of(level, options, control);
    suspects.narrow_easily();
    let is_done = suspects.needed.len() == suspects.boxes.len();
    (report.squares, report.elapsed) = (suspects.boxes, control.elapsed());
    is_done
}

/// Puts them in the report. If a limit or a stop comes first, it gives those that are left and says so.
pub fn find(
    level: &Level,
    options: &Options,
    control: &Control,
    progress: &mut dyn FnMut(&Progress),
    report: &mut Report,
) {
    let (began, mut suspects) = (control.elapsed(), Suspects::of(level, options, control));
    suspects.narrow_easily();
    let any = &Options { objective: Objective::Any, ..suspects.options.clone() };
    // The bounds and routes of a trial say nothing of the level.
    let show = &mut |_: &Progress| {
        progress(&Progress { elapsed: control.elapsed(), ..Progress::default() })
    };
    suspects.narrow(&mut |level| {
        let trial =
            Session::new(level, any, control).ok()?.run(any, Arc::new(RealDisk), show).ok()?;
        (trial.status != Status::Stopped).then_some(trial.route.is_some())
    });
    if suspects.needed.len() < suspects.boxes.len() {
        let note = "; the search for the boxes at fault was stopped, so some may be to spare";
        report.reason.get_or_insert_default().push_str(note);
    }
    (report.squares, report.elapsed) = (suspects.boxes, report.elapsed + control.elapsed() - began);
}

struct Suspects<'a> {
    level: &'a Level,
    /// For an easy trial.
    options: Options,
    control: &'a Control<'a>,
    /// They have no route, and are in reading order.
    boxes: Vec<Position>,
    /// Those of them without which the rest have one.
    needed: Vec<Position>,
}

impl<'a> Suspects<'a> {
    fn of(level: &'a Level, options: &Options, control: &'a Control<'a>) -> Self {
        let (objective, work_dir, route) = (Objective::Pushes, WorkDir::None, None);
        let options =
            Options { objective, work_dir, route, analyze: false, plain: false, ..*options };
        Self { level, options, control, boxes: level.boxes().to_vec(), needed: Vec::new() }
    }

    fn with(&self, boxes: Vec<Position>) -> Level {
        let (tiles, players) = (self.level.tiles().clone(), self.level.players().to_vec());
        Level::from_parts(tiles, boxes, players, None, false)
    }

    /// Drops each box that is to spare. `has_route` gives `None` if it cannot tell.
    fn narrow(&mut self, has_route: &mut dyn FnMut(&Level) -> Option<bool>) {
        for suspect in self.boxes.clone().into_iter().rev() {
            if self.needed.contains(&suspect) || self.control.check().is_err() {
                continue;
            }
            let rest = Vec::from_iter(self.boxes.iter().copied().filter(|&at| at != suspect));
            match has_route(&self.with(rest.clone())) {
                Some(true) => self.needed.push(suspect),
                Some(false) => self.boxes = rest,
                None => {}
            }
        }
    }

    fn narrow_easily(&mut self) {
        let (options, control, all) = (self.options.clone(), self.control, self.level.boxes());
        let has_route = &mut |level: &Level| {
            let trial = Session::new(level, &options, control).ok()?.run_if_easy(&options)?;
            Some(trial.route.is_some())
        };
        let named = Cause::of(self.level).1;
        if has_route(&self.with(named.clone())) == Some(false) {
            self.boxes = named;
        }
        // What shows at a glance leaves few boxes to search.
        self.narrow(&mut |level| is_stuck(Cause::of(level).0).then_some(false));
        self.narrow(has_route);
        // Another part of the level may be at fault with fewer boxes.
        if self.needed.len() == all.len() {
            return;
        }
        let (numbers, mut verdict) = (Vec::from_iter(Square::first(all.len())), Some(true));
        for size in (1..self.boxes.len()).take_while(|&size| binomial(all.len(), size) <= MOST_SETS)
        {
            choices(&numbers, size, |chosen| {
                if verdict == Some(true) && control.check().is_ok() {
                    let boxes = Vec::from_iter(chosen.iter().map(|&number| all[number]));
                    verdict = has_route(&self.with(boxes.clone()));
                    if verdict == Some(false) {
                        (self.needed, self.boxes) = (Vec::new(), boxes);
                    }
                }
            });
        }
        if verdict == Some(false) {
            self.narrow(has_route);
        }
    }
}
