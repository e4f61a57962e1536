//! Printing the results of a collection as the library solves it.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering;

use sokolean::SearchError;
use sokolean::batch::{Batch, Event};

use super::results::Results;
use crate::cli::report::{Advice, Context, Known, Outcome, Status};
use crate::cli::system::{Exit, Failure, Shortfall, signals, terminal};

/// The most bytes of results that wait to be printed.
const MOST_WAITING: usize = 64 << 10;

/// Why the levels of the file `name` cannot be solved.
pub fn refusal(name: &str, error: SearchError) -> Failure {
    match error {
        SearchError::Memory { needed, .. } => Shortfall(needed).of(name, "file"),
        other => other.into(),
    }
}

/// With `is_named`, each result names its file.
pub fn run(
    batch: Batch,
    results: Results,
    mut advice: Advice,
    is_named: bool,
) -> Result<Exit, Failure> {
    let names =
        Vec::from_iter(batch.selections().iter().map(|it| it.collection().name().to_owned()));
    let (objective, mut results) = (batch.objective(), results.in_rows());
    let context = |file: usize| Context { is_named, ..Context::new(&names[file], objective) };
    let stop = signals::stop_flag();
    let mut observe = |event: Event| {
        match event {
            Event::Started { entry, .. } => results.warn_of(entry),
            Event::Searching { file, entry, progress, .. } => {
                results.meter.show_search(entry.position, context(file), progress);
            }
            Event::Finished { file, entry, outcome, known, .. } => {
                let known = known.map(|route| Known::new("stored", route));
                let outcome = Outcome { known, ..context(file).of_batch(entry, outcome) };
                advice.note(outcome.limit);
                results.add(entry, &outcome);
                if results.waiting() >= MOST_WAITING {
                    results.flush();
                }
            }
            Event::Flush => {
                results.flush();
                results.meter.show_levels();
                stop.fetch_or(!results.can_print(), Ordering::Relaxed);
            }
            Event::JournalLost { error, .. } => {
                results.meter.clear();
                terminal::warn(format_args!("{error}; this run's results are not being kept"));
            }
            _ => {}
        }
        if results.pipe_is_closed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let summary = batch.run(&mut observe, stop)?;

    let (is_abandoned, is_open) = (results.pipe_is_closed(), results.tally.has(Status::Stopped));
    let exit = if is_abandoned { results.abandon() } else { results.finish() };
    let exit = exit.max(summary.error.map_or(Exit::Done, |error| Failure::from(error).report()));
    if !is_abandoned && (is_open || exit == Exit::Stopped) {
        advice.note(summary.limit);
        advice.give(summary.work_dir.as_deref());
    }
    Ok(exit)
}
