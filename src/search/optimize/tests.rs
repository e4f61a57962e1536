//! The optimizer and its parts, against exhaustive searches that go move by move.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use super::edits::Editor;
use super::legs::Itinerary;
use super::lone::NEVER;
use super::planner::{ANY_WAY, Leg, Planner};
use super::vicinity::Shape;
use super::windows::{ANYWHERE, improve, spread};
use super::*;
use crate::board::geometry::Geometry;
use crate::board::{Board, Push, Square};
use crate::build_limits::GoOn;
use crate::level::Level;
use crate::options::Objective;
use crate::search::quick::{Outcome, find};
use crate::testing::Space;
use crate::testing::routes::{DEPOT, GO_ON, boards, level, on_threads, rambles, replay};

const PRICES: [Prices; 4] =
    [Prices::MOVES, Prices::PUSHES, Prices::MOVES_PUSHES, Prices::PUSHES_MOVES];

const AMPLE: Limits = Limits { states: 10_000_000, memory: 64 << 20 };

#[derive(Debug, PartialEq)]
struct Optimized {
    route: Vec<Push>,
    states: u64,
}

fn optimize(
    board: &Board,
    routes: Vec<Vec<Push>>,
    objective: Objective,
    at_least: u32,
    limits: Limits,
    go_on: GoOn,
) -> Optimized {
    let geometry = Geometry::new(board);
    let prices =
        if objective.first() == Objective::Pushes { Prices::PUSHES } else { Prices::MOVES };
    let job = job(&geometry, go_on, prices);
    let measured = routes.iter().map(|route| job.measure(route).unwrap()).collect();
    let job = Job { limits: Limits { memory: limits.memory, ..AMPLE }, ..job };
    let Some(mut optimizer) =
        Optimizer::new(job, measured, objective.has_second(), Rng::with_seed(1))
    else {
        return Optimized { route: routes[0].clone(), states: 0 };
    };
    optimizer.at_least = at_least.into();
    optimizer.run(limits.states);
    Optimized { route: pushes(optimizer.pool.best()), states: optimizer.states }
}

fn any_route(board: &Board) -> Vec<Push> {
    let found =
        find(&Geometry::new(board), &mut Rng::with_seed(0), AMPLE.states, AMPLE.memory, GO_ON);
    let (Outcome::Route(route), _) = found else { panic!("no route") };
    route
}

fn job<'a>(geometry: &'a Geometry, go_on: GoOn<'a>, prices: Prices) -> Job<'a> {
    Job { geometry, go_on, prices, limits: AMPLE, longest: 10_000 }
}

fn pushes(route: &[Reach]) -> Vec<Push> {
    route.iter().map(|step| step.push).collect()
}

/// What a route costs when it is replayed by the plain rules.
fn cost(level: &Level, board: &Board, route: &[Push], prices: Prices) -> u64 {
    prices.of(route.len() as u32, replay(level, board, route) as u32)
}

/// Dijkstra's search from `start`. `moves` gives each next state, and whether it takes a push.
fn least_costs<S: Copy + Ord + std::hash::Hash>(
    start: S,
    prices: Prices,
    moves: impl Fn(S) -> Vec<(S, bool)>,
) -> HashMap<S, u64> {
    let (mut costs, mut waiting) = (HashMap::new(), BinaryHeap::from([Reverse((0, start))]));
    while let Some(Reverse((cost, state))) = waiting.pop() {
        if !costs.contains_key(&state) {
            let step = |(next, is_push)| Reverse((cost + prices.of(u32::from(is_push), 1), next));
            waiting.extend(moves(state).into_iter().map(step));
        }
        costs.entry(state).or_insert(cost);
    }
    costs
}

fn optimum(space: &Space, prices: Prices) -> u64 {
    let costs = least_costs(0, prices, |state| {
        let moves = &space.moves[space.moves.partition_point(|step| step.0 < state)..];
        moves.iter().take_while(|step| step.0 == state).map(|step| (step.1, step.2)).collect()
    });
    space.solved.iter().map(|state| costs[state]).min().unwrap()
}

fn depot() -> (Level, Board, Vec<Push>) {
    let level = level(DEPOT);
    let board = Board::new(&level).unwrap();
    let route = any_route(&board);
    (level, board, route)
}

#[test]
fn a_small_level_gets_its_shortest_route_and_no_more_effort() {
    use Objective::{Moves, MovesPushes, Pushes, PushesMoves};
    let mut shortened = 0;
    for (level, board, space, route) in rambles(200) {
        for (objective, prices) in [Moves, Pushes, MovesPushes, PushesMoves].into_iter().zip(PRICES)
        {
            let result = optimize(&board, vec![route.clone()], objective, 0, AMPLE, GO_ON);
            let [before, after] =
                [&route, &result.route].map(|it| cost(&level, &board, it, prices));
            assert_eq!(after, optimum(&space, prices), "{objective:?} {level:?}");
            assert!(result.states < AMPLE.states / 10);
            shortened += u32::from(after < before);
        }
    }
    assert!(shortened > 100, "{shortened} are too few to tell");
}

