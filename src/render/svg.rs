//! A level at its start as an SVG picture, with some of its squares marked.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::art::{Colour, Piece, Scenery, Shape};
use crate::level::{Direction, Level, Position, Tile};

/// In pixels: the side of a square, the margin, the height of a line of text, and the width of a letter.
const SIDE: usize = 36;
const MARGIN: usize = 12;
const LINE: usize = 24;
const LETTER: usize = 8;
/// A longer line of text is cut.
const MOST_LETTERS: usize = 120;

/// What a square is singled out for. Each has a shape of its own, so that two can share a square.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Mark {
    /// Floor that the route does not use.
    Unused,
    /// A dead square.
    Dead,
    /// A box that the route never moves.
    Unmoved,
    /// A box, a goal or a player that makes the level unsolvable.
    AtFault,
}

impl Mark {
    fn shapes(self) -> Vec<Shape> {
        let frame = |width: f32, colour| {
            let (a, b) = (width / 2.0, 1.0 - width / 2.0);
            [[a, a, b, a], [b, a, b, b], [b, b, a, b], [a, b, a, a]]
                .map(|at| Shape::Line(at, width, colour))
        };
        match self {
            Self::Unused => vec![Shape::Slab([0.06, 0.06, 0.94, 0.94], 0.14, 0x8b5cf659)],
            Self::Dead => [[0.38, 0.38, 0.62, 0.62], [0.62, 0.38, 0.38, 0.62]]
                .map(|at| Shape::Line(at, 0.07, 0x5b5347ff))
                .into(),
            Self::Unmoved => frame(0.1, 0x7c3aedff).into(),
            Self::AtFault => frame(0.13, 0xdc1f2eff).into(),
        }
    }
}

/// A line of text under a [`Picture`], which may explain a mark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// What it says.
    pub text: String,
    /// The mark, and the squares that get it.
    pub marked: Option<(Mark, Vec<Position>)>,
}

/// A level at its start, ready to be drawn.
///
/// ```
/// use sokolean::{Level, Mark, Note, Picture};
///
/// let level: Level = "#####\n#@$.#\n#####".parse()?;
/// let notes = [Note { text: "1 < 2".into(), marked: Some((Mark::AtFault, vec![(2, 1)])) }];
/// let mut svg = Vec::new();
/// Picture::new(&level).notes(&notes).write_svg(&mut svg)?;
/// assert!(String::from_utf8(svg)?.contains("1 &lt; 2"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Picture<'a> {
    level: &'a Level,
    title: Option<&'a str>,
    notes: &'a [Note],
}

impl<'a> Picture<'a> {
    /// The board under the level's title.
    pub fn new(level: &'a Level) -> Self {
        Self { level, title: level.title(), notes: &[] }
    }

    /// Sets the heading.
    #[must_use]
    pub fn title(self, title: &'a str) -> Self {
        Self { title: Some(title), ..self }
    }

    /// Sets the lines under the board, and the marks on it.
    #[must_use]
    pub fn notes(self, notes: &'a [Note]) -> Self {
        Self { notes, ..self }
    }

