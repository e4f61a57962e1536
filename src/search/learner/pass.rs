//! A *pass*: one beam search from one end of the route to the other, and what it shows each state to be worth.

use std::collections::VecDeque;

use super::judge::Judge;
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Board, Push, Reach, Square, Terrain, zobrist};
use crate::build_limits::GoOn;
use crate::deadlock::{Detector, Patterns, Sources, Successor};
use crate::table::{ByFirstWord, Full, Room, Table};

/// The moves that a successor is charged for lying outside the beam.
/// With no route to follow, it is more, so that the search leaves a dead end sooner.
const UNSEEN: [f32; 2] = [3.0, 8.0];
/// It is charged this much less if it has been expanded before.
const REPEATED: f32 = 2.0;
/// The moves that a state is charged for having no successor.
const STUCK: f32 = 20.0;
/// With no route to follow, a pass ends after so many moves without a gain.
const PATIENCE: u32 = 60;
/// The share of its cost that counts against a state, in choosing the most hopeful.
const HASTE: f32 = 0.05;

/// What the passes of both directions are given.
pub struct Task<'a> {
    pub terrain: &'a Terrain,
    pub patterns: Option<&'a [Patterns; 2]>,
    /// The bytes for each pass.
    pub memory: usize,
    pub go_on: GoOn<'a>,
}

#[derive(Clone, Copy)]
struct Candidate {
    /// 0 for a state of the path, which always stays in the beam.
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
    /// The moves and the pushes of its cheapest route, unless that is dearer than the one it followed.
    pub route: Option<(u32, Vec<Push>)>,
    pub effort: u64,
}

impl Pass {
    #[inline(always)]
    pub fn boxes(&self, node: usize, count: usize) -> &[Square] {
        &self.boxes[node * count..][..count]
    }

    /// Expands the `width` best states of each cost, and always those on `path`, whose steps are in the
    /// judge's direction. It is a route of `ceiling` moves, unless that is `u32::MAX`. A halt ends it early.
    #[inline(always)]
    pub fn run(
        task: &Task,
        judge: &Judge,
        width: usize,
        path: &[Push],
        mut ceiling: u32,
    ) -> Result<Self, Full> {
        let has_route = ceiling < u32::MAX;
        let (terrain, board, direction) = (task.terrain, &task.terrain.board, judge.direction);
        let (mut pass, mut room) = (Self::default(), Room::new(task.memory));
        let (mut mover, mut reaches, count) = (terrain.mover(), Vec::new(), board.boxes().len());
        let mut deadlocks =
            Detector::new(Sources { board, cheap_rules: true, patterns: task.patterns });
        let first_walks = board.distances(&[board.player()], |at| board.boxes().contains(&at));
        let (origins, players) = origin(terrain, direction, has_route.then_some(path));
        let (guided, guides) = follow(board, direction, &origins, path, &mut room)?;

        let (mut shifts, mut outputs) = (Vec::new(), Vec::new());
        pass.effort = 3000 + 20 * board.floor() as u64;
        let (mut closed, mut edges) = (Table::<u64, ByFirstWord>::default(), Vec::new());
        let push = Push { from: board.wall(), way: 0 };
        let root = Candidate {
            estimate: f32::MAX,
            guess: judge.guess(&origins),
            parent: 0,
            push,
            hash: 0,
        };
        let mut layers = VecDeque::from([Layer { candidates: vec![root], cut: 0.0 }]);
        let (mut last_step, mut dearest) = (None, 0);
        // Some candidates will have been expanded at a lower cost.
        let kept = width + width / 4 + 1;
        let (mut least, mut gained_at) = ((f32::MAX, u32::MAX), 0);
        let unseen = UNSEEN[usize::from(!has_route)];
        for cost in 0.. {
            let is_stalled = !has_route && cost > gained_at + PATIENCE;
            if cost >= ceiling || cost > dearest || is_stalled || cost % 32 == 0 && !(task.go_on)()
            {
                break;
            }
            let mut layer = layers.pop_front().expect("there is one for the dearest");
            layer.trim(kept);
            gained_at += u32::from(layer.candidates.is_empty());
            let end = pass.nodes.len() + width;
            for &Candidate { estimate, guess, parent, push, hash } in &layer.candidates {
                if pass.nodes.len() == end || !closed.add(&[hash], &mut room)?.1 {
                    continue;
                }
                if estimate < least.0 - 1.0 || guess < least.1 {
                    least = (
                        if estimate > 0.0 { estimate.min(least.0) } else { least.0 },
                        guess.min(least.1),
                    );
                    gained_at = cost;
                }
                let node = pass.nodes.len() as u32;
                gained_at = if estimate == 0.0 { cost } else { gained_at };
                let (players, boxes_hash) = if node == 0 {
                    mover.place(&origins);
                    (&players[..], zobrist::boxes(&origins))
                } else {
                    let (from, to, player) = board.squares_of(push, direction);
                    mover.place(pass.boxes(parent as usize, count));
                    mover.shift(from, to);
                    (&[player][..], hash ^ zobrist::player(player))
                };
                match direction {
                    Forward => mover.pushes(players, &mut reaches),
                    Backward => mover.landings(players, &mut reaches),
                }
                pass.effort += (400 + 24 * count + board.floor() + 26 * reaches.len()) as u64;
                let boxes = mover.boxes();
                shifts.clear();
                shifts.extend(reaches.iter().map(|reach| board.squares_of(reach.push, direction)));
                judge.network.evaluate(boxes, &shifts, &mut outputs);
                let guide = guided.find(&[hash]).map(|at| guides[at as usize]);
                let (first_edge, mut value) = (edges.len() as u32, f32::MAX);
                for ((&Reach { push, walk }, &(from, to, player)), output) in
                    reaches.iter().zip(&shifts).zip(&outputs)
                {
                    let guess = guess + judge.guesses[to] - judge.guesses[from];
                    if guess == 0 {
                        let last_walk = if direction == Forward { 0 } else { first_walks[player] };
                        let moves = 1 + walk + u32::from(last_walk);
                        if last_walk != u16::MAX {
                            value = value.min(moves as f32);
                            if cost + moves <= ceiling {
                                (ceiling, last_step) = (cost + moves - 1, Some((node, push)));
                            }
                        }
                        continue;
                    }

                    let estimate = guess as f32 - lesser(-output, 0.5 * guess as f32 - 1.0);
                    while layers.len() <= walk as usize {
                        layers.push_back(Layer::default());
                    }
                    let (layer, moves) = (&mut layers[walk as usize], (1 + walk) as f32);
                    let is_wanted = estimate < layer.cut || guide == Some(push);
                    let has_box = |at: Square| at == to || at != from && mover.has_box(at);
                    if !is_wanted && moves + estimate + unseen >= value
                        || deadlocks.is_dead(&Successor { push, direction, boxes, has_box })
                    {
                        continue;
                    }
                    let hash = boxes_hash
                        ^ zobrist::toggle(from)
                        ^ zobrist::toggle(to)
                        ^ zobrist::player(player);
                    if !is_wanted || closed.find(&[hash]).is_some() {
                        value = lesser(
                            value,
                            moves + estimate + if is_wanted { unseen - REPEATED } else { unseen },
                        );
                        continue;
                    }
                    room.push(&mut edges, Edge { hash, moves, estimate })?;
                    let estimate = if guide == Some(push) { 0.0 } else { estimate };
                    room.push(
                        &mut layer.candidates,
                        Candidate { estimate, guess, parent: node, push, hash },
                    )?;
                    dearest = dearest.max(cost + 1 + walk);
                    if layer.candidates.len() == 2 * kept {
                        layer.trim(kept);
                    }
                }

                // The root may have none, and is not trained on.
                let player = players.first().copied().unwrap_or(board.wall());
                room.push(&mut pass.nodes, Node { parent, push, player, cost, value, first_edge })?;
                room.reserve(&mut pass.boxes, count)?;
                pass.boxes.extend_from_slice(boxes);
            }
            layer.candidates.clear();
            layers.push_back(Layer { cut: f32::MAX, ..layer });
        }
        pass.back_up(&closed, edges, unseen);
        pass.route = last_step.map(|(node, last)| {
            let mut pushes = [pass.path_to(node), vec![last]].concat();
            if direction == Backward {
                pushes.reverse();
            }
            (ceiling + 1, pushes)
        });
        Ok(pass)
    }

