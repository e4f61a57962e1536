//! Each pruning rule and each kind of search, against the exhaustive move-by-move search.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::Ordering::Relaxed;

use super::meeting::meet;
use super::member::Member;
use super::plan::Plan;
use super::portfolio::ROUNDS;
use super::style::ROLES;
use super::workspace::Workspace;
use super::*;
use crate::board::SearchDirection::{Backward, Forward};
use crate::board::bits::Bits;
use crate::board::geometry::PushDistances;
use crate::board::grid::Grid;
use crate::board::macro_move::MacroMove;
use crate::board::{Board, Square};
use crate::deadlock::on_grid::urgent;
use crate::level::Level;
use crate::search::Snapshot;
use crate::search::common_patterns::CommonPatterns;
use crate::testing::Space;
use crate::testing::routes::*;

const AMPLE: (u64, usize) = (10_000_000, 64 << 20);

fn find(board: &Board, (states, memory): (u64, usize), go_on: GoOn) -> Option<(Outcome, u64)> {
    let geometry = &Geometry::new(board);
    Some(Portfolio::new(geometry, Rules::default(), memory, go_on)?.play(states))
}

/// With one member too few, each goes on to another role.
fn rules(distances: &PushDistances) -> Rules<'_> {
    Rules {
        members: ROLES.len() - 1,
        memory: 1 << 20,
        distances: Some(distances),
        ..Rules::default()
    }
}

/// The fewest pushes to finish, for each state of the level with its boxes on live squares.
fn exhaust(level: &Level, board: &Board) -> HashMap<Vec<Square>, Option<u32>> {
    let squares: HashMap<_, _> =
        board.squares().map(|square| (board.position(square), square)).collect();
    let space = Space::of(level);
    let states = space.states.iter().zip(space.costs_to_finish(false));
    let keyed = states.filter_map(|((player, boxes), cost)| {
        let mut key: Vec<_> = boxes.iter().filter_map(|at| squares.get(at).copied()).collect();
        key.sort_unstable();
        let is_live = key.iter().all(|&square| square.index() < board.live());
        key.push(squares[player]);
        is_live.then_some((key, cost))
    });
    keyed.collect()
}

/// Calls `check` with the workspace's layout in each state of the random levels, once for each
/// area.
fn each_state(
    levels: u64,
    mut check: impl FnMut(&mut Workspace, Option<u32>, &HashMap<Vec<Square>, Option<u32>>),
) {
    for (level, board) in boards(levels) {
        let (geometry, costs) = (Geometry::new(&board), exhaust(&level, &board));
        // So little memory that the rules must forget and start again.
        let mut workspace = Workspace::new(&geometry, 8 << 10);
        for key in costs.keys().collect::<BTreeSet<_>>() {
            workspace.layout.enter(key);
            if key.last() == Some(&workspace.layout.player()) {
                workspace.corrals.survey(&workspace.layout);
                check(&mut workspace, costs[key], &costs);
            }
        }
    }
}

#[test]
fn no_deadlock_rule_condemns_a_solvable_state() {
    let (mut unmatched, mut shut_in) = (0, 0);
    each_state(400, |workspace, cost, _| {
        let (layout, board) = (&workspace.layout, workspace.geometry.board);
        let mut freeze = crate::deadlock::Freeze::new(board);
        let is_frozen = freeze.frozen(board, layout.boxes()).iter().any(|&at| !board.is_goal(at));
        let by_matching = workspace.bipartite.is_dead(layout, &mut workspace.generator);
        let by_corral = layout
            .boxes()
            .iter()
            .any(|&at| workspace.corral_deadlocks.is_dead(layout, &workspace.corrals, at));
        assert!(cost.is_none() || !(is_frozen || by_matching || by_corral), "{:?}", layout.boxes());
        unmatched += u32::from(by_matching && !is_frozen);
        shut_in += u32::from(by_corral && !by_matching);
    });
    assert!(unmatched > 100 && shut_in > 100, "{unmatched} and {shut_in} are too few to tell");
}

#[test]
fn no_rule_on_the_grid_condemns_a_state_of_a_route() {
    let (mut stuck, mut unreachable) = (0, 0);
    each_state(400, |workspace, cost, _| {
        let [ahead, back] = [Forward, Backward].map(|way| workspace.is_dead_on_grid(way));
        assert!(cost.is_none() || !(ahead || back), "{:?}", workspace.layout.boxes());
        stuck += u32::from(ahead);
        // The same boxes with the player elsewhere are often not reachable.
        for player in workspace.geometry.board.squares() {
            if workspace.layout.is_shut(player) {
                workspace.layout.walk(player);
                unreachable += u32::from(workspace.is_dead_on_grid(Backward));
                break;
            }
        }
    });
    assert!(stuck > 100 && unreachable > 100, "{stuck} and {unreachable} are too few to tell");
}