    /// Writes an SVG file that loads nothing, and can also stand within a web page. It makes many small
    /// writes, so give it a buffered file.
    pub fn write_svg(&self, mut out: impl Write) -> io::Result<()> {
        let (level, tiles, scenery) = (self.level, self.level.tiles(), Scenery::of(self.level));
        let top = MARGIN + self.title.map_or(0, |_| LINE + MARGIN / 2);
        let bottom = top + SIDE * tiles.height() + MARGIN;
        let texts = self.notes.iter().map(|note| note.text.as_str()).chain(self.title);
        let words = texts.map(|text| LINE + LETTER * shown(text).count()).max().unwrap_or(0);
        let width = words.max(SIDE * tiles.width()) + 2 * MARGIN;
        let height =
            bottom + LINE * self.notes.len() + self.notes.first().map_or(0, |_| MARGIN / 2);
        let mut svg = Svg { out: &mut out, defined: BTreeSet::new() };
        writeln!(
            svg.out,
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" font-family="sans-serif" font-size="14" fill="#131a29"><rect width="100%" height="100%" fill="#fff"/>"##
        )?;
        self.title.map_or(Ok(()), |title| svg.text(title, (MARGIN, MARGIN), "bold"))?;

        writeln!(svg.out, r#"<g transform="translate({MARGIN} {top}) scale({SIDE})">"#)?;
        for ground in scenery.grounds() {
            svg.draw(
                &ground.shapes(),
                tiles.positions().filter(|&at| scenery.ground(at) == ground),
            )?;
        }
        let marks = || self.notes.iter().filter_map(|note| note.marked.as_ref());
        for (mark, squares) in marks().filter(|(mark, _)| *mark < Mark::Unmoved) {
            svg.draw(&mark.shapes(), squares.iter().copied())?;
        }
        for on_goal in [false, true] {
            let boxes = level.boxes().iter().filter(|&&at| (tiles[at] == Tile::Goal) == on_goal);
            svg.draw(&Piece::Box { on_goal }.shapes(), boxes.copied())?;
        }
        svg.draw(
            &Piece::Player { facing: Direction::Down }.shapes(),
            level.players().iter().copied(),
        )?;
        for (mark, squares) in marks().filter(|(mark, _)| *mark >= Mark::Unmoved) {
            svg.draw(&mark.shapes(), squares.iter().copied())?;
        }
        writeln!(svg.out, "</g>")?;

        for (note, y) in self.notes.iter().zip((bottom..).step_by(LINE)) {
            if let Some((mark, _)) = note.marked {
                writeln!(
                    svg.out,
                    r#"<g transform="translate({MARGIN} {y}) scale({})">"#,
                    LINE - 4
                )?;
                svg.draw(&mark.shapes(), [(0, 0)].into_iter())?;
                writeln!(svg.out, "</g>")?;
            }
            svg.text(
                &note.text,
                (MARGIN + note.marked.as_ref().map_or(0, |_| LINE + 2), y),
                "normal",
            )?;
        }
        writeln!(svg.out, "</svg>")
    }
}

/// The letters of a text that fit a line, and that XML allows.
fn shown(text: &str) -> impl Iterator<Item = char> {
    let is_banned = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.chars().take(MOST_LETTERS).map(move |letter| if is_banned(letter) { ' ' } else { letter })
}

struct Svg<'a> {
    out: &'a mut dyn Write,
    defined: BTreeSet<u32>,
}

impl Svg<'_> {
    fn text(&mut self, text: &str, (x, top): (usize, usize), weight: &str) -> io::Result<()> {
        let text = quick_xml::escape::escape(String::from_iter(shown(text)));
        writeln!(self.out, r#"<text x="{x}" y="{}" font-weight="{weight}">{text}</text>"#, top + 15)
    }

    /// The pictures of one page share their names, so shapes are named after their own text.
    fn draw(
        &mut self,
        shapes: &[Shape],
        squares: impl Iterator<Item = Position>,
    ) -> io::Result<()> {
        let text = String::from_iter(shapes.iter().map(element));
        let id = crc32fast::hash(text.as_bytes());
        for (x, y) in squares.take_while(|_| !shapes.is_empty()) {
            if self.defined.insert(id) {
                writeln!(
                    self.out,
                    r#"<defs><svg id="s{id:x}" width="1" height="1">{text}</svg></defs>"#
                )?;
            }
            writeln!(self.out, r##"<use href="#s{id:x}" x="{x}" y="{y}"/>"##)?;
        }
        Ok(())
    }
}

fn element(shape: &Shape) -> String {
    let paint = |part: &str, colour: Colour| {
        format!(
            r##"{part}="#{:06x}" {part}-opacity="{:.2}""##,
            colour >> 8,
            (colour & 255) as f32 / 255.0
        )
    };
    match *shape {
        Shape::Slab([x, y, right, bottom], radius, colour) => {
            let (width, height, paint) = (right - x, bottom - y, paint("fill", colour));
            format!(
                r#"<rect x="{x:.3}" y="{y:.3}" width="{width:.3}" height="{height:.3}" rx="{radius}" {paint}/>"#
            )
        }
        Shape::Line([x, y, to_x, to_y], width, colour) => {
            let paint = paint("stroke", colour);
            format!(
                r#"<path d="M{x} {y}L{to_x} {to_y}" stroke-width="{width}" stroke-linecap="round" {paint}/>"#
            )
        }
    }
}
