//! Measuring a state, and ranking its macro moves by the features that they lead to.

use serde::{Deserialize, Serialize};

use super::features::{
    AREAS, ASTRAY, BLOCKS, CIRCUITS, DISTANCE, EXPOSED, Features, STRANDED, TO_GO,
};
use super::plan::Plan;
use super::style::Style;
use super::workspace::Workspace;
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::Square;
use crate::board::macro_move::{MacroMove, Stop};

/// Once a state has cost about this many macro moves, its other boxes get single steps only.
pub const PLENTY: usize = 6000;

/// What a search is after.
#[derive(Serialize, Deserialize)]
pub enum Aim {
    /// The targets, in the order of a plan.
    Follow(Plan),
    /// The targets, in any order.
    Fill,
    /// An empty board, to make a plan. A box vanishes if it can reach as many targets as its
    /// square's quota.
    Clear { quotas: Vec<u16> },
}

/// A macro move, the score of the state after it, and a bit for each feature that it improves.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Offer {
    pub score: u32,
    pub macro_move: MacroMove,
    pub improves: u8,
    /// Its pushes or pulls. They count only under a ceiling.
    pub steps: u8,
}

#[derive(Serialize, Deserialize)]
pub struct Guide {
    pub direction: SearchDirection,
    pub style: Style,
    aim: Aim,
    is_target: Vec<bool>,
    /// The targets that count toward a quota: those where no box begins.
    is_sink: Vec<bool>,
    /// The squares that count toward [`ASTRAY`].
    is_astray: Vec<bool>,
    /// For each two live squares, how many boxes on them block the other. Empty if too large.
    blocks: Vec<u8>,
    /// For each live square, its blocks with all boxes of the current state.
    load: Vec<u8>,
    distances: Vec<u16>,
    /// For each count of stages done, the current state's sum of standings, once it is needed.
    sums: Vec<Option<[i32; 3]>>,
    movers: Vec<Square>,
    #[serde(skip)]
    pub offers: Vec<Offer>,
}

impl Guide {
    /// No table gets more than `cap` entries.
    pub fn new(
        workspace: &mut Workspace,
        direction: SearchDirection,
        aim: Aim,
        style: Style,
        cap: usize,
    ) -> Self {
        let live = workspace.geometry.board.live();
        let (origins, targets) = workspace.geometry.ends(direction);
        let mut is_target = vec![false; live];
        targets.iter().for_each(|&square| is_target[square] = true);
        let mut is_sink = is_target.clone();
        origins.iter().for_each(|&square| is_sink[square] = false);
        workspace.generator.barriers.load(&[]);
        let mut distances = workspace.generator.distances(direction.opposite(), targets);
        let wanted = style.weights[BLOCKS] > 0 && live * live <= cap;
        let blocks = if wanted {
            blocks(workspace, direction, &distances, style.detour)
        } else {
            Vec::new()
        };
        let mut is_astray: Vec<_> = is_target.iter().map(|is_target| !is_target).collect();
        if matches!(aim, Aim::Clear { .. }) {
            workspace.generator.barriers.load(&[]);
            distances = workspace.generator.distances(direction, origins);
            is_astray = distances.iter().map(|&away| away == 0).collect();
            distances.iter_mut().for_each(|away| *away = 40_u16.saturating_sub(*away));
        }
        let (load, sums, movers, offers) = (vec![0; live], Vec::new(), Vec::new(), Vec::new());
        Self {
            direction,
            style,
            aim,
            is_target,
            is_sink,
            is_astray,
            blocks,
            load,
            distances,
            sums,
            movers,
            offers,
        }
    }

    pub fn is_clearing(&self) -> bool {
        matches!(self.aim, Aim::Clear { .. })
    }

    /// Whether the layout is where this search ends.
    pub fn is_done(&self, workspace: &Workspace) -> bool {
        let layout = &workspace.layout;
        layout.boxes().iter().all(|&square| self.is_target[square])
            && (self.direction == Forward
                || self.is_clearing()
                || layout.reached(layout.board.player()))
    }

