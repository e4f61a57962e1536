//! The least-cost assignment of boxes to targets, kept up as boxes move.
//!
//! This is the Hungarian method by shortest augmenting paths. A moved box costs one path.

use crate::cpu;

/// Columns are handled eight at a time, which is one AVX2 register.
const LANES: usize = 8;
const FREE: u16 = u16::MAX;
const FAR: i32 = i32::MAX / 2;

/// The cost of each target from each place that a box can be in: a square, or a stance.
pub struct Costs {
    targets: usize,
    chunks: usize,
    rows: Vec<[u16; LANES]>,
}

impl Costs {
    /// The cost of a target that cannot be reached. Sums treat it as a number like any other.
    pub const NEVER: u16 = u16::MAX;

    /// A table in which nothing can be reached yet.
    pub fn new(places: usize, targets: usize) -> Self {
        let chunks = targets.div_ceil(LANES);
        Self { targets, chunks, rows: vec![[Self::NEVER; LANES]; places * chunks] }
    }

    /// The size of such a table.
    pub fn bytes(places: usize, targets: usize) -> usize {
        2 * places * targets.next_multiple_of(LANES)
    }

    pub fn set(&mut self, place: impl Into<u16>, target: usize, cost: u16) {
        self.rows[place.into() as usize * self.chunks + target / LANES][target % LANES] = cost;
    }

    #[inline(always)]
    fn row(&self, place: u16) -> &[[u16; LANES]] {
        &self.rows[place as usize * self.chunks..][..self.chunks]
    }

    #[inline(always)]
    fn get(&self, place: u16, target: usize) -> i32 {
        self.rows[place as usize * self.chunks + target / LANES][target % LANES].into()
    }
}

/// An optimal assignment and the prices that prove it. One for each thread.
pub struct Assignment<'a> {
    costs: &'a Costs,
    /// For each target, the place of its box; for each place, the target of its box.
    holder: Vec<u16>,
    target: Vec<u16>,
    price: Vec<[i32; LANES]>,
    total: i32,
    // Scratch space for one path.
    distance: Vec<[i32; LANES]>,
    /// `FAR` for a target that the path has passed, and for padding; else `-FAR`.
    floor: Vec<[i32; LANES]>,
    passed: Vec<(usize, i32)>,
    kept: Vec<bool>,
    places: Vec<u16>,
}

impl<'a> Assignment<'a> {
    pub fn new(costs: &'a Costs) -> Self {
        let mut floor = vec![[FAR; LANES]; costs.chunks];
        floor.as_flattened_mut()[..costs.targets].fill(-FAR);
        Self {
            costs,
            holder: vec![FREE; costs.targets],
            target: vec![FREE; costs.rows.len() / costs.chunks],
            price: vec![[0; LANES]; costs.chunks],
            total: 0,
            distance: vec![[0; LANES]; costs.chunks],
            floor,
            passed: Vec::new(),
            kept: vec![false; costs.targets],
            places: Vec::new(),
        }
    }

    /// Assigns boxes on these distinct places, and returns the least total. It starts from the
    /// last answer, so a similar box set is quick.
    #[inline(never)]
    pub fn assign<P: Copy + Into<u16>>(&mut self, places: &[P]) -> i32 {
        self.places.clear();
        self.places.extend(places.iter().map(|&place| place.into()));
        self.settle()
    }

    #[inline(never)]
    fn settle(&mut self) -> i32 {
        cpu::tuned(
            #[inline(always)]
            || self.reassign(),
        )
    }

    #[inline(always)]
    fn reassign(&mut self) -> i32 {
        // A spare target's price must be 0, which only a fresh start ensures. Prices also only
        // fall, and must not overflow.
        if self.places.len() < self.costs.targets || self.price[0][0] < -FAR / 4 {
            self.price.fill([0; LANES]);
        } else {
            for &place in &self.places {
                if let Some(kept) = self.kept.get_mut(self.target[place as usize] as usize) {
                    *kept = true;
                }
            }
        }
        for (holder, kept) in self.holder.iter_mut().zip(&mut self.kept) {
            if !std::mem::take(kept) && *holder != FREE {
                self.target[std::mem::replace(holder, FREE) as usize] = FREE;
            }
        }
        for at in 0..self.places.len() {
            if self.target[self.places[at] as usize] == FREE {
                self.insert(self.places[at]);
            }
        }
        self.total = self
            .places
            .iter()
            .map(|&place| self.costs.get(place, self.target[place as usize].into()))
            .sum();
        self.total
    }

    /// For each target, the place of its box and a price. No box has a target that is cheaper than its
    /// own, with the prices added.
    pub fn holders_and_prices(&self) -> impl Iterator<Item = (u16, i32)> {
        self.holder.iter().zip(self.price.as_flattened()).map(|(&holder, &price)| (holder, -price))
    }

