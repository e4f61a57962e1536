//! Finding the routes among the lines below a board.

use super::gap::{Gap, title_in};
use crate::format::entry::StoredRoute;
use crate::format::line::{self, is_direction, is_move_symbol, is_moves};
use crate::level::prefix;
use crate::route::runs;

/// Whether a line announces a route: `Solution`, `Best Solution 230/97`, `SaveGame 30/13`.
pub fn is_route_title(line: &str) -> bool {
    let title = prefix(line::uncommented(line), 32).to_ascii_lowercase();
    let title = title.strip_prefix("best ").unwrap_or(&title);
    ["solution", "route", "savegame", "saved game", "snapshot"].iter().any(|word| {
        title.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
    })
}

/// Whether a route could begin with this line. `L1` is a name: its count repeats nothing.
pub fn starts_route(line: &str) -> bool {
    is_moves(line) && (line.len() > 8 || !line.ends_with(|symbol: char| symbol.is_ascii_digit()))
}

/// Whether the line is moves with a typo in them. It is kept, so that the typo gets reported.
fn is_mistyped_moves(line: &str) -> bool {
    let line = line.trim();
    let foreign = line.chars().filter(|&symbol| !is_move_symbol(symbol)).count();
    let directions = line.chars().filter(|&symbol| is_direction(symbol)).count();
    directions >= 3 * foreign.max(1) && !line.contains(':')
}

/// Below a route's title, less makes a route: `*` is the one with no moves.
fn is_announced_route(line: &str) -> bool {
    line == "*" || is_moves(line) || is_mistyped_moves(line)
}

/// The title and the first moves of `Solution: rrDD`, `Solution (Moves: 4): rrDD` or
/// `Solution 4/2 rrDD`. `next` is the line below.
fn inline_route<'a>(line: &'a str, next: Option<&str>) -> Option<(&'a str, &'a str)> {
    let line = line::uncommented(line);
    let after_title = line.split_once(':').filter(|&(title, moves)| {
        let is_title = is_route_title(title) || title.trim().eq_ignore_ascii_case("moves");
        is_title && (is_moves(moves) || is_mistyped_moves(moves))
    });
    let after_counts = || {
        let is_whole = |moves| is_moves(moves) && runs::measure(moves, usize::MAX).is_ok();
        // A short last word may be a name, if the moves come below it.
        let is_no_name = |word: &str| word.len() > 8 || next.is_none_or(|it| !is_moves(it.trim()));
        let last_word = line.rsplit_once([' ', '\t']).filter(|&(title, word)| {
            word.chars().all(is_direction) && !title.ends_with(" by") && is_no_name(word)
        });
        line.rsplit_once([':', '=']).filter(|&(_, moves)| is_whole(moves)).or(last_word)
    };
    let (title, moves) = after_title.or_else(|| is_route_title(line).then(after_counts)?)?;
    Some((title.trim(), moves.trim()))
}

/// The routes in the first `end` lines, and how many lines come before the first of them.
pub fn routes(gap: &Gap, end: usize) -> (Vec<StoredRoute>, usize) {
    let mut routes: Vec<StoredRoute> = Vec::new();
    let mut first_route = end;
    // The lines from `unclaimed` on belong to no route yet.
    let (mut unclaimed, mut index) = (0, 0);
    while index < end {
        let line = gap.line(index).trim();
        let before = (index > unclaimed).then(|| gap.line(index - 1));
        let announced = before.is_some_and(is_route_title);
        let next = (index + 1 < end).then(|| gap.line(index + 1));
        let (start, title, moves) = if let Some((title, moves)) = inline_route(line, next) {
            (index, Some(title), moves)
        } else if starts_route(line) || (announced && is_announced_route(line)) {
            let stands_alone =
                |_: &&str| announced || index - 1 == unclaimed || gap.is_apart(index - 1);
            let title = before.filter(stands_alone).and_then(|before| {
                if announced {
                    Some(line::uncommented(before).trim_end_matches(':'))
                } else {
                    title_in(before)
                }
            });
            (index - usize::from(title.is_some()), title, line)
        } else {
            index += 1;
            continue;
        };
        match routes.last_mut() {
            Some(route) => (unclaimed..start).for_each(|note| gap.add_note(note, &mut route.notes)),
            None => first_route = start,
        }
        let mut route = StoredRoute::new(title, moves);
        route.line = Some(gap.number(index));
        index = read_on(gap, index, end, &mut route.moves);
        route.lines = gap.number(start)..gap.number(index - 1) + 1;
        routes.push(route);
        unclaimed = index;
    }
    if let Some(route) = routes.last_mut() {
        (unclaimed..end).for_each(|note| gap.add_note(note, &mut route.notes));
    }
    (routes, first_route)
}

/// Adds the lines that continue the route begun on line `first`. Returns the line after them.
fn read_on(gap: &Gap, first: usize, end: usize, moves: &mut String) -> usize {
    let width = gap.line(first).len();
    let mut all_full = true;
    for index in first + 1..end {
        let line = gap.line(index).trim();
        let continues = if gap.is_apart(index) {
            // A route that was wrapped, and has not had its short last line, goes on past a blank.
            let is_wrapped = index - first > 1 || (line.len() == width && width >= 60);
            all_full && is_wrapped && is_moves(line) && line.len() <= width
        } else {
            let ends_group = line.chars().all(is_move_symbol) && line.contains(')');
            is_moves(line) || is_mistyped_moves(line) || ends_group
        };
        if !continues {
            return index;
        }
        all_full &= gap.line(index).len() == width;
        moves.push_str(line);
    }
    end
}
