//! Stepping back from the states of one set of boxes.
//!
//! For moves a step back undoes one move. For pushes it undoes a push from anywhere in the player's area,
//! whose least square stands for all of it in a key.

use std::iter::Peekable;

use crate::board::{Keys, Metric, Mover, Push, Square, Terrain, choices};
use crate::build_limits::GoOn;
use crate::engine::successors::foreign_key;
use crate::store::{Key, Result};

/// It is aligned so that no two threads share a cache line.
#[repr(align(128))]
pub struct Puller<'a> {
    terrain: &'a Terrain,
    keys: &'a Keys<'a>,
    mover: Mover<'a>,
    boxes: Vec<Square>,
    players: Vec<Square>,
    /// How many states it has loaded.
    count: u64,
}

impl<'a> Puller<'a> {
    pub fn new(terrain: &'a Terrain, keys: &'a Keys<'a>) -> Self {
        let (mover, boxes) = (terrain.mover(), terrain.board.boxes().to_vec());
        Self { terrain, keys, mover, boxes, players: Vec::new(), count: 0 }
    }

    pub fn boxes(&self) -> &[Square] {
        &self.boxes
    }

    pub fn players(&self) -> &[Square] {
        &self.players
    }

    pub fn take_count(&mut self) -> u64 {
        std::mem::take(&mut self.count)
    }

    /// Writes each way to fill the goals with the player on each other square, unless it is given up.
    pub fn solved_states<const N: usize>(
        &mut self,
        go_on: GoOn,
        write: &mut dyn FnMut(Key<N>) -> Result<()>,
    ) -> Result<()> {
        let (board, mut written) = (&self.terrain.board, Ok(()));
        choices(board.goals(), board.boxes().len(), |boxes| {
            if written.is_ok() && go_on() {
                self.mover.place(boxes);
                let mut free = board.squares().filter(|at| boxes.binary_search(at).is_err());
                written = free.try_for_each(|player| write(self.key(player)));
            }
        });
        written
    }

    /// The key of the mover's boxes and this player.
    #[inline(always)]
    fn key<const N: usize>(&mut self, mut player: Square) -> Key<N> {
        if self.terrain.metric == Metric::Pushes {
            player = self.mover.area(&[player]).next().unwrap_or(player);
        }
        let mut key = [0; N];
        self.keys.begin(self.mover.boxes(), &mut key);
        self.keys.finish(&mut key, player.index() as u32);
        key
    }

    /// Goes to the states of the next keys that have the same boxes. Returns whether there were any.
    #[inline(always)]
    pub fn load<const N: usize>(
        &mut self,
        keys: &mut Peekable<impl Iterator<Item = Key<N>>>,
    ) -> Result<bool> {
        let Some(&first) = keys.peek() else { return Ok(false) };
        self.keys.boxes(&first, &mut self.boxes).ok_or_else(foreign_key)?;
        self.mover.place(&self.boxes);
        self.players.clear();
        while let Some(key) = keys.next_if(|key| self.keys.same_boxes(&first, key)) {
            let player = Square::new(self.keys.slot_of(&key));
            if player >= self.terrain.board.wall() || self.mover.has_box(player) {
                return Err(foreign_key());
            }
            self.players.push(player);
        }
        if self.terrain.metric == Metric::Pushes {
            let area = self.mover.area(&self.players);
            self.players.clear();
            self.players.extend(area);
        }
        self.count += self.players.len() as u64;
        Ok(true)
    }

    /// Calls `visit` with keys of the boxes, and whether each is that of a state one step earlier.
    #[inline(always)]
    pub fn predecessors<const N: usize>(&mut self, mut visit: impl FnMut(Key<N>, bool)) {
        let (board, mut walked) = (&self.terrain.board, [0; N]);
        self.keys.begin(&self.boxes, &mut walked);
        for at in 0..self.players.len() {
            let (player, mut pulls) = (self.players[at], 0_u32);
            let around = board.around(player);
            for way in 0..4 {
                let is_free = (around[way] != board.wall()) & !self.mover.has_box(around[way]);
                pulls |= u32::from(is_free & self.mover.has_box(around[way ^ 1])) << (way ^ 1);
                if self.terrain.metric == Metric::Moves {
                    self.keys.finish(
                        &mut walked,
                        if is_free { around[way] } else { player }.index() as u32,
                    );
                    visit(walked, is_free);
                }
            }
            for way in crate::board::few::Bits(pulls) {
                let push = Push { from: player, way: way as u8 };
                self.mover.shift(board.target(push), player);
                visit(self.key(board.stand(push)), true);
                self.mover.shift(player, board.target(push));
            }
        }
    }
}
