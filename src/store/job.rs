//! Jobs, and cutting them into key ranges that fit a sieve and keep every thread busy.

use super::block::block_keys;
use super::run::{Reader, Run};
use super::{Crew, Key, PileId, Result, Span, Store};

/// The most key ranges of one job in a wave, for each thread.
const RANGES: usize = 8;
/// The share of a sieve that a range is meant to fill.
const FILL: f64 = 0.6;
/// Fewer keys than this are looked for block by block, which is no work to share.
const SPARSE: u64 = 256;

/// Piles whose keys are to be read together, from `from` on.
pub struct Job<const N: usize> {
    /// Each with the mark that its keys get in the sieve, unless an earlier pile has them too.
    pub piles: Vec<(PileId, u32)>,
    /// If there are any, only these chains are read.
    pub(super) chains: Vec<u32>,
    pub from: Key<N>,
    /// How many stored keys its last ranges had for each distinct one.
    repeats: f64,
    guide: Option<Guide>,
}

/// A pile that stands for all those that are streamed past a job, when they are much of the work.
#[derive(Clone, Copy)]
struct Guide {
    pile: PileId,
    /// How many ranges each of its keys is worth.
    share: f64,
}

/// One key range of a job.
pub struct Task<const N: usize> {
    pub job: usize,
    pub span: Span<N>,
    /// At least the distinct keys in it.
    pub most: u64,
    /// About the keys in it, with their repeats. 0 if that is not known.
    stored: u64,
}

/// Where a block begins, its keys if they are the job's own, and its share of a range.
type Block<const N: usize> = (Key<N>, u64, f64);

impl<const N: usize> Job<N> {
    pub fn new(piles: Vec<(PileId, u32)>, from: Key<N>) -> Self {
        Self { piles, chains: Vec::new(), from, repeats: 1.0, guide: None }
    }

    pub fn is_done(&self) -> bool {
        self.from == Span::ALL.to
    }

    /// Sizes the next ranges by how many distinct keys this one had, or by its overflow.
    pub(super) fn learn(&mut self, task: &Task<N>, distinct: Option<usize>) {
        self.repeats = match distinct {
            None => (self.repeats / 2.0).max(1.0),
            Some(_) if task.stored == 0 => self.repeats,
            // It rises slowly, since an overflow wastes work.
            Some(distinct) => {
                (task.stored as f64 / distinct.max(1) as f64).clamp(1.0, self.repeats * 1.2)
            }
        };
    }
}

