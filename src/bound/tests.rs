//! Each bound and each deadlock rule, edge by edge, against exhaustive search on random levels.

use std::collections::HashMap;

use super::list::{Choices, Listed, for_each_bound};
use super::matching::Matching;
use super::potential::{Order, Tuner};
use super::{BoundConfig, Bounds, Evaluator};
use crate::board::Metric::{self, Moves, Pushes};
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Board, Cost, Push, Square, State, Terrain};
use crate::build_limits::{ALONE, BuildLimits};
use crate::deadlock::Patterns;
use crate::testing::{Drawn, Space, for_all, levels};

pub(super) const LIMITS: BuildLimits = BuildLimits::alone(1 << 26, &|| true);

/// Calls `check` for random levels, with the exhaustive search's states in the board's numbers.
pub(super) fn for_levels(
    metric: Metric,
    cases: u32,
    mut check: impl FnMut(&Terrain, &Space, &[Option<State>], &str),
) {
    for_all(cases, levels(), |Drawn(level)| {
        let Ok(board) = Board::new(&level) else {
            assert!(
                Space::of(&level).costs_to_finish(metric == Moves)[0].is_none_or(|cost| cost == 0),
                "it needs a search"
            );
            return;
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
        check(&Terrain::new(board, metric, true), &space, &states, &format!("\n{level}"));
    });
}

fn push_between(board: &Board, before: &State, after: &State) -> Push {
    Push {
        from: after.player,
        way: (0..4).find(|&way| board.next(before.player, way) == after.player).unwrap() as u8,
    }
}

type Configure<'a> = dyn Fn(&mut Bounds, &[Option<State>]) + 'a;

pub(super) fn no_bounds(terrain: &Terrain) -> Bounds<'_> {
    let config = BoundConfig { cheap_rules: true, bidirectional: true, ..BoundConfig::default() };
    Bounds::new(terrain, &config, LIMITS).unwrap()
}

/// A bound that is consistent along every move of every route, and 0 at its end, is admissible.
/// Each move is evaluated from scratch, from its other end in both directions, and in every image.
/// Returns the sum of its values in each direction.
pub(super) fn check_consistency(metric: Metric, cases: u32, config: &Configure) -> [u32; 2] {
    let mut informed = [0, 0];
    for_levels(metric, cases, |terrain, space, states, context| {
        let (board, costs) = (&terrain.board, space.costs_to_finish(metric == Moves));
        let mut bounds = no_bounds(terrain);
        config(&mut bounds, states);
        let (mut evaluator, mut mover) = (Evaluator::new(&bounds), terrain.mover());
        let mut of = |state: &State| {
            mover.place(&state.boxes);
            evaluator.of(&mover, state.player).map(|bounds| bounds.map(Cost::get))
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
                ahead <= costs[at].unwrap(),
                "{metric:?}: {ahead} is too high for {state:?}: {context}"
            );
            assert!(
                at != 0 || behind == 0,
                "{metric:?}: the start is {behind} from itself: {context}"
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
                    !evaluator.holds_pattern(&mut mover, state.player, direction),
                    "{state:?}: {context}"
                );
            }
        }
        for (from, to, push) in moves {
            let ([before, after], cost) =
                ([from, to].map(|at| values[at].unwrap()), u32::from(push || metric == Moves));
            assert!(
                before[0] <= after[0] + cost && after[1] <= before[1] + cost,
                "{metric:?}: {before:?} at {:?}, but {after:?} at {:?}: {context}",
                states[from],
                states[to]
            );
            let [first, second] = [from, to].map(|at| states[at].as_ref().unwrap());
            for (direction, here, there, value) in
                [(Forward, first, second, after), (Backward, second, first, before)]
                    .into_iter()
                    .filter(|_| push)
            {
                let push = push_between(board, first, second);
                assert!(board.can_push(push.from, push.way.into()), "{push:?}: {context}");
                evaluator.enter(&here.boxes, here.player);
                mover.place(&there.boxes);
                assert!(
                    evaluator.shift(&mover, push, direction),
                    "{push:?} from {first:?} is called dead: {context}"
                );
                assert_eq!(
                    evaluator.at(&mover, there.player),
                    Some(value.map(Cost::new)),
                    "{push:?} from {first:?}: {context}"
                );
            }
        }
    });
    informed
}

