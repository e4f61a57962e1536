//! The level alone: its grid, its pieces and its words. `format` reads and writes it.

mod build;
mod grid;
pub(crate) mod outline;

use std::fmt;

pub use build::LevelError;
pub use grid::{Direction, Grid, Position};

/// The most columns, and the most rows, of a level.
pub(crate) const MAX_SIDE: usize = 10_000;
/// The most squares of a level, walls and the outside included.
pub(crate) const MAX_SQUARES: usize = 5_000_000;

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

/// The words that come with a level or a collection.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct About {
    /// Its name.
    pub title: Option<String>,
    /// Who made it.
    pub author: Option<String>,
    /// The rest of the text, line by line as it was written.
    pub notes: String,
}

/// A puzzle at its start. It prints in XSB.
///
/// ```
/// let level: sokolean::Level = "5 3\n#####\n#SBT#\n#####".parse()?;
/// assert_eq!(level.player(), Some((1, 1)));
/// assert_eq!(level.to_string(), "#####\n#@$.#\n#####\n");
/// # Ok::<(), sokolean::ReadError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Level {
    tiles: Grid<Tile>,
    boxes: Vec<Position>,
    players: Vec<Position>,
    pub(crate) about: About,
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
        Self { tiles, boxes, players, about: About { title, ..About::default() }, course_map }
    }

    /// The same level with this author and these notes.
    pub(crate) fn described(mut self, author: Option<String>, notes: String) -> Self {
        (self.about.author, self.about.notes) = (author, notes);
        self
    }

    /// The same level, with its boxes and its player where `position` has them.
    pub(crate) fn moved_to(&self, position: Self) -> Self {
        Self { about: self.about.clone(), course_map: self.course_map, ..position }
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
        self.about.title.as_deref()
    }

    /// Its author, or else its collection's.
    pub fn author(&self) -> Option<&str> {
        self.about.author.as_deref()
    }

    /// The rest of the text that came with it.
    pub fn notes(&self) -> &str {
        &self.about.notes
    }

    /// Whether it was read from the course's format, whose routes are written in capitals.
    pub fn is_course_map(&self) -> bool {
        self.course_map
    }

    /// The level in the course's format, `columns rows` line included. That format has no letter
    /// for a player on a target, so such a target is not shown.
    pub fn to_course_map(&self) -> String {
        let size = format!("{} {}\n", self.tiles.width(), self.tiles.height());
        self.rows([b"###", b".BS", b"TRS"]).fold(size, |map, row| map + &row + "\n")
    }

    /// The rows in XSB, without trailing spaces. An empty one is `-`, since a blank line ends a board.
    pub(crate) fn xsb_rows(&self) -> impl Iterator<Item = String> {
        self.rows([b"###", b" $@", b".*+"]).map(|mut row| {
            row.truncate(row.trim_end().len());
            if row.is_empty() { "-".to_owned() } else { row }
        })
    }

    /// Draws each row. `legend` has each tile's symbols: bare, with a box and with the player.
    fn rows(&self, legend: [&'static [u8; 3]; 3]) -> impl Iterator<Item = String> {
        let mut boxes = self.boxes.iter().peekable();
        let mut players = self.players.iter().peekable();
        (0..self.tiles.height()).map(move |row| {
            let symbol = |at| {
                let piece = match (boxes.next_if_eq(&&at), players.next_if_eq(&&at)) {
                    (None, None) => 0,
                    (Some(_), _) => 1,
                    (None, Some(_)) => 2,
                };
                char::from(legend[self.tiles[at] as usize][piece])
            };
            (0..self.tiles.width()).map(|column| (column, row)).map(symbol).collect()
        })
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.xsb_rows().try_for_each(|row| writeln!(f, "{row}"))
    }
}

/// The longest start of `text` that has at most `bytes` bytes.
pub(crate) fn prefix(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
