//! The plot of a search: its bound, its best route and its disk against time, with the forecast.

use std::path::Path;

use plotters::prelude::*;
use sokolean::{Forecast, Moment, Saved};

use super::{Area, BEST, BOUND, Chart, DISK, Drawn, GREY, chart, legend, time_unit};
use crate::cli::report::{Record, forecast};
use crate::cli::system::{Failure, units};

/// The time axis ends at this many times the time spent, so that a far forecast leaves the past legible.
/// It ends at the second if the forecast's range would not show anyway.
const FURTHEST: f64 = 4.0;
const NEAREST: f64 = 1.25;
/// The costs of this first share of the time do not set the scale: they would flatten all the rest.
const OPENING: f64 = 0.002;

type Point = (f64, f64);

pub fn write(saved: &Saved, path: &Path) -> Result<(), Failure> {
    let (plot, record) = (Plot::new(saved), Record::from(&saved.report));
    let title = record.title.as_ref().map(|title| format!(": {title}")).unwrap_or_default();
    let time = units::duration(record.elapsed());
    let standing = format!("{} after {time}: {}", record.status, record.describe_route());
    let ahead = record.forecast.as_ref().map(|it| format!("forecast: {}", forecast::describe(it)));
    let headings = [format!("Level {}{title}", record.level), standing, ahead.unwrap_or_default()];
    super::write(path, headings, |upper, lower| plot.costs(upper).and_then(|()| plot.disk(lower)))
}

struct Plot<'a> {
    saved: &'a Saved,
    record: Record,
    /// The name of the time axis's unit, and its seconds.
    unit: (&'static str, f64),
    /// The last checkpoint and the end of the axis, in that unit.
    now: f64,
    end: f64,
}

impl<'a> Plot<'a> {
    fn new(saved: &'a Saved) -> Self {
        let record = Record::from(&saved.report);
        let now = record.seconds.max(0.001);
        let last = record.forecast.and_then(Forecast::foretold).map_or(now, |forecast| {
            let (soonest, latest) = forecast.time_range;
            let shows = now + soonest.as_secs_f64() < FURTHEST * now;
            if shows { (now + latest.as_secs_f64()).min(FURTHEST * now) } else { NEAREST * now }
        });
        let end = last * 1.02;
        let unit = time_unit(end);
        Self { saved, record, unit, now: now / unit.1, end: end / unit.1 }
    }

    fn costs(&self, area: &Area) -> Drawn {
        let bounds = self.steps(|moment| moment.lower_bound.filter(|&it| it > 0).map(f64::from));
        let routes = self.steps(|moment| moment.best.map(f64::from));
        let shown = bounds.iter().chain(&routes).filter(|point| point.0 >= OPENING * self.now);
        let costs = || shown.clone().map(|point| point.1);
        let least = costs().reduce(f64::min).unwrap_or(0.0);
        // A first route may be many times too long.
        let lasts = bounds.last().into_iter().chain(routes.last());
        let last = lasts.map(|point| point.1).fold(least, f64::max);
        let most = costs().fold(last, f64::max).min(last + (last - least).max(4.0));
        let margin = ((most - least) * 0.08).max(2.0);
        let (low, high) = ((least - margin).max(0.0), most + margin);
        let unit = units::cost_unit(self.record.objective.first());
        let mut chart = chart(area, (0.0..self.end, self.unit.0, 4), (low..high, unit, 0))?;
        self.band(&mut chart, true)?;
        for (points, colour, label) in
            [(routes, BEST, "best route"), (bounds, BOUND, "lower bound")]
        {
            if !points.is_empty() {
                let style = colour.stroke_width(2);
                let shown = points.iter().skip_while(|it| !(low..=high).contains(&it.1)).copied();
                chart
                    .draw_series(LineSeries::new(shown, style))?
                    .label(label)
                    .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
                chart.draw_series(
                    points.last().map(|&point| Circle::new(point, 3, colour.filled())),
                )?;
            }
        }
        legend(&mut chart, SeriesLabelPosition::LowerRight)
    }

    fn disk(&self, area: &Area) -> Drawn {
        let peak = self.saved.timeline.iter().map(|moment| moment.disk_bytes).max().unwrap_or(0);
        let last = self.saved.timeline.last().map_or(0, |moment| moment.disk_bytes) as f64;
        // The line to the forecast ends with the axis.
        let ahead = self.record.forecast.and_then(Forecast::foretold).map(|forecast| {
            let further = forecast.time.as_secs_f64() / self.unit.1;
            let share = ((self.end - self.now) / further).min(1.0);
            (
                self.now + share * further,
                last + share * (forecast.disk_bytes as f64 - last).max(0.0),
            )
        });
        let most = ahead.map_or(0.0, |point| point.1).max(peak as f64).max(1024.0);
        let scales = [("disk, TiB", 40), ("disk, GiB", 30), ("disk, MiB", 20)]
            .map(|it| (it.0, 2_f64.powi(it.1)));
        let (name, scale) =
            scales.into_iter().find(|it| most >= 3.0 * it.1).unwrap_or(("disk, KiB", 1024.0));
        let mut chart =
            chart(area, (0.0..self.end, self.unit.0, 4), (0.0..most / scale * 1.08, name, 1))?;
        self.band(&mut chart, false)?;
        let sizes =
            self.saved.timeline.iter().map(|it| (self.time(it), it.disk_bytes as f64 / scale));
        chart.draw_series(
            AreaSeries::new(sizes, 0.0, DISK.mix(0.2)).border_style(DISK.stroke_width(2)),
        )?;
        if let Some((time, bytes)) = ahead {
            let line = [(self.now, last / scale), (time, bytes / scale)];
            chart.draw_series(DashedLineSeries::new(line, 6, 5, DISK.stroke_width(2)))?;
        }
        Ok(())
    }

    /// Shades the time in which the proof should end, as far as the axis goes.
    fn band(&self, chart: &mut Chart, is_labelled: bool) -> Drawn {
        let Some(forecast) = self.record.forecast.and_then(Forecast::foretold) else {
            return Ok(());
        };
        let at = |further: std::time::Duration| self.now + further.as_secs_f64() / self.unit.1;
        let (from, likely, to) =
            (at(forecast.time_range.0), at(forecast.time), at(forecast.time_range.1));
        let (heights, shade) = (chart.y_range(), GREY.mix(0.12).filled());
        if from < self.end {
            let corners = [(from, heights.start), (to.min(self.end), heights.end)];
            let band = chart.draw_series([Rectangle::new(corners, shade)])?;
            if is_labelled {
                band.label("forecast end")
                    .legend(move |(x, y)| Rectangle::new([(x, y - 6), (x + 18, y + 6)], shade));
            }
        }
        if likely < self.end {
            let line = [(likely, heights.start), (likely, heights.end)];
            chart.draw_series(DashedLineSeries::new(line, 6, 5, GREY.into()))?;
        }
        Ok(())
    }

    fn time(&self, moment: &Moment) -> f64 {
        moment.elapsed.as_secs_f64() / self.unit.1
    }

    /// The corners of a value that holds from each moment to the next.
    fn steps(&self, value: impl Fn(&Moment) -> Option<f64>) -> Vec<Point> {
        let mut corners: Vec<Point> = Vec::new();
        for moment in &self.saved.timeline {
            let (time, before) = (self.time(moment), corners.last().map(|corner| corner.1));
            if let Some(value) = value(moment).filter(|&value| Some(value) != before) {
                corners.extend(before.into_iter().chain([value]).map(|value| (time, value)));
            }
        }
        corners.extend(corners.last().map(|corner| (self.now, corner.1)));
        corners
    }
}
