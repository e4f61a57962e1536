//! `list`, `verify`, `convert` and `completions`, as a user runs them.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::json;

use crate::support::{Run, assert_names, digest, fixture, run, run_in};

const SMALL: &str = "#####\n#@$.#\n#####\n";

fn convert(dir: &Path, name: &str, options: &[&str]) -> Run {
    run_in(dir, &[&["convert", fixture(name).to_str().unwrap()], options].concat(), "")
}

/// A terminal: the user's side of it, and the program's.
fn terminal() -> (fs::File, fs::File) {
    let user = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&user).and_then(|()| unlockpt(&user)).unwrap();
    let name = ptsname(&user, Vec::new()).unwrap().into_string().unwrap();
    (user.into(), fs::File::options().read(true).write(true).open(name).unwrap())
}

#[test]
fn someone_who_types_a_level_is_told_how_to_end_it() {
    let (mut user, terminal) = terminal();
    write!(user, "{SMALL}\x04").unwrap();
    let dir = tempfile::tempdir().unwrap();
    let [out, err] = ["out", "err"].map(|name| fs::File::create(dir.path().join(name)).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_sokolean"));
    let mut child =
        command.args(["list", "-"]).stdin(terminal).stdout(out).stderr(err).spawn().unwrap();
    assert!(ends(&mut child));
    assert_names(&fs::read_to_string(dir.path().join("err")).unwrap(), &["Ctrl-D"]);
    assert_names(&fs::read_to_string(dir.path().join("out")).unwrap(), &["5x3"]);
}

/// Whether it ends well within a minute.
fn ends(child: &mut Child) -> bool {
    let deadline = Instant::now() + Duration::from_secs(60);
    while child.try_wait().unwrap().is_none() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(5));
    }
    _ = child.kill();
    child.wait().unwrap().success()
}

#[test]
fn list_gives_each_level_a_line() {
    let listed = run(&["list", "formats/rooms.slc"]);
    assert_eq!(listed.out, "1\tPorch\t6x3\t1 box\n2\tCellar\t6x5\t2 boxes\n3\tLoft\t5x5\t1 box\n");
    assert_eq!((listed.code, listed.err.as_str()), (0, ""));

    let listed = run(&["list", "cases/bad_level_in_collection.xsb", "--json"]).json();
    assert_eq!(
        listed[0],
        json!({"level": 1, "title": null, "author": null, "width": 6, "height": 3, "boxes": 1, "goals": 1, "reason": null})
    );
    assert_eq!((listed.len(), &listed[1]["width"]), (3, &json!(null)));
    assert_names(listed[1]["reason"].as_str().unwrap(), &["line 5", "no player"]);
}

#[test]
fn a_title_cannot_drive_the_terminal() {
    let title = "a\x1b[2J\tb\u{9b}\u{202e}c";
    let text = format!("{title}\n{SMALL}\n{title}\nR\n");
    for args in [&["list", "-"][..], &["list", "-", "--json"], &["verify", "-"]] {
        let shown = run_in(&fixture(""), args, &*text);
        assert_eq!(shown.code, 0);
        assert!(shown.out.contains("[2J") && !shown.out.contains(['\x1b', '\u{9b}', '\u{202e}']));
    }
    assert_eq!(run_in(&fixture(""), &["list", "-", "--json"], text).json()[0]["title"], title);
}

#[test]
fn convert_shows_a_title_on_a_terminal_and_keeps_it_in_a_pipe() {
    let dir = tempfile::tempdir().unwrap();
    let text = format!("; a\x1b[2J\n\n{SMALL}");
    fs::write(dir.path().join("title.xsb"), &text).unwrap();
    symlink("/dev/stdout", dir.path().join("out.xsb")).unwrap();
    for output in ["-", "out.xsb"] {
        let args = ["convert", "title.xsb", "-o", output];
        assert_eq!(run_in(dir.path(), &args, "").out, text);

        let (mut screen, terminal) = terminal();
        let mut command = Command::new(env!("CARGO_BIN_EXE_sokolean"));
        assert!(ends(&mut command.args(args).current_dir(&dir).stdout(terminal).spawn().unwrap()));
        rustix::io::ioctl_fionbio(&screen, true).unwrap();
        let mut shown = Vec::new();
        // It ends in an error once all has been read.
        _ = screen.read_to_end(&mut shown);
        assert_names(&String::from_utf8(shown).unwrap(), &["; a\u{fffd}[2J", "#@$.#"]);
    }
}

