//! Plots in SVG: a page with headings and two charts.

pub mod collection;
pub mod search;

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::{OutputFile, existing};
use crate::cli::system::{Failure, terminal};

const SIZE: (u32, u32) = (900, 640);
const FONT: &str = "sans-serif";
/// These stay apart for colour-blind readers.
const BOUND: RGBColor = RGBColor(0, 114, 178);
const BEST: RGBColor = RGBColor(213, 94, 0);
const DISK: RGBColor = RGBColor(0, 158, 115);
const GREY: RGBColor = RGBColor(90, 90, 90);
const LONGEST_TITLE: usize = 68;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<io::Error>>;

pub fn is_plot(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"))
}

/// `charts` draws the upper one and the lower one.
fn write(
    path: &Path,
    [title, first, second]: [String; 3],
    charts: impl FnOnce(&Area, &Area) -> Drawn,
) -> Result<(), Failure> {
    existing::refuse_levels(path, false)?;
    // XML cannot hold these two, nor the controls that `safe` replaces.
    let title = terminal::safe(&title).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    let (mut svg, failed) = (String::new(), |error| Failure::write(path, error));
    let draw = |page: Area| {
        page.fill(&WHITE)?;
        let (head, rest) = page.split_vertically(92);
        let (upper, lower) = rest.split_vertically(320);
        let (title, style) =
            (title.chars().take(LONGEST_TITLE), (FONT, 18).into_font().color(&GREY));
        head.draw_text(&String::from_iter(title), &(FONT, 26).into(), (24, 14))?;
        head.draw_text(&first, &style, (24, 46))?;
        head.draw_text(&second, &style, (24, 68))?;
        charts(&upper, &lower).and_then(|()| page.present())
    };
    let drawn = draw(SVGBackend::with_string(&mut svg, SIZE).into_drawing_area());
    drawn.map_err(|error| failed(io::Error::other(error)))?;
    let mut file = OutputFile::create(path)?;
    file.write_all(svg.as_bytes()).map_err(failed)?;
    file.commit_or_keep(Ok(()))
}

/// The name of the unit for an axis that ends at so many seconds, and its seconds.
fn time_unit(end: f64) -> (&'static str, f64) {
    let units = [("days", 86_400.0), ("hours", 3600.0), ("minutes", 60.0)];
    units.into_iter().find(|unit| end >= 3.0 * unit.1).unwrap_or(("seconds", 1.0))
}

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// An axis: its range, its name, and the most decimals of its labels.
type Axis<'a> = (Range<f64>, &'a str, i32);

fn chart<'a, 'b>(area: &'a Area<'b>, across: Axis, up: Axis) -> Drawn<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(area)
        .margin(10)
        .margin_right(28)
        .x_label_area_size(44)
        .y_label_area_size(72)
        .build_cartesian_2d(across.0, up.0)?;
    let label = |value: f64, decimals| {
        let rounded = (value * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals) + 0.0;
        if (rounded - value).abs() < 1e-9 { rounded.to_string() } else { String::new() }
    };
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GREY.mix(0.15))
        .y_labels(7)
        .x_label_formatter(&|&value| label(value, across.2))
        .y_label_formatter(&|&value| label(value, up.2))
        .x_desc(across.1)
        .y_desc(up.1)
        .label_style((FONT, 16))
        .draw()?;
    Ok(chart)
}

fn legend<'a, 'b: 'a>(chart: &mut Chart<'a, 'b>, place: SeriesLabelPosition) -> Drawn {
    let mut legend = chart.configure_series_labels();
    legend.position(place).label_font((FONT, 16));
    legend.background_style(WHITE.mix(0.85)).border_style(GREY.mix(0.4)).draw()
}
