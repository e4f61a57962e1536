//! The process keeps to `--memory` whatever its input, and to the limits that it is started under.

use crate::support::{ENDLESS, MEDIUM, MEDIUM_MOVES, Run, User, assert_names, column, corridor};

const ONE_PUSH: &str = "#######\n#  @$.#\n#######\n";

#[track_caller]
fn within(user: &User, cap: u64, command: &str) -> Run {
    // A quick refusal may end before its memory is first looked at.
    let measure = || user.start(&format!("{command} --memory {cap}MiB")).wait_measured();
    let mut runs = std::iter::repeat_with(measure).take(100);
    let (run, peak) = runs.find(|&(_, peak)| peak > 0).expect("it is never seen running");
    assert!(peak <= cap, "{command} took {peak} of {cap} MiB: {}", run.err);
    run
}

/// The command is refused within the smallest cap, and then works within the cap that it names.
#[track_caller]
fn needs_more(user: &User, command: &str, input: &str) {
    let refused = within(user, 32, command);
    assert_eq!(refused.code, 2, "{command}: {}", refused.err);
    assert_names(&refused.err, &[input, "raise --memory"]);
    let (_, named) = refused.err.split_once(" needs ").unwrap();
    let run = within(user, named.split(' ').next().unwrap().parse().unwrap(), command);
    assert_eq!(run.code, 0, "{command}: {}", run.err);
}

#[test]
fn a_long_route_counts_however_it_is_given() {
    let user = User::with(&[ONE_PUSH]);
    user.write("plain.txt", "lr".repeat(2_000_000) + "R");
    user.write("lines.txt", "l\r\nr\r\n".repeat(4_000_000) + "R");
    user.write("stored.sok", format!("{ONE_PUSH}\nSolution\n4999999(lr)R\n"));
    needs_more(&user, "optimize levels.xsb --route-file plain.txt", "plain.txt");
    needs_more(&user, "optimize levels.xsb --route-file - <lines.txt", "standard input");
    needs_more(&user, "optimize levels.xsb --route '4999999(lr)R'", "--route");
    needs_more(&user, "optimize stored.sok -o out.sok", "stored route");
}

/// Its keys are long, and each state has hundreds of successors in as many buckets.
#[test]
fn a_hall_of_many_boxes_gets_no_more_threads_than_fit() {
    let square = |x: usize, y: usize| match (x, y) {
        (0 | 61, _) | (_, 0 | 61) => '#',
        (1, 1) => '@',
        _ if x % 4 == 3 && y % 4 == 2 => '$',
        _ if x % 4 == 1 && y.is_multiple_of(4) => '.',
        _ => ' ',
    };
    let rows = (0..62).map(|y| (0..62).map(|x| square(x, y)).chain(['\n']).collect::<String>());
    let user = User::with(&[rows.collect::<String>()]);
    let run = within(&user, 32, "solve levels.xsb --threads 16 --time-limit 10s --json");
    assert!(run.json()[0]["states_expanded"].as_u64() > Some(0), "{}", run.err);
}

