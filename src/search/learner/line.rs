//! A *line*: a route, and what has been learned in shortening it.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::judge::Judge;
use super::pass::{Incumbent, Pass, Task};
use crate::board::SearchDirection;
use crate::board::geometry::Geometry;
use crate::table::Full;
use crate::{cpu, parallel};

const FIRST_WIDTH: f64 = 2.5;
/// Narrow passes teach the most for their time, so the width grows slowly: by this much for each state
/// to a move of the route. A longer route counts as one of so many moves.
const WIDENING: (f64, u32) = (0.0018, 1000);
/// The most states of one pass, since a checkpoint waits for it.
const LONGEST_PASS: usize = 1_000_000;
/// The share of an error that the first step of training mends. It falls to nearly 0 at the last.
const RATE: f32 = 0.7;
/// The opposite pass's costs are only upper bounds, so they raise an estimate by this share of the rate.
const RAISING: f32 = 0.25;

#[derive(Serialize, Deserialize)]
pub struct Line {
    pub route: Incumbent,
    /// For each direction, its judge and its last pass.
    judges: [Judge; 2],
    #[serde(skip)]
    passes: [Pass; 2],
    /// The states that a pass expands for each cost, and that number when the route last became shorter.
    pub width: f64,
    pub gained_at: f64,
    #[serde(skip)]
    pub rng: Rng,
}

impl Line {
    pub fn new(geometry: &Geometry, route: Incumbent, mut rng: Rng) -> Self {
        let judges = SearchDirection::BOTH.map(|it| Judge::new(geometry, it, &mut rng));
        Self {
            route,
            judges,
            passes: Default::default(),
            width: FIRST_WIDTH,
            gained_at: FIRST_WIDTH,
            rng,
        }
    }

    /// Whether it has yet to finish a pass in each direction.
    pub fn is_new(&self) -> bool {
        self.width == FIRST_WIDTH
    }

    /// Makes a pass in each direction, and learns from them. Returns the effort and the states.
    pub fn step(&mut self, task: &Task) -> Result<(u64, u64), Full> {
        let (lots, moves) = ([self.rng.fork(), self.rng.fork()], self.route.moves);
        let passes = parallel::map(self.judges.iter_mut().zip(lots), |(judge, mut rng)| {
            let (direction, width) = (judge.direction, (self.width + rng.f64()) as usize);
            let pass = cpu::tuned(
                #[inline(always)]
                || Pass::run(task, judge, width, &self.route),
            )?;
            if pass.nodes.len() > LONGEST_PASS {
                return Err(Full);
            }
            train(task, judge, &pass, &self.passes[direction.opposite()], &mut rng);
            Ok(pass)
        });
        for (own, pass) in self.passes.iter_mut().zip(passes) {
            *own = pass?;
        }
        let routes = self.passes.iter_mut().filter_map(|pass| pass.route.take());
        if let Some(best) = routes.min_by_key(|route| (route.moves, self.rng.u8(..))) {
            self.gained_at = if best.moves < moves { self.width } else { self.gained_at };
            self.route = best;
        }
        let [forward, backward] = &self.passes;
        let states = forward.nodes.len() + backward.nodes.len();
        self.width += WIDENING.0 * states as f64 / f64::from(moves.min(WIDENING.1));
        Ok((forward.effort + backward.effort, states as u64))
    }
}

/// Trains a judge on the values that its own pass has found, and on the costs that the opposite one has.
fn train(task: &Task, judge: &mut Judge, own: &Pass, opposite: &Pass, rng: &mut Rng) {
    let (count, steps) = (task.terrain.board.boxes().len(), own.nodes.len().saturating_sub(1));
    for step in (0..steps).take_while(|step| step % 4096 > 0 || (task.go_on)()) {
        let rate = RATE * (1.05 - step as f32 / steps as f32);
        if opposite.nodes.len() > 1 {
            let at = rng.u32(1..opposite.nodes.len() as u32) as usize;
            let (boxes, node) = (opposite.boxes(at, count), &opposite.nodes[at]);
            judge.learn(boxes, node.player, node.cost as f32, [rate, RAISING * rate]);
        }
        let at = rng.u32(1..=steps as u32) as usize;
        judge.learn(own.boxes(at, count), own.nodes[at].player, own.nodes[at].value, [rate; 2]);
    }
}
