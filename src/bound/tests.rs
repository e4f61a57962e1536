//! Each bound and each deadlock rule, edge by edge, against exhaustive search on random levels.

use std::cell::Cell;
use std::collections::HashMap;

use super::*;
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Board, Metric, Push, Square};
use crate::testing::{Space, random_level};

const MEANS: Means = Means { memory: 1 << 26, parallel: false, go_on: &|| true };

/// Calls `check` for random levels, with the exhaustive search's states in the board's numbers.
fn for_levels(walks: bool, mut check: impl FnMut(&Terrain, &Space, &[Option<State>], &str)) {
    for seed in 0..500 {
        let level = random_level(seed);
        let Ok(board) = Board::new(&level) else {
            assert!(
                Space::of(&level).costs_to_finish(walks)[0].is_none_or(|cost| cost == 0),
                "seed {seed} needs a search"
            );
            continue;
        };
        let numbers: HashMap<_, _> =
            board.squares().map(|square| (board.position(square), square)).collect();
        let space = Space::of(&level);
        let number = |(player, boxes): &crate::testing::State| {
            let mut boxes: Vec<Square> =
                boxes.iter().filter_map(|at| numbers.get(at).copied()).collect();
            boxes.sort_unstable();
            boxes
                .iter()
                .all(|&square| square.index() < board.live())
                .then(|| State { boxes, player: numbers[player] })
        };
        let states: Vec<_> = space.states.iter().map(number).collect();
        check(
            &Terrain::new(board, if walks { Metric::Moves } else { Metric::Pushes }, true),
            &space,
            &states,
            &format!("seed {seed}\n{level}"),
        );
    }
}

fn push_between(board: &Board, before: &State, after: &State) -> Push {
    Push {
        from: after.player,
        way: (0..4).find(|&way| board.next(before.player, way) == after.player).unwrap() as u8,
    }
}

/// A bound that is consistent along every move of every route, and 0 at its end, is admissible.
/// Each move is judged from scratch, from its other end in both directions, and in every image.
fn is_consistent(walks: bool, recipe: impl Fn(&[Option<State>]) -> Recipe) {
    let mut informed = [0, 0];
    for_levels(walks, |terrain, space, states, context| {
        let (board, costs) = (&terrain.board, space.costs_to_finish(walks));
        let bounds = Bounds::new(
            terrain,
            &Recipe { freeze: true, both_ends: true, ..recipe(states) },
            MEANS,
        )
        .unwrap();
        let (mut judge, mut mover) = (Judge::new(&bounds), terrain.mover());
        let mut of = |state: &State| {
            mover.place(&state.boxes);
            judge.of(&mover, state.player)
        };
        // Only what follows a solved state lies on no route.
        let mut on_route = vec![false; states.len()];
        on_route[0] = costs[0].is_some();
        let mut values = vec![None; states.len()];
        let mut moves = Vec::new();
        for &(from, to, push) in &space.moves {
            if on_route[from] && !space.solved.contains(&from) && costs[to].is_some() {
                on_route[to] = true;
                moves.push((from, to, push));
            }
        }
        for (at, state) in states.iter().enumerate().filter(|state| on_route[state.0]) {
            let state =
                state.as_ref().unwrap_or_else(|| panic!("a route uses a dead square: {context}"));
            values[at] = of(state);
            let [ahead, behind] =
                values[at].unwrap_or_else(|| panic!("{state:?} is called dead: {context}"));
            assert!(
                ahead <= costs[at].unwrap() && (at != 0 || behind == 0),
                "{state:?}: {context}"
            );
            informed = [informed[0] + ahead, informed[1] + behind];
            for image in terrain.symmetry.images() {
                let mut boxes: Vec<_> =
                    state.boxes.iter().map(|&square| image.square(square)).collect();
                boxes.sort_unstable();
                assert_eq!(
                    of(&State { boxes, player: image.square(state.player) }),
                    values[at],
                    "{state:?}: {context}"
                );
            }
        }
        for state in
            states.iter().zip(&on_route).filter_map(|(state, &on)| state.as_ref().filter(|_| on))
        {
            mover.place(&state.boxes);
            for direction in SearchDirection::BOTH {
                assert!(
                    !judge.holds_pattern(&mut mover, state.player, direction),
                    "{state:?}: {context}"
                );
            }
        }
        for (from, to, push) in moves {
            let ([before, after], cost) =
                ([from, to].map(|at| values[at].unwrap()), u32::from(push || walks));
            assert!(
                before[0] <= after[0] + cost && after[1] <= before[1] + cost,
                "move {from} to {to}: {context}"
            );
            let [first, second] = [from, to].map(|at| states[at].as_ref().unwrap());
            for (direction, here, there, value) in
                [(Forward, first, second, after), (Backward, second, first, before)]
                    .into_iter()
                    .filter(|_| push)
            {
                let push = push_between(board, first, second);
                assert!(board.can_push(push.from, push.way.into()), "{push:?}: {context}");
                judge.enter(&here.boxes, here.player);
                mover.place(&there.boxes);
                assert!(
                    judge.shift(&mover, push, direction),
                    "{push:?} from {first:?} is called dead: {context}"
                );
                assert_eq!(
                    judge.at(&mover, there.player),
                    Some(value),
                    "{push:?} from {first:?}: {context}"
                );
            }
        }
    });
    assert!(informed[0] > 1000 && informed[1] > 1000, "the bound says too little: {informed:?}");
}