#[test]
fn any_vicinity_leaves_a_route_whose_walks_are_known() {
    let (mut gains, go_on, mut rng) = (0, GO_ON, Rng::with_seed(1));
    for (level, board, _, route) in rambles(300) {
        let geometry = Geometry::new(&board);
        for prices in PRICES {
            let job = job(&geometry, go_on, prices);
            let mut route = job.measure(&route).unwrap();
            for (boxes, radius) in [(1, 0), (1, ANYWHERE), (2, 1), (3, 0)] {
                let (before, windows) =
                    (prices.total(&route), spread(route.len(), 2 * boxes + 1, 4, &mut rng));
                improve(job, &mut route, Shape { boxes, radius }, &windows, 1000, rng.u64(..));
                let moves = replay(&level, &board, &pushes(&route));
                assert_eq!(Prices::MOVES.total(&route), moves as u64);
                assert!(prices.total(&route) <= before);
                gains += u32::from(prices.total(&route) < before);
            }
        }
    }
    assert!(gains > 100, "{gains} are too few to tell");
}

/// The least cost of each last push of the box on `from`, while the other boxes stand still.
fn last_pushes(board: &Board, from: Square, prices: Prices) -> HashMap<(Square, Square, u8), u64> {
    let is_free = |at: Square| at != board.wall() && (at == from || !board.boxes().contains(&at));
    least_costs((board.player(), from, ANY_WAY), prices, |(player, pushed, _)| {
        let step = |way: u8| match board.next(player, way.into()) {
            next if next == pushed => {
                let to = board.next(next, way.into());
                is_free(to).then_some(((next, to, way), true))
            }
            next => is_free(next).then_some(((next, pushed, ANY_WAY), false)),
        };
        (0..4).filter_map(step).collect()
    })
}

#[test]
fn a_leg_takes_the_cheapest_path_and_no_less_than_its_bound() {
    let (mut paths, go_on) = (0, GO_ON);
    for (level, board) in boards(200) {
        let geometry = Geometry::new(&board);
        for prices in PRICES {
            let mut planner = Planner::new(job(&geometry, go_on, prices), 1 << 20, 64);
            for &from in board.boxes() {
                let mut costs: Vec<_> = last_pushes(&board, from, prices).into_iter().collect();
                costs.sort_unstable();
                // A push that no route can use is left out, but every push onto a goal is of use.
                for (&to, way) in
                    board.goals().iter().flat_map(|to| (0..=ANY_WAY).map(move |way| (to, way)))
                {
                    let fits = |last: u8| last != ANY_WAY && (way == ANY_WAY || way == last);
                    let ends = costs.iter().filter(|((_, at, last), _)| *at == to && fits(*last));
                    let least = ends.map(|(_, cost)| *cost as u32).min();
                    let mut leg = Leg { way, ..Leg::new(from, to) };
                    let mut plan = |limit| planner.plan(board.player(), &mut leg, limit);
                    assert!(least.is_none_or(|least| !plan(least - 1)), "{level:?}");
                    assert_eq!(plan(NEVER - 1).then_some(leg.cost), least, "{level:?}");
                    let bound = planner.lone.least(board.player(), from, to);
                    assert!(least.is_none_or(|least| bound <= least), "{level:?}");
                    paths += u32::from(least.is_some());
                }
            }
        }
    }
    assert!(paths > 1000, "{paths} are too few to tell");
}

#[test]
fn any_edit_leaves_a_route_of_the_itinerarys_cost() {
    let (mut edits, go_on) = (0, GO_ON);
    let small = rambles(100).map(|(level, board, _, route)| (level, board, route));
    for (level, board, route) in small.chain([depot()]) {
        let geometry = Geometry::new(&board);
        for prices in PRICES {
            let job = job(&geometry, go_on, prices);
            let (route, planner) = (job.measure(&route).unwrap(), Planner::new(job, 1 << 20, 256));
            let mut itinerary = Itinerary::new(job, planner, &route).unwrap();
            assert!(itinerary.cost() <= prices.total(&route));
            let mut editor = Editor::new(&board, Rng::with_seed(edits));
            for _ in 0..10 * route.len() {
                let (at, before) = (editor.rng.usize(..itinerary.legs().len()), itinerary.cost());
                let allowance = prices.of(2, 4);
                if editor.propose(&mut itinerary, at).is_some()
                    && itinerary.apply(&mut editor.edit, allowance as i64)
                {
                    assert!(itinerary.cost() <= before + allowance);
                    edits += 1;
                }
            }
            let legs = itinerary.legs().to_vec();
            let route = pushes(&itinerary.route_of(&legs).unwrap());
            assert_eq!(cost(&level, &board, &route, prices), itinerary.cost(), "{level:?}");
        }
    }
    assert!(edits > 1000, "{edits} are too few to tell");
}

