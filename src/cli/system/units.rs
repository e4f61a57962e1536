//! Sizes, durations and counts, as people type and read them.

use std::time::Duration;

use sokolean::Objective;
pub use sokolean::system::{parse_duration, parse_size};

pub const MIB: u64 = 1 << 20;

/// A size that [`parse_size`] reads back exactly.
pub fn exact_size(bytes: u64) -> String {
    let units = [("GiB", 1 << 30), ("MiB", MIB), ("GB", 1_000_000_000), ("MB", 1_000_000)];
    match units.iter().find(|(_, unit)| bytes.is_multiple_of(*unit)) {
        Some((name, unit)) => format!("{}{name}", bytes / unit),
        None => bytes.to_string(),
    }
}

/// A duration that [`parse_duration`] reads back, to the millisecond.
pub fn exact_duration(time: Duration) -> String {
    let (millis, units) = (time.as_millis().max(1), [("h", 3_600_000), ("m", 60_000), ("s", 1000)]);
    let (name, unit) =
        units.into_iter().find(|it| millis.is_multiple_of(it.1)).unwrap_or(("ms", 1));
    format!("{}{name}", millis / unit)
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
    if objective.first() == Objective::Pushes { "pushes" } else { "moves" }
}

pub fn moves_and_pushes(moves: usize, pushes: usize) -> String {
    let (s, es) = (if moves == 1 { "" } else { "s" }, if pushes == 1 { "" } else { "es" });
    format!("{moves} move{s} and {pushes} push{es}")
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

    /// Each number, gap and unit that 0.1.0 took, in either case.
    fn spellings(unit: &str) -> impl Iterator<Item = (String, f64)> {
        let numbers = [("3", 3.0), ("007", 7.0), ("1.5", 1.5), (".5", 0.5), ("2.", 2.0)];
        numbers.into_iter().flat_map(move |(number, value)| {
            let forms = [format!("{number}{unit}"), format!(" {number} \t{unit} ")];
            forms.into_iter().flat_map(move |text| [(text.to_uppercase(), value), (text, value)])
        })
    }

    #[test]
    fn every_released_spelling_of_a_size_parses() {
        let mut units = vec![(String::new(), 1.0), ("b".to_owned(), 1.0)];
        for (power, prefix) in (1..).zip(["k", "m", "g", "t"]) {
            for (ending, base) in [("", 1024_f64), ("i", 1024.0), ("iB", 1024.0), ("B", 1000.0)] {
                units.push((format!("{prefix}{ending}"), base.powi(power)));
            }
        }
        for (unit, bytes) in &units {
            for (text, number) in spellings(unit) {
                assert_eq!(parse_size(&text), Ok((number * bytes) as u64), "{text:?}");
            }
        }
    }

    #[test]
    fn every_released_spelling_of_a_duration_parses() {
        let minute = 60_000.0;
        let units = [("ms", 1.0), ("", 1e3), ("s", 1e3), ("m", minute), ("min", minute)];
        for (unit, millis) in
            units.into_iter().chain([("h", 60.0 * minute), ("d", 1440.0 * minute)])
        {
            for (text, number) in spellings(unit) {
                let time = Duration::from_micros((number * millis * 1e3) as u64);
                assert_eq!(parse_duration(&text), Ok(time), "{text:?}");
            }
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
