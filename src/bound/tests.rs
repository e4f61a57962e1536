//! Each bound and each deadlock rule, edge by edge, against exhaustive search on random levels.

use std::cell::Cell;
use std::collections::HashMap;

use super::corridors::{self, Corridors};
use super::list::{Listed, for_each_bound};
use super::lower_bound::{Growth, LowerBound};
use super::matching::{self, Matching};
use super::pattern_database::{self, PatternDatabase};
use super::round_trip::{self, RoundTrip};
use super::tour::{self, Tour};
use super::{BoundConfig, Bounds, Evaluator};
use crate::board::Metric::{self, Moves, Pushes};
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::{Board, Cost, Push, Ranks, Square, State, Terrain};
use crate::build_limits::BuildLimits;
use crate::deadlock::Patterns;
use crate::testing::{Drawn, Space, for_all, levels};

const LIMITS: BuildLimits = BuildLimits::alone(1 << 26, &|| true);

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

type Configure<'a> = dyn Fn(&Terrain, &[Option<State>]) -> BoundConfig + 'a;

/// A bound that is consistent along every move of every route, and 0 at its end, is admissible.
/// Each move is evaluated from scratch, from its other end in both directions, and in every image.
/// Returns the sum of its values in each direction.
fn check_consistency(metric: Metric, cases: u32, config: &Configure) -> [u32; 2] {
    let mut informed = [0, 0];
    for_levels(metric, cases, |terrain, space, states, context| {
        let (board, costs) = (&terrain.board, space.costs_to_finish(metric == Moves));
        let bounds = Bounds::new(
            terrain,
            &BoundConfig { cheap_rules: true, bidirectional: true, ..config(terrain, states) },
            LIMITS,
        )
        .unwrap();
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

pub(super) fn is_consistent(metric: Metric, config: impl Fn(&[Option<State>]) -> BoundConfig) {
    let informed = check_consistency(metric, 500, &|_, states| config(states));
    assert!(informed[0] > 1000 && informed[1] > 1000, "the bound says too little: {informed:?}");
}

/// A configuration with one bound.
pub(super) fn only<B: Listed>(settings: B::Settings) -> BoundConfig {
    let mut config = BoundConfig::default();
    *B::settings_mut(&mut config.bounds) = settings;
    config
}

fn with_matching() -> BoundConfig {
    only::<Matching>(matching::Settings { wanted: true })
}

fn with_database(size: usize) -> BoundConfig {
    only::<PatternDatabase>(pattern_database::Settings { size, rejected: 0 })
}

pub(super) fn some_states(states: &[Option<State>], step: usize) -> Vec<State> {
    states.iter().flatten().step_by(step).take(8).cloned().collect()
}

/// A new bound is tested here as soon as it is listed, with the settings that a long search gets.
#[test]
fn every_listed_bound_is_consistent_in_each_of_its_metrics() {
    fn check<B: Listed>() {
        println!("checking the {} bound", B::NAME);
        for &metric in B::METRICS {
            let informed = check_consistency(metric, 150, &|terrain, states| {
                let (samples, initial) = (some_states(states, 5), B::initial(terrain));
                let growth = Growth {
                    terrain,
                    work: 1 << 20,
                    slope: 0.5,
                    samples: [&samples; 2],
                    rebucketing: true,
                };
                only::<B>(B::proposals(&initial, &growth).into_iter().next().unwrap_or(initial))
            });
            assert!(informed[0] > 0, "the {} bound is never built, or is always zero", B::NAME);
        }
    }
    for_each_bound!(B => check::<B>());
}

#[test]
fn matching_is_consistent() {
    for metric in [Moves, Pushes] {
        is_consistent(metric, |_| with_matching());
    }
}

#[test]
fn round_trip_is_consistent_however_roughly_it_is_tuned() {
    for rounds in [9, 150] {
        is_consistent(Moves, |states| {
            only::<RoundTrip>(round_trip::Settings {
                samples: some_states(states, 7),
                backward_samples: if rounds == 9 { Vec::new() } else { some_states(states, 11) },
                rounds,
                tuned_at: 0,
            })
        });
    }
}

#[test]
fn corridors_are_consistent() {
    is_consistent(Moves, |_| only::<Corridors>(corridors::Settings { wanted: true }));
}

#[test]
fn tours_are_consistent() {
    is_consistent(Moves, |_| only::<Tour>(tour::Settings { wanted: Some(true) }));
}

#[test]
fn pattern_databases_are_consistent() {
    for size in 1..=Ranks::MAX {
        let large_enough = Cell::new(0);
        is_consistent(Moves, |states| {
            let boxes = states[0].as_ref().unwrap().boxes.len();
            large_enough.update(|count| count + usize::from(boxes >= size));
            BoundConfig {
                patterns: if size % 2 == 0 { 0 } else { 2 },
                ..with_database(size.min(boxes))
            }
        });
        assert!(large_enough.get() >= 10, "{large_enough:?} levels have {size} boxes");
    }
}

#[test]
fn patterns_spare_every_route() {
    let size = |states: &[Option<State>]| states[0].as_ref().unwrap().boxes.len();
    is_consistent(Moves, |states| BoundConfig { patterns: size(states), ..with_matching() });
    is_consistent(Pushes, |states| BoundConfig { patterns: size(states) - 1, ..with_matching() });
}

/// A stored search is rebucketed only if the fingerprint changes, so it must whenever a value does.
#[test]
fn equal_fingerprints_mean_equal_bounds() {
    let (mut alike, mut unlike) = (0, 0);
    for_levels(Moves, 60, |terrain, _, states, context| {
        let tuned = |step, rounds| {
            only::<RoundTrip>(round_trip::Settings {
                samples: some_states(states, step),
                rounds,
                ..Default::default()
            })
        };
        let configs = [
            BoundConfig::default(),
            with_matching(),
            BoundConfig { patterns: 2, ..with_matching() },
            only::<Corridors>(corridors::Settings { wanted: true }),
            only::<Tour>(tour::Settings { wanted: Some(true) }),
            tuned(7, 9),
            tuned(7, 90),
            tuned(3, 90),
            with_database(1),
            with_database(terrain.board.boxes().len().min(2)),
        ];
        let (mut seen, mut mover) = (HashMap::new(), terrain.mover());
        for (config, bidirectional) in
            configs.iter().flat_map(|config| [(config, true), (config, false)])
        {
            let config = BoundConfig { bidirectional, ..config.clone() };
            let bounds = Bounds::new(terrain, &config, LIMITS).unwrap();
            let again = Bounds::new(terrain, bounds.config(), LIMITS).unwrap();
            assert_eq!(again.fingerprint(), bounds.fingerprint(), "{config:?}: {context}");
            let mut evaluator = Evaluator::new(&bounds);
            let values = Vec::from_iter(states.iter().flatten().take(300).map(|state| {
                mover.place(&state.boxes);
                evaluator.of(&mover, state.player)
            }));
            if let Some(earlier) = seen.insert(bounds.fingerprint(), values.clone()) {
                assert!(earlier == values, "{config:?}: {context}");
                alike += 1;
            } else {
                unlike += 1;
            }
        }
    });
    assert!(alike > 50 && unlike > 500, "{alike} alike and {unlike} unlike");
}

/// Were it to change, the first release's work directories would be rebucketed on resuming.
#[test]
fn a_stored_configuration_keeps_its_names_and_its_fingerprint() {
    let stored = serde_json::json!({
        "freeze": true, "both_ends": true, "matching": true, "corridors": false, "tour": true,
        "samples": [], "rounds": 0, "backward_samples": [], "subsets": 2, "patterns": 0,
        "pattern_room": 0, "vets": [true, false], "subsets_tried": 1, "tuned_at": 77,
    });
    let level = "#######\n#@$ . #\n# $ . #\n#     #\n#######".parse().unwrap();
    let terrain = Terrain::new(Board::new(&level).unwrap(), Moves, true);
    let bounds =
        Bounds::new(&terrain, &serde_json::from_value(stored.clone()).unwrap(), LIMITS).unwrap();
    let written = serde_json::to_value(bounds.config()).unwrap();
    stored
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(name, value)| assert_eq!(&written[name], value, "{name}"));
    // Python's `zlib.crc32(b"\1\1\0\2tour", 1)`.
    assert_eq!(bounds.fingerprint(), 0xf200_a1c8);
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

/// A load that builds anything anew is given up, so the dear tables must really come from the bytes.
#[test]
fn stored_tables_load_without_being_built() {
    for_levels(Moves, 40, |terrain, _, states, _| {
        let (samples, mut config) = (some_states(states, 5), BoundConfig::initial(terrain, true));
        let growth = Growth {
            terrain,
            work: 1 << 18,
            slope: 0.5,
            samples: [&samples; 2],
            rebucketing: true,
        };
        for_each_bound!(B => {
            let settings = B::settings_mut(&mut config.bounds);
            B::proposals(settings, &growth).into_iter().take(1).for_each(|next| *settings = next);
        });
        config.patterns = terrain.board.boxes().len().min(3);
        let (built, mut bytes) = (Bounds::new(terrain, &config, LIMITS).unwrap(), Vec::new());
        built.store(&mut bytes).unwrap();
        let never = BuildLimits { go_on: &|| false, ..LIMITS };
        let loaded = Bounds::load(terrain, built.config(), never, &mut &bytes[..]).unwrap();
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
