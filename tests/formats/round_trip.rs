//! Seeded properties: what is written reads back, and damage never panics.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use sokolean::{About, Collection, Entry, Format, Level, StoredRoute, Writer};

use crate::strategies::{board, directions, play, seeded, words};
use crate::support::{entries, fixture, rewrite};

/// Each row as counts and squares, and after it a bar or else a line end.
fn run_length(board: &str, bars: &[bool]) -> String {
    let mut coded = String::new();
    for (row, &bar) in board.replace(' ', "-").lines().zip(bars) {
        for run in row.as_bytes().chunk_by(|a, b| a == b) {
            coded += &format!("{}{}", run.len(), char::from(run[0]));
        }
        coded.push(if bar { '|' } else { '\n' });
    }
    coded
}

prop_compose! {
    fn entry()(
        board in board(8, 6),
        (title, author) in (words(), words()),
        routes in vec((words(), directions(400)), 0..3),
    ) -> Entry {
        let level: Level = board.parse().unwrap();
        let mut entry = Entry::from(level.clone());
        (entry.title, entry.author) = (title, author);
        for (title, directions) in routes {
            let moves = play(&level, &directions).to_string();
            entry.routes.extend((!moves.is_empty()).then(|| StoredRoute::new(title.as_deref(), moves)));
        }
        entry
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_board_reads_the_same_in_each_spelling(board in board(8, 6), bars in any::<[bool; 8]>()) {
        let level: Level = board.parse().unwrap();
        let letters = board.replace('@', "p").replace('+', "P").replace('$', "b").replace('*', "B");
        let mut spellings = vec![board.clone(), run_length(&board, &bars)];
        // With capitals alone and a goal to spare, the letters have two readings.
        if letters.contains(['p', 'b']) || !letters.contains('.') {
            spellings.push(letters);
        }
        if !board.contains('+') {
            spellings.push(level.to_course_map());
        }
        for text in spellings {
            let read = text.parse::<Level>().map(|level| level.to_string());
            prop_assert_eq!(read, Ok(board.clone()), "{}", text);
        }
    }

    #[test]
    fn a_level_built_from_its_squares_is_the_one_that_was_read(board in board(8, 6)) {
        let read: Level = board.parse().unwrap();
        let boxes = read.boxes().iter().rev().copied();
        prop_assert_eq!(Level::new(read.tiles().clone(), boxes, read.player().unwrap()), Ok(read));
    }

    #[test]
    fn levels_titles_authors_and_routes_survive_writing(
        title in words(),
        notes in select(&["", "Some notes.", "#####\n#@$.#\n#####\n\nrrDD"][..]),
        written in vec(entry(), 1..4),
    ) {
        let mut about = About::default();
        (about.title, about.notes) = (title, notes.into());
        for format in [Format::Sok, Format::Xsb, Format::Slc] {
            let mut writer = Writer::new(Vec::new(), format, &about).unwrap();
            written.iter().for_each(|entry| writer.write(entry).unwrap());
            let text = String::from_utf8(writer.finish().unwrap()).unwrap();
            let facts = |entry: &Entry| {
                let routes = entry.routes.iter().filter(|_| format == Format::Sok);
                let moves: Vec<_> = routes.map(|route| route.moves.clone()).collect();
                let board = entry.level.as_ref().map(Level::to_string).ok();
                (board, entry.title.clone(), entry.author.clone(), moves)
            };
            let read = Vec::from_iter(entries(&*text).iter().map(facts));
            prop_assert_eq!(read, Vec::from_iter(written.iter().map(facts)), "{}", text);
            let title = Collection::from_bytes("", &*text).unwrap().about().unwrap().title;
            prop_assert_eq!(&title, &about.title, "{}", text);
        }
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn damaged_files_keep_their_positions_when_written(
        name in select(&["attic.in", "rooms.xsb", "rooms.sok", "rooms.slc"][..]),
        damage in vec((any::<Index>(), select(&b"\n\n\t #@$*|(9x<&\xe9"[..])), 1..6),
    ) {
        let mut bytes = std::fs::read(fixture("formats").join(name)).unwrap();
        damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        let Ok(damaged) = Collection::from_bytes(name, bytes) else { return Ok(()) };
        let sound = |entry: Entry| entry.level.is_ok_and(|level| level.player().is_some());
        for format in [Format::Sok, Format::Slc] {
            let text = rewrite(&damaged, format);
            let after: Vec<_> = entries(&*text).into_iter().map(sound).collect();
            prop_assert_eq!(after, Vec::from_iter(damaged.entries().map(sound)), "{}", text);
        }
    }
}

#[test]
fn notes_survive_writing() {
    let original = Collection::open(fixture("formats/rooms.sok")).unwrap();
    let copy = Collection::from_bytes("copy", rewrite(&original, Format::Sok)).unwrap();
    assert_eq!(copy.about(), original.about());
    let cellar = copy.get(2).unwrap();
    assert_eq!(cellar.level.unwrap().notes(), "The player starts on the goal.");
    let routes: Vec<_> =
        cellar.routes.iter().map(|r| (r.title.as_deref().unwrap(), &*r.notes)).collect();
    assert_eq!(
        routes,
        [("Unfinished", ""), ("Solution 5/1", "Goes round the box."), ("Backwards", "")]
    );
}

#[test]
fn a_note_that_looks_like_a_mistyped_row_stays_a_note() {
    let original = Collection::from_bytes("", "#####\n#@$.#\n#####\n\n$5 or $6\n").unwrap();
    let level: Level = rewrite(&original, Format::Sok).parse().unwrap();
    assert!(level.notes().ends_with("$5 or $6"));
}

#[test]
fn maps_that_lack_rows_keep_their_positions_when_written() {
    let maps = Collection::from_bytes("maps", "5 3\n#####\n5 3\n").unwrap();
    let written = entries(rewrite(&maps, Format::Sok));
    assert_eq!(Vec::from_iter(written.iter().map(|entry| entry.level.is_err())), [true, true]);
}

#[test]
fn a_faulty_row_with_a_tag_does_not_make_xml_of_the_written_file() {
    let text = "###\n\nNotes\n\n<L>######</L>###\n#..#.#\n#.B.T#\n\n#####\n#@$.#\n#####\n";
    let written = rewrite(&Collection::from_bytes("", text).unwrap(), Format::Sok);
    let sound = Vec::from_iter(entries(written).iter().map(|entry| entry.level.is_ok()));
    assert_eq!(sound, [false, true]);
}

#[test]
fn a_built_level_with_an_open_edge_is_written_with_a_wall() {
    let mut tiles = sokolean::Grid::new(3, 1, sokolean::Tile::Floor);
    tiles[(2, 0)] = sokolean::Tile::Goal;
    let mut writer = Writer::new(Vec::new(), Format::Xsb, &About::default()).unwrap();
    writer.write(&Level::new(tiles, [(1, 0)], (0, 0)).unwrap().into()).unwrap();
    assert_eq!(writer.finish().unwrap(), b"#####\n#@$.#\n#####\n");
}

#[test]
fn squares_that_make_no_level_are_refused() {
    use sokolean::{Grid, LevelError, Tile};
    let mut tiles = Grid::new(3, 1, Tile::Floor);
    tiles[(2, 0)] = Tile::Wall;
    let build =
        |boxes: &[_], player| Level::new(tiles.clone(), boxes.to_vec(), player).unwrap_err();
    assert_eq!(build(&[(2, 0)], (0, 0)), LevelError::NotOnFloor((2, 0)));
    assert_eq!(build(&[], (0, 1)), LevelError::NotOnFloor((0, 1)));
    assert_eq!(build(&[(1, 0), (1, 0)], (0, 0)), LevelError::Occupied((1, 0)));
    assert_eq!(
        Level::new(Grid::new(10_001, 1, Tile::Floor), [], (0, 0)),
        Err(LevelError::TooLarge)
    );
}
