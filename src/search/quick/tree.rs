//! Feature-space search.
//!
//! In its turn a cell plays the lightest slide that any of its states still has. A slide weighs
//! what its state does, plus one unless an *advisor* chose it as the best way to improve some
//! feature. A state that shows its cell something new weighs nothing. Every slide is played in
//! the end, so a tree that runs dry has shown that there is no route.

use serde::{Deserialize, Serialize};

use super::cells::Cells;
use super::guide::{Guide, Offer, TO_GO};
use super::kit::Kit;
use super::layout::split;
use super::slide::Slide;
use super::snapshot::reserved;
use super::table::{Full, Room, Table};
use crate::board::SearchDirection::{Backward, Forward};
use crate::board::{Push, Square};

/// A state keeps this many slides at first. It lists more when they are used up.
const BATCH: usize = 6;
/// How many slides an advisor tries, to find one that is not dead.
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
    slide: Slide,
    weight: u32,
    /// The steps from the root, under a ceiling. Otherwise 0.
    spent: u32,
    /// Its slides that wait in `offers`. Those that improve something are the advisors'.
    waiting: std::ops::Range<u32>,
    /// How many of its slides have been listed, best first, or `NONE` if all have.
    listed: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Tree {
    pub guide: Guide,
    room: Room,
    pub states: Table,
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
    pub fn new(kit: &Kit, guide: Guide, origins: &[Square], memory: usize) -> Self {
        let board = kit.ground.board;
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

    /// Plays one slide. After [`Full`], only the states and their paths may be read.
    pub fn turn(&mut self, kit: &mut Kit) -> Result<Turn, Full> {
        if let Some(player) = self.roots.pop() {
            kit.layout.load(&self.origins);
            kit.layout.walk(player);
            kit.effort += kit.layout.effort();
            kit.corrals.survey(&kit.layout);
            return if self.is_known(kit, 0) {
                Ok(Turn::Going)
            } else {
                self.add(kit, NONE, Slide::default(), 0, 0)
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
        let (slide, before) = (offer.slide, node.spent);
        if node.waiting.is_empty() && node.listed != NONE {
            kit.layout.enter(self.states.key(id));
            kit.corrals.survey(&kit.layout);
            self.guide.survey(kit, before);
            self.list(kit, id)?;
        }
        self.file(cell, id)?;
        self.cells.end_turn(cell, self.guide.style.patience, &mut self.room)?;
        kit.play(self.states.key(id), slide);
        kit.effort += 250;
        let spent = self.spent(kit, id, offer);
        if self.is_known(kit, spent) || kit.is_dead(self.guide.direction, slide.to) {
            return Ok(Turn::Going);
        }
        self.add(kit, id, slide, weight, spent)
    }

    fn spent(&self, kit: &Kit, id: u32, offer: Offer) -> u32 {
        let counts = kit.ceiling.is_some() && !self.guide.is_clearing();
        if counts { self.nodes[id as usize].spent + u32::from(offer.steps) } else { 0 }
    }

    /// Whether the layout has been reached before, with no more than `spent`.
    fn is_known(&mut self, kit: &Kit, spent: u32) -> bool {
        kit.layout.key(&mut self.key);
        self.states
            .find(&self.key)
            .is_some_and(|id| kit.ceiling.is_none() || self.nodes[id as usize].spent <= spent)
    }

    /// Adds the layout, whose key is in `key`.
    fn add(
        &mut self,
        kit: &mut Kit,
        parent: u32,
        slide: Slide,
        weight: u32,
        spent: u32,
    ) -> Result<Turn, Full> {
        self.room.reserve(&mut self.nodes, 1)?;
        let (id, _) = self.states.add(&self.key, &mut self.room)?;
        let first = self.offers.len() as u32;
        let node = Node { parent, slide, weight, spent, waiting: first..first, listed: 0 };
        match self.nodes.get_mut(id as usize) {
            Some(old) => *old = node,
            None => self.nodes.push(node),
        }
        if self.guide.is_done(kit) {
            return Ok(Turn::Done(id));
        }
        let features = self.guide.survey(kit, spent);
        self.best = self.best.min((features[TO_GO], id));
        let cell = self.cells.find(&features, self.guide.style.axis, &mut self.room)?;
        if self.cells.is_novel(cell, &kit.layout, &mut self.room)? {
            self.nodes[id as usize].weight = 0;
        }
        self.advise(kit, id)?;
        self.list(kit, id)?;
        self.nodes[id as usize].waiting.start = first;
        self.file(cell, id)?;
        self.cells.wake(cell, &mut self.room)?;
        kit.effort += 400 + 20 * self.key.len() as u64;
        Ok(Turn::Going)
    }

    /// Keeps, for each advisor, the best slide that improves its feature and is not dead.
    fn advise(&mut self, kit: &mut Kit, id: u32) -> Result<(), Full> {
        let mut open = self.guide.offers.iter().fold(0, |all, offer| all | offer.improves);
        let mut tries = [0; 8];
        let mut advice: Vec<_> =
            self.guide.offers.iter().filter(|offer| offer.improves != 0).copied().collect();
        while let Some(at) = (0..advice.len()).min_by_key(|&at| advice[at].score) {
            let offer = advice.swap_remove(at);
            kit.play(self.states.key(id), offer.slide);
            if !self.is_known(kit, self.spent(kit, id, offer))
                && !kit.is_dead(self.guide.direction, offer.slide.to)
            {
                self.room.push(&mut self.offers, offer)?;
                open &= !offer.improves;
            }

            for (feature, tries) in tries.iter_mut().enumerate() {
                *tries += usize::from(offer.improves >> feature & 1);
                open &= !(u8::from(*tries >= TRIES) << feature);
            }
            kit.effort += 4 * advice.len() as u64;
            advice.retain(|offer| offer.improves & open != 0);
        }

        Ok(())
    }

    /// Keeps the next batch of the slides that the guide has just listed for this state.
    fn list(&mut self, kit: &mut Kit, id: u32) -> Result<(), Full> {
        let (node, all) = (&mut self.nodes[id as usize], &mut self.guide.offers);
        let start = node.listed as usize;
        let end = (4 * start + BATCH).min(all.len());
        if end < all.len() {
            all.select_nth_unstable(end);
        }
        all[..end].sort_unstable();
        kit.effort += (6 * all.len() + 30 * end) as u64;
        node.listed = if end < all.len() { end as u32 } else { NONE };
        self.room.reserve(&mut self.offers, end - start)?;
        node.waiting.start = self.offers.len() as u32;
        self.offers.extend(all[start..end].iter().map(|&offer| Offer { improves: 0, ..offer }));
        node.waiting.end = self.offers.len() as u32;
        Ok(())
    }

    /// Files the state's next slide, if it has one.
    fn file(&mut self, cell: usize, id: u32) -> Result<(), Full> {
        let node = &self.nodes[id as usize];
        let Some(offer) = node.waiting.clone().next().map(|at| self.offers[at as usize]) else {
            return Ok(());
        };
        let weight = node.weight + u32::from(offer.improves == 0);
        self.cells.file(cell, (weight, offer.score, id), &mut self.room)
    }

    /// Each state before `id`, and the slide that was played in it, from the last to the first.
    fn path(&self, id: u32) -> impl Iterator<Item = (&[Square], Slide)> {
        let node = |id: u32| self.nodes.get(id as usize);
        std::iter::successors(node(id), move |child| node(child.parent))
            .filter(|node| node.parent != NONE)
            .map(|node| (self.states.key(node.parent), node.slide))
    }

    /// The boxes of a state, and the slides that lead to it.
    pub fn slides(&self, id: u32) -> (Vec<Square>, Vec<Slide>) {
        if id == NONE {
            return (self.origins.clone(), Vec::new());
        }
        let mut slides: Vec<_> = self.path(id).map(|(_, slide)| slide).collect();
        slides.reverse();
        (split(self.states.key(id)).0.to_vec(), slides)
    }

    /// The pushes from the start to a state or, for a backward search, from it to the end.
    pub fn pushes(&self, kit: &mut Kit, id: u32) -> Vec<Push> {
        let direction = self.guide.direction;
        let mut pushes: Vec<_> =
            self.path(id).flat_map(|(before, slide)| kit.steps(direction, before, slide)).collect();
        if direction == Forward {
            pushes.reverse();
        }
        pushes
    }
}
