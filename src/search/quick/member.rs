//! A member of the portfolio runs one attempt after another, each with a new style and a larger
//! budget.

use std::io::{Read, Write};

use super::Outcome;
use super::ceiling::Ceiling;
use super::guide::{Aim, Guide, Offer, PLENTY, quotas};
use super::plan::Plan;
use super::rules::Rules;
use super::style::{Attempt, Kind, Style};
use super::tree::{Tree, Turn};
use super::width::{End, WidthSearch};
use super::workspace::Workspace;
use crate::board::SearchDirection::Forward;
use crate::board::geometry::Geometry;
use crate::board::macro_move::MacroMove;
use crate::board::{Board, Square};
use crate::build_limits::GoOn;
use crate::table::Full;
use crate::table::snapshot::{put, take};

/// The most entries in a table that is built in one go, which takes about 30 ns for each.
pub const LARGEST_TABLE: usize = 250_000;

/// The ceiling of a thrifty search. It drops little but states whose boxes cannot be matched.
const LOOSE_CEILING: u32 = 60_000;

pub struct Member<'a> {
    pub workspace: Workspace<'a>,
    index: usize,
    rules: Rules<'a>,
    /// The most entries in a table.
    cap: usize,
    /// The number of the next attempt.
    attempts: u32,
    attempt: Attempt,

    /// The search for the plan, and then the search itself.
    tree: Option<Tree>,
    /// What a width search has in place of a tree.
    pub width: Option<WidthSearch>,
    /// The count of states at which either is given up.
    deadline: u64,
    /// How many of the tree's states have been looked for in the other direction.
    pub compared: u32,
}

impl<'a> Member<'a> {
    /// The heap that a member takes beyond its tree, tables and deadlocks.
    pub fn overhead(board: &Board) -> usize {
        let offers = (PLENTY + 4 * board.live() + 4 * board.boxes().len())
            .min(4 * board.live() * board.boxes().len());
        (300 << 10) + 200 * board.floor() + 4 * offers * size_of::<Offer>()
    }

    /// A quarter of its memory is for deadlocks, five eighths for the tree and the rest for tables.
    /// A width search has all but the quarter.
    pub fn new(geometry: &'a Geometry<'a>, index: usize, rules: Rules<'a>) -> Self {
        Self {
            workspace: Workspace::new(geometry, rules.memory / 4),
            index,
            rules,
            cap: LARGEST_TABLE.min(rules.memory / 64),
            attempts: rules.first,
            attempt: Attempt::new(index, rules.first, geometry, rules),
            tree: None,
            width: None,
            deadline: 0,
            compared: 0,
        }
    }

    /// How many shares of a round it gets.
    pub fn pace(&self) -> u64 {
        self.attempt.pace
    }

    /// The number of the next attempt.
    pub fn next_attempt(&self) -> u32 {
        self.attempts
    }

    /// Writes all that its further course depends on.
    pub fn save(&self, to: &mut impl Write) -> postcard::Result<()> {
        let workspace = &self.workspace;
        put(&(self.attempts, &self.attempt, &self.tree, self.deadline, self.compared), to)?;
        put(&self.width, to)?;
        let ceiling = workspace.ceiling.as_ref().map(|ceiling| ceiling.pushes as u32);
        put(
            &(
                workspace.total_effort(),
                ceiling,
                &workspace.bipartite.reaches,
                &workspace.corral_deadlocks.memo,
            ),
            to,
        )
    }

    /// Makes a new member go on as the saved one would have.
    pub fn load(&mut self, from: &mut impl Read) -> postcard::Result<()> {
        let workspace = &mut self.workspace;
        let ceiling: Option<u32>;
        (self.attempts, self.attempt, self.tree, self.deadline, self.compared) = take(from)?;
        self.width = take(from)?;
        (workspace.effort, ceiling, workspace.bipartite.reaches, workspace.corral_deadlocks.memo) =
            take(from)?;
        workspace.ceiling = self
            .rules
            .distances
            .zip(ceiling)
            .map(|(distances, most)| Ceiling::new(distances, most));
        Ok(())
    }

    /// The tree, if it searches real states.
    pub fn tree(&self) -> Option<&Tree> {
        self.tree.as_ref().filter(|tree| !tree.guide.is_clearing())
    }

