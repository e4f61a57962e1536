//! Looking for a window's states among the other direction's open ones.
//!
//! On a shortest route, take the last state that the other direction has not closed. It is open at
//! its true cost, and stays so while this direction has its turn. So the route is seen when this
//! direction closes that state, at the latest.

use std::collections::BTreeMap;

use super::bucket::List;
use super::frontier::Pairing;
use super::search::Search;
use crate::control::Flow;
use crate::record::turns::Window;

/// Notes the best meeting of the window.
pub fn window<const N: usize>(search: &mut Search<N>) -> Flow {
    let Some(window) = search.ledger.turns().window() else { return Ok(()) };
    if search.ledger.seeks_only_ties() {
        return Ok(());
    }
    let pairings = pairings(search, window);
    let mut intersection = search.frontier.begin_intersection(pairings)?;
    let mut is_left = intersection.next_class().is_some() || !search.problem.ranks().is_alone();
    while is_left {
        // The best meeting of this rank's round, and the first class that any rank has not done.
        let (mut best, mut next) = (None, None);
        search.round(|frontier, _| {
            let meeting = frontier.intersect_batch(&mut intersection)?;
            best = best.take().into_iter().chain(meeting).min();
            Ok(intersection.next_class().is_some())
        })?;
        search.end_round((best, intersection.next_class()), |ledger, (meeting, class)| {
            next = next.into_iter().chain(class).min();
            ledger.turns_mut().note_meeting(meeting);
            next.inspect(|&class| ledger.turns_mut().note_met(class));
        })?;
        is_left = next.is_some();
    }
    Ok(())
}

/// The buckets that could share a state of a better route, by class.
fn pairings<const N: usize>(search: &Search<N>, window: Window) -> Vec<Pairing> {
    let (classes, ceiling) = (search.ledger.classes(), search.ledger.ceiling());
    let mut pairings = BTreeMap::<u32, Pairing>::new();
    for bucket in search.frontier.buckets(window.direction, List::Closed) {
        if bucket.class >= window.met && classes.priority(bucket) >= window.from {
            pairings.entry(bucket.class).or_default().closed.push(bucket);
        }
    }
    for bucket in search.frontier.buckets(window.direction.opposite(), List::Open) {
        if let Some(pairing) = pairings.get_mut(&bucket.class)
            && i64::from(pairing.closed[0].cost + bucket.cost) <= ceiling
        {
            pairing.open.push(bucket);
        }
    }
    pairings.into_values().filter(|pairing| !pairing.open.is_empty()).collect()
}
