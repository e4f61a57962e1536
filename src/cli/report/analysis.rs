//! A designer's report on a level: its words, and its board as text.

use std::io::{self, Write};

use crossterm::style::{Color, ContentStyle, Stylize};
use sokolean::{Analysis, Entry, Grid, Level, Mark, Note, Position, Route, Tile};

use super::json::{Findings, Record, Status};
use crate::cli::args::files;
use crate::cli::system::terminal::safe;
use crate::cli::system::units;

/// A note names no more squares than this.
const MOST_NAMED: usize = 6;
const MOST_COUNTED: u64 = 1 << 53;

/// The record with the fields of `analyze`.
pub fn complete(entry: &Entry, record: &Record) -> Record {
    let analysis = entry.level.as_ref().map(|level| {
        let route = record.route.as_ref().and_then(|route| Route::parse(level, route).ok());
        Analysis::new(level, route.as_ref())
    });
    let (optimal_routes, analysis) = (record.optimal_routes, analysis.unwrap_or_default());
    Record { findings: Some(Findings { optimal_routes, analysis }), ..record.clone() }
}

pub fn heading(record: &Record) -> String {
    let title = record.title.as_deref().map(|title| format!(" \"{}\"", safe(title)));
    files::label(record.file.as_deref(), record.level) + &title.unwrap_or_default()
}

pub fn notes(record: &Record) -> Vec<Note> {
    let reason = record.reason.as_deref().unwrap_or_default();
    let mut lines = match record.status {
        Status::Unsolvable | Status::Invalid => vec![format!("{}: {reason}", record.status)],
        Status::Stopped => {
            vec![format!("stopped: {reason}"), format!("so far: {}", record.describe_route())]
        }
        status => vec![format!("{status}: {}", record.describe_route())],
    };
    lines.extend(record.optimal_routes.filter(|&count| count > 0).map(|count| match count {
        1 => "it is the only optimal route".to_owned(),
        MOST_COUNTED => format!("there are at least {} optimal routes", units::count(count)),
        _ => format!("there are {} optimal routes", units::count(count)),
    }));
    let at_fault = match record.cause {
        Some("too_few_targets") => "goals that no box can reach",
        Some("several_players") => "players",
        _ => "boxes that cannot be solved even without the others",
    };
    let squares = record.squares.clone().filter(|squares| !squares.is_empty());
    let Analysis { unmoved_boxes, unused_squares, dead_squares, .. } =
        record.findings.clone().map(|it| it.analysis).unwrap_or_default();
    let marks = [
        (Mark::AtFault, at_fault, squares),
        (Mark::Unmoved, "boxes that the route never moves", unmoved_boxes),
        (Mark::Unused, "floor that the route does not use", unused_squares),
        (Mark::Dead, "dead squares, from which a box reaches no goal", dead_squares),
    ];
    let marks = marks.into_iter().filter_map(|(mark, what, squares)| {
        let squares = squares?;
        let which = match squares.len() {
            0 => "none".to_owned(),
            1..=MOST_NAMED if mark >= Mark::Unmoved => {
                Vec::from_iter(squares.iter().map(|at| format!("{at:?}"))).join(" ")
            }
            count => units::count(count as u64),
        };
        Some(Note { text: format!("{what}: {which}"), marked: Some((mark, squares)) })
    });
    lines.into_iter().map(|text| Note { text, marked: None }).chain(marks).collect()
}

/// Its heading, its board, its notes and its route, and then an empty line.
pub fn write(
    out: &mut impl Write,
    entry: &Entry,
    record: &Record,
    in_colour: bool,
) -> io::Result<()> {
    let (notes, paint) = (notes(record), |text: &str, colour: Option<Color>| {
        colour
            .filter(|_| in_colour)
            .map_or_else(ContentStyle::new, |it| ContentStyle::new().with(it))
            .apply(text)
            .to_string()
    });
    writeln!(out, "{}\n", heading(record))?;
    if let Ok(level) = &entry.level {
        let cells = cells(level, &notes);
        for row in 0..cells.height() {
            let row = Vec::from_iter((0..cells.width()).map(|column| cells[(column, row)].look()));
            let runs = row.chunk_by(|a, b| a.1 == b.1);
            let line =
                runs.map(|run| paint(&String::from_iter(run.iter().map(|it| it.0)), run[0].1));
            writeln!(out, "{}", format!("  {}", String::from_iter(line)).trim_end())?;
        }
        writeln!(out)?;
    }
    for Note { text, marked } in &notes {
        let key = marked.as_ref().map(|(mark, _)| Cell::Floor.marked(*mark).look());
        let key = key.map(|(sign, colour)| paint(sign, colour) + " ").unwrap_or_default();
        writeln!(out, "  {key}{}", safe(text))?;
    }
    record.route.iter().try_for_each(|route| writeln!(out, "  route: {route}"))?;
    writeln!(out)
}

#[derive(Clone, Copy)]
enum Cell {
    Floor,
    Wall,
    Goal,
    Box,
    BoxOnGoal,
    Player,
    PlayerOnGoal,
    UnusedGoal,
    DeadAndUnused,
    Marked(Mark),
}

impl Cell {
    fn marked(self, mark: Mark) -> Self {
        match (self, mark) {
            (Self::Goal, Mark::Unused) => Self::UnusedGoal,
            (Self::Marked(Mark::Unused), Mark::Dead) => Self::DeadAndUnused,
            (Self::Floor, _) | (_, Mark::AtFault | Mark::Unmoved) => Self::Marked(mark),
            _ => self,
        }
    }

    /// As in `play`, the characters alone tell the squares apart.
    fn look(self) -> (&'static str, Option<Color>) {
        let (sign, colour) = match self {
            Self::Floor => return ("  ", None),
            Self::Wall => ("##", 60),
            Self::Goal => ("()", 167),
            Self::Box => ("[]", 214),
            Self::BoxOnGoal => ("**", 71),
            Self::Player => ("@@", 33),
            Self::PlayerOnGoal => ("@+", 33),
            Self::UnusedGoal => ("(~", 135),
            Self::DeadAndUnused => ("x~", 135),
            Self::Marked(Mark::Unused) => (" ~", 135),
            Self::Marked(Mark::Dead) => ("x ", 245),
            Self::Marked(Mark::Unmoved) => ("==", 135),
            Self::Marked(_) => ("><", 196),
        };
        (sign, Some(Color::AnsiValue(colour)))
    }
}

fn cells(level: &Level, notes: &[Note]) -> Grid<Cell> {
    let tiles = level.tiles();
    let mut cells = Grid::new(tiles.width(), tiles.height(), Cell::Wall);
    let mut put = |squares: &mut dyn Iterator<Item = Position>, off_goal, on_goal| {
        squares.for_each(|at| cells[at] = if tiles[at] == Tile::Goal { on_goal } else { off_goal });
    };
    put(&mut tiles.positions().filter(|&at| tiles[at] != Tile::Wall), Cell::Floor, Cell::Goal);
    put(&mut level.boxes().iter().copied(), Cell::Box, Cell::BoxOnGoal);
    put(&mut level.player().into_iter(), Cell::Player, Cell::PlayerOnGoal);
    for (mark, squares) in notes.iter().filter_map(|note| note.marked.as_ref()) {
        squares.iter().for_each(|&at| cells[at] = cells[at].marked(*mark));
    }
    cells
}
