//! `sokolean solve`, and bare `sokolean < map`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::batch::{self, Batch};
use sokolean::{Entry, Objective, Progress, Report, SearchError, WorkDir};

use super::advice::Advice;
use super::failure::{Exit, Failure};
use super::input::{self, SelectionArgs};
use super::json::Status;
use super::memory::Budget;
use super::outcome::Context;
use super::results::Results;
use super::settings::{self, SearchArgs};
use super::{collection, signals};

const EXAMPLES: &str = "\
Examples:
  sokolean solve map.in                                 The shortest route, proved
  sokolean solve levels.xsb --level 3 -o route.gif      One level, and an animation
  sokolean solve levels.xsb --time-limit 10s -o all.sok Every level, 10 s for each
  sokolean solve levels.xsb --objective any --json      Any route, quickly
  nohup sokolean solve hard.xsb --memory 4GiB --disk 50GB --work-dir night &";

/// Find the best route of a level, or of each level in a collection
///
/// A search that is stopped or killed goes on from its last checkpoint when the same command is
/// run again.
#[derive(clap::Args, Default)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    input: SelectionArgs,
    /// The fewest moves or pushes, proved, or any route
    #[arg(long, default_value = "moves", value_parser = settings::objective(OBJECTIVES))]
    objective: Objective,
    #[command(flatten)]
    search: SearchArgs,
    /// Where the search spills and checkpoints [default: a folder in ~/.local/state/sokolean]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    work_dir: Option<PathBuf>,
    /// Search breadth-first and forward only, pruning nothing but dead squares: the reference mode
    #[arg(long)]
    plain: bool,
}

const OBJECTIVES: &[Objective] = &[Objective::Moves, Objective::Pushes, Objective::Any];

pub fn run(args: &Args) -> Result<Exit, Failure> {
    solve(args, false)
}

/// Solves standard input, the way the course's judge runs a program.
pub fn run_for_judge() -> Result<Exit, Failure> {
    solve(&Args::default(), true)
}

fn solve(args: &Args, for_judge: bool) -> Result<Exit, Failure> {
    let mut options = args.search.options();
    (options.objective, options.plain) = (args.objective, args.plain);
    options.work_dir = args.work_dir.clone().map_or(options.work_dir, WorkDir::At);
    let advice = Advice::new(&args.search, options.memory);
    let (selection, budget) = args.input.open(Budget::new(options.memory))?;
    let (source, levels) = (selection.collection(), selection.level_count());
    let name = source.name().to_owned();
    let mut results =
        Results::new(&args.search.run, levels, Some(source), budget)?.for_judge(for_judge);

    if levels > 1 {
        let batch = Batch::new(selection, &options);
        let batch = batch.map_err(|error| collection::refusal(&name, error))?;
        return collection::run(batch, results, advice);
    }

    let context = Context { name: &name, objective: args.objective, reserved: budget.reserved() };
    let entry = input::only_entry(&selection)?;
    drop(selection);
    if let Some(dir) = args.work_dir.as_deref().filter(|dir| batch::is_in(dir)) {
        let advice = "go on with it by `resume`, or choose another directory";
        return Err(Failure::bad_input(format!(
            "{}: it holds a collection: {advice}",
            dir.display()
        )));
    }
    let level = match &entry.level {
        Ok(level) => level,
        Err(fault) => {
            results.add(&entry, &context.faulty(&entry, fault));
            return Ok(results.finish());
        }
    };
    (options.position, options.memory) = (entry.position, budget.for_search());
    Ok(one_search(&entry, context, results, advice, |progress| {
        sokolean::solve(level, &options, progress, signals::stop_flag())
    }))
}

/// Runs the search of one level and gives its result. If it stops, says how to go on.
pub fn one_search(
    entry: &Entry,
    context: Context,
    mut results: Results,
    mut advice: Advice,
    search: impl FnOnce(&mut dyn FnMut(&Progress)) -> Result<Report, SearchError>,
) -> Exit {
    let result =
        search(&mut |now| results.meter.show_search(entry.position, context.objective, now));
    let outcome = context.searched(entry, result);
    results.add(entry, &outcome);
    let exit = results.finish();
    if outcome.record.status == Status::Stopped && outcome.error.is_none() {
        advice.note(outcome.limit);
        advice.give(outcome.record.work_dir.as_deref().map(Path::new));
    }
    exit
}
