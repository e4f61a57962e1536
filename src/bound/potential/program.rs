//! The linear program whose dual is the best potential.
//!
//! The player flows along the moves, from the states that it is aimed at to a solved board, and each unit
//! on a move costs 1. A push carries as much box as player. Each region sees the same flow, divided among its
//! fillings. All flows are conserved, and the duals of those three laws are the heights, the charges and
//! the tolls. Regions that share a square agree on how much of each move's flow finds a box there, and the
//! duals of that are the *transfers*.
//!
//! So the player must get to each box before it leaves and walk round it where it turns, boxes must make
//! way for one another, and a bay must be filled in an order that works.

use serde::{Deserialize, Serialize};

use super::moves::Move;
use super::region::{self, Region};
use crate::board::{Square, State, Terrain};

/// So many regions lie side by side in a *block*, each in its own lane.
pub const LANES: usize = 16;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[repr(align(64))]
pub struct Vector(pub [f32; LANES]);

/// A number for each dual.
#[derive(Clone, Serialize, Deserialize)]
pub struct Duals {
    /// The heights by row, and then the charges by stance.
    pub terms: Vec<f32>,
    /// A *row* for each square of the player, and one for a solved board. It has each block's fillings, and
    /// NaN where there is no node.
    pub tolls: Vec<Vector>,
}

/// A move, or leaving a solved board.
pub struct Arc {
    /// The moves come first, in their own order.
    pub number: usize,
    /// Rows.
    pub tail: usize,
    pub head: usize,
    pub cost: f32,
    /// The terms that it lowers the potential by, each with its sign.
    pub terms: Vec<(usize, f32)>,
    pub changed: Vec<Changed>,
}

/// The lanes of a block in which a push changes the filling, and each lane and filling before and after.
#[derive(Default)]
pub struct Changed {
    pub lanes: u16,
    pub steps: Vec<[u16; 3]>,
}

pub struct Program {
    pub regions: Vec<Region>,
    /// The squares in each region, and for each block a bit for each lane that has one.
    pub size: usize,
    pub blocks: Vec<u16>,
    /// For each block and each place in a region, each lane's square by its number among those that regions
    /// hold. For each of those, one over how many do.
    pub places: Vec<[u16; LANES]>,
    pub portions: Vec<f32>,
    /// The vectors in a row.
    pub width: usize,
    /// For each square. Neighbours have rows near one another.
    row_of: Vec<usize>,
    /// By their tails.
    pub arcs: Vec<Arc>,
    /// The flow that enters at each dual.
    pub supply: Duals,
    /// For each term, its step size (Pock and Chambolle) and its least value.
    pub steps: Vec<f32>,
    pub least: Vec<f32>,
}

