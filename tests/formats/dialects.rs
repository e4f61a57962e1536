//! Files as other people and programs write them, and ours as other programs read them.

use encoding_rs::{
    BIG5, EUC_KR, GBK, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252, WINDOWS_1254,
};
use sokolean::{Collection, Format};

use crate::support::{assert_names, digest, entries, refusal, rewrite, run_in};

const BOARD: &str = "#####\n#@$.#\n#####\n";
const MAP: &str = "5 3\n#####\n#SBT#\n#####\n";
const ROWS: &str = "#####|#@$.#|#####";

/// `text` with a board for each `{}` and a course map for each `{map}`.
fn filled(text: &str) -> String {
    text.replace("{}", BOARD).replace("{map}", MAP)
}

#[track_caller]
fn assert_titles(bytes: impl Into<Vec<u8>>, titles: &[&str]) {
    assert_eq!(digest(bytes), Vec::from_iter(titles.iter().map(|it| format!("{it}={ROWS}"))));
}

#[test]
fn titles_are_read_in_legacy_encodings() {
    for (encoding, titles) in [
        (GBK, ["一条走廊", "小仓库"]),
        (BIG5, ["一條走廊", "小倉庫的箱子"]),
        (SHIFT_JIS, ["はじめの倉庫", "表の部屋"]),
        (EUC_KR, ["작은 창고", "두 번째 방"]),
        (WINDOWS_1251, ["Её склад", "Коридор"]),
        (WINDOWS_1250, ["Paweł", "Mały składzik"]),
        (WINDOWS_1254, ["Işık", "Küçük ağaç"]),
        (WINDOWS_1252, ["François Müller", "Entrepôt ©"]),
    ] {
        // The first title lies past the first read.
        let padding = "; padding\n".repeat(7000);
        let text = filled(&format!("{padding}\n{}\n{{}}\n{}\n{{}}", titles[0], titles[1]));
        assert_titles(encoding.encode(&text).0, &titles);
    }
}

#[test]
fn a_control_code_in_a_row_is_an_error() {
    for (text, parts) in [
        ("#######\n#@\0\0$.#\n#######\n", ["line 2", "'\\0' at column 3"]),
        ("#####\n#@$.#\n\0\0\0\n#   #\n#####\n", ["line 3", "'\\0' at column 1"]),
        ("######\n#@\x1a$.#\n######\n", ["line 2", "at column 3"]),
        ("######\n#@\x0c$.#\n######\n", ["line 2", "at column 3"]),
        ("6 3\n######\n#S\0.BT#\n######\n", ["line 3", "'\\0' at column 3"]),
    ] {
        assert_names(&refusal(text), &parts);
    }
}

#[test]
fn a_title_may_end_a_header_or_follow_a_rule() {
    let header = "; Sheds\n\n; One.\n; Two.\n; Three.\n; Four.\n; Five.\n";
    assert_titles(filled(&format!("{header};\n; 1\n\n{{}}\n; 2\n\n{{}}")), &["1", "2"]);
    assert_titles(filled(&format!("{header}Level 1\n{{}}")), &["Level 1"]);
    assert_titles(filled(&format!("{header}\n{{}}")), &[""]);
    assert_titles(filled("; Sheds\n\n; Free.\n;\n; 1\n\n{}"), &["1"]);
    assert_titles(filled("Attic\n{}~\nCellar\n{}~\n"), &["Attic", "Cellar"]);
    assert_titles(filled("Attic\n{}\n=====\nCellar\n{}"), &["Attic", "Cellar"]);
}

#[test]
fn the_answer_to_a_map_is_not_the_next_map_s_title() {
    assert_titles(filled("{map}\nNo solution!\n\n{map}\nR\n{map}No solution!\n{map}"), &[""; 4]);
    assert_titles(filled("{}\nNo solution\n\n{}"), &["", "No solution"]);
}

#[test]
fn a_route_may_share_a_line_with_its_heading() {
    for (below, moves) in [
        ("Solution (Moves: 3, Pushes: 1): Rlr", "Rlr"),
        ("Solution 3/1 Rlr", "Rlr"),
        ("; Best solution = R2(lr)", "R2(lr)"),
        ("Solution (Moves: 1, Author: Rudd)\nR", "R"),
        ("Solution by Rudd\nR", "R"),
        ("Solution 1/1 DL\nR", "R"),
    ] {
        let routes = entries(format!("{BOARD}{below}\n")).remove(0).routes;
        assert_eq!(Vec::from_iter(routes.iter().map(|route| &*route.moves)), [moves], "{below}");
    }
}

