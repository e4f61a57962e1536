//! Every state that can be solved, with its cost: the backward search alone, run to its end.
//!
//! It is breadth-first, so the states of one cost are one bucket. The board is [whole](Board::whole),
//! and a key holds the player's own square. Where all keys are small numbers, bitmaps take the place of
//! the buckets.

mod puller;

use std::ops::ControlFlow;
use std::sync::Mutex;

use super::bucket::{Bucket, List};
use super::bucket_writer::{BucketWriter, sized};
use super::ledger::Problem;
use super::search::Search;
use crate::board::SearchDirection::Backward;
use crate::board::{Board, Cost, Keys, Shape, binomial};
use crate::control::{Control, Flow, Halt};
use crate::level::Position;
use crate::record::turns::Tally;
use puller::Puller;

/// The three bitmaps for so many keys take 6 MiB, and are searched in less than a second.
const MOST_DENSE_KEYS: u64 = 1 << 24;

/// States that have the same boxes and the same cost.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct States<'a> {
    /// The least cost of solving the level from each.
    pub cost: u32,
    /// All of the level's boxes, in reading order.
    pub boxes: &'a [Position],
    /// The player's square in each.
    pub players: &'a [Position],
}

/// Takes the rows of the table. If it breaks, the run is stopped.
pub type Sink<'a> = dyn FnMut(States) -> ControlFlow<()> + 'a;

fn layer(list: List, cost: Cost) -> Bucket {
    Bucket { direction: Backward, list, cost, class: 0 }
}

/// Closes every state, and counts each as expanded. It may be left at any pause, and goes on from there.
pub fn search<const N: usize>(search: &mut Search<N>) -> Flow {
    let Problem { terrain, control, .. } = search.problem;
    let (keys, workers) = (search.keys, 0..search.frontier.workers());
    let pullers = Vec::from_iter(workers.map(|_| Mutex::new(Puller::new(terrain, keys))));
    let puller = |worker: usize| pullers[worker].lock().expect("no thread panics");
    if !search.ledger.turns().has_begun() {
        search.frontier.write(|writer| {
            let write = &mut |key: [u64; N]| writer.keep(layer(List::Open, Cost::ZERO), &key);
            puller(0).solved_states(&|| control.check().is_ok(), write)
        })?;
        control.check()?;
        search.ledger.turns_mut().mark_begun();
    }
    let expand = |worker, bucket: Bucket, keys: &[u64], writer: &mut dyn BucketWriter| {
        let (mut puller, mut written) = (puller(worker), Ok(()));
        let next = layer(List::Open, bucket.cost + Cost::new(1));
        let mut keys = keys.chunks_exact(N).map(sized::<N>).peekable();
        while puller.load(&mut keys)? {
            puller.predecessors(|key: [u64; N], is_legal| {
                if is_legal && written.is_ok() {
                    written = writer.keep(next, &key);
                }
            });
        }
        written
    };
    let tally = || {
        let expanded = (0..pullers.len()).map(|worker| puller(worker).take_count()).sum();
        Tally { expanded, work: expanded, ..Tally::default() }
    };
    while let Some(bucket) = { search.frontier.buckets(Backward, List::Open).next() } {
        search.drain(&[bucket], &[], &expand, (Backward, &tally))?;
    }
    Ok(())
}

