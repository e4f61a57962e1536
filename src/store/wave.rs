//! Reading piles of any size, a few key ranges at a time, on all threads.

use std::sync::Mutex;

use super::run::{Reader, Run};
use super::{Crew, Key, PileId, Result, Scratch, Span, Store};

/// A wave with fewer keys than this is not worth waking another thread for.
const PARALLEL_FROM: u64 = 256;

/// Piles whose keys are to be read together, from `from` on.
pub struct Job<const N: usize> {
    /// Each with the mark that its keys get in the sieve, unless an earlier pile has them too.
    pub piles: Vec<(PileId, u32)>,
    /// If there are any, only these chains are read.
    pub(super) chains: Vec<u32>,
    pub from: Key<N>,
}

impl<const N: usize> Job<N> {
    pub fn new(piles: Vec<(PileId, u32)>, from: Key<N>) -> Self {
        Self { piles, chains: Vec::new(), from }
    }

    pub fn is_done(&self) -> bool {
        self.from == Span::ALL.to
    }
}

/// What came of one key range of one job. It begins where the job's last part ended.
pub struct Part<const N: usize, R> {
    pub job: usize,
    pub to: Key<N>,
    pub out: R,
}

struct Task<const N: usize> {
    job: usize,
    span: Span<N>,
    /// At least the keys in it.
    most: u64,
}

impl<const N: usize> Store<N> {
    fn runs_of<'a>(&'a self, job: &'a Job<N>, id: PileId) -> impl Iterator<Item = &'a Run<N>> {
        let runs = self.piles.get(&id).into_iter().flat_map(|pile| &pile.runs);
        runs.filter(|run| {
            run.last >= job.from && (job.chains.is_empty() || job.chains.contains(&run.chain))
        })
    }

    fn loose_of(&self, job: &Job<N>, id: PileId) -> Option<super::Loose> {
        self.piles.get(&id).filter(|_| job.chains.is_empty()).map(|pile| pile.loose)
    }

    /// At least the keys that a job has left.
    pub fn size(&self, job: &Job<N>) -> u64 {
        let size = |id| {
            self.loose_of(job, id).map_or(0, |loose| loose.len.into())
                + self.runs_of(job, id).map(|run| u64::from(run.keys)).sum::<u64>()
        };
        job.piles.iter().map(|pile| size(pile.0)).sum()
    }

    /// Whether a job will be read in several parts. Its loose keys, and those of any pile that is
    /// streamed past it, should then be flushed first, or each part has to look at them all.
    pub fn is_large(&self, job: &Job<N>) -> bool {
        self.size(job) > self.budget.chunk as u64
    }

    /// Loads the next key ranges of the first jobs into sieves, and runs `work` on each. The parts
    /// come back in order. Holds two chunks of keys for each thread, whatever the size of a pile.
    pub fn wave<R: Send>(
        &self,
        crew: &Crew<N>,
        jobs: &[Job<N>],
        work: impl Fn(usize, &mut Scratch<N>) -> Result<R> + Sync,
    ) -> Result<Vec<Part<N, R>>> {
        let tasks = self.plan(crew, jobs)?;
        let parts: Vec<_> = tasks.iter().map(|_| Mutex::new(None)).collect();
        let wanted = if tasks.iter().map(|task| task.most).sum::<u64>() < PARALLEL_FROM {
            1
        } else {
            tasks.len()
        };
        crew.run(wanted, &|_, scratch, claim| {
            for (task, part) in
                std::iter::repeat_with(claim).map_while(|at| tasks.get(at).zip(parts.get(at)))
            {
                self.fill(&jobs[task.job], task, scratch)?;
                let (to, out) = (scratch.sieve.span.to, work(task.job, scratch)?);
                *part.lock().expect("no thread panics") = Some(Part { job: task.job, to, out });
            }
            Ok(())
        })?;
        // If a range had to be cut short, the job's later ranges do not follow on. They come again.
        let mut broken = None;
        let parts =
            parts.into_iter().filter_map(|part| part.into_inner().expect("no thread panics"));
        let following = parts.zip(&tasks).filter(|(part, task)| {
            let follows = broken != Some(task.job);
            if part.to != task.span.to {
                broken = Some(task.job);
            }
            follows
        });
        Ok(following.map(|(part, _)| part).collect())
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

    fn plan(&self, crew: &Crew<N>, jobs: &[Job<N>]) -> Result<Vec<Task<N>>> {
        let chunk = self.budget.chunk as u64;
        let mut room = 2 * crew.size() as u64 * chunk;
        let mut tasks = Vec::new();
        for (at, job) in jobs.iter().enumerate().filter(|job| !job.1.is_done()) {
            let size = self.size(job);
            // Even a tiny task may return a run with its overheads.
            let needs = size.max(64).min(chunk);
            if needs > room {
                break;
            }
            let ends = if size > chunk {
                self.cuts(job, (room / chunk) as usize, &mut crew.scratch(0).reader)?
            } else {
                vec![Span::ALL.to]
            };
            let mut from = job.from;
            for to in ends {
                tasks.push(Task {
                    job: at,
                    span: Span { from: std::mem::replace(&mut from, to), to },
                    most: size.min(chunk),
                });
                room -= needs;
            }
        }
        Ok(tasks)
    }

    /// The ends of at most `count` key ranges, each likely to hold most of a chunk.
    fn cuts(&self, job: &Job<N>, count: usize, reader: &mut Reader<N>) -> Result<Vec<Key<N>>> {
        let step = self.budget.chunk as u64 / 4 * 3;
        let wanted = step * count as u64;
        // Each block's first key and size, as far as the ranges can reach.
        let mut blocks: Vec<(Key<N>, u64)> = Vec::new();
        let mut horizon = Span::ALL.to;
        for run in job.piles.iter().flat_map(|pile| self.runs_of(job, pile.0)) {
            if run.first >= horizon {
                continue;
            }
            let firsts = reader.index(self.media(), run)?.iter().map(|entry| entry.first);
            blocks.extend(
                firsts
                    .filter(|first| job.from < *first && *first < horizon)
                    .map(|first| (first, u64::from(run.keys / run.blocks) + 1)),
            );
            if blocks.len() > 2048 {
                blocks.sort_unstable();
                let mut sum = 0;
                let needed = blocks.iter().position(|block| {
                    sum += block.1;
                    sum > wanted + block.1
                });
                blocks.truncate(needed.unwrap_or(usize::MAX).min(1024) + 1);
                horizon = blocks[blocks.len() - 1].0;
            }
        }
        blocks.sort_unstable();
        let (mut cuts, mut sum) = (Vec::new(), 0);
        for (first, keys) in blocks {
            if sum >= step && cuts.last() != Some(&first) {
                cuts.push(first);
                sum = 0;
            }
            sum += keys;
        }
        if cuts.last() != Some(&horizon) {
            cuts.push(horizon);
        }
        cuts.truncate(count);
        Ok(cuts)
    }
}
