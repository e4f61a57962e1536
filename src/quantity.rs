//! Sizes and durations as people type them, for the command and for Python.

use std::time::Duration;

use bytesize::ByteSize;
use fundu::{CustomDurationParser, CustomTimeUnit, TimeUnit};

/// Reads `64MiB`, `500MB`, `4G` (binary) or a number of bytes.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let text = text.trim().to_ascii_lowercase();
    let ending = match text.chars().next_back() {
        Some('k' | 'm' | 'g' | 't') => "i",
        Some('0'..='9' | '.') => "b",
        _ => "",
    };
    match (text + ending).parse() {
        Ok(ByteSize(bytes)) if bytes < 1 << 62 => Ok(bytes),
        Ok(_) => Err("the size is too large".into()),
        Err(_) => Err("expected a size, such as 64MiB, 4GiB or 500MB".into()),
    }
}

/// Reads `500ms`, `30s`, `10m`, `8h`, `2d` or a number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let parser = CustomDurationParser::builder()
        .time_units(&[
            CustomTimeUnit::with_default(TimeUnit::MilliSecond, &["ms"]),
            CustomTimeUnit::with_default(TimeUnit::Second, &["s"]),
            CustomTimeUnit::with_default(TimeUnit::Minute, &["m", "min"]),
            CustomTimeUnit::with_default(TimeUnit::Hour, &["h"]),
            CustomTimeUnit::with_default(TimeUnit::Day, &["d"]),
        ])
        .allow_time_unit_delimiter()
        .disable_exponent()
        .disable_infinity()
        .build();
    match parser.parse(&text.trim().to_ascii_lowercase()).ok().and_then(|it| it.try_into().ok()) {
        // Elsewhere 0 may mean "no limit" or "at once", so it has two readings.
        Some(Duration::ZERO) => Err("the duration must be more than 0".into()),
        // A deadline is a time plus this, and must not overflow.
        Some(time) if time.as_secs() <= u32::MAX.into() => Ok(time),
        Some(_) => Err("the duration is too long".into()),
        None => Err("expected a duration, such as 500ms, 30s, 10m or 8h".into()),
    }
}