pub(super) fn is_consistent(metric: Metric, config: impl Fn(&mut Bounds, &[Option<State>])) {
    let informed = check_consistency(metric, 500, &config);
    assert!(informed[0] > 1000 && informed[1] > 1000, "the bound says too little: {informed:?}");
}

pub(super) fn add_patterns(bounds: &mut Bounds, size: usize) {
    if (2..=Patterns::MAX_SIZE).contains(&size) {
        assert!(bounds.build_patterns(size, u64::MAX, LIMITS));
    }
}

/// Lends the order for a tuning of this effort, for some of the states.
pub(super) fn with_order<R>(
    bounds: &Bounds,
    states: &[Option<State>],
    effort: u64,
    then: impl FnOnce(Order) -> R,
) -> R {
    let samples =
        [5, 7].map(|step| Vec::from_iter(states.iter().flatten().step_by(step).take(8).cloned()));
    then(Order {
        terrain: bounds.terrain(),
        patterns: bounds.patterns(),
        former: bounds.potential(),
        samples: samples.each_ref().map(Vec::as_slice),
        length: 20,
        effort,
        memory: LIMITS.memory,
        go_on: LIMITS.go_on,
    })
}

/// Adds a potential from a tuning of this effort, of which it makes only some.
pub(super) fn tune(bounds: &mut Bounds, states: &[Option<State>], effort: u64, made: u64) {
    if let Some(mut tuner) = with_order(bounds, states, effort, Tuner::new) {
        tuner.advance(made, ALONE, &|| true);
        let tuned = tuner.finish(bounds.terrain(), ALONE);
        bounds.change_potentials(|all| all.extend(tuned));
    }
}

/// A new bound is tested here as soon as it is listed.
#[test]
fn every_listed_bound_is_consistent_in_each_of_its_metrics() {
    fn check<B: Listed>() {
        for &metric in B::METRICS {
            println!("checking {} for {metric:?}", std::any::type_name::<B>());
            is_consistent(metric, |bounds, states| {
                if !bounds.build::<B>(LIMITS.memory) && !B::suits(bounds.terrain()) {
                    tune(bounds, states, 2_000_000, u64::MAX);
                }
            });
        }
    }
    for_each_bound!(B => check::<B>());
}

#[test]
fn patterns_spare_every_route() {
    for (metric, spared) in [(Moves, 0), (Pushes, 1)] {
        is_consistent(metric, |bounds, _| {
            bounds.build::<Matching>(LIMITS.memory);
            add_patterns(
                bounds,
                (bounds.terrain().board.boxes().len() - spared).min(Patterns::MAX_SIZE),
            );
        });
    }
}

/// A stored search is rebucketed only if the fingerprint changes, so it must whenever a value does.
#[test]
fn equal_fingerprints_mean_equal_bounds() {
    let (mut alike, mut unlike) = (0, 0);
    for_levels(Moves, 80, |terrain, _, states, context| {
        let mut configs: Vec<Box<Configure>> = vec![
            Box::new(|_, _| {}),
            Box::new(|bounds, states| tune(bounds, states, 2_000_000, 100_000)),
            Box::new(|bounds, states| tune(bounds, states, 2_000_000, 200_000)),
            Box::new(|bounds, states| tune(bounds, states, 9_000_000, 200_000)),
        ];
        for_each_bound!(B => configs.push(Box::new(|bounds, _| _ = bounds.build::<B>(LIMITS.memory))));
        let (mut seen, mut mover) = (HashMap::new(), terrain.mover());
        for (at, config) in configs.iter().enumerate() {
            let [mut bounds, mut again] = [terrain; 2].map(no_bounds);
            config(&mut bounds, states);
            config(&mut again, states);
            assert_eq!(again.fingerprint(), bounds.fingerprint(), "{at}: {context}");
            let mut evaluator = Evaluator::new(&bounds);
            let values = Vec::from_iter(states.iter().flatten().take(300).map(|state| {
                mover.place(&state.boxes);
                evaluator.of(&mover, state.player)
            }));
            if let Some(earlier) = seen.insert(bounds.fingerprint(), values.clone()) {
                assert!(earlier == values, "{at}: {context}");
                alike += 1;
            } else {
                unlike += 1;
            }
        }
    });
    assert!(alike > 50 && unlike > 200, "{alike} alike and {unlike} unlike");
}

