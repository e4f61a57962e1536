//! Finds [`super`] by searching every state of two boxes, then of three, and so on.
//!
//! A set of boxes has a mask with a bit for each slot, so the player's areas are told apart.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::Pattern;
use super::Patterns;
use super::division::{Division, add};
use super::pattern;
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::few::{Bits, Few, Set, Shift, beside, holds};
use crate::board::{Board, Push, Ranks, Square, Terrain, Walker, binomial, choices};
use crate::build_limits::BuildLimits;
use crate::cpu;
use crate::parallel;

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// Push from the start.
    Reach,
    /// Pull from the goals, among the reachable states.
    Solve,
    /// Push once from each state that is both.
    Check,
}

struct DeadlockSearch<'a, const SIZE: usize> {
    few: Few<'a, SIZE>,
    known: &'a [Patterns; 2],
    pending: Vec<AtomicU32>,
    reachable: Vec<AtomicU32>,
    solvable: Vec<AtomicU32>,
    found: [Mutex<Vec<Pattern>>; 2],
    limits: BuildLimits<'a>,
    division: Division<'a>,
}

/// The memory that finding the patterns of one size takes.
pub fn search_bytes(board: &Board, size: usize) -> u64 {
    binomial(board.live(), size).saturating_mul(12)
}

/// The patterns of up to `size` boxes, for each direction. They and their lists take at most `room`
/// bytes. All of the team get the same result, or all give up.
pub fn find_patterns(
    terrain: &Terrain,
    size: usize,
    room: usize,
    limits: BuildLimits,
) -> Option<[Patterns; 2]> {
    let board = &terrain.board;
    let mut lists = [Vec::new(), Vec::new()];
    let mut known = lists.each_mut().map(|list| Patterns::new(board, list, 0));
    let ranks = &Ranks::new(board.live());
    for size in 2..=size {
        let most = room / 8 / size_of::<Pattern>();
        let found = lists.each_ref().map(|list| Vec::with_capacity(most - list.len()));
        let found = match size {
            2 => search(Few::<2> { terrain, ranks }, &known, found, limits),
            3 => search(Few::<3> { terrain, ranks }, &known, found, limits),
            4 => search(Few::<4> { terrain, ranks }, &known, found, limits),
            _ => search(Few::<5> { terrain, ranks }, &known, found, limits),
        }?;
        // Which patterns a full list holds depends on the threads, so it is of no use.
        if found.iter().any(|found| found.len() == found.capacity()) {
            break;
        }
        lists.iter_mut().zip(found).for_each(|(list, found)| list.extend(found));
        lists.iter_mut().for_each(|list| {
            list.sort_unstable();
            list.dedup();
        });
        drop(known);
        known = lists.each_mut().map(|list| Patterns::new(board, list, room / 8 * 3));
    }
    Some(known)
}

/// Adds each direction's patterns that are not `known` to `found`, as far as its capacity goes. `None` if
/// it is given up.
fn search<const SIZE: usize>(
    few: Few<SIZE>,
    known: &[Patterns; 2],
    found: [Vec<Pattern>; 2],

    limits: BuildLimits,
) -> Option<[Vec<Pattern>; 2]> {
    let terrain = few.terrain;
    let sets = binomial(terrain.board.live(), SIZE) as usize;
    let marks = || cpu::table(sets, || AtomicU32::new(0));
    let division = Division::new(sets, limits);
    let (pending, reachable, solvable, found) = (marks(), marks(), marks(), found.map(Mutex::new));
    let search =
        DeadlockSearch { few, known, pending, reachable, solvable, found, limits, division };
    let mut walker = terrain.walker();
    choices(terrain.board.boxes(), SIZE, |set| {
        let set = &std::array::from_fn(|at| set[at]);
        let rank = few.ranks.of(set);
        if few.least(set).0 == rank {
            let slots = search.area(&mut walker, set, terrain.symmetry.starts());
            search.pending[rank].store(slots, Relaxed);
        }
    });
    search.run(Pass::Reach)?;
    division.share_marks(&search.reachable)?;
    choices(terrain.board.goals(), SIZE, |set| {
        let rank = few.ranks.of(set);
        search.pending[rank].store(search.reachable[rank].load(Relaxed), Relaxed);
    });
    search.run(Pass::Solve)?;
    division.share_marks(&search.solvable)?;
    for (pending, solvable) in search.pending.iter().zip(&search.solvable) {
        pending.store(solvable.load(Relaxed), Relaxed);
    }
    search.run(Pass::Check)?;
    let mut found = search.found.map(|found| found.into_inner().expect("no thread panics"));
    found.iter_mut().try_for_each(|found| division.share_patterns(found))?;
    Some(found)
}

