//! Text on its way to a terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::Serialize;

static IS_MUTE: AtomicBool = AtomicBool::new(false);

/// Whether a terminal would act on the character, or reorder the line around it.
pub fn is_active(symbol: char) -> bool {
    symbol.is_control() || matches!(symbol, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from a file, as one line with no tab, and nothing that a terminal would act on.
pub fn safe(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let replace = |symbol| match symbol {
        '\t' | '\n' => ' ',
        _ if is_active(symbol) => '\u{fffd}',
        _ => symbol,
    };
    text.chars().map(replace).collect()
}

/// Writes a value as a line of JSON, and escapes the controls that JSON itself lets through.
pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_string(value)?;
    let mut written = 0;
    for (at, active) in json.char_indices().filter(|&(_, symbol)| is_active(symbol)) {
        write!(out, "{}\\u{:04x}", &json[written..at], u32::from(active))?;
        written = at + active.len_utf8();
    }
    writeln!(out, "{}", &json[written..])
}

/// Leaves all further notes, warnings and errors to another process.
#[cfg(feature = "mpi")]
pub fn mute() {
    IS_MUTE.store(true, Relaxed);
}

/// Prints on standard error, made safe line by line. Unlike `eprintln!`, it never panics.
pub fn note(message: impl Display) {
    if IS_MUTE.load(Relaxed) {
        return;
    }
    let lines: String =
        message.to_string().lines().map(|line| safe(line).into_owned() + "\n").collect();
    // With standard error gone, there is nobody to tell.
    let _ = io::stderr().write_all(lines.as_bytes());
}

pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

pub fn error(message: impl Display) {
    note(format_args!("error: {message}"));
}
