//! A *pass*: one beam search from one end of the route to the other, and what it shows each state to be worth.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::judge::Judge;
use super::network::Shift;
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Board, Mover, Push, Reach, Square, Terrain, zobrist};
use crate::build_limits::GoOn;
use crate::deadlock::{Detector, Patterns, Sources, Successor};
use crate::table::{ByFirstWord, Full, Room, Table};

/// The moves that a successor is charged for lying outside the beam, and for having been expanded before.
const UNSEEN: f32 = 3.0;
const REPEATED: f32 = 1.0;
/// The moves that a state is charged for having no successor.
const STUCK: f32 = 20.0;

/// What the passes of both directions are given.
pub struct Task<'a> {
    pub terrain: &'a Terrain,
    pub patterns: Option<&'a [Patterns; 2]>,
    /// The walk from the start to each square, among the first boxes.
    pub first_walks: &'a [u16],
    /// The bytes for each pass.
    pub memory: usize,
    pub go_on: GoOn<'a>,
}

/// The route to beat.
#[derive(Serialize, Deserialize)]
pub struct Incumbent {
    pub moves: u32,
    pub pushes: Vec<Push>,
}

#[derive(Clone, Copy)]
struct Candidate {
    /// 0 for a state of the route, which always stays in the beam.
    estimate: f32,
    guess: u32,
    parent: u32,
    /// Made forward, and undone backward.
    push: Push,
    /// Of its boxes and its player. A collision only costs a state.
    hash: u64,
}

/// The candidates of one cost.
struct Layer {
    candidates: Vec<Candidate>,
    /// Enough of them are known to have estimates below this.
    cut: f32,
}

impl Default for Layer {
    fn default() -> Self {
        Self { candidates: Vec::new(), cut: f32::MAX }
    }
}

impl Layer {
    /// Sorts the candidates, and keeps the best.
    fn trim(&mut self, count: usize) {
        self.candidates.sort_unstable_by_key(|it| it.estimate.to_bits());
        self.candidates.dedup_by_key(|it| it.hash);
        self.candidates.truncate(count);
        self.cut = self.candidates.get(count - 1).map_or(self.cut, |last| last.estimate);
    }
}

/// An expanded state.
pub struct Node {
    parent: u32,
    push: Push,
    pub player: Square,
    pub cost: u32,
    /// The least, over all that the pass saw beyond it, of the moves to get there and the estimate there.
    pub value: f32,
    first_edge: u32,
}

/// A step to a candidate.
struct Edge {
    hash: u64,
    moves: f32,
    estimate: f32,
}

#[derive(Default)]
pub struct Pass {
    /// The first is the root.
    pub nodes: Vec<Node>,
    boxes: Vec<Square>,
    /// Its cheapest route, unless that is dearer than the one it followed.
    pub route: Option<Incumbent>,
    pub effort: u64,
}

impl Pass {
    #[inline(always)]
    pub fn boxes(&self, node: usize, count: usize) -> &[Square] {
        &self.boxes[node * count..][..count]
    }

    /// Expands the `width` best states of each cost, and always those of `route`. A halt ends it early.
    #[inline(always)]
    pub fn run(task: &Task, judge: &Judge, width: usize, route: &Incumbent) -> Result<Self, Full> {
        let mut beam = Beam::new(task, judge, width, route)?;
        for cost in 0.. {
            if cost >= beam.ceiling || cost > beam.dearest || cost % 32 == 0 && !(task.go_on)() {
                break;
            }
            let mut layer = beam.layers.pop_front().expect("there is one for the dearest");
            layer.trim(beam.kept);
            let end = beam.pass.nodes.len() + width;
            for candidate in layer.candidates.drain(..) {
                if beam.pass.nodes.len() < end
                    && beam.closed.add(&[candidate.hash], &mut beam.room)?.1
                {
                    beam.expand(candidate, cost)?;
                }
            }
            beam.layers.push_back(Layer { cut: f32::MAX, ..layer });
        }
        beam.back_up();
        Ok(Self { route: beam.route(), ..beam.pass })
    }
}

/// A pass in the making.
struct Beam<'a> {
    task: &'a Task<'a>,
    judge: &'a Judge,
    pass: Pass,
    room: Room,
    /// The root's boxes, and where its player may be.
    origin: (Vec<Square>, Vec<Square>),
    /// The states of the route, and the last step that it takes from each.
    guide: (Table<u64, ByFirstWord>, Vec<Push>),
    /// A layer for each cost to come, the candidates that each keeps, and the greatest cost that has any.
    layers: VecDeque<Layer>,
    kept: usize,
    dearest: u32,
    closed: Table<u64, ByFirstWord>,
    edges: Vec<Edge>,
    /// The dearest route that is worth finding, and the last node and step of the best so far.
    ceiling: u32,
    last_step: Option<(u32, Push)>,
    mover: Mover<'a>,
    deadlocks: Detector<'a>,
    reaches: Vec<Reach>,
    shifts: Vec<Shift>,
    outputs: Vec<f32>,
}