impl<const N: usize> Store<N> {
    pub(super) fn runs_of<'a>(
        &'a self,
        job: &'a Job<N>,
        id: PileId,
    ) -> impl Iterator<Item = &'a Run<N>> {
        let runs = self.piles.get(&id).into_iter().flat_map(|pile| &pile.runs);
        runs.filter(|run| {
            run.last >= job.from && (job.chains.is_empty() || job.chains.contains(&run.chain))
        })
    }

    pub(super) fn loose_of(&self, job: &Job<N>, id: PileId) -> Option<super::Loose> {
        self.piles.get(&id).filter(|_| job.chains.is_empty()).map(|pile| pile.loose)
    }

    /// At least the keys that a job has left.
    fn size(&self, job: &Job<N>) -> u64 {
        let size = |id| {
            self.loose_of(job, id).map_or(0, |loose| loose.len.into())
                + self.runs_of(job, id).map(|run| u64::from(run.keys)).sum::<u64>()
        };
        job.piles.iter().map(|pile| size(pile.0)).sum()
    }

    /// Gets a job ready for waves in which the piles that `streamed` lists are probed.
    pub fn prepare(
        &mut self,
        job: &mut Job<N>,
        streamed: impl FnOnce(&Self) -> Vec<PileId>,
        crew: &Crew<N>,
    ) -> Result<()> {
        let (size, chunk) = (self.size(job), self.budget.chunk as u64);
        let may_share = crew.size() > 1 && size >= SPARSE && self.run_keys > 8 * chunk;
        if size <= chunk && !may_share {
            return Ok(());
        }
        let streamed = streamed(self);
        if size > chunk {
            // Each range would have to look at all loose keys.
            self.flush(job.piles.iter().map(|pile| pile.0).chain(streamed.iter().copied()), crew)?;
        }
        let keys = |id| self.runs_of(job, id).map(|run| u64::from(run.keys)).sum::<u64>();
        let sizes: Vec<_> = streamed.iter().map(|&id| (keys(id), id)).collect();
        // Each cut has one block of each pile decoded twice.
        let cut = (sizes.len() * block_keys(N)) as u64 + size.min(chunk);
        let worthwhile = sizes.iter().map(|size| size.0).sum::<u64>() / (8 * cut).max(1);
        let ranges = worthwhile.min((RANGES / 2 * crew.size()) as u64);
        let largest = sizes.into_iter().max().filter(|_| may_share && ranges > 1);
        job.guide = largest.map(|(keys, pile)| Guide { pile, share: ranges as f64 / keys as f64 });
        Ok(())
    }

    /// The next key ranges of the first jobs.
    pub(super) fn plan(&self, crew: &Crew<N>, jobs: &[Job<N>]) -> Result<Vec<Task<N>>> {
        let chunk = self.budget.chunk as u64;
        let mut room = (RANGES * crew.size()) as u64 * chunk;
        let mut tasks = Vec::new();
        for (at, job) in jobs.iter().enumerate().filter(|job| !job.1.is_done()) {
            let size = self.size(job);
            let most = size.min(chunk);
            // Even a tiny task may return a run with its overheads.
            let needs = most.max(256).min(chunk);
            if needs > room {
                break;
            }
            let ends = if size > chunk || job.guide.is_some() {
                let count = ((room / needs) as usize).min(RANGES * crew.size());
                self.cuts(job, count, &mut crew.scratch(0).reader)?
            } else {
                vec![(Span::ALL.to, 0)]
            };
            let mut from = job.from;
            for (to, stored) in ends {
                let span = Span { from: std::mem::replace(&mut from, to), to };
                tasks.push(Task { job: at, span, most, stored });
                room -= needs;
            }
        }
        Ok(tasks)
    }

    /// The ends of at most `count` key ranges, each with about the job's keys in it.
    fn cuts(
        &self,
        job: &Job<N>,
        count: usize,
        reader: &mut Reader<N>,
    ) -> Result<Vec<(Key<N>, u64)>> {
        let (blocks, horizon) = self.blocks(job, count as f64, reader)?;
        let (mut cuts, mut stored, mut filled) = (Vec::new(), 0, 0.0);
        let last = |cuts: &[(Key<N>, u64)]| cuts.last().map(|cut| cut.0);
        for (first, keys, share) in blocks {
            if filled >= 1.0 && last(&cuts) != Some(first) {
                cuts.push((first, stored));
                (stored, filled) = (0, 0.0);
            }
            (stored, filled) = (stored + keys, filled + share);
        }
        if last(&cuts) != Some(horizon) {
            cuts.push((horizon, 0));
        }
        cuts.truncate(count);
        Ok(cuts)
    }

    /// The blocks that begin in the next so many ranges, ascending, and the key up to which that is all.
    fn blocks(
        &self,
        job: &Job<N>,
        ranges: f64,
        reader: &mut Reader<N>,
    ) -> Result<(Vec<Block<N>>, Key<N>)> {
        let own = 1.0 / (self.budget.chunk as f64 * job.repeats * FILL);
        let piles = job.piles.iter().map(|pile| (pile.0, true, own));
        let (mut blocks, mut horizon) = (Vec::<Block<N>>::new(), Span::ALL.to);
        for (id, is_own, share) in
            piles.chain(job.guide.map(|guide| (guide.pile, false, guide.share)))
        {
            for run in self.runs_of(job, id) {
                if run.first >= horizon {
                    continue;
                }
                let keys = u64::from(run.keys / run.blocks) + 1;
                let firsts = reader.index(self.media(), run)?.iter().map(|entry| entry.first);
                blocks.extend(
                    firsts
                        .filter(|first| job.from < *first && *first < horizon)
                        .map(|first| (first, if is_own { keys } else { 0 }, keys as f64 * share)),
                );
                if blocks.len() > 2048 {
                    blocks.sort_unstable_by_key(|block| (block.0, block.1));
                    let mut sum = 0.0;
                    let needed = blocks.iter().position(|block| {
                        sum += block.2;
                        sum > ranges + block.2
                    });
                    blocks.truncate(needed.unwrap_or(usize::MAX).min(1024) + 1);
                    horizon = blocks[blocks.len() - 1].0;
                }
            }
        }
        blocks.sort_unstable_by_key(|block| (block.0, block.1));
        Ok((blocks, horizon))
    }
}
