//! From a meeting to its route. No parents are stored: each is found again in the closed buckets.

use super::bucket::{Bucket, Classes, List};
use super::frontier::Frontier;
use super::search::Search;
use super::successors::{Step, Stepper};
use crate::board::SearchDirection::{
    Backward, Forward, {self},
};
use crate::board::{Cost, Push, Terrain};
use crate::bound::Bounds;
use crate::control::Flow;
use crate::record::turns::Meeting;
use crate::store::Result;

/// Makes a route of the last meeting, if there is one that beats the best route.
pub fn meeting<const N: usize>(search: &mut Search<N>, bounds: &Bounds) -> Flow {
    let (terrain, frontier, ledger) =
        (search.problem.terrain, &*search.frontier, &mut search.ledger);
    let meeting = ledger.turns_mut().take_meeting();
    let Some(meeting) = meeting.filter(|meeting| i64::from(meeting.cost) <= ledger.ceiling())
    else {
        return Ok(());
    };
    let stepper = Stepper::new(terrain, search.keys, bounds);
    let mut tracer = Tracer { terrain, frontier, classes: ledger.classes(), stepper };
    ledger.offer(&tracer.route(&meeting)?)?;
    if i64::from(meeting.cost) <= ledger.ceiling() {
        return Err(frontier.inconsistent().into());
    }
    Ok(())
}

struct Tracer<'a, const N: usize> {
    terrain: &'a Terrain,
    frontier: &'a Frontier<'a, N>,
    classes: Classes,
    stepper: Stepper<'a>,
}

impl<const N: usize> Tracer<'_, N> {
    fn route(&mut self, meeting: &Meeting) -> Result<Vec<Push>> {
        let key = &meeting.key;
        let before = self.ancestors(Forward, key.clone(), meeting.from_start)?;
        let after = self.ancestors(Backward, key.clone(), meeting.cost - meeting.from_start)?;
        let keys = before.iter().rev().chain(&after[1..]);
        follow(self.terrain, &mut self.stepper, keys).ok_or_else(|| self.frontier.inconsistent())
    }

    /// A state that one direction reached at `cost`, and those through which it did.
    fn ancestors(
        &mut self,
        direction: SearchDirection,
        mut key: Vec<u64>,
        mut cost: Cost,
    ) -> Result<Vec<Vec<u64>>> {
        self.stepper.place(&self.terrain.start());
        let firsts = if direction == Forward { self.stepper.list(Forward) } else { Vec::new() };
        let mut keys = vec![key.clone()];
        while cost > Cost::ZERO
            && !firsts.iter().any(|first| first.1 == key && first.0.cost <= cost)
        {
            (key, cost) = self.parent(direction, &key, cost)?;
            keys.push(key.clone());
        }
        Ok(keys)
    }

    /// A closed state from which one direction reached this one, and its cost.
    fn parent(
        &mut self,
        direction: SearchDirection,
        key: &[u64],
        cost: Cost,
    ) -> Result<(Vec<u64>, Cost)> {
        self.stepper.load(key)?;
        let steps =
            self.stepper.list(direction.opposite()).into_iter().filter(|step| step.0.cost <= cost);
        let mut parents = Vec::from_iter(steps.map(|(step, parent)| {
            let class = self.classes.of(step.bounds, self.terrain.board.colour(step.player));
            (Bucket { direction, list: List::Closed, cost: cost - step.cost, class }, parent)
        }));
        let at = self.frontier.first_held(&parents)?.ok_or_else(|| self.frontier.inconsistent())?;
        let (bucket, key) = parents.swap_remove(at);
        Ok((key, bucket.cost))
    }
}

/// The pushes that lead through these keys, each by the cheapest step. The keys stand for whole families
/// of images, so they are followed from the real start.
pub fn follow<'k>(
    terrain: &Terrain,
    stepper: &mut Stepper,
    keys: impl Iterator<Item = &'k Vec<u64>>,
) -> Option<Vec<Push>> {
    let (mut state, mut pushes) = (terrain.start(), Vec::new());
    for key in keys {
        stepper.place(&state);
        let steps = stepper.list(Forward).into_iter().filter(|step| step.1 == *key);
        let (Step { push, player, .. }, _) = steps.min_by_key(|step| step.0.cost)?;
        let moved = state.boxes.iter_mut().filter(|square| **square == push.from);
        moved.for_each(|square| *square = terrain.board.target(push));
        state.boxes.sort_unstable();
        state.player = player;
        pushes.push(push);
    }
    Some(pushes)
}