#[test]
fn merging_takes_the_better_parts_of_two_routes() {
    let ((_, board, route), go_on) = (depot(), GO_ON);
    let geometry = Geometry::new(&board);
    let job = job(&geometry, go_on, Prices::MOVES);
    let (route, brief) = (job.measure(&route).unwrap(), Limits { states: 100, ..AMPLE });
    let merged = |routes: &[&[Reach]]| {
        let route = merge(job, routes).0;
        job.prices.total(route.as_deref().unwrap_or(routes[0]))
    };
    let mut rng = Rng::with_seed(1);
    let mut annealed = || {
        let job = Job { limits: brief, ..job };
        anneal(job, &route, Cooling::draw(job, route.len() as u64, &mut rng), rng.fork()).0.unwrap()
    };
    let mut gains = 0;
    for _ in 0..20 {
        let (one, two) = (annealed(), annealed());
        gains += u32::from(merged(&[&one, &two]) < merged(&[&one]).min(merged(&[&two])));
    }
    assert!(gains > 0);
}

#[test]
fn merging_finds_a_route_only_if_it_beats_them_all() {
    let (mut gains, go_on) = (0, GO_ON);
    for (level, board, _, ramble) in rambles(200) {
        let other = any_route(&board);
        let geometry = Geometry::new(&board);
        for prices in PRICES {
            let job = job(&geometry, go_on, prices);
            let routes = [&ramble, &other].map(|route| job.measure(route).unwrap());
            for routes in [&[&routes[0][..]][..], &[&routes[0], &routes[1]]] {
                let Some(merged) = merge(job, routes).0 else { continue };
                let cost = cost(&level, &board, &pushes(&merged), prices);
                assert!(routes.iter().all(|route| cost < prices.total(route)), "{level:?}");
                gains += 1;
            }
        }
    }
    assert!(gains > 100, "{gains} are too few to tell");
}

#[test]
fn restarts_find_a_route_or_spend_their_states_even_if_they_do_not_fit() {
    let ((level, board, route), go_on) = (depot(), GO_ON);
    let geometry = Geometry::new(&board);
    let run = |memory| {
        let limits = Limits { states: 100_000, memory };
        let job = Job { limits, ..job(&geometry, go_on, Prices::PUSHES) };
        restart(job, route.len() as u64, None, Rng::with_seed(1))
    };
    let (found, states) = run(AMPLE.memory);
    assert!(cost(&level, &board, &pushes(&found.unwrap()), Prices::PUSHES) <= route.len() as u64);
    assert!((100_000..150_000).contains(&states), "{states}");
    assert!(matches!(run(1000), (None, 100_000)));
}

#[test]
fn a_full_pool_keeps_its_cheapest_lines_and_a_newcomer() {
    let route =
        |pushes| vec![Reach { push: Push { from: Square::new(0), way: 0 }, walk: 0 }; pushes];
    let mut pool = Pool::new(Prices::PUSHES, 4, [5, 7, 7, 8].map(route).into());
    let mut add = |pushes| {
        pool.add(route(pushes));
        pool.lines().iter().map(|line| line.cost).collect::<Vec<_>>()
    };
    assert_eq!(add(9), [5, 7, 7, 9]);
    assert_eq!(add(7), [5, 7, 9]);
    assert_eq!(add(5), [5, 5, 7, 9]);
    assert_eq!(add(4), [4, 5, 5, 7]);
}

#[test]
fn a_large_level_is_shortened_alike_on_any_number_of_threads() {
    let (level, board, route) = depot();
    let limits = Limits { states: 400_000, ..AMPLE };
    let run =
        |go_on: GoOn| optimize(&board, vec![route.clone()], Objective::Moves, 0, limits, go_on);
    let [one, three] = [1, 3].map(|threads| on_threads(threads, || run(GO_ON)));
    assert_eq!(one, three);
    assert!(replay(&level, &board, &one.route) < replay(&level, &board, &route));

    let stopped = run(&|| false);
    assert_eq!(stopped.route, route);
}

#[test]
fn in_any_memory_the_route_is_no_worse() {
    let (level, board, route) = depot();
    let (mut costs, before) = (Vec::new(), replay(&level, &board, &route));
    for memory in (0..16).map(|step| step * 100_000) {
        let (routes, limits) = (vec![route.clone(); 3], Limits { states: 5000, memory });
        let result = optimize(&board, routes, Objective::MovesPushes, 0, limits, GO_ON);
        costs.push(replay(&level, &board, &result.route));
    }
    assert!(costs.iter().all(|&cost| cost <= before));
    assert!(costs[0] == before && costs[15] < before, "{costs:?}");
}

#[test]
fn at_the_bound_it_stops_or_turns_to_the_second_measure() {
    let (level, board, route) = depot();
    let (moves, limits) = (replay(&level, &board, &route), Limits { states: 20_000, ..AMPLE });
    let run = |objective, at_least| {
        optimize(&board, vec![route.clone()], objective, at_least as u32, limits, GO_ON)
    };
    assert_eq!(run(Objective::Moves, moves).states, 0);
    let tied = run(Objective::PushesMoves, route.len()).route;
    assert!((tied.len(), replay(&level, &board, &tied)) < (route.len(), moves));
}
