//! The processes of one search, its *ranks*, and how they talk. It knows nothing of Sokoban.
//!
//! All ranks run the same code, and make the same *collective* calls in the same order. Every such call
//! is one gathering. So a rank that fails can give its error to whichever call the others make next,
//! and all then unwind with it. With one rank, a collective call just returns its argument.

mod figures;
mod frame;
#[cfg(feature = "mpi")]
mod mpi;
pub mod stream;
#[cfg(test)]
mod tests;
#[cfg(test)]
pub mod threads;
mod transport;
mod wait;

use std::panic::Location;
use std::sync::{Mutex, MutexGuard};

use serde::Serialize;
use serde::de::DeserializeOwned;

#[cfg(feature = "mpi")]
pub use self::mpi::place;
pub use figures::RankFigures;

use crate::store::Result;
use frame::{Contribution, Failure};
use transport::{Tag, Transport};
use wait::Backoff;

/// Packets have the tags 0 and 1 in turn, so that those of the next exchange are not taken early.
const ALARM: Tag = 2;

/// What can be given to a collective call.
pub trait Wire: Serialize + DeserializeOwned {}

impl<T: Serialize + DeserializeOwned> Wire for T {}

/// Stores the keys of the packets that have arrived, and says whether there were any.
pub type Receive<'a> = dyn FnMut() -> Result<bool> + 'a;

pub struct Ranks {
    rank: usize,
    size: usize,
    overhead: u64,
    transport: Option<Box<dyn Transport>>,
    state: Mutex<State>,
}

struct State {
    /// The tag of the exchange in progress.
    tag: Tag,
    /// Once all ranks know of a failure, every collective call returns it at once.
    failure: Option<Failure>,
    /// The first alarm that this rank has sounded or heard.
    alarm: Option<u8>,
    figures: Option<RankFigures>,
}

/// The one rank of a search on one machine.
pub static ALONE: Ranks = Ranks::with(0, 1, None);

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("ranks exchange plain data")
}

fn decode<T: Wire>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("all ranks have one build")
}

#[track_caller]
fn call_site() -> u16 {
    Location::caller().line() as u16
}

impl Ranks {
    const fn with(rank: usize, size: usize, transport: Option<Box<dyn Transport>>) -> Self {
        let state = Mutex::new(State { tag: 0, failure: None, alarm: None, figures: None });
        Self { rank, size, overhead: 0, transport, state }
    }

