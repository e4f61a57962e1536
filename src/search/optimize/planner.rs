//! The cheapest path of one box to a given square, while the others stand still.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::job::{Job, walk_effort};
use super::lone::{LoneBox, NEVER, turn};
use super::prices::Prices;
use crate::board::{Board, Push, Square, Walker, zobrist};
use crate::build_limits::GoOn;

/// In place of a way: the last push may go in any.
pub const ANY_WAY: u8 = 4;

/// The nanoseconds between two looks at the clock.
const CHECK_EVERY: u64 = 500_000;

/// A macro move whose path is left open. It takes the cheapest that the other boxes allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leg {
    pub from: Square,
    pub to: Square,
    /// The way of the last push, or [`ANY_WAY`].
    pub way: u8,
    /// Where its path leaves the player, and what that costs with the walk to it.
    pub player: Square,
    pub cost: u32,
}

impl Leg {
    pub fn new(from: Square, to: Square) -> Self {
        Self { from, to, way: ANY_WAY, player: Square::NONE, cost: 0 }
    }
}

/// A push that A* may make next.
#[derive(Clone, Copy)]
struct Node {
    push: Push,
    /// The cost up to the push. It holds a lower bound on the last walk, if `guess` is not 0.
    cost: u32,
    guess: u32,
    parent: u32,
}

/// A search's answer. Without a player, there is no path that costs less than `cost`.
#[derive(Clone, Copy)]
struct Answer {
    hash: u64,
    cost: u32,
    player: Square,
}

/// A set of boxes, and the searches among them.
pub struct Planner<'a> {
    board: &'a Board,
    prices: Prices,
    pub lone: LoneBox<'a>,
    walker: Walker<'a>,
    /// For each square and the wall, whether it is floor without a box.
    is_free: Vec<bool>,
    hash: u64,
    answers: Vec<Answer>,
    nodes: Vec<Node>,
    /// The estimate, and the node's number reversed, so that the newest of equals is first.
    waiting: BinaryHeap<Reverse<u64>>,
    /// For each square, a bit for each push that the search has made.
    closed: Vec<u8>,
    walk_effort: u64,
    /// In nanoseconds: the effort so far, the most that is allowed, and that of the next check.
    effort: u64,
    most_effort: u64,
    next_check: u64,
    go_on: GoOn<'a>,
}

impl<'a> Planner<'a> {
    /// The bytes that it takes beyond the `memory` of its tables.
    pub fn overhead(board: &Board) -> usize {
        1200 * board.live() + 20 * board.floor() + 10_000
    }

    /// It begins with the level's boxes. `answers` is how many are worth keeping.
    pub fn new(job: Job<'a>, memory: usize, answers: usize) -> Self {
        let Job { geometry, prices, go_on, limits, .. } = job;
        let board = geometry.board;
        let answers = answers.min(memory / 2 / size_of::<Answer>()).max(1);
        let mut planner = Self {
            board,
            prices,
            lone: LoneBox::new(board, prices, memory / 2),
            walker: Walker::new(board, &geometry.floor),
            is_free: board.squares().map(|_| true).chain([false]).collect(),
            hash: 0,
            answers: vec![Answer { hash: 0, cost: 0, player: Square::NONE }; 1 << answers.ilog2()],
            nodes: Vec::new(),
            waiting: BinaryHeap::new(),
            closed: vec![0; board.live()],
            walk_effort: 2 * walk_effort(board),
            effort: 4 * answers as u64,
            most_effort: limits.states.saturating_mul(1000),
            next_check: 0,
            go_on,
        };
        board.boxes().iter().for_each(|&square| planner.toggle(square));
        planner
    }

    /// In nanoseconds, as estimated from sizes.
    pub fn effort(&self) -> u64 {
        self.effort + self.lone.effort
    }

    /// Adds the effort of the search that it serves.
    #[inline(always)]
    pub fn charge(&mut self, effort: u64) {
        self.effort += effort;
    }

    /// Whether the job's states are spent, or it is halted. It is cheap to ask often.
    #[inline(always)]
    pub fn is_over(&mut self) -> bool {
        let effort = self.effort();
        if effort >= self.next_check {
            self.next_check = effort + CHECK_EVERY;
            if !(self.go_on)() {
                self.most_effort = 0;
            }
        }
        effort >= self.most_effort
    }

    #[inline(always)]
    pub fn is_free(&self, square: Square) -> bool {
        self.is_free[square]
    }

    /// Puts a box on an empty square, or takes one off.
    #[inline(always)]
    pub fn toggle(&mut self, square: Square) {
        self.is_free[square] ^= true;
        self.walker.toggle(square);
        self.hash ^= zobrist::toggle(square);
    }

    /// Moves the leg's box, or takes it back.
    #[inline(always)]
    pub fn perform(&mut self, leg: &Leg) {
        self.toggle(leg.from);
        self.toggle(leg.to);
    }