/// Hands the closed states to `sink`, by cost.
pub fn read<const N: usize>(search: &mut Search<N>, sink: &mut Sink) -> Flow {
    let (mut rows, mut puller) =
        (Rows::new(search.problem, sink), Puller::new(search.problem.terrain, search.keys));
    for bucket in Vec::from_iter(search.frontier.buckets(Backward, List::Closed)) {
        search.frontier.read(bucket, &mut |keys| {
            let mut keys = keys.iter().copied().peekable();
            while puller.load(&mut keys)? {
                rows.add(&puller, bucket.cost)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Whether [`in_bitmaps`] can take the board.
pub fn is_dense(board: &Board) -> bool {
    key_count(board) <= MOST_DENSE_KEYS
}

fn key_count(board: &Board) -> u64 {
    binomial(board.live(), board.boxes().len()).saturating_mul(1 << Shape::of(board).slot_bits)
}

/// [`search`] and [`read`] in one, with a bit for each key and no checkpoints. Returns how many states
/// there are.
pub fn in_bitmaps(problem: Problem, sink: &mut Sink) -> Flow<u64> {
    let (terrain, words) =
        (problem.terrain, key_count(&problem.terrain.board).div_ceil(64) as usize);
    let keys = &Keys::new(&terrain.board, &terrain.symmetry);
    let (mut rows, mut puller) = (Rows::new(problem, sink), Puller::new(terrain, keys));
    let (mut open, mut next, mut closed) = (Bitmap::new(words), Bitmap::new(words), vec![0; words]);
    puller.solved_states(&|| true, &mut |[key]| {
        open.insert(key, true);
        Ok(())
    })?;
    for cost in (0..).map(Cost::new) {
        let mut keys = open.drain(&mut closed).peekable();
        if keys.peek().is_none() {
            break;
        }
        while puller.load(&mut keys)? {
            rows.add(&puller, cost)?;
            puller.predecessors(|[key], is_legal| next.insert(key, is_legal));
        }
        drop(keys);
        std::mem::swap(&mut open, &mut next);
    }
    Ok(puller.take_count())
}

/// A set of keys that can be listed without looking at every word.
struct Bitmap {
    words: Vec<u64>,
    /// A bit for each word that may have a key.
    used: Vec<u64>,
}

impl Bitmap {
    fn new(words: usize) -> Self {
        Self { words: vec![0; words], used: vec![0; words.div_ceil(64)] }
    }

    /// It takes the condition along, since which steps are legal is too random to predict.
    #[inline(always)]
    fn insert(&mut self, key: u64, is_wanted: bool) {
        let word = key as usize / 64;
        self.words[word] |= u64::from(is_wanted) << (key % 64);
        self.used[word / 64] |= 1 << (word % 64);
    }

    /// Takes out its keys, and gives those that were not yet `closed`, ascending.
    fn drain(&mut self, closed: &mut [u64]) -> impl Iterator<Item = [u64; 1]> {
        let (Self { words, used }, mut at, mut word, mut new) = (self, 0, 0, 0_u64);
        std::iter::from_fn(move || {
            while new == 0 {
                at += used[at..].iter().position(|&used| used != 0)?;
                word = 64 * at + used[at].trailing_zeros() as usize;
                used[at] &= used[at] - 1;
                new = std::mem::take(&mut words[word]) & !closed[word];
                closed[word] |= new;
            }
            let key = 64 * word as u64 + u64::from(new.trailing_zeros());
            new &= new - 1;
            Some([key])
        })
    }
}

/// Turns the states of the board into those of the level.
struct Rows<'a, 'b> {
    board: &'a Board,
    control: &'a Control<'a>,
    sink: &'a mut Sink<'b>,
    /// The boxes that walls keep from the player.
    sealed: Vec<Position>,
    boxes: Vec<Position>,
    players: Vec<Position>,
    calls: u32,
}

impl<'a, 'b> Rows<'a, 'b> {
    fn new(Problem { level, terrain, control, .. }: Problem<'a>, sink: &'a mut Sink<'b>) -> Self {
        let (board, (boxes, players)) = (&terrain.board, Default::default());
        Self { board, control, sink, sealed: board.sealed_boxes(level), boxes, players, calls: 0 }
    }

    /// It does not heed the time limit: no checkpoint keeps what has been written, so runs that are all
    /// too short for the rows would never end.
    #[inline(always)]
    fn add(&mut self, puller: &Puller, cost: Cost) -> Flow {
        let Self { board, control, sink, sealed, boxes, players, calls } = self;
        boxes.clear();
        boxes.extend(puller.boxes().iter().map(|&square| board.position(square)));
        if !sealed.is_empty() {
            boxes.extend_from_slice(sealed);
            boxes.sort_by_key(|&(column, row)| (row, column));
        }
        players.clear();
        players.extend(puller.players().iter().map(|&square| board.position(square)));
        *calls = (*calls + 1) % 256;
        let is_stopped = *calls == 0 && control.check() == Err(Halt::Asked);
        if is_stopped || sink(States { cost: cost.get(), boxes, players }).is_break() {
            return Err(Halt::Asked.into());
        }
        Ok(())
    }
}