#[test]
fn a_pi_corral_keeps_a_push_of_a_shortest_route() {
    let (mut pruned, mut pruned_on_grid) = (0, 0);
    each_state(400, |workspace, cost, costs| {
        let Some(rest) = cost.and_then(|cost| cost.checked_sub(1)) else { return };
        let layout = &workspace.layout;
        let movers = workspace.corrals.urgent(layout, workspace.geometry.is_exact());
        let leads_on = |MacroMove { from, to, .. }| {
            let mut key: Vec<_> =
                layout.boxes().iter().map(|&at| if at == from { to } else { at }).collect();
            key.sort_unstable();
            key.push(from);
            costs[&key] == Some(rest)
        };
        assert!(movers.iter().flat_map(|&from| layout.steps(Forward, from)).any(leads_on));
        pruned += u32::from(movers.len() < layout.boxes().len());
        if let Some(grid) = Grid::<2>::new(layout.board).filter(|_| workspace.geometry.is_exact()) {
            let boxes = grid.set(layout.boxes());
            let area = grid.flood(Bits::only(grid.bit(layout.player())), grid.floor - boxes);
            let movers = urgent(&grid, boxes, area);
            assert!(
                movers.iter().flat_map(|bit| layout.steps(Forward, grid.square(bit))).any(leads_on)
            );
            pruned_on_grid += u32::from(movers != boxes);
        }
    });
    assert!(pruned.min(pruned_on_grid) > 100, "{pruned} and {pruned_on_grid} are too few to tell");
}

#[test]
fn the_ring_of_a_box_tells_what_a_flood_fill_does() {
    let mut splits = 0;
    each_state(120, |workspace, _, _| {
        let (board, boxes) = (workspace.geometry.board, workspace.layout.boxes());
        workspace.generator.barriers.load(boxes);
        for &square in boxes {
            let around = board.around(square);
            let sides = around.map(|from| {
                if !workspace.layout.is_free(from) {
                    return 0;
                }
                let walks = board.distances(&[from], |at| workspace.layout.has_box(at));
                (0..4).map(|way| u8::from(walks[around[way].index()] != u16::MAX) << way).sum()
            });
            workspace.generator.barriers.lift(square);
            let split = workspace.generator.barriers.split(square);
            assert_eq!(split.sides, sides);
            let areas: BTreeSet<u8> = sides.into_iter().filter(|&sides| sides != 0).collect();
            assert_eq!(usize::from(split.areas), areas.len());
            splits += u32::from(areas.len() > 2);
        }
    });
    assert!(splits > 100, "{splits} are too few to tell");
}

#[test]
fn every_role_finds_a_route_or_proves_that_there_is_none() {
    let mut verdicts = [0, 0];
    for (number, (level, board)) in boards(1000).enumerate() {
        let is_solvable = !Space::of(&level).solved.is_empty();
        verdicts[usize::from(is_solvable)] += 1;
        // In turn as on a level too large for a grid, and with patterns.
        let (mut geometry, mut patterns) = (Geometry::new(&board), CommonPatterns::default());
        geometry.grid.take_if(|_| number % 3 == 0);
        if number % 2 == 0 {
            assert!(patterns.grow(&board, u64::MAX, 4 << 20, GO_ON));
        }
        let distances = geometry.push_distances();
        let member = |index| {
            let mut member = Member::new(&geometry, index, rules(distances));
            member.workspace.patterns = patterns.tables.clone();
            member.advance(u64::MAX, GO_ON)
        };
        for outcome in
            (0..ROLES.len()).map(member).chain([find(&board, AMPLE, GO_ON).map(|it| it.0)])
        {
            match outcome {
                Some(Outcome::Route(pushes)) => _ = replay(&level, &board, &pushes),
                other => assert!(other == Some(Outcome::Unsolvable) && !is_solvable, "{level:?}"),
            }
        }
    }
    assert!(verdicts[0] > 20 && verdicts[1] > 20, "{verdicts:?} are too few to tell");
}

