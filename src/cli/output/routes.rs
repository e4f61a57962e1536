//! Adding routes to those that a level has, and keeping the claims in their headings true.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use sokolean::{Entry, Objective, StoredRoute};

use crate::cli::args::route;
use crate::cli::report::fate::cost;
use crate::cli::report::{Record, Status};

const PROOFS: [(Objective, &str); 4] = [
    (Objective::Moves, "Proved optimal in moves"),
    (Objective::Pushes, "Proved optimal in pushes"),
    (Objective::MovesPushes, "Proved optimal in moves, then pushes"),
    (Objective::PushesMoves, "Proved optimal in pushes, then moves"),
];

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What has been proved of the route, in words.
pub fn proof(record: &Record) -> Option<&'static str> {
    let found = PROOFS.iter().find(|(objective, _)| *objective == record.objective);
    found.filter(|_| record.status == Status::Optimal).map(|(_, words)| *words)
}

/// The record's route, under a heading such as `Solution 63/23`.
pub fn stored(record: &Record) -> Option<StoredRoute> {
    let claim = proof(record).map(claim_of).unwrap_or_default();
    let title = format!("Solution {}/{}{claim}", record.moves?, record.pushes?);
    Some(StoredRoute::new(Some(&title), record.route.as_ref()?))
}

fn claim_of(proof: &str) -> String {
    format!(" ({} by sokolean)", proof.to_lowercase())
}

/// A route's heading without the claim that [`stored`] adds, and what that claim is for.
fn heading(route: &StoredRoute) -> (String, Option<Objective>) {
    let title = route.title.clone().unwrap_or_default();
    let mut proofs = PROOFS.iter().filter(|_| title.contains("by sokolean"));
    match proofs.find(|(_, proof)| title.contains(&claim_of(proof))) {
        Some((objective, proof)) => (title.replace(&claim_of(proof), ""), Some(*objective)),
        None => (title, None),
    }
}

/// What playing a route shows.
#[derive(Clone, Copy)]
struct Played {
    /// The same for each spelling of one solution.
    key: u64,
    /// The moves and pushes, if it solves the level.
    counts: Option<(usize, usize)>,
    /// It was played, and does not solve the level.
    fails: bool,
}

/// Adds routes after a level's own, and leaves out those that it has. A heading that lacks only the
/// claim of a proof gains it, and one whose claim the routes disprove loses it.
///
/// A route for which `is_gain` holds is one that this run saved on its way, and a new one that is
/// as good by `objective` takes its place.
pub fn add(
    entry: &mut Entry,
    new: Vec<StoredRoute>,
    objective: Objective,
    is_gain: impl Fn(&StoredRoute) -> bool,
) {
    let Entry { level: Ok(level), routes, .. } = entry else { return };
    let longest = routes.iter().chain(&new).map(|route| route.moves.len()).max().unwrap_or(0);
    let play = |stored: &StoredRoute| {
        let verdict = route::replay_stored(level, stored, longest);
        let solution = verdict.as_ref().filter(|it| it.is_solved()).map(|it| &it.route);
        Played {
            key: solution.map_or_else(|| moves_key(stored), hash),
            counts: solution.map(|route| (route.moves(), route.pushes())),
            fails: verdict.is_some() && solution.is_none(),
        }
    };
    let mut played = Vec::from_iter(routes.iter().map(play));
    let mut places: HashMap<_, _> = played.iter().map(|it| it.key).zip(0..).collect();
    let mut gain = routes.iter().rposition(|route| route.notes.is_empty() && is_gain(route));
    for route in new {
        let this = play(&route);
        let is_as_good = |at: &mut usize| {
            let counts = this.counts.zip(played[*at].counts).filter(|_| route.notes.is_empty());
            counts.is_some_and(|(new, old)| cost(objective, new) <= cost(objective, old))
        };
        if let Some(&at) = places.get(&this.key) {
            let ((old, had), (new, has)) = (heading(&routes[at]), heading(&route));
            if old == new && has.is_some_and(|has| had.is_none_or(|had| had == has.first())) {
                routes[at].title = route.title;
            }
        } else if let Some(at) = gain.take_if(is_as_good) {
            (routes[at].title, routes[at].moves, played[at]) = (route.title, route.moves, this);
            places.insert(this.key, at);
        } else {
            places.insert(this.key, routes.len());
            routes.push(route);
            played.push(this);
        }
    }
    drop_false_claims(routes, &played);
}

/// A level that was edited after its proof may have a shorter route, or none by the old moves.
fn drop_false_claims(routes: &mut [StoredRoute], played: &[Played]) {
    for (objective, _) in PROOFS {
        let cost = |route: &Played| route.counts.map(|counts| cost(objective, counts));
        let least = played.iter().filter_map(cost).min();
        for (route, played) in routes.iter_mut().zip(played) {
            if (played.fails || cost(played) > least)
                && let (bare, Some(claimed)) = heading(route)
                && claimed == objective
            {
                route.title = Some(bare);
            }
        }
    }
}

/// The same for a route's moves however they are wrapped.
pub fn moves_key(route: &StoredRoute) -> u64 {
    hash(String::from_iter(route.moves.split_whitespace()))
}

/// Whether a heading had the claim of a proof, and has none now.
pub fn has_lost_claim(before: &StoredRoute, after: &StoredRoute) -> bool {
    before.title != after.title && heading(before).1.is_some() && heading(after).1.is_none()
}
