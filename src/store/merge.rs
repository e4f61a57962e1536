//! Merging a pile's chains, so that reading it stays quick and the list of runs stays short.

use super::run::Run;
use super::{Crew, Job, PileId, Result, Store};

/// The most keys in one merge, which keeps it to seconds. Longer chains are left as they are.
const MOST_KEYS: u64 = 1 << 28;

/// Merges in progress, each with its new chain. At every step the piles hold all their keys, so
/// there may be a checkpoint between steps, and what is left may be given up.
pub struct Merges<const N: usize> {
    jobs: Vec<Job<N>>,
    targets: Vec<u32>,
}

impl<const N: usize> Store<N> {
    /// The merges that are due.
    pub fn merges(&mut self) -> Option<Merges<N>> {
        let pressed = self.list_bytes() > self.budget.lists / 4 * 3;
        if self.crowded.is_empty() && !pressed {
            return None;
        }
        let (mut ids, mut limit) = (std::mem::take(&mut self.crowded), self.budget.chains);
        if pressed {
            (ids, limit) =
                (self.ids.clone(), (self.runs / self.ids.len().max(1) / 2).clamp(1, limit));
        }
        let jobs: Vec<_> = ids.into_iter().filter_map(|id| self.merge_of(id, limit)).collect();
        let targets = jobs.iter().zip(self.last_chain + 1..).map(|(_, chain)| chain).collect();
        self.last_chain += jobs.len() as u32;
        // A merge's runs will outlive those that it reads, so they go to another pack.
        jobs.iter().for_each(|job| _ = self.tails.remove(&Some(job.piles[0].0)));
        (!jobs.is_empty()).then_some(Merges { jobs, targets })
    }

    /// The shorter half of a pile's chains, and then each that would not double the cost.
    fn merge_of(&self, id: PileId, limit: usize) -> Option<Job<N>> {
        let chains = self.piles.get(&id)?.runs.chunk_by(|a, b| a.chain == b.chain);
        let mut chains: Vec<_> = chains
            .map(|runs| (runs.iter().map(|run| u64::from(run.keys)).sum::<u64>(), runs[0].chain))
            .collect();
        chains.retain(|chain| chain.0 < MOST_KEYS / 4);
        if chains.len() <= limit {
            return None;
        }
        chains.sort_unstable();
        let (mut job, mut sum) = (Job::new(vec![(id, 0)], self.cursor(id)), 0);
        for (keys, chain) in chains {
            if job.chains.len() > limit.div_ceil(2) && keys > sum / 4 || sum + keys > MOST_KEYS {
                break;
            }
            job.chains.push(chain);
            sum += keys;
        }
        Some(job)
    }

    /// Takes one step of each of the first merges. Returns whether any is left.
    pub fn merge(&mut self, crew: &Crew<N>, merges: &mut Merges<N>) -> Result<bool> {
        let parts = self.wave(crew, &mut merges.jobs, |_, scratch| {
            Ok((!scratch.sieve.keys.is_empty())
                .then(|| (scratch.encode(), scratch.encoded.clone())))
        })?;
        for part in parts {
            let job = &mut merges.jobs[part.job];
            let id = job.piles[0].0;
            if let Some((run, bytes)) = part.out {
                self.add_run(id, Run { chain: merges.targets[part.job], ..run }, &bytes)?;
            }
            job.from = part.to;
            self.drop_runs(id, |run| run.last < part.to && job.chains.contains(&run.chain));
        }
        Ok(!merges.jobs.iter().all(Job::is_done))
    }
}
