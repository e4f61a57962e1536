//! `-o` onto a level file keeps every byte of it, or is refused.

use std::fs;

use encoding_rs::{Encoding, GBK, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1250};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use sokolean::{Entry, Level};

use crate::common::entries;
use crate::strategies::{board, directions, play, seeded, words};
use crate::support::{ENDLESS, User, assert_names, column, corridor, eventually};

/// A level as a user keeps it. `@@` in its notes stands for its position.
#[derive(Clone, Debug)]
struct Kept {
    text: String,
    notes: Vec<String>,
}

fn kept() -> impl Strategy<Value = Kept> {
    // Corridors are solvable, and often repeat.
    let boards = prop_oneof![
        3 => (1..4_usize).prop_map(corridor),
        3 => board(4, 3),
        1 => Just("#####\n# $.#\n#####\n".to_owned()),
    ];
    let routes = vec((directions(200), any::<bool>()), 0..3);
    (boards, words(), any::<[bool; 2]>(), routes).prop_map(|(board, title, has, routes)| {
        let mut notes = Vec::new();
        let mut note = |text: &str| {
            notes.push(text.to_owned());
            format!("{text}\n")
        };
        let mut text = format!("; Room {}\n\n{board}", title.unwrap_or_default());
        text.extend(has[0].then(|| note("Author: Maker of room @@")));
        text.extend(has[1].then(|| note("A note on room @@.")));
        for (number, (directions, has_note)) in routes.iter().enumerate() {
            let level = board.parse::<Level>();
            let moves = level.map_or("rrr".into(), |level| play(&level, directions).to_string());
            text += &format!("\n{}{moves}*\n", note(&format!("Snapshot {number} of room @@")));
            text.extend(has_note.then(|| note(&format!("How try {number} at room @@ went."))));
        }
        Kept { text, notes }
    })
}

/// The file's text, and each of its notes.
fn file(levels: &[Kept]) -> (String, Vec<String>) {
    let mut notes = vec!["Collection: Mine".to_owned(), "Years of work.".to_owned()];
    let mut text = notes.join("\n") + "\n";
    for (position, level) in (1..).zip(levels) {
        let number = |text: &String| text.replace("@@", &format!("{position}"));
        text += &format!("\n{}", number(&level.text));
        notes.extend(level.notes.iter().map(number));
    }
    (text, notes)
}

/// Whether `after` is the same level, with the same title and at least the same routes.
fn keeps(before: &Entry, after: &Entry) -> bool {
    let facts =
        |entry: &Entry| (entry.level.as_ref().map(Level::to_string).ok(), entry.title.clone());
    let has = |moves: &String| after.routes.iter().any(|route| route.moves == *moves);
    facts(before) == facts(after) && before.routes.iter().all(|route| has(&route.moves))
}

/// Each way to write onto `mine.sok`. `bare.xsb` has its boards alone, and `N` is a position in it.
const WRITERS: &[&str] = &[
    "solve mine.sok",
    "solve mine.sok --level N",
    "solve - --level N <mine.sok",
    "solve bare.xsb --objective pushes",
    "solve other.xsb",
    "solve mine.sok --level N --work-dir w; sokolean resume w",
    "solve bare.xsb --work-dir w; sokolean resume w",
    "solve mine.sok --level N --work-dir w; sokolean export w",
    "solve bare.xsb --work-dir w; sokolean export w --level N",
    "export mine.sok",
    "export bare.xsb --level N",
    "optimize mine.sok",
    "optimize mine.sok --level N",
    "convert mine.sok",
    "convert mine.sok --level N",
    "convert bare.xsb",
    "convert other.xsb",
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_level_route_and_note_outlives_each_command(
        levels in vec(kept(), 1..5),
        other in board(4, 3),
        chosen in any::<Index>(),
        writer in select(WRITERS),
    ) {
        let (text, notes) = file(&levels);
        let before = entries(&*text);
        let user = User::with(&[""]);
        user.write("mine.sok", &text);
        user.write("other.xsb", other);
        let bare = |entry: &Entry| entry.level.as_ref().map_or(corridor(9), Level::to_string) + "\n";
        user.write("bare.xsb", String::from_iter(before.iter().map(bare)));
        let position = chosen.index(before.len()) + 1;
        let command = writer.replace('N', &position.to_string());
        let run = user.start_shell(&format!("sokolean {command} -o mine.sok")).wait();

        prop_assert!((0..=2).contains(&run.code), "{}", run.err);
        prop_assert!(writer.starts_with("convert") || !run.err.contains("remove this"), "{}", run.err);
        let written = user.read("mine.sok");
        let after = entries(&*written);
        let mut candidates = after.iter();
        for entry in &before {
            prop_assert!(candidates.any(|other| keeps(entry, other)), "{}\n{}", text, written);
        }
        for note in notes {
            prop_assert!(written.contains(&note), "{} is not in\n{}", note, written);
        }
        // The result is there too.
        if run.code == 0 && !writer.starts_with("convert") && !writer.contains("other") {
            let board = bare(&before[position - 1]);
            let is_solved = |entry: &Entry| entry.routes.iter().any(|route| {
                sokolean::verify(&board.parse().unwrap(), &route.moves).unwrap().is_solved()
            });
            prop_assert!(after.iter().any(|it| bare(it) == board && is_solved(it)), "{}", written);
        }
    }
}

