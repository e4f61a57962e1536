//! Playing on the full screen.

use std::collections::BTreeMap;
use std::{io, mem};

use crossterm::event::KeyCode;
use sokolean::{Collection, Direction, Entry, Game, Level};

use super::attempt::Attempt;
use super::common;
use super::screen::{Input, Screen, TICK};
use super::view::{Message, Scene, View};
use crate::cli::system::{Failure, terminal};

const KEYS: [(&str, &str); 11] = [
    ("q", "quit"),
    ("?", "keys"),
    ("arrows/ijkl", "move"),
    ("click", "walk"),
    ("u", "undo"),
    ("y", "redo"),
    ("r", "restart"),
    ("h", "hint"),
    ("n", "next"),
    ("p", "previous"),
    ("g", "go to"),
];
/// The last keys are for collections only.
const COLLECTION_KEYS: usize = 3;

const HELP: &str = "\
Keys. Press any to go back.
arrows, i j k l  Move
click            Walk there, or push a box beside you
u, Backspace     Undo one move
y                Redo
r                Restart
h                Ask for a hint; again, follow it
n, p             Next and previous level
g                Go to a level by its number
q, Esc           Quit, and print the route so far";

/// What the next key means.
enum Mode {
    Playing,
    Help,
    /// The digits of a level's position, as typed so far.
    GoingTo(String),
}

/// A level of the file, and how far the user has come in it.
struct Page {
    position: usize,
    heading: String,
    level: Level,
    attempt: Attempt,
}

impl Page {
    fn new(collection: &Collection, entry: Entry, game: Game) -> Option<Self> {
        let (position, heading) = (entry.position, common::heading(collection, &entry));
        Some(Self { position, heading, level: entry.level.ok()?, attempt: Attempt::new(game) })
    }
}

struct Session<'a> {
    collection: &'a Collection,
    page: Page,
    /// The other levels on which a move was made, by position.
    begun: BTreeMap<usize, Page>,
    view: View,
    mode: Mode,
}

/// Plays until the user quits, and then prints the route of each level that was begun.
pub fn play(collection: &Collection, entry: Entry, game: Game) -> Result<(), Failure> {
    let Some(page) = Page::new(collection, entry, game) else { return Ok(()) };
    let (begun, view) = (BTreeMap::new(), View::default());
    let mut session = Session { collection, page, begun, view, mode: Mode::Playing };
    let ended = Screen::open().and_then(|mut screen| session.run(&mut screen));

    // Even if the terminal failed, the moves are not lost.
    let Session { page, begun, .. } = session;
    for Page { position, level, attempt, .. } in begun.values() {
        let route = common::route_text(level, attempt.game());
        terminal::note(format_args!("Level {position}: --level {position} --route {route}"));
    }
    let game = page.attempt.game();
    if game.is_solved() {
        terminal::note(format_args!("{}: {}", page.heading, common::solved_text(game)));
    } else if !game.steps().is_empty() {
        let position = page.position;
        terminal::note(format_args!(
            "To carry on, give --level {position} --route and this route:"
        ));
    }
    common::print_route(&page.level, game)?;
    ended.map_err(Failure::stdout)
}

impl Session<'_> {
    fn run(&mut self, screen: &mut Screen) -> io::Result<()> {
        loop {
            self.page.attempt.poll();
            let lines = self.draw(screen.size());
            screen.show(lines)?;
            match screen.read(TICK)? {
                Input::Key(key) => match mem::replace(&mut self.mode, Mode::Playing) {
                    Mode::Playing => self.press(key),
                    Mode::Help => {}
                    Mode::GoingTo(digits) => self.type_position(digits, key),
                },
                Input::Click(_) if !matches!(self.mode, Mode::Playing) => self.mode = Mode::Playing,
                Input::Escape if !matches!(self.mode, Mode::Playing) => self.mode = Mode::Playing,
                Input::Click(cell) => {
                    if let Some(square) = self.view.square_at(cell) {
                        self.page.attempt.click(square);
                    }
                }
                Input::Idle => {}
                Input::Escape | Input::Quit => return Ok(()),
            }
        }
    }

    fn draw(&mut self, size: [usize; 2]) -> Vec<String> {
        let (attempt, count) = (&self.page.attempt, self.collection.level_count());
        let message = match &self.mode {
            Mode::Playing => attempt.message(),
            Mode::Help => {
                let lines = HELP.lines().chain(std::iter::repeat("")).take(size[1]);
                return lines.map(|line| format!(" {line}")).collect();
            }
            Mode::GoingTo(digits) => {
                Message::Note(format!("Go to level (1 to {count}, then Enter): {digits}_"))
            }
        };
        let unused = if count == 1 { COLLECTION_KEYS } else { 0 };
        let scene = Scene {
            game: attempt.game(),
            title: &self.page.heading,
            counts: format!("Moves {}  Pushes {}", attempt.game().steps().len(), attempt.pushes()),
            message,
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
            KeyCode::Char('h') => attempt.hint(),
            KeyCode::Char('?') | KeyCode::F(1) => self.mode = Mode::Help,
            KeyCode::Char('g') => self.mode = Mode::GoingTo(String::new()),
            KeyCode::Char('n') | KeyCode::PageDown => {
                self.turn(self.page.position + 1..=self.collection.level_count(), "last");
            }
            KeyCode::Char('p') | KeyCode::PageUp => {
                self.turn((1..self.page.position).rev(), "first")
            }
            KeyCode::Char(letter) => {
                if let Some(direction) = common::direction_of(letter) {
                    attempt.step(direction);
                }
            }
            _ => {}
        }
    }

    /// Any key that is no part of a number ends the question.
    fn type_position(&mut self, mut digits: String, key: KeyCode) {
        match key {
            KeyCode::Char(digit @ '0'..='9') => digits.extend((digits.len() < 9).then_some(digit)),
            KeyCode::Backspace => _ = digits.pop(),
            KeyCode::Enter => return digits.parse().into_iter().for_each(|at| self.go_to(at)),
            _ => return,
        }
        self.mode = Mode::GoingTo(digits);
    }

    fn go_to(&mut self, position: usize) {
        if !(1..=self.collection.level_count()).contains(&position) {
            self.page.attempt.say(&format!("There is no level {position}."));
        } else if position != self.page.position && !self.show(position) {
            self.page.attempt.say(&format!("Level {position} is faulty."));
        }
    }

    /// Turns to another level. Returns whether it can be played.
    fn show(&mut self, position: usize) -> bool {
        let Some(page) = self.begun.remove(&position).or_else(|| self.open(position)) else {
            return false;
        };
        let mut left = mem::replace(&mut self.page, page);
        left.attempt.rest();
        if !left.attempt.game().steps().is_empty() {
            self.begun.insert(left.position, left);
        }
        true
    }

    /// Turns to the first of `positions` that can be played.
    fn turn(&mut self, positions: impl Iterator<Item = usize>, end: &str) {
        let mut faulty = 0;
        for position in positions {
            if !self.show(position) {
                faulty += 1;
                continue;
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
        let game = common::start(self.collection, &entry).ok()?;
        Page::new(self.collection, entry, game)
    }
}
