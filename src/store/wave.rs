//! Reading piles of any size, a few key ranges at a time, on all threads.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::job::Task;
use super::{Crew, Job, Key, Result, Scratch, Store};

/// A wave with fewer keys than this is not worth waking another thread for.
const PARALLEL_FROM: u64 = 256;

/// What came of one key range of one job. It begins where the job's last part ended.
pub struct Part<const N: usize, R> {
    pub job: usize,
    pub to: Key<N>,
    pub out: R,
}

impl<const N: usize> Store<N> {
    /// Loads the next key ranges of the first jobs into sieves, and runs `work` on each. The parts
    /// come back in order. Each may keep as many keys as `work` leaves in its sieve: together that
    /// is at most two chunks for each thread, whatever the size of a pile.
    pub fn wave<R: Send>(
        &self,
        crew: &Crew<N>,
        jobs: &mut [Job<N>],
        work: impl Fn(usize, &mut Scratch<N>) -> Result<R> + Sync,
    ) -> Result<Vec<Part<N, R>>> {
        let tasks = self.plan(crew, jobs)?;
        let parts: Vec<_> = tasks.iter().map(|_| Mutex::new(None)).collect();
        let small = tasks.iter().map(|task| task.most).sum::<u64>() < PARALLEL_FROM;
        let (kept, room) = (AtomicUsize::new(0), crew.size() * self.budget.chunk);
        crew.run(if small { 1 } else { tasks.len() }, &|_, scratch, claim| {
            while let Some(at) =
                (kept.load(Relaxed) < room).then(claim).filter(|&at| at < tasks.len())
            {
                let task = &tasks[at];
                self.fill(&jobs[task.job], task, scratch)?;
                let (to, distinct) = (scratch.sieve.span.to, scratch.sieve.keys.len());
                // The ranges after one that was cut short would be thrown away.
                kept.fetch_add(if to == task.span.to { 0 } else { room }, Relaxed);
                let out = work(task.job, scratch)?;
                kept.fetch_add(scratch.sieve.keys.len(), Relaxed);
                *parts[at].lock().expect("no thread panics") =
                    Some((Part { job: task.job, to, out }, distinct));
            }
            Ok(())
        })?;
        let (mut following, mut broken) = (Vec::with_capacity(parts.len()), None);
        let parts =
            parts.into_iter().map_while(|part| part.into_inner().expect("no thread panics"));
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

    fn fill(&self, job: &Job<N>, task: &Task<N>, scratch: &mut Scratch<N>) -> Result<()> {
        let Scratch { sieve, reader, .. } = scratch;
        sieve.reset(task.span, task.most);
        for &(id, mark) in &job.piles {
            for keys in self.loose_of(job, id).into_iter().flat_map(|loose| self.pages.read(loose))
            {
                sieve.add(keys, mark);
            }
            for run in self.runs_of(job, id) {
                reader.scan(self.media(), run, sieve.span, &mut |keys| {
                    sieve.add(keys, mark);
                    keys.last().is_none_or(|last| *last < sieve.span.to)
                })?;
            }
        }
        Ok(())
    }
}
