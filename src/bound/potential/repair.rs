//! Mending one direction's heights and charges, so that they fall by no more than the tolls leave of each move's cost.
//! They become shortest distances to its end, and so as high as they can be, also where no flow went.

use std::collections::VecDeque;

use super::moves::Move;
use super::table::Sums;
use crate::board::SearchDirection::{self, Forward};
use crate::board::{Board, Square};

/// The distance of what is not yet known to lead to an end.
const FAR: i64 = 1 << 55;

/// `values[from] ≤ slack + values[to]`.
struct Constraint {
    from: usize,
    to: usize,
    slack: i64,
}

/// Lowers values until they obey the constraints (Bellman and Ford). `None` on a negative cycle.
fn lower(mut values: Vec<i64>, constraints: impl Iterator<Item = Constraint>) -> Option<Vec<i64>> {
    let mut into = vec![Vec::new(); values.len()];
    constraints.for_each(|Constraint { from, to, slack }| into[to].push((from, slack)));
    let mut pending = VecDeque::from_iter((0..values.len()).filter(|&at| values[at] < FAR));
    let mut is_pending = Vec::from_iter(values.iter().map(|&value| value < FAR));
    let mut hops = vec![0; values.len()];
    while let Some(to) = pending.pop_front() {
        is_pending[to] = false;
        for &(from, slack) in &into[to] {
            if values[to] + slack < values[from] {
                (values[from], hops[from]) = (values[to] + slack, hops[to] + 1);
                (hops[from] <= values.len()).then_some(())?;
                pending.extend((!std::mem::replace(&mut is_pending[from], true)).then_some(from));
            }
        }
    }
    Some(values)
}

/// The highest of `count` values that obey the constraints, and are no higher than these at the `ends`.
fn distances(
    count: usize,
    ends: impl Iterator<Item = (usize, i64)>,
    constraints: impl Iterator<Item = Constraint> + Clone,
) -> Option<Vec<i64>> {
    let mut values = vec![FAR; count];
    ends.for_each(|(at, value)| values[at] = values[at].min(value));
    let values = lower(values, constraints.clone())?;
    // What leads to no end is on no route, but it too needs a value.
    let top = values.iter().copied().filter(|&value| value < FAR).max()?;
    lower(values.into_iter().map(|value| value.min(top)).collect(), constraints)
}

/// One direction's view of the level.
pub struct Heading<'a> {
    pub board: &'a Board,
    pub direction: SearchDirection,
    /// Each move that a route may make, and the most by which it lowers the tolls.
    pub moves: &'a [(Move, i64)],
    /// Where the player may be at this direction's end, and the most that the tolls add up to there.
    pub ends: Vec<(Square, i64)>,
}

impl Heading<'_> {
    /// The repair whose unit makes it best at the `other` end. The first unit that will do is not always the best.
    pub fn best_repair(&self, mut draft: Sums, other: &Self) -> Option<Sums> {
        let (least, mut best) = (draft.unit, None::<(f64, Sums)>);
        for step in 0..40 {
            draft.unit = least + (least / 1024) * ((1 << step) - 1);
            let Some(sums) = self.repair(&draft) else { continue };
            let negated = |terms: &[i64]| terms.iter().map(|term| -term).collect();
            let negated =
                Sums { heights: negated(&sums.heights), charges: negated(&sums.charges), unit: 0 };
            let worth = -other.ends.iter().map(|&end| other.highest_at(&negated, end)).max()?
                as f64
                / sums.unit as f64;
            // Under a far larger unit the draft no longer counts, and the worth could creep up for ever.
            if best.as_ref().is_some_and(|best| best.0 >= worth || draft.unit > 8 * least) {
                break;
            }
            best = Some((worth, sums));
        }
        best.map(|best| best.1)
    }

    /// Sums near the draft with which no move lowers the potential by more than the draft's unit, and no end has
    /// a potential above 0. `None` if the unit is too small for that.
    fn repair(&self, draft: &Sums) -> Option<Sums> {
        let (board, is_forward) = (self.board, self.direction == Forward);
        let constraint = |[from, to]: [usize; 2], slack| {
            if is_forward {
                Constraint { from, to, slack }
            } else {
                Constraint { from: to, to: from, slack }
            }
        };
        let steps = self.moves.iter().map(|(step, fall)| {
            let carried = step.push.map(|push| board.stances_of(push));
            let player = constraint([step.tail.index(), step.head.index()], draft.unit - fall);
            (player, carried.map(|(before, after)| constraint([before.index(), after.index()], 0)))
        });
        let walks = steps.clone().filter(|it| it.1.is_none()).map(|it| it.0);
        let heights = lower(draft.heights.clone(), walks)?;

        let pushes = steps.clone().filter_map(|(Constraint { from, to, slack }, carried)| {
            Some(Constraint { slack: slack - heights[from] + heights[to], ..carried? })
        });
        let homes =
            self.ends.iter().flat_map(|end| self.homes(end.0)).map(|at| (at, draft.charges[at]));
        let charges = distances(draft.charges.len(), homes, pushes)?;

        // This last pass alone makes the potential obey every end and every move.
        let mut sums = Sums { heights, charges, unit: draft.unit };
        let ends = self
            .ends
            .iter()
            .map(|end| (end.0.index(), sums.heights[end.0] - self.highest_at(&sums, *end)));
        let all = steps.map(|(player, carried)| {
            let fall = carried.map_or(0, |it| sums.charges[it.from] - sums.charges[it.to]);
            Constraint { slack: player.slack - fall, ..player }
        });
        sums.heights = distances(sums.heights.len(), ends, all)?;
        Some(sums)
    }

    /// The stances that boxes may have at this direction's end, with the player on `end`.
    fn homes(&self, end: Square) -> impl Iterator<Item = usize> {
        let board = self.board;
        let homes = if self.direction == Forward { board.goals() } else { board.boxes() };
        homes
            .iter()
            .filter(move |&&home| home != end)
            .map(move |&home| board.sides().stance(home, end).index())
    }

    /// No state at this one of the ends has a higher potential.
    fn highest_at(&self, sums: &Sums, (end, tolls): (Square, i64)) -> i64 {
        let mut charges = Vec::from_iter(self.homes(end).map(|at| sums.charges[at]));
        charges.sort_unstable();
        sums.heights[end] + tolls + charges.iter().rev().take(self.board.boxes().len()).sum::<i64>()
    }
}
