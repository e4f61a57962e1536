//! `play` and `replay` without a terminal.

use crate::{Desk, ROUTE, Run, XSB};

/// What is printed for the level with these two rows between its walls.
fn board(rows: [&str; 2]) -> String {
    let spaced =
        |row: &str| row.chars().flat_map(|square| [square, ' ']).collect::<String>() + "\n";
    ["#######", rows[0], rows[1], "#######", ""].map(spaced).concat()
}

fn start() -> String {
    board(["#@ $ .#", "#  $ .#"])
}

fn play(input: impl Into<Vec<u8>>) -> Run {
    Desk::new().typing("play level.xsb --lines", input).exits(0)
}

fn warnings(run: &Run) -> usize {
    run.err.matches("warning:").count()
}

#[test]
fn the_board_is_printed_at_the_start_and_after_each_line() {
    let run = play("lll\n\njjkll\nq\n").says("Solved in 8 moves and 4 pushes");
    let half = board(["#   @*#", "#  $ .#"]);
    let end = board(["#    *#", "#   @*#"]);
    assert_eq!(run.out, format!("{}{half}{half}{end}{ROUTE}\n", start()));
    assert!(run.out.starts_with("# # # # # # # \n# @   $   . # \n"));
    assert_eq!(warnings(&run), 0);
}

#[test]
fn four_digits_walk_to_a_column_and_row() {
    let run = play("0202l\n");
    assert!(run.out.starts_with(&(start() + &board(["#  $ .#", "#  @$.#"]))));
    assert_eq!(run.out.lines().last().unwrap().len(), 3);
    assert_eq!(warnings(&run), 0);
}

#[test]
fn u_takes_back_a_move_as_far_as_the_start() {
    let run = play("ll\nuuuk\n");
    assert!(run.out.ends_with(&(board(["#  $ .#", "#@ $ .#"]) + "d\n")), "{}", run.out);
    assert_eq!(warnings(&run), 1);
}

#[test]
fn each_mistake_gets_one_warning_and_play_goes_on() {
    let mistakes: [&[u8]; 11] =
        [b"x", b"L", b" ", b"\xff", b"\x1b", b"i", b"020", b"0000", b"0301", b"0501", b"9999"];
    for mistake in mistakes {
        let run = play([mistake, b"k\n"].concat());
        assert_eq!(run.out, start() + &board(["#  $ .#", "#@ $ .#"]) + "d\n", "{mistake:?}");
        assert_eq!(warnings(&run), 1, "{}", run.err);
        assert!(!run.err.contains('\x1b'));
    }
}

#[test]
fn nothing_happens_before_a_newline_or_after_q() {
    assert_eq!(play("ll").says("no newline").out, start() + "\n");
    assert_eq!(play("kql\nl\n").out, start() + &board(["#  $ .#", "#@ $ .#"]) + "d\n");
    assert_eq!(warnings(&play("l\r\nq\r\n")), 0);
}

#[test]
fn the_printed_route_carries_on() {
    let desk = Desk::new();
    let first = desk.typing("play map.in", "lll\n").exits(0);
    assert_eq!(first.out.lines().last(), Some("RRR"));
    let second = desk.typing("play map.in --route RRR", "jjkll\n").exits(0).says("Solved");
    assert!(second.out.starts_with(&board(["#   @*#", "#  $ .#"])));
    assert_eq!(second.out.lines().last(), Some("RRRLLDRR"));
    desk.run("play map.in --route RU").exits(1).says("step 2");
}

#[test]
fn a_collection_starts_at_level_1_and_ragged_rows_are_filled_out() {
    let desk = Desk::new().with("two.xsb", &format!("{XSB}\n###\n#+###\n#$  #\n#####\n"));
    assert_eq!(desk.run("play two.xsb").exits(0).out, start() + "\n");
    assert!(desk.run("play two.xsb --level 2").out.starts_with("# # #     \n# + # # # \n"));
    desk.run("play two.xsb --level 3").exits(2).says("no level 3");
    desk.typing("play -", XSB).exits(2).says("standard input");
}

#[test]
fn a_box_that_can_reach_no_goal_is_reported() {
    let desk = Desk::new().with("a.xsb", "######\n#    #\n#@$  #\n#  . #\n######\n");
    assert!(!desk.typing("play a.xsb", "l\n").exits(0).err.contains("stuck"));
    desk.typing("play a.xsb", "ll\n").exits(0).says("0402 is stuck");
}

#[test]
fn replay_prints_the_start_and_each_move() {
    let desk = Desk::new();
    let out = desk.run(&format!("replay level.xsb --route {ROUTE}")).exits(0).out;
    assert_eq!(out.matches("\n\n").count(), ROUTE.len() + 1);
    assert!(out.starts_with(&start()) && out.ends_with(&board(["#    *#", "#   @*#"])));
    let short = desk.run("replay level.xsb --route r").exits(1).says("does not solve");
    assert_eq!(short.out, start() + &board(["# @$ .#", "#  $ .#"]));
}
