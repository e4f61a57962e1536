//! A first-order method for the linear program of [`super::program`].
//!
//! It is the primal-dual hybrid gradient with reflection, Halpern's anchor and restarts (Lu and
//! Yang, 2024). Nothing rests on its accuracy. It uses only exactly rounded operations in a fixed
//! order, so every CPU and any number of threads get the same answer.
//!
//! Each thread has a *strip* of the rows, and a copy of every arc that ends there. The strips may
//! be divided among the members of a team, which then exchange the rows on their borders in each iteration.

use std::collections::BTreeSet;
use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch, f32x16, mask32x16, prelude::*, u32x16};
use zerocopy::IntoBytes;

use super::blend::{Blend, IDLE_PERIOD};
use super::program::{Arc, Duals, LANES, Program, Vector};
use crate::build_limits::Team;
use crate::{cpu, parallel};

/// The fewest rows of a strip. Narrower ones would spend their time on the arcs that they share.
pub const STRIP_ROWS: usize = 12;
const LOWEST: f32 = -1e30;
/// Roughly how much larger than a flow a height or a charge is, and a toll. That balances the step sizes.
const TERM_SCALE: f32 = 16.0;
const TOLL_SCALE: f32 = 0.15 * TERM_SCALE;
/// The shares and the transfers divide what step the method can bear.
const SHARE_STEP: f32 = 0.4 / TOLL_SCALE;
const TRANSFER_STEP: f32 = 0.4 / SHARE_STEP;

/// The least and the most steps of Newton's method in a projection. It goes on while some region's shares miss
/// the flow by this part of it, as those of large regions do: with a poor projection the whole method diverges.
const NEWTON: (u32, u32) = (2, 8);
const MISFIT: f32 = 0.25;

/// For each arc by its number, the transfers of each block and place. Another member's arc has none.
pub type Transfers = Vec<Vec<Vector>>;

/// The player's flow along an arc.
#[derive(Clone, Copy, Default)]
struct Flow {
    arc: usize,
    now: f32,
    anchor: f32,
    /// The last step, taken twice. The duals respond to that.
    leading: f32,
    is_idle: bool,
}

/// Shares and their anchors, as the upper and the lower half of each number. Speed follows from the memory
/// that an iteration goes through, and 8 bits of precision are enough.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Shares([u32; LANES]);

const UPPER: u32 = 0xffff_0000;

impl Shares {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> [f32x16<S>; 2] {
        let both = u32x16::load_array_ref(simd, &self.0);
        [f32x16::from_bits(both & UPPER), f32x16::from_bits(both << 16)]
    }

    #[inline(always)]
    fn set<S: Simd>(&mut self, simd: S, shares: f32x16<S>) {
        let anchors = u32x16::load_array_ref(simd, &self.0) & !UPPER;
        ((shares.to_bits() + (1 << 15)) & UPPER | anchors).store_array(&mut self.0);
    }
}

struct Strip {
    rows: Range<usize>,
    flows: Vec<Flow>,
    /// For each arc a row, which divides its flow among each region's fillings.
    shares: Vec<Shares>,
    /// For each arc and block, what the last projection took off each share.
    cuts: Vec<Vector>,
    /// For each arc, block and place in a region, with their anchors.
    transfers: Vec<[Vector; 2]>,
}

pub struct Solver {
    pub duals: Duals,
    anchor: Duals,
    next_tolls: Vec<Vector>,
    strips: Vec<Strip>,
    /// For each member that takes part, its rows, and those of them that another needs.
    parts: Vec<(Range<usize>, Vec<usize>)>,
}

/// One iteration, as the threads see it.
struct Iteration<'a> {
    program: &'a Program,
    duals: &'a Duals,
    anchor: &'a Duals,
    blend: Blend,
    wakes: bool,
}

impl Solver {
    pub fn new(program: &Program, duals: Duals, flows: &[f32]) -> Self {
        let (anchor, next_tolls) = (duals.clone(), duals.tolls.clone());
        let mut solver = Self { duals, anchor, next_tolls, strips: Vec::new(), parts: Vec::new() };
        solver.divide(program, flows, 0, 1);
        solver
    }

