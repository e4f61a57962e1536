//! Progress on standard error: redrawn in place on a terminal, and now and then a line in a log.

use std::time::Duration;

use console::{Term, truncate_str};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use sokolean::Progress;
use sokolean::system::{self, Stopwatch};

use super::forecast;
use super::live::Live;
use super::outcome::Context;
use crate::cli::args::files;
use crate::cli::system::{terminal, units};

/// A run that ends sooner shows nothing on a terminal.
const FIRST_DRAW: Duration = Duration::from_millis(300);
/// A log gets its first line then. The gaps double from there, up to the longest.
const FIRST_LINE: Duration = Duration::from_secs(5);
const LONGEST_GAP: Duration = Duration::from_secs(300);
/// A line that is due waits this long for news of a search.
const LOG_PATIENCE: Duration = Duration::from_secs(1);
/// A search gets a warning about the disk only after this long, alone or among several levels.
const SHORT_SEARCH: Duration = Duration::from_secs(5);
const LONG_SEARCH: Duration = Duration::from_secs(60);
/// A collection's table is drawn at most this often.
const DRAW_EVERY: Duration = Duration::from_millis(200);
/// The rate is the mean over about this long.
const RATE_SPAN: Duration = Duration::from_secs(3);

pub struct Meter {
    began: Stopwatch,
    on_terminal: bool,
    bar: Option<ProgressBar>,
    next_line: Duration,
    levels: usize,
    pub done: usize,
    /// A collection's table, on a terminal.
    pub live: Option<Live>,
    next_draw: Duration,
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
            live: None,
            next_draw: FIRST_DRAW,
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

    /// Forgets a search that has ended.
    pub fn end_search(&mut self) {
        (self.mark, self.rate) = (None, None);
        self.has_warned &= self.levels > 1;
    }

    /// Shows how a collection stands. A log gets its lines from the searches while there are any.
    pub fn show_levels(&mut self) {
        let elapsed = self.elapsed();
        if !self.on_terminal && elapsed >= self.next_line + LOG_PATIENCE {
            self.log(self.count());
        } else if self.on_terminal && (elapsed >= self.next_draw || self.bar.is_none()) {
            self.next_draw = elapsed + DRAW_EVERY;
            let ram = system::resident().map(|bytes| format!(", RAM {}", units::size(bytes)));
            let foot = format!(
                "{}{}, {}",
                self.count(),
                ram.unwrap_or_default(),
                units::duration(elapsed)
            );
            self.draw(self.live.as_ref().map(Live::text).unwrap_or_default() + &foot);
        }
    }

    fn count(&self) -> String {
        let [done, levels] = [self.done, self.levels].map(|count| units::count(count as u64));
        format!("{done} of {levels} levels done")
    }

    /// Shows how the search of the level at `position` stands.
    pub fn show_search(&mut self, position: usize, context: Context, now: &Progress) {
        let mut parts = Vec::new();
        if self.levels > 1 {
            parts.push(format!("{}; {}", self.count(), files::label(context.file(), position)));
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
        let (text, forecast) = (parts.join(", "), now.forecast.as_ref().map(forecast::describe));
        if !self.on_terminal {
            self.log(text + &forecast.map(|words| format!("; {words}")).unwrap_or_default());
        } else if self.live.is_none() {
            // The forecast has a line of its own, where it is not cut off.
            self.draw(format!("{text}\n{}", forecast.unwrap_or_default()));
        }
    }

    /// Takes the display off the terminal, so that something else can be printed.
    pub fn clear(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }

    fn rate(&mut self, now: &Progress) -> Option<u64> {
        // A resumed search says nothing of its earlier runs until it has read its checkpoint. Those
        // of a collection come mixed.
        if now.states_expanded == 0 || self.levels > 1 {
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

    fn log(&mut self, line: String) {
        let elapsed = self.elapsed();
        if elapsed >= self.next_line {
            self.next_line = elapsed + elapsed.min(LONGEST_GAP);
            terminal::note(line);
        }
    }

    fn draw(&mut self, text: String) {
        if self.elapsed() >= FIRST_DRAW {
            let width = Term::stderr().size().1.into();
            let lines = Vec::from_iter(text.split('\n').map(|line| truncate_str(line, width, "")));
            let style = || ProgressStyle::with_template("{msg}").expect("the template is valid");
            let bar = self.bar.get_or_insert_with(|| ProgressBar::no_length().with_style(style()));
            bar.set_message(lines.join("\n"));
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.clear();
    }
}
