//! The count of optimal routes and the squares of an analysis, against exhaustive search.

use std::collections::BTreeSet;
use std::time::Duration;

use super::ties::Stopping;
use super::*;
use crate::board::{Board, Symmetry};
use crate::level::{Position, Tile};
use crate::options::Objective;
use crate::report::analysis::Analysis;
use crate::report::cause::Cause;
use crate::report::{Limit, Status};
use crate::testing::routes::{level, rambles};
use crate::testing::{Drawn, Space, for_all, levels};

const OBJECTIVES: [Objective; 2] = [Objective::Moves, Objective::Pushes];

fn analysis(objective: Objective) -> Options {
    Options { objective, analyze: true, threads: 1, ..Options::default() }
}

fn analyze(level: &Level, objective: Objective, change: &dyn Fn(&mut Setup)) -> Report {
    solve_with(level, &analysis(objective), Arc::new(Unsynced), &false.into(), change).unwrap()
}

/// The sequences of pushes that finish at the least cost.
fn optimal_routes(space: &Space, objective: Objective) -> u64 {
    let counts_walks = objective == Objective::Moves;
    let (costs, mut ways) = (space.costs_to_finish(counts_walks), vec![0; space.states.len()]);
    let mut states =
        Vec::from_iter((0..ways.len()).filter(|&at| costs[at].is_some() && costs[at] <= costs[0]));
    states.sort_by_key(|&at| costs[at]);
    for state in states {
        let (mut walked, mut pending) = (BTreeSet::from([state]), vec![state]);
        ways[state] = u64::from(costs[state] == Some(0));
        while let Some(at) = pending.pop() {
            let own = &space.moves[space.moves.partition_point(|step| step.0 < at)..];
            for &(_, to, pushes) in own.iter().take_while(|step| step.0 == at) {
                if costs[to].map(|rest| rest + u32::from(pushes || counts_walks)) != costs[at] {
                } else if pushes {
                    ways[state] += ways[to];
                } else if walked.insert(to) {
                    pending.push(to);
                }
            }
        }
    }
    ways[0]
}

#[test]
fn the_count_of_optimal_routes_agrees_with_exhaustive_search() {
    let (mut symmetric, mut spare) = (0, 0);
    for_all(cases(), levels(), |Drawn(level)| {
        let space = Space::of(&level);
        for objective in OBJECTIVES {
            let expected = optimal_routes(&space, objective);
            let plain = Options { plain: true, ..analysis(objective) };
            let reports = [
                ("as users run it", analyze(&level, objective, &|setup| setup.dijkstra = true)),
                ("in the buckets", analyze(&level, objective, &|_| {})),
                ("every table", analyze(&level, objective, &|setup| setup.haste = 2000)),
                ("plain", crate::solve(&level, &plain, &mut |_| {}, &false.into()).unwrap()),
            ];
            for (how, report) in reports {
                assert_eq!(report.optimal_routes, Some(expected), "{objective:?}, {how}");
            }
            if let Some(board) = Board::new(&level).ok().filter(|_| expected > 1) {
                symmetric += usize::from(Symmetry::of(&board, true).images().len() > 1);
                spare += usize::from(board.has_spare_goals());
            }
        }
    });
    assert!(symmetric > 3 && spare > 20, "ties on {symmetric} symmetric and {spare} spare levels");
}

#[test]
fn stops_and_resumes_keep_the_count() {
    for (level, _, space, _) in rambles((cases() / 20).into()) {
        for objective in OBJECTIVES {
            let dir = tempfile::tempdir().unwrap();
            let options = Options { checkpoint_every: Duration::ZERO, ..analysis(objective) };
            let report = (2..).find_map(|commits: usize| {
                let disk = Arc::new(Stopping { commits_left: commits.into(), stop: false.into() });
                let options = in_dir(dir.path(), &options);
                let report = solve_with(&level, &options, disk.clone(), &disk.stop, |setup| {
                    setup.budget = TINY
                });
                Some(report.unwrap()).filter(|report| report.status != Status::Stopped)
            });
            let stored = crate::resume(dir.path(), &Options::default(), &mut |_| {}, &false.into());
            let expected = Some(optimal_routes(&space, objective));
            assert_eq!(
                [report.unwrap(), stored.unwrap()].map(|it| it.optimal_routes),
                [expected; 2]
            );
        }
    }
}

/// So many boxes, each in a lane of its own and `length` pushes from its goal.
fn lanes(count: usize, length: usize) -> Level {
    let lane = format!("# ${}.#\n# {}#\n", " ".repeat(length - 1), "#".repeat(length + 1));
    let wall = "#".repeat(length + 4);
    level(&format!("{wall}\n{}#@{}\n{wall}", lane.repeat(count), &wall[2..]))
}

#[test]
fn a_count_is_exact_up_to_two_to_the_53() {
    // The pushes of two lanes interleave in C(56, 28) and C(58, 29) ways.
    for (length, expected) in [(28, 7_648_690_600_760_440), (29, 1 << 53)] {
        for dijkstra in [false, true] {
            let report =
                analyze(&lanes(2, length), Objective::Pushes, &|it| it.dijkstra = dijkstra);
            assert_eq!(report.optimal_routes, Some(expected));
        }
    }
}

#[test]
fn a_count_that_does_not_fit_stops_with_the_optimum() {
    let report =
        analyze(&lanes(4, 5), Objective::Pushes, &|it| (it.sides, it.side_memory) = (false, 999));
    assert_eq!((report.status, report.limit), (Status::Stopped, Some(Limit::Memory)));
    assert_eq!((report.lower_bound, report.optimal_routes), (Some(20), None));
}

fn has_route(level: &Level, boxes: &[Position], player: Position) -> bool {
    let level = Level::new(level.tiles().clone(), boxes.iter().copied(), player).unwrap();
    !Space::of(&level).solved.is_empty()
}

#[test]
fn the_boxes_at_fault_are_the_fewest_that_have_no_route() {
    let mut spared = 0;
    for_all(5 * cases(), levels(), |Drawn(level)| {
        let report =
            crate::solve(&level, &analysis(Objective::Moves), &mut |_| {}, &false.into()).unwrap();
        if report.cause.is_none_or(|cause| cause == Cause::TooFewTargets) {
            return;
        }
        let (all, player) = (level.boxes(), level.player().unwrap());
        assert!(!has_route(&level, &report.squares, player));
        for set in (0_u32..1 << all.len())
            .filter(|set| set.count_ones() as usize + 1 == report.squares.len())
        {
            let fewer =
                Vec::from_iter((0..all.len()).filter(|at| set >> at & 1 == 1).map(|at| all[at]));
            assert!(has_route(&level, &fewer, player), "{fewer:?} beats {:?}", report.squares);
        }
        spared += usize::from((2..all.len()).contains(&report.squares.len()));
    });
    assert!(spared > 10, "only {spared} levels had boxes to spare");
}

#[test]
fn dead_squares_are_those_where_a_lone_box_has_no_route() {
    for_all(cases() / 4, levels(), |Drawn(level)| {
        let empty = Level::new(level.tiles().clone(), [], level.player().unwrap()).unwrap();
        let mut floor = Vec::from_iter(Space::of(&empty).states.into_iter().map(|state| state.0));
        floor.sort_by_key(|&(column, row)| (row, column));
        let is_dead = |&at: &Position| {
            level.tiles()[at] != Tile::Goal
                && !floor.iter().any(|&player| player != at && has_route(&level, &[at], player))
        };
        let dead = floor.iter().copied().filter(is_dead).collect();
        assert_eq!(Analysis::new(&level, None).dead_squares, Some(dead));
    });
}
