//! Bringing the ranks level again, after each has searched or built tables in its own way.

use crate::bound::{BoundConfig, Bounds};
use crate::build_limits::BuildLimits;
use crate::engine::ledger::{Ledger, Problem};
use crate::flow::{Break, Flow, Proof};
use crate::ranks::stream;
use crate::store::{Result, StoreError};

/// Gives every rank the best route and bound of any, and rank 0's times for maintenance. The outcome is
/// then the same on all: a proof if any rank has one, and else a halt if any was halted.
pub fn results(problem: Problem, ledger: &mut Ledger, outcome: Flow<Proof>) -> Flow<Proof> {
    let ranks = problem.ranks();
    let (is_proved, halt) = match outcome {
        Ok(proof) if !ranks.is_alone() => (proof == Proof::Complete, None),
        Err(Break::Halted(halt)) if !ranks.is_alone() => (false, Some(halt)),
        other => return other,
    };
    let all = ranks.all_gather((ledger.best_rank(), ledger.lower_bound(), is_proved, halt))?;
    let best = all.iter().enumerate().filter_map(|(rank, it)| Some((it.0?, rank))).min();
    if let Some((best, from)) = best
        && all.iter().any(|it| it.0 != Some(best))
    {
        let route = ranks.broadcast(from, || ledger.route().cloned())?;
        ledger.adopt(route.expect("that rank has a route"));
    }
    ledger.take_bound(all.iter().map(|it| it.1).max().unwrap_or(0));
    *ledger.scheduler_mut().due_mut() = ranks.broadcast(0, || ledger.scheduler().due())?;
    match all.iter().filter_map(|it| it.3).min() {
        _ if all.iter().any(|it| it.2) => Ok(Proof::Complete),
        Some(halt) => Err(halt.into()),
        None => Ok(Proof::Incomplete),
    }
}

/// Gives every rank the tables of rank `from`. Two ranks with different bounds would put one state in
/// different buckets, and even the same configuration can be rounded differently on another CPU.
pub fn tables<'a>(
    problem: Problem<'a>,
    bounds: &mut Bounds<'a>,
    from: usize,
    limits: BuildLimits,
) -> Result<()> {
    let (ranks, terrain) = (problem.ranks(), problem.terrain);
    if ranks.is_alone() {
        return Ok(());
    }
    let json = serde_json::to_vec(bounds.config()).expect("a configuration is plain data");
    let (json, fingerprint) = ranks.broadcast(from, || (json, bounds.fingerprint()))?;
    let config: BoundConfig = serde_json::from_slice(&json).expect("all ranks have one build");
    let has_them =
        |bounds: &Bounds| (bounds.config(), bounds.fingerprint()) == (&config, fingerprint);
    if !ranks.any(!has_them(bounds))? {
        return Ok(());
    } else if ranks.rank() == from {
        return stream::send(ranks, |out| bounds.store(out));
    }
    // A halt comes after it, since all ranks must see it through.
    let limits = BuildLimits { go_on: &|| true, ..limits };
    *bounds = Bounds::new(terrain, &BoundConfig::default(), limits).expect("it is not given up");
    let loaded =
        stream::receive(ranks, from, |input| Bounds::load(terrain, &config, limits, input))?;
    *bounds = loaded.filter(has_them).ok_or_else(|| StoreError::Io {
        file: format!("rank {}", ranks.rank()).into(),
        cause: std::io::Error::other(format!("its tables differ from those of rank {from}")),
    })?;
    Ok(())
}
