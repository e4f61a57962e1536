//! A first-order method for the linear program of [`super::program`].
//!
//! It is the primal-dual hybrid gradient with reflection, Halpern's anchor and restarts (Lu and
//! Yang, 2024). Nothing rests on its accuracy. It uses only exactly rounded operations in a fixed
//! order, so every CPU gets the same answer.

use fearless_simd::{Level, Simd, dispatch, f32x8, prelude::*};

use crate::bound::potential::blend::{Blend, IDLE_PERIOD};

pub const LANES: usize = 8;
pub type Block = [f32; LANES];
/// The column of a square that is not watched.
pub const UNWATCHED: u16 = u16::MAX;

/// How much larger duals are than flows, roughly. It balances the two step sizes.
const WEIGHT: f32 = 28.0;
/// Tolls take shorter steps than other duals, since a move has many and they all pull on its flow.
pub const TOLL_SCALE: f32 = 0.2;

/// A move, as the places of the duals that it touches.
pub struct Arc {
    pub tail: u32,
    pub head: u32,
    /// For a walk, these two are the same.
    pub before: u32,
    pub after: u32,
    /// The columns of the squares that the box leaves and enters.
    pub leaves: u16,
    pub enters: u16,
}

/// The constraints and the objective. Duals are numbered with the tolls first.
pub struct Network {
    pub arcs: Vec<Arc>,
    /// The blocks in a row of tolls, and how many tolls there are.
    pub blocks: usize,
    pub tolls: usize,
    /// For each arc a row of bits, set for the watched flows that cannot take it.
    pub barred: Vec<u8>,
    /// For each sink, the duals that it touches.
    pub sinks: Vec<Vec<usize>>,
    /// The flow that leaves by the sinks, in all.
    pub drained: f32,
    /// For each dual, the flow that enters there, and its step size.
    pub supply: Vec<f32>,
    pub steps: Vec<f32>,
}

/// Values for all the unknowns.
#[derive(Clone)]
pub struct Point {
    /// The player's flow along each arc.
    pub flows: Vec<f32>,
    /// For each arc, a row of watched flows.
    pub shares: Vec<Block>,
    pub exits: Vec<f32>,
    pub duals: Vec<f32>,
}

/// The iterations from one restart to the next.
struct Epoch<'a> {
    network: &'a Network,
    point: &'a mut Point,
    anchor: Point,
    /// The flow that is left over at each dual's constraint.
    surplus: Vec<f32>,
    idle: Vec<bool>,
    /// For each byte of `barred`, the step sizes of its eight watched flows.
    gates: Box<[Block; 256]>,
    /// One arc's watched flows, before they are projected.
    wanted: Vec<Block>,
}

/// Restarts from `point`, and improves it. Returns `None` if it is given up.
pub fn run(
    network: &Network,
    point: &mut Point,
    iterations: usize,
    go_on: &dyn Fn() -> bool,
) -> Option<()> {
    let step = 0.5 / (TOLL_SCALE * WEIGHT);
    let gate = |bits| std::array::from_fn(|at| if bits >> at & 1 == 1_usize { 0.0 } else { step });
    let mut epoch = Epoch {
        network,
        anchor: point.clone(),
        surplus: network.supply.clone(),
        idle: point.flows.iter().map(|&flow| flow == 0.0).collect(),
        gates: Box::new(std::array::from_fn(gate)),
        wanted: vec![[0.0; LANES]; network.blocks],
        point,
    };
    for iteration in 0..iterations {
        let (blend, wake) =
            (Blend::at(iteration, iteration + 1 == iterations), iteration % IDLE_PERIOD == 0);
        if wake && !go_on() {
            return None;
        }
        epoch.step_exits(blend);
        dispatch!(Level::new(), simd => epoch.step(simd, blend, wake));
    }
    Some(())
}

