//! Splits the boxes into groups whose penalties add up to as much as it can find.
//!
//! One search of all the boxes has the highest penalty, but it multiplies the states of conflicts that
//! have nothing to do with each other. So the nearest groups are joined for as long as their searches
//! end, and that is repeated with other ideas of nearness. The states that are left go to the largest
//! group of the best split whose search did not end, and then to all the boxes.

use ahash::AHashMap;

use super::subproblem::{Penalty, Subproblems};
use crate::board::{Board, Square};

/// All the boxes are first tried together, for this share of the states.
const FIRST_SHARE: u64 = 64;
/// The share of the states that splitting may take, and that one of its searches may.
const SPLIT_SHARE: u64 = 2;
const SEARCH_SHARE: u64 = 16;
/// Two groups are as near as their nearest boxes, plus this share of their boxes' mean distance.
const SPREAD: f32 = 0.3;
const MOST_SPLITS: usize = 12;

/// The numbers of some boxes, ascending, and their penalty.
type Group = (Vec<usize>, i32);

/// The groups' penalties in total, or `None` if some group has no solution.
pub async fn best_sum(
    board: &Board,
    subproblems: &mut Subproblems<'_>,
    boxes: &[Square],
    states: u64,
    seed: u64,
) -> Option<Penalty> {
    let mut best = subproblems.solve(boxes, states / FIRST_SHARE + 1, 0).await?;
    let is_last = |sum: Penalty, subproblems: &Subproblems| {
        sum.is_final || subproblems.is_enough(sum.penalty)
    };
    if is_last(best, subproblems) {
        return Some(best);
    }
    let walks = |&from: &Square| {
        let distances = board.distances(&[from], |_| false);
        boxes.iter().map(|&to| f32::from(distances[to])).collect()
    };
    let mut splitter = Splitter {
        boxes,
        walks: boxes.iter().map(walks).collect(),
        known: AHashMap::new(),
        each: states / SEARCH_SHARE + 1,
        rng: fastrand::Rng::with_seed(seed),
    };
    let mut unfinished = None;
    for split in 0..MOST_SPLITS {
        if is_last(best, subproblems) || subproblems.states() >= states / SPLIT_SHARE {
            break;
        }
        let noise = if split == 0 && seed.is_multiple_of(2) { 0.0 } else { 1.0 };
        let split = splitter.split(subproblems, states, noise).await?;
        if split.sum.is_final || split.sum.penalty > best.penalty {
            (best, unfinished) = (split.sum, split.unfinished);
        }
    }
    // Each of these searches comes with the penalty of the boxes outside it.
    let deeper = unfinished.map(|(group, own)| (splitter.squares(&group), best.penalty - own));
    for (group, rest) in deeper.into_iter().chain([(boxes.to_vec(), 0)]) {
        let left = states.saturating_sub(subproblems.states());
        if is_last(best, subproblems) || left <= splitter.each {
            break;
        }
        let found = subproblems.solve(&group, left, rest).await?;
        let is_final = found.is_final && group.len() == boxes.len();
        if is_final || rest + found.penalty > best.penalty {
            best = Penalty { penalty: rest + found.penalty, is_final };
        }
    }
    Some(best)
}

struct Split {
    sum: Penalty,
    /// The largest of its groups whose search was cut short.
    unfinished: Option<Group>,
}

struct Splitter<'a> {
    boxes: &'a [Square],
    /// The length of the walk between each two boxes.
    walks: Vec<Vec<f32>>,
    /// The groups that have been searched, each as the numbers of its boxes.
    known: AHashMap<Vec<usize>, Penalty>,
    /// The states of one search.
    each: u64,
    rng: fastrand::Rng,
}

impl Splitter<'_> {
    /// Joins groups, from single boxes on, until no two can be joined or the states have run out.
    async fn split(
        &mut self,
        subproblems: &mut Subproblems<'_>,
        states: u64,
        noise: f32,
    ) -> Option<Split> {
        let mut walks = self.walks.clone();
        walks.iter_mut().flatten().for_each(|walk| *walk *= 1.0 + noise * self.rng.f32());
        let spread = SPREAD * (1.0 + noise * (2.0 * self.rng.f32() - 0.9));
        let distance = |a: &[usize], b: &[usize]| {
            let walks = &walks;
            let all = || a.iter().flat_map(|&from| b.iter().map(move |&to| walks[from][to]));
            all().fold(f32::MAX, f32::min)
                + spread * all().sum::<f32>() / (a.len() * b.len()) as f32
        };
        // The groups that may still grow. The sum also counts those that may not.
        let mut groups: Vec<Group> = (0..self.boxes.len()).map(|at| (vec![at], 0)).collect();
        let (mut sum, mut is_final, mut cut_short) = (0, true, Vec::new());
        while groups.len() > 1 && subproblems.states() < states && !subproblems.is_enough(sum) {
            let pairs = (1..groups.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
            let distances = pairs.map(|(a, b)| (distance(&groups[a].0, &groups[b].0), a, b));
            let (_, a, b) = distances.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are two");
            let mut pair = [groups.swap_remove(a), groups.swap_remove(b)];
            let mut joined = [&pair[0].0[..], &pair[1].0].concat();
            joined.sort_unstable();
            let rest = sum - pair[0].1 - pair[1].1;
            let found = self.solve(subproblems, &joined, rest).await?;
            is_final &= found.is_final;
            if found.is_final || rest + found.penalty > sum {
                sum = rest + found.penalty;
                let list = if found.is_final { &mut groups } else { &mut cut_short };
                list.push((joined, found.penalty));
            } else {
                pair.sort_by_key(|group| group.0.len());
                let [smaller, _] = pair;
                groups.push(smaller);
            }
        }
        let sum = Penalty { penalty: sum, is_final: is_final && groups.len() == 1 };
        Some(Split { sum, unfinished: cut_short.into_iter().max_by_key(|group| group.0.len()) })
    }

    /// `rest` is the penalty of the other groups.
    async fn solve(
        &mut self,
        subproblems: &mut Subproblems<'_>,
        group: &[usize],
        rest: i32,
    ) -> Option<Penalty> {
        if let Some(&known) = self.known.get(group) {
            return Some(known);
        }
        let found = subproblems.solve(&self.squares(group), self.each, rest).await?;
        self.known.insert(group.to_vec(), found);
        Some(found)
    }

    fn squares(&self, group: &[usize]) -> Vec<Square> {
        group.iter().map(|&at| self.boxes[at]).collect()
    }
}