/// The bytes that a user's system might save for the text. UTF-16 has its byte order mark.
fn saved(text: &str, encoding: &'static Encoding, line_end: &str) -> Vec<u8> {
    let text = text.replace('\n', line_end);
    let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
    match encoding.name() {
        "UTF-16LE" => units.flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => units.flat_map(u16::to_be_bytes).collect(),
        _ => encoding.encode(&text).0.into_owned(),
    }
}

/// What befalls a file.
#[derive(Clone, Debug)]
enum Damage {
    Zeros(Index, usize),
    Byte(Index, u8),
    Cut(Index),
    Padding(u8),
}

fn damage() -> impl Strategy<Value = Damage> {
    prop_oneof![
        (any::<Index>(), 1..80_usize).prop_map(|(at, length)| Damage::Zeros(at, length)),
        (any::<Index>(), any::<u8>()).prop_map(|(at, byte)| Damage::Byte(at, byte)),
        any::<Index>().prop_map(Damage::Cut),
        select(&[0, 0x1a][..]).prop_map(Damage::Padding),
    ]
}

impl Damage {
    fn befall(&self, bytes: &mut Vec<u8>) {
        match *self {
            Self::Zeros(at, length) => {
                let start = at.index(bytes.len());
                bytes[start..].iter_mut().take(length).for_each(|byte| *byte = 0);
            }
            Self::Byte(at, byte) => *at.get_mut(bytes) = byte,
            Self::Cut(at) => bytes.truncate(at.index(bytes.len()) + 1),
            Self::Padding(byte) => bytes.extend([byte; 2]),
        }
    }
}

/// Whether `after` is `before` with bytes put in between its lines, and nowhere else.
fn only_adds(before: &[u8], after: &[u8]) -> bool {
    let is_break = |byte: &u8| b"\r\n\0\x1a".contains(byte);
    let mut rest = after;
    let found = before.split(is_break).filter(|line| !line.is_empty()).all(|line| {
        let at = rest.windows(line.len()).position(|window| window == line);
        at.inspect(|at| rest = &rest[at + line.len()..]).is_some()
    });
    let mut bytes = after.iter();
    found && before.iter().all(|byte| bytes.any(|other| other == byte))
}

/// The other ways to write onto `mine.sok`.
const MORE_WRITERS: &[&str] = &[
    "solve - --stream <bare.xsb",
    "solve bare.xsb other.xsb",
    "solve bare.xsb --level N --work-dir w; sokolean optimize w",
];

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_byte_outlives_each_command_or_the_file_is_refused(
        levels in vec(kept(), 1..4),
        encoding in select(vec![UTF_8, UTF_16LE, UTF_16BE, GBK, SHIFT_JIS, WINDOWS_1250]),
        line_end in select(&["\n", "\r\n", "\r", "\r\r\n"][..]),
        damage in proptest::option::of(damage()),
        chosen in any::<Index>(),
        writer in select([WRITERS, MORE_WRITERS].concat()),
    ) {
        let text = file(&levels).0.replace("Years of work.", "Paweł 仓库 上");
        let mut before = saved(&text, encoding, line_end);
        damage.iter().for_each(|damage| damage.befall(&mut before));
        let user = User::with(&[""]);
        user.write("mine.sok", &before);
        user.write("other.xsb", format!("; Łódź\n\n{}", corridor(7)));
        let bare = |entry: &Entry| entry.level.as_ref().map_or(corridor(9), Level::to_string) + "\n";
        user.write("bare.xsb", String::from_iter(entries(&*text).iter().map(bare)));
        let command = writer.replace('N', &(chosen.index(levels.len()) + 1).to_string());
        let run = user.start_shell(&format!("sokolean {command} -o mine.sok")).wait();

        prop_assert!((0..=2).contains(&run.code), "{}", run.err);
        let after = fs::read(user.path("mine.sok")).unwrap();
        prop_assert!(only_adds(&before, &after), "{}", String::from_utf8_lossy(&after));
        let is_refused = run.err.contains("remove this one first");
        prop_assert!(!is_refused || (run.code, &after) == (2, &before), "{}", run.err);
        prop_assert!(!is_refused || damage.is_some() || writer.starts_with("convert"), "{}", run.err);
        prop_assert!(user.list("").iter().all(|name| !name.starts_with('.')));
        if writer == "solve other.xsb" && !is_refused {
            let added = entries(after).pop().unwrap();
            prop_assert_eq!((bare(&added), &*added.routes[0].moves), (corridor(7) + "\n", "RRRRRRR"));
        }
    }
}

