//! Fills one direction's costs in a [`super::pattern_database`], by Dijkstra's search away from the
//! end that the direction heads for.
//!
//! Only the states just after a push or pull wait in its queue. When one has its turn, the walks from
//! it lower all that they can in its row at once, while that is in the cache. A later state may lower
//! a cell again, and then takes that cell's steps again, so each cell ends at its least cost.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::few::{Bits, Few, Set, beside, holds};
use crate::board::{Square, choices};
use crate::build_limits::BuildLimits;
use crate::cpu;
use crate::deadlock::Patterns;
use crate::parallel;

pub const UNREACHED: u16 = u16::MAX;
/// How many waiting states a thread takes at a time, and the most such shares between two checks.
const SHARE: usize = 128;
const MOST_SHARES: usize = 64;

/// How many states may wait, for a table of so many cells.
fn room(cells: u64) -> u64 {
    cells / 6 + 8192
}

/// So that the steps of one round take little memory beside the queue.
fn shares(cells: u64) -> usize {
    (cells as usize >> 18).clamp(1, MOST_SHARES)
}

/// The memory for one direction's queue, and the steps on their way there.
pub fn bytes(cells: u64) -> u64 {
    4 * room(cells) + (shares(cells) * SHARE * 256) as u64
}

/// A cell, and a cost at which it can be reached.
type Offer = (u32, u16);

pub struct Retrograde<'a, const SIZE: usize> {
    few: Few<'a, SIZE>,
    cells: &'a [[AtomicU16; 2]],
    direction: SearchDirection,
    /// What these forbid lies on no route, so skipping it changes no other cost.
    patterns: Option<&'a Patterns>,
    /// Each square's neighbours, with itself in place of a wall.
    around: Vec<[Square; 4]>,
}

impl<'a, const SIZE: usize> Retrograde<'a, SIZE> {
    pub fn new(
        few: Few<'a, SIZE>,
        cells: &'a [[AtomicU16; 2]],
        direction: SearchDirection,
        patterns: Option<&'a [Patterns; 2]>,
    ) -> Self {
        let board = &few.terrain.board;
        let around =
            |square| board.around(square).map(|to| if to == board.wall() { square } else { to });
        // The search away from one end heads for the other.
        let patterns = patterns.map(|both| &both[direction.opposite()]);
        Self { few, cells, direction, patterns, around: board.squares().map(around).collect() }
    }

    /// `None` if it is given up, or if the queue or a cost outgrows its room.
    pub fn run(&self, limits: BuildLimits) -> Option<()> {
        let (floor, size) = (self.around.len() as u32, self.cells.len() as u64);
        let mut queue = vec![self.homes()?];
        let mut held = queue[0].capacity();
        for cost in 0.. {
            let Some(mut waiting) = queue.get_mut(cost).map(std::mem::take) else { break };
            if cost + floor as usize >= UNREACHED.into() {
                return None;
            }
            waiting.sort_unstable();
            let mut rest = &waiting[..];
            // No two threads share a row.
            let mut next_share = || {
                let last = rest[..SHARE.min(rest.len())].last()? / floor;
                rest.split_off(..rest.partition_point(|cell| cell / floor <= last))
            };
            loop {
                let round: Vec<_> =
                    std::iter::from_fn(&mut next_share).take(shares(size)).collect();
                let settle = |share: &&[u32]| self.settle(share, cost as u16);
                if round.is_empty() {
                    break;
                }
                let offers = parallel::map(&round, settle);
                for &(cell, cost) in offers.iter().flatten() {
                    queue.resize(queue.len().max(cost as usize + 1), Vec::new());
                    let list = &mut queue[cost as usize];
                    if list.len() == list.capacity() {
                        held += list.len() / 2 + 16;
                        list.reserve_exact(list.len() / 2 + 16);
                    }
                    list.push(cell);
                }
                if held as u64 > room(size) || !(limits.go_on)() {
                    return None;
                }
            }
            held = held.saturating_sub(waiting.capacity());
        }
        Some(())
    }

    /// The cells of the end itself. They are symmetric, so each least set gets all of its own.
    fn homes(&self) -> Option<Vec<u32>> {
        let (terrain, mut cells) = (self.few.terrain, Vec::new());
        let fits = |cells: &[u32]| (cells.len() as u64) < room(self.cells.len() as u64) / 2;
        let (homes, players) = match self.direction {
            Forward => (terrain.board.goals(), &terrain.ends[..]),
            Backward => (terrain.board.boxes(), terrain.symmetry.starts()),
        };
        choices(homes, SIZE, |set| {
            let set = &std::array::from_fn(|at| set[at]);
            let rank = self.few.least(set).0;
            if rank == self.few.ranks.of(set) && fits(&cells) {
                let players = players.iter().filter(|&&player| !holds(set, player));
                cells.extend(players.map(|&player| self.cell(rank, player)));
            }
        });
        fits(&cells).then_some(cells)
    }

    #[inline(always)]
    fn cell(&self, rank: usize, player: Square) -> u32 {
        (rank * self.around.len() + player.index()) as u32
    }

