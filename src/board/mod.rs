//! The solver's view of a level: numbered squares, bitboards, pushes and pulls, hashes and keys.

mod assignment;
pub mod bits;
mod choose;
pub mod few;
pub mod geometry;
pub mod grid;
mod key;
pub mod layout;
pub mod macro_move;
mod outline;
pub mod ring;
mod sides;
mod square_set;
mod step;
mod symmetry;
mod terrain;
#[cfg(test)]
mod tests;
mod units;
mod walk;
pub mod zobrist;

use std::collections::VecDeque;

use ahash::{AHashMap, AHashSet};
use bitvec::vec::BitVec;

pub use assignment::{Assignment, Costs};
pub use choose::{Ranks, binomial, choices};
pub use key::{Keys, Shape, Stem};
pub use outline::Settled;
pub use sides::Sides;
pub use square_set::SquareSet;
pub use step::{Mover, Reach};
pub use symmetry::{Image, Symmetry};
pub use terrain::{State, Terrain};
pub use units::{Cost, Metric, SearchDirection, Square, Stance};
pub use walk::{Floor, Walker};

use crate::level::{Direction, Level, Position, Tile};
use outline::Outline;

/// Routes are counted up to here, where the numbers of JSON stop being exact.
pub const MOST_ROUTES: u64 = 1 << 53;

/// An index into [`Direction::ALL`]. Its opposite is `way ^ 1`.
pub type Way = usize;

/// The box on `from` goes one square along `way`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Push {
    pub from: Square,
    pub way: u8,
}

/// A level without its decoration, in which some box is off its goal.
#[derive(Clone)]
pub struct Board {
    positions: Vec<Position>,
    /// Each square's neighbours. A last row stands for every wall.
    next: Vec<[Square; 4]>,
    live: usize,
    /// For each square, a bit for each way in which a box may leave it.
    exits: Vec<u8>,
    is_goal: SquareSet,
    goals: Vec<Square>,
    boxes: Vec<Square>,
    player: Square,
    sides: Sides,
    is_whole: bool,
}

impl Board {
    /// Numbers the squares and finds the dead ones. It allows only the pushes that a box alone on the
    /// board can make on its way from a start to a goal: other boxes only get in the way.
    pub fn new(level: &Level) -> Result<Self, Settled> {
        let outline = Outline::of(level)?;
        let draft = Self::number(&outline);
        let [reached, finishes] = draft.lone_box();
        let is_stranded = |&&at: &&Square| !finishes[draft.sides.stance(at, draft.player).index()];
        if let Some(&square) = draft.boxes.iter().find(is_stranded) {
            return Err(Settled::Stranded(draft.position(square)));
        }
        let board = draft.pruned(outline, &(reached & finishes));
        Settled::enough_goals(board.goals.len(), board.boxes.len(), " that a box can reach")?;
        Ok(board)
    }

    /// The board of every state that can be solved, whether the level's start leads to it or not. Its
    /// boxes stand on its first goals, so there are fewer than the level's if the goals are too few.
    pub fn whole(level: &Level) -> Result<Self, Settled> {
        let mut outline = Outline::whole(level)?;
        outline.boxes = outline.goals.iter().copied().take(outline.boxes.len()).collect();
        let draft = Self::number(&outline);
        let [_, finishes] = draft.lone_box();
        Ok(Self { is_whole: true, ..draft.pruned(outline, &finishes) })
    }

    /// The boxes of its level that are not on its floor, in reading order.
    pub fn sealed_boxes(&self, level: &Level) -> Vec<Position> {
        let floor = AHashSet::<_>::from_iter(&self.positions);
        level.boxes().iter().copied().filter(|at| !floor.contains(at)).collect()
    }

