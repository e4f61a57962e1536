//! The open and closed lists of both directions, with delayed duplicate detection.
//!
//! This is the only part of the engine that touches the store. Work on buckets of any size comes in
//! batches, which are short enough to stop or to take a checkpoint between.
//!
//! With several ranks it holds the states that this one owns, and its [`Exchange`] takes the others
//! where they belong. A method speaks of this rank's buckets, unless it says otherwise.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::bucket::{Bucket, List};
use super::bucket_writer::{BucketWriter, KeyWriter, sized};
use super::exchange::Exchange;
use super::ledger::Problem;
use super::parted::{Parted, Sizes};
use crate::board::SearchDirection::{self, Forward};
use crate::board::{Cost, Keys};
use crate::control::Control;
use crate::control::Flow;
use crate::ranks::Wire;
use crate::record::turns::Meeting;
use crate::store::{
    BucketId, Directory, Job, Key, Merges, Name, Parts, Result, Source, Span, Store, StoreError,
};

/// A batch goes on at least this long before it is cut short for a checkpoint.
const SHORTEST_BATCH: Duration = Duration::from_millis(20);
/// The threads together look for packets about once in this many slices.
const SLICES_FOR_A_LOOK: usize = 8;

pub struct Frontier<'a, const N: usize> {
    store: Store<N>,
    /// The low bits of a key that are compressed apart.
    tail_bits: u32,
    /// `None` if this rank is alone.
    exchange: Option<Exchange<'a, N>>,
    /// `None` if the store lies in the work directory itself.
    parted: Option<Parted<'a>>,
    control: &'a Control<'a>,
}

/// What a thread does with some of a bucket's keys, which lie end to end, given its own number and where to write more.
pub type Visit<'a> = dyn Fn(usize, Bucket, &[u64], &mut dyn BucketWriter) -> Result<()> + Sync + 'a;

/// Buckets that are being used up.
pub struct Drain<'a, const N: usize> {
    buckets: &'a [Bucket],
    /// If there are any, each bucket's keys are dropped unless the one at its place here has them.
    within: &'a [Bucket],
    jobs: Vec<Job<N>>,
    /// How many keys a thread takes at a time.
    slice: usize,
}

impl<const N: usize> Drain<'_, N> {
    pub fn is_done(&self) -> bool {
        self.jobs.iter().all(Job::is_done)
    }
}

/// Closed buckets of one direction and class, and the open ones of the other direction that may hold
/// the same states. Each list ascends by cost.
#[derive(Default)]
pub struct Pairing {
    pub closed: Vec<Bucket>,
    pub open: Vec<Bucket>,
}

/// Pairings that are being searched for a common state.
pub struct Intersection<const N: usize> {
    pairings: Vec<Pairing>,
    jobs: Vec<Job<N>>,
}

impl<const N: usize> Intersection<N> {
    /// The first class that is not yet done.
    pub fn next_class(&self) -> Option<u32> {
        let first = self.jobs.iter().position(|job| !job.is_done())?;
        Some(self.pairings[first].closed[0].class)
    }
}

/// The buckets that one is checked against. A push cannot be undone, so a duplicate may lie in any
/// earlier closed bucket of the class.
fn earlier_closed<const N: usize>(
    store: &Store<N>,
    bucket: Bucket,
) -> impl Iterator<Item = BucketId> {
    (bucket.list == List::Open).then(|| store.ids(bucket.earlier_closed())).into_iter().flatten()
}

fn merge<const N: usize>(store: &mut Store<N>, control: &Control) -> Result<()> {
    if let Some(mut merges) = store.begin_merges() {
        while !merges.is_done() && control.check().is_ok() {
            store.merge_batch(&mut merges)?;
        }
    }
    Ok(())
}

