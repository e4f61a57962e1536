//! The `trap_*` cases: levels on which plausible variants of the search from both ends go wrong.
//!
//! The probe would answer each at once, and good bounds or the order of the turns can hide a fault. So
//! the probe is off, and each level is searched with and without bounds, led by either direction.

use std::sync::atomic::AtomicBool;

use crate::board::SearchDirection::{
    Backward, Forward, {self},
};
use crate::board::{Board, Metric, Terrain};
use crate::bound::BoundConfig;
use crate::control::Control;
use crate::engine::Problem;
use crate::engine::setup::Setup;
use crate::level::Level;
use crate::options::{Objective, Options};
use crate::record::Record;
use crate::record::turns::Tally;
use crate::schedule::prove;

/// The cost that the engine proves. `leader` takes the turns until it has done much work.
fn proved(
    level: &Level,
    metric: Metric,
    bounded: bool,
    leader: Option<SearchDirection>,
) -> Option<u32> {
    let objective = if metric == Metric::Moves { Objective::Moves } else { Objective::Pushes };
    let options = Options { objective, threads: 1, ..Options::default() };
    let terrain = &Terrain::new(Board::new(level).unwrap(), metric, true);
    let mut setup = Setup::new(level, &terrain.board, &options, 0, &crate::ranks::ALONE).unwrap();
    (setup.sides, setup.dijkstra) = (false, false);
    let mut record = Record::new(level, &options);
    let unbounded = BoundConfig { bidirectional: true, ..BoundConfig::default() };
    record.bound_config = if bounded { BoundConfig::initial(terrain, true) } else { unbounded };
    if let Some(leader) = leader {
        // No direction is ever starved, so the one that seems far behind is favoured.
        record.turns.add(leader.opposite(), Tally { work: 10_000, ..Tally::default() });
    }
    let stop = AtomicBool::new(false);
    let problem = Problem { level, terrain, setup: &setup, control: &Control::new(&stop, None) };
    prove(problem, &mut record, &mut None, Vec::new(), &mut |_| {}).unwrap();
    record.best()
}

fn is_not_trapped_by(file: &str) {
    let cases = std::fs::read_to_string("fixtures/cases/cases.tsv").unwrap();
    let row: Vec<_> =
        cases.lines().find(|row| row.starts_with(file)).unwrap().split('\t').collect();
    let level = Level::open(format!("fixtures/cases/{file}")).unwrap();
    for (metric, optimum) in [(Metric::Moves, row[3]), (Metric::Pushes, row[4])] {
        for leader in [None, Some(Forward), Some(Backward)] {
            for bounded in [false, true] {
                let context = format!("{metric:?}, led by {leader:?}, with bounds: {bounded}");
                assert_eq!(
                    proved(&level, metric, bounded, leader),
                    Some(optimum.parse().unwrap()),
                    "{context}"
                );
            }
        }
    }
}

#[test]
fn a_step_back_pulls_and_then_walks() {
    is_not_trapped_by("trap_backward_mirror.in");
    is_not_trapped_by("trap_backward_two_pushes.in");
}

#[test]
fn the_start_is_expanded_before_the_backward_search_can_run_dry() {
    is_not_trapped_by("trap_start_never_met.in");
}

#[test]
fn a_meeting_is_sought_among_open_states() {
    is_not_trapped_by("trap_meet_finished_only.in");
    is_not_trapped_by("trap_meet_three_pushes.in");
}

#[test]
fn a_backward_state_is_kept_though_a_walk_leads_to_it_from_another() {
    is_not_trapped_by("trap_backward_dominance.in");
}
