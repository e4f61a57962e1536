//! `sokolean solve`, and bare `sokolean < map`.

use std::path::PathBuf;
use std::time::Duration;

use clap::ValueHint;
use sokolean::batch::{self, Batch};
use sokolean::system::Space;
use sokolean::{Objective, Options, WorkDir};

use crate::cli::args::{
    AfterArg, FilesArg, LevelsArg, Opened, RouteArgs, SearchArgs, files, input, settings,
};
use crate::cli::output;
use crate::cli::report::advice::launcher;
use crate::cli::report::{Advice, Context};
use crate::cli::run::searcher::{NO_STDIN, ONE_LEVEL};
use crate::cli::run::{Collection, MpiArg, OneLevel, Results, Searcher, Task, collection, stream};
use crate::cli::system::{Budget, Exit, Failure};

const EXAMPLES: &str = "\
Examples:
  sokolean solve map.in                                 The shortest route, proved
  sokolean solve levels.xsb --level 3 -o route.gif      One level, and an animation
  sokolean solve levels.xsb --time-limit 10s -o all.sok Every level, 10 s for each
  sokolean solve pack.sok --total-time 8h -o pack.sok   A night, shared among the levels
  sokolean solve levels.xsb --objective any --json      Any route, quickly
  sokolean solve hard.xsb --route-file mine.txt         Is this route the best?
  sokolean solve levels.xsb --level 3 --after ullD      Can this attempt still be won?
  sokolean solve big_*.in -o '{stem}_detail.out'        A detail file for each map
  generator | sokolean solve - --stream --json          An answer after each blank line
  nohup sokolean solve hard.xsb --memory 4GiB --disk 50GB --work-dir night &";

/// Find the best route of a level, or of each level in one or more files
///
/// It begins with the best solution stored with the level, or with a route that is given, as the
/// one to beat. Without --time-limit, hard levels take turns. A search that is stopped or killed goes on from its last checkpoint when the same
/// command is run again.
#[derive(clap::Args, Default)]
#[command(after_help = format!("{EXAMPLES}\n  {} sokolean solve hard.xsb --mpi --work-dir /scratch/night", launcher(16)))]
pub struct Args {
    #[command(flatten)]
    files: FilesArg,
    #[command(flatten)]
    levels: LevelsArg,
    #[command(flatten)]
    after: AfterArg,
    #[command(flatten)]
    route: RouteArgs,
    /// The fewest moves or pushes, proved; the fewest of one and then of the other; or any route
    #[arg(long, default_value = "moves", value_parser = settings::objective(settings::OBJECTIVES))]
    objective: Objective,
    #[command(flatten)]
    pub search: SearchArgs,
    /// Where the search spills and checkpoints [default: a folder in ~/.local/state/sokolean]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    work_dir: Option<PathBuf>,
    /// Search breadth-first and forward only, pruning nothing but dead squares: the reference mode
    #[arg(long)]
    plain: bool,
    /// Answer each level as soon as a blank line ends it, before more is read
    #[arg(long, conflicts_with_all = ["level", "after", "route", "route_file"])]
    stream: bool,
    #[command(flatten)]
    mpi: MpiArg,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    Searcher::lend(&args.mpi, |searcher| solve(args, searcher, false))
}

/// Solves standard input, the way the course's judge runs a program.
pub fn run_for_judge(time_limit: Option<Duration>) -> Result<Exit, Failure> {
    let mut args = Args::default();
    args.search.run.time_limit = time_limit;
    Searcher::lend(&args.mpi, |searcher| solve(&args, searcher, true))
}

