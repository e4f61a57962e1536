//! Plays a route move by move, and tells which squares each move changed.

use super::RenderError;
use crate::game::Game;
use crate::level::{Direction, Level, Position};

/// A game remembers its moves, for undo. Starting afresh this often bounds that memory.
const HISTORY: usize = 1 << 18;

pub struct Playback {
    game: Game,
    pub facing: Direction,
    pub moves: usize,
    pub pushes: usize,
}

impl Playback {
    pub fn new(level: &Level) -> Result<Self, RenderError> {
        let game = Game::new(level).map_err(|cause| RenderError::Illegal { step: 1, cause })?;
        Ok(Self { game, facing: Direction::Down, moves: 0, pushes: 0 })
    }

    pub fn game(&self) -> &Game {
        &self.game
    }

    /// Makes a move, and returns the two or three squares that look different after it.
    pub fn advance(
        &mut self,
        direction: Direction,
    ) -> Result<impl Iterator<Item = Position> + use<>, RenderError> {
        self.moves += 1;
        let illegal = |cause| RenderError::Illegal { step: self.moves, cause };
        if self.game.steps().len() == HISTORY {
            self.game = Game::new(&self.game.to_level()).map_err(illegal)?;
        }
        let from = self.game.player();
        let push = self.game.step(direction).map_err(illegal)?.push;
        self.facing = direction;
        self.pushes += usize::from(push);
        let to = self.game.player();
        let beyond = self.game.tiles().neighbour(to, direction).filter(|_| push);
        Ok([from, to].into_iter().chain(beyond))
    }
}