impl<'a> Beam<'a> {
    fn new(
        task: &'a Task,
        judge: &'a Judge,
        width: usize,
        route: &Incumbent,
    ) -> Result<Self, Full> {
        let (board, mut room) = (&task.terrain.board, Room::new(task.memory));
        let origin = origin(task.terrain, judge.direction, &route.pushes);
        let (guess, push) = (judge.guess(&origin.0), Push { from: board.wall(), way: 0 });
        let root = Candidate { estimate: 0.0, guess, parent: 0, push, hash: 0 };
        Ok(Self {
            task,
            judge,
            pass: Pass { effort: 3000 + 20 * board.floor() as u64, ..Pass::default() },
            guide: follow(board, judge.direction, &origin.0, &route.pushes, &mut room)?,
            room,
            origin,
            layers: VecDeque::from([Layer { candidates: vec![root], cut: 0.0 }]),
            // Some candidates will have been expanded at a lower cost.
            kept: width + width / 4 + 1,
            dearest: 0,
            closed: Table::default(),
            edges: Vec::new(),
            ceiling: route.moves,
            last_step: None,
            mover: task.terrain.mover(),
            deadlocks: Detector::new(Sources { board, cheap_rules: true, patterns: task.patterns }),
            reaches: Vec::new(),
            shifts: Vec::new(),
            outputs: Vec::new(),
        })
    }

    /// Makes a node of a candidate, and candidates of its best successors.
    #[inline(always)]
    fn expand(&mut self, candidate: Candidate, cost: u32) -> Result<(), Full> {
        let Candidate { parent, push, hash, .. } = candidate;
        let (board, direction) = (&self.task.terrain.board, self.judge.direction);
        let count = board.boxes().len();
        let (players, boxes_hash) = if cost == 0 {
            self.mover.place(&self.origin.0);
            (&self.origin.1[..], zobrist::boxes(&self.origin.0))
        } else {
            let (from, to, player) = board.squares_of(push, direction);
            self.mover.place(self.pass.boxes(parent as usize, count));
            self.mover.shift(from, to);
            (&[player][..], hash ^ zobrist::player(player))
        };
        match direction {
            Forward => self.mover.pushes(players, &mut self.reaches),
            Backward => self.mover.landings(players, &mut self.reaches),
        }
        // The root may have none, and is not trained on.
        let player = players.first().copied().unwrap_or(board.wall());
        self.pass.effort += (400 + 24 * count + board.floor() + 26 * self.reaches.len()) as u64;
        self.shifts.clear();
        self.shifts
            .extend(self.reaches.iter().map(|reach| board.squares_of(reach.push, direction)));
        self.judge.network.evaluate(self.mover.boxes(), &self.shifts, &mut self.outputs);
        let first_edge = self.edges.len() as u32;
        let value = self.offer_successors(candidate, cost, boxes_hash)?;
        self.room
            .push(&mut self.pass.nodes, Node { parent, push, player, cost, value, first_edge })?;
        self.room.reserve(&mut self.pass.boxes, count)?;
        self.pass.boxes.extend_from_slice(self.mover.boxes());
        Ok(())
    }

