//! Finding the route in a file: moves alone or under a heading, a detail file, or levels with routes.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::sync::OnceLock;

use super::collection::Collection;
use super::decode::{self, Text};
use super::entry::Entry;
use super::sok::stored;
use super::source::Source;
use crate::level::Level;
use crate::route::{Route, verify};

/// What programs and people call a route, besides the titles that SOK has.
const KEYS: [&str; 6] = ["actions", "answer", "lurd", "output", "path", "plan"];

/// The routes that a user gives: for one level, or stored with many.
#[derive(Debug)]
pub struct RouteFile {
    routes: Routes,
    ends_at_a_map: bool,
}

#[derive(Debug)]
enum Routes {
    /// The text of each route. There is none if the file has words, and no moves.
    Bare(Vec<String>),
    /// The routes are listed by their [`board`] when they are first asked for.
    Stored(Collection, OnceLock<HashMap<u64, Vec<String>>>),
}

impl From<String> for RouteFile {
    /// The text as it stands.
    fn from(moves: String) -> Self {
        Self { routes: Routes::Bare(vec![moves]), ends_at_a_map: false }
    }
}

impl RouteFile {
    /// Reads a file, or the start of one.
    pub fn from_bytes(bytes: Vec<u8>) -> io::Result<Self> {
        let has_walls = bytes.contains(&b'#');
        let source = Source::from_bytes(bytes);
        match has_walls.then(|| Collection::new("", Ok(source.clone()))) {
            Some(Ok(file)) if !file.survey.opens_with_map => {
                Ok(Self { routes: Routes::Stored(file, OnceLock::new()), ends_at_a_map: false })
            }
            _ => Self::from_text(Text::new(&source, decode::encoding(&source)?)),
        }
    }

    fn from_text(mut text: Text) -> io::Result<Self> {
        // The text above any heading, and then that below each.
        let mut routes = vec![String::new()];
        let (mut buffer, mut has_words, mut ends_at_a_map) = (String::new(), false, false);
        // Some detail files have the first map above the route. These of its rows are still to come.
        let mut first_map: Option<usize> = None;
        while !ends_at_a_map && text.next_line(&mut buffer, usize::MAX)?.is_some() {
            let (line, last) = (buffer.trim(), routes.len() - 1);
            match (map_rows(line), &mut first_map) {
                _ if line.is_empty() => {}
                (Some(rows), None) if routes[last].is_empty() => first_map = Some(rows),
                (None, Some(rows @ 1..)) if is_map_row(line) || line.contains('#') => *rows -= 1,
                (Some(_), _) => ends_at_a_map = true,
                (_, Some(_)) if is_map_row(line) && line.contains(|it| it != 'R') => {
                    ends_at_a_map = true
                }
                _ if line.starts_with([';', '#']) || line.starts_with("```") => {}
                _ => match classify(line) {
                    Line::Heading(moves) => routes.push(moves.to_owned()),
                    Line::Note => has_words = true,
                    Line::Moves => {
                        first_map = first_map.and(Some(0));
                        routes[last].extend([line, " "]);
                    }
                },
            }
        }
        // A title may stand above the heading.
        if routes.len() > 1 && !stored::spells_moves(&routes[0]) {
            routes[0].clear();
        }
        if routes.len() > 1 || has_words {
            routes.retain(|route| !route.is_empty());
        }
        Ok(Self { routes: Routes::Bare(routes), ends_at_a_map })
    }

    /// Whether a detail file's maps follow the route, so that the rest of it need not be read.
    pub fn ends_at_a_map(&self) -> bool {
        self.ends_at_a_map
    }

    /// An upper estimate, in bytes, of the memory that reading its levels takes.
    pub fn memory(&self) -> u64 {
        match &self.routes {
            Routes::Bare(_) => 0,
            Routes::Stored(file, _) => file.memory() + 2 * file.memory_at_rest(),
        }
    }

