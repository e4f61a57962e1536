//! Reading, drawing and saving levels.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sokolean::{
    About, Animation, Collection, Entry, Format, Game, Grid, Level, Position, Route, StoredRoute,
    Tile, Writer,
};

use crate::Result;

/// What the library's messages call the file. The page leaves that out.
pub const FILE: &str = "file";
/// A few bytes can spell a longer stored route than the page could keep.
const MOST_MOVES: usize = 1_000_000;

/// Asks for `count` levels, after the first `skip`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Read {
    skip: usize,
    count: usize,
    /// A level with more squares gets no scene.
    most_squares: Option<usize>,
}

#[derive(Serialize)]
pub struct Levels {
    total: usize,
    entries: Vec<Described>,
}

#[derive(Default, Serialize)]
struct Described {
    title: Option<String>,
    author: Option<String>,
    /// The level as a file of its own, with its notes and routes.
    text: String,
    /// The board alone.
    board: String,
    error: Option<String>,
    warnings: Vec<String>,
    scene: Option<Box<RawValue>>,
    solutions: Vec<String>,
}

impl Read {
    pub fn answer(&self, collection: &Collection) -> Result<Levels> {
        let entries = collection.entries().skip(self.skip).take(self.count);
        let entries = entries.map(|entry| self.describe(&entry)).collect::<Result<_>>()?;
        Ok(Levels { total: collection.level_count(), entries })
    }

    fn describe(&self, entry: &Entry) -> Result<Described> {
        let place = format!("{FILE}: level {}: ", entry.position);
        let mut it = Described {
            title: entry.title.clone(),
            author: entry.author.clone(),
            text: sok(entry)?,
            warnings: entry.warnings.iter().map(|it| it.replacen(&place, "", 1)).collect(),
            ..Described::default()
        };
        let level = match &entry.level {
            Ok(level) => level,
            Err(fault) => return Ok(Described { error: Some(fault.reason()), ..it }),
        };
        it.board = level.to_string();
        if level.is_course_map() {
            // SOK would put a wall around it, and lose that its routes are in capitals.
            it.board = level.to_course_map();
            it.text.clone_from(&it.board);
        }
        it.error = Game::new(level).err().map(|fault| fault.to_string());
        let squares = level.tiles().width() * level.tiles().height();
        if it.error.is_none() && self.most_squares.is_none_or(|most| squares <= most) {
            it.scene = Some(scene(level)?);
            it.solutions = entry.solutions(MOST_MOVES).map(|route| route.to_string()).collect();
        }
        Ok(it)
    }
}

/// Asks for the level that has these squares.
#[derive(Deserialize)]
pub struct Draw {
    size: (usize, usize),
    walls: Vec<Position>,
    goals: Vec<Position>,
    boxes: Vec<Position>,
    player: Position,
}

#[derive(Serialize)]
pub struct Drawn {
    board: String,
    scene: Box<RawValue>,
}

impl Draw {
    pub fn answer(self) -> Result<Drawn> {
        let mut tiles = Grid::new(self.size.0, self.size.1, Tile::Floor);
        self.walls.into_iter().for_each(|at| tiles[at] = Tile::Wall);
        self.goals.into_iter().for_each(|at| tiles[at] = Tile::Goal);
        let level = Level::new(tiles, self.boxes, self.player)?;
        Ok(Drawn { board: level.to_string(), scene: scene(&level)? })
    }
}

/// Asks for the level in SOK, with these routes under their headings after its own.
#[derive(Deserialize)]
pub struct Save {
    routes: Vec<(String, String)>,
}

impl Save {
    pub fn answer(self, mut entry: Entry) -> Result<String> {
        for (heading, moves) in self.routes {
            if entry.solutions(moves.len()).all(|route| route.to_string() != moves) {
                entry.routes.push(StoredRoute::new(Some(&heading), moves));
            }
        }
        sok(&entry)
    }
}

fn sok(entry: &Entry) -> Result<String> {
    let mut writer = Writer::new(Vec::new(), Format::Sok, &About::default())?;
    writer.write(entry)?;
    Ok(String::from_utf8(writer.finish()?)?)
}

/// What the player draws the level from.
fn scene(level: &Level) -> Result<Box<RawValue>> {
    let mut json = Vec::new();
    Animation::new(level, &Route::default())?.write_scene(&mut json)?;
    Ok(RawValue::from_string(String::from_utf8(json)?)?)
}
