//! A search that gets its time in short slices.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use sokolean::{Level, Options, Report, WorkDir, solve};

/// So many boxes that each bound is slow to evaluate, and the first probe takes most of a second.
fn many_boxes() -> Level {
    let wall = "#".repeat(63);
    let rows = format!("#{}{} #\n#{:61}#\n", " $".repeat(15), " .".repeat(15), "").repeat(18);
    format!("{wall}\n#@{:60}#\n{rows}{wall}\n", "").parse().unwrap()
}

#[test]
fn runs_shorter_than_the_first_probe_prove_a_bound_and_then_finish_it() {
    let (level, dir) = (many_boxes(), tempfile::tempdir().unwrap());
    let run = |time_limit, work_dir| {
        let mut options = Options::default();
        (options.threads, options.time_limit, options.work_dir) = (1, Some(time_limit), work_dir);
        solve(&level, &options, &mut |_| {}, &AtomicBool::new(false)).unwrap()
    };
    // A probe's states count once it is over.
    let is_past_probe = |report: &Report| report.states_expanded > 0;
    let mut limits =
        std::iter::successors(Some(Duration::from_millis(100)), |it| Some(*it * 3 / 2));
    let enough = limits.find(|&limit| is_past_probe(&run(limit, WorkDir::None))).unwrap();

    let slices = std::iter::repeat_with(|| run(enough / 4, WorkDir::At(dir.path().to_owned())));
    let within: Vec<_> = slices.take(40).take_while(|report| !is_past_probe(report)).collect();
    assert!(within.len() < 40, "slices of {:?} get nowhere", enough / 4);
    assert!(within.last().is_some_and(|report| report.lower_bound > Some(0)));
}
