//! Signals, limits and kills: the run ends cleanly, and goes on from where it was.

use crate::support::{
    ENDLESS, MEDIUM, MEDIUM_MOVES, User, advice, assert_names, corridor, expanded,
};

const SOLVE: &str = "solve levels.xsb --plain --threads 1 --memory 32MiB --json";

#[test]
fn each_signal_keeps_the_progress_and_prints_the_command_that_goes_on() {
    let user = User::with(&[ENDLESS]);
    let dir = r"'it'\''s here'";
    let (mut command, mut states) = (format!("{SOLVE} --work-dir {dir}"), 0);
    for signal in ["INT", "TERM", "HUP"] {
        let job = user.start(&format!("{command} --checkpoint-every 50ms"));
        let seen = expanded(&user.checkpoint_past(dir, states));
        job.signal(signal);
        let run = job.wait();
        assert_eq!(run.code, 3, "{signal}: {}", run.err);
        let saved = &user.expect(0, &format!("status {dir} --json")).json()[0];
        assert_eq!(saved["status"], "stopped");
        assert!(expanded(saved) >= seen);
        assert_eq!(expanded(saved), expanded(&run.json()[0]));
        assert_eq!(advice(&run), format!("resume {dir} --memory 32MiB --threads 1"));
        (command, states) = (format!("{} --json", advice(&run)), expanded(saved));
    }
}

#[test]
fn nohup_outlives_a_hang_up() {
    let user = User::with(&[ENDLESS]);
    let job = user
        .start_shell(&format!("exec nohup sokolean {SOLVE} --work-dir w --checkpoint-every 50ms"));
    user.checkpoint_past("w", 0);
    job.signal("HUP");
    (0..3).fold(0, |states, _| expanded(&user.checkpoint_past("w", states)));
    job.signal("TERM");
    assert_eq!(job.wait().code, 3);
}

#[test]
fn a_time_limit_prints_no_answer_and_the_same_command_goes_on() {
    let user = User::with(&[ENDLESS]);
    let run = user.expect(3, "solve levels.xsb --plain --time-limit 200ms");
    assert_eq!(run.out, "");
    assert_names(&run.err, &["time limit", "none has fewer than"]);
    let first = user.expect(0, "status --json").json().remove(0);
    let second = user.expect(3, &format!("{SOLVE} --time-limit 200ms")).json().remove(0);
    assert_eq!(first["work_dir"], second["work_dir"]);
    assert!(second["seconds"].as_f64().unwrap() >= 0.4);
    assert!(expanded(&second) >= expanded(&first));
}

#[test]
fn a_killed_search_is_finished_from_a_moved_directory_without_its_level_file() {
    let user = User::with(&[MEDIUM]);
    let job = user.start(&format!("{SOLVE} --work-dir w --checkpoint-every 50ms"));
    user.checkpoint_past("w", 0);
    job.signal("KILL");
    job.wait();
    std::fs::rename(user.path("w"), user.path("moved")).unwrap();
    std::fs::remove_file(user.path("levels.xsb")).unwrap();
    let done = user.expect(0, "resume moved --memory 64MiB --threads 2 --json").json().remove(0);
    assert_eq!((&done["status"], &done["moves"]), (&"optimal".into(), &MEDIUM_MOVES.into()));
    assert_eq!(user.expect(0, "status moved --json").json()[0]["route"], done["route"]);
    assert_eq!(user.expect(0, "resume moved").out.trim_end(), done["route"]);
}

#[test]
fn want_of_room_stops_the_search_and_it_goes_on_once_there_is_room() {
    let solve = format!("sokolean {SOLVE} --work-dir w --checkpoint-every 50ms");
    for script in [format!("ulimit -f 16; exec {solve}"), format!("exec {solve} --disk 20kB")] {
        let user = User::with(&[MEDIUM]);
        let run = user.start_shell(&script).wait();
        assert_eq!(run.code, 3, "{script}: {}", run.err);
        let done = user.expect(0, &format!("{} --json", advice(&run)));
        assert_eq!(done.json()[0]["moves"], MEDIUM_MOVES);
    }
}

#[test]
fn a_directory_that_got_no_checkpoint_is_not_offered_for_going_on() {
    let user = User::with(&[MEDIUM]);
    let run = user.expect(3, &format!("{SOLVE} --work-dir w --disk 1000"));
    assert!(!run.err.contains("sokolean resume") && run.json()[0]["work_dir"].is_null());
    assert_names(&run.err, &["a larger --disk"]);
    assert_eq!(user.expect(0, &format!("{SOLVE} --work-dir w")).json()[0]["moves"], MEDIUM_MOVES);
}

#[test]
fn a_collection_goes_on_without_the_disk_cap_that_stopped_a_level() {
    let user = User::with(&[MEDIUM, &corridor(1)]);
    let limits = "--checkpoint-every 50ms --disk 90kB --time-limit 1h";
    let run = user.expect(3, &format!("{SOLVE} --work-dir w {limits}"));
    let done = user.expect(0, &format!("{} --json", advice(&run)));
    assert_eq!(done.json()[0]["moves"], MEDIUM_MOVES);
}

#[test]
fn a_full_file_system_leaves_the_disk_cap_in_the_command() {
    let user = User::with(&[MEDIUM]);
    let solve = format!("sokolean {SOLVE} --work-dir w --checkpoint-every 50ms --disk 5GB");
    let run = user.start_shell(&format!("ulimit -f 16; exec {solve}")).wait();
    assert_names(&run.err, &["make room for w"]);
    assert_names(advice(&run), &["--disk 5GB"]);
}

#[test]
#[ignore = "it mounts a small file system, in a namespace that not every system allows"]
fn a_level_or_a_collection_leaves_half_of_a_nearly_full_disk_however_often_it_goes_on() {
    for levels in [1, 4] {
        let user = User::with(&vec![ENDLESS; levels]);
        let solve =
            format!("sokolean {SOLVE} --work-dir small/w --checkpoint-every 50ms >/dev/null");
        let mount = "mkdir small; mount -t tmpfs -o size=40m none small || exit; head -c 38M /dev/zero >small/full";
        let fill = format!("for _ in 1 2 3; do {solve}; echo $?; done; df -k --output=avail small");
        let run = user.start_shell(&format!("unshare -rm sh -c '{mount}; {fill}'")).wait();
        let numbers =
            Vec::from_iter(run.out.lines().filter_map(|it| it.trim().parse::<u64>().ok()));
        // Manifests and the journal may take a few blocks of the reserve.
        assert!(matches!(numbers[..], [3, 3, 3, 960..2048]), "{}{}", run.out, run.err);
    }
}
