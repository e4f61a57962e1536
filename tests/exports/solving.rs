//! Exports whose route comes from the solver, now or in a work directory.

use serde_json::Value;

use crate::{COURSE, Desk, XSB};

const STUCK: &str = "#####\n#$@.#\n#####\n";
const FAULTY: &str = "#####\n# $.#\n#####\n";

fn records(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_level_without_a_route_is_solved_first() {
    let desk = Desk::new().with("short.in", &COURSE.replace("#..B.T#", "#.....#"));
    desk.run("export short.in -o a.txt").exits(0);
    assert_eq!(desk.read("a.txt"), "RRR\n");
    desk.run("export short.in -o a.html").exits(0);
    assert!(desk.read("a.html").contains("Proved optimal in moves"));
    assert_eq!(desk.run("replay short.in").exits(0).out.matches("\n\n").count(), 4);
}

#[test]
fn an_unsolvable_level_leaves_the_old_file() {
    let desk = Desk::new().with("stuck.xsb", STUCK).with("a.gif", "old");
    desk.run("export stuck.xsb -o a.gif").exits(1).says("No solution!");
    assert_eq!(desk.read("a.gif"), "old");
    desk.run("replay stuck.xsb").exits(1).says("No solution!");
}

#[test]
fn a_collection_keeps_its_words_its_routes_and_its_positions() {
    let first = format!("First\n\n{XSB}Author: us\nA note.\n\nSaved game\nrR\n");
    let text = format!("Collection: Three\n\n{first}\nSecond\n\n{FAULTY}\nThird\n\n{STUCK}");
    let desk = Desk::new().with("all.sok", &text);
    desk.run("export all.sok -o all.json").exits(2);
    let statuses: Vec<_> =
        records(&desk.read("all.json")).iter().map(|it| it["status"].clone()).collect();
    assert_eq!(statuses, ["optimal", "invalid", "unsolvable"]);

    desk.run("export all.sok -o all.sok").exits(2);
    let written = desk.read("all.sok");
    for kept in text.lines() {
        assert!(written.lines().any(|line| line == kept), "{kept:?} is not in {written}");
    }
    let verdicts = records(&desk.run("verify all.sok --level 1 --json").exits(0).out);
    let moves: Vec<_> = verdicts.iter().map(|verdict| verdict["moves"].clone()).collect();
    assert_eq!(moves, [2, 8]);
}

#[test]
fn a_work_directory_gives_its_route_without_the_level_file() {
    let desk = Desk::new().with("two.xsb", &format!("{XSB}\n#####\n#@$.#\n#####\n"));
    let solved = desk.run("solve map.in --work-dir one").exits(0);
    desk.run("solve two.xsb --work-dir both").exits(0);
    for name in ["map.in", "two.xsb"] {
        std::fs::remove_file(desk.path(name)).unwrap();
    }
    desk.run("export one -o a.txt").exits(0);
    assert_eq!(desk.read("a.txt"), solved.out);

    desk.run("export both -o a.txt").exits(2).says("--level");
    desk.run("export both --level 2 -o a.txt").exits(0);
    assert_eq!(desk.read("a.txt"), "R\n");
    desk.run("export both --level 3 -o a.txt").exits(2).says("level 3");
    desk.run("export both -o a.sok").exits(0);
    assert_eq!(records(&desk.run("verify a.sok --json").exits(0).out).len(), 2);

    std::fs::create_dir(desk.path("empty")).unwrap();
    desk.run("export empty -o b.txt").exits(2).says("no search");
}
