//! The route that `export` and `replay` show if none is given: a stored one, or the solver's.

use std::time::Duration;

use sokolean::{Entry, Limit, Objective, Route};

use crate::cli::args::{files, route, settings};
use crate::cli::report::{Context, Meter, Outcome, Status};
use crate::cli::system::{Budget, Exit, signals, terminal, units};

#[derive(clap::Args)]
pub struct FindArgs {
    /// What the stored route is chosen by, or the search makes fewest
    #[arg(long, default_value = "moves", value_parser = settings::objective(settings::OBJECTIVES))]
    objective: Objective,
    /// Time for the search of a level that has no route, such as 500ms, 30s or 10m
    #[arg(long, value_name = "DURATION", value_parser = units::parse_duration)]
    time_limit: Option<Duration>,
}

impl FindArgs {
    /// The entry's best stored solution, or else the solver's result. `name` is its file's. Without
    /// `--time-limit`, the solver settles for any route after `patience`.
    pub fn find(
        &self,
        name: &str,
        entry: &Entry,
        budget: Budget,
        patience: Option<Duration>,
    ) -> Outcome {
        let (context, position) = (Context::new(name, self.objective), entry.position);
        let level = match &entry.level {
            Ok(level) => level,
            Err(fault) => return context.faulty(entry, fault),
        };
        if let Err(shortfall) = route::with_stored(budget, entry) {
            return context.too_large(entry, "stored route", shortfall);
        }
        if let Some(route) = route::best_stored(entry, self.objective) {
            return unproved(entry, &route);
        }
        if signals::received() {
            return context.blank(entry, Status::Stopped).with_reason("interrupted").into();
        }
        if !entry.routes.is_empty() {
            terminal::warn(format_args!(
                "{name}: level {position}: no stored route solves it; solving"
            ));
        }
        let (mut options, mut meter) = (settings::default_options(), Meter::new(1));
        let mut solve = |objective, time_limit| {
            (options.objective, options.time_limit, options.position) =
                (objective, time_limit, position);
            let mut progress =
                |now: &_| meter.show_search(position, Context::new(name, objective), now);
            context.searched(
                entry,
                sokolean::solve(level, &options, &mut progress, signals::stop_flag()),
            )
        };
        let outcome = solve(self.objective, self.time_limit.or(patience));
        let is_impatient = outcome.limit == Some(Limit::Time) && self.time_limit.is_none();
        if is_impatient && outcome.record.route.is_none() {
            solve(Objective::Any, None)
        } else {
            outcome
        }
    }
}

/// Says why there is no route, or that it is not proved.
pub fn explain(name: &str, Outcome { record, error, .. }: &Outcome) {
    let place = files::label(record.file.as_deref().or(Some(name)), record.level);
    let reason = record.reason.as_deref().unwrap_or("the search is running");
    match (error, record.status, record.moves) {
        (Some(error), ..) => terminal::error(error),
        (_, Status::Optimal | Status::Solved, _) => {}
        (_, Status::Unsolvable, _) => {
            terminal::note(format_args!("{place}: No solution! ({reason})"))
        }
        // After Ctrl-C, nobody wants to hear of each level that was not reached.
        (_, _, None) if signals::received() && record.seconds == 0.0 => {}
        (_, _, None) => terminal::note(format_args!("{place}: no route yet ({reason})")),
        (_, _, Some(moves)) => terminal::warn(format_args!(
            "{place}: the best route so far, {moves} moves, is unproved"
        )),
    }
}

/// The same outcome, for a command that asks for a route and not for its proof.
pub fn settle(outcome: Outcome) -> Outcome {
    if outcome.record.route.is_some() { Outcome { exit: Exit::Done, ..outcome } } else { outcome }
}

/// A solution of which nothing more is known.
pub fn unproved(entry: &Entry, route: &Route) -> Outcome {
    Context::new("", Objective::Any).blank(entry, Status::Solved).with_route(Some(route)).into()
}