    /// Begins afresh, but for the transfers, on the rows of one of so many members. A member past those has none.
    pub fn divide(&mut self, program: &Program, flows: &[f32], member: usize, members: usize) {
        let piece = |all: &Range<usize>, at: usize, count: usize| {
            all.start + all.len() * at / count..all.start + all.len() * (at + 1) / count
        };
        let part = |member: usize| {
            let rows = piece(&(0..program.rows()), member, members);
            let ends =
                program.arcs.iter().flat_map(|arc| [(arc.tail, arc.head), (arc.head, arc.tail)]);
            let crossing = ends.filter(|(own, other)| rows.contains(own) && !rows.contains(other));
            let border = BTreeSet::from_iter(crossing.map(|it| it.0));
            (rows, Vec::from_iter(border))
        };
        let transfers = self.own_transfers(program);
        (self.parts, self.strips) = ((0..members).map(part).collect(), Vec::new());
        let Some((own, _)) = self.parts.get(member) else { return };
        let strips =
            (own.len() / STRIP_ROWS).min(program.arcs.len() * program.width / members / 4000);
        let strips = strips.clamp(1, parallel::threads());
        let strip = |at: usize| {
            let rows = piece(own, at, strips);
            let touches = |arc: &Arc| rows.contains(&arc.tail) || rows.contains(&arc.head);
            let arcs = program.arcs.iter().enumerate().filter(|it| touches(it.1));
            let now = |arc: &Arc| flows.get(arc.number).copied().unwrap_or(0.0);
            let flows =
                Vec::from_iter(arcs.map(|(arc, it)| Flow { arc, now: now(it), ..Flow::default() }));
            let shares = vec![Shares::default(); flows.len() * program.width];
            let cuts = vec![Vector::default(); flows.len() * program.blocks.len()];
            let transfers = vec![Default::default(); flows.len() * program.places.len()];
            Strip { rows, flows, shares, cuts, transfers }
        };
        self.strips = (0..strips).map(strip).collect();
        self.set_transfers(program, &transfers);
    }

    /// The player's flow along each arc, by its number.
    pub fn flows(&self, program: &Program, team: &dyn Team) -> Option<Vec<f32>> {
        let mut flows = vec![0.0; program.arcs.len()];
        let all = self.strips.iter().flat_map(|strip| &strip.flows);
        all.for_each(|flow| flows[program.arcs[flow.arc].number] = flow.now.max(0.0));
        let all = team.gather(Some(flows))?.into_iter();
        all.reduce(|sum, own| sum.into_iter().zip(own).map(|(one, other)| one.max(other)).collect())
    }

    pub fn own_transfers(&self, program: &Program) -> Transfers {
        let (mut all, count) = (vec![Vec::new(); program.arcs.len()], program.places.len());
        for strip in &self.strips {
            for (at, flow) in strip.flows.iter().enumerate() {
                all[program.arcs[flow.arc].number] =
                    strip.transfers[at * count..][..count].iter().map(|it| it[0]).collect();
            }
        }
        all
    }

    pub fn set_transfers(&mut self, program: &Program, all: &Transfers) {
        for strip in &mut self.strips {
            for (at, flow) in strip.flows.iter().enumerate() {
                let own = &mut strip.transfers[at * program.places.len()..];
                own.iter_mut()
                    .zip(&all[program.arcs[flow.arc].number])
                    .for_each(|it| it.0[0] = *it.1);
            }
        }
    }

    /// Those of the whole team.
    pub fn transfers(&self, program: &Program, team: &dyn Team) -> Option<Transfers> {
        let known =
            |(one, other): (Vec<Vector>, Vec<Vector>)| if one.is_empty() { other } else { one };
        team.gather(Some(self.own_transfers(program)))?
            .into_iter()
            .reduce(|sum, own| sum.into_iter().zip(own).map(known).collect())
    }

    pub fn drop_flows(&mut self) {
        for strip in &mut self.strips {
            strip.flows.iter_mut().for_each(|flow| flow.now = 0.0);
            strip.shares.fill(Shares::default());
        }
    }

