//! The potential, edge by edge against exhaustive search, however well or badly it is tuned.

use std::cell::{Cell, RefCell};

use super::moves::Move;
use super::region::Region;
use super::{Order, Potential, Potentials, Tuner, choice, exact, occupancy};
use crate::board::Metric::Moves;
use crate::board::{Board, Terrain};
use crate::bound::Evaluator;
use crate::bound::lower_bound::LowerBound;
use crate::bound::tests::{
    add_patterns, check_consistency, for_levels, is_consistent, no_bounds, tune, with_order,
};
use crate::build_limits::ALONE;
use crate::parallel::Pool;
use crate::ranks::threads;
use crate::table::snapshot::take;

#[test]
fn it_is_consistent_after_a_few_iterations_and_after_several_tunings() {
    // Levels with regions: all, those with symmetry, and those with spare goals.
    let counts = Cell::new([0; 3]);
    for made in [300_000, u64::MAX] {
        check_consistency(Moves, 200, &|bounds, states| {
            let terrain = bounds.terrain();
            add_patterns(bounds, terrain.board.boxes().len().min(3));
            [8_000_000, 24_000_000]
                .into_iter()
                .for_each(|effort| tune(bounds, states, effort, made));
            if bounds.potential().is_some_and(Potential::has_regions) {
                let kinds =
                    [true, terrain.symmetry.images().len() > 1, terrain.board.has_spare_goals()];
                counts
                    .update(|counts| std::array::from_fn(|at| counts[at] + usize::from(kinds[at])));
            }
        });
    }
    assert!(counts.get().iter().all(|&count| count >= 20), "{counts:?}");
}

#[test]
fn the_quick_tuning_is_consistent() {
    is_consistent(Moves, |bounds, states| {
        let tuned = with_order(bounds, states, 3_000_000, occupancy::tune);
        bounds.change_potentials(|all| all.extend(tuned.map(|it| it.0)));
    });
}

#[test]
fn it_is_consistent_whatever_the_duals_are() {
    let rng = RefCell::new(fastrand::Rng::with_seed(25));
    let informed = check_consistency(Moves, 500, &|bounds, _| {
        let (terrain, board, mut rng) =
            (bounds.terrain(), &bounds.terrain().board, rng.borrow_mut());
        let activity = Vec::from_iter(board.live_squares().map(|_| rng.f32()));
        let shape = (rng.usize(1..20), rng.usize(1..=board.live().min(5)));
        let regions = choice::regions(terrain, &activity, &[], shape);
        let regions = regions.into_iter().map(|squares| Region::new(terrain, None, squares));
        let (regions, scale, seed) =
            (Vec::from_iter(regions), rng.choice([0.5, 3.0, 1e3, 1e12]).unwrap(), rng.u64(..));
        let noise = |key: [usize; 4]| {
            (fastrand::Rng::with_seed(
                key.iter().fold(seed, |hash, &it| hash.wrapping_mul(1009) ^ it as u64),
            )
            .f32()
                - 0.5)
                * scale
        };
        let duals = exact::Duals {
            heights: (0..board.floor()).map(|at| noise([0, at, 0, 0])).collect(),
            charges: (0..board.sides().count(board.live()))
                .map(|at| noise([1, at, 0, 0]))
                .collect(),
            toll: &|region, filling, player| noise([2, region, filling, player.index()]) / 8.0,
            transfer: Some(&|step, region, place| noise([3, step, region, place]) / 32.0),
        };
        let potential = exact::potential(terrain, &regions, &duals);
        bounds.change_potentials(|all| all.extend(potential));
    });
    assert!(informed[0] > 100 && informed[1] > 100, "the bound says too little: {informed:?}");
}

/// Stores a tuning after so many turns of this effort, takes it up again, and finishes it.
fn interrupted(order: Order, turns: usize, effort: u64) -> Option<Potential> {
    let (mut tuner, mut bytes) = (Tuner::new(order).unwrap(), Vec::new());
    (0..turns).for_each(|_| _ = tuner.advance(effort, ALONE, &|| true));
    tuner.store(&mut bytes).unwrap();
    let mut tuner = Tuner::resume(order, take(&mut &bytes[..]).unwrap()).unwrap();
    tuner.advance(u64::MAX, ALONE, &|| true);
    tuner.finish(order.terrain, ALONE)
}

/// That is the gap which single squares leave. A tuning that is stored and taken up again closes some.
#[test]
fn regions_close_most_of_the_gap_at_the_start() {
    let mut gaps = [0; 3];
    for_levels(Moves, 150, |terrain, space, _, _| {
        let Some(optimum) = space.costs_to_finish(true)[0] else { return };
        let mut all = [terrain; 3].map(no_bounds);

        let quick = with_order(&all[0], &[], 30_000_000, occupancy::tune);
        all[0].change_potentials(|all| all.extend(quick.map(|it| it.0)));
        tune(&mut all[1], &[], 30_000_000, u64::MAX);
        let resumed = with_order(&all[2], &[], 30_000_000, |it| interrupted(it, 1, 10_000_000));
        all[2].change_potentials(|all| all.extend(resumed));
        let mut mover = terrain.mover();
        mover.place(terrain.board.boxes());
        for (gap, bounds) in gaps.iter_mut().zip(&all) {
            *gap += optimum
                - Evaluator::new(bounds).of(&mover, terrain.board.player()).unwrap()[0].get();
        }
    });
    assert!(gaps[0] > 30 && 2 * gaps[1] < gaps[0] && gaps[2] < gaps[0], "{gaps:?}");
}

