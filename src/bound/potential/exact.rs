//! Makes a consistent potential of any duals, in integers. The bound's soundness rests on this, on the last pass
//! of a [repair](super::repair) and on [`Region`] alone.
//!
//! The tolls are rounded and kept, and each move is charged with the most by which it can lower them.

use super::moves::Move;

use super::region::{self, Region};
use super::repair::Heading;
use super::table::{DEAD, PARTS, Potential, Sums, Terms};
use crate::board::SearchDirection::{self, Forward};
use crate::board::{Square, Terrain};

/// A program's answer, in moves.
pub struct Duals<'a> {
    /// By the player's square, and by stance.
    pub heights: Vec<f32>,
    pub charges: Vec<f32>,
    /// By region, filling and the player's square.
    pub toll: &'a dyn Fn(usize, usize, Square) -> f32,
    /// By move, region and place in it.
    pub transfer: Option<&'a dyn Fn(usize, usize, usize) -> f32>,
}

/// `None` if the regions allow no route.
pub fn potential(terrain: &Terrain, regions: &[Region], duals: &Duals) -> Option<Potential> {
    let (board, images) = (&terrain.board, terrain.symmetry.images().len());
    let (parts, largest) = (PARTS / images as i64, (DEAD / 2 / images as i32) as f32);
    let round = |dual: f32| (dual * parts as f32).clamp(-largest, largest) as i32;
    let term = |dual: f32| i64::from((dual * (parts / 32) as f32) as i32) * 32;
    let mut terms = Terms {
        regions: regions.iter().map(|region| region.squares.clone()).collect(),
        sums: [(); 2].map(|()| Sums { heights: vec![0; board.floor()], ..Sums::default() }),
        tolls: Vec::with_capacity(regions.iter().map(|it| board.floor() << it.squares.len()).sum()),
    };
    for (at, region) in regions.iter().enumerate() {
        for filling in 0..1 << region.squares.len() {
            terms.tolls.extend(board.squares().map(|player| {
                match region.is_alive(filling, player) {
                    false => DEAD,
                    // These are looked up box by box.
                    true if filling == 0 && region.squares.len() == 1 => 0,
                    true => round((duals.toll)(at, filling, player)),
                }
            }));
        }
    }
    let moves = Vec::from_iter(Move::all(board).enumerate().filter_map(|(number, step)| {
        let transfer = |at, place| {
            duals.transfer.map_or(0, |transfer| round(transfer(number, at, place)).into())
        };
        Some((step, fall(regions, &terms, step, transfer)?))
    }));
    let headings = SearchDirection::BOTH.map(|direction| Heading {
        board,
        direction,
        moves: &moves,
        ends: ends(terrain, &terms, direction),
    });
    for (at, sign) in [(0, 1), (1, -1)] {
        let [heights, charges] = [&duals.heights, &duals.charges]
            .map(|all| all.iter().map(|&dual| sign * term(dual)).collect());
        terms.sums[at] =
            headings[at].best_repair(Sums { heights, charges, unit: parts }, &headings[1 - at])?;
    }
    Potential::new(terrain, if images == 1 { terms } else { sum_of_images(terrain, &terms) })
}

/// The most by which a move can lower the tolls. `None` if no route makes it.
///
/// Each region takes its worst filling by itself. So that they cannot all do so, each is first given a transfer
/// for each box in it, which is taken back at the end.
fn fall(
    regions: &[Region],
    terms: &Terms,
    step: Move,
    transfer: impl Fn(usize, usize) -> i64,
) -> Option<i64> {
    let (mut sum, mut given, mut transfers) = (0, Vec::new(), vec![0]);
    for (at, region) in regions.iter().enumerate() {
        transfers.truncate(1);
        for (place, &square) in region.squares.iter().enumerate() {
            let own = transfer(at, place);
            given.extend((own != 0).then_some((square, own)));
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

/// Each square of the player at a direction's end, and the most that the tolls count there. Backward they count negative.
fn ends(terrain: &Terrain, terms: &Terms, direction: SearchDirection) -> Vec<(Square, i64)> {
    let toll = |at: usize, region: &[Square], end: Square| {
        let toll =
            |filling| Some(terms.tolls(at, filling)[end]).filter(|&it| it != DEAD).map(i64::from);
        if direction == Forward {
            (0..1 << region.len())
                .filter(|&filling| region::is_solved(terrain, region, filling))
                .filter_map(toll)
                .max()
        } else {
            toll(region::filling(region, terrain.board.boxes().iter().copied())).map(|toll| -toll)
        }
    };
    let ends = if direction == Forward { &terrain.ends } else { terrain.symmetry.starts() };
    let tolls = |end| {
        terms
            .regions
            .iter()
            .enumerate()
            .map(|(at, region)| toll(at, region, end))
            .sum::<Option<i64>>()
    };
    ends.iter().filter_map(|&end| Some((end, tolls(end)?))).collect()
}

/// It is the same for all images of a state. They map routes to routes, so it is consistent too.
fn sum_of_images(terrain: &Terrain, terms: &Terms) -> Terms {
    let (board, sides) = (&terrain.board, terrain.board.sides());
    let blank = |sums: &Sums| Sums {
        heights: vec![0; sums.heights.len()],
        charges: vec![0; sums.charges.len()],
        unit: 0,
    };
    let mut sum = Terms {
        regions: terms.regions.clone(),
        sums: terms.sums.each_ref().map(blank),
        tolls: vec![0; terms.tolls.len()],
    };
    for image in terrain.symmetry.images() {
        for (sum, sums) in sum.sums.iter_mut().zip(&terms.sums) {
            sum.unit += sums.unit;
            board
                .squares()
                .for_each(|player| sum.heights[player] += sums.heights[image.square(player)]);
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
                        sums.charges[sides.stance(image.square(square), image.square(player))];
                }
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
