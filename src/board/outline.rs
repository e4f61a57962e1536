//! Cuts a level down to the part that can be played, and settles what needs no search.

use std::collections::VecDeque;

use crate::level::{Direction, Grid, Level, Position, Tile};

/// The most floor squares that the player may be able to reach.
pub const MAX_FLOOR: usize = 4096;
/// The most boxes that may be able to move.
pub const MAX_BOXES: usize = 1024;

/// Why a level gets no search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Settled {
    /// Every box starts on a goal.
    Solved,
    /// This box can reach no goal.
    Stranded(Position),
    /// There is no route, for another reason.
    Unsolvable(String),
    /// It is past a limit.
    TooLarge { what: &'static str, found: usize, limit: usize },
}

impl Settled {
    pub(super) fn enough_goals(goals: usize, boxes: usize, which: &str) -> Result<(), Self> {
        if goals >= boxes {
            return Ok(());
        }
        Err(Self::Unsolvable(format!("too few targets{which}: {goals} for {boxes} boxes")))
    }
}

/// The squares that matter, in reading order.
pub(super) struct Outline {
    pub floor: Vec<Position>,
    pub boxes: Vec<Position>,
    pub goals: Vec<Position>,
    pub player: Position,
}

impl Outline {
    pub fn of(level: &Level) -> Result<Self, Settled> {
        let tiles = level.tiles();
        let is_goal = |at: &Position| tiles[*at] == Tile::Goal;
        let player = level.player().ok_or_else(|| {
            Settled::Unsolvable(match level.players().len() {
                0 => "the map has no player".to_owned(),
                count => format!("the map has {count} players"),
            })
        })?;
        if level.boxes().iter().all(is_goal) {
            return Err(Settled::Solved);
        }
        Settled::enough_goals(tiles.positions().filter(is_goal).count(), level.boxes().len(), "")?;

        let reached = flood(open_squares(level), player);
        if let Some(&at) = level.boxes().iter().find(|at| !reached[**at] && !is_goal(at)) {
            return Err(Settled::Stranded(at));
        }
        let floor = || tiles.positions().filter(|&at| reached[at]);
        let boxes = || level.boxes().iter().copied().filter(|&at| reached[at]);
        let counts =
            [("floor squares", floor().count(), MAX_FLOOR), ("boxes", boxes().count(), MAX_BOXES)];
        if let Some((what, found, limit)) =
            counts.into_iter().find(|(_, found, limit)| found > limit)
        {
            return Err(Settled::TooLarge { what, found, limit });
        }
        let goals = floor().filter(is_goal).collect();
        Ok(Self { floor: floor().collect(), boxes: boxes().collect(), goals, player })
    }
}

/// The floor, less the boxes that can never move.
///
/// A box's first push needs both squares along one axis to be open at some time. So begin with
/// every box shut, and open those for which that holds, until none is left.
fn open_squares(level: &Level) -> Grid<bool> {
    let tiles = level.tiles();
    let mut open = Grid::new(tiles.width(), tiles.height(), false);
    tiles.positions().for_each(|at| open[at] = tiles[at] != Tile::Wall);
    level.boxes().iter().for_each(|&at| open[at] = false);
    let mut pending = VecDeque::new();
    for &first in level.boxes() {
        pending.push_back(first);
        while let Some(at) = pending.pop_front() {
            let around = Direction::ALL.map(|direction| tiles.neighbour(at, direction));
            let [up, down, left, right] = around.map(|next| next.is_some_and(|next| open[next]));
            if !open[at] && tiles[at] != Tile::Wall && (up && down || left && right) {
                open[at] = true;
                pending.extend(around.into_iter().flatten());
            }
        }
    }
    open
}

fn flood(open: Grid<bool>, from: Position) -> Grid<bool> {
    let mut reached = Grid::new(open.width(), open.height(), false);
    reached[from] = true;
    let mut pending = VecDeque::from([from]);
    while let Some(at) = pending.pop_front() {
        for next in Direction::ALL.into_iter().filter_map(|way| open.neighbour(at, way)) {
            if open[next] && !std::mem::replace(&mut reached[next], true) {
                pending.push_back(next);
            }
        }
    }
    reached
}