#[test]
fn matching_is_consistent() {
    for walks in [true, false] {
        is_consistent(walks, |_| Recipe { matching: true, ..Recipe::default() });
    }
}

#[test]
fn round_trip_is_consistent_however_roughly_it_is_tuned() {
    for rounds in [9, 150] {
        let samples = |states: &[Option<State>], step| {
            states.iter().flatten().step_by(step).take(8).cloned().collect()
        };
        is_consistent(true, |states| Recipe {
            samples: samples(states, 7),
            backward_samples: if rounds == 9 { Vec::new() } else { samples(states, 11) },
            rounds,
            ..Recipe::default()
        });
    }
}

#[test]
fn corridors_are_consistent() {
    is_consistent(true, |_| Recipe { corridors: true, ..Recipe::default() });
}

#[test]
fn tours_are_consistent() {
    is_consistent(true, |_| Recipe { tour: Some(true), ..Recipe::default() });
}

#[test]
fn subsets_are_consistent() {
    for size in 1..=subsets::MAX_SIZE {
        let large_enough = Cell::new(0);
        is_consistent(true, |states| {
            let boxes = states[0].as_ref().unwrap().boxes.len();
            large_enough.update(|count| count + usize::from(boxes >= size));
            let patterns = if size % 2 == 0 { 0 } else { 2 };
            Recipe { subsets: size.min(boxes), patterns, ..Recipe::default() }
        });
        assert!(large_enough.get() >= 10, "{large_enough:?} levels have {size} boxes");
    }
}

#[test]
fn patterns_spare_every_route() {
    let size = |states: &[Option<State>]| states[0].as_ref().unwrap().boxes.len();
    is_consistent(true, |states| Recipe {
        matching: true,
        patterns: size(states),
        ..Recipe::default()
    });
    is_consistent(false, |states| Recipe {
        matching: true,
        patterns: size(states) - 1,
        ..Recipe::default()
    });
}

/// With patterns as large as the level, every push that loses it is known, and still seen after a walk.
#[test]
fn patterns_of_every_box_find_every_deadlock() {
    let mut found = 0;
    for_levels(true, |terrain, space, states, context| {
        let (board, costs) = (&terrain.board, space.costs_to_finish(true));
        if !(2..=patterns::MAX_SIZE).contains(&board.boxes().len()) {
            return;
        }
        let bounds = Bounds::new(
            terrain,
            &Recipe { patterns: board.boxes().len(), ..Recipe::default() },
            MEANS,
        )
        .unwrap();
        let (mut judge, mut mover) = (Judge::new(&bounds), terrain.mover());
        for &(from, to, _) in space
            .moves
            .iter()
            .filter(|&&(from, to, _)| costs[from].is_some() && costs[to].is_none())
        {
            let (Some(before), Some(after)) = (&states[from], &states[to]) else { continue };
            let push = push_between(board, before, after);
            mover.place(&after.boxes);
            if board.can_push(push.from, push.way.into()) {
                assert!(
                    judge.is_dead(&mover, push, Forward),
                    "{push:?} from {before:?}: {context}"
                );
                found += 1;
                let walks = space.moves.iter().filter(|step| step.0 == to && !step.2);
                for walked in walks.filter_map(|step| states[step.1].as_ref()) {
                    assert!(
                        judge.holds_pattern(&mut mover, walked.player, Forward),
                        "{walked:?}: {context}"
                    );
                }
            }
        }
    });
    assert!(found > 1000, "only {found} deadlocks");
}
