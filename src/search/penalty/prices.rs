//! Prices on the squares that boxes must reach, and the reduced cost of each push under them.
//!
//! Any prices are sound. The matching's make the base as high as it can be.

use std::collections::VecDeque;

use crate::board::SearchDirection::{
    Forward, {self},
};
use crate::board::{Assignment, Board, Costs, Push, Square, Stance, Terrain};

/// The parts of a push that costs count in.
pub const PARTS: i32 = 64;
/// Prices that the matching leaves open spread over this range at most.
const SPREAD: i32 = 8 * PARTS;
const FAR: i32 = i32::MAX / 2;

/// A push, or the pull that undoes it.
#[derive(Clone, Copy)]
pub struct Step {
    pub push: Push,
    /// The box's next square, and the player's squares before and after.
    pub to: Square,
    pub stand: Square,
    pub land: Square,
    pub cost: i32,
    stances: [Stance; 2],
}

impl Step {
    /// Its place in a list with an entry for each push.
    pub fn index(&self) -> usize {
        4 * self.push.from.index() + usize::from(self.push.way)
    }
}

/// One direction's problem, in reduced costs.
pub struct Priced {
    pub direction: SearchDirection,
    /// Where the boxes begin, and where the player may.
    pub firsts: Vec<Square>,
    pub players: Vec<Square>,
    /// For each live square, the steps that lead on to some home. None costs less than 0.
    pub steps: Vec<Vec<Step>>,
    /// For each stance, whether a box may end in it.
    pub is_home: Vec<bool>,
    /// A solution costs at least this, plus its reduced costs.
    pub base: i64,
}

impl Priced {
    /// `costs` has an entry for each push, and no cycle of them sums to less than 0. `None` if some
    /// box can reach no home.
    pub fn new(terrain: &Terrain, direction: SearchDirection, costs: &[i32]) -> Option<Self> {
        let (board, start, ends) =
            (&terrain.board, &[terrain.board.player()][..], &terrain.ends[..]);
        let ((firsts, players), (homes, lasts)) = match direction {
            Forward => ((board.boxes(), start), (board.goals(), ends)),
            _ => ((board.goals(), ends), (board.boxes(), start)),
        };
        let stances = |square: Square, players: &[Square]| -> Vec<_> {
            let others = players.iter().filter(|&&player| player != square);
            others.map(|&player| board.sides().stance(square, player)).collect()
        };
        let (origins, targets): (Vec<_>, Vec<_>) = (
            firsts.iter().map(|&square| stances(square, players)).collect(),
            homes.iter().map(|&square| stances(square, lasts)).collect(),
        );
        let mut into = vec![Vec::new(); board.sides().count(board.live())];
        for step in board.pushes().map(|push| step(board, direction, push, costs)) {
            into[step.stances[1]].push(step);
        }
        let from_origins = |distances: &[i32]| -> Vec<_> {
            let least =
                |stances: &Vec<Stance>| stances.iter().map(|&at| distances[at]).fold(FAR, i32::min);
            origins.iter().map(least).collect()
        };
        let columns: Vec<_> =
            targets.iter().map(|target| from_origins(&distances(&into, [(target, 0)]))).collect();
        let prices = choose_prices(&columns);
        let potential = distances(&into, targets.iter().zip(prices.iter().copied()));

        let mut base = -prices.iter().map(|&price| i64::from(price)).sum::<i64>();
        for distance in from_origins(&potential) {
            base += i64::from(Some(distance).filter(|&distance| distance < FAR)?);
        }
        let (mut steps, mut is_home) = (vec![Vec::new(); board.live()], vec![false; into.len()]);
        for step in into.into_iter().flatten().filter(|step| potential[step.stances[1]] < FAR) {
            let cost = step.cost - potential[step.stances[0]] + potential[step.stances[1]];
            let from = if direction == Forward { step.push.from } else { board.target(step.push) };
            steps[from].push(Step { cost, ..step });
        }
        targets.iter().flatten().for_each(|&stance| is_home[stance] = true);
        Some(Self {
            direction,
            firsts: firsts.to_vec(),
            players: players.to_vec(),
            steps,
            is_home,
            base,
        })
    }
}

fn step(board: &Board, direction: SearchDirection, push: Push, costs: &[i32]) -> Step {
    let (before, after) = board.stances_of(push);
    let (to, stand, land, stances) = match direction {
        Forward => (board.target(push), board.stand(push), push.from, [before, after]),
        _ => (push.from, push.from, board.stand(push), [after, before]),
    };
    let step = Step { push, to, stand, land, cost: 0, stances };
    Step { cost: costs[step.index()], ..step }
}

/// For each stance, the least cost of a way to one of the targets, plus that one's price.
fn distances<'a>(
    into: &[Vec<Step>],
    targets: impl IntoIterator<Item = (&'a Vec<Stance>, i32)>,
) -> Vec<i32> {
    let (mut distances, mut pending) = (vec![FAR; into.len()], VecDeque::new());
    for (stances, price) in targets {
        stances.iter().for_each(|&stance| distances[stance] = price);
        pending.extend(stances.iter().map(|&stance| (stance, price)));
    }
    while let Some((to, distance)) = pending.pop_front() {
        if distance > distances[to] {
            continue;
        }
        for &Step { cost, stances: [from, _], .. } in &into[to] {
            if distance + cost < distances[from] {
                distances[from] = distance + cost;
                pending.push_back((from, distance + cost));
            }
        }
    }
    distances
}

/// A price of 0 or more for each home, given its distance from each box. Of all the prices that prove
/// the matching, these lie in the middle, so that only the ways of some least matching are free.
fn choose_prices(columns: &[Vec<i32>]) -> Vec<i32> {
    // Each spare home gets a box for which all homes are alike.
    let count = columns.len();
    let mut table = Costs::new(count, count);
    let mut rows = vec![vec![0; count]; count];
    for (place, row) in rows.iter_mut().enumerate() {
        let distances = columns.iter().map(|column| column.get(place).copied().unwrap_or(0));
        let least = distances.clone().fold(FAR, i32::min);
        for (home, distance) in distances.enumerate() {
            row[home] = (distance - least).min(Costs::NEVER.into());
            table.set(place as u16, home, row[home] as u16);
        }
    }
    let mut assignment = Assignment::new(&table);
    assignment.assign(&(0..count as u16).collect::<Vec<_>>());
    let (holders, prices): (Vec<_>, Vec<_>) = assignment.holders_and_prices().unzip();

    // `slack[a][b]` is how far the price of `b` may rise above that of `a` (Floyd and Warshall).
    let tight = |a: usize, b: usize| {
        let row = &rows[usize::from(holders[b])];
        (row[a] + prices[a] - row[b] - prices[b]).min(SPREAD)
    };
    let mut slack: Vec<Vec<_>> =
        (0..count).map(|a| (0..count).map(|b| tight(a, b)).collect()).collect();
    for via in 0..count {
        let onward = slack[via].clone();
        for row in &mut slack {
            let first = row[via];
            row.iter_mut()
                .zip(&onward)
                .for_each(|(direct, second)| *direct = (*direct).min(first + second));
        }
    }
    let middle = |home: usize| {
        let room: i32 = (0..count).map(|other| slack[other][home] - slack[home][other]).sum();
        prices[home] + room.div_euclid(2 * count as i32)
    };
    let prices: Vec<_> = (0..count).map(middle).collect();
    let least = prices.iter().copied().min().unwrap_or(0);
    prices.into_iter().map(|price| price - least).collect()
}