    /// The goals that no box could reach even if it were alone, in reading order. If that leaves enough,
    /// the boxes that can never move count as walls.
    pub fn unreached_goals(level: &Level) -> Vec<Position> {
        let goals = || level.tiles().positions().filter(|&at| level.tiles()[at] == Tile::Goal);
        let unreached = |outline: Outline| {
            let (draft, mut tiles) = (Self::number(&outline), level.tiles().clone());
            let [reached, _] = draft.lone_box();
            let is_reached = |&at: &Square| draft.sides.stances(at).any(|it| reached[it.index()]);
            let reached = draft.squares().filter(is_reached).map(|square| draft.position(square));
            reached.chain(level.boxes().iter().copied()).for_each(|at| tiles[at] = Tile::Floor);
            Vec::from_iter(goals().filter(|&at| tiles[at] == Tile::Goal))
        };
        let explains = |lost: &Vec<_>| goals().count() - lost.len() < level.boxes().len();
        let alone = Outline::whole(level).map(unreached).ok().filter(explains);
        alone.or_else(|| Outline::playable(level).map(unreached).ok()).unwrap_or_default()
    }

    /// A board on which every square is live and every push between floor squares is allowed.
    fn number(outline: &Outline) -> Self {
        let positions = outline.floor.clone();
        let wall = Square::new(positions.len());
        let numbers: AHashMap<Position, Square> =
            positions.iter().copied().zip(Square::first(positions.len())).collect();
        let at = |position| numbers.get(&position).copied().unwrap_or(wall);
        let around = |&(x, y): &Position| {
            [(x, y.wrapping_sub(1)), (x, y + 1), (x.wrapping_sub(1), y), (x + 1, y)].map(at)
        };
        let next: Vec<_> = positions.iter().map(around).chain([[wall; 4]]).collect();
        let axis = |a: Square, b: Square| if a != wall && b != wall { 0b11 } else { 0 };
        let goals: Vec<_> = outline.goals.iter().copied().map(at).collect();
        let is_goal = SquareSet::new(positions.len(), &goals);
        Self {
            live: positions.len(),
            exits: next.iter().map(|to| axis(to[0], to[1]) | axis(to[2], to[3]) << 2).collect(),
            is_goal,
            goals,
            boxes: outline.boxes.iter().copied().map(at).collect(),
            player: at(outline.player),
            sides: Sides::new(&next),
            positions,
            next,
            is_whole: false,
        }
    }

    /// The stances that a box alone on the board can get to from a start, and those from which it can get
    /// to a goal.
    fn lone_box(&self) -> [BitVec; 2] {
        let stances = self.sides.count(self.floor());
        let (mut onward, mut back) = (vec![Vec::new(); stances], vec![Vec::new(); stances]);
        for (before, after) in self.pushes().map(|push| self.stances_of(push)) {
            onward[before].push(after);
            back[after].push(before);
        }
        let spread = |edges: &[Vec<Stance>], mut pending: Vec<Stance>| {
            let mut seen = BitVec::<usize>::repeat(false, stances);
            while let Some(stance) = pending.pop() {
                if !seen.replace(stance.index(), true) {
                    pending.extend(&edges[stance]);
                }
            }
            seen
        };
        let starts = self.boxes.iter().map(|&square| self.sides.stance(square, self.player));
        let ends = self.goals.iter().flat_map(|&goal| self.sides.stances(goal));
        [spread(&onward, starts.collect()), spread(&back, ends.collect())]
    }

    /// The board of the same outline, on which a box keeps to the `useful` stances.
    fn pruned(&self, mut outline: Outline, useful: &BitVec) -> Self {
        let mut exits = vec![0; self.next.len()];
        for push in self.pushes() {
            let (before, after) = self.stances_of(push);
            exits[push.from] |=
                u8::from(useful[before.index()] && useful[after.index()]) << push.way;
        }
        let is_live = |&square: &Square| self.sides.stances(square).any(|it| useful[it.index()]);
        let (live, dead): (Vec<_>, Vec<_>) = self.squares().partition(is_live);
        outline.floor = live.iter().chain(&dead).map(|&square| self.position(square)).collect();
        let goals = live.iter().filter(|&&square| self.is_goal(square));
        outline.goals = goals.map(|&square| self.position(square)).collect();
        let exits = live.iter().chain(&dead).map(|&square| exits[square]).chain([0]).collect();
        Self { live: live.len(), exits, ..Self::number(&outline) }
    }

