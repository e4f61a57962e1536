//! `sokolean status`.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::{Saved, Selection, batch};

use super::failure::{Exit, Failure};
use super::json::{Record, Status};
use super::outcome::Context;
use super::results::Tally;
use super::terminal::{self, safe};
use super::{advice, machine, resume, units};

const EXAMPLES: &str = "\
Examples:
  sokolean status                 Every search in the default location
  sokolean status night           One search, and how its bound has risen
  sokolean status all --json      Each level of a collection";

pub const NO_SEARCHES: &str = "there is no search in the default location";
/// How many rises of the bound are shown.
const HISTORY_ROWS: usize = 12;

/// Show how a search stands, running or not
///
/// It reads the last checkpoint, and does not disturb the search.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A work directory [default: every search in the default location]
    #[arg(value_hint = ValueHint::DirPath)]
    dir: Option<PathBuf>,
    /// Print one JSON object for each level, one a line
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let mut page = Page { out: BufWriter::new(io::stdout().lock()), json: args.json };
    let exit = match &args.dir {
        None => page.every_search()?,
        Some(dir) if batch::is_in(dir) => page.collection(dir, true)?,
        Some(dir) => {
            page.search(dir, &resume::saved(dir)?, true).map_err(Failure::stdout)?;
            Exit::Done
        }
    };
    page.out.flush().map_err(Failure::stdout)?;
    Ok(exit)
}

/// The folders in the default location, by name.
pub fn default_folders() -> Result<Vec<PathBuf>, Failure> {
    let Some(root) = machine::state_dir().filter(|root| root.exists()) else { return Ok(vec![]) };
    let listing = fs::read_dir(&root)
        .map_err(|error| Failure::bad_input(format!("{}: {error}", root.display())))?;
    let mut folders: Vec<_> = listing.flatten().map(|found| found.path()).collect();
    folders.retain(|path| path.is_dir());
    folders.sort();
    Ok(folders)
}

struct Page<W> {
    out: W,
    json: bool,
}

impl<W: Write> Page<W> {
    fn every_search(&mut self) -> Result<Exit, Failure> {
        let (mut exit, mut found) = (Exit::Done, false);
        for dir in default_folders()? {
            let shown = if batch::is_in(&dir) {
                self.collection(&dir, false)
            } else {
                match sokolean::status(&dir) {
                    Ok(None) => continue,
                    Ok(Some(saved)) => {
                        self.search(&dir, &saved, false).map_err(Failure::stdout)?;
                        Ok(Exit::Done)
                    }
                    Err(error) => Err(error.into()),
                }
            };
            found = true;
            exit = exit.max(shown.unwrap_or_else(Failure::report));
        }
        if !found {
            terminal::note(NO_SEARCHES);
        }
        Ok(exit)
    }

    fn search(&mut self, dir: &Path, saved: &Saved, in_full: bool) -> io::Result<()> {
        let (out, record) = (&mut self.out, Record::from(&saved.report));
        if self.json {
            return terminal::json_line(out, &record);
        }
        writeln!(out, "{}", safe(&dir.to_string_lossy()))?;
        let disk = units::size(saved.disk_bytes);
        if !in_full {
            return writeln!(out, "  {}, {disk}", summary(&record));
        }
        let is_running = record.status == Status::Running;
        let reason = is_running.then_some("the figures are from its last checkpoint");
        let reason = reason.or(record.reason.as_deref()).map(|text| format!(": {}", safe(text)));
        let (tiles, boxes) = (saved.level.tiles(), saved.level.boxes().len());
        let (expanded, stored) = (record.states_expanded, record.states_stored);
        let rows = [
            (
                "level",
                format!("{}, {}x{}, boxes: {boxes}", name(&record), tiles.width(), tiles.height()),
            ),
            ("objective", record.objective.name().to_owned()),
            ("status", format!("{}{}", record.status, reason.unwrap_or_default())),
            ("known", record.describe_route()),
            (
                "states",
                format!("{} expanded, {} stored", units::count(expanded), units::count(stored)),
            ),
            ("time", units::duration(record.elapsed())),
            ("disk", format!("{disk} now, {} at most", units::size(record.peak_disk_bytes))),
        ];
        rows.iter().try_for_each(|(label, text)| writeln!(out, "  {label:<10} {text}"))?;
        for (row, (time, bound)) in thinned(&saved.history).enumerate() {
            let label = if row == 0 { "bound" } else { "" };
            writeln!(out, "  {label:<10} {bound} after {}", units::duration(*time))?;
        }
        if record.status == Status::Stopped {
            writeln!(out, "  to go on   {}", safe(&advice::command(dir)))?;
        }
        Ok(())
    }