    /// Makes iteration `at` since the last restart. Returns how many arcs are busy, or `None` if a
    /// member has failed or is halted.
    pub fn iterate(
        &mut self,
        program: &Program,
        at: usize,
        is_last: bool,
        team: &dyn Team,
    ) -> Option<usize> {
        if at == 0 {
            self.restart();
        }
        let blend = Blend::at(at, is_last);
        let Self { duals, anchor, next_tolls, strips, .. } = self;
        let wakes = at.is_multiple_of(IDLE_PERIOD);
        let iteration = Iteration { program, duals, anchor, blend, wakes };
        let mut rest =
            &mut next_tolls[strips.first().map_or(0, |it| it.rows.start) * program.width..];
        let parts = strips.iter_mut().map(|strip| {
            let own = rest.split_off_mut(..strip.rows.len() * program.width);
            (strip, own.expect("the strips divide the rows"))
        });
        parallel::map(
            parts,
            |(strip, next)| dispatch!(Level::new(), simd => iteration.run(simd, strip, next)),
        );
        std::mem::swap(&mut duals.tolls, next_tolls);

        let (mut surplus, mut busy) = (program.supply.terms.clone(), 0);
        if team.member() > 0 {
            surplus.fill(0.0);
        }
        for strip in strips {
            let flows = strip.flows.iter().filter(|flow| !flow.is_idle);
            let arcs = flows.map(|flow| (flow.leading, &program.arcs[flow.arc]));
            for (leading, arc) in arcs.filter(|it| strip.rows.contains(&it.1.tail)) {
                arc.terms.iter().for_each(|&(term, sign)| surplus[term] -= sign * leading);
                busy += 1;
            }
        }
        if team.size() > 1 {
            (surplus, busy) = self.exchange(program.width, (surplus, busy), is_last, team)?;
        }
        for (term, dual) in self.duals.terms.iter_mut().enumerate() {
            let new =
                (*dual + TERM_SCALE * program.steps[term] * surplus[term]).max(program.least[term]);
            *dual = blend.of(new, *dual, self.anchor.terms[term]);
        }
        Some(busy)
    }

    /// Sends its border, or before a restart all its rows, and takes the others'. Adds up each member's
    /// surplus and busy arcs.
    fn exchange(
        &mut self,
        width: usize,
        own: (Vec<f32>, usize),
        is_whole: bool,
        team: &dyn Team,
    ) -> Option<(Vec<f32>, usize)> {
        let vectors = |member: usize| {
            let part = self.parts.get(member).cloned().unwrap_or_default();
            let rows = if is_whole { part.0.collect() } else { part.1 };
            rows.into_iter().flat_map(move |row| row * width..(row + 1) * width)
        };
        let mut bytes = postcard::to_stdvec(&own).ok()?;
        vectors(team.member())
            .for_each(|at| bytes.extend_from_slice(self.duals.tolls[at].0.as_bytes()));
        let mut sum = (vec![0.0; own.0.len()], 0);
        for (member, bytes) in team.share(Some(bytes))?.iter().enumerate() {
            let ((surplus, busy), rows) =
                postcard::take_from_bytes::<(Vec<f32>, usize)>(bytes).ok()?;
            sum.0.iter_mut().zip(surplus).for_each(|(sum, own)| *sum += own);
            sum.1 += busy;
            for (at, bytes) in vectors(member).zip(rows.chunks(size_of::<Vector>())) {
                self.duals.tolls[at].0.as_mut_bytes().copy_from_slice(bytes);
                self.next_tolls[at] = self.duals.tolls[at];
            }
        }
        Some(sum)
    }

