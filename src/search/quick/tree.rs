//! Feature-space search.
//!
//! States are filed in *cells* by their main features, and the cells take turns. In its turn a cell
//! plays the lightest slide that any of its states still has. A slide weighs what its state does,
//! plus one unless an *advisor* chose it as the best way to improve some feature. Every slide is
//! played in the end, so a tree that runs dry has shown that there is no route.

use std::collections::BTreeMap;

use super::guide::{AREAS, Features, Guide, Offer, STRANDED, TO_GO};
use super::kit::Kit;
use super::layout::split;
use super::slide::{Motion, Slide};
use super::table::{Full, Queue, Room, Table};
use crate::board::{Push, Square};

/// A state keeps this many slides at first. It lists more when they are used up.
const BATCH: usize = 6;
/// How many slides an advisor tries, to find one that is not dead.
const TRIES: usize = 4;
/// The most cells. Later features share the last.
const CELLS: usize = 2048;
const NONE: u32 = u32::MAX;

/// How a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Going,
    /// This state is the end.
    Done(u32),
    Dry,
}

struct Node {
    parent: u32,
    slide: Slide,
    weight: u32,
    /// Its slides that wait in `offers`. Those that improve something are the advisors'.
    waiting: std::ops::Range<u32>,
    /// How many of its slides have been listed, best first, or `NONE` if all have.
    listed: u32,
}

struct Cell {
    features: [i32; 3],
    /// The weight and score of each state's next slide, and the state.
    states: Queue<(u32, u32, u32)>,
}

