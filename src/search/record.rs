//! All that is known of a search but its buckets. As JSON it is the head of the manifest, so its
//! fields are part of the stored format: a new one needs a default.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::bookmark::Bookmark;
use super::control::Control;
use super::probe_log::ProbeLog;
use super::scheduler::Scheduler;
use super::{Objective, Options, Report, Status};
use crate::board::{Board, Push};
use crate::bound::BoundConfig;
use crate::game::Game;
use crate::level::{Grid, Level, Position, Tile, prefix};
use crate::route::Route;
use crate::store::{Directory, StoreError};

const TILES: [(Tile, char); 3] = [(Tile::Wall, '#'), (Tile::Floor, '-'), (Tile::Goal, '.')];
/// When the history is this long, every other entry goes.
const LONGEST_HISTORY: usize = 256;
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
struct Label {
    position: usize,
    title: Option<String>,
    author: Option<String>,
    notes: String,
    course_map: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    puzzle: Puzzle,
    label: Label,
    pub objective: Objective,
    pub plain: bool,
    /// The live squares in the order of their numbers, and how many symmetries share a key.
    pub numbering: (Vec<Position>, usize),
    /// Whether the search is over. It was unsolvable if there is no route.
    pub finished: bool,
    /// In LURD. It has been replayed.
    route: Option<String>,
    pub lower_bound: u32,
    pub reason: Option<String>,
    pub states_expanded: u64,
    pub states_stored: u64,
    peak_disk_bytes: u64,
    /// Milliseconds: of the runs before this one, and to each rise of the bound.
    pub millis: u64,
    history: Vec<(u64, u32)>,
    #[serde(rename = "recipe")]
    pub bound_config: BoundConfig,
    #[serde(rename = "schedule")]
    pub scheduler: Scheduler,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bookmark: Option<Bookmark>,
    #[serde(default, skip_serializing_if = "ProbeLog::is_empty")]
    pub probe_log: ProbeLog,
}

/// Whether a route in any notation solves the level, by the plain rules.
pub fn solves(level: &Level, route: &str) -> bool {
    crate::route::verify(level, route).is_ok_and(|verdict| verdict.reason.is_none())
}

impl Record {
    pub fn new(level: &Level, options: &Options) -> Self {
        let tiles = level.tiles();
        let symbol = |at| TILES[tiles[at] as usize].1;
        let rows = (0..tiles.height())
            .map(|row| (0..tiles.width()).map(|column| symbol((column, row))).collect())
            .collect();
        let clip = |text: &str| prefix(text, LONGEST_TEXT).to_owned();
        let (title, author) = (level.title().map(clip), level.author().map(clip));
        Self {
            puzzle: Puzzle {
                rows,
                boxes: level.boxes().to_vec(),
                players: level.players().to_vec(),
            },
            label: Label {
                position: options.position,
                title,
                author,
                notes: clip(level.notes()),
                course_map: level.is_course_map(),
            },
            objective: options.objective,
            plain: options.plain,
            numbering: Default::default(),
            finished: false,
            route: None,
            lower_bound: 0,
            reason: None,
            states_expanded: 0,
            states_stored: 0,
            peak_disk_bytes: 0,
            millis: 0,
            history: Vec::new(),
            bound_config: BoundConfig::default(),
            scheduler: Scheduler::default(),
            bookmark: None,
            probe_log: ProbeLog::default(),
        }
    }

    /// Reads a manifest's head, and checks its level and its route.
    pub fn parse(head: &[u8], file: &Path) -> Result<(Self, Level), StoreError> {
        let record = serde_json::from_slice::<Self>(head).ok();
        let checked = record.and_then(|record| {
            let level = record.level()?;
            record
                .route
                .as_ref()
                .is_none_or(|route| solves(&level, route))
                .then_some((record, level))
        });
        checked.ok_or_else(|| StoreError::damaged(file, "it does not describe a search"))
    }

    fn level(&self) -> Option<Level> {
        let Puzzle { rows, boxes, players } = &self.puzzle;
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
        let Label { title, author, notes, course_map, .. } = self.label.clone();
        (fit(boxes) && fit(players) && apart).then(|| {
            Level::from_parts(tiles, boxes.clone(), players.clone(), title, course_map)
                .described(author, notes)
        })
    }

    /// The head of a manifest, as of now.
    pub fn head(&mut self, control: &Control, dir: Option<&Directory>) -> Vec<u8> {
        self.peak_disk_bytes = self.peak_disk_bytes.max(dir.map_or(0, Directory::peak));
        let (earlier, now) = (self.millis, self.spent(control.elapsed()).as_millis() as u64);
        self.millis = now;
        let head = serde_json::to_vec(self).expect("a record is plain data");
        self.millis = earlier;
        head
    }

    /// How another record's search differs from this one's, if it does.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            (self.puzzle != other.puzzle, "level"),
            (self.objective != other.objective, "objective"),
            (self.plain != other.plain, "mode"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }

    /// Goes on from a stored record of the same search, under this one's title and position.
    pub fn continue_from(&mut self, stored: Self) {
        *self = Self { label: std::mem::take(&mut self.label), ..stored };
    }

    /// Takes back the time and the facts of a later record of the same run, whose buckets are lost.
    pub fn learn_from(&mut self, later: &Self) {
        (self.route, self.history, self.millis) =
            (later.route.clone(), later.history.clone(), later.millis);
        self.lower_bound = later.lower_bound;
    }

    pub fn position(&self) -> usize {
        self.label.position
    }

    /// A name for its folder: the level's 64-bit FNV-1a hash, the objective and the mode.
    pub fn folder(&self) -> String {
        let bytes = serde_json::to_vec(&self.puzzle).expect("a puzzle is plain data");
        let hash = bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        format!("{hash:016x}-{}{}", self.objective.name(), if self.plain { "-plain" } else { "" })
    }

    fn cost(&self, route: &str) -> u32 {
        (if self.objective == Objective::Moves {
            route.len()
        } else {
            route.bytes().filter(u8::is_ascii_uppercase).count()
        }) as u32
    }

    /// The cost of the best route so far.
    pub fn best(&self) -> Option<u32> {
        self.route.as_ref().map(|route| self.cost(route))
    }

    pub fn route(&self, level: &Level) -> Option<Route> {
        Route::parse(level, self.route.as_ref()?).ok()
    }

    /// Keeps a route that solves the level, if it is the best so far.
    pub fn keep(&mut self, route: &Route) {
        let text = route.to_string();
        if self.best().is_none_or(|best| self.cost(&text) < best) {
            self.route = Some(text);
        }
    }

    /// Replays these pushes by the plain rules, and keeps their route if it is the best so far.
    pub fn offer(&mut self, level: &Level, board: &Board, pushes: &[Push]) {
        let replay = || {
            let mut game = Game::new(level).ok()?;
            let route: Option<Route> = board
                .moves(pushes)?
                .into_iter()
                .map(|direction| game.step(direction).ok())
                .collect();
            route.filter(|_| game.is_solved())
        };
        self.keep(&replay().expect("the solver's route solves the level by the plain rules"));
    }

    /// Notes that no route costs less than `bound`, unless the best one does.
    pub fn raise(&mut self, bound: u32, control: &Control) {
        let bound = bound.min(self.best().unwrap_or(bound));
        if bound > self.lower_bound {
            self.lower_bound = bound;
            if self.history.len() >= LONGEST_HISTORY {
                self.history = self.history.iter().step_by(2).copied().collect();
            }
            self.history.push((self.spent(control.elapsed()).as_millis() as u64, bound));
        }
    }

    /// Ends the search: its route is the best, or else there is none, for this reason.
    pub fn finish(&mut self, no_route: &str, control: &Control) {
        self.best().inspect(|&best| self.raise(best, control));
        self.reason = self.route.is_none().then(|| no_route.to_owned());
        (self.finished, self.bound_config, self.scheduler) =
            (true, BoundConfig::default(), Scheduler::default());
        (self.bookmark, self.probe_log) = (None, ProbeLog::default());
    }

    fn spent(&self, this_run: Duration) -> Duration {
        Duration::from_millis(self.millis) + this_run
    }

    fn proved(&self) -> Option<u32> {
        (self.objective != Objective::Any && (self.route.is_some() || !self.finished))
            .then_some(self.lower_bound)
    }

    pub fn history(&self) -> Vec<(Duration, u32)> {
        self.history
            .iter()
            .filter(|_| self.objective != Objective::Any)
            .map(|&(millis, bound)| (Duration::from_millis(millis), bound))
            .collect()
    }

    pub fn publish(&self, control: &Control, disk_bytes: u64) {
        control.publish(|progress| {
            (progress.lower_bound, progress.best) = (self.proved(), self.best());
            (progress.states_expanded, progress.states_stored) =
                (self.states_expanded, self.states_stored);
            (progress.disk_bytes, progress.elapsed) = (disk_bytes, self.spent(Duration::ZERO));
        });
    }

    /// `dir` is given if it holds this search.
    pub fn report(&self, level: &Level, this_run: Duration, dir: Option<&Directory>) -> Report {
        let status = match (self.finished, &self.route) {
            (false, _) => Status::Stopped,
            (true, None) => Status::Unsolvable,
            (true, Some(_)) if self.objective == Objective::Any => Status::Solved,
            (true, Some(_)) => Status::Optimal,
        };
        Report {
            position: self.label.position,
            title: self.label.title.clone(),
            status,
            objective: self.objective,
            route: self.route(level),
            lower_bound: self.proved(),
            reason: self
                .reason
                .clone()
                .or_else(|| (!self.finished).then(|| "the run was killed".to_owned())),
            limit: None,
            states_expanded: self.states_expanded,
            states_stored: self.states_stored,
            peak_disk_bytes: self.peak_disk_bytes.max(dir.map_or(0, Directory::peak)),
            elapsed: self.spent(this_run),
            work_dir: dir.map(|dir| dir.path().to_owned()),
        }
    }
}
