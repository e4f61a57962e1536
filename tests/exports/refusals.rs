//! An export that cannot be done says why, and leaves every file as it was.

use crate::eventually;
use crate::{Desk, ROUTE, Run, XSB};

#[track_caller]
fn refused(desk: &Desk, words: &str, code: i32, reason: &str) {
    let contents = || desk.files().iter().map(|name| desk.read(name)).collect::<Vec<_>>();
    let before = contents();
    desk.run(words).exits(code).says(reason);
    assert_eq!(contents(), before);
}

#[test]
fn a_route_that_does_not_solve_the_level_is_not_written() {
    let desk = Desk::new().with("a.txt", "old");
    refused(&desk, "export level.xsb --route ru -o a.txt", 1, "step 2");
    refused(&desk, "export level.xsb --route rRR -o a.txt", 1, "(3, 2)");
    refused(&desk, "export level.xsb --route rx -o a.txt", 2, "'x'");
}

#[test]
fn a_bad_path_is_refused_before_any_search() {
    let desk = Desk::new();
    refused(&desk, "export level.xsb -o a.png", 2, ".gif");
    refused(&desk, "export level.xsb -o missing/a.gif", 4, "missing/a.gif");
    refused(&desk, "export level.xsb -o map.in/a.gif", 4, "map.in/a.gif");
}

#[test]
fn a_format_for_one_level_asks_which() {
    let desk = Desk::new().with("two.xsb", &format!("{XSB}\n{XSB}"));
    for extension in ["txt", "out", "gif", "html"] {
        refused(&desk, &format!("export two.xsb -o a.{extension}"), 2, "--level");
    }
    refused(&desk, &format!("export two.xsb --route {ROUTE} -o a.sok"), 2, "--level");
    refused(&desk, "replay two.xsb", 2, "--level");
}

#[test]
fn the_level_file_is_not_replaced_by_less_than_it_holds() {
    let desk = Desk::new().with("two.sok", &format!("{XSB}\n{XSB}")).with("one.txt", XSB);
    refused(&desk, "convert two.sok --level 1 -o ./two.sok", 2, "lose levels");
    refused(&desk, "export one.txt -o one.txt", 2, "lose levels");
}

#[test]
fn a_detail_file_past_its_limit_is_refused() {
    let map = format!("100 100\nSBT{}\n", ".".repeat(97)) + &(".".repeat(100) + "\n").repeat(99);
    let desk = Desk::new().with("wide.in", &map);
    refused(&desk, "export wide.in --route 300000(du)r -o a.out", 2, "limit of 4 GiB");
}

#[test]
fn a_signal_during_the_write_leaves_no_file_behind() {
    let desk = Desk::new();
    let before = desk.files();
    let mut command =
        desk.command(&format!("export level.xsb --route 2000000(rl){ROUTE} -o a.gif"));
    let mut child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let has_bytes = |name: &String| desk.path(name).metadata().is_ok_and(|it| it.len() > 1000);
    eventually(|| desk.files().iter().any(has_bytes) || child.try_wait().unwrap().is_some());
    crate::screen::signal(&child, "INT");
    if !eventually(|| child.try_wait().unwrap().is_some()) {
        child.kill().unwrap();
    }
    Run::from(child.wait_with_output().unwrap()).exits(3).says("not written");
    assert_eq!(desk.files(), before);
}
