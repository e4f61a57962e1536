//! The inner loops, on states that random pushes lead to. Times are for one state.

use std::collections::BTreeSet;
use std::hint::black_box;
use std::time::Instant;

use sokolean::Level;
use sokolean::internals::{
    Board, BoundConfig, Bounds, BuildLimits, Codec, Evaluator, Keys, Metric, SearchDirection,
    Square, SquareSet, State, Terrain, hash_key, zobrist,
};

/// As many as fill a block.
const STATES: usize = 4096;

/// Prints the least time of many runs, which is the one that other processes disturbed least.
fn time<R>(name: &str, mut kernel: impl FnMut() -> R) {
    let run = |_| {
        let began = Instant::now();
        black_box(kernel());
        began.elapsed().as_secs_f64()
    };
    let least = (0..200).map(run).fold(f64::MAX, f64::min);
    println!("  {name:<28} {:8.1} ns", least * 1e9 / STATES as f64);
}

/// Different states, each within 30 pushes of the start, with like box sets together.
fn wander(terrain: &Terrain) -> Vec<State> {
    let (mut mover, mut pushes) = (terrain.mover(), Vec::new());
    let (mut states, mut rng) = (BTreeSet::new(), fastrand::Rng::with_seed(1));
    while states.len() < STATES {
        let mut player = terrain.board.player();
        mover.place(terrain.board.boxes());
        for _ in 0..30 {
            mover.pushes(&[player], &mut pushes);
            let Some(push) = rng.choice(&pushes).map(|reach| reach.push) else { break };
            mover.shift(push.from, terrain.board.target(push));
            player = push.from;
            states.insert(State { boxes: mover.boxes().to_vec(), player });
        }
    }
    states.into_iter().take(STATES).collect()
}

fn pushes(terrain: &Terrain, states: &[State]) {
    let (mut mover, mut found) = (terrain.mover(), Vec::new());
    time("pushes", || {
        for state in states {
            mover.place(&state.boxes);
            mover.pushes(&[state.player], &mut found);
            black_box(&found);
        }
    });
}

fn keys_and_blocks(terrain: &Terrain, states: &[State]) {
    let (keys, mut mover) = (Keys::new(&terrain.board, &terrain.symmetry), terrain.mover());
    let mut key_of = |state: &State| {
        mover.place(&state.boxes);
        [keys.of(&mover, state.player)[0]]
    };
    time("write keys", || states.iter().map(&mut key_of).max());
    let mut sorted: Vec<_> = states.iter().map(key_of).collect();
    sorted.sort_unstable();
    let mut boxes = terrain.board.boxes().to_vec();
    time("read keys", || {
        for key in &sorted {
            black_box(keys.read(key, &mut boxes));
        }
    });

    // A stored key must be read before it has a Zobrist hash, so the duplicate table hashes the key.
    let mut hash = |key: &[u64; 1]| {
        let player = keys.read(key, &mut boxes).unwrap();
        zobrist::boxes(&boxes) ^ zobrist::player(player)
    };
    time("hash keys by Zobrist", || sorted.iter().map(&mut hash).max());
    time("hash keys by multiplying", || black_box(&sorted).iter().map(hash_key).max());

    let (mut codec, mut block) = (Codec::new(keys.shape().slot_bits), Vec::new());
    codec.encode(&sorted, &mut block);
    time("encode a block", || {
        block.clear();
        codec.encode(black_box(&sorted), &mut block);
    });
    let mut decoded = Vec::new();
    time("decode a block", || codec.decode(black_box(&block), sorted[0], &mut decoded).unwrap());
}

/// Places the boxes and tests each one's neighbours, as the search for frozen boxes does.
fn square_sets(terrain: &Terrain, states: &[State]) {
    fn touching(board: &Board, state: &State, has_box: impl Fn(Square) -> bool) -> usize {
        let around = state.boxes.iter().flat_map(|&square| board.around(square));
        around.map(|square| usize::from(has_box(square))).sum()
    }
    let board = &terrain.board;
    let (mut bits, mut bytes) =
        (SquareSet::new(board.floor(), &[]), vec![false; board.floor() + 1]);
    time("square set of bits", || {
        for state in states {
            state.boxes.iter().for_each(|&square| bits.insert(square));
            black_box(touching(board, state, |square| bits.contains(square)));
            state.boxes.iter().for_each(|&square| bits.remove(square));
        }
    });
    time("square set of bytes", || {
        for state in states {
            state.boxes.iter().for_each(|&square| bytes[square] = true);
            black_box(touching(board, state, |square| bytes[square]));
            state.boxes.iter().for_each(|&square| bytes[square] = false);
        }
    });
}

/// Evaluates every successor of each state, by the first bounds and with patterns too.
fn bounds(terrain: &Terrain, states: &[State]) {
    let first = BoundConfig::initial(terrain, true);
    let grown = BoundConfig { patterns: 2, ..first.clone() };
    let (mut mover, mut pushes) = (terrain.mover(), Vec::new());
    let mut pushes_of = |state: &State| {
        mover.place(&state.boxes);
        mover.pushes(&[state.player], &mut pushes);
        pushes.iter().map(|reach| reach.push).collect::<Vec<_>>()
    };
    let steps: Vec<_> = states.iter().map(|state| (state, pushes_of(state))).collect();
    for (name, config) in [("first bounds", first), ("with patterns", grown)] {
        let limits = BuildLimits::alone(1 << 28, &|| true);
        let bounds = Bounds::new(terrain, &config, limits).unwrap();
        let mut evaluator = Evaluator::new(&bounds);
        let mut evaluate_successors = |&(state, ref pushes): &(&State, Vec<_>)| {
            mover.place(&state.boxes);
            if evaluator.of(&mover, state.player).is_none() {
                return;
            }
            for &push in pushes {
                let target = terrain.board.target(push);
                mover.shift(push.from, target);
                if evaluator.shift(&mover, push, SearchDirection::Forward) {
                    black_box(evaluator.at(&mover, push.from));
                }
                mover.shift(target, push.from);
            }
        };
        time(name, || steps.iter().for_each(&mut evaluate_successors));
    }
}

fn main() {
    for file in ["spill.xsb", "judge_hall.in", "judge_maze.in", "judge_rooms.in"] {
        let level = Level::open(format!("fixtures/levels/{file}")).unwrap();
        let terrain = Terrain::new(Board::new(&level).unwrap(), Metric::Moves, true);
        let states = wander(&terrain);
        println!("{file}");
        for kernel in [pushes, keys_and_blocks, square_sets, bounds] {
            kernel(&terrain, &states);
        }
    }
}
