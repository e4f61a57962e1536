//! A level and its best route, as the manifest's head holds them.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::level::{Grid, Level, Position, Tile, prefix};
use crate::options::Objective;
use crate::route::Route;

const TILES: [(Tile, char); 3] = [(Tile::Wall, '#'), (Tile::Floor, '-'), (Tile::Goal, '.')];
/// The most bytes that are kept of a level's title, of its author and of its notes. Each checkpoint
/// and each resume holds several copies of them, outside the search's budget.
const LONGEST_TEXT: usize = 64 << 10;

/// What makes two searches the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Puzzle {
    rows: Vec<String>,
    boxes: Vec<Position>,
    players: Vec<Position>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Label {
    pub position: usize,
    pub title: Option<String>,
    author: Option<String>,
    notes: String,
    course_map: bool,
}

impl Label {
    pub fn of(level: &Level, position: usize) -> Self {
        let clip = |text: &str| prefix(text, LONGEST_TEXT).to_owned();
        Self {
            position,
            title: level.title().map(clip),
            author: level.author().map(clip),
            notes: clip(level.notes()),
            course_map: level.is_course_map(),
        }
    }
}

impl Puzzle {
    pub fn of(level: &Level) -> Self {
        let tiles = level.tiles();
        let symbol = |at| TILES[tiles[at] as usize].1;
        let rows = (0..tiles.height())
            .map(|row| (0..tiles.width()).map(|column| symbol((column, row))).collect())
            .collect();
        Self { rows, boxes: level.boxes().to_vec(), players: level.players().to_vec() }
    }

    /// `None` if it describes no level.
    pub fn level(&self, label: &Label) -> Option<Level> {
        let Self { rows, boxes, players } = self;
        let width = rows.first()?.len();
        let mut tiles = rows
            .iter()
            .all(|row| row.len() == width)
            .then(|| Grid::new(width, rows.len(), Tile::Wall))?;
        for (column, row) in tiles.positions() {
            tiles[(column, row)] =
                TILES.iter().find(|tile| tile.1 as u8 == rows[row].as_bytes()[column])?.0;
        }
        let fit = |pieces: &[Position]| {
            pieces.is_sorted_by(|a, b| (a.1, a.0) < (b.1, b.0))
                && pieces.iter().all(|&at| tiles.get(at).is_some_and(|&tile| tile != Tile::Wall))
        };
        let apart = players.iter().all(|player| {
            boxes.binary_search_by_key(&(player.1, player.0), |at| (at.1, at.0)).is_err()
        });
        let Label { title, author, notes, course_map, .. } = label.clone();
        (fit(boxes) && fit(players) && apart).then(|| {
            Level::from_parts(tiles, boxes.clone(), players.clone(), title, course_map)
                .described(author, notes)
        })
    }

    /// The 64-bit FNV-1a hash of its JSON.
    pub fn hash(&self) -> u64 {
        let bytes = serde_json::to_vec(self).expect("a puzzle is plain data");
        bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        })
    }
}

/// A level is stored as a manifest holds it, with up to 64 KiB of each of its texts.
impl Serialize for Level {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        (Puzzle::of(self), Label::of(self, 1)).serialize(to)
    }
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (puzzle, label) = <(Puzzle, Label)>::deserialize(from)?;
        puzzle.level(&label).ok_or_else(|| serde::de::Error::custom("it describes no level"))
    }
}

/// A route in LURD. The engine asks for its cost often, so its pushes are counted once.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Lurd {
    text: Arc<str>,
    pushes: u32,
}

impl Lurd {
    /// Replays a route from outside, whose own marks of pushes are not trusted. `None` unless it
    /// solves the level.
    pub fn solving(level: &Level, route: &Route) -> Option<Self> {
        let verdict = crate::route::verify(level, &route.to_string()).ok()?;
        verdict.is_solved().then(|| verdict.route.to_string().into())
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn shared(&self) -> Arc<str> {
        self.text.clone()
    }

    pub fn rank(&self, objective: Objective) -> (u32, u32) {
        objective.order(self.text.len() as u32, self.pushes)
    }
}

impl From<String> for Lurd {
    fn from(text: String) -> Self {
        Self {
            pushes: text.bytes().filter(u8::is_ascii_uppercase).count() as u32,
            text: text.into(),
        }
    }
}

impl From<Lurd> for String {
    fn from(route: Lurd) -> Self {
        route.text.to_string()
    }
}
