//! The table of costs, against an exhaustive move-by-move search from every state.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::Duration;

use proptest::strategy::Strategy;

use super::ties::Stopping;
use super::*;
use crate::board::{Board, Shape, Symmetry, binomial};
use crate::level::{Grid, Position, Tile};
use crate::options::Objective;
use crate::report::Status;
use crate::session::cost_to_go::{prepare, run};
use crate::testing::routes::level;
use crate::testing::{Drawn, Space, State, for_all, levels};

const OBJECTIVES: [Objective; 2] = [Objective::Moves, Objective::Pushes];

type Table = BTreeMap<State, u32>;

/// It also checks the order of the states. `None` if it was stopped.
fn table(
    level: &Level,
    options: &Options,
    (disk, stop): (Arc<dyn Disk>, &AtomicBool),
    change: impl FnOnce(&mut Setup),
) -> Option<Table> {
    let (control, mut table, mut last) = (Control::new(stop, None), Table::new(), (0, Vec::new()));
    let mut session = prepare(level, options, &control).unwrap();
    session.plan.iter_mut().zip([change]).for_each(|((_, setup), change)| change(setup));
    let report = run(session, options, disk, &mut |_| {}, &mut |states| {
        let order = (states.cost, Vec::from_iter(states.boxes.iter().rev().map(|&(x, y)| (y, x))));
        assert!(order.1.is_sorted_by(|a, b| a > b) && std::mem::replace(&mut last, order) <= last);
        let mut boxes = states.boxes.to_vec();
        boxes.sort_unstable();
        let mut added =
            states.players.iter().map(|&at| table.insert((at, boxes.clone()), states.cost));
        assert!(added.all(|twice| twice.is_none()));
        ControlFlow::Continue(())
    });
    let report = Some(report.unwrap()).filter(|report| report.status == Status::Solved)?;
    assert_eq!(report.states_expanded, table.len() as u64);
    Some(table)
}

fn in_one_run(level: &Level, objective: Objective, in_bitmaps: bool) -> Table {
    let options = Options { objective, threads: 1, ..Options::default() };
    table(level, &options, (Arc::new(Unsynced), &false.into()), |it| it.dijkstra = in_bitmaps)
        .unwrap()
}

fn floor(level: &Level) -> Vec<Position> {
    let empty = Level::new(level.tiles().clone(), [], level.player().unwrap()).unwrap();
    Space::of(&empty).states.into_iter().map(|state| state.0).collect()
}

/// Searches forward from every placing of the player and the boxes.
fn expected(level: &Level, objective: Objective) -> Table {
    let floor = floor(level);
    let (inside, sealed): (Vec<_>, Vec<_>) =
        level.boxes().iter().partition(|at| floor.contains(at));
    let mut sets = vec![(sealed, 0)];
    for _ in inside {
        let longer = |(set, from): (Vec<Position>, usize)| {
            let floor = &floor;
            (from..floor.len()).map(move |at| ([&set[..], &[floor[at]]].concat(), at + 1))
        };
        sets = sets.into_iter().flat_map(longer).collect();
    }
    let starts = sets.iter().flat_map(|(boxes, _)| {
        floor.iter().filter(|at| !boxes.contains(at)).map(|&player| (player, boxes.clone()))
    });
    let space = Space::from(level.tiles(), starts);
    let costs = space.costs_to_finish(objective == Objective::Moves);
    space.states.into_iter().zip(costs).filter_map(|(state, cost)| Some((state, cost?))).collect()
}

fn small_levels(most: u64) -> impl Strategy<Value = Drawn> {
    levels().prop_filter("too many states", move |Drawn(level)| {
        binomial(floor(level).len(), level.boxes().len()) * floor(level).len() as u64 <= most
    })
}

#[test]
fn the_table_agrees_with_exhaustive_search() {
    let (mut symmetric, mut spare, mut sealed) = (0, 0, 0);
    for_all(cases(), small_levels(20_000), |Drawn(level)| {
        for objective in OBJECTIVES {
            let expected = expected(&level, objective);
            assert!(in_one_run(&level, objective, true) == expected, "{objective:?} in bitmaps");
            assert!(in_one_run(&level, objective, false) == expected, "{objective:?} in buckets");
        }
        if let Ok(board) = Board::new(&level) {
            symmetric += usize::from(Symmetry::of(&board, true).images().len() > 1);
            spare += usize::from(board.has_spare_goals());
        }
        sealed += usize::from(level.boxes().iter().any(|at| !floor(&level).contains(at)));
    });
    assert!(symmetric > 3 && spare > 20 && sealed > 0, "{symmetric}, {spare} and {sealed}");
}

#[test]
fn boxes_behind_walls_stay_and_no_box_is_a_table_too() {
    for text in ["*#@$ .#*", "$#@$ .#.", "*#@$$.#.", "#@  .#"] {
        let level = level(&format!("########\n{text}\n########"));
        assert_eq!(in_one_run(&level, Objective::Moves, true), expected(&level, Objective::Moves));
    }
}

/// One box is in a corridor. The others fill a hall below it, where they cannot be pulled.
#[test]
fn keys_of_several_words_give_the_same_table() {
    for (width, height, words) in [(10, 9, 2), (12, 20, 8), (24, 24, 65)] {
        let mut tiles = Grid::new(width, height, Tile::Goal);
        (0..width - 1).for_each(|column| tiles[(column, 0)] = Tile::Floor);
        let level = Level::new(tiles.clone(), tiles.positions().skip(width - 1), (0, 0)).unwrap();
        let found = in_one_run(&level, Objective::Pushes, false);
        // The box has the player to its left and as many pushes to go as squares.
        assert_eq!(found.len(), (1..width).sum::<usize>());
        let to_go =
            |boxes: &[Position]| boxes.iter().find(|at| at.1 == 0).map(|at| width - 1 - at.0);
        assert!(found.iter().all(|((_, boxes), &cost)| to_go(boxes) == Some(cost as usize)));
        assert_eq!(Shape::of(&Board::whole(&level).unwrap()).words, words);
    }
}

/// Each run spills, and some have other threads than the run before.
#[test]
fn stops_and_resumes_lose_no_state() {
    let mut stops = 0;
    for_all(cases() / 20, small_levels(1500), |Drawn(level)| {
        for objective in OBJECTIVES {
            let dir = tempfile::tempdir().unwrap();
            let options =
                Options { objective, checkpoint_every: Duration::ZERO, ..Options::default() };
            let found = (2..).find_map(|commits: usize| {
                let (workers, commits_left) = (1 + commits % 2, commits.into());
                let options = Options { threads: workers, ..in_dir(dir.path(), &options) };
                let disk = Arc::new(Stopping { commits_left, stop: false.into() });
                stops += usize::from(commits > 2);
                table(&level, &options, (disk.clone(), &disk.stop), |setup| {
                    (setup.budget, setup.dijkstra) = (Budget { workers, ..TINY }, false);
                })
            });
            assert!(found == Some(expected(&level, objective)), "{objective:?}");
        }
    });
    assert!(stops > 50, "only {stops} stops");
}