#[test]
fn a_stored_configuration_keeps_the_bounds_that_are_left() {
    let stored = serde_json::json!({
        "freeze": true, "both_ends": true, "matching": true, "corridors": false, "tour": true,
        "samples": [], "rounds": 0, "backward_samples": [], "subsets": 2, "patterns": 3,
        "pattern_room": 99, "vets": [true, false], "subsets_tried": 1, "tuned_at": 77,
    });
    let bounds = Choices { matching: Some(true), corridors: Some(false), potential: None };
    let expected = BoundConfig {
        cheap_rules: true,
        bidirectional: true,
        patterns: 3,
        pattern_room: 99,
        rechecks: [true, false],
        bounds,
    };
    assert_eq!(serde_json::from_value::<BoundConfig>(stored).unwrap(), expected);
}

/// With patterns as large as the level, every push that loses it is known, and still seen after a walk.
#[test]
fn patterns_of_every_box_find_every_deadlock() {
    let mut found = 0;
    for_levels(Moves, 500, |terrain, space, states, context| {
        let (board, costs) = (&terrain.board, space.costs_to_finish(true));
        if !(2..=Patterns::MAX_SIZE).contains(&board.boxes().len()) {
            return;
        }
        let bounds = Bounds::new(
            terrain,
            &BoundConfig { patterns: board.boxes().len(), ..BoundConfig::default() },
            LIMITS,
        )
        .unwrap();
        let (mut evaluator, mut mover) = (Evaluator::new(&bounds), terrain.mover());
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
                    evaluator.is_dead(&mover, push, Forward),
                    "{push:?} from {before:?}: {context}"
                );
                found += 1;
                let walks = space.moves.iter().filter(|step| step.0 == to && !step.2);
                for walked in walks.filter_map(|step| states[step.1].as_ref()) {
                    assert!(
                        evaluator.holds_pattern(&mut mover, walked.player, Forward),
                        "{walked:?}: {context}"
                    );
                }
            }
        }
    });
    assert!(found > 1000, "only {found} deadlocks");
}

#[test]
fn stored_tables_load_as_they_were() {
    for_levels(Moves, 40, |terrain, _, states, _| {
        let (mut built, mut bytes) = (no_bounds(terrain), Vec::new());
        built.build::<Matching>(LIMITS.memory);
        add_patterns(&mut built, terrain.board.boxes().len().min(3));
        tune(&mut built, states, 20_000_000, 500_000);
        built.store(&mut bytes).unwrap();
        let loaded = Bounds::load(terrain, built.config(), &mut &bytes[..]).unwrap();
        assert_eq!((loaded.fingerprint(), loaded.bytes()), (built.fingerprint(), built.bytes()));
        let (mut evaluators, mut mover) = ([&built, &loaded].map(Evaluator::new), terrain.mover());
        for state in states.iter().flatten().take(300) {
            mover.place(&state.boxes);
            let [built, loaded] = evaluators.each_mut().map(|evaluator| {
                (
                    evaluator.of(&mover, state.player),
                    evaluator.holds_pattern(&mut mover, state.player, Forward),
                )
            });
            assert_eq!(built, loaded);
        }
    });
}
