//! `sokolean cost-to-go`.

use crate::released::user_with;
use crate::support::{ENDLESS, User, advice, assert_names, corridor, expanded};

#[test]
fn the_rows_of_a_corridor_ascend_by_cost() {
    let user = User::with(&[corridor(2)]);
    for (objective, last) in [("moves", "1:1,3:1,2"), ("pushes", "1:1,3:1,1")] {
        let run = user.expect(0, &format!("cost-to-go levels.xsb --objective {objective} -o -"));
        let mut rows = Vec::from_iter(run.out.lines());
        assert_eq!(rows.remove(0), "player,boxes,cost");
        assert!(rows.is_sorted_by_key(|row| row.rsplit(',').next()));
        rows.sort_unstable();
        assert_eq!(rows, ["1:1,2:1,2", last, "1:1,4:1,0", "2:1,3:1,1", "2:1,4:1,0", "3:1,4:1,0"]);
        user.expect(0, &format!("cost-to-go levels.xsb --objective {objective} -o t.csv"));
        assert_eq!(user.read("t.csv"), run.out);
    }
}

/// A separate move-by-move search gave the count of its states, and their greatest cost.
#[test]
fn a_stored_search_goes_on_and_is_removed_once_its_table_is_written() {
    let user = user_with("v3-cost-to-go", "w");
    assert_names(&user.expect(2, "resume w").err, &["-o FILE.csv"]);
    assert_names(&user.expect(2, "optimize w").err, &["cost-to-go"]);
    user.expect(4, "resume w -o /dev/full");
    user.expect(0, "resume w -o t.csv");
    let table = user.read("t.csv");
    assert_eq!((table.lines().count() - 1, table.rsplit(',').next()), (52_440, Some("34\n")));
    assert!(!user.path("w").exists());
}

#[test]
fn a_stop_keeps_the_search_and_the_old_file() {
    let user = User::with(&[ENDLESS]);
    user.write("t.csv", "mine");
    let job = user.start("cost-to-go levels.xsb -o t.csv --work-dir w --checkpoint-every 50ms");
    let saved = user.checkpoint_past("w", 0);
    job.signal("INT");
    let stopped = job.wait();
    assert_eq!((stopped.code, advice(&stopped)), (3, "resume w -o t.csv"));
    assert!(expanded(&user.expect(0, "status w --json").json()[0]) >= expanded(&saved));
    assert_names(&user.expect(2, "solve levels.xsb --work-dir w").err, &["another search"]);
    assert_eq!(user.list(""), ["levels.xsb", "t.csv", "w"]);
    assert_eq!(user.read("t.csv"), "mine");
}

#[test]
fn it_refuses_what_it_cannot_do_before_it_searches() {
    let user = User::with(&[ENDLESS, &ENDLESS.replace("#              #", "#..............#")]);
    user.write("level.csv", corridor(1));
    for (arguments, cause) in [
        ("-o t.csv", "--level"),
        ("--level 1 -o t.sok", ".csv"),
        ("--level 1 -o level.csv", "level file"),
        ("--level 2 -o t.csv", "ways to fill its goals"),
    ] {
        assert_names(&user.expect(2, &format!("cost-to-go levels.xsb {arguments}")).err, &[cause]);
    }
}

#[test]
fn a_level_with_too_few_goals_has_no_rows() {
    let run = User::with(&["######\n#@$$.#\n######"]).expect(1, "cost-to-go levels.xsb -o -");
    assert_eq!(run.out, "player,boxes,cost\n");
}
