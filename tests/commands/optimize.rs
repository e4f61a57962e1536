//! `optimize`.

use crate::support::{User, assert_names, column, corridor, eventually, fixture};

#[test]
fn a_given_route_is_shortened_and_printed_as_solve_prints_it() {
    let user = User::with_cases();
    assert_eq!(user.expect(0, "optimize trap_start_never_met.in --route RRLU").out, "RU\n");
}

#[test]
fn a_stored_route_is_the_start_without_a_route_option() {
    let user = User::with_cases();
    let run = user.expect(0, "optimize solution_run_length.sok --json -o better.sok");
    assert_eq!(column(&run, "moves"), ["8"]);
    assert_eq!(column(&user.expect(0, "verify better.sok --json"), "moves"), ["16", "8"]);
}

#[test]
fn each_level_of_a_collection_starts_from_its_own_route() {
    let level = |length, route| format!("{}\nSolution\n{route}\n", corridor(length));
    let user = User::with(&[level(2, "RlrR"), level(3, "RRlrR")]);
    assert_eq!(column(&user.expect(0, "optimize levels.xsb --json"), "route"), ["RR", "RRR"]);
    assert_names(&user.expect(2, "optimize levels.xsb --route RR").err, &["--level"]);
}

#[test]
fn what_is_no_solution_is_refused() {
    let user = User::with_cases();
    for (code, arguments, named) in [
        (1, "solution_stops_short.sok", "none of its stored routes"),
        (1, "trap_start_never_met.in --route R", "off a goal"),
        (1, "trap_start_never_met.in --route L", "step 1"),
        (2, "trap_start_never_met.in --route RX", "--route"),
        (2, "solution_wrapped.sok --objective any", "--objective"),
    ] {
        let run = user.expect(code, &format!("optimize {arguments}"));
        assert_eq!(run.out, "");
        assert_names(&run.err, &[named]);
    }
}

/// A level this large is not tried as an easy one, so the optimizer itself does the work.
#[test]
fn a_route_on_a_large_level_is_shortened_too() {
    let user = User::with_cases();
    let walls = format!("{}\n", "#".repeat(120)).repeat(99);
    user.write("large.in", format!("120 100\n{:#<120}\n{walls}", "#S.B.T"));
    let run = user.expect(0, "optimize large.in --route RLRRLRR --json");
    assert_eq!(column(&run, "route"), ["rRR"]);
    assert_eq!(column(&run, "status"), ["optimal"], "two pushes, and the chessboard says odd");
}

#[test]
fn a_level_without_a_route_gets_one() {
    let user = User::with_cases();
    let run = user.expect(0, "optimize trap_start_never_met.in --json");
    assert_eq!([column(&run, "route"), column(&run, "initial_moves")], [["rU"], ["null"]]);
}

#[test]
fn a_killed_optimizer_has_saved_its_gains_to_the_directory_and_the_output() {
    let user = User::with(&[std::fs::read_to_string(fixture("loading_bay.xsb")).unwrap()]);
    let route = user.expect(0, "solve levels.xsb --objective any").out;
    user.expect(
        3,
        &format!("solve levels.xsb --plain --work-dir w --time-limit 1ms --route {route}"),
    );
    let is_shorter = |command: &str| {
        let moves = |it: &serde_json::Value| it["moves"].as_u64().unwrap() as usize;
        user.run(command).json().iter().any(|it| moves(it) < route.trim().len()).then_some(())
    };
    let job = user.start("optimize w --threads 1 -o best.sok");
    eventually(|| is_shorter("status w --json").and(is_shorter("verify best.sok --json")));
    assert_eq!(column(&user.expect(0, "status w --json"), "status"), ["running"]);
    assert_names(&user.expect(2, "resume w").err, &["in use"]);
    job.signal("KILL");
    assert_eq!(job.wait().code, -1);
    assert!(is_shorter("status w --json").is_some());
}
