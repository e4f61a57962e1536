//! Feature-space search.
//!
//! In its turn a cell plays the lightest macro move that any of its states still has. A macro move
//! weighs what its state does, plus one unless an *advisor* chose it as the best way to improve
//! some feature. A state that shows its cell something new weighs nothing. Every macro move is
//! played in the end, so a tree that runs dry has shown that there is no route.

use serde::{Deserialize, Serialize};

use super::cells::Cells;
use super::features::TO_GO;
use super::guide::{Guide, Offer};
use super::workspace::Workspace;
use crate::board::SearchDirection::{Backward, Forward};
use crate::board::layout::split;
use crate::board::macro_move::MacroMove;
use crate::board::{Push, Square};
use crate::table::snapshot::reserved;
use crate::table::{ByZobrist, Full, Room, Table};

/// A state keeps this many macro moves at first. It lists more when they are used up.
const BATCH: usize = 6;
/// How many macro moves an advisor tries, to find one that is not dead.
const TRIES: usize = 4;
const NONE: u32 = u32::MAX;

/// How a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Going,
    /// This state is the end.
    Done(u32),
    Dry,
}

#[derive(Serialize, Deserialize)]
struct Node {
    parent: u32,
    macro_move: MacroMove,
    weight: u32,
    /// The steps from the root, under a ceiling. Otherwise 0.
    spent: u32,
    /// Its macro moves that wait in `offers`. Those that improve something are the advisors'.
    waiting: std::ops::Range<u32>,
    /// How many of its macro moves have been listed, best first, or `NONE` if all have.
    listed: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Tree {
    pub guide: Guide,
    room: Room,
    pub states: Table<Square, ByZobrist>,
    #[serde(with = "reserved")]
    nodes: Vec<Node>,
    #[serde(with = "reserved")]
    offers: Vec<Offer>,
    cells: Cells,
    /// The roots that are yet to be added, as squares of the player.
    roots: Vec<Square>,
    origins: Vec<Square>,
    /// The state with the least to go.
    pub best: (i32, u32),
    key: Vec<Square>,
}

impl Tree {
    /// A search from boxes on `origins`. Backward, the player may be next to any of them.
    pub fn new(workspace: &Workspace, guide: Guide, origins: &[Square], memory: usize) -> Self {
        let board = workspace.geometry.board;
        let mut roots = vec![board.player()];
        if guide.direction == Backward {
            roots = origins.iter().flat_map(|&square| board.around(square)).collect();
            roots.retain(|at| *at != board.wall() && origins.binary_search(at).is_err());
        }
        Self {
            guide,
            room: Room::new(memory),
            states: Table::default(),
            nodes: Vec::new(),
            offers: Vec::new(),
            cells: Cells::default(),
            roots,
            origins: origins.to_vec(),
            best: (i32::MAX, NONE),
            key: Vec::new(),
        }
    }

    /// Plays one macro move. After [`Full`], only the states and their paths may be read.
    pub fn turn(&mut self, workspace: &mut Workspace) -> Result<Turn, Full> {
        if let Some(player) = self.roots.pop() {
            workspace.layout.load(&self.origins);
            workspace.layout.walk(player);
            workspace.effort += workspace.layout.effort();
            workspace.corrals.survey(&workspace.layout);
            return if self.is_known(workspace, 0) {
                Ok(Turn::Going)
            } else {
                self.add(workspace, NONE, MacroMove::default(), 0, 0)
            };
        }
        let Some((cell, (weight, _, id))) = self.cells.next() else { return Ok(Turn::Dry) };
        let node = &mut self.nodes[id as usize];
        // A state that was reached again more cheaply is filed twice, and may have run out.
        let Some(offer) = node.waiting.next().map(|at| self.offers[at as usize]) else {
            return self
                .cells
                .end_turn(cell, self.guide.style.patience, &mut self.room)
                .map(|()| Turn::Going);
        };
        let (macro_move, before) = (offer.macro_move, node.spent);
        if node.waiting.is_empty() && node.listed != NONE {
            workspace.layout.enter(self.states.key(id));
            workspace.corrals.survey(&workspace.layout);
            self.guide.survey(workspace, before);
            self.list(workspace, id)?;
        }
        self.file(cell, id)?;
        self.cells.end_turn(cell, self.guide.style.patience, &mut self.room)?;
        workspace.play(self.states.key(id), macro_move);
        workspace.effort += 250;
        let spent = self.spent(workspace, id, offer);
        if self.is_known(workspace, spent) || workspace.is_dead(self.guide.direction, macro_move) {
            return Ok(Turn::Going);
        }
        self.add(workspace, id, macro_move, weight, spent)
    }

    fn spent(&self, workspace: &Workspace, id: u32, offer: Offer) -> u32 {
        let counts = workspace.ceiling.is_some() && !self.guide.is_clearing();
        if counts { self.nodes[id as usize].spent + u32::from(offer.steps) } else { 0 }
    }

    /// Whether the layout has been reached before, with no more than `spent`.
    fn is_known(&mut self, workspace: &Workspace, spent: u32) -> bool {
        workspace.layout.key(&mut self.key);
        self.states
            .find_hashed(&self.key, workspace.layout.hash())
            .is_some_and(|id| workspace.ceiling.is_none() || self.nodes[id as usize].spent <= spent)
    }

