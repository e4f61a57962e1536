//! A short forward A* in memory, deepest first among equals.
//!
//! Where the bound is exact, the buckets would fill with ties, and this walks straight to the end.
//! A successor waits under its parent's estimate, and is evaluated only when its turn comes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ahash::AHashMap;

use super::probe_log::ProbeLog;
use crate::board::SearchDirection::Forward;
use crate::board::{Metric, Push, Square, Terrain, zobrist};
use crate::bound::{Bounds, Evaluator};
use crate::control::{Control, Halt};

pub struct Probed {
    /// The cheapest route, if it was found.
    pub route: Option<Vec<Push>>,
    /// No route costs less. `None` if no other route within the ceiling is left to find.
    pub at_least: Option<u32>,
    pub expanded: u64,
    /// Why it was cut short. `at_least` holds even then.
    pub halted: Option<Halt>,
}

/// A waiting step. The greatest is taken first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Open {
    estimate: Reverse<u32>,
    depth: u32,
    parent: u32,
    walk: Reverse<u16>,
    from: Square,
    way: u8,
}

struct Node {
    parent: u32,
    push: Push,
    cost: u32,
    /// The Zobrist hash of its boxes.
    hash: u64,
    /// The square that stands for the player's place.
    player: Square,
}

/// Evaluates enough states to follow an exact bound to its end, and `extra` more. It goes on from
/// what `log` holds, and adds to it.
pub fn probe(
    terrain: &Terrain,
    bounds: &Bounds,
    extra: u64,
    ceiling: i64,
    memory: usize,
    log: &mut ProbeLog,
    control: &Control,
) -> Probed {
    log.begin(bounds.fingerprint());
    let (board, count) = (&terrain.board, terrain.board.boxes().len());
    let (mut mover, mut evaluator, mut reaches) =
        (terrain.mover(), Evaluator::new(bounds), Vec::new());
    let settled = |route, nodes: &[Node]| Probed {
        route,
        at_least: None,
        expanded: nodes.len() as u64,
        halted: None,
    };
    mover.place(board.boxes());
    let Some([estimate, _]) = evaluator.of(&mover, board.player()) else {
        return settled(None, &[]);
    };
    let mut estimate = estimate.get();
    let (budget, mut taken) = (extra + 2 * u64::from(estimate) + 4 * count as u64, 0);

    let root = Node {
        parent: 0,
        push: Push { from: board.player(), way: 0 },
        cost: 0,
        hash: zobrist::boxes(board.boxes()),
        player: board.wall(),
    };
    let (mut nodes, mut boxes) = (vec![root], board.boxes().to_vec());
    let (mut open, mut closed) = (BinaryHeap::new(), AHashMap::<u64, u32>::new());
    loop {
        // The mover holds the last node.
        let (parent, node) = (nodes.len() as u32 - 1, &nodes[nodes.len() - 1]);
        mover.pushes(&[node.push.from], &mut reaches);
        open.extend(reaches.iter().map(|reach| Open {
            estimate: Reverse(estimate.max(node.cost + terrain.cost(reach.walk).get())),
            depth: node.cost,
            parent,
            walk: Reverse(reach.walk as u16),
            from: reach.push.from,
            way: reach.push.way,
        }));
        // Each list may be copied into one twice its size.
        let full = 3
            * (open.len() * size_of::<Open>() + nodes.len() * (size_of::<Node>() + 2 * count + 20))
            > memory;
        let node = loop {
            let Some(step) = open.pop().filter(|step: &Open| i64::from(step.estimate.0) <= ceiling)
            else {
                return settled(None, &nodes);
            };
            estimate = step.estimate.0;
            let halted = control.check().err();
            if taken == budget || full || halted.is_some() {
                let (at_least, expanded) = (Some(estimate), nodes.len() as u64);
                return Probed { route: None, at_least, expanded, halted };
            }
            let (parent, push) =
                (&nodes[step.parent as usize], Push { from: step.from, way: step.way });
            let cost = parent.cost + terrain.cost(step.walk.0.into()).get();
            mover.place(&boxes[step.parent as usize * count..][..count]);
            mover.shift(push.from, board.target(push));
            let answer = log.answer(taken as usize, || {
                let is_live = !evaluator.is_dead(&mover, push, Forward);
                is_live.then(|| evaluator.of(&mover, push.from))?.map(|[ahead, _]| ahead.get())
            });
            taken += 1;
            let Some(ahead) = answer else { continue };
            if cost + ahead > estimate {
                open.push(Open { estimate: Reverse(cost + ahead), depth: cost, ..step });
                continue;
            }
            let mut player = push.from;
            if terrain.metric == Metric::Pushes {
                mover.touching(player, &mut reaches);
                player = reaches.iter().fold(player, |least, side| least.min(side.push.from));
            }
            let hash =
                parent.hash ^ zobrist::toggle(push.from) ^ zobrist::toggle(board.target(push));
            debug_assert_eq!(hash, zobrist::boxes(mover.boxes()));
            // The hash only finds a candidate. On a collision the state is expanded once more.
            let twin = *closed.entry(hash ^ zobrist::player(player)).or_insert(nodes.len() as u32)
                as usize;
            if nodes.get(twin).is_none_or(|twin_node| {
                twin_node.player != player || boxes[twin * count..][..count] != *mover.boxes()
            }) {
                break Node { parent: step.parent, push, cost, hash, player };
            }
        };
        if mover.boxes().iter().all(|&square| board.is_goal(square)) {
            let path = std::iter::successors(Some(&node), |node| {
                (node.parent != 0).then(|| &nodes[node.parent as usize])
            });
            let mut route: Vec<_> = path.map(|node| node.push).collect();
            route.reverse();
            return settled(Some(route), &nodes);
        }
        boxes.extend_from_slice(mover.boxes());
        nodes.push(node);
    }
}
