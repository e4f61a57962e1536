//! `sokolean solve --stream`: an answer for each level as it arrives.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use sokolean::{Entry, Options, Paragraph, ReadError, Stream, batch};

use super::results::Results;
use crate::cli::args::{RunArgs, input};
use crate::cli::report::Context;
use crate::cli::system::{Budget, Exit, Failure, signals};

/// How often a wait for input looks for a signal.
const POLL: Duration = Duration::from_millis(50);

pub fn run(path: &Path, args: &RunArgs, options: &Options) -> Result<Exit, Failure> {
    let budget = Budget::new(options.memory);
    let mut results = Results::of_stream(args, budget)?;
    let name = input::name(path);
    let reader = Reader::start(&name, path)
        .map_err(|error| Failure::bad_input(format!("{name}: cannot be read: {error}")))?;
    let context = Context::new(&name, options.objective);
    signals::stop_flag();
    let exit = loop {
        let paragraph = match reader.next(|| !signals::received() && results.can_print()) {
            Ok(Some(Ok(paragraph))) => paragraph,
            Ok(Some(Err(error))) => break Failure::from(error).report(),
            Ok(None) => break Exit::Done,
            Err(GaveUp) if results.pipe_is_closed() => return Ok(results.abandon()),
            Err(GaveUp) => break Exit::Stopped,
        };
        match budget.with(paragraph.memory()) {
            Ok(budget) => {
                paragraph
                    .entries()
                    .for_each(|it| answer(&it, context, options, budget, &mut results));
            }
            Err(shortfall) => {
                let cause = format!("the level {shortfall}");
                paragraph
                    .refused(&cause)
                    .for_each(|it| answer(&it, context, options, budget, &mut results));
            }
        }
    };
    Ok(exit.max(results.finish()))
}

fn answer(
    entry: &Entry,
    context: Context,
    options: &Options,
    budget: Budget,
    results: &mut Results,
) {
    if signals::received() || results.pipe_is_closed() {
        return;
    }
    results.warn_of(entry);
    let context = Context { reserved: budget.reserved(), ..context };
    let outcome = match &entry.level {
        Err(fault) => context.faulty(entry, fault),
        Ok(level) => {
            let mut options = options.clone();
            (options.position, options.memory) = (entry.position, budget.for_search());
            options.route = batch::route_to_beat(entry, &options);
            let mut show = |now: &_| results.meter.show_search(entry.position, context, now);
            let result = sokolean::solve(level, &options, &mut show, signals::stop_flag());
            context.searched(entry, result)
        }
    };
    results.add(entry, &outcome);
    results.flush();
    results.meter.clear();
}

/// Reads on a thread of its own, since a signal does not end a read that waits. It reads only
/// when asked, so never beside a search that has all the memory.
struct Reader {
    ask: Sender<()>,
    read: Receiver<Option<Result<Paragraph, ReadError>>>,
}

struct GaveUp;

impl Reader {
    fn start(name: &str, path: &Path) -> io::Result<Self> {
        let file: Box<dyn Read + Send> = if input::is_stdin(path) {
            Box::new(input::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        let mut stream = Stream::new(name, BufReader::new(file));
        let ((ask, asked), (give, read)) = (mpsc::channel(), mpsc::channel());
        thread::Builder::new()
            .spawn(move || while asked.recv().is_ok() && give.send(stream.next()).is_ok() {})?;
        Ok(Self { ask, read })
    }

    /// The stream's next item, as long as `is_wanted` says so.
    fn next(
        &self,
        mut is_wanted: impl FnMut() -> bool,
    ) -> Result<Option<Result<Paragraph, ReadError>>, GaveUp> {
        let mut has_asked = false;
        while is_wanted() {
            has_asked = has_asked || self.ask.send(()).is_ok();
            match self.read.recv_timeout(POLL) {
                Ok(item) => return Ok(item),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => panic!("the reader of the stream has died"),
            }
        }
        Err(GaveUp)
    }
}