#[test]
fn a_route_file_may_have_a_map_or_a_heading_before_its_moves() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("map.in"), "4 2\nSB.T\nRRRR\n").unwrap();
    for text in [
        "4 2\nSB.T\nRRRR\n\nRR\n\n.SBT\nRRRR\n\n..SR\nRRRR\n",
        "4 2\r\nSB.T\r\nRRRR\r\nRR\r\n4 2\r\n.SBT\r\nRRRR\r\n",
        "Solution (Moves: 2, Pushes: 2): RR",
        "Solution (Moves: 2, Pushes: 2)\nRR",
        "Solution 2/2 RR",
    ] {
        let run = run_in(dir.path(), &["verify", "map.in", "--route-file", "-"], text);
        assert_names(&(run.out + &run.err), &[": solved; moves 2,"]);
    }
}

#[test]
fn an_empty_row_in_run_length_form_does_not_split_a_level() {
    for empty in ["-|", "3-|", "_|", "|"] {
        let text = format!("Flag\n\n3#|\n{empty}\n5#|\n#@$.#|\n5#|\n");
        assert_eq!(digest(text), [format!("Flag=###|-|{ROWS}")], "{empty}");
    }
}

#[test]
fn a_rule_may_lie_between_maps_without_headers() {
    let bare = &MAP[4..];
    for rule in ["-------", "___", "*****", "\n-----", "====="] {
        assert_titles(format!("{bare}{rule}\n{bare}{rule}\n"), &["", ""]);
    }
}

#[test]
fn boards_are_read_in_quotes_and_in_comments() {
    let behind = |mark: &str, text: &str| -> String {
        filled(text).lines().map(|line| format!("{mark}{line}\n")).collect()
    };
    for mark in [">", "> ", ">> ", "> > "] {
        assert_titles(behind(mark, "One\n\n{}\nTwo\n\n{map}"), &["One", "Two"]);
        assert_titles(filled("Mine\n{}\n") + &behind(mark, "Yours\n{}"), &["Mine", "Yours"]);
    }
    assert_titles(behind(";; ", "{}") + "\n(define (problem hall)\n  (:domain sokoban))", &[""]);
    assert_eq!(entries(behind("; ", "{}") + "\n" + BOARD).len(), 1, "one is commented out");
}

#[test]
fn a_format_that_is_not_read_is_named() {
    let cases: [(&[u8], &str); 7] = [
        (b"<?xml version='1.0'?>\n<SokobanLibrary><Row>#P.X#</Row>", "<SokobanLibrary>"),
        (b"{\"rows\": [[1, 1, 1]]}", "JSON"),
        (b"(define (problem hall))", "PDDL"),
        (b"Hall\nXXXXX\nX@*.X\nXXXXX\n", "line 2 looks like a wall of 'X'"),
        (b"1 1 1 1\n1 2 3 1\n1 1 1 1\n", "'1'"),
        (b"PK\x03\x04\x14\0\0\0\x08\0\0\0\0\0\x01\x02\x03", ".zip"),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x01\x02\x03", ".gz"),
    ];
    for (bytes, name) in cases {
        assert_names(&refusal(bytes), &["holds no level", name]);
    }
}

/// Each level's title by SOK's own rules: a `Title:` note below the board, or else the last line
/// above it if that stands alone.
fn titles_by_the_rules(text: &str) -> Vec<String> {
    let gaps: Vec<_> = text.split(BOARD).collect();
    let title = |pair: &[&str]| {
        let last = pair[0].trim().rsplit("\n\n").next().unwrap();
        let alone = Some(last).filter(|last| !last.contains('\n'));
        let noted = pair[1].lines().find_map(|line| line.strip_prefix("Title: "));
        noted.or(alone).unwrap_or_default().to_owned()
    };
    gaps.windows(2).map(title).collect()
}

