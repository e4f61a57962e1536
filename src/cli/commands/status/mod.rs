//! `sokolean status`.

mod compare;
mod table;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::ValueHint;
use console::Term;
use sokolean::system::Space;
use sokolean::{Objective, Saved, batch};

use crate::cli::args::work_dir;
use crate::cli::report::{Advice, Record, Status, Stored, Table, forecast};
use crate::cli::system::terminal::{self, safe};
use crate::cli::system::{Exit, Failure, units};

const EXAMPLES: &str = "\
Examples:
  sokolean status                 Every search in the default location
  sokolean status night           One search, and how its bound has risen
  sokolean status all             A collection: each level's record, best route and bound
  sokolean status night1 night2   Side by side, and collections level by level";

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
        [] => work_dir::each_default(|dir| page.summary(dir))?,
        [dir] => page.directory(dir)?,
        dirs if args.json => work_dir::each(dirs, |dir| page.directory(dir))?,
        dirs if dirs.iter().all(|dir| batch::is_in(dir)) => compare::print(dirs, &mut page.out)?,
        dirs => table::print(dirs, &mut page.out)?,
    };
    page.out.flush().map_err(Failure::stdout)?;
    Ok(exit)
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
        self.search(dir, &work_dir::saved(dir)?, true).map(|()| Exit::Done).map_err(Failure::stdout)
    }

    fn summary(&mut self, dir: &Path) -> Result<Option<Exit>, Failure> {
        if batch::is_in(dir) {
            return self.collection(dir, false).map(Some);
        }
        let Some(saved) = sokolean::status(dir)? else { return Ok(None) };
        self.search(dir, &saved, false).map(|()| Some(Exit::Done)).map_err(Failure::stdout)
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
        let level =
            format!("{}, {}x{}, boxes: {boxes}", record.name(), tiles.width(), tiles.height());
        let [expanded, stored] = [record.states_expanded, record.states_stored].map(units::count);
        let rows = [
            ("level", level),
            ("objective", record.objective.name().to_owned()),
            ("status", format!("{}{}", record.status, reason.unwrap_or_default())),
            ("known", record.describe_route()),
            ("forecast", outlook(&record).unwrap_or_default()),
            ("warning", disk_warning(dir, saved).unwrap_or_default()),
            ("states", format!("{expanded} expanded, {stored} stored")),
            ("time", units::duration(record.elapsed())),
            ("disk", format!("{disk} now, {} at most", units::size(record.peak_disk_bytes))),
        ];
        for (label, text) in rows.iter().filter(|(_, text)| !text.is_empty()) {
            writeln!(out, "  {label:<10} {text}")?;
        }
        for (row, (time, bound)) in thinned(&saved.history).enumerate() {
            let label = if row == 0 { "bound" } else { "" };
            writeln!(out, "  {label:<10} {bound} after {}", units::duration(*time))?;
        }
        if record.status == Status::Stopped {
            writeln!(out, "  to go on   {}", safe(&Advice::of_saved(saved).command(dir)))?;
        }
        Ok(())
    }

    /// Shows a collection: its totals and, `in_full`, its table.
    fn collection(&mut self, dir: &Path, in_full: bool) -> Result<Exit, Failure> {
        let (stored, out) = (Stored::open(dir)?, &mut self.out);
        let table = Table::new(stored.saved.selections(), Term::stdout());
        let mut headings = Some(table.headings() + "\n");
        // In the default location, a level with a folder of its own is listed by itself.
        let summary = stored.read(|_, record, has_folder| match (self.json, in_full) {
            (true, _) if in_full || !has_folder => terminal::json_line(out, record),
            (false, true) => {
                let row = table.row(record, stored.saved.is_running());
                writeln!(out, "{}{row}", headings.take().unwrap_or_default())
            }
            _ => Ok(()),
        })?;
        if !self.json {
            let gap = if in_full { "\n" } else { "" };
            write!(out, "{gap}{}", summary.describe()).map_err(Failure::stdout)?;
        }
        Ok(summary.exit)
    }
}

/// The forecast of a proof that has not ended.
fn outlook(record: &Record) -> Option<String> {
    let words = record.forecast.as_ref().map_or("none yet".to_owned(), forecast::describe);
    (record.is_open() && record.objective != Objective::Any).then_some(words)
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

fn summary(record: &Record) -> String {
    let time = units::duration(record.elapsed());
    let ahead = record.forecast.as_ref().map(|it| format!("; {}", forecast::describe(it)));
    let (status, known) = (record.status, record.describe_route());
    format!("level {}, {status}: {known}; {time}{}", record.name(), ahead.unwrap_or_default())
}

/// The first rise, the last few, and some evenly between.
fn thinned<T>(history: &[T]) -> impl Iterator<Item = &T> {
    let (early, late) = history.split_at(history.len().saturating_sub(HISTORY_ROWS / 2));
    early.iter().step_by(early.len().div_ceil(HISTORY_ROWS / 2).max(1)).chain(late)
}
