//! The pushes that a position allows, and those that could have led to it.

use super::{Board, Floor, Push, Square, Walker, Way};

const NO_BOX: u16 = u16::MAX / 4;

/// A push, and the walk between the player and it.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Reach {
    pub push: Push,
    pub walk: u32,
}

/// A box set that is changed in place. One for each thread.
pub struct Mover<'a> {
    board: &'a Board,
    walker: Walker<'a>,
    boxes: Vec<Square>,
    /// For each square and the wall, its place in `boxes`.
    index: Vec<u16>,
}

impl<'a> Mover<'a> {
    pub fn new(board: &'a Board, floor: &'a Floor) -> Self {
        let index = vec![NO_BOX; board.floor() + 1];
        Self { board, walker: Walker::new(board, floor), boxes: Vec::new(), index }
    }

    /// The boxes, ascending.
    #[inline(always)]
    pub fn boxes(&self) -> &[Square] {
        &self.boxes
    }

    #[inline(always)]
    pub fn has_box(&self, square: Square) -> bool {
        self.index[square] != NO_BOX
    }

    /// Replaces the box set with `boxes`, which ascend.
    #[inline(always)]
    pub fn place(&mut self, boxes: &[Square]) {
        for &square in &self.boxes {
            self.index[square] = NO_BOX;
            self.walker.toggle(square);
        }
        self.boxes.resize(boxes.len(), Square::default());
        for (at, (own, &square)) in self.boxes.iter_mut().zip(boxes).enumerate() {
            *own = square;
            self.index[square] = at as u16;
            self.walker.toggle(square);
        }
    }

    /// Moves one box.
    #[inline(always)]
    pub fn shift(&mut self, from: Square, to: Square) {
        self.walker.toggle(from);
        self.walker.toggle(to);
        let (boxes, index) = (&mut self.boxes[..], &mut self.index[..]);
        let mut at = std::mem::replace(&mut index[from], NO_BOX) as usize;
        let toward = if to > from { 1 } else { usize::MAX };
        // Each box between the two squares moves one place, into the gap.
        while let Some(&other) =
            boxes.get(at.wrapping_add(toward)).filter(|&&other| (other < to) == (to > from))
        {
            boxes[at] = other;
            index[other] = at as u16;
            at = at.wrapping_add(toward);
        }
        boxes[at] = to;
        index[to] = at as u16;
    }

    /// Names a square beside a box: 4 × the box's place + the way from the box to the square.
    /// The least such number, and one above any real one if no box is beside it.
    #[inline(always)]
    pub fn slot(&self, player: Square) -> u16 {
        let around = self.board.around(player);
        let slot = |way: Way| self.index[around[way ^ 1].index()] * 4 + way as u16;
        slot(0).min(slot(1)).min(slot(2).min(slot(3)))
    }

    /// Whether `push` could have been the last one, given that a box is on its target.
    #[inline(always)]
    fn could_end(&self, push: Push) -> bool {
        self.board.can_push(push.from, push.way.into())
            & !self.has_box(push.from)
            & !self.has_box(self.board.stand(push))
    }

    /// The pushes that could have left the player on `player`.
    #[inline(always)]
    pub fn arrivals(&self, player: Square, out: &mut Vec<Reach>) {
        out.clear();
        for way in 0..4 {
            let push = Push { from: player, way };
            if self.has_box(self.board.target(push)) & self.could_end(push) {
                out.push(Reach { push, walk: 0 });
            }
        }
    }

    /// The pushes that the nearest of `players` can walk to.
    #[inline(always)]
    pub fn pushes(&mut self, players: &[Square], out: &mut Vec<Reach>) {
        let board = self.board;
        self.candidates(out, |from, way| {
            let push = Push { from, way: way as u8 };
            (
                push,
                board.can_push(from, way)
                    & !self.has_box(board.target(push))
                    & !self.has_box(board.stand(push)),
            )
        });
        self.keep_reached(players, out, |push| board.stand(push));
    }

    /// The pushes that could have been the last, after which the player can walk to `players`.
    #[inline(always)]
    pub fn landings(&mut self, players: &[Square], out: &mut Vec<Reach>) {
        self.candidates(out, |square, way| {
            let push = Push { from: self.board.next(square, way ^ 1), way: way as u8 };
            (push, self.could_end(push))
        });
        self.keep_reached(players, out, |push| push.from);
    }

    /// The squares beside a box that `player` can walk to. One may be listed more than once.
    #[inline(never)]
    pub fn touching(&mut self, player: Square, out: &mut Vec<Reach>) {
        self.candidates(out, |square, way| {
            let from = self.board.next(square, way ^ 1);
            (Push { from, way: way as u8 }, (from != self.board.wall()) & !self.has_box(from))
        });
        out.iter().for_each(|reach| self.walker.want(reach.push.from));
        self.walker.walk(&[player]);
        let walker = &self.walker;
        compact(out, |reach| walker.reached(reach.push.from));
    }

    /// The squares that any of `players` can walk to, ascending.
    pub fn area(&mut self, players: &[Square]) -> impl Iterator<Item = Square> + use<'a, '_> {
        self.walker.want_all();
        self.walker.walk(players);
        self.board.squares().filter(|&square| self.walker.reached(square) && !self.has_box(square))
    }

    /// Collects without a branch: which pushes are open is too random to predict.
    #[inline(always)]
    fn candidates(&self, out: &mut Vec<Reach>, probe: impl Fn(Square, Way) -> (Push, bool)) {
        out.resize(
            4 * self.boxes.len(),
            Reach { push: Push { from: Square::default(), way: 0 }, walk: 0 },
        );
        let (slots, mut count) = (&mut out[..], 0);
        for &square in &self.boxes {
            for way in 0..4 {
                let (push, open) = probe(square, way);
                slots[count].push = push;
                count += usize::from(open);
            }
        }
        out.truncate(count);
    }

    #[inline(always)]
    fn keep_reached(
        &mut self,
        players: &[Square],
        out: &mut Vec<Reach>,
        place: impl Fn(Push) -> Square,
    ) {
        out.iter().for_each(|reach| self.walker.want(place(reach.push)));
        self.walker.walk(players);
        let walker = &self.walker;
        compact(out, |reach| walker.reached(place(reach.push)));
        for reach in out {
            reach.walk = walker.distance(place(reach.push));
        }
    }
}

/// `Vec::retain` without a branch.
#[inline(always)]
fn compact(reaches: &mut Vec<Reach>, keep: impl Fn(Reach) -> bool) {
    let (slots, mut count) = (&mut reaches[..], 0);
    for at in 0..slots.len() {
        let reach = slots[at];
        slots[count] = reach;
        count += usize::from(keep(reach));
    }
    reaches.truncate(count);
}
