//! Running the search of one level, and giving its result.

use sokolean::{Entry, Options};

use super::results::Results;
use super::searcher::{Searcher, Task};
use crate::cli::report::{Advice, Context, Status};
use crate::cli::system::Exit;

pub struct OneLevel<'a> {
    pub task: Task<'a>,
    pub entry: &'a Entry,
    pub options: Options,
    /// A word for where the route in `options` came from.
    pub origin: &'static str,
    pub context: Context<'a>,
}

impl OneLevel<'_> {
    /// If the search stops, it says how to go on.
    pub fn run(self, searcher: &mut Searcher, mut results: Results, mut advice: Advice) -> Exit {
        let Self { task, entry, options, origin, context } = self;
        if !searcher.prints() {
            // Rank 0 has the same outcome, and tells of it.
            _ = searcher.search(task, &options, &mut |_| {});
            return Exit::Done;
        }
        let mut show = |now: &_| results.meter.show_search(entry.position, context, now);
        let result = searcher.search(task, &options, &mut show);
        let mut outcome = context.searched(entry, result);
        results.origin = origin;
        outcome.record.ranks = searcher.figures.clone();
        results.add(entry, &outcome);
        let exit = results.finish();
        if outcome.record.status == Status::Stopped && outcome.error.is_none() {
            advice.note(outcome.limit);
            advice.give(outcome.record.work_dir.as_deref());
        }
        exit
    }
}