#[test]
fn a_stream_answers_each_paragraph_that_is_no_heading() {
    let junk = [
        "XXXXX\nX@$.X\nXXXXX",
        "\0\0\0\0",
        "\0",
        "#####",
        "X@$.X",
        "@$.",
        "{\"rows\": []}",
        "<?xml?>\n<a/>",
        "?!",
    ];
    let headings = ["First", "; 1", "Author: Ann\nA note, on two lines.", "-----", "b"];
    let junk = junk.map(|text| (text, &["invalid", "optimal"][..]));
    for (text, statuses) in junk.into_iter().chain(headings.map(|text| (text, &["optimal"][..]))) {
        let args = ["solve", "-", "--stream", "--json"];
        let answers = run_in(&fixture(""), &args, format!("{text}\n\n{SMALL}\n")).json();
        assert_eq!(Vec::from_iter(answers.iter().map(|it| &it["status"])), statuses, "{text:?}");
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let closed = |args: &[&str]| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new("timeout");
        command.args(["--signal=KILL", "120", env!("CARGO_BIN_EXE_sokolean")]);
        command.current_dir(fixture("")).args(args).stdin(Stdio::null()).stdout(writer);
        let output = command.output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        output.status.code()
    };
    assert_eq!(closed(&["list", "formats/rooms.sok"]), Some(0));
    assert_eq!(closed(&["completions", "bash"]), Some(0));
    assert_eq!(closed(&["verify", "cases/solution_stops_short.sok"]), Some(1));
}

#[test]
fn bad_usage_is_exit_2_with_the_cause() {
    let cases: &[(&[&str], &str)] = &[
        (&["list", "missing.xsb"], "missing.xsb"),
        (&["list", "formats"], "directory"),
        (&["formats/attic.in", "--json"], "sokolean solve formats/attic.in"),
        (&["slove"], "'slove'"),
        (&["verify", "formats/rooms.xsb"], "no route"),
        (&["verify", "formats/rooms.xsb", "--route", "RR"], "--level"),
        (&["verify", "formats/rooms.sok", "--level", "4"], "no level 4: it has 3"),
        (&["verify", "formats/rooms.sok", "--level", "0"], "from 1"),
        (&["verify", "formats/rooms.sok", "--level", "3-2"], "backwards"),
        (&["verify", "formats/attic.in", "--route", "RX"], "'X'"),
        (&["verify", "formats/attic.in", "--route-file", "missing.txt"], "missing.txt"),
        (&["verify", "formats/attic.in", "--route", "R", "--route-file", "-"], "cannot be used"),
        (&["verify", "-", "--route-file", "-"], "not both"),
        (&["convert", "formats/rooms.xsb", "-o", "missing/rooms.pdf"], ".slc"),
        (&["convert", "formats/rooms.xsb", "-o", "missing/room.in"], "--level"),
    ];
    for (args, cause) in cases {
        let refused = run(args);
        assert_eq!((refused.code, refused.out.as_str()), (2, ""), "{args:?}");
        assert_names(&refused.err, &[cause]);
    }
}

#[test]
fn verify_reports_each_stored_route_but_reverse_games() {
    let verified = run(&["verify", "formats/rooms.sok", "--json"]);
    let findings = verified.json();
    let results: Vec<_> = findings.iter().map(|f| json!([f["level"], f["solved"]])).collect();
    assert_eq!(json!(results), json!([[1, true], [2, false], [2, true], [3, true]]));
    assert_eq!(verified.code, 0);
    assert_eq!(
        findings[3],
        json!({"level": 3, "solved": true, "moves": 5, "pushes": 2, "box_lines": 2, "box_changes": 1, "pushing_sessions": 2, "player_lines": 5, "reason": null})
    );
    assert_eq!(
        run(&["verify", "formats/rooms.sok", "--level", "3,1-1,3", "--json"]).json().len(),
        2
    );
}

#[test]
fn verify_takes_a_route_as_people_keep_it() {
    let utf16: Vec<u8> = "\u{feff}RRR\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let detail = b"RRR\n7 5\n#######\n#S.B.T#\n";
    let files: [&[u8]; 6] =
        [b"rRR", b"R\r\nR R\n", &utf16, b"Solution 3/2\n3r\n", b"Route: RRR", detail];
    for file in files {
        let args = ["verify", "formats/attic.in", "--route-file", "-"];
        let verified = run_in(&fixture(""), &args, file);
        assert_eq!(verified.code, 0, "{}", verified.err);
        assert_names(&verified.out, &["solved; moves 3, pushes 2"]);
    }
    let illegal = run(&["verify", "formats/attic.in", "--route", "RU"]);
    assert_eq!(illegal.code, 1);
    assert_names(&illegal.out, &["not solved", "step 2"]);
}

