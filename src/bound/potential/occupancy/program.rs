//! The [program](crate::bound::potential::program) for regions of one square, the *watched* ones.
//!
//! Such a region needs only one further flow: the part of the player's during which a box is on its square.
//! Pushes begin and end it, and it cannot take a move that needs the square.

use super::pdhg::{self, Arc, Block, LANES, Network, Point, TOLL_SCALE, UNWATCHED};
use crate::board::{Board, Square, State};
use crate::bound::potential::moves::Move;

/// The iterations between restarts. With half as many, long mazes lose 4% of their bound.
pub const EPOCH: usize = 200;
/// How much a box that passes straight through a square counts towards watching it.
const PASSING: f32 = 0.05;

/// A potential in moves, which may break its constraints a little.
pub struct Draft {
    pub watched: Vec<Square>,
    /// By the player's square.
    pub heights: Vec<f32>,
    /// By a box's stance.
    pub charges: Vec<f32>,
    /// By the player's square, and then by watched square.
    pub tolls: Vec<f32>,
    /// By move.
    pub flows: Vec<f32>,
}

pub struct Program<'a> {
    board: &'a Board,
    moves: &'a [Move],
    /// The objective is the weighted sum of these states' potentials, less the highest sink's.
    sources: &'a [(State, f32)],
    sinks: &'a [State],
    watched: Vec<Square>,
    /// For each square, its place in `watched`.
    columns: Vec<u16>,
    /// Its duals are the tolls, then the heights, then the charges.
    point: Point,
}

impl<'a> Program<'a> {
    pub fn new(
        board: &'a Board,
        moves: &'a [Move],
        sources: &'a [(State, f32)],
        sinks: &'a [State],
    ) -> Self {
        let point = Point {
            flows: vec![0.0; moves.len()],
            shares: Vec::new(),
            exits: vec![0.0; sinks.len()],
            duals: vec![0.0; board.floor() + board.sides().count(board.live())],
        };
        let columns = vec![UNWATCHED; board.floor()];
        Self { board, moves, sources, sinks, watched: Vec::new(), columns, point }
    }

    /// The most memory that it takes with this many squares watched.
    pub fn bytes(board: &Board, watched: usize) -> u64 {
        let (moves, row) = (4 * board.floor() + board.pushes().count(), 4 * (watched + LANES));
        (moves * (2 * row + 100) + board.floor() * 8 * row) as u64
    }

