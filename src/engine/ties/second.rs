//! The last sweep: Dijkstra's search by the second measure, through the layers.
//!
//! Its buckets are forward ones, whose cost is the second measure and whose class is the first. A
//! state lies in one layer only, so all its copies still share a class.

use super::{Workers, cheapest_open, layer};
use crate::board::SearchDirection::{Backward, Forward};
use crate::board::{Cost, Metric, Push};
use crate::bound::Bounds;
use crate::control::Flow;
use crate::engine::bucket::{Bucket, List};
use crate::engine::bucket_writer::BucketWriter;
use crate::engine::ledger::Ledger;
use crate::engine::search::Search;
use crate::engine::successors::{Step, Stepper};
use crate::engine::trace::follow;
use crate::options::Objective;
use crate::record::turns::Meeting;
use crate::store::Result;

/// Where the start would lie.
const START: Bucket = Bucket { direction: Forward, list: List::Open, cost: Cost::ZERO, class: 0 };

/// Both measures of the route to beat.
#[derive(Clone, Copy)]
struct Best {
    objective: Objective,
    first: u32,
    second: Cost,
}

impl Best {
    fn of(ledger: &Ledger) -> Self {
        let (first, second) = ledger.best_rank().expect("a sweep has a route");
        Self { objective: ledger.objective(), first, second: Cost::new(second) }
    }

    /// What a step adds to each measure. Its cost is in moves.
    fn measures(self, step: &Step) -> (u32, Cost) {
        let (first, second) = self.objective.order(step.cost.get(), 1);
        (first, Cost::new(second))
    }

    /// Writes the successors of the stepper's state, which lay in `from`, that may beat it.
    fn write_successors(
        self,
        stepper: &mut Stepper,
        from: Bucket,
        writer: &mut dyn BucketWriter,
    ) -> Result<()> {
        let bucket = |step: &Step| {
            let (first, second) = self.measures(step);
            Bucket { class: from.class + first, cost: from.cost + second, ..START }
        };
        let wanted = |step: &Step| {
            let to = bucket(step);
            to.class + step.bounds[Forward].get() <= self.first && to.cost < self.second
        };
        let steps = stepper.list(Forward).into_iter();
        steps
            .filter(|step| wanted(&step.0))
            .try_for_each(|(step, key)| writer.write(bucket(&step), &key, None))
    }
}

fn stepper<'a, 's: 'a, const N: usize>(
    search: &Search<'s, '_, N>,
    bounds: &'a Bounds<'a>,
) -> Stepper<'a> {
    let mut stepper =
        Stepper::new(search.problem.terrain, search.keys, bounds).counting(Metric::Moves);
    stepper.place(&search.problem.terrain.start());
    stepper
}

pub fn first_states<const N: usize>(search: &mut Search<N>, bounds: &Bounds) -> Result<()> {
    let (best, mut stepper) = (Best::of(&search.ledger), stepper(search, bounds));
    search.frontier.write(|writer| best.write_successors(&mut stepper, START, writer))
}

/// Searches until nothing open can beat the best route.
pub fn search<const N: usize>(search: &mut Search<N>, bounds: &Bounds) -> Flow {
    let workers = Workers::new(search, bounds, Metric::Moves);
    loop {
        trace_meeting(search, bounds)?;
        let best = Best::of(&search.ledger);
        let Some(cost) = cheapest_open(search, Forward)?.filter(|&cost| cost < best.second) else {
            return Ok(());
        };
        let own_layer = |bucket: Bucket| Some(layer(Cost::new(bucket.class)));
        workers.drain_within(
            search,
            Forward,
            cost,
            &own_layer,
            &|worker, bucket, key, writer| {
                if bucket.class < best.first {
                    return best.write_successors(&mut worker.stepper, bucket, writer);
                }
                // The last layer holds only solved states.
                let meeting = Meeting { cost, from_start: cost, key: key.to_vec() };
                worker.tally.meeting =
                    worker.tally.meeting.take().into_iter().chain([meeting]).min();
                Ok(())
            },
        )?;
    }
}

/// Makes a route of the last meeting, if there is one that beats the best route.
fn trace_meeting<const N: usize>(search: &mut Search<N>, bounds: &Bounds) -> Flow {
    let best = Best::of(&search.ledger);
    let meeting = search.ledger.turns_mut().take_meeting();
    let Some(meeting) = meeting.filter(|meeting| meeting.cost < best.second) else { return Ok(()) };
    route(search, bounds, best, &meeting)?.map_or(Ok(()), |pushes| search.ledger.offer(&pushes))?;
    let is_traced = Best::of(&search.ledger).second <= meeting.cost;
    if is_traced { Ok(()) } else { Err(search.frontier.inconsistent().into()) }
}

/// `None` if the buckets do not hold it.
fn route<const N: usize>(
    search: &Search<N>,
    bounds: &Bounds,
    best: Best,
    meeting: &Meeting,
) -> Result<Option<Vec<Push>>> {
    let mut key = meeting.key.clone();
    let mut stepper = stepper(search, bounds);
    let firsts = stepper.list(Forward);
    let mut at = Bucket { list: List::Closed, class: best.first, cost: meeting.cost, ..START };
    let mut keys = vec![key.clone()];
    while !firsts
        .iter()
        .any(|first| (&first.1, best.measures(&first.0)) == (&key, (at.class, at.cost)))
    {
        stepper.load(&key)?;
        let parent = |(step, parent)| {
            let (first, second) = best.measures(&step);
            (first < at.class && second < at.cost)
                .then(|| (Bucket { class: at.class - first, cost: at.cost - second, ..at }, parent))
        };
        let parents = Vec::from_iter(stepper.list(Backward).into_iter().filter_map(parent));
        let Some(held) = search.frontier.first_held(&parents)? else { return Ok(None) };
        (at, key) = parents[held].clone();
        keys.push(key.clone());
    }
    Ok(follow(search.problem.terrain, &mut stepper, keys.iter().rev()))
}