fn solve(args: &Args, searcher: &mut Searcher, for_judge: bool) -> Result<Exit, Failure> {
    let reads_stdin = args.files.paths().iter().any(|path| input::is_stdin(path));
    searcher.refuse(reads_stdin || args.route.is_on_stdin(), NO_STDIN)?;
    searcher.refuse(args.stream || args.files.is_several(), ONE_LEVEL)?;
    searcher.refuse(args.search.run.analyze, "is not for `analyze`")?;
    let shared = "needs --work-dir, on a file system that all ranks share";
    searcher.refuse(args.work_dir.is_none(), shared)?;
    let mut options = args.search.options(searcher.neighbours);
    (options.objective, options.plain) = (args.objective, args.plain);
    if args.stream {
        args.files.refuse_several("--stream")?;
        options.work_dir = args.work_dir.clone().map_or(options.work_dir, WorkDir::Under);
        if let WorkDir::Under(root) = &options.work_dir {
            options.disk_reserve = Space::at(root).map_or(0, |space| space.reserve(0));
        }
        return stream::run(&args.files.paths()[0], &args.search.run, &options);
    }
    options.work_dir = args.work_dir.clone().map_or(options.work_dir, WorkDir::At);
    if args.after.is_given() {
        args.files.refuse_several("--after")?;
    }
    args.files.paths().iter().try_for_each(|path| args.route.refuse_shared_stdin(path))?;
    let opened = args.files.open(&args.levels, Budget::new(options.memory))?;
    args.after.refuse_several(&opened.selections[0])?;
    if args.files.is_several() || files::level_count(&opened.selections) > 1 {
        searcher.refuse(true, &format!("{ONE_LEVEL}: choose it with --level"))?;
        many_levels(args, opened, &options)
    } else {
        one_level(args, opened, options, searcher, for_judge)
    }
}

fn many_levels(args: &Args, opened: Opened, options: &Options) -> Result<Exit, Failure> {
    let Opened { selections, budget, exit } = opened;
    let name = files::name(&selections);
    let batch = Batch::of_files(selections, options);
    let batch = batch.map_err(|error| collection::refusal(&name, error))?;
    let advice = Advice::new(&args.search, options.memory, None);
    let (args, route, is_named) = (&args.search.run, &args.route, args.files.is_several());
    Ok(exit.max(Collection { batch, args, route, budget, is_named }.run(Some(advice))?))
}

fn one_level(
    args: &Args,
    Opened { selections, budget, .. }: Opened,
    mut options: Options,
    searcher: &mut Searcher,
    for_judge: bool,
) -> Result<Exit, Failure> {
    let name = selections[0].collection().name().to_owned();
    let mut search = args.search.clone();
    search.run.output.take_if(|_| !searcher.prints());
    let mut results = Results::new(&search.run, &selections, budget)?.for_judge(for_judge);
    // The work directory will not know the file's name.
    search.run.output = search.run.output.map(|it| output::expand(&it, Some(&name))).transpose()?;
    let advice = Advice::new(&search, options.memory, searcher.ranks);
    let mut entry = input::only_entry(&selections[0])?;
    drop(selections);
    // NFS would remember that the directory was missing, so the other ranks do not look yet.
    if let Some(dir) = args.work_dir.as_deref().filter(|it| searcher.prints() && batch::is_in(it)) {
        let advice = "go on with it by `resume`, or choose another directory";
        return Err(Failure::at(dir, format!("it holds a collection: {advice}")));
    }
    args.after.apply(&mut entry, budget)?;
    let context = Context::new(&name, args.objective);
    let level = match &entry.level {
        Ok(level) => level,
        Err(fault) if !searcher.prints() => return Err(Failure::bad_input(fault)),
        Err(fault) => {
            results.add(&entry, &context.faulty(&entry, fault));
            return Ok(results.finish());
        }
    };
    let (given, budget) = args.route.to_beat(level, budget)?;
    (options.position, options.memory) = (entry.position, budget.for_search());
    let origin = if given.is_some() { "given" } else { "stored" };
    options.route = given.or_else(|| batch::route_to_beat(&entry, &options));
    let context = Context { reserved: budget.reserved(), ..context };
    let search = OneLevel { task: Task::Solve(level), entry: &entry, options, origin, context };
    Ok(search.run(searcher, results, advice))
}
