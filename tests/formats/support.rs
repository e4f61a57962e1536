//! What the tests share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use sokolean::{Collection, Entry, Format, Writer};

/// No command of a test takes this long unless it hangs.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

pub fn entries(bytes: impl Into<Vec<u8>>) -> Vec<Entry> {
    Collection::from_bytes("test", bytes).unwrap().entries().collect()
}

/// Each level as `title=row|row|row`, or as `title!reason` if it is faulty.
pub fn digest(bytes: impl Into<Vec<u8>>) -> Vec<String> {
    let describe = |entry: &Entry| {
        let title = entry.title.as_deref().unwrap_or_default();
        match &entry.level {
            Ok(level) => format!("{title}={}", level.to_string().trim_end().replace('\n', "|")),
            Err(fault) => format!("{title}!{}", fault.reason()),
        }
    };
    entries(bytes).iter().map(describe).collect()
}

/// Why the file, or its first faulty level, is refused.
pub fn refusal(bytes: impl Into<Vec<u8>>) -> String {
    let first_fault = |file: Collection| file.entries().find_map(|entry| entry.level.err());
    let fault = Collection::from_bytes("test", bytes).map_or_else(Some, first_fault);
    fault.expect("it is refused").to_string()
}

pub fn rewrite(collection: &Collection, format: Format) -> String {
    let mut writer = Writer::new(Vec::new(), format, &collection.about().unwrap()).unwrap();
    collection.entries().for_each(|entry| writer.write(&entry).unwrap());
    String::from_utf8(writer.finish().unwrap()).unwrap()
}

#[track_caller]
pub fn assert_names(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{message:?} does not name {part:?}");
    }
}

/// What a run of the command gave.
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn json(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Runs the command in `dir`, with `input` on standard input.
pub fn run_in(dir: &Path, args: &[&str], input: impl Into<Vec<u8>>) -> Run {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_sokolean"));
    let output =
        command.current_dir(dir).args(args).write_stdin(input).timeout(PATIENCE).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

/// Runs the command in the fixtures' folder.
pub fn run(args: &[&str]) -> Run {
    run_in(&fixture(""), args, "")
}
