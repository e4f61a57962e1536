//! A *pass*: one best-first search from one end.
//!
//! A step is ranked by what is cheap to know, and its state is built only when its turn comes. Between two
//! gains, steps far from the last one wait: a level's knots are local, and steps elsewhere only multiply the
//! states in which one is worked on.

use serde::{Deserialize, Serialize};

use super::novelty::Novelty;
use super::pairing::Pairings;
use super::states::{NONE, Node, State, States, Step};
use super::trails::Trails;
use super::weights::{Measures, Weights};
use super::{End, join};
use crate::board::SearchDirection::{self, Forward};
use crate::board::Square;
use crate::board::bits::Bits;
use crate::board::grid::{Grid, each_way};
use crate::deadlock::Patterns;
use crate::deadlock::on_grid::{nearest_steps, urgent};
use crate::table::snapshot::reserved;
use crate::table::{Full, Queue, Room};

/// A score that is this much lower than at the last gain is a gain.
const GAIN: i32 = 20;
/// The best far step is taken to lower a score by this much.
const HOPE: i32 = 15;
/// One expanded state in so many leaves a trail.
pub const SAMPLING: usize = 4;

/// What a pass works with.
pub struct Scene<'a, const N: usize> {
    pub grid: &'a Grid<N>,
    pub patterns: Option<&'a Patterns>,
    pub states: &'a mut States,
    pub trails: &'a mut Trails,
    /// In nanoseconds, as estimated from sizes.
    pub effort: &'a mut u64,
    pub squares: Vec<Square>,
}

/// What is to be done in a state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Task {
    /// To make a step, which was ranked as if it left `shut` areas.
    Make { step: Step, shut: u8, is_far: bool },
    /// To rank the near steps, or the far ones.
    Expand { is_far: bool },
}

#[derive(Serialize, Deserialize)]
pub struct Pass {
    pub direction: SearchDirection,
    number: u32,
    weights: Weights,
    room: Room,
    /// A score, a number that puts the newest first among equals, a state and a task.
    agenda: Queue<(i32, u32, u32, Task)>,
    entries: u32,
    /// The steps that it makes before any other, last first, and the state that the next is made in.
    guide: Vec<Step>,
    guided: u32,
    novelty: Novelty,
    pairings: Pairings,
    /// The expansions that it has yet to make.
    pub left: u64,
    #[serde(with = "reserved")]
    pub samples: Vec<u32>,
    /// The least score, and its state.
    pub best: (i32, u32),
}

impl Pass {
    pub fn new<const N: usize>(
        grid: &Grid<N>,
        direction: SearchDirection,
        number: u32,
        weights: Weights,
        memory: usize,
    ) -> Result<Self, Full> {
        let mut room = Room::new(memory);
        Ok(Self {
            direction,
            number,
            weights,
            pairings: Pairings::new(grid, direction, &mut room)?,
            room,
            agenda: Queue::new(),
            entries: 0,
            guide: Vec::new(),
            guided: NONE,
            novelty: Novelty::default(),
            left: 0,
            samples: Vec::new(),
            best: (i32::MAX, NONE),
        })
    }

    /// `guide` is a path from one of the roots, or empty. After it, the pass makes `length` expansions.
    pub fn plant(mut self, roots: Vec<Step>, guide: Vec<Step>, length: u64) -> Result<Self, Full> {
        for step in roots {
            self.plan(i32::MIN, NONE, Task::Make { step, shut: u8::MAX, is_far: false })?;
        }
        self.left = length + guide.len() as u64;
        self.guide.extend(guide.into_iter().rev());
        Ok(self)
    }

    #[inline(always)]
    fn plan(&mut self, score: i32, state: u32, task: Task) -> Result<(), Full> {
        self.entries = self.entries.wrapping_sub(1);
        self.agenda.push((score, self.entries, state, task), &mut self.room)
    }

    /// Does the next task.
    #[inline(always)]
    pub fn advance<const N: usize>(&mut self, scene: &mut Scene<N>) -> Result<(), End> {
        let guided = self
            .guide
            .pop()
            .map(|step| (0, 0, self.guided, Task::Make { step, shut: u8::MAX, is_far: false }));
        let (score, _, state, task) = guided.or_else(|| self.agenda.pop()).ok_or(End::Dry)?;
        let (state, is_far) = match task {
            Task::Expand { is_far } => {
                self.pairings.select(scene.states.nodes[state as usize].pairing);
                (state, is_far)
            }
            Task::Make { step, shut, is_far } => {
                let Some(state) = self.make(scene, state, step, is_far)? else {
                    self.guide.clear();
                    return Ok(());
                };
                self.guided = state;
                let more = scene.states.nodes[state as usize].shut.saturating_sub(shut);
                let surcharge = self.weights.shut * i32::from(more);
                if surcharge > 0 {
                    let task = Task::Expand { is_far: false };
                    return Ok(self.plan(score + surcharge, state, task)?);
                }
                (state, false)
            }
        };
        Ok(self.expand(scene, state, is_far)?)
    }

