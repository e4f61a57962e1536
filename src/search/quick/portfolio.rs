//! The lanes of one search, which advance in rounds.

use std::io::{Read, Write};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Outcome;
use super::ceiling::Tolls;
use super::kit::{Ground, Kit};
use super::lane::{LARGEST_TABLE, Lane, Rules};
use super::snapshot::{put, take};
use super::style::ROLES;
use crate::board::Push;
use crate::board::SearchDirection::{Backward, Forward};
use crate::search::control::Control;

/// The most searches that run side by side. Their number never depends on the threads.
pub const LANES: usize = 32;
/// The bytes that each lane must have, for there to be one for each role, and for there to be more.
const LANE_MEMORY: (usize, usize) = (4 << 20, 128 << 20);
/// A further lane joins once the search has spent this many states for each lane.
const JOIN: u64 = 3_000_000;
/// The states that a lane gets in the first round, and in the longest.
pub const ROUNDS: (u64, u64) = (250, 20_000);
/// Raise it with any change to a type in a snapshot, or to how moves are listed and ranked.
const SNAPSHOT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Round {
    /// The states that a lane gets in the next.
    length: u64,
    /// Whether a halt has cut it short.
    is_open: bool,
}

pub struct Portfolio<'a> {
    ground: &'a Ground<'a>,
    rules: Rules<'a>,
    /// Each lane, and the count of states that it has been told to reach.
    lanes: Vec<(Lane<'a>, u64)>,
    /// The first attempt of each lane, where that is not the rules'.
    first_attempts: Vec<u32>,
    round: Round,
}

