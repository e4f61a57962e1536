//! Several collections side by side, level by level.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use tabwriter::TabWriter;

use crate::cli::args::files;
use crate::cli::output::board_key;
use crate::cli::report::table::{bound, clock, counts};
use crate::cli::report::{Record, Stored, fate};
use crate::cli::system::terminal::safe;
use crate::cli::system::{Exit, Failure};

/// Levels are matched by their boards, and come in the order of the first directory that has them.
pub fn print(dirs: &[PathBuf], out: &mut impl Write) -> Result<Exit, Failure> {
    let names = Vec::from_iter(dirs.iter().map(|dir| safe(&dir.to_string_lossy()).into_owned()));
    let (mut rows, mut places) = (Vec::<Vec<Option<Record>>>::new(), HashMap::new());
    let (mut exit, mut foot) = (Exit::Done, String::new());
    for (column, dir) in dirs.iter().enumerate() {
        let mut repeats = HashMap::<u64, usize>::new();
        let summary = Stored::open(dir)?.read(|entry, record, _| {
            let board = board_key(entry);
            let repeat = *repeats.entry(board).and_modify(|count| *count += 1).or_default();
            let row = *places.entry((board, repeat)).or_insert(rows.len());
            rows.resize(rows.len().max(row + 1), vec![None; dirs.len()]);
            rows[row][column] = Some(Record { route: None, ..record.clone() });
            Ok(())
        })?;
        exit = exit.max(summary.exit);
        foot += &format!("\n{}", summary.describe());
    }
    let mut text = format!("\t{}\t\t\t\n", names.join("\t\t\t"));
    text += &format!("level\t{}ahead\n", "best\tbound\ttime\t".repeat(dirs.len()));
    for row in &rows {
        let first = row.iter().flatten().next().expect("some directory has the level");
        text += &files::place(first.file.as_deref(), first.level);
        for record in row {
            let cells =
                record.as_ref().map(|it| [counts(it.counts()), bound(it), clock(it.seconds)]);
            text += &format!("\t{}", cells.unwrap_or_default().join("\t"));
        }
        text += &format!("\t{}\n", ahead(row).map_or("", |column| &names[column]));
    }
    let mut table = TabWriter::new(Vec::new()).minwidth(0);
    table.write_all(text.as_bytes()).map_err(Failure::stdout)?;
    let table = table.into_inner().expect("writing to memory cannot fail");
    let lines = String::from_iter(
        String::from_utf8_lossy(&table).lines().flat_map(|it| [it.trim_end(), "\n"]),
    );
    write!(out, "{lines}{foot}").map(|()| exit).map_err(Failure::stdout)
}

/// The one column with the best route by the first one's objective, and then with the highest bound.
fn ahead(row: &[Option<Record>]) -> Option<usize> {
    let objective = row.iter().flatten().next()?.objective;
    let is_alike = row.iter().flatten().all(|record| record.objective == objective);
    let rank = |it: &Record| {
        let cost = it.counts().map(|counts| Reverse(fate::cost(objective, counts)));
        (cost, is_alike.then_some((!it.is_open(), it.lower_bound)))
    };
    let mut ranks =
        Vec::from_iter(row.iter().zip(0..).filter_map(|(it, at)| Some((rank(it.as_ref()?), at))));
    ranks.sort_unstable();
    match ranks[..] {
        [.., (second, _), (first, column)] if first > second => Some(column),
        _ => None,
    }
}
