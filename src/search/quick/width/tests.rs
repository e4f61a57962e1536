use super::*;
use crate::testing::Space;
use crate::testing::routes::{CRAMPED, boards, level, replay};

/// How a search ends unless it spends `most` first, and its effort. `meddle` is called after each turn.
fn run(
    board: &Board,
    mut search: WidthSearch,
    most: u64,
    mut meddle: impl FnMut(&mut WidthSearch),
) -> (Option<End>, u64) {
    let (grid, mut effort) = (AnyGrid::new(board).unwrap(), 0);
    while effort < most {
        if let Err(end) = search.turn(board, &grid, None, &mut effort) {
            return (Some(end), effort);
        }
        meddle(&mut search);
    }
    (None, effort)
}

#[test]
fn tiny_passes_that_lose_their_states_still_give_the_verdict_of_an_exhaustive_search() {
    let (mut verdicts, mut passes) = ([0, 0], 0);
    for (seed, (level, board)) in (0..).zip(boards(1000)).filter(|it| !it.1.1.has_spare_goals()) {
        let search = WidthSearch { shortest_pass: 1, ..WidthSearch::new(seed, 1 << 20) };
        let forget = |search: &mut WidthSearch| {
            passes += u32::from(search.pass.is_none());
            if search.pass.is_none() && (u64::from(search.passes) + seed).is_multiple_of(3) {
                search.states = States::default();
            }
        };
        match run(&board, search, u64::MAX, forget).0 {
            Some(End::Route(pushes)) => {
                replay(&level, &board, &pushes);
                verdicts[0] += 1;
            }
            end => {
                assert!(
                    matches!(end, Some(End::Dry)) && Space::of(&level).solved.is_empty(),
                    "{level}"
                );
                verdicts[1] += 1;
            }
        }
    }
    assert!(
        verdicts[0] > 100 && verdicts[1] > 10 && passes > 500,
        "{verdicts:?} in {passes} passes"
    );
}

#[test]
fn a_search_that_fills_its_memory_never_runs_dry() {
    let board = Board::new(&level(CRAMPED)).unwrap();
    for memory in [0, 2000, 20_000, 60_000] {
        let (end, _) = run(&board, WidthSearch::new(0, memory), 20_000_000, |_| {});
        assert!(!matches!(end, Some(End::Dry)), "in {memory} bytes");
    }
}

#[test]
fn trails_draw_the_two_ends_together() {
    let board = Board::new(&level(CRAMPED)).unwrap();
    let effort = |meddle: fn(&mut WidthSearch)| {
        let search = |seed: u64| WidthSearch {
            shortest_pass: 300,
            ..WidthSearch::new(seed << 32, 64 << 20)
        };
        (0..4).map(|seed| run(&board, search(seed), 300_000_000, meddle).1).sum::<u64>()
    };
    let (with, without) = (effort(|_| {}), effort(|search| search.trails = Trails::default()));
    assert!(2 * with < without, "{with} against {without}");
}
