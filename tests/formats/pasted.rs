//! Routes and packs as people paste them.

use sokolean::{Collection, Format, Level, Route, verify};

use crate::support::{Run, assert_names, digest, entries, refusal, rewrite, run_in};

/// A level, and its route of 7 moves.
const YARD: &str = "#######\n#@    #\n#  $  #\n#    .#\n#######\n";
const ROUTE: &str = "drRRurD";
const NUDGE: &str = "#####\n#@$.#\n#####\n";

/// Other spellings of that route, each on one line.
const SPELLINGS: [&str; 14] = [
    "d, r, R, R, u, r, D",
    "d;r;r;r;u;r;d",
    "['d', 'r', 'r', 'r', 'u', 'r', 'd']",
    "[\"down\", \"right\", \"right\", \"right\", \"up\", \"right\", \"down\"]",
    "Down || Right || Right || Right || Up || Right || Down",
    "down -> right -> right -> right -> up -> right -> down",
    "down → 3 right → up → right → down",
    "DownRightRightRightUpRightDown",
    "1. south 2. east 3. east 4. east 5. north 6. east 7. south",
    "move down, move right, push right, push right, go up, then right and push down",
    "↓→→→↑→↓",
    "v>>>^>v",
    "7 D R R R U R D",
    "7, d, r, r, r, u, r, d",
];

fn yard() -> Level {
    YARD.parse().unwrap()
}

fn stored(text: &str) -> Vec<String> {
    let entry = entries(text).remove(0);
    let played = |moves: &str| Route::parse(&yard(), moves).map_or("?".into(), |it| it.to_string());
    entry.routes.iter().map(|route| played(&route.moves)).collect()
}

fn verify_file(text: &str) -> Run {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("yard.xsb"), YARD).unwrap();
    run_in(dir.path(), &["verify", "yard.xsb", "--route-file", "-"], text)
}

#[test]
fn each_spelling_is_read_alone_and_below_a_level_and_survives_writing() {
    for spelling in SPELLINGS {
        assert_eq!(Route::parse(&yard(), spelling).unwrap().to_string(), ROUTE, "{spelling}");
        for heading in ["Solution: ", "Solution\n", "Solution (Moves: 7): "] {
            let text = format!("{YARD}\n{heading}{spelling}\n");
            assert_eq!(stored(&text), [ROUTE], "{text}");
            let written = rewrite(&Collection::from_bytes("", text).unwrap(), Format::Sok);
            assert_eq!(stored(&written), [ROUTE], "{written}");
        }
    }
}

#[test]
fn a_stored_route_is_never_cut_to_its_end() {
    for (below, expected) in [
        ("Solution 7/3 d r R R u r D", ROUTE),
        ("Solution 7/3 d, r, R, R, u, r, D", ROUTE),
        ("d, r, R, R,\nurD", ROUTE),
        ("Solution\ndown right right\nright up right\ndown", ROUTE),
        ("Solution: d, r, R, x, u, r, D", "?"),
        ("Solution: down, rihgt, right, down", "?"),
    ] {
        assert_eq!(stored(&format!("{YARD}\n{below}\n")), [expected], "{below}");
    }
    for note in ["Solution: dwon, down", "Solution is to go down", "Left, right, up"] {
        assert_eq!(stored(&format!("{YARD}\n{note}\n")), [""; 0], "{note}");
    }
}

#[test]
fn a_first_number_is_a_length_or_a_count_by_what_solves_the_level() {
    let read = |row: &str, text| {
        let wall = "#".repeat(row.len());
        let level = format!("{wall}\n{row}\n{wall}").parse().unwrap();
        verify(&level, text).map(|it| it.route.to_string()).unwrap_or_else(|it| it.to_string())
    };
    assert_eq!(read("#@$ . #", "2 R R"), "RR");
    assert_eq!(read("#@$  .#", "2 R R"), "RRR");
    assert_eq!(read("#@$  .#", "3 R"), "RRR");
    assert_names(&read("#@$   .#", "2 R R"), &["its length or a count"]);
    assert_names(&read("#@$  .#", "3, R"), &["not its length"]);
    assert_names(&read("#@$  .#", "right 2, right"), &["count with nothing after it"]);
}

