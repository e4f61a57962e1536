//! Reading what a command is given: the level file, and a route.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::{Collection, Entry, Level, Objective, Route};

use super::failure::{Exit, Failure};
use super::{levels, terminal};

/// Room for the longest route, in UTF-16 and with a line end after each step.
const MAX_ROUTE_FILE: u64 = 64 << 20;

/// Opens FILE, which is standard input if it is `-`.
pub fn open(path: &Path) -> Result<Collection, Failure> {
    if path == Path::new("-") {
        Ok(Collection::from_reader("standard input", io::stdin().lock())?)
    } else {
        Ok(Collection::open(path)?)
    }
}

/// The level at `position`. Without one, the file must hold one level only. Prints its warnings.
pub fn one_entry(collection: &Collection, position: Option<usize>) -> Result<Entry, Failure> {
    let (name, count) = (collection.name(), collection.level_count());
    if position.is_none() && count > 1 {
        return Err(Failure::bad_input(format!(
            "{name} has {count} levels: choose one with --level"
        )));
    }
    let position = position.unwrap_or(1);
    let entry =
        collection.get(position).ok_or_else(|| levels::no_such_level(collection, position))?;
    entry.warnings.iter().for_each(terminal::warn);
    Ok(entry)
}

/// The best of the solutions stored with a level.
pub fn best_stored(entry: &Entry, objective: Objective) -> Option<Route> {
    let level = entry.level.as_ref().ok()?;
    let verdicts = entry.routes.iter().flat_map(|stored| sokolean::verify(level, &stored.moves));
    let solutions = verdicts.filter(|verdict| verdict.is_solved()).map(|verdict| verdict.route);
    solutions.min_by_key(|route| match objective {
        Objective::Pushes => (route.pushes(), route.moves()),
        _ => (route.moves(), route.pushes()),
    })
}

/// The route options, for `#[command(flatten)]`.
#[derive(clap::Args, Debug)]
#[group(multiple = false)]
pub struct RouteArgs {
    /// The route, in the letters u, d, l and r; case is ignored
    #[arg(long)]
    route: Option<String>,
    /// A file that holds the route, or - for standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    route_file: Option<PathBuf>,
}

impl RouteArgs {
    /// Refuses to take both the level file and the route from standard input.
    pub fn refuse_shared_stdin(&self, level_file: &Path) -> Result<(), Failure> {
        if level_file == Path::new("-") && self.route_file.as_deref() == Some(level_file) {
            return Err(Failure::bad_input(
                "standard input can hold the level or the route, not both",
            ));
        }
        Ok(())
    }

    /// The route's text, if one was given.
    pub fn text(&self) -> Result<Option<String>, Failure> {
        let Some(path) = &self.route_file else { return Ok(self.route.clone()) };
        let text = read_route_file(path)
            .map_err(|error| Failure::bad_input(format!("{}: {error}", self.origin())))?;
        Ok(Some(text))
    }

    /// The route, if one was given. It can be played on `level`, but need not solve it.
    pub fn route(&self, level: &Level) -> Result<Option<Route>, Failure> {
        let Some(text) = self.text()? else { return Ok(None) };
        Route::parse(level, &text).map(Some).map_err(|error| {
            let unreadable = matches!(error, sokolean::RouteError::Unreadable { .. });
            let exit = if unreadable { Exit::BadInput } else { Exit::Unsolved };
            Failure::new(exit, format!("{}: {error}", self.origin()))
        })
    }

    /// The route in the given `text`, if it solves the level.
    pub fn solution(&self, level: &Level, text: &str) -> Result<Route, Failure> {
        let origin = self.origin();
        let verdict = sokolean::verify(level, text)
            .map_err(|error| Failure::bad_input(format!("{origin}: {error}")))?;
        match verdict.reason {
            None => Ok(verdict.route),
            Some(reason) => Err(Failure::new(Exit::Unsolved, format!("{origin}: {reason}"))),
        }
    }

    /// What messages call the route.
    pub fn origin(&self) -> String {
        match &self.route_file {
            None => "--route".to_owned(),
            Some(path) if path == Path::new("-") => "standard input".to_owned(),
            Some(path) => path.display().to_string(),
        }
    }
}

/// The route in a file, which may have a heading, or be a detail file with maps below the route.
fn read_route_file(path: &Path) -> io::Result<String> {
    let file: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    file.take(MAX_ROUTE_FILE + 1).read_to_end(&mut bytes)?;
    let unmarked = match bytes[..] {
        [0, 1..=255, ..] => encoding_rs::UTF_16BE,
        [1..=255, 0, ..] => encoding_rs::UTF_16LE,
        _ => encoding_rs::UTF_8,
    };
    let text = unmarked.decode(&bytes).0;
    let mut route = String::new();
    for line in text.split(['\n', '\r']).map(|line| line.trim().trim_end_matches('\x1a')) {
        let is_number = |word: &str| word.trim().parse::<usize>().is_ok();
        if line.split_once(' ').is_some_and(|(columns, rows)| is_number(columns) && is_number(rows))
        {
            return Ok(route);
        }
        route.push_str(without_heading(line));
    }
    if bytes.len() as u64 > MAX_ROUTE_FILE {
        return Err(io::Error::other("is past the limit of 64 MiB for a route file"));
    }
    Ok(route)
}

/// Drops a comment, a heading such as `Solution 230/97`, or the `Route:` before the moves.
fn without_heading(line: &str) -> &str {
    let starts = |word: &str| line.get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word));
    if line.starts_with([';', '#']) {
        ""
    } else if ["solution", "best solution", "route"].into_iter().any(starts) {
        line.split_once(':').map_or("", |(_, moves)| moves)
    } else {
        line
    }
}
