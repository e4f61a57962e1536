//! Telling the user how to go on after a stop.

use std::path::{Path, PathBuf};
use std::time::Duration;

use sokolean::{Limit, Options, Saved};

use crate::cli::args::{SearchArgs, settings};
use crate::cli::system::{memory, shell, terminal, units};

/// The start of every command for ranks that is printed. Without these options, Open MPI fills the
/// first machine with ranks, and may confine each to one core.
pub fn launcher(ranks: usize) -> String {
    format!("mpirun -n {ranks} --map-by node --bind-to none")
}

/// The options of a run, and the limits that stopped its levels.
#[derive(Default)]
pub struct Advice {
    /// The memory cap, given or not.
    memory: u64,
    given_memory: Option<u64>,
    disk: Option<u64>,
    threads: Option<usize>,
    total_time: Option<Duration>,
    output: Option<PathBuf>,
    /// How many ranks there were, with `--mpi`.
    ranks: Option<usize>,
    limits: Vec<Limit>,
}

impl Advice {
    pub fn new(args: &SearchArgs, memory: u64, ranks: Option<usize>) -> Self {
        let (given_memory, threads) = (args.run.memory, args.run.threads.map(usize::from));
        let (disk, total_time, output) = (args.disk, args.run.total_time, args.run.output.clone());
        Self { memory, given_memory, disk, threads, total_time, output, ranks, limits: Vec::new() }
    }

    /// For the search of one level, as its work directory has it.
    pub fn of_saved(saved: &Saved) -> Self {
        let (ranks, limits) =
            ((saved.ranks > 1).then_some(saved.ranks), Vec::from_iter(saved.report.limit));
        Self { ranks, limits, ..Self::recorded(saved.options.as_ref()) }
    }

    /// For the last run in a work directory, if it has recorded that. It names no default.
    pub fn recorded(options: Option<&Options>) -> Self {
        let default = settings::default_options();
        let Options { memory, disk, threads, .. } = *options.unwrap_or(&default);
        // What the command held of its input was taken off the cap that the search recorded.
        let memory = memory.max(memory::LEAST_MEMORY);
        let given_memory = (memory != default.memory.max(memory::LEAST_MEMORY)).then_some(memory);
        let threads = (threads != default.threads).then_some(threads);
        Self { memory, given_memory, disk, threads, ..Self::default() }
    }

    pub fn note(&mut self, limit: Option<Limit>) {
        self.limits.extend(limit.filter(|limit| !self.limits.contains(limit)));
    }

    pub fn give(&self, dir: Option<&Path>) {
        self.lines(dir, memory::most()).into_iter().for_each(terminal::note);
    }

    /// The command that goes on in `dir`, after what must be done first. The process can have `most`
    /// bytes.
    fn lines(&self, dir: Option<&Path>, most: u64) -> Vec<String> {
        let mut lines = Vec::new();
        let met = |limit| self.limits.contains(&limit);
        let (larger, can_grow) = self.larger_memory(most);
        if met(Limit::Memory) && !can_grow {
            lines.push("the search needs more memory than the limits on this process leave".into());
        }
        let Some(dir) = dir else {
            let change = if met(Limit::Memory) {
                format!("--memory {}", units::exact_size(larger))
            } else if met(Limit::Disk) {
                "a larger --disk".to_owned()
            } else {
                "a --work-dir that has room".to_owned()
            };
            lines.push(format!("no progress was kept: solve again with {change}"));
            return lines;
        };
        if met(Limit::FileSystem) {
            lines.push(format!("first make room for {}, or move it", dir.display()));
        }
        if met(Limit::Disk) {
            lines.push("the search needs more than --disk: give a larger one, or none".into());
        }
        lines.push(format!("to go on: {}", self.command_within(dir, most)));
        lines
    }

    /// The command that goes on with the search in `dir`.
    pub fn command(&self, dir: &Path) -> String {
        self.command_within(dir, memory::most())
    }

    /// It has the run's options, but for a cap that would stop it in the same place.
    fn command_within(&self, dir: &Path, most: u64) -> String {
        let (met, size) = (|limit| self.limits.contains(&limit), units::exact_size);
        let larger = met(Limit::Memory).then(|| self.larger_memory(most).0);
        let words = [
            self.ranks.map(launcher),
            Some(format!("sokolean resume {}", shell::word(dir))),
            self.ranks.map(|_| "--mpi".to_owned()),
            larger.or(self.given_memory).map(|cap| format!("--memory {}", size(cap))),
            self.disk.filter(|_| !met(Limit::Disk)).map(|cap| format!("--disk {}", size(cap))),
            self.threads.map(|threads| format!("--threads {threads}")),
            self.total_time.map(|time| format!("--total-time {}", units::exact_duration(time))),
            self.output.as_ref().map(|path| format!("-o {}", shell::word(path))),
        ];
        Vec::from_iter(words.into_iter().flatten()).join(" ")
    }

    /// The next cap to try, and whether the process can have it.
    fn larger_memory(&self, most: u64) -> (u64, bool) {
        let doubled = 2 * self.memory.max(memory::LEAST_MEMORY / 2);
        let most = most / units::MIB * units::MIB;
        let can_grow = most > self.memory.max(memory::LEAST_MEMORY);
        (if can_grow { doubled.min(most) } else { doubled }, can_grow)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use units::MIB;

    /// The advice to a run with `--memory 32MiB --disk 5GB`, in a process that can have `most` MiB.
    fn advice(limit: Limit, most: u64) -> String {
        let mut args = SearchArgs { disk: Some(5_000_000_000), ..SearchArgs::default() };
        args.run.memory = Some(32 * MIB);
        let mut advice = Advice::new(&args, 32 * MIB, None);
        advice.note(Some(limit));
        advice.lines(Some(Path::new("w")), most * MIB).join("\n")
    }

    #[test]
    fn only_the_cap_that_stopped_the_run_changes() {
        for (limit, options) in [
            (Limit::Time, "--memory 32MiB --disk 5GB"),
            (Limit::Memory, "--memory 64MiB --disk 5GB"),
            (Limit::Disk, "--memory 32MiB"),
            (Limit::FileSystem, "--memory 32MiB --disk 5GB"),
        ] {
            let advice = advice(limit, 1000);
            assert!(advice.ends_with(&format!("sokolean resume w {options}")), "{advice}");
        }
    }

    #[test]
    fn the_next_night_is_as_long_as_the_last() {
        for (millis, words) in
            [(28_800_000, "8h"), (5_400_000, "90m"), (45_000, "45s"), (1500, "1500ms")]
        {
            let mut args = SearchArgs::default();
            args.run.total_time = Some(Duration::from_millis(millis));
            let command = Advice::new(&args, 0, None).command(Path::new("w"));
            assert_eq!(command, format!("sokolean resume w --total-time {words}"));
        }
    }

    #[test]
    fn the_command_for_ranks_puts_one_on_each_machine() {
        let command = Advice::new(&SearchArgs::default(), 0, Some(16)).command(Path::new("w"));
        assert_eq!(command, "mpirun -n 16 --map-by node --bind-to none sokolean resume w --mpi");
    }

    #[test]
    fn more_memory_is_advised_only_as_far_as_the_process_can_have_it() {
        assert!(advice(Limit::Memory, 48).contains("--memory 48MiB"));
        assert!(advice(Limit::Memory, 32).contains("the limits on this process"));
    }
}