    /// Gives these cells, which ascend, their turn. Returns the steps from all that they lowered.
    #[inline(never)]
    fn settle(&self, waiting: &[u32], cost: u16) -> Vec<Offer> {
        cpu::tuned(
            #[inline(always)]
            || match self.direction {
                Forward => self.settle_towards(Forward, waiting, cost),
                Backward => self.settle_towards(Backward, waiting, cost),
            },
        )
    }

    #[inline(always)]
    fn settle_towards(&self, direction: SearchDirection, waiting: &[u32], cost: u16) -> Vec<Offer> {
        let (board, floor) = (&self.few.terrain.board, self.around.len());
        // Looking at them all first lets their cache misses overlap.
        let (mut lowered, mut count) = (waiting.to_vec(), 0);
        for &cell in waiting {
            lowered[count] = cell;
            count += usize::from(self.cells[cell as usize][direction].load(Relaxed) > cost);
        }
        let mut offers = Vec::with_capacity(4 * count);
        let (mut set, mut ring) = ([Square::default(); SIZE], vec![Square::default(); floor + 1]);
        let mut rest = &lowered[..count];
        while let Some(&first) = rest.first() {
            let rank = (first / floor as u32) as usize;
            let (base, row) = (rank * floor, &self.cells[rank * floor..][..floor]);
            let cell = |square: Square| &row[square][direction];
            self.few.ranks.set(rank, &mut set);
            // No walk is cheap enough to enter a box.
            set.iter().for_each(|&square| cell(square).store(0, Relaxed));
            let mut before = [[0; 4]; SIZE];
            for (costs, &square) in before.iter_mut().zip(&set) {
                for (cost, side) in costs.iter_mut().zip(self.around[square]) {
                    *cost = cell(side).load(Relaxed);
                }
            }

            let (mut head, mut tail) = (0, 0);
            while let Some(start) =
                rest.first().map(|&at| at as usize - base).filter(|&at| at < floor)
            {
                ring[tail] = Square::new(start);
                tail += usize::from(cell(Square::new(start)).load(Relaxed) > cost);
                cell(Square::new(start)).store(cost, Relaxed);
                rest = &rest[1..];
            }
            while head < tail {
                let (square, cost) = (ring[head], cell(ring[head]).load(Relaxed) + 1);
                head += 1;
                for to in self.around[square] {
                    let old = cell(to).load(Relaxed);
                    cell(to).store(old.min(cost), Relaxed);
                    ring[tail] = to;
                    tail += usize::from(cost < old);
                }
            }

            let mut slots = 0;
            for (place, &square) in set.iter().enumerate() {
                for (way, side) in self.around[square].into_iter().enumerate() {
                    slots |= u32::from(cell(side).load(Relaxed) < before[place][way])
                        << (4 * place + way);
                }
            }
            for slot in Bits(slots) {
                let cost = cell(beside(board, &set, slot)).load(Relaxed) + 1;
                self.step(direction, &set, slot, cost, &mut offers);
            }
        }
        offers
    }

    #[inline(always)]
    fn step(
        &self,
        direction: SearchDirection,
        set: &Set<SIZE>,
        slot: usize,
        cost: u16,
        offers: &mut Vec<Offer>,
    ) {
        let Some(shift) = self.few.shift(set, slot, direction.opposite()) else { return };
        if self.patterns.is_some_and(|patterns| patterns.forbid(shift.push, &shift.set)) {
            return;
        }
        let (terrain, (rank, images)) = (self.few.terrain, self.few.least(&shift.set));
        let player = terrain.board.next(shift.moved, shift.side.into());
        for image in images {
            offers.push((self.cell(rank, terrain.symmetry.images()[image].square(player)), cost));
        }
    }
}

/// Copies the row of each least set to those of its images. `None` if it is given up.
pub fn copy_to_images<const SIZE: usize>(
    few: Few<SIZE>,
    cells: &mut [[u16; 2]],
    limits: BuildLimits,
) -> Option<()> {
    let (images, floor) = (few.terrain.symmetry.images(), few.terrain.board.floor());
    let (mut set, mut row) = ([Square::default(); SIZE], Vec::new());
    // Images have higher ranks, so going down meets no row that has been copied to.
    for rank in (0..if images.len() > 1 { cells.len() / floor } else { 0 }).rev() {
        few.ranks.set(rank, &mut set);
        if rank % 65_536 == 0 && !(limits.go_on)() {
            return None;
        } else if cells[rank * floor + set[0].index()] == [UNREACHED; 2] {
            continue;
        }
        row.clear();
        row.extend_from_slice(&cells[rank * floor..][..floor]);
        for (number, image) in images.iter().enumerate().skip(1) {
            let copy = &mut cells[few.ranks.of(&few.image(&set, number)) * floor..][..floor];
            for (&cell, square) in row.iter().zip(Square::first(floor)) {
                copy[image.square(square)] = cell;
            }
        }
    }
    Some(())
}
