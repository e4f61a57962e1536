//! Jobs, and cutting them into key ranges that fit a duplicate table and keep every thread busy.

use super::block::block_keys;
use super::buckets::Buckets;
use super::contents::Contents;
use super::error::Result;
use super::key::{BucketId, Key, Span};
use super::pool::WorkerPool;
use super::reader::Reader;
use super::run::Run;
use super::writer::flush;

/// The most key ranges of one job in a batch, for each thread.
const RANGES: usize = 8;
/// The share of a duplicate table that a range is meant to fill.
const FILL: f64 = 0.6;
/// Fewer keys than this are looked for block by block, which is no work to share.
const SPARSE: u64 = 256;

/// Buckets whose keys are to be read together, from `from` on.
pub struct Job<const N: usize> {
    /// Each with the mark that its keys get, unless an earlier bucket has them too.
    sources: Vec<(BucketId, u32)>,
    /// If there are any, only these chains are read.
    chains: Vec<u32>,
    from: Key<N>,
    /// How many stored keys its last ranges had for each distinct one.
    repeats: f64,
    guide: Option<Guide>,
}

/// A bucket that stands for all those that are streamed past a job, when they are much of the work.
#[derive(Clone, Copy)]
struct Guide {
    bucket: BucketId,
    /// How many ranges each of its keys is worth.
    share: f64,
}

/// One key range of a job.
pub struct Task<const N: usize> {
    pub job: usize,
    pub span: Span<N>,
    /// At least the distinct keys in it.
    pub most: u64,
    /// About the keys in it, with their duplicates. 0 if that is not known.
    stored: u64,
}

/// Where a block begins, its keys if they are the job's own, and its share of a range.
type Block<const N: usize> = (Key<N>, u64, f64);

impl<const N: usize> Job<N> {
    /// Each bucket comes with a mark for its keys.
    pub fn new(sources: Vec<(BucketId, u32)>, from: Key<N>) -> Self {
        Self { sources, chains: Vec::new(), from, repeats: 1.0, guide: None }
    }

    /// A job that reads only some chains of one bucket.
    pub(super) fn of_chains(id: BucketId, chains: Vec<u32>, from: Key<N>) -> Self {
        Self { chains, ..Self::new(vec![(id, 0)], from) }
    }

    /// Has the next batch begin at this key.
    pub fn advance(&mut self, to: Key<N>) {
        self.from = to;
    }

    pub fn is_done(&self) -> bool {
        self.from == Span::ALL.to
    }

    pub(super) fn sources(&self) -> &[(BucketId, u32)] {
        &self.sources
    }

    pub(super) fn reads_chain(&self, chain: u32) -> bool {
        self.chains.is_empty() || self.chains.contains(&chain)
    }

    pub(super) fn reads_buffers(&self) -> bool {
        self.chains.is_empty()
    }

