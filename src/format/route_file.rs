//! Finding the route in a file: moves alone or under a heading, a detail file, or levels with routes.

use std::io;

use super::collection::Collection;
use super::decode::{self, Text};
use super::sok::stored;
use super::source::Source;
use crate::level::{Grid, Level, Position, Tile};
use crate::route::{Route, verify};

/// What programs and people call a route, besides the titles that SOK has.
const KEYS: [&str; 6] = ["actions", "answer", "lurd", "output", "path", "plan"];

/// The routes that a user gives for one level.
pub struct RouteFile {
    routes: Routes,
    ends_at_a_map: bool,
}

enum Routes {
    /// The text of each route. There is none if the file has words, and no moves.
    Bare(Vec<String>),
    Stored(Collection),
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
                Ok(Self { routes: Routes::Stored(file), ends_at_a_map: false })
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
            Routes::Stored(file) => file.memory(),
        }
    }

    /// The moves of its longest route. Text that is no route has none.
    pub fn most_moves(&self) -> usize {
        self.texts(None).flat_map(|text| Route::count_moves(&text)).max().unwrap_or(0)
    }

    /// Of its routes for this level, the solution with the fewest moves, or else the first.
    pub fn route_for(&self, level: &Level) -> Result<String, &'static str> {
        if let Routes::Bare(routes) = &self.routes
            && let [only] = &routes[..]
        {
            return Ok(only.clone());
        }
        let cost = |text: &String| {
            let solution = verify(level, text).ok().filter(|verdict| verdict.is_solved());
            solution.map_or((usize::MAX, 0), |it| (it.route.moves(), it.route.pushes()))
        };
        self.texts(Some(level)).min_by_key(cost).ok_or(match self.routes {
            Routes::Bare(_) => "it holds no moves",
            Routes::Stored(_) => "it holds no route for this level's board",
        })
    }

    /// The routes for a level, or all. A file of one level is taken to be meant for any.
    fn texts<'a>(&'a self, level: Option<&'a Level>) -> Box<dyn Iterator<Item = String> + 'a> {
        let file = match &self.routes {
            Routes::Bare(routes) => return Box::new(routes.iter().cloned()),
            Routes::Stored(file) => file,
        };
        let wanted = level.filter(|_| file.level_count() > 1).map(board);
        let entries = file.entries().filter(move |entry| {
            wanted.is_none_or(|wanted| entry.level.as_ref().is_ok_and(|it| board(it) == wanted))
        });
        let routes = entries.flat_map(|entry| entry.routes).filter(|route| !route.is_reverse());
        Box::new(routes.map(|route| route.moves))
    }
}

fn board(level: &Level) -> (&Grid<Tile>, &[Position], Option<Position>) {
    (level.tiles(), level.boxes(), level.player())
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