impl Portfolio<'_> {
    /// Shares out `memory`, and lends a new portfolio to `work`. `None` if not one lane fits.
    pub fn lend<R>(
        ground: &Ground,
        rules: Rules,
        memory: usize,
        work: impl FnOnce(Portfolio) -> R,
    ) -> Option<R> {
        let board = ground.board;
        let has_tolls = board.goals().len() * board.live() <= LARGEST_TABLE
            && Tolls::bytes(board) <= memory / 8;
        let memory = memory - if has_tolls { Tolls::bytes(board) } else { 0 };
        let overhead = Lane::overhead(board);
        let lanes = (memory / (overhead + LANE_MEMORY.0)).clamp(1, ROLES.len());
        let lanes = lanes.max(LANES.min(memory / LANE_MEMORY.1));
        let memory = (memory / lanes).saturating_sub(overhead);
        if memory < 64 << 10 || rules.ceiling.is_some() && !has_tolls {
            return None;
        }
        let tolls = has_tolls.then(|| Tolls::new(ground));
        Some(work(Portfolio {
            ground,
            rules: Rules { lanes, memory, tolls: tolls.as_ref(), ..rules },
            lanes: Vec::new(),
            first_attempts: Vec::new(),
            round: Round { length: ROUNDS.0, is_open: false },
        }))
    }

    /// The states spent so far.
    pub fn states(&self) -> u64 {
        self.lanes.iter().map(|(lane, _)| lane.kit.states()).sum()
    }

    /// Plays one round, on the way to `budget` states in all. Returns the outcome if that ends the
    /// search. After a halt, the next call finishes the round.
    pub fn play_round(&mut self, budget: u64, control: &Control) -> Option<Outcome> {
        let before = self.states();
        if before >= budget {
            return Some(Outcome::OutOfStates);
        } else if let Err(halt) = control.check() {
            return Some(Outcome::Halted(halt));
        } else if !self.round.is_open {
            self.open_round(before, budget);
        }
        let outcomes: Vec<_> = (self.lanes.par_iter_mut().with_max_len(1))
            .map(|(lane, until)| lane.advance(*until, control))
            .collect();
        control.publish(|progress| progress.states_expanded += self.states() - before);
        let rank = |outcome: &Outcome| match outcome {
            Outcome::Route(pushes) => pushes.len(),
            Outcome::Unsolvable => 0,
            _ => usize::MAX,
        };
        let outcome = outcomes.into_iter().flatten().min_by_key(rank);
        self.round.is_open = matches!(outcome, Some(Outcome::Halted(_)));
        let ceiling = self.rules.ceiling;
        let is_wanted = |route: &Vec<Push>| ceiling.is_none_or(|most| route.len() < most as usize);
        outcome.or_else(|| meet(self.ground, &mut self.lanes).filter(is_wanted).map(Outcome::Route))
    }

    fn open_round(&mut self, states: u64, budget: u64) {
        // Lanes join one by one, so that an easy level pays for few.
        let count = self.lanes.len();
        if count < self.rules.lanes && (count < ROLES.len() || states / JOIN >= count as u64) {
            let first = self.first_attempts.get(count).copied().unwrap_or(self.rules.first);
            self.lanes.push((Lane::new(self.ground, count, Rules { first, ..self.rules }), 0));
        }
        let length = self.round.length;
        let allowance = length.min((budget - states).div_ceil(self.lanes.len() as u64));
        self.lanes.iter_mut().for_each(|(_, until)| *until += allowance);
        self.round.length = (length + length / 2).min(ROUNDS.1);
    }

    /// For each lane, the number of the first attempt that it has not begun.
    pub fn next_attempts(&self) -> Vec<u32> {
        let to_join = self.first_attempts.iter().skip(self.lanes.len()).copied();
        self.lanes.iter().map(|(lane, _)| lane.next_attempt()).chain(to_join).collect()
    }

    /// Makes the lanes that have yet to join begin with these attempts.
    pub fn skip_to(&mut self, attempts: Vec<u32>) {
        self.first_attempts = attempts;
    }

    /// A snapshot serves only a portfolio of the same level that has the same fingerprint.
    pub fn fingerprint(&self) -> String {
        let (release, Rules { lanes, memory, .. }) = (env!("CARGO_PKG_VERSION"), self.rules);
        format!("{release}/{SNAPSHOT_VERSION}/{lanes}x{memory}")
    }

    /// Writes a snapshot: the attempts in hand, and all that the lanes have learned.
    pub fn save(&self, to: &mut impl Write) -> postcard::Result<()> {
        put(&(&self.round, self.lanes.len()), to)?;
        self.lanes.iter().try_for_each(|(lane, until)| put(until, to).and_then(|()| lane.save(to)))
    }

    /// Makes a new portfolio go on exactly as the saved one would have. An error leaves it new.
    pub fn load(&mut self, from: &mut impl Read) -> postcard::Result<()> {
        let (round, count) = take(from)?;
        let read_lane = |index| {
            let (mut lane, until) = (Lane::new(self.ground, index, self.rules), take(from)?);
            lane.load(from).map(|()| (lane, until))
        };
        self.lanes = (0..count).map(read_lane).collect::<postcard::Result<_>>()?;
        self.round = round;
        Ok(())
    }
}

/// A route through a state that one lane has just reached, and a lane of the other direction holds.
pub fn meet(ground: &Ground, lanes: &mut [(Lane, u64)]) -> Option<Vec<Push>> {
    let trees = |direction| {
        lanes.iter().filter_map(move |(lane, _)| Some((lane.tree(direction)?, lane.compared)))
    };
    let pairs: Vec<_> = trees(Forward)
        .flat_map(|ahead| trees(Backward).flat_map(move |back| [(ahead, back.0), (back, ahead.0)]))
        .collect();
    let meeting = pairs.par_iter().find_map_first(|&((tree, compared), other)| {
        (compared..tree.states.len())
            .find_map(|id| Some([(tree, id), (other, other.states.find(tree.states.key(id))?)]))
    });
    let route = meeting.map(|mut halves| {
        halves.sort_by_key(|(tree, _)| tree.guide.direction == Backward);
        let mut kit = Kit::new(ground, 0);
        halves.iter().flat_map(|(tree, id)| tree.pushes(&mut kit, *id)).collect()
    });
    for (lane, _) in lanes {
        let tree = lane.tree(Forward).or(lane.tree(Backward));
        lane.compared = tree.map_or(0, |tree| tree.states.len());
    }
    route
}
