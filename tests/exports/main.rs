//! `export`, `replay` and `play`, run as a user runs them.

mod files;
mod gif;
mod lines;
mod refusals;
mod screen;
mod solving;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// Two boxes, and a route that solves it, worked out by hand.
const XSB: &str = "#######\n#@ $ .#\n#  $ .#\n#######\n";
const COURSE: &str = "7 4\n#######\n#S.B.T#\n#..B.T#\n#######\n";
const ROUTE: &str = "rRRlldRR";

/// No command of a test takes this long unless it hangs.
const PATIENCE: Duration = Duration::from_secs(120);

/// Waits until `holds` does, and says whether that ever happened.
fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + PATIENCE;
    let pause = || std::thread::sleep(Duration::from_millis(5));
    std::iter::repeat_with(pause).take_while(|()| Instant::now() < deadline).any(|()| holds())
}

/// A folder to run in, with `level.xsb` and `map.in`, and a state directory of its own.
struct Desk(TempDir);

struct Run {
    code: i32,
    out: String,
    err: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let code = output.status.code().expect("no signal ended it");
        Self { code, out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.err);
        self
    }

    #[track_caller]
    fn says(self, words: &str) -> Self {
        assert!(self.err.contains(words), "{words:?} is not in {:?}", self.err);
        self
    }
}

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap()).with("level.xsb", XSB).with("map.in", COURSE)
    }

    fn with(self, name: &str, text: &str) -> Self {
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap().flatten();
        let mut names: Vec<_> = entries.map(|it| it.file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `words` are the arguments, with spaces between them.
    fn command(&self, words: &str) -> Command {
        // Under `nohup` a signal would stay ignored.
        let mut command = Command::new("env");
        command.args(["--default-signal", env!("CARGO_BIN_EXE_sokolean")]);
        command.args(words.split(' ')).current_dir(self.0.path());
        command.env("XDG_STATE_HOME", self.path("state"));
        command
    }

    fn run(&self, words: &str) -> Run {
        self.typing(words, "")
    }

    fn typing(&self, words: &str, input: impl Into<Vec<u8>>) -> Run {
        let mut command = assert_cmd::Command::from_std(self.command(words));
        command.write_stdin(input).timeout(PATIENCE).output().unwrap().into()
    }
}
