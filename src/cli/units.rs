//! Sizes, durations and counts, as people type and read them.

use std::time::Duration;

use sokolean::Objective;

pub const MIB: u64 = 1 << 20;

/// Splits `1.5 GiB` into its number and its unit, in small letters.
fn split(text: &str) -> Option<(f64, String)> {
    let text = text.trim();
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    Some((text[..end].parse().ok()?, text[end..].trim().to_ascii_lowercase()))
}

/// Reads `64MiB`, `500MB`, `4G` (binary) or a number of bytes.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let bytes = split(text).and_then(|(number, unit)| {
        if matches!(unit.as_str(), "" | "b") {
            return Some(number);
        }
        let power = "kmgt".find(unit.chars().next()?)? + 1;
        let base: f64 = match &unit[1..] {
            "" | "i" | "ib" => 1024.0,
            "b" => 1000.0,
            _ => return None,
        };
        Some(number * base.powi(power as i32))
    });
    match bytes {
        Some(bytes) if bytes < 2f64.powi(62) => Ok(bytes.round() as u64),
        Some(_) => Err("the size is too large".into()),
        None => Err("expected a size, such as 64MiB, 4GiB or 500MB".into()),
    }
}

/// Reads `500ms`, `30s`, `10m`, `8h`, `2d` or a number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let seconds = split(text).and_then(|(number, unit)| match unit.as_str() {
        "ms" => Some(number / 1000.0),
        "" | "s" => Some(number),
        "m" | "min" => Some(number * 60.0),
        "h" => Some(number * 3600.0),
        "d" => Some(number * 86400.0),
        _ => None,
    });
    match seconds {
        // Elsewhere 0 may mean "no limit" or "at once", so it has two readings.
        Some(0.0) => Err("the duration must be more than 0".into()),
        // A deadline is a time plus this, and must not overflow.
        Some(seconds) if seconds <= f64::from(u32::MAX) => Ok(Duration::from_secs_f64(seconds)),
        Some(_) => Err("the duration is too long".into()),
        None => Err("expected a duration, such as 500ms, 30s, 10m or 8h".into()),
    }
}

/// A size that [`parse_size`] reads back exactly.
pub fn exact_size(bytes: u64) -> String {
    let units = [("GiB", 1 << 30), ("MiB", MIB), ("GB", 1_000_000_000), ("MB", 1_000_000)];
    match units.iter().find(|(_, unit)| bytes.is_multiple_of(*unit)) {
        Some((name, unit)) => format!("{}{name}", bytes / unit),
        None => bytes.to_string(),
    }
}

/// A size, rounded for reading.
pub fn size(bytes: u64) -> String {
    scaled(bytes, 1024.0, [" B", " KiB", " MiB", " GiB", " TiB"])
}

/// A count, rounded for reading: `870`, `12.3M`.
pub fn rough(number: u64) -> String {
    scaled(number, 1000.0, ["", "k", "M", "G", "T"])
}

fn scaled(number: u64, base: f64, names: [&str; 5]) -> String {
    let power = (1..5).take_while(|&power| number as f64 >= base.powi(power)).count();
    let value = number as f64 / base.powi(power as i32);
    let decimals = usize::from(power > 0 && value < 100.0);
    format!("{value:.decimals$}{}", names[power])
}

/// What an objective counts.
pub fn cost_unit(objective: Objective) -> &'static str {
    if objective == Objective::Pushes { "pushes" } else { "moves" }
}

/// A count with its thousands marked.
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// A duration, rounded for reading: `0.42 s`, `3 min 07 s`, `8 h 05 min`.
pub fn duration(time: Duration) -> String {
    match time.as_secs() {
        ..10 => format!("{:.2} s", time.as_secs_f64()),
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min {:02} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {:02} min", seconds / 3600, seconds / 60 % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_binary_unless_they_end_in_a_plain_b() {
        for (text, bytes) in [
            ("64MiB", 67_108_864),
            ("64M", 67_108_864),
            ("64 mib", 67_108_864),
            ("500MB", 500_000_000),
            ("1.5G", 1_610_612_736),
            ("2kB", 2000),
            ("4096", 4096),
        ] {
            assert_eq!(parse_size(text), Ok(bytes), "{text}");
            assert_eq!(parse_size(&exact_size(bytes)), Ok(bytes), "{text}");
        }
    }

    #[test]
    fn durations_are_seconds_unless_they_have_a_unit() {
        for (text, millis) in
            [("500ms", 500), ("30", 30_000), ("1.5s", 1500), ("10m", 600_000), ("8h", 28_800_000)]
        {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
    }

    #[test]
    fn what_is_no_size_or_duration_is_refused() {
        for text in ["", "M", "-1", "1.2.3", "1e9", "nan", "4é", "1,5G", "99999999999999999999"] {
            assert!(parse_size(text).is_err(), "{text}");
            assert!(parse_duration(text).is_err(), "{text}");
        }
        assert!(parse_duration("0").is_err());
    }
}
