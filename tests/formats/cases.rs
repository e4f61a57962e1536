//! The reading side of each row of `fixtures/cases/cases.tsv`.

use sokolean::Collection;

use crate::support::{assert_names, digest, fixture, run};

/// What the note of each invalid row says that its message must name.
const MESSAGES: [(&str, &[&str]); 7] = [
    ("open_wall.xsb", &["open wall", "row 3"]),
    ("tab_in_board.xsb", &["tab", "line 3"]),
    ("empty.xsb", &["holds no level"]),
    ("binary_junk.xsb", &["holds no level"]),
    ("header_rows_missing.in", &["7 rows expected", "4 found"]),
    ("rle_huge_count.sok", &["line 3", "size limit"]),
    ("bad_level_in_collection.xsb", &["level 2", "no player"]),
];

fn read(name: &str) -> Vec<String> {
    digest(std::fs::read(fixture("cases").join(name)).unwrap())
}

#[test]
fn each_row_is_read_or_refused_as_the_table_says() {
    let table = std::fs::read_to_string(fixture("cases/cases.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert!(rows.len() >= 44);
    for row in &rows {
        let (name, position, status) = (row[0], row[1].parse().unwrap(), row[2]);
        let path = format!("cases/{name}");
        if status == "invalid" {
            let listed = run(&["list", &path]);
            assert_eq!(listed.code, 2, "{name}");
            assert_names(&listed.err, &[name]);
            assert_names(&listed.err, MESSAGES.iter().find(|(file, _)| *file == name).unwrap().1);
            assert!(listed.err.trim_end().bytes().all(|byte| (b' '..=b'~').contains(&byte)));
            continue;
        }
        let collection = Collection::open(fixture(&path)).unwrap();
        assert_eq!(collection.level_count(), rows.iter().filter(|other| other[0] == name).count());
        let entry = collection.get(position).unwrap();
        assert_eq!(entry.level.unwrap().is_course_map(), name.ends_with(".in"), "{name}");
        assert_eq!(entry.warnings.len(), usize::from(name == "header_swapped.in"), "{name}");
    }
}

#[test]
fn letters_and_run_lengths_spell_the_right_boards() {
    assert_eq!(
        read("letter_pieces.sok"),
        ["First=######|#*   #|#@$ .#|######", "Second=######|#    #|#+$  #|#   *#|######"]
    );
    assert_eq!(
        read("rle_row_bars.sok"),
        [
            "One line=##############|#@$         .#|##############",
            "Two lines=  ####|###  #|#@$  #|#   .#|######"
        ]
    );
    assert_eq!(read("dash_underscore_floor.xsb"), ["=  #####|###   #|#@ $  #|#   #.#|#######"]);
    assert_eq!(
        read("empty_interior_row.sok"),
        ["Chimney= #  # #|-|#######|#@    #|# $$  #|# . . #|#######"]
    );
    assert_eq!(
        read("entities_latin1.slc"),
        ["Café & crème=  ####|###  #|#@$  #|#  $.#|#  . #|######"]
    );
    assert_eq!(
        read("title_above_map.in"),
        ["Store Room B=######|#   @#|# $  #|#  # #|#.   #|######"]
    );
    assert_eq!(read("course_open_edge.in"), ["=@# $.| #|-"]);
}

#[test]
fn stored_solutions_verify_as_the_notes_say() {
    let expected = [("wrapped", 0, 16, 7), ("run_length", 0, 16, 6), ("stops_short", 1, 2, 2)];
    for (name, code, moves, pushes) in expected {
        let verified = run(&["verify", &format!("cases/solution_{name}.sok"), "--json"]);
        let [finding] = &verified.json()[..] else { panic!("{name} holds one route") };
        assert_eq!((verified.code, &finding["solved"]), (code, &(code == 0).into()));
        assert_eq!((&finding["moves"], &finding["pushes"]), (&moves.into(), &pushes.into()));
    }
}
