//! `sokolean resume`.

use std::path::PathBuf;

use clap::ValueHint;
use sokolean::{Saved, WorkDir, batch};

use crate::cli::args::work_dir::{entry, not_one_level, saved, with_level};
use crate::cli::args::{RouteArgs, RunArgs, SearchArgs};
use crate::cli::report::advice::launcher;
use crate::cli::report::{Advice, Context};
use crate::cli::run::searcher::{NO_STDIN, ONE_LEVEL};
use crate::cli::run::{Collection, MpiArg, OneLevel, Results, Searcher, Task, table};
use crate::cli::system::{Budget, Exit, Failure};

const EXAMPLES: &str = "\
Examples:
  sokolean resume night
  sokolean resume night --memory 8GiB --time-limit 8h   With more memory, for one more night
  sokolean resume night --route-file better.txt         With a better route to beat
  sokolean resume all -o all.sok                        The unfinished levels of a collection
  sokolean resume all --route-file records.sok          With other people's routes to beat";

/// Go on with a search that was stopped or killed
///
/// The directory holds the level, the objective and the mode, and may have been moved or copied.
/// Give --memory and --disk again: `status` prints the command with the last run's. A finished search
/// prints its result.
#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n  {} sokolean resume night --mpi", launcher(8)))]
pub struct Args {
    /// The work directory of a level or a collection
    #[arg(value_hint = ValueHint::DirPath)]
    dir: PathBuf,
    #[command(flatten)]
    route: RouteArgs,
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    mpi: MpiArg,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    Searcher::lend(&args.mpi, |searcher| resume(args, searcher))
}

fn resume(args: &Args, searcher: &mut Searcher) -> Result<Exit, Failure> {
    let Args { dir, route, search, .. } = args;
    searcher.refuse(route.is_on_stdin(), NO_STDIN)?;
    let (mut options, name) = (search.options(searcher.neighbours), dir.display().to_string());
    let (advice, budget) =
        (Advice::new(search, options.memory, searcher.ranks), Budget::new(options.memory));
    if !searcher.prints() && !route.is_given() {
        // Rank 0 checks the rest. It lists the files of all parts, which all ranks should not do at once.
        _ = searcher.search(Task::Resume(dir), &options, &mut |_| {});
        return Ok(Exit::Done);
    }
    if batch::is_in(dir) {
        if searcher.ranks.is_some() {
            return Err(not_one_level(dir, &format!("--mpi {ONE_LEVEL}")));
        }
        let collection = Collection::resume(dir, &options, &search.run, route)?;
        return collection.run(Some(advice));
    }

    let Saved { level, report, is_analysis, is_cost_to_go, .. } = saved(dir)?;
    let (given, budget) = route.to_beat(&level, with_level(budget, &level, &name)?)?;

    (options.memory, options.route) = (budget.for_search(), given);
    let entry = entry(level, &report);
    let context = Context { reserved: budget.reserved(), ..Context::new(&name, report.objective) };
    if is_cost_to_go && searcher.ranks.is_none() && !route.is_given() {
        (options.objective, options.position) = (report.objective, report.position);
        options.work_dir = WorkDir::At(dir.clone());
        return table::run(&entry, search, &options, context);
    }
    drop(report);
    let mut run = RunArgs { analyze: is_analysis, ..search.run.clone() };
    run.output.take_if(|_| !searcher.prints());
    let results = Results::of_one(&run, budget)?;
    let search =
        OneLevel { task: Task::Resume(dir), entry: &entry, options, origin: "given", context };
    Ok(search.run(searcher, results, advice))
}
