//! `sokolean analyze`.

use crate::cli::args::settings;
use crate::cli::commands::solve;
use crate::cli::system::{Exit, Failure};

const EXAMPLES: &str = "\
Examples:
  sokolean analyze mine.xsb                               Is my solution the only one?
  sokolean analyze pack.sok --level 3 -o report.svg       One level, and a picture
  sokolean analyze pack.sok --time-limit 10s -o all.csv   A row for each level";

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("objective", |it| {
    it.value_parser(settings::objective(settings::ONE_MEASURE)).help("What a route's cost counts")
}))]
#[command(mut_arg("output", |it| it.help("Also write one level's picture to an .svg file, or any file that `solve` writes")))]
#[command(mut_arg("mpi", |it| it.hide(true)))]
pub struct Args {
    #[command(flatten)]
    solve: solve::Args,
}

pub fn run(mut args: Args) -> Result<Exit, Failure> {
    args.solve.search.run.analyze = true;
    solve::run(&args.solve)
}
