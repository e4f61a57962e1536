//! Several searches side by side.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sokolean::batch;
use tabwriter::TabWriter;

use crate::cli::args::work_dir;
use crate::cli::report::table::{bound, counts};
use crate::cli::report::{Advice, Record, Status, Stored, forecast};
use crate::cli::system::terminal::safe;
use crate::cli::system::{Exit, Failure, units};

const HEADINGS: &str =
    "directory\tlevel\tobjective\tstatus\tbound\tbest\tstates\ttime\tdisk\tproof in";
/// The most characters of a level's cell.
const LONGEST_NAME: usize = 24;

struct Row {
    cells: [String; 10],
    go_on: Option<String>,
}

/// Prints a row for each directory, and then the commands that go on with the stopped ones.
pub fn print(dirs: &[PathBuf], out: &mut impl Write) -> Result<Exit, Failure> {
    let mut rows = Vec::new();
    let exit = work_dir::each(dirs, |dir| {
        let (row, exit) =
            if batch::is_in(dir) { collection(dir)? } else { (search(dir)?, Exit::Done) };
        rows.push(row);
        Ok(exit)
    })?;
    if !rows.is_empty() {
        write(&rows, out).map_err(Failure::stdout)?;
    }
    Ok(exit)
}

fn write(rows: &[Row], out: &mut impl Write) -> io::Result<()> {
    let mut table = TabWriter::new(&mut *out).minwidth(0);
    writeln!(table, "{HEADINGS}")?;
    for row in rows {
        writeln!(table, "{}", row.cells.each_ref().map(|cell| safe(cell)).join("\t"))?;
    }
    table.flush()?;
    let mut commands = rows.iter().flat_map(|row| &row.go_on).peekable();
    if commands.peek().is_some() {
        writeln!(out)?;
    }
    commands.try_for_each(|command| writeln!(out, "to go on: {}", safe(command)))
}

fn search(dir: &Path) -> Result<Row, Failure> {
    let saved = work_dir::saved(dir)?;
    let record = Record::from(&saved.report);
    let cells = [
        dir.display().to_string(),
        clipped(&record.name()),
        record.objective.name().to_owned(),
        record.status.to_string(),
        bound(&record),
        counts(record.counts()),
        units::rough(record.states_expanded),
        units::duration(record.elapsed()),
        units::size(saved.disk_bytes),
        record.forecast.as_ref().map_or("-".to_owned(), forecast::brief),
    ];
    Ok(Row {
        cells,
        go_on: (record.status == Status::Stopped).then(|| Advice::of_saved(&saved).command(dir)),
    })
}

/// The last cell has the counts of its levels, since a collection has no one forecast.
fn collection(dir: &Path) -> Result<(Row, Exit), Failure> {
    let summary = Stored::open(dir)?.read(|_, _, _| Ok(()))?;
    let ([dir, file, objective, state], dash) = (summary.head.clone(), || "-".to_owned());
    let (states, time) = (units::rough(summary.totals.states_expanded), summary.totals.time());
    let counts = format!("({})", summary.totals.counts());
    let cells =
        [dir, clipped(&file), objective, state, dash(), dash(), states, time, dash(), counts];
    Ok((Row { cells, go_on: summary.go_on }, summary.exit))
}

fn clipped(text: &str) -> String {
    console::truncate_str(text, LONGEST_NAME, "…").into_owned()
}
