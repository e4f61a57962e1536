//! Input at each limit is read, and input past one is refused by name.

use sokolean::{Collection, Level, verify};

use crate::support::{assert_names, entries, refusal, run_in};

/// An empty room, in run lengths.
fn room(columns: usize, rows: usize) -> String {
    format!("{columns}#|#@$.{}-#|{}(#{}-#|){columns}#", columns - 5, rows - 3, columns - 2)
}

fn slc(doctype: &str, id: &str) -> String {
    let rows = "<L>#####</L><L>#@$.#</L><L>#####</L>";
    format!(
        "<?xml version='1.0'?>\n{doctype}\n<SokobanLevels><Level Id='{id}'>{rows}</Level></SokobanLevels>"
    )
}

#[test]
fn the_largest_boards_are_read_and_larger_ones_refused() {
    for (columns, rows) in [(1000, 1000), (10_000, 500), (6, 10_000)] {
        let level: Level = room(columns, rows).parse().unwrap();
        assert_eq!((level.tiles().width(), level.tiles().height()), (columns, rows));
        assert_eq!(level.to_string().parse::<Level>().unwrap(), level);
        assert_eq!(level.to_course_map().parse::<Level>().unwrap().tiles(), level.tiles());
    }
    for (columns, rows) in [(10_001, 4), (6, 10_001), (10_000, 501), (1 << 40, 1 << 40)] {
        assert_names(&refusal(room(columns, rows)), &["line 1", "size limit"]);
        assert_names(&refusal(format!("{columns} {rows}\n####")), &["line 1", "size limit"]);
    }
    assert_names(&refusal(format!("#@$.#\n{}", "#".repeat(7 << 20))), &["line 2", "size limit"]);
    assert_names(&refusal("#@$.#\n".repeat(20_000)), &["size limit"]);
}

#[test]
fn counts_and_groups_are_measured_before_they_are_expanded() {
    let nested = |depth| format!("5#|#@$.#|{}5#{}", "(".repeat(depth), ")".repeat(depth));
    assert!(nested(100).parse::<Level>().is_ok());
    assert_names(&refusal(nested(101)), &["limit of 100"]);
    assert_names(&refusal("5#|#@$.#|9999(9999(9999(9999(#))))"), &["size limit"]);
    assert!("5#|#@$.#|5#99999999999999999999()".parse::<Level>().is_ok());
}

#[test]
fn a_route_may_have_ten_million_steps() {
    let level = "######\n#@ $.#\n######".parse().unwrap();
    let verdict = verify(&level, "4999999(rl) rR").unwrap();
    assert!(verdict.is_solved());
    assert_eq!(verdict.route.moves(), 10_000_000);
    for route in ["5000000(rl)r", "99999999999999999999999r", "9999(9999(9999(9999r)))"] {
        assert_names(&verify(&level, route).unwrap_err().to_string(), &["limit of 10,000,000"]);
    }
}

#[test]
fn xml_cannot_grow_by_entities_or_depth() {
    let nested = "<!DOCTYPE SokobanLevels [<!ENTITY a 'ha'><!ENTITY b '&a;&a;'>]>";
    let external = "<!DOCTYPE SokobanLevels [<!ENTITY b SYSTEM 'notes.txt'>]>";
    for doctype in [nested, external] {
        assert_eq!(entries(slc(doctype, "&b;"))[0].title.as_deref(), Some("&b;"));
        assert_names(&refusal(slc(doctype, "").replace("@$", "@&b;$")), &["'&' at column 3"]);
    }
    assert_names(&refusal(slc(&"<a>".repeat(1000), "")), &["nested", "limit of 100"]);
    assert_names(&refusal(slc("", &"x".repeat(5 << 20))), &["limit of 4 MiB"]);
}

#[test]
fn a_long_file_is_not_held_in_memory() {
    let text: String = (1..=50_000).map(|n| format!("; {n}\n#####\n#@$.#\n#####\n\n")).collect();
    let collection = Collection::from_reader("long", text.as_bytes()).unwrap();
    assert_eq!(collection.level_count(), 50_000);
    assert!(collection.memory() < text.len() as u64 / 2);
    assert_eq!(collection.get(49_999).unwrap().title.as_deref(), Some("49999"));
    assert!(collection.get(50_001).is_none());
}

#[test]
fn a_file_cut_short_while_it_is_read_gives_faulty_levels() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("long.xsb");
    let level = format!("#####\n#@$.#\n#####\n{}\n\n", "note ".repeat(200_000));
    std::fs::write(&path, level.repeat(2)).unwrap();
    let collection = Collection::open(&path).unwrap();
    std::fs::write(&path, level).unwrap();
    let last = collection.entries().last().unwrap();
    assert_names(&last.level.unwrap_err().to_string(), &["level 2", "changed"]);
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::File::create(dir.path().join("huge.xsb")).unwrap().set_len((1 << 30) + 1).unwrap();
    let listed = run_in(dir.path(), &["list", "huge.xsb"], "");
    assert_eq!(listed.code, 2);
    assert_names(&listed.err, &["huge.xsb", "limit of 1 GiB"]);
}

#[test]
fn short_rows_between_bars_count_at_the_width_of_the_longest() {
    let collection = Collection::from_bytes("ragged", "9999#|#@$.#|490(5#|)5#").unwrap();
    assert!(collection.memory() > 9999 * 493, "{}", collection.memory());
}
