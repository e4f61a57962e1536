//! Files of several levels.

use std::fs;

use crate::support::{ENDLESS, MEDIUM, MEDIUM_MOVES, User};
use crate::support::{advice, assert_names, column, corridor, eventually, expanded};

fn corridors(count: usize) -> Vec<String> {
    (0..count).map(|index| corridor(index % 40 + 1)).collect()
}

#[test]
fn each_level_gets_its_line_and_the_highest_code_counts() {
    let (stuck, faulty) = ("#####\n#$@.#\n#####\n", "#####\n# $.#\n#####\n");
    let user = User::with(&[&corridor(2), stuck, faulty, ENDLESS, &corridor(1)]);
    let run = user.expect(3, "solve levels.xsb --plain --time-limit 500ms");
    let lines: Vec<_> =
        run.out.lines().map(|line| line.rsplit_once('\t').unwrap().0.replace('\t', "|")).collect();
    let expected = [
        "1|optimal|2|2|RR",
        "2|unsolvable|-|-|No solution!",
        "3|invalid|-|-|",
        "4|stopped|-|-|",
        "5|optimal|1|1|R",
    ];
    assert_eq!(lines, expected);
    assert_names(&run.err, &["level 3", "5 levels: 2 optimal, 1 unsolvable, 1 stopped, 1 invalid"]);
    user.expect(2, "solve levels.xsb --level 1-3");
    user.expect(1, "solve levels.xsb --level 1-2,5");
    user.expect(0, "solve levels.xsb --level 5,1");
}

#[test]
fn results_come_in_order_on_any_number_of_threads_and_shards_concatenate() {
    let user = User::with(&corridors(1500));
    let moves: Vec<_> = (0..1500).map(|index| (index % 40 + 1).to_string()).collect();
    for threads in [1, 5] {
        let run = user.expect(0, &format!("solve levels.xsb --json --threads {threads}"));
        assert_eq!(column(&run, "moves"), moves);
    }
    let script =
        "for part in 1-700 701 702-1500; do sokolean solve levels.xsb --json --level $part; done";
    let shards = user.start_shell(script).wait();
    assert_eq!(column(&shards, "moves"), moves);
    assert!(column(&shards, "level").into_iter().eq((1..=1500).map(|level| level.to_string())));
    assert_eq!(user.list("state/sokolean"), [""; 0]);
}

/// A level that is solved again takes another time, so equal records show that none was.
#[test]
fn an_interrupted_run_solves_no_finished_level_again() {
    for (signal, work_dir) in [("INT", ""), ("KILL", ""), ("TERM", "w"), ("KILL", "w")] {
        let user = User::with(&[corridor(3), corridor(4), ENDLESS.to_owned(), corridor(5)]);
        let named = if work_dir.is_empty() { "" } else { "--work-dir" };
        let solve = format!("solve levels.xsb --plain --json --threads 2 {named} {work_dir}");
        let job = user.start(&format!("{solve} --checkpoint-every 50ms"));
        let states = expanded(&user.checkpoint_past(work_dir, 0));
        let saved = eventually(|| {
            let mut saved = user.run(&format!("status {work_dir} --json")).json();
            saved.retain(|record| record["status"] == "optimal");
            (saved.len() == 3).then_some(saved)
        });
        job.signal(signal);
        let first = job.wait();
        let mut again = vec![solve];
        if signal != "KILL" {
            assert_eq!(first.code, 3);
            assert_eq!(column(&first, "level"), ["1", "2", "3", "4"]);
            again.push(format!("{} --json", advice(&first)));
        }
        for command in again {
            let records = user.expect(3, &format!("{command} --time-limit 300ms")).json();
            assert!([0, 1, 3].map(|at| &records[at]).into_iter().eq(&saved), "{signal}: {command}");
            assert!(expanded(&records[2]) >= states);
            assert_eq!(records[3]["route"], "RRRRR");
            fs::remove_file(user.path("levels.xsb")).ok();
        }
        user.expect(0, &format!("clean {work_dir}"));
        assert_eq!([user.list("w"), user.list("state/sokolean")].concat(), [""; 0]);
    }
}

