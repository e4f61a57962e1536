//! The plot of a search: its bound, its best route and its disk against time, with the forecast.

use std::io::{self, Write};
use std::path::Path;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use sokolean::{Forecast, Moment, Saved};

use super::{OutputFile, existing};
use crate::cli::report::{Record, forecast};
use crate::cli::system::{Failure, terminal, units};

const SIZE: (u32, u32) = (900, 640);
const FONT: &str = "sans-serif";
/// These stay apart for colour-blind readers.
const BOUND: RGBColor = RGBColor(0, 114, 178);
const BEST: RGBColor = RGBColor(213, 94, 0);
const DISK: RGBColor = RGBColor(0, 158, 115);
const GREY: RGBColor = RGBColor(90, 90, 90);
/// The time axis ends at this many times the time spent, so that a far forecast leaves the past legible.
/// It ends at the second if the forecast's range would not show anyway.
const FURTHEST: f64 = 4.0;
const NEAREST: f64 = 1.25;
/// The costs of this first share of the time do not set the scale: they would flatten all the rest.
const OPENING: f64 = 0.002;
const LONGEST_TITLE: usize = 60;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<io::Error>>;
type Point = (f64, f64);

pub fn is_plot(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"))
}

pub fn write(saved: &Saved, path: &Path) -> Result<(), Failure> {
    existing::refuse_levels(path, false)?;
    let failed = |error| Failure::write(path, error);
    let mut svg = String::new();
    let drawn = Plot::new(saved).draw(&SVGBackend::with_string(&mut svg, SIZE).into_drawing_area());
    drawn.map_err(|error| failed(io::Error::other(error)))?;
    let mut file = OutputFile::create(path)?;
    file.write_all(svg.as_bytes()).map_err(failed)?;
    file.commit_or_keep(Ok(()))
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
        let last = in_reach(&record).map_or(now, |forecast| {
            let (soonest, latest) = forecast.time_range;
            let shows = now + soonest.as_secs_f64() < FURTHEST * now;
            if shows { (now + latest.as_secs_f64()).min(FURTHEST * now) } else { NEAREST * now }
        });
        let end = last * 1.02;
        let units = [("days", 86_400.0), ("hours", 3600.0), ("minutes", 60.0)];
        let unit = units.into_iter().find(|unit| end >= 3.0 * unit.1).unwrap_or(("seconds", 1.0));
        Self { saved, record, unit, now: now / unit.1, end: end / unit.1 }
    }

    fn draw(&self, page: &Area) -> Drawn {
        page.fill(&WHITE)?;
        let (head, charts) = page.split_vertically(92);
        let (upper, lower) = charts.split_vertically(320);
        self.headings(&head)?;
        self.costs(&upper)?;
        self.disk(&lower)?;
        page.present()
    }

    fn headings(&self, area: &Area) -> Drawn {
        let record = &self.record;
        // XML cannot hold these two, nor the controls that `safe` replaces.
        let title = record.title.as_deref().map(|title| {
            let title = terminal::safe(title).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
            format!(": {}", String::from_iter(title.chars().take(LONGEST_TITLE)))
        });
        let title = format!("Level {}{}", record.level, title.unwrap_or_default());
        area.draw_text(&title, &(FONT, 26).into(), (24, 14))?;
        let time = units::duration(record.elapsed());
        let standing = format!("{} after {time}: {}", record.status, record.describe_route());
        let ahead =
            record.forecast.as_ref().map(|it| format!("forecast: {}", forecast::describe(it)));
        let style = (FONT, 18).into_font().color(&GREY);
        let mut lines = [Some(standing), ahead].into_iter().flatten().zip([46, 68]);
        lines.try_for_each(|(line, top)| area.draw_text(&line, &style, (24, top)))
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
        let mut chart = self.chart(area, low, high, unit, 0)?;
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
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::LowerRight).label_font((FONT, 16));
        legend.background_style(WHITE.mix(0.85)).border_style(GREY.mix(0.4)).draw()
    }

    fn disk(&self, area: &Area) -> Drawn {
        let peak = self.saved.timeline.iter().map(|moment| moment.disk_bytes).max().unwrap_or(0);
        let last = self.saved.timeline.last().map_or(0, |moment| moment.disk_bytes) as f64;
        // The line to the forecast ends with the axis.
        let ahead = in_reach(&self.record).map(|forecast| {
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
        let mut chart = self.chart(area, 0.0, most / scale * 1.08, name, 1)?;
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

    /// Axes from `low` to `high`, whose labels have at most this many decimals.
    fn chart<'b, 'c>(
        &self,
        area: &'b Area<'c>,
        low: f64,
        high: f64,
        name: &str,
        decimals: i32,
    ) -> Drawn<Chart<'b, 'c>> {
        let mut chart = ChartBuilder::on(area)
            .margin(10)
            .margin_right(28)
            .x_label_area_size(44)
            .y_label_area_size(72)
            .build_cartesian_2d(0.0..self.end, low..high)?;
        let label = |value: f64, decimals| {
            let rounded = (value * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals);
            if (rounded - value).abs() < 1e-9 { rounded.to_string() } else { String::new() }
        };
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GREY.mix(0.15))
            .y_labels(7)
            .x_label_formatter(&|&time| label(time, 4))
            .y_label_formatter(&|&value| label(value, decimals))
            .x_desc(self.unit.0)
            .y_desc(name)
            .label_style((FONT, 16))
            .draw()?;
        Ok(chart)
    }

    /// Shades the time in which the proof should end, as far as the axis goes.
    fn band(&self, chart: &mut Chart, is_labelled: bool) -> Drawn {
        let Some(forecast) = in_reach(&self.record) else { return Ok(()) };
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

fn in_reach(record: &Record) -> Option<&Forecast> {
    record.forecast.as_ref().filter(|forecast| !forecast.out_of_reach)
}
