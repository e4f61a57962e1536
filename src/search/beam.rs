//! Beam search for a short route in moves, under the search's own bounds.
//!
//! States are grouped by their cost so far, and only the few most promising of each cost are expanded.
//! It proves nothing, but where the bound is close it comes within a few moves of the optimum.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Findings, SideSearch, Start, Turn};
use crate::board::SearchDirection::{
    Backward, Forward, {self},
};
use crate::board::{Board, Push, Reach, Square, Terrain, zobrist};
use crate::bound::Evaluator;
use crate::table::{Full, Room, Table};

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
            let ((from, to, _), side) =
                (board.squares_of(push, direction), usize::from(push.way ^ 1));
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

/// One search, of one width and in one direction.
struct Beam {
    direction: SearchDirection,
    /// The states expanded for each cost.
    width: usize,
    penalties: Vec<u32>,
    /// The dearest route that is worth finding.
    ceiling: i64,
    room: Room,
    /// Each expanded state's parent and last push, and its boxes. The first has neither.
    nodes: Vec<(u32, Push)>,
    boxes: Vec<Square>,
    closed: Table<u64>,
    layers: BTreeMap<u32, Layer>,
    best: Option<(u32, Push)>,
}

/// Searches of growing width, in each direction and by each ranking in turn.
struct Beams<'a> {
    terrain: &'a Terrain,
    memory: usize,
    seed: u32,
    /// How many have ended.
    count: u32,
    beam: Option<Beam>,
}

pub fn start<'a>(start: Start<'a, '_>) -> Option<Box<dyn SideSearch + 'a>> {
    let Start { terrain, memory, seed, .. } = start;
    Some(Box::new(Beams { terrain, memory, seed, count: start.recall::<u8>().into(), beam: None }))
}

impl SideSearch for Beams<'_> {
    fn advance(&mut self, turn: &Turn) -> Findings {
        let (terrain, mut found) = (self.terrain, Findings::default());
        while found.effort < turn.effort && found.route.is_none() {
            let beam = self.beam.get_or_insert_with(|| {
                let (board, attempt) = (&terrain.board, self.count + self.seed);
                let direction = (attempt % 2 == 1 && !board.has_spare_goals()).into();
                let node = 2 * board.boxes().len() + 40;
                let bytes = 3 * node * (turn.lower_bound as usize + 1) + WAITING;
                let width = (1 << (self.count / 2).min(30)).min(self.memory / bytes).max(1);
                found.effort += 40 * (board.live() * board.floor()) as u64;
                let ceiling = (PATIENCE * turn.lower_bound + 100).into();
                Beam::new(terrain, direction, attempt as usize / 2, width, ceiling, self.memory)
            });
            beam.ceiling = beam.ceiling.min(turn.ceiling);
            if beam.run(terrain, turn, &mut found) != Ok(false) {
                found.route = beam.route();
                (self.beam, self.count) = (None, self.count + 1);
            }
        }
        found
    }

    fn memo(&self) -> Value {
        self.count.min(u8::MAX.into()).into()
    }
}

/// The bytes of the candidates that wait, for each state of the width.
const WAITING: usize = 200 * SPARE * size_of::<Candidate>();

fn ends(board: &Board, direction: SearchDirection) -> [&[Square]; 2] {
    if direction == Forward {
        [board.boxes(), board.goals()]
    } else {
        [board.goals(), board.boxes()]
    }
}

impl Beam {
    /// Backward, it needs as many goals as boxes.
    fn new(
        terrain: &Terrain,
        direction: SearchDirection,
        ranking: usize,
        width: usize,
        ceiling: i64,
        memory: usize,
    ) -> Self {
        let (board, ranking) = (&terrain.board, &RANKINGS[ranking % RANKINGS.len()]);
        let root =
            Candidate { rank: 0, parent: 0, push: Push { from: board.wall(), way: 0 }, hash: 0 };
        Self {
            direction,
            width,
            penalties: penalties(board, direction, ends(board, direction), ranking),
            ceiling,
            room: Room::new(memory.saturating_sub(width * WAITING)),
            nodes: Vec::new(),
            boxes: Vec::new(),
            closed: Table::default(),
            layers: BTreeMap::from([(0, Layer { candidates: vec![root], cut: None })]),
            best: None,
        }
    }