impl Epoch<'_> {
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, blend: Blend, wake: bool) {
        for at in 0..self.network.arcs.len() {
            if wake || !self.idle[at] {
                self.step_arc(simd, at, blend);
            }
        }
        let Network { supply, steps, .. } = self.network;
        let (duals, count) = (&mut self.point.duals[..], self.surplus.len());
        let (duals, anchors) = (&mut duals[..count], &self.anchor.duals[..count]);
        let (surplus, supply, steps) = (&mut self.surplus[..], &supply[..count], &steps[..count]);
        for at in 0..count {
            let new = duals[at] + WEIGHT * steps[at] * surplus[at];
            duals[at] = blend.of(new, duals[at], anchors[at]);
            surplus[at] = supply[at];
        }
    }

    /// Moves an arc's flows down their reduced costs, and projects them so that no watched flow is
    /// below 0 or above the player's.
    #[inline(always)]
    fn step_arc<S: Simd>(&mut self, simd: S, at: usize, blend: Blend) {
        let (arc, blocks) = (&self.network.arcs[at], self.network.blocks);
        let [tail, head, before, after] =
            [arc.tail as usize, arc.head as usize, arc.before as usize, arc.after as usize];
        let (tolls, duals) = self.point.duals.split_at(self.network.tolls);
        let tolls: &[Block] = tolls.as_chunks().0;
        let (here, there) = (&tolls[tail * blocks..][..blocks], &tolls[head * blocks..][..blocks]);
        let (mut fall, mut step) = (duals[tail] - duals[head], 0.5);
        if before != after {
            let toll = |row: &[Block], column: u16| {
                row.as_flattened().get(usize::from(column)).copied().unwrap_or(0.0)
            };
            fall += duals[before] - duals[after] + toll(here, arc.leaves) - toll(there, arc.enters);
            step = 1.0 / (4.0 + 2.0 * TOLL_SCALE);
        }
        let old = self.point.flows[at];
        let (free, pull) = (old + step / WEIGHT * (fall - 1.0), step * 2.0 * TOLL_SCALE);

        let load = |block: &Block| f32x8::load_array_ref(simd, block);
        let shares = &mut self.point.shares[at * blocks..][..blocks];
        let barred = &self.network.barred[at * blocks..][..blocks];
        let wanted = &mut self.wanted[..blocks];
        for block in 0..blocks {
            let (fall, gate) =
                (load(&here[block]) - load(&there[block]), usize::from(barred[block]));
            (load(&shares[block]) + fall * load(&self.gates[gate])).store_array(&mut wanted[block]);
        }
        // Two steps of Newton's method are enough, but with one the whole method diverges.
        let guess = balance(simd, wanted, free, pull, old.max(0.0));
        if self.idle[at] && guess == 0.0 {
            return;
        }
        let flow = balance(simd, wanted, free, pull, guess);
        self.idle[at] = false;

        let (toll_surplus, surplus) = self.surplus.split_at_mut(self.network.tolls);
        let rows: &mut [Block] = toll_surplus.as_chunks_mut().0;
        let anchors = &self.anchor.shares[at * blocks..][..blocks];
        let (zero, level) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, flow));
        for block in 0..blocks {
            let (new, old) = (load(&wanted[block]).max(zero).min(level), load(&shares[block]));
            (new * blend.new + old * blend.old + load(&anchors[block]) * blend.anchor)
                .store_array(&mut shares[block]);
            let (leading, out, into) =
                (new + new - old, tail * blocks + block, head * blocks + block);
            (load(&rows[out]) - leading).store_array(&mut rows[out]);
            (load(&rows[into]) + leading).store_array(&mut rows[into]);
        }
        let leading = flow + flow - old;
        self.point.flows[at] = blend.of(flow, old, self.anchor.flows[at]);
        surplus[tail] -= leading;
        surplus[head] += leading;
        if before != after {
            surplus[before] -= leading;
            surplus[after] += leading;
            if arc.leaves != UNWATCHED {
                toll_surplus[tail * blocks * LANES + usize::from(arc.leaves)] -= leading;
            }
            if arc.enters != UNWATCHED {
                toll_surplus[head * blocks * LANES + usize::from(arc.enters)] += leading;
            }
        }
    }

    /// Shifts the flow that leaves the network towards the sinks of highest potential.
    fn step_exits(&mut self, blend: Blend) {
        let Network { sinks, drained, .. } = self.network;
        let Some(terms) = sinks.iter().map(Vec::len).max() else { return };
        let step = 1.0 / (WEIGHT * terms as f32);
        let potential = |terms: &[usize]| terms.iter().map(|&at| self.point.duals[at]).sum::<f32>();
        let exits = self.point.exits.iter().zip(sinks);
        let free: Vec<_> = exits.map(|(exit, terms)| exit + step * potential(terms)).collect();
        // Michelot's projection onto the simplex.
        let cut_above = |cut: f32| {
            let kept = free.iter().filter(|&&exit| exit > cut);
            Some((kept.clone().sum::<f32>() - drained) / kept.count() as f32)
                .filter(|&next| next > cut)
        };
        let cut =
            std::iter::successors(Some(f32::MIN), |&cut| cut_above(cut)).fold(0.0, |_, cut| cut);
        for (at, exit) in self.point.exits.iter_mut().enumerate() {
            let new = (free[at] - cut).max(0.0);
            sinks[at].iter().for_each(|&term| self.surplus[term] -= new + new - *exit);
            *exit = blend.of(new, *exit, self.anchor.exits[at]);
        }
    }
}

/// The player's flow would be `free`, but each watched flow above it pulls it up. This is one step of
/// Newton's method from `guess` to where they balance.
#[inline(always)]
fn balance<S: Simd>(simd: S, wanted: &[Block], free: f32, pull: f32, guess: f32) -> f32 {
    let (zero, one) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 1.0));
    let (mut sum, mut count, level) = (zero, zero, f32x8::splat(simd, guess));
    for block in wanted {
        let share = f32x8::load_array_ref(simd, block);
        let above = share.simd_gt(level);
        (sum, count) = (sum + above.select(share, zero), count + above.select(one, zero));
    }
    ((free + pull * sum.reduce_sum()) / (1.0 + pull * count.reduce_sum())).max(0.0)
}
