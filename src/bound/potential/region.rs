//! A few squares, seen apart from the rest of the board.
//!
//! A *filling* is the set of them that hold a box, a bit for each. With the player's square it makes a *node*.
//! Boxes come and go at the region's edge, so each route is a path through the nodes, and only nodes on a
//! path from the start to a solved board are *alive*.

use bitvec::vec::BitVec;

use super::moves::Move;
use crate::board::{Image, Push, Square, Terrain};
use crate::deadlock::Patterns;

pub const MOST_SQUARES: usize = u16::BITS as usize;

/// The filling that boxes on these squares make.
pub fn filling(region: &[Square], boxes: impl IntoIterator<Item = Square>) -> usize {
    let places = boxes.into_iter().filter_map(|square| region.binary_search(&square).ok());
    places.fold(0, |filling, place| filling | 1 << place)
}

/// The squares of a filling.
pub fn boxes(region: &[Square], filling: usize) -> impl Iterator<Item = Square> {
    region.iter().enumerate().filter(move |it| filling >> it.0 & 1 == 1).map(|it| *it.1)
}

/// The squares that a turn or mirroring makes of these.
pub fn image(region: &[Square], image: &Image) -> Vec<Square> {
    let mut squares = Vec::from_iter(region.iter().map(|&square| image.square(square)));
    squares.sort_unstable();
    squares
}

pub struct Region {
    /// They ascend.
    pub squares: Vec<Square>,
    /// By the player's square, and then by filling.
    is_alive: BitVec,
    /// For each push that changes the filling, the fillings before and after it.
    changes: Vec<(Push, Vec<[u16; 2]>)>,
}

impl Region {
    pub fn new(terrain: &Terrain, patterns: Option<&[Patterns; 2]>, squares: Vec<Square>) -> Self {
        let (board, size) = (&terrain.board, squares.len());
        let mut bits = vec![0; board.floor() + 1];
        squares.iter().enumerate().for_each(|(place, &square)| bits[square] = 1 << place);
        let rules = Rules { terrain, patterns, squares: &squares, bits };
        let solved = (0..1 << size).filter(|&filling| is_solved(terrain, &squares, filling));
        let ends = solved.flat_map(|filling| terrain.ends.iter().map(move |&end| (filling, end)));
        let solvable =
            rules.spread(ends.collect(), false, BitVec::repeat(true, board.floor() << size));
        let start = filling(&squares, board.boxes().iter().copied());
        let starts = terrain.symmetry.starts().iter().map(|&player| (start, player));
        let is_alive = rules.spread(starts.collect(), true, solvable);

        let changes = |push: Push| {
            let (stand, change) = (board.stand(push).index() << size, rules.change(push));
            let is_step = |&filling: &usize| {
                is_alive[stand | filling]
                    && is_alive[push.from.index() << size | filling ^ change]
                    && rules.allows(filling, push)
            };
            (
                push,
                (0..1 << size)
                    .filter(is_step)
                    .map(|it| [it as u16, (it ^ change) as u16])
                    .collect(),
            )
        };
        let changes = board.pushes().filter(|&push| rules.change(push) != 0).map(changes).collect();
        Self { squares, is_alive, changes }
    }

    pub fn is_alive(&self, filling: usize, player: Square) -> bool {
        self.is_alive[player.index() << self.squares.len() | filling]
    }

    /// The fillings before and after a move that changes them. Any other move can be made with each filling
    /// that is alive at both its ends.
    pub fn changes(&self, step: &Move) -> Option<&[[u16; 2]]> {
        let key = step.push.map(|push| (push.from, push.way))?;
        let at = self.changes.binary_search_by_key(&key, |it| (it.0.from, it.0.way)).ok()?;
        Some(&self.changes[at].1)
    }
}

/// Whether a solved board can have this filling.
pub fn is_solved(terrain: &Terrain, region: &[Square], filling: usize) -> bool {
    let board = &terrain.board;
    let goals =
        region.iter().rev().fold(0, |goals, &it| goals << 1 | usize::from(board.is_goal(it)));
    let spare = board.goals().len() - board.boxes().len();
    filling & !goals == 0 && (goals ^ filling).count_ones() as usize <= spare
}

struct Rules<'a> {
    terrain: &'a Terrain,
    patterns: Option<&'a [Patterns; 2]>,
    squares: &'a [Square],
    /// For each square of the board, its bit or 0.
    bits: Vec<usize>,
}

impl Rules<'_> {
    fn change(&self, push: Push) -> usize {
        self.bits[push.from] | self.bits[self.terrain.board.target(push)]
    }

    /// Whether a route could make this push while the region has this filling.
    fn allows(&self, before: usize, push: Push) -> bool {
        let (board, change) = (&self.terrain.board, self.change(push));
        let fits = |filling: usize| {
            let outside = board.boxes().len().checked_sub(filling.count_ones() as usize);
            outside.is_some_and(|outside| outside <= board.live() - self.squares.len())
        };
        let is_free = |patterns: &Patterns, filling: usize| {
            let mut list = [Square::NONE; MOST_SQUARES];
            list.iter_mut().zip(boxes(self.squares, filling)).for_each(|(slot, it)| *slot = it);
            !patterns.forbid(push, &list[..filling.count_ones() as usize])
        };
        let after = before ^ change;
        before & (change | self.bits[board.stand(push)]) == self.bits[push.from]
            && fits(before)
            && fits(after)
            && self
                .patterns
                .is_none_or(|[ahead, behind]| is_free(ahead, after) && is_free(behind, before))
    }

    /// The nodes that these reach, or backward that reach these, through the `open` ones.
    fn spread(
        &self,
        mut pending: Vec<(usize, Square)>,
        is_forward: bool,
        mut open: BitVec,
    ) -> BitVec {
        let (board, all) = (&self.terrain.board, open.clone());
        while let Some((filling, at)) = pending.pop() {
            let node = at.index() << self.squares.len() | filling;
            if filling & self.bits[at] != 0 || !open.replace(node, false) {
                continue;
            }
            for (way, next) in board.around(at).into_iter().enumerate() {
                if next != board.wall() && open[next.index() << self.squares.len() | filling] {
                    pending.push((filling, next));
                }
                let push = Push { from: if is_forward { next } else { at }, way: way as u8 };
                if board.can_push(push.from, way) && self.change(push) != 0 {
                    let other = filling ^ self.change(push);
                    let (before, player) =
                        if is_forward { (filling, next) } else { (other, board.stand(push)) };
                    pending.extend(self.allows(before, push).then_some((other, player)));
                }
            }
        }
        all ^ open
    }
}
