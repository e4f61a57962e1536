//! From a meeting to its route. No parents are stored: each is found again in the finished layers.

use super::layer::Stage;
use super::steps::{Step, Stepper};
use super::{Engine, Flow};
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Push, State};
use crate::bound::Bounds;
use crate::store::{Key, Result, Scratch};

impl<const N: usize> Engine<'_, N> {
    /// Makes a route of the meeting in the schedule. Returns whether that gave a better one.
    pub(super) fn trace_meeting(&mut self, bounds: &Bounds) -> Flow<bool> {
        let Some(meeting) = self.record.schedule.meeting.take() else { return Ok(false) };
        if i64::from(meeting.cost) > self.ceiling() {
            return Ok(false);
        }
        let mut stepper = Stepper::new(self.terrain, self.keys, bounds);
        let key = meeting.key.try_into().map_err(|_| self.broken())?;
        let mut keys = self.ancestors(&mut stepper, Forward, key, meeting.from_start)?;
        keys.reverse();
        keys.extend(
            self.ancestors(&mut stepper, Backward, key, meeting.cost - meeting.from_start)?
                .iter()
                .skip(1),
        );

        // The keys stand for whole families of images. Follow them from the real start.
        let mut state = self.terrain.start();
        let mut pushes: Vec<Push> = Vec::new();
        for key in keys {
            stepper.place(&state);
            let steps = successors(&mut stepper, Forward)?;
            let (step, _) = steps
                .into_iter()
                .filter(|step| step.1 == key)
                .min_by_key(|step| step.0.cost)
                .ok_or_else(|| self.broken())?;
            state = after(&state, step, self.terrain.board.target(step.push));
            pushes.push(step.push);
        }
        self.offer(&pushes);
        if i64::from(meeting.cost) <= self.ceiling() { Err(self.broken().into()) } else { Ok(true) }
    }

    /// A state that the search towards `end` reached at `cost`, and those through which it did.
    fn ancestors(
        &self,
        stepper: &mut Stepper<N>,
        direction: SearchDirection,
        mut key: Key<N>,
        mut cost: u32,
    ) -> Result<Vec<Key<N>>> {
        stepper.place(&self.terrain.start());
        let firsts =
            if direction == Forward { successors(stepper, direction)? } else { Vec::new() };
        let (filter, mut scratch) = (self.filter(0), self.crew.scratch(0));
        let Scratch { sieve, reader, .. } = &mut *scratch;
        let mut keys = vec![key];
        while cost > 0 && !firsts.iter().any(|first| first.1 == key && first.0.cost <= cost) {
            stepper.load(&key)?;
            let mut parent = None;
            for (step, key) in successors(stepper, direction.opposite())?
                .into_iter()
                .filter(|step| step.0.cost <= cost)
            {
                let layer = filter.layer(
                    direction,
                    Stage::Finished,
                    cost - step.cost,
                    step.bounds,
                    self.terrain.board.colour(step.player),
                );
                if self.store.contains(layer.id(), key, sieve, reader)? {
                    parent = Some((key, layer.cost));
                    break;
                }
            }
            (key, cost) = parent.ok_or_else(|| self.broken())?;
            keys.push(key);
        }
        Ok(keys)
    }
}

fn successors<const N: usize>(
    stepper: &mut Stepper<N>,
    direction: SearchDirection,
) -> Result<Vec<(Step, Key<N>)>> {
    let mut steps = Vec::new();
    let visit = |step: &Step, key, _: &[_]| {
        steps.push((*step, key));
        Ok(())
    };
    stepper.successors(direction, |_| true, visit)?;
    Ok(steps)
}

fn after(state: &State, step: Step, target: crate::board::Square) -> State {
    let mut boxes: Vec<_> = state
        .boxes
        .iter()
        .map(|&square| if square == step.push.from { target } else { square })
        .collect();
    boxes.sort_unstable();
    State { boxes, player: step.player }
}
