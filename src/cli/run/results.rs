//! Giving results: a line for each level on standard output, the `-o` file, and a summary.

use std::io::{self, IsTerminal, Write};

use console::Term;
use sokolean::{Entry, Limit, Selection};

use crate::cli::args::{RunArgs, files, route};
use crate::cli::output::Series;
use crate::cli::report::live::Live;
use crate::cli::report::{Fate, Meter, Outcome, Record, Status, Table, Totals, analysis, forecast};
use crate::cli::system::memory::LEAST_MEMORY;
use crate::cli::system::{Budget, Exit, Failure, os, signals, terminal, units};

/// Saving during a search gets this share of the memory cap for the copies of a route, which take so
/// many bytes for each move. It is not done if, with the input, it would take more than the last share.
const ROUTE_SHARE: u64 = 64;
const MOVE_BYTES: u64 = 32;
const SAVING_SHARE: u64 = 6;

/// The results of a run, level by level. A write that fails spoils no other, and is told at the end.
pub struct Results {
    pub meter: Meter,
    pub totals: Totals,
    /// A word for where the user's routes came from.
    pub origin: &'static str,
    /// On a terminal, a collection's results are rows of this.
    table: Option<Table>,
    json: bool,
    analyzes: bool,
    several: bool,
    /// The judge wants exit code 0 with `No solution!`, and with the best route when the time is up.
    for_judge: bool,
    exit: Exit,
    /// Whole lines that wait for [`flush`](Self::flush).
    lines: Vec<u8>,
    stdout_error: Option<io::Error>,
    output: Option<Series>,
    /// The moves of the longest route that is saved during a search. `None` if none is.
    longest_gain: Option<usize>,
    /// Whether a save has failed.
    cannot_save: bool,
    write_failures: Vec<Failure>,
}

impl Results {
    /// Prepares for the results of these files. It refuses an `-o` that cannot be written.
    pub fn new(args: &RunArgs, files: &[Selection], budget: Budget) -> Result<Self, Failure> {
        let output = args.output.as_ref().map(|path| Series::open(path, files, budget));
        Ok(Self::with(args, files::level_count(files), output.transpose()?))
    }

    /// The same for the level of a work directory.
    pub fn of_one(args: &RunArgs, budget: Budget) -> Result<Self, Failure> {
        let output = args.output.as_ref().map(|path| Series::of_one(path, budget));
        Ok(Self::with(args, 1, output.transpose()?))
    }

    /// The same for the levels of a stream, however many.
    pub fn of_stream(args: &RunArgs, budget: Budget) -> Result<Self, Failure> {
        let open = |path| Series::of_many(path, usize::MAX, "leave out --stream", budget);
        Ok(Self::with(args, 1, args.output.as_deref().map(open).transpose()?).in_rows())
    }

    fn with(args: &RunArgs, levels: usize, output: Option<Series>) -> Self {
        Self {
            meter: Meter::new(levels),
            totals: Totals::default(),
            origin: "stored",
            table: None,
            json: args.json,
            analyzes: args.analyze,
            several: levels > 1,
            for_judge: false,
            exit: Exit::Done,
            lines: Vec::new(),
            stdout_error: None,
            output,
            longest_gain: None,
            cannot_save: false,
            write_failures: Vec::new(),
        }
    }

    /// Gives each level a row of fields, even if there is only one.
    pub fn in_rows(self) -> Self {
        Self { several: true, ..self }
    }

    /// The same for the levels of these files. A terminal gets their table in place of their routes.
    pub fn in_table(mut self, files: &[Selection]) -> Self {
        let table = |screen: Term| screen.is_term().then(|| Table::new(files, screen));
        self.meter.live = table(Term::stderr()).map(Live::new);
        self.table = table(Term::stdout()).filter(|_| !self.json && !self.analyzes);
        self.in_rows()
    }

    pub fn for_judge(self, for_judge: bool) -> Self {
        Self { for_judge, ..self }
    }

    /// Has gains saved to `-o` as they come, if `budget` allows. Returns the memory to keep from the search.
    pub fn save_gains(&mut self, budget: Budget) -> u64 {
        let (cap, held) = (budget.for_search() + budget.reserved(), budget.reserved());
        let needed = self.output.as_ref().map(|output| output.memory() + cap / ROUTE_SHARE);
        let needed = needed.filter(|it| cap >= LEAST_MEMORY && held + it <= cap / SAVING_SHARE);
        self.longest_gain = needed.map(|_| (cap / ROUTE_SHARE / MOVE_BYTES) as usize);
        needed.unwrap_or(0).next_multiple_of(units::MIB)
    }

