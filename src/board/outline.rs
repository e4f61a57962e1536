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
    /// The [playable](Self::playable) part of a level that needs a search.
    pub fn of(level: &Level) -> Result<Self, Settled> {
        let (tiles, player) = (level.tiles(), player(level)?);
        let is_goal = |at: &Position| tiles[*at] == Tile::Goal;
        if level.boxes().iter().all(is_goal) {
            return Err(Settled::Solved);
        }
        Settled::enough_goals(tiles.positions().filter(is_goal).count(), level.boxes().len(), "")?;

        let reached = flood(open_squares(level), player);
        match level.boxes().iter().find(|at| !reached[**at] && !is_goal(at)) {
            Some(&at) => Err(Settled::Stranded(at)),
            None => Self::within(level, &reached),
        }
    }

    /// The floor that the player can get to, if the boxes that can never move are walls.
    pub fn playable(level: &Level) -> Result<Self, Settled> {
        Self::within(level, &flood(open_squares(level), player(level)?))
    }

    /// The floor that the player could get to if there were no boxes.
    pub fn whole(level: &Level) -> Result<Self, Settled> {
        Self::within(level, &flood(floor(level), player(level)?))
    }

    fn within(level: &Level, reached: &Grid<bool>) -> Result<Self, Settled> {
        let (tiles, player) = (level.tiles(), player(level)?);
        let floor = || tiles.positions().filter(|&at| reached[at]);
        let boxes = || level.boxes().iter().copied().filter(|&at| reached[at]);
        let counts =
            [("floor squares", floor().count(), MAX_FLOOR), ("boxes", boxes().count(), MAX_BOXES)];
        if let Some((what, found, limit)) =
            counts.into_iter().find(|(_, found, limit)| found > limit)
        {
            return Err(Settled::TooLarge { what, found, limit });
        }
        let goals = floor().filter(|&at| tiles[at] == Tile::Goal).collect();
        Ok(Self { floor: floor().collect(), boxes: boxes().collect(), goals, player })
    }
}

fn player(level: &Level) -> Result<Position, Settled> {
    level.player().ok_or_else(|| {
        Settled::Unsolvable(match level.players().len() {
            0 => "the map has no player".to_owned(),
            count => format!("the map has {count} players"),
        })
    })
}

fn floor(level: &Level) -> Grid<bool> {
    let tiles = level.tiles();
    let mut floor = Grid::new(tiles.width(), tiles.height(), false);
    tiles.positions().for_each(|at| floor[at] = tiles[at] != Tile::Wall);
    floor
}

/// The floor, less the boxes that can never move.
///
/// A box's first push needs both squares along one axis to be open at some time. So begin with
/// every box shut, and open those for which that holds, until none is left.
fn open_squares(level: &Level) -> Grid<bool> {
    let (tiles, mut open) = (level.tiles(), floor(level));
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