    /// Lists the macro moves of the layout, which `spent` steps have led to, in `offers`, and
    /// returns its features. The workspace's corrals must be the layout's.
    pub fn survey(&mut self, workspace: &mut Workspace, spent: u32) -> Features {
        let mut now = self.measure(workspace);
        if let Some(ceiling) = workspace.ceiling.as_mut().filter(|_| !self.is_clearing()) {
            now[DISTANCE] = ceiling.enter(self.direction, &workspace.layout, spent);
        }
        let fill = workspace.geometry.is_exact() && !self.is_clearing();
        let layout = &workspace.layout;
        let boxes = match self.direction {
            Forward => workspace.corrals.urgent(layout, fill),
            Backward => layout.boxes(),
        };
        let mut movers = std::mem::take(&mut self.movers);
        movers.clear();
        movers.extend(
            boxes.iter().filter(|&&square| layout.steps(self.direction, square).next().is_some()),
        );
        if movers.len() * layout.board.live() > PLENTY {
            movers.sort_by_key(|&at| (self.is_target[at], self.distances[at]));
        }
        self.offers.clear();
        for (count, &from) in movers.iter().enumerate() {
            if self.offers.len() + count * workspace.layout.boxes().len() / 2 < PLENTY {
                self.offer_moves(workspace, from, &now);
            } else {
                let unranked =
                    |macro_move| Offer { score: u32::MAX, macro_move, improves: 0, steps: 1 };
                self.offers.extend(workspace.layout.steps(self.direction, from).map(unranked));
            }
        }
        workspace.effort += (20 * self.offers.len() + 20 * workspace.layout.boxes().len()) as u64;
        self.movers = movers;
        now
    }

    fn measure(&mut self, workspace: &mut Workspace) -> Features {
        let (boxes, live) = (workspace.layout.boxes(), self.load.len());
        let mut now = [0; 8];
        now[AREAS] = workspace.corrals.count() as i32;
        now[ASTRAY] = boxes.iter().filter(|&&at| self.is_astray[at]).count() as i32;
        if !self.blocks.is_empty() {
            self.load.fill(0);
            for &square in boxes {
                let row = &self.blocks[square.index() * live..][..live];
                self.load
                    .iter_mut()
                    .zip(row)
                    .for_each(|(sum, &one)| *sum = sum.saturating_add(one));
            }
            now[BLOCKS] = boxes.iter().map(|&at| i32::from(self.load[at])).sum::<i32>() / 2;
        }
        match &mut self.aim {
            Aim::Follow(plan) => {
                let done = plan.progress(&workspace.layout, None);
                self.sums.clear();
                self.sums.resize(plan.len() + 1, None);
                now[TO_GO] = (plan.len() - done) as i32;
                [now[STRANDED], now[EXPOSED], now[DISTANCE]] = sum(plan, done, boxes);
            }
            Aim::Fill => {
                let targets = workspace.geometry.ends(self.direction).1.iter().copied();
                let empty: Vec<_> = targets.filter(|&at| !workspace.layout.has_box(at)).collect();
                workspace.generator.barriers.load(&[]);
                self.distances = workspace.generator.distances(self.direction.opposite(), &empty);
                for (distance, &is_target) in self.distances.iter_mut().zip(&self.is_target) {
                    *distance = if is_target { 0 } else { (*distance).min(200) };
                }
                now[TO_GO] = now[ASTRAY];
            }
            Aim::Clear { .. } => now[TO_GO] = boxes.len() as i32,
        }
        if !matches!(self.aim, Aim::Follow(_)) {
            now[DISTANCE] = boxes.iter().map(|&at| i32::from(self.distances[at])).sum();
        }
        now[CIRCUITS] = workspace.generator.barriers.load(boxes) as i32;
        now
    }

