//! A night for a whole collection: its rounds, its gains, and the table in the morning.

use serde_json::Value;

use crate::support::{ENDLESS, MEDIUM, MEDIUM_MOVES, User};
use crate::support::{assert_names, column, corridor, eventually, expanded, fixture};

/// A level that soon has a route and is far too hard to prove: as it is, mirrored, and upside down.
fn hard_levels() -> [String; 3] {
    let text = std::fs::read_to_string(fixture("depot.xsb")).unwrap();
    let rows = || text.lines().filter(|line| line.starts_with('#'));
    [
        rows().map(|row| format!("{row}\n")).collect(),
        rows().flat_map(|row| row.chars().rev().chain(['\n'])).collect(),
        rows().rev().map(|row| format!("{row}\n")).collect(),
    ]
}

fn storing(level: &str, route: &str) -> String {
    format!("{level}\nSolution\n{route}\n")
}

/// A route with a needless step there and back. The player must have floor to the right.
fn long_route(user: &User, position: usize) -> String {
    let run = user.expect(0, &format!("solve levels.xsb --level {position} --objective any"));
    format!("rl{}", run.out.trim())
}

/// Waits until the levels in `w` stand as `holds` wants.
fn wait_for(user: &User, holds: impl Fn(&[Value]) -> bool) -> Vec<Value> {
    eventually(|| Some(user.run("status w --json").json()).filter(|it| !it.is_empty() && holds(it)))
}

fn has_route(record: &Value) -> bool {
    record["route"].is_string()
}

#[test]
fn every_level_gets_a_route_and_a_kill_loses_none() {
    for (threads, output) in [(1, "out.sok"), (2, "out.csv")] {
        let user = User::with(&[&hard_levels()[..], &[corridor(2)]].concat());
        let job =
            user.start(&format!("solve levels.xsb --threads {threads} --work-dir w -o {output}"));
        wait_for(&user, |levels| levels.iter().all(has_route));
        let saved = || match output {
            "out.sok" => column(&user.run("verify out.sok --json"), "level"),
            _ => {
                let rows = csv::Reader::from_path(user.path(output)).into_iter();
                let rows = rows.flat_map(csv::Reader::into_records).map(Result::unwrap);
                rows.filter(|row| !row[4].is_empty()).map(|row| row[0].to_owned()).collect()
            }
        };
        eventually(|| (saved() == ["1", "2", "3", "4"]).then_some(()));
        job.signal("KILL");
        job.wait();
        let after = user.expect(3, "resume w --total-time 1ms --json");
        assert_eq!(column(&after, "status"), ["stopped", "stopped", "stopped", "optimal"]);
        assert!(after.json().iter().all(has_route));
    }
}

#[test]
fn routes_are_sought_for_all_levels_before_any_proof_begins() {
    let user = User::with(&hard_levels());
    let _job = user.start("solve levels.xsb --threads 1 --work-dir w");
    let levels = wait_for(&user, |levels| levels[1]["work_dir"] != "w");
    assert!(levels[2]["seconds"].as_f64() > Some(0.0), "{}", levels[2]);
}

#[test]
fn levels_run_side_by_side_only_where_the_memory_is_enough() {
    let is_locked =
        |user: &User, level| user.run(&format!("status w/level-{level}")).out.contains("running");
    let user = User::with(&[ENDLESS, ENDLESS]);
    let job = user.start("solve levels.xsb --plain --threads 2 --memory 256MiB --work-dir w");
    eventually(|| [1, 2, 1].iter().all(|&level| is_locked(&user, level)).then_some(()));
    job.signal("INT");
    assert_eq!(job.wait().code, 3);
    let limits =
        |user: &User| sokolean::status(&user.path("w/level-1")).unwrap().unwrap().options.unwrap();
    assert!(limits(&user).memory <= 128 << 20 && limits(&user).threads == 1);

    let job = user.start("resume w --threads 2 --memory 64MiB");
    eventually(|| is_locked(&user, 1).then_some(()));
    job.signal("INT");
    assert_eq!((job.wait().code, limits(&user).threads), (3, 2));
}

#[test]
fn levels_with_one_board_take_turns_at_their_one_folder() {
    let user = User::with(&[MEDIUM, MEDIUM, ENDLESS, ENDLESS]);
    let job = user.start("solve levels.xsb --plain --threads 4 --checkpoint-every 50ms --json");
    let has_had_turns = |it: &Value| it["level"] == 4 && expanded(it) > 0;
    eventually(|| user.run("status --json").json().iter().any(has_had_turns).then_some(()));
    job.signal("INT");
    let run = job.wait();
    assert!(run.code == 3 && !run.err.contains("error"), "{}", run.err);
}

