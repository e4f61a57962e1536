//! A portfolio: several searches of one level, its *members*, which advance in rounds.

use std::io::{Read, Write};

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::search::Snapshot;

use super::meeting::meet;
use super::member::{LARGEST_TABLE, Member};
use super::rules::Rules;
use super::style::ROLES;
use crate::board::Push;
use crate::board::geometry::{Geometry, PushDistances};
use crate::build_limits::GoOn;
use crate::parallel;
use crate::search::common_patterns::CommonPatterns;
use crate::table::snapshot::{put, take};

/// The most searches that run side by side. Their number never depends on the threads.
pub const MOST_MEMBERS: usize = 32;
/// The bytes that each member must have, for there to be one for each role, and for there to be
/// more.
const MEMBER_MEMORY: (usize, usize) = (4 << 20, 128 << 20);
/// A further member joins once the search has spent this many states for each member.
const JOIN: u64 = 3_000_000;
/// The states that a member gets on average in the first round, and in the longest.
pub const ROUNDS: (u64, u64) = (250, 20_000);

#[derive(Serialize, Deserialize)]
struct Round {
    /// The states that a member gets on average in the next.
    length: u64,
    /// Whether a halt has cut it short.
    is_open: bool,
}

pub struct Portfolio<'a> {
    geometry: &'a Geometry<'a>,
    rules: Rules<'a>,
    /// Each member, and the count of states that it has been told to reach.
    members: Vec<(Member<'a>, u64)>,
    /// The first attempt of each member, where that is not the rules'.
    first_attempts: Vec<u32>,
    round: Round,
    patterns: CommonPatterns,
    pattern_memory: usize,
    go_on: GoOn<'a>,
}

impl<'a> Portfolio<'a> {
    /// Shares out `memory`. `None` if not one member fits.
    pub fn new(
        geometry: &'a Geometry,
        rules: Rules<'a>,
        memory: usize,
        go_on: GoOn<'a>,
    ) -> Option<Self> {
        let board = geometry.board;
        // The geometry is largest while it is built. An eighth is left for the allocator's own waste.
        let memory = (memory / 8 * 7).checked_sub(200 * board.floor())?;
        let has_distances = board.goals().len() * board.live() <= LARGEST_TABLE
            && PushDistances::bytes(board) <= memory / 8;
        let memory = memory - if has_distances { PushDistances::bytes(board) } else { 0 };
        // A search under a ceiling is too brief to earn patterns.
        let pattern_memory = if rules.ceiling.is_none() { memory / 8 } else { 0 };
        let memory = memory - pattern_memory;
        let overhead = Member::overhead(board);
        let members = (memory / (overhead + MEMBER_MEMORY.0)).clamp(1, ROLES.len());
        let members = members.max(MOST_MEMBERS.min(memory / MEMBER_MEMORY.1));
        let memory = (memory / members).saturating_sub(overhead);
        if memory < 64 << 10 || rules.ceiling.is_some() && !has_distances {
            return None;
        }
        let distances = has_distances.then(|| geometry.push_distances());
        Some(Self {
            geometry,
            rules: Rules { members, memory, distances, ..rules },
            members: Vec::new(),
            first_attempts: Vec::new(),
            round: Round { length: ROUNDS.0, is_open: false },
            patterns: CommonPatterns::default(),
            pattern_memory,
            go_on,
        })
    }

    /// The states spent so far.
    pub fn states(&self) -> u64 {
        let members = self.members.iter().map(|(member, _)| member.workspace.states());
        self.patterns.states + members.sum::<u64>()
    }

