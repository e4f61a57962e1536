//! A lane runs one attempt after another, each with a new style and a larger budget.

use super::Outcome;
use super::guide::{Aim, Guide, Offer, PLENTY, quotas};
use super::kit::{Ground, Kit};
use super::plan::Plan;
use super::slide::{Motion, Slide};
use super::style::{Attempt, Style};
use super::table::Full;
use super::tree::{Tree, Turn};
use crate::board::{Board, Square};
use crate::search::control::Control;

/// The most entries in a table that is built in one go, which takes about 30 ns for each.
pub const LARGEST_TABLE: usize = 250_000;

pub struct Lane<'a> {
    pub kit: Kit<'a>,
    /// Its number, and how many lanes there are.
    index: usize,
    lanes: usize,
    /// The bytes for a tree, and the entries for a table.
    memory: usize,
    cap: usize,
    /// How many attempts have begun.
    pub attempts: u32,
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
    pub fn new(ground: &'a Ground<'a>, index: usize, lanes: usize, memory: usize) -> Self {
        Self {
            kit: Kit::new(ground, memory / 4),
            index,
            lanes,
            memory: memory / 8 * 5,
            cap: LARGEST_TABLE.min(memory / 64),
            attempts: 0,
            attempt: Attempt::new(index, lanes, 0, ground.is_exact()),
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
                // Boxes that vanish only make the level easier, so a draft that runs dry is a proof
                // too, unless it began from a mere choice of goals.
                Ok(Turn::Dry) if !tree.guide.is_clearing() || self.kit.ground.is_exact() => {
                    return Some(Outcome::Unsolvable);
                }
                _ if tree.guide.is_clearing() => {
                    let end = if let Ok(Turn::Done(id)) = turn { Some(id) } else { None };
                    let draft = tree.slides(end.unwrap_or(tree.best.1));
                    self.tree = None;
                    if end.is_some() || self.attempt.drafts == 0 {
                        self.follow(&draft.0, &draft.1);
                    } else {
                        self.attempt.quota /= 3;
                        self.draft();
                    }
                }
                Ok(Turn::Done(id)) => return Some(Outcome::Route(tree.pushes(&mut self.kit, id))),
                Ok(Turn::Dry) | Err(Full) => self.tree = None,
            }
        }
        None
    }

    /// Starts the next attempt, with the search for its plan if it wants one.
    fn begin(&mut self) {
        let (ground, board) = (self.kit.ground, self.kit.ground.board);
        self.attempt = Attempt::new(self.index, self.lanes, self.attempts, ground.is_exact());
        if self.kit.ceiling.is_some() {
            self.attempt.style.save();
        }
        self.attempts = self.attempts.saturating_add(1);
        self.kit.effort += 5000;
        // A large level needs more slides, and each costs more to choose.
        let size = board.boxes().len() * PLENTY.min(board.boxes().len() * board.live());
        self.attempt.states *= (size as u64 / 50_000).max(1);
        let is_large = board.boxes().len() * board.live() > LARGEST_TABLE;
        if self.attempt.drafts == 0 || is_large && !ground.is_exact() {
            self.search(Aim::Fill);
        } else if is_large {
            self.follow(ground.ends(self.attempt.motion).1, &[]);
        } else {
            self.draft();
        }
    }

    /// Starts a search for a plan.
    fn draft(&mut self) {
        let (ground, motion) = (self.kit.ground, self.attempt.motion);
        let targets =
            if ground.is_exact() { ground.ends(motion).1.to_vec() } else { self.choose_goals() };
        let aim =
            Aim::Clear { quotas: quotas(&mut self.kit, motion.reverse(), self.attempt.quota) };
        let style = Style::for_plans(&mut self.attempt.rng);
        let guide = Guide::new(&mut self.kit, motion.reverse(), aim, style, self.cap);
        self.attempt.drafts -= 1;
        self.plant(guide, &targets, self.attempt.states / 4);
    }

    fn follow(&mut self, left: &[Square], slides: &[Slide]) {
        let plan = Plan::new(&mut self.kit, self.attempt.motion, left, slides, self.cap);
        self.search(Aim::Follow(plan));
    }

    /// Among spare goals, gives each box the nearest that is left, beginning with a random box.
    fn choose_goals(&mut self) -> Vec<Square> {
        let board = self.kit.ground.board;
        let mut boxes = board.boxes().to_vec();
        self.attempt.rng.shuffle(&mut boxes);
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