#[test]
fn a_moved_collection_from_standard_input_is_finished_and_exported() {
    let user = User::with(&[&format!("; One\n{}", corridor(2)), MEDIUM]);
    user.expect(3, "solve - --plain --work-dir w --time-limit 50ms --threads 1 < levels.xsb");
    fs::rename(user.path("w"), user.path("moved")).unwrap();
    assert_names(&user.expect(0, "status moved").out, &["1 optimal, 1 stopped", "resume moved"]);
    let done = user.expect(0, "resume moved --json -o all.sok");
    assert_eq!(column(&done, "moves"), ["2".to_owned(), MEDIUM_MOVES.to_string()]);
    assert_eq!(user.expect(0, "status moved --json").json(), done.json());
    assert_eq!(column(&user.expect(0, "verify all.sok --json"), "moves"), column(&done, "moves"));
    assert_names(&user.read("all.sok"), &["One"]);

    user.expect(0, "export moved -o again.sok");
    assert_eq!(user.read("again.sok"), user.read("all.sok"));
    user.expect(0, "export moved --level 1 -o route.txt");
    assert_eq!(user.read("route.txt"), "RR\n");
}

#[test]
fn a_damaged_collection_is_reported_or_gives_the_right_answers() {
    let user = User::with(&corridors(3));
    let right = user.expect(0, "solve levels.xsb --work-dir w").out;
    let files = ["w/sokolean.journal", "w/sokolean.input"].map(|name| (name, user.read(name)));
    let mut codes = Vec::new();
    for (name, whole) in &files {
        for at in (0..whole.len()).step_by(whole.len() / 16) {
            let mut flipped = whole.clone().into_bytes();
            flipped[at] ^= 1;
            for damaged in [&flipped, &whole.as_bytes()[..at]] {
                user.write(name, damaged);
                let run = user.run("resume w");
                match run.code {
                    4 => assert_names(&run.err, &[name]),
                    code => assert_eq!((code, &run.out), (0, &right), "{name} at {at}"),
                }
                codes.push(run.code);
                files.iter().for_each(|(name, whole)| user.write(name, whole));
            }
        }
    }
    assert!(codes.contains(&0) && codes.contains(&4));

    fs::remove_file(user.path("w/sokolean.input")).unwrap();
    user.expect(4, "resume w");
    user.expect(0, "solve levels.xsb --work-dir w");
    assert_eq!(user.expect(0, "resume w").out, right);
}

/// Level 1 is solved once, so its record never changes.
#[test]
fn the_same_command_goes_on_after_it_has_added_routes_to_its_own_input() {
    for (option, dir) in [("--work-dir w", "w"), ("", "")] {
        let user = User::with(&[""]);
        user.write("pack.sok", [&corridor(2), ENDLESS].join("\n"));
        let solve =
            format!("solve pack.sok --plain --time-limit 200ms --json -o pack.sok {option}");
        let first = user.expect(3, &solve).json();
        assert_names(&user.read("pack.sok"), &["\nRR\n"]);
        user.write("pack.sok", user.read("pack.sok") + "Title: Hall\n");
        assert_eq!(user.expect(3, &solve).json()[0], first[0]);
        let saved = user.expect(0, &format!("status {dir} --json")).json();
        assert_eq!(saved.len(), 2, "there is one collection");
        assert!(dir.is_empty() || saved[1]["title"] == "Hall", "the copy is of the last input");
    }
}

#[test]
fn a_crash_while_the_copy_is_replaced_leaves_the_old_one_in_use() {
    let user = User::with(&corridors(2));
    let (first, old) =
        (user.expect(0, "solve levels.xsb --work-dir w --json"), user.read("levels.xsb"));
    user.write("levels.xsb", format!("; New\n{old}"));
    user.expect(0, "solve levels.xsb --work-dir w");
    fs::rename(user.path("w/sokolean.input"), user.path("w/sokolean.input.new")).unwrap();
    user.write("w/sokolean.input", old);
    assert_eq!(user.expect(0, "resume w --json").json(), first.json());
    user.expect(0, "clean w");
    assert!(!user.path("w").exists());
}

#[test]
fn damage_to_a_collections_own_files_is_mended_without_clean() {
    let user = User::with(&[&corridor(2), ENDLESS]);
    let solve = "solve levels.xsb --plain --work-dir w --json --time-limit";
    let states = expanded(&user.expect(3, &format!("{solve} 300ms")).json()[1]);
    for (name, to_remove) in
        [("w/sokolean.input", &[][..]), ("w/sokolean.journal", &["journal", "input"])]
    {
        user.write(name, "junk\n");
        let run = user.expect(4, "resume w");
        assert_names(&run.err, &[name, "the first `solve` command"]);
        assert!(!run.err.contains("clean"), "{}", run.err);
        to_remove
            .iter()
            .for_each(|end| fs::remove_file(user.path(format!("w/sokolean.{end}"))).unwrap());
        user.write("levels.xsb", user.read("levels.xsb") + "A note.\n");
        assert!(expanded(&user.expect(3, &format!("{solve} 1ms")).json()[1]) >= states);
    }
}

