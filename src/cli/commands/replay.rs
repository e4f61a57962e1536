//! `sokolean replay`.

use std::io;
use std::time::{Duration, Instant};

use crossterm::event::KeyCode;
use sokolean::{Game, Route, Step};

use super::play::screen::{self, Input, Screen, TICK};
use super::play::view::{Message, Scene, View};
use super::play::{self};
use crate::cli::args::{OneLevelArgs, RouteArgs, input};
use crate::cli::run::{FindArgs, find};
use crate::cli::system::{Budget, Exit, Failure, signals};

const EXAMPLES: &str = "\
Keys:
  space       pause or play         left, right   step back and forward
  up, down    faster and slower     home, end     jump to the start and the end
  q           quit

Examples:
  sokolean replay map.in                         Solve the level, then watch
  sokolean replay solved.sok --level 3           Watch the route stored in the file
  sokolean replay map.in --route-file map.txt";

const KEYS: [(&str, &str); 5] = [
    ("q", "quit"),
    ("space", "pause"),
    ("left/right", "step"),
    ("up/down", "speed"),
    ("home/end", "jump"),
];
/// In moves a second.
const SPEEDS: [u32; 9] = [1, 2, 4, 8, 16, 32, 64, 256, 1024];
const USUAL_SPEED: usize = 3;
/// How long a proof is waited for.
const PATIENCE: Duration = Duration::from_secs(10);
/// The shortest time for which a frame is shown.
const FRAME: Duration = Duration::from_millis(16);

/// Watch a route in the terminal
///
/// Without a route option it shows the file's shortest solution, or else solves the level first, and
/// settles for the best route after 10 s. Without a terminal it prints the board at the start and
/// after each move.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    input: OneLevelArgs,
    #[command(flatten)]
    route: RouteArgs,
    #[command(flatten)]
    search: FindArgs,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    args.route.refuse_shared_stdin(args.input.file.path())?;
    let (collection, budget) = args.input.file.open(Budget::of_machine())?;
    let entry = input::one_entry(&collection, args.input.level)?;
    let level = entry.level.as_ref().map_err(Clone::clone)?;
    let route = match args.route.route(level, budget)? {
        Some(route) => route,
        None => {
            let outcome = args.search.find(collection.name(), &entry, budget, Some(PATIENCE));
            find::explain(collection.name(), &outcome);
            let Some(route) = outcome.record.route.filter(|_| !signals::received()) else {
                return Ok(outcome.exit);
            };
            Route::parse(level, &route).map_err(Failure::bad_input)?
        }
    };

    let game = play::common::start(&collection, &entry)?;
    let mut replay = Replay { game, steps: route.steps(), pushes: 0 };
    if screen::is_available() {
        let heading = play::common::heading(&collection, &entry);
        Screen::open().and_then(|mut screen| replay.watch(&mut screen, &heading, route.pushes()))
    } else {
        (0..=route.moves()).try_for_each(|moves| {
            replay.seek(moves);
            play::lines::print_board(&replay.game)
        })
    }
    .map_err(Failure::stdout)?;

    replay.seek(route.moves());
    if !replay.game.is_solved() {
        return Err(Failure::new(Exit::Unsolved, "the route does not solve the level"));
    }
    Ok(Exit::Done)
}

struct Replay<'a> {
    game: Game,
    steps: &'a [Step],
    pushes: usize,
}

impl Replay<'_> {
    fn moves(&self) -> usize {
        self.game.steps().len()
    }

    fn seek(&mut self, moves: usize) {
        while self.moves() > moves {
            self.pushes -= usize::from(self.game.undo().is_some_and(|step| step.push));
        }
        for step in &self.steps[self.moves()..moves.min(self.steps.len())] {
            self.pushes += usize::from(self.game.step(step.direction).is_ok_and(|it| it.push));
        }
    }

    fn watch(&mut self, screen: &mut Screen, title: &str, all_pushes: usize) -> io::Result<()> {
        let (mut view, end) = (View::default(), self.steps.len());
        let (mut playing, mut speed) = (true, USUAL_SPEED);
        // When the next move is to be made. The start is shown for a moment.
        let mut due = Instant::now() + 5 * TICK;
        loop {
            let rate = SPEEDS[speed];
            let interval = Duration::from_secs(1) / rate;
            let now = Instant::now();
            // After a suspension it goes on from where it was.
            if now > due + 5 * TICK {
                due = now;
            }
            while playing && due <= now {
                self.seek(self.moves() + 1);
                due += interval;
            }
            playing &= self.moves() < end;

            let message = match (self.moves() == end, self.game.is_solved()) {
                (true, true) => Message::Success("Solved!".into()),
                (true, false) => Message::Warning("The route ends here, unsolved.".into()),
                _ if playing => Message::Note(format!("Playing at {rate} moves/s")),
                _ => Message::Note(format!("Paused at {rate} moves/s")),
            };
            let counts =
                format!("Moves {}/{end}  Pushes {}/{all_pushes}", self.moves(), self.pushes);
            let game = &self.game;
            let scene =
                Scene { game, title, counts, message, keys: &KEYS, stuck: None, trail: &[] };
            screen.show(view.draw(&scene, screen.size()))?;

            let key = match screen.read(if playing { (due - now).max(FRAME) } else { TICK })? {
                Input::Key(key) => key,
                Input::Escape | Input::Quit => return Ok(()),
                Input::Click(_) | Input::Idle => continue,
            };
            let (target, plays) = match key {
                KeyCode::Char(' ' | 'p') if self.moves() == end => (0, true),
                KeyCode::Char(' ' | 'p') => (self.moves(), !playing),
                KeyCode::Left | KeyCode::Char('j' | ',') => (self.moves().saturating_sub(1), false),
                KeyCode::Right | KeyCode::Char('l' | '.') => (self.moves() + 1, false),
                KeyCode::Home | KeyCode::Char('r') => (0, false),
                KeyCode::End => (end, false),
                KeyCode::Up | KeyCode::Char('i' | '+' | '=') => {
                    speed = (speed + 1).min(SPEEDS.len() - 1);
                    (self.moves(), playing)
                }
                KeyCode::Down | KeyCode::Char('k' | '-') => {
                    speed = speed.saturating_sub(1);
                    (self.moves(), playing)
                }
                _ => continue,
            };
            self.seek(target);
            (playing, due) = (plays, Instant::now() + Duration::from_secs(1) / SPEEDS[speed]);
        }
    }
}
