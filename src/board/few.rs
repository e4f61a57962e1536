//! A few boxes alone on the board: the states that the tables are made of.

use super::SearchDirection::{self, Backward, Forward};
use super::{Board, Push, Ranks, Square, Terrain};

/// The squares of the boxes, ascending.
pub type Set<const SIZE: usize> = [Square; SIZE];

/// A push that was made or undone, and the state that it led to.
pub struct Shift<const SIZE: usize> {
    pub push: Push,
    pub set: Set<SIZE>,
    /// Where the box that moved is now, and the way from there to the player.
    pub moved: Square,
    pub side: u8,
}

/// Sets of one size. Of a set's symmetric images, only the one of least rank is searched.
#[derive(Clone, Copy)]
pub struct Few<'a, const SIZE: usize> {
    pub terrain: &'a Terrain,
    pub ranks: &'a Ranks,
}

/// A sorting network, which has no branch to mispredict.
#[inline(always)]
pub fn sorted<const SIZE: usize>(mut set: Set<SIZE>) -> Set<SIZE> {
    for end in 1..SIZE {
        for back in 0..end {
            let at = end - back;
            (set[at - 1], set[at]) = (set[at - 1].min(set[at]), set[at - 1].max(set[at]));
        }
    }
    set
}

#[inline(always)]
pub fn holds<const SIZE: usize>(set: &Set<SIZE>, square: Square) -> bool {
    let mut found = false;
    for &other in set {
        found |= other == square;
    }
    found
}

/// The square beside a box that a *slot* names: 4 × the box's place + the way from the box.
#[inline(always)]
pub fn beside<const SIZE: usize>(board: &Board, set: &Set<SIZE>, slot: usize) -> Square {
    board.next(set[slot / 4], slot % 4)
}

impl<const SIZE: usize> Few<'_, SIZE> {
    /// The step in `direction` of a player in this slot, if there is one: a push of the slot's box
    /// forward, and a pull backward.
    #[inline(always)]
    pub fn shift(
        self,
        set: &Set<SIZE>,
        slot: usize,
        direction: SearchDirection,
    ) -> Option<Shift<SIZE>> {
        let (board, from, side) = (&self.terrain.board, set[slot / 4], slot as u8 % 4);
        let push = Push {
            from: if direction == Forward { from } else { beside(board, set, slot) },
            way: side ^ 1,
        };
        let (moved, entered) = match direction {
            Forward => (board.target(push), board.target(push)),
            Backward => (push.from, board.stand(push)),
        };
        if !board.can_push(push.from, push.way.into()) | holds(set, entered) {
            return None;
        }
        let mut set = *set;
        for square in &mut set {
            *square = if *square == from { moved } else { *square };
        }
        Some(Shift { push, set: sorted(set), moved, side })
    }

    #[inline(always)]
    pub fn image(self, set: &Set<SIZE>, image: usize) -> Set<SIZE> {
        let (image, mut set) = (&self.terrain.symmetry.images()[image], *set);
        for square in &mut set {
            *square = image.square(*square);
        }
        sorted(set)
    }

    /// The least rank among the set's images, and the numbers of the images that have it.
    #[inline(always)]
    pub fn least(self, set: &Set<SIZE>) -> (usize, Bits) {
        let (mut least, mut images) = (self.ranks.of(set), 1);
        for image in 1..self.terrain.symmetry.images().len() {
            let rank = self.ranks.of(&self.image(set, image));
            images = if rank < least { 0 } else { images } | u32::from(rank <= least) << image;
            least = least.min(rank);
        }
        (least, Bits(images))
    }
}

/// The places of the ones in a mask, ascending.
pub struct Bits(pub u32);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let place = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(place)
    }
}
