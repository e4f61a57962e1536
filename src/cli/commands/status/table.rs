//! Several searches side by side.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sokolean::batch;
use tabwriter::TabWriter;

use super::totals::Totals;
use crate::cli::args::work_dir;
use crate::cli::report::{Advice, Record, Status, forecast};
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
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".to_owned());
    let cells = [
        dir.display().to_string(),
        clipped(&record.name()),
        record.objective.name().to_owned(),
        record.status.to_string(),
        or_dash(record.lower_bound.map(|bound| bound.to_string())),
        or_dash(record.moves.zip(record.pushes).map(|(moves, pushes)| format!("{moves}/{pushes}"))),
        units::rough(record.states_expanded),
        units::duration(record.elapsed()),
        units::size(saved.disk_bytes),
        or_dash(record.forecast.as_ref().map(forecast::brief)),
    ];
    Ok(Row {
        cells,
        go_on: (record.status == Status::Stopped).then(|| Advice::of_saved(&saved).command(dir)),
    })
}

/// The last cell has the counts of its levels, since a collection has no one forecast.
fn collection(dir: &Path) -> Result<(Row, Exit), Failure> {
    let saved = batch::status(dir)?;
    let totals = Totals::of(dir, &saved, |_, _| Ok(()))?;
    let cells = [
        dir.display().to_string(),
        clipped(&totals.name),
        saved.objective().name().to_owned(),
        totals.state.to_owned(),
        "-".to_owned(),
        "-".to_owned(),
        units::rough(totals.states_expanded),
        units::duration(totals.elapsed),
        "-".to_owned(),
        format!("({})", totals.counts),
    ];
    Ok((Row { cells, go_on: totals.go_on }, totals.exit))
}

fn clipped(text: &str) -> String {
    if text.chars().count() <= LONGEST_NAME {
        return text.to_owned();
    }
    text.chars().take(LONGEST_NAME - 1).chain(['…']).collect()
}
