//! A vicinity of a route: within one window of it, some boxes are set free and the rest keep
//! their pushes, in their order.

use crate::board::{Board, Push, Reach, Square};

/// How wide a vicinity is.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Shape {
    /// How many boxes are free.
    pub boxes: usize,
    /// How far they may stray from the squares that they pass now. `u16::MAX` is no limit.
    pub radius: u16,
}

pub struct Vicinity {
    /// Where the player begins, and must walk to at the end if the route goes on.
    pub player: Square,
    pub exit: Option<Square>,
    /// Where the free boxes begin, ascending, and where they end.
    pub free: Vec<Square>,
    pub ends: Vec<Square>,
    /// Every square that a free box passes.
    pub tracks: Vec<Square>,
    /// Where the other boxes begin, those of them that never move, and their pushes.
    pub others: Vec<Square>,
    pub still: Vec<Square>,
    pub script: Vec<Push>,
    /// Goals that the free boxes may end on instead.
    pub spare: Vec<Square>,
}

impl Vicinity {
    /// Frees `count` boxes that have to do with one another, chosen by `seed`.
    pub fn new(
        board: &Board,
        route: &[Reach],
        window: std::ops::Range<usize>,
        count: usize,
        seed: u64,
    ) -> Self {
        const NONE: u16 = u16::MAX;
        let mut places = board.boxes().to_vec();
        let mut box_on = vec![NONE; board.live()];
        (0..).zip(&places).for_each(|(number, &square)| box_on[square] = number);
        let mut play = |places: &mut [Square], step: &Reach| {
            let number = std::mem::replace(&mut box_on[step.push.from], NONE);
            box_on[board.target(step.push)] = number;
            places[number as usize] = board.target(step.push);
            number as usize
        };
        route[..window.start].iter().for_each(|step| _ = play(&mut places, step));
        let (starts, steps) = (places.clone(), &route[window.clone()]);
        let movers: Vec<_> = steps.iter().map(|step| play(&mut places, step)).collect();
        let is_free = choose(board, &starts, steps, &movers, count, seed);

        let pick = |from: &[Square], wanted: &dyn Fn(usize) -> bool| {
            let mut picked: Vec<_> =
                (0..from.len()).filter(|&at| wanted(at)).map(|at| from[at]).collect();
            picked.sort_unstable();
            picked
        };
        let mut moves = vec![false; starts.len()];
        movers.iter().for_each(|&number| moves[number] = true);
        let pushes = |free: bool| {
            let is_free = &is_free;
            steps
                .iter()
                .zip(&movers)
                .filter(move |(_, at)| is_free[**at] == free)
                .map(|(step, _)| step.push)
        };
        let ends = pick(&places, &|at| is_free[at]);
        let exit = route.get(window.end).map(|step| board.stand(step.push));
        let is_spare = |goal: &Square| exit.is_none() && box_on[*goal] == NONE;
        Self {
            player: window
                .start
                .checked_sub(1)
                .map_or(board.player(), |last| route[last].push.from),
            exit,
            free: pick(&starts, &|at| is_free[at]),
            tracks: pushes(true).map(|push| push.from).chain(ends.iter().copied()).collect(),
            ends,
            others: pick(&starts, &|at| !is_free[at]),
            still: pick(&starts, &|at| !is_free[at] && !moves[at]),
            script: pushes(false).collect(),
            spare: board.goals().iter().copied().filter(is_spare).collect(),
        }
    }
}

/// Picks a random push, and then the boxes that come nearest to it in space, or in time, or by
/// chance. A box that stands still is nearer the more it is in the way.
fn choose(
    board: &Board,
    starts: &[Square],
    steps: &[Reach],
    movers: &[usize],
    count: usize,
    seed: u64,
) -> Vec<bool> {
    let mut rng = fastrand::Rng::with_seed(seed);
    // Each run of pushes of one box is as likely as any other.
    let runs: Vec<_> =
        (0..steps.len()).filter(|&at| at == 0 || movers[at] != movers[at - 1]).collect();
    let run = rng.usize(..runs.len());
    let centre = rng.usize(runs[run]..runs.get(run + 1).copied().unwrap_or(steps.len()));
    let (x, y) = board.position(steps[centre].push.from);
    let apart = |square: Square| {
        board.position(square).0.abs_diff(x) + board.position(square).1.abs_diff(y)
    };
    let (space, time) = [(4, 0), (0, 4), (3, 1), (0, 0)][rng.usize(..4)];
    let idle = if space > 0 && rng.bool() { 4 } else { 1 << 20 };
    let mut gaps: Vec<_> = starts.iter().map(|&square| idle + 4 * apart(square)).collect();
    let mut now = 0;
    for (at, step) in steps.iter().enumerate() {
        now += usize::from(runs.get(now + 1) == Some(&at));
        let gap = space * apart(step.push.from) + time * now.abs_diff(run);
        gaps[movers[at]] = gaps[movers[at]].min(gap);
    }
    gaps.iter_mut().for_each(|gap| *gap += 1 + rng.usize(..16));
    gaps[movers[centre]] = 0;
    let mut order: Vec<_> = (0..starts.len()).collect();
    order.sort_by_key(|&number| gaps[number]);
    let mut is_free = vec![false; starts.len()];
    order.into_iter().take(count).for_each(|number| is_free[number] = true);
    is_free
}
