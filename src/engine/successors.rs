//! A state's successors in either direction, with their bounds and keys.

use super::bucket::Filter;
use crate::board::SearchDirection::{
    Backward, Forward, {self},
};
use crate::board::layout::Layout;
use crate::board::{Cost, Keys, Metric, Mover, Push, Reach, Square, State, Stem, Terrain};
use crate::bound::{Bounds, Estimates, Evaluator};
use crate::cpu;
use crate::deadlock::corral::Corrals;
use crate::store::{Name, Result, StoreError};

#[cold]
pub fn foreign_key() -> StoreError {
    StoreError::damaged(Name::Manifest.text().as_ref(), "its layers do not belong to its level")
}

/// The step to a successor.
#[derive(Clone, Copy)]
pub struct Step {
    /// Made by the forward search, and undone by the backward one.
    pub push: Push,
    pub cost: Cost,
    pub player: Square,
    pub bounds: Estimates,
}

/// What is done with a successor, given its key and its boxes.
pub type VisitStep<'a> = dyn FnMut(&Step, &[u64], &[Square]) -> Result<()> + 'a;

/// One thread's current state, and its means to step from there.
pub struct Stepper<'a> {
    terrain: &'a Terrain,
    /// What its steps cost, and so whether it tells apart the squares of the player's area.
    metric: Metric,
    keys: &'a Keys<'a>,
    mover: Mover<'a>,
    evaluator: Evaluator<'a>,
    boxes: Vec<Square>,
    /// The key of the last successor.
    key: Vec<u64>,
    /// The player is on the nearest of these.
    players: Vec<Square>,
    firsts: Vec<Reach>,
    seconds: Vec<Reach>,
    /// If there are any, only the boxes on these squares are pushed.
    urgent: Vec<Square>,
    /// How many pushes and pulls it has tried.
    tried: u64,
}

impl<'a> Stepper<'a> {
    pub fn new(terrain: &'a Terrain, keys: &'a Keys<'a>, bounds: &'a Bounds<'a>) -> Self {
        let (players, firsts, seconds) = Default::default();
        let boxes = terrain.board.boxes().to_vec();
        Self {
            terrain,
            metric: terrain.metric,
            keys,
            mover: terrain.mover(),
            evaluator: Evaluator::new(bounds),
            boxes,
            key: vec![0; keys.shape().words],
            players,
            firsts,
            seconds,
            urgent: Vec::new(),
            tried: 0,
        }
    }

