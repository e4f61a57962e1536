//! Between turns: what has been proved, and which end goes next and how far.

use super::Engine;
use super::layer::{Layer, Stage};
use super::schedule::Window;
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::store::Span;

impl<const N: usize> Engine<'_, N> {
    fn waiting(&self, direction: SearchDirection) -> impl Iterator<Item = (Layer, i64)> {
        let classes = self.classes();
        self.store
            .ids(Layer::all(direction, Stage::Waiting))
            .map(Layer::of)
            .map(move |layer| (layer, classes.priority(layer)))
    }

    /// Proves what the least priorities allow, and drops the layers that cannot give a better
    /// route. Returns those priorities, or `None` if the search is over.
    pub(super) fn raise_bound(&mut self) -> Option<[i64; 2]> {
        let least = |direction| self.waiting(direction).map(|layer| layer.1).min();
        let least = [least(Forward)?, if self.classes().both_ends { least(Backward)? } else { 0 }];
        self.record.raise(
            self.terrain.round_up(((least[0] + least[1] + 1) / 2).max(0) as u32),
            self.control,
        );
        if i64::from(self.record.lower_bound) > self.ceiling() {
            return None;
        }
        for direction in SearchDirection::BOTH
            .into_iter()
            .filter(|_| self.record.best().is_some())
            .collect::<Vec<_>>()
        {
            let top = self.filter(least[direction.opposite()]).top;
            for (layer, _) in
                self.waiting(direction).filter(|layer| layer.1 > top).collect::<Vec<_>>()
            {
                self.store.advance(layer.id(), Span::ALL.to);
            }
        }
        Some(least)
    }

    pub(super) fn open_window(&mut self, least: [i64; 2]) {
        let schedule = &self.record.schedule;
        let direction = if self.classes().both_ends { schedule.cheaper_end() } else { Forward };
        let (from, opposite) = (least[direction], least[direction.opposite()]);
        let width = if self.record.plain { 1 } else { schedule.width(direction) as i64 };
        let below = (from + width).min(self.filter(opposite).top + 1);
        let work = schedule.paces[direction].work;
        let narrow_at = work + schedule.turn() / 2 * 3;
        self.record.schedule.window = Some(Window {
            backward: direction == Backward,
            from,
            below,
            opposite,
            work,
            narrow_at,
            swept: false,
            met: 0,
            cost: 0,
        });
    }

    pub(super) fn close_window(&mut self) {
        let Some(window) =
            self.record.schedule.window.take().filter(|window| window.from < window.below)
        else {
            return;
        };
        let reached =
            self.waiting(window.direction()).map(|layer| layer.1).min().unwrap_or(window.below);
        let pace = &mut self.record.schedule.paces[window.direction() as usize];
        pace.width = (reached - window.from).max(1) as u64;
        // Odd and even priorities can differ much, so one light turn is not trusted.
        let density = (pace.work - window.work) / pace.width;
        pace.density = density.max(density.midpoint(pace.density));
        let growth = pace.growth_at(density);
        pace.growth = if pace.growth == 0 { growth } else { (growth + 2 * pace.growth) / 3 };
    }
}
