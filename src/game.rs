//! The rules on a plain grid. They share no move logic with the solver, so replaying a route here
//! is an independent check.

use std::collections::VecDeque;
use std::fmt;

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
    /// No walk leads to the square without moving a box.
    #[error("the player cannot walk to that square")]
    Unreachable,
}

/// A level being played. It prints in XSB.
///
/// ```
/// use sokolean::{Direction, Game, MoveError};
///
/// let mut game = Game::new(&"######\n#@ $.#\n######".parse()?)?;
/// assert_eq!(game.step(Direction::Up), Err(MoveError::Wall));
/// game.walk_to((2, 1))?;
/// game.step(Direction::Right)?;
/// assert!(game.is_solved());
/// assert_eq!(game.to_string(), "######\n#  @*#\n######\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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

    pub(crate) fn into_steps(self) -> Vec<Step> {
        self.steps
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

    /// Walks to `target` by a shortest path that moves no box, and returns the number of steps.
    pub fn walk_to(&mut self, target: Position) -> Result<usize, MoveError> {
        let is_free = |at| self.tiles.get(at).is_some_and(|&t| t != Tile::Wall) && !self.boxes[at];
        if !is_free(target) {
            return Err(MoveError::Unreachable);
        }
        // Spreading from the target leaves on each square the way to go from there.
        let mut way = Grid::new(self.tiles.width(), self.tiles.height(), None);
        let mut queue = VecDeque::from([target]);
        while queue.front() != Some(&self.player) {
            let at = queue.pop_front().ok_or(MoveError::Unreachable)?;
            for direction in Direction::ALL {
                let Some(next) = self.tiles.neighbour(at, direction) else { continue };
                if is_free(next) && next != target && way[next].is_none() {
                    way[next] = Some(direction.opposite());
                    queue.push_back(next);
                }
            }
        }
        let before = self.steps.len();
        while let Some(direction) = way[self.player] {
            self.step(direction)?;
        }
        Ok(self.steps.len() - before)
    }

    /// The board as it stands, as a level that starts here.
    pub fn to_level(&self) -> Level {
        let boxes = self.boxes.positions().filter(|&at| self.boxes[at]).collect();
        Level::from_parts(self.tiles.clone(), boxes, vec![self.player], None, false)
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

impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_level().fmt(f)
    }
}
