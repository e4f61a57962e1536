//! What must hold of any bytes given to the level readers.

use sokolean::{Collection, Entry, Format, Game, Level, Splicer, StoredRoute, Tile, Writer};

/// Larger boards are read but not written, which would take most of the fuzzer's time.
const MAX_WRITTEN: u64 = 1 << 20;

/// Reads every level, plays its routes, and checks that it survives each format.
pub fn check_file(bytes: &[u8]) {
    let Ok(collection) = Collection::from_bytes("fuzz", bytes) else { return };
    let entries: Vec<Entry> = collection.entries().take(20).collect();
    assert_eq!(entries.len(), collection.level_count().min(20));
    for entry in &entries {
        match &entry.level {
            Ok(level) => check_level(level, entry),
            // A fault has no line only if the second reading disagreed with the first.
            Err(fault) => assert!(fault.line().is_some(), "{fault}"),
        }
    }
    if collection.memory() < MAX_WRITTEN {
        check_round_trip(&collection, &entries, Format::Sok);
        check_round_trip(&collection, &entries, Format::Slc);
        check_splice(&collection, bytes);
    }
}

/// Adding a route to each level keeps every byte in its order.
fn check_splice(collection: &Collection, bytes: &[u8]) {
    let Ok(mut splicer) = Splicer::new(collection, Vec::new()) else { return };
    for entry in collection.entries() {
        let routes = [&entry.routes[..], &[StoredRoute::new(Some("Solution"), "rR")]].concat();
        splicer.set_routes(&entry, &routes).unwrap();
    }
    splicer.append(&collection.get(1).unwrap()).unwrap();
    let mut written = splicer.finish().unwrap().into_iter();
    assert!(bytes.iter().all(|&byte| written.any(|other| other == byte)));
}

fn check_level(level: &Level, entry: &Entry) {
    assert!(level.boxes().iter().all(|&at| level.tiles()[at] != Tile::Wall));
    assert!(level.is_course_map() || Game::new(level).is_ok());
    for route in entry.routes.iter().take(3) {
        if let Ok(verdict) = sokolean::verify(level, &route.moves) {
            assert!(verdict.route.pushes() <= verdict.route.moves());
        }
    }
}

fn check_round_trip(collection: &Collection, entries: &[Entry], format: Format) {
    let mut writer = Writer::new(Vec::new(), format, &collection.about().unwrap()).unwrap();
    entries.iter().for_each(|entry| writer.write(entry).unwrap());
    let written = writer.finish().unwrap();
    // A title full of control codes can make a short file look like no text at all.
    if written.iter().any(|&byte| byte < b' ' && byte != b'\n' && byte != b'\t') {
        return;
    }
    let text = String::from_utf8(written).unwrap();
    let reread = Collection::from_bytes("written", text.as_str()).expect(&text);
    assert_eq!(reread.level_count(), entries.len(), "{text}");
    for (before, after) in entries.iter().zip(reread.entries()) {
        let Ok(level) = &before.level else { continue };
        if level.player().is_some() {
            let again = after.level.expect(&text);
            assert_eq!(again.boxes().len(), level.boxes().len(), "{text}");
            assert!(level.is_course_map() || again.to_string() == level.to_string(), "{text}");
        }
    }
}
