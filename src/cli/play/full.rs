//! Playing on the full screen.

use std::collections::BTreeMap;
use std::{io, mem};

use crossterm::event::KeyCode;
use sokolean::{Collection, Direction, Entry, Game, Level};

use super::attempt::Attempt;
use super::screen::{Input, Screen, TICK};
use super::view::{Scene, View};
use crate::cli::failure::Failure;
use crate::cli::terminal;

const KEYS: [(&str, &str); 9] = [
    ("q", "quit"),
    ("arrows/ijkl", "move"),
    ("click", "walk"),
    ("u", "undo"),
    ("y", "redo"),
    ("r", "restart"),
    ("h", "hint"),
    ("n", "next"),
    ("p", "previous"),
];
/// The last keys are for collections only.
const COLLECTION_KEYS: usize = 2;

/// A level of the file, and how far the user has come in it.
struct Page {
    position: usize,
    heading: String,
    level: Level,
    attempt: Attempt,
}

impl Page {
    fn new(collection: &Collection, entry: Entry, game: Game) -> Option<Self> {
        let (position, heading) = (entry.position, super::heading(collection, &entry));
        Some(Self { position, heading, level: entry.level.ok()?, attempt: Attempt::new(game) })
    }
}

struct Session<'a> {
    collection: &'a Collection,
    page: Page,
    /// The other levels on which a move was made, by position.
    begun: BTreeMap<usize, Page>,
    view: View,
}

/// Plays until the user quits, and then prints the route of each level that was begun.
pub fn play(collection: &Collection, entry: Entry, game: Game) -> Result<(), Failure> {
    let Some(page) = Page::new(collection, entry, game) else { return Ok(()) };
    let mut session = Session { collection, page, begun: BTreeMap::new(), view: View::default() };
    let ended = Screen::open().and_then(|mut screen| session.run(&mut screen));

    // Even if the terminal failed, the moves are not lost.
    let Session { page, begun, .. } = session;
    for Page { position, level, attempt, .. } in begun.values() {
        let route = super::route_text(level, attempt.game());
        terminal::note(format_args!("Level {position}: --level {position} --route {route}"));
    }
    let game = page.attempt.game();
    if game.is_solved() {
        terminal::note(format_args!("{}: {}", page.heading, super::solved_text(game)));
    } else if !game.steps().is_empty() {
        let position = page.position;
        terminal::note(format_args!(
            "To carry on, give --level {position} --route and this route:"
        ));
    }
    super::print_route(&page.level, game)?;
    ended.map_err(Failure::stdout)
}

impl Session<'_> {
    fn run(&mut self, screen: &mut Screen) -> io::Result<()> {
        loop {
            self.page.attempt.poll();
            let lines = self.draw(screen.size());
            screen.show(lines)?;
            match screen.read(TICK)? {
                Input::Key(key) => self.press(key),
                Input::Click(cell) => {
                    if let Some(square) = self.view.square_at(cell) {
                        self.page.attempt.click(square);
                    }
                }
                Input::Idle => {}
                Input::Quit => return Ok(()),
            }
        }
    }

    fn draw(&mut self, size: [usize; 2]) -> Vec<String> {
        let attempt = &self.page.attempt;
        let unused = if self.collection.level_count() == 1 { COLLECTION_KEYS } else { 0 };
        let scene = Scene {
            game: attempt.game(),
            title: &self.page.heading,
            counts: format!("Moves {}  Pushes {}", attempt.game().steps().len(), attempt.pushes()),
            message: attempt.message(),
            keys: &KEYS[..KEYS.len() - unused],
            stuck: attempt.stuck(),
            trail: &attempt.trail(),
        };
        self.view.draw(&scene, size)
    }

    fn press(&mut self, key: KeyCode) {
        let attempt = &mut self.page.attempt;
        match key {
            KeyCode::Up => attempt.step(Direction::Up),
            KeyCode::Down => attempt.step(Direction::Down),
            KeyCode::Left => attempt.step(Direction::Left),
            KeyCode::Right => attempt.step(Direction::Right),
            KeyCode::Char('u' | 'z') | KeyCode::Backspace => attempt.undo(1),
            KeyCode::Char('y') => attempt.redo(),
            KeyCode::Char('r') | KeyCode::Home => attempt.undo(usize::MAX),
            KeyCode::Char('h' | '?') => attempt.hint(),
            KeyCode::Char('n') | KeyCode::PageDown => {
                self.turn(self.page.position + 1..=self.collection.level_count(), "last");
            }
            KeyCode::Char('p') | KeyCode::PageUp => {
                self.turn((1..self.page.position).rev(), "first")
            }
            KeyCode::Char(letter) => {
                if let Some(direction) = super::direction_of(letter) {
                    attempt.step(direction);
                }
            }
            _ => {}
        }
    }

    /// Turns to the first of `positions` that can be played.
    fn turn(&mut self, positions: impl Iterator<Item = usize>, end: &str) {
        let mut faulty = 0;
        for position in positions {
            let Some(page) = self.begun.remove(&position).or_else(|| self.open(position)) else {
                faulty += 1;
                continue;
            };
            let mut left = mem::replace(&mut self.page, page);
            left.attempt.rest();
            if !left.attempt.game().steps().is_empty() {
                self.begun.insert(left.position, left);
            }
            if faulty > 0 {
                let levels = if faulty == 1 { "level" } else { "levels" };
                self.page.attempt.say(&format!("Skipped {faulty} faulty {levels}."));
            }
            return;
        }
        let which = if faulty > 0 { " that can be played" } else { "" };
        self.page.attempt.say(&format!("This is the {end} level{which}."));
    }

    fn open(&self, position: usize) -> Option<Page> {
        let entry = self.collection.get(position)?;
        let game = super::start(self.collection, &entry).ok()?;
        Page::new(self.collection, entry, game)
    }
}