impl<'a, const N: usize> Frontier<'a, N> {
    /// The store lies in `dir`, which is this rank's part if there is `parted`. `first_head` is the
    /// manifest's head if a spill comes before the first checkpoint.
    pub fn new(
        problem: Problem<'a>,
        keys: &'a Keys<'a>,
        dir: Option<Directory>,
        parted: Option<Parted<'a>>,
        first_head: Vec<u8>,
    ) -> Self {
        let (Problem { terrain, setup, control, .. }, ranks) = (problem, problem.ranks());
        let tail_bits = keys.shape().slot_bits.min(8);
        let exchange = (!ranks.is_alone()).then(|| {
            Exchange::new(ranks, terrain, keys, setup.budget.workers, setup.exchange_memory)
        });
        let store = Store::new(setup.budget, dir, first_head, tail_bits);
        Self { store, tail_bits, exchange, parted, control }
    }

    /// Takes up the buckets that a manifest lists.
    pub fn load(&mut self, table: Vec<u8>) -> Result<()> {
        if table.is_empty() { Ok(()) } else { self.store.load(&table) }
    }

    /// The work directory, whose size counts the parts of all ranks.
    pub fn dir(&self) -> Option<&Directory> {
        self.parted.as_ref().map(Parted::root).or(self.store.dir())
    }

    pub fn dir_mut(&mut self) -> Option<&mut Directory> {
        self.parted.as_mut().map(Parted::root_mut).or(self.store.dir_mut())
    }

    /// Whether the work directory holds the search yet.
    pub fn is_on_disk(&self) -> bool {
        self.store.dir().is_some_and(Directory::is_locked)
    }

    /// The store's directory.
    pub fn into_dir(self) -> Option<Directory> {
        self.store.into_dir()
    }

    pub fn sizes(&self) -> Sizes {
        let both = self.parted.as_ref().zip(self.store.dir());
        both.map_or_else(Sizes::default, |(parted, part)| parted.sizes(part))
    }

    /// Takes the sizes of all ranks.
    pub fn note_sizes(&mut self, all: impl Iterator<Item = Sizes>) {
        if let Some((parted, part)) = self.parted.as_mut().zip(self.store.dir_mut()) {
            parted.note_sizes(part, &Vec::from_iter(all));
        }
    }

    /// The threads that call a [`Visit`] have numbers below this.
    pub fn workers(&self) -> usize {
        self.store.workers()
    }

    /// How many states it holds, duplicates included.
    pub fn states(&self) -> u64 {
        self.store.keys()
    }

    pub fn bucket_count(&self) -> usize {
        self.store.bucket_count()
    }

    pub fn buckets(&self, direction: SearchDirection, list: List) -> impl Iterator<Item = Bucket> {
        self.store.ids(Bucket::all(direction, list)).map(Bucket::of)
    }

    /// The open buckets of one cost, by priority.
    pub fn open_at(&self, direction: SearchDirection, cost: Cost) -> impl Iterator<Item = Bucket> {
        let mut ids =
            self.store.ids(Bucket { direction, list: List::Open, cost, class: 0 }.of_any_class());
        let next = move || if direction == Forward { ids.next() } else { ids.next_back() };
        std::iter::from_fn(next).map(Bucket::of)
    }

    /// The least greater cost that has an open bucket.
    pub fn open_cost_after(&self, direction: SearchDirection, cost: Cost) -> Option<Cost> {
        let first = Bucket { direction, list: List::Open, cost: cost + Cost::new(1), class: 0 };
        let mut ids = self.store.ids(first.id()..=*Bucket::all(direction, List::Open).end());
        ids.next().map(|id| Bucket::of(id).cost)
    }

    pub fn is_empty(&self, bucket: Bucket) -> bool {
        self.store.ids(bucket.id()..=bucket.id()).next().is_none()
    }

    /// The place of the first of these states that its bucket holds, on any rank. All ranks ask.
    pub fn first_held(&self, states: &[(Bucket, Vec<u64>)]) -> Result<Option<usize>> {
        let mut first = None;
        for (at, (bucket, key)) in states.iter().enumerate() {
            let is_own = self.exchange.as_ref().map_or(Ok(true), |exchange| exchange.owns(key))?;
            if is_own && self.store.contains(bucket.id(), sized(key))? {
                first = Some(at);
                break;
            }
        }
        self.control.ranks().min(first)
    }

