//! Large and odd shapes, against optima that follow from their form.

use super::*;
use crate::board::{Board, Shape};
use crate::options::Objective;
use crate::report::Status;
use crate::testing::Space;
use crate::testing::shapes::{Comb, Hall, staircase};

fn options(objective: Objective) -> Options {
    Options { objective, threads: 1, ..Options::default() }
}

fn run(level: &Level, options: &Options, change: impl FnOnce(&mut Setup)) -> Report {
    solve_with(level, options, Arc::new(Unsynced), &AtomicBool::new(false), change).unwrap()
}

fn optimum(report: &Report) -> usize {
    assert_eq!(report.status, Status::Optimal, "{:?}", report.reason);
    let route = report.route.as_ref().unwrap();
    if report.objective == Objective::Moves { route.moves() } else { route.pushes() }
}

fn exhaustive(level: &Level, objective: Objective) -> usize {
    Space::of(level).costs_to_finish(objective == Objective::Moves)[0].unwrap() as usize
}

#[test]
fn the_formulas_agree_with_exhaustive_search() {
    let halls = [1, 5].map(|height| Hall { width: 7, height, parked: 3, across: 4 });
    let halls = halls.map(|hall| (hall.level(), hall.moves(), hall.pushes()));
    let combs = (0..7).map(|start| Comb { teeth: 4, start });
    let combs = combs.map(|comb| (comb.level(comb.start as u8), comb.moves(), comb.pushes()));
    for (level, moves, pushes) in combs.chain(halls) {
        assert_eq!(exhaustive(&level, Objective::Moves), moves, "{level}");
        assert_eq!(exhaustive(&level, Objective::Pushes), pushes, "{level}");
    }
}

#[test]
fn keys_of_every_layout_go_through_the_layers_and_the_disk() {
    for (hall, words, _) in Hall::LAYOUTS {
        let level = hall.level();
        assert_eq!(Shape::of(&Board::new(&level).unwrap()).words, words);
        let tiny = Budget { buffers: TINY.buffers * words, lists: 1 << 26, ..TINY };
        for (objective, plain, expected) in [
            (Objective::Moves, false, hall.moves()),
            (Objective::Moves, true, hall.moves()),
            (Objective::Pushes, false, hall.pushes()),
        ] {
            let context = format!("{hall:?}, {objective:?}, plain {plain}");
            let [roomy, squeezed] = [None, Some(tiny)].map(|budget| {
                let dir = tempfile::tempdir().unwrap();
                let options = Options { plain, ..in_dir(dir.path(), &options(objective)) };
                run(&level, &options, |setup| {
                    (setup.sides, setup.budget) = (false, budget.unwrap_or(setup.budget));
                })
            });
            assert_eq!(optimum(&squeezed), expected, "{context}");
            assert_eq!(squeezed.route, roomy.route, "{context}");
            assert!(squeezed.peak_disk_bytes > roomy.peak_disk_bytes + 500, "no spill: {context}");
        }
    }
}

#[test]
fn a_staircase_too_sprawling_for_bitboards_is_solved() {
    let level = staircase(90);
    for objective in [Objective::Moves, Objective::Pushes] {
        let expected = exhaustive(&level, objective);
        for (plain, sides) in [(false, true), (false, false), (true, false)] {
            let options = Options { plain, ..options(objective) };
            assert_eq!(optimum(&run(&level, &options, |setup| setup.sides = sides)), expected);
        }
    }
}

#[test]
fn a_comb_is_solved_in_every_orientation_and_from_its_middle() {
    for (teeth, sides) in [(30, true), (7, false)] {
        for comb in [0, teeth - 1, teeth].map(|start| Comb { teeth, start }) {
            for level in (0..8).map(|form| comb.level(form)) {
                let moves = run(&level, &options(Objective::Moves), |setup| setup.sides = sides);
                assert_eq!(optimum(&moves), comb.moves(), "{level}");
                let pushes = run(&level, &options(Objective::Pushes), |_| {});
                assert_eq!(optimum(&pushes), comb.pushes(), "{level}");
            }
        }
    }
}

/// It has 2,050 + 2 × 1,023 floor squares.
const LARGEST: Hall = Hall { width: 2050, height: 1, parked: 1023, across: 5 };

#[test]
fn a_level_at_both_limits_is_solved() {
    let level = LARGEST.level();
    let board = Board::new(&level).unwrap();
    assert_eq!((board.floor(), board.boxes().len()), (4096, 1024));
    for objective in [Objective::Moves, Objective::Pushes] {
        for (plain, sides) in [(false, true), (false, false), (true, false)] {
            let options = Options { plain, ..options(objective) };
            assert_eq!(optimum(&run(&level, &options, |setup| setup.sides = sides)), 5);
        }
    }
    assert_eq!(run(&level, &options(Objective::Any), |_| {}).status, Status::Solved);
}

#[test]
fn a_level_just_past_a_limit_is_refused() {
    for (hall, message) in [
        (Hall { width: 2051, ..LARGEST }, "4097 floor squares, and the solver's limit is 4096"),
        (
            Hall { width: 2048, parked: 1024, ..LARGEST },
            "1025 boxes, and the solver's limit is 1024",
        ),
    ] {
        let stop = AtomicBool::new(false);
        let refusal = crate::solve(&hall.level(), &Options::default(), &mut |_| {}, &stop);
        assert_eq!(refusal.unwrap_err().to_string(), format!("the level has {message}"));
    }
}
