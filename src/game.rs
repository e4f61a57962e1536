//! The rules on a plain grid. They share no move logic with the solver, so replaying a route here
//! is an independent check.

use crate::level::{Direction, Grid, Level, Position, Tile};

/// One move of the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// Where the player goes.
    pub direction: Direction,
    /// Whether a box moves too.
    pub push: bool,
}

/// Why a move was refused. The game is as it was before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MoveError {
    /// The level has no player, or several.
    #[error("the level does not have exactly one player")]
    NoPlayer,
    /// The player would walk into a wall or off the grid.
    #[error("a wall is in the way")]
    Wall,
    /// The box would go into a wall, into another box or off the grid.
    #[error("the box cannot move that way")]
    BoxBlocked,
}

/// A level being played.
#[derive(Clone, Debug)]
pub struct Game {
    tiles: Grid<Tile>,
    boxes: Grid<bool>,
    player: Position,
    off_goal: usize,
    steps: Vec<Step>,
}

impl Game {
    /// The level at its start.
    pub fn new(level: &Level) -> Result<Self, MoveError> {
        let tiles = level.tiles().clone();
        let mut boxes = Grid::new(tiles.width(), tiles.height(), false);
        level.boxes().iter().for_each(|&at| boxes[at] = true);
        let off_goal = level.boxes().iter().filter(|&&at| tiles[at] != Tile::Goal).count();
        let player = level.player().ok_or(MoveError::NoPlayer)?;
        Ok(Self { tiles, boxes, player, off_goal, steps: Vec::new() })
    }

    /// The walls, floor and goals.
    pub fn tiles(&self) -> &Grid<Tile> {
        &self.tiles
    }

    /// Where the player is.
    pub fn player(&self) -> Position {
        self.player
    }

    /// Whether a box is at `position`.
    pub fn has_box(&self, position: Position) -> bool {
        self.boxes.get(position) == Some(&true)
    }

    /// Whether every box is on a goal.
    pub fn is_solved(&self) -> bool {
        self.off_goal == 0
    }

    /// The moves made so far.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Moves the player one square, pushing a box if one is there.
    pub fn step(&mut self, direction: Direction) -> Result<Step, MoveError> {
        let next = self.floor_beside(self.player, direction).ok_or(MoveError::Wall)?;
        let push = self.boxes[next];
        if push {
            let beyond = self.floor_beside(next, direction).filter(|&at| !self.boxes[at]);
            self.move_box(next, beyond.ok_or(MoveError::BoxBlocked)?);
        }
        self.player = next;
        let step = Step { direction, push };
        self.steps.push(step);
        Ok(step)
    }

    /// Takes back the last move, if there is one.
    pub fn undo(&mut self) -> Option<Step> {
        let step = self.steps.pop()?;
        if step.push {
            self.move_box(self.floor_beside(self.player, step.direction)?, self.player);
        }
        self.player = self.floor_beside(self.player, step.direction.opposite())?;
        Some(step)
    }

    fn floor_beside(&self, position: Position, direction: Direction) -> Option<Position> {
        self.tiles.neighbour(position, direction).filter(|&at| self.tiles[at] != Tile::Wall)
    }

    fn move_box(&mut self, from: Position, to: Position) {
        self.boxes[from] = false;
        self.boxes[to] = true;
        self.off_goal += usize::from(self.tiles[to] != Tile::Goal);
        self.off_goal -= usize::from(self.tiles[from] != Tile::Goal);
    }
}
