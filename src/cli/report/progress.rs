//! Progress on standard error: redrawn in place on a terminal, and now and then a line in a log.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use sokolean::Progress;
use sokolean::system::{self, Stopwatch};

use super::forecast;
use super::outcome::Context;
use crate::cli::args::files;
use crate::cli::system::{terminal, units};

/// A run that ends sooner shows nothing on a terminal.
const FIRST_DRAW: Duration = Duration::from_millis(300);
/// A log gets its first line then. The gaps double from there, up to the longest.
const FIRST_LINE: Duration = Duration::from_secs(5);
const LONGEST_GAP: Duration = Duration::from_secs(300);
/// A search gets a warning about the disk only after this long, alone or among several levels.
const SHORT_SEARCH: Duration = Duration::from_secs(5);
const LONG_SEARCH: Duration = Duration::from_secs(60);
/// The rate is the mean over about this long.
const RATE_SPAN: Duration = Duration::from_secs(3);

pub struct Meter {
    began: Stopwatch,
    on_terminal: bool,
    bar: Option<ProgressBar>,
    next_line: Duration,
    levels: usize,
    done: usize,
    is_searching: bool,
    /// Where the current search stood when its rate was last taken.
    mark: Option<Progress>,
    rate: Option<u64>,
    has_warned: bool,
}

impl Meter {
    pub fn new(levels: usize) -> Self {
        Self {
            began: Stopwatch::start(),
            on_terminal: !ProgressDrawTarget::stderr().is_hidden(),
            bar: None,
            next_line: FIRST_LINE,
            levels,
            done: 0,
            is_searching: false,
            mark: None,
            rate: None,
            has_warned: false,
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// Whether somebody follows the run, on a terminal or in a log that has progress in it.
    pub fn is_watched(&self) -> bool {
        self.on_terminal || self.next_line > FIRST_LINE
    }

    pub fn level_done(&mut self) {
        self.done += 1;
        (self.is_searching, self.mark, self.rate) = (false, None, None);
        self.has_warned = false;
    }

    /// Shows how many levels are done, unless it is showing a level's search.
    pub fn show_levels(&mut self) {
        if !self.is_searching {
            self.show(String::new(), None);
        }
    }

    /// Shows how the search of the level at `position` stands.
    pub fn show_search(&mut self, position: usize, context: Context, now: &Progress) {
        self.is_searching = true;
        let mut parts = Vec::new();
        if self.levels > 1 {
            parts.push(files::label(context.file(), position));
        }
        let unit = units::cost_unit(context.objective);
        parts.extend(match (now.lower_bound, now.best) {
            (Some(bound), Some(best)) => Some(format!("{bound} <= {unit} <= {best}")),
            (Some(bound), None) => Some(format!("{unit} >= {bound}")),
            (None, best) => best.map(|best| format!("{best} {unit}")),
        });
        parts.push(format!("{} states", units::rough(now.states_expanded)));
        parts.extend(self.rate(now).map(|rate| format!("{}/s", units::rough(rate))));
        parts.extend(system::resident().map(|bytes| format!("RAM {}", units::size(bytes))));
        parts.push(format!("disk {}", units::size(now.disk_bytes)));
        parts.push(units::duration(now.elapsed));
        let due = if self.levels == 1 { SHORT_SEARCH } else { LONG_SEARCH };
        if !self.has_warned
            && now.elapsed >= due
            && let Some(warning) = forecast::disk_warning(now.forecast.as_ref(), now.disk_limit)
        {
            self.has_warned = true;
            self.clear();
            terminal::warn(format_args!(
                "{}: {warning}",
                files::label(Some(context.name), position)
            ));
        }
        self.show(parts.join(", "), now.forecast.as_ref().map(forecast::describe));
    }

    /// Takes the display off the terminal, so that something else can be printed.
    pub fn clear(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }

    fn rate(&mut self, now: &Progress) -> Option<u64> {
        // A resumed search says nothing of its earlier runs until it has read its checkpoint.
        if now.states_expanded == 0 {
            return None;
        }
        let mark = self.mark.get_or_insert_with(|| now.clone());
        let span = now.elapsed.saturating_sub(mark.elapsed);
        let states = now.states_expanded.saturating_sub(mark.states_expanded);
        let rate = (!span.is_zero()).then(|| (states as f64 / span.as_secs_f64()) as u64);
        if span >= RATE_SPAN {
            (*mark, self.rate) = (now.clone(), rate);
        }
        self.rate.or(rate)
    }

    /// On a terminal the forecast has a line of its own, where it is not cut off.
    fn show(&mut self, text: String, forecast: Option<String>) {
        let (elapsed, levels, done) = (self.elapsed(), self.levels, self.done);
        if self.on_terminal && elapsed >= FIRST_DRAW {
            let bar = self.bar.get_or_insert_with(|| new_bar(levels, done, elapsed));
            bar.set_position(done as u64);
            bar.set_prefix(forecast.unwrap_or_default());
            bar.set_message(text);
        } else if !self.on_terminal && elapsed >= self.next_line {
            self.next_line = elapsed + elapsed.min(LONGEST_GAP);
            let text = text + &forecast.map(|words| format!("; {words}")).unwrap_or_default();
            match (levels, text.as_str()) {
                (1, _) => terminal::note(text),
                (_, "") => terminal::note(format_args!("{done} of {levels} levels done")),
                _ => terminal::note(format_args!("{done} of {levels} levels done; {text}")),
            }
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.clear();
    }
}

fn new_bar(levels: usize, done: usize, elapsed: Duration) -> ProgressBar {
    let template = match levels {
        1 => "{wide_msg}\n{prefix}",
        _ => {
            "[{bar:40}] {human_pos} of {human_len} levels, {elapsed_precise}\n{wide_msg}\n{prefix}"
        }
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(levels as u64)
        .with_style(style.progress_chars("=> "))
        .with_position(done as u64)
        .with_elapsed(elapsed)
}