    /// The least total if the box on `from` were on `to`. The assigned boxes stay as they are.
    #[inline(never)]
    pub fn moved<P: Into<u16>>(&mut self, from: P, to: P) -> i32 {
        let (from, to): (u16, u16) = (from.into(), to.into());
        if self.places.len() < self.costs.targets {
            let at = self.places.iter().position(|&place| place == from).expect("a box is there");
            self.places[at] = to;
            let total = self.settle();
            self.places[at] = from;
            return total;
        }
        let freed = self.target[from as usize] as usize;
        let (_, length) = cpu::tuned(
            #[inline(always)]
            || self.path(to, Some(freed)),
        );
        self.total - (self.costs.get(from, freed) - self.price.as_flattened()[freed]) + length
    }

    /// Dijkstra's search from a new box to `freed`, or else to any free target: its end and length.
    #[inline(always)]
    fn path(&mut self, mut place: u16, freed: Option<usize>) -> (usize, i32) {
        self.passed.clear();
        self.distance.fill([FAR; LANES]);
        let mut offset = 0;
        let found = loop {
            let mut least = [FAR; LANES];
            let columns = self
                .distance
                .iter_mut()
                .zip(&self.floor)
                .zip(self.costs.row(place).iter().zip(&self.price));
            for ((distance, floor), (cost, price)) in columns {
                for at in 0..LANES {
                    distance[at] =
                        distance[at].min(i32::from(cost[at]) - price[at] + offset).max(floor[at]);
                    least[at] = least[at].min(distance[at]);
                }
            }
            let least = least.into_iter().fold(FAR, i32::min);
            let distance = self.distance.as_flattened();
            if let Some(freed) = freed.filter(|&freed| distance[freed] == least) {
                break (freed, least);
            }
            let next = distance.iter().position(|&length| length == least).expect("it is there");
            place = self.holder[next];
            if place == FREE {
                break (next, least);
            }
            self.floor.as_flattened_mut()[next] = FAR;
            self.passed.push((next, least));
            offset = least - (self.costs.get(place, next) - self.price.as_flattened()[next]);
        };
        self.passed.iter().for_each(|&(target, _)| self.floor.as_flattened_mut()[target] = -FAR);
        found
    }

    #[inline(always)]
    fn insert(&mut self, new: u16) {
        let (mut end, length) = self.path(new, None);
        let price = self.price.as_flattened_mut();
        self.passed.iter().for_each(|&(target, distance)| price[target] += distance - length);
        // At the new prices the path is tight. Follow it back, handing each target on.
        let mut passed = &self.passed[..];
        while self.costs.get(new, end) - price[end] != length {
            let tight = |&(target, _): &(usize, i32)| {
                let reduced = |at: usize| self.costs.get(self.holder[target], at) - price[at];
                reduced(end) == reduced(target)
            };
            let at = passed.iter().position(tight).expect("the path came from somewhere");
            let place = self.holder[passed[at].0];
            (self.holder[end], self.target[place as usize]) = (place, end as u16);
            (end, passed) = (passed[at].0, &passed[..at]);
        }
        (self.holder[end], self.target[new as usize]) = (new, end as u16);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_trying_all(costs: &Costs, places: &[u16], taken: u32) -> i32 {
        let Some((&place, rest)) = places.split_first() else { return 0 };
        let free = (0..costs.targets).filter(|target| taken >> target & 1 == 0);
        free.map(|target| {
            costs.get(place, target) + by_trying_all(costs, rest, taken | 1 << target)
        })
        .min()
        .unwrap()
    }

    #[test]
    fn agrees_with_trying_every_assignment() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..150 {
            let boxes = rng.usize(1..=5);
            let targets = boxes + [0, 0, 1, 5][rng.usize(..4)];
            let mut costs = Costs::new(12, targets);
            for (place, target) in
                (0..12_u16).flat_map(|place| (0..targets).map(move |target| (place, target)))
            {
                costs.set(
                    place,
                    target,
                    if rng.u8(..5) == 0 { Costs::NEVER } else { rng.u16(..6) },
                );
            }
            let mut assignment = Assignment::new(&costs);
            let mut places: Vec<u16> = (0..12).collect();
            for _ in 0..10 {
                places.swap(rng.usize(..12), rng.usize(..12));
                assert_eq!(
                    assignment.assign(&places[..boxes]),
                    by_trying_all(&costs, &places[..boxes], 0)
                );
                for at in 0..boxes {
                    let mut after = places[..boxes].to_vec();
                    after[at] = places[rng.usize(boxes..12)];
                    assert_eq!(
                        assignment.moved(places[at], after[at]),
                        by_trying_all(&costs, &after, 0)
                    );
                }
            }
        }
    }
}
