//! Reading buckets of any size, a few key ranges at a time, on all threads.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::contents::Contents;
use super::duplicates::DuplicateTable;
use super::error::Result;
use super::job::{Job, Task, plan};
use super::key::{BucketId, Key, Span};
use super::pool::{Scratch, WorkerPool};
use super::run::Run;
use crate::cpu;

/// A batch with fewer keys than this is not worth waking another thread for.
const PARALLEL_FROM: u64 = 256;

/// What came of one key range of one job. It begins where the job's last part ended.
pub struct Part<const N: usize, R> {
    pub job: usize,
    pub to: Key<N>,
    pub out: R,
}

/// The distinct keys of one range of a job, in one thread's duplicate table.
///
/// A few keys may be checked against very many, so a check gives up between runs once `go_on` says no.
pub struct KeyRange<'a, const N: usize> {
    contents: &'a Contents<N>,
    scratch: &'a mut Scratch<N>,
}

impl<'a, const N: usize> KeyRange<'a, N> {
    /// The range of just one key.
    pub(super) fn of_key(
        key: Key<N>,
        contents: &'a Contents<N>,
        scratch: &'a mut Scratch<N>,
    ) -> Self {
        scratch.table.reset(Span::only(key), 1);
        scratch.table.add(&[key], 0);
        Self { contents, scratch }
    }

    /// It ends before the task does if more keys arrive than fit.
    fn of_task(
        job: &Job<N>,
        task: &Task<N>,
        contents: &'a Contents<N>,
        scratch: &'a mut Scratch<N>,
    ) -> Result<Self> {
        let (Scratch { table, reader, .. }, buckets) = (&mut *scratch, &contents.buckets);
        table.reset(task.span, task.most);
        for &(id, mark) in job.sources() {
            if job.reads_buffers() {
                buckets.read(id).0.for_each(|keys| table.add(keys, mark));
            }
            for run in job.runs(buckets, id) {
                reader.scan(&contents.media, run, table.span(), &mut |keys| {
                    table.add(keys, mark);
                    keys.last().is_none_or(|last| *last < table.span().to)
                })?;
            }
        }
        Ok(Self { contents, scratch })
    }

    /// Strikes out the keys that another bucket holds.
    pub fn strike_out(&mut self, id: BucketId, go_on: &dyn Fn() -> bool) -> Result<()> {
        self.stream(id, go_on, &mut |_, mark| *mark = DuplicateTable::<N>::STRUCK)
    }

    /// Strikes out the keys that another bucket does not hold. Call it before any other check.
    pub fn keep_common(&mut self, id: BucketId, go_on: &dyn Fn() -> bool) -> Result<()> {
        self.strike_out(id, go_on)?;
        self.scratch.table.invert();
        Ok(())
    }

    /// Calls `found` with each key that another bucket holds too, and that key's mark.
    pub fn for_each_common(
        &mut self,
        id: BucketId,
        go_on: &dyn Fn() -> bool,
        found: &mut dyn FnMut(&Key<N>, u32),
    ) -> Result<()> {
        self.stream(id, go_on, &mut |key, mark| found(key, *mark))
    }

    /// The keys that are not struck out, ascending. Nothing can be checked after this.
    pub fn survivors(&mut self) -> &[Key<N>] {
        self.scratch.table.survivors()
    }

    /// The run of all its keys, if it has any, and that run's bytes.
    pub(super) fn encode(&mut self) -> Option<(Run<N>, Vec<u8>)> {
        (self.scratch.table.len() > 0)
            .then(|| (self.scratch.encode(), self.scratch.encoded.clone()))
    }

    fn stream(
        &mut self,
        id: BucketId,
        go_on: &dyn Fn() -> bool,
        found: &mut impl FnMut(&Key<N>, &mut u32),
    ) -> Result<()> {
        let Scratch { table, reader, .. } = self.scratch;
        if table.len() == 0 {
            return Ok(());
        }
        let (buffer, runs) = self.contents.buckets.read(id);
        buffer.for_each(|keys| table.look_up(keys, found));
        for run in runs.iter().take_while(|_| go_on()) {
            // With far more blocks than keys, it pays to decode only those that could hold one.
            let sparse = 2 * (table.len() as u64) < run.blocks() && table.span() == Span::ALL;
            for at in 0..if sparse { table.len() } else { 1 } {
                let span = if sparse { Span::only(table.key(at)) } else { table.span() };
                reader.scan(&self.contents.media, run, span, &mut |keys| {
                    cpu::tuned(
                        #[inline(always)]
                        || table.look_up(keys, found),
                    );
                    true
                })?;
            }
        }
        Ok(())
    }
}

/// Runs `work` on the next key ranges of the first jobs. The parts come back in order. Each may keep as
/// many keys as `work` leaves in its range: together that is at most two chunks for each thread,
/// whatever the size of a bucket.
pub fn read_batch<const N: usize, R: Send>(
    contents: &Contents<N>,
    pool: &WorkerPool<N>,
    jobs: &mut [Job<N>],
    work: impl Fn(usize, &mut KeyRange<N>) -> Result<R> + Sync,
) -> Result<Vec<Part<N, R>>> {
    let tasks = plan(jobs, contents, pool)?;
    let parts: Vec<_> = tasks.iter().map(|_| Mutex::new(None)).collect();
    let small = tasks.iter().map(|task| task.most).sum::<u64>() < PARALLEL_FROM;
    let (kept, room) = (AtomicUsize::new(0), pool.size() * contents.budget.chunk);
    pool.run(if small { 1 } else { tasks.len() }, &|_, scratch, claim| {
        while let Some(at) = (kept.load(Relaxed) < room).then(claim).filter(|&at| at < tasks.len())
        {
            let task = &tasks[at];
            let mut range = KeyRange::of_task(&jobs[task.job], task, contents, scratch)?;
            let (to, distinct) = (range.scratch.table.span().to, range.scratch.table.len());
            // The ranges after one that was cut short would be thrown away.
            kept.fetch_add(if to == task.span.to { 0 } else { room }, Relaxed);
            let out = work(task.job, &mut range)?;
            kept.fetch_add(scratch.table.len(), Relaxed);
            *parts[at].lock().expect("no thread panics") =
                Some((Part { job: task.job, to, out }, distinct));
        }
        Ok(())
    })?;
    let (mut following, mut broken) = (Vec::with_capacity(parts.len()), None);
    let parts = parts.into_iter().map_while(|part| part.into_inner().expect("no thread panics"));
    for ((part, distinct), task) in parts.zip(&tasks) {
        // If a range was cut short, the job's later ranges do not follow on. They come again.
        if broken != Some(task.job) {
            let whole = part.to == task.span.to;
            broken = (!whole).then_some(task.job);
            jobs[task.job].learn(task, whole.then_some(distinct));
            following.push(part);
        }
    }
    Ok(following)
}