    /// Returns the state's value by those successors that have not become candidates.
    #[inline(always)]
    fn offer_successors(
        &mut self,
        state: Candidate,
        cost: u32,
        boxes_hash: u64,
    ) -> Result<f32, Full> {
        let (Judge { direction, guesses, .. }, mover) = (self.judge, &self.mover);
        let (direction, parent, mut value) = (*direction, self.pass.nodes.len() as u32, f32::MAX);
        let guide = self.guide.0.find(&[state.hash]).map(|at| self.guide.1[at as usize]);
        let successors = self.reaches.iter().zip(&self.shifts).zip(&self.outputs);
        for ((&Reach { push, walk }, &(from, to, player)), output) in successors {
            let guess = state.guess + guesses[to] - guesses[from];
            if guess == 0 {
                let last_walk =
                    if direction == Forward { 0 } else { self.task.first_walks[player] };
                let moves = 1 + walk + u32::from(last_walk);
                if last_walk != u16::MAX {
                    value = value.min(moves as f32);
                    if cost + moves <= self.ceiling {
                        (self.ceiling, self.last_step) = (cost + moves - 1, Some((parent, push)));
                    }
                }
                continue;
            }
            let estimate = guess as f32 - lesser(-output, 0.5 * guess as f32 - 1.0);
            while self.layers.len() <= walk as usize {
                self.layers.push_back(Layer::default());
            }
            let (layer, moves) = (&mut self.layers[walk as usize], (1 + walk) as f32);
            let is_wanted = estimate < layer.cut || guide == Some(push);
            let has_box = |at: Square| at == to || at != from && mover.has_box(at);
            let successor = &Successor { push, direction, boxes: mover.boxes(), has_box };
            if !is_wanted && moves + estimate + UNSEEN >= value || self.deadlocks.is_dead(successor)
            {
                continue;
            }
            let hash =
                boxes_hash ^ zobrist::toggle(from) ^ zobrist::toggle(to) ^ zobrist::player(player);
            if !is_wanted || self.closed.find(&[hash]).is_some() {
                value = lesser(value, moves + estimate + if is_wanted { REPEATED } else { UNSEEN });
                continue;
            }
            self.room.push(&mut self.edges, Edge { hash, moves, estimate })?;
            let estimate = if guide == Some(push) { 0.0 } else { estimate };
            self.room
                .push(&mut layer.candidates, Candidate { estimate, guess, parent, push, hash })?;
            self.dearest = self.dearest.max(cost + 1 + walk);
            if layer.candidates.len() == 2 * self.kept {
                layer.trim(self.kept);
            }
        }
        Ok(value)
    }

    /// Hands each state's value on to the states before it.
    fn back_up(&mut self) {
        let nodes = &mut self.pass.nodes;
        for node in (0..nodes.len()).rev() {
            for Edge { hash, moves, estimate } in
                self.edges.drain(nodes[node].first_edge as usize..)
            {
                let later = self.closed.find(&[hash]).filter(|&other| other as usize > node);
                let rest = later.map_or(estimate + UNSEEN, |other| {
                    let value = &mut nodes[other as usize].value;
                    *value = if *value == f32::MAX { estimate + STUCK } else { *value };
                    *value
                });
                nodes[node].value = lesser(nodes[node].value, moves + rest);
            }
        }
    }

    fn route(&self) -> Option<Incumbent> {
        let before = |&(node, _): &(u32, Push)| {
            let Node { parent, push, .. } = self.pass.nodes[node as usize];
            (node > 0).then_some((parent, push))
        };
        let steps = std::iter::successors(Some(self.last_step?), before);
        let mut pushes = Vec::from_iter(steps.map(|step| step.1));
        if self.judge.direction == Forward {
            pushes.reverse();
        }
        Some(Incumbent { moves: self.ceiling + 1, pushes })
    }
}

/// Unlike `f32::min`, it spends nothing on NaN.
#[inline(always)]
fn lesser(one: f32, other: f32) -> f32 {
    if one < other { one } else { other }
}

/// The boxes that a pass begins with, and where the player may be. Among spare goals, a backward pass
/// begins on those that the route fills.
fn origin(
    terrain: &Terrain,
    direction: SearchDirection,
    route: &[Push],
) -> (Vec<Square>, Vec<Square>) {
    let board = &terrain.board;
    if direction == Forward {
        return (board.boxes().to_vec(), vec![board.player()]);
    }
    let mut has_box = vec![false; board.floor()];
    board.boxes().iter().for_each(|&square| has_box[square] = true);
    for &push in route {
        has_box.swap(push.from.index(), board.target(push).index());
    }
    let players = terrain.ends.iter().copied().filter(|&end| !has_box[end]).collect();
    (board.live_squares().filter(|&square| has_box[square]).collect(), players)
}

/// The states of a route, and the last step that a pass in `direction` takes from each.
fn follow(
    board: &Board,
    direction: SearchDirection,
    origins: &[Square],
    route: &[Push],
    room: &mut Room,
) -> Result<(Table<u64, ByFirstWord>, Vec<Push>), Full> {
    let (mut states, mut steps) = (Table::default(), Vec::new());
    let (mut boxes, mut hash) = (zobrist::boxes(origins), 0);
    for step in 0..route.len() {
        let push = route[if direction == Forward { step } else { route.len() - 1 - step }];
        match states.add(&[hash], room)? {
            (_, true) => room.push(&mut steps, push)?,
            (state, false) => steps[state as usize] = push,
        }
        let (from, to, player) = board.squares_of(push, direction);
        boxes ^= zobrist::toggle(from) ^ zobrist::toggle(to);
        hash = boxes ^ zobrist::player(player);
    }
    Ok((states, steps))
}
