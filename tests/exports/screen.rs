//! `play`, `replay` and a collection's table on a pseudo-terminal, whose screen is read through an emulator.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, Winsize};

use crate::{Desk, PATIENCE, ROUTE, XSB, eventually};

pub fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

struct Terminal {
    child: Child,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
}

impl Terminal {
    fn open(desk: &Desk, words: &str) -> Self {
        let mut terminal = Self::start(desk, words);
        terminal.expect("", "quit");
        terminal
    }

    fn start(desk: &Desk, words: &str) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY;
        let keyboard = File::from(pty::openpt(flags).unwrap());
        pty::grantpt(&keyboard).and_then(|()| pty::unlockpt(&keyboard)).unwrap();
        let size = Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 };
        termios::tcsetwinsize(&keyboard, size).unwrap();
        let name = pty::ptsname(&keyboard, Vec::new()).unwrap();
        let name = std::ffi::OsStr::from_bytes(name.to_bytes());
        let mut options = File::options();
        options.read(true).write(true).custom_flags(libc::O_NOCTTY);
        let end = || options.open(name).unwrap();

        let mut command = desk.command(words);
        command.env("TERM", "xterm").stdin(end()).stdout(end()).stderr(end());
        // A session of its own keeps it from the terminal that runs the tests.
        #[allow(unsafe_code)]
        // SAFETY: the closure makes one system call, and touches no memory.
        unsafe {
            command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
        }
        let child = command.spawn().unwrap();
        let (sender, output) = mpsc::channel();
        let mut reader = keyboard.try_clone().unwrap();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                let _ = sender.send(bytes[..count].to_vec());
            }
        });
        Self { child, keyboard, output, emulator: vt100::Parser::default() }
    }

    fn next_output(&self, deadline: Instant) -> Option<Vec<u8>> {
        self.output.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok()
    }

    /// Types `keys`, and waits until `text` is on the screen. Returns its column and row.
    #[track_caller]
    fn expect(&mut self, keys: &str, text: &str) -> (usize, usize) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        let deadline = Instant::now() + PATIENCE;
        loop {
            let screen = self.emulator.screen();
            for (row, line) in screen.rows(0, 80).enumerate() {
                if let Some(start) = line.find(text) {
                    return (line[..start].chars().count(), row);
                }
            }
            match self.next_output(deadline) {
                Some(bytes) => self.emulator.process(&bytes),
                None => panic!("{text:?} never came:\n{}", screen.contents()),
            }
        }
    }

    /// Types `keys`, and checks that the program exits 0 with the terminal as it found it.
    /// Returns what it left on the screen.
    #[track_caller]
    fn close(&mut self, keys: &str) -> String {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        let deadline = Instant::now() + PATIENCE;
        while let Some(bytes) = self.next_output(deadline) {
            self.emulator.process(&bytes);
        }
        let screen = self.emulator.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor(), "{}", screen.contents());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        let modes = termios::tcgetattr(&self.keyboard).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ECHO | LocalModes::ICANON));
        assert!(eventually(|| self.child.try_wait().unwrap().is_some()), "it never ended");
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
        screen.contents()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn a_level_is_played_with_keys_a_click_undo_redo_and_restart() {
    let desk = Desk::new();
    let mut terminal = Terminal::open(&desk, "play level.xsb");
    let (column, row) = terminal.expect("", "(@@)");
    terminal.expect("l\x1b[C\x1b[C", "Moves 3  Pushes 2");
    terminal.expect("l", "the box cannot move");
    terminal.expect("u", "Moves 2  Pushes 1");
    terminal.expect("r", "Moves 0  Pushes 0");
    terminal.expect("yyy", "Moves 3  Pushes 2");
    // One square right of the start and one down, in cells counted from 1.
    terminal.expect(&format!("\x1b[<0;{};{}M", column + 5, row + 3), "Moves 6  Pushes 2");
    terminal.expect("ll", "Solved in 8 moves");
    assert_eq!(terminal.close("q").lines().last(), Some(ROUTE));
}