    /// Plays one round, on the way to `budget` states in all. Returns the outcome if that ends the
    /// search. After a halt, the next call finishes the round.
    pub fn play_round(&mut self, budget: u64) -> Option<Outcome> {
        let (before, go_on) = (self.states(), self.go_on);
        if before >= budget {
            return Some(Outcome::OutOfStates);
        } else if !go_on() {
            return Some(Outcome::Halted);
        } else if !self.round.is_open {
            let earned = before - self.patterns.states;
            if !self.patterns.grow(self.geometry.board, earned, self.pattern_memory, go_on) {
                return Some(Outcome::Halted);
            }
            self.open_round(before, budget);
        }
        for (member, _) in &mut self.members {
            member.workspace.patterns.clone_from(&self.patterns.tables);
        }
        let outcomes =
            parallel::map(&mut self.members, |(member, until)| member.advance(*until, go_on));
        let rank = |outcome: &Outcome| match outcome {
            Outcome::Route(pushes) => pushes.len(),
            Outcome::Unsolvable => 0,
            _ => usize::MAX,
        };
        let outcome = outcomes.into_iter().flatten().min_by_key(rank);
        self.round.is_open = matches!(outcome, Some(Outcome::Halted));
        let ceiling = self.rules.ceiling;
        let is_wanted = |route: &Vec<Push>| ceiling.is_none_or(|most| route.len() < most as usize);
        outcome.or_else(|| {
            meet(self.geometry, &mut self.members).filter(is_wanted).map(Outcome::Route)
        })
    }

    /// Plays rounds until one ends the search. Returns its states too.
    pub fn play(&mut self, budget: u64) -> (Outcome, u64) {
        loop {
            if let Some(outcome) = self.play_round(budget) {
                return (outcome, self.states());
            }
        }
    }

    /// Runs the member of one role, and no other. Returns its states too.
    pub fn play_alone(&self, role: usize, budget: u64) -> (Outcome, u64) {
        let rules = Rules { members: ROLES.len(), ..self.rules };
        let mut member = Member::new(self.geometry, role, rules);
        let outcome = member.advance(budget, self.go_on).unwrap_or(Outcome::OutOfStates);
        (outcome, member.workspace.states())
    }

    fn open_round(&mut self, states: u64, budget: u64) {
        // Members join one by one, so that an easy level pays for few.
        let count = self.members.len();
        if count < self.rules.members && (count < ROLES.len() || states / JOIN >= count as u64) {
            let first = self.first_attempts.get(count).copied().unwrap_or(self.rules.first);
            self.members
                .push((Member::new(self.geometry, count, Rules { first, ..self.rules }), 0));
        }
        let length = self.round.length;
        let shares = self.members.iter().map(|(member, _)| member.pace()).sum();
        let share = (length * self.members.len() as u64).min(budget - states).div_ceil(shares);
        self.members.iter_mut().for_each(|(member, until)| *until += share * member.pace());
        self.round.length = (length + length / 2).min(ROUNDS.1);
    }

    /// For each member, the number of the first attempt that it has not begun.
    pub fn next_attempts(&self) -> Vec<u32> {
        let to_join = self.first_attempts.iter().skip(self.members.len()).copied();
        self.members.iter().map(|(member, _)| member.next_attempt()).chain(to_join).collect()
    }

    /// Makes the members that have yet to join begin with these attempts.
    pub fn skip_to(&mut self, attempts: Vec<u32>) {
        self.first_attempts = attempts;
    }
}

/// The attempts in hand, and all that the members have learned. With the same memory, the portfolio then goes on
/// exactly as it would have. With any other, it has only the memo.
impl Snapshot for Portfolio<'_> {
    fn save(&self, mut to: &mut dyn Write) -> postcard::Result<()> {
        let to = &mut to;
        put(&(self.rules.members, self.rules.memory), to)?;
        put(&(&self.round, self.members.len()), to)?;
        self.patterns.save(to)?;
        self.members
            .iter()
            .try_for_each(|(member, until)| put(until, to).and_then(|()| member.save(to)))
    }

    fn load(&mut self, mut from: &mut dyn Read) -> postcard::Result<()> {
        let from = &mut from;
        if (self.rules.members, self.rules.memory) != take(from)? {
            return Ok(());
        }
        let (round, count) = take(from)?;
        let patterns = CommonPatterns::load(from)?;
        let read_member = |index| {
            let (mut member, until) = (Member::new(self.geometry, index, self.rules), take(from)?);
            member.load(from).map(|()| (member, until))
        };
        self.members = (0..count).map(read_member).collect::<postcard::Result<_>>()?;
        (self.round, self.patterns) = (round, patterns);
        Ok(())
    }
}
