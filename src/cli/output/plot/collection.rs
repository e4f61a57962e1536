//! The plot of a collection: how far each level's best route and bound lie from its record, and its time.

use std::path::Path;

use plotters::prelude::*;

use super::{Area, BEST, BOUND, DISK, Drawn, GREY, chart, legend, time_unit};
use crate::cli::report::{Record, Totals, fate};
use crate::cli::system::{Failure, units};

/// A first route may be many times too long. The axis ends at this many per cent.
const HIGHEST: f64 = 50.0;

/// One level. The costs are in per cent above its record, or without one above its best route.
struct Column {
    at: f64,
    best: Option<f64>,
    bound: Option<f64>,
    is_proved: bool,
    seconds: f64,
}

/// The levels of several files are numbered on.
pub fn write(
    name: &str,
    records: impl Iterator<Item = Record>,
    path: &Path,
) -> Result<(), Failure> {
    let (mut columns, mut totals, mut unit) = (Vec::new(), Totals::default(), "");
    for record in records {
        let cost = |counts| fate::cost(record.objective, counts).0 as f64;
        let base = record.initial().or(record.counts()).map(cost);
        let above = |it: Option<f64>| Some(100.0 * (it? - base?) / base?.max(1.0));
        columns.push(Column {
            at: if record.file.is_some() { columns.len() + 1 } else { record.level } as f64,
            best: above(record.counts().map(cost)).map(|it| it.min(HIGHEST)),
            bound: above(record.lower_bound.map(f64::from)),
            is_proved: !record.is_open() && record.lower_bound.is_some(),
            seconds: record.seconds,
        });
        totals.add(&record);
        unit = units::cost_unit(record.objective);
    }
    let words = totals.describe(&totals.time());
    let (first, rest) = words.split_once('\n').unwrap_or((&words, ""));
    let headings = [name.to_owned(), first.to_owned(), rest.replace('\n', "; ")];
    super::write(path, headings, |upper, lower| draw(&columns, unit, upper, lower))
}

fn draw(columns: &[Column], unit: &str, upper: &Area, lower: &Area) -> Drawn {
    let across = || (columns[0].at - 0.9..columns[columns.len() - 1].at + 0.9, "level", 0);
    let bar = |at: f64, from, to, style: ShapeStyle| {
        Rectangle::new([(at - 0.35, from), (at + 0.35, to)], style)
    };
    let costs = || columns.iter().flat_map(|it| [it.best, it.bound]).flatten();
    let (low, high) = (costs().fold(-1.0, f64::min), costs().fold(0.0, f64::max));
    // The legend has the room below the lowest mark.
    let heights = low - 0.55 * (high - low)..high + 0.08 * (high - low);
    let mut costs = chart(upper, across(), (heights, &format!("{unit}, % above the record"), 1))?;
    costs.draw_series(LineSeries::new([(across().0.start, 0.0), (across().0.end, 0.0)], GREY))?;
    let open = BOUND.mix(0.45).filled();
    let gaps = columns.iter().filter_map(|it| Some(bar(it.at, it.bound?, it.best?, open)));
    let series = costs.draw_series(gaps)?.label("down to the lower bound");
    series.legend(move |(x, y)| Rectangle::new([(x + 3, y - 6), (x + 15, y + 6)], open));
    for (is_proved, colour, label) in [(false, BEST, "best route"), (true, DISK, "proved optimal")]
    {
        let chosen = columns.iter().filter(|it| it.is_proved == is_proved);
        let dots = chosen.filter_map(|it| Some(Circle::new((it.at, it.best?), 3, colour.filled())));
        let series = costs.draw_series(dots)?.label(label);
        series.legend(move |(x, y)| Circle::new((x + 9, y), 3, colour.filled()));
    }
    legend(&mut costs, SeriesLabelPosition::LowerRight)?;

    let longest = columns.iter().map(|it| it.seconds).fold(0.01, f64::max);
    let (name, scale) = time_unit(longest);
    let mut times = chart(lower, across(), (0.0..1.08 * longest / scale, name, 3))?;
    let shade = |it: &Column| if it.is_proved { DISK.mix(0.6) } else { GREY.mix(0.45) }.filled();
    times
        .draw_series(columns.iter().map(|it| bar(it.at, 0.0, it.seconds / scale, shade(it))))
        .map(drop)
}
