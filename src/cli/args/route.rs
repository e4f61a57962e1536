//! The route that a command is given, or takes from those stored with a level.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::{Entry, Level, Objective, Route, RouteFile, Selection, StoredRoute, Verdict};

use super::files;
use super::input::{self, is_stdin};
use crate::cli::system::units::MIB;
use crate::cli::system::{Budget, Exit, Failure, Shortfall, terminal};

/// Room for the longest route, in UTF-16 and with a line end after each step.
const MAX_ROUTE_FILE: u64 = 64 << 20;
const MAX_MOVES: usize = 10_000_000;
/// A route file takes up to this many times its size while it is decoded.
const FILE_COPIES: u64 = 8;

/// Counts the longest of a level's stored routes against `budget`, before any is replayed.
pub fn with_stored(budget: Budget, entry: &Entry) -> Result<Budget, Shortfall> {
    let counts = entry.routes.iter().flat_map(|stored| Route::count_moves(&stored.moves));
    budget.with_moves(counts.max().unwrap_or(0))
}

/// The best of the solutions stored with a level.
pub fn best_stored(entry: &Entry, objective: Objective) -> Option<Route> {
    entry.solutions(usize::MAX).min_by_key(|route| objective.rank(route))
}

/// Plays a stored route, unless its run lengths spell many more moves than `longest`: a few bytes
/// can spell millions, and only text that is spelled out has had its memory counted.
pub fn replay_stored(level: &Level, stored: &StoredRoute, longest: usize) -> Option<Verdict> {
    Route::count_moves(&stored.moves).ok().filter(|&moves| moves <= longest.max(1 << 16))?;
    sokolean::verify(level, &stored.moves).ok()
}

/// A sentence for each route that is stored as a solution, and is none. A saved game is not meant as one.
pub fn broken_solutions(entry: &Entry) -> impl Iterator<Item = String> {
    entry.routes.iter().filter_map(|stored| {
        let title = stored.title.as_ref().filter(|it| it.to_lowercase().contains("solution"))?;
        let reason =
            replay_stored(entry.level.as_ref().ok()?, stored, stored.moves.len())?.reason?;
        Some(format!(
            "line {}: the stored route \"{title}\" no longer solves it: {reason}",
            stored.line?
        ))
    })
}

/// The route options, for `#[command(flatten)]`.
#[derive(clap::Args, Debug, Default)]
#[group(multiple = false)]
pub struct RouteArgs {
    /// The route, in the letters u, d, l and r, in words or in arrows; case is ignored
    #[arg(long)]
    route: Option<String>,
    /// A file that holds the route, or levels with their routes, or - for standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    route_file: Option<PathBuf>,
}

impl RouteArgs {
    pub fn is_given(&self) -> bool {
        self.route.is_some() || self.route_file.is_some()
    }

    /// The refusal of a route for the `levels` levels of `name`.
    pub fn not_for_several(name: &str, levels: usize) -> Failure {
        Failure::bad_input(format!(
            "{name}: a route belongs to one level: choose one of the {levels} with --level"
        ))
    }

    /// The file of levels and routes that is given for these levels, and `budget` with it held.
    pub fn pack(
        &self,
        files: &[Selection],
        budget: Budget,
    ) -> Result<(Option<RouteFile>, Budget), Failure> {
        let Some((pack, budget)) = self.text(budget)? else { return Ok((None, budget)) };
        let (origin, mut solved) = (self.origin(), false);
        if !pack.has_levels() && files.len() > 1 {
            return Err(Failure::bad_input(format!(
                "{origin}: a route without its level takes one file"
            )));
        } else if !pack.has_levels() {
            return Err(Self::not_for_several(&files::name(files), files::level_count(files)));
        }
        for (file, entry) in files::entries(files) {
            let Ok(level) = &entry.level else { continue };
            let routes = pack.stored_for(level);
            if routes.iter().any(|it| sokolean::verify(level, it).is_ok_and(|it| it.is_solved())) {
                solved = true;
            } else if !routes.is_empty() {
                let place = files::label(Some(files[file].collection().name()), entry.position);
                terminal::warn(format_args!(
                    "{place}: no route of {origin} for its board solves it"
                ));
            }
        }
        let refusal = || Failure::bad_input(format!("{origin}: it solves none of these levels"));
        solved.then_some((Some(pack), budget)).ok_or_else(refusal)
    }

    /// The route that a search is given to beat, and `budget` with it held. One that does not
    /// solve the level is bad input.
    pub fn to_beat(
        &self,
        level: &Level,
        budget: Budget,
    ) -> Result<(Option<Route>, Budget), Failure> {
        let Some((text, budget)) = self.text(budget)? else { return Ok((None, budget)) };
        let route = self.solution(level, &text);
        Ok((Some(route.map_err(|failure| Failure { exit: Exit::BadInput, ..failure })?), budget))
    }

