//! `sokolean play`.

mod attempt;
pub mod common;
mod full;
mod hint;
pub mod lines;
pub mod screen;
pub mod view;

use std::io::{self, IsTerminal};

use sokolean::Route;

use crate::cli::args::{OneLevelArgs, RouteArgs, input};
use crate::cli::system::{Budget, Exit, Failure};

const EXAMPLES: &str = "\
Keys:
  arrows or i j k l   move          click   walk there, or push a box beside you
  u, y                undo, redo    r       restart
  h                   hint          n, p    next and previous level
  q                   quit          g       go to a level by its number
  ?                   list the keys

Examples:
  sokolean play levels.xsb --level 3
  sokolean play levels.xsb --level 3 --route rrUUl      Carry on from a printed route
  printf 'lli\\n0302\\nq\\n' | sokolean play map.in        Play from a script";

/// Play a level by hand
///
/// It starts at level 1, or at --level. Quitting prints the route so far,
/// and --route carries on from it.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    input: OneLevelArgs,
    #[command(flatten)]
    route: RouteArgs,
    /// Read moves a line at a time and print the board after each; the default without a terminal
    #[arg(long)]
    lines: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    args.route.refuse_shared_stdin(args.input.file.path())?;
    let stdin_is_taken = input::is_stdin(args.input.file.path()) || args.route.is_on_stdin();
    let has_keys = stdin_is_taken || io::stdin().is_terminal();
    let full_screen = !args.lines && has_keys && screen::is_available();
    if stdin_is_taken && !full_screen {
        return Err(Failure::bad_input(
            "line mode reads its moves from standard input: give the level and the route as files",
        ));
    }

    let (collection, budget) = args.input.file.open(Budget::of_machine())?;
    let entry = input::one_entry(&collection, args.input.level.or(Some(1)))?;
    let mut game = common::start(&collection, &entry)?;
    let level = entry.level.as_ref().map_err(Clone::clone)?;
    for step in args.route.route(level, budget)?.iter().flat_map(Route::steps) {
        game.step(step.direction).map_err(|error| Failure::new(Exit::Unsolved, error))?;
    }

    if full_screen {
        full::play(&collection, entry, game)?;
    } else {
        lines::play(&mut game).map_err(Failure::stdout)?;
        common::print_route(level, &game)?;
    }
    Ok(Exit::Done)
}
