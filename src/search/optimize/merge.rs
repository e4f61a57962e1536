//! The cheapest way through the box sets of several routes.
//!
//! Any two of those sets that differ in one box are joined by a leg, if the box can make it. So the
//! search changes routes where they meet or nearly meet, and cuts corners within one route.

use super::job::{Job, Yield, runs};
use super::legs;
use super::lone::NEVER;
use super::planner::{ANY_WAY, Leg, Planner};
use crate::board::{Reach, Square, zobrist};
use crate::table::{Full, Queue, Room, Table};

/// Sorting the places cannot be halted, so it must be brief.
const MOST_PLACES: usize = 1 << 21;
/// The nanoseconds of filing one.
const PLACE_EFFORT: u64 = 50;

/// One box of a route's box set, filed under the hash of the other boxes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    others: u64,
    square: Square,
    /// The way of the push that has just brought it there, or [`ANY_WAY`].
    way: u8,
}

struct Node {
    parent: u32,
    leg: Leg,
    cost: u64,
}

/// Looks for a route that costs less than each of `routes`.
pub fn merge(job: Job, routes: &[&[Reach]]) -> Yield {
    let memory = job.limits.memory / 2;
    let mut search = Search {
        job,
        planner: Planner::new(job, memory, 0),
        room: Room::new(memory),
        places: Vec::new(),
    };
    let bound = routes.iter().map(|route| job.prices.total(route)).min().unwrap_or(0);
    let legs = search.file(routes).and_then(|()| search.run(bound)).ok().flatten();
    let route = legs.and_then(|legs| legs::route(job, &mut search.planner, &legs));
    (route, search.planner.effort().div_ceil(1000))
}

struct Search<'a> {
    job: Job<'a>,
    /// Between expansions it holds the level's boxes.
    planner: Planner<'a>,
    room: Room,
    places: Vec<Place>,
}

impl Search<'_> {
    /// Files the box sets at which the routes turn to another box.
    fn file(&mut self, routes: &[&[Reach]]) -> Result<(), Full> {
        let board = self.job.geometry.board;
        let sets: usize = routes.iter().map(|route| runs(board, route).count()).sum();
        let count = sets * board.boxes().len();
        if count > MOST_PLACES || PLACE_EFFORT * count as u64 / 1000 >= self.job.limits.states {
            return Err(Full);
        }
        self.room.reserve(&mut self.places, count)?;
        for route in routes {
            let mut boxes = board.boxes().to_vec();
            for run in runs(board, route) {
                let last = run[run.len() - 1].push;
                let (from, to) = (run[0].push.from, board.target(last));
                boxes.iter_mut().filter(|square| **square == from).for_each(|square| *square = to);
                let hash = zobrist::boxes(&boxes);
                self.places.extend(boxes.iter().map(|&square| Place {
                    others: hash ^ zobrist::toggle(square),
                    square,
                    way: if square == to { last.way } else { ANY_WAY },
                }));
            }
        }
        self.places.sort_unstable();
        self.places.dedup();
        self.planner.charge(PLACE_EFFORT * count as u64);
        Ok(())
    }

    /// Dijkstra's search. A state is the boxes, ascending, and then the player.
    fn run(&mut self, bound: u64) -> Result<Option<Vec<Leg>>, Full> {
        let board = self.job.geometry.board;
        let (mut states, mut waiting) = (Table::<Square>::default(), Queue::new());
        let (mut key, mut child) = ([board.boxes(), &[board.player()]].concat(), Vec::new());
        let mut nodes = vec![Node { parent: 0, leg: Leg::new(key[0], key[0]), cost: 0 }];
        waiting.push((0, states.add(&key, &mut self.room)?.0), &mut self.room)?;
        let mut legs = Vec::new();
        while let Some((cost, id)) = waiting.pop() {
            if cost > nodes[id as usize].cost || cost >= bound {
                continue;
            } else if self.planner.is_over() {
                break;
            }
            key.copy_from_slice(states.key(id));
            let (&player, boxes) = key.split_last().expect("there is a player");
            if boxes.iter().all(|&square| board.is_goal(square)) {
                let parent = |&id: &u32| Some(nodes[id as usize].parent);
                let path = std::iter::successors(Some(id), parent).take_while(|&id| id != 0);
                legs = path.map(|id| nodes[id as usize].leg).collect();
                legs.reverse();
                return Ok(Some(legs));
            }
            self.legs_from(boxes, player, bound - cost - 1, &mut legs);
            for &leg in &legs {
                child.clear();
                child.extend(boxes.iter().map(|&at| if at == leg.from { leg.to } else { at }));
                child.sort_unstable();
                child.push(leg.player);
                self.planner.charge(50 + 10 * child.len() as u64);
                let cost = cost + u64::from(leg.cost);
                self.room.reserve(&mut nodes, 1)?;
                let node = Node { parent: id, leg, cost };
                let (id, is_new) = states.add(&child, &mut self.room)?;
                if is_new {
                    nodes.push(node);
                } else if cost < nodes[id as usize].cost {
                    nodes[id as usize] = node;
                } else {
                    continue;
                }
                waiting.push((cost, id), &mut self.room)?;
            }
        }
        Ok(None)
    }

    /// The legs that lead to a filed box set, and cost at most `limit`.
    fn legs_from(&mut self, boxes: &[Square], player: Square, limit: u64, legs: &mut Vec<Leg>) {
        let (starts, hash) = (self.job.geometry.board.boxes(), zobrist::boxes(boxes));
        let limit = limit.min((NEVER - 1).into()) as u32;
        starts.iter().chain(boxes).for_each(|&square| self.planner.toggle(square));
        legs.clear();
        for &from in boxes {
            let others = hash ^ zobrist::toggle(from);
            let first = self.places.partition_point(|place| place.others < others);
            for place in self.places[first..].iter().take_while(|place| place.others == others) {
                let mut leg = Leg { way: place.way, ..Leg::new(from, place.square) };
                if (leg.to != from || leg.way != ANY_WAY)
                    && !self.planner.is_over()
                    && self.planner.plan(player, &mut leg, limit)
                {
                    legs.push(leg);
                }
            }
        }
        starts.iter().chain(boxes).for_each(|&square| self.planner.toggle(square));
        self.planner.charge(60 * boxes.len() as u64);
    }
}
