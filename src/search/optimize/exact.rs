//! The cheapest way through a vicinity, if it beats the route.
//!
//! A state is the count of scripted pushes made, the player, and the free boxes. The count never
//! falls, so states are taken count by count, and within one count as in A*.

use super::job::{Job, walk_effort};
use super::prices::Prices;
use super::vicinity::Vicinity;
use crate::board::SearchDirection::{Backward, Forward};
use crate::board::geometry::Geometry;
use crate::board::macro_move::MoveGenerator;
use crate::board::{Assignment, Board, Costs, Push, Reach, Square, Walker};
use crate::build_limits::GoOn;
use crate::deadlock::{Detector, Successor};
use crate::table::{Full, Queue, Room, Table};

/// The most squares that the free boxes may choose their ends from.
pub const TARGETS: usize = 48;

/// What a search of a vicinity found.
pub struct Finding {
    /// Cheaper steps for the window, and the walk from them to the exit.
    pub better: Option<(Vec<Reach>, u32)>,
    /// Whether it got to its end within the limits.
    pub is_complete: bool,
    pub states: u64,
}

struct Node {
    parent: u32,
    step: Reach,
    cost: u64,
}

struct Search<'a> {
    board: &'a Board,
    vicinity: &'a Vicinity,
    prices: Prices,
    walker: Walker<'a>,
    has_box: Vec<bool>,
    deadlocks: Detector<'a>,
    assignment: Assignment<'a>,
    /// For each count, the moves that the rest of the script takes without the free boxes.
    rest: Vec<u32>,
    /// The count that the walker's boxes stand at. For it and the next, each square's walk to the
    /// next scripted push, without the free boxes.
    count: usize,
    approach: [Vec<u16>; 2],
    room: Room,
    states: Table,
    nodes: Vec<Node>,
    /// Count, estimate, cost reversed, state.
    waiting: Queue<(u16, u64, u32, u32)>,
    /// Where walks are free: the expanded states, with the player's area in place of the square.
    areas: Table,
    /// The cost to beat, and the last state and walk of the way that set it.
    bound: u64,
    best: Option<(u32, u32)>,
    steps: Vec<Reach>,
    keys: [Vec<Square>; 2],
    /// In nanoseconds, as estimated from sizes.
    effort: u64,
}

/// Looks for a way through `vicinity` that costs less than `bound`.
pub fn search(job: Job, vicinity: &Vicinity, radius: u16, bound: u64) -> Finding {
    let Job { geometry, go_on, prices, limits, .. } = job;
    let board = geometry.board;
    let (costs, effort) = distances(geometry, vicinity, radius);
    let mut search = Search {
        board,
        vicinity,
        prices,
        walker: Walker::new(board, &geometry.floor),
        has_box: vec![false; board.floor() + 1],
        deadlocks: Detector::without_tables(board),
        assignment: Assignment::new(&costs),
        rest: vec![0; vicinity.script.len() + 1],
        count: 0,
        approach: Default::default(),
        room: Room::new(limits.memory),
        states: Table::default(),
        nodes: Vec::new(),
        waiting: Queue::new(),
        areas: Table::default(),
        bound,
        best: None,
        steps: Vec::new(),
        keys: Default::default(),
        effort,
    };
    let is_complete = search.run(limits.states, go_on) == Ok(true);
    let better = search.best.map(|(last, walk)| {
        let parent = |&id: &u32| Some(search.nodes[id as usize].parent);
        let path = std::iter::successors(Some(last), parent).take_while(|&id| id != 0);
        let mut steps: Vec<_> = path.map(|id| search.nodes[id as usize].step).collect();
        steps.reverse();
        (steps, walk)
    });
    Finding { better, is_complete, states: search.effort.div_ceil(1000) }
}

