//! `sokolean verify`.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use sokolean::{Entry, Level, Metrics, Selection, Verdict};

use crate::cli::args::{FilesArg, LevelsArg, RouteArgs, files, input, route};
use crate::cli::system::{Budget, Exit, Failure, terminal};

const EXAMPLES: &str = "\
Examples:
  sokolean verify map.in --route RRULD
  sokolean verify levels.xsb --level 3 --route-file route.txt
  sokolean verify levels.sok --json                    Every route stored in the file
  sokolean verify levels.xsb --route-file theirs.sok   Its best route for each level's board
  sokolean < map.in | sokolean verify map.in --route-file -";

const NO_ROUTE: &str = "no route is stored to verify";

/// Check a route, or the routes stored in a file, and report their metrics
///
/// It names the first illegal step, or the boxes left off goals. Without a route option it checks
/// each stored route but reverse-mode games, and exits 0 if each level with routes has one that
/// solves it.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    files: FilesArg,
    #[command(flatten)]
    levels: LevelsArg,
    #[command(flatten)]
    route: RouteArgs,
    /// Print one JSON object for each route, one a line
    #[arg(long)]
    json: bool,
}

/// One route's result. The counts are of the steps before any illegal one.
#[derive(Serialize)]
struct Finding<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    level: usize,
    solved: bool,
    #[serde(flatten)]
    metrics: Metrics,
    reason: Option<String>,
}

impl<'a> Finding<'a> {
    fn new(file: Option<&'a str>, level: usize, verdict: Verdict) -> Self {
        let (solved, metrics) = (verdict.is_solved(), verdict.route.metrics());
        Self { file, level, solved, metrics, reason: verdict.reason }
    }

    fn print(&self, out: &mut impl Write, title: Option<&str>, json: bool) -> io::Result<()> {
        if json {
            return terminal::json_line(out, self);
        }
        write!(out, "{}", files::label(self.file, self.level))?;
        if let Some(title) = title {
            write!(out, ", {}", terminal::safe(title))?;
        }
        let Metrics {
            moves, pushes, box_lines, box_changes, pushing_sessions, player_lines, ..
        } = self.metrics;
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
    let mut out = BufWriter::new(IgnoreClosedPipe(io::stdout().lock()));
    let open = |path: &Path| {
        let (file, budget) = input::open(path, Budget::of_machine())?;
        Ok::<_, Failure>((args.levels.select(file)?, budget))
    };
    let first = &args.files.paths()[0];
    if args.route.is_given() {
        args.files.refuse_several("a route")?;
        args.route.refuse_shared_stdin(first)?;
        let (selection, budget) = open(first)?;
        return verify_given(args, &selection, budget, &mut out);
    }
    let mut stored = Stored { args, out, routes: 0, solutions: 0, reverse: 0 };
    let exit = args.files.for_each(|path| {
        let (selection, budget) = open(path)?;
        stored.verify_file(&selection, budget)
    })?;
    let Stored { routes, solutions, reverse, .. } = stored;
    if reverse > 0 {
        terminal::note(format_args!("Reverse-mode games skipped: {reverse}"));
    }
    if routes > 1 {
        terminal::note(format_args!("{solutions} of {routes} routes solve their levels"));
    }
    if routes + reverse == 0 && exit == Exit::Done {
        return Err(Failure::bad_input(match args.files.paths() {
            [_] => {
                format!("{}: {NO_ROUTE}: give one with --route or --route-file", input::name(first))
            }
            _ => format!("{NO_ROUTE} in any of the files"),
        }));
    }
    Ok(exit)
}

fn verify_given(
    args: &Args,
    selection: &Selection,
    budget: Budget,
    out: &mut impl Write,
) -> Result<Exit, Failure> {
    let (text, _) = args.route.text(budget)?.expect("a route is given");
    let mut check = |entry: Entry| {
        let verdict = args.route.verdict(&entry.level?, &text)?;
        let finding = Finding::new(None, entry.position, verdict);
        finding.print(out, None, args.json).and_then(|()| out.flush()).map_err(Failure::stdout)?;
        Ok(if finding.solved { Exit::Done } else { Exit::Unsolved })
    };
    let levels = selection.level_count();
    if levels == 1 || !text.has_levels() {
        return check(input::only_entry(selection)?);
    }
    let has_route =
        |it: &Entry| it.level.as_ref().map_or(true, |it| !text.stored_for(it).is_empty());
    let exits =
        selection.entries().filter(has_route).map(|it| check(it).unwrap_or_else(Failure::report));
    let (exits, origin) = (Vec::from_iter(exits), args.route.origin());
    let none =
        || Failure::bad_input(format!("{origin}: it holds no route for any of these boards"));
    let exit = exits.iter().copied().max().ok_or_else(none)?;
    let solved = exits.iter().filter(|&&exit| exit == Exit::Done).count();
    terminal::note(format_args!("{origin} solves {solved} of the {levels} levels"));
    Ok(exit)
}

/// The check of stored routes, and its counts so far.
struct Stored<'a, W> {
    args: &'a Args,
    out: W,
    routes: usize,
    solutions: usize,
    reverse: usize,
}

impl<W: Write> Stored<'_, W> {
    fn verify_file(&mut self, selection: &Selection, budget: Budget) -> Result<Exit, Failure> {
        let (name, before) = (selection.collection().name(), self.routes + self.reverse);
        let mut exit = Exit::Done;
        for entry in selection.entries() {
            entry.warnings.iter().for_each(terminal::warn);
            exit = exit.max(match (&entry.level, route::with_stored(budget, &entry)) {
                (Ok(level), Ok(_)) => self.verify_level(name, &entry, level)?,
                (Ok(_), Err(short)) => {
                    short.of(&files::label(Some(name), entry.position), "stored route").report()
                }
                (Err(fault), _) => Failure::from(fault.clone()).report(),
            });
        }
        self.out.flush().map_err(Failure::stdout)?;
        if self.args.files.is_several() && self.routes + self.reverse == before {
            terminal::warn(format_args!("{name}: {NO_ROUTE}"));
        }
        Ok(exit)
    }

    fn verify_level(&mut self, name: &str, entry: &Entry, level: &Level) -> Result<Exit, Failure> {
        let (mut failed, mut solved) = (Exit::Done, false);
        for stored in &entry.routes {
            if stored.is_reverse() {
                self.reverse += 1;
                continue;
            }
            let verdict = sokolean::verify(level, &stored.moves).unwrap_or_else(|error| {
                let reason = format!("line {}: {error}", stored.line.unwrap_or_default());
                terminal::error(format_args!("{name}: level {}: {reason}", entry.position));
                failed = Exit::BadInput;
                let mut verdict = Verdict::default();
                verdict.reason = Some(reason);
                verdict
            });
            let file = self.args.files.is_several().then_some(name);
            let finding = Finding::new(file, entry.position, verdict);
            finding
                .print(&mut self.out, stored.title.as_deref(), self.args.json)
                .map_err(Failure::stdout)?;
            self.routes += 1;
            self.solutions += usize::from(finding.solved);
            solved |= finding.solved;
            failed = failed.max(Exit::Unsolved);
        }
        Ok(if solved { Exit::Done } else { failed })
    }
}
