//! Makes a consistent potential of a draft, in integers. The bound's soundness rests on this alone.
//!
//! The tolls are rounded and kept. They use up part of each move's cost, and the heights and the
//! charges are then shortest distances under what is left.

use std::collections::VecDeque;

use super::moves::Move;
use super::program::Draft;
use crate::board::{Board, Square, State};

/// The parts of a move that a potential counts in. With 64, the bound loses 2 to 5%.
pub const PARTS: i64 = 1024;
/// A draft that breaks its constraints is scaled down, to one of these many parts for each move.
const SCALES: [f32; 12] =
    [1024.0, 1023.0, 1022.0, 1020.0, 1016.0, 1010.0, 1000.0, 984.0, 950.0, 880.0, 700.0, 0.0];
/// Drafts are cut off here, so that no sum overflows.
const LARGEST: f32 = (1 << 24) as f32;
const FAR: i64 = 1 << 50;

/// One direction of the search.
pub struct Heading<'a> {
    pub board: &'a Board,
    pub moves: &'a [Move],
    /// 1 forward and −1 backward, since a draft falls from the start to the finish.
    pub sign: f32,
    pub sources: &'a [State],
    pub targets: &'a [State],
}

/// A function of states that falls by [`PARTS`] at most along any move of a heading, and is 0 or
/// less at each of its targets.
pub struct Potential {
    pub heights: Vec<i64>,
    pub charges: Vec<i64>,
    columns: Vec<Option<usize>>,
    width: usize,
    tolls: Vec<i64>,
}

/// `values[from] ≤ values[to] + slack`.
struct Constraint {
    from: usize,
    to: usize,
    slack: i64,
}

/// Lowers values until they obey the constraints (Bellman and Ford). `None` on a negative cycle.
fn lower(mut values: Vec<i64>, constraints: impl Iterator<Item = Constraint>) -> Option<Vec<i64>> {
    let mut into = vec![Vec::new(); values.len()];
    constraints.for_each(|Constraint { from, to, slack }| into[to].push((from, slack)));
    let mut pending: VecDeque<_> = (0..values.len()).filter(|&at| values[at] < FAR).collect();
    let mut queued: Vec<_> = values.iter().map(|&value| value < FAR).collect();
    let mut hops = vec![0; values.len()];
    while let Some(to) = pending.pop_front() {
        queued[to] = false;
        for &(from, slack) in &into[to] {
            if values[to] + slack < values[from] {
                (values[from], hops[from]) = (values[to] + slack, hops[to] + 1);
                if hops[from] > values.len() {
                    return None;
                }
                if !std::mem::replace(&mut queued[from], true) {
                    pending.push_back(from);
                }
            }
        }
    }
    Some(values)
}

impl Potential {
    /// The repair that is highest at the heading's sources. `None` if it is given up.
    pub fn repair(heading: &Heading, draft: &Draft, go_on: &dyn Fn() -> bool) -> Option<Self> {
        let mut best: Option<(i64, Self)> = None;
        for scale in SCALES {
            go_on().then_some(())?;
            let rounded = Self::round(heading.board, draft, heading.sign * scale);
            let Some(potential) = rounded.settle(heading) else { continue };
            let worth =
                heading.sources.iter().map(|state| potential.of(heading.board, state)).min()?;
            if best.as_ref().is_some_and(|best| best.0 >= worth) {
                break;
            }
            best = Some((worth, potential));
        }
        best.map(|best| best.1)
    }

    /// What a box on `square` adds for where the player is.
    pub fn toll(&self, player: Square, square: Square) -> i64 {
        self.columns[square].map_or(0, |column| self.tolls[player.index() * self.width + column])
    }

    pub fn of(&self, board: &Board, State { boxes, player }: &State) -> i64 {
        let term = |&square: &Square| {
            self.charges[board.sides().stance(square, *player)] + self.toll(*player, square)
        };
        self.heights[*player] + boxes.iter().map(term).sum::<i64>()
    }

    fn round(board: &Board, draft: &Draft, scale: f32) -> Self {
        let round = |values: &[f32]| -> Vec<i64> {
            let parts = |value: &f32| (value * scale).clamp(-LARGEST, LARGEST).round() as i64;
            values.iter().map(parts).collect()
        };
        let mut columns = vec![None; board.floor()];
        draft.watched.iter().enumerate().for_each(|(at, &square)| columns[square] = Some(at));
        let (heights, charges, tolls) =
            (round(&draft.heights), round(&draft.charges), round(&draft.tolls));
        Self { heights, charges, columns, width: draft.watched.len(), tolls }
    }

    /// The most by which the tolls can fall along a move, wherever the other boxes are.
    fn toll_fall(&self, board: &Board, step: &Move, falls: &mut Vec<i64>) -> i64 {
        let row = |square: Square| &self.tolls[square.index() * self.width..][..self.width];
        falls.clear();
        falls.extend(row(step.tail).iter().zip(row(step.head)).map(|(from, to)| from - to));
        step.clear().filter_map(|square| self.columns[square]).for_each(|at| falls[at] = 0);
        falls.retain(|&fall| fall > 0);
        let others = board.boxes().len() - usize::from(step.carries.is_some());
        if others < falls.len() {
            falls.select_nth_unstable_by_key(others, |&fall| -fall);
            falls.truncate(others);
        }
        let carried = step.carries.map_or(0, |carried| {
            self.toll(step.tail, carried.from) - self.toll(step.head, carried.to)
        });
        falls.iter().sum::<i64>() + carried
    }

    /// Makes the heights and the charges obey every move, and as high as that allows. `None` if the
    /// tolls leave too little for that.
    fn settle(mut self, heading: &Heading) -> Option<Self> {
        let (Heading { board, moves, targets, .. }, mut falls) = (heading, Vec::new());
        let slacks: Vec<_> = moves
            .iter()
            .map(|step| (step, PARTS - self.toll_fall(board, step, &mut falls)))
            .collect();
        let player = |step: &Move, slack| Constraint {
            from: step.tail.index(),
            to: step.head.index(),
            slack,
        };
        let walks = slacks.iter().filter(|(step, _)| step.carries.is_none());
        self.heights = lower(self.heights, walks.map(|&(step, slack)| player(step, slack)))?;

        let mut charges = vec![FAR; self.charges.len()];
        for State { boxes, player } in *targets {
            let stances = boxes.iter().map(|&square| board.sides().stance(square, *player));
            stances.for_each(|stance| charges[stance] = self.charges[stance]);
        }
        let pushes = || {
            slacks.iter().filter_map(|&(step, slack)| {
                let slack = slack - (self.heights[step.tail] - self.heights[step.head]);
                let carried = step.carries?;
                Some(Constraint { from: carried.before.index(), to: carried.after.index(), slack })
            })
        };
        // A stance that leads to no target is on no route, but it too needs a charge.
        charges = lower(charges, pushes())?;
        let top = charges.iter().copied().filter(|&charge| charge < FAR).max()?;
        self.charges =
            lower(charges.into_iter().map(|charge| charge.min(top)).collect(), pushes())?;

        // This last pass alone makes the potential obey every move and every target.
        let mut heights = vec![FAR; self.heights.len()];
        for state in *targets {
            let highest = self.heights[state.player] - self.of(board, state);
            heights[state.player] = heights[state.player].min(highest);
        }
        let all = slacks.iter().map(|&(step, slack)| {
            let fall = step.carries.map(|it| self.charges[it.before] - self.charges[it.after]);
            player(step, slack - fall.unwrap_or(0))
        });
        self.heights = lower(heights, all)?;
        Some(self)
    }
}
