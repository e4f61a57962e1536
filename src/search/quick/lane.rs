//! A lane runs one attempt after another, each with a new style and a larger budget.

use super::guide::{Aim, Guide, Offer, PLENTY, quotas};
use super::kit::{Ground, Kit};
use super::plan::Plan;
use super::slide::Motion;
use super::style::Attempt;
use super::table::Full;
use super::tree::{Tree, Turn};
use super::{Outcome, tune};
use crate::board::{Board, Square};
use crate::search::control::Control;

/// The most entries in a table that is built in one go, which takes about 30 ns for each.
const LARGEST_TABLE: usize = 250_000;

pub struct Lane<'a> {
    pub kit: Kit<'a>,
    index: usize,
    /// The bytes for a tree, and the entries for a table.
    memory: usize,
    cap: usize,
    attempts: u32,
    attempt: Attempt,
    /// The search for the plan, and then the search itself.
    tree: Option<Tree>,
    /// The count of states at which the tree is given up.
    deadline: u64,
    /// How many of the tree's states have been looked for in the other direction.
    pub compared: u32,
}

impl<'a> Lane<'a> {
    /// The heap that a lane takes beyond its tree, tables and deadlocks.
    pub fn overhead(board: &Board) -> usize {
        let offers = (PLENTY + 4 * board.live() + 4 * board.boxes().len())
            .min(4 * board.live() * board.boxes().len());
        (300 << 10) + 200 * board.floor() + 4 * offers * size_of::<Offer>()
    }

    /// `memory` is on top of the overhead.
    pub fn new(ground: &'a Ground<'a>, index: usize, memory: usize) -> Self {
        Self {
            kit: Kit::new(ground, memory / 4),
            index,
            memory: memory / 8 * 5,
            cap: LARGEST_TABLE.min(memory / 64),
            attempts: 0,
            attempt: Attempt::new(index, 0, ground.is_exact()),
            tree: None,
            deadline: 0,
            compared: 0,
        }
    }

    /// The tree, if it searches real states in this direction.
    pub fn tree(&self, motion: Motion) -> Option<&Tree> {
        self.tree.as_ref().filter(|tree| !tree.guide.is_clearing() && tree.guide.motion == motion)
    }

    /// Works until its count of states is `until`, or it has an answer.
    pub fn advance(&mut self, until: u64, control: &Control) -> Option<Outcome> {
        let mut checked = self.kit.states();
        while self.kit.states() < until {
            if self.kit.states() > checked + 1000 {
                checked = self.kit.states();
                if let Err(halt) = control.check() {
                    return Some(Outcome::Halted(halt));
                }
            }
            let Some(tree) = &mut self.tree else {
                self.begin();
                continue;
            };
            let turn = if self.kit.states() < self.deadline {
                tree.turn(&mut self.kit)
            } else {
                Err(Full)
            };
            match turn {
                Ok(Turn::Going) => {}
                _ if tree.guide.is_clearing() => {
                    let end = if let Ok(Turn::Done(id)) = turn { id } else { tree.best.1 };
                    let (left, slides) = tree.slides(end);
                    if tune(9, 0) > 0 {
                        eprintln!(
                            "plan: {turn:?} left {} slides {} at {}",
                            left.len(),
                            slides.len(),
                            self.kit.states()
                        );
                        if tune(9, 0) > 1 {
                            let b = self.kit.ground.board;
                            for s in slides.iter().rev() {
                                eprint!(
                                    "{:?}{} ",
                                    b.position(s.from),
                                    if s.vanishes {
                                        String::new()
                                    } else {
                                        format!("<{:?}", b.position(s.to))
                                    }
                                );
                            }
                            eprintln!();
                        }
                    }
                    self.tree = None;
                    let plan =
                        Plan::new(&mut self.kit, self.attempt.motion, &left, &slides, self.cap);
                    self.search(Aim::Follow(plan));
                }
                Ok(Turn::Done(id)) => return Some(Outcome::Route(tree.pushes(&mut self.kit, id))),
                Ok(Turn::Dry) => return Some(Outcome::Unsolvable),
                Err(Full) => {
                    if tune(9, 0) > 0 {
                        tree.dump(&mut self.kit);
                    }
                    self.tree = None
                }
            }
        }
        None
    }

    /// Starts the next attempt, with the search for its plan if it wants one.
    fn begin(&mut self) {
        let (ground, board) = (self.kit.ground, self.kit.ground.board);
        self.attempt = Attempt::new(self.index, self.attempts, ground.is_exact());
        self.attempts = self.attempts.saturating_add(1);
        self.kit.effort += 5000;
        let Some((style, percent)) = self.attempt.planning else { return self.search(Aim::Fill) };
        let motion = self.attempt.motion;
        if board.boxes().len() * board.live() > LARGEST_TABLE {
            if !ground.is_exact() {
                return self.search(Aim::Fill);
            }
            let plan = Plan::new(&mut self.kit, motion, ground.ends(motion).1, &[], self.cap);
            return self.search(Aim::Follow(plan));
        }
        let targets =
            if ground.is_exact() { ground.ends(motion).1.to_vec() } else { self.choose_goals() };
        let aim = Aim::Clear { quotas: quotas(&mut self.kit, motion.reverse(), percent) };
        let guide = Guide::new(&mut self.kit, motion.reverse(), aim, style, self.cap);
        self.plant(guide, &targets, self.attempt.states / 2);
    }

    /// Among spare goals, gives each box the nearest that is left, beginning with a random box.
    fn choose_goals(&mut self) -> Vec<Square> {
        let board = self.kit.ground.board;
        let mut boxes = board.boxes().to_vec();
        fastrand::Rng::with_seed(self.attempt.style.seed.into()).shuffle(&mut boxes);
        let (mut chosen, mut left) = (Vec::new(), board.goals().to_vec());
        self.kit.slider.barriers.load(&[]);
        for square in boxes {
            let distances = self.kit.slider.distances(Motion::Push, &[square]);
            let nearest = (0..left.len()).min_by_key(|&at| distances[left[at] as usize]);
            chosen.extend(nearest.map(|at| left.swap_remove(at)));
        }
        chosen.sort_unstable();
        chosen
    }

    fn search(&mut self, aim: Aim) {
        let Attempt { motion, style, states, .. } = self.attempt;
        let guide = Guide::new(&mut self.kit, motion, aim, style, self.cap);
        self.plant(guide, self.kit.ground.ends(motion).0, states);
    }

    fn plant(&mut self, guide: Guide, origins: &[Square], states: u64) {
        self.tree = Some(Tree::new(&self.kit, guide, origins, self.memory));
        self.deadline = self.kit.states().saturating_add(states);
        self.compared = 0;
    }
}