    /// How many floor squares there are.
    #[inline(always)]
    pub fn floor(&self) -> usize {
        self.positions.len()
    }

    /// How many live squares there are. They are the squares below this number.
    #[inline(always)]
    pub fn live(&self) -> usize {
        self.live
    }

    /// The number that stands for every wall: one past the floor.
    #[inline(always)]
    pub fn wall(&self) -> Square {
        Square::new(self.floor())
    }

    /// Every floor square.
    pub fn squares(&self) -> impl DoubleEndedIterator<Item = Square> + Clone + use<> {
        Square::first(self.floor())
    }

    /// Every live square.
    pub fn live_squares(&self) -> impl DoubleEndedIterator<Item = Square> + Clone + use<> {
        Square::first(self.live)
    }

    /// The neighbour of `square`, which may be [`wall`](Self::wall).
    #[inline(always)]
    pub fn next(&self, square: Square, way: Way) -> Square {
        self.next[square][way]
    }

    /// All four neighbours of `square`.
    #[inline(always)]
    pub fn around(&self, square: Square) -> [Square; 4] {
        self.next[square]
    }

    /// Whether a route could push a box from `square` along `way`, were nothing in the way.
    #[inline(always)]
    pub fn can_push(&self, square: Square, way: Way) -> bool {
        self.exits[square] >> way & 1 == 1
    }

    /// Every push that [`can_push`](Self::can_push) allows.
    pub fn pushes(&self) -> impl Iterator<Item = Push> {
        let all = self.live_squares().flat_map(|from| (0..4).map(move |way| Push { from, way }));
        all.filter(|push| self.can_push(push.from, push.way.into()))
    }

    /// Where the box lands.
    #[inline(always)]
    pub fn target(&self, push: Push) -> Square {
        self.next(push.from, push.way as Way & 3)
    }

    /// Where the player stands before the push. Afterwards the player is on `push.from`.
    #[inline(always)]
    pub fn stand(&self, push: Push) -> Square {
        self.next(push.from, (push.way as Way ^ 1) & 3)
    }

    /// Where a box on `from` goes when the player pushes or pulls it from `side`, and the one more
    /// square that must be free for that. `None` if no route makes that step.
    #[inline(always)]
    pub fn box_step(
        &self,
        direction: SearchDirection,
        from: Square,
        side: Way,
    ) -> Option<(Square, Square)> {
        if direction == SearchDirection::Forward {
            let to = self.next(from, side ^ 1);
            self.can_push(from, side ^ 1).then(|| (to, self.next(from, side)))
        } else {
            let to = self.next(from, side);
            self.can_push(to, side ^ 1).then(|| (to, self.next(to, side)))
        }
    }

    /// Where the box is before and after the push is made or (backward) undone, and where that leaves
    /// the player.
    #[inline(always)]
    pub fn squares_of(&self, push: Push, direction: SearchDirection) -> (Square, Square, Square) {
        match direction {
            SearchDirection::Forward => (push.from, self.target(push), push.from),
            SearchDirection::Backward => (self.target(push), push.from, self.stand(push)),
        }
    }

    /// The box's stance before and after the push.
    #[inline(always)]
    pub fn stances_of(&self, push: Push) -> (Stance, Stance) {
        (
            self.sides.stance(push.from, self.stand(push)),
            self.sides.stance(self.target(push), push.from),
        )
    }

    #[inline(always)]
    pub fn is_goal(&self, square: Square) -> bool {
        self.is_goal.contains(square)
    }

    /// The goals that some box can reach, ascending. There are at least as many as boxes.
    pub fn goals(&self) -> &[Square] {
        &self.goals
    }

    pub fn has_spare_goals(&self) -> bool {
        self.goals.len() > self.boxes.len()
    }

    /// The number of ways to fill the goals.
    pub fn endings(&self) -> u64 {
        binomial(self.goals.len(), self.boxes.len())
    }

