//! What all searches of one level know of its walls.

use super::SearchDirection::Forward;
use super::grid::AnyGrid;
use super::ring::Rings;
use super::{Board, Floor, SearchDirection, Square};

pub struct Geometry<'a> {
    pub board: &'a Board,
    pub floor: Floor,
    pub rings: Rings,
    /// `None` if the level is too large for one, or has spare goals.
    pub grid: Option<AnyGrid>,
}

impl<'a> Geometry<'a> {
    pub fn new(board: &'a Board) -> Self {
        let grid = if board.has_spare_goals() { None } else { AnyGrid::new(board) };
        Self { board, floor: Floor::new(board), rings: Rings::new(board), grid }
    }

    /// Whether every goal needs a box.
    pub fn is_exact(&self) -> bool {
        self.board.goals().len() == self.board.boxes().len()
    }

    /// Where the boxes begin and end, for a search in this direction.
    pub fn ends(&self, direction: SearchDirection) -> (&'a [Square], &'a [Square]) {
        let (boxes, goals) = (self.board.boxes(), self.board.goals());
        if direction == Forward { (boxes, goals) } else { (goals, boxes) }
    }
}