    /// Whether a route of so many moves is saved during a search.
    pub fn saves(&self, moves: usize) -> bool {
        self.longest_gain.is_some_and(|longest| moves <= longest)
    }

    /// Notes how the level at `index` stands before its result, for the next [`save`](Self::save).
    pub fn gain(&mut self, index: usize, entry: &Entry, record: &Record) {
        let saves = self.saves(record.moves.unwrap_or(0));
        let analyzed = (self.analyzes && saves).then(|| analysis::complete(entry, record));
        let record = analyzed.as_ref().unwrap_or(record);
        if let Some(Err(failure)) =
            self.output.as_mut().filter(|_| saves).map(|it| it.gain(index, entry, record))
        {
            self.warn_once(failure);
        }
    }

    /// Brings the `-o` file up to date, if that is due.
    pub fn save(&mut self) {
        let saves = self.saves(0);
        if let Some(Err(failure)) = self.output.as_mut().filter(|_| saves).map(Series::save) {
            self.warn_once(failure);
        }
    }

    /// A save that fails is tried again, and only the last one counts for the exit code.
    fn warn_once(&mut self, failure: Failure) {
        if !std::mem::replace(&mut self.cannot_save, true) {
            self.meter.clear();
            failure.message.into_iter().for_each(terminal::warn);
        }
    }

    /// Prints a level's warnings. Call it before the level's search.
    pub fn warn_of(&mut self, entry: &Entry) {
        for warning in &entry.warnings {
            self.meter.clear();
            terminal::warn(warning);
        }
    }

    pub fn add(&mut self, entry: &Entry, outcome: &Outcome) {
        let Outcome { record, exit, error, .. } = outcome;
        let analyzed = self.analyzes.then(|| analysis::complete(entry, record));
        let record = analyzed.as_ref().unwrap_or(record);
        let is_late = *exit == Exit::Stopped
            && (outcome.limit == Some(Limit::Time) || signals::time_is_up().is_some());
        let excused =
            self.for_judge && (*exit == Exit::Unsolved || is_late && record.route.is_some());
        self.exit = self.exit.max(if excused { Exit::Done } else { *exit });
        self.print(entry, record, outcome).expect("writing to memory cannot fail");
        match (&mut self.meter.live, self.totals.levels() as usize) {
            (Some(live), index) if self.table.is_some() => live.remove(index),
            (Some(live), index) => live.set(index, record, false),
            (None, _) => {}
        }
        self.totals.add(record);
        self.meter.end_search();
        if let Some(error) = error {
            self.meter.clear();
            terminal::error(error);
        } else if !self.several {
            self.flush();
            self.explain(record);
        }
        self.compare(record);
        for broken in route::broken_solutions(entry) {
            self.meter.clear();
            let place = files::label(record.file.as_deref(), record.level);
            terminal::warn(format_args!("{place}: {broken}"));
        }
        if let Some(output) = &mut self.output {
            if output.is_at_end_of_file() {
                self.meter.clear();
            }
            self.write_failures.extend(output.add(entry, record).err());
        }
    }

    /// Says what became of the user's route: among several, only if it is beaten and no table tells.
    fn compare(&mut self, record: &Record) {
        let is_news =
            !self.several || self.table.is_none() && Fate::of(record) == Some(Fate::Beaten);
        if let Some(text) = is_news.then(|| Fate::describe(record, self.origin)).flatten() {
            self.meter.clear();
            let place = files::label(record.file.as_deref(), record.level);
            terminal::note(if self.several { format!("{place}: {text}") } else { text });
        }
    }

    /// The bytes that wait to be printed.
    pub fn waiting(&self) -> usize {
        self.lines.len()
    }

    pub fn flush(&mut self) {
        if !self.lines.is_empty() && self.stdout_error.is_none() {
            self.meter.clear();
            let mut stdout = io::stdout().lock();
            self.stdout_error = stdout.write_all(&self.lines).and_then(|()| stdout.flush()).err();
        }
        self.lines.clear();
    }

    /// Whether results can still be printed.
    pub fn can_print(&mut self) -> bool {
        if self.stdout_error.is_none() && os::stdout_has_no_reader() {
            self.stdout_error = Some(io::ErrorKind::BrokenPipe.into());
        }
        self.stdout_error.is_none()
    }

