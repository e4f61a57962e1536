//! Taking each new state to the rank that owns it.
//!
//! ```text
//! a thread's stage ─▶ the rank's outbox ─▶ packet ─▶ the owner's store
//!  for each owner       for each owner     sorted and compressed
//! ```
//!
//! The owner follows from the boxes alone. So all copies of a state, from both directions, meet in one
//! store, and states with the same boxes still share a walk.

use std::sync::{Mutex, MutexGuard};

use super::successors::foreign_key;
use crate::board::{Image, Keys, Square, Terrain, zobrist};
use crate::ranks::Ranks;
use crate::store::{Entry, Key, Result, Store, Writer};

/// The most words that a thread stages for one rank before it takes that outbox's lock.
const STAGED_WORDS: usize = 128;
/// Larger packets would be a little denser, but no longer be sorted within a core's cache.
const PACKET_KEYS: usize = 1 << 14;
/// A thread goes back to its own work after so many packets.
const PACKETS_AT_ONCE: usize = 4;
/// Packing fewer keys, or unpacking fewer bytes, is not worth waking another thread for.
const WORTH_A_THREAD: usize = 8 << 10;

/// The rank, of so many, that owns these boxes and all their symmetric images.
#[inline(always)]
fn owner(boxes: &[Square], images: &[Image], ranks: usize) -> usize {
    let of_image = |image: &Image| {
        boxes.iter().fold(0, |hash, &square| hash ^ zobrist::toggle(image.square(square)))
    };
    let hash = images[1..].iter().map(of_image).fold(zobrist::boxes(boxes), u64::wrapping_add);
    // The product mixes in the low bits, so that no few squares decide the rank.
    (((hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * ranks as u64) >> 32) as usize
}

pub struct Exchange<'a, const N: usize> {
    ranks: &'a Ranks,
    terrain: &'a Terrain,
    keys: &'a Keys<'a>,
    stages: Vec<Mutex<Stage<N>>>,
    outboxes: Vec<Mutex<Vec<Entry<N>>>>,
    /// The keys at which a stage's list, and an outbox, are emptied.
    staged_keys: usize,
    packet_keys: usize,
    /// The bytes that may be on their way to one rank.
    window: usize,
}

/// One thread's scratch space. It is aligned so that no two threads share a cache line.
#[repr(align(128))]
struct Stage<const N: usize> {
    lists: Vec<Vec<Entry<N>>>,
    /// The outbox that it has taken to pack.
    taken: Vec<Entry<N>>,
    words: Vec<Key<1>>,
    boxes: Vec<Square>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panics")
}

impl<'a, const N: usize> Exchange<'a, N> {
    /// Of its `memory`, an eighth is for the stages, three for packets on their way, and half for the
    /// outboxes and the packets in hand.
    pub fn new(
        ranks: &'a Ranks,
        terrain: &'a Terrain,
        keys: &'a Keys<'a>,
        workers: usize,
        memory: usize,
    ) -> Self {
        let (size, entries) = (ranks.size(), memory / size_of::<Entry<N>>());
        let stage = |_| {
            let (lists, boxes) = (vec![Vec::new(); size], terrain.board.boxes().to_vec());
            Mutex::new(Stage { lists, taken: Vec::new(), words: Vec::new(), boxes })
        };
        // Each rank has an outbox and a packet past its window. Each thread sorts, packs and unpacks.
        let held = 2 * size + 4 * workers + PACKETS_AT_ONCE;
        Self {
            ranks,
            terrain,
            keys,
            stages: (0..workers).map(stage).collect(),
            outboxes: (0..size).map(|_| Mutex::default()).collect(),
            staged_keys: (entries / 8 / (workers * size)).clamp(1, STAGED_WORDS.div_ceil(N)),
            packet_keys: (entries / 2 / held).clamp(1, PACKET_KEYS),
            // MPI may hold a packet that is on its way at both ends.
            window: memory / 16 * 3 / size,
        }
    }

    /// With `sends` false, the states of other ranks are dropped.
    pub fn sender(&self, worker: usize, sends: bool) -> Sender<'_, N> {
        Sender { exchange: self, stage: lock(&self.stages[worker]), sends }
    }

    pub fn owns(&self, key: &[u64]) -> Result<bool> {
        Ok(self.sender(0, false).owner_of(key)? == self.ranks.rank())
    }

    /// Sends what the outboxes hold.
    pub fn flush(&self, store: &mut Store<N>) -> Result<()> {
        let keys: usize = self.outboxes.iter().map(|outbox| lock(outbox).len()).sum();
        let (rank, size) = (self.ranks.rank(), self.ranks.size());
        store.write_parallel((keys / WORTH_A_THREAD).min(size - 1), &|worker, writer, claim| {
            let mut sender = self.sender(worker, true);
            // Each rank begins with its neighbour, so that not all send to one at once.
            let others = std::iter::repeat_with(claim).take_while(|&at| at < size - 1);
            others.map(|at| (rank + 1 + at) % size).try_for_each(|to| sender.send(writer, to, 1))
        })
    }

    /// Stores the packets that have arrived, on all threads. Returns whether there were any.
    pub fn receive_into(&self, store: &mut Store<N>) -> Result<bool> {
        let (mut packets, mut bytes) = (Vec::new(), 0);
        while bytes <= 4 * WORTH_A_THREAD * (store.workers() - 1)
            && let Some(packet) = self.ranks.receive()
        {
            bytes += packet.len();
            packets.push(packet);
        }
        if !packets.is_empty() {
            let wanted = packets.len().min(bytes / WORTH_A_THREAD);
            store.write_parallel(wanted, &|_, writer, claim| {
                std::iter::from_fn(|| packets.get(claim())).try_for_each(|it| writer.unpack(it))
            })?;
        }
        Ok(!packets.is_empty())
    }

    /// The same on one thread, while the others write.
    fn receive(&self, store: &mut Writer<N>) -> Result<bool> {
        let mut packets = std::iter::from_fn(|| self.ranks.receive()).take(PACKETS_AT_ONCE);
        packets.try_fold(false, |_, packet| store.unpack(&packet).map(|()| true))
    }
}

