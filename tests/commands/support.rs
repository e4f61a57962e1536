//! A user with a folder and a state directory of their own, and levels for them to solve.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

pub use crate::common::{Run, assert_names, fixture};

/// A level whose `--plain` search is too long to be an easy one, and its fewest moves, by a
/// separate move-by-move breadth-first search.
pub const MEDIUM: &str = "\
##########
#    #   #
# $ $  . #
#    # . #
#@ $   . #
# $ $# . #
#      . #
##########
";
pub const MEDIUM_MOVES: u64 = 53;

/// A level whose `--plain` search outlasts any test.
pub const ENDLESS: &str = "\
################
#@             #
# $ $ $ $ $    #
#  $ $ $ $ $   #
#              #
#              #
#              #
#         .....#
#         .....#
################
";

/// A level with one route: `length` pushes to the right.
pub fn corridor(length: usize) -> String {
    let wall = "#".repeat(length + 4);
    format!("{wall}\n#@${}.#\n{wall}\n", " ".repeat(length - 1))
}

pub struct User {
    home: TempDir,
}

impl User {
    /// A user whose file `levels.xsb` holds these levels.
    pub fn with(levels: &[impl AsRef<str>]) -> Self {
        let user = Self { home: tempfile::tempdir().unwrap() };
        let levels: Vec<_> = levels.iter().map(AsRef::as_ref).collect();
        user.write("levels.xsb", levels.join("\n"));
        user
    }

    /// A user with a copy of each file of `fixtures/cases`.
    pub fn with_cases() -> Self {
        let user = Self::with(&[corridor(1)]);
        for case in fs::read_dir(fixture("cases")).unwrap().map(Result::unwrap) {
            fs::copy(case.path(), user.path(case.file_name())).unwrap();
        }
        user
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a folder, in order; none if it does not exist.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let found = fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut names: Vec<_> =
            found.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Starts a shell command in which `sokolean` is the binary under test.
    pub fn start_shell(&self, script: &str) -> Job {
        let binaries = Path::new(env!("CARGO_BIN_EXE_sokolean")).parent().unwrap();
        let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
        let [out, err] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        // Under `nohup` a signal would stay ignored. The limit ends whatever outlives a killed test.
        let child = Command::new("env")
            .args(["--default-signal", "sh", "-c", &format!("ulimit -t 600; {script}")])
            .current_dir(self.home.path())
            .env("PATH", path)
            .env("XDG_STATE_HOME", self.path("state"))
            .stdin(Stdio::null())
            .stdout(File::create(&out).unwrap())
            .stderr(File::create(&err).unwrap())
            .spawn()
            .unwrap();
        Job { child, out, err }
    }

    pub fn start(&self, arguments: &str) -> Job {
        self.start_shell(&format!("exec sokolean {arguments}"))
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.start(arguments).wait()
    }

    /// Runs a command that must exit with `code`.
    #[track_caller]
    pub fn expect(&self, code: i32, arguments: &str) -> Run {
        let run = self.run(arguments);
        assert_eq!(run.code, code, "sokolean {arguments}\n{}{}", run.out, run.err);
        run
    }

    /// Waits until the search in `dir` has a checkpoint past `states` states, and gives it.
    pub fn checkpoint_past(&self, dir: &str, states: u64) -> Value {
        eventually(|| {
            let mut records = self.run(&format!("status {dir} --json")).json().into_iter();
            records.find(|record| record["status"] == "running" && expanded(record) > states)
        })
    }
}

/// A command in the background. It does not outlive its test.
pub struct Job {
    child: Child,
    out: NamedTempFile,
    err: NamedTempFile,
}

impl Job {
    /// Sends the signal of this name, such as `INT`.
    pub fn signal(&self, name: &str) {
        let script = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    /// Waits for its end, and gives the peak of its resident memory in MiB, as last seen.
    #[cfg(target_os = "linux")]
    pub fn wait_measured(mut self) -> (Run, u64) {
        let (file, mut peak) = (format!("/proc/{}/status", self.child.id()), 0);
        eventually(|| {
            let status = fs::read_to_string(&file).unwrap();
            let field = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
            let kib = field.and_then(|text| text.split_whitespace().next()?.parse::<u64>().ok());
            // Until the shell has started, the figure is this process's own.
            peak = kib.filter(|_| status.starts_with("Name:\tsokolean")).unwrap_or(peak);
            self.child.try_wait().unwrap()
        });
        (self.wait(), peak.div_ceil(1024))
    }

    /// Waits for its end. The code of a command that a signal killed is -1.
    pub fn wait(mut self) -> Run {
        let code = eventually(|| self.child.try_wait().unwrap()).code().unwrap_or(-1);
        let [out, err] = [&self.out, &self.err].map(|file| fs::read_to_string(file).unwrap());
        Run { code, out, err }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn eventually<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + crate::common::PATIENCE;
    loop {
        if let Some(found) = poll() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        sleep(Duration::from_millis(5));
    }
}

pub fn expanded(record: &Value) -> u64 {
    record["states_expanded"].as_u64().unwrap()
}

/// One field of each JSON line, as text.
pub fn column(run: &Run, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    run.json().iter().map(|record| text(&record[field])).collect()
}

/// The command that a stopped run printed, without the program's name.
pub fn advice(run: &Run) -> &str {
    let line = run.err.lines().find_map(|line| line.strip_prefix("to go on: sokolean "));
    line.unwrap_or_else(|| panic!("no command in {:?}", run.err))
}
