//! Telling the user how to go on after a stop.

use std::path::Path;

use sokolean::Limit;

use super::settings::SearchArgs;
use super::{memory, terminal, units};

/// The limits that stopped the levels of a run.
pub struct Advice<'a> {
    args: &'a SearchArgs,
    /// The memory cap of this run, given or not.
    memory: u64,
    limits: Vec<Limit>,
}

impl<'a> Advice<'a> {
    pub fn new(args: &'a SearchArgs, memory: u64) -> Self {
        Self { args, memory, limits: Vec::new() }
    }

    pub fn note(&mut self, limit: Option<Limit>) {
        self.limits.extend(limit.filter(|limit| !self.limits.contains(limit)));
    }

    pub fn give(&self, dir: Option<&Path>) {
        self.lines(dir, memory::most()).into_iter().for_each(terminal::note);
    }

    /// The command that goes on in `dir`, after what must be done first. It has this run's options,
    /// but for a cap that would stop it in the same place. The process can have `most` bytes.
    fn lines(&self, dir: Option<&Path>, most: u64) -> Vec<String> {
        let mut lines = Vec::new();
        let met = |limit| self.limits.contains(&limit);
        let doubled = 2 * self.memory.max(memory::LEAST_MEMORY / 2);
        let most = most / units::MIB * units::MIB;
        let can_grow = most > self.memory.max(memory::LEAST_MEMORY);
        let larger = if can_grow { doubled.min(most) } else { doubled };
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
        let (run, size) = (&self.args.run, units::exact_size);
        let memory = if met(Limit::Memory) { Some(larger) } else { run.memory };
        let words = [
            Some(command(dir)),
            memory.map(|cap| format!("--memory {}", size(cap))),
            self.args.disk.filter(|_| !met(Limit::Disk)).map(|cap| format!("--disk {}", size(cap))),
            run.threads.map(|threads| format!("--threads {threads}")),
            run.output.as_ref().map(|path| format!("-o {}", terminal::shell_word(path))),
        ];
        let words: Vec<_> = words.into_iter().flatten().collect();
        lines.push(format!("to go on: {}", words.join(" ")));
        lines
    }
}

/// The command that goes on with the search in `dir`.
pub fn command(dir: &Path) -> String {
    format!("sokolean resume {}", terminal::shell_word(dir))
}

#[cfg(test)]
mod tests {
    use super::*;
    use units::MIB;

    /// The advice to a run with `--memory 32MiB --disk 5GB`, in a process that can have `most` MiB.
    fn advice(limit: Limit, most: u64) -> String {
        let mut args = SearchArgs { disk: Some(5_000_000_000), ..SearchArgs::default() };
        args.run.memory = Some(32 * MIB);
        let mut advice = Advice::new(&args, 32 * MIB);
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
    fn more_memory_is_advised_only_as_far_as_the_process_can_have_it() {
        assert!(advice(Limit::Memory, 48).contains("--memory 48MiB"));
        assert!(advice(Limit::Memory, 32).contains("the limits on this process"));
    }
}
