//! How the levels of a collection's directory stand, taken together.

use std::io;
use std::path::Path;
use std::time::Duration;

use sokolean::batch;

use crate::cli::args::files;
use crate::cli::report::{Advice, Context, Record, Status};
use crate::cli::run::Tally;
use crate::cli::system::{Exit, Failure, units};

pub struct Totals {
    /// Its level file, or how many there are.
    pub name: String,
    pub state: &'static str,
    /// Such as `150 optimal, 2 stopped, 3 to come`.
    pub counts: String,
    pub states_expanded: u64,
    pub elapsed: Duration,
    pub go_on: Option<String>,
    /// What the levels whose folders cannot be read make the exit code.
    pub exit: Exit,
}

impl Totals {
    /// Gives each level's record to `show`, with its folder if it has one of its own.
    pub fn of(
        dir: &Path,
        saved: &batch::Saved,
        mut show: impl FnMut(&Record, Option<&Path>) -> io::Result<()>,
    ) -> Result<Self, Failure> {
        let (files, mut advice) = (saved.selections(), Advice::recorded(saved.options().as_ref()));
        let (mut exit, mut tally, mut waiting) = (Exit::Done, Tally::default(), 0);
        let (mut states_expanded, mut elapsed) = (0_u64, Duration::ZERO);
        for (file, entry) in files::entries(files) {
            let context = Context::among(files, file, saved.objective());
            let outcome = context.of_batch(&entry, saved.outcome_in(file, &entry));
            let record = &outcome.record;
            if record.status != Status::Invalid && outcome.error.is_some() {
                exit = exit.max(Failure { exit: outcome.exit, message: outcome.error }.report());
            }
            let folder = record.work_dir.as_deref().filter(|&own| own != dir);
            if record.is_open() && folder.is_none() {
                waiting += 1
            } else {
                tally.add(record.status)
            }
            advice.note(outcome.limit);
            states_expanded = states_expanded.saturating_add(record.states_expanded);
            elapsed = elapsed.saturating_add(record.elapsed());
            show(record, folder).map_err(Failure::stdout)?;
        }
        let state = match (saved.is_running(), waiting > 0 || tally.has(Status::Stopped)) {
            (true, _) => "running",
            (false, true) => "stopped",
            (false, false) => "finished",
        };
        let begun = (tally.total() > 0).then(|| tally.to_string());
        let to_come = (waiting > 0).then(|| format!("{} to come", units::count(waiting)));
        let counts = Vec::from_iter(begun.into_iter().chain(to_come)).join(", ");
        let go_on = (state == "stopped").then(|| advice.command(dir));
        Ok(Self { name: files::name(files), state, counts, states_expanded, elapsed, go_on, exit })
    }
}