#[test]
fn a_forward_and_a_backward_search_join_into_a_route() {
    // Two trees, and a tree of single steps in each direction with a width search.
    for roles in [[0, 1], [8, 4], [4, 4]] {
        // A width search pulls only on levels that outlast its first pass.
        let aisles = (20..40).map(|length| {
            let (wall, gap) = ("#".repeat(length + 5), " ".repeat(length));
            let level = level(&format!("{wall}\n#@${gap}.#\n# ${gap}.#\n{wall}"));
            let board = Board::new(&level).unwrap();
            (level, board)
        });
        let meetings =
            boards(500).chain(aisles).filter(|(level, board)| do_meet(level, board, roles)).count();
        assert!(meetings > 10, "{meetings} of {roles:?} are too few to tell");
    }
}

/// Whether two members meet before either has an answer. Their route must solve the level.
fn do_meet(level: &Level, board: &Board, roles: [usize; 2]) -> bool {
    let (geometry, gridless) =
        (Geometry::new(board), Geometry { grid: None, ..Geometry::new(board) });
    let distances = geometry.push_distances();
    let mut members = [(&gridless, roles[0]), (&geometry, roles[1])]
        .map(|(geometry, index)| (Member::new(geometry, index, rules(distances)), 0));
    // A width search would end these levels in its first turns, so it is only looked into.
    if roles[1] == 4 {
        members[1].0.advance(1, GO_ON);
        members[1].0.width.iter_mut().for_each(|width| width.shortest_pass = 1);
        members[1].0.advance(u64::MAX, GO_ON);
    }
    let step = |(member, _): &mut (Member, u64)| {
        member.width.is_some() || member.advance(member.workspace.states() + 1, GO_ON).is_none()
    };
    while members.iter_mut().all(step) {
        if let Some(pushes) = meet(&geometry, &mut members) {
            replay(level, board, &pushes);
            return true;
        }
    }
    false
}

#[test]
fn a_long_search_earns_patterns_within_their_share_of_memory() {
    let board = Board::new(&level(CRAMPED)).unwrap();
    let bytes = |states, memory| {
        let mut patterns = CommonPatterns::default();
        assert!(patterns.grow(&board, states, memory, GO_ON));
        assert!(patterns.states <= states / 4);
        patterns.tables.map_or(0, |tables| tables[0].bytes() + tables[1].bytes())
    };
    assert_eq!(bytes(1000, 64 << 20), 0);
    assert!(bytes(50_000, 64 << 20) > 100_000);
    assert!((1..=100_000).contains(&bytes(u64::MAX, 400_000)));
}

#[test]
fn a_store_that_cannot_be_packed_is_unsolvable_at_once() {
    // With one column less, the two corners by the door can each be filled only from the other.
    let rows = DEPOT.lines().filter(|row| !row.is_empty());
    let narrow: String = rows.map(|row| format!("{}{}\n", &row[..5], &row[6..])).collect();
    let limits = (20_000, AMPLE.1);
    assert_eq!(
        find(&Board::new(&level(&narrow)).unwrap(), limits, GO_ON).unwrap().0,
        Outcome::Unsolvable
    );
}

#[test]
fn a_box_on_a_goal_is_exposed_until_the_plan_comes_to_that_goal() {
    let rows = "#########\n#       #\n#@$ $ ..#\n#       #\n#########";
    let board = &Board::new(&level(rows)).unwrap();
    let geometry = Geometry::new(board);
    let plan = Plan::new(&mut Workspace::new(&geometry, 0), Forward, board.goals(), &[], 1000);
    let far = *board.goals().iter().max_by_key(|&&goal| board.position(goal)).unwrap();
    let near = *board.goals().iter().find(|&&goal| goal != far).unwrap();
    let exposed = |done, square| plan.standing(done, square).exposed;
    assert_eq!([0, 1, 2].map(|done| exposed(done, near)), [1, 1, 0]);
    assert_eq!((exposed(1, far), exposed(0, board.boxes()[0])), (0, 0));
}

#[test]
fn a_ceiling_is_undercut_exactly_when_a_route_has_fewer_pushes() {
    for (level, board) in boards(200) {
        let Some(fewest) = Space::of(&level).costs_to_finish(false)[0] else { continue };
        let geometry = Geometry::new(&board);
        for seed in 0..4 {
            let outcome =
                |pushes| undercut(&geometry, pushes, seed, AMPLE.0, 4 << 20, GO_ON).unwrap().0;
            assert_eq!(outcome(fewest), Outcome::Unsolvable, "{level:?}");
            let Outcome::Route(pushes) = outcome(fewest + 1) else { panic!("{level:?}") };
            assert_eq!(pushes.len() as u32, fewest);
            replay(&level, &board, &pushes);
        }
    }
}

