//! `sokolean cost-to-go`.

use std::path::PathBuf;

use clap::ValueHint;
use sokolean::{Objective, WorkDir, batch};

use crate::cli::args::work_dir::not_one_level;
use crate::cli::args::{OneLevelArgs, SearchArgs, input, settings};
use crate::cli::output;
use crate::cli::report::Context;
use crate::cli::run::table;
use crate::cli::system::{Budget, Exit, Failure};

const EXAMPLES: &str = "\
Examples:
  sokolean cost-to-go map.in -o costs.csv
  sokolean cost-to-go levels.xsb --level 3 --objective pushes -o - | tail -1   A hardest state";

/// List every state from which one level can be solved, with its exact cost
///
/// The columns are player, boxes and cost, and the rows ascend by cost. A square is column:row. A search
/// that is stopped or killed goes on from its last checkpoint when the same command is run again.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("output", |it| it.required(true).help("The table: a .csv file, or - to print it")))]
#[command(mut_arg("time_limit", |it| it.help("Time for the search in this run, such as 30s, 10m or 8h")))]
#[command(mut_arg("json", |it| it.hide(true)))]
pub struct Args {
    #[command(flatten)]
    level: OneLevelArgs,
    /// What the costs count
    #[arg(long, default_value = "moves", value_parser = settings::objective(settings::ONE_MEASURE))]
    objective: Objective,
    #[command(flatten)]
    search: SearchArgs,
    /// Where the search spills and checkpoints [default: a folder in ~/.local/state/sokolean]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    work_dir: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let (mut options, mut search) = (args.search.options(settings::ALONE), args.search.clone());
    let (collection, budget) = args.level.file.open(Budget::new(options.memory))?;
    let (entry, name) = (input::one_entry(&collection, args.level.level)?, collection.name());
    if let Some(dir) = args.work_dir.as_deref().filter(|dir| batch::is_in(dir)) {
        return Err(not_one_level(dir, "a table belongs to one level"));
    }
    search.run.output = search.run.output.map(|it| output::expand(&it, Some(name))).transpose()?;
    options.work_dir = args.work_dir.clone().map_or(options.work_dir, WorkDir::At);
    (options.objective, options.position) = (args.objective, entry.position);
    options.memory = budget.for_search();
    let context = Context { reserved: budget.reserved(), ..Context::new(name, args.objective) };
    table::run(&entry, &search, &options, context)
}
