//! Chooses heights and prices that make the round-trip bound high at a given state.
//!
//! The best ones are the dual of a linear programme: the boxes flow to the targets, and the player
//! flows to an end, along every push and whatever walks that takes. It is solved roughly, by the
//! primal-dual hybrid gradient method (Chambolle and Pock), for eight states at once. Nothing
//! rests on its accuracy: [`super::round_trip`] makes a valid bound of any answer. It uses only
//! exactly rounded operations in a fixed order, so every CPU gets the same answer.

use super::relaxed::Relaxed;
use crate::board::{State, Terrain};
use crate::cpu;

/// How many states are tuned at once.
pub const BATCH: usize = 8;
/// How much larger heights are than flows, roughly. It balances the two step sizes.
const WEIGHT: f32 = 6.0;

type Lanes = [f32; BATCH];

/// A height for each square and a price for each target, in moves.
pub struct Tuning {
    pub heights: Vec<f32>,
    pub prices: Vec<f32>,
}

/// Constraints of the form `y[a] − y[b] (+ y[c] − y[d]) ≤ cost`, each with its flow.
struct Constraints<const TERMS: usize> {
    rows: Vec<[u32; TERMS]>,
    flows: Vec<Lanes>,
    cost: f32,
}

impl<const TERMS: usize> Constraints<TERMS> {
    fn new(cost: f32, rows: impl Iterator<Item = [usize; TERMS]>, degrees: &mut [f32]) -> Self {
        let rows: Vec<_> = rows.map(|row| row.map(|term| term as u32)).collect();
        rows.as_flattened().iter().for_each(|&term| degrees[term as usize] += 1.0);
        Self { flows: vec![[0.0; BATCH]; rows.len()], rows, cost }
    }

    /// Raises the flow where a constraint is broken, and takes it out of the surplus.
    #[inline(always)]
    fn step(&mut self, values: &[Lanes], surplus: &mut [Lanes]) {
        use std::array::from_fn;
        let rate = 1.0 / (WEIGHT * TERMS as f32);
        for (row, flow) in self.rows.iter().zip(&mut self.flows) {
            let mut excess = [-self.cost; BATCH];
            for &[high, low] in row.as_chunks().0 {
                let (high, low) = (values[high as usize], values[low as usize]);
                excess = from_fn(|at| excess[at] + (high[at] - low[at]));
            }
            let raised: Lanes = from_fn(|at| flow[at] + rate * excess[at]);
            let next = raised.map(|flow| if flow > 0.0 { flow } else { 0.0 });
            let leading: Lanes = from_fn(|at| next[at] + next[at] - flow[at]);
            *flow = next;
            for &[high, low] in row.as_chunks().0 {
                let (high, low) = (high as usize, low as usize);
                surplus[high] = from_fn(|at| surplus[high][at] - leading[at]);
                surplus[low] = from_fn(|at| surplus[low][at] + leading[at]);
            }
        }
    }
}

#[inline(always)]
fn plus_times(mut base: Lanes, factor: f32, other: Lanes) -> Lanes {
    for at in 0..BATCH {
        base[at] += factor * other[at];
    }
    base
}

/// Tunes for up to [`BATCH`] states.
pub fn tune(
    terrain: &Terrain,
    relaxed: &Relaxed,
    states: &[State],
    rounds: usize,
    go_on: &dyn Fn() -> bool,
) -> Vec<Tuning> {
    let board = &terrain.board;
    // The unknowns: heights, then each stance's charge, then prices, then the top.
    let (charges, prices) = (board.floor(), board.floor() + relaxed.stances());
    let top = prices + relaxed.targets.len();
    let mut degrees = vec![0.0; top + 1];

    let steps =
        board.squares().flat_map(|from| board.around(from).map(|to| [from.index(), to.index()]));
    let mut walks =
        Constraints::new(1.0, steps.filter(|step| step[1] < board.floor()), &mut degrees);
    let rows = relaxed.edges.iter().map(|edge| {
        [
            edge.stand.index(),
            edge.land.index(),
            charges + edge.from.index(),
            charges + edge.to.index(),
        ]
    });
    let mut pushes = Constraints::new(1.0, rows, &mut degrees);
    let targets = relaxed.targets.iter().enumerate();
    let rows = targets.flat_map(|(target, stances)| {
        stances.iter().map(move |&stance| [charges + stance.index(), prices + target])
    });
    let mut exits = Constraints::new(
        0.0,
        rows.chain(relaxed.ends.iter().map(|&end| [end.index(), top])),
        &mut degrees,
    );

    let mut supply = vec![[0.0; BATCH]; top + 1];
    supply[prices..].fill([-1.0; BATCH]);
    for (lane, state) in states.iter().cycle().take(BATCH).enumerate() {
        supply[state.player][lane] = 1.0;
        state.boxes.iter().for_each(|&square| {
            supply[charges + board.sides().stance(square, state.player).index()][lane] = 1.0
        });
    }
    // A spare target must not pay for being left empty.
    let spare = relaxed.targets.len() > board.boxes().len();
    let rates: Vec<_> = degrees.iter().map(|&degree: &f32| WEIGHT / degree.max(1.0)).collect();
    let mut values = vec![[0.0; BATCH]; top + 1];
    let (mut surplus, mut sums) = (supply.clone(), values.clone());
    let averaged = rounds / 3;
    cpu::tuned(
        #[inline(always)]
        || {
            for round in (0..rounds).take_while(|round| round % 64 != 0 || go_on()) {
                walks.step(&values, &mut surplus);
                pushes.step(&values, &mut surplus);
                exits.step(&values, &mut surplus);
                for ((value, surplus), (supply, &rate)) in
                    values.iter_mut().zip(&mut surplus).zip(supply.iter().zip(&rates))
                {
                    *value = plus_times(*value, rate, std::mem::replace(surplus, *supply));
                }
                if round >= rounds - averaged {
                    for (sum, value) in sums.iter_mut().zip(&values) {
                        *sum = plus_times(*sum, 1.0 / averaged as f32, *value);
                    }
                }
                if spare {
                    values[prices..top]
                        .as_flattened_mut()
                        .iter_mut()
                        .filter(|price| **price < 0.0)
                        .for_each(|price| *price = 0.0);
                }
            }
        },
    );
    let column = |range: &[Lanes], lane: usize| range.iter().map(|lanes| lanes[lane]).collect();
    (0..states.len())
        .map(|lane| Tuning {
            heights: column(&sums[..charges], lane),
            prices: column(&sums[prices..top], lane),
        })
        .collect()
}