impl Program {
    /// Its objective is the weighted sum of the potentials of `aims`.
    pub fn new(terrain: &Terrain, regions: Vec<Region>, aims: &[(State, f32)]) -> Self {
        let (board, sides, floor) = (&terrain.board, terrain.board.sides(), terrain.board.floor());
        let size = regions.first().map_or(0, |region| region.squares.len());
        let blocks = Vec::from_iter(regions.chunks(LANES).map(|it| u16::MAX >> (LANES - it.len())));
        let mut held =
            Vec::from_iter(regions.iter().flat_map(|region| region.squares.iter().copied()));
        held.sort_unstable();
        let portions =
            held.chunk_by(Square::eq).map(|same| 1.0 / same.len() as f32).chain([0.0]).collect();
        held.dedup();
        let (width, mut places) =
            (blocks.len() << size, vec![[held.len() as u16; LANES]; blocks.len() * size]);
        for (at, region) in regions.iter().enumerate() {
            for (places, square) in places[at / LANES * size..].iter_mut().zip(&region.squares) {
                places[at % LANES] = held.partition_point(|it| it < square) as u16;
            }
        }
        let (mut order, mut row_of) = (Vec::from_iter(board.squares()), vec![0; floor]);
        order.sort_by_key(|&square| board.position(square));
        order.iter().enumerate().for_each(|(row, &square)| row_of[square] = row);

        let (mut arcs, mut least) = (Vec::new(), vec![f32::MIN; floor + sides.count(board.live())]);
        let unchanged = || Vec::from_iter(blocks.iter().map(|_| Changed::default()));
        for step in Move::all(board) {
            let (tail, head, mut changed) = (row_of[step.tail], row_of[step.head], unchanged());
            let mut terms = vec![(tail, 1.0), (head, -1.0)];
            if let Some((before, after)) = step.push.map(|push| board.stances_of(push)) {
                terms.extend([(floor + before.index(), 1.0), (floor + after.index(), -1.0)]);
            }
            for (at, steps) in
                regions.iter().enumerate().filter_map(|it| Some((it.0, it.1.changes(&step)?)))
            {
                let (changed, lane) = (&mut changed[at / LANES], (at % LANES) as u16);
                changed.lanes |= 1 << lane;
                changed.steps.extend(steps.iter().map(|&[before, after]| [lane, before, after]));
            }
            arcs.push(Arc { number: arcs.len(), tail, head, cost: 1.0, terms, changed });
        }
        for &end in &terrain.ends {
            let goals = board.goals().iter().filter(|&&goal| goal != end);
            let charges = goals.map(|&goal| floor + sides.stance(goal, end).index());
            // A spare goal must not pay for being left empty.
            charges.clone().filter(|_| board.has_spare_goals()).for_each(|term| least[term] = 0.0);
            let terms = charges.chain([row_of[end]]).map(|term| (term, 1.0)).collect();
            let (number, tail, changed) = (arcs.len(), row_of[end], unchanged());
            arcs.push(Arc { number, tail, head: floor, cost: 0.0, terms, changed });
        }
        arcs.sort_by_key(|arc| arc.tail);
        let mut degrees = vec![0.0_f32; least.len()];
        arcs.iter().flat_map(|arc| &arc.terms).for_each(|&(term, _)| degrees[term] += 1.0);
        let steps = degrees.iter().map(|degree| degree.max(1.0).recip()).collect();
        let supply =
            Duals { terms: vec![0.0; least.len()], tolls: vec![Vector::default(); floor * width] };
        let mut program = Self {
            regions,
            size,
            blocks,
            places,
            portions,
            width,
            row_of,
            arcs,
            supply,
            steps,
            least,
        };
        aims.iter().for_each(|(state, weight)| _ = program.aim(terrain, state, *weight));
        program
    }

    pub fn rows(&self) -> usize {
        self.row_of.len()
    }

    /// The term of a square's height.
    pub fn height(&self, player: Square) -> usize {
        self.row_of[player]
    }

    /// The vector and the lane of a node's toll.
    pub fn toll(&self, region: usize, filling: usize, player: Square) -> (usize, usize) {
        (
            self.row_of[player] * self.width + ((region / LANES) << self.size) + filling,
            region % LANES,
        )
    }

    /// Duals that are all 0.
    pub fn origin(&self, terrain: &Terrain) -> Duals {
        let mut tolls = vec![Vector([f32::NAN; LANES]); (self.rows() + 1) * self.width];
        for (at, region) in self.regions.iter().enumerate() {
            for filling in 0..1 << self.size {
                for player in terrain.board.squares().filter(|&it| region.is_alive(filling, it)) {
                    let (vector, lane) = self.toll(at, filling, player);
                    tolls[vector].0[lane] = 0.0;
                }
                if region::is_solved(terrain, &region.squares, filling) {
                    tolls[self.rows() * self.width + ((at / LANES) << self.size) + filling].0
                        [at % LANES] = 0.0;
                }
            }
        }
        Duals { terms: vec![0.0; self.steps.len()], tolls }
    }

    /// A state that some region knows to be dead is left out.
    fn aim(
        &mut self,
        terrain: &Terrain,
        State { boxes, player }: &State,
        weight: f32,
    ) -> Option<()> {
        let toll = |(at, region): (usize, &Region)| {
            let filling = region::filling(&region.squares, boxes.iter().copied());
            region.is_alive(filling, *player).then(|| self.toll(at, filling, *player))
        };
        let tolls: Option<Vec<_>> = self.regions.iter().enumerate().map(toll).collect();
        tolls?.into_iter().for_each(|(vector, lane)| self.supply.tolls[vector].0[lane] += weight);
        let (rows, sides) = (self.rows(), terrain.board.sides());
        let charges = boxes.iter().map(|&square| rows + sides.stance(square, *player).index());
        charges.chain([self.row_of[*player]]).for_each(|term| self.supply.terms[term] += weight);
        Some(())
    }

    /// From now on the duals only move towards obeying their constraints.
    pub fn drop_objective(&mut self) {
        self.supply.terms.fill(0.0);
        self.supply.tolls.fill(Vector::default());
    }
}
