//! What the two solvers of the linear program share: reflection and Halpern's anchor.

/// An arc without flow is looked at only once in so many iterations.
pub const IDLE_PERIOD: usize = 8;

/// How the result of a step, the old value and the anchor make the next value.
#[derive(Clone, Copy)]
pub struct Blend {
    pub new: f32,
    pub old: f32,
    pub anchor: f32,
}

impl Blend {
    /// For an iteration since the last restart. The last before the next takes the plain step, which
    /// leaves no flow below zero.
    pub fn at(iteration: usize, is_last: bool) -> Self {
        let share = (iteration + 1) as f32 / (iteration + 2) as f32;
        if is_last {
            Self { new: 1.0, old: 0.0, anchor: 0.0 }
        } else {
            Self { new: 2.0 * share, old: -share, anchor: 1.0 - share }
        }
    }

    #[inline(always)]
    pub fn of(self, new: f32, old: f32, anchor: f32) -> f32 {
        self.new * new + self.old * old + self.anchor * anchor
    }
}
