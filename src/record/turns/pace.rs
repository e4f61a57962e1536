//! How much work one direction has done, and how fast that grows with the priority.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Pace {
    /// States expanded and steps tried, in all.
    work: u64,
    /// The last turn's width in priorities, and its work for each.
    width: u64,
    density: u64,
    /// By how many millionths its work has lately grown with each priority.
    #[serde(default)]
    growth: u64,
}

impl Pace {
    pub fn work(self) -> u64 {
        self.work
    }

    pub fn density(self) -> u64 {
        self.density
    }

    pub fn counts(self) -> [u64; 4] {
        [self.work, self.width, self.density, self.growth]
    }

    /// By what share the work grows with each priority.
    pub fn growth(self) -> f64 {
        // A manifest may have no `growth`. Then the last turn stands for it.
        (if self.growth == 0 { self.growth_at(self.density) } else { self.growth }) as f64 / 1e6
    }

    /// The width in priorities that is likely to take this much work.
    pub fn width_for(self, work: u64) -> u64 {
        (work / self.density.max(1)).clamp(2, 2 * self.width.max(1))
    }

    pub fn add_work(&mut self, work: u64) {
        self.work += work;
    }

    /// Learns from a turn that began at `first_work` and covered so many priorities.
    pub fn end_turn(&mut self, first_work: u64, width: u64) {
        self.width = width;
        // Odd and even priorities can differ much, so one light turn is not trusted.
        let density = (self.work - first_work) / width;
        self.density = density.max(density.midpoint(self.density));
        let growth = self.growth_at(density);
        self.growth = if self.growth == 0 { growth } else { (growth + 2 * self.growth) / 3 };
    }

    pub fn forget_density(&mut self) {
        self.density = 0;
    }

    fn growth_at(self, density: u64) -> u64 {
        (1e6 * density as f64 / self.work.max(1) as f64) as u64
    }
}
