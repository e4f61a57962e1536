//! The grid, the validated level, and the file formats.

mod grid;

pub use grid::{Direction, Grid, Position};

/// What a square is, whatever stands on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tile {
    /// Stops the player and boxes.
    Wall,
    /// Plain floor.
    Floor,
    /// Floor where a box may end.
    Goal,
}

/// A puzzle at its start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Level {
    tiles: Grid<Tile>,
    boxes: Vec<Position>,
    players: Vec<Position>,
    title: Option<String>,
    course_map: bool,
}

impl Level {
    /// A level from parts that are known to fit: boxes and players stand on distinct floor
    /// squares, in reading order. The grid's edge acts as a wall.
    pub(crate) fn from_parts(
        tiles: Grid<Tile>,
        boxes: Vec<Position>,
        players: Vec<Position>,
        title: Option<String>,
        course_map: bool,
    ) -> Self {
        Self { tiles, boxes, players, title, course_map }
    }

    /// The walls, floor and goals.
    pub fn tiles(&self) -> &Grid<Tile> {
        &self.tiles
    }

    /// Where the boxes start, in reading order.
    pub fn boxes(&self) -> &[Position] {
        &self.boxes
    }

    /// Where the player starts. `None` for a course map with no `S`, or with several.
    pub fn player(&self) -> Option<Position> {
        match self.players[..] {
            [player] => Some(player),
            _ => None,
        }
    }

    pub(crate) fn players(&self) -> &[Position] {
        &self.players
    }

    /// The title that the file gave it.
    pub fn title(&self) -> Option<&str> {
        self.title.as_deref()
    }

    /// Whether it was read from the course's format, whose routes are written in capitals.
    pub fn is_course_map(&self) -> bool {
        self.course_map
    }
}