/// The pushes from each square within `radius` of the tracks to each target, and the effort.
fn distances(geometry: &Geometry, vicinity: &Vicinity, radius: u16) -> (Costs, u64) {
    let board = geometry.board;
    let astray = board.distances(&vicinity.tracks, |_| false);
    let mut spare = vicinity.spare.clone();
    spare.sort_by_key(|&goal| astray[goal]);
    let targets: Vec<_> = vicinity.ends.iter().copied().chain(spare).take(TARGETS).collect();
    let mut costs = Costs::new(board.live(), targets.len());
    let mut generator = MoveGenerator::new(board, &geometry.rings);
    generator.barriers.load(&vicinity.still);
    for (target, &square) in targets.iter().enumerate() {
        for (place, distance) in board.squares().zip(generator.distances(Backward, &[square])) {
            if astray[place] <= radius {
                costs.set(place, target, distance);
            }
        }
    }
    (costs, generator.barriers.effort + 3000 + 30 * board.floor() as u64)
}

impl Search<'_> {
    /// Returns whether it got to the end.
    fn run(&mut self, states: u64, go_on: GoOn) -> Result<bool, Full> {
        let vicinity = self.vicinity;
        vicinity.others.iter().for_each(|&square| self.toggle(square));
        if self.prices.step > 0 {
            self.rehearse();
        }
        self.approach = [self.approach_to(0), self.approach_to(1)];
        // The first word of a key is the count, which is stored like a square.
        self.keys[1] = [&[Square::new(0), vicinity.player], &vicinity.free[..]].concat();
        let pushes = self.assignment.assign(&vicinity.free);
        self.file(0, Reach { push: Push { from: vicinity.player, way: 0 }, walk: 0 }, 0, pushes)?;
        let mut checked = 0;
        while let Some((count, estimate, reversed, id)) = self.waiting.pop() {
            if self.effort >= checked {
                checked = self.effort + 200_000;
                if self.effort / 1000 >= states || !go_on() {
                    return Ok(false);
                }
            }
            self.effort += 60;
            if estimate >= self.bound || !reversed != self.nodes[id as usize].cost as u32 {
                continue;
            }
            if usize::from(count) > self.count {
                self.perform(vicinity.script[self.count]);
                self.count += 1;
                self.approach =
                    [std::mem::take(&mut self.approach[1]), self.approach_to(self.count + 1)];
            }
            let mut key = std::mem::take(&mut self.keys[0]);
            key.clear();
            key.extend_from_slice(self.states.key(id));
            key[2..].iter().for_each(|&square| self.toggle(square));
            self.expand(id, &mut key)?;
            key[2..].iter().for_each(|&square| self.toggle(square));
            self.keys[0] = key;
        }
        Ok(true)
    }

    #[inline(always)]
    fn toggle(&mut self, square: Square) {
        self.has_box[square] ^= true;
        self.walker.toggle(square);
    }

    /// Makes a push, or takes it back.
    fn perform(&mut self, push: Push) {
        self.toggle(push.from);
        self.toggle(self.board.target(push));
    }

    /// Where the player must go once `count` scripted pushes are made.
    fn stand(&self, count: usize) -> Option<Square> {
        self.vicinity.script.get(count).map(|&push| self.board.stand(push)).or(self.vicinity.exit)
    }

    /// Plays the script without the free boxes, which can only shorten its walks.
    fn rehearse(&mut self) {
        let script = &self.vicinity.script;
        script.iter().for_each(|&push| self.perform(push));
        for (count, &push) in script.iter().enumerate().rev() {
            let walk = self.stand(count + 1).map_or(0, |stand| {
                self.walker.want(stand);
                self.walker.walk(&[push.from]);
                self.walker.distance(stand)
            });
            self.rest[count] = self.rest[count + 1] + walk + 1;
            self.perform(push);
        }
        self.effort += script.len() as u64 * walk_effort(self.board);
    }

    /// The walks to the stand of `count`, which is the present count or the next. Empty if none
    /// count.
    fn approach_to(&mut self, count: usize) -> Vec<u16> {
        let script = &self.vicinity.script;
        let wanted = self.prices.step > 0 && count <= script.len();
        let Some(stand) = self.stand(count).filter(|_| wanted) else { return Vec::new() };
        script[self.count..count].iter().for_each(|&push| self.perform(push));
        let walks = self.board.distances(&[stand], |square| self.has_box[square]);
        script[self.count..count].iter().for_each(|&push| self.perform(push));
        self.effort += 10 * self.board.floor() as u64;
        walks
    }

    fn expand(&mut self, id: u32, key: &mut [Square]) -> Result<(), Full> {
        let (board, cost) = (self.board, self.nodes[id as usize].cost);
        let scripted = self.vicinity.script.get(self.count).copied();
        let all = key[2..].iter().flat_map(|&from| (0..4).map(move |way| Push { from, way }));
        self.steps.clear();
        for push in all.chain(scripted) {
            let is_open = |square: Square| !self.has_box[square];
            if board.can_push(push.from, push.way.into())
                && is_open(board.target(push))
                && is_open(board.stand(push))
            {
                self.walker.want(board.stand(push));
                self.steps.push(Reach { push, walk: 0 });
            }
        }
        let pushes = self.assignment.assign(&key[2..]);
        let is_end = scripted.is_none() && pushes == 0;
        let exit = self.vicinity.exit.filter(|_| is_end);
        exit.into_iter().for_each(|exit| self.walker.want(exit));
        self.walker.walk(&key[1..2]);
        let walker = &self.walker;
        self.steps.retain(|step| walker.reached(board.stand(step.push)));
        // With spare goals, each matching is made from scratch.
        let matching = if self.vicinity.spare.is_empty() { 20 } else { 50 };
        self.effort +=
            walk_effort(board) + (60 + (50 + matching * self.steps.len()) * (key.len() - 2)) as u64;
        if is_end && exit.is_none_or(|exit| walker.reached(exit)) {
            let walk = exit.map_or(0, |exit| walker.distance(exit));
            if cost + self.prices.of(0, walk) < self.bound {
                (self.bound, self.best) = (cost + self.prices.of(0, walk), Some((id, walk)));
            }
        }
        if let Some(first) = self.steps.first().filter(|_| self.prices.step == 0) {
            key[1] = board.stand(first.push);
            if !self.areas.add(key, &mut self.room)?.1 {
                return Ok(());
            }
        }
        for at in 0..self.steps.len() {
            let push = self.steps[at].push;
            let step = Reach { push, walk: self.walker.distance(board.stand(push)) };
            let (to, child) = (board.target(push), &mut self.keys[1]);
            child.clear();
            child.extend_from_slice(key);
            child[1] = push.from;
            let mut pushes = pushes;
            if let Some(moved) = child[2..].iter_mut().find(|square| **square == push.from) {
                *moved = to;
                child[2..].sort_unstable();
                let has_box = |at: Square| at == to || at != push.from && self.has_box[at];
                if self.deadlocks.is_dead(&Successor {
                    push,
                    direction: Forward,
                    boxes: &child[2..],
                    has_box,
                }) {
                    continue;
                }
                pushes = self.assignment.moved(push.from, to);
            } else {
                child[0] = Square::new(child[0].index() + 1);
            }
            self.file(id, step, cost + self.prices.of(1, step.walk + 1), pushes)?;
        }
        Ok(())
    }

    /// Files the state in `keys[1]`, whose free boxes need `pushes`, unless it cannot beat the
    /// bound.
    #[inline]
    fn file(&mut self, parent: u32, step: Reach, cost: u64, pushes: i32) -> Result<(), Full> {
        let key = &self.keys[1];
        let count = key[0].index();
        let least = pushes as u32 + (self.vicinity.script.len() - count) as u32;
        let approach = self.approach[count - self.count].get(key[1].index()).copied().unwrap_or(0);
        let estimate =
            cost + self.prices.of(least, least.max(u32::from(approach) + self.rest[count]));
        if pushes >= Costs::NEVER.into() || estimate >= self.bound {
            return Ok(());
        }
        self.effort += 80;
        self.room.reserve(&mut self.nodes, 1)?;
        let (id, is_new) = self.states.add(key, &mut self.room)?;
        let node = Node { parent, step, cost };
        if is_new {
            self.nodes.push(node);
        } else if cost < self.nodes[id as usize].cost {
            self.nodes[id as usize] = node;
        } else {
            return Ok(());
        }
        self.waiting.push((key[0].into(), estimate, !(cost as u32), id), &mut self.room)
    }
}
