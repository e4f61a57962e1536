//! The turns and mirrorings that map a level onto itself.
//!
//! If one keeps the floor, the goals and the start's boxes, it turns any route into one of the same
//! cost from the image of the player's start. So a search may begin from every image of that start,
//! keep one state of each family of images, and map the route that it finds back.

use super::{Board, Push, Square};
use crate::level::Position;

/// Box sets are compared as 128-bit masks, so boards with more live squares go without.
const MAX_LIVE: usize = 128;

/// One turn or mirroring.
pub struct Image {
    squares: Vec<Square>,
    ways: [u8; 4],
}

impl Image {
    #[inline(always)]
    pub fn square(&self, square: Square) -> Square {
        self.squares[square]
    }

    #[inline(always)]
    pub fn push(&self, push: Push) -> Push {
        Push { from: self.square(push.from), way: self.ways[push.way as usize] }
    }

    /// The bits of `form` say whether to flip the rows, flip the columns, and swap the two.
    fn of(board: &Board, form: u8, frame: &Frame) -> Option<Self> {
        let turn = |square: Square| frame.turn(board.position(square), form);
        let keeps = |set: &[Square]| {
            set.iter().all(|&square| turn(square).is_some_and(|it| set.binary_search(&it).is_ok()))
        };
        if !keeps(board.goals()) || !keeps(board.boxes()) {
            return None;
        }
        let ways = [0, 1, 2, 3].map(|way| way ^ (form >> (way / 2) & 1) ^ (form & 4) >> 1);
        let image = Self { squares: board.squares().map(turn).collect::<Option<_>>()?, ways };
        let keeps_pushes = board
            .pushes()
            .map(|push| image.push(push))
            .all(|push| board.can_push(push.from, push.way.into()));
        keeps_pushes.then_some(image)
    }
}

/// The squares by their positions, and the least rectangle that holds them.
struct Frame {
    squares: Vec<(Position, Square)>,
    least: Position,
    most: Position,
}

impl Frame {
    fn of(board: &Board) -> Self {
        let mut squares = Vec::from_iter(board.squares().map(|it| (board.position(it), it)));
        squares.sort_unstable();
        let rows = || squares.iter().map(|((_, row), _)| *row);
        let least = (squares[0].0.0, rows().min().unwrap_or(0));
        let most = (squares[squares.len() - 1].0.0, rows().max().unwrap_or(0));
        Self { squares, least, most }
    }

    fn turn(&self, (x, y): Position, form: u8) -> Option<Square> {
        let x = if form & 2 != 0 { self.most.0 - x } else { x - self.least.0 };
        let y = if form & 1 != 0 { self.most.1 - y } else { y - self.least.1 };
        let (x, y) = if form & 4 != 0 { (y, x) } else { (x, y) };
        let at = (self.least.0 + x, self.least.1 + y);
        self.squares.binary_search_by_key(&at, |it| it.0).ok().map(|at| self.squares[at].1)
    }
}

/// A group of images, of which the first changes nothing.
pub struct Symmetry {
    images: Vec<Image>,
    starts: Vec<Square>,
}

impl Symmetry {
    /// Every symmetry of the board, or if not `wanted` just the identity.
    pub fn of(board: &Board, wanted: bool) -> Self {
        let frame = &Frame::of(board);
        let forms = if wanted && board.live() <= MAX_LIVE { 8 } else { 1 };
        let images: Vec<_> = (0..forms).filter_map(|form| Image::of(board, form, frame)).collect();
        let mut starts: Vec<_> = images.iter().map(|image| image.square(board.player())).collect();
        starts.sort_unstable();
        starts.dedup();
        Self { images, starts }
    }

    #[inline(always)]
    pub fn images(&self) -> &[Image] {
        &self.images
    }

    /// What is left of a table's cost, when only one of each box set's images is searched.
    pub fn share_searched(&self) -> f64 {
        0.3 + 0.7 / self.images.len() as f64
    }

    /// The images of the player's start.
    pub fn starts(&self) -> &[Square] {
        &self.starts
    }

    /// Whether all images of a square have its colour.
    pub fn keeps_colours(&self, board: &Board) -> bool {
        let square = board.player();
        self.images.iter().all(|image| board.colour(image.square(square)) == board.colour(square))
    }
}
