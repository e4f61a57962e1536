//! Shows a route as a GIF, as a web page or as the course's detail file, and a level as a picture.

mod art;
mod detail;
#[cfg(feature = "gif")]
mod gif;
mod html;
mod playback;
mod svg;

use std::io::{self, Write};

use crate::game::MoveError;
use crate::level::Level;
use crate::route::Route;
use playback::Playback;
pub use svg::{Mark, Note, Picture};

/// Why an [`Animation`] was not made or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RenderError {
    /// The route cannot be played on the level.
    #[error("step {step} is illegal: {cause}")]
    #[non_exhaustive]
    Illegal {
        /// The first illegal step, counted from 1.
        step: usize,
        /// What is wrong with it.
        cause: MoveError,
    },
    /// The format cannot hold this level or route. Nothing was written.
    #[error("{reason}")]
    #[non_exhaustive]
    Unfit {
        /// The limit, and by how much it is passed.
        reason: String,
    },
    /// Writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A route on its level, ready to be written for people to watch.
///
/// Each writer streams: its memory depends on the size of the level, not on the length of the
/// route. It makes many small writes, so give it a buffered file.
///
/// ```
/// use sokolean::{Animation, Level, Route};
///
/// let level: Level = "#####\n#@$.#\n#####".parse()?;
/// let route = Route::parse(&level, "R")?;
/// let mut page = Vec::new();
/// Animation::new(&level, &route)?.title("One push").write_html(&mut page)?;
/// assert!(String::from_utf8(page)?.contains("One push"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Animation<'a> {
    level: &'a Level,
    route: &'a Route,
    #[cfg(feature = "gif")]
    pushes: usize,
    #[cfg(feature = "gif")]
    speed: Option<u16>,
    title: &'a str,
    caption: &'a str,
}

impl<'a> Animation<'a> {
    /// Checks that each step of `route` is legal. It need not solve the level.
    pub fn new(level: &'a Level, route: &'a Route) -> Result<Self, RenderError> {
        let mut playback = Playback::new(level)?;
        route.steps().iter().try_for_each(|step| playback.advance(step.direction).map(drop))?;
        let title = level.title().unwrap_or("Sokoban");
        Ok(Self {
            level,
            route,
            #[cfg(feature = "gif")]
            pushes: playback.pushes,
            #[cfg(feature = "gif")]
            speed: None,
            title,
            caption: "",
        })
    }

    /// Sets the heading of the GIF and the page. Default: the level's title.
    #[must_use]
    pub fn title(self, title: &'a str) -> Self {
        Self { title, ..self }
    }

    /// Sets the line under the heading. Default: none.
    #[must_use]
    pub fn caption(self, caption: &'a str) -> Self {
        Self { caption, ..self }
    }

    /// Sets the GIF's moves a second, within 1 to 50. Default: 6 to 33, by the route's length. It
    /// needs the feature `gif`.
    #[cfg(feature = "gif")]
    #[must_use]
    pub fn speed(self, moves_per_second: u16) -> Self {
        Self { speed: Some(moves_per_second.clamp(1, 50)), ..self }
    }

    /// Writes a looping GIF, with a frame for the start and one for each move. It needs the
    /// feature `gif`.
    #[cfg(feature = "gif")]
    pub fn write_gif(&self, mut out: impl Write) -> Result<(), RenderError> {
        gif::write(self, &mut out)
    }

    /// Writes a player as one HTML file that loads nothing.
    pub fn write_html(&self, mut out: impl Write) -> Result<(), RenderError> {
        html::write(self, &mut out)
    }

    /// Writes the JSON that this player draws from, for the web page. It carries no promise.
    #[doc(hidden)]
    pub fn write_scene(&self, mut out: impl Write) -> Result<(), RenderError> {
        html::write_scene(self, &mut out)
    }

    /// Writes the course's detail file: the route in `UDLR`, then the start and the map after
    /// each move, each in the course format. A file of more than 4 GiB is refused.
    pub fn write_detail(&self, mut out: impl Write) -> Result<(), RenderError> {
        detail::write(self, &mut out)
    }
}
