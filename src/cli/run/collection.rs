//! Printing the results of a collection as the library solves it, and saving its gains.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Duration;

use sokolean::batch::{self, Batch, Event};
use sokolean::{Options, SearchError};

use super::results::Results;
use crate::cli::args::{RouteArgs, RunArgs, files};
use crate::cli::report::{Advice, Context, Status};
use crate::cli::system::{Budget, Exit, Failure, Shortfall, signals, terminal};

/// The most bytes of results that wait to be printed.
const MOST_WAITING: usize = 64 << 10;
/// While all levels are easy, `-o` is first saved after this long. A file that is written once is
/// written quickest.
const FIRST_SAVE: Duration = Duration::from_secs(10);

/// Why the levels of the file `name` cannot be solved.
pub fn refusal(name: &str, error: SearchError) -> Failure {
    match error {
        SearchError::Memory { needed, .. } => Shortfall(needed).of(name, "file"),
        other => other.into(),
    }
}

pub struct Collection<'a> {
    pub batch: Batch,
    pub args: &'a RunArgs,
    pub route: &'a RouteArgs,
    /// The cap, with the level files held.
    pub budget: Budget,
    /// Whether each result names its file.
    pub is_named: bool,
}

impl<'a> Collection<'a> {
    /// That of a work directory, which it locks.
    pub fn resume(
        dir: &Path,
        options: &Options,
        args: &'a RunArgs,
        route: &'a RouteArgs,
    ) -> Result<Self, Failure> {
        let name = dir.display().to_string();
        let batch = Batch::resume(dir, options).map_err(|error| refusal(&name, error))?;
        let budget = Budget::new(options.memory).with_files(batch.selections(), &name)?;
        Ok(Self { is_named: batch.selections().len() > 1, batch, args, route, budget })
    }

    /// If the run stops, `advice` says how to go on.
    pub fn run(self, advice: Option<Advice>) -> Result<Exit, Failure> {
        let Self { batch, args, route, budget, is_named } = self;
        let (files, objective) = (batch.selections().to_vec(), batch.objective());
        let (pack, with_pack) = route.pack(&files, budget)?;
        let args = &RunArgs { analyze: batch.is_analysis(), ..args.clone() };
        let mut results = Results::new(args, &files, with_pack)?.in_table(&files);
        let held = with_pack.reserved() - budget.reserved() + results.save_gains(with_pack);
        let batch = batch.with_routes(pack).leaving(held);
        let batch = batch.map_err(|error| refusal(&files::name(&files), error))?;

        let context = |file| Context { is_named, ..Context::among(&files, file, objective) };
        let (stop, mut limits, mut has_waited) = (signals::stop_flag(), Vec::new(), false);
        let mut observe = |event: Event| {
            match event {
                Event::Started { entry, .. } => results.warn_of(entry),
                Event::Searching { index, file, entry, progress, .. } => {
                    results.meter.show_search(entry.position, context(file), progress);
                    if let Some(live) = &mut results.meter.live {
                        live.set(index, &context(file).running(entry, progress), true);
                    }
                }
                Event::Standing { index, file, entry, report, is_settled, .. } => {
                    let record = context(file).record(entry, report);
                    results.gain(index, entry, &record);
                    results
                        .meter
                        .live
                        .iter_mut()
                        .for_each(|it| it.set(index, &record, !is_settled));
                    results.meter.done += usize::from(is_settled);
                    has_waited = true;
                }
                Event::Finished { file, entry, outcome, .. } => {
                    let is_counted = has_waited && matches!(outcome, batch::Outcome::Report(_));
                    results.meter.done += usize::from(!is_counted);
                    let outcome = context(file).of_batch(entry, outcome);
                    limits.extend(outcome.limit.filter(|limit| !limits.contains(limit)));
                    results.add(entry, &outcome);
                    if results.waiting() >= MOST_WAITING {
                        results.flush();
                    }
                }
                Event::Flush => {
                    if !signals::received() && (has_waited || results.meter.elapsed() >= FIRST_SAVE)
                    {
                        results.save();
                    }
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
            if results.pipe_is_closed() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let summary = batch.run(&mut observe, stop)?;

        let (is_abandoned, is_open) =
            (results.pipe_is_closed(), results.totals.has(Status::Stopped));
        let exit = if is_abandoned { results.abandon() } else { results.finish() };
        let exit =
            exit.max(summary.error.map_or(Exit::Done, |error| Failure::from(error).report()));
        if let Some(mut advice) =
            advice.filter(|_| !is_abandoned && (is_open || exit == Exit::Stopped))
        {
            limits.into_iter().chain(summary.limit).for_each(|limit| advice.note(Some(limit)));
            advice.give(summary.work_dir.as_deref());
        }
        Ok(exit)
    }
}