    /// The ranks of `MPI_COMM_WORLD`.
    #[cfg(feature = "mpi")]
    pub fn of_mpi() -> std::result::Result<Self, &'static str> {
        let (mpi, rank, size, overhead) = mpi::Mpi::start()?;
        Ok(Self { overhead, ..Self::with(rank, size, Some(Box::new(mpi))) })
    }

    pub fn rank(&self) -> usize {
        self.rank
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn is_alone(&self) -> bool {
        self.size == 1
    }

    /// Rank 0 commits the checkpoints, and its report is the search's.
    pub fn is_root(&self) -> bool {
        self.rank == 0
    }

    /// The memory that the network's library takes.
    pub fn overhead(&self) -> u64 {
        self.overhead
    }

    /// Every rank's words. This call alone may be made by different builds, so its encoding is fixed.
    pub fn introduce(&self, words: &[String]) -> Result<Vec<Vec<String>>> {
        self.gather_at(0, words.to_vec(), &mut || false)
    }

    /// How many ranks have this one's machine, and how many have its cores too. If the builds differ
    /// it gives the first rank whose build is not that of rank 0, and no further call may be made.
    pub fn neighbours(
        &self,
        build: &str,
        [machine, cores]: [String; 2],
    ) -> Result<std::result::Result<(usize, usize), usize>> {
        let own = [build.to_owned(), machine, cores];
        let all = self.introduce(&own)?;
        let sharing = |words| all.iter().filter(|other| other.starts_with(&own[..words])).count();
        let odd = all.iter().position(|other| other.first() != all[0].first());
        Ok(odd.map_or(Ok((sharing(2), sharing(3))), Err))
    }

    /// Every rank's value, in the order of the ranks.
    #[track_caller]
    pub fn all_gather<T: Wire>(&self, value: T) -> Result<Vec<T>> {
        self.gather_at(call_site(), value, &mut || false)
    }

    /// The least of the values that ranks have.
    #[track_caller]
    pub fn min<T: Wire + Ord>(&self, value: Option<T>) -> Result<Option<T>> {
        Ok(self.all_gather(value)?.into_iter().flatten().min())
    }

    #[track_caller]
    pub fn max<T: Wire + Ord>(&self, value: T) -> Result<T> {
        Ok(self.all_gather(value)?.into_iter().max().expect("there is a rank"))
    }

    #[track_caller]
    pub fn any(&self, holds: bool) -> Result<bool> {
        self.max(holds)
    }

    /// The value of one rank.
    #[track_caller]
    pub fn broadcast<T: Wire>(&self, from: usize, value: impl FnOnce() -> T) -> Result<T> {
        let mut all = self.all_gather((self.rank == from).then(value))?;
        Ok(all.swap_remove(from).expect("all ranks name the same one"))
    }

    /// Returns once all ranks have called it.
    #[track_caller]
    pub fn barrier(&self) -> Result<()> {
        self.any(false).map(drop)
    }

    /// Sends a packet. While more than `window` bytes are on their way to that rank, it first receives.
    pub fn send(
        &self,
        to: usize,
        packet: Vec<u8>,
        window: usize,
        receive: &mut Receive,
    ) -> Result<()> {
        self.wait_while(|| self.transport().in_flight(Some(to)) > window, receive)?;
        self.count(|figures| figures.bytes_sent += packet.len() as u64);
        self.transport().send(to, self.tag(), packet);
        Ok(())
    }

    /// A packet that has arrived.
    pub fn receive(&self) -> Option<Vec<u8>> {
        self.transport().receive(self.tag())
    }

    /// Receives until no packet is on its way to any rank, and gathers a value meanwhile. A rank enters
    /// the gathering once all its packets are being received (Hoefler, Siebert and Lumsdaine, 2010).
    #[track_caller]
    pub fn end_exchange<T: Wire>(&self, value: T, receive: &mut Receive) -> Result<Vec<T>> {
        let (transport, mut received) = (self.transport(), Ok(false));
        self.wait_while(|| transport.in_flight(None) > 0, receive)?;
        let all = self.gather_at(call_site(), value, &mut || {
            // The gathering cannot be left, and the others must get rid of their packets.
            if received.is_err() {
                return self.receive().is_some();
            }
            received = receive();
            !matches!(received, Ok(false))
        });
        let all = received.and(all)?;
        self.wait_while(|| transport.is_receiving(self.tag()), receive)?;
        self.state().tag ^= 1;
        Ok(all)
    }

    /// Tells ranks that are busy with long work to give it up, unless an alarm is out already.
    pub fn sound_alarm(&self, reason: u8) {
        if !self.is_alone() && self.alarm().is_none() {
            self.state().alarm = Some(reason);
            let others = (0..self.size).filter(|&rank| rank != self.rank);
            others.for_each(|rank| self.transport().send(rank, ALARM, vec![reason]));
        }
    }

    /// The reason of the first alarm.
    pub fn alarm(&self) -> Option<u8> {
        let heard = self.transport.as_ref()?.receive(ALARM);
        let mut state = self.state();
        state.alarm = state.alarm.or(heard.map(|message| message[0]));
        state.alarm
    }

    /// Ends a stretch of work in which any rank may have failed. All then get the first error, and no
    /// message is left on its way. It is the only collective call that a failed rank may make.
    #[track_caller]
    pub fn settle<T>(&self, outcome: Result<T>) -> Result<T> {
        if self.is_alone() {
            return outcome;
        }
        let failure = outcome.as_ref().err().map(|error| Failure::new(error, self.rank));
        failure.iter().for_each(|_| self.sound_alarm(0));
        let (transport, site) = (self.transport(), call_site());
        let discard = || (0..=ALARM).filter_map(|tag| transport.receive(tag)).count() > 0;
        let settled = self.collect(Contribution::ending(site, failure), &mut || discard());
        self.state().failure = None;
        self.wait_while(|| transport.in_flight(None) > 0, &mut || Ok(discard()))?;
        self.collect(Contribution::ending(site, None), &mut || discard())?;
        let is_receiving = || (0..=ALARM).any(|tag| transport.is_receiving(tag));
        self.wait_while(is_receiving, &mut || Ok(discard()))?;
        // A rank that is ahead must send nothing while another is still discarding.
        self.collect(Contribution::ending(site, None), &mut || false)?;
        let state = &mut *self.state();
        (state.tag, state.alarm) = (0, None);
        settled.and(outcome)
    }

    /// Adds to this rank's figures.
    pub fn count(&self, count: impl FnOnce(&mut RankFigures)) {
        if self.transport.is_some() {
            count(self.state().figures.get_or_insert_default());
        }
    }

    /// This rank's figures since the last call.
    pub fn take_figures(&self) -> RankFigures {
        self.state().figures.take().unwrap_or_default()
    }

    fn gather_at<T: Wire>(
        &self,
        site: u16,
        value: T,
        work: &mut dyn FnMut() -> bool,
    ) -> Result<Vec<T>> {
        if self.is_alone() {
            return Ok(vec![value]);
        }
        let own = Contribution { is_failure: false, site, value: encode(&value) };
        // The rank that sent an alarm may be waiting for it to be received.
        let all = self.collect(own, &mut || (self.alarm(), work()).1)?;
        Ok(all.iter().map(|other| decode(&other.value)).collect())
    }

    /// The one collective operation. `work` says whether it found something to do meanwhile.
    fn collect(
        &self,
        own: Contribution,
        work: &mut dyn FnMut() -> bool,
    ) -> Result<Vec<Contribution>> {
        if let Some(failure) = self.state().failure.clone() {
            return Err(failure.into());
        }
        let mut backoff = Backoff::new();
        let all = own.exchange(self.transport(), self.size, &mut || backoff.turn(&mut *work));
        self.count(|figures| {
            figures.collectives += 1;
            figures.waited += backoff.waited();
        });
        if let Some(failed) = all.iter().find(|other| other.is_failure) {
            return Err(self.state().failure.insert(decode(&failed.value)).clone().into());
        }
        let sites = || Vec::from_iter(all.iter().map(|other| other.site));
        assert!(all.iter().all(|other| other.site == own.site), "out of step: lines {:?}", sites());
        Ok(all)
    }

    fn wait_while(&self, waits: impl Fn() -> bool, receive: &mut Receive) -> Result<()> {
        let (mut backoff, mut received) = (Backoff::new(), Ok(false));
        while received.is_ok() && waits() {
            backoff.turn(|| {
                (_, received) = (self.alarm(), receive());
                !matches!(received, Ok(false))
            });
        }
        self.count(|figures| figures.waited += backoff.waited());
        received.map(drop)
    }

    fn tag(&self) -> Tag {
        self.state().tag
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no thread panics")
    }

    fn transport(&self) -> &dyn Transport {
        self.transport.as_deref().expect("a rank that is alone sends nothing")
    }
}
