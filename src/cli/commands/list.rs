//! `sokolean list`.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use sokolean::{Collection, Entry, Level, Tile};

use crate::cli::args::{FilesArg, files, input};
use crate::cli::system::{Budget, Exit, Failure, terminal};

const EXAMPLES: &str = "\
Examples:
  sokolean list levels.slc
  sokolean list *.xsb
  sokolean list levels.sok --json | jq 'select(.reason)'     Only the faulty levels";

/// Show each level's position, title, size, boxes and any fault
///
/// Each level gets a line of tab-separated fields. It exits 2 if any level is faulty.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    files: FilesArg,
    /// Print one JSON object for each level, one a line
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listing<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    level: usize,
    title: Option<&'a str>,
    author: Option<&'a str>,
    width: Option<usize>,
    height: Option<usize>,
    boxes: Option<usize>,
    goals: Option<usize>,
    reason: Option<String>,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    args.files.for_each(|path| list(args, &input::open(path, Budget::of_machine())?.0))
}

fn list(args: &Args, collection: &Collection) -> Result<Exit, Failure> {
    let file = args.files.is_several().then_some(collection.name());
    let mut out = BufWriter::new(io::stdout().lock());
    let mut faults = 0;
    let mut first_fault = None;
    for entry in collection.entries() {
        entry.warnings.iter().for_each(terminal::warn);
        if args.json {
            print_json(&mut out, file, &entry)
        } else {
            print_line(&mut out, file, &entry)
        }
        .map_err(Failure::stdout)?;
        if let Err(fault) = entry.level {
            faults += 1;
            first_fault.get_or_insert(fault);
        }
    }
    out.flush().map_err(Failure::stdout)?;
    match (first_fault, faults) {
        (None, _) => Ok(Exit::Done),
        (Some(fault), 1) => Err(fault.into()),
        (Some(fault), _) => {
            Err(Failure::bad_input(format!("{fault} ({faults} levels are faulty)")))
        }
    }
}

fn print_json(out: &mut impl Write, file: Option<&str>, entry: &Entry) -> io::Result<()> {
    let level = entry.level.as_ref().ok();
    let listing = Listing {
        file,
        level: entry.position,
        title: entry.title.as_deref(),
        author: entry.author.as_deref(),
        width: level.map(|level| level.tiles().width()),
        height: level.map(|level| level.tiles().height()),
        boxes: level.map(|level| level.boxes().len()),
        goals: level.map(goals),
        reason: entry.level.as_ref().err().map(|fault| fault.reason()),
    };
    terminal::json_line(out, &listing)
}

fn print_line(out: &mut impl Write, file: Option<&str>, entry: &Entry) -> io::Result<()> {
    let title = terminal::safe(entry.title.as_deref().unwrap_or("-"));
    write!(out, "{}\t{title}\t", files::place(file, entry.position))?;
    match &entry.level {
        Ok(level) => {
            let (tiles, boxes) = (level.tiles(), level.boxes().len());
            let noun = if boxes == 1 { "box" } else { "boxes" };
            writeln!(out, "{}x{}\t{boxes} {noun}", tiles.width(), tiles.height())
        }
        Err(fault) => writeln!(out, "-\t-\t{}", terminal::safe(&fault.reason())),
    }
}

fn goals(level: &Level) -> usize {
    level.tiles().positions().filter(|&at| level.tiles()[at] == Tile::Goal).count()
}
