//! `sokolean verify`.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use sokolean::{Entry, Level, Metrics, Selection, Verdict};

use super::failure::{Exit, Failure};
use super::input::{self, SelectionArgs};
use super::memory::Budget;
use super::route::{self, RouteArgs};
use super::terminal;

const EXAMPLES: &str = "\
Examples:
  sokolean verify map.in --route RRULD
  sokolean verify levels.xsb --level 3 --route-file route.txt
  sokolean verify levels.sok --json                    Every route stored in the file
  sokolean < map.in | sokolean verify map.in --route-file -";

/// Check a route, or the routes stored in a file, and report their metrics
///
/// It names the first illegal step, or the boxes left off goals. Without a route option it checks
/// each stored route but reverse-mode games, and exits 0 if each level with routes has one that
/// solves it.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    input: SelectionArgs,
    #[command(flatten)]
    route: RouteArgs,
    /// Print one JSON object for each route, one a line
    #[arg(long)]
    json: bool,
}

/// One route's result. The counts are of the steps before any illegal one.
#[derive(Serialize)]
struct Finding {
    level: usize,
    solved: bool,
    moves: usize,
    pushes: usize,
    box_lines: usize,
    box_changes: usize,
    pushing_sessions: usize,
    player_lines: usize,
    reason: Option<String>,
}

impl Finding {
    fn new(level: usize, verdict: Verdict) -> Self {
        let Metrics {
            moves, pushes, box_lines, box_changes, pushing_sessions, player_lines, ..
        } = verdict.route.metrics();
        let (solved, reason) = (verdict.is_solved(), verdict.reason);
        Self {
            level,
            solved,
            moves,
            pushes,
            box_lines,
            box_changes,
            pushing_sessions,
            player_lines,
            reason,
        }
    }

    fn print(&self, out: &mut impl Write, title: Option<&str>, json: bool) -> io::Result<()> {
        if json {
            return terminal::json_line(out, self);
        }
        write!(out, "level {}", self.level)?;
        if let Some(title) = title {
            write!(out, ", {}", terminal::safe(title))?;
        }
        let Self { moves, pushes, box_lines, box_changes, pushing_sessions, player_lines, .. } =
            self;
        match &self.reason {
            None => write!(out, ": solved")?,
            Some(reason) => write!(out, ": not solved: {}", terminal::safe(reason))?,
        }
        writeln!(
            out,
            "; moves {moves}, pushes {pushes}, box lines {box_lines}, box changes {box_changes}, \
             pushing sessions {pushing_sessions}, player lines {player_lines}"
        )
    }
}

/// Output whose reader may leave early. The check goes on, because the exit code is its verdict.
struct IgnoreClosedPipe<W>(W);

impl<W: Write> Write for IgnoreClosedPipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}

fn unless_closed<T>(result: io::Result<T>, instead: T) -> io::Result<T> {
    result.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(instead) } else { Err(error) },
    )
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    args.route.refuse_shared_stdin(args.input.file.path())?;
    let (selection, budget) = args.input.open(Budget::of_machine())?;
    let mut out = BufWriter::new(IgnoreClosedPipe(io::stdout().lock()));
    let exit = match args.route.text(budget)? {
        Some((text, _)) => {
            let entry = input::only_entry(&selection)?;
            let verdict = sokolean::verify(&entry.level?, &text)
                .map_err(|error| Failure::bad_input(format!("{}: {error}", args.route.origin())))?;
            let finding = Finding::new(entry.position, verdict);
            finding.print(&mut out, None, args.json).map_err(Failure::stdout)?;
            if finding.solved { Exit::Done } else { Exit::Unsolved }
        }
        None => verify_stored(&selection, budget, &mut out, args.json)?,
    };
    out.flush().map_err(Failure::stdout)?;
    Ok(exit)
}

#[derive(Default)]
struct Tally {
    routes: usize,
    solutions: usize,
    reverse: usize,
}

fn verify_stored(
    selection: &Selection,
    budget: Budget,
    out: &mut impl Write,
    json: bool,
) -> Result<Exit, Failure> {
    let name = selection.collection().name();
    let mut tally = Tally::default();
    let mut exit = Exit::Done;
    for entry in selection.entries() {
        entry.warnings.iter().for_each(terminal::warn);
        exit = exit.max(match (&entry.level, route::with_stored(budget, &entry)) {
            (Ok(level), Ok(_)) => verify_level(name, &entry, level, &mut tally, out, json)?,
            (Ok(_), Err(short)) => {
                short.of(&format!("{name}: level {}", entry.position), "stored route").report()
            }
            (Err(fault), _) => Failure::from(fault.clone()).report(),
        });
    }
    out.flush().map_err(Failure::stdout)?;
    let Tally { routes, solutions, reverse } = tally;
    if reverse > 0 {
        terminal::note(format_args!("Reverse-mode games skipped: {reverse}"));
    }
    if routes > 1 {
        terminal::note(format_args!("{solutions} of {routes} routes solve their levels"));
    }
    if routes + reverse == 0 && exit == Exit::Done {
        let advice = "give one with --route or --route-file";
        return Err(Failure::bad_input(format!("{name}: no route is stored to verify: {advice}")));
    }
    Ok(exit)
}

fn verify_level(
    file: &str,
    entry: &Entry,
    level: &Level,
    tally: &mut Tally,
    out: &mut impl Write,
    json: bool,
) -> Result<Exit, Failure> {
    let (mut failed, mut solved) = (Exit::Done, false);
    for stored in &entry.routes {
        if stored.is_reverse() {
            tally.reverse += 1;
            continue;
        }
        let verdict = sokolean::verify(level, &stored.moves).unwrap_or_else(|error| {
            let reason = format!("line {}: {error}", stored.line.unwrap_or_default());
            terminal::error(format_args!("{file}: level {}: {reason}", entry.position));
            failed = Exit::BadInput;
            let mut verdict = Verdict::default();
            verdict.reason = Some(reason);
            verdict
        });
        let finding = Finding::new(entry.position, verdict);
        finding.print(out, stored.title.as_deref(), json).map_err(Failure::stdout)?;
        tally.routes += 1;
        tally.solutions += usize::from(finding.solved);
        solved |= finding.solved;
        failed = failed.max(Exit::Unsolved);
    }
    Ok(if solved { Exit::Done } else { failed })
}
