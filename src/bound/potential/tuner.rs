//! One tuning of the potential, which goes on in turns.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::moves::Move;
use super::pdhg::{STRIP_ROWS, Solver, Transfers};
use super::program::{Duals, LANES, Program, Vector};
use super::region::{self, Region};
use super::table::{DEAD, Lesson, PARTS, Potential};
use super::{choice, exact};
use crate::board::{Square, State, Terrain};
use crate::build_limits::{ALONE, GoOn, Team};
use crate::deadlock::Patterns;
use crate::parallel;
use crate::table::snapshot::put;

/// The weight of the samples in the objective, beside the start, and that of the last tuning's objective.
const SAMPLED: f32 = 0.85;
const KEPT: f32 = 0.65;
/// The least iterations with the objective. Twice `100` without it follow, to mend broken constraints.
const AIMED: usize = 1000;
const POLISH: usize = 100;

/// The least effort of a tuning for each member that takes part, since each iteration waits for all.
const MEMBER_EFFORT: u64 = 150_000_000;

/// Within this, 32 bits can number the tolls.
const MOST_MEMORY: u64 = 64 << 30;

/// What a tuning is to do.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub terrain: &'a Terrain,
    pub patterns: Option<&'a [Patterns; 2]>,
    /// It begins from this one.
    pub former: Option<&'a Potential>,
    /// Typical states of each direction.
    pub samples: [&'a [State]; 2],
    /// Roughly the cost of a route.
    pub length: u32,
    /// The estimated nanoseconds, and the bytes, that it may take.
    pub effort: u64,
    pub memory: u64,
    pub go_on: GoOn<'a>,
}

/// What a tuning consists of, and how far it has come.
#[derive(Serialize, Deserialize)]
struct Plan {
    regions: Vec<Vec<Square>>,
    lesson: Lesson,
    bytes: u64,
    /// The iterations from one restart to the next, those before the objective is dropped, and those made.
    epoch: usize,
    aimed: usize,
    done: usize,
}

/// A tuning that was cut short. It lacks the shares, which are most of its bytes.
#[derive(Deserialize)]
pub struct Unfinished(Plan, Duals, Transfers);

impl Unfinished {
    /// The iterations that it has made.
    pub fn done(&self) -> usize {
        self.0.done
    }
}

pub struct Tuner {
    plan: Plan,
    program: Program,
    solver: Solver,
    extent: Extent,
    /// The iteration of the last restart.
    restarted: usize,
    /// How many members of the team share the work.
    members: usize,
}

/// The numbers that a program's time and memory follow from.
#[derive(Clone, Copy)]
struct Extent {
    rows: u64,
    /// The moves and the ways to leave a solved board, and the terms of the latter.
    arcs: u64,
    terms: u64,
    blocks: u64,
    size: u64,
}

impl Extent {
    fn new(terrain: &Terrain, (blocks, size): (usize, usize)) -> Self {
        let (board, ends) = (&terrain.board, terrain.ends.len());
        let [rows, arcs, terms, blocks, size] = [
            board.floor(),
            Move::all(board).count() + ends,
            ends * board.goals().len(),
            blocks,
            size,
        ]
        .map(|it| it as u64);
        Self { rows, arcs, terms, blocks, size }
    }

    /// Of one iteration, in which so many arcs have flow.
    fn effort(self, busy: usize) -> u64 {
        let (Self { rows, arcs, terms, blocks, size }, width) = (self, self.blocks << self.size);
        let vector = if arcs * width < 1 << 17 { 6 } else { 9 };
        let each = 18 + (35 + 14 * size) * blocks + vector * width;
        busy as u64 * each + arcs * each / 16 + terms / 2 + rows * (6 + vector * width / 2)
    }

    fn bytes(self) -> u64 {
        let (Self { rows, arcs, terms, blocks, size }, width) = (self, self.blocks << self.size);
        64 * (arcs * (width * 3 / 2 + blocks * (3 * size + 2) + 4) + rows * 7 * width) + 32 * terms
    }
}

