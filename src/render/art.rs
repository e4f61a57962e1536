//! The pictures, as shapes on a square of side 1. The GIF and the page draw the very same shapes.

use std::collections::VecDeque;

use serde::Serialize;

use crate::level::{Direction, Grid, Level, Position, Tile};

/// A colour, written `0xRRGGBBAA`.
pub type Colour = u32;

pub const AMBER: Colour = 0xf2a93bff;
pub const GREEN: Colour = 0x3dbd7dff;
const SHADOW: Colour = 0x3a2c1838;
const WHITE: Colour = 0xffffffff;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// Left, top, right and bottom; the corners' radius.
    Slab([f32; 4], f32, Colour),
    /// From one point to another, with round ends; the width.
    Line([f32; 4], f32, Colour),
}

fn disc(x: f32, y: f32, radius: f32, colour: Colour) -> Shape {
    Shape::Slab([x - radius, y - radius, x + radius, y + radius], radius, colour)
}

/// How a square looks with nothing on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ground {
    /// Floor that the player can never reach.
    Outside,
    Floor {
        goal: bool,
        /// The darker colour of the chessboard.
        dark: bool,
        /// A wall above casts its shadow here.
        shaded: bool,
    },
    Wall {
        /// Whether the wall goes on, in the order of [`Direction::ALL`].
        joined: [bool; 4],
        /// Whether floor shows behind each rounded corner, in reading order.
        floored: [bool; 4],
    },
}

impl Ground {
    #[cfg(feature = "gif")]
    pub fn is_goal(self) -> bool {
        matches!(self, Self::Floor { goal: true, .. })
    }

    /// What the square is to the rules.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wall { .. } => "wall",
            Self::Floor { goal: true, .. } => "goal",
            _ => "floor",
        }
    }

    /// Shapes may pass the square's edge, and are cut off there.
    pub fn shapes(self) -> Vec<Shape> {
        match self {
            Self::Outside => Vec::new(),
            Self::Floor { goal, dark, shaded } => floor(goal, dark, shaded),
            Self::Wall { joined, floored } => wall(joined, floored),
        }
    }
}

fn floor(goal: bool, dark: bool, shaded: bool) -> Vec<Shape> {
    let colour = if dark { 0xe9dfcaff } else { 0xf3ebdaff };
    let mut shapes = vec![Shape::Slab([-1.0, -1.0, 2.0, 2.0], 0.0, colour)];
    if goal {
        shapes.extend([
            Shape::Slab([0.05, 0.05, 0.95, 0.95], 0.16, 0xf5c9b8ff),
            disc(0.5, 0.5, 0.25, 0xe2574cff),
            disc(0.5, 0.5, 0.175, 0xfbe9dfff),
            disc(0.5, 0.5, 0.095, 0xe2574cff),
        ]);
    }
    if shaded {
        shapes.push(Shape::Slab([-1.0, -1.0, 2.0, 0.11], 0.0, SHADOW));
    }
    shapes
}

fn wall([up, down, left, right]: [bool; 4], floored: [bool; 4]) -> Vec<Shape> {
    let corners =
        [[-1., -1., 0.5, 0.5], [0.5, -1., 2., 0.5], [-1., 0.5, 0.5, 2.], [0.5, 0.5, 2., 2.]];
    let behind = corners.into_iter().zip(floored).filter(|&(_, floored)| floored);
    let mut shapes: Vec<_> = behind.map(|(edges, _)| Shape::Slab(edges, 0.0, 0xddd2bbff)).collect();
    let reach = |joined| if joined { 1.0 } else { 0.0 };
    let (x0, y0, x1, y1) = (-reach(left), -reach(up), 1.0 + reach(right), 1.0 + reach(down));
    // The front face, the lit rim, the top, and a stone set in it.
    shapes.extend([
        Shape::Slab([x0, y0, x1, y1], 0.18, 0x323f60ff),
        Shape::Slab([x0, y0, x1, y1 - 0.2], 0.18, 0x7286b5ff),
        Shape::Slab([x0, y0 + 0.05, x1, y1 - 0.2], 0.18, 0x4d5f8bff),
        Shape::Slab([0.14, 0.17, 0.86, if down { 0.86 } else { 0.69 }], 0.1, 0x556896ff),
    ]);
    shapes
}

/// What may stand on a square.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    Box { on_goal: bool },
    Player { facing: Direction },
}

impl Piece {
    pub fn shapes(self) -> Vec<Shape> {
        match self {
            Self::Box { on_goal } => crate_shapes(on_goal),
            Self::Player { facing } => player_shapes(facing),
        }
    }
}

