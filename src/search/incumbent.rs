//! The search for an *incumbent*, the best route so far: finding one, and optimizing it.

use ahash::AHashMap;

use super::optimize::optimize;
use super::quick::{self, Outcome};
use crate::board::{Board, Push};
use crate::control::{Control, Limits};
use crate::flow::{Break, Flow, Proof};
use crate::game::Game;
use crate::level::Level;
use crate::record::Record;
use crate::route::Route;

/// Looks for routes on behalf of a record, which keeps the best.
pub struct IncumbentSearch<'a> {
    pub level: &'a Level,
    pub board: &'a Board,
    pub record: &'a mut Record,
    pub control: &'a Control<'a>,
}

impl IncumbentSearch<'_> {
    /// Runs the quick search. Returns the states spent, and whether it proved that there is no route.
    pub fn find(&mut self, limits: Limits) -> (u64, Flow<Proof>) {
        let found = quick::find(self.board, limits, self.control);
        (found.states, self.keep(found.outcome))
    }

    /// Keeps the route that the quick search has found, if it has.
    pub fn keep(&mut self, outcome: Outcome) -> Flow<Proof> {
        match outcome {
            Outcome::Route(pushes) => {
                self.record.offer(self.level, self.board, &pushes);
                Ok(Proof::Incomplete)
            }
            Outcome::Unsolvable => Ok(Proof::Complete),
            Outcome::OutOfStates | Outcome::OutOfMemory => Ok(Proof::Incomplete),
            Outcome::Halted(halt) => Err(Break::Halted(halt)),
        }
    }

    /// The pushes of the best route.
    pub fn best_pushes(&self) -> Option<Vec<Push>> {
        self.pushes(&self.record.route(self.level)?)
    }

    /// Shortens the best route, if there is one, with the help of other routes that solve the level.
    /// Returns the states spent.
    pub fn optimize(&mut self, others: &[&Route], limits: Limits) -> (u64, Flow) {
        let Some(best) = self.best_pushes() else { return (0, Ok(())) };
        let others = others.iter().filter_map(|route| self.pushes(route));
        let optimized = optimize(
            self.board,
            std::iter::once(best).chain(others).collect(),
            self.record.objective,
            self.record.lower_bound,
            limits,
            self.control,
        );
        self.record.offer(self.level, self.board, &optimized.route);
        (optimized.states, optimized.halted.map_or(Ok(()), |halt| Err(halt.into())))
    }

    fn pushes(&self, route: &Route) -> Option<Vec<Push>> {
        let squares: AHashMap<_, _> =
            self.board.squares().map(|square| (self.board.position(square), square)).collect();
        let (mut game, mut pushes) = (Game::new(self.level).ok()?, Vec::new());
        for step in route.steps() {
            if game.step(step.direction).ok()?.push {
                pushes.push(Push { from: squares[&game.player()], way: step.direction as u8 });
            }
        }
        Some(pushes)
    }
}