    /// Hands a bucket's distinct keys to `visit`, ascending and a few at a time, and leaves them there.
    pub fn read(&mut self, bucket: Bucket, visit: &mut dyn FnMut(&[Key<N>]) -> Flow) -> Flow {
        let mut jobs = [Job::new(vec![(bucket.id(), 0)], Span::ALL.from)];
        self.store.prepare(&mut jobs[0], |_| Vec::new())?;
        while !jobs[0].is_done() {
            for part in self.store.read_batch(&mut jobs, |_, keys| Ok(keys.survivors().to_vec()))? {
                visit(&part.out)?;
                jobs[0].advance(part.to);
            }
        }
        Ok(())
    }

    /// Writes states from this thread alone. All ranks write the same ones, and each keeps its own.
    pub fn write(&mut self, write: impl FnOnce(&mut dyn BucketWriter) -> Result<()>) -> Result<()> {
        let sender = self.exchange.as_ref().map(|exchange| exchange.sender(0, false));
        self.store.write(|store| KeyWriter::lend(store, sender, |writer| write(writer)))
    }

    /// Waits until all that any rank has written is in its owner's store, and gathers a value from each.
    #[track_caller]
    pub fn end_exchange<T: Wire>(&mut self, value: T) -> Result<Vec<T>> {
        let (store, control) = (&mut self.store, self.control);
        let Some(exchange) = &self.exchange else { return Ok(vec![value]) };
        exchange.flush(store)?;
        control.ranks().end_exchange(value, &mut || {
            Ok(exchange.receive_into(store)? && merge(store, control).map(|()| true)?)
        })
    }

    pub fn discard(&mut self, bucket: Bucket) {
        self.store.advance(bucket.id(), Span::ALL.to);
    }

    /// Discards every bucket of one direction.
    pub fn clear(&mut self, direction: SearchDirection) {
        let buckets = List::ALL.into_iter().flat_map(|list| self.buckets(direction, list));
        buckets.collect::<Vec<_>>().into_iter().for_each(|bucket| self.discard(bucket));
    }

    /// Moves every bucket to a stale list.
    pub fn mark_stale(&mut self) {
        for (direction, list, stale) in List::with_stale() {
            for old in self.buckets(direction, list).collect::<Vec<_>>() {
                let bucket = Bucket { list: stale, ..old };
                let last = self.store.ids(bucket.of_any_class()).next_back();
                let class = last.map_or(0, |last| Bucket::of(last).class + 1);
                self.store.rename(old.id(), Bucket { class, ..bucket }.id());
            }
        }
    }

