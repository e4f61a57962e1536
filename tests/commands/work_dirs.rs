//! `status`, `clean`, and directories that must not be touched.

use crate::support::{ENDLESS, User, advice, assert_names, column, corridor};

const STOP: &str = "solve levels.xsb --plain --time-limit 300ms";

#[test]
fn status_shows_the_bound_and_how_to_go_on() {
    let user = User::with(&[format!("; Hall \x1b[2J\n{ENDLESS}")]);
    let record = user.expect(3, &format!("{STOP} --work-dir w --json")).json().remove(0);
    let page = user.expect(0, "status w").out;
    let bound = format!("{} after", record["lower_bound"]);
    assert_names(&page, &["Hall", "stopped", &bound, "sokolean resume w"]);
    assert!(!page.contains('\x1b'));
}

#[test]
fn status_and_clean_cover_the_default_location() {
    let user = User::with(&[ENDLESS]);
    assert_eq!(user.expect(0, "status").out, "");
    user.expect(3, STOP);
    user.expect(3, &format!("{STOP} --objective pushes"));
    std::fs::create_dir(user.path("state/sokolean/mine")).unwrap();
    let mut objectives = column(&user.expect(0, "status --json"), "objective");
    objectives.sort();
    assert_eq!(objectives, ["moves", "pushes"]);
    user.expect(0, "clean");
    assert_eq!(user.list("state/sokolean"), ["mine"]);
}

#[test]
fn clean_leaves_what_is_not_its_own() {
    for levels in [vec![ENDLESS.to_owned()], vec![corridor(1), ENDLESS.to_owned()]] {
        let user = User::with(&levels);
        user.expect(3, &format!("{STOP} --work-dir w"));
        user.write("w/notes.txt", "mine");
        user.expect(0, "clean w");
        assert_eq!(user.list("w"), ["notes.txt"]);
        for command in ["clean w", "status w", "resume w", "resume missing"] {
            user.expect(2, command);
        }
    }
}

#[test]
fn a_directory_in_use_is_refused() {
    for levels in [vec![ENDLESS.to_owned()], vec![corridor(1), ENDLESS.to_owned()]] {
        let user = User::with(&levels);
        let solve = "solve levels.xsb --plain --threads 1 --work-dir w --checkpoint-every 50ms";
        let _job = user.start(solve);
        user.checkpoint_past("w", 0);
        for command in [solve, "resume w", "clean w"] {
            assert_names(&user.expect(2, command).err, &["in use"]);
        }
    }
}

#[test]
fn a_directory_of_another_search_is_refused_and_left_as_it_is() {
    let user = User::with(&[corridor(1), corridor(2), corridor(3)]);
    user.write("other.xsb", [corridor(1), corridor(2), corridor(4)].join("\n"));
    let searches = [
        "levels.xsb --level 1",
        "levels.xsb --level 2",
        "levels.xsb",
        "levels.xsb --level 1-2",
        "levels.xsb --objective pushes",
        "other.xsb",
    ];
    for owner in [searches[0], searches[2]] {
        let first = user.expect(0, &format!("solve {owner} --work-dir w")).out;
        let files = user.list("w");
        for other in searches.iter().filter(|&&other| other != owner) {
            let run = user.expect(2, &format!("solve {other} --work-dir w"));
            assert!(
                run.out.is_empty() && run.err.contains("`resume`") && !run.err.contains("clean"),
                "{}",
                run.err
            );
            assert_eq!(user.list("w"), files);
        }
        assert_eq!(user.expect(0, "resume w").out, first);
        user.expect(0, "clean w");
    }
}

#[test]
fn damage_is_named_with_a_way_out() {
    let user = User::with(&[ENDLESS]);
    user.expect(3, &format!("{STOP} --work-dir w"));
    for name in user.list("w") {
        let file = std::fs::File::options().write(true).open(user.path("w").join(name)).unwrap();
        file.set_len(file.metadata().unwrap().len() / 2).unwrap();
    }
    let run = user.expect(4, "resume w --json");
    assert_eq!(run.out, "");
    assert_names(&run.err, &["w/", "damaged", "sokolean clean w"]);
    user.expect(0, "clean w");
    assert!(!user.path("w").exists());
}

#[test]
fn a_printed_command_names_its_directory_whatever_bytes_the_name_has() {
    for levels in [vec![ENDLESS.to_owned()], vec![corridor(1), ENDLESS.to_owned()]] {
        let (user, dir) = (User::with(&levels), r"$'-\e[2J\t\xff $x\'\\\n'");
        let bash = |command: &str| {
            user.write("command", format!("sokolean {command}"));
            user.start_shell("exec bash command").wait()
        };
        let stopped = bash(&format!("{STOP} --work-dir={dir}"));
        assert_names(&bash(&format!("status -- {dir}")).out, &[advice(&stopped)]);
        let resumed = bash(&format!("{} --time-limit 1ms", advice(&stopped)));
        assert_eq!(resumed.code, 3, "{}", resumed.err);
    }
}
