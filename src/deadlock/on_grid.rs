//! Pruning rules on bitboards, for levels with a goal for each box. `docs/proof.md` has their reasons.

use crate::board::SearchDirection::{self, Forward};
use crate::board::bits::Bits;
use crate::board::grid::{Grid, each_way};

/// The steps from each stray box to the nearest empty target, and the other way round, in all.
/// `None` proves that a search in `direction` cannot finish from this state.
#[inline(always)]
pub fn nearest_steps<const N: usize>(
    grid: &Grid<N>,
    direction: SearchDirection,
    boxes: Bits<N>,
    area: Bits<N>,
) -> Option<u32> {
    let (frozen, area) = thaw(grid, direction, boxes, area);
    let targets = grid.targets(direction);
    if (frozen - targets).any() {
        return None;
    }
    let (stray, empty) = (boxes - targets, targets - boxes);
    let to_targets = spread(grid, direction.opposite(), empty, stray, area)?;
    if stray.count() < empty.count() {
        // Some boxes have vanished, so not every target needs one.
        return Some(to_targets);
    }
    Some(to_targets + spread(grid, direction, stray, empty, area)?)
}

/// Takes each box that can step off the board, again and again. Boxes only hinder, so those that
/// are left can never move, and the player can never leave the area that this opens. Returns both.
#[inline(always)]
fn thaw<const N: usize>(
    grid: &Grid<N>,
    direction: SearchDirection,
    mut frozen: Bits<N>,
    mut area: Bits<N>,
) -> (Bits<N>, Bits<N>) {
    loop {
        let mut loose = Bits::EMPTY;
        each_way!(|way| loose |= frozen & grid.movers(direction, way, area, grid.floor - frozen));
        frozen -= loose;
        if !loose.any() {
            return (frozen, area);
        } else if !frozen.any() {
            return (frozen, grid.floor);
        }
        area = grid.flood(area | loose, grid.floor - frozen);
    }
}

/// Lets lone boxes spread from `starts` within `area`. Returns the steps to each of `ends` in all,
/// or `None` if one is out of reach.
#[inline(always)]
fn spread<const N: usize>(
    grid: &Grid<N>,
    direction: SearchDirection,
    mut starts: Bits<N>,
    mut ends: Bits<N>,
    area: Bits<N>,
) -> Option<u32> {
    let (movers, mut steps) = (grid.lone_movers(direction, area), 0);
    while ends.any() {
        steps += ends.count();
        let new = grid.step(starts, &movers) - starts;
        if !new.any() {
            return None;
        }
        (starts, ends) = (starts | new, ends - new);
    }
    Some(steps)
}

/// The boxes that it is enough to push next: those of the PI-corral with the fewest pushes, or else
/// all. It is the rule of [`Corrals`](crate::deadlock::corral::Corrals).
#[inline(always)]
pub fn urgent<const N: usize>(grid: &Grid<N>, boxes: Bits<N>, area: Bits<N>) -> Bits<N> {
    let (shut, goals) = (grid.floor - boxes - area, grid.targets(Forward));
    let mut seeds = shut & grid.around(boxes & grid.around(area));
    let mut best = (u32::MAX, boxes);
    'seeds: while let Some(seed) = seeds.first() {
        let mut inside = grid.flood(Bits::only(seed), shut);
        seeds -= inside;
        let mut boundary = boxes & grid.around(inside);
        loop {
            let (mut obstacles, mut pushes) = (Bits::EMPTY, 0);
            each_way!(|way| {
                let waiting = grid.shift(boundary, way) | grid.shift(boundary, way ^ 1);
                let open = (boundary & grid.exits(way)) - waiting;
                let now = open & grid.shift(area, way);
                let targets = grid.shift(now, way);
                pushes += targets.count();
                obstacles |= targets | grid.shift(open - now, way ^ 1);
            });
            if (obstacles & area).any() {
                continue 'seeds;
            } else if !(obstacles - inside).any() {
                if pushes < best.0 && ((boundary - goals) | (inside & goals)).any() {
                    best = (pushes, boundary);
                }
                continue 'seeds;
            }
            if ((obstacles & shut) - inside).any() {
                inside = grid.flood(inside | (obstacles & shut), shut);
            }
            boundary |= boxes & (obstacles | grid.around(inside));
        }
    }
    best.1
}

/// How many areas `shut` falls into.
#[inline(always)]
pub fn count_areas<const N: usize>(grid: &Grid<N>, mut shut: Bits<N>) -> u32 {
    let mut count = (shut - grid.around(shut)).count();
    shut &= grid.around(shut);
    while let Some(seed) = shut.first() {
        shut -= grid.flood(Bits::only(seed), shut);
        count += 1;
    }
    count
}