#[test]
fn a_route_file_may_be_any_solver_s_output() {
    let long = format!("rl{ROUTE}");
    for text in [
        format!("Yard\n\n{YARD}\nSolution 7/3 (proved optimal in moves by sokolean)\n{ROUTE}\n"),
        format!("{YARD}\nSnapshot\ndr\n\nSolution\n{long}\n\nSolution\n{ROUTE}\n"),
        format!(
            "A solution file\n=====\nCollection: two\n\nLevel 1\n\n{NUDGE}\nSolution\nR\n\nSolver: A\n\n\
             Level 2\n\n{YARD}\nSolution\n{ROUTE}\n\nSolver: A\nSolver time: 00:00:01\n"
        ),
        "Yard\n\nSolution/Moves 7/3 (B 2.1)\ndrRR\nurD\n\nAuthor: Rudd\nTime: 00:00:01\n"
            .to_owned(),
        format!("Solution 9/3\n{long}\nSolution 7/3\n{ROUTE}\n"),
        format!("Moves: 7\nActions: {}\n", SPELLINGS[3]),
        format!("```text\n{ROUTE}\n```\n"),
        format!("7\n{ROUTE}\n"),
        format!("7 3\n{ROUTE}\n"),
        SPELLINGS[3].replace(' ', "\n  "),
        SPELLINGS[10].to_owned(),
    ] {
        let run = verify_file(&text);
        assert_names(&(run.out + &run.err), &[": solved; moves 7,"]);
    }
}

#[test]
fn a_route_file_without_a_route_for_the_level_says_so() {
    for (text, cause) in [
        (format!("{NUDGE}\nSolution\nR\n\n{YARD}"), "no route for this level's board"),
        ("Solution\n\nSolver: A\n".to_owned(), "no moves"),
        ("drR\nxyz\nurD\n".to_owned(), "'x'"),
    ] {
        let run = verify_file(&text);
        assert_eq!(run.code, 2, "{text}");
        assert_names(&run.err, &["standard input", cause]);
    }
}

#[test]
fn another_legend_is_named() {
    for (rows, parts) in [
        ("#P  #\n# B.#", ["line 3", "'B'"]),
        ("#@  #\n# B.#", ["line 3", "'B'"]),
        ("#P  #\n# $.#", ["line 2", "'P'"]),
        ("#___#\n#PXO#", ["line 3", "'X'"]),
    ] {
        assert_names(&refusal(format!("#####\n{rows}\n#####\n")), &parts);
    }
    assert_eq!(digest("#####\n#P$ #\n#B  #\n#####"), ["=#####|#+$ #|#*  #|#####"]);
}

#[test]
fn a_board_in_a_block_of_comments_is_a_note() {
    let text = format!("{YARD}Comment:\nIt grew from:\n\n{NUDGE}Comment-End:\n\n{YARD}");
    let written = rewrite(&Collection::from_bytes("", &*text).unwrap(), Format::Sok);
    for text in [text, written] {
        let read = entries(text);
        assert_eq!(read.len(), 2);
        assert_names(read[0].level.as_ref().unwrap().notes(), &["#@$.#"]);
    }
    let unclosed = format!(
        "{YARD}Comment:\n\n{NUDGE}Comment:\nSmall.\nComment-End:\n\n{YARD}Comment:\n{NUDGE}"
    );
    assert_eq!(entries(unclosed).len(), 4);
}

#[test]
fn a_title_is_found_after_a_rule_and_below_other_comments() {
    for (text, titles) in [
        ("; 1\n\n{}\n---\n\n; 2\n'Yard'\n\n{}", &["1", "2"][..]),
        ("{}\n---\n; 2\n'Yard'\n\n{}", &["", "2"]),
        ("{}\n===\nYard\n\n{}", &["", "Yard"]),
        ("---\nYard\n\n{}", &["Yard"]),
        ("; Sheds\n; by Ann\n; Yard\n{}", &["Yard"]),
        ("; Sheds\n; Yard\n; Author: Ann\n{}", &["Yard"]),
        ("; 1\n; 'Yard'\n{}\n; 2\n; 'Hall'\n{}", &["1", "2"]),
        ("#########\n# Sheds #\n#########\n\n{}", &[""]),
    ] {
        let read = entries(text.replace("{}", NUDGE));
        let read = Vec::from_iter(read.iter().map(|it| it.title.as_deref().unwrap_or_default()));
        assert_eq!(read, titles, "{text:?}");
    }
}
