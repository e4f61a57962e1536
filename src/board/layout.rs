//! One position at a time: its boxes, and the area that the player can walk in.

use super::macro_move::MacroMove;
use super::{Board, Floor, SearchDirection, Square, Walker, zobrist};

/// A state is stored as its boxes, ascending, and then the first square of the player's area.
pub fn split(key: &[Square]) -> (&[Square], Square) {
    let (player, boxes) = key.split_last().expect("a key ends with the player");
    (boxes, *player)
}

/// A set of boxes that is cheap to change and to walk among.
pub struct Layout<'a> {
    pub board: &'a Board,
    walker: Walker<'a>,
    boxes: Vec<Square>,
    has_box: Vec<bool>,
    /// The Zobrist hash of the boxes.
    hash: u64,
    /// The first square of the area that the last walk covered.
    area: Square,
}

impl<'a> Layout<'a> {
    pub fn new(board: &'a Board, floor: &'a Floor) -> Self {
        Self {
            board,
            walker: Walker::new(board, floor),
            boxes: Vec::new(),
            has_box: vec![false; board.floor() + 1],
            hash: 0,
            area: Square::default(),
        }
    }

    /// Replaces the boxes with these, which ascend.
    pub fn load(&mut self, boxes: &[Square]) {
        for &square in self.boxes.iter().chain(boxes) {
            self.has_box[square] ^= true;
            self.walker.toggle(square);
        }
        self.hash = zobrist::boxes(boxes);
        self.boxes.clear();
        self.boxes.extend_from_slice(boxes);
    }

    /// Takes on a stored state, and walks.
    pub fn enter(&mut self, key: &[Square]) {
        let (boxes, player) = split(key);
        self.load(boxes);
        self.walk(player);
    }

    /// Puts a box on an empty square, or takes one off.
    #[inline]
    pub fn toggle(&mut self, square: Square) {
        match self.boxes.binary_search(&square) {
            Ok(at) => _ = self.boxes.remove(at),
            Err(at) => self.boxes.insert(at, square),
        }
        self.hash ^= zobrist::toggle(square);
        self.has_box[square] ^= true;
        self.walker.toggle(square);
    }

    #[inline]
    pub fn shift(&mut self, from: Square, to: Square) {
        self.toggle(from);
        self.toggle(to);
    }

    /// Finds the area of a player on `player`.
    #[inline]
    pub fn walk(&mut self, player: Square) {
        self.walker.want_all();
        self.walker.walk(&[player]);
        self.area =
            Square::first(player.index()).find(|&square| self.reached(square)).unwrap_or(player);
    }

    /// About how many nanoseconds it takes to load a state and walk in it.
    pub fn effort(&self) -> u64 {
        (40 + self.board.floor() * 3 / 2 + 6 * self.boxes.len()) as u64
    }

    /// Writes the state's key. The last walk must have been among these boxes.
    #[inline]
    pub fn key(&self, key: &mut Vec<Square>) {
        key.clear();
        key.extend_from_slice(&self.boxes);
        key.push(self.area);
    }

    /// The Zobrist hash of the state whose key [`key`](Self::key) writes.
    #[inline]
    pub fn hash(&self) -> u64 {
        self.hash ^ zobrist::player(self.area)
    }

    #[inline(always)]
    pub fn boxes(&self) -> &[Square] {
        &self.boxes
    }

    /// The first square of the player's area.
    pub fn player(&self) -> Square {
        self.area
    }

    #[inline(always)]
    pub fn has_box(&self, square: Square) -> bool {
        self.has_box[square]
    }

    /// Whether `square` is floor without a box.
    #[inline(always)]
    pub fn is_free(&self, square: Square) -> bool {
        square != self.board.wall() && !self.has_box(square)
    }

    #[inline(always)]
    pub fn reached(&self, square: Square) -> bool {
        self.is_free(square) && self.walker.reached(square)
    }

    /// Whether `square` is free, but shut off from the player.
    #[inline(always)]
    pub fn is_shut(&self, square: Square) -> bool {
        self.is_free(square) && !self.walker.reached(square)
    }

    /// A bit for each way from `square` that leads into the player's area.
    #[inline(always)]
    pub fn sides(&self, square: Square) -> u8 {
        let around = self.board.around(square);
        (0..4).fold(0, |sides, way| sides | u8::from(self.reached(around[way])) << way)
    }

    /// The single steps that the box on `from` can make now.
    #[inline(always)]
    pub fn steps(
        &self,
        direction: SearchDirection,
        from: Square,
    ) -> impl Iterator<Item = MacroMove> {
        (0..4).filter_map(move |side| {
            let (to, other) = self.board.box_step(direction, from, side)?;
            (self.is_free(to) && self.is_free(other) && self.reached(self.board.next(from, side)))
                .then_some(MacroMove { from, to, side: side as u8, vanishes: false })
        })
    }
}
