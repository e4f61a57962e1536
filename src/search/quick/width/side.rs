//! One direction of a width search: expanding its best state, and ranking what follows.

use serde::{Deserialize, Serialize};

use super::End;
use super::agenda::{Agenda, Entry};
use super::novelty::Novelty;
use super::pairing::Pairings;
use super::states::{self, State, States};
use super::weights::{Measures, Weights};
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::bits::{Bit, Bits};
use crate::board::grid::{Grid, each_way};
use crate::board::{Square, Way};
use crate::deadlock::Patterns;
use crate::deadlock::on_grid::{count_areas, nearest_steps, urgent};
use crate::table::{Full, Room};

/// A push or a pull, and the boxes after it.
struct Step<const N: usize> {
    boxes: Bits<N>,
    hash: u32,
    from: Bit,
    way: Way,
}

#[derive(Default)]
pub struct Scratch<const N: usize> {
    steps: Vec<Step<N>>,
    squares: Vec<Square>,
}

#[derive(Serialize, Deserialize)]
pub struct Side {
    pub direction: SearchDirection,
    weights: Weights,
    agenda: Agenda,
    novelty: Novelty,
    pairings: Pairings,
    expanded: u32,
    /// In nanoseconds, as estimated from sizes.
    pub effort: u64,
}

impl Side {
    pub fn new(direction: SearchDirection, weights: Weights) -> Self {
        let (agenda, novelty, pairings) = Default::default();
        Self { direction, weights, agenda, novelty, pairings, expanded: 0, effort: 0 }
    }

    pub fn prepare<const N: usize>(&mut self, grid: &Grid<N>, room: &mut Room) -> Result<(), Full> {
        self.pairings = Pairings::new(grid, self.direction, room)?;
        Ok(())
    }

    pub fn plant(&mut self, root: u32, room: &mut Room) -> Result<(), Full> {
        self.agenda.push(0, Entry { id: root, change: self.pairings.unchanged() }, room)
    }

    /// The side with the lesser load is next.
    pub fn load(&self) -> u64 {
        let branching = 1 + 16 * u64::from(self.agenda.len()) / u64::from(self.expanded + 1);
        self.effort * if self.weights.favours_narrow { branching.min(256).pow(2) } else { 1 }
    }

    #[inline(always)]
    pub fn expand<const N: usize>(
        &mut self,
        grid: &Grid<N>,
        patterns: Option<&Patterns>,
        states: &mut States,
        Scratch { steps, squares }: &mut Scratch<N>,
        room: &mut Room,
    ) -> Result<(), End> {
        let Entry { id: parent, change } = self.agenda.pop().ok_or(End::Dry)?;
        let (direction, State { boxes, player, .. }) = (self.direction, states.get::<N>(parent));
        let area = grid.flood(Bits::only(player), grid.floor - boxes);
        let movable = match direction {
            Forward => urgent(grid, boxes, area),
            Backward => boxes,
        };
        steps.clear();
        if patterns.is_some() {
            squares.clear();
            squares.extend(boxes.iter().map(|bit| grid.square(bit)));
        }
        each_way!(|way| {
            for from in (movable & grid.movers(direction, way, area, grid.floor - boxes)).iter() {
                if let Some(patterns) = patterns
                    && patterns.forbid(grid.push_of(direction, from, way), squares)
                {
                    continue;
                }
                let boxes = boxes ^ Bits::only(from) ^ Bits::only(grid.next(from, way));
                let hash = states::hash(&boxes.0);
                states.prefetch(hash);
                steps.push(Step { boxes, hash, from, way });
            }
        });
        self.pairings.enter(change, room)?;
        self.expanded += 1;
        self.effort +=
            ((1 + steps.len()) * (80 + 60 * N + self.pairings.len() + 2 * squares.len())) as u64;

        for &Step { boxes, hash, from, way } in &*steps {
            let to = grid.next(from, way);
            let player = if direction == Forward { from } else { grid.next(to, way) };
            // Unless the box has come into the player's area, that area has only grown.
            let seeds = if area.has(to) { Bits::only(player) } else { area | Bits::only(player) };
            let area = grid.flood(seeds, grid.floor - boxes);
            match states.find(hash, boxes, |other| area.has(other)) {
                Some(id) if states.get::<N>(id).direction == direction => continue,
                Some(id) => return Err(End::Met(parent, id)),
                None => {}
            }
            let Some(nearest) = nearest_steps(grid, direction, boxes, area) else { continue };
            let (change, paired) = self.pairings.after(from, to);
            let measures = Measures {
                to_go: (boxes - grid.targets(direction)).count(),
                shut: count_areas(grid, grid.floor - boxes - area),
                paired,
                nearest,
                hash,
            };
            let (weights, cell) = (&self.weights, self.weights.cell(&measures));
            let step = 4 * grid.square(to).index() + way;
            let (staleness, crowd) = self.novelty.note(cell, (step, 4 * grid.live), boxes, room)?;
            let score = weights.score(&measures)
                + weights.staleness[staleness]
                + weights.crowding * crowd.ilog2();
            let id = states.add(hash, State { boxes, player, direction, parent }, room)?;
            self.agenda.push(score as usize, Entry { id, change }, room)?;
        }
        Ok(())
    }
}
