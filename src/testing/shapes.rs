//! Levels of any size, whose optima follow from their form.

use crate::level::{Grid, Level, Position, Tile};

/// The level whose squares have these XSB symbols. The edge acts as a wall.
pub fn drawn(width: usize, height: usize, symbol: impl Fn(Position) -> char) -> Level {
    let mut tiles = Grid::new(width, height, Tile::Floor);
    let (mut boxes, mut players) = (Vec::new(), Vec::new());
    for at in tiles.positions() {
        match symbol(at) {
            '#' => tiles[at] = Tile::Wall,
            '.' | '*' => tiles[at] = Tile::Goal,
            '@' => players.push(at),
            _ => {}
        }
        boxes.extend(matches!(symbol(at), '$' | '*').then_some(at));
    }
    Level::from_parts(tiles, boxes, players, None, true)
}

/// An open hall with one box to move, and parked boxes in niches above and below it. A parked box
/// is on its goal and is lost if it is pushed, so it only makes the keys wider.
///
/// ```text
/// # # ####
/// #*#*####
///
/// @$
///       .
///
/// #*######
/// # ######
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Hall {
    pub width: usize,
    pub height: usize,
    pub parked: usize,
    /// How far the goal lies to the right of the box.
    pub across: usize,
}

impl Hall {
    /// A hall for each layout of keys, with its words and whether they hold a rank.
    pub const LAYOUTS: [(Self, usize, bool); 5] = [
        (Self::wide(8, 2), 1, true),
        (Self::wide(8, 12), 2, true),
        (Self::wide(8, 30), 8, true),
        (Self::wide(8, 50), 8, false),
        (Self::wide(12, 50), 65, false),
    ];

    const fn wide(height: usize, parked: usize) -> Self {
        Self { width: 52, height, parked, across: 49 }
    }

    fn down(self) -> usize {
        self.height.saturating_sub(3)
    }

    pub fn level(self) -> Level {
        let (row, bottom) = (2 + usize::from(self.height > 1), self.height + 3);
        drawn(self.width, bottom + 1, |(x, y)| match y.min(bottom - y) {
            depth @ 0..2 if x % 2 == 1 && x - usize::from(y < 2) < self.parked => [' ', '*'][depth],
            0..2 => '#',
            _ if (x, y) == (0, row) => '@',
            _ if (x, y) == (1, row) => '$',
            _ if (x, y) == (1 + self.across, row + self.down()) => '.',
            _ => ' ',
        })
    }

    pub fn pushes(self) -> usize {
        self.across + self.down()
    }

    /// To turn the box, the player takes two steps round it.
    pub fn moves(self) -> usize {
        self.pushes() + if self.down() > 0 { 2 } else { 0 }
    }
}

/// A diagonal band, three squares wide, with a box to push at each end.
pub fn staircase(steps: usize) -> Level {
    drawn(steps + 2, steps, |(x, y)| match x.wrapping_sub(y) {
        0 if y == 0 => '@',
        place @ 1..3 if y == 0 || y == steps - 1 => ['$', '.'][place - 1],
        0..3 => ' ',
        _ => '#',
    })
}

/// A corridor with a dead-end tooth on every other square. Each has a box, and a goal at its tip.
#[derive(Clone, Copy, Debug)]
pub struct Comb {
    pub teeth: usize,
    /// Where along the corridor the player starts.
    pub start: usize,
}

impl Comb {
    /// How deep the box and the tip of a tooth lie.
    fn tooth(number: usize) -> (usize, usize) {
        (1 + number % 3, 4 + number * 5 % 7)
    }

    fn spine(self) -> usize {
        2 * (self.teeth - 1)
    }

    /// The bits of `form` say whether to flip the corridor, flip the teeth, and swap the axes.
    pub fn level(self, form: u8) -> Level {
        let deepest = (0..self.teeth).map(|number| Self::tooth(number).1).max().unwrap();
        let turn = |(x, y): Position| if form & 4 == 0 { (x, y) } else { (y, x) };
        let (width, height) = turn((deepest + 1, self.spine() + 1));
        drawn(width, height, |at| {
            let (depth, along) = turn(at);
            let along = if form & 1 == 0 { along } else { self.spine() - along };
            let depth = if form & 2 == 0 { depth } else { deepest - depth };
            let (boxed, tip) = Self::tooth(along / 2);
            match depth {
                0 if along == self.start => '@',
                0 => ' ',
                _ if along % 2 == 1 || depth > tip => '#',
                _ if depth == boxed => '$',
                _ if depth == tip => '.',
                _ => ' ',
            }
        })
    }

    pub fn pushes(self) -> usize {
        (0..self.teeth).map(Self::tooth).map(|(boxed, tip)| tip - boxed).sum()
    }

    /// The player goes into every tooth and comes out of all but the last, and walks the corridor
    /// to one end, to the other, and back to that last tooth.
    pub fn moves(self) -> usize {
        let (spine, inward) = (self.spine(), |number| Self::tooth(number).1 - 1);
        let teeth: usize = (0..self.teeth).map(|number| 2 * inward(number)).sum();
        let ending_in = |last: usize| {
            let ends = (self.start + spine - 2 * last).min(spine - self.start + 2 * last);
            teeth - inward(last) + spine + ends
        };
        (0..self.teeth).map(ending_in).min().unwrap()
    }
}
