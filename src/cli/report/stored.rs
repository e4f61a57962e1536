//! The levels of a collection's directory, as records.

use std::io;
use std::path::Path;

use sokolean::{Entry, batch};

use super::{Advice, Context, Record, Status, Totals};
use crate::cli::args::files;
use crate::cli::system::terminal::safe;
use crate::cli::system::{Exit, Failure};

pub struct Stored<'a> {
    dir: &'a Path,
    pub saved: batch::Saved,
}

pub struct Summary {
    /// The directory, its level file, its objective and its state.
    pub head: [String; 4],
    pub totals: Totals,
    pub go_on: Option<String>,
    /// What the levels whose folders cannot be read make the exit code.
    pub exit: Exit,
}

impl<'a> Stored<'a> {
    pub fn open(dir: &'a Path) -> Result<Self, Failure> {
        Ok(Self { dir, saved: batch::status(dir)? })
    }

    /// Gives each level's record to `show`, and whether it has a folder of its own.
    pub fn read(
        &self,
        mut show: impl FnMut(&Entry, &Record, bool) -> io::Result<()>,
    ) -> Result<Summary, Failure> {
        let Self { dir, saved } = self;
        let (files, mut advice) = (saved.selections(), Advice::recorded(saved.options().as_ref()));
        let (mut exit, mut totals) = (Exit::Done, Totals::default());
        for (file, entry) in files::entries(files) {
            let context = Context::among(files, file, saved.objective());
            let outcome = context.of_batch(&entry, saved.outcome_in(file, &entry));
            let record = &outcome.record;
            if record.status != Status::Invalid && outcome.error.is_some() {
                exit = exit.max(Failure { exit: outcome.exit, message: outcome.error }.report());
            }
            // Between its turns a level is stopped, but the run has not done with it.
            let is_waiting = saved.is_running() && record.status == Status::Stopped;
            let status = if is_waiting { Status::Running } else { record.status };
            totals.add(&Record { status, ..record.clone() });
            advice.note(outcome.limit);
            let has_folder = record.work_dir.as_deref().is_some_and(|own| own != *dir);
            show(&entry, record, has_folder).map_err(Failure::stdout)?;
        }
        let is_stopped = !saved.is_running() && totals.has(Status::Stopped);
        let state = if saved.is_running() {
            "running"
        } else if is_stopped {
            "stopped"
        } else {
            "finished"
        };
        let head = [&dir.to_string_lossy(), &*files::name(files), saved.objective().name(), state];
        let (head, go_on) =
            (head.map(|it| safe(it).into_owned()), is_stopped.then(|| advice.command(dir)));
        Ok(Summary { head, totals, go_on, exit })
    }
}

impl Summary {
    /// Its name and state, and below them the totals and the command that goes on.
    pub fn describe(&self) -> String {
        let [dir, file, objective, state] = &self.head;
        let go_on = self.go_on.iter().map(|command| format!("to go on: {}", safe(command)));
        let totals = self.totals.describe(&format!("{} of search", self.totals.time()));
        let lines =
            totals.lines().map(str::to_owned).chain(go_on).map(|line| format!("  {line}\n"));
        format!("{dir}: {file} for {objective}, {state}\n{}", String::from_iter(lines))
    }
}