#[test]
fn a_tuning_that_is_stored_and_taken_up_again_at_any_point_loses_little() {
    let level = crate::testing::routes::level(crate::testing::routes::DEPOT);
    let terrain = &Terrain::new(Board::new(&level).unwrap(), Moves, true);
    let mut whole = no_bounds(terrain);
    tune(&mut whole, &[], 600_000_000, u64::MAX);
    assert!(whole.potential().is_some());
    let whole = whole.of_start().unwrap();
    let bounds = [300, 700, 800, 1000, 1100, 1200].map(|iterations| {
        let mut bounds = no_bounds(terrain);
        let potential = with_order(&bounds, &[], 600_000_000, |it| interrupted(it, iterations, 1));
        bounds.change_potentials(|all| all.extend(potential));
        bounds.of_start().unwrap()
    });
    assert!(bounds.iter().all(|bound| bound + 2 >= whole), "{bounds:?} against {whole}");
}

#[test]
fn a_wide_hall_in_which_little_happens_gets_regions() {
    let level = crate::testing::shapes::drawn(24, 21, |at| match at {
        (0 | 23, _) | (_, 0 | 20) => '#',
        (9, 10) => '@',
        (10 | 11, 10) => '$',
        (13 | 14, 10) => '.',
        _ => ' ',
    });
    let terrain = &Terrain::new(Board::new(&level).unwrap(), Moves, true);
    assert!(with_order(&no_bounds(terrain), &[], 3_000_000_000, Tuner::new).is_some());
}

#[test]
fn a_tuning_of_large_regions_does_not_diverge() {
    let level = crate::testing::routes::level(crate::testing::routes::DEPOT);
    let terrain = &Terrain::new(Board::new(&level).unwrap(), Moves, true);
    let mut bounds = no_bounds(terrain);
    tune(&mut bounds, &[], 100_000_000, u64::MAX);
    let before = bounds.of_start().unwrap();
    tune(&mut bounds, &[], 4_000_000_000, u64::MAX);
    let size = bounds.potential().unwrap().terms.region_size();
    assert!(size >= 8 && bounds.of_start().unwrap() > before, "{size} squares");
}

#[test]
fn any_number_of_threads_tunes_the_same_potential() {
    let level = crate::testing::routes::level(crate::testing::routes::DEPOT);
    let terrain = &Terrain::new(Board::new(&level).unwrap(), Moves, true);
    let checksums = [1, 3].map(|threads| {
        let mut bounds = no_bounds(terrain);
        let step = Box::new(|| tune(&mut bounds, &[], 600_000_000, 60_000_000));
        Pool::new(threads).unwrap().run(step, &mut || {});
        let potential = bounds.potential().unwrap();
        assert!(
            potential.lesson.size * Move::all(&terrain.board).count() > 8000,
            "it has one strip"
        );
        bounds.get::<Potentials>().unwrap().checksum()
    });
    assert_eq!(checksums[0], checksums[1]);
}

/// The third rank has no rows, and the second is halted for a while.
#[test]
fn ranks_divide_a_tuning_and_all_get_the_potential_that_one_would() {
    let level = crate::testing::routes::level(crate::testing::routes::DEPOT);
    let terrain = &Terrain::new(Board::new(&level).unwrap(), Moves, true);
    let [alone, together] = [(1, 1), (3, 2)].map(|(size, members)| {
        threads::run(size, |ranks| {
            let mut bounds = no_bounds(terrain);
            let mut tuner = with_order(&bounds, &[], 100_000_000, Tuner::new);
            Tuner::divide(&mut tuner, members, ranks);
            let mut tuner = tuner.unwrap();
            let mut spent = tuner.advance(1_000_000, ranks, &|| true);
            if size > 1 {
                assert_eq!(tuner.advance(u64::MAX, ranks, &|| ranks.rank() != 1), 0);
            }
            spent += tuner.advance(u64::MAX, ranks, &|| true);
            bounds.change_potentials(|all| all.extend(tuner.finish(terrain, ranks)));
            (bounds.of_start().unwrap(), spent, bounds.fingerprint())
        })
    });
    let ((bound, spent, _), first) = (alone[0], together[0]);
    assert_eq!(together, [first; 3]);
    assert!(first.0.abs_diff(bound) <= 2 && first.1 < spent / 5 * 3, "{first:?} and {alone:?}");
}
