//! The transport of a real cluster.
//!
//! Every call of a search is a nonblocking one. A blocking call would spin on its core, and could take no keys
//! while it waits.

use std::sync::{Mutex, MutexGuard, PoisonError};

use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::request::{Request, Scope, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Equivalence, Source};
use mpi::{Count, Threading};

use super::transport::{Tag, Transport};

/// The most messages of one tag that arrive at once. The others wait, within their senders' windows.
const MOST_ARRIVING: usize = 4;
/// What Open MPI keeps resident over shared memory and TCP, and what it adds for each rank.
const LIBRARY_BYTES: u64 = 14 << 20;
const PEER_BYTES: u64 = 256 << 10;
/// A library that grows by more than this as it starts is allowed at least twice what it took.
const USUAL_GROWTH: u64 = 12 << 20;

/// A message that MPI is reading or writing.
struct Transfer {
    peer: usize,
    tag: Tag,
    /// From `Box::into_raw`. It is leaked unless the request completes.
    bytes: *mut [u8],
    /// `None` once it is complete.
    request: Option<Request<'static, [u8]>>,
}

// SAFETY: it owns its bytes, and `MPI_THREAD_SERIALIZED` lets any thread complete a request.
#[allow(unsafe_code)]
unsafe impl Send for Transfer {}

#[allow(unsafe_code)]
impl Transfer {
    fn begin(
        peer: usize,
        tag: Tag,
        bytes: Vec<u8>,
        begin: impl FnOnce(&'static mut [u8]) -> Request<'static, [u8]>,
    ) -> Self {
        let bytes = Box::into_raw(bytes.into_boxed_slice());
        // SAFETY: the bytes live until `finish` frees them, and only the request refers to them.
        Self { peer, tag, bytes, request: Some(begin(unsafe { &mut *bytes })) }
    }

    fn is_complete(&mut self) -> bool {
        self.request = self.request.take().and_then(|request| request.test().err());
        self.request.is_none()
    }

    fn finish(self) -> Vec<u8> {
        assert!(self.request.is_none());
        // SAFETY: they came from a box, and the request that borrowed them is gone.
        unsafe { Box::from_raw(self.bytes) }.into_vec()
    }
}

#[derive(Default)]
struct Transfers {
    leaving: Vec<Transfer>,
    arriving: Vec<Transfer>,
}

pub struct Mpi {
    /// Its lock is held for every call to MPI, so that no two threads make one at once.
    transfers: Mutex<Transfers>,
    _universe: Universe,
}

/// The name of this process's machine, and on Linux the cores that it may run on.
pub fn place() -> [String; 2] {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let cores = status.lines().find(|line| line.starts_with("Cpus_allowed_list:"));
    [mpi::environment::processor_name().unwrap_or_default(), cores.unwrap_or_default().to_owned()]
}

impl Mpi {
    /// Starts MPI, which a process can do only once. Also gives its rank, the number of ranks, and the
    /// memory that the library takes beside the messages.
    pub fn start() -> Result<(Self, usize, usize, u64), &'static str> {
        let resident = || crate::system::resident().unwrap_or(0);
        let before = resident();
        let (universe, threading) = mpi::initialize_with_threading(Threading::Serialized)
            .ok_or("MPI has been started before in this process")?;
        if threading < Threading::Serialized {
            return Err("this MPI library lacks MPI_THREAD_SERIALIZED");
        }
        let world = universe.world();
        let (rank, size) = (world.rank() as usize, world.size() as usize);
        // All ranks must divide their memory alike. A round figure keeps runs repeatable.
        let (own, mut growth) = (resident().saturating_sub(before), 0);
        world.all_reduce_into(&own, &mut growth, SystemOperation::max());
        let library_bytes =
            if growth <= USUAL_GROWTH { LIBRARY_BYTES } else { (2 * growth).next_power_of_two() };
        let mpi = Self { transfers: Mutex::default(), _universe: universe };
        Ok((mpi, rank, size, library_bytes + PEER_BYTES * size as u64))
    }