    /// Those of a bucket's runs that it has yet to read.
    pub(super) fn runs<'a>(
        &'a self,
        buckets: &'a Buckets<N>,
        id: BucketId,
    ) -> impl Iterator<Item = &'a Run<N>> {
        buckets
            .runs(id)
            .iter()
            .filter(|run| *run.last() >= self.from && self.reads_chain(run.chain()))
    }

    /// At least the keys that it has left.
    fn size(&self, buckets: &Buckets<N>) -> u64 {
        let buffered = |id| if self.reads_buffers() { buckets.buffered(id) as u64 } else { 0 };
        let size = |id| buffered(id) + self.runs(buckets, id).map(Run::keys).sum::<u64>();
        self.sources.iter().map(|source| size(source.0)).sum()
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

    /// Whether it is large enough to be cut into ranges, and so to need [`prepare`](Self::prepare).
    pub(super) fn may_be_cut(&self, contents: &Contents<N>, pool: &WorkerPool<N>) -> bool {
        let size = self.size(&contents.buckets);
        size > contents.budget.chunk as u64 || may_share(size, contents, pool)
    }

    /// Gets ready for batches in which these buckets are streamed past it.
    pub(super) fn prepare(
        &mut self,
        streamed: &[BucketId],
        contents: &mut Contents<N>,
        pool: &WorkerPool<N>,
    ) -> Result<()> {
        let (size, chunk) = (self.size(&contents.buckets), contents.budget.chunk as u64);
        let may_share = may_share(size, contents, pool);
        if size > chunk {
            // Each range would have to look at all buffered keys.
            let own = self.sources.iter().map(|source| source.0);
            flush(contents, pool, own.chain(streamed.iter().copied()).collect())?;
        }
        let keys = |id| self.runs(&contents.buckets, id).map(Run::keys).sum::<u64>();
        let sizes: Vec<_> = streamed.iter().map(|&id| (keys(id), id)).collect();
        // Each cut has one block of each bucket decoded twice.
        let cut = (sizes.len() * block_keys(N)) as u64 + size.min(chunk);
        let worthwhile = sizes.iter().map(|size| size.0).sum::<u64>() / (8 * cut).max(1);
        let ranges = worthwhile.min((RANGES / 2 * pool.size()) as u64);
        let largest = sizes.into_iter().max().filter(|_| may_share && ranges > 1);
        self.guide =
            largest.map(|(keys, bucket)| Guide { bucket, share: ranges as f64 / keys as f64 });
        Ok(())
    }

    /// The ends of at most `count` key ranges, each with about the job's keys in it.
    fn cuts(
        &self,
        count: usize,
        contents: &Contents<N>,
        reader: &mut Reader<N>,
    ) -> Result<Vec<(Key<N>, u64)>> {
        let (blocks, horizon) = self.blocks(count as f64, contents, reader)?;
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
        ranges: f64,
        contents: &Contents<N>,
        reader: &mut Reader<N>,
    ) -> Result<(Vec<Block<N>>, Key<N>)> {
        let own = 1.0 / (contents.budget.chunk as f64 * self.repeats * FILL);
        let sources = self.sources.iter().map(|source| (source.0, true, own));
        let guide = self.guide.map(|guide| (guide.bucket, false, guide.share));
        let (mut blocks, mut horizon) = (Vec::<Block<N>>::new(), Span::ALL.to);
        for (id, is_own, share) in sources.chain(guide) {
            for run in self.runs(&contents.buckets, id) {
                if *run.first() >= horizon {
                    continue;
                }
                let keys = run.keys() / run.blocks() + 1;
                blocks.extend(
                    reader
                        .firsts(&contents.media, run)?
                        .filter(|first| self.from < *first && *first < horizon)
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

/// Whether checking a job of this size against other buckets may be worth several threads.
fn may_share<const N: usize>(size: u64, contents: &Contents<N>, pool: &WorkerPool<N>) -> bool {
    pool.size() > 1
        && size >= SPARSE
        && contents.buckets.run_keys() > 8 * contents.budget.chunk as u64
}

/// The next key ranges of the first jobs.
pub fn plan<const N: usize>(
    jobs: &[Job<N>],
    contents: &Contents<N>,
    pool: &WorkerPool<N>,
) -> Result<Vec<Task<N>>> {
    let chunk = contents.budget.chunk as u64;
    let mut room = (RANGES * pool.size()) as u64 * chunk;
    let mut tasks = Vec::new();
    for (at, job) in jobs.iter().enumerate().filter(|job| !job.1.is_done()) {
        let size = job.size(&contents.buckets);
        let most = size.min(chunk);
        // Even a tiny task may return a run with its overheads.
        let needs = most.max(256).min(chunk);
        if needs > room {
            break;
        }
        let ends = if size > chunk || job.guide.is_some() {
            let count = ((room / needs) as usize).min(RANGES * pool.size());
            job.cuts(count, contents, &mut pool.scratch(0).reader)?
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