impl Order<'_> {
    /// The objective: high at the start and at the forward samples, and low at the backward ones. The samples have
    /// this weight beside the start.
    pub(super) fn aims(&self, sampled: f32, former: Option<&Potential>) -> Vec<(State, f32)> {
        let mut aims = former.map_or(Vec::new(), |former| former.lesson.aims.clone());
        let fresh = if aims.is_empty() { 1.0 } else { 1.0 - KEPT };
        aims.iter_mut().for_each(|aim| aim.1 *= KEPT);
        aims.retain(|aim| aim.1.abs() > 1e-4);
        for (states, weight) in self.samples.into_iter().zip([sampled * fresh, -sampled * fresh]) {
            aims.extend(states.iter().map(|state| (state.clone(), weight / states.len() as f32)));
        }
        let rest = if self.samples[0].is_empty() { 1.0 } else { 1.0 - sampled };
        let (start, players) = (self.terrain.start(), self.terrain.symmetry.starts());
        let weight = rest * fresh / players.len() as f32;
        aims.extend(players.iter().map(|&player| (State { player, ..start.clone() }, weight)));
        aims
    }

    /// Blocks and sizes of regions, in the order in which ever longer searches take them. Regions too few to
    /// hold every square seem to pay, but are weak wherever the samples are not.
    fn ladder(&self, activity: &[f32]) -> impl Iterator<Item = (usize, usize)> {
        let active: f32 = activity.iter().map(|it| ((it - choice::QUIET) * 4.0).min(1.0)).sum();
        let live = self.terrain.board.live();
        let blocks = move |size: usize, more: f32| {
            let covers = more * (0.6 + 0.45 * size as f32);
            let wanted = (covers * active / (size * LANES) as f32).round() as usize;
            wanted.min(12).max(live.div_ceil(size * LANES))
        };
        let sizes = 2..=region::MOST_SQUARES.min(live - 1);
        let covering =
            sizes.flat_map(move |size| [1.0, 1.5].map(|more| (blocks(size, more), size)));
        (blocks(2, 0.0)..blocks(2, 1.0)).map(|blocks| (blocks, 2)).chain(covering)
    }
}

impl Tuner {
    /// `None` if the effort or the memory is too little for it.
    pub fn new(order: Order) -> Option<Self> {
        let (terrain, board) = (order.terrain, &order.terrain.board);
        // News travels one move in each iteration, so a long route needs a long epoch.
        let epoch = (order.length as usize * 7 / 10).clamp(150, 1000);
        let aimed = epoch * AIMED.div_ceil(epoch).max(3);
        let bare = Extent::new(terrain, (0, 0));
        let busy = order.former.map_or(bare.arcs as usize / 2, |it| {
            it.lesson.flows.iter().filter(|&&flow| flow > 0.0).count()
        });
        let extent = |(blocks, size)| Extent { blocks: blocks as u64, size: size as u64, ..bare };
        let fits = |&shape: &(usize, usize)| {
            (aimed + POLISH) as u64 * extent(shape).effort(busy) <= order.effort
                && extent(shape).bytes() <= order.memory.min(MOST_MEMORY)
        };
        let start = |shape: (usize, usize), regions, former: Option<&Potential>, aimed| {
            let flows = former.map_or(Vec::new(), |former| former.lesson.flows.clone());
            let lesson =
                Lesson { aims: order.aims(SAMPLED, order.former), flows, size: shape.0 << shape.1 };
            let plan =
                Plan { regions, lesson, bytes: extent(shape).bytes(), epoch, aimed, done: 0 };
            Self::start(order, plan, |program, duals| {
                former.inspect(|former| inherit(terrain, program, duals, former));
            })
        };
        if !fits(&(1, 3)) || board.live() < 3 {
            return (order.former.is_none() && fits(&(0, 0)))
                .then(|| start((0, 0), Vec::new(), None, aimed));
        }
        // Regions are chosen by a flow, so without one a tuning that has none goes first.
        let first = order.former.is_none().then(|| {
            let mut first = start((0, 0), Vec::new(), None, 2 * epoch);
            first.advance(u64::MAX, ALONE, order.go_on);
            first.finish(terrain, ALONE)
        });
        let former = order.former.or(first.as_ref().and_then(Option::as_ref))?;
        let activity = choice::activity(board, &former.lesson.flows);
        let (blocks, size) = order.ladder(&activity).filter(fits).last()?;
        let seeds = &former.terms.regions[..];
        let seeds = if seeds.iter().all(|it| (2..=size).contains(&it.len())) { seeds } else { &[] };
        (blocks << size >= former.lesson.size).then(|| {
            let regions = choice::regions(terrain, &activity, seeds, (blocks * LANES, size));
            start((blocks, size), regions, Some(former), aimed)
        })
    }

