//! The table of a collection: a row for each level, in `status` and on a terminal during the run.

use console::{Alignment, Term, measure_text_width, pad_str, truncate_str};
use sokolean::Selection;

use super::fate::Fate;
use super::forecast;
use super::json::{Record, Status};
use crate::cli::args::files;
use crate::cli::system::terminal::safe;

const HEADINGS: [&str; 7] = ["level", "record", "best", "bound", "time", "status", "title"];

/// Its columns are fixed, so that rows can be printed as they come.
#[derive(Clone)]
pub struct Table {
    /// The width of the first column.
    place: usize,
    /// The rows are cut to its width, if it is a terminal.
    screen: Term,
}

impl Table {
    pub fn new(files: &[Selection], screen: Term) -> Self {
        let width = |file: &Selection| {
            let (file, is_named) = (file.collection(), files.len() > 1);
            measure_text_width(&files::place(is_named.then(|| file.name()), file.level_count()))
        };
        Self { place: files.iter().map(width).fold(HEADINGS[0].len(), usize::max), screen }
    }

    pub fn headings(&self) -> String {
        self.line(HEADINGS, "")
    }

    /// While the run `goes_on`, a level that is stopped only waits.
    pub fn row(&self, record: &Record, goes_on: bool) -> String {
        let is_idle = record.status == Status::Stopped || record.seconds == 0.0;
        let status = if goes_on && record.is_open() && is_idle {
            "waiting".to_owned()
        } else {
            record.status.to_string()
        };
        let fate = match Fate::of(record) {
            Some(Fate::Beaten) => ", beaten",
            Some(Fate::ProvedBest) => ", proved",
            _ => "",
        };
        let cells = [
            &files::place(record.file.as_deref(), record.level),
            &counts(record.initial()),
            &counts(record.counts()),
            &bound(record),
            &clock(record.seconds),
            &(status + fate),
            &*safe(record.title.as_deref().unwrap_or_default()),
        ];
        let ahead =
            record.forecast.as_ref().map(|it| format!("  (proof: {})", forecast::brief(it)));
        self.line(cells, &ahead.unwrap_or_default())
    }

    /// The `remark` is left out unless all of it fits.
    fn line(
        &self,
        [place, record, best, bound, time, status, title]: [&str; 7],
        remark: &str,
    ) -> String {
        let place = pad_str(place, self.place, Alignment::Right, None);
        let line = format!(
            "{place}  {record:>9}  {best:>9}  {bound:>5}  {time:>8}  {status:<15}  {title}"
        );
        let width = self.screen.size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
        let has_room = measure_text_width(&line) + remark.len() <= width;
        (truncate_str(&line, width, "…") + if has_room { remark } else { "" }).trim_end().to_owned()
    }
}

/// Moves and pushes, as records are written.
pub fn counts(counts: Option<(usize, usize)>) -> String {
    counts.map_or("-".to_owned(), |(moves, pushes)| format!("{moves}/{pushes}"))
}

pub fn bound(record: &Record) -> String {
    record.lower_bound.map_or("-".to_owned(), |bound| bound.to_string())
}

/// Such as `0:07` and `8:05:00`.
pub fn clock(seconds: f64) -> String {
    match seconds.round() as u64 {
        all @ ..3600 => format!("{}:{:02}", all / 60, all % 60),
        all => format!("{}:{:02}:{:02}", all / 3600, all / 60 % 60, all % 60),
    }
}