    /// Offers every macro move of the box on `from`.
    fn offer_moves(&mut self, workspace: &mut Workspace, from: Square, now: &Features) {
        let layout = &workspace.layout;
        let sides = layout.sides(from);
        workspace.generator.barriers.lift(from);
        let stops =
            workspace.generator.spread_within(self.direction, &[from], sides, self.style.reach);
        let mut lifted = *now;
        lifted[AREAS] -= i32::from(stops[0].areas) - 1;
        lifted[CIRCUITS] -= i32::from(stops[0].circuits);
        lifted[ASTRAY] -= i32::from(self.is_astray[from]);
        lifted[BLOCKS] -= i32::from(self.load[from]);
        lifted[DISTANCE] -= i32::from(self.distances[from]);
        let macro_move =
            |stop: &Stop| MacroMove { from, to: stop.square, side: stop.side, vanishes: false };
        let mut done = 0;
        match &mut self.aim {
            Aim::Follow(plan) => {
                done = plan.progress(layout, Some(from));
                workspace.effort += 2 * plan.len() as u64;
            }
            Aim::Fill => {}
            Aim::Clear { quotas } => {
                let mut sinks = stops.iter().filter(|stop| self.is_sink[stop.square]);
                if let Some(stop) = sinks.nth(quotas[from].into()) {
                    lifted[TO_GO] -= 1;
                    lifted[DISTANCE] = now[DISTANCE] + i32::from(stop.steps) - 40;
                    return self.offer(
                        MacroMove { vanishes: true, ..macro_move(stop) },
                        0,
                        now,
                        &lifted,
                    );
                }
            }
        }
        let row = from.index() * self.load.len();
        let ceiling = workspace.ceiling.as_mut().filter(|_| !self.is_clearing()).map(|ceiling| {
            ceiling.follow(self.direction, layout.board, stops);
            &*ceiling
        });
        for (at, stop) in stops.iter().enumerate().skip(1) {
            if ceiling
                .is_some_and(|ceiling| ceiling.least[at] >= ceiling.pushes || stop.steps > 255)
            {
                continue;
            }
            let (to, mut next) = (stop.square.index(), lifted);
            next[AREAS] += i32::from(stop.areas) - 1;
            next[CIRCUITS] += i32::from(stop.circuits);
            next[ASTRAY] += i32::from(self.is_astray[to]);
            next[BLOCKS] +=
                i32::from(self.load[to]) - self.blocks.get(row + to).map_or(0, |&own| own.into());
            next[DISTANCE] += i32::from(self.distances[to]);
            match &self.aim {
                Aim::Follow(plan) => {
                    let done = done.max(plan.gain(stop.square));
                    let all =
                        *self.sums[done].get_or_insert_with(|| sum(plan, done, layout.boxes()));
                    let [old, new] = [from, stop.square].map(|square| sum(plan, done, &[square]));
                    [next[STRANDED], next[EXPOSED], next[DISTANCE]] =
                        [0, 1, 2].map(|at| all[at] - old[at] + new[at]);
                    next[TO_GO] = (plan.len() - done) as i32;
                }
                Aim::Fill => next[TO_GO] = next[ASTRAY],
                Aim::Clear { .. } => {}
            }
            next[DISTANCE] = ceiling.map_or(next[DISTANCE], |ceiling| ceiling.least[at]);
            self.offer(macro_move(stop), stop.steps as u8, now, &next);
        }
    }

    #[inline(always)]
    fn offer(&mut self, macro_move: MacroMove, steps: u8, now: &Features, next: &Features) {
        let mut improves = (0..8).fold(0, |bits, at| bits | u8::from(next[at] < now[at]) << at);
        if next[TO_GO] > now[TO_GO] || next[STRANDED] > now[STRANDED] {
            improves = 0;
        } else if next[AREAS] > now[AREAS] {
            improves &= 1 << TO_GO;
        }
        let score = self.style.score(next, macro_move);
        self.offers.push(Offer {
            score,
            macro_move,
            improves: improves & self.style.advisors,
            steps,
        });
    }
}

#[inline(always)]
fn sum(plan: &Plan, done: usize, boxes: &[Square]) -> [i32; 3] {
    boxes.iter().map(|&square| plan.standing(done, square)).fold([0; 3], |sum, one| {
        let one = [one.stranded, one.exposed, one.distance];
        [0, 1, 2].map(|at| sum[at] + i32::from(one[at]))
    })
}

/// One box blocks another if it lengthens the other's way to the targets by more than `detour`.
fn blocks(
    workspace: &mut Workspace,
    direction: SearchDirection,
    alone: &[u16],
    detour: u16,
) -> Vec<u8> {
    let (live, targets) = (alone.len(), workspace.geometry.ends(direction).1);
    let mut blocks = vec![0; live * live];
    for wall in (0..live).filter(|&square| alone[square] > 0) {
        workspace.generator.barriers.load(&[Square::new(wall)]);
        let distances = workspace.generator.distances(direction.opposite(), targets);

        for other in
            (0..live).filter(|&at| at != wall && distances[at] > alone[at].saturating_add(detour))
        {
            blocks[wall * live + other] += 1;
            blocks[other * live + wall] += 1;
        }
    }
    blocks
}

/// For each square, how many sinks but one a box from there must reach to vanish: `percent` of
/// those that it reaches on an empty board.
pub fn quotas(workspace: &mut Workspace, direction: SearchDirection, percent: u32) -> Vec<u16> {
    let (origins, targets) = workspace.geometry.ends(direction);
    let mut counts = vec![0; workspace.geometry.board.live()];
    workspace.generator.barriers.load(&[]);
    for &sink in targets.iter().filter(|at| origins.binary_search(at).is_err()) {
        let distances = workspace.generator.distances(direction.opposite(), &[sink]);
        counts
            .iter_mut()
            .zip(distances)
            .for_each(|(count, far)| *count += u32::from(far != u16::MAX));
    }
    counts.into_iter().map(|count| (count.saturating_sub(1) * percent / 100) as u16).collect()
}