    /// Whether the reader of standard output has had all that it wants.
    pub fn pipe_is_closed(&self) -> bool {
        self.stdout_error.as_ref().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    }

    /// Ends a run that a closed pipe cut short.
    pub fn abandon(mut self) -> Exit {
        self.meter.clear();
        let failed = self.write_failures.into_iter().map(Failure::report).max();
        if self.output.is_none() {
            return Exit::Done;
        }
        terminal::warn("standard output was closed, so the file named with -o is not finished");
        failed.unwrap_or(Exit::Done).max(Exit::Stopped)
    }

    /// Prints what is left, and puts the `-o` file in its place.
    pub fn finish(mut self) -> Exit {
        self.flush();
        self.meter.clear();
        if self.several && self.totals.levels() > 0 && !self.pipe_is_closed() {
            terminal::note(self.totals.describe(&units::duration(self.meter.elapsed())));
            if self.table.is_some() && self.output.is_none() {
                terminal::note("for the routes, add -o FILE.sok, or send the output to a file");
            }
        }
        // A hang-up takes the terminal with it, and the run is still one that a signal stopped.
        let hung_up = |error: &io::Error| {
            signals::received() && self.exit == Exit::Stopped && os::is_hang_up(error)
        };
        let printed = self.stdout_error.filter(|error| !hung_up(error)).map(Failure::stdout);
        self.write_failures.extend(self.output.and_then(|output| output.finish().err()));
        printed
            .into_iter()
            .chain(self.write_failures)
            .map(Failure::report)
            .fold(self.exit, Exit::max)
    }

    fn print(&mut self, entry: &Entry, record: &Record, outcome: &Outcome) -> io::Result<()> {
        let is_blank = record.status == Status::Stopped && record.seconds == 0.0;
        // One level whose work directory failed has no result. And after Ctrl-C, nobody wants to
        // see the thousands of levels that were not reached.
        let is_noise = if self.several {
            signals::received() && outcome.error.is_none() && io::stdout().is_terminal()
        } else {
            outcome.error.is_some()
        };
        if is_blank && record.route.is_none() && is_noise {
            return Ok(());
        }
        if self.json {
            return terminal::json_line(&mut self.lines, record);
        } else if self.analyzes {
            return analysis::write(&mut self.lines, entry, record, io::stdout().is_terminal());
        }
        if let Some(table) = &self.table {
            let headings = (self.totals.levels() == 0).then(|| table.headings() + "\n");
            return writeln!(
                self.lines,
                "{}{}",
                headings.unwrap_or_default(),
                table.row(record, false)
            );
        }
        let is_course_map = entry.level.as_ref().is_ok_and(|level| level.is_course_map());
        let answer = match &record.route {
            Some(route) if is_course_map => Some(route.to_ascii_uppercase()),
            None if record.status == Status::Unsolvable => Some("No solution!".to_owned()),
            route => route.clone(),
        };
        if self.several {
            let number = |count: Option<usize>| count.map_or("-".to_owned(), |n| n.to_string());
            let (moves, pushes) = (number(record.moves), number(record.pushes));
            let level = files::place(record.file.as_deref(), record.level);
            let (status, answer) = (record.status, answer.unwrap_or_default());
            let reason = terminal::safe(record.reason.as_deref().unwrap_or_default());
            return writeln!(
                self.lines,
                "{level}\t{status}\t{moves}\t{pushes}\t{answer}\t{reason}"
            );
        }
        answer.map_or(Ok(()), |answer| writeln!(self.lines, "{answer}"))
    }

    /// Says on standard error what one level's line means.
    fn explain(&mut self, record: &Record) {
        self.meter.clear();
        let reason = record.reason.as_deref().unwrap_or_default();
        let (states, time) = (units::count(record.states_expanded), record.elapsed());
        let known =
            format!("{} ({states} states, {})", record.describe_route(), units::duration(time));
        match record.status {
            _ if self.analyzes && !self.json => {}
            Status::Unsolvable => terminal::note(format_args!("unsolvable: {reason}")),
            Status::Stopped => {
                let reason = signals::time_is_up().unwrap_or(reason);
                let unproved = if record.route.is_some() { ", not proved" } else { "" };
                terminal::note(format_args!("stopped: {reason}\nso far{unproved}: {known}"));
            }
            status if self.meter.is_watched() => terminal::note(format_args!("{status}: {known}")),
            _ => {}
        }
        if let Some(ahead) = &record.forecast {
            terminal::note(format_args!("forecast: {}", forecast::describe(ahead)));
        }
    }
}
