//! Beam search for a short route in moves, under the search's own bounds.
//!
//! States are grouped by their cost so far, and only the few most promising of each cost are expanded.
//! It proves nothing, but where the bound is close it comes within a few moves of the optimum.

use std::collections::BTreeMap;

use ahash::AHashSet;

use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Board, Push, Square, Terrain, zobrist};
use crate::bound::{Bounds, Evaluator};
use crate::control::{Control, Halt};

/// Ranks count in these parts of a move.
const PARTS: u32 = 2;
/// No one ranking suits all levels, so searches take them in turn.
const RANKINGS: [Ranking; 3] = [
    Ranking { turning: 1, away: 8, under_way: 8 },
    Ranking { turning: 2, away: 4, under_way: 3 },
    Ranking { turning: 0, away: 5, under_way: 4 },
];
/// A cost holds up to this many candidates for each that it expands, since some are repeats.
const SPARE: usize = 4;
/// Without a route to beat, it gives up at this many times the start's bound.
const PATIENCE: u32 = 3;
const FAR: u32 = 1 << 16;

/// What a box that is not home adds to a state's rank, beside the bound. It favours states that have
/// finished what they began.
struct Ranking {
    /// For each step that the player must walk round it, alone on the board.
    turning: u32,
    away: u32,
    /// If it has left its first square.
    under_way: u32,
}

pub struct Beam<'a> {
    pub terrain: &'a Terrain,
    pub bounds: &'a Bounds<'a>,
    /// The states expanded for each cost.
    pub width: usize,
    /// Which ranking it takes.
    pub attempt: u32,
    /// The dearest route that is worth finding.
    pub ceiling: i64,
    /// The bytes that it may take in each direction.
    pub memory: usize,
}

#[derive(Clone, Copy)]
struct Candidate {
    rank: u32,
    parent: u32,
    /// Made forward, and undone backward.
    push: Push,
    /// The Zobrist hash of its boxes and its player. A collision only costs a state.
    hash: u64,
}

/// The candidates of one cost.
#[derive(Default)]
struct Layer {
    candidates: Vec<Candidate>,
    /// Enough candidates are known to rank no worse than this.
    cut: Option<u32>,
}

impl Layer {
    fn add(&mut self, candidate: Candidate, width: usize) {
        self.candidates.push(candidate);
        if self.candidates.len() >= SPARE * width {
            self.sort();
            self.candidates.truncate(SPARE / 2 * width);
            self.cut = self.candidates.last().map(|last| last.rank);
        }
    }

    /// The hash breaks ties, so that no one part of the board is favoured, and brings repeats together.
    fn sort(&mut self) {
        self.candidates.sort_unstable_by_key(|it| (it.rank, it.hash, it.parent));
        self.candidates.dedup_by_key(|it| it.hash);
    }
}

/// For each live square, what a box on it adds to a state's rank. Only on a home is that 0.
fn penalties(
    board: &Board,
    direction: SearchDirection,
    [firsts, homes]: [&[Square]; 2],
    ranking: &Ranking,
) -> Vec<u32> {
    // By square and side of the player: the walk from there to each other side, and all walks to come.
    let detours = |square: Square| {
        let sides = board.around(square);
        sides.map(|side| {
            let walks = (side != board.wall()).then(|| board.distances(&[side], |at| at == square));
            sides.map(|other| walks.as_ref().map_or(FAR, |walks| walks[other].into()))
        })
    };
    let detours: Vec<_> = board.live_squares().map(detours).collect();
    let mut walks = vec![[FAR; 4]; board.live()];
    homes.iter().for_each(|&home| walks[home] = [0; 4]);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for push in board.pushes() {
            let ((from, to, _), side) = (step(board, push, direction), usize::from(push.way ^ 1));
            for first in 0..4 {
                let walk = detours[from][first][side] + walks[to][side];
                changed |= walk < walks[from][first];
                walks[from][first] = walks[from][first].min(walk);
            }
        }
    }
    let penalty = |square: Square| {
        let under_way = if firsts.contains(&square) { 0 } else { ranking.under_way };
        ranking.turning * walks[square].into_iter().fold(FAR, u32::min) + ranking.away + under_way
    };
    board.live_squares().map(|at| if homes.contains(&at) { 0 } else { penalty(at) }).collect()
}

/// The box's square before and after a push or a pull, and the player's after it.
fn step(board: &Board, push: Push, direction: SearchDirection) -> (Square, Square, Square) {
    match direction {
        Forward => (push.from, board.target(push), push.from),
        Backward => (board.target(push), push.from, board.stand(push)),
    }
}

