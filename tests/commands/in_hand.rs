//! A route that is in hand is given, however the search for its proof ends.

use crate::support::{User, assert_names, column, corridor, eventually, fixture};

/// A user whose level takes hours to prove, and has a search in the default location with a route.
fn with_a_route_in_hand() -> User {
    let user = User::with(&[std::fs::read_to_string(fixture("loading_bay.xsb")).unwrap()]);
    let route = user.expect(0, "solve levels.xsb --objective any").out;
    user.expect(3, &format!("solve levels.xsb --time-limit 1ms --route {route}"));
    user
}

#[test]
fn the_judge_gets_the_best_route_when_the_time_is_up() {
    let user = with_a_route_in_hand();
    for script in ["sokolean --time-limit 100ms", "ulimit -t 3; sokolean", "ulimit -St 3; sokolean"]
    {
        let run = user.start_shell(&format!("{script} <levels.xsb >route.txt")).wait();
        assert_eq!(run.code, 0, "{script}: {}", run.err);
        assert_names(&run.err, &["not proved"]);
        user.expect(0, "verify levels.xsb --route-file route.txt");
    }
    user.expect(2, "--time-limit 1s solve levels.xsb");
}

#[test]
fn a_search_stops_before_its_processor_time_is_used_up() {
    let user = with_a_route_in_hand();
    let run = user.start_shell("ulimit -t 3; exec sokolean solve levels.xsb -o route.txt").wait();
    assert_eq!(run.code, 3, "{}", run.err);
    assert_names(&run.err, &["processor time", "to go on"]);
    user.expect(0, "verify levels.xsb --route-file route.txt");
}

#[test]
fn a_stopped_export_writes_its_best_route() {
    let user = with_a_route_in_hand();
    assert_names(
        &user.expect(3, "export levels.xsb --time-limit 100ms -o route.txt").err,
        &["unproved"],
    );
    user.expect(0, "verify levels.xsb --route-file route.txt");

    user.write("all.xsb", [corridor(2), user.read("levels.xsb"), corridor(3)].join("\n"));
    let job = user.start("export all.xsb -o all.sok");
    eventually(|| user.run("status --json").out.contains("running").then_some(()));
    job.signal("INT");
    assert_eq!(job.wait().code, 3);
    assert_eq!(column(&user.run("verify all.sok --json"), "level"), ["1", "2"]);
}

#[test]
fn replay_does_not_wait_for_a_proof() {
    let user = with_a_route_in_hand();
    for options in ["", "--time-limit 100ms"] {
        let run = user.expect(0, &format!("replay levels.xsb {options}"));
        assert_names(&run.err, &["unproved"]);
        assert!(!run.out.trim_end().rsplit("\n\n").next().unwrap().contains('$'), "it ends solved");
    }
}

#[test]
fn export_searches_for_the_objective_that_it_is_given() {
    let user = User::with_cases();
    let table = user.read("cases.tsv");
    let row = table.lines().find(|row| row.starts_with("moves_differ_from_pushes.xsb")).unwrap();
    user.expect(0, "export moves_differ_from_pushes.xsb --objective pushes -o a.json");
    let record: serde_json::Value = serde_json::from_str(&user.read("a.json")).unwrap();
    assert_eq!(record["pushes"].to_string(), row.split('\t').nth(4).unwrap());
}