/// One thread's way to the stores of all ranks. It must be [finished](Self::finish).
pub struct Sender<'a, const N: usize> {
    exchange: &'a Exchange<'a, N>,
    stage: MutexGuard<'a, Stage<N>>,
    sends: bool,
}

impl<const N: usize> Sender<'_, N> {
    /// `boxes` are those of the key, if the caller has them.
    #[inline(never)]
    pub fn write(
        &mut self,
        store: &mut Writer<N>,
        entry: Entry<N>,
        boxes: Option<&[Square]>,
    ) -> Result<()> {
        let Exchange { ranks, terrain, staged_keys, .. } = *self.exchange;
        let to = match boxes {
            Some(boxes) => owner(boxes, terrain.symmetry.images(), ranks.size()),
            None => self.owner_of(&entry.0)?,
        };
        // Its own states are staged too, which saves a branch that cannot be predicted.
        let list = &mut self.stage.lists[to];
        list.push(entry);
        if list.len() < staged_keys { Ok(()) } else { self.unstage(store, to) }
    }

    pub fn receive(&self, store: &mut Writer<N>) -> Result<()> {
        self.exchange.receive(store).map(drop)
    }

    pub fn finish(mut self, store: &mut Writer<N>) -> Result<()> {
        (0..self.stage.lists.len()).try_for_each(|to| self.unstage(store, to))
    }

    fn owner_of(&mut self, key: &[u64]) -> Result<usize> {
        let (Exchange { ranks, terrain, keys, .. }, boxes) = (self.exchange, &mut self.stage.boxes);
        keys.read(key, boxes).ok_or_else(foreign_key)?;
        Ok(owner(boxes, terrain.symmetry.images(), ranks.size()))
    }

    fn unstage(&mut self, store: &mut Writer<N>, to: usize) -> Result<()> {
        let (exchange, list) = (self.exchange, &mut self.stage.lists[to]);
        if to == exchange.ranks.rank() {
            return list.drain(..).try_for_each(|(key, id)| store.write(id, key));
        } else if list.is_empty() || !self.sends {
            list.clear();
            return Ok(());
        }
        self.send(store, to, exchange.packet_keys)
    }

    /// Adds its staged keys to a rank's outbox, and sends that if it then holds so many.
    fn send(&mut self, store: &mut Writer<N>, to: usize, least: usize) -> Result<()> {
        let (exchange, Stage { lists, taken, words, .. }) = (self.exchange, &mut *self.stage);
        let mut outbox = lock(&exchange.outboxes[to]);
        if outbox.capacity() == 0 {
            outbox.reserve_exact(exchange.packet_keys + exchange.staged_keys);
        }
        outbox.append(&mut lists[to]);
        if outbox.len() < least {
            return Ok(());
        }
        std::mem::swap(&mut *outbox, taken);
        drop(outbox);
        exchange.ranks.count(|figures| figures.keys_sent += taken.len() as u64);
        let packet = store.pack(taken, words);
        exchange.ranks.send(to, packet, exchange.window, &mut || exchange.receive(store))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::{Board, Metric, choices};
    use crate::testing::routes::level;

    #[test]
    fn images_share_an_owner_and_the_owners_share_the_box_sets_evenly() {
        let rows = ["#########", "#       #", "# .   . #", "#  $ $  #", "#   @   #"];
        let rows = Vec::from_iter(rows.iter().chain(rows[..4].iter().rev()).copied());
        let board = Board::new(&level(&rows.join("\n"))).unwrap();
        let Terrain { board, symmetry, .. } = &Terrain::new(board, Metric::Moves, true);
        let (images, mut counts) = (symmetry.images(), [0_u32; 5]);
        assert_eq!(images.len(), 8);
        choices(&Vec::from_iter(board.live_squares()), 5, |boxes: &[Square]| {
            let rank = owner(boxes, images, counts.len());
            counts[rank] += 1;
            for image in images {
                let moved = Vec::from_iter(boxes.iter().map(|&square| image.square(square)));
                assert_eq!(owner(&moved, images, counts.len()), rank);
            }
        });
        let mean = counts.iter().sum::<u32>() / 5;
        assert!(counts.iter().all(|count| count.abs_diff(mean) < mean / 10), "{counts:?}");
    }
}
