//! Files as people type them: what has one reading is read, and the rest is refused by name.

use sokolean::Level;

use crate::support::{assert_names, digest, entries, refusal};

const A: &str = "#####\n#@$.#\n#####\n";
const ROWS: &str = "#####|#@$.#|#####";

/// `text` with each `{}` replaced by a small board.
fn with_boards(text: &str) -> String {
    text.replace("{}", A)
}

#[test]
fn titles_go_to_the_right_levels() {
    let cases: &[(&str, &[&str])] = &[
        ("{}\n{}", &["", ""]),
        ("One\n{}Two\n{}", &["One", "Two"]),
        (";1\n{};2\n{}", &["1", "2"]),
        ("{}; 1\n\n{}; 2\n", &["1", "2"]),
        ("Title: One\n{}\nTitle: Two\n{}", &["One", "Two"]),
        ("Title: One\nAuthor: X\n\n{}\nTitle: Two\nAuthor: X\n\n{}", &["One", "Two"]),
        ("{}Title: One\n\n{}Title: Two\n", &["One", "Two"]),
        ("{}\nTitle: One\n\n{}\nTitle: Two\n", &["One", "Two"]),
        ("Title: Set\n\n{}Title: One\n\n{}", &["One", ""]),
        ("Title: Set\n\n; 1\n{}\n; 2\n{}", &["1", "2"]),
        (";a\n{}Title: One\n\n;b\n{}Title: Two\n", &["One", "Two"]),
        ("; Set\n; of two\n\n; 1\n\n{}\n; 2\n'Attic'\n\n{}", &["1", "2"]),
        ("One\nAuthor: X\n{}\nTwo\nAuthor: Y\n{}", &["One", "Two"]),
        ("{}Author: X\n\n{}", &["", ""]),
        ("{}\nSolution\nR\n\nTitle: Late\n", &["Late"]),
        ("# One\n{}\n## 2\n{}\n### Three ###\n{}", &["One", "2", "Three"]),
        ("#1\n{}\n#2\n{}", &["#1", "#2"]),
        ("One\n=====\n{}\nTwo\n-----\n{}", &["One", "Two"]),
        ("One\n```\n{}```\n\nTwo\n```\n{}```\n", &["One", "Two"]),
        ("One\n\n # #\n\n{}", &["One"]),
        ("{}--------\n{}========\n{}", &["", "", ""]),
        ("1 1\n{}\n10 20\n{}\n3x3\n{}", &["1 1", "10 20", "3x3"]),
        ("L1\n\n{}\nDull\n\n{}\n3D\n\n{}", &["L1", "Dull", "3D"]),
        ("1.\n{}\n(2)\n{}\n1-3\n{}\nB\n{}", &["1.", "(2)", "1-3", "B"]),
        ("Level 1: $5 @ noon\n{}", &["Level 1: $5 @ noon"]),
        ("##########\n# My set #\n##########\n\nOne\n{}", &["One"]),
        ("# by someone@example.org\n\n* * *\n\nOne\n\n{}", &["One"]),
    ];
    for (text, titles) in cases {
        let expected: Vec<_> = titles.iter().map(|title| format!("{title}={ROWS}")).collect();
        assert_eq!(digest(with_boards(text)), expected, "{text:?}");
        if !text.contains("Solution") {
            assert!(entries(with_boards(text)).iter().all(|e| e.routes.is_empty()), "{text:?}");
        }
    }
}

