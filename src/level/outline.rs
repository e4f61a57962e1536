//! Whether a board's outline is closed.

use std::collections::VecDeque;

use super::{Direction, Grid, Level, Position, Tile};

/// Where one could walk off the board from any of `starts`, if walls and boxes on goals stood fast.
pub(crate) fn gap(level: &Level, starts: &[Position]) -> Option<Position> {
    let tiles = &level.tiles;
    let mut solid = Grid::new(tiles.width(), tiles.height(), false);
    tiles.positions().for_each(|at| solid[at] = tiles[at] == Tile::Wall);
    level.boxes.iter().for_each(|&at| solid[at] = tiles[at] == Tile::Goal);

    // Each square reached remembers the way back, so that a leak can be traced to its gap.
    let mut back: Grid<Option<Option<Direction>>> = Grid::new(tiles.width(), tiles.height(), None);
    let mut queue: VecDeque<_> = starts.iter().copied().filter(|&at| !solid[at]).collect();
    queue.iter().for_each(|&at| back[at] = Some(None));
    while let Some(at) = queue.pop_front() {
        for direction in Direction::ALL {
            let Some(next) = tiles.neighbour(at, direction) else {
                let path = std::iter::successors(Some(at), |&at| tiles.neighbour(at, back[at]??));
                return Some(doorway(&solid, path).unwrap_or(at));
            };
            if !solid[next] && back[next].is_none() {
                back[next] = Some(Some(direction.opposite()));
                queue.push_back(next);
            }
        }
    }
    None
}

/// The first square of a path in from the edge that has something solid on two opposite sides.
fn doorway(solid: &Grid<bool>, mut path: impl Iterator<Item = Position>) -> Option<Position> {
    path.find(|&at| {
        let blocked = |direction| solid.neighbour(at, direction).is_some_and(|next| solid[next]);
        Direction::ALL.iter().any(|&side| blocked(side) && blocked(side.opposite()))
    })
}

/// The level inside one more ring of wall.
pub(crate) fn walled(level: &Level) -> Level {
    let inward = |&(column, row): &Position| (column + 1, row + 1);
    let mut tiles = Grid::new(level.tiles.width() + 2, level.tiles.height() + 2, Tile::Wall);
    level.tiles.positions().for_each(|at| tiles[inward(&at)] = level.tiles[at]);
    let boxes = level.boxes.iter().map(inward).collect();
    Level::from_parts(tiles, boxes, level.players.iter().map(inward).collect(), None, false)
}
