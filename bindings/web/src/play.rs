//! Playing by hand.

use serde::{Deserialize, Serialize};
use sokolean::{Direction, Game, Level, Position, Route, stuck_box};

use crate::Result;

/// Asks for the game after these moves, and then a click on a square.
#[derive(Deserialize)]
pub struct Play {
    moves: String,
    square: Option<Position>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Played {
    /// In LURD.
    route: String,
    is_solved: bool,
    stuck: Option<Position>,
}

impl Play {
    pub fn answer(&self, level: &Level) -> Result<Played> {
        let mut game = Game::new(level)?;
        for step in Route::parse(level, &self.moves)?.steps() {
            game.step(step.direction)?;
        }
        if let Some(square) = self.square {
            let leads_there = |&to: &_| game.tiles().neighbour(game.player(), to) == Some(square);
            match Direction::ALL.into_iter().find(leads_there) {
                Some(direction) => game.step(direction).map(drop)?,
                None => game.walk_to(square).map(drop)?,
            }
        }
        let route = Route::from_iter(game.steps().iter().copied()).to_string();
        Ok(Played { route, is_solved: game.is_solved(), stuck: stuck_box(&game) })
    }
}