    /// The moves of its longest route. Text that is no route has none.
    pub fn most_moves(&self) -> usize {
        let moves = |text: &str| Route::count_moves(text).unwrap_or(0);
        let most = match &self.routes {
            Routes::Bare(routes) => routes.iter().map(|text| moves(text)).max(),
            Routes::Stored(file, _) => file.entries().flat_map(forward).map(|it| moves(&it)).max(),
        };
        most.unwrap_or(0)
    }

    /// Whether its routes come with their levels, so that it can serve many.
    pub fn has_levels(&self) -> bool {
        matches!(self.routes, Routes::Stored(..))
    }

    /// The routes that it stores with this level's board.
    pub fn stored_for(&self, level: &Level) -> &[String] {
        let Routes::Stored(file, by_board) = &self.routes else { return &[] };
        let list = || {
            let mut by_board = HashMap::<_, Vec<_>>::new();
            for entry in file.entries().filter(|entry| !entry.routes.is_empty()) {
                let Ok(level) = &entry.level else { continue };
                by_board.entry(board(level)).or_default().extend(forward(entry));
            }
            by_board
        };
        by_board.get_or_init(list).get(&board(level)).map_or(&[], Vec::as_slice)
    }

    /// Of its routes for this level, the solution with the fewest moves, or else the first. A file of
    /// one level is taken to be meant for any.
    pub fn route_for(&self, level: &Level) -> Result<String, &'static str> {
        let routes = match &self.routes {
            Routes::Bare(routes) => routes,
            Routes::Stored(file, _) if file.level_count() > 1 => self.stored_for(level),
            Routes::Stored(file, _) => &Vec::from_iter(file.entries().flat_map(forward)),
        };
        let cost = |text: &&String| {
            let solution = verify(level, text).ok().filter(|verdict| verdict.is_solved());
            solution.map_or((usize::MAX, 0), |it| (it.route.moves(), it.route.pushes()))
        };
        let best = if routes.len() > 1 { routes.iter().min_by_key(cost) } else { routes.first() };
        best.cloned().ok_or(match self.routes {
            Routes::Bare(_) => "it holds no moves",
            Routes::Stored(..) => "it holds no route for this level's board",
        })
    }
}

/// The moves of a level's routes, but for reverse-mode games.
fn forward(entry: Entry) -> impl Iterator<Item = String> {
    entry.routes.into_iter().filter(|route| !route.is_reverse()).map(|route| route.moves)
}

/// Two boards with one hash do no harm, since each route is replayed.
fn board(level: &Level) -> u64 {
    let board = (level.tiles(), level.boxes(), level.player());
    BuildHasherDefault::<DefaultHasher>::new().hash_one(board)
}

enum Line<'a> {
    /// It begins a route, and has these of its moves.
    Heading(&'a str),
    /// Such as `Solver: YASS`.
    Note,
    Moves,
}

fn classify(line: &str) -> Line<'_> {
    if let Some((_, moves)) = stored::inline_route(line, None) {
        return Line::Heading(moves);
    }
    match line.split_once([':', '=']) {
        _ if stored::is_route_title(line) => Line::Heading(""),
        Some((key, moves)) if KEYS.iter().any(|it| key.trim().eq_ignore_ascii_case(it)) => {
            Line::Heading(moves)
        }
        Some((key, _))
            if key.contains(char::is_alphabetic)
                && !stored::spells_moves(key)
                && !stored::spells_moves(line) =>
        {
            Line::Note
        }
        _ => Line::Moves,
    }
}

/// The number of rows, if the line is a course map's first.
fn map_rows(line: &str) -> Option<usize> {
    let (columns, rows) = line.split_once(' ')?;
    columns.parse::<usize>().and(rows.trim().parse()).ok()
}

fn is_map_row(line: &str) -> bool {
    line.chars().all(|square| "#.SBTR".contains(square))
}
