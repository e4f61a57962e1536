//! Corral deadlocks, found by small searches and remembered.
//!
//! Taking boxes off the board never makes a position harder. So keep only the boxes around a
//! corral, and push that subset in every way, dropping each that no longer helps to shut anything
//! off. If that never leaves all the rest on goals, no position with this subset is solvable.

use serde::{Deserialize, Serialize};

use super::corral::Corrals;
use super::{Detector, Successor};
use crate::board::SearchDirection::Forward;
use crate::board::layout::Layout;
use crate::board::macro_move::MacroMove;
use crate::board::{Board, Floor, Push, Square};
use crate::table::snapshot::reserved;
use crate::table::{Full, Queue, Room, Table};

/// The most boxes in a subset.
const LARGEST: usize = 24;
/// The most states that one small search expands.
const EXPANSIONS: usize = 30;
/// The memory of one small search.
const SCRATCH: usize = 96 << 10;

/// Decides such subsets, and remembers its verdicts for as long as its memory lasts.
pub struct CorralDeadlocks<'a> {
    layout: Layout<'a>,
    corrals: Corrals,
    deadlocks: Detector<'a>,
    memory: usize,
    pub memo: Memo,
    key: Vec<Square>,
    kept: Vec<Square>,
    effort: u64,
}

/// What one small search leaves for the next.
#[derive(Serialize, Deserialize)]
pub struct Memo {
    room: Room,
    known: Table,
    #[serde(with = "reserved")]
    is_dead: Vec<bool>,
    /// The small search's states, and the memory that they grow in.
    seen: Table,
    scratch: Room,
}

impl<'a> CorralDeadlocks<'a> {
    pub fn new(board: &'a Board, floor: &'a Floor, memory: usize) -> Self {
        Self {
            layout: Layout::new(board, floor),
            corrals: Corrals::default(),
            deadlocks: Detector::without_tables(board),
            memory,
            memo: Memo {
                room: Room::new(memory),
                known: Table::default(),
                is_dead: Vec::new(),
                seen: Table::default(),
                scratch: Room::new(SCRATCH),
            },
            key: Vec::new(),
            kept: Vec::new(),
            effort: 0,
        }
    }

    pub fn effort(&self) -> u64 {
        self.effort + self.corrals.effort
    }

    /// Whether a corral next to the box on `moved` proves the position dead.
    pub fn is_dead(&mut self, position: &Layout, corrals: &Corrals, moved: Square) -> bool {
        let board = position.board;
        let near = board.around(moved).into_iter().flat_map(|next| {
            let beyond = if position.has_box(next) { board.around(next) } else { [next; 4] };
            beyond.into_iter().filter_map(|square| corrals.at(square))
        });
        let mut near: Vec<_> = near.collect();
        near.sort_unstable();
        near.dedup();
        near.into_iter().any(|corral| self.is_dead_alone(position, corrals.rim(corral)))
    }

    /// Whether the boxes of `rim`, and those next to them, are dead by themselves.
    fn is_dead_alone(&mut self, position: &Layout, rim: &[Square]) -> bool {
        if rim.len() > 4 * LARGEST {
            return false;
        }
        let around = rim.iter().flat_map(|&square| position.board.around(square));
        let mut subset: Vec<_> = around.filter(|&next| position.has_box(next)).collect();
        subset.extend(rim);
        subset.sort_unstable();
        subset.dedup();
        self.effort += 30 * subset.len() as u64;
        if subset.len() > LARGEST {
            return false;
        }
        self.layout.load(&subset);
        self.layout.walk(position.player());
        self.effort += self.layout.effort();
        if !self.reduce() {
            return false;
        }
        if let Some(id) = self.memo.known.find(&self.key) {
            return self.memo.is_dead[id as usize];
        }
        let is_dead = self.search().unwrap_or(false);
        let proved = if is_dead { self.memo.seen.len() } else { self.memo.seen.len().min(1) };
        if (0..proved).try_for_each(|id| self.remember(id, is_dead)).is_err() {
            (self.memo.known, self.memo.is_dead) = Default::default();
            self.memo.room = Room::new(self.memory);
        }
        is_dead
    }

    fn remember(&mut self, id: u32, is_dead: bool) -> Result<(), Full> {
        if self.memo.known.add(self.memo.seen.key(id), &mut self.memo.room)?.1 {
            self.memo.room.push(&mut self.memo.is_dead, is_dead)?;
        }
        Ok(())
    }

    /// Writes the key of the layout's boxes that touch a corral or such a box. Returns whether one
    /// of those is off its goal.
    fn reduce(&mut self) -> bool {
        let (layout, board) = (&self.layout, self.layout.board);
        let touches = |square: Square| board.around(square).iter().any(|&at| layout.is_shut(at));
        self.kept.clear();
        self.kept.extend(layout.boxes().iter().copied().filter(|&square| touches(square)));
        let is_kept = |square: &Square| layout.has_box(*square) && self.kept.contains(square);
        let stays = |square: &Square| is_kept(square) || board.around(*square).iter().any(is_kept);
        self.key.clear();
        self.key.extend(layout.boxes().iter().copied().filter(stays));
        self.effort += 20 * layout.boxes().len() as u64;
        let is_unsolved = self.key.iter().any(|&square| !board.is_goal(square));
        self.key.push(layout.player());
        is_unsolved
    }

    /// Whether the state in `key` is proved dead. Smaller subsets go first, since they open
    /// soonest.
    fn search(&mut self) -> Result<bool, Full> {
        let (mut waiting, mut room, mut pushes) = (Queue::new(), Room::new(SCRATCH), Vec::new());
        self.memo.seen.clear();
        self.memo.seen.add(&self.key, &mut self.memo.scratch)?;
        waiting.push((0, !0_u32), &mut room)?;
        for _ in 0..EXPANSIONS {
            let Some((_, newest)) = waiting.pop() else { break };
            self.layout.enter(self.memo.seen.key(!newest));
            self.corrals.survey(&self.layout);
            let layout = &self.layout;
            let movers = self.corrals.urgent(layout, false);
            pushes.extend(movers.iter().flat_map(|&from| layout.steps(Forward, from)));
            self.effort += (1 + pushes.len() as u64) * self.layout.effort();
            for MacroMove { from, to, side, .. } in pushes.drain(..) {
                self.layout.shift(from, to);
                let (push, has_box) = (Push { from, way: side ^ 1 }, |at| self.layout.has_box(at));
                if !self.deadlocks.is_dead(&Successor {
                    push,
                    direction: Forward,
                    boxes: self.layout.boxes(),
                    has_box,
                }) {
                    self.layout.walk(from);
                    if !self.reduce() {
                        return Ok(false);
                    }
                    match self.memo.known.find(&self.key) {
                        Some(id) if self.memo.is_dead[id as usize] => {}
                        Some(_) => return Ok(false),
                        None => {
                            if let (id, true) =
                                self.memo.seen.add(&self.key, &mut self.memo.scratch)?
                            {
                                waiting.push((self.key.len(), !id), &mut room)?;
                            }
                        }
                    }
                }
                self.layout.shift(to, from);
            }
        }
        Ok(waiting.is_empty())
    }
}
