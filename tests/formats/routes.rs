//! Playing, parsing and measuring routes.

use sokolean::{Direction, Game, Level, MoveError, Route, RouteError, verify};

use crate::support::assert_names;

const HALL: &str = "\
########
#@     #
# $ $  #
#  #   #
#.    .#
########
";

fn hall() -> Level {
    HALL.parse().unwrap()
}

#[test]
fn the_board_decides_which_steps_push() {
    for text in ["rDDurR", "RDDURR", "rddurr", " r 2d\nu*2(r) "] {
        assert_eq!(Route::parse(&hall(), text).unwrap().to_string(), "rDDurR");
    }
    assert_eq!(Route::parse(&hall(), "").unwrap(), Route::default());
}

#[test]
fn text_that_is_no_route_is_refused_with_its_cause() {
    let cases = [
        ("rrx", "character 3"),
        ("[]r", "reverse"),
        ("{}r", "player"),
        ("2(r", "bracket"),
        ("r3", "count"),
    ];
    for (text, cause) in cases {
        let error = verify(&hall(), text).unwrap_err();
        assert!(matches!(error, RouteError::Unreadable { .. }));
        assert_names(&error.to_string(), &[cause]);
    }
}

#[test]
fn a_verdict_names_the_first_illegal_step_or_the_stray_boxes() {
    let reason = |text| verify(&hall(), text).unwrap().reason.unwrap();
    assert_eq!(reason("dRRRu"), "step 3 (right) is illegal: the box cannot move that way");
    assert_eq!(reason("rD"), "2 boxes are left off goals, at (column, row) (4, 2), (2, 3)");
    assert_eq!(verify(&hall(), "dRRRu").unwrap().route.to_string(), "dR");

    let level = "#####\n#@$.#\n#####".parse().unwrap();
    assert!(!verify(&level, "RR").unwrap().is_solved(), "a step after the end counts too");
    let nobody = "4 1\n.BT.".parse().unwrap();
    assert_names(&verify(&nobody, "").unwrap().reason.unwrap(), &["player"]);
}

#[test]
fn metrics_follow_their_definitions() {
    // Box lines, box changes, pushing sessions and player lines, counted on the board.
    let cases = [
        ("", [0, 0, 0, 0]),
        ("rrl", [0, 0, 0, 2]),
        ("rDD", [1, 1, 1, 2]),
        // Leaving a box and coming back to push it the same way begins no line.
        ("rDudD", [1, 1, 2, 4]),
        ("rDDldR", [2, 1, 2, 5]),
        ("rDDurRurDDldRllL", [5, 3, 5, 11]),
    ];
    for (text, expected) in cases {
        let m = Route::parse(&hall(), text).unwrap().metrics();
        assert_eq!(
            [m.box_lines, m.box_changes, m.pushing_sessions, m.player_lines],
            expected,
            "{text}"
        );
    }
    // Two boxes pushed one straight after the other share a session.
    let level = "######\n#@$ .#\n# $  #\n# .  #\n######".parse().unwrap();
    let m = Route::parse(&level, "RD").unwrap().metrics();
    assert_eq!([m.box_lines, m.box_changes, m.pushing_sessions], [2, 2, 1]);
}

#[test]
fn a_walk_is_shortest_and_moves_no_box() {
    let mut game = Game::new(&hall()).unwrap();
    assert_eq!(game.walk_to((1, 1)), Ok(0));
    assert_eq!(game.walk_to((4, 3)), Ok(7));
    assert_eq!(game.player(), (4, 3));
    assert!(game.steps().iter().all(|step| !step.push));
}

#[test]
fn a_refused_move_changes_nothing() {
    let board = "######\n#@$$ #\n#.#.##\n######\n";
    let mut game = Game::new(&board.parse().unwrap()).unwrap();
    assert_eq!(game.step(Direction::Right), Err(MoveError::BoxBlocked));
    assert_eq!(game.step(Direction::Up), Err(MoveError::Wall));
    for square in [(4, 1), (2, 1), (0, 0), (99, 0), (usize::MAX, usize::MAX)] {
        assert_eq!(game.walk_to(square), Err(MoveError::Unreachable));
    }
    assert_eq!((game.to_string().as_str(), game.steps()), (board, &[][..]));
}

#[test]
fn the_edge_of_a_course_map_is_a_wall() {
    let mut game = Game::new(&"3 1\nSBT".parse().unwrap()).unwrap();
    assert_eq!(game.step(Direction::Left), Err(MoveError::Wall));
    game.step(Direction::Right).unwrap();
    assert_eq!(game.step(Direction::Right), Err(MoveError::BoxBlocked));
    assert_eq!(game.to_level().to_course_map(), "3 1\n.SR\n");
}