/// A box on a goal changes its mark as well as its colour, for those who see no green.
fn crate_shapes(on_goal: bool) -> Vec<Shape> {
    let [edge, face, panel] =
        if on_goal { [0x1f7a4fff, GREEN, 0x2ea369ff] } else { [0xa2611aff, AMBER, 0xd58724ff] };
    let mut shapes = vec![
        Shape::Slab([0.07, 0.16, 0.96, 0.98], 0.14, SHADOW),
        Shape::Slab([0.08, 0.07, 0.92, 0.93], 0.12, edge),
        Shape::Slab([0.08, 0.07, 0.92, 0.83], 0.12, face),
        Shape::Slab([0.2, 0.18, 0.8, 0.72], 0.05, panel),
    ];
    shapes.extend(if on_goal {
        [[0.34, 0.46, 0.45, 0.57], [0.45, 0.57, 0.67, 0.33]].map(|at| Shape::Line(at, 0.1, WHITE))
    } else {
        [[0.21, 0.19, 0.79, 0.71], [0.79, 0.19, 0.21, 0.71]].map(|at| Shape::Line(at, 0.11, face))
    });
    shapes
}

fn player_shapes(facing: Direction) -> Vec<Shape> {
    let (dx, dy) = [(0.0, -1.0), (0.0, 1.0), (-1.0, 0.0), (1.0, 0.0)][facing as usize];
    let mut shapes = vec![
        Shape::Slab([0.16, 0.74, 0.84, 0.96], 0.11, SHADOW),
        Shape::Slab([0.25, 0.72, 0.46, 0.91], 0.08, 0x1b3f8fff),
        Shape::Slab([0.54, 0.72, 0.75, 0.91], 0.08, 0x1b3f8fff),
        Shape::Slab([0.13, 0.1, 0.87, 0.83], 0.33, 0x2559c7ff),
        Shape::Slab([0.13, 0.08, 0.87, 0.76], 0.33, 0x3b82f6ff),
    ];
    for side in [-0.135, 0.135] {
        let (x, y) = (0.5 + side + 0.075 * dx, 0.41 + 0.07 * dy);
        shapes.push(disc(x, y, 0.12, WHITE));
        shapes.push(disc(x + 0.045 * dx, y + 0.045 * dy, 0.06, 0x131a29ff));
    }
    shapes
}

/// Tells how each square of a level looks. Holds one byte a square.
pub struct Scenery<'a> {
    tiles: &'a Grid<Tile>,
    inside: Grid<bool>,
}

impl<'a> Scenery<'a> {
    pub fn of(level: &'a Level) -> Self {
        let tiles = level.tiles();
        let mut inside = Grid::new(tiles.width(), tiles.height(), false);
        let mut waiting: VecDeque<_> = level.player().into_iter().collect();
        while let Some(at) = waiting.pop_front() {
            if tiles[at] != Tile::Wall && !std::mem::replace(&mut inside[at], true) {
                waiting.extend(Direction::ALL.iter().filter_map(|&to| tiles.neighbour(at, to)));
            }
        }
        // Decoration needs something to stand on.
        let goals = tiles.positions().filter(|&at| tiles[at] == Tile::Goal);
        goals.chain(level.boxes().iter().copied()).for_each(|at| inside[at] = true);
        Self { tiles, inside }
    }

    pub fn ground(&self, at: Position) -> Ground {
        let beside = Direction::ALL.map(|direction| self.tiles.neighbour(at, direction));
        let joined = beside.map(|next| next.is_some_and(|next| self.tiles[next] == Tile::Wall));
        if self.tiles[at] == Tile::Wall {
            let [up, down, left, right] = beside.map(|next| next.is_some_and(|n| self.inside[n]));
            Ground::Wall { joined, floored: [up && left, up && right, down && left, down && right] }
        } else if self.inside[at] {
            let goal = self.tiles[at] == Tile::Goal;
            Ground::Floor { goal, dark: (at.0 + at.1) % 2 == 1, shaded: joined[0] }
        } else {
            Ground::Outside
        }
    }

    /// Each look that the level uses, once and in order. There are fewer than a hundred.
    pub fn grounds(&self) -> Vec<Ground> {
        let mut grounds = Vec::new();
        for ground in self.tiles.positions().map(|at| self.ground(at)) {
            if let Err(place) = grounds.binary_search(&ground) {
                grounds.insert(place, ground);
            }
        }
        grounds
    }
}