#[test]
fn stored_routes_are_told_from_notes() {
    let cases: &[(&str, &[&str])] = &[
        ("{}R\n", &["R"]),
        ("{}\nR\n\n{}", &["R"]),
        ("{}\nSolution: R\n", &["R"]),
        ("{}; Solution: lR\nlr\n", &["lRlr"]),
        ("{}\nSolution:\n\nR\n\n{}", &["R"]),
        ("One\n{}\nSolution\n\nR\n\n{}", &["R"]),
        ("{}\nSolution 1\nR\nSolution 2\nRl\n", &["R", "Rl"]),
        ("{}\nSolution\n2(l\nr)\nTime: 00:01\n", &["2(lr)"]),
        ("{}\nSolution\nRlr1\n2l\n", &["Rlr12l"]),
        ("{}\nSolution\nRlrl\nrlrl\n\nrl\n", &["Rlrlrlrlrl"]),
        ("{}\nSolution\nRlrxlr\nlr\n", &["Rlrxlrlr"]),
        ("{}\nSolution\n*\n", &["*"]),
        ("{}\nMoves: 12\nSolution: unknown\nA dull level.\n", &[]),
        ("5 3\n#####\n#SBT#\n#####\nRRRRR\n", &["RRRRR"]),
    ];
    for (text, expected) in cases {
        let entry = entries(with_boards(text)).remove(0);
        assert!(entry.level.is_ok(), "{text:?}");
        let moves: Vec<_> = entry.routes.iter().map(|route| route.moves.as_str()).collect();
        assert_eq!(moves, *expected, "{text:?}");
    }
}

#[test]
fn what_has_one_reading_is_read() {
    // The text, and a word of its warning.
    let cases = [
        ("5 3\n#####\n#sbt#\n#####", ""),
        ("  5\t3  \n\n#####\n#SBT#\n#####\n\nHanded in on Friday.", ""),
        ("5, 3 // columns, rows\n#####\n#SBT#\n#####", ""),
        ("5x3\n# # # # #\n# S B T #\n# # # # #", ""),
        ("3 5\n#####\n#SBT#\n#####", "rows before columns"),
        ("#####\n#SBT#\n#####", "header \"5 3\" is missing"),
        ("5\n3\n#####\n#SBT#\n#####", "is missing"),
        ("5 3\n#####\n#@$.#\n#####", ""),
        ("#####  ; the roof\n#@$.#\n#####", ""),
        ("\u{a0}#####\n\u{a0}#@$.#\u{a0}\n\u{a0}#####", ""),
        ("#####\n#@$.#\n\n#####", "line 3: a blank line"),
        ("WWWWW\nWpb.W\nWWWWW", ""),
        ("5#\n#@$.#\n5#", ""),
        ("2(2#)#|#pb.#|5#|", ""),
        (
            "<sokobanlevels><level id=''><l>#####</l><l><![CDATA[#@$.#]]></l><l>#####</l></level></sokobanlevels>",
            "",
        ),
        ("<Level Id='' Height='4'><L>#####</L><L>#@$.#</L><L>#####</L></Level>", "Height is 4"),
    ];
    for (text, warning) in cases {
        let [entry] = &entries(text)[..] else { panic!("{text:?} holds one level") };
        assert_eq!(entry.level.as_ref().map(Level::to_string).as_deref(), Ok(A), "{text:?}");
        assert_eq!(entry.warnings.is_empty(), warning.is_empty(), "{text:?}");
        assert_names(&entry.warnings.concat(), &[warning]);
    }
    assert_eq!(digest("#########\n#@$$$…#\n#########"), ["=#########|#@$$$...#|#########"]);
    assert_eq!(digest("6 3\n######\n#SB T#\n######"), ["=######|#@$ .#|######"]);
    assert_eq!(digest(" ***\n*@$.*\n ***"), ["= ***|*@$.*| ***"]);
}