#[test]
fn every_way_out_restores_the_terminal_and_prints_the_route() {
    let desk = Desk::new();
    for (keys, name) in [("\x03", None), ("", Some("TERM")), ("", Some("INT"))] {
        let mut terminal = Terminal::open(&desk, "play level.xsb --route r");
        terminal.expect("l", "Moves 2");
        name.inspect(|name| signal(&terminal.child, name));
        assert_eq!(terminal.close(keys).lines().last(), Some("rR"));
    }
}

#[test]
fn turning_levels_skips_faulty_ones_keeps_the_moves_and_shows_titles_as_text() {
    let levels = format!("{XSB}\n#####\n# $.#\n#####\n\n{XSB}Title: a\x1b[2Jb\n");
    let desk = Desk::new().with("three.sok", &levels);
    let mut terminal = Terminal::open(&desk, "play three.sok");
    terminal.expect("llp", "This is the first level");
    terminal.expect("n", "Skipped 1 faulty level");
    terminal.expect("k", "Moves 1  Pushes 0   Level 3 of 3: a");
    terminal.expect("", "[2Jb");
    terminal.expect("p", "Moves 2  Pushes 1   Level 1 of 3");
    let left = terminal.close("q");
    assert!(left.contains("--level 3 --route d") && left.ends_with("\nrR"), "{left}");
}

#[test]
fn the_keys_are_listed_and_a_level_is_chosen_by_its_number() {
    let levels = format!("{XSB}\n#####\n# $.#\n#####\n{}", format!("\n{XSB}").repeat(10));
    let desk = Desk::new().with("twelve.sok", &levels);
    let mut terminal = Terminal::open(&desk, "play twelve.sok");
    terminal.expect("l?", "Go to a level by its number");
    terminal.expect("l", "Moves 1  Pushes 0   Level 1 of 12");
    terminal.expect("g2\r", "Level 2 is faulty");
    terminal.expect("g13\r", "There is no level 13");
    terminal.expect("g13\x7f2\r", "Level 12 of 12");
    terminal.expect("?", "Press any");
    terminal.expect("\x1b", "Level 12 of 12");
    assert!(terminal.close("q").contains("--level 1 --route r"));
}

#[test]
fn hints_lead_to_the_end_and_know_a_lost_position() {
    let desk = Desk::new().with("a.xsb", "######\n#    #\n#@$  #\n#  . #\n######\n");
    let mut terminal = Terminal::open(&desk, "play a.xsb");
    terminal.expect("ll", "The box at (4, 2) is stuck for good");
    terminal.expect("h", "no solution from here");
    terminal.expect("uh", "Hint: go up");
    terminal.expect("h", "Solved in 4 moves");
    assert_eq!(terminal.close("q").lines().last(), Some("RurD"));
}

#[test]
fn replay_plays_to_the_end_and_steps_both_ways() {
    let desk = Desk::new();
    let mut terminal = Terminal::open(&desk, &format!("replay level.xsb --route {ROUTE}"));
    terminal.expect("++", "Solved!");
    terminal.expect("\x1b[D\x1b[D", "Moves 6/8  Pushes 2/4");
    terminal.expect("-", "Paused at 16 moves/s");
    terminal.expect("\x1b[H\x1b[C", "Moves 1/8  Pushes 0/4");
    terminal.expect(" ", "Moves 8/8  Pushes 4/4");
    terminal.close("q");
}

#[test]
fn a_collection_shows_its_table_and_no_routes() {
    let hard = include_str!("../../fixtures/loading_bay.xsb");
    let easy = format!("{XSB}Title: {}\n\nSolution\nrl{ROUTE}\n", "Long ".repeat(30));
    let desk = Desk::new().with("pack.sok", &format!("{hard}\n{easy}"));
    let mut terminal = Terminal::start(&desk, "solve pack.sok --threads 1");
    terminal.expect("", "running          Loading Bay");
    terminal.expect("", "1 of 2 levels done");
    signal(&terminal.child, "INT");
    terminal.expect("", "to go on");
    let screen = terminal.emulator.screen().contents();
    let rows = Vec::from_iter(screen.lines());
    assert!(rows[0].starts_with("level") && rows[1].contains("stopped"), "{screen}");
    assert!(rows[2].contains("10/4") && rows[2].contains("optimal, beaten"), "{screen}");
    assert!(
        rows[2].ends_with('…') && rows[3].starts_with("2 levels") && !screen.contains("RR"),
        "{screen}"
    );
}
