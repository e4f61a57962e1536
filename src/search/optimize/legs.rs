//! A route as a list of legs, in which a stretch can be replaced.

use super::job::{Job, runs};
use super::lone::NEVER;
use super::planner::{Leg, Planner};
use crate::board::{Push, Reach};

/// New legs for the stretch from `start` to `end`. They leave the boxes where the old ones did,
/// or on other goals if the route ends there.
#[derive(Default)]
pub struct Edit {
    pub start: usize,
    pub end: usize,
    pub legs: Vec<Leg>,
}

pub struct Itinerary<'a> {
    job: Job<'a>,
    planner: Planner<'a>,
    legs: Vec<Leg>,
    cost: u64,
    /// How many legs the planner's boxes have made.
    cursor: usize,
    /// The lower bound of each leg of an edit.
    bounds: Vec<u32>,
}

impl<'a> Itinerary<'a> {
    /// Cuts a route wherever it turns to another box. It costs no more than the route did.
    /// `None` if the search is halted.
    pub fn new(job: Job<'a>, mut planner: Planner<'a>, route: &[Reach]) -> Option<Self> {
        let board = job.geometry.board;
        let (mut legs, mut player) = (Vec::new(), board.player());
        for run in runs(board, route) {
            let last = run[run.len() - 1].push;
            let mut leg = Leg::new(run[0].push.from, board.target(last));
            if !planner.plan(player, &mut leg, NEVER - 1) || leg.player != last.from {
                leg.way = last.way;
                planner.plan(player, &mut leg, NEVER - 1).then_some(())?;
            }
            planner.perform(&leg);
            player = leg.player;
            legs.push(leg);
            job.may_finish(planner.effort())?;
        }
        let cost = legs.iter().map(|leg| u64::from(leg.cost)).sum();
        Some(Self { job, planner, cursor: legs.len(), legs, cost, bounds: Vec::new() })
    }

    pub fn legs(&self) -> &[Leg] {
        &self.legs
    }

    pub fn cost(&self) -> u64 {
        self.cost
    }

    /// It counts the itinerary's effort too.
    pub fn planner(&mut self) -> &mut Planner<'a> {
        &mut self.planner
    }

    /// The boxes as they stand before the leg `at`.
    #[inline]
    pub fn seek(&mut self, at: usize) -> &Planner<'a> {
        let between = &self.legs[at.min(self.cursor)..at.max(self.cursor)];
        between.iter().for_each(|leg| self.planner.perform(leg));
        self.planner.charge(6 * between.len() as u64);
        self.cursor = at;
        &self.planner
    }

    /// Makes the edit if it can be played, and adds at most `allowance` to the cost.
    pub fn apply(&mut self, edit: &mut Edit, allowance: i64) -> bool {
        // The walk to the next leg changes too.
        edit.legs.extend(self.legs.get(edit.end));
        edit.end = (edit.end + 1).min(self.legs.len());
        let before = edit.start.checked_sub(1).map(|last| self.legs[last]);
        let mut player = before.map_or(self.job.geometry.board.player(), |leg| leg.player);

        // 1. Most edits fail by the lower bounds, or because a box is not there.
        let mut old: i64 =
            self.legs[edit.start..edit.end].iter().map(|leg| i64::from(leg.cost)).sum();
        let (mut slack, mut beside) = (old + allowance, before.map_or(player, |leg| leg.to));
        self.bounds.clear();
        for leg in &edit.legs {
            let bound = self.planner.lone.least(beside, leg.from, leg.to);
            self.bounds.push(bound);
            (slack, beside) = (slack - i64::from(bound), leg.to);
        }
        self.planner.charge(60 + 10 * edit.legs.len() as u64);
        if slack < 0 || self.legs.len() + edit.legs.len() > self.job.longest + edit.end - edit.start
        {
            return false;
        }
        self.seek(edit.start);
        let mut done = 0;
        for leg in &edit.legs {
            if self.planner.is_free(leg.from) || leg.to != leg.from && !self.planner.is_free(leg.to)
            {
                break;
            }
            self.planner.perform(leg);
            done += 1;
        }
        edit.legs[..done].iter().for_each(|leg| self.planner.perform(leg));
        self.planner.charge(14 * done as u64);
        if done < edit.legs.len() {
            return false;
        }

        // 2. Plan each leg, and go on until the player is where the old legs left them.
        done = 0;
        while let Some(leg) = edit.legs.get_mut(done) {
            let most = slack + i64::from(self.bounds[done]);
            let limit = most.min((NEVER - 1).into()) as u32;
            if self.planner.is_over() || !self.planner.plan(player, leg, limit) {
                edit.legs[..done].iter().for_each(|leg| self.planner.perform(leg));
                return false;
            }
            self.planner.perform(leg);
            (slack, player, done) = (most - i64::from(leg.cost), leg.player, done + 1);
            if done == edit.legs.len()
                && let Some(&next) = self.legs.get(edit.end)
                && player != self.legs[edit.end - 1].player
            {
                edit.legs.push(next);
                self.bounds.push(next.cost);
                (old, edit.end) = (old + i64::from(next.cost), edit.end + 1);
            }
        }
        let new: u64 = edit.legs.iter().map(|leg| u64::from(leg.cost)).sum();
        self.cost = self.cost + new - old as u64;
        self.cursor = edit.start + done;
        self.planner.charge(self.legs.len() as u64 / 2);
        self.legs.splice(edit.start..edit.end, edit.legs.iter().copied());
        true
    }

    /// The route of legs that it has had.
    pub fn route_of(&mut self, legs: &[Leg]) -> Option<Vec<Reach>> {
        self.seek(0);
        route(self.job, &mut self.planner, legs)
    }
}

/// Plays the legs from the start, with a planner that holds the level's boxes. `None` if a remembered
/// answer was wrong, the route is too long, or the search is halted.
pub fn route(job: Job, planner: &mut Planner, legs: &[Leg]) -> Option<Vec<Reach>> {
    let mut pushes: Vec<Push> = Vec::new();
    let began = planner.effort();
    for leg in legs {
        let player = pushes.last().map_or(job.geometry.board.player(), |last| last.from);
        (planner.path(player, leg, &mut pushes) && pushes.len() <= job.longest).then_some(())?;
        planner.perform(leg);
        job.may_finish(planner.effort() - began)?;
    }
    job.measure(&pushes)
}