    pub fn is_on_stdin(&self) -> bool {
        self.route_file.as_deref().is_some_and(is_stdin)
    }

    /// Refuses to take both the level file and the route from standard input.
    pub fn refuse_shared_stdin(&self, level_file: &Path) -> Result<(), Failure> {
        if is_stdin(level_file) && self.is_on_stdin() {
            return Err(Failure::bad_input(
                "standard input can hold the level or the route, not both",
            ));
        }
        Ok(())
    }

    /// The route's text, if one was given, and `budget` with that route held.
    pub fn text(&self, budget: Budget) -> Result<Option<(RouteFile, Budget)>, Failure> {
        let too_long = |short: Shortfall| short.of(&self.origin(), "route");
        let text = match (&self.route, &self.route_file) {
            (_, Some(path)) => read_route_file(path, budget)
                .map_err(|error| Failure::bad_input(format!("{}: {error}", self.origin())))?
                .map_err(too_long)?,
            (Some(text), None) => text.clone().into(),
            (None, None) => return Ok(None),
        };
        let budget = budget.with(text.memory()).map_err(too_long)?;
        let budget = budget.with_moves(text.most_moves()).map_err(too_long)?;
        Ok(Some((text, budget)))
    }

    /// The route, if one was given. It can be played on `level`, but need not solve it.
    pub fn route(&self, level: &Level, budget: Budget) -> Result<Option<Route>, Failure> {
        let Some((text, _)) = self.text(budget)? else { return Ok(None) };
        Route::parse(level, &self.moves(level, &text)?).map(Some).map_err(|error| {
            let unreadable = matches!(error, sokolean::RouteError::Unreadable { .. });
            let exit = if unreadable { Exit::BadInput } else { Exit::Unsolved };
            Failure::new(exit, format!("{}: {error}", self.origin()))
        })
    }

    /// The moves in the given `text` that are meant for this level.
    fn moves(&self, level: &Level, text: &RouteFile) -> Result<String, Failure> {
        text.route_for(level).map_err(|it| Failure::bad_input(format!("{}: {it}", self.origin())))
    }

    /// What comes of playing the route in the given `text`.
    pub fn verdict(&self, level: &Level, text: &RouteFile) -> Result<Verdict, Failure> {
        sokolean::verify(level, &self.moves(level, text)?)
            .map_err(|error| Failure::bad_input(format!("{}: {error}", self.origin())))
    }

    /// The route in the given `text`, if it solves the level.
    pub fn solution(&self, level: &Level, text: &RouteFile) -> Result<Route, Failure> {
        let (verdict, origin) = (self.verdict(level, text)?, self.origin());
        match verdict.reason {
            None => Ok(verdict.route),
            Some(reason) => Err(Failure::new(Exit::Unsolved, format!("{origin}: {reason}"))),
        }
    }

    /// What messages call the route.
    pub fn origin(&self) -> String {
        match &self.route_file {
            None => "--route".to_owned(),
            Some(path) if is_stdin(path) => "standard input".to_owned(),
            Some(path) => path.display().to_string(),
        }
    }
}

/// The route in a file. It reads no more than `budget` can hold.
fn read_route_file(path: &Path, budget: Budget) -> io::Result<Result<RouteFile, Shortfall>> {
    let file: Box<dyn Read> =
        if is_stdin(path) { Box::new(input::stdin()) } else { Box::new(File::open(path)?) };
    let (mut file, mut bytes) = (file.take(MAX_ROUTE_FILE + 1), Vec::new());
    file.by_ref().take(budget.for_search() / FILE_COPIES).read_to_end(&mut bytes)?;
    let read = bytes.len() as u64;
    let route = RouteFile::from_bytes(bytes)?;
    let ends_at_a_map = route.ends_at_a_map();
    let unread = if ends_at_a_map { 0 } else { io::copy(&mut file, &mut io::sink())? };
    let size = read + unread;
    if size > MAX_ROUTE_FILE && !ends_at_a_map && unread == 0 {
        return Err(io::Error::other("is past the limit of 64 MiB for a route file"));
    }
    if unread > 0 {
        // What was not read may spell any number of moves.
        let for_moves = budget.with_moves(MAX_MOVES).map_or_else(|short| short, Budget::shortfall);
        return Ok(Err(Shortfall(for_moves.0.max(FILE_COPIES * size + budget.reserved() + MIB))));
    }
    Ok(Ok(route))
}
