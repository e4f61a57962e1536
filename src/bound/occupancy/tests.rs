//! The occupancy bound, move by move, against exhaustive search on random levels.

use super::lane::{Lane, Lesson, add};
use super::moves::Move;
use super::program::Draft;
use super::repair::{Heading, PARTS, Potential};
use super::{Occupancy, Settings};
use crate::board::Metric::Moves;
use crate::board::State;
use crate::bound::tests::{for_levels, is_consistent, only, some_states};

/// The samples include dead states, for which the program has no solution.
#[test]
fn lanes_are_consistent_whatever_they_are_tuned_for() {
    is_consistent(Moves, |states| {
        let lesson =
            |step| Lesson { effort: 0, samples: [step, 11].map(|step| some_states(states, step)) };
        only::<Occupancy>(Settings { lessons: vec![lesson(3), lesson(7)], ..Settings::default() })
    });
}

/// Soundness must not depend on the numerical method, so the drafts here are noise.
#[test]
fn any_draft_is_repaired_to_obey_every_move() {
    let (mut rng, mut tolled) = (fastrand::Rng::with_seed(1), 0);
    for_levels(Moves, 300, |terrain, space, states, context| {
        let (board, size) = (&terrain.board, [0.05, 0.3, 3.0][rng.usize(..3)]);
        let watched: Vec<_> = board.live_squares().filter(|_| rng.u8(..4) > 0).collect();
        let mut noise = |count| (0..count).map(|_| size * (rng.f32() - 0.5)).collect::<Vec<_>>();
        let draft = Draft {
            heights: noise(board.floor()),
            charges: noise(board.sides().count(board.live())),
            tolls: noise(board.floor() * watched.len()),
            watched,
        };
        let solved: Vec<State> = space.solved.iter().filter_map(|&at| states[at].clone()).collect();
        let (moves, start) = (Move::all(board), [terrain.start()]);
        let undone: Vec<_> = moves.iter().map(|step| step.reversed()).collect();
        let headings = [
            Heading { board, moves: &moves, sign: 1.0, sources: &start, targets: &solved },
            Heading { board, moves: &undone, sign: -1.0, sources: &solved, targets: &start },
        ];
        let costs = space.costs_to_finish(true);
        for heading in headings.iter().filter(|_| !solved.is_empty()) {
            let potential = Potential::repair(heading, &draft, &|| true).unwrap();
            assert!(
                heading.targets.iter().all(|state| potential.of(board, state) <= 0),
                "{context}"
            );
            for &(from, to, _) in space.moves.iter().filter(|step| costs[step.1].is_some()) {
                let [from, to] =
                    [from, to].map(|at| potential.of(board, states[at].as_ref().unwrap()));
                let fall = if heading.sign > 0.0 { from - to } else { to - from };
                assert!(fall <= PARTS, "a move falls by {fall}: {context}");
            }
            let has_toll = |&square: &_| potential.toll(board.player(), square) != 0;
            tolled += usize::from(draft.watched.iter().any(has_toll));
        }
    });
    assert!(tolled > 100, "only {tolled} potentials kept their tolls");
}

#[test]
fn a_lane_tuned_for_the_start_comes_near_the_optimum() {
    let (mut bounds, mut optima) = (0.0, 0.0);
    for_levels(Moves, 200, |terrain, space, _, _| {
        let Some(optimum) = space.costs_to_finish(true)[0] else { return };
        let lesson = Lesson { effort: 1, samples: Default::default() };
        let (lane, start) = (Lane::tune(terrain, &lesson, &|| true).unwrap(), terrain.start());
        let stance = |&square| terrain.board.sides().stance(square, start.player);
        let stances: Vec<_> = start.boxes.iter().map(stance).collect();
        let [parts, _] = add(lane.charge(&stances), lane.rest(&start.boxes, start.player));
        bounds += f64::from(parts) / PARTS as f64 / terrain.symmetry.images().len() as f64;
        optima += f64::from(optimum);
    });
    assert!(bounds > 0.85 * optima, "{bounds} against {optima}");
}