#[test]
fn written_titles_are_found_by_the_rules_of_sok() {
    let source = "{}Title: Part 1: The start\n\nA note.\n\n::\n\n{}\nAnother.\n\nSolution\nR\n\n{}\nLast\n{}";
    let written = rewrite(&Collection::from_bytes("", filled(source)).unwrap(), Format::Sok);
    let titles = ["Part 1: The start", "", "", "Last"];
    assert_eq!(titles_by_the_rules(&written), titles, "{written}");
    let without_solution = written.replace("\nSolution\nR\n", "");
    assert_eq!(titles_by_the_rules(&without_solution), titles, "{written}");
    assert_titles(written, &titles);
}

#[test]
fn a_lone_line_with_a_key_is_not_written_above_an_untitled_board() {
    for source in ["Collection: Sheds\n\n{}", "Author: Ann\n\n{}", "{}Author: Ann\n\n{}"] {
        let written = rewrite(&Collection::from_bytes("", filled(source)).unwrap(), Format::Sok);
        assert!(titles_by_the_rules(&written).iter().all(String::is_empty), "{written}");
        assert_eq!(digest(written), digest(filled(source)));
    }
}

#[test]
fn slc_has_its_required_attributes_and_its_greatest_size() {
    let dir = tempfile::tempdir().unwrap();
    let levels = filled("{}\n###\n#@#\n#$#\n#.#\n###\n");
    assert_eq!(run_in(dir.path(), &["convert", "-", "-o", "a.slc"], levels).code, 0);
    let written = std::fs::read_to_string(dir.path().join("a.slc")).unwrap();
    assert_names(&written, &["<LevelCollection Copyright=\"\" MaxWidth=\"5\" MaxHeight=\"5\">"]);
}

#[test]
fn convert_writes_xsb_to_standard_output() {
    let dir = tempfile::tempdir().unwrap();
    let run = run_in(dir.path(), &["convert", "-", "-o", "-"], MAP);
    assert_eq!((run.code, &*run.out, dir.path().read_dir().unwrap().count()), (0, BOARD, 0));
}

#[test]
fn the_detail_file_of_an_unsolvable_map_says_so() {
    for command in ["export", "solve"] {
        let dir = tempfile::tempdir().unwrap();
        let run = run_in(dir.path(), &[command, "-", "-o", "a.out"], "3 1\nBST\n");
        let written = std::fs::read_to_string(dir.path().join("a.out")).unwrap();
        assert_eq!((run.code, &*written), (1, "No solution!\n"));
    }
}

#[test]
fn a_faulty_level_whose_row_looks_like_a_comment_keeps_its_place() {
    let text = "<SokobanLevels><LevelCollection>\
        <Level Id='A'><L>###  #</L><L>;#   *#</L><L>######</L></Level>\
        <Level Id='B'><L>#####</L><L>#@$.#</L><L>#####</L></Level>\
        </LevelCollection></SokobanLevels>";
    let read = digest(rewrite(&Collection::from_bytes("test", text).unwrap(), Format::Sok));
    assert!(read[0].starts_with("A!"), "{read:?}");
    assert_eq!(read[1..], ["B=#####|#@$.#|#####"]);
}

/// The schema wants at least one square in each row, and XML has no U+FFFF.
#[test]
fn slc_has_no_empty_row_and_no_barred_character() {
    let text = "A\u{ffff}\n\n#####\n#@$.#\n#####\n-\n###\n";
    let written = rewrite(&Collection::from_bytes("test", text).unwrap(), Format::Slc);
    assert_names(&written, &["<L> </L>", "Id=\"A\u{fffd}\""]);
    assert_eq!(digest(written), ["A\u{fffd}=#####|#@$.#|#####|-|###"]);
}

#[test]
fn yasc_takes_no_title_for_a_macro_or_for_moves() {
    for title in ["a = b", "L2", "[1]"] {
        let text = format!("; {title}\n\n#####\n#@$.#\n#####\n");
        assert_eq!(rewrite(&Collection::from_bytes("test", &*text).unwrap(), Format::Sok), text);
    }
}

#[test]
fn a_wrapped_route_has_no_line_of_brackets_alone() {
    let route = format!("1({}R)", "rl".repeat(33) + "r");
    let text = format!("######\n#@ $.#\n######\n\nSolution\n{route}\n");
    assert_eq!(rewrite(&Collection::from_bytes("test", &*text).unwrap(), Format::Sok), text);
}
