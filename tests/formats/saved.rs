//! A file as programs and systems save it reads like the clean one.

use sokolean::Collection;

use crate::support::{assert_names, digest, entries, fixture, refusal};

const FILES: [&str; 8] = [
    "formats/attic.in",
    "formats/rooms.xsb",
    "formats/rooms.sok",
    "formats/rooms.slc",
    "cases/course_open_edge.in",
    "cases/ragged_rows.xsb",
    "cases/tunnel_box_order.xsb",
    "cases/solution_wrapped.sok",
];

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    text.lines().map(change).collect::<String>().into()
}

fn variants(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("CR CR LF", text.replace('\n', "\r\r\n").into()),
        ("LF CR", text.replace('\n', "\n\r").into()),
        ("mixed line ends", text.replacen('\n', "\r\n", 3).into()),
        ("double spacing", text.replace('\n', "\n\n").into()),
        ("no last line end", text.trim_end().into()),
        ("blank lines around", format!("\n \n\t\n{text}\n\n  \n").into()),
        ("wider gaps", text.replace("\n\n", "\n \n\n").into()),
        ("trailing spaces", each_line(text, |line| format!("{line}  \t\n"))),
        ("indented", each_line(text, |line| format!("    {line}\n"))),
        ("indented by a tab", each_line(text, |line| format!("\t{line}\n"))),
        ("DOS end mark", format!("{text}\x1a").into()),
        ("padded", format!("{text}\0\0\0\0\0\0\0\0").into()),
        ("UTF-8 with a mark", marked.clone().into()),
        ("UTF-16LE", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&marked, u16::to_be_bytes)),
    ]
}

/// Each level's author and the moves of its routes.
fn extras(bytes: &[u8]) -> Vec<(Option<String>, Vec<String>)> {
    let moves = |routes: Vec<sokolean::StoredRoute>| routes.into_iter().map(|r| r.moves).collect();
    entries(bytes).into_iter().map(|entry| (entry.author, moves(entry.routes))).collect()
}

#[test]
fn the_clean_files_hold_the_same_three_rooms() {
    let rooms = [
        "Porch=######|#@$ .#|######",
        "Cellar=  ####|###  #|#+$  #|#   *#|######",
        "Loft=#####|#  .#|# $ #|#@  #|#####",
    ];
    for name in ["rooms.xsb", "rooms.sok", "rooms.slc"] {
        assert_eq!(digest(std::fs::read(fixture("formats").join(name)).unwrap()), rooms);
    }
    for name in ["rooms.sok", "rooms.slc"] {
        let collection = Collection::open(fixture("formats").join(name)).unwrap();
        let about = collection.about().unwrap();
        assert_eq!(about.title.as_deref(), Some("Three rooms"));
        assert!(about.notes.starts_with("Small levels that show"));
        let authors: Vec<_> = collection.entries().filter_map(|entry| entry.author).collect();
        assert_eq!(authors, ["sokolean", "The sokolean tests", "sokolean"]);
    }
}

#[test]
fn line_ends_encodings_and_white_space_change_nothing() {
    for name in FILES {
        let text = std::fs::read_to_string(fixture(name)).unwrap();
        for (change, bytes) in variants(&text) {
            assert_eq!(digest(&*bytes), digest(&*text), "{name}, {change}");
            assert_eq!(extras(&bytes), extras(text.as_bytes()), "{name}, {change}");
        }
    }
}

#[test]
fn words_on_top_change_no_board() {
    let boards = |text: &str| -> Vec<_> {
        entries(text).into_iter().map(|entry| entry.level.unwrap().to_string()).collect()
    };
    let tops =
        ["My levels", "# Week 3", "#1", "; 2 3", "10 20", "1.", "b", "RRR", "<b>Hi</b>", "第1关"];
    for name in FILES {
        let text = std::fs::read_to_string(fixture(name)).unwrap();
        for (top, gap) in tops.iter().flat_map(|top| [(top, "\n"), (top, "\n\n")]) {
            assert_eq!(boards(&format!("{top}{gap}{text}")), boards(&text), "{name} below {top:?}");
        }
    }
}

#[test]
fn one_blank_line_anywhere_changes_no_board() {
    for name in FILES {
        let text = std::fs::read_to_string(fixture(name)).unwrap();
        for (at, _) in text.match_indices('\n') {
            let spaced = format!("{}\n{}", &text[..at], &text[at..]);
            assert_eq!(digest(&*spaced), digest(&*text), "{spaced}");
        }
    }
}

#[test]
fn titles_survive_each_encoding() {
    let board = "\n#####\n#@$.#\n#####\n";
    let expected = ["Café=#####|#@$.#|#####"];
    assert_eq!(digest([b"Caf\xe9", board.as_bytes()].concat()), expected);
    assert_eq!(digest(utf16(&format!("\u{feff}Café{board}"), u16::to_le_bytes)), expected);
    assert_names(&refusal(utf16(board, u16::to_le_bytes)), &["UTF-16 without a byte order mark"]);

    let slc = |encoding: &str, title: &[u8]| {
        let head = format!("<?xml version='1.0' encoding='{encoding}'?><SokobanLevels><Level Id='");
        let tail = "'><L>#####</L><L>#@$.#</L><L>#####</L></Level></SokobanLevels>";
        entries([head.as_bytes(), title, tail.as_bytes()].concat()).remove(0).title.unwrap()
    };
    assert_eq!(slc("windows-1251", b"\xc4\xee\xec"), "Дом");
    assert_eq!(slc("ISO-8859-1", b"Caf\xe9"), "Café");
    assert_eq!(slc("UTF-16", "Café".as_bytes()), "Café");
}

#[test]
fn a_character_or_line_end_may_straddle_two_reads() {
    for padding in (64 << 10) - 24..(64 << 10) {
        let text = format!("{}\r\n\r\n关卡\r\n#####\r\n#@$.#\r\n#####", "x".repeat(padding));
        assert_eq!(digest(text), ["关卡=#####|#@$.#|#####"]);
    }
}
