//! How the processes of a cluster, here the *team*, divide the search for patterns.
//!
//! Each holds the masks of all sets, and visits only its own. The search is for a fixed point, so the
//! result is that of one process. Every method gives `None` on all if one has failed or given up.

use std::cell::RefCell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::Pattern;
use crate::build_limits::{BuildLimits, Team};

/// The most sets that a thread takes at a time.
const STRIDE: usize = 1024;
/// How many ranges of strides each process owns. More even out the work, but more steps leave a range.
const RANGES: usize = 64;

/// A set's number, and its mask.
type Masked = (usize, u32);

#[derive(Clone, Copy)]
pub struct Division<'a> {
    team: &'a dyn Team,
    limits: BuildLimits<'a>,
    /// The sets of a stride, and the strides of a range.
    pub stride: usize,
    range: usize,
}

/// Adds a pattern, if the list has room.
pub fn add(found: &mut Vec<Pattern>, pattern: Pattern) {
    if found.len() < found.capacity() {
        found.push(pattern);
    }
}

impl<'a> Division<'a> {
    pub fn new(sets: usize, limits: BuildLimits<'a>) -> Self {
        let team = limits.team;
        let stride = sets.div_ceil(team.size()).clamp(1, STRIDE);
        Self { team, limits, stride, range: (sets / stride / team.size() / RANGES).max(1) }
    }

    pub fn owns(&self, stride: usize) -> bool {
        stride / self.range % self.team.size() == self.team.member()
    }

    /// The visits of all, or `None` if any has given up.
    pub fn total(&self, visits: Option<usize>) -> Option<usize> {
        Some(self.team.gather(visits)?.into_iter().sum())
    }

    /// Sends pending states to their owners. It marks them as the owners will, so as not to send one twice.
    pub fn hand_over(&self, pending: &[AtomicU32], marks: &[AtomicU32]) -> Option<()> {
        let leaving = self.masks(pending, false).inspect(|&(set, slots)| {
            pending[set].store(0, Relaxed);
            marks[set].fetch_or(slots, Relaxed);
        });
        self.team.pool(self.limits.go_on, leaving, |(set, slots): Masked| {
            if self.owns(set / self.stride) && slots & !marks[set].load(Relaxed) != 0 {
                pending[set].fetch_or(slots, Relaxed);
            }
        })
    }

    /// Gives all the owners' marks.
    pub fn share_marks(&self, marks: &[AtomicU32]) -> Option<()> {
        self.team.pool(self.limits.go_on, self.masks(marks, true), |(set, slots): Masked| {
            marks[set].store(slots, Relaxed)
        })
    }

    /// Adds what the others have found.
    pub fn share_patterns(&self, found: &mut Vec<Pattern>) -> Option<()> {
        let (own, found) = (0..found.len(), RefCell::new(found));
        self.team.pool(self.limits.go_on, own.map(|at| found.borrow()[at]), |pattern| {
            add(&mut found.borrow_mut(), pattern)
        })
    }

    /// The masks that are not 0, of its own sets or of the others'.
    fn masks(&self, masks: &[AtomicU32], own: bool) -> impl Iterator<Item = Masked> {
        let strides = masks.chunks(self.stride).enumerate();
        strides.filter(move |&(stride, _)| self.owns(stride) == own).flat_map(|(stride, masks)| {
            let masks = (stride * self.stride..).zip(masks.iter().map(|mask| mask.load(Relaxed)));
            masks.filter(|&(_, slots)| slots != 0)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;
    use crate::board::{Board, Metric, Terrain};
    use crate::deadlock::{Patterns, find_patterns};
    use crate::ranks::{ALONE, threads};
    use crate::testing::random_level;
    use crate::{Collection, Level};

    /// It has enough sets of three boxes to fill many pieces of a stream.
    fn bay() -> Level {
        let text = include_str!("../../../fixtures/loading_bay.xsb");
        Collection::from_bytes("bay", text).unwrap().get(1).unwrap().level.unwrap()
    }

    fn tables(team: &dyn Team, terrain: &Terrain, room: usize, checks: usize) -> Option<Vec<u8>> {
        let most = if terrain.board.live() > 50 { 3 } else { 5 };
        let (size, asked) = (terrain.board.boxes().len().min(most), AtomicUsize::new(0));
        let go_on = &|| asked.fetch_add(1, Relaxed) < checks;
        let limits = BuildLimits { memory: u64::MAX, team, go_on };
        let (both, mut bytes) = (find_patterns(terrain, size, room, limits)?, Vec::new());
        both.iter().for_each(|patterns: &Patterns| {
            crate::table::snapshot::put(patterns, &mut bytes).unwrap()
        });
        Some(bytes)
    }

    /// In the smaller room the lists often fill.
    #[test]
    fn a_team_finds_the_patterns_of_one_process() {
        let levels = std::iter::once(bay()).chain((0..100).map(random_level));
        for (number, level) in levels.enumerate() {
            let Ok(board) = Board::new(&level) else { continue };
            let terrain = &Terrain::new(board, Metric::Pushes, true);
            for room in [1 << 24, 1 << 13] {
                let expected = tables(&ALONE, terrain, room, usize::MAX);
                let all =
                    threads::run(2 + number % 4, |team| tables(team, terrain, room, usize::MAX));
                assert!(all.iter().all(|it| *it == expected), "{level}");
            }
        }
    }

    #[test]
    fn all_give_up_if_one_does() {
        let terrain = &Terrain::new(Board::new(&bay()).unwrap(), Metric::Pushes, true);
        for checks in [0, 5, 40] {
            let own = |team: &dyn Team| if team.member() == 1 { checks } else { usize::MAX };
            let all = threads::run(3, |team| tables(team, terrain, 1 << 24, own(team)));
            assert_eq!(all, [None, None, None]);
        }
    }
}
