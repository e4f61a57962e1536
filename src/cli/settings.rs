//! The options that the searching commands share, and their defaults.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sokolean::{Objective, Options, WorkDir};

use super::failure::Failure;
use super::units::{self, MIB};
use super::{machine, terminal};

/// The smallest `--memory`.
const LEAST_MEMORY: u64 = 32 * MIB;
/// The smallest cap that the library is given, once what the command holds is taken off.
const LEAST_FOR_SEARCH: u64 = 20 * MIB;

/// What a search may use, and how its result is given.
#[derive(clap::Args, Clone, Default)]
pub struct RunArgs {
    /// Cap on the peak resident memory of the whole process, such as 64MiB or 4GiB
    /// [default: 1GiB, or half of what the machine or its cgroup allows if that is less]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    pub memory: Option<u64>,
    /// The number of threads, which changes no result [default: all cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Time for each level in this run, such as 500ms, 30s, 10m or 8h
    #[arg(long, value_name = "DURATION", value_parser = units::parse_duration)]
    pub time_limit: Option<Duration>,
    /// Print one JSON object for each level, one a line
    #[arg(long)]
    pub json: bool,
    /// Also export, to a .txt, .out, .sok, .json, .gif or .html file
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
}

/// The options of a search that has a work directory.
#[derive(clap::Args, Clone, Default)]
pub struct SearchArgs {
    #[command(flatten)]
    pub run: RunArgs,
    /// Cap on the size of the work directory, such as 50GB
    #[arg(long, value_name = "SIZE", value_parser = units::parse_size)]
    pub disk: Option<u64>,
    /// Time between checkpoints [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = units::parse_duration)]
    pub checkpoint_every: Option<Duration>,
}

/// The options of a search that the user said nothing about. It works in the default location.
pub fn default_options() -> Options {
    let mut options = Options::default();
    let half = machine::memory_allowed().map_or(u64::MAX, |allowed| allowed / 2 / MIB * MIB);
    options.memory = options.memory.min(half).max(LEAST_MEMORY);
    options.work_dir = machine::state_dir().map_or(WorkDir::None, WorkDir::Under);
    options
}

impl RunArgs {
    pub fn options(&self) -> Options {
        let mut options = default_options();
        options.memory = self.memory.unwrap_or(options.memory);
        options.threads = self.threads.map_or(options.threads, usize::from);
        options.time_limit = self.time_limit;
        options
    }
}

impl SearchArgs {
    /// The options that a run should pass on to the next, as words for a shell. A `--disk` that
    /// may have stopped this run would stop that one too.
    pub fn carried_on(&self, with_disk: bool) -> String {
        let RunArgs { memory, threads, output, .. } = &self.run;
        let words = [
            memory.map(|bytes| format!(" --memory {}", units::exact_size(bytes))),
            self.disk
                .filter(|_| with_disk)
                .map(|cap| format!(" --disk {}", units::exact_size(cap))),
            threads.map(|threads| format!(" --threads {threads}")),
            output.as_ref().map(|path| format!(" -o {}", terminal::shell_word(path))),
        ];
        words.into_iter().flatten().collect()
    }

    pub fn options(&self) -> Options {
        let mut options = self.run.options();
        options.disk = self.disk;
        options.checkpoint_every = self.checkpoint_every.unwrap_or(options.checkpoint_every);
        options
    }
}

/// Takes `held` bytes, which the command holds for the file `name`, off the search's memory, and
/// returns what it took. It rounds down to whole MiB: the library leaves the program enough for
/// the rest, and an ordinary map gets the whole cap, as it does from `resume`.
///
/// `held` must come from the input alone. The search's decisions depend on its memory, so a
/// measured figure or the thread count would keep runs from repeating.
pub fn set_aside(options: &mut Options, held: u64, name: &str) -> Result<u64, Failure> {
    let held = held / MIB * MIB;
    if options.memory < held + LEAST_FOR_SEARCH {
        let needed = (held + LEAST_FOR_SEARCH) / MIB;
        let advice = "of memory: raise --memory";
        return Err(Failure::bad_input(format!("{name}: the file needs {needed} MiB {advice}")));
    }
    options.memory -= held;
    Ok(held)
}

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
