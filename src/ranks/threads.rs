//! A transport for tests, in which each rank is a thread and messages come late and out of order.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::Ranks;
use super::transport::{Tag, Transport};

/// Every wait of a rank asks the transport, which ends the test after this long.
const PATIENCE: Duration = Duration::from_secs(600);

struct Message {
    from: usize,
    to: usize,
    tag: Tag,
    bytes: Vec<u8>,
    is_arriving: bool,
}

struct Network {
    messages: Vec<Message>,
    /// For each rank, how many gatherings it has entered, and what it gave to the last two.
    gatherings: Vec<(usize, [Vec<u8>; 2])>,
    rng: fastrand::Rng,
}

struct Threads {
    rank: usize,
    network: Arc<Mutex<Network>>,
    deadline: Instant,
}

/// Runs `work` as each of so many ranks. If one panics, all do.
pub fn run<R: Send>(size: usize, work: impl Fn(&Ranks) -> R + Sync) -> Vec<R> {
    let (gatherings, rng) = (vec![Default::default(); size], fastrand::Rng::with_seed(1));
    let network = Arc::new(Mutex::new(Network { messages: Vec::new(), gatherings, rng }));
    let deadline = Instant::now() + PATIENCE;
    let as_rank = |rank| {
        work(&Ranks::with(
            rank,
            size,
            Some(Box::new(Threads { rank, network: network.clone(), deadline })),
        ))
    };
    let results = std::thread::scope(|scope| {
        let ranks: Vec<_> = (0..size).map(|rank| scope.spawn(move || as_rank(rank))).collect();
        ranks.into_iter().map(|rank| rank.join().expect("a rank has panicked")).collect()
    });
    assert!(network.lock().unwrap().messages.is_empty(), "a message was never received");
    results
}

impl Threads {
    fn lock(&self) -> MutexGuard<'_, Network> {
        assert!(Instant::now() < self.deadline, "the ranks wait for one another");
        self.network.lock().expect("another rank has panicked")
    }
}

/// A lock that is let go in a panic is poisoned only if it was taken before, so another thread does it.
impl Drop for Threads {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let poison = || self.network.lock().map(|_held| panic!("this ends the other ranks"));
            let _ = std::thread::scope(|scope| scope.spawn(|| poison().is_ok()).join());
        }
    }
}

impl Transport for Threads {
    fn send(&self, to: usize, tag: Tag, bytes: Vec<u8>) {
        self.lock().messages.push(Message { from: self.rank, to, tag, bytes, is_arriving: false });
    }

    fn in_flight(&self, to: Option<usize>) -> usize {
        let is_asked = |it: &&Message| {
            it.from == self.rank && to.is_none_or(|to| to == it.to) && !it.is_arriving
        };
        self.lock().messages.iter().filter(is_asked).map(|message| message.bytes.len()).sum()
    }

    fn receive(&self, tag: Tag) -> Option<Vec<u8>> {
        let Network { messages, rng, .. } = &mut *self.lock();
        let own = |&at: &usize| (messages[at].to, messages[at].tag) == (self.rank, tag);
        let at = rng.choice(Vec::from_iter((0..messages.len()).filter(own)))?;
        let has_arrived = std::mem::replace(&mut messages[at].is_arriving, true) && rng.bool();
        has_arrived.then(|| messages.swap_remove(at).bytes)
    }

    fn is_receiving(&self, tag: Tag) -> bool {
        self.lock().messages.iter().any(|it| (it.to, it.tag) == (self.rank, tag) && it.is_arriving)
    }

    fn all_gather(&self, own: &[u8], lengths: &[usize], idle: &mut dyn FnMut()) -> Vec<u8> {
        assert_eq!(own.len(), lengths[self.rank]);
        let number = {
            let (entered, given) = &mut self.lock().gatherings[self.rank];
            *entered += 1;
            given[*entered % 2] = own.to_vec();
            *entered
        };
        while self.lock().gatherings.iter().any(|other| other.0 < number) {
            idle();
        }
        self.lock().gatherings.iter().flat_map(|other| other.1[number % 2].clone()).collect()
    }
}