#[test]
fn convert_says_what_it_loses() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    let lost = |name, options: &[&str]| {
        let converted = convert(dir, name, options);
        assert_eq!((converted.code, converted.out.as_str()), (0, ""));
        converted.err
    };
    assert_eq!(lost("formats/rooms.sok", &["-o", "a.SOK"]), "");
    assert_eq!(lost("formats/rooms.slc", &["-o", "a.xsb"]), "");
    assert_eq!(lost("formats/attic.in", &["-o", "a.in"]), "");
    assert_eq!(fs::read(dir.join("a.in")).unwrap(), fs::read(fixture("formats/attic.in")).unwrap());
    assert_names(&lost("formats/rooms.sok", &["-o", "b.xsb"]), &["routes", "3 levels"]);
    assert_names(&lost("formats/rooms.sok", &["-o", "a.slc"]), &["routes", "notes"]);
    assert_names(&lost("formats/rooms.sok", &["--level", "1", "-o", "b.in"]), &["title", "author"]);
    assert_names(&lost("cases/no_player.in", &["-o", "c.xsb"]), &["player"]);

    assert_names(&lost("cases/course_open_edge.in", &["-o", "d.xsb"]), &["wall is added"]);
    let walled = "=#######|#@# $.#|# #   #|#     #|#######";
    assert_eq!(digest(fs::read(dir.join("d.xsb")).unwrap()), [walled]);
}

#[test]
fn convert_keeps_a_faulty_level_in_its_place() {
    let dir = tempfile::tempdir().unwrap();
    let name = "cases/bad_level_in_collection.xsb";
    assert_eq!(convert(dir.path(), name, &["-o", "a.sok"]).code, 2);
    let listed = run_in(dir.path(), &["list", "a.sok", "--json"], "").json();
    assert_eq!(
        listed.iter().map(|level| level["reason"].is_null()).collect::<Vec<_>>(),
        [true, false, true]
    );
}

#[test]
fn a_failed_conversion_leaves_the_old_file_and_nothing_else() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("a.in"), "old").unwrap();
    let refused = convert(dir.path(), "cases/player_on_goal.xsb", &["-o", "a.in"]);
    assert_eq!(refused.code, 2);
    assert_names(&refused.err, &["would lose the goal"]);
    assert_eq!(fs::read_to_string(dir.path().join("a.in")).unwrap(), "old");
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);

    let unwritable = convert(dir.path(), "formats/attic.in", &["-o", "missing/a.xsb"]);
    assert_eq!(unwritable.code, 4);
    assert_names(&unwritable.err, &["missing/a.xsb"]);
}

#[test]
fn a_file_size_limit_fails_the_write_and_leaves_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let mut shell = Command::new("timeout");
    shell.args([
        "--signal=KILL",
        "120",
        "sh",
        "-c",
        r#"ulimit -f 0; exec "$0" convert "$1" -o a.sok"#,
    ]);
    shell.arg(env!("CARGO_BIN_EXE_sokolean")).arg(fixture("formats/rooms.xsb"));
    assert_eq!(shell.current_dir(&dir).output().unwrap().status.code(), Some(4));
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 0);
}

#[test]
fn output_goes_through_links_and_keeps_permissions() {
    let dir = tempfile::tempdir().unwrap();
    let (real, link) = (dir.path().join("real.xsb"), dir.path().join("link.xsb"));
    fs::write(&real, SMALL).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.xsb", &link).unwrap();
    let two = format!("{SMALL}\n{SMALL}");
    assert_eq!(run_in(dir.path(), &["convert", "-", "-o", "link.xsb"], &*two).code, 0);
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&real).unwrap(), two);
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);

    symlink("/dev/stdout", dir.path().join("out.xsb")).unwrap();
    assert_eq!(run_in(dir.path(), &["convert", "-", "-o", "out.xsb"], SMALL).out, SMALL);
}

#[test]
fn every_command_has_examples_completions_and_a_man_section() {
    let help = run(&["--help"]).out;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = listed
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.contains(&"verify"));
    let man = run(&["completions", "man"]).out;
    let scripts = ["bash", "zsh", "fish"].map(|shell| run(&["completions", shell]).out);
    for command in commands {
        assert_names(
            &run(&[command, "--help"]).out,
            &["Examples:", &format!("sokolean {command}")],
        );
        assert_names(&man, &[&format!("SOKOLEAN {}", command.to_uppercase())]);
        scripts.iter().for_each(|script| assert_names(script, &[command]));
    }
}