    /// The same, but its steps cost this, whatever the bounds count.
    pub fn counting(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// How many pushes and pulls it has tried since the last call.
    pub fn take_tried(&mut self) -> u64 {
        std::mem::take(&mut self.tried)
    }

    pub fn place(&mut self, state: &State) {
        self.boxes.copy_from_slice(&state.boxes);
        self.enter(state.player);
    }

    /// Goes to the state of a key, and returns the player's square.
    pub fn load(&mut self, key: &[u64]) -> Result<Square> {
        let player = self.keys.read(key, &mut self.boxes).ok_or_else(foreign_key)?;
        self.enter(player);
        Ok(player)
    }

    fn enter(&mut self, player: Square) {
        self.urgent.clear();
        self.players.clear();
        self.players.push(player);
        cpu::tuned(
            #[inline(always)]
            || {
                self.mover.place(&self.boxes);
                self.evaluator.enter(&self.boxes, player);
            },
        );
    }

    /// Adds the player of a key with the same boxes, so that one walk serves both. Only for a
    /// forward search without bounds.
    pub fn join(&mut self, key: &[u64]) -> Result<()> {
        self.players.push(self.keys.player(key, &self.boxes).ok_or_else(foreign_key)?);
        Ok(())
    }

    #[inline(always)]
    pub fn boxes(&self) -> &[Square] {
        &self.boxes
    }

    /// The bounds of the state just entered, or `None` if no route passes through it.
    pub fn bounds(&mut self) -> Option<Estimates> {
        cpu::tuned(
            #[inline(always)]
            || self.evaluator.own(&self.mover, self.players[0]),
        )
    }

    /// Whether the state just entered holds a deadlock pattern anywhere.
    pub fn holds_pattern(&mut self, direction: SearchDirection) -> bool {
        cpu::tuned(
            #[inline(always)]
            || self.evaluator.holds_pattern(&mut self.mover, self.players[0], direction),
        )
    }

    /// Keeps the pushes of the state just entered to those of a PI-corral, if it has one. Only for
    /// pushes, and only forward.
    #[inline(never)]
    pub fn keep_to_corral(&mut self, layout: &mut Layout, corrals: &mut Corrals) {
        let board = &self.terrain.board;
        layout.load(&self.boxes);
        layout.walk(self.players[0]);
        corrals.survey(layout);
        let urgent = corrals.urgent(layout, !board.has_spare_goals());
        if urgent.len() < self.boxes.len() {
            self.urgent.extend_from_slice(urgent);
        }
    }

    /// The key of the state, in which the player is beside a box.
    pub fn key(&mut self) -> &[u64] {
        let stem = self.keys.begin(&self.boxes, &mut self.key);
        self.finish_key(&stem, self.players[0]);
        &self.key
    }

    /// The keys of the state's boxes with the player on each square of the area where a push could
    /// have ended. One may come more than once.
    pub fn landing_keys(&mut self) -> impl Iterator<Item = Vec<u64>> {
        self.mover.landings(&self.players, &mut self.firsts);
        let (keys, mover) = (self.keys, &self.mover);
        self.firsts.iter().map(|reach| keys.of(mover, reach.push.from))
    }

    /// Lists the live successors, with their keys.
    pub fn list(&mut self, direction: SearchDirection) -> Vec<(Step, Vec<u64>)> {
        let mut steps = Vec::new();
        let visit = &mut |step: &Step, key: &[u64], _: &[_]| {
            steps.push((*step, key.to_vec()));
            Ok(())
        };
        let listed = self.successors(direction, Cost::ZERO, &Filter::OPEN, visit);
        listed.expect("only a visit can fail");
        steps
    }

    /// Where walks cost nothing, the least square of the player's area stands for all of it.
    #[inline(always)]
    fn finish_key(&mut self, stem: &Stem, player: Square) {
        let mut least = self.keys.slot(stem, &self.mover, player);
        if self.metric == Metric::Pushes {
            self.mover.touching(player, &mut self.seconds);
            for side in &self.seconds {
                least = least.min(self.keys.slot(stem, &self.mover, side.push.from));
            }
        }
        self.keys.finish(&mut self.key, least);
    }

    /// Visits each live successor that the filter admits, if the state was reached at `cost`. This is
    /// the engine's hot loop.
    ///
    /// A step forward is a walk and then a push. A step back undoes just that: it is a pull, and
    /// then a walk to each square where a push could have left the player.
    pub fn successors(
        &mut self,
        direction: SearchDirection,
        cost: Cost,
        filter: &Filter,
        visit: &mut VisitStep,
    ) -> Result<()> {
        cpu::tuned(
            #[inline(always)]
            || match direction {
                Forward => self.step(Forward, cost, filter, visit),
                Backward => self.step(Backward, cost, filter, visit),
            },
        )
    }

    #[inline(always)]
    fn step(
        &mut self,
        direction: SearchDirection,
        cost: Cost,
        filter: &Filter,
        visit: &mut VisitStep,
    ) -> Result<()> {
        let (metric, board) = (self.metric, &self.terrain.board);
        let walks_after = direction == Backward && metric == Metric::Moves;
        match direction {
            Forward => self.mover.pushes(&self.players, &mut self.firsts),
            Backward if walks_after => self.mover.arrivals(self.players[0], &mut self.firsts),
            Backward => self.mover.landings(&self.players, &mut self.firsts),
        }
        if direction == Forward && !self.urgent.is_empty() {
            self.firsts.retain(|reach| self.urgent.contains(&reach.push.from));
        }
        self.tried += self.firsts.len() as u64;
        for at in 0..self.firsts.len() {
            let Reach { push, walk } = self.firsts[at];
            let (from, to, player) = board.squares_of(push, direction);
            self.mover.shift(from, to);
            if self.evaluator.shift(&self.mover, push, direction) {
                let mut stem = None;
                if walks_after {
                    self.mover.landings(&[player], &mut self.seconds);
                    self.tried += self.seconds.len() as u64;
                }
                for at in 0..if walks_after { self.seconds.len() } else { 1 } {
                    let (player, walk) = if walks_after {
                        (self.seconds[at].push.from, self.seconds[at].walk)
                    } else {
                        (player, walk)
                    };
                    let Some(bounds) = self.evaluator.at(&self.mover, player) else { continue };
                    let step = Step { push, cost: metric.cost(walk), player, bounds };
                    if filter.admits(direction, cost + step.cost, bounds) {
                        let stem = match &stem {
                            Some(stem) => stem,
                            None => stem.insert(self.keys.begin(self.mover.boxes(), &mut self.key)),
                        };
                        self.finish_key(stem, player);
                        visit(&step, &self.key, self.mover.boxes())?;
                    }
                }
            }
            self.mover.shift(to, from);
        }
        Ok(())
    }
}
