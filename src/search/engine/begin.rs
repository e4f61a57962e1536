//! The first states of each end.

use super::layer::Stage;
use super::sweep::Expander;
use super::{Engine, Flow};
use crate::board::SearchDirection::{Backward, Forward};
use crate::board::{State, choices};
use crate::bound::Bounds;

impl<const N: usize> Engine<'_, N> {
    /// Files the first states of each end. The start follows no push, so it is expanded here: the
    /// other end could never meet it.
    pub(super) fn begin(&mut self, bounds: &Bounds) -> Flow {
        let (terrain, filter) = (self.terrain, self.filter(i32::MIN.into()));
        let mut expander = Expander::new(self, bounds);
        self.post(|post| {
            expander.stepper.place(&terrain.start());
            expander.file_successors(Forward, 0, &filter, post)?;
            let (mut sent, stepper) = (Ok(()), &mut expander.stepper);
            let (mut mover, mut arrivals) = (terrain.mover(), Vec::new());
            let mut seed = |boxes: &[_]| {
                mover.place(boxes);
                for &player in &terrain.ends {
                    mover.arrivals(player, &mut arrivals);
                    if !arrivals.is_empty() && sent.is_ok() {
                        stepper.place(&State { boxes: boxes.to_vec(), player });
                        let Some(bounds) = stepper.bounds() else { continue };
                        let layer = filter.layer(
                            Backward,
                            Stage::Waiting,
                            0,
                            bounds,
                            terrain.board.colour(player),
                        );
                        sent = post.send(layer.id(), stepper.key());
                    }
                }
            };
            if filter.classes.both_ends {
                choices(terrain.board.goals(), terrain.board.boxes().len(), &mut seed);
            }
            sent
        })?;
        expander.settle(self, Forward);
        self.record.states_expanded += 1;
        self.record.schedule.begun = true;
        self.trace_meeting(bounds).map(drop)
    }
}
