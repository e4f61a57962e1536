//! `-o` onto a level file keeps every level, route and note in it, or is refused.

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

#[test]
fn a_route_goes_to_its_level_and_other_levels_go_after_the_last() {
    let user = User::with(&[corridor(1), corridor(2), corridor(3)]);
    for chosen in ["2", "1", "3,2", "1"] {
        user.expect(0, &format!("solve levels.xsb --level {chosen} -o out.sok"));
    }
    assert_eq!(column(&user.expect(0, "verify out.sok --json"), "moves"), ["2", "1", "3"]);
}

#[test]
fn more_levels_than_one_pass_holds_are_all_merged() {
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
        ("a.sok", level.replacen('\n', " ; the top wall\n", 1), "comment"),
        ("a.sok", format!("{level}{}\n", "#".repeat(7 << 20)), "could not be read"),
        ("a.sok", broken.to_owned(), "could not be read"),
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
fn convert_does_not_replace_a_file_by_one_without_its_routes_or_notes() {
    let slc =
        |more| format!("<SokobanLevels><Level Id='a'>{more}<L>#@$.#</L></Level></SokobanLevels>");
    let walled =
        |text: String| text.replace("<L>#@$.#</L>", "<L>#####</L><L>#@$.#</L><L>#####</L>");
    for (name, text) in [
        ("a.xsb", format!("{}\nSolution\nR\n", corridor(1))),
        ("a.slc", walled(slc("<Description>My first.</Description>"))),
        ("a.slc", walled(slc("<!-- My first. -->"))),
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
