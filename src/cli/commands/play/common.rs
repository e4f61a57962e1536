//! What the full screen, line mode and `replay` share.

use std::io::{self, Write};

use sokolean::{Collection, Direction, Entry, Game, Level, Route};

use crate::cli::system::{Failure, terminal, units};

/// The entry's level at its start.
pub fn start(collection: &Collection, entry: &Entry) -> Result<Game, Failure> {
    Game::new(entry.level.as_ref().map_err(Clone::clone)?).map_err(|error| {
        Failure::bad_input(format!("{}: level {}: {error}", collection.name(), entry.position))
    })
}

/// What the top of the screen calls a level.
pub fn heading(collection: &Collection, entry: &Entry) -> String {
    let title = terminal::safe(entry.title.as_deref().unwrap_or(collection.name()));
    match collection.level_count() {
        1 => title.into_owned(),
        count => format!("Level {} of {count}: {title}", entry.position),
    }
}

pub fn direction_of(letter: char) -> Option<Direction> {
    "ikjl".find(letter).map(|index| Direction::ALL[index])
}

pub fn solved_text(game: &Game) -> String {
    let (moves, pushes) = (game.steps().len(), game.steps().iter().filter(|it| it.push).count());
    format!("Solved in {}!", units::moves_and_pushes(moves, pushes))
}

/// The moves so far, in the notation that `solve` would use.
pub fn route_text(level: &Level, game: &Game) -> String {
    let route: Route = game.steps().iter().copied().collect();
    if level.is_course_map() { route.to_capitals() } else { route.to_string() }
}

pub fn print_route(level: &Level, game: &Game) -> Result<(), Failure> {
    writeln!(io::stdout(), "{}", route_text(level, game)).map_err(Failure::stdout)
}
