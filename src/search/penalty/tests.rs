//! The penalties against exhaustive search, on random levels.

use super::*;
use crate::board::{Board, Metric};
use crate::bound::{BoundConfig, Bounds, Evaluator};
use crate::build_limits::BuildLimits;
use crate::level::Level;
use crate::search::NO_ROUTE;
use crate::testing::routes::turn;
use crate::testing::{Drawn, Space, for_all, levels};

/// Positions of a level as levels of their own, each with its fewest pushes. Boxes get in each other's
/// way mostly in those that are farthest from the finish.
fn hard_positions(level: &Level) -> Vec<(Level, Option<u32>)> {
    let space = Space::of(level);
    let costs = space.costs_to_finish(false);
    let mut states: Vec<_> = (0..costs.len()).collect();
    states.sort_by_key(|&state| costs[state]);
    let chosen = states.iter().rev().step_by(7).take(8).chain(states.first());
    chosen.map(|&state| (space.position(level, state), costs[state])).collect()
}

#[derive(Debug)]
struct Penalised {
    at_least: Option<u32>,
    is_final: bool,
    states: u64,
}

/// Few states split the boxes into groups, and cut the searches short. With patterns, every rule is
/// in use at once.
#[test]
fn penalties_never_pass_the_optimum() {
    let cases = std::env::var("SOKOLEAN_SEEDS").map_or(800, |count| count.parse().unwrap());
    let (mut raised, mut raised_early, mut refuted, mut spared) = (0, 0, 0, 0);
    for_all(cases, (levels(), 0..4_usize, 0..100_u64), |(Drawn(level), patterns, seed)| {
        for (level, optimum) in hard_positions(&level) {
            let Ok(board) = Board::new(&level) else { continue };
            let terrain = &Terrain::new(board, Metric::Pushes, true);
            let patterns = patterns.min(terrain.board.boxes().len());
            let config = BoundConfig { patterns, ..BoundConfig::initial(terrain, true) };
            let limits = BuildLimits::alone(1 << 26, &|| true);
            let (bounds, mut mover) =
                (Bounds::new(terrain, &config, limits).unwrap(), terrain.mover());
            mover.place(terrain.board.boxes());
            let matching = Evaluator::new(&bounds).of(&mover, terrain.board.player());
            let Some([matching, _]) = matching else { continue };
            for states in [3, 12, 40, 100_000] {
                // Its turns are short, so that it is left and taken up again often.
                let under = |ceiling: u32| {
                    let (meter, turn) = (
                        Arc::new(Meter::default()),
                        Turn { ceiling: ceiling.into(), ..turn(&bounds, 2000) },
                    );
                    let mut search = Box::pin(bound(
                        terrain,
                        bounds.share_patterns(),
                        meter.clone(),
                        states,
                        1 << 26,
                        seed,
                    ));
                    let mut states = 0;
                    loop {
                        meter.wind(&turn);
                        let poll = search.as_mut().poll(&mut Context::from_waker(Waker::noop()));
                        let Findings { at_least, expanded, .. } = meter.findings();
                        states += expanded;
                        if let Poll::Ready(is_final) = poll {
                            break Penalised {
                                at_least: Some(at_least).filter(|&it| it != NO_ROUTE),
                                is_final,
                                states,
                            };
                        }
                    }
                };
                let found = under(u32::MAX);
                let context = format!("{states} states: {found:?}, {optimum:?}\n{level}");
                let Some(at_least) = found.at_least else {
                    assert!(optimum.is_none(), "it is called unsolvable: {context}");
                    refuted += 1;
                    continue;
                };
                let is_between = |optimum| (matching.get()..=optimum).contains(&at_least);
                assert!(optimum.is_none_or(is_between), "{context}");
                if at_least > matching.get() {
                    let early = under(at_least - 1);
                    let is_enough =
                        |bound| bound >= at_least && optimum.is_none_or(|it| bound <= it);
                    assert!(
                        early.at_least.is_some_and(is_enough),
                        "{early:?} under a ceiling: {context}"
                    );
                    spared += usize::from(early.states < found.states);
                }
                let count = if found.is_final { &mut raised } else { &mut raised_early };
                *count += usize::from(optimum.is_some() && at_least > matching.get());
            }
        }
    });
    assert!(
        raised > 100 && raised_early > 50 && refuted > 50 && spared > 50,
        "{raised} raised, {raised_early} raised by searches cut short, {refuted} refuted, {spared} ended by a ceiling"
    );
}
