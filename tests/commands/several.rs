//! Several files as one run, and a stream of levels.

use std::fs::File;
use std::io::Write;

use serde_json::Value;

use crate::support::{ENDLESS, MEDIUM, MEDIUM_MOVES, User};
use crate::support::{advice, assert_names, column, corridor, eventually};

const FAULTY: &str = "#####\n# $.#\n#####\n";

/// `a.in` and `b.in` are course maps, and `levels.xsb` has a faulty level and a sound one.
fn student() -> User {
    let user = User::with(&[FAULTY.to_owned(), corridor(3)]);
    user.write("a.in", "5 3\n#####\n#SBT#\n#####\n");
    user.write("b.in", "5 3\n#####\n#BST#\n#####\n");
    user
}

#[test]
fn each_file_gets_its_own_output() {
    let user = student();
    let run = user.expect(1, "solve a.in b.in -o '{stem}_detail.out'");
    assert!(run.out.starts_with("a.in:1\toptimal\t1\t1\tR\t\nb.in:1\tunsolvable\t"), "{}", run.out);
    assert!(user.read("a_detail.out").starts_with("R\n5 3\n"));
    assert_eq!(user.read("b_detail.out"), "No solution!\n");
}

#[test]
fn a_faulty_level_or_file_spoils_no_other() {
    let user = student();
    for command in ["solve", "list"] {
        let run = user.expect(2, &format!("{command} levels.xsb missing.in a.in --json"));
        assert_eq!(column(&run, "file"), ["levels.xsb", "levels.xsb", "a.in"]);
        assert_eq!(column(&run, "level"), ["1", "2", "1"]);
        assert_names(&run.err, &["missing.in", "levels.xsb: level 1"]);
    }
    user.expect(2, "solve a.in missing.in -o '{stem}.sok'");
    let run = user.expect(2, "verify missing.in b.in a.sok --json");
    assert_eq!(
        (column(&run, "file"), column(&run, "solved")),
        (vec!["a.sok".into()], vec!["true".into()])
    );
    assert_eq!(user.expect(0, "solve a.in --json").json()[0].get("file"), None);
}

#[test]
fn outputs_that_would_collide_are_refused_before_any_search() {
    let user = student();
    user.write("a.xsb", corridor(1));
    for (arguments, named) in [
        ("a.in a.xsb -o '{stem}.out'", "both a.in and a.xsb"),
        ("a.in b.in -o one.out", "{stem}"),
        ("- -o '{stem}.out' <a.in", "without one"),
        ("a.in b.in --route R", "one file"),
    ] {
        let run = user.expect(2, &format!("solve {arguments}"));
        assert_names(&run.err, &[named]);
        assert_eq!(run.out, "");
    }
}

#[test]
fn a_stopped_run_of_several_files_goes_on_without_them() {
    let user = student();
    user.write("medium.xsb", MEDIUM);
    let stopped = user
        .expect(3, "solve a.in medium.xsb --plain --time-limit 1ms --work-dir w -o '{stem}.txt'");
    assert_eq!(user.start_shell("rm a.in a.txt medium.xsb").wait().code, 0);
    let run = user.expect(0, &format!("{} --json", advice(&stopped)));
    assert_eq!(column(&run, "file"), ["a.in", "medium.xsb"]);
    assert_eq!(
        (&*user.read("a.txt"), user.read("medium.txt").len() as u64),
        ("R\n", MEDIUM_MOVES + 1)
    );
}

#[test]
fn a_stream_answers_each_level_before_the_next_is_sent() {
    let user = User::with(&[""]);
    assert_eq!(user.start_shell("mkfifo in; : >rows").wait().code, 0);
    // Opened for reading too, it does not wait for the solver to open its end.
    let mut input = File::options().read(true).write(true).open(user.path("in")).unwrap();
    let solver = user.start("solve - --stream --json --plain --time-limit 200ms <in >rows");
    let levels = [
        (format!("; First\n\n{}", corridor(2)), "optimal"),
        (FAULTY.to_owned(), "invalid"),
        ("5 3\r\n#####\r\n#BST#\r\n#####\r\n\r\n".to_owned(), "unsolvable"),
        (ENDLESS.to_owned(), "stopped"),
        (corridor(1), "optimal"),
    ];
    let mut records = Vec::new();
    for ((text, status), position) in levels.into_iter().zip(1..) {
        writeln!(input, "{text}").unwrap();
        let record: Value =
            eventually(|| serde_json::from_str(user.read("rows").lines().nth(position - 1)?).ok());
        assert_eq!((&record["level"], &record["status"]), (&position.into(), &status.into()));
        records.push(record);
    }
    assert_eq!(records[0]["title"], "First");
    assert_names(records[1]["reason"].as_str().unwrap(), &["line 7"]);
    drop(input);
    assert_eq!((solver.wait().code, user.read("rows").lines().count()), (3, 5));
}

#[test]
fn a_signal_ends_a_stream_that_waits_and_its_output_is_written() {
    let user = User::with(&[corridor(2), String::new()]);
    let script = "mkfifo in; exec 3<>in; cat levels.xsb >&3; exec sokolean solve in --stream -o all.sok >rows";
    let job = user.start_shell(script);
    eventually(|| user.path("rows").metadata().ok().filter(|it| it.len() > 0));
    job.signal("TERM");
    assert_eq!(job.wait().code, 3);
    assert_names(&user.read("all.sok"), &["\nRR\n"]);
}