    /// `None` if it no longer fits.
    pub fn resume(
        order: Order,
        Unfinished(mut plan, stored, transfers): Unfinished,
    ) -> Option<Self> {
        // The lack of shares shakes the duals, and in the last third they would not settle again.
        if plan.done > plan.aimed / 3 * 2 {
            plan.done = plan.done.max(plan.aimed);
        }
        let recall = |_: &Program, duals: &mut Duals| {
            duals.terms = stored.terms;
            for (tolls, stored) in duals.tolls.iter_mut().zip(stored.tolls) {
                tolls
                    .0
                    .iter_mut()
                    .zip(stored.0)
                    .filter(|it| !it.1.is_nan())
                    .for_each(|it| *it.0 += it.1);
            }
        };
        let mut tuner = (plan.bytes <= order.memory).then(|| Self::start(order, plan, recall))?;
        tuner.solver.set_transfers(&tuner.program, &transfers);
        Some(tuner)
    }

    fn start(order: Order, plan: Plan, warm: impl FnOnce(&Program, &mut Duals)) -> Self {
        let regions = parallel::map(&plan.regions, |it| {
            Region::new(order.terrain, order.patterns, it.clone())
        });
        let program = Program::new(order.terrain, regions, &plan.lesson.aims);
        let mut duals = program.origin(order.terrain);
        warm(&program, &mut duals);
        let solver = Solver::new(&program, duals, &plan.lesson.flows);
        let extent = Extent::new(order.terrain, (program.blocks.len(), program.size));
        let mut tuner = Self { extent, restarted: plan.done, plan, program, solver, members: 1 };
        if tuner.plan.done >= tuner.plan.aimed {
            tuner.drop_objective();
        }
        tuner
    }

    /// How many members of a team can share a tuning, if each has so many threads and can afford this effort.
    pub fn members(terrain: &Terrain, (threads, effort): (usize, u64), team: &dyn Team) -> usize {
        let most = terrain.board.floor() / STRIP_ROWS / threads;
        if effort < MEMBER_EFFORT { 1 } else { team.size().min(most).max(1) }
    }

    /// Divides the work among so many members. It is too much for one, so it is given up unless the whole
    /// team has the same tuning at the same point.
    pub fn divide(tuner: &mut Option<Self>, members: usize, team: &dyn Team) {
        let facts = |tuner: &Self| {
            postcard::to_stdvec(&(&tuner.plan, &tuner.solver.duals.terms, members)).ok()
        };
        let digests = team.gather(tuner.as_ref().and_then(facts).map(|it| crc32fast::hash(&it)));
        let is_agreed = digests.is_some_and(|all| all.iter().all(|&digest| digest == all[0]));
        tuner.take_if(|_| !is_agreed && members > 1);
        if let Some(tuner) = tuner.as_mut().filter(|_| members > 1) {
            let flows =
                if tuner.plan.done < tuner.plan.aimed { &tuner.plan.lesson.flows[..] } else { &[] };
            tuner.solver.divide(&tuner.program, flows, team.member(), members);
            tuner.members = members;
        }
    }

