//! Makes a consistent potential of any duals, in integers. The bound's soundness rests on this and on
//! [`Region`] alone.
//!
//! The duals are rounded. The most by which any move can then lower their sum becomes the *unit*, which
//! counts as one move.

use super::moves::Move;
use super::program::{Duals, LANES, Program, Vector};
use super::region::{self, Region};
use super::table::{DEAD, PARTS, Potential, Terms};
use crate::board::{Square, Terrain};

/// `None` if the regions allow no route.
pub fn potential(
    terrain: &Terrain,
    program: &Program,
    duals: &Duals,
    transfers: &[Vec<Vector>],
) -> Option<Potential> {
    let (board, images) = (&terrain.board, terrain.symmetry.images().len());
    let (parts, largest) = (PARTS / images as i64, (DEAD / 2 / images as i32) as f32);
    let round = |dual: f32| (dual * parts as f32).clamp(-largest, largest) as i32;
    let term = |dual: f32| i64::from((dual * (parts / 32) as f32) as i32) * 32;
    let mut terms = Terms {
        regions: program.regions.iter().map(|region| region.squares.clone()).collect(),
        heights: board.squares().map(|square| term(duals.terms[program.height(square)])).collect(),
        charges: duals.terms[program.rows()..].iter().copied().map(term).collect(),
        tolls: Vec::with_capacity((program.regions.len() << program.size) * board.floor()),
    };
    for (at, region) in program.regions.iter().enumerate() {
        for filling in 0..1 << program.size {
            terms.tolls.extend(board.squares().map(|player| {
                let (vector, lane) = program.toll(at, filling, player);
                if region.is_alive(filling, player) {
                    round(duals.tolls[vector].0[lane])
                } else {
                    DEAD
                }
            }));
        }
    }
    let falls = Move::all(board).zip(transfers).filter_map(|(step, transfers)| {
        let transfer = |at: usize, place: usize| {
            round(transfers[at / LANES * program.size + place].0[at % LANES]).into()
        };
        fall(terrain, &program.regions, &terms, step, transfer)
    });
    let unit = falls.max()?.max(parts);
    let top = terrain.ends.iter().filter_map(|&end| highest_solved(terrain, &terms, end)).max()?;
    terms.heights.iter_mut().for_each(|height| *height -= top);
    Potential::new(
        terrain,
        if images == 1 { terms } else { sum_of_images(terrain, &terms) },
        unit * images as i64,
    )
}

/// The most by which a move can lower the potential. `None` if no route makes it.
///
/// Each region takes its worst filling by itself. So that they cannot all do so, each is first given a transfer
/// for each box in it, which is taken back at the end.
fn fall(
    terrain: &Terrain,
    regions: &[Region],
    terms: &Terms,
    step: Move,
    transfer: impl Fn(usize, usize) -> i64,
) -> Option<i64> {
    let carried = step.push.map(|push| terrain.board.stances_of(push));
    let carried = carried.map_or(0, |(before, after)| terms.charges[before] - terms.charges[after]);
    let (mut sum, mut given) =
        (terms.heights[step.tail] - terms.heights[step.head] + carried, Vec::new());
    for (at, region) in regions.iter().enumerate() {
        let mut transfers = vec![0];
        for (place, &square) in region.squares.iter().enumerate() {
            let own = transfer(at, place);
            given.push((square, own));
            (0..1 << place).for_each(|without| transfers.push(transfers[without] + own));
        }
        let fall = |before: usize, after: usize| {
            let (here, there) =
                (terms.tolls(at, before)[step.tail], terms.tolls(at, after)[step.head]);
            (here != DEAD && there != DEAD)
                .then(|| i64::from(here) - i64::from(there) + transfers[before])
        };
        sum += match region.changes(&step) {
            Some(changes) => changes
                .iter()
                .filter_map(|&[before, after]| fall(before.into(), after.into()))
                .max()?,
            None => (0..transfers.len()).filter_map(|filling| fall(filling, filling)).max()?,
        };
    }
    given.sort_unstable();
    let totals =
        given.chunk_by(|a, b| a.0 == b.0).map(|same| same.iter().map(|it| it.1).sum::<i64>());
    Some(sum - totals.map(|total| total.min(0)).sum::<i64>())
}

/// No solved board with the player on `end` has a higher potential.
fn highest_solved(terrain: &Terrain, terms: &Terms, end: Square) -> Option<i64> {
    let board = &terrain.board;
    let goals = board.goals().iter().filter(|&&goal| goal != end);
    let mut charges =
        Vec::from_iter(goals.map(|&goal| terms.charges[board.sides().stance(goal, end)]));
    charges.sort_unstable();
    let tolls = terms.regions.iter().enumerate().map(|(at, region)| {
        let solved =
            (0..1 << region.len()).filter(|&filling| region::is_solved(terrain, region, filling));
        solved
            .map(|filling| terms.tolls(at, filling)[end])
            .filter(|&toll| toll != DEAD)
            .max()
            .map(i64::from)
    });
    let charges: i64 = charges.iter().rev().take(board.boxes().len()).sum();
    Some(terms.heights[end] + charges + tolls.sum::<Option<i64>>()?)
}

/// It is the same for all images of a state. They map routes to routes, so it is consistent too.
fn sum_of_images(terrain: &Terrain, terms: &Terms) -> Terms {
    let (board, sides) = (&terrain.board, terrain.board.sides());
    let (heights, charges) = (vec![0; terms.heights.len()], vec![0; terms.charges.len()]);
    let mut sum = Terms {
        regions: terms.regions.clone(),
        heights,
        charges,
        tolls: vec![0; terms.tolls.len()],
    };
    for image in terrain.symmetry.images() {
        board
            .squares()
            .for_each(|player| sum.heights[player] += terms.heights[image.square(player)]);
        for square in board.live_squares() {
            for stance in sides.stances(square) {
                let is_side =
                    |&it: &Square| it != board.wall() && sides.stance(square, it) == stance;
                let player = board
                    .around(square)
                    .into_iter()
                    .find(is_side)
                    .expect("each part touches the box");
                sum.charges[stance] +=
                    terms.charges[sides.stance(image.square(square), image.square(player))];
            }
        }
        let mut rows = sum.tolls.chunks_mut(board.floor());
        for region in &terms.regions {
            let squares = region::image(region, image);
            let other = terms
                .regions
                .iter()
                .position(|it| *it == squares)
                .expect("each image of a region is one");
            for (filling, sums) in (0..1 << region.len()).zip(&mut rows) {
                let boxes = region::boxes(region, filling).map(|square| image.square(square));
                let tolls = terms.tolls(other, region::filling(&squares, boxes));
                for (player, sum) in board.squares().zip(sums) {
                    let toll = tolls[image.square(player)];
                    *sum = if toll == DEAD || *sum == DEAD { DEAD } else { *sum + toll };
                }
            }
        }
    }
    sum
}
