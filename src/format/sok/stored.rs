//! Finding the routes among the lines below a board.

use super::gap::{Gap, title_in};
use crate::format::entry::StoredRoute;
use crate::format::line::{self, is_direction, is_move_symbol, is_moves};
use crate::level::prefix;
use crate::route::{Route, notation};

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
    let foreign = line.chars().filter(|&symbol| !is_move_symbol(symbol) && symbol != ',').count();
    let directions = line.chars().filter(|&symbol| is_direction(symbol)).count();
    directions >= 3 * foreign.max(1) && !line.contains(':')
}

/// Whether the text is a route of some moves, in any notation.
pub fn spells_moves(text: &str) -> bool {
    Route::count_moves(text).is_ok_and(|moves| moves > 0)
}

/// After a route's title, more makes a route: words, arrows, and `*` for the one with no moves.
fn is_announced_route(text: &str) -> bool {
    let words = || text.split(|it: char| !it.is_alphabetic()).filter(|word| !word.is_empty());
    let is_mostly_moves = || {
        let moves = words().filter(|word| spells_moves(word)).count();
        moves > 1 && 3 * moves >= 2 * words().count() && !text.contains(':')
    };
    text == "*"
        || is_moves(text)
        || is_mistyped_moves(text)
        || spells_moves(text)
        || is_mostly_moves()
}

/// The title and the first moves of `Solution: rrDD`, `Solution (Moves: 4): rrDD` or
/// `Solution 4/2 rrDD`. `next` is the line below.
pub fn inline_route<'a>(line: &'a str, next: Option<&str>) -> Option<(&'a str, &'a str)> {
    let line = line::uncommented(line);
    let after_title = line.split_once(':').filter(|&(title, moves)| {
        let is_title = is_route_title(title) || title.trim().eq_ignore_ascii_case("moves");
        is_title && is_announced_route(moves)
    });
    let after_counts = || {
        let after_sign = line.rsplit_once([':', '=']).filter(|&(_, moves)| spells_moves(moves));
        after_sign.or_else(|| after_space(line, next))
    };
    let (title, moves) = after_title.or_else(|| is_route_title(line).then(after_counts)?)?;
    Some((title.trim(), moves.trim()))
}

/// Parts a title from its moves at a space. No move may stay in the title: the rest would pass for the route.
fn after_space<'a>(line: &'a str, next: Option<&str>) -> Option<(&'a str, &'a str)> {
    const LONGEST_TITLE: usize = 200;
    let splits =
        prefix(line, LONGEST_TITLE).match_indices([' ', '\t']).map(|(at, _)| line.split_at(at));
    let has_no_move = |(title, _): &(&str, &str)| {
        title.ends_with(')') || !title.rsplit([' ', '\t']).next().is_some_and(spells_moves)
    };
    splits.take_while(has_no_move).find(|&(title, moves)| {
        let moves = moves.trim();
        let is_closed =
            title.ends_with(|it: char| it.is_ascii_digit() || it == ')') || !title.contains(' ');
        // After other words only LURD counts, and not as a name or the end of a list.
        let follows_words = moves.chars().all(is_direction)
            && !title.contains([':', ','])
            && !title.ends_with(" by");
        // A short word may be a name, if the moves come below it.
        let is_no_name = moves.len() > 8 || next.is_none_or(|next| !is_moves(next.trim()));
        let has_count = moves.starts_with(|it: char| it.is_ascii_digit() || it == '(');
        (is_closed && !has_count && spells_moves(moves) || follows_words) && is_no_name
    })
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
        // Other programs read only LURD, so that is what a writer must be given.
        if !route.moves.chars().all(is_move_symbol) && spells_moves(&route.moves) {
            route.moves = notation::compact(&route.moves).unwrap_or(route.moves);
        }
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
    let (mut all_full, is_in_words) = (true, !is_moves(moves));
    for index in first + 1..end {
        let line = gap.line(index).trim();
        let continues = if gap.is_apart(index) {
            // A route that was wrapped, and has not had its short last line, goes on past a blank.
            let is_wrapped = index - first > 1 || (line.len() == width && width >= 60);
            all_full && is_wrapped && is_moves(line) && line.len() <= width
        } else {
            let ends_group = line.chars().all(is_move_symbol) && line.contains(')');
            is_moves(line)
                || is_mistyped_moves(line)
                || ends_group
                || is_in_words && is_announced_route(line)
        };
        if !continues {
            return index;
        }
        all_full &= gap.line(index).len() == width;
        moves.push_str(line);
    }
    end
}