    fn restart(&mut self) {
        self.anchor.terms.copy_from_slice(&self.duals.terms);
        self.anchor.tolls.copy_from_slice(&self.duals.tolls);
        for strip in &mut self.strips {
            strip
                .shares
                .iter_mut()
                .for_each(|it| it.0 = it.0.map(|both| both & UPPER | both >> 16));
            strip.transfers.iter_mut().for_each(|both| both[1] = both[0]);
            for flow in &mut strip.flows {
                (flow.anchor, flow.is_idle) = (flow.now, flow.now == 0.0);
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, vector: &Vector) -> f32x16<S> {
    f32x16::load_array_ref(simd, &vector.0)
}

impl Iteration<'_> {
    /// How far the next tolls of a row move for each unit of flow that is left over there.
    #[inline(always)]
    fn response(&self, row: usize) -> f32 {
        self.blend.new * TOLL_SCALE * self.program.steps[row]
    }

    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, strip: &mut Strip, next: &mut [Vector]) {
        let (Self { program, blend, .. }, width) = (self, self.program.width);
        for (at, row) in strip.rows.clone().enumerate() {
            let [now, anchors, supply] = [self.duals, self.anchor, &program.supply]
                .map(|it| &it.tolls[row * width..][..width]);
            let (response, next) = (self.response(row), &mut next[at * width..][..width]);
            for at in 0..width {
                (load(simd, &now[at]) * (blend.new + blend.old)
                    + load(simd, &anchors[at]) * blend.anchor
                    + load(simd, &supply[at]) * response)
                    .store_array(&mut next[at].0);
            }
        }
        let (blocks, places, height) =
            (program.blocks.len(), program.places.len(), 1 << program.size);
        let mut scratch = Scratch {
            wanted: vec![Vector::default(); width],
            changed: Vec::new(),
            sums: vec![Default::default(); blocks],
            boxed: vec![Vector::default(); places],
            means: vec![0.0; program.portions.len()],
        };
        let is_due = |it: &(usize, &mut Flow)| self.wakes || !it.1.is_idle;
        let mut due = strip.flows.iter_mut().enumerate().filter(is_due).peekable();
        while let Some((at, flow)) = due.next() {
            let (shares, later) = strip.shares[at * width..].split_at_mut(width);
            let coming =
                due.peek().map_or(&[][..], |next| &later[(next.0 - at - 1) * width..][..width]);
            let arc = &program.arcs[flow.arc];
            let (cuts, transfers) = (
                &mut strip.cuts[at * blocks..][..blocks],
                &mut strip.transfers[at * places..][..places],
            );
            let tops = self.descend(simd, arc, shares, transfers, &mut scratch);
            let new = self.project(simd, arc, flow.now, tops, cuts, &mut scratch);
            flow.is_idle &= new == 0.0;
            if flow.is_idle {
                continue;
            }
            flow.leading = new + new - flow.now;
            flow.now = blend.of(new, flow.now, flow.anchor);

            // Memory is what it waits for, so the next arc's shares are fetched meanwhile.
            let (zero, mut coming) = (f32x16::splat(simd, 0.0), coming.iter());
            for ((wanted, shares), cut) in
                scratch.wanted.chunks_mut(height).zip(shares.chunks_mut(height)).zip(cuts)
            {
                let cut = if new == 0.0 { zero - LOWEST } else { load(simd, cut) };
                for (wanted, share) in wanted.iter_mut().zip(shares) {
                    let (new, [old, anchor]) =
                        ((load(simd, wanted) - cut).max(zero), share.load(simd));
                    share.set(simd, new * blend.new + old * blend.old + anchor * blend.anchor);
                    (new + new - old).store_array(&mut wanted.0);
                    coming.next().into_iter().for_each(cpu::prefetch);
                }
            }
            let leading = &scratch.wanted[..];
            if strip.rows.contains(&arc.tail) {
                let (next, response) =
                    (&mut next[(arc.tail - strip.rows.start) * width..], self.response(arc.tail));
                for (next, leading) in next.iter_mut().zip(leading) {
                    (load(simd, next) - load(simd, leading) * response).store_array(&mut next.0);
                }
            }
            if strip.rows.contains(&arc.head) {
                let (next, response) =
                    (&mut next[(arc.head - strip.rows.start) * width..], self.response(arc.head));
                for ((next, leading), changed) in
                    next.chunks_mut(height).zip(leading.chunks(height)).zip(&arc.changed)
                {
                    let gate = lanes(simd, changed.lanes, 0.0, response);
                    for (next, leading) in next.iter_mut().zip(leading) {
                        (load(simd, next) + load(simd, leading) * gate).store_array(&mut next.0);
                    }
                    for &[lane, before, after] in &changed.steps {
                        let lane = usize::from(lane) % LANES;
                        next[usize::from(after)].0[lane] +=
                            leading[usize::from(before)].0[lane] * response;
                    }
                }
            }
            if arc.head < program.rows() {
                self.agree(simd, transfers, &mut scratch);
            }
        }
    }

    /// Moves an arc's shares down their reduced costs, into `wanted`. Returns the sum of each region's highest.
    #[inline(always)]
    fn descend<S: Simd>(
        &self,
        simd: S,
        arc: &Arc,
        shares: &[Shares],
        transfers: &[[Vector; 2]],
        scratch: &mut Scratch,
    ) -> f32 {
        let Program { size, width, blocks, .. } = self.program;
        let (mut tops, lowest) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, LOWEST));
        for (block, wanted) in scratch.wanted.chunks_exact_mut(1 << size).enumerate() {
            // First what each filling's boxes bring in transfers.
            wanted[0] = Vector::default();
            for (place, [transfer, _]) in transfers[block * size..][..*size].iter().enumerate() {
                let (without, with) = wanted.split_at_mut(1 << place);
                for (with, without) in with.iter_mut().zip(without) {
                    (load(simd, without) + load(simd, transfer)).store_array(&mut with.0);
                }
            }
            let (changed, [top, ..], height) =
                (&arc.changed[block], &mut scratch.sums[block], wanted.len());
            let [here, there] = [arc.tail, arc.head]
                .map(|row| &self.duals.tolls[row * width + block * height..][..height]);
            let (shares, gate) = (
                &shares[block * height..][..height],
                lanes(simd, changed.lanes, f32::NAN, SHARE_STEP),
            );
            scratch.changed.clear();
            scratch.changed.extend(changed.steps.iter().map(|&[lane, before, after]| {
                let [lane, before, after] =
                    [usize::from(lane) % LANES, before.into(), after.into()];
                let fall = here[before].0[lane] - there[after].0[lane] + wanted[before].0[lane];
                f32::from_bits(shares[before].0[lane] & UPPER) + fall * SHARE_STEP
            }));
            let mut highest = lanes(simd, blocks[block], LOWEST, 0.0);
            for at in 0..height {
                let fall = load(simd, &here[at]) - load(simd, &there[at]) + load(simd, &wanted[at]);
                let share = shares[at].load(simd)[0] + fall * gate;
                let share = share.simd_gt(lowest).select(share, lowest);
                highest = highest.max(share);
                share.store_array(&mut wanted[at].0);
            }
            highest.store_array(&mut top.0);
            for (&[lane, before, _], &share) in changed.steps.iter().zip(&scratch.changed) {
                let lane = usize::from(lane) % LANES;
                wanted[usize::from(before)].0[lane] = share;
                top.0[lane] = if share > top.0[lane] { share } else { top.0[lane] };
            }
            tops += load(simd, top);
        }
        tops.reduce_sum()
    }

    /// Moves an arc's flow down its reduced cost. Returns the nearest flow, and finds the cuts, by which each
    /// region's shares add up to it.
    #[inline(always)]
    fn project<S: Simd>(
        &self,
        simd: S,
        arc: &Arc,
        flow: f32,
        tops: f32,
        cuts: &mut [Vector],
        scratch: &mut Scratch,
    ) -> f32 {
        let (Program { blocks, size, .. }, Scratch { wanted, sums, .. }) = (self.program, scratch);
        let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        let step = 1.0 / (TERM_SCALE * arc.terms.len() as f32);
        let fall: f32 = arc.terms.iter().map(|&(term, sign)| sign * self.duals.terms[term]).sum();
        let (free, pull) = (flow + step * (fall - arc.cost), step / SHARE_STEP);
        if free + pull * tops <= 0.0 || tops < LOWEST / 2.0 {
            return 0.0;
        }
        let mut new = flow.max(0.0);
        for round in 1..=NEWTON.1 {
            let (mut means, mut slopes) = (zero, zero);
            for (block, [top, mean, slope]) in sums.iter_mut().enumerate() {
                let cut = load(simd, &cuts[block]).max(load(simd, top) - new).min(load(simd, top));
                cut.store_array(&mut cuts[block].0);
                let (mut sum, mut count) = (zero, lanes(simd, blocks[block], 0.0, f32::INFINITY));
                for share in &wanted[block << size..][..1 << size] {
                    let is_above = load(simd, share).simd_ge(cut);
                    (sum, count) = (
                        is_above.select(sum + load(simd, share), sum),
                        is_above.select(count + one, count),
                    );
                }
                (one / count).store_array(&mut slope.0);
                (sum * load(simd, slope)).store_array(&mut mean.0);
                (means, slopes) = (means + load(simd, mean), slopes + load(simd, slope));
            }
            new =
                ((free + pull * means.reduce_sum()) / (1.0 + pull * slopes.reduce_sum())).max(0.0);
            let mut excess = zero;
            for (cut, [_, mean, slope]) in cuts.iter_mut().zip(&*sums) {
                let next = load(simd, mean) - load(simd, slope) * new;
                let allowed = load(simd, slope) * (MISFIT * new);
                excess = excess.max((next - load(simd, cut)).abs() - allowed);
                next.store_array(&mut cut.0);
            }
            if round >= NEWTON.0 && (new == 0.0 || !excess.simd_gt(1e-6).any_true()) {
                break;
            }
        }
        new
    }

    /// Lowers a transfer where its region finds a box more often than the others that hold the square. It uses
    /// up the leading shares, which are in `wanted`.
    #[inline(always)]
    fn agree<S: Simd>(&self, simd: S, transfers: &mut [[Vector; 2]], scratch: &mut Scratch) {
        let (Program { size, places, portions, .. }, Scratch { wanted, boxed, means, .. }) =
            (self.program, scratch);
        for (block, leading) in wanted.chunks_exact_mut(1 << size).enumerate() {
            for place in (0..*size).rev() {
                let ((without, with), mut sum) =
                    (leading.split_at_mut(1 << place), f32x16::splat(simd, 0.0));
                for (without, with) in without.iter_mut().zip(with) {
                    sum += load(simd, with);
                    (load(simd, without) + load(simd, with)).store_array(&mut without.0);
                }
                sum.store_array(&mut boxed[block * size + place].0);
            }
        }
        means.fill(0.0);
        for (boxed, squares) in boxed.iter().zip(places) {
            (0..LANES).for_each(|lane| means[usize::from(squares[lane])] += boxed.0[lane]);
        }
        means.iter_mut().zip(portions).for_each(|(mean, portion)| *mean *= portion);
        let (step, blend) = (TRANSFER_STEP / (1 << size) as f32, self.blend);
        for (([transfer, anchor], boxed), squares) in transfers.iter_mut().zip(&*boxed).zip(places)
        {
            let mean = f32x16::from_fn(simd, |lane| means[usize::from(squares[lane])]);
            (load(simd, transfer) * (blend.new + blend.old)
                + (mean - load(simd, boxed)) * (step * blend.new)
                + load(simd, anchor) * blend.anchor)
                .store_array(&mut transfer.0);
        }
    }
}

/// One number in the lanes of these bits, and another in the rest.
#[inline(always)]
fn lanes<S: Simd>(simd: S, bits: u16, set: f32, unset: f32) -> f32x16<S> {
    mask32x16::from_bitmask(simd, bits.into())
        .select(f32x16::splat(simd, set), f32x16::splat(simd, unset))
}

/// What a thread holds while it works on one arc.
struct Scratch {
    /// A row, and apart the shares of the lanes that change.
    wanted: Vec<Vector>,
    changed: Vec<f32>,
    /// For each block: the highest share, and the mean of those above the cut and one over their number.
    sums: Vec<[Vector; 3]>,
    /// The flow that finds a box on each place, and its mean for each square.
    boxed: Vec<Vector>,
    means: Vec<f32>,
}
