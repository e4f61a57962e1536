//! Whole solves of the fixtures, in memory and on one thread.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use sokolean::{Level, Objective, Options};

const SOLVES: [(&str, Objective, bool); 9] = [
    ("first.xsb", Objective::Moves, false),
    ("first.xsb", Objective::Moves, true),
    ("spill.xsb", Objective::Moves, false),
    ("spill.xsb", Objective::Pushes, false),
    ("judge_hall.in", Objective::Moves, false),
    ("judge_maze.in", Objective::Moves, false),
    ("judge_rooms.in", Objective::Moves, false),
    ("judge_rooms.in", Objective::Pushes, false),
    ("judge_rooms.in", Objective::Any, false),
];

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(4))
        .configure_from_args();
    let (mut group, stop) = (criterion.benchmark_group("solve"), AtomicBool::new(false));
    group.sampling_mode(SamplingMode::Flat);
    for (file, objective, plain) in SOLVES {
        let level = Level::open(format!("fixtures/levels/{file}")).unwrap();
        let mut options = Options::default();
        (options.objective, options.plain, options.threads) = (objective, plain, 1);
        let name = format!("{file} {}{}", objective.name(), if plain { " plain" } else { "" });
        group.bench_function(name, |timer| {
            timer.iter(|| {
                let report = sokolean::solve(&level, &options, &mut |_| {}, &stop).unwrap();
                assert!(report.route.is_some() && report.reason.is_none());
            });
        });
    }
    group.finish();
    criterion.final_summary();
}
