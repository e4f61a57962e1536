//! `sokolean solve`, and bare `sokolean < map`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::ValueHint;
use sokolean::{Entry, Objective, Options, Progress, Report, SearchError, WorkDir};

use super::collection::{self, Keeper};
use super::failure::{Exit, Failure};
use super::json::Standing;
use super::levels::Levels;
use super::outcome::Origin;
use super::results::Results;
use super::settings::{self, SearchArgs};
use super::{input, resume, signals};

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
    /// The level file, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Only these levels, by position from 1, such as 3 or 1-10,15
    #[arg(long, value_name = "N|A-B[,...]")]
    level: Option<Levels>,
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
    solve(&Args { file: "-".into(), ..Args::default() }, true)
}

fn solve(args: &Args, for_judge: bool) -> Result<Exit, Failure> {
    let source = input::open(&args.file)?;
    let levels = Levels::within(args.level.as_ref(), &source)?;
    let mut options = args.search.options();
    (options.objective, options.plain) = (args.objective, args.plain);
    options.work_dir = args.work_dir.clone().map_or(options.work_dir, WorkDir::At);
    let mut results =
        Results::new(&args.search.run, levels.count(), Some(&source))?.for_judge(for_judge);

    if levels.count() > 1 {
        let job = collection::Job::new(&source, &levels, options, &args.search)?;
        let keeper = Keeper::start(&job)?;
        return Ok(collection::run(&job, keeper, results));
    }

    let name = source.name().to_owned();
    let held = settings::set_aside(&mut options, source.memory(), &name)?;
    let origin = Origin { name: &name, objective: args.objective, held };
    let entry = input::one_entry(&source, levels.positions().next())?;
    drop(source);
    if let Some(dir) = args.work_dir.as_deref().filter(|dir| collection::is_in(dir)) {
        let advice = "go on with it by `resume`, or choose another directory";
        return Err(Failure::bad_input(format!(
            "{}: it holds a collection: {advice}",
            dir.display()
        )));
    }
    let level = match &entry.level {
        Ok(level) => level,
        Err(fault) => {
            results.add(&entry, &origin.faulty(&entry, fault));
            return Ok(results.finish());
        }
    };
    options.position = entry.position;
    Ok(one_search(&entry, origin, &options, &args.search, results, |progress| {
        sokolean::solve(level, &options, progress, signals::stop_flag())
    }))
}

/// Runs the search of one level and gives its result. If it stops, says how to go on.
pub fn one_search(
    entry: &Entry,
    origin: Origin,
    options: &Options,
    args: &SearchArgs,
    mut results: Results,
    search: impl FnOnce(&mut dyn FnMut(&Progress)) -> Result<Report, SearchError>,
) -> Exit {
    let began = Instant::now();
    let result =
        search(&mut |now| results.meter.show_search(entry.position, origin.objective, now));
    let timed_out = options.time_limit.is_some_and(|limit| began.elapsed() >= limit);
    let outcome = origin.searched(entry, result);
    results.add(entry, &outcome);
    let exit = results.finish();
    if outcome.record.status == Standing::Stopped && outcome.error.is_none() {
        let dir = outcome.record.work_dir.as_deref().map(Path::new);
        resume::advise(dir, &args.carried_on(timed_out || signals::received()));
    }
    exit
}