    /// Where the boxes start, ascending.
    #[inline(always)]
    pub fn boxes(&self) -> &[Square] {
        &self.boxes
    }

    /// Where the player starts.
    pub fn player(&self) -> Square {
        self.player
    }

    #[inline(always)]
    pub fn sides(&self) -> &Sides {
        &self.sides
    }

    /// Where `square` lies in the level.
    pub fn position(&self, square: Square) -> Position {
        self.positions[square]
    }

    /// The colour of `square` on a chessboard. Every move changes the player's.
    #[inline(always)]
    pub fn colour(&self, square: Square) -> u8 {
        let (column, row) = self.position(square);
        ((column + row) % 2) as u8
    }

    /// The walk from the start to each square, among the first boxes.
    pub fn first_walks(&self) -> Vec<u16> {
        self.distances(&[self.player()], |at| self.boxes().binary_search(&at).is_ok())
    }

    /// Walking distances from the nearest of `from`, keeping off `blocked` squares. `u16::MAX`
    /// marks a square that is not reached, and the wall.
    pub fn distances(&self, from: &[Square], blocked: impl Fn(Square) -> bool) -> Vec<u16> {
        let mut distance = vec![u16::MAX; self.next.len()];
        from.iter().for_each(|&square| distance[square] = 0);
        let mut pending: VecDeque<_> = from.iter().copied().collect();
        while let Some(at) = pending.pop_front() {
            for to in self.around(at) {
                if to != self.wall() && distance[to] == u16::MAX && !blocked(to) {
                    distance[to] = distance[at] + 1;
                    pending.push_back(to);
                }
            }
        }
        distance
    }

    /// The moves that make these pushes from the start, by a shortest walk to each. `None` if
    /// the player cannot get to one.
    pub fn moves(&self, pushes: &[Push]) -> Option<Vec<Direction>> {
        let mut boxes = SquareSet::new(self.floor(), &self.boxes);
        let (mut moves, mut player) = (Vec::new(), self.player);
        let (mut distance, mut queue) = (vec![u16::MAX; self.next.len()], Vec::new());
        for &push in pushes {
            // The search goes out from the push, and only as far as the player.
            queue.push(self.stand(push));
            distance[self.stand(push)] = 0;
            let mut done = 0;
            while distance[player] == u16::MAX {
                let at = *queue.get(done)?;
                done += 1;
                for to in self.around(at) {
                    if to != self.wall() && distance[to] == u16::MAX && !boxes.contains(to) {
                        distance[to] = distance[at] + 1;
                        queue.push(to);
                    }
                }
            }
            while player != self.stand(push) {
                let way =
                    (0..4).find(|&way| distance[self.next(player, way)] < distance[player])?;
                moves.push(Direction::ALL[way]);
                player = self.next(player, way);
            }
            queue.drain(..).for_each(|square| distance[square] = u16::MAX);
            moves.push(Direction::ALL[push.way as usize]);
            boxes.remove(push.from);
            boxes.insert(self.target(push));
            player = push.from;
        }
        Some(moves)
    }

    /// The pushes of a legal route in LURD, each with the route's own walk to it. It ends at a step that is not legal.
    pub fn steps(&self, route: &str) -> Vec<Reach> {
        let mut boxes = SquareSet::new(self.floor(), &self.boxes);
        let (mut steps, mut player, mut walk) = (Vec::new(), self.player, 0);
        for letter in route.bytes() {
            let Some(way) = b"udlr".iter().position(|&own| own == letter.to_ascii_lowercase())
            else {
                break;
            };
            (player, walk) = (self.next(player, way), walk + 1);
            let to = self.next(player, way);
            if player == self.wall()
                || boxes.contains(player) && (!self.can_push(player, way) || boxes.contains(to))
            {
                break;
            } else if boxes.contains(player) {
                boxes.remove(player);
                boxes.insert(to);
                let push = Push { from: player, way: way as u8 };
                steps.push(Reach { push, walk: std::mem::take(&mut walk) - 1 });
            }
        }
        steps
    }
}
