//! What `solve` and bare `sokolean` print for one level.

use std::fs;

use serde_json::json;

use crate::support::{User, assert_names, corridor, fixture};

/// Solves each row of the table with `options`, and checks the count in `unit`.
fn check_cases(options: &str, unit: Option<&str>) {
    let user = User::with_cases();
    let table = fs::read_to_string(fixture("cases/cases.tsv")).unwrap();
    for row in table.lines().skip(1) {
        let [file, level, status, moves, pushes, _] = row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{row}")
        };
        let code = ["optimal", "unsolvable", "invalid"].iter().position(|&name| name == status);
        let command = format!("solve {file} --level {level} --json {options}");
        let run = user.expect(code.unwrap() as i32, &command);
        if status == "invalid" {
            assert_names(&run.err, &[file]);
            assert!(run.json().iter().all(|record| record["status"] == status), "{command}");
            continue;
        }
        let record = &run.json()[0];
        if let Some(route) = record["route"].as_str() {
            user.expect(0, &format!("verify {file} --level {level} --route '{route}'"));
        }
        match unit {
            Some(unit) if status == "optimal" => {
                let best: u64 = if unit == "moves" { moves } else { pushes }.parse().unwrap();
                let found = (&record["status"], &record[unit], &record["lower_bound"]);
                assert_eq!(found, (&json!(status), &json!(best), &json!(best)), "{command}");
            }
            _ => assert_eq!(record["status"], status.replace("optimal", "solved"), "{command}"),
        }
    }
    assert_eq!(user.list("state"), [""; 0], "a quick search writes nothing");
}

#[test]
fn each_case_gives_its_fewest_moves() {
    check_cases("", Some("moves"));
}

#[test]
fn each_case_gives_its_fewest_moves_in_the_plain_mode() {
    check_cases("--plain --threads 1", Some("moves"));
}

#[test]
fn each_case_gives_its_fewest_pushes() {
    check_cases("--objective pushes", Some("pushes"));
}

#[test]
fn each_case_gives_some_route() {
    check_cases("--objective any", None);
}

#[test]
fn the_judge_gets_capitals_and_exit_code_0() {
    let user = User::with_cases();
    user.write("map.in", "6 3\n######\n#S.BT#\n######\n");
    assert_eq!(user.expect(0, "< map.in").out, "RR\n");
    assert_eq!(user.expect(0, "< zero_boxes.in").out, "\n");
    let run = user.expect(0, "< no_player.in");
    assert_eq!(run.out, "No solution!\n");
    assert_names(&run.err, &["player"]);
    assert_eq!(user.expect(1, "solve no_player.in").out, "No solution!\n");
    assert_eq!(user.expect(2, "< header_rows_missing.in").out, "");
}

#[test]
fn other_formats_get_lurd() {
    let user = User::with(&["######\n#@ $.#\n######\n"]);
    for command in ["< levels.xsb", "solve levels.xsb", "solve - < levels.xsb"] {
        let run = user.expect(0, command);
        assert_eq!((run.out.as_str(), run.err.as_str()), ("rR\n", ""));
    }
}

#[test]
fn json_has_the_promised_fields() {
    let user = User::with(&[corridor(1), format!("; Second\n{}", corridor(3))]);
    let mut record = user.expect(0, "solve levels.xsb --level 2 --json").json().remove(0);
    for field in ["states_expanded", "states_stored", "seconds"] {
        assert!(record.as_object_mut().unwrap().remove(field).unwrap().is_number(), "{field}");
    }
    let expected = json!({
        "level": 2, "title": "Second", "status": "optimal", "objective": "moves", "route": "RRR",
        "moves": 3, "pushes": 3, "lower_bound": 3, "reason": null, "peak_disk_bytes": 0,
        "work_dir": null, "cause": null, "squares": null, "forecast_seconds": null,
        "forecast_disk_bytes": null, "initial_moves": null, "initial_pushes": null,
    });
    assert_eq!(record, expected);
}

#[test]
fn bad_options_are_refused_by_name() {
    let user = User::with(&[corridor(1)]);
    for (options, named) in [
        ("--memory 31MiB", "32 MiB"),
        ("--memory lots", "--memory"),
        ("--threads 0", "--threads"),
        ("--time-limit 5x", "--time-limit"),
        ("--disk 1Q", "--disk"),
        ("--objective boxes", "--objective"),
        ("--level 2", "no level 2"),
        ("-o route.png", "route.png"),
    ] {
        let run = user.expect(2, &format!("solve levels.xsb {options}"));
        assert_eq!(run.out, "");
        assert_names(&run.err, &[named]);
    }
}

#[test]
fn a_level_past_the_limit_is_refused_and_not_called_unsolvable() {
    let wall = "#".repeat(302) + "\n";
    let row = format!("#{}#\n", " ".repeat(300));
    let start = row.replacen("     ", " @$. ", 1);
    let user = User::with(&[format!("{wall}{row}{start}{}{wall}", row.repeat(298))]);
    let run = user.expect(2, "solve levels.xsb --json");
    assert_eq!(run.json()[0]["status"], "invalid");
    assert_names(&run.err, &["levels.xsb", "limit"]);
}

#[test]
fn an_unwritable_output_is_refused_before_the_search() {
    let user = User::with(&[corridor(2)]);
    assert_eq!(user.expect(4, "solve levels.xsb -o missing/route.txt --work-dir w").out, "");
    assert!(!user.path("w").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_output_does_not_lose_the_output_file() {
    let user = User::with(&[corridor(2)]);
    assert_names(&user.expect(4, "solve levels.xsb -o route.txt >/dev/full").err, &["output"]);
    assert_eq!(user.read("route.txt"), "RR\n");
}