pub struct Tree {
    pub guide: Guide,
    room: Room,
    pub states: Table,
    nodes: Vec<Node>,
    offers: Vec<Offer>,
    cells: Vec<Cell>,
    numbers: BTreeMap<[i32; 3], usize>,
    /// The cells that have slides, by when their turn is due.
    turns: Queue<(u64, usize)>,
    clock: u64,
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
        if guide.motion == Motion::Pull {
            roots = origins.iter().flat_map(|&square| board.around(square)).collect();
            roots.retain(|at| *at != board.wall() && origins.binary_search(at).is_err());
        }
        Self {
            guide,
            room: Room::new(memory),
            states: Table::default(),
            nodes: Vec::new(),
            offers: Vec::new(),
            cells: Vec::new(),
            numbers: BTreeMap::new(),
            turns: Queue::new(),
            clock: 0,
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
            return if self.is_known(kit) {
                Ok(Turn::Going)
            } else {
                self.add(kit, NONE, Slide::default(), 0)
            };
        }
        let Some((due, cell)) = self.turns.pop() else { return Ok(Turn::Dry) };
        self.clock = due;
        let (weight, _, id) = self.cells[cell].states.pop().expect("it has a turn");
        let node = &mut self.nodes[id as usize];
        let slide = self.offers[node.waiting.start as usize].slide;
        node.waiting.start += 1;
        if node.waiting.is_empty() && node.listed != NONE {
            kit.layout.enter(self.states.key(id));
            kit.corrals.survey(&kit.layout);
            self.guide.survey(kit);
            self.list(kit, id)?;
        }
        self.enqueue(cell, id)?;
        kit.play(self.states.key(id), slide);
        kit.effort += 150;
        let is_new = !self.is_known(kit) && self.is_alive(kit, slide);
        if !self.cells[cell].states.is_empty() {
            let stride = self.stride(cell);
            let stride = if is_new { stride } else { stride / self.guide.style.tunes[2] as u64 };
            self.turns.push((due + stride, cell), &mut self.room)?;
        }
        if is_new { self.add(kit, id, slide, weight) } else { Ok(Turn::Going) }
    }

    /// How long a cell waits for its next turn: longer for each cell that is better in every way.
    fn stride(&self, cell: usize) -> u64 {
        let own = self.cells[cell].features;
        let beats = |other: &&Cell| (0..3).all(|at| other.features[at] <= own[at]);
        let tunes = &self.guide.style.tunes;
        let better =
            self.cells.iter().take(256).filter(|other| !other.states.is_empty()).filter(beats);
        let (mut all, mut same) = (0, 0);
        for other in better {
            all += 1;
            same += u64::from(other.features[0] == own[0]);
        }
        let same = same.max(1) - 1;
        64 + all * tunes[3] as u64 + same * same * tunes[4] as u64
    }

    fn is_known(&mut self, kit: &Kit) -> bool {
        kit.layout.key(&mut self.key);
        self.states.find(&self.key).is_some()
    }

    /// If so, the kit's corrals are the layout's.
    fn is_alive(&self, kit: &mut Kit, slide: Slide) -> bool {
        if self.guide.motion == Motion::Pull {
            kit.corrals.survey(&kit.layout);
            return true;
        }
        !kit.is_dead(slide.to)
    }

    /// Adds the layout, whose key is in `key`.
    fn add(&mut self, kit: &mut Kit, parent: u32, slide: Slide, weight: u32) -> Result<Turn, Full> {
        self.room.reserve(&mut self.nodes, 1)?;
        let (id, _) = self.states.add(&self.key, &mut self.room)?;
        let first = self.offers.len() as u32;
        self.nodes.push(Node { parent, slide, weight, waiting: first..first, listed: 0 });
        if self.guide.is_done(kit) {
            return Ok(Turn::Done(id));
        }
        let features = self.guide.survey(kit);
        self.best = self.best.min((features[TO_GO], id));
        self.advise(kit, id)?;
        self.list(kit, id)?;
        self.nodes[id as usize].waiting.start = first;
        let cell = self.cell(&features)?;
        let was_idle = self.cells[cell].states.is_empty();
        self.enqueue(cell, id)?;
        if was_idle && !self.cells[cell].states.is_empty() {
            self.turns.push((self.clock + 32, cell), &mut self.room)?;
        }
        kit.effort += 400;
        Ok(Turn::Going)
    }

    /// Keeps, for each advisor, the best slide that improves its feature and is not dead.
    fn advise(&mut self, kit: &mut Kit, id: u32) -> Result<(), Full> {
        let first = self.offers.len();
        let mut open = self.guide.offers.iter().fold(0, |all, offer| all | offer.improves);
        let mut tries = [0; 8];
        let mut advice: Vec<_> =
            self.guide.offers.iter().filter(|offer| offer.improves != 0).copied().collect();
        while let Some(at) = (0..advice.len()).min_by_key(|&at| advice[at].score) {
            let offer = advice.swap_remove(at);
            kit.play(self.states.key(id), offer.slide);
            let is_known = self.is_known(kit);
            if !is_known && self.is_alive(kit, offer.slide) {
                self.room.push(&mut self.offers, offer)?;
                open &= !offer.improves;
            }
            if is_known && self.guide.style.tunes[5] == 1 {
                open &= !offer.improves;
            }
            for (feature, tries) in tries.iter_mut().enumerate() {
                *tries += usize::from(offer.improves >> feature & 1);
                open &= !(u8::from(*tries >= TRIES) << feature);
            }
            kit.effort += 4 * advice.len() as u64;
            advice.retain(|offer| offer.improves & open != 0);
        }
        debug_assert!(self.offers[first..].is_sorted_by_key(|offer| offer.score));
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
    fn enqueue(&mut self, cell: usize, id: u32) -> Result<(), Full> {
        let node = &self.nodes[id as usize];
        if node.waiting.is_empty() {
            return Ok(());
        }
        let offer = self.offers[node.waiting.start as usize];
        let tunes = &self.guide.style.tunes;
        let rank = if node.listed == NONE { 32 } else { node.listed };
        let extra = if offer.improves != 0 {
            tunes[7] as u32
        } else {
            tunes[8] as u32 + tunes[6] as u32 * (rank.ilog2() / 2 - 1)
        };
        self.cells[cell].states.push((node.weight + extra, offer.score, id), &mut self.room)
    }

    fn cell(&mut self, features: &Features) -> Result<usize, Full> {
        let features =
            [features[TO_GO], features[AREAS], features[STRANDED] * self.guide.style.tunes[9]];
        if let Some(&cell) = self.numbers.get(&features) {
            return Ok(cell);
        }
        if self.cells.len() < CELLS {
            self.numbers.insert(features, self.cells.len());
            self.room.push(&mut self.cells, Cell { features, states: Queue::new() })?;
        }
        Ok(self.cells.len() - 1)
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
        let motion = self.guide.motion;
        let mut pushes: Vec<_> =
            self.path(id).flat_map(|(before, slide)| kit.steps(motion, before, slide)).collect();
        if motion == Motion::Push {
            pushes.reverse();
        }
        pushes
    }

    pub fn dump(&self, kit: &mut Kit) {
        eprintln!("nodes {} cells {} best {:?}", self.nodes.len(), self.cells.len(), self.best);
        if self.best.1 == NONE {
            return;
        }
        kit.layout.enter(self.states.key(self.best.1));
        let board = kit.ground.board;
        let mut rows = vec![vec![b'#'; 24]; 22];
        let mut h = 0;
        for s in board.squares() {
            let (x, y) = board.position(s);
            if x >= 24 || y >= 22 {
                continue;
            }
            h = h.max(y + 2);
            rows[y][x] = match (kit.layout.has_box(s), board.is_goal(s)) {
                (true, true) => b'*',
                (true, false) => b'$',
                (false, true) => b'.',
                _ => {
                    if kit.layout.reached(s) {
                        b' '
                    } else {
                        b'-'
                    }
                }
            };
        }
        for row in &rows[..h.min(22)] {
            eprintln!("{}", String::from_utf8_lossy(row));
        }
    }
}