impl<const SIZE: usize> DeadlockSearch<'_, SIZE> {
    /// Visits pending states until there is none. The result is a fixed point, so the order of
    /// the visits does not matter.
    fn run(&self, pass: Pass) -> Option<()> {
        let strides = self.pending.len().div_ceil(self.division.stride);
        for round in 0.. {
            let next = AtomicUsize::new(0);
            let visit = |_| {
                let mut walker = self.few.terrain.walker();
                let claims = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
                let own = (claims.take_while(|&at| at < strides))
                    .map(|at| if round % 2 == 0 { at } else { strides - 1 - at })
                    .filter(|&stride| self.division.owns(stride));
                own.map(|stride| self.visit_stride(pass, stride, round % 2 == 1, &mut walker)).sum()
            };
            let visits: Vec<Option<usize>> =
                parallel::map(0..parallel::threads().min(strides), visit);
            // The check makes no state pending.
            if self.division.total(visits.into_iter().sum())? == 0 || pass == Pass::Check {
                break;
            }
            self.division.hand_over(&self.pending, self.marks(pass))?;
        }
        Some(())
    }

    fn marks(&self, pass: Pass) -> &[AtomicU32] {
        if pass == Pass::Reach { &self.reachable } else { &self.solvable }
    }

    #[inline(never)]
    fn visit_stride(
        &self,
        pass: Pass,
        stride: usize,
        downward: bool,
        walker: &mut Walker,
    ) -> Option<usize> {
        let (first, mut visits, mut set) =
            (stride * self.division.stride, 0, [Square::default(); SIZE]);
        let pending = &self.pending[first..self.pending.len().min(first + self.division.stride)];
        cpu::tuned(
            #[inline(always)]
            || {
                for at in 0..pending.len() {
                    let at = if downward { pending.len() - 1 - at } else { at };
                    if pending[at].load(Relaxed) != 0 {
                        self.few.ranks.set(first + at, &mut set);
                        self.visit(pass, walker, &set, first + at, pending[at].swap(0, Relaxed));
                        visits += 1;
                    }
                }
            },
        );
        (visits == 0 || (self.limits.go_on)()).then_some(visits)
    }

    /// The slots that one of `players` can walk to.
    #[inline(always)]
    fn area(&self, walker: &mut Walker, set: &Set<SIZE>, players: &[Square]) -> u32 {
        let (board, mut sides, mut free) =
            (&self.few.terrain.board, [[Square::default(); 4]; SIZE], 0);
        for (place, &square) in set.iter().enumerate() {
            walker.toggle(square);
            for (way, side) in board.around(square).into_iter().enumerate() {
                let open = (side != board.wall()) & !holds(set, side);
                sides[place][way] = if open { side } else { square };
                free |= u32::from(open) << (4 * place + way);
                walker.want(sides[place][way]);
            }
        }
        walker.walk(players);
        let mut slots = 0;
        for (slot, &side) in sides.as_flattened().iter().enumerate() {
            slots |= u32::from(walker.reached(side)) << slot;
        }
        set.iter().for_each(|&square| walker.toggle(square));
        slots & free
    }

    /// Marks the areas of these slots, and tries each step out of them.
    #[inline(always)]
    fn visit(&self, pass: Pass, walker: &mut Walker, set: &Set<SIZE>, rank: usize, mut slots: u32) {
        let board = &self.few.terrain.board;
        if pass != Pass::Check {
            // Only the thread that has this stride writes these marks.
            let marks = &self.marks(pass)[rank];
            let (mut players, mut count, marked) =
                ([[Square::default(); 4]; SIZE], 0, marks.load(Relaxed));
            for slot in Bits(slots & !marked) {
                players.as_flattened_mut()[count] = beside(board, set, slot);
                count += 1;
            }
            slots = self.area(walker, set, &players.as_flattened()[..count]) & !marked;
            marks.store(marked | slots, Relaxed);
        }
        let direction = if pass == Pass::Solve { Backward } else { Forward };
        for slot in Bits(slots) {
            let Some(shift) = self.few.shift(set, slot, direction) else { continue };
            let (rank, slots) = self.place(&shift);
            let marked = |marks: &[AtomicU32]| marks[rank].load(Relaxed) & slots != 0;
            let (deadlock, new) = match pass {
                Pass::Reach => (false, !marked(&self.reachable) && !marked(&self.pending)),
                Pass::Solve => {
                    (!marked(&self.reachable), !marked(&self.solvable) && !marked(&self.pending))
                }
                Pass::Check => (!marked(&self.solvable), false),
            };
            if !(deadlock | new) || self.known[direction].forbid(shift.push, &shift.set) {
                continue;
            } else if deadlock {
                self.record(direction, &shift);
            } else {
                self.pending[rank].fetch_or(slots, Relaxed);
            }
        }
    }

    /// The rank of a state's least set, and the player's slot in each image that has it.
    #[inline(always)]
    fn place(&self, shift: &Shift<SIZE>) -> (usize, u32) {
        let ((rank, images), mut slots) = (self.few.least(&shift.set), 0);
        for image in images {
            let image = &self.few.terrain.symmetry.images()[image];
            let Push { from, way } = image.push(Push { from: shift.moved, way: shift.side });
            let mut place = 0;
            for &square in &shift.set {
                place += u8::from(image.square(square) < from);
            }
            slots |= 1 << (4 * place + way);
        }
        (rank, slots)
    }

    #[cold]
    fn record(&self, direction: SearchDirection, shift: &Shift<SIZE>) {
        let mut found = self.found[direction].lock().expect("no thread panics");
        for (number, image) in self.few.terrain.symmetry.images().iter().enumerate() {
            let set = self.few.image(&shift.set, number);
            let others = set.into_iter().filter(|&square| square != image.square(shift.moved));
            add(&mut found, pattern(image.push(shift.push), others));
        }
    }
}
