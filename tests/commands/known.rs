//! Beginning from what is known: a route to beat, or a position.

use std::fs;

use serde_json::json;

use crate::support::{ENDLESS, User, assert_names, column, corridor, eventually};

/// Two routes of three moves solve it, `rdR` and `drR`.
const ROOM: &str = "######\n#@   #\n#  $.#\n######\n";
const STOP: &str = "--plain --threads 1 --memory 32MiB --time-limit 50ms";

fn storing(level: &str, routes: &[&str]) -> String {
    routes.iter().fold(level.to_owned(), |text, route| format!("{text}\nSolution\n{route}\n"))
}

/// A user with a stopped search of [`ENDLESS`] in `w`, and a route for it in `route.txt`. The route
/// begins with a step there and back. Also gives its moves.
fn stopped_with_a_route() -> (User, usize) {
    let user = User::with(&[ENDLESS]);
    let route = format!("rl{}", user.expect(0, "solve levels.xsb --objective any").out.trim());
    user.write("route.txt", &route);
    user.expect(3, &format!("solve levels.xsb {STOP} --work-dir w"));
    (user, route.len())
}

fn contents(user: &User, dir: &str) -> Vec<Vec<u8>> {
    user.list(dir).iter().map(|name| fs::read(user.path(dir).join(name)).unwrap()).collect()
}

#[test]
fn the_best_stored_solution_stays_if_it_is_proved_best() {
    for best in ["rdR", "drR"] {
        let user = User::with(&[storing(ROOM, &["rlrdR", "r", best, "uu"])]);
        let run = user.expect(0, "solve levels.xsb");
        assert_eq!(run.out.trim(), best);
        assert_names(&run.err, &["stored route of 3 moves and 1 push is proved best"]);
    }
}

#[test]
fn a_beaten_route_is_told_with_the_gain() {
    let user = User::with(&[storing(ROOM, &["rlrdR"])]);
    assert_names(&user.expect(0, "solve levels.xsb").err, &["stored route of 5", "beaten", "-2/"]);
    let run = user.expect(0, "solve levels.xsb --route rlrlrdR");
    assert_names(&run.err, &["given route of 7", "beaten", "-4/"]);
    let run = user.expect(0, "solve levels.xsb --objective pushes");
    assert_names(&run.err, &["proved best"]);
    assert!(!user.expect(0, "solve levels.xsb --objective any").err.contains("route of"));
}

#[test]
fn each_level_of_a_collection_has_its_own_route_to_beat() {
    let levels =
        [storing(ROOM, &["drR"]), storing(ROOM, &["rdR"]), storing(&corridor(2), &["RlrR"])];
    let run = User::with(&levels).expect(0, "solve levels.xsb --json");
    assert_eq!(column(&run, "route"), ["drR", "rdR", "RR"]);
    assert_names(&run.err, &["level 3: the stored route of 4", "1 beaten, 2 proved best"]);
}

#[test]
fn a_route_that_is_no_solution_leaves_the_search_as_it_was() {
    let user = User::with(&[ENDLESS]);
    user.expect(3, &format!("solve levels.xsb {STOP} --work-dir w"));
    let before = contents(&user, "w");
    for command in ["solve levels.xsb --plain --work-dir w", "resume w", "optimize w"] {
        for (route, named) in [("rru", "step 3"), ("rr", "off"), ("rx", "'x'")] {
            let run = user.expect(2, &format!("{command} --route {route}"));
            assert_names(&run.err, &["--route", named]);
            assert_eq!((&*run.out, &contents(&user, "w")), ("", &before));
        }
    }
}

#[test]
fn a_resumed_search_takes_a_route_and_optimize_hands_a_shorter_one_back() {
    let (user, moves) = stopped_with_a_route();
    let run = user.expect(3, "resume w --route-file route.txt --time-limit 50ms --json");
    assert_eq!(column(&run, "moves"), [moves.to_string()]);
    assert_names(&run.err, &["not beaten"]);

    let optimize = |tenths| format!("optimize w --time-limit {tenths}00ms --threads 1 --json");
    let mut runs = (3..).map(|tenths| user.expect(0, &optimize(tenths)).json().remove(0));
    let shorter = eventually(|| runs.next().filter(|it| it["moves"] != json!(moves)));
    assert_eq!(shorter["initial_moves"], json!(moves));
    assert!(shorter["moves"].as_u64().unwrap() <= moves as u64 - 2);
    assert_eq!(user.expect(0, "status w --json").json()[0]["route"], shorter["route"]);
}

#[test]
fn a_position_is_solved_from_where_the_moves_end() {
    let user = User::with(&[storing(ROOM, &["rlrdR", "drR"])]);
    let run = user.expect(0, "solve levels.xsb --after rl");
    assert_eq!(run.out, "rdR\n");
    assert_names(&run.err, &["stored route of 3 moves"]);
    assert_eq!(user.expect(0, "solve levels.xsb --after rdR").out, "\n");
    assert_eq!(user.expect(0, "solve levels.xsb --after r --route dR").out, "dR\n");
    assert_eq!(user.expect(1, "solve levels.xsb --after rrrdLL").out, "No solution!\n");
    let written = user.expect(0, "convert levels.xsb --after rrrdL -o -").out;
    assert_eq!(written, "######\n#    #\n# $@.#\n######\n");
}

#[test]
fn a_course_map_keeps_the_target_that_its_player_has_walked_onto() {
    let user = User::with(&["6 4\n######\n#S...#\n#..BT#\n######\n"]);
    assert_eq!(user.expect(0, "solve levels.xsb --after RRRD --work-dir w").out, "ULLDR\n");
    assert_eq!(user.expect(0, "resume w").out, "ULLDR\n");
    assert_names(&user.expect(2, "convert levels.xsb --after RRRD -o a.in").err, &["goal"]);
}

#[test]
fn moves_that_cannot_be_played_are_refused() {
    let user = User::with(&[ROOM, ROOM]);
    for command in ["solve levels.xsb", "convert levels.xsb -o -"] {
        assert_names(&user.expect(2, &format!("{command} --after r")).err, &["--level"]);
        let run = user.expect(2, &format!("{command} --level 1 --after ru"));
        assert_names(&run.err, &["--after", "step 2"]);
        assert_eq!(run.out, "");
    }
}

#[test]
fn an_unsolvable_level_has_a_cause_and_squares() {
    let user =
        User::with(&["######\n#@ . #\n#$   #\n######\n", "########\n#@$ $..#\n########\n", ROOM]);
    // The second run reads them from the journal.
    for _ in 0..2 {
        let run = user.expect(1, "solve levels.xsb --json --work-dir w");
        assert_eq!(column(&run, "cause"), ["stranded_box", "exhausted", "null"]);
        assert_eq!(column(&run, "squares"), ["[[1,2]]", "[]", "null"]);
    }
}