/// The search in memory fills whatever it is given on this level, which has no route.
#[test]
fn a_hash_table_that_doubles_leaves_room_for_the_threads() {
    let user = User::with(&["\
#############
#....#   #  #
#....# $ $  #
#.   ##$# $ #
# #     $ $ #
#   ## $#$$ #
######   @  #
#############
"]);
    for cap in [34, 35, 39] {
        assert_names(&within(&user, cap, "solve levels.xsb --threads 14").out, &["No solution!"]);
    }
}

#[test]
fn a_stored_route_is_not_expanded_to_write_a_level() {
    let user = User::with(&[format!("{ONE_PUSH}\nSolution\n4999999(lr)R\n")]);
    assert_eq!(within(&user, 32, "solve levels.xsb -o out.sok").code, 0);
}

#[test]
fn the_maps_of_a_detail_file_are_not_held() {
    let user = User::with(&[ONE_PUSH]);
    user.write(
        "long.out",
        format!("LRR\n{}", "7 3\n#######\n#..SBT#\n#######\n".repeat(2_000_000)),
    );
    assert_eq!(within(&user, 32, "optimize levels.xsb --route-file long.out").out, "R\n");
}

#[test]
fn a_long_row_is_not_held() {
    let user = User::with(&["#".repeat(50_000_000)]);
    let run = within(&user, 32, "solve levels.xsb");
    assert_eq!(run.code, 2);
    assert_names(&run.err, &["line 1", "size limit"]);
}

#[test]
fn a_long_title_counts_with_the_copies_that_writing_it_makes() {
    let user = User::with(&[format!("{}\n{ONE_PUSH}", "Long \"".repeat(500_000))]);
    needs_more(&user, "solve levels.xsb --json --work-dir w -o out.sok", "levels.xsb");
}

#[test]
fn a_large_level_can_be_written_again_within_the_same_cap() {
    let wall = "#".repeat(1000) + "\n";
    let user = User::with(&[format!("{wall}{:#<1000}\n{}", "#@$.", wall.repeat(998))]);
    for _ in 0..2 {
        assert_eq!(within(&user, 32, "solve levels.xsb -o out.sok").code, 0);
    }
}

fn under(user: &User, limit: &str, command: &str) -> Run {
    user.start_shell(&format!("ulimit {limit}; exec sokolean {command}")).wait()
}

const LIMITS: [&str; 4] = ["-v 131072", "-d 131072", "-v 65536", "-d 49152"];

#[test]
fn the_judge_gets_its_answer_under_a_limit_on_address_space() {
    let user = User::with(&[MEDIUM]);
    for limit in LIMITS {
        let run = under(&user, limit, "< levels.xsb");
        assert_eq!(run.out.trim().len() as u64, MEDIUM_MOVES, "{limit}: {}", run.err);
    }
}

#[test]
fn many_threads_and_a_large_cap_are_cut_down_to_the_limit() {
    let user = User::with(&[vec![corridor(2); 70], vec![MEDIUM.to_owned()]].concat());
    for limit in LIMITS {
        let run = under(&user, limit, "solve levels.xsb --plain --threads 64 --memory 4GiB --json");
        assert_eq!(run.code, 0, "{limit}: {}", run.err);
        assert_eq!(column(&run, "moves")[70], MEDIUM_MOVES.to_string());
        assert_names(&run.err, &["--memory is lowered"]);
    }
}

#[test]
fn a_collection_runs_under_any_limit_under_which_its_levels_do() {
    let user = User::with(&[vec![corridor(2); 300], vec![MEDIUM.to_owned()]].concat());
    for levels in ["301", "1-301"] {
        let run = under(&user, "-d 40960", &format!("solve levels.xsb --level {levels} --json"));
        assert_eq!(run.code, 0, "{levels}: {}", run.err);
        assert_eq!(column(&run, "moves").pop(), Some(MEDIUM_MOVES.to_string()));
    }
}

#[test]
fn an_input_too_large_for_the_limit_is_refused_by_every_command() {
    let user = User::with(&[format!("{ONE_PUSH}\n{}\n", "A note. ".repeat(5_000_000))]);
    for command in ["solve", "list", "verify", "convert -o a.sok", "export -o a.txt", "play"] {
        let run = under(&user, "-v 65536", &format!("{command} levels.xsb"));
        assert_eq!(run.code, 2, "{command}: {}", run.err);
        assert_names(&run.err, &["levels.xsb", "the limits on this process"]);
    }
}

#[test]
fn a_search_with_nowhere_to_spill_is_told_to_take_more_memory() {
    let user = User::with(&[ENDLESS]);
    let script =
        "HOME=none XDG_STATE_HOME=none exec sokolean solve levels.xsb --plain --memory 32MiB";
    let run = user.start_shell(script).wait();
    assert_eq!(run.code, 3);
    assert_names(&run.err, &["solve again with --memory 64MiB"]);
}

#[test]
fn thousands_of_levels_can_be_unfinished_or_wait_for_one() {
    let user = User::with(&[vec![ENDLESS.to_owned(); 1000], vec![corridor(30); 20_000]].concat());
    // With no home, it is spared a folder for each level.
    let script =
        "HOME=none XDG_STATE_HOME=none exec sokolean solve levels.xsb --plain --memory 32MiB";
    let job = user.start_shell(&format!("{script} --time-limit 1ms -o all.sok"));
    let (run, peak) = job.wait_measured();
    assert_eq!((run.code, run.out.lines().count()), (3, 21_000), "{}", run.err);
    assert!(peak <= 32, "{peak}");
}
