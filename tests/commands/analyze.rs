//! `sokolean analyze`.

use serde_json::json;

use crate::support::{ENDLESS, User, advice, assert_names, column, corridor, fixture};

const MANUAL: &str = include_str!("../../docs/designers.md");

/// Either box may go first, in as many moves.
const TWO_WAYS: &str = "#######\n#.$@$.#\n#######\n";

#[test]
fn the_manual_shows_what_it_prints() {
    let user = User::with(&[""]);
    let examples = Vec::from_iter(MANUAL.split("```console\n$ sokolean ").skip(1));
    assert_eq!(examples.len(), 2);
    for example in examples {
        let (command, shown) = example.split_once("```").unwrap().0.split_once('\n').unwrap();
        let run = user.run(&command.replace("fixtures/", &fixture("").display().to_string()));
        assert_eq!(run.out.trim_end(), shown.trim_end());
    }
}

#[test]
fn a_collection_keeps_its_findings_and_is_no_search_of_solve() {
    let user = User::with(&[TWO_WAYS, "##########\n#.$@$ $..#\n##########\n", "#$#\n"]);
    for command in ["analyze levels.xsb --work-dir w", "resume w"] {
        let run = user.expect(2, &format!("{command} --json"));
        assert_eq!(column(&run, "optimal_routes"), ["2", "0", "null"]);
        assert_eq!(run.json()[1]["squares"], json!([[4, 1], [6, 1]]));
        assert_eq!(column(&run, "unused_squares"), ["[]", "null", "null"]);
    }
    assert_names(&user.expect(2, "solve levels.xsb --work-dir w").err, &["another search"]);
    assert!(user.expect(2, "solve levels.xsb --json").json()[0].get("optimal_routes").is_none());
}

#[test]
fn a_stopped_analysis_reports_what_it_knows_and_goes_on() {
    let user = User::with(&[ENDLESS]);
    let first = user.expect(3, "analyze levels.xsb --plain --time-limit 50ms --json");
    let second = user.expect(3, &format!("{} --time-limit 50ms --json", advice(&first)));
    for run in [first, second] {
        assert_eq!(column(&run, "optimal_routes"), ["null"]);
        // The top row, and the left column below it.
        assert_eq!(run.json()[0]["dead_squares"].as_array().unwrap().len(), 14 + 7);
    }
}

#[test]
fn a_title_stays_text_in_the_report_and_the_picture() {
    let user = User::with(&[corridor(1) + "Title: </text><script>\u{1b}[2J&\u{ffff}\n"]);
    assert!(!user.expect(0, "analyze levels.xsb -o a.svg").out.contains('\u{1b}'));
    let svg = user.read("a.svg");
    assert_names(&svg, &["&lt;/text&gt;&lt;script&gt;", "the only optimal route"]);
    assert!(!svg.contains("<script") && !svg.contains(['\u{1b}', '\u{ffff}']));
}

#[test]
fn it_refuses_what_it_cannot_do_before_it_searches() {
    let user = User::with(&[ENDLESS, ENDLESS]);
    assert_names(&user.expect(2, "analyze levels.xsb -o a.svg").err, &["--level"]);
    assert_names(&user.expect(2, "analyze levels.xsb --objective any").err, &["moves, pushes"]);
}