    /// Hands each state's value on to the states before it.
    fn back_up(&mut self, closed: &Table<u64, ByFirstWord>, mut edges: Vec<Edge>, unseen: f32) {
        for node in (0..self.nodes.len()).rev() {
            for Edge { hash, moves, estimate } in
                edges.drain(self.nodes[node].first_edge as usize..)
            {
                let later = closed.find(&[hash]).filter(|&other| other as usize > node);
                let rest = later.map_or(estimate + unseen, |other| {
                    let value = &mut self.nodes[other as usize].value;
                    *value = if *value == f32::MAX { estimate + STUCK } else { *value };
                    *value
                });
                self.nodes[node].value = lesser(self.nodes[node].value, moves + rest);
            }
        }
    }

    /// The steps to the state that seems nearest to the end.
    pub fn hopeful_path(&self) -> Vec<Push> {
        let rank =
            |&at: &usize| (self.nodes[at].value + HASTE * self.nodes[at].cost as f32).to_bits();
        self.path_to((1..self.nodes.len()).min_by_key(rank).unwrap_or(0) as u32)
    }

    fn path_to(&self, node: u32) -> Vec<Push> {
        let nodes =
            std::iter::successors(Some(node), |&at| Some(self.nodes.get(at as usize)?.parent));
        let mut steps =
            Vec::from_iter(nodes.take_while(|&at| at > 0).map(|at| self.nodes[at as usize].push));
        steps.reverse();
        steps
    }
}

/// Unlike `f32::min`, it spends nothing on NaN.
#[inline(always)]
fn lesser(one: f32, other: f32) -> f32 {
    if one < other { one } else { other }
}

/// The boxes that a pass begins with, and where the player may be. Among spare goals, a backward pass
/// begins on those that the route fills, or else on the first.
fn origin(
    terrain: &Terrain,
    direction: SearchDirection,
    route: Option<&[Push]>,
) -> (Vec<Square>, Vec<Square>) {
    let board = &terrain.board;
    if direction == Forward {
        return (board.boxes().to_vec(), vec![board.player()]);
    }
    let mut has_box = vec![false; board.floor()];
    let firsts = route.map_or(&board.goals()[..board.boxes().len()], |_| board.boxes());
    firsts.iter().for_each(|&square| has_box[square] = true);
    for &push in route.unwrap_or_default().iter().rev() {
        has_box.swap(push.from.index(), board.target(push).index());
    }
    let players = terrain.ends.iter().copied().filter(|&end| !has_box[end]).collect();
    (board.live_squares().filter(|&square| has_box[square]).collect(), players)
}

/// The states of a path, and the last step that it takes from each.
fn follow(
    board: &Board,
    direction: SearchDirection,
    origins: &[Square],
    path: &[Push],
    room: &mut Room,
) -> Result<(Table<u64, ByFirstWord>, Vec<Push>), Full> {
    let (mut states, mut steps) = (Table::default(), Vec::new());
    let (mut boxes, mut hash) = (zobrist::boxes(origins), 0);
    for &push in path {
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