    /// Expands layers until the turn is over. Returns whether none is left.
    fn run(&mut self, terrain: &Terrain, turn: &Turn, found: &mut Findings) -> Result<bool, Full> {
        let (board, direction, count) =
            (&terrain.board, self.direction, terrain.board.boxes().len());
        let first_walk = board.first_walks();
        let (mut mover, mut evaluator, mut reaches) =
            (terrain.mover(), Evaluator::new(turn.bounds), Vec::new());
        while found.effort < turn.effort {
            let Some((cost, mut layer)) = self.layers.pop_first() else { return Ok(true) };
            layer.sort();
            let last = self.nodes.len() + self.width;
            for Candidate { parent, push, hash, .. } in layer.candidates {
                if self.nodes.len() == last || !self.closed.add(&[hash], &mut self.room)?.1 {
                    continue;
                }
                let players = if self.nodes.is_empty() {
                    mover.place(ends(board, direction)[0]);
                    if direction == Forward { &[board.player()][..] } else { &terrain.ends }
                } else {
                    let (from, to, player) = board.squares_of(push, direction);
                    mover.place(&self.boxes[parent as usize * count..][..count]);
                    mover.shift(from, to);
                    evaluator.enter(mover.boxes(), player);
                    &[player]
                };
                let (node, hash) = (self.nodes.len() as u32, zobrist::boxes(mover.boxes()));
                let penalty: u32 = mover.boxes().iter().map(|&square| self.penalties[square]).sum();
                self.room.reserve(&mut self.boxes, count)?;
                self.room.push(&mut self.nodes, (parent, push))?;
                self.boxes.extend_from_slice(mover.boxes());
                match direction {
                    Forward => mover.pushes(players, &mut reaches),
                    Backward => mover.landings(players, &mut reaches),
                }
                found.effort += ((3 + reaches.len()) * (60 + 6 * count)) as u64;
                for &Reach { push, walk } in &reaches {
                    let ((from, to, player), cost) =
                        (board.squares_of(push, direction), cost + 1 + walk);
                    let penalty = penalty - self.penalties[from] + self.penalties[to];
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
                        if walk != u16::MAX && total <= self.ceiling {
                            (self.best, self.ceiling) = (Some((node, push)), total - 1);
                        }
                    } else if i64::from(cost + left) <= self.ceiling {
                        let (rank, layer) =
                            (PARTS * left + penalty, self.layers.entry(cost).or_default());
                        let hash = hash
                            ^ zobrist::toggle(from)
                            ^ zobrist::toggle(to)
                            ^ zobrist::player(player);
                        if layer.cut.is_none_or(|cut| rank <= cut)
                            && self.closed.find(&[hash]).is_none()
                        {
                            layer.add(Candidate { rank, parent: node, push, hash }, self.width);
                        }
                    }
                }
            }
        }
        Ok(false)
    }

    /// The pushes of the cheapest route that it has found.
    fn route(&self) -> Option<Vec<Push>> {
        let parent = |&(node, _): &(u32, Push)| (node > 0).then(|| self.nodes[node as usize]);
        let mut pushes =
            Vec::from_iter(std::iter::successors(Some(self.best?), parent).map(|step| step.1));
        if self.direction == Forward {
            pushes.reverse();
        }
        Some(pushes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Metric;
    use crate::bound::{BoundConfig, Bounds};
    use crate::build_limits::BuildLimits;
    use crate::testing::Space;
    use crate::testing::routes::{boards, replay, turn};

    #[test]
    fn a_beam_that_holds_every_state_finds_the_shortest_route_and_a_narrow_one_a_valid_route() {
        let mut narrow_routes = 0;
        for (attempt, (level, board)) in (0..).zip(boards(300)) {
            let terrain = &Terrain::new(board, Metric::Moves, true);
            let (board, optimum) = (&terrain.board, Space::of(&level).costs_to_finish(true)[0]);
            let limits = BuildLimits::alone(1 << 26, &|| true);
            let bounds =
                &Bounds::new(terrain, &BoundConfig::initial(terrain, true), limits).unwrap();
            let directions = if board.goals().len() > board.boxes().len() { 1 } else { 2 };
            for direction in SearchDirection::BOTH.into_iter().take(directions) {
                let moves = |width, ceiling| {
                    let mut beam = Beam::new(terrain, direction, attempt, width, ceiling, 1 << 40);
                    assert_eq!(
                        beam.run(terrain, &turn(bounds, u64::MAX), &mut Findings::default()),
                        Ok(true)
                    );
                    let route = beam.route();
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
