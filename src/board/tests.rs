//! Keys of every layout, and walks of every width.

use std::collections::{HashMap, VecDeque};

use super::*;
use crate::testing::shapes::{Hall, drawn, staircase};

/// The lowest and the highest box sets, and random ones, in the order of their highest boxes.
fn box_sets(board: &Board, rng: &mut fastrand::Rng) -> Vec<Vec<Square>> {
    let count = board.boxes().len();
    let mut sets: Vec<Vec<_>> =
        (0..200).map(|_| rng.choose_multiple(board.live_squares(), count)).collect();
    sets.extend([
        board.live_squares().take(count).collect(),
        board.live_squares().rev().take(count).collect(),
    ]);
    sets.iter_mut().for_each(|set| set.sort_unstable());
    sets.sort_by(|a, b| a.iter().rev().cmp(b.iter().rev()));
    sets.dedup();
    sets
}

fn keys_come_back(board: Board) {
    let terrain = Terrain::new(board, Metric::Moves, false);
    let (board, mut mover) = (&terrain.board, terrain.mover());
    let keys = Keys::new(board, &terrain.symmetry);
    let (mut read, mut before) = (board.boxes().to_vec(), None::<Vec<u64>>);
    for boxes in box_sets(board, &mut fastrand::Rng::with_seed(keys.shape().words as u64)) {
        mover.place(&boxes);
        let beside = boxes.iter().flat_map(|&square| board.around(square));
        let mut last = None;
        for player in beside.filter(|&square| square != board.wall() && !mover.has_box(square)) {
            let key = keys.of(&mover, player);
            assert_eq!(keys.read(&key, &mut read), Some(player));
            assert_eq!(read, boxes);
            assert!(key[0] >> 63 == 0, "the top bit is spare");
            assert!(before.iter().all(|before| *before < key && !keys.same_boxes(before, &key)));
            assert!(last.replace(key.clone()).is_none_or(|last| keys.same_boxes(&last, &key)));
        }
        before = last;
    }
}

#[test]
fn keys_of_every_layout_come_back_and_sort_by_their_boxes() {
    for (hall, words, ranked) in Hall::LAYOUTS {
        let board = Board::new(&hall.level()).unwrap();
        let shape = Shape::of(&board);
        assert_eq!((shape.words, shape.ranked), (words, ranked), "{hall:?}");
        keys_come_back(board);
    }
}

/// Breadth-first search over coordinates, which knows nothing of numbers or bits.
fn plain_walk(open: &HashMap<Position, Square>, from: &[Position]) -> HashMap<Square, u32> {
    let mut pending: VecDeque<_> = from.iter().map(|&at| (at, 0)).collect();
    let mut distances = HashMap::new();
    while let Some(((x, y), distance)) = pending.pop_front() {
        if let Some(&square) = open.get(&(x, y)).filter(|square| !distances.contains_key(*square)) {
            distances.insert(square, distance);
            let around = [(x + 1, y), (x.wrapping_sub(1), y), (x, y + 1), (x, y.wrapping_sub(1))];
            pending.extend(around.map(|at| (at, distance + 1)));
        }
    }
    distances
}

/// Walks among no boxes, a zigzag of them and random ones, in turn. Returns the longest walk.
fn walks_agree(level: &Level, words: usize) -> u32 {
    let board = Board::new(level).unwrap();
    let floor = Floor::new(&board);
    assert_eq!(floor.words, words, "{level}");
    let (mut walker, mut rng) = (Walker::new(&board, &floor), fastrand::Rng::with_seed(1));
    let (bottom, mut longest) = (level.tiles().height() - 1, 0);
    for round in 0..24 {
        let (boxes, free): (Vec<_>, Vec<_>) = board.squares().partition(|&square| {
            let (x, y) = board.position(square);
            [false, x % 2 == 1 && y != x / 2 % 2 * bottom, rng.u8(..10) < 3][round % 3]
        });
        let open = free.iter().map(|&square| (board.position(square), square)).collect();
        let players = if round < 3 {
            vec![free[0]]
        } else {
            rng.choose_multiple(free.clone(), 1 + round % 2)
        };
        let wanted = if round < 12 { free.clone() } else { rng.choose_multiple(free.clone(), 3) };
        boxes.iter().for_each(|&square| walker.toggle(square));
        if round < 6 {
            walker.want_all();
        } else {
            wanted.iter().for_each(|&square| walker.want(square));
        }
        walker.walk(&players);
        let from: Vec<_> = players.iter().map(|&square| board.position(square)).collect();
        let expected = plain_walk(&open, &from);
        for square in wanted {
            let found = walker.reached(square).then(|| walker.distance(square));
            assert_eq!(found, expected.get(&square).copied(), "round {round}\n{level}");
            longest = longest.max(found.unwrap_or(0));
        }
        boxes.iter().for_each(|&square| walker.toggle(square));
    }
    longest
}

#[test]
fn walks_of_every_width_agree_with_plain_search() {
    let even = [1, 2, 3, 4, 6, 8, 16, 32].map(|words| (31, 2 * words, words));
    // Rows that end on a word's last bit, the longest row, a turned floor, and two with no kernel.
    let odd = [(12, 5, 1), (62, 32, 32), (93, 12, 32), (63, 33, 0), (64, 64, 0)];
    for (width, height, words) in even.into_iter().chain(odd) {
        let level = drawn(width, height, |at| match at {
            (x @ 0..3, 0) => ['@', '$', '.'][x],
            _ => ' ',
        });
        // One word has no room for a long walk.
        assert!(walks_agree(&level, words) > 64 || words == 1, "{width} by {height}");
    }
}

#[test]
fn walks_down_a_long_staircase_agree_with_plain_search() {
    assert!(walks_agree(&staircase(300), 0) >= 2 * 299);
}