#[test]
fn with_a_time_limit_the_next_night_begins_with_the_levels_that_were_not_reached() {
    let user = User::with(&[ENDLESS; 3]);
    for level in 0..3 {
        let job = user.start(
            "solve levels.xsb --plain --threads 1 --time-limit 1h --checkpoint-every 50ms --work-dir w",
        );
        wait_for(&user, |levels| expanded(&levels[level]) > 0);
        job.signal("TERM");
        assert_eq!(job.wait().code, 3);
    }
}

#[test]
fn a_short_disk_still_gives_routes_and_the_proofs_that_fit() {
    let user = User::with(&[&hard_levels()[..2], &[MEDIUM.to_owned()]].concat());
    let job =
        user.start("solve levels.xsb --disk 600kB --checkpoint-every 50ms --work-dir w --json");
    let first = wait_for(&user, |it| it.iter().all(has_route) && it[2]["status"] == "optimal");
    assert_eq!(first[2]["moves"], MEDIUM_MOVES);
    let is_full = |it: &Value| it["reason"].as_str().is_some_and(|it| it.contains("size limit"));
    let full = wait_for(&user, |levels| is_full(&levels[0]) && is_full(&levels[1]));
    // The proofs have no room, and the run goes on.
    wait_for(&user, |it| (0..2).any(|at| it[at]["moves"].as_u64() < full[at]["moves"].as_u64()));
    job.signal("INT");
    assert_names(&job.wait().err, &["more than --disk"]);
    let total = user.start_shell("find w -type f -exec cat {} + | wc -c").wait().out;
    assert!(total.trim().parse::<u64>().unwrap() <= 600_000, "{total}");
}

#[test]
fn with_no_room_for_its_folder_a_proof_is_made_in_memory() {
    let user = User::with(&[MEDIUM, &corridor(1)]);
    let run = user.expect(0, "solve levels.xsb --plain --disk 10kB --work-dir w --json");
    assert_eq!(run.json()[0]["moves"], MEDIUM_MOVES);
}

#[test]
fn a_beaten_record_stays_the_record_on_later_nights() {
    let user = User::with(&[""]);
    let levels = [
        storing(&corridor(2), "RlrR"),
        storing(&corridor(3), "RRR"),
        corridor(1) + "Title: \x1b[2J\n",
    ];
    user.write("pack.sok", levels.join("\n"));
    for _ in 0..2 {
        let run = user.expect(0, "solve pack.sok --work-dir w -o pack.sok --json");
        assert_eq!(column(&run, "initial_moves"), ["4", "3", "null"]);
        assert_eq!(user.expect(0, "status w --json").json(), run.json());
    }
    let page = user.expect(0, "status w").out;
    let rows = Vec::from_iter(page.lines().map(|row| Vec::from_iter(row.split_whitespace())));
    assert_eq!(rows[0], ["level", "record", "best", "bound", "time", "status", "title"]);
    assert_eq!(
        [&rows[1][..4], &rows[1][5..]].concat(),
        ["1", "4/2", "2/2", "2", "optimal,", "beaten"]
    );
    assert_eq!(rows[2][5..], ["optimal,", "proved"]);
    assert_eq!([rows[3][1], rows[3][6]], ["-", "\u{fffd}[2J"]);
    assert_names(&page, &["finished", "3 levels: 3 optimal", "1 beaten, 1 proved best"]);

    user.write("one.sok", &levels[0]);
    for _ in 0..2 {
        user.expect(0, "solve one.sok --work-dir one -o one.sok");
        assert_eq!(column(&user.expect(0, "status one --json"), "initial_moves"), ["4"]);
    }
}

