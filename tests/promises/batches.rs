//! A program solves a collection, stops it and goes on, through the library alone.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use sokolean::batch::{self, Batch, Event, Outcome};
use sokolean::{Collection, Options, SearchError, Status, WorkDir};

/// Level `n` takes `n` pushes, and the last is faulty.
fn corridors(count: usize) -> Collection {
    let level = |n: usize| format!("{0}#|#@${1}.#|{0}#\n\n", n + 4, "-".repeat(n - 1));
    let text = String::from_iter((1..=count).map(level)) + "#####\n# $.#\n#####\n";
    Collection::from_bytes("corridors", text).unwrap()
}

fn describe(outcome: Outcome) -> String {
    match outcome {
        Outcome::Report(report) => format!("{:?} {:?}", report.status, report.lower_bound),
        Outcome::Invalid(_) => "Invalid".to_owned(),
        other => panic!("{other:?}"),
    }
}

/// The outcomes of a run whose flag is set once `stop_after` levels have finished.
fn run(batch: Batch, stop_after: usize) -> Vec<String> {
    let (stop, mut outcomes) = (AtomicBool::new(false), Vec::new());
    let mut observe = |event: Event| {
        if let Event::Finished { outcome, .. } = event {
            outcomes.push(describe(outcome));
            stop.fetch_or(outcomes.len() == stop_after, Ordering::Relaxed);
        }
        ControlFlow::Continue(())
    };
    assert!(batch.run(&mut observe, &stop).unwrap().error.is_none());
    outcomes
}

#[test]
fn a_stopped_batch_is_read_resumed_and_cleaned() {
    let (home, mut options) = (tempfile::tempdir().unwrap(), Options::default());
    let dir = home.path().join("all");
    (options.work_dir, options.threads) = (WorkDir::At(dir.clone()), 1);
    let chosen = corridors(3).select([3..=4, 1..=1]).unwrap();
    let first = run(Batch::new(chosen, &options).unwrap(), 1);
    assert_eq!(first, ["Optimal Some(1)", "Stopped None", "Invalid"]);

    let saved = batch::status(&dir).unwrap();
    let stored = saved.selections()[0].entries().map(|entry| describe(saved.outcome(&entry)));
    assert_eq!((Vec::from_iter(stored), saved.is_running()), (first, false));

    let resumed = Batch::resume(&dir, &Options::default()).unwrap();
    assert!(batch::status(&dir).unwrap().is_running());
    assert_eq!(run(resumed, 0), ["Optimal Some(1)", "Optimal Some(3)", "Invalid"]);
    assert!(batch::clean(&dir).unwrap() > 0 && !dir.exists());
    assert!(matches!(Batch::resume(&dir, &options), Err(SearchError::Refused { .. })));
}

#[test]
fn an_observer_that_breaks_is_told_no_more() {
    let (mut options, mut told) = (Options::default(), Vec::new());
    options.threads = 4;
    let mut observe = |event: Event| {
        if let Event::Finished { outcome: Outcome::Report(report), .. } = event {
            told.push((report.position, report.status));
        }
        if told.len() < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let batch = Batch::new(corridors(40), &options).unwrap();
    assert_eq!(batch.run(&mut observe, &AtomicBool::new(false)).unwrap().work_dir, None);
    assert_eq!(told, [(1, Status::Optimal), (2, Status::Optimal)]);
}

#[test]
fn a_choice_of_no_level_or_of_a_missing_one_is_refused() {
    let reason = |range| corridors(2).select([range]).unwrap_err().reason();
    assert_eq!(reason(2..=4), "there is no level 4: it has 3 levels");
    assert_eq!(reason(0..=1), "there is no level 0: it has 3 levels");
    assert_eq!(corridors(2).select([]).unwrap_err().reason(), "no level is chosen");
}
