//! The tour bound: the shortest walk that calls at all the places where work is left.
//!
//! The player must stand on each square that a box has to leave, and beside each that a box has to
//! enter. Such a *stop* is a set of squares, and moving within one is taken to be free, so that
//! distances obey the triangle inequality. Then another stop never shortens a tour, and a step ticks
//! a stop off only where it ends, so the bound is consistent. Backward, the stops are the
//! work that must have been done.
//!
//! It knows what the other bounds do not: that boxes far apart must all be walked to.

use super::lower_bound::{Cursor, Estimates, Inputs, LowerBound};
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Board, Cost, Metric, Mover, Square, Terrain};

/// The most stops of one direction. Their lengths fill one AVX2 register.
const STOPS: usize = 16;

/// A length for each stop. It saturates, which keeps the bound consistent.
type Lengths = [u16; STOPS];

pub struct Tour {
    tables: [Table; 2],
    bytes: u64,
}

/// The tours of one direction.
struct Table {
    /// For each live square, the bit of its stop.
    bits: Vec<u16>,
    /// The stops that are due when their square is empty. The others are due when it holds a box.
    if_empty: u16,
    /// From each square to each stop, and to the end if no stop is due.
    near: Vec<Lengths>,
    home: Vec<u16>,
    /// For each set of stops and each of them, the shortest tour from it (Held and Karp).
    tours: Vec<Lengths>,
}

/// The squares that must be filled by this end, and then if there is room those that must be emptied.
fn sites(board: &Board, direction: SearchDirection) -> [Vec<Square>; 2] {
    let (homes, others) = match direction {
        Forward => (board.goals(), board.boxes()),
        Backward => (board.boxes(), board.goals()),
    };
    let needed = if homes.len() == board.boxes().len() { homes } else { &[] };
    let mut strays: Vec<_> =
        others.iter().copied().filter(|square| !homes.contains(square)).collect();
    if needed.len() + strays.len() > STOPS {
        strays.clear();
    }
    [needed.to_vec(), strays]
}

#[inline(always)]
fn least_sum(a: &Lengths, b: &Lengths) -> u16 {
    let mut least = u16::MAX;
    for at in 0..STOPS {
        least = least.min(a[at].saturating_add(b[at]));
    }
    least
}

impl Table {
    /// The size of both directions' tables. `None` if there are too many boxes.
    fn bytes(board: &Board) -> Option<u64> {
        let rows =
            |direction| (1 << sites(board, direction).concat().len()) + 2 * board.floor() as u64;
        (board.boxes().len() <= STOPS).then(|| {
            SearchDirection::BOTH.map(rows).iter().sum::<u64>() * size_of::<Lengths>() as u64
        })
    }

    fn new(terrain: &Terrain, direction: SearchDirection) -> Self {
        let board = &terrain.board;
        let [needed, strays] = sites(board, direction);
        let mut bits = vec![0; board.live()];
        let mut stops: Vec<Vec<Square>> = Vec::new();
        for (at, &site) in needed.iter().chain(&strays).enumerate() {
            bits[site] = 1 << at;
            let entries =
                board.pushes().filter(|&push| board.target(push) == site).map(|push| push.from);
            stops.push(if (at < needed.len()) == (direction == Forward) {
                entries.collect()
            } else {
                vec![site]
            });
        }
        let walks = |from: &[Square]| board.distances(from, |_| false);
        let least = |lengths: &[u16], stop: &[Square]| {
            stop.iter().map(|&square| lengths[square]).fold(u16::MAX, u16::min)
        };
        let direct: Vec<_> = stops.iter().map(|stop| walks(stop)).collect();
        let row = |length: &dyn Fn(usize) -> u16| -> Lengths {
            std::array::from_fn(|at| if at < stops.len() { length(at) } else { u16::MAX })
        };
        let mut between: Vec<_> =
            stops.iter().map(|stop| row(&|to| least(&direct[to], stop))).collect();
        for via in 0..stops.len() {
            for from in 0..stops.len() {
                between[from] = row(&|to| {
                    between[from][to].min(between[from][via].saturating_add(between[via][to]))
                });
            }
        }
        let near: Vec<_> = (0..board.floor())
            .map(|square| row(&|to| least_sum(&row(&|via| direct[via][square]), &between[to])))
            .collect();
        let to_end =
            walks(if direction == Forward { &terrain.ends } else { terrain.symmetry.starts() });
        let last = row(&|stop| least(&to_end, &stops[stop]));
        let home = near
            .iter()
            .zip(&to_end)
            .map(|(near, &direct)| direct.min(least_sum(near, &last)))
            .collect();

        let mut tours = vec![[u16::MAX; STOPS]; 1 << stops.len()];
        for due in 1..tours.len() {
            for first in (0..stops.len()).filter(|first| due >> first & 1 == 1) {
                let rest = due ^ 1 << first;
                tours[due][first] =
                    least_sum(&between[first], if rest == 0 { &last } else { &tours[rest] });
            }
        }
        Self { bits, if_empty: ((1_u32 << needed.len()) - 1) as u16, near, home, tours }
    }

    #[inline(always)]
    fn bound(&self, boxes: &[Square], player: Square) -> Cost {
        let due = boxes.iter().fold(self.if_empty, |due, &square| due ^ self.bits[square]);
        let tour = least_sum(&self.near[player], &self.tours[due as usize]);
        Cost::new(if due == 0 { self.home[player] } else { tour }.into())
    }
}

impl LowerBound for Tour {
    const METRICS: &'static [Metric] = &[Metric::Moves];
    type Cursor<'a> = &'a Self;

    fn due(terrain: &Terrain) -> Option<u64> {
        Table::bytes(&terrain.board).map(|bytes| bytes / 16 + 20_000)
    }

    fn build(Inputs { terrain, memory, .. }: Inputs) -> Option<Self> {
        let bytes = Table::bytes(&terrain.board).filter(|&bytes| bytes <= memory)?;
        let tables = SearchDirection::BOTH.map(|direction| Table::new(terrain, direction));
        Some(Self { tables, bytes })
    }

    fn bytes(&self) -> u64 {
        self.bytes
    }

    fn overhead(&self, _: &Terrain) -> f64 {
        0.2
    }

    fn cursor(&self) -> &Self {
        self
    }
}

impl Cursor for &Tour {
    #[inline(always)]
    fn at(&mut self, mover: &Mover, player: Square) -> Estimates {
        let [forward, backward] = &self.tables;
        [forward.bound(mover.boxes(), player), backward.bound(mover.boxes(), player)]
    }
}
