//! A quick tuning, for regions of one square each. Their program is simple enough for a solver of its own,
//! which is several times faster, and chooses the squares as it goes.

mod pdhg;
mod program;

use super::exact;
use super::moves::Move;
use super::region::Region;
use super::table::{Lesson, Potential};
use super::tuner::Order;
use crate::board::{Board, Square, State, choices};
use program::{EPOCH, Program};

/// The squares that one stage adds to the watched ones.
const BATCH: usize = 32;
/// The weight of the samples in the objective, beside the start.
const SAMPLED: f32 = 0.5;
/// Each way to fill the goals is a sink of the program, so a level with more goes without.
const MOST_SINKS: u64 = 40;

/// How hard a tuning tries.
struct Plan {
    /// Each stage watches more squares, and then runs for some epochs.
    stages: usize,
    epochs: usize,
    /// The epochs after the last stage, and the iterations that end it all.
    further: usize,
    polish: usize,
}

const PLANS: [Plan; 5] = [
    Plan { stages: 0, epochs: 0, further: 1, polish: 60 },
    Plan { stages: 1, epochs: 2, further: 0, polish: 100 },
    Plan { stages: 2, epochs: 2, further: 1, polish: 140 },
    Plan { stages: 3, epochs: 2, further: 3, polish: 200 },
    Plan { stages: 4, epochs: 3, further: 8, polish: 400 },
];

impl Plan {
    fn effort(&self, board: &Board) -> u64 {
        let iteration = |stage: usize| 4 + (stage * BATCH).min(board.live()).div_ceil(8);
        let staged: usize = (1..=self.stages).map(|stage| self.epochs * iteration(stage)).sum();
        let last = (self.further * EPOCH + self.polish) * iteration(self.stages);
        (EPOCH * (iteration(0) + staged) + last) as u64 * 20 * board.floor() as u64
    }
}

/// The best potential that the order can afford, and the effort of it.
pub fn tune(order: Order) -> Option<(Potential, u64)> {
    let (Order { terrain, go_on, .. }, board) = (order, &order.terrain.board);
    let sinks = 8
        * terrain.ends.len() as u64
        * board.endings().min(MOST_SINKS)
        * (4 * board.boxes().len() as u64 + 8);
    let fits = |plan: &&Plan| {
        let watched = (plan.stages * BATCH).min(board.live());
        plan.effort(board) <= order.effort
            && sinks + Program::bytes(board, watched) * terrain.symmetry.images().len() as u64
                <= order.memory
    };
    let plan = PLANS
        .iter()
        .rfind(fits)
        .filter(|it| board.endings() <= MOST_SINKS && (it.stages > 0 || order.former.is_none()))?;
    let (aims, mut ends) = (order.aims(SAMPLED, None), Vec::new());
    choices(board.goals(), board.boxes().len(), |boxes| {
        let free = terrain.ends.iter().filter(|player| !boxes.contains(player));
        ends.extend(free.map(|&player| State { boxes: boxes.to_vec(), player }));
    });
    let moves = Vec::from_iter(Move::all(board));
    let mut program = Program::new(board, &moves, &aims, &ends);
    program.improve(1, go_on)?;
    for _ in 0..plan.stages {
        program.watch_more(BATCH);
        program.improve(plan.epochs, go_on)?;
    }
    program.improve(plan.further, go_on)?;
    let draft = program.finish(plan.polish, go_on)?;

    let images = terrain.symmetry.images().iter();
    let mut squares =
        Vec::from_iter(images.flat_map(|image| draft.watched.iter().map(|&it| image.square(it))));
    squares.sort_unstable();
    squares.dedup();
    let columns = Vec::from_iter(
        squares.iter().map(|square| draft.watched.iter().position(|it| it == square)),
    );
    let regions =
        Vec::from_iter(squares.into_iter().map(|square| Region::new(terrain, None, vec![square])));
    let toll = |at: usize, _, player: Square| {
        columns[at].map_or(0.0, |column| draft.tolls[player.index() * draft.watched.len() + column])
    };
    let duals = exact::Duals {
        heights: draft.heights,
        charges: draft.charges,
        toll: &toll,
        transfer: None,
    };
    let mut potential = exact::potential(terrain, &regions, &duals)?;
    potential.lesson = Lesson { aims, flows: draft.flows, size: 0 };
    Some((potential, plan.effort(board)))
}
