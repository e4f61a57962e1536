//! A search that gets its time in short slices.

use std::sync::atomic::AtomicBool;
use std::time::Instant;

use sokolean::{Level, Objective, Options, Report, Status, WorkDir, solve};

/// Rows of boxes that must each be pushed once. The first probe solves it, slowly for their number.
fn rows_of_boxes() -> Level {
    let (wall, aisle) = ("#".repeat(62), format!("#{}#", " ".repeat(60)));
    let rows = format!("#{}#\n{aisle}\n", " $. ".repeat(15)).repeat(3);
    format!("{wall}\n#@{}#\n{rows}{wall}\n", " ".repeat(59)).parse().unwrap()
}

fn run(level: &Level, options: &Options) -> Report {
    solve(level, options, &mut |_| {}, &AtomicBool::new(false)).unwrap()
}

#[test]
fn runs_shorter_than_the_first_probe_prove_a_bound_and_then_finish_it() {
    let (level, mut options) = (rows_of_boxes(), Options::default());
    (options.objective, options.threads) = (Objective::Pushes, 1);
    let began = Instant::now();
    let unbroken = run(&level, &options);
    assert_eq!((unbroken.status, unbroken.lower_bound), (Status::Optimal, Some(45)));

    let dir = tempfile::tempdir().unwrap();
    options.work_dir = WorkDir::At(dir.path().to_owned());
    options.time_limit = Some(began.elapsed() / 4);
    let mut bounds = Vec::new();
    let slices = std::iter::repeat_with(|| run(&level, &options)).take(100);
    let last = slices
        .inspect(|report| bounds.push((report.status, report.lower_bound)))
        .find(|report| report.status != Status::Stopped)
        .expect("the slices get nowhere");
    assert!(bounds.contains(&(Status::Stopped, Some(45))), "{bounds:?}");
    assert_eq!((last.states_expanded, last.route), (unbroken.states_expanded, unbroken.route));
}
