//! The command line. Each folder uses only those that are listed before it.

mod system;

mod args;

mod report;

mod output;

mod run;

mod commands;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand};

use commands::{
    analyze, clean, completions, convert, cost_to_go, export, list, optimize, play, replay, resume,
    solve, status, verify,
};
use system::{Exit, Failure, os, shell, units};

const EXAMPLES: &str = "\
Examples:
  sokolean < map.in                       Print the shortest route of a course map
  sokolean solve levels.xsb --level 3     Solve one level of a collection
  sokolean verify map.in --route RRUL     Check a route
  sokolean help solve                     Show a command's options and examples

Exit codes:
  0  Done as asked
  1  The level is unsolvable, or the route does not solve it
  2  Bad usage or bad input
  3  Stopped by a limit or a signal; the search can be resumed
  4  A write failed, or a checkpoint is damaged";

/// Proves the shortest route of a Sokoban level, in very little memory
///
/// With no command, it solves the level on standard input.
#[derive(Parser)]
#[command(name = "sokolean", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(args_conflicts_with_subcommands = true)]
struct Cli {
    /// With no command: print the best route so far after this long, such as 500ms or 10s
    #[arg(long, value_name = "DURATION", value_parser = units::parse_duration)]
    time_limit: Option<Duration>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Solve(solve::Args),
    Resume(resume::Args),
    Status(status::Args),
    Clean(clean::Args),
    Optimize(optimize::Args),
    /// Show a designer how many routes are optimal, what is wasted, or why there is no route
    ///
    /// It draws each level with the boxes that never move, the unused floor and the dead squares, or
    /// with the fewest boxes or the goals that make it unsolvable. If it is stopped, it reports what it
    /// knows, and goes on as `solve` does.
    Analyze(analyze::Args),
    CostToGo(cost_to_go::Args),

    Verify(verify::Args),
    Export(export::Args),
    Play(play::Args),
    Replay(replay::Args),

    List(list::Args),
    Convert(convert::Args),
    Completions(completions::Args),
}

pub fn main() -> ExitCode {
    os::prepare();
    let parsed =
        Cli::try_parse().map_err(|error| file_for_command().unwrap_or_else(|| error.exit()));
    parsed.and_then(run).unwrap_or_else(Failure::report).into()
}

/// The advice for `sokolean level.txt`, where a level file stands in the place of the command.
fn file_for_command() -> Option<Failure> {
    let file = PathBuf::from(std::env::args_os().nth(1)?);
    let is_command = Cli::command().find_subcommand(&file).is_some() || file.as_os_str() == "help";
    let is_option = file.to_string_lossy().starts_with('-');
    (!is_command && !is_option && (file.is_file() || file.extension().is_some())).then(|| {
        let word = shell::word(&file);
        Failure::bad_input(format!("{word} is no command. To solve it: sokolean solve {word}"))
    })
}

fn run(cli: Cli) -> Result<Exit, Failure> {
    match cli.command {
        None if io::stdin().is_terminal() => {
            Cli::command().print_help().map(|()| Exit::Done).map_err(Failure::stdout)
        }
        None => solve::run_for_judge(cli.time_limit),
        Some(Command::Solve(args)) => solve::run(&args),
        Some(Command::Resume(args)) => resume::run(&args),
        Some(Command::Status(args)) => status::run(&args),
        Some(Command::Clean(args)) => clean::run(&args),
        Some(Command::Optimize(args)) => optimize::run(&args),
        Some(Command::Analyze(args)) => analyze::run(args),
        Some(Command::CostToGo(args)) => cost_to_go::run(&args),

        Some(Command::Verify(args)) => verify::run(&args),
        Some(Command::Export(args)) => export::run(&args),
        Some(Command::Play(args)) => play::run(&args),
        Some(Command::Replay(args)) => replay::run(&args),

        Some(Command::List(args)) => list::run(&args),
        Some(Command::Convert(args)) => convert::run(&args),
        Some(Command::Completions(args)) => completions::run(&args, Cli::command()),
    }
}
