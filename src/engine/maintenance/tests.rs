//! The optimizer and the penalties side by side, on threads and on ranks.

use std::time::Duration;

use super::*;
use crate::board::Push;
use crate::control::Control;
use crate::level::Level;
use crate::options::{Objective, Options};
use crate::ranks::{ALONE, Ranks, threads};
use crate::session::run::Session;
use crate::session::solve;
use crate::testing::routes::{GO_ON, level, on_threads, rambles};

/// The bound, the best route's pushes and moves, and the states that were counted.
type Standing = (u32, (u32, u32), u64);

/// One run with a route and a bound, in which the penalties and the optimizer have so many states.
fn side_by_side(
    (level, options, route): (&Level, &Options, Option<&[Push]>),
    [penalties, optimizer]: [u64; 2],
    at_least: u32,
    ranks: &Ranks,
    parallel: bool,
) -> Standing {
    let control = &Control::new(&GO_ON, Some(Duration::from_secs(120))).among(ranks);
    let Session { plan, mut record, .. } = Session::new(level, options, control).unwrap();
    let (terrain, setup) = &plan.unwrap();
    let problem = Problem { level, terrain, setup, control };
    let mut ledger = Ledger::new(problem, &mut record);
    route.inspect(|route| ledger.offer(route));
    ledger.raise_bound(at_least);
    let limits = BuildLimits { memory: 1 << 26, parallel: false, go_on: &|| true };
    let bounds = Bounds::new(terrain, ledger.bound_config(), limits).unwrap();
    let penalties = Some(Penalties { states: penalties, memory: 1 << 26, is_first: true });
    let outcome = apart::run(problem, &mut ledger, &bounds, penalties, optimizer, parallel);
    assert!(outcome.is_ok(), "it was halted");
    (record.lower_bound, record.best_rank().unwrap(), record.states_expanded)
}

fn for_pushes() -> Options {
    Options { objective: Objective::Pushes, memory: 1 << 30, ..Options::default() }
}

#[test]
fn threads_change_nothing_and_ranks_end_level() {
    let (options, mut closed) = (for_pushes(), 0);
    for (level, _, space, route) in rambles(150) {
        let (optimum, task) =
            (space.costs_to_finish(false)[0], (&level, &options, Some(&route[..])));
        let one = on_threads(1, || side_by_side(task, [200, 3000], 0, &ALONE, false));
        assert_eq!(
            on_threads(2, || side_by_side(task, [200, 3000], 0, &ALONE, true)),
            one,
            "{level}"
        );
        let all = threads::run(3, |ranks| side_by_side(task, [200, 3000], 0, ranks, false));
        assert!(all.iter().all(|it| (it.0, it.1) == (all[0].0, all[0].1)), "{all:?}\n{level}");
        for (bound, (pushes, _), _) in [one, all[0]] {
            assert!((bound..=pushes).contains(&optimum.unwrap()), "{level}");
            closed += usize::from(bound == pushes && route.len() > pushes as usize);
        }
    }
    assert!(closed > 30, "both were needed in only {closed} runs");
}

/// On two threads the penalties might not have ended by then.
#[test]
fn an_optimizer_that_closes_the_gap_leaves_the_penalties_uncounted() {
    let (options, mut closed) = (for_pushes(), 0);
    for (level, _, space, route) in rambles(150) {
        let optimum = space.costs_to_finish(false)[0].unwrap();
        let task = (&level, &options, Some(&route[..]));
        let (_, (pushes, _), states) =
            on_threads(1, || side_by_side(task, [200, 3000], optimum, &ALONE, false));
        if pushes == optimum && route.len() > pushes as usize {
            assert_eq!(states, 0, "{level}");
            closed += 1;
        }
    }
    assert!(closed > 15, "it closed only {closed} gaps");
}

/// The optimizer is given days, and could spend them all on the second measure.
#[test]
fn penalties_that_close_the_gap_call_off_the_optimizer() {
    let level = level(include_str!("../../../fixtures/loading_bay.xsb"));
    let route = solve(&level, &for_pushes(), &mut |_| {}, &GO_ON).unwrap().route;
    let pushes = route.as_ref().unwrap().pushes() as u32;
    let options = Options { route, objective: Objective::PushesMoves, ..for_pushes() };
    let run = |ranks: &Ranks, parallel| {
        side_by_side((&level, &options, None), [1 << 20, 1 << 40], 0, ranks, parallel).0
    };
    assert_eq!([false, true].map(|parallel| on_threads(2, || run(&ALONE, parallel))), [pushes; 2]);
    assert_eq!(threads::run(2, |ranks| run(ranks, false)), [pushes; 2]);
}
