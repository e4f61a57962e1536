//! A forecast in words. It is rough, so it is a range, or only a least time.

use std::time::Duration;

use sokolean::Forecast;

use crate::cli::system::units;

const UNITS: [(&str, f64); 5] = [
    ("second", 1.0),
    ("minute", 60.0),
    ("hour", 3600.0),
    ("day", 86_400.0),
    ("year", 31_557_600.0),
];

/// For a table's cell.
pub fn brief(forecast: &Forecast) -> String {
    if forecast.out_of_reach { "out of reach".to_owned() } else { time(forecast) }
}

pub fn describe(forecast: &Forecast) -> String {
    if forecast.out_of_reach {
        return "a proof is out of reach".to_owned();
    }
    let disk = match forecast.disk_range {
        (_, 0) => String::new(),
        (least, _) if forecast.is_open_ended => {
            format!(", with over {} of disk", units::size(least))
        }
        (least, most) if least == 0 || units::size(least) == units::size(most) => {
            format!(", with up to {} of disk", units::size(most))
        }
        (least, most) => format!(", with {} to {} of disk", units::size(least), units::size(most)),
    };
    format!("a proof in {}{disk}", time(forecast))
}

/// The warning for a search that will probably need more than `limit` bytes of disk.
pub fn disk_warning(forecast: Option<&Forecast>, limit: Option<u64>) -> Option<String> {
    let (forecast, limit) = (forecast?, limit?);
    if forecast.disk_bytes <= limit {
        return None;
    }
    let needed = match forecast.out_of_reach {
        true => "far more".to_owned(),
        false if forecast.is_open_ended => "more, it seems".to_owned(),
        false => format!("about {}", units::size(forecast.disk_bytes)),
    };
    let room = units::size(limit);
    Some(format!(
        "the disk will not last: the search has room for {room}, and a proof needs {needed}"
    ))
}

fn time(forecast: &Forecast) -> String {
    if forecast.is_open_ended {
        format!("over {}", words(rounded(forecast.time_range.0)))
    } else {
        span(forecast.time_range)
    }
}

fn words((count, unit): (u64, &str)) -> String {
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

/// Such as `2 to 8 hours`, or `40 minutes to 3 hours`.
fn span((least, most): (Duration, Duration)) -> String {
    let (from, to) = (rounded(least), rounded(most));
    if from == to {
        format!("about {}", words(to))
    } else if from.1 == to.1 {
        format!("{} to {}", from.0, words(to))
    } else {
        format!("{} to {}", words(from), words(to))
    }
}

/// A whole number of the largest unit that fits one and a half times. Past 20 it is a multiple of 5.
fn rounded(time: Duration) -> (u64, &'static str) {
    let seconds = time.as_secs_f64();
    let &(name, length) = UNITS.iter().rfind(|unit| seconds >= 1.5 * unit.1).unwrap_or(&UNITS[0]);
    let step = if seconds / length > 20.0 { 5.0 } else { 1.0 };
    (((seconds / length / step).round() * step).max(1.0) as u64, name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_given_in_round_numbers_of_fitting_units() {
        for (least, most, words) in [
            (0, 1, "about 1 second"),
            (3, 43, "3 to 45 seconds"),
            (2400, 11_000, "40 minutes to 3 hours"),
            (7300, 29_000, "2 to 8 hours"),
            (100_000, 900_000, "30 hours to 10 days"),
        ] {
            assert_eq!(span((Duration::from_secs(least), Duration::from_secs(most))), words);
        }
    }
}
