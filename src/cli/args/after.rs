//! The `--after` option: a position in place of a level's start.

use sokolean::{Entry, Route, Selection, StoredRoute};

use crate::cli::system::{Budget, Failure};

#[derive(clap::Args, Default)]
pub struct AfterArg {
    /// Work on the position after these moves, in the letters u, d, l and r
    #[arg(long, value_name = "MOVES")]
    after: Option<String>,
}

impl AfterArg {
    pub fn is_given(&self) -> bool {
        self.after.is_some()
    }

    pub fn refuse_several(&self, selection: &Selection) -> Result<(), Failure> {
        match selection.level_count() {
            count @ 2.. if self.is_given() => Err(Failure::bad_input(format!(
                "{}: --after belongs to one level: choose one of the {count} with --level",
                selection.collection().name()
            ))),
            _ => Ok(()),
        }
    }

    /// Moves the entry to the position. Of its routes, the solutions that begin with the moves stay,
    /// without that beginning. Returns how many others there were.
    pub fn apply(&self, entry: &mut Entry, budget: Budget) -> Result<usize, Failure> {
        let (Some(moves), Ok(level)) = (&self.after, &entry.level) else { return Ok(0) };
        let mut budget = budget.with_route(moves).map_err(|short| short.of("--after", "route"))?;
        let refusal = |error| Failure::bad_input(format!("--after: {error}"));
        let played = Route::parse(level, moves).map_err(refusal)?;
        let position = level.after(moves).map_err(refusal)?;
        let mut rests = Vec::new();
        for solution in entry.solutions(budget.most_moves() / 2) {
            if let Some(rest) = solution.steps().strip_prefix(played.steps())
                && let Ok(less) = budget.with_moves(2 * rest.len())
            {
                let rest = Route::from_iter(rest.iter().copied());
                let title = format!("Solution {}/{}", rest.moves(), rest.pushes());
                rests.push(StoredRoute::new(Some(&title), rest.to_string()));
                budget = less;
            }
        }
        let others = entry.routes.len() - rests.len();
        (entry.level, entry.routes) = (Ok(position), rests);
        Ok(others)
    }
}
