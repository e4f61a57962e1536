//! Saving during a run.

use std::fs;
use std::path::PathBuf;

use sokolean::{Collection, Entry, Objective, Route, Selection};
use tempfile::TempDir;

use super::results::Output;
use super::turn::Turn;
use crate::cli::report::{Record, Status};
use crate::cli::system::Budget;

const PORCH: &str = "Porch\n\n######\n# @$.#\n######\n";
const HALL: &str = "Hall\n\n#######\n#  @$.#\n#######\n";

struct Run {
    folder: TempDir,
    path: PathBuf,
    entries: Vec<Entry>,
    output: Output,
}

impl Run {
    /// A run on these levels, whose output `name` holds `old`.
    fn new(levels: &str, name: &str, old: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join(name);
        fs::write(&path, old).unwrap();
        let source = Selection::from(Collection::from_bytes("levels", levels).unwrap());
        let entries = Vec::from_iter(source.entries());
        let output = Output::open(&path, entries.len(), &[source], Budget::new(64 << 20)).unwrap();
        Self { folder, path, entries, output }
    }

    fn record(&self, index: usize, status: Status, moves: &str) -> Record {
        let route = Route::parse(self.entries[index].level.as_ref().unwrap(), moves).unwrap();
        Record::new(index + 1, None, status, Objective::Moves).with_route(Some(&route))
    }

    /// Saves a gain, and gives the file's text.
    fn gain(&mut self, index: usize, moves: &str) -> String {
        let record = self.record(index, Status::Running, moves);
        self.output.gain(index, &self.entries[index], &record).unwrap();
        self.output.save().unwrap();
        fs::read_to_string(&self.path).unwrap()
    }

    /// Ends the run with each level proved, and gives the file's text.
    fn finish(mut self) -> String {
        for index in 0..self.entries.len() {
            let record = self.record(index, Status::Optimal, "R");
            self.output.add(&self.entries[index], &record).unwrap();
        }
        self.output.finish().unwrap();
        assert_eq!(self.folder.path().read_dir().unwrap().count(), 1);
        fs::read_to_string(&self.path).unwrap()
    }
}

const PROVED: &str = "\nSolution 1/1 (proved optimal in moves by sokolean)\nR\n";

#[test]
fn gains_in_any_order_keep_the_levels_in_theirs_and_replace_one_another() {
    let mut run = Run::new(&format!("{PORCH}\n{HALL}"), "out.sok", "");
    let hall = format!("{HALL}\nSolution 5/1\nllrrR\n");
    assert_eq!(run.gain(1, "llrrR"), format!("{PORCH}\n{hall}"));
    assert_eq!(run.gain(0, "lrlrR"), format!("{PORCH}\nSolution 5/1\nlrlrR\n\n{hall}"));
    assert_eq!(run.gain(0, "lrR"), format!("{PORCH}\nSolution 3/1\nlrR\n\n{hall}"));
    assert_eq!(run.finish(), format!("{PORCH}{PROVED}\n{HALL}{PROVED}"));
}

#[test]
fn a_gain_never_replaces_what_the_user_wrote() {
    let old = format!("{HALL}\nSolution 7/1\nlrlrlrR\n");
    let mut run = Run::new(HALL, "out.sok", &old);
    assert_eq!(run.gain(0, "lrlrlrR"), old);
    let noted = run.gain(0, "llrrR") + "\nI like this one.\n";
    fs::write(&run.path, &noted).unwrap();
    assert_eq!(run.gain(0, "lrR"), format!("{noted}\nSolution 3/1\nlrR\n"));
    assert_eq!(run.finish(), format!("{noted}{PROVED}"));
}

#[test]
fn a_gain_waits_while_another_writer_has_its_turn() {
    let mut run = Run::new(HALL, "out.sok", HALL);
    let turn = Turn::if_free(&run.path).unwrap();
    assert_eq!(run.gain(0, "lrR"), HALL);
    drop(turn);
    run.output.save().unwrap();
    assert_eq!(fs::read_to_string(&run.path).unwrap(), format!("{HALL}\nSolution 3/1\nlrR\n"));
}

#[test]
fn a_format_for_one_level_holds_the_latest_gain() {
    let mut run = Run::new(HALL, "out.txt", "");
    assert_eq!([run.gain(0, "llrrR"), run.gain(0, "lrR")], ["llrrR\n", "lrR\n"]);
    assert_eq!(run.finish(), "R\n");
}
