//! The measures by which players rank routes.

use crate::game::Step;
use crate::level::Direction;

/// A route's counts. The first push, or step, counts as one of each kind that it could begin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// Steps, pushes included.
    pub moves: usize,
    /// Steps that move a box.
    pub pushes: usize,
    /// Pushes whose box or direction differs from the previous push's.
    pub box_lines: usize,
    /// Pushes whose box differs from the previous push's.
    pub box_changes: usize,
    /// Pushes that follow a walk.
    pub pushing_sessions: usize,
    /// Steps in a new direction.
    pub player_lines: usize,
}

impl Metrics {
    pub(super) fn of(steps: &[Step]) -> Self {
        let mut metrics = Self { moves: steps.len(), ..Self::default() };
        // Squares are relative to the start. A box is the last one pushed if it lies where that
        // push left it.
        let mut player = (0, 0);
        let mut last_push = None;
        let mut last_step: Option<Step> = None;
        for &step in steps {
            player = beside(player, step.direction);
            if step.push {
                metrics.pushes += 1;
                metrics.box_lines += usize::from(last_push != Some((player, step.direction)));
                metrics.box_changes += usize::from(last_push.is_none_or(|(at, _)| at != player));
                metrics.pushing_sessions += usize::from(last_step.is_none_or(|last| !last.push));
                last_push = Some((beside(player, step.direction), step.direction));
            }
            let turned = last_step.is_none_or(|last| last.direction != step.direction);
            metrics.player_lines += usize::from(turned);
            last_step = Some(step);
        }
        metrics
    }
}

fn beside((column, row): (i64, i64), direction: Direction) -> (i64, i64) {
    match direction {
        Direction::Up => (column, row - 1),
        Direction::Down => (column, row + 1),
        Direction::Left => (column - 1, row),
        Direction::Right => (column + 1, row),
    }
}
