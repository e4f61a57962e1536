//! Merging a bucket's chains, so that reading it stays quick and the list of runs stays short.

use super::batch::read_batch;
use super::buckets::Buckets;
use super::contents::Contents;
use super::error::Result;
use super::job::Job;
use super::key::BucketId;
use super::pool::WorkerPool;
use super::run::Run;

/// The most keys in one merge, which keeps it to seconds. Longer chains are left as they are.
const MOST_KEYS: u64 = 1 << 28;

/// Merges in progress. After every batch the buckets hold all their keys, so there may be a
/// checkpoint between batches, and what is left may be given up.
pub struct Merges<const N: usize> {
    jobs: Vec<Job<N>>,
    /// For each job, its bucket and the new chain.
    targets: Vec<(BucketId, u32)>,
}

impl<const N: usize> Merges<N> {
    pub(super) fn due(contents: &mut Contents<N>) -> Option<Self> {
        let (budget, buckets) = (contents.budget, &mut contents.buckets);
        let (mut ids, mut limit) = (buckets.take_crowded(), budget.chains);
        if buckets.list_bytes() > budget.lists / 4 * 3 {
            ids = buckets.ids(..).collect();
            limit = (buckets.run_count() / buckets.count().max(1) / 2).clamp(1, limit);
        }
        let (mut jobs, mut targets) = (Vec::new(), Vec::new());
        for id in ids {
            let Some(chains) = chains_to_merge(&contents.buckets, id, limit) else { continue };
            jobs.push(Job::of_chains(id, chains, contents.buckets.cursor(id)));
            targets.push((id, contents.buckets.new_chain()));
            // A merge's runs will outlive those that it reads, so they go to another pack.
            contents.media.end_tail(id);
        }
        (!jobs.is_empty()).then_some(Self { jobs, targets })
    }

    pub fn is_done(&self) -> bool {
        self.jobs.iter().all(Job::is_done)
    }

    pub(super) fn merge_batch(
        &mut self,
        contents: &mut Contents<N>,
        pool: &WorkerPool<N>,
    ) -> Result<()> {
        for part in read_batch(contents, pool, &mut self.jobs, |_, range| Ok(range.encode()))? {
            let (job, (id, chain)) = (&mut self.jobs[part.job], self.targets[part.job]);
            if let Some((run, bytes)) = part.out {
                contents.add_run(id, run.in_chain(chain), &bytes)?;
            }
            job.advance(part.to);
            contents.drop_runs(id, |run| *run.last() < part.to && job.reads_chain(run.chain()));
        }
        Ok(())
    }
}

/// The shorter half of a bucket's chains, and then each that would not double the cost. `None` if it
/// has no more than `limit`.
fn chains_to_merge<const N: usize>(
    buckets: &Buckets<N>,
    id: BucketId,
    limit: usize,
) -> Option<Vec<u32>> {
    let chains = buckets.runs(id).chunk_by(|a, b| a.chain() == b.chain());
    let mut chains: Vec<_> =
        chains.map(|runs| (runs.iter().map(Run::keys).sum::<u64>(), runs[0].chain())).collect();
    chains.retain(|chain| chain.0 < MOST_KEYS / 4);
    if chains.len() <= limit {
        return None;
    }
    chains.sort_unstable();
    let (mut chosen, mut sum) = (Vec::new(), 0);
    for (keys, chain) in chains {
        if chosen.len() > limit.div_ceil(2) && keys > sum / 4 || sum + keys > MOST_KEYS {
            break;
        }
        chosen.push(chain);
        sum += keys;
    }
    Some(chosen)
}