#[test]
fn a_route_is_put_in_with_the_encoding_and_the_line_ends_of_its_file() {
    let (one, two) = (corridor(1), corridor(2));
    let proved = |n: usize| {
        format!("Solution {n}/{n} (proved optimal in moves by sokolean)\n{}\n", "R".repeat(n))
    };
    let (first, second, last) = (proved(1), proved(2), two.trim_end());
    for (before, after) in [
        (format!("Paweł\n{one}上\n{last}"), format!("Paweł\n{one}\n{first}\n上\n{two}\n{second}")),
        (
            format!("{one}; 1\n\n{two}; 2\n\x1a"),
            format!("{one}; 1\n\n{first}\n{two}; 2\n\n{second}\x1a"),
        ),
    ] {
        for (encoding, line_end) in
            [(UTF_8, "\n"), (WINDOWS_1250, "\r\n"), (UTF_16LE, "\r\n"), (UTF_16BE, "\r")]
        {
            let (user, before) = (User::with(&[""]), saved(&before, encoding, line_end));
            user.write("mine.sok", &before);
            user.expect(0, "solve mine.sok -o mine.sok");
            let written = fs::read(user.path("mine.sok")).unwrap();
            assert_eq!(written, saved(&after, encoding, line_end), "{after}");
            let titles = |bytes| Vec::from_iter(entries(bytes).into_iter().map(|it| it.title));
            assert_eq!(titles(written), titles(before));
        }
    }
}

#[test]
fn a_level_that_is_added_leaves_the_titles_where_they_were() {
    let board = corridor(1);
    for (old, title) in
        [(format!("Title: Mine\n{board}"), Some("Mine")), (format!("{board}\nA note."), None)]
    {
        let user = User::with(&[corridor(2), format!("; Long\n{}", corridor(3))]);
        user.write("mine.sok", old);
        user.expect(0, "solve levels.xsb -o mine.sok");
        let after = entries(user.read("mine.sok"));
        assert_eq!(
            Vec::from_iter(after.iter().map(|it| it.title.as_deref())),
            [title, None, Some("Long")]
        );
    }
}

#[test]
fn a_route_of_no_moves_is_not_taken_for_the_next_level_s_title() {
    let user = User::with(&["####\n#@*#\n####\n", &corridor(1)]);
    user.write("mine.sok", user.read("levels.xsb"));
    user.expect(0, "solve mine.sok -o mine.sok");
    assert_eq!(column(&user.expect(0, "verify mine.sok --json"), "moves"), ["0", "1"]);
}

#[test]
fn a_file_with_nothing_to_add_is_not_written() {
    use std::os::unix::fs::MetadataExt;
    let user = User::with(&[""]);
    user.write("mine.sok", format!("{}\nMine\n2R\n", corridor(2)));
    let inode = || user.path("mine.sok").metadata().unwrap().ino();
    let before = inode();
    user.expect(0, "solve mine.sok -o mine.sok");
    assert_eq!(inode(), before);
}

#[test]
fn writers_of_one_file_take_turns() {
    let user = User::with(&Vec::from_iter((1..=12).map(corridor)));
    // A long file makes each turn long enough for the others to meet it.
    user.write("all.sok", format!("{}\n", corridor(20)).repeat(3000));
    let start = |level| user.start(&format!("solve levels.xsb --level {level} -o all.sok"));
    for job in Vec::from_iter((1..=12).map(start)) {
        assert_eq!(job.wait().code, 0);
    }
    assert_eq!(user.expect(0, "verify all.sok --json").json().len(), 12);
    assert_eq!(user.list(""), ["all.sok", "levels.xsb"]);
}