impl Beam<'_> {
    /// The width at which a search of routes this long fits in its memory.
    pub fn widest(terrain: &Terrain, length: u32, memory: usize) -> usize {
        let node = 2 * terrain.board.boxes().len() + size_of::<(u32, Push)>() + 20;
        memory / (3 * node * length.max(1) as usize + 200 * SPARE * size_of::<Candidate>())
    }

    /// The pushes of the cheapest route that it finds within the ceiling. Backward, it needs as many
    /// goals as boxes.
    pub fn search(
        &self,
        direction: SearchDirection,
        control: &Control,
    ) -> Result<Option<Vec<Push>>, Halt> {
        let board = &self.terrain.board;
        let (ends, players) = match direction {
            Forward => ([board.boxes(), board.goals()], &[board.player()][..]),
            Backward => ([board.goals(), board.boxes()], &self.terrain.ends[..]),
        };
        let ranking = &RANKINGS[self.attempt as usize % RANKINGS.len()];
        let (penalties, count) = (penalties(board, direction, ends, ranking), board.boxes().len());
        let first_walk = board.distances(&[board.player()], |at| board.boxes().contains(&at));
        let (mut mover, mut evaluator) = (self.terrain.mover(), Evaluator::new(self.bounds));
        mover.place(board.boxes());
        let Some([least, _]) = evaluator.of(&mover, board.player()) else { return Ok(None) };
        let mut ceiling = self.ceiling.min((PATIENCE * least.get() + 100).into());

        // Each expanded state's parent and last push, and its boxes. The first has neither.
        let (mut nodes, mut boxes) = (Vec::<(u32, Push)>::new(), Vec::new());
        let (mut closed, mut reaches, mut best) = (AHashSet::new(), Vec::new(), None);
        let root =
            Candidate { rank: 0, parent: 0, push: Push { from: board.wall(), way: 0 }, hash: 0 };
        let mut layers = BTreeMap::from([(0, Layer { candidates: vec![root], cut: None })]);
        while let Some((cost, mut layer)) = layers.pop_first() {
            // Each list may be copied into one twice its size.
            let waiting = layers.len() * SPARE * self.width * size_of::<Candidate>();
            if 3 * nodes.len() * (2 * count + 28) + 2 * waiting > self.memory {
                break;
            }
            layer.sort();
            let fresh = layer.candidates.into_iter().filter(|it| closed.insert(it.hash));
            for Candidate { parent, push, .. } in fresh.take(self.width).collect::<Vec<_>>() {
                control.check()?;
                let players = if nodes.is_empty() {
                    mover.place(ends[0]);
                    players
                } else {
                    let (from, to, player) = step(board, push, direction);
                    mover.place(&boxes[parent as usize * count..][..count]);
                    mover.shift(from, to);
                    &[player]
                };
                let (node, hash) = (nodes.len() as u32, zobrist::boxes(mover.boxes()));
                let penalty: u32 = mover.boxes().iter().map(|&square| penalties[square]).sum();
                nodes.push((parent, push));
                boxes.extend_from_slice(mover.boxes());
                match direction {
                    Forward => mover.pushes(players, &mut reaches),
                    Backward => mover.landings(players, &mut reaches),
                }
                if node > 0 {
                    evaluator.enter(mover.boxes(), players[0]);
                }
                for reach in &reaches {
                    let ((from, to, player), push) =
                        (step(board, reach.push, direction), reach.push);
                    let (cost, penalty) =
                        (cost + 1 + reach.walk, penalty - penalties[from] + penalties[to]);
                    mover.shift(from, to);
                    // The first state's players may be on different sides of a box.
                    let estimates = if node == 0 {
                        evaluator.of(&mover, player)
                    } else if evaluator.shift(&mover, push, direction) {
                        evaluator.at(&mover, player)
                    } else {
                        None
                    };
                    mover.shift(to, from);
                    let Some(left) = estimates.map(|both| both[direction].get()) else { continue };
                    if penalty == 0 {
                        let walk = if direction == Forward { 0 } else { first_walk[player] };
                        let total = i64::from(cost) + i64::from(walk);
                        if walk != u16::MAX && total <= ceiling {
                            (best, ceiling) = (Some((node, push)), total - 1);
                        }
                    } else if i64::from(cost + left) <= ceiling {
                        let (rank, layer) =
                            (PARTS * left + penalty, layers.entry(cost).or_default());
                        let hash = hash
                            ^ zobrist::toggle(from)
                            ^ zobrist::toggle(to)
                            ^ zobrist::player(player);
                        if layer.cut.is_none_or(|cut| rank <= cut) && !closed.contains(&hash) {
                            layer.add(Candidate { rank, parent: node, push, hash }, self.width);
                        }
                    }
                }
            }
        }
        Ok(best.map(|last| {
            let path = std::iter::successors(Some(last), |&(node, _)| {
                (node > 0).then(|| nodes[node as usize])
            });
            let mut pushes: Vec<_> = path.map(|step| step.1).collect();
            if direction == Forward {
                pushes.reverse();
            }
            pushes
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Metric;
    use crate::bound::BoundConfig;
    use crate::build_limits::BuildLimits;
    use crate::testing::Space;
    use crate::testing::routes::{boards, control, replay};

    #[test]
    fn a_beam_that_holds_every_state_finds_the_shortest_route_and_a_narrow_one_a_valid_route() {
        let mut narrow_routes = 0;
        for (attempt, (level, board)) in (0..).zip(boards(300)) {
            let terrain = &Terrain::new(board, Metric::Moves, true);
            let (board, optimum) = (&terrain.board, Space::of(&level).costs_to_finish(true)[0]);
            let limits = BuildLimits { memory: 1 << 26, parallel: false, go_on: &|| true };
            let bounds =
                &Bounds::new(terrain, &BoundConfig::initial(terrain, true), limits).unwrap();
            let directions = if board.goals().len() > board.boxes().len() { 1 } else { 2 };
            for direction in SearchDirection::BOTH.into_iter().take(directions) {
                let moves = |width, ceiling| {
                    let beam = Beam { terrain, bounds, width, attempt, ceiling, memory: 1 << 40 };
                    let route = beam.search(direction, &control()).unwrap();
                    route.map(|pushes| replay(&level, board, &pushes) as u32)
                };
                assert_eq!(moves(1 << 20, 1000), optimum, "{direction:?}\n{level}");
                assert_eq!(moves(1 << 20, i64::from(optimum.unwrap_or(0)) - 1), None, "{level}");
                narrow_routes += usize::from(moves(2, 1000).is_some());
            }
        }
        assert!(narrow_routes > 150, "only {narrow_routes} routes");
    }
}
