//! Seeded properties: what is written reads back, and damage never panics.

use fastrand::Rng;
use sokolean::{About, Collection, Entry, Format, Game, Level, Route, StoredRoute, Writer};

use crate::support::{entries, fixture, rewrite};

/// Words that could be taken for something else.
const WORDS: [&str; 24] = [
    "Attic",
    "1",
    "10 20",
    "#####",
    "#@$.#",
    "# 3",
    "Dull",
    "rrDD",
    "Solution",
    "Title: X",
    "Author: Y",
    "; so",
    "::",
    "...",
    "-",
    "***",
    "<L>",
    "<?xml",
    "a & b \"c\"",
    "Café 关",
    "3D",
    "Collection: Z",
    "// x",
    "b",
];

/// A walled board of random squares, as plain XSB.
fn random_board(rng: &mut Rng) -> String {
    let (columns, rows) = (rng.usize(1..9), rng.usize(1..7));
    let mut squares: Vec<_> = (0..columns * rows)
        .map(|_| rng.choice("   ##$.*".chars().collect::<Vec<_>>()).unwrap())
        .collect();
    squares[rng.usize(..columns * rows)] = if rng.bool() { '@' } else { '+' };
    let wall = "#".repeat(columns + 2) + "\n";
    let inside: String =
        squares.chunks(columns).map(|row| format!("#{}#\n", String::from_iter(row))).collect();
    format!("{wall}{inside}{wall}")
}

fn random_route(rng: &mut Rng, level: &Level) -> Route {
    let mut game = Game::new(level).unwrap();
    let tries = (0..rng.usize(..400)).map(|_| rng.choice(sokolean::Direction::ALL).unwrap());
    tries.filter_map(|direction| game.step(direction).ok()).collect()
}

fn random_words(rng: &mut Rng) -> Option<String> {
    rng.bool().then(|| rng.choice(WORDS).unwrap().to_owned())
}

/// Each row as counts and squares, with bars or line ends between the rows.
fn run_length(board: &str, rng: &mut Rng) -> String {
    let mut coded = String::new();
    for row in board.replace(' ', "-").lines() {
        for run in row.as_bytes().chunk_by(|a, b| a == b) {
            coded += &format!("{}{}", run.len(), char::from(run[0]));
        }
        coded.push(if rng.bool() { '|' } else { '\n' });
    }
    coded
}

#[test]
fn a_board_reads_the_same_in_each_spelling() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..500 {
        let board = random_board(&mut rng);
        let level: Level = board.parse().unwrap();
        let letters = board.replace('@', "p").replace('+', "P").replace('$', "b").replace('*', "B");
        let mut spellings = vec![board.clone(), run_length(&board, &mut rng), letters];
        if !board.contains('+') {
            spellings.push(level.to_course_map());
        }
        for text in spellings {
            assert_eq!(
                text.parse::<Level>().map(|level| level.to_string()),
                Ok(board.clone()),
                "{text}"
            );
        }
    }
}

#[test]
fn levels_titles_authors_and_routes_survive_writing() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..1000 {
        let mut about = About::default();
        about.title = random_words(&mut rng);
        about.notes =
            rng.choice(["", "Some notes.", "#####\n#@$.#\n#####\n\nrrDD"]).unwrap().into();
        let mut written = Vec::new();
        for _ in 0..rng.usize(1..4) {
            let level: Level = random_board(&mut rng).parse().unwrap();
            let routes: Vec<_> =
                (0..rng.usize(..3)).map(|_| random_route(&mut rng, &level)).collect();
            let mut entry = Entry::from(level);
            (entry.title, entry.author) = (random_words(&mut rng), random_words(&mut rng));
            for route in routes.iter().filter(|route| route.moves() > 0) {
                entry
                    .routes
                    .push(StoredRoute::new(random_words(&mut rng).as_deref(), route.to_string()));
            }
            written.push(entry);
        }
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
            let read = entries(&*text);
            assert_eq!(
                Vec::from_iter(read.iter().map(facts)),
                Vec::from_iter(written.iter().map(facts)),
                "{text}"
            );
            assert_eq!(
                Collection::from_bytes("", &*text).unwrap().about().unwrap().title,
                about.title,
                "{text}"
            );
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
fn damaged_files_keep_their_positions_when_written() {
    let mut rng = Rng::with_seed(3);
    for name in ["attic.in", "rooms.xsb", "rooms.sok", "rooms.slc"] {
        let clean = std::fs::read(fixture("formats").join(name)).unwrap();
        for _ in 0..500 {
            let mut bytes = clean.clone();
            for _ in 0..rng.usize(1..6) {
                let at = rng.usize(..bytes.len());
                bytes[at] = *rng.choice(b"\n\n\t #@$*|(9x<&\xe9").unwrap();
            }
            let Ok(damaged) = Collection::from_bytes(name, bytes) else { continue };
            let sound = |entry: Entry| entry.level.is_ok_and(|level| level.player().is_some());
            for format in [Format::Sok, Format::Slc] {
                let text = rewrite(&damaged, format);
                let after: Vec<_> = entries(&*text).into_iter().map(sound).collect();
                assert_eq!(after, damaged.entries().map(sound).collect::<Vec<_>>(), "{text}");
            }
        }
    }
}