#[test]
fn a_signal_ends_the_wait_for_a_turn_and_the_result_is_kept_beside_the_file() {
    let user = User::with(&[corridor(2)]);
    user.write("all.sok", corridor(1));
    let lock = fs::File::create(user.path(".sokolean-all.sok.lock")).unwrap();
    lock.lock().unwrap();
    let job = user.start("solve levels.xsb -o all.sok 2>err");
    eventually(|| fs::read_to_string(user.path("err")).ok()?.find("waiting"));
    job.signal("TERM");
    let run = job.wait();
    assert_eq!((run.code, user.read("all.sok")), (3, corridor(1)));
    assert_names(&user.read("err"), &["interrupted", "all.1.sok"]);
    assert_eq!(column(&user.expect(0, "verify all.1.sok --json"), "moves"), ["2"]);
}

#[test]
fn a_result_that_cannot_take_its_place_is_kept_beside_it() {
    for (name, kept, text) in [("a.sok", "a.1.sok", "#@ "), ("a.json", "a.1.json", "stopped")] {
        let user = User::with(&[ENDLESS]);
        let job =
            user.start(&format!("solve levels.xsb --plain --threads 1 --work-dir w -o {name}"));
        eventually(|| user.path("w/sokolean.manifest").exists().then_some(()));
        fs::create_dir(user.path(name)).unwrap();
        job.signal("TERM");
        let run = job.wait();
        assert_eq!(run.code, 4, "{}", run.err);
        assert_names(&run.err, &[name, kept]);
        assert_names(&user.read(kept), &[text]);
        assert_eq!(user.list(""), [kept, name, "levels.xsb", "w"]);
    }
}

#[test]
fn a_killed_run_leaves_no_temporary_file() {
    for name in ["a.sok", "a.json"] {
        let user = User::with(&[&corridor(1), ENDLESS]);
        let job = user
            .start(&format!("solve levels.xsb --plain --threads 1 --work-dir w -o {name} >rows"));
        eventually(|| user.path("rows").metadata().ok().filter(|it| it.len() > 0));
        drop(job);
        assert!(user.list("").iter().all(|name| !name.starts_with('.')), "{:?}", user.list(""));
    }
}

#[test]
fn a_claim_of_proof_goes_when_an_edit_has_made_it_false() {
    let claim = " (proved optimal in moves by sokolean)";
    let level = |row: &str| format!("#######\n{row}\n# # # #\n#     #\n#######\n");
    let old = format!("\nSolution 7/1{claim}\nddrruuR\n");
    for (row, new, broken) in [("#@  $.#", "3/1", false), ("#@#$ .#", "", true)] {
        let user = User::with(&[""]);
        user.write("mine.sok", level(row) + &old);
        let run = user.run("solve mine.sok -o mine.sok");
        let added = format!("\nSolution {new}{claim}\nrrR\n");
        let expected = level(row) + &old.replace(claim, "") + if broken { "" } else { &added };
        assert_eq!(user.read("mine.sok"), expected);
        assert_names(&run.err, &["mine.sok: level 1: Solution 7/1 is no longer called optimal"]);
        assert_eq!(run.err.contains("no longer solves it: step 6"), broken, "{}", run.err);
    }
}

#[test]
fn repeats_of_a_board_pair_off_in_order() {
    let level = |route| format!("######\n# @$.#\n######\n\nSnapshot\n{route}\n");
    let user = User::with(&[level("l"), level("lr"), level("lrl")]);
    user.write("out.sok", [level("l"), level("lr")].join("\n"));
    user.expect(0, "solve levels.xsb -o out.sok");
    let moves = |entry: Entry| Vec::from_iter(entry.routes.into_iter().map(|it| it.moves));
    let found = Vec::from_iter(entries(user.read("out.sok")).into_iter().map(moves));
    assert_eq!(found, [["l", "R"], ["lr", "R"], ["lrl", "R"]]);
}

#[test]
fn a_route_goes_to_its_level_and_other_levels_go_after_the_last() {
    let user = User::with(&[corridor(1), corridor(2), corridor(3)]);
    for chosen in ["2", "1", "3,2", "1"] {
        user.expect(0, &format!("solve levels.xsb --level {chosen} -o out.sok"));
    }
    assert_eq!(column(&user.expect(0, "verify out.sok --json"), "moves"), ["2", "1", "3"]);
}