    /// Shows a collection: its totals and, `in_full`, each search that has begun and not ended.
    fn collection(&mut self, dir: &Path, in_full: bool) -> Result<Exit, Failure> {
        let saved = batch::status(dir)?;
        let context = Context { name: saved.name(), objective: saved.objective(), reserved: 0 };
        let mut say =
            |text: &str| if self.json { Ok(()) } else { writeln!(self.out, "{}", safe(text)) };
        say(&dir.to_string_lossy()).map_err(Failure::stdout)?;
        let (mut exit, mut tally, mut waiting) = (Exit::Done, Tally::default(), 0);
        for entry in saved.selections().iter().flat_map(Selection::entries) {
            let outcome = context.of_batch(&entry, saved.outcome(&entry));
            let record = &outcome.record;
            if record.status != Status::Invalid && outcome.error.is_some() {
                exit = exit.max(Failure { exit: outcome.exit, message: outcome.error }.report());
            }
            let is_open = matches!(record.status, Status::Stopped | Status::Running);
            let has_folder = record.work_dir.as_deref().is_some_and(|own| Path::new(own) != dir);
            if is_open && !has_folder {
                waiting += 1
            } else {
                tally.add(record.status)
            }
            // In the default location, a level with a folder of its own is listed by itself.
            let shown = match (self.json, in_full, has_folder) {
                (true, true, _) | (true, _, false) => terminal::json_line(&mut self.out, record),
                (false, true, true) if is_open => writeln!(self.out, "  {}", summary(record)),
                _ => Ok(()),
            };
            shown.map_err(Failure::stdout)?;
        }
        if !self.json {
            self.totals(dir, &saved, &tally, waiting).map_err(Failure::stdout)?;
        }
        Ok(exit)
    }

    fn totals(
        &mut self,
        dir: &Path,
        saved: &batch::Saved,
        tally: &Tally,
        waiting: u64,
    ) -> io::Result<()> {
        let is_open = waiting > 0 || tally.has(Status::Stopped);
        let state = match (saved.is_running(), is_open) {
            (true, _) => "running",
            (false, true) => "stopped",
            (false, false) => "finished",
        };
        let begun = (tally.total() > 0).then(|| tally.to_string());
        let to_come = (waiting > 0).then(|| format!("{} to come", units::count(waiting)));
        let counts: Vec<_> = begun.into_iter().chain(to_come).collect();
        writeln!(self.out, "  {}, {state}: {}", safe(saved.name()), counts.join(", "))?;
        if state == "stopped" {
            writeln!(self.out, "  to go on: {}", safe(&advice::command(dir)))?;
        }
        Ok(())
    }
}

fn name(record: &Record) -> String {
    let title = record.title.as_deref().map(|title| format!(" \"{}\"", safe(title)));
    format!("{}{}", record.level, title.unwrap_or_default())
}

fn summary(record: &Record) -> String {
    let time = units::duration(record.elapsed());
    format!("level {}, {}: {}; {time}", name(record), record.status, record.describe_route())
}

/// The first rise, the last few, and some evenly between.
fn thinned<T>(history: &[T]) -> impl Iterator<Item = &T> {
    let (early, late) = history.split_at(history.len().saturating_sub(HISTORY_ROWS / 2));
    early.iter().step_by(early.len().div_ceil(HISTORY_ROWS / 2).max(1)).chain(late)
}
