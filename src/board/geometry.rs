//! What all searches of one level know of its walls.

use std::sync::OnceLock;

use super::SearchDirection::Forward;
use super::assignment::Costs;
use super::grid::AnyGrid;
use super::macro_move::MoveGenerator;
use super::ring::Rings;
use super::{Board, Floor, SearchDirection, Square};
use crate::board::SearchDirection::Backward;

pub struct Geometry<'a> {
    pub board: &'a Board,
    pub floor: Floor,
    pub rings: Rings,
    /// `None` if the level is too large for one, or has spare goals.
    pub grid: Option<AnyGrid>,
    pub distances: OnceLock<PushDistances>,
}

impl<'a> Geometry<'a> {
    pub fn new(board: &'a Board) -> Self {
        let grid = if board.has_spare_goals() { None } else { AnyGrid::new(board) };
        Self {
            board,
            floor: Floor::new(board),
            rings: Rings::new(board),
            grid,
            distances: OnceLock::new(),
        }
    }

    /// They are computed when they are first asked for.
    pub fn push_distances(&self) -> &PushDistances {
        self.distances.get_or_init(|| PushDistances::new(self))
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

/// For each [`SearchDirection`], the steps from each stance to each target.
pub struct PushDistances(pub [Costs; 2]);

impl PushDistances {
    pub fn bytes(board: &Board) -> usize {
        2 * Costs::bytes(board.sides().count(board.live()), board.goals().len())
    }

    fn new(geometry: &Geometry) -> Self {
        let board = geometry.board;
        let mut generator = MoveGenerator::new(board, &geometry.rings);
        Self([Forward, Backward].map(|direction| {
            let targets = geometry.ends(direction).1;
            let mut costs = Costs::new(board.sides().count(board.live()), targets.len());
            for (target, &square) in targets.iter().enumerate() {
                for stop in generator.spread(direction.opposite(), &[square], 15) {
                    costs.set(stop.stance(board), target, stop.steps);
                }
            }
            costs
        }))
    }
}