    /// Those that it works with.
    fn team<'a>(&self, whole: &'a dyn Team) -> &'a dyn Team {
        if self.members > 1 { whole } else { ALONE }
    }

    /// Writes an [`Unfinished`].
    pub fn store(&self, mut out: &mut dyn Write) -> io::Result<()> {
        let transfers = self.solver.own_transfers(&self.program);
        put(&(&self.plan, &self.solver.duals, transfers), &mut out).map_err(io::Error::other)
    }

    pub fn stored_bytes(&self) -> u64 {
        let transfers = self.program.arcs.len() * self.program.places.len();
        ((self.solver.duals.tolls.len() + transfers) * size_of::<Vector>()) as u64
    }

    pub fn is_done(&self) -> bool {
        self.plan.done >= self.plan.aimed + 2 * POLISH
    }

    /// Works until it is done, or each member has spent this effort. Returns what each has spent.
    pub fn advance(&mut self, most: u64, team: &dyn Team, go_on: GoOn) -> u64 {
        let (team, mut spent) = (self.team(team), 0);
        while !self.is_done() && spent < most {
            // A halted member joins the iteration's exchange with nothing, which stops them all.
            let busy = if go_on() { self.iterate(team) } else { team.share(None).and(None) };
            let Some(busy) = busy else { break };
            spent += self.extent.effort(busy) / self.members as u64;
        }
        spent
    }

    /// Returns how many arcs are busy.
    fn iterate(&mut self, team: &dyn Team) -> Option<usize> {
        let Plan { epoch, aimed, done, .. } = self.plan;
        let left =
            if done < aimed { epoch - done % epoch } else { POLISH - (done - aimed) % POLISH };
        let busy = self.solver.iterate(&self.program, done - self.restarted, left == 1, team)?;
        if left == 1 && done < aimed {
            self.plan.lesson.flows = self.solver.flows(&self.program, team)?;
        }
        self.plan.done += 1;
        if left == 1 {
            self.restarted = self.plan.done;
        }
        if self.plan.done == aimed {
            self.drop_objective();
        }
        Some(busy)
    }

    fn drop_objective(&mut self) {
        self.solver.drop_flows();
        self.program.drop_objective();
    }

    /// `None` if it has found that the level has no route, which is then left to the search to prove.
    pub fn finish(self, terrain: &Terrain, team: &dyn Team) -> Option<Potential> {
        let (transfers, duals) =
            (self.solver.transfers(&self.program, self.team(team))?, { self.solver }.duals);
        let program = &self.program;
        let duals = exact::Duals {
            heights: terrain
                .board
                .squares()
                .map(|square| duals.terms[program.height(square)])
                .collect(),
            charges: duals.terms[program.rows()..].to_vec(),
            toll: &|region, filling, player| {
                let (vector, lane) = program.toll(region, filling, player);
                duals.tolls[vector].0[lane]
            },
            transfer: Some(&|step, region, place| {
                transfers[step][region / LANES * program.size + place].0[region % LANES]
            }),
        };
        let mut potential = exact::potential(terrain, &program.regions, &duals)?;
        potential.lesson = self.plan.lesson;
        Some(potential)
    }
}

/// Adds a former potential to the duals. Each of its regions goes to one that holds it.
fn inherit(terrain: &Terrain, program: &Program, duals: &mut Duals, former: &Potential) {
    let (moves, former) = (|parts: i64| parts as f32 / PARTS as f32, &former.terms);
    let [ahead, behind] = &former.sums;
    let mean = |(&ahead, &behind): (&i64, &i64)| moves(ahead - behind) / 2.0;
    for (player, both) in terrain.board.squares().zip(ahead.heights.iter().zip(&behind.heights)) {
        duals.terms[program.height(player)] = mean(both);
    }
    let charges = ahead.charges.iter().zip(&behind.charges).map(mean);
    duals.terms[program.rows()..].iter_mut().zip(charges).for_each(|(dual, charge)| *dual = charge);
    for (old, squares) in former.regions.iter().enumerate() {
        let holds =
            |region: &region::Region| squares.iter().all(|square| region.squares.contains(square));
        let Some(at) = program.regions.iter().position(holds) else { continue };
        for filling in 0..1 << program.size {
            let boxes = region::boxes(&program.regions[at].squares, filling);
            let tolls = former.tolls(old, region::filling(squares, boxes));
            for (player, &toll) in terrain.board.squares().zip(tolls).filter(|it| *it.1 != DEAD) {
                let (vector, lane) = program.toll(at, filling, player);
                duals.tolls[vector].0[lane] += moves(toll.into());
            }
        }
    }
}