    /// Fills in the leg's cost and player. Returns whether it can be done for at most `limit`.
    ///
    /// Answers are remembered by their hash alone, so one may be wrong. [`path`](Self::path) is not.
    #[inline(always)]
    pub fn plan(&mut self, player: Square, leg: &mut Leg, limit: u32) -> bool {
        let hash = self.hash
            ^ zobrist::player(player)
            ^ zobrist::player(leg.from).rotate_left(7)
            ^ zobrist::player(leg.to).rotate_left(13 + u32::from(leg.way));
        let slot = hash as usize & (self.answers.len() - 1);
        let mut answer = self.answers[slot];
        self.effort += 25;
        if answer.hash != hash || answer.player == Square::NONE && answer.cost <= limit {
            answer = match self.search(player, leg, limit) {
                Ok((last, cost)) => Answer { hash, cost, player: self.nodes[last].push.from },
                Err(cost) => Answer { hash, cost, player: Square::NONE },
            };
            self.answers[slot] = answer;
        }
        (leg.cost, leg.player) = (answer.cost, answer.player);
        answer.cost <= limit
    }

    /// Adds the leg's pushes to a route. Returns whether it can be done.
    pub fn path(&mut self, player: Square, leg: &Leg, route: &mut Vec<Push>) -> bool {
        let Ok((last, _)) = self.search(player, leg, NEVER - 1) else { return false };
        let parent = |node: &&Node| self.nodes.get(node.parent as usize);
        let start = route.len();
        route.extend(std::iter::successors(self.nodes.get(last), parent).map(|node| node.push));
        route[start..].reverse();
        true
    }

    /// The last node and the cost of the cheapest path, or a lower bound that is over `limit`.
    #[inline(never)]
    fn search(&mut self, player: Square, leg: &Leg, limit: u32) -> Result<(usize, u32), u32> {
        self.nodes.drain(..).for_each(|node| self.closed[node.push.from] = 0);
        self.waiting.clear();
        self.is_free[leg.from] = true;
        let found = self.a_star(player, leg, limit);
        self.is_free[leg.from] = false;
        self.effort += 60 + 25 * self.nodes.len() as u64;
        found
    }

    /// A long walk round the box is only measured when its node comes up, and most never do.
    #[inline(always)]
    fn a_star(&mut self, player: Square, leg: &Leg, limit: u32) -> Result<(usize, u32), u32> {
        let Self { board, walker, is_free, nodes, waiting, closed, .. } = self;
        let (board, rest) = (*board, self.lone.toward(leg.to));
        let (push_price, step_price) = (self.prices.of(1, 1) as u32, self.prices.step as u32);
        let estimate = |node: &Node| node.cost + rest[node.push.from][node.push.way as usize & 3];
        let open = |from: Square, way: u8| {
            let push = Push { from, way };
            let is_useful = rest[from][way as usize] < NEVER;
            (is_useful && is_free[board.target(push)] && is_free[board.stand(push)]).then_some(push)
        };
        let key =
            |node: &Node, id: usize| Reverse(u64::from(estimate(node)) << 32 | !id as u32 as u64);

        let firsts = [0, 1, 2, 3].map(|way| open(leg.from, way));
        if firsts == [None; 4] {
            return Err(NEVER);
        }
        firsts.iter().flatten().for_each(|&push| walker.want(board.stand(push)));
        walker.walk(&[player]);
        self.effort += self.walk_effort;
        for push in firsts.into_iter().flatten().filter(|&push| walker.reached(board.stand(push))) {
            let cost = step_price * walker.distance(board.stand(push));
            let node = Node { push, cost, guess: 0, parent: u32::MAX };
            waiting.push(key(&node, nodes.len()));
            nodes.push(node);
        }

        let mut next = None;
        while let Some(Reverse(least)) = next.take().or_else(|| waiting.pop()) {
            let (id, least) = (!least as u32 as usize, (least >> 32) as u32);
            let Node { push, cost, guess, parent } = nodes[id];
            if least > limit {
                return Err(least);
            }
            if closed[push.from] >> push.way & 1 == 1 {
                continue;
            }
            if guess > 0 {
                [leg.from, push.from].into_iter().for_each(|square| walker.toggle(square));
                walker.want(board.stand(push));
                walker.walk(&[nodes[parent as usize].push.from]);
                [leg.from, push.from].into_iter().for_each(|square| walker.toggle(square));
                self.effort += self.walk_effort / 2;
                if walker.reached(board.stand(push)) {
                    nodes[id].cost += step_price * (walker.distance(board.stand(push)) - guess);
                    nodes[id].guess = 0;
                    waiting.push(key(&nodes[id], id));
                }
                continue;
            }
            closed[push.from] |= 1 << push.way;
            let (to, cost) = (board.target(push), cost + push_price);
            if to == leg.to && (leg.way == ANY_WAY || leg.way == push.way) {
                return Ok((id, cost));
            }
            // Straight on comes last, and so is tried first.
            for way in [1, 2, 3, 0].map(|change| push.way ^ change) {
                let Some(onward) = open(to, way).filter(|_| closed[to] >> way & 1 == 0) else {
                    continue;
                };
                let walk = turn(board, push, way.into(), |square| is_free[square]);
                let (cost, guess) = (cost + step_price * walk, if walk > 2 { walk } else { 0 });
                let node = Node { push: onward, cost, guess, parent: id as u32 };
                let mut key = Some(key(&node, nodes.len()));
                if estimate(&node) <= least {
                    key = std::mem::replace(&mut next, key);
                }
                if let Some(key) = key {
                    waiting.push(key);
                }
                nodes.push(node);
            }
        }
        Err(NEVER)
    }
}
