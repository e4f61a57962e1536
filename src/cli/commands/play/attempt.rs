//! One level being played by hand: its moves, those taken back, and the hint.

use sokolean::{Direction, Game, MoveError, Position, Step};

use super::common;
use super::hint::{Hint, HintSearch};
use super::view::Message;

pub struct Attempt {
    game: Game,
    pushes: usize,
    /// Moves taken back, the next to redo last.
    undone: Vec<Direction>,
    stuck: Option<Position>,
    search: Option<HintSearch>,
    /// The rest of the hinted route, its next step last.
    plan: Vec<Step>,
    plan_is_shortest: bool,
    /// An answer to the last thing that the user did.
    reply: Option<Message>,
}

impl Attempt {
    pub fn new(game: Game) -> Self {
        Self {
            pushes: game.steps().iter().filter(|step| step.push).count(),
            undone: Vec::new(),
            stuck: sokolean::stuck_box(&game),
            search: None,
            plan: Vec::new(),
            plan_is_shortest: false,
            reply: None,
            game,
        }
    }

    pub fn game(&self) -> &Game {
        &self.game
    }

    pub fn pushes(&self) -> usize {
        self.pushes
    }

    pub fn stuck(&self) -> Option<Position> {
        self.stuck
    }

    pub fn step(&mut self, direction: Direction) {
        self.go(|game| game.step(direction).map(drop));
    }

    /// Walks to a square, or pushes the box on it if that is beside the player.
    pub fn click(&mut self, square: Position) {
        let (tiles, player) = (self.game.tiles(), self.game.player());
        match Direction::ALL.into_iter().find(|&to| tiles.neighbour(player, to) == Some(square)) {
            Some(direction) => self.step(direction),
            None => self.go(|game| game.walk_to(square).map(drop)),
        }
    }

    /// Takes back up to `moves` moves.
    pub fn undo(&mut self, moves: usize) {
        if self.game.steps().is_empty() {
            return self.say("This is the start.");
        }
        let pushes = self.pushes;
        for step in std::iter::from_fn(|| self.game.undo()).take(moves) {
            self.undone.push(step.direction);
            self.pushes -= usize::from(step.push);
        }
        self.plan.clear();
        self.moved(pushes);
    }

    pub fn redo(&mut self) {
        match self.undone.last() {
            Some(&direction) => self.step(direction),
            None => self.say("There is nothing to redo."),
        }
    }

    /// Asks for a hint, or follows the one on show up to its next push.
    pub fn hint(&mut self) {
        if self.plan.is_empty() {
            if !self.game.is_solved() && self.search.is_none() {
                (self.search, self.reply) = (Some(HintSearch::start(&self.game)), None);
            }
        } else {
            let steps: Vec<_> = self.next_push().map(|step| step.direction).collect();
            self.go(|game| steps.iter().try_for_each(|&to| game.step(to).map(drop)));
        }
    }

    /// Takes the solver's answer, if it has come.
    pub fn poll(&mut self) {
        let Some(hint) = self.search.as_ref().and_then(HintSearch::poll) else { return };
        (self.search, self.reply) = (None, None);
        match hint {
            Hint::Route { route, shortest } => {
                self.plan = route.steps().iter().rev().copied().collect();
                self.plan_is_shortest = shortest;
            }
            Hint::Lost => {
                let advice = if self.pushes > 0 { " Undo with u, or restart with r." } else { "" };
                let text = format!("Hint: there is no solution from here.{advice}");
                self.reply = Some(Message::Warning(text));
            }
            Hint::Unknown(reason) => self.say(&format!("No hint: {reason}.")),
        }
    }

    /// Stops the solver, as when the user turns to another level.
    pub fn rest(&mut self) {
        (self.search, self.reply) = (None, None);
    }

    pub fn say(&mut self, text: &str) {
        self.reply = Some(Message::Note(text.to_owned()));
    }

    /// The hint up to its next push: each square it enters, and the direction onward.
    pub fn trail(&self) -> Vec<(Position, Direction)> {
        let directions: Vec<_> = self.next_push().map(|step| step.direction).collect();
        let mut at = self.game.player();
        let squares = directions.iter().enumerate().map_while(|(index, &direction)| {
            at = self.game.tiles().neighbour(at, direction)?;
            Some((at, directions.get(index + 1).copied().unwrap_or(direction)))
        });
        squares.collect()
    }

    pub fn message(&self) -> Message {
        if let Some(reply) = &self.reply {
            reply.clone()
        } else if self.game.is_solved() {
            Message::Success(common::solved_text(&self.game))
        } else if self.search.is_some() {
            Message::Note("Looking for a hint... You can play on.".into())
        } else if let Some(next) = self.plan.last() {
            let verb = if next.push { "push" } else { "go" };
            let way = ["up", "down", "left", "right"][next.direction as usize];
            let kind = if self.plan_is_shortest { ", the fewest possible" } else { "" };
            let left = self.plan.len();
            Message::Note(format!("Hint: {verb} {way}, or press h. Moves left: {left}{kind}."))
        } else if let Some((column, row)) = self.stuck {
            let advice = if self.pushes > 0 { " Undo with u." } else { "" };
            Message::Warning(format!("The box at ({column}, {row}) is stuck for good.{advice}"))
        } else {
            Message::None
        }
    }

    fn next_push(&self) -> impl Iterator<Item = &Step> {
        let walk = self.plan.iter().rev().take_while(|step| !step.push).count();
        self.plan.iter().rev().take(walk + 1)
    }

    /// Makes moves. What was undone, and the hint, last as long as the moves agree with them.
    fn go(&mut self, moves: impl FnOnce(&mut Game) -> Result<(), MoveError>) {
        let (before, pushes) = (self.game.steps().len(), self.pushes);
        if let Err(error) = moves(&mut self.game) {
            return self.say(&format!("Not that way: {error}."));
        }
        for &step in &self.game.steps()[before..] {
            self.pushes += usize::from(step.push);
            if self.undone.pop() != Some(step.direction) {
                self.undone.clear();
            }
            if self.plan.pop() != Some(step) {
                self.plan.clear();
            }
        }
        self.moved(pushes);
    }

    fn moved(&mut self, pushes_before: usize) {
        self.rest();
        if self.pushes != pushes_before {
            self.stuck = sokolean::stuck_box(&self.game);
        }
    }
}
