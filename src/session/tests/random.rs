//! Random levels against an exhaustive move-by-move search.

use super::*;
use crate::engine::setup::Aspiring;
use crate::options::Objective;
use crate::report::Status;
use crate::session::solve_if_easy;
use crate::testing::routes::rambles;
use crate::testing::{Drawn, Space, for_all, levels};

fn cost(report: &Report) -> Option<u32> {
    let route = report.route.as_ref();
    assert_eq!(report.status, if route.is_some() { Status::Optimal } else { Status::Unsolvable });
    let cost = route.map(|route| if report.objective == Objective::Moves { route.moves() } else { route.pushes() } as u32);
    assert_eq!(report.lower_bound, cost);
    cost
}

fn agrees_with_exhaustive_search(objective: Objective) {
    let (mut solvable, mut unsolvable, mut spilled) = (0, 0, 0);
    let stop = AtomicBool::new(false);
    for_all(cases(), levels(), |Drawn(level)| {
        let optimum = Space::of(&level).costs_to_finish(objective == Objective::Moves)[0];
        *if optimum.is_some() { &mut solvable } else { &mut unsolvable } += 1;
        // As users run it; plain; with the probe; the buckets alone; and those two with every table.
        for (plain, dijkstra, sides, haste) in [
            (false, true, true, 1),
            (true, true, true, 1),
            (false, false, true, 1),
            (false, false, false, 1),
            (false, false, false, 2000),
            (false, false, true, 2000),
        ] {
            let context = format!("plain {plain}, {dijkstra}, sides {sides}, haste {haste}");
            let options = Options { objective, plain, threads: 1, ..Options::default() };
            let vary = |setup: &mut Setup| {
                (setup.dijkstra, setup.sides, setup.haste) = (dijkstra, sides, haste);
            };
            let roomy = solve_with(&level, &options, Arc::new(Unsynced), &stop, vary).unwrap();
            assert_eq!(cost(&roomy), optimum, "{context}");

            let dir = tempfile::tempdir().unwrap();
            let options = Options { threads: 3, ..in_dir(dir.path(), &options) };
            let squeezed = solve_with(&level, &options, Arc::new(Unsynced), &stop, |setup| {
                vary(setup);
                (setup.budget, setup.eager_threads) = (Budget { workers: 3, ..TINY }, true);
            });
            let squeezed = squeezed.unwrap();
            assert_eq!(
                (&squeezed.route, squeezed.states_expanded),
                (&roomy.route, roomy.states_expanded),
                "{context}"
            );
            spilled += usize::from(squeezed.peak_disk_bytes > 4000);

            if dijkstra {
                let easy = solve_if_easy(&level, &options, &stop).expect("these levels are easy");
                assert_eq!(
                    (easy.route, easy.states_expanded),
                    (roomy.route, roomy.states_expanded),
                    "{context}"
                );
            }
        }
    });
    assert!(
        solvable > 100 && unsolvable > 50 && spilled > 30,
        "{solvable} solvable, {unsolvable} not, {spilled} spilled"
    );
}

#[test]
fn fewest_moves_agree_with_exhaustive_search() {
    agrees_with_exhaustive_search(Objective::Moves);
}

#[test]
fn fewest_pushes_agree_with_exhaustive_search() {
    agrees_with_exhaustive_search(Objective::Pushes);
}

#[test]
fn wide_bands_lose_no_route() {
    for_all(cases(), (levels(), 3..23_usize), |(Drawn(level), most_buckets)| {
        let options = Options { threads: 1, ..Options::default() };
        let report =
            solve_with(&level, &options, Arc::new(Unsynced), &AtomicBool::new(false), |setup| {
                (setup.sides, setup.most_buckets) = (false, most_buckets);
            });
        assert_eq!(cost(&report.unwrap()), Space::of(&level).costs_to_finish(true)[0],);
    });
}

/// The search begins with a poor route, and nothing but the buckets can better it. The narrowest
/// margin makes it begin again as often as it can.
#[test]
fn aspirations_lose_no_route() {
    let mut restarted = 0;
    for (level, board, space, route) in rambles(cases().into()) {
        for objective in [Objective::Moves, Objective::Pushes] {
            let optimum = space.costs_to_finish(objective == Objective::Moves)[0];
            let options = Options { objective, threads: 1, ..Options::default() };
            let [aspiring, direct] = [0, u64::MAX].map(|first_work| {
                let stop = AtomicBool::new(false);
                let control = Control::new(&stop, None);
                let mut session = Session::new(&level, &options, &control).unwrap();
                let setup = &mut session.plan.as_mut().unwrap().1;
                (setup.sides, setup.dijkstra) = (false, false);
                setup.aspiring = Aspiring { first_work, growth: 1e-9 };
                session.record.offer(&level, &board, &route).unwrap();
                let report = session.run(&options, Arc::new(Unsynced), &mut |_| {}).unwrap();
                assert_eq!(cost(&report), optimum, "{objective:?}\n{level}");
                report.states_expanded
            });
            restarted += usize::from(aspiring > direct);
        }
    }
    assert!(restarted > 30, "only {restarted} searches began again");
}