    /// Adds the layout, whose key is in `key`.
    fn add(
        &mut self,
        workspace: &mut Workspace,
        parent: u32,
        macro_move: MacroMove,
        weight: u32,
        spent: u32,
    ) -> Result<Turn, Full> {
        self.room.reserve(&mut self.nodes, 1)?;
        let (id, _) = self.states.add_hashed(&self.key, workspace.layout.hash(), &mut self.room)?;
        let first = self.offers.len() as u32;
        let node = Node { parent, macro_move, weight, spent, waiting: first..first, listed: 0 };
        match self.nodes.get_mut(id as usize) {
            Some(old) => *old = node,
            None => self.nodes.push(node),
        }
        if self.guide.is_done(workspace) {
            return Ok(Turn::Done(id));
        }
        let features = self.guide.survey(workspace, spent);
        self.best = self.best.min((features[TO_GO], id));
        let cell = self.cells.find(&features, self.guide.style.axis, &mut self.room)?;
        if self.cells.is_novel(cell, &workspace.layout, &mut self.room)? {
            self.nodes[id as usize].weight = 0;
        }
        self.advise(workspace, id)?;
        self.list(workspace, id)?;
        self.nodes[id as usize].waiting.start = first;
        self.file(cell, id)?;
        self.cells.wake(cell, &mut self.room)?;
        workspace.effort += 400 + 20 * self.key.len() as u64;
        Ok(Turn::Going)
    }

    /// Keeps, for each advisor, the best macro move that improves its feature and is not dead.
    fn advise(&mut self, workspace: &mut Workspace, id: u32) -> Result<(), Full> {
        let mut open = self.guide.offers.iter().fold(0, |all, offer| all | offer.improves);
        let mut tries = [0; 8];
        let mut advice: Vec<_> =
            self.guide.offers.iter().filter(|offer| offer.improves != 0).copied().collect();
        while let Some(at) = (0..advice.len()).min_by_key(|&at| advice[at].score) {
            let offer = advice.swap_remove(at);
            workspace.play(self.states.key(id), offer.macro_move);
            if !self.is_known(workspace, self.spent(workspace, id, offer))
                && !workspace.is_dead(self.guide.direction, offer.macro_move)
            {
                self.room.push(&mut self.offers, offer)?;
                open &= !offer.improves;
            }

            for (feature, tries) in tries.iter_mut().enumerate() {
                *tries += usize::from(offer.improves >> feature & 1);
                open &= !(u8::from(*tries >= TRIES) << feature);
            }
            workspace.effort += 4 * advice.len() as u64;
            advice.retain(|offer| offer.improves & open != 0);
        }

        Ok(())
    }

    /// Keeps the next batch of the macro moves that the guide has just listed for this state.
    fn list(&mut self, workspace: &mut Workspace, id: u32) -> Result<(), Full> {
        let (node, all) = (&mut self.nodes[id as usize], &mut self.guide.offers);
        let start = node.listed as usize;
        let end = (4 * start + BATCH).min(all.len());
        if end < all.len() {
            all.select_nth_unstable(end);
        }
        all[..end].sort_unstable();
        workspace.effort += (6 * all.len() + 30 * end) as u64;
        node.listed = if end < all.len() { end as u32 } else { NONE };
        self.room.reserve(&mut self.offers, end - start)?;
        node.waiting.start = self.offers.len() as u32;
        self.offers.extend(all[start..end].iter().map(|&offer| Offer { improves: 0, ..offer }));
        node.waiting.end = self.offers.len() as u32;
        Ok(())
    }

    /// Files the state's next macro move, if it has one.
    fn file(&mut self, cell: usize, id: u32) -> Result<(), Full> {
        let node = &self.nodes[id as usize];
        let Some(offer) = node.waiting.clone().next().map(|at| self.offers[at as usize]) else {
            return Ok(());
        };
        let weight = node.weight + u32::from(offer.improves == 0);
        self.cells.file(cell, (weight, offer.score, id), &mut self.room)
    }

    /// Each state before `id`, and the macro move that was played in it, from the last to the
    /// first.
    fn path(&self, id: u32) -> impl Iterator<Item = (&[Square], MacroMove)> {
        let node = |id: u32| self.nodes.get(id as usize);
        std::iter::successors(node(id), move |child| node(child.parent))
            .filter(|node| node.parent != NONE)
            .map(|node| (self.states.key(node.parent), node.macro_move))
    }

    /// The boxes of a state, and the macro moves that lead to it.
    pub fn macro_moves(&self, id: u32) -> (Vec<Square>, Vec<MacroMove>) {
        if id == NONE {
            return (self.origins.clone(), Vec::new());
        }
        let mut macro_moves: Vec<_> = self.path(id).map(|(_, macro_move)| macro_move).collect();
        macro_moves.reverse();
        (split(self.states.key(id)).0.to_vec(), macro_moves)
    }

    /// The pushes from the start to a state or, for a backward search, from it to the end.
    pub fn pushes(&self, workspace: &mut Workspace, id: u32) -> Vec<Push> {
        let direction = self.guide.direction;
        let mut pushes: Vec<_> = self
            .path(id)
            .flat_map(|(before, macro_move)| workspace.steps(direction, before, macro_move))
            .collect();
        if direction == Forward {
            pushes.reverse();
        }
        pushes
    }
}
