//! The text formats, read back.

use serde_json::{Value, json};

use crate::{Desk, ROUTE, XSB};

#[test]
fn a_text_file_holds_the_route_in_the_notation_of_its_level() {
    let desk = Desk::new();
    let run = desk.run("export level.xsb --route RRRLLDRR -o a.txt").exits(0);
    assert_eq!((desk.read("a.txt").as_str(), run.out.as_str()), ("rRRlldRR\n", ""));
    desk.run("export map.in --route-file a.txt -o b.TXT").exits(0);
    assert_eq!(desk.read("b.TXT"), "RRRLLDRR\n");
}

#[test]
fn a_detail_file_holds_the_route_and_a_map_for_the_start_and_each_move() {
    // The player crosses a spare target, and the box is pushed over another.
    let desk = Desk::new().with("row.in", "6 1\nSTBT.T\n");
    desk.run("export row.in --route rrrr -o row.out").exits(0);
    let maps = ["STBT.T", ".SBT.T", ".TSR.T", ".T.SBT", ".T.TSR"];
    let maps = maps.map(|row| format!("6 1\n{row}\n")).concat();
    assert_eq!(desk.read("row.out"), format!("RRRR\n{maps}"));

    desk.run(&format!("export level.xsb --route {ROUTE} -o level.out")).exits(0);
    let detail = desk.read("level.out");
    assert_eq!(detail.matches("7 4\n").count(), ROUTE.len() + 1);
    assert!(detail.ends_with("7 4\n#######\n#....R#\n#...SR#\n#######\n"));
    desk.run("verify level.xsb --route-file level.out").exits(0);
}

#[test]
fn a_sok_file_verifies_and_wraps_its_route() {
    let (desk, long) = (Desk::new(), "rl".repeat(100) + ROUTE);
    desk.run(&format!("export map.in --route {long} -o a.sok")).exits(0);
    let verdict: Value =
        serde_json::from_str(&desk.run("verify a.sok --json").exits(0).out).unwrap();
    assert_eq!((&verdict["moves"], &verdict["pushes"]), (&json!(208), &json!(4)));
    let text = desk.read("a.sok");
    assert_eq!(text.lines().map(str::len).max(), Some(70));
    assert!(!text.contains("optimal"));
}

#[test]
fn the_shortest_stored_solution_is_taken_and_not_called_optimal() {
    let routes = format!("\nSaved\nrR\n\nLong\nrl{ROUTE}\n\nShort\nr2R2ld2R\n");
    let desk = Desk::new().with("stored.sok", &format!("Pair\n\n{XSB}{routes}"));
    desk.run("export stored.sok -o a.json").exits(0);
    let record: Value = serde_json::from_str(&desk.read("a.json")).unwrap();
    for (field, value) in [
        ("title", json!("Pair")),
        ("status", json!("solved")),
        ("route", json!(ROUTE)),
        ("moves", json!(8)),
        ("lower_bound", Value::Null),
    ] {
        assert_eq!(record[field], value);
    }
    desk.run("export stored.sok -o a.sok").exits(0);
    assert_eq!(desk.run("verify a.sok --json").out.lines().count(), 3, "no route is repeated");
}

#[test]
fn a_page_holds_the_route_loads_nothing_and_escapes_the_title() {
    let desk = Desk::new().with("a.sok", &format!("{XSB}Title: </h1><script>x & y\n"));
    desk.run(&format!("export a.sok --route {} -o a.html", ROUTE.to_uppercase())).exits(0);
    let page = desk.read("a.html");
    assert!(page.contains(">&lt;/h1&gt;&lt;script&gt;x &amp; y</h1>"));
    for load in ["src=", "href=", "url(", "http:", "https:"] {
        assert!(!page.contains(load), "{load}");
    }
    let data = page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    let data: Value = serde_json::from_str(data).unwrap();
    assert_eq!((&data["route"], &data["boxes"]), (&json!(ROUTE), &json!([10, 17])));
    assert_eq!(data["grounds"].as_array().unwrap().len(), 7 * 4);
}