    /// Gets ready to use up these buckets, of which a thread takes `slice` keys at a time.
    pub fn begin_drain<'b>(
        &mut self,
        buckets: &'b [Bucket],
        within: &'b [Bucket],
        slice: usize,
    ) -> Result<Drain<'b, N>> {
        let job =
            |bucket: &Bucket| Job::new(vec![(bucket.id(), 0)], self.store.cursor(bucket.id()));
        let mut jobs: Vec<_> = buckets.iter().map(job).collect();
        for (at, job) in jobs.iter_mut().enumerate() {
            let within = within.get(at).map(|bucket| bucket.id());
            self.store
                .prepare(job, |store| earlier_closed(store, buckets[at]).chain(within).collect())?;
        }
        Ok(Drain { buckets, within, jobs, slice })
    }

    /// Hands the next batch of distinct keys to `visit`, ascending. An open key is skipped if it is
    /// closed already, and is closed afterwards. Each key is then either untouched, or used up with all
    /// that `visit` wrote for it in the store. The batch ends early once the run's time is `pause_at`.
    pub fn drain_batch(&mut self, drain: &mut Drain<N>, visit: &Visit, pause_at: Duration) -> Flow {
        let (store, control, buckets, slice) =
            (&self.store, self.control, drain.buckets, drain.slice);
        let (within, go_on) = (drain.within, || control.check().is_ok());
        let parts = store.read_batch(&mut drain.jobs, |job, range| {
            within.get(job).map_or(Ok(()), |bucket| range.keep_common(bucket.id(), &go_on))?;
            earlier_closed(store, buckets[job]).try_for_each(|id| range.strike_out(id, &go_on))?;
            Ok(range.survivors().to_vec())
        })?;
        // A stop may have cut the duplicate detection short.
        control.check()?;
        let slices: Vec<_> = parts
            .iter()
            .flat_map(|part| part.out.chunks(slice).map(|keys| (buckets[part.job], keys)))
            .collect();
        let mut done = self.visit_slices(&slices, visit, pause_at)?;
        let mut closed = Vec::new();
        for part in &parts {
            let (bucket, count) = (buckets[part.job], part.out.len().min(done * slice));
            done -= count.div_ceil(slice);
            if bucket.list == List::Open {
                closed.push((Bucket { list: List::Closed, ..bucket }.id(), &part.out[..count]));
            }
            let next = part.out.get(count).copied().unwrap_or(part.to);
            drain.jobs[part.job].advance(next);
            self.store.advance(bucket.id(), next);
            if count < part.out.len() {
                break;
            }
        }
        Ok(self.store.write_sorted(&closed)?)
    }

    /// Works through the slices in order, and returns how many were done before it had to pause.
    fn visit_slices(
        &mut self,
        slices: &[(Bucket, &[Key<N>])],
        visit: &Visit,
        pause_at: Duration,
    ) -> Result<usize> {
        let control = self.control;
        let pause_at = pause_at.max(control.elapsed() + SHORTEST_BATCH);
        let done = AtomicUsize::new(0);
        let keys: usize = slices.iter().map(|slice| slice.1.len()).sum();
        let (exchange, looks) = (self.exchange.as_ref(), SLICES_FOR_A_LOOK * self.store.workers());
        self.store.write_parallel(slices.len().min(keys / 24), &|worker, store, claim| {
            let sender = exchange.map(|exchange| exchange.sender(worker, true));
            KeyWriter::lend(store, sender, |writer| {
                let mut count = 0;
                while let Some(&(bucket, keys)) = slices.get(claim()) {
                    visit(worker, bucket, keys.as_flattened(), writer)?;
                    count += 1;
                    if exchange.is_some() && count % looks == 0 {
                        writer.receive()?;
                    }
                    let is_late = control.check().is_err() || control.elapsed() > pause_at;
                    if is_late || writer.wants_merges() {
                        break;
                    }
                }
                done.fetch_add(count, Relaxed);
                Ok(())
            })
        })?;
        Ok(done.into_inner())
    }

    pub fn begin_intersection(&mut self, pairings: Vec<Pairing>) -> Result<Intersection<N>> {
        let mut jobs = Vec::new();
        for Pairing { closed, open } in &pairings {
            let marked = closed.iter().map(|bucket| (bucket.id(), bucket.cost.get())).collect();
            let mut job = Job::new(marked, Span::ALL.from);
            self.store.prepare(&mut job, |_| open.iter().map(|bucket| bucket.id()).collect())?;
            jobs.push(job);
        }
        Ok(Intersection { pairings, jobs })
    }

    /// The cheapest common state in the next batch.
    pub fn intersect_batch(&self, intersection: &mut Intersection<N>) -> Flow<Option<Meeting>> {
        let (store, Intersection { pairings, jobs }) = (&self.store, intersection);
        let go_on = || self.control.check().is_ok();
        let parts = store.read_batch(jobs, |job, range| {
            let mut best = None;
            for open in &pairings[job].open {
                range.for_each_common(open.id(), &go_on, &mut |key, closed| {
                    let closed = Cost::new(closed);
                    let from_start = if open.direction == Forward { open.cost } else { closed };
                    best = best.into_iter().chain([(closed + open.cost, from_start, *key)]).min();
                })?;
            }
            Ok(best)
        })?;
        self.control.check()?;
        parts.iter().for_each(|part| jobs[part.job].advance(part.to));
        let best = parts.into_iter().filter_map(|part| part.out).min();
        Ok(best.map(|(cost, from_start, key)| Meeting { cost, from_start, key: key.to_vec() }))
    }

    /// The merges of runs that are due.
    pub fn begin_merges(&mut self) -> Option<Merges<N>> {
        self.store.begin_merges()
    }

    /// Returns whether any merge is left.
    pub fn merge_batch(&mut self, merges: &mut Merges<N>) -> Result<bool> {
        self.store.merge_batch(merges)?;
        Ok(!merges.is_done())
    }

    /// Does the merges that are due without a pause, unless it is halted.
    pub fn merge(&mut self) -> Result<()> {
        merge(&mut self.store, self.control)
    }

    pub fn has_former_parts(&self) -> bool {
        self.parted.as_ref().is_some_and(Parted::has_former)
    }

    pub fn open_former_part(&self) -> Result<Option<Source<N>>> {
        self.parted.as_ref().map_or(Ok(None), |parted| parted.open_former(self.tail_bits))
    }

    /// Writes the next runs of a former part, and closes it after the last. Returns whether any is left.
    pub fn move_batch(&mut self, part: &mut Option<Source<N>>, pause_at: Duration) -> Flow<bool> {
        let (Some(source), Some(parted)) = (part.as_mut(), &mut self.parted) else {
            return Ok(false);
        };
        let (control, mut is_left) = (self.control, true);
        let pause_at = pause_at.min(control.elapsed() + 5 * SHORTEST_BATCH);
        let sender = self.exchange.as_ref().map(|exchange| exchange.sender(0, true));
        let move_runs = |writer: &mut KeyWriter<N>| loop {
            is_left = source.read_run(&mut |id, keys| {
                keys.iter().try_for_each(|key| writer.write(Bucket::of(id), key, None))?;
                writer.receive().map(|()| control.check().is_ok())
            })?;
            let is_late = control.check().is_err() || control.elapsed() > pause_at;
            if !is_left || is_late || writer.wants_merges() {
                return Ok(());
            }
        };
        self.store.write(|store| KeyWriter::lend(store, sender, move_runs))?;
        parted.note_moved(source.runs_read());
        part.take_if(|_| !is_left);
        Ok(is_left)
    }

    pub fn drop_former_parts(&mut self) {
        self.parted.iter_mut().for_each(Parted::drop_former);
    }

    /// At least the bytes that a checkpoint would add, and the room that there is for them.
    pub fn unsaved_and_room(&self) -> (u64, u64) {
        self.store.unsaved_and_room()
    }

    /// Whether a checkpoint is worth its cost just to free or to sync the disk.
    pub fn is_untidy(&self) -> bool {
        self.store.is_untidy()
    }

    pub fn delete_unused_files(&mut self) -> Result<()> {
        self.store.delete_unused_packs()
    }

    /// Saves every state of all ranks. `head` then makes the manifest's head, from the count of states.
    pub fn checkpoint(
        &mut self,
        head: impl FnOnce(u64, Option<&Directory>, &Parts) -> Vec<u8>,
    ) -> Result<()> {
        match &mut self.parted {
            Some(parted) => parted.checkpoint(&mut self.store, head),
            None => self.store.checkpoint(|it| head(it.keys(), it.dir(), &Parts::default())),
        }
    }

    /// The error for buckets that contradict one another, though each has the right checksum.
    pub fn inconsistent(&self) -> StoreError {
        let dir = self.dir().filter(|_| self.is_on_disk());
        let dir = dir.expect("a route can be traced through buckets that never left RAM");
        StoreError::damaged(&dir.file(Name::Manifest), "its layers do not fit together")
    }
}
