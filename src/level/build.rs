//! A level that a program makes from its squares.

use super::{Grid, Level, MAX_SIDE, MAX_SQUARES, Position, Tile};

/// Why squares do not make a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LevelError {
    /// The grid has more than 10,000 columns, 10,000 rows or 5,000,000 squares.
    #[error("the grid is past the size limit of 10,000 columns, 10,000 rows and 5,000,000 squares")]
    TooLarge,
    /// A box or the player is on a wall, or off the grid.
    #[error("there is no floor at (column, row) {0:?}")]
    NotOnFloor(Position),
    /// Two boxes, or a box and the player, are on one square.
    #[error("two pieces are at (column, row) {0:?}")]
    Occupied(Position),
}

impl Level {
    /// A level with these boxes, in any order, and this player. The grid's edge acts as a wall.
    ///
    /// ```
    /// use sokolean::{Grid, Level, LevelError, Tile};
    ///
    /// let mut tiles = Grid::new(3, 1, Tile::Floor);
    /// tiles[(2, 0)] = Tile::Goal;
    /// assert_eq!(Level::new(tiles.clone(), [(1, 0)], (0, 0))?.to_string(), "@$.\n");
    /// assert_eq!(Level::new(tiles, [(1, 0)], (1, 0)), Err(LevelError::Occupied((1, 0))));
    /// # Ok::<(), LevelError>(())
    /// ```
    pub fn new(
        tiles: Grid<Tile>,
        boxes: impl IntoIterator<Item = Position>,
        player: Position,
    ) -> Result<Self, LevelError> {
        let (width, height) = (tiles.width(), tiles.height());
        if width.max(height) > MAX_SIDE || width * height > MAX_SQUARES {
            return Err(LevelError::TooLarge);
        }
        let mut occupied = Grid::new(width, height, false);
        for at in boxes.into_iter().chain([player]) {
            if tiles.get(at).is_none_or(|&tile| tile == Tile::Wall) {
                return Err(LevelError::NotOnFloor(at));
            }
            if std::mem::replace(&mut occupied[at], true) {
                return Err(LevelError::Occupied(at));
            }
        }
        let boxes = tiles.positions().filter(|&at| occupied[at] && at != player).collect();
        Ok(Self::from_parts(tiles, boxes, vec![player], None, false))
    }
}
