//! The options that the searching commands share, and their defaults.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sokolean::{Objective, Options, WorkDir};

use crate::cli::system::memory::{self, LEAST_FOR_SEARCH, LEAST_MEMORY};
use crate::cli::system::units::{self, MIB};
use crate::cli::system::{machine, signals, terminal};

/// The [neighbours](shared_defaults) of a process that is no rank.
pub const ALONE: (usize, usize) = (1, 1);

/// What a search may use, and how its result is given.
#[derive(clap::Args, Clone, Default)]
pub struct RunArgs {
    /// Cap on the peak resident memory of the whole process, such as 64MiB or 4GiB
    /// [default: 1GiB, or half of what the machine, its cgroup or ulimit allows if that is less]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    pub memory: Option<u64>,
    /// The number of threads, which changes neither the optimum nor the states expanded [default: all cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Time for each level in this run, such as 500ms, 30s, 10m or 8h
    #[arg(long, value_name = "DURATION", value_parser = units::parse_duration)]
    pub time_limit: Option<Duration>,
    /// Time for the whole run, however many levels; it then ends as at a signal
    #[arg(long, value_name = "DURATION", value_parser = units::parse_duration)]
    pub total_time: Option<Duration>,
    /// Print one JSON object for each level, one a line
    #[arg(long)]
    pub json: bool,
    /// Also export, to a .txt, .out, .sok, .json, .csv, .gif or .html file; {stem} stands for each
    /// level file's name
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// Whether the results are a designer's reports.
    #[arg(skip)]
    pub analyze: bool,
}

/// The options of a search that has a work directory.
#[derive(clap::Args, Clone, Default)]
pub struct SearchArgs {
    #[command(flatten)]
    pub run: RunArgs,
    /// Cap on the size of the work directory, such as 50GB [default: leave a twentieth of the disk
    /// free, or half of what is free if that is less]
    #[arg(long, value_name = "SIZE", value_parser = units::parse_size)]
    pub disk: Option<u64>,
    /// Time between checkpoints [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = units::parse_duration)]
    pub checkpoint_every: Option<Duration>,
}

/// The options of a search that the user said nothing about. It works in the default location.
pub fn default_options() -> Options {
    shared_defaults(ALONE)
}

/// The same for a rank that shares its machine with so many, and its cores with so many.
fn shared_defaults((on_machine, on_cores): (usize, usize)) -> Options {
    let mut options = Options::default();
    let half = machine::memory_allowed(on_machine) / 2 / MIB * MIB;
    options.memory = options.memory.min(half).max(LEAST_MEMORY).min(memory::most());
    options.threads = (options.threads / on_cores).clamp(1, machine::most_threads());
    options.work_dir = machine::state_dir().map_or(WorkDir::None, WorkDir::Under);
    options
}

impl RunArgs {
    /// The options as given, but within the address space that the process may have. It starts
    /// the clock of `--total-time`.
    pub fn options(&self) -> Options {
        self.options_among(ALONE)
    }

    fn options_among(&self, neighbours: (usize, usize)) -> Options {
        let mut options = shared_defaults(neighbours);
        if let Some(asked) = self.memory {
            options.memory = asked.min(machine::largest_cap().max(LEAST_FOR_SEARCH));
            if options.memory < asked {
                let cap = units::size(options.memory);
                terminal::warn(format_args!("--memory is lowered to {cap}, to fit the ulimit"));
            }
        }
        options.threads =
            self.threads.map_or(options.threads, usize::from).min(machine::most_threads());
        (options.time_limit, options.analyze) = (self.time_limit, self.analyze);
        self.total_time.map_or(Ok(()), signals::stop_after).expect("a first thread can start");
        options
    }
}

impl SearchArgs {
    pub fn options(&self, neighbours: (usize, usize)) -> Options {
        let mut options = self.run.options_among(neighbours);
        options.disk = self.disk;
        options.checkpoint_every = self.checkpoint_every.unwrap_or(options.checkpoint_every);
        options
    }
}

pub const OBJECTIVES: &[Objective] = &[
    Objective::Moves,
    Objective::Pushes,
    Objective::MovesPushes,
    Objective::PushesMoves,
    Objective::Any,
];

pub const ONE_MEASURE: &[Objective] = &[Objective::Moves, Objective::Pushes];

/// Reads `--objective`, which may be one of `allowed`.
pub fn objective(allowed: &'static [Objective]) -> impl TypedValueParser<Value = Objective> {
    let names = allowed.iter().map(|objective| objective.name());
    PossibleValuesParser::new(names).map(move |name| {
        allowed.iter().copied().find(|objective| objective.name() == name).unwrap_or_default()
    })
}

fn parse_memory(text: &str) -> Result<u64, String> {
    match units::parse_size(text)? {
        bytes if bytes < LEAST_MEMORY => Err("the smallest memory cap is 32 MiB".into()),
        bytes => Ok(bytes),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ranks_of_a_machine_share_its_memory_and_its_cores() {
        // So many that each would get 64 MiB, of which a search takes half.
        let ranks = (machine::memory_allowed(1) / (64 * MIB)) as usize;
        let each = shared_defaults((ranks, Options::default().threads));
        assert!(each.memory * ranks as u64 <= machine::memory_allowed(1) / 2);
        assert_eq!(each.threads, 1);
    }
}
