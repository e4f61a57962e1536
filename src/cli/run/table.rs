//! Running the search of `cost-to-go`, and writing its table.

use std::cell::RefCell;
use std::ops::ControlFlow;

use sokolean::{Entry, Options, Status};

use crate::cli::args::SearchArgs;
use crate::cli::output::TableOutput;
use crate::cli::report::{Advice, Context, Meter, Outcome};
use crate::cli::system::{Exit, Failure, signals, terminal, units};

pub fn run(
    entry: &Entry,
    args: &SearchArgs,
    options: &Options,
    context: Context,
) -> Result<Exit, Failure> {
    let failure = |Outcome { exit, error, .. }| Failure { exit, message: error };
    let level = entry.level.as_ref().map_err(|fault| failure(context.faulty(entry, fault)))?;
    let Some(path) = args.run.output.as_ref().filter(|_| !args.run.json) else {
        let advice = "name it with -o FILE.csv, or print it with -o -";
        return Err(Failure::bad_input(format!(
            "{}: the table of costs is CSV: {advice}",
            context.name
        )));
    };
    let mut output = TableOutput::open(path, level)?;
    let (meter, mut written) = (RefCell::new(Meter::new(1)), Ok(()));
    let result = sokolean::cost_to_go(
        level,
        options,
        &mut |now| meter.borrow_mut().show_search(entry.position, context, now),
        signals::stop_flag(),
        &mut |states| {
            meter.borrow_mut().clear();
            written = output.add(states);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        },
    );
    let is_watched = meter.into_inner().is_watched();
    let report = result.map_err(|error| failure(context.searched(entry, Err(error))))?;
    let states = units::count(report.states_expanded);
    written?;
    if report.status == Status::Stopped {
        let reason = signals::time_is_up().or(report.reason.as_deref()).unwrap_or_default();
        terminal::note(format_args!("stopped: {reason}\nthe table is not whole"));
        if report.work_dir.is_some() || report.limit.is_some() {
            let mut advice = Advice::new(args, options.memory + context.reserved, None);
            advice.note(report.limit);
            advice.give(report.work_dir.as_deref());
        }
        return Ok(Exit::Stopped);
    }
    output.finish()?;
    report.work_dir.as_deref().map(sokolean::clean).transpose()?;
    if report.states_expanded == 0 {
        terminal::note("no state of this level can be solved");
        return Ok(Exit::Unsolved);
    } else if is_watched {
        terminal::note(format_args!("{states} states, in {}", units::duration(report.elapsed)));
    }
    Ok(Exit::Done)
}