#[test]
fn what_has_two_readings_or_none_is_refused_with_its_place() {
    let cases: &[(&str, &[&str])] = &[
        ("5 3\n#####\n#SBT#\n#...#\n#####", &["line 1", "3 rows expected", "4 found"]),
        ("5 3\n#####\n#SBT#\n#####\n\n#.B.#", &["3 rows expected", "4 found"]),
        ("5 3\n", &["3 rows expected", "0 found"]),
        ("0 0\n", &["line 1", "size of 0"]),
        ("5 3\n#####\n#SBT\n#####", &["line 3", "5 columns expected, 4 found"]),
        ("5 3\n#####\n#SB.T#\n#####", &["line 3", "5 columns expected, 6 found"]),
        ("6 3\n#####\n#SBT#\n#####", &["line 2", "6 columns expected, 5 found"]),
        ("5 3\n#####\n#SXT#\n#####", &["line 3", "'X' at column 3"]),
        ("5 3\n#####\n#S$T#\n#####", &["line 3", "'$' at column 3"]),
        ("5 3\n.....\n.SBO.\n..T..", &["line 3", "'O' at column 4"]),
        ("6 3\n######\n#SB\tT#\n######", &["line 3", "tab"]),
        ("#####\n#SBT#\n#...#", &["\"columns rows\" is missing", "open wall"]),
        ("#####\nI@$.I\n#####", &["line 2", "'I' at column 1"]),
        ("#####\n#@x.#\n#####", &["line 2", "'x' at column 3"]),
        ("#######\n#@$ . #\n# box #\n#######", &["line 3", "'o' at column 4"]),
        ("#####\n#@$.# <- here\n#####", &["line 2", "'<' at column 7"]),
        ("#####\n＃@$.#\n#####", &["line 2", "'＃'"]),
        ("\t###\n#### #\n#@$. #\n######", &["line 1", "tab"]),
        ("######\n#@$.@#\n######", &["line 2", "2 players"]),
        ("Roof\n\n## ##\n#@$.#\n#####", &["line 3", "open wall at row 1, column 3"]),
        ("#######\n#@$.\n#######", &["line 2", "open wall at row 2"]),
        ("#####\n#@$.#", &["line 2", "open wall"]),
        ("#####\n#@$.$\n#####", &["open wall at row 2, column 5"]),
        ("5#\n#2(@$.#\n5#", &["line 2", "bracket"]),
        ("5#|#@$.#|5", &["line 1", "count with nothing after it"]),
        ("5#\n#@$0-.#\n5#", &["line 2", "count of 0"]),
        ("Only words.", &["holds no level"]),
        ("<?xml version='1.0'?>\n<html></html>", &["holds no level"]),
        ("<SokobanLevels>\n<Level Id='a'>\n<L>#####</L>\n<L>#@$.#</L>", &["line 4", "cut short"]),
        ("<SokobanLevels>\n<Level Id='a'/>\n</SokobanLevels>", &["line 2", "no rows"]),
        ("<Level Id='a'>\n<L>#####\n<L>#@$.#</L>\n<L>#####</L></Level>", &["line 2", "</L>"]),
        ("<Level Id='a'><L>|#####</L><L>#@$.#</L><L>#####</L></Level>", &["'|' at column 1"]),
    ];
    for (text, parts) in cases {
        assert_names(&refusal(*text), parts);
        let count = sokolean::Collection::from_bytes("test", *text).map_or(1, |c| c.level_count());
        assert_eq!(count, 1, "{text:?}");
    }
}

#[test]
fn a_faulty_level_keeps_its_place_and_spoils_no_other() {
    let faults = [
        "#####\n# $.#\n#####\n",
        "#####\n#@$.\n#####\n",
        "#####\n# $.#\n",
        "#####\n#@\t.#\n#####\n",
        "#####\n#@ab#\n#####\n",
        "99999999999999999999999#\n#@$.#\n5#\n",
        "99999999#|#@$.#|5#\n",
        "5 4\n#####\n#SBT#\n#####\n\nNext",
    ];
    for fault in faults {
        let sound: Vec<_> =
            entries(format!("{A}\n{fault}\n{A}")).iter().map(|e| e.level.is_ok()).collect();
        assert_eq!(sound, [true, false, true], "{fault:?}");
    }
}

#[test]
fn course_maps_in_one_file_are_a_collection() {
    let map = "5 3\n#####\n#SBT#\n#####\n";
    assert_eq!(digest(map.repeat(2)), [format!("={ROWS}"), format!("={ROWS}")]);
    assert_names(&map.repeat(2).parse::<Level>().unwrap_err().to_string(), &["2 levels"]);
}
