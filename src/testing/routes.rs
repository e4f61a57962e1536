//! Levels and helpers for the tests of the searches that prove nothing.

use std::sync::OnceLock;

use serde_json::Value;

use super::{Space, random_level};
use crate::board::Metric;

use crate::board::{Board, Push, Terrain};
use crate::bound::{BoundConfig, Bounds};
use crate::build_limits::{BuildLimits, GoOn};
use crate::game::Game;
use crate::options::Objective;
use crate::parallel::Pool;
use crate::search::{SideSearch, Start, Starter, Turn};
use crate::{Collection, Level};

/// Three rooms and a store.
pub const DEPOT: &str = "
################
#...  #    #   #
#...    $$ $ $ #
#...  # $ #  # #
##### #$  $  $ #
#     #  # $ # #
#   @    #     #
################";

/// A level that takes the quick search about 200,000 states.
pub const CRAMPED: &str = include_str!("../../fixtures/cramped.xsb");

pub const GO_ON: GoOn = &|| true;

/// A turn in which no route and no bound is known.
pub fn turn<'a>(bounds: &'a Bounds, effort: u64) -> Turn<'a> {
    Turn { effort, bounds, fingerprint: 0, lower_bound: 0, ceiling: u32::MAX.into(), best: None }
}

/// Lends `work` a side search of a terrain, with bounds for its turns.
pub fn with_search<R>(
    starter: Starter,
    terrain: &Terrain,
    memo: &Value,
    work: impl FnOnce(&mut dyn SideSearch, &Bounds) -> R,
) -> Option<R> {
    let config = BoundConfig::initial(terrain, true);
    let bounds = Bounds::new(terrain, &config, BuildLimits::alone(1 << 26, GO_ON)).unwrap();
    let objective =
        if terrain.metric == Metric::Moves { Objective::Moves } else { Objective::Pushes };
    let (geometry, memory) = (&OnceLock::new(), 1 << 28);
    let start = Start {
        terrain,
        objective,
        counts_routes: false,
        memory,
        seed: 0,
        go_on: GO_ON,
        routes: &[],
        memo,
        geometry,
    };
    starter(start).map(|mut search| work(&mut *search, &bounds))
}

pub fn level(text: &str) -> Level {
    Collection::from_bytes("test", text).unwrap().get(1).unwrap().level.unwrap()
}

/// Replays the pushes by the plain rules, and returns the count of moves.
pub fn replay(level: &Level, board: &Board, pushes: &[Push]) -> usize {
    let mut game = Game::new(level).unwrap();
    board.moves(pushes).unwrap().into_iter().for_each(|way| _ = game.step(way).unwrap());
    assert!(game.is_solved(), "{level:?}");
    game.steps().len()
}

pub fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    let mut result = None;
    Pool::new(threads).unwrap().run(Box::new(|| result = Some(work())), &mut || {});
    result.unwrap()
}

/// The random levels that need a search.
pub fn boards(count: u64) -> impl Iterator<Item = (Level, Board)> {
    (0..count)
        .map(random_level)
        .filter_map(|level| Board::new(&level).ok().map(|board| (level, board)))
}

/// A long way round: a random walk that keeps the level solvable, until it is solved.
fn ramble(board: &Board, space: &Space, rng: &mut fastrand::Rng) -> Vec<Push> {
    let costs = space.costs_to_finish(true);
    let square = |state: usize| {
        board.squares().find(|&square| board.position(square) == space.states[state].0).unwrap()
    };
    let (mut pushes, mut state) = (Vec::new(), 0);
    for count in 0.. {
        let moves = &space.moves[space.moves.partition_point(|step| step.0 < state)..];
        let is_open = |to: usize| costs[to].is_some() && (count < 150 || costs[to] < costs[state]);
        let open: Vec<_> = moves
            .iter()
            .take_while(|step| step.0 == state)
            .filter(|step| is_open(step.1))
            .collect();
        let Some(&(_, to, is_push)) = rng.choice(open).filter(|_| costs[state] != Some(0)) else {
            break;
        };
        let way = board.around(square(state)).iter().position(|&next| next == square(to)).unwrap();
        pushes.extend(is_push.then_some(Push { from: square(to), way: way as u8 }));
        state = to;
    }
    pushes
}

/// Random levels that can be solved, each with a poor route.
pub fn rambles(count: u64) -> impl Iterator<Item = (Level, Board, Space, Vec<Push>)> {
    let mut rng = fastrand::Rng::with_seed(1);
    boards(count).filter_map(move |(level, board)| {
        let space = Some(Space::of(&level)).filter(|space| !space.solved.is_empty())?;
        let route = ramble(&board, &space, &mut rng);
        Some((level, board, space, route))
    })
}
