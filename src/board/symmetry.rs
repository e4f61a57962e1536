//! The turns and mirrorings that map a level onto itself.
//!
//! If one keeps the floor, the goals and the start's boxes, it turns any route into one of the same
//! cost from the image of the player's start. So a search may begin from every image of that start,
//! keep one state of each family of images, and map the route that it finds back.

use ahash::AHashMap;

use super::{Board, Push, Square};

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
    fn of(board: &Board, form: u8, numbers: &AHashMap<(usize, usize), Square>) -> Option<Self> {
        let turn = |(x, y): (usize, usize)| {
            let (x, y) = (x as isize, y as isize);
            let (x, y) = (if form & 2 != 0 { -x } else { x }, if form & 1 != 0 { -y } else { y });
            if form & 4 != 0 { (y, x) } else { (x, y) }
        };
        let turned: Vec<_> = board.squares().map(|square| turn(board.position(square))).collect();
        let left =
            numbers.keys().map(|at| at.0 as isize).min()? - turned.iter().map(|at| at.0).min()?;
        let top =
            numbers.keys().map(|at| at.1 as isize).min()? - turned.iter().map(|at| at.1).min()?;
        let squares = turned
            .iter()
            .map(|at| numbers.get(&((at.0 + left) as usize, (at.1 + top) as usize)).copied());
        let ways = [0, 1, 2, 3].map(|way| way ^ (form >> (way / 2) & 1) ^ (form & 4) >> 1);
        let image = Self { squares: squares.collect::<Option<_>>()?, ways };
        let keeps = |set: &[Square]| {
            set.iter().all(|&square| set.binary_search(&image.square(square)).is_ok())
        };
        let keeps_pushes = board
            .pushes()
            .map(|push| image.push(push))
            .all(|push| board.can_push(push.from, push.way.into()));
        (keeps(board.goals()) && keeps(board.boxes()) && keeps_pushes).then_some(image)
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
        let numbers = board.squares().map(|square| (board.position(square), square)).collect();
        let forms = if wanted && board.live() <= MAX_LIVE { 8 } else { 1 };
        let images: Vec<_> =
            (0..forms).filter_map(|form| Image::of(board, form, &numbers)).collect();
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