#[test]
fn a_torn_line_costs_only_its_own_level() {
    let user = User::with(&corridors(3));
    let first = user.expect(0, "solve levels.xsb --work-dir w --json").json();
    let journal = user.read("w/sokolean.journal");
    user.write("w/sokolean.journal", &journal[..journal.len() - 10]);
    let second = user.expect(0, "resume w --json").json();
    assert_eq!(second[..2], first[..2]);
    assert_eq!(user.expect(0, "status w --json").json(), second);
}

#[test]
fn a_journal_of_this_format_is_read_and_a_newer_one_refused() {
    let user = User::with(&corridors(2));
    fs::create_dir(user.path("w")).unwrap();
    user.write("w/sokolean.input", user.read("levels.xsb"));
    user.write("w/sokolean.journal", include_str!("../../fixtures/journal-1.txt"));
    let run = user.expect(0, "resume w --json");
    assert_eq!(column(&run, "route"), ["R", "RR"]);
    assert_eq!(run.json()[0]["seconds"], 12.5);

    user.write("w/sokolean.input", [corridor(1), corridor(2)].concat());
    user.write("w/sokolean.journal", include_str!("../../fixtures/journal-2.txt"));
    let run = user.expect(0, "resume w --json");
    assert_eq!(column(&run, "file"), ["a.xsb", "b.xsb"]);
    assert_eq!(column(&run, "objective"), ["pushes/moves"; 2]);
    assert_eq!(column(&run, "route"), ["R", "RR"]);
    assert_eq!(run.json()[0]["seconds"], 12.5);

    user.write("w/sokolean.input", format!("; Again\n{}", user.read("levels.xsb")));
    user.write("w/sokolean.journal", include_str!("../../fixtures/journal-3.txt"));
    let run = user.expect(0, "resume w --json");
    assert_eq!(column(&run, "seconds"), ["12.5"; 2]);
    assert_eq!(column(&run, "initial_moves"), ["null", "4"]);
    // Without the copy, only the stored hash can tell that the boards are the same.
    user.write("w/sokolean.input", "");
    user.write("other.xsb", format!("; Other\n{}", user.read("levels.xsb")));
    assert_eq!(
        column(&user.expect(0, "solve other.xsb --work-dir w --json"), "seconds"),
        ["12.5"; 2]
    );

    let (files, newer) = (user.list("w"), r#"{"version":4}"#);
    user.write(
        "w/sokolean.journal",
        format!("{:08x} {newer}\n", crc32fast::hash(newer.as_bytes())),
    );
    for command in ["resume w", "status w", "clean w", "solve levels.xsb --work-dir w"] {
        assert_names(&user.expect(2, command).err, &["newer"]);
    }
    assert_eq!(user.list("w"), files);
}

#[test]
fn the_whole_directory_keeps_to_the_disk_cap() {
    let user = User::with(&[ENDLESS, ENDLESS, &corridor(1)]);
    let options = "--plain --memory 32MiB --checkpoint-every 50ms --work-dir w --json";
    let run = user.expect(3, &format!("solve levels.xsb --disk 200kB {options}"));
    assert_eq!(column(&run, "status"), ["stopped", "stopped", "optimal"]);
    let total = user.start_shell("find w -type f -exec cat {} + | wc -c").wait().out;
    assert!(total.trim().parse::<u64>().unwrap() <= 200_000, "{total}");

    let user = User::with(&corridors(100));
    let run = user.expect(3, "solve levels.xsb --disk 15kB --work-dir w");
    assert!(user.read("w/sokolean.journal").len() + user.read("w/sokolean.input").len() <= 15_000);
    assert_eq!(user.expect(0, advice(&run)).out.lines().count(), 100);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly_even_in_a_long_search() {
    let user = User::with(&[&corridor(1), ENDLESS]);
    let script =
        "{ sokolean solve levels.xsb --plain --time-limit 1h; echo $? >code; } | head -n 1";
    let run = user.start_shell(script).wait();
    assert!(run.out.starts_with("1\toptimal"));
    assert_eq!((run.err.as_str(), user.read("code").as_str()), ("", "0\n"));
}