#[test]
fn the_result_is_the_same_for_any_number_of_threads() {
    let aisle = "#  $  $ $   .  . . #\n#                  #\n";
    let level = level(&format!("{0}\n#@{1:17}#\n{2}{0}", "#".repeat(20), "", aisle.repeat(8)));
    let board = Board::new(&level).unwrap();
    let [one, three] =
        [1, 3].map(|threads| on_threads(threads, || find(&board, AMPLE, GO_ON).unwrap()));
    assert_eq!(one, three);
    assert!(one.1 > 4 * ROUNDS.0, "several members must have run");
    let Outcome::Route(pushes) = one.0 else { panic!("{one:?}") };
    replay(&level, &board, &pushes);
}

#[test]
fn a_member_of_any_role_goes_on_from_a_snapshot_as_if_unbroken() {
    let board = Board::new(&level(CRAMPED)).unwrap();
    let geometry = Geometry::new(&board);
    let distances = geometry.push_distances();
    // So little memory that trees fill and the deadlock tables start again.
    let rules = Rules { memory: 96 << 10, ..rules(distances) };
    let snapshot = |member: &Member| {
        let mut bytes = Vec::new();
        member.save(&mut bytes).unwrap();
        bytes
    };
    for index in 0..ROLES.len() {
        let [mut unbroken, mut broken] = [(); 2].map(|()| Member::new(&geometry, index, rules));
        for until in (0..100_000).step_by(3000) {
            let outcome = unbroken.advance(until, GO_ON);
            let bytes = snapshot(&broken);
            broken = Member::new(&geometry, index, rules);
            broken.load(&mut &bytes[..]).unwrap();
            assert_eq!(broken.advance(until, GO_ON), outcome);
            assert!(snapshot(&broken) == snapshot(&unbroken), "role {index}, at {until}");
            if outcome.is_some() {
                break;
            }
        }
        let attempts = unbroken.next_attempt();
        let passes = unbroken.width.map_or(0, |width| width.passes);
        assert!(attempts > 1 || passes > 30, "role {index} must have filled its memory");
    }
}

#[test]
fn a_round_that_is_halted_is_finished_from_its_snapshot() {
    let board = Board::new(&level(CRAMPED)).unwrap();
    // Plays on from a snapshot until it is halted, or a round ends past some states.
    let geometry = Geometry::new(&board);
    let play = |snapshot: &mut Vec<u8>, checks: usize| {
        let asked = std::sync::atomic::AtomicUsize::new(0);
        let go_on = &|| asked.fetch_add(1, Relaxed) < checks;
        let mut portfolio = Portfolio::new(&geometry, Rules::default(), AMPLE.1, go_on).unwrap();
        if !snapshot.is_empty() {
            portfolio.load(&mut &snapshot[..]).unwrap();
        }
        let mut outcome = None;
        while outcome.is_none() {
            outcome = portfolio.play_round(u64::MAX);
            outcome = outcome.or((portfolio.states() > 100_000).then_some(Outcome::OutOfStates));
        }
        snapshot.clear();
        portfolio.save(snapshot).unwrap();
        outcome.unwrap()
    };
    let (mut unbroken, mut broken, mut halts) = (Vec::new(), Vec::new(), 0);
    assert_eq!(play(&mut unbroken, usize::MAX), Outcome::OutOfStates);
    while let Outcome::Halted = play(&mut broken, 8) {
        halts += 1;
    }
    assert!(broken == unbroken && halts > 3, "after {halts} halts");
}

#[test]
fn each_limit_ends_the_search_without_a_verdict() {
    let board = Board::new(&level(DEPOT)).unwrap();
    let outcome = |limits, go_on| find(&board, limits, go_on).map(|it| it.0);
    assert_eq!(outcome((10, AMPLE.1), GO_ON), Some(Outcome::OutOfStates));
    assert_eq!(outcome((AMPLE.0, 1000), GO_ON), None);
    assert_eq!(outcome(AMPLE, &|| false), Some(Outcome::Halted));
    // A tree that fills its memory has not run dry.
    let geometry = Geometry::new(&board);
    assert_eq!(
        Member::new(&geometry, 0, Rules { members: 1, memory: 2000, ..Rules::default() })
            .advance(5000, GO_ON),
        None
    );
}
