//! Routes: their notations, replay and metrics.

mod metrics;
pub(crate) mod notation;
pub(crate) mod runs;
mod verify;

use std::fmt::{self, Write};

pub use metrics::Metrics;
pub use notation::RouteError;
pub use verify::{Verdict, verify};

use crate::game::Step;
use crate::level::Level;

/// A sequence of moves. It prints in LURD: a small letter walks, and a capital pushes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Route {
    steps: Vec<Step>,
}

impl Route {
    /// Reads a route that can be played on `level`, whether or not it solves it. Letter case and
    /// white space are ignored, and run lengths such as `2(3r u)` are expanded. It may also be a
    /// list, words or arrows, and may begin with its length.
    ///
    /// ```
    /// let level = "######\n#@ $.#\n######".parse()?;
    /// let route = sokolean::Route::parse(&level, "2r")?;
    /// assert_eq!(route.to_string(), "rR");
    /// assert_eq!(route.to_capitals(), "RR");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn parse(level: &Level, text: &str) -> Result<Self, RouteError> {
        let (game, refusal) = verify::replay(level, text)?;
        refusal.map_or_else(|| Ok(Self { steps: game.into_steps() }), Err)
    }

    /// How many moves `text` spells, found without expanding its run lengths. A few bytes can spell
    /// millions, and parsing takes 3 bytes of memory for each.
    ///
    /// ```
    /// assert_eq!(sokolean::Route::count_moves("1000(1000(lr)) R"), Ok(2_000_001));
    /// ```
    pub fn count_moves(text: &str) -> Result<usize, RouteError> {
        notation::count(text)
    }

    /// The route as the course writes it: every move a capital.
    pub fn to_capitals(&self) -> String {
        self.to_string().to_ascii_uppercase()
    }

    /// The measures by which players rank routes.
    pub fn metrics(&self) -> Metrics {
        Metrics::of(&self.steps)
    }

    /// The moves, in order.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The number of moves, pushes included.
    pub fn moves(&self) -> usize {
        self.steps.len()
    }

    /// The number of moves that push a box.
    pub fn pushes(&self) -> usize {
        self.steps.iter().filter(|step| step.push).count()
    }
}

impl Level {
    /// The level that starts where these moves lead, with the same title, author and notes. The
    /// moves are written as for [`Route::parse`].
    ///
    /// ```
    /// let level: sokolean::Level = "######\n#@$ .#\n######".parse()?;
    /// assert_eq!(level.after("R")?.to_string(), "######\n# @$.#\n######\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn after(&self, moves: &str) -> Result<Self, RouteError> {
        let (game, refusal) = verify::replay(self, moves)?;
        refusal.map_or_else(|| Ok(self.moved_to(game.to_level())), Err)
    }
}

impl FromIterator<Step> for Route {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self { steps: steps.into_iter().collect() }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().try_for_each(|step| {
            let letters = if step.push { b"UDLR" } else { b"udlr" };
            f.write_char(letters[step.direction as usize].into())
        })
    }
}
