//! A rectangle of squares, and the four directions across it.

use std::ops::{Index, IndexMut};

/// A square's (column, row), counted from 0 at the top left.
pub type Position = (usize, usize);

/// One of the four ways to step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// Towards row 0.
    Up,
    /// Away from row 0.
    Down,
    /// Towards column 0.
    Left,
    /// Away from column 0.
    Right,
}

impl Direction {
    /// Every direction.
    pub const ALL: [Self; 4] = [Self::Up, Self::Down, Self::Left, Self::Right];

    /// The direction that undoes this one.
    pub fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }
}

/// A two-dimensional grid, indexed by (column, row).
///
/// ```
/// let mut grid = sokolean::Grid::new(3, 2, '.');
/// grid[(2, 1)] = '#';
/// assert_eq!(grid.get((2, 1)), Some(&'#'));
/// assert_eq!(grid.get((1, 2)), None);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Grid<T> {
    width: usize,
    height: usize,
    cells: Vec<T>,
}

impl<T> Grid<T> {
    /// A grid with `fill` on every square.
    pub fn new(width: usize, height: usize, fill: T) -> Self
    where
        T: Clone,
    {
        Self { width, height, cells: vec![fill; width * height] }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// What is at `position`, or `None` off the grid.
    pub fn get(&self, position: Position) -> Option<&T> {
        self.offset(position).map(|offset| &self.cells[offset])
    }

    /// The square next to `position`, or `None` past the edge.
    pub fn neighbour(&self, (column, row): Position, direction: Direction) -> Option<Position> {
        let next = match direction {
            Direction::Up => (column, row.checked_sub(1)?),
            Direction::Down => (column, row.checked_add(1)?),
            Direction::Left => (column.checked_sub(1)?, row),
            Direction::Right => (column.checked_add(1)?, row),
        };
        self.offset(next).map(|_| next)
    }

    /// Every position, in reading order.
    pub fn positions(&self) -> impl Iterator<Item = Position> + use<T> {
        let width = self.width;
        (0..self.height).flat_map(move |row| (0..width).map(move |column| (column, row)))
    }

    fn offset(&self, (column, row): Position) -> Option<usize> {
        (column < self.width && row < self.height).then(|| row * self.width + column)
    }
}

impl<T> Index<Position> for Grid<T> {
    type Output = T;

    fn index(&self, position: Position) -> &T {
        self.get(position).expect("the position is on the grid")
    }
}

impl<T> IndexMut<Position> for Grid<T> {
    fn index_mut(&mut self, position: Position) -> &mut T {
        let offset = self.offset(position).expect("the position is on the grid");
        &mut self.cells[offset]
    }
}