#[test]
fn levels_with_long_notes_are_all_merged() {
    let note = "A long note. ".repeat(100_000);
    let level = |length| format!("{}\nSolution\n{length}R\n{note}\n", corridor(length));
    let user = User::with(&Vec::from_iter((1..=6).map(level)));
    user.write("out.sok", [corridor(6), corridor(9), corridor(1)].join("\n"));
    user.expect(0, "export levels.xsb -o out.sok");
    let found = user.expect(0, "verify out.sok --json");
    assert_eq!(column(&found, "level"), ["1", "3", "4", "5", "6", "7"]);
    assert_eq!(column(&found, "moves"), ["6", "1", "2", "3", "4", "5"]);
}

#[test]
fn a_route_that_is_proved_later_gains_the_claim() {
    let user = User::with(&[corridor(2), corridor(3)]);
    user.expect(0, "solve levels.xsb --objective any -o out.sok");
    user.expect(0, "solve levels.xsb --level 1 -o out.sok");
    let written = user.read("out.sok");
    let headings: Vec<_> = written.lines().filter(|line| line.starts_with("Solution")).collect();
    assert_eq!(headings, ["Solution 2/2 (proved optimal in moves by sokolean)", "Solution 3/3"]);
}

#[test]
fn what_is_added_during_the_search_is_kept() {
    let user = User::with(&[""]);
    user.write("mine.sok", ENDLESS);
    let job = user.start("solve mine.sok --plain --threads 1 --work-dir w -o mine.sok");
    eventually(|| user.path("w/sokolean.manifest").exists().then_some(()));
    user.write("mine.sok", format!("{ENDLESS}\nSnapshot\nrrD\n\n{}", corridor(1)));
    job.signal("TERM");
    assert_eq!(job.wait().code, 3);
    let after = entries(user.read("mine.sok"));
    assert_eq!((after.len(), after[0].routes[0].moves.as_str()), (2, "rrD"));
}

#[test]
fn a_file_that_cannot_be_kept_is_refused_before_the_search() {
    let level = corridor(5);
    let broken =
        "<SokobanLevels><Level Id='a'><L>#####</L><L>#@$.#</L><L>#####</L></Level><Level <";
    for (name, text, reason) in [
        ("a.txt", level.clone(), "level file"),
        ("a.json", level.clone(), "level file"),
        ("a.out", "5 3\n#####\n#SBT#\n#####\n".to_owned(), "level file"),
        ("a.txt", "\0".repeat(512) + &level, "not a text file"),
        ("a.txt", level.replace('#', "X"), "a wall of 'X'"),
        ("a.sok", "\0".repeat(512) + &level, "not a text file"),
        ("a.sok", "My levels are in another notation.".to_owned(), "holds no level"),
        ("a.sok", "; #####\n; #@$.#\n; #####\n".to_owned(), "in comments"),
        ("a.sok", broken.to_owned(), "SLC"),
    ] {
        let user = User::with(&[corridor(2)]);
        user.write(name, &text);
        let run = user.expect(2, &format!("solve levels.xsb --work-dir w -o {name}"));
        assert_names(&run.err, &[name, reason]);
        assert!(user.read(name) == text, "{name}: {reason}");
        assert_eq!(user.list(""), [name, "levels.xsb"]);
    }
}

#[test]
fn convert_does_not_replace_a_file_by_one_without_all_its_lines() {
    let slc =
        |more| format!("<SokobanLevels><Level Id='a'>{more}<L>#@$.#</L></Level></SokobanLevels>");
    let walled =
        |text: String| text.replace("<L>#@$.#</L>", "<L>#####</L><L>#@$.#</L><L>#####</L>");
    for (name, text) in [
        ("a.xsb", format!("{}\nSolution\nR\n", corridor(1))),
        ("a.slc", walled(slc("<Description>My first.</Description>"))),
        ("a.slc", walled(slc("<!-- My first. -->"))),
        ("a.xsb", corridor(1).replace('\n', "\r\n")),
    ] {
        let user = User::with(&[""]);
        user.write(name, &text);
        user.expect(2, &format!("convert {name} -o {name}"));
        assert_eq!(user.read(name), text);
    }
}

#[test]
fn each_command_can_write_its_own_output_again() {
    let user = User::with(&[corridor(2), corridor(3)]);
    for extension in ["txt", "out", "json", "gif", "html"] {
        for position in [1, 2] {
            user.expect(0, &format!("solve levels.xsb --level {position} -o a.{extension}"));
        }
    }
    assert!(user.read("a.out").starts_with("RRR\n"));
    for extension in ["xsb", "sok", "slc", "in", "xsb", "sok", "slc", "in"] {
        user.expect(0, &format!("convert levels.xsb --level 2 -o b.{extension}"));
    }
}