    fn lock(&self) -> MutexGuard<'_, Transfers> {
        self.transfers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins a request, and calls `idle` until it is complete.
    fn complete<'a, D: ?Sized + 'a, S: Scope<'a>>(
        &self,
        begin: impl FnOnce() -> Request<'a, D, S>,
        idle: &mut dyn FnMut(),
    ) {
        let mut lock = self.lock();
        let mut request = begin();
        while let Err(pending) = request.test() {
            request = pending;
            drop(lock);
            idle();
            lock = self.lock();
        }
    }
}

/// Ending MPI waits for all ranks, and after a panic the others wait for this one.
impl Drop for Mpi {
    fn drop(&mut self) {
        if std::thread::panicking() {
            SimpleCommunicator::world().abort(101);
        }
    }
}

impl Transport for Mpi {
    fn send(&self, to: usize, tag: Tag, message: Vec<u8>) {
        let (mut transfers, world) = (self.lock(), SimpleCommunicator::world());
        // A synchronous send is complete only when it is being received.
        transfers.leaving.push(Transfer::begin(to, tag, message, |bytes| {
            let peer = world.process_at_rank(to as i32);
            peer.immediate_synchronous_send_with_tag(StaticScope, &*bytes, tag.into())
        }));
    }

    fn in_flight(&self, to: Option<usize>) -> usize {
        let leaving = &mut self.lock().leaving;
        let is_asked = |transfer: &Transfer| to.is_none_or(|to| to == transfer.peer);
        for sent in leaving.extract_if(.., |it| is_asked(it) && it.is_complete()) {
            sent.finish();
        }
        leaving.iter().filter(|it| is_asked(it)).map(|transfer| transfer.bytes.len()).sum()
    }

    fn receive(&self, tag: Tag) -> Option<Vec<u8>> {
        let (arriving, world) = (&mut self.lock().arriving, SimpleCommunicator::world());
        if arriving.iter().filter(|transfer| transfer.tag == tag).count() < MOST_ARRIVING
            && let Some((message, status)) =
                world.any_process().immediate_matched_probe_with_tag(tag.into())
        {
            let room = vec![0; status.count(u8::equivalent_datatype()) as usize];
            arriving.push(Transfer::begin(status.source_rank() as usize, tag, room, |bytes| {
                message.immediate_matched_receive_into(StaticScope, bytes)
            }));
        }
        let at = arriving.iter_mut().position(|it| it.tag == tag && it.is_complete())?;
        Some(arriving.remove(at).finish())
    }

    fn is_receiving(&self, tag: Tag) -> bool {
        self.lock().arriving.iter().any(|transfer| transfer.tag == tag)
    }

    fn all_gather(&self, own: &[u8], lengths: &[usize], idle: &mut dyn FnMut()) -> Vec<u8> {
        let count = |bytes: usize| Count::try_from(bytes).expect("a gathering is under 2 GiB");
        let (mut starts, mut total) = (Vec::with_capacity(lengths.len()), 0);
        for length in lengths {
            starts.push(count(total));
            total += length;
        }
        let (mut all, world) = (vec![0; total], SimpleCommunicator::world());
        if lengths.iter().all(|&length| length == own.len()) {
            // Libraries have quicker ways for pieces of one size.
            mpi::request::scope(|scope| {
                self.complete(|| world.immediate_all_gather_into(scope, own, &mut all[..]), idle);
            });
        } else {
            let counts: Vec<_> = lengths.iter().copied().map(count).collect();
            let pieces = &mut PartitionMut::new(&mut all[..], counts, starts);
            mpi::request::scope(|scope| {
                self.complete(
                    || world.immediate_all_gather_varcount_into(scope, own, pieces),
                    idle,
                );
            });
        }
        all
    }
}
