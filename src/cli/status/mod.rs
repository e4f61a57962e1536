//! `sokolean status`.

mod table;
mod totals;

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::system::Space;
use sokolean::{Objective, Saved, batch};

use super::advice::Advice;
use super::failure::{Exit, Failure};
use super::json::{Record, Status};
use super::terminal::{self, safe};
use super::{forecast, machine, resume, units};
use totals::Totals;

const EXAMPLES: &str = "\
Examples:
  sokolean status                 Every search in the default location
  sokolean status night           One search, and how its bound has risen
  sokolean status night1 night2   A row for each, to compare them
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
    /// Work directories [default: every search in the default location]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    dirs: Vec<PathBuf>,
    /// Print one JSON object for each level, one a line
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let mut page = Page { out: BufWriter::new(io::stdout().lock()), json: args.json };
    let exit = match &args.dirs[..] {
        [] => page.every_search()?,
        [dir] => page.directory(dir)?,
        dirs if args.json => each(dirs, |dir| page.directory(dir))?,
        dirs => table::print(dirs, &mut page.out)?,
    };
    page.out.flush().map_err(Failure::stdout)?;
    Ok(exit)
}

/// Visits each directory. One that cannot be read is reported, and spoils no other.
fn each(
    dirs: &[PathBuf],
    mut visit: impl FnMut(&Path) -> Result<Exit, Failure>,
) -> Result<Exit, Failure> {
    dirs.iter().try_fold(Exit::Done, |exit, dir| match visit(dir) {
        Err(closed_pipe @ Failure { message: None, .. }) => Err(closed_pipe),
        visited => Ok(exit.max(visited.unwrap_or_else(Failure::report))),
    })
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
    fn directory(&mut self, dir: &Path) -> Result<Exit, Failure> {
        if batch::is_in(dir) {
            return self.collection(dir, true);
        }
        self.search(dir, &resume::saved(dir)?, true).map(|()| Exit::Done).map_err(Failure::stdout)
    }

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
            ("forecast", outlook(&record).unwrap_or_default()),
            ("warning", disk_warning(dir, saved).unwrap_or_default()),
            (
                "states",
                format!("{} expanded, {} stored", units::count(expanded), units::count(stored)),
            ),
            ("time", units::duration(record.elapsed())),
            ("disk", format!("{disk} now, {} at most", units::size(record.peak_disk_bytes))),
        ];
        rows.iter()
            .filter(|(_, text)| !text.is_empty())
            .try_for_each(|(label, text)| writeln!(out, "  {label:<10} {text}"))?;
        for (row, (time, bound)) in thinned(&saved.history).enumerate() {
            let label = if row == 0 { "bound" } else { "" };
            writeln!(out, "  {label:<10} {bound} after {}", units::duration(*time))?;
        }
        if record.status == Status::Stopped {
            writeln!(out, "  to go on   {}", safe(&go_on(dir, saved)))?;
        }
        Ok(())
    }

    /// Shows a collection: its totals and, `in_full`, each search that has begun and not ended.
    fn collection(&mut self, dir: &Path, in_full: bool) -> Result<Exit, Failure> {
        let saved = batch::status(dir)?;
        if !self.json {
            writeln!(self.out, "{}", safe(&dir.to_string_lossy())).map_err(Failure::stdout)?;
        }
        // In the default location, a level with a folder of its own is listed by itself.
        let totals =
            Totals::of(dir, &saved, |record, folder| match (self.json, in_full, folder) {
                (true, true, _) | (true, _, None) => terminal::json_line(&mut self.out, record),
                (false, true, Some(folder)) if is_open(record) => {
                    writeln!(
                        self.out,
                        "  {}\n    in {}",
                        summary(record),
                        safe(&folder.to_string_lossy())
                    )
                }
                _ => Ok(()),
            })?;
        if !self.json {
            let (name, state, counts) = (safe(&totals.name), totals.state, &totals.counts);
            let go_on = totals.go_on.as_ref().map(|it| format!("  to go on: {}\n", safe(it)));
            write!(self.out, "  {name}, {state}: {counts}\n{}", go_on.unwrap_or_default())
                .map_err(Failure::stdout)?;
        }
        Ok(totals.exit)
    }
}

fn is_open(record: &Record) -> bool {
    matches!(record.status, Status::Stopped | Status::Running)
}

/// The command that goes on, with the last run's limits.
fn go_on(dir: &Path, saved: &Saved) -> String {
    let ranks = (saved.ranks > 1).then_some(saved.ranks);
    let mut advice = Advice::recorded(saved.options.as_ref()).on_ranks(ranks);
    advice.note(saved.report.limit);
    advice.command(dir)
}

/// The forecast of a proof that has not ended.
fn outlook(record: &Record) -> Option<String> {
    let words = record.forecast.as_ref().map_or("none yet".to_owned(), forecast::describe);
    (is_open(record) && record.objective != Objective::Any).then_some(words)
}

/// Compares the forecast with the last run's `--disk`, and with the space that is free now.
fn disk_warning(dir: &Path, saved: &Saved) -> Option<String> {
    let cap = saved.options.as_ref().and_then(|options| options.disk);
    let cap = cap.map(|each| each.saturating_mul(saved.ranks as u64));
    let room = Space::at(dir).map(|space| {
        let reserve = if cap.is_none() { space.reserve(saved.disk_bytes) } else { 0 };
        space.above(reserve).saturating_add(saved.disk_bytes)
    });
    forecast::disk_warning(saved.report.forecast.as_ref(), room.into_iter().chain(cap).min())
}

fn name(record: &Record) -> String {
    let title = record.title.as_deref().map(|title| format!(" \"{}\"", safe(title)));
    format!("{}{}", record.level, title.unwrap_or_default())
}

fn summary(record: &Record) -> String {
    let time = units::duration(record.elapsed());
    let file = record.file.as_ref().map(|file| format!("{}: ", safe(file))).unwrap_or_default();
    let ahead = record.forecast.as_ref().map(|it| format!("; {}", forecast::describe(it)));
    let (status, known) = (record.status, record.describe_route());
    format!("{file}level {}, {status}: {known}; {time}{}", name(record), ahead.unwrap_or_default())
}

/// The first rise, the last few, and some evenly between.
fn thinned<T>(history: &[T]) -> impl Iterator<Item = &T> {
    let (early, late) = history.split_at(history.len().saturating_sub(HISTORY_ROWS / 2));
    early.iter().step_by(early.len().div_ceil(HISTORY_ROWS / 2).max(1)).chain(late)
}