    /// Watches the squares that would gain most: those where the boxes' flow begins, ends or turns.
    /// What has been found so far is kept.
    pub fn watch_more(&mut self, count: usize) {
        let mut turning = vec![[0.0_f32; 4]; self.board.live()];
        let mut scores = vec![0.0_f32; self.board.live()];
        for (flow, step) in self.point.flows.iter().zip(self.moves) {
            if let Some(push) = step.push {
                let to = self.board.target(push);
                turning[push.from][usize::from(push.way)] -= flow;
                turning[to][usize::from(push.way)] += flow;
                scores[to] += PASSING * flow;
            }
        }
        for (score, ways) in scores.iter_mut().zip(turning) {
            *score += ways.iter().map(|flow| flow.abs()).sum::<f32>();
        }
        let mut squares: Vec<_> =
            self.board.live_squares().filter(|&square| self.columns[square] == UNWATCHED).collect();
        squares.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));

        let (old, old_tolls) = (self.blocks(), self.tolls());
        for square in squares.into_iter().take(count) {
            self.columns[square] = self.watched.len() as u16;
            self.watched.push(square);
        }
        let blocks = self.blocks();
        let widen = |rows: &[Block], count: usize| {
            let mut wide = vec![[0.0; LANES]; count * blocks];
            for row in 0..count {
                wide[row * blocks..][..old].copy_from_slice(&rows[row * old..][..old]);
            }
            wide
        };
        self.point.shares = widen(&self.point.shares, self.moves.len());
        let (tolls, rest) = self.point.duals.split_at(old_tolls);
        let tolls = widen(tolls.as_chunks().0, self.board.floor());
        self.point.duals = [tolls.as_flattened(), rest].concat();
    }

    /// `None` if it is given up.
    pub fn improve(&mut self, epochs: usize, go_on: &dyn Fn() -> bool) -> Option<()> {
        let network = self.network();
        (0..epochs).try_for_each(|_| pdhg::run(&network, &mut self.point, EPOCH, go_on))
    }

    /// Drops the objective for some iterations, so that the duals only move towards obeying their
    /// constraints. The repair then takes less from them.
    pub fn finish(mut self, iterations: usize, go_on: &dyn Fn() -> bool) -> Option<Draft> {
        let mut network = self.network();
        network.supply.fill(0.0);
        network.sinks.clear();
        let flows = std::mem::replace(&mut self.point.flows, vec![0.0; self.moves.len()]);
        self.point.shares.fill([0.0; LANES]);
        (0..2).try_for_each(|_| pdhg::run(&network, &mut self.point, iterations / 2, go_on))?;

        let (tolls, rest) = self.point.duals.split_at(network.tolls);
        let (heights, charges) = rest.split_at(self.board.floor());
        let rows = tolls.chunks((network.blocks * LANES).max(1));
        Some(Draft {
            heights: heights.to_vec(),
            charges: charges.to_vec(),
            tolls: rows.flat_map(|row| &row[..self.watched.len()]).copied().collect(),
            watched: self.watched,
            flows,
        })
    }

    fn blocks(&self) -> usize {
        self.watched.len().div_ceil(LANES)
    }

    fn tolls(&self) -> usize {
        self.board.floor() * self.blocks() * LANES
    }

    /// The duals whose sum is the potential of a state.
    fn terms(&self, state: &State) -> Vec<usize> {
        let (tolls, player) = (self.tolls(), state.player.index());
        let mut terms = vec![tolls + player];
        for &square in &state.boxes {
            let stance = self.board.sides().stance(square, state.player);
            terms.push(tolls + self.board.floor() + stance.index());
            if self.columns[square] != UNWATCHED {
                terms.push(player * self.blocks() * LANES + usize::from(self.columns[square]));
            }
        }
        terms
    }

    /// Each dual's step size is one over the number of its terms (Pock and Chambolle).
    fn network(&self) -> Network {
        let (floor, blocks, tolls) = (self.board.floor(), self.blocks(), self.tolls());
        let mut degrees = vec![0.0_f32; self.point.duals.len()];
        let (mut arcs, mut barred) = (Vec::new(), vec![0; self.moves.len() * blocks]);
        for (at, step) in self.moves.iter().enumerate() {
            let clear = [step.tail, step.head]
                .into_iter()
                .chain(step.push.map(|push| self.board.target(push)))
                .map(|square| self.columns[square]);
            for column in clear.filter(|&column| column != UNWATCHED).map(usize::from) {
                barred[at * blocks + column / LANES] |= 1 << (column % LANES);
            }
            let [tail, head] = [step.tail, step.head].map(|square| square.index() as u32);
            let mut arc =
                Arc { tail, head, before: 0, after: 0, leaves: UNWATCHED, enters: UNWATCHED };
            let mut touched = vec![tail, head];
            if let Some(push) = step.push {
                [arc.before, arc.after] = <[_; 2]>::from(self.board.stances_of(push))
                    .map(|stance| (floor + stance.index()) as u32);
                (arc.leaves, arc.enters) =
                    (self.columns[push.from], self.columns[self.board.target(push)]);
                touched.extend([arc.before, arc.after]);
            }
            touched.into_iter().for_each(|term| degrees[tolls + term as usize] += 1.0);
            arcs.push(arc);
        }
        for square in 0..floor {
            let degree = degrees[tolls + square];
            degrees[square * blocks * LANES..][..blocks * LANES].fill(degree);
        }
        let sinks: Vec<_> = self.sinks.iter().map(|sink| self.terms(sink)).collect();
        sinks.iter().flatten().for_each(|&term| degrees[term] += 1.0);
        let mut supply = vec![0.0; degrees.len()];
        for (state, weight) in self.sources {
            self.terms(state).into_iter().for_each(|term| supply[term] += weight);
        }
        let step = |(term, degree): (usize, f32)| {
            (if term < tolls { TOLL_SCALE } else { 1.0 }) / degree.max(1.0)
        };
        let steps = degrees.into_iter().enumerate().map(step).collect();
        let drained = self.sources.iter().map(|source| source.1).sum();
        Network { arcs, blocks, tolls, barred, sinks, drained, supply, steps }
    }
}
