//! Choosing regions: groups of squares near one another, on which much happens.

use super::moves::Move;
use super::region;
use crate::board::{Board, Square, Terrain};

/// The activity of a square that no box touches.
pub const QUIET: f32 = 0.1;
/// Squares so many steps apart are still tied.
const REACH: usize = 3;

/// How much happens on each live square, if the player makes each move so often.
pub fn activity(board: &Board, flows: &[f32]) -> Vec<f32> {
    let (mut passing, mut turning) =
        (vec![0.0_f32; board.live()], vec![[0.0_f32; 4]; board.live()]);
    for (push, flow) in Move::all(board).zip(flows).filter_map(|it| Some((it.0.push?, it.1))) {
        passing[board.target(push)] += flow;
        turning[push.from][usize::from(push.way)] -= flow;
        turning[board.target(push)][usize::from(push.way)] += flow;
    }
    let of = |square: Square| {
        let homes =
            usize::from(board.is_goal(square)) + usize::from(board.boxes().contains(&square));
        let turns: f32 = turning[square].iter().map(|flow| flow.abs()).sum();
        QUIET + 0.3 * (passing[square].min(3.0) + turns.min(4.0)) + homes as f32
    };
    board.live_squares().map(of).collect()
}

/// For each live square, those near it and what it is worth to see the two together.
struct Ties(Vec<Vec<(Square, f32)>>);

impl Ties {
    fn new(board: &Board, activity: &[f32]) -> Self {
        let of = |square: Square| {
            let (mut near, mut done) = (vec![(square, 1.0)], 0);
            for _ in 0..REACH {
                let count = near.len();
                for at in std::mem::replace(&mut done, count)..count {
                    let weight = near[at].1 / 2.0;
                    for next in board.around(near[at].0) {
                        if next != board.wall() && near.iter().all(|it| it.0 != next) {
                            near.push((next, weight));
                        }
                    }
                }
            }
            let worth = |(other, weight): (Square, f32)| {
                Some((other, weight * activity[square] * activity.get(other.index())?))
            };
            near.into_iter().filter_map(worth).collect()
        };
        Self(board.live_squares().map(of).collect())
    }

    /// The square that adds most to a region, or that is best to begin one with.
    fn best(&self, region: &[Square]) -> Option<Square> {
        let mut gains = vec![0.0; self.0.len()];
        if region.is_empty() {
            gains = self.0.iter().map(|ties| ties.iter().map(|it| it.1).sum()).collect();
        } else {
            gains.iter_mut().zip(&self.0).for_each(|(gain, ties)| *gain = ties[0].1);
        }
        region
            .iter()
            .flat_map(|&square| &self.0[square])
            .for_each(|&(other, worth)| gains[other] += worth);
        let others = Square::first(gains.len()).filter(|square| !region.contains(square));
        others.max_by(|&a, &b| gains[a].total_cmp(&gains[b]))
    }

    /// Notes that a region sees these squares together.
    fn fade(&mut self, region: &[Square]) {
        for &square in region {
            self.0[square]
                .iter_mut()
                .filter(|it| region.contains(&it.0))
                .for_each(|it| it.1 *= if it.0 == square { 0.05 } else { 0.2 });
        }
    }
}

/// Up to `count` regions of `size` squares, and with each its images. They grow from the `former`.
pub fn regions(
    terrain: &Terrain,
    activity: &[f32],
    former: &[Vec<Square>],
    (count, size): (usize, usize),
) -> Vec<Vec<Square>> {
    let (mut ties, mut regions) = (Ties::new(&terrain.board, activity), Vec::<Vec<Square>>::new());
    former.iter().take(count).for_each(|region| ties.fade(region));
    for at in 0..2 * count {
        let mut squares = former.get(at).cloned().unwrap_or_default();
        let holds = |region: &Vec<Square>| squares.iter().all(|square| region.contains(square));
        if regions.len() == count || !squares.is_empty() && regions.iter().any(holds) {
            continue;
        }
        while let Some(square) = ties.best(&squares).filter(|_| squares.len() < size) {
            squares.push(square);
        }
        let mut images =
            Vec::from_iter(terrain.symmetry.images().iter().map(|it| region::image(&squares, it)));
        images.sort_unstable();
        images.dedup();
        images.iter().for_each(|image| ties.fade(image));
        if regions.len() + images.len() <= count && !regions.contains(&images[0]) {
            regions.extend(images);
        }
    }
    regions
}