#[test]
fn a_pack_of_routes_reaches_each_levels_search_by_its_board() {
    let [depot, _, flipped] = hard_levels();
    let user = User::with(&[&depot, ENDLESS, &flipped]);
    let routes = [1, 2].map(|position| long_route(&user, position));
    let pack =
        [storing(&corridor(1), "R"), storing(ENDLESS, &routes[1]), storing(&depot, &routes[0])];
    user.write("theirs.sok", pack.join("\n"));
    let moves = routes.map(|route| route.len().to_string());
    let run = user.expect(0, "verify levels.xsb --route-file theirs.sok --json");
    assert_eq!(
        [column(&run, "level"), column(&run, "moves")],
        [["1", "2"].map(str::to_owned), moves.clone()]
    );

    user.expect(3, "solve levels.xsb --plain --time-limit 20ms --work-dir w");
    user.expect(3, "resume w --route-file theirs.sok --total-time 1ms");
    let saved = user.expect(0, "status w --json");
    for field in ["moves", "initial_moves"] {
        assert_eq!(column(&saved, field), [&moves[0], &moves[1], "null"]);
    }
    assert_eq!(column(&user.expect(0, "status w/level-2 --json"), "moves"), moves[1..]);

    user.write("wrong.sok", [storing(&depot, "r"), storing(&corridor(1), "R")].join("\n"));
    user.expect(1, "verify levels.xsb --route-file wrong.sok");
    let run = user.expect(2, "resume w --route-file wrong.sok");
    assert_names(&run.err, &["level 1", "wrong.sok: it solves none"]);
}

#[test]
fn optimize_takes_a_collections_directory_and_leaves_its_proofs_as_they_are() {
    let [depot, mirrored, _] = hard_levels();
    let user = User::with(&[&depot]);
    let route = long_route(&user, 1);
    user.write("levels.xsb", [storing(&depot, &route), mirrored, corridor(2)].join("\n"));
    user.expect(3, "solve levels.xsb --plain --time-limit 50ms --work-dir w");
    let before = user.expect(0, "status w --json");
    let job = user.start("optimize w --threads 1 --json");
    let is_shorter = |it: &Value| it["moves"].as_u64().unwrap() < route.len() as u64;
    wait_for(&user, |levels| is_shorter(&levels[0]) && has_route(&levels[1]));
    assert_names(&user.expect(2, "resume w").err, &["in use"]);
    job.signal("INT");
    let (run, after) = (job.wait(), user.expect(0, "status w --json"));
    assert_eq!((run.code, column(&run, "route")), (3, column(&after, "route")));
    for field in ["status", "states_expanded", "initial_moves", "lower_bound"] {
        assert_eq!(column(&after, field), column(&before, field), "{field}");
    }
}

#[test]
fn two_collections_are_compared_by_board() {
    let user = User::with(&[MEDIUM, &corridor(2)]);
    user.write("other.xsb", [&corridor(2), &corridor(3), MEDIUM].join("\n"));
    user.expect(3, "solve levels.xsb --plain --time-limit 1ms --work-dir short");
    user.expect(0, "solve other.xsb --work-dir long");
    let page = user.expect(0, "status short long").out;
    let rows = Vec::from_iter(page.lines().map(|row| Vec::from_iter(row.split_whitespace())));
    assert_eq!(rows[0], ["short", "long"]);
    assert_eq!([rows[2][1], rows[2][5], rows[2][7]], ["-", &MEDIUM_MOVES.to_string(), "long"]);
    assert_eq!((rows[4][1], rows[4].len()), ("3/3", 4));
    assert_names(&page, &["to go on: sokolean resume short"]);
}

#[test]
fn a_collections_plot_has_a_mark_for_each_route() {
    let user = User::with(&[""]);
    user.write("a<b.sok", [storing(&corridor(2), "RlrR"), ENDLESS.into(), corridor(1)].join("\n"));
    user.expect(3, "solve 'a<b.sok' --plain --time-limit 200ms --work-dir w");
    let marks = |levels: &str| {
        user.expect(0, &format!("export w {levels} -o night.svg"));
        user.read("night.svg").matches("<circle").count()
    };
    assert_eq!(marks("") - marks("--level 2"), 2);
    assert_names(&user.read("night.svg"), &["a&lt;b.sok", "1 level: 1 stopped"]);
    assert!(!user.read("night.svg").contains("NaN"));
}

/// Only a file of more than 1 MiB is read from the disk again.
#[test]
fn a_large_file_may_be_overwritten_during_the_night() {
    let notes = "A note that makes the file long.\n".repeat(20_000);
    let user = User::with(&[ENDLESS.to_owned() + &notes, corridor(2) + &notes, corridor(3)]);
    let job = user.start("solve levels.xsb --plain --threads 1 --work-dir w --json");
    wait_for(&user, |levels| has_route(&levels[2]));
    user.write("levels.xsb", corridor(1));
    job.signal("INT");
    assert_eq!(column(&job.wait(), "route"), ["null", "RR", "RRR"]);
}