    /// The state after a step, unless it is dead or this pass has been there. Its pairing is then selected.
    #[inline(always)]
    fn make<const N: usize>(
        &mut self,
        Scene { grid, patterns, states, effort, squares, .. }: &mut Scene<N>,
        parent: u32,
        step: Step,
        is_far: bool,
    ) -> Result<Option<u32>, End> {
        let (direction, before) = (self.direction, states.nodes.get(parent as usize).copied());
        let push = grid.push_of(direction, step.from, step.way.into());
        let state = match before {
            Some(_) => states.get(parent).after(grid, direction, step),
            None => State::root(grid, direction, step.from),
        };
        **effort += 120 + 25 * N as u64;
        let known = states.find(state);
        let shut = if let Some(id) = known {
            let node = &states.nodes[id as usize];
            if node.direction != direction {
                let own = join(direction, states.pushes(grid, parent), vec![push]);
                return Err(End::Route(join(direction, own, states.pushes(grid, id))));
            } else if node.pass == self.number {
                return Ok(None);
            }
            node.shut
        } else {
            **effort += (100 + 70 * N + 5 * self.pairings.len()) as u64;
            squares.clear();
            squares.extend(state.boxes.iter().map(|bit| grid.square(bit)));
            if patterns.is_some_and(|patterns| patterns.forbid(push, squares))
                || nearest_steps(grid, direction, state.boxes, state.area).is_none()
            {
                return Ok(None);
            }
            state.shut(grid)
        };
        let mut node = Node { pass: self.number, parent, shut, ..Node::root(direction, step) };
        if let Some(before) = before {
            let to = grid.next(step.from, step.way.into());
            node.pairing = self.pairings.branch(before.pairing, step.from, to, &mut self.room)?;
            (node.gain, node.jumps) = (before.gain, before.jumps.saturating_add(is_far.into()));
        } else {
            self.pairings.select(0);
        }
        let Some(id) = known else { return Ok(Some(states.put(state, node)?)) };
        states.nodes[id as usize] = node;
        Ok(Some(id))
    }

    /// Ranks the near steps or the far steps of a state, whose pairing is selected.
    #[inline(always)]
    fn expand<const N: usize>(
        &mut self,
        Scene { grid, states, trails, effort, .. }: &mut Scene<N>,
        id: u32,
        is_far: bool,
    ) -> Result<(), Full> {
        let (direction, weights, state) = (self.direction, self.weights, states.get::<N>(id));
        let (targets, free) = (grid.targets(direction), grid.floor - state.boxes);
        trails.go_to(state.boxes);
        let node = &mut states.nodes[id as usize];
        let now = Measures {
            to_go: (state.boxes - targets).count() as i32,
            shut: node.shut.into(),
            paired: self.pairings.total(),
            trails: trails.score(direction),
        };
        let score = weights.score(now);
        let is_gain = score + GAIN < node.gain;
        if is_gain {
            (node.gain, node.jumps) = (score, 0);
        }
        let (node, count) = (*node, self.pairings.len());
        (self.left, self.best) = (self.left - 1, self.best.min((score, id)));
        if self.left.is_multiple_of(SAMPLING as u64) {
            self.room.push(&mut self.samples, id)?;
        }
        **effort += (150 + 40 * N + 3 * trails.windows() + 4 * count) as u64;

        let movers = movers(grid, direction, state);
        let all = movers[0] | movers[1] | movers[2] | movers[3];
        let near = if is_gain {
            all
        } else {
            all & near(grid, states.get(node.parent), state, weights.radius)
        };
        let jumps = weights.jump * (i32::from(node.jumps) + i32::from(is_far));
        if !is_far && near != all {
            self.plan(score + jumps + weights.jump - HOPE, id, Task::Expand { is_far: true })?;
        }
        // A box next to a shut area may well open it.
        let rim = grid.around(free - state.area);
        for from in if is_far { all - near } else { near }.iter() {
            let lifted = now.trails + trails.change(direction, from);
            trails.toggle(from);
            for way in (0..4).filter(|&way| movers[way].has(from)) {
                let (to, shut) = (grid.next(from, way), node.shut - u8::from(rim.has(from)));
                let next = Measures {
                    to_go: now.to_go + i32::from(targets.has(from)) - i32::from(targets.has(to)),
                    shut: shut.into(),
                    paired: self.pairings.after(from, to),
                    trails: lifted + trails.change(direction, to),
                };
                let cell = (16 * next.to_go + now.shut) as usize;
                let number = (4 * grid.square(to).index() + way, 4 * grid.live);
                let is_novel = self.novelty.note(cell, number, state.boxes, &mut self.room)?;
                let score = weights.score(next) + jumps + if is_novel { 0 } else { weights.stale };
                let step = Step { from, way: way as u8 };
                self.plan(score, id, Task::Make { step, shut, is_far })?;
                **effort += (130 + 2 * count + N * N) as u64;
            }
            trails.toggle(from);
        }
        Ok(())
    }
}

/// For each way, the boxes that it is enough to try along it.
#[inline(always)]
fn movers<const N: usize>(
    grid: &Grid<N>,
    direction: SearchDirection,
    State { boxes, area }: State<N>,
) -> [Bits<N>; 4] {
    let mut movers = [if direction == Forward { urgent(grid, boxes, area) } else { boxes }; 4];
    each_way!(|way| movers[way] &= grid.movers(direction, way, area, grid.floor - boxes));
    movers
}

/// The squares within `radius` of a step, and those next to the floor that it has opened.
#[inline(always)]
fn near<const N: usize>(grid: &Grid<N>, before: State<N>, after: State<N>, radius: i32) -> Bits<N> {
    let mut near = before.boxes ^ after.boxes;
    for _ in 0..radius {
        near |= grid.around(near) & grid.floor;
    }
    near | grid.around(after.area - before.area)
}