    /// Works until its count of states is `until`, or it has an answer.
    pub fn advance(&mut self, until: u64, go_on: GoOn) -> Option<Outcome> {
        let (geometry, mut checked) = (self.workspace.geometry, self.workspace.states());
        while self.workspace.states() < until {
            if self.workspace.states() > checked + 1000 {
                checked = self.workspace.states();
                if !go_on() {
                    return Some(Outcome::Halted);
                }
            }
            if let Some((width, grid)) = self.width.as_mut().zip(geometry.grid.as_ref()) {
                let patterns = self.workspace.patterns.as_deref();
                match width.turn(geometry.board, grid, patterns, &mut self.workspace.effort) {
                    Ok(()) if self.workspace.states() < self.deadline => {}
                    Ok(()) | Err(End::Full) => self.width = None,
                    Err(End::Dry) => return Some(Outcome::Unsolvable),
                    Err(End::Route(pushes)) => return Some(Outcome::Route(pushes)),
                }
                continue;
            }
            let Some(tree) = &mut self.tree else {
                self.begin();
                continue;
            };
            let to_go = tree.best.0;
            let turn = if self.workspace.states() < self.deadline {
                tree.turn(&mut self.workspace)
            } else {
                Err(Full)
            };
            if tree.guide.is_clearing() && tree.best.0 < to_go {
                self.deadline = self.deadline.max(self.workspace.states() + self.attempt.stall());
            }
            // Boxes that vanish only make the level easier, so a draft that runs dry is a proof
            // too, unless it began from a mere choice of goals. A ceiling that nobody asked for is
            // none.
            let is_complete = (!tree.guide.is_clearing() || geometry.is_exact())
                && self.workspace.ceiling.is_some() == self.rules.ceiling.is_some();
            match turn {
                Ok(Turn::Going) => {}
                Ok(Turn::Dry) if is_complete => return Some(Outcome::Unsolvable),
                _ if tree.guide.is_clearing() => {
                    let end = if let Ok(Turn::Done(id)) = turn { Some(id) } else { None };
                    let draft = tree.macro_moves(end.unwrap_or(tree.best.1));
                    self.tree = None;
                    if end.is_some() || self.attempt.drafts == 0 {
                        self.follow(&draft.0, &draft.1);
                    } else {
                        self.attempt.quota /= 3;
                        self.draft();
                    }
                }
                Ok(Turn::Done(id)) => {
                    return Some(Outcome::Route(tree.pushes(&mut self.workspace, id)));
                }
                Ok(Turn::Dry) | Err(Full) => self.tree = None,
            }
        }
        None
    }

    /// Starts the next attempt, with the search for its plan if it wants one.
    fn begin(&mut self) {
        let (geometry, board) = (self.workspace.geometry, self.workspace.geometry.board);
        self.attempt = Attempt::new(self.index, self.attempts, geometry, self.rules);
        let ceiling =
            self.rules.ceiling.or((self.attempt.kind == Kind::Thrifty).then_some(LOOSE_CEILING));
        self.workspace.effort += self.workspace.ceiling.take().map_or(0, |ceiling| ceiling.effort);
        if let Some((distances, pushes)) = self.rules.distances.zip(ceiling) {
            self.workspace.ceiling = Some(Ceiling::new(distances, pushes));
            self.attempt.style.count_waste();
        }
        self.attempts = self.attempts.saturating_add(1);
        self.workspace.effort += 5000;
        // A large level needs more macro moves, and each costs more to choose.
        let size = board.boxes().len() * PLENTY.min(board.boxes().len() * board.live());
        self.attempt.states *= (size as u64 / 50_000).max(1);
        let is_large = board.boxes().len() * board.live() > LARGEST_TABLE;
        if self.attempt.kind == Kind::Width {
            self.width =
                Some(WidthSearch::new(self.attempt.rng.u64(..), self.rules.memory / 4 * 3));
            self.deadline = self.workspace.states().saturating_add(self.attempt.states);
        } else if self.attempt.drafts == 0 || is_large && !geometry.is_exact() {
            self.search(Aim::Fill);
        } else if is_large {
            self.follow(geometry.ends(self.attempt.direction).1, &[]);
        } else {
            self.draft();
        }
    }

    /// Starts a search for a plan.
    fn draft(&mut self) {
        let (geometry, direction) = (self.workspace.geometry, self.attempt.direction);
        let targets = if geometry.is_exact() {
            geometry.ends(direction).1.to_vec()
        } else {
            self.choose_goals()
        };
        let aim = Aim::Clear {
            quotas: quotas(&mut self.workspace, direction.opposite(), self.attempt.quota),
        };
        let style = Style::for_plans(&mut self.attempt.rng);
        let guide = Guide::new(&mut self.workspace, direction.opposite(), aim, style, self.cap);
        self.attempt.drafts -= 1;
        let states =
            if self.attempt.drafts > 0 { self.attempt.stall() } else { self.attempt.states / 4 };
        self.plant(guide, &targets, states);
    }

    fn follow(&mut self, left: &[Square], macro_moves: &[MacroMove]) {
        let plan =
            Plan::new(&mut self.workspace, self.attempt.direction, left, macro_moves, self.cap);
        self.search(Aim::Follow(plan));
    }

    /// Among spare goals, gives each box the nearest that is left, beginning with a random box.
    fn choose_goals(&mut self) -> Vec<Square> {
        let board = self.workspace.geometry.board;
        let mut boxes = board.boxes().to_vec();
        self.attempt.rng.shuffle(&mut boxes);
        let (mut chosen, mut left) = (Vec::new(), board.goals().to_vec());
        self.workspace.generator.barriers.load(&[]);
        for square in boxes {
            let distances = self.workspace.generator.distances(Forward, &[square]);
            let nearest = (0..left.len()).min_by_key(|&at| distances[left[at].index()]);
            chosen.extend(nearest.map(|at| left.swap_remove(at)));
        }
        chosen.sort_unstable();
        chosen
    }

    fn search(&mut self, aim: Aim) {
        let Attempt { direction, style, states, .. } = self.attempt;
        let guide = Guide::new(&mut self.workspace, direction, aim, style, self.cap);
        self.plant(guide, self.workspace.geometry.ends(direction).0, states);
    }

    fn plant(&mut self, guide: Guide, origins: &[Square], states: u64) {
        self.tree = Some(Tree::new(&self.workspace, guide, origins, self.rules.memory / 8 * 5));
        self.deadline = self.workspace.states().saturating_add(states);
        self.compared = 0;
    }
}
